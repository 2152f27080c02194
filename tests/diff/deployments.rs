//! Rendered manifests, and values files, as the two sides.

use crate::support::git::Repository;
use crate::support::grants::{READ_PODS, READ_SECRETS, WORKLOAD, cluster_role, if_extra};
use crate::support::{helm_rbac, json_report};
use crate::{RBAC, access, changes, diff, repository, said};

fn rendered(rule: &str) -> String {
    WORKLOAD.to_owned() + &cluster_role("app", &[rule]).replace("{{ .Release.Namespace }}", "default")
}

/// The value `extra` grants a Secret read.
fn with_switch(files: &[(&str, &str)]) -> Repository {
    repository(&[&[(RBAC, &*if_extra(&cluster_role("app", &[READ_SECRETS])))], files].concat())
}

fn run(repository: &Repository, args: &[&str]) -> (i32, Vec<String>) {
    let (status, report) = json_report(helm_rbac().current_dir(repository.path()).arg("diff").args(args));
    (status, changes(&report))
}

fn failing() -> (i32, Vec<String>) {
    (1, vec!["new secret-read".to_owned()])
}

fn repaired() -> (i32, Vec<String>) {
    (0, vec!["fixed secret-read".to_owned()])
}

#[test]
fn manifests_are_compared_as_files_folders_or_a_stream() {
    let repository = Repository::with(&[("old/a.yaml", &rendered(READ_PODS)), ("new/b.yaml", &rendered(READ_SECRETS))]);
    assert_eq!(run(&repository, &["new/b.yaml", "--base-chart", "old/a.yaml"]), failing());
    assert_eq!(run(&repository, &["old", "--base-chart", "new"]), repaired());
    let mut piped = helm_rbac();
    piped.current_dir(repository.path()).args(["diff", "-", "--base-chart", "old"]).write_stdin(rendered(READ_SECRETS));
    assert_eq!(access(&json_report(&mut piped).1).len(), 4);
}

#[test]
fn manifests_are_compared_with_a_commit() {
    let repository = Repository::with(&[("deploy/all.yaml", &rendered(READ_PODS)), ("docs/a.md", "text")]);
    repository.write(&[("deploy/all.yaml", &rendered(READ_SECRETS))]);
    for path in ["deploy", "deploy/all.yaml"] {
        assert_eq!(run(&repository, &[path, "--base", "main"]), failing());
    }
    assert_eq!(diff(&repository, &["docs"]).0, 2);

    repository.commit(&[]);
    repository.git(&["mv", "deploy", "moved"]);
    assert_eq!(changes(&diff(&repository, &["deploy", "moved"]).1), ["existing secret-read"]);
    assert_eq!(said(&diff(&repository, &["moved"]).1, "notes"), "The manifests are new.");
    let (status, report) = diff(&repository, &["deploy"]);
    assert_eq!((status, changes(&report)), repaired());
    assert_eq!(report["findings"][0]["location"]["file"], "deploy/all.yaml");
}

#[test]
fn a_chart_is_compared_with_manifests_only_under_the_given_values() {
    let repository = with_switch(&[("installed.yaml", WORKLOAD)]);
    assert_eq!(run(&repository, &["app", "--base-chart", "installed.yaml"]), (0, vec![]));
    assert_eq!(run(&repository, &["app", "--base-chart", "installed.yaml", "--set", "extra=true"]), failing());
}

#[test]
fn two_sets_of_values_are_compared() {
    let repository = with_switch(&[("plain.yaml", "{}"), ("extra.yaml", "extra: true")]);
    for base in [&[][..], &["--base-chart", "app"], &["--base", "main"]] {
        assert_eq!(
            run(&repository, &[&["app", "-f", "extra.yaml", "--base-values", "plain.yaml"], base].concat()),
            failing()
        );
    }
    assert_eq!(
        run(&repository, &["app", "-f", "plain.yaml", "--base-values", "extra.yaml", "--matrix", "none"]),
        repaired()
    );
}

#[test]
fn a_values_file_that_git_tracks_is_part_of_the_change() {
    let repository = with_switch(&[("prod.yaml", "{}"), ("app/values.yaml", "extra: false")]);
    repository.write(&[("prod.yaml", "extra: true"), ("added.yaml", "extra: true"), ("app/README.md", "")]);
    assert_eq!(run(&repository, &["app", "--base", "main", "-f", "prod.yaml"]), failing());
    assert_eq!(run(&repository, &["app", "--base", "main", "-f", "added.yaml"]).0, 0);
    repository.git(&["add", "added.yaml"]);
    assert_eq!(run(&repository, &["app", "--base", "main", "-f", "added.yaml"]), failing());
}
