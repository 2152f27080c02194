//! The report that people act on: the table, the comment, the baseline and `suggest --harden`.

#[path = "../support/mod.rs"]
mod support;

mod advice;
mod baseline;
mod comment;
mod harden;
mod table;

use std::path::Path;

use support::helm_rbac;

/// The exit status, standard output and standard error of a command that runs in a chart's folder.
fn run(folder: &Path, args: &[&str]) -> (i32, String, String) {
    let output = helm_rbac().current_dir(folder).args(args).output().expect("helm-rbac starts");
    let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
    (output.status.code().expect("an exit status"), text(&output.stdout), text(&output.stderr))
}

/// A chart with only these manifests.
fn chart_of(manifests: &str) -> tempfile::TempDir {
    support::chart(&[("templates/all.yaml", manifests)])
}
