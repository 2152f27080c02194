//! Finding the base in a repository.

use std::fs;

use crate::support::git::Repository;
use crate::support::grants::{CHART, READ_PODS, READ_SECRETS, WORKLOAD, cluster_role};
use crate::support::{chart, helm_rbac, json_report};
use crate::{RBAC, access, changes, diff, diff_of, repository, said, text};

fn wide() -> String {
    cluster_role("app", &[READ_SECRETS])
}

fn complaint(folder: &std::path::Path, args: &[&str]) -> String {
    let result = helm_rbac().current_dir(folder).arg("diff").args(args).assert().code(2);
    String::from_utf8_lossy(&result.get_output().stderr).into_owned()
}

#[test]
fn the_base_is_the_merge_base_and_nothing_is_written() {
    let repository = repository(&[(RBAC, &wide())]);
    repository.git(&["branch", "topic"]);
    repository.commit(&[(RBAC, "")]);
    repository.git(&["switch", "topic"]);
    repository.write(&[("app/templates/untracked.yaml", &cluster_role("pods", &[READ_PODS]))]);
    let state = || {
        (
            repository.git(&["--no-optional-locks", "status", "--short", "--ignored"]),
            fs::read(repository.path().join(".git/index")).ok(),
        )
    };
    let before = state();

    let (status, report) = diff(&repository, &["app"]);
    assert_eq!((status, changes(&report)), (0, vec!["existing secret-read".to_owned()]));
    assert_eq!(access(&report), ["default/app +get pods", "default/app +list pods"]);
    assert_eq!(state(), before);
}

#[test]
fn no_change_is_a_comment_of_two_lines_from_any_folder() {
    let repository = repository(&[(RBAC, &wide())]);
    for (folder, chart) in [("", "app"), ("app", "."), ("app/templates", "../Chart.yaml")] {
        let mut diff = helm_rbac();
        diff.current_dir(repository.path().join(folder))
            .args(["diff", chart, "--base", "HEAD", "--format", "markdown"]);
        let comment = String::from_utf8_lossy(&diff.assert().success().get_output().stdout).into_owned();
        assert!(comment.lines().count() == 2 && comment.contains("No permission changes"), "{comment}");
    }
}

#[test]
fn a_chart_may_be_new_or_deleted() {
    let files = [("app/Chart.yaml", CHART), ("app/templates/app.yaml", WORKLOAD), (RBAC, &wide())];
    let repository = Repository::with(&[]);
    repository.write(&files);
    let (status, report) = diff(&repository, &["app"]);
    assert_eq!((status, changes(&report)), (1, vec!["new secret-read".to_owned()]));
    assert_eq!((access(&report).len(), &*said(&report, "notes")), (2, "The chart is new."));

    repository.commit(&[]);
    repository.git(&["rm", "-r", "app"]);
    for path in ["app", "."] {
        let (status, report) = diff(&repository, &[path]);
        assert_eq!((status, changes(&report)), (0, vec!["fixed secret-read".to_owned()]));
        assert_eq!(
            (&*access(&report)[0], &*said(&report, "notes")),
            ("default/app -get secrets", "The chart is deleted.")
        );
    }
}

#[test]
fn a_chart_that_moves_keeps_its_findings_even_under_a_new_name() {
    for name in ["app", "renamed"] {
        let repository = repository(&[(RBAC, &wide())]);
        repository.git(&["mv", "app", "new home"]);
        repository.write(&[("new home/Chart.yaml", &CHART.replace("name: app", &format!("name: {name}")))]);
        let (status, report) = diff(&repository, &["new home"]);
        assert_eq!((status, changes(&report)), (0, vec!["existing secret-read".to_owned()]));
        assert_eq!(said(&report, "notes"), "The chart has moved from app.");
    }
}

#[test]
fn a_base_that_does_not_render_makes_every_finding_new() {
    let (status, report) = diff_of(&[(RBAC, &(wide() + "{{ fail \"broken\" }}"))], &[(RBAC, &wide())]);
    assert_eq!((status, changes(&report)), (1, vec!["new secret-read".to_owned()]));
    assert!(said(&report, "notes").starts_with("The base cannot be audited") && access(&report).is_empty());
}

#[test]
fn a_head_that_does_not_render_has_fixed_nothing() {
    let (status, report) = diff_of(&[(RBAC, &wide())], &[(RBAC, "{{ fail \"broken\" }}")]);
    assert_eq!((status, changes(&report), access(&report)), (2, vec![], vec![]));
}

#[test]
fn one_broken_chart_does_not_hide_another() {
    let repository = repository(&[("other/Chart.yaml", CHART), ("other/templates/app.yaml", WORKLOAD)]);
    repository.write(&[(RBAC, &wide()), ("other/templates/app.yaml", "{{ end }}")]);
    let (status, report) = diff(&repository, &["."]);
    assert_eq!((status, changes(&report)), (2, vec!["new secret-read".to_owned()]));
    assert!(text(&report["errors"][0]["message"]).starts_with("other does not render"));
}

#[test]
fn a_shallow_clone_is_told_what_to_fetch_and_that_works() {
    let origin = repository(&[]);
    origin.git(&["switch", "--create", "topic"]);
    origin.commit(&[(RBAC, &wide())]);
    for (flags, problem) in [("--single-branch", "has no commit"), ("--no-single-branch", "no merge base")] {
        let clone = origin.shallow_clone(&[flags]);
        let args = ["app", "--base", "origin/main"];
        let complaint = complaint(clone.path(), &args);
        assert!(complaint.contains(problem), "{complaint}");
        let advice = complaint.split("`git ").nth(1).and_then(|rest| rest.split('`').next()).expect("a command");
        clone.git(&advice.split(' ').collect::<Vec<_>>());
        assert_eq!(json_report(helm_rbac().current_dir(clone.path()).arg("diff").args(args)).0, 1);
    }
}

#[test]
fn a_branch_that_only_the_remote_has_is_found_by_any_of_its_names() {
    let clone = repository(&[]).shallow_clone(&[]);
    clone.git(&["branch", "--move", "main", "topic"]);
    clone.write(&[(RBAC, &wide())]);
    for name in ["main", "refs/heads/main", "origin/main"] {
        assert_eq!(json_report(helm_rbac().current_dir(clone.path()).args(["diff", "app", "--base", name])).0, 1);
    }
}

#[test]
fn bad_input_is_a_clear_error() {
    let repository = repository(&[]);
    let at = |args: &[&str]| complaint(repository.path(), args);
    assert!(at(&["app", "--base=--output=x"]).contains("has no commit `--output=x`"));
    assert!(at(&["ap", "--base", "main"]).contains("there is no chart at ap, nor"));
    assert!(at(&["app", "--base-chart", "nowhere"]).contains("there is no chart at nowhere"));
    assert!(at(&["app"]).contains("--base-chart"));
    assert!(complaint(chart(&[]).path(), &[".", "--base", "main"]).contains("help: compare with another folder"));
}

#[cfg(unix)]
#[test]
fn links_and_files_that_an_archive_would_omit_are_read_at_the_base() {
    let repository = repository(&[("shared/rbac.yaml", &wide()), (".gitattributes", "shared/* export-ignore")]);
    std::os::unix::fs::symlink("../../shared", repository.path().join("app/templates/shared")).expect("a link");
    repository.commit(&[]);
    repository.write(&[("shared/rbac.yaml", "")]);
    assert_eq!(changes(&diff(&repository, &["app"]).1), ["fixed secret-read"]);
}
