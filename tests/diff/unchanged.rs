//! A diff renders only the charts that read something which has changed.

use serde_json::json;

use crate::dependencies::{depending_on, part, vendor};
use crate::support::git::Repository;
use crate::support::grants::{CHART, READ_PODS, READ_SECRETS, WORKLOAD, cluster_role};
use crate::support::{findings, helm_rbac, json_report};
use crate::{RBAC, changes, diff, repository, said};

/// Whether the diff of `app` passes with no Helm to start.
fn is_skipped(repository: &Repository, args: &[&str]) -> bool {
    let mut command = helm_rbac();
    command.current_dir(repository.path()).env("HELM_BIN", "no-such-helm").args(["diff", "app"]).args(args);
    let output = command.output().expect("helm-rbac starts");
    assert!(output.status.success() || String::from_utf8_lossy(&output.stderr).contains("no-such-helm"), "{output:?}");
    output.status.success()
}

#[test]
fn an_untouched_chart_is_counted_and_cannot_fail_the_diff() {
    let broken = depending_on("1.0.0", "file://../absent");
    let repository = repository(&[("broken/Chart.yaml", &broken), ("broken/.helm-rbac.yaml", "{")]);
    repository.write(&[("README.md", "text"), (RBAC, &cluster_role("app", &[READ_SECRETS]))]);
    let (status, report) = diff(&repository, &["."]);
    assert_eq!((status, changes(&report)), (1, vec!["new secret-read".to_owned()]));
    assert_eq!(report["changes"]["skipped"], json!(["broken"]));
    assert_eq!(diff(&repository, &[".", "--all"]).0, 2);
}

#[test]
fn a_change_to_anything_that_the_chart_reads_has_it_rendered() {
    let read = [
        ("app/files/run.sh", "true"),
        ("part/values.yaml", "{}"),
        ("deep/values.yaml", "{}"),
        (".helm-rbac.yaml", "version: 1\nbase: {valuesFiles: [env/base.yaml]}"),
        ("env/base.yaml", "{}"),
        ("env/prod.yaml", "{}"),
        ("env/note.txt", "text"),
        ("cluster/roles.yaml", "# none"),
    ];
    let middle = part("1.0.0") + "dependencies: [{name: deep, version: 1.0.0, repository: 'file://../deep'}]";
    let charts = [
        ("app/Chart.yaml", &*depending_on("1.0.0", "file://../part")),
        ("part/Chart.yaml", &middle),
        ("deep/Chart.yaml", &part("1.0.0").replace("part", "deep")),
    ];
    let repository = repository(&[&read[..], &charts].concat());
    let args = ["--base", "main", "-f", "env/prod.yaml", "--set-file", "note=env/note.txt", "--with", "cluster"];
    repository.write(&[("README.md", "text"), ("env/other.yaml", "{}"), ("app/Chart.lock", "")]);
    vendor(&repository, "1.0.0", READ_PODS);
    assert!(is_skipped(&repository, &args));
    for (file, text) in read {
        repository.write(&[(file, &format!("{text}\n# edited"))]);
        assert!(!is_skipped(&repository, &args), "{file}");
        repository.write(&[(file, text)]);
    }
    for added in ["app/templates/new.yaml", "app/.helm-rbac.yml", "cluster/more.yaml"] {
        repository.write(&[(added, if added.contains("helm-rbac") { "version: 1" } else { "" })]);
        assert!(!is_skipped(&repository, &args), "{added}");
        std::fs::remove_file(repository.path().join(added)).unwrap();
    }
    assert!(is_skipped(&repository, &args));
    for removed in ["app/files/run.sh", ".helm-rbac.yaml"] {
        repository.git(&["rm", removed]);
        assert!(!is_skipped(&repository, &args), "{removed}");
        repository.git(&["restore", "--staged", "--worktree", removed]);
    }
}

#[cfg(unix)]
#[test]
fn a_link_is_followed_on_each_side() {
    let repository = repository(&[
        ("app/Chart.yaml", &depending_on("1.0.0", "file://../current")),
        ("narrow/Chart.yaml", &part("1.0.0")),
        ("wide/Chart.yaml", &part("1.0.0")),
        ("wide/templates/rbac.yaml", &cluster_role("app", &[READ_SECRETS])),
        ("shared/note.txt", "text"),
    ]);
    let link = |target, name| std::os::unix::fs::symlink(target, repository.path().join(name)).unwrap();
    link("narrow", "current");
    link("../shared", "app/files");
    repository.commit(&[]);
    assert!(is_skipped(&repository, &["--base", "main"]));
    repository.write(&[("shared/note.txt", "edited")]);
    assert!(!is_skipped(&repository, &["--base", "main"]));
    repository.git(&["restore", "shared"]);
    repository.git(&["rm", "current"]);
    link("wide", "current");
    assert_eq!(changes(&diff(&repository, &["app"]).1), ["new secret-read"]);
}

#[test]
fn a_subchart_in_a_submodule_counts_as_changed_when_that_moves() {
    let wide = cluster_role("app", &[READ_SECRETS]);
    let (source, repository) = (Repository::with(&[("Chart.yaml", &part("1.0.0"))]), repository(&[]));
    repository.git(&["-c", "protocol.file.allow=always", "submodule", "add", &source.url(), "app/charts/part"]);
    repository.commit(&[]);
    assert!(is_skipped(&repository, &["--base", "main"]));
    source.commit(&[("templates/rbac.yaml", &wide)]);
    repository.git(&["-C", "app/charts/part", "pull"]);
    repository.git(&["add", "--all"]);
    let (status, report) = diff(&repository, &["app"]);
    assert!(status == 1 && said(&report, "notes").contains("submodule that has moved"), "{report:#}");
}

#[test]
fn two_folders_are_skipped_when_they_read_the_same() {
    let repository = repository(&[("old/Chart.yaml", CHART), ("old/templates/app.yaml", WORKLOAD)]);
    assert!(is_skipped(&repository, &["--base-chart", "old"]));
    repository.write(&[("old/values.yaml", "{}")]);
    assert!(!is_skipped(&repository, &["--base-chart", "old"]));
}

#[test]
fn the_nearest_config_applies_up_to_the_root_and_on_each_side() {
    let wide = cluster_role("app", &[READ_SECRETS]);
    let repository = repository(&[(RBAC, &wide), (".helm-rbac.yaml", "version: 1\nnamespace: root")]);
    let account = |folder: &str, chart: &str| {
        let (_, report) = json_report(helm_rbac().current_dir(repository.path().join(folder)).args(["audit", chart]));
        findings(&report, "secret-read")[0]["account"].clone()
    };
    assert_eq!([account("", "app"), account("app", ".")], ["root/app"; 2]);
    repository.write(&[("app/values.yaml", "{}")]);
    assert_eq!(said(&diff(&repository, &["app"]).1, "config"), "");
    repository.write(&[("app/.helm-rbac.yaml", "version: 1\nnamespace: own")]);
    assert_eq!(account("", "app"), "own/app");
    assert_eq!(said(&diff(&repository, &["app"]).1, "config"), "The config changes `namespace`.");

    repository.write(&[("inner/.git/HEAD", ""), ("inner/Chart.yaml", CHART), ("inner/templates/rbac.yaml", &wide)]);
    assert_eq!(account("", "inner"), "default/app");
}
