//! What the integration tests share: the binary, both Helms, and throwaway charts.

// Each test binary compiles this module and uses a part of it.
#![allow(dead_code)]

pub mod archive;
pub mod cluster;
pub mod git;
pub mod grants;
pub mod rbac;

use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::{env, fs};

use assert_cmd::Command;
use serde_json::Value;
use tempfile::TempDir;

/// The path of a file of this project.
pub fn project_path(relative: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(relative)
}

/// The binary, run from the project's folder without colour, and unaware of any CI job around it.
pub fn helm_rbac() -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_helm-rbac"));
    for (name, _) in env::vars_os() {
        let text = name.to_string_lossy();
        if ["GITHUB_", "CI_", "HELM_NAMESPACE", "COLUMNS"].iter().any(|prefix| text.starts_with(prefix)) {
            command.env_remove(name);
        }
    }
    command.current_dir(project_path("")).env("NO_COLOR", "1").env("HELM_BIN", helm());
    command
}

/// The Helm for tests that do not care about its version.
pub fn helm() -> PathBuf {
    env::var_os("HELM_BIN").map(PathBuf::from).or_else(helm_on_path).unwrap_or_else(helm3)
}

pub fn helm3() -> PathBuf {
    helm_of_major(3)
}

pub fn helm4() -> PathBuf {
    helm_of_major(4)
}

fn helm_on_path() -> Option<PathBuf> {
    env::split_paths(&env::var_os("PATH")?).map(|folder| folder.join("helm")).find(|path| path.is_file())
}

fn helm_of_major(major: u8) -> PathBuf {
    env::var_os(format!("HELM{major}_BIN")).map(PathBuf::from).unwrap_or_else(|| {
        let pinned = project_path(&format!(".tools/helm{major}/bin/helm"));
        assert!(pinned.is_file(), "no Helm {major}: run `scripts/install-tools helm{major}` or set HELM{major}_BIN");
        pinned
    })
}

/// Writes (path, text) pairs under a folder.
pub fn write_files(folder: &Path, files: &[(&str, &str)]) {
    for (path, text) in files {
        let path = folder.join(path);
        fs::create_dir_all(path.parent().expect("a file has a folder")).expect("the folder can be made");
        fs::write(path, text).expect("the file can be written");
    }
}

/// A chart in a temporary folder. It is named `chart` unless `files` has its own `Chart.yaml`.
pub fn chart(files: &[(&str, &str)]) -> TempDir {
    let folder = TempDir::with_prefix("chart-").expect("a temporary folder");
    write_files(folder.path(), &[("Chart.yaml", "apiVersion: v2\nname: chart\nversion: 0.1.0\n")]);
    write_files(folder.path(), files);
    folder
}

/// Runs `audit INPUT ARGS... --format json`, giving the exit status and the report.
pub fn audit_json(input: impl AsRef<OsStr>, args: &[&str]) -> (i32, Value) {
    json_report(helm_rbac().arg("audit").arg(input).args(args))
}

/// Runs a prepared command with `--format json`, giving the exit status and the report.
pub fn json_report(command: &mut Command) -> (i32, Value) {
    let output = command.args(["--format", "json"]).output().expect("helm-rbac starts");
    let report = serde_json::from_slice(&output.stdout).unwrap_or_else(|error| {
        panic!("no JSON ({error}); {}: {}", output.status, String::from_utf8_lossy(&output.stderr))
    });
    (output.status.code().expect("helm-rbac is not killed by a signal"), report)
}

/// The findings of one rule in a JSON report.
pub fn findings<'a>(report: &'a Value, rule: &str) -> Vec<&'a Value> {
    let all = report["findings"].as_array().expect("a report has findings");
    all.iter().filter(|finding| finding["rule"] == rule).collect()
}

/// Holds a file of the project to what generates it, or under `UPDATE_DOCS=1` rewrites it.
pub fn assert_generated(relative: &str, expected: &str) {
    if env::var_os("UPDATE_DOCS").is_some() {
        fs::write(project_path(relative), expected).expect("the file can be written");
    }
    let written = fs::read_to_string(project_path(relative)).unwrap_or_default();
    let first_change = written.lines().zip(expected.lines()).find(|(old, new)| old != new);
    assert!(written == expected, "{relative} is out of date; run `UPDATE_DOCS=1 scripts/test`: {first_change:?}");
}
