//! Rendered manifests, and values files, as the two sides.

use crate::support::git::Repository;
use crate::support::grants::{READ_PODS, READ_SECRETS, WORKLOAD, cluster_role, if_extra};
use crate::support::{helm_rbac, json_report};
use crate::{RBAC, access, changes, diff, diff_of, items, repository, said};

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
    assert_eq!(changes(&diff(&repository, &["moved"]).1), ["existing secret-read"]);
    repository.write(&[("moved/all.yaml", &rendered(READ_PODS))]);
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

#[test]
fn each_side_reads_its_own_ci_files_and_those_of_the_config() {
    let configs = ["base: {valuesFiles: [../prod.yaml]}", "matrix: {variants: {a: {valuesFiles: [../prod.yaml]}}}"];
    let ways = configs.map(|config| ("prod.yaml", format!("version: 1\n{config}")));
    for (file, config) in ways.into_iter().chain([("app/ci/prod-values.yaml", "version: 1".to_owned())]) {
        let config = ("app/.helm-rbac.yaml", &*config);
        for before in [&[config, (file, "extra: false")][..], &[]] {
            let repository = with_switch(before);
            repository.write(&[config, (file, "extra: true")]);
            let (status, report) = diff(&repository, &["app"]);
            assert_eq!((status, changes(&report)), failing(), "{config:?} after {before:?}");
            assert_eq!(access(&report), ["default/app +get secrets", "default/app +list secrets"]);
        }
    }
}

#[test]
fn an_edited_file_is_part_of_the_change_under_explored_values_too() {
    let gated = format!("{{{{ if .Values.other }}}}\n{}{{{{ end }}}}", if_extra(&cluster_role("app", &[READ_SECRETS])));
    let config = "version: 1\nbase: {valuesFiles: [prod.yaml]}\nexplore: {exclude: [extra]}";
    let before = [
        (RBAC, &*gated),
        ("app/values.yaml", "other: false"),
        ("app/.helm-rbac.yaml", config),
        ("app/prod.yaml", "{}"),
    ];
    let (status, report) = diff_of(&before, &[("app/prod.yaml", "extra: true")]);
    assert_eq!((status, changes(&report)), failing());
}

#[test]
fn values_that_the_base_had_are_not_new_in_another_file() {
    let named = ("app/.helm-rbac.yaml", "version: 1\nmatrix: {variants: {prod: {valuesFiles: [../prod.yaml]}}}");
    for (before, added) in [
        (("prod.yaml", "extra: true"), named),
        (("app/ci/a-values.yaml", "extra: true"), ("app/ci/b-values.yaml", "extra: true\nreplicas: 2")),
    ] {
        let repository = with_switch(&[before]);
        repository.write(&[added]);
        assert_eq!(run(&repository, &["app", "--base", "main"]), (0, vec!["existing secret-read".to_owned()]));
    }
}

#[test]
fn one_environment_does_not_hide_the_gain_of_another() {
    let (narrow, wide) = (rendered(READ_PODS), rendered(READ_SECRETS));
    let layouts = [
        ["out/dev/all.yaml", "out/prod/all.yaml"],
        ["out/dev.yaml", "out/prod.yaml"],
        ["out/eu/prod/all.yaml", "out/us/prod/all.yaml"],
    ];
    for [one, other] in layouts {
        let repository = Repository::with(&[(one, &wide), (other, &narrow)]);
        assert_eq!(changes(&diff(&repository, &["out"]).1), ["existing secret-read"], "{one}");
        repository.write(&[(other, &wide)]);
        let (status, report) = diff(&repository, &["out"]);
        assert_eq!((status, access(&report).len()), (1, 4), "{one}");
        assert_eq!(items(&report["changes"]["accounts"][0]["variants"]).len(), 1);
    }
}

#[test]
fn environments_share_the_other_files_and_may_come_and_go() {
    let role = cluster_role("app", &[READ_SECRETS]).replace("{{ .Release.Namespace }}", "default");
    let repository = Repository::with(&[("prod/common.yaml", WORKLOAD), ("prod/prod/rbac.yaml", &role)]);
    repository.write(&[("prod/dev/rbac.yaml", &role.replace("secrets", "pods"))]);
    let (status, report) = diff(&repository, &["prod"]);
    assert_eq!((status, changes(&report)), (0, vec!["existing secret-read".to_owned()]), "{report:#}");
    assert_eq!(access(&report), ["default/app +get pods", "default/app +list pods"]);
    repository.commit(&[]);
    repository.git(&["rm", "-r", "prod/dev"]);
    assert_eq!(access(&diff(&repository, &["prod"]).1), ["default/app -get pods", "default/app -list pods"]);
}

#[test]
fn a_values_file_may_be_renamed_or_repaired() {
    let repository = with_switch(&[("old.yaml", "extra: true"), ("broken.yaml", "extra: [")]);
    repository.git(&["mv", "old.yaml", "prod.yaml"]);
    assert_eq!(changes(&diff(&repository, &["app", "-f", "prod.yaml"]).1), ["existing secret-read"]);
    repository.write(&[("broken.yaml", "extra: false")]);
    let (status, report) = diff(&repository, &["app", "-f", "broken.yaml"]);
    let notes = said(&report, "notes");
    assert!(status == 0 && notes.contains("cannot be audited") && notes.contains(": broken.yaml:"), "{report:#}");
}
