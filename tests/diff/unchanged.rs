//! A diff renders only the charts that read something which has changed.

use serde_json::json;

use crate::dependencies::{depending_on, part, vendor};
use crate::support::git::Repository;
use crate::support::grants::{CHART, READ_PODS, READ_SECRETS, WORKLOAD, cluster_role};
use crate::support::{findings, helm_rbac, json_report};
use crate::{RBAC, access, changes, diff, repository, said};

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

/// A repository whose subchart is a submodule, and that submodule's origin, which has since gained a Secret read.
fn with_submodule() -> (Repository, Repository) {
    let (source, repository) = (Repository::with(&[("Chart.yaml", &part("1.0.0"))]), repository(&[]));
    repository.git(&["-c", "protocol.file.allow=always", "submodule", "add", &source.url(), "app/charts/part"]);
    repository.commit(&[]);
    source.commit(&[("templates/rbac.yaml", &cluster_role("app", &[READ_SECRETS]))]);
    (repository, source)
}

#[test]
fn a_submodule_that_moves_shows_its_gains_before_it_is_staged() {
    let (repository, _source) = with_submodule();
    assert!(is_skipped(&repository, &["--base", "main"]));
    repository.git(&["-C", "app/charts/part", "pull"]);
    let (status, report) = diff(&repository, &["app"]);
    assert_eq!((status, access(&report).len(), &*said(&report, "notes")), (1, 2, ""), "{report:#}");
}

#[test]
fn a_submodule_without_its_old_commit_counts_as_new() {
    let (repository, source) = with_submodule();
    std::fs::remove_dir_all(repository.path().join("app/charts/part")).unwrap();
    repository.git(&["clone", "--depth", "1", &source.url(), "app/charts/part"]);
    repository.git(&["add", "--all"]);
    let (status, report) = diff(&repository, &["app"]);
    assert!(status == 1 && said(&report, "notes").contains("submodule that has moved"), "{report:#}");
}

#[test]
fn a_chart_in_an_untouched_submodule_is_skipped() {
    let (source, repository) = (repository(&[(RBAC, &cluster_role("app", &[READ_SECRETS]))]), repository(&[]));
    repository.git(&["-c", "protocol.file.allow=always", "submodule", "add", &source.url(), "vendor"]);
    repository.commit(&[]);
    let (status, report) = diff(&repository, &["."]);
    assert_eq!((status, &report["changes"]["skipped"]), (0, &json!(["app", "vendor/app"])));
}

#[test]
fn line_ends_and_files_that_helm_ignores_are_no_change() {
    let repository = repository(&[("app/.helmignore", ".DS_Store\nci/\nnotes/\n")]);
    let with_returns = WORKLOAD.replace('\n', "\r\n");
    repository.write(&[("app/templates/app.yaml", &with_returns), ("app/.DS_Store", ""), ("app/notes/a.txt", "")]);
    assert!(is_skipped(&repository, &["--base", "main"]));
    repository.write(&[("app/ci/new-values.yaml", "{}")]);
    assert!(!is_skipped(&repository, &["--base", "main"]));
}

#[test]
fn a_chart_outside_a_sparse_checkout_is_not_deleted() {
    let wide = WORKLOAD.to_owned() + &cluster_role("app", &[READ_SECRETS]);
    let repository = repository(&[("other/Chart.yaml", &part("1.0.0")), ("other/templates/all.yaml", &wide)]);
    repository.git(&["sparse-checkout", "set", "app"]);
    assert_eq!(diff(&repository, &["."]).1["changes"]["quiet"], true);
}

#[test]
fn a_change_to_rbac_that_the_diff_does_not_read_is_not_quiet() {
    let repository =
        repository(&[("deploy/rbac.yaml", &cluster_role("app", &[READ_PODS])), ("k8s/pod.yaml", WORKLOAD)]);
    repository.write(&[("k8s/pod.yaml", &WORKLOAD.replace("example.com", "example.org"))]);
    assert_eq!(diff(&repository, &["."]).1["changes"]["quiet"], true);
    repository.write(&[("deploy/rbac.yaml", &cluster_role("app", &[READ_SECRETS]))]);
    let (_, report) = diff(&repository, &["."]);
    assert_eq!(report["changes"]["quiet"], false);
    assert!(said(&report, "notes").starts_with("RBAC changes, and is not checked, in: deploy."), "{report:#}");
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
