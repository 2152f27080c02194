//! Dependencies that git ignores.

use assert_cmd::Command;

use crate::support::git::Repository;
use crate::support::grants::{CHART, READ_PODS, READ_SECRETS, cluster_role};
use crate::support::{audit_json, chart, helm};
use crate::{RBAC, access, changes, diff, diff_of, repository, said, text};

pub const IGNORE: (&str, &str) = (".gitignore", "*.tgz\n");

pub fn depending_on(version: &str, repository: &str) -> String {
    format!("{CHART}dependencies: [{{name: part, alias: piece, version: {version}, repository: '{repository}'}}]\n")
}

pub fn part(version: &str) -> String {
    format!("apiVersion: v2\nname: part\nversion: {version}\n")
}

/// Puts the package where `helm dependency build` would.
pub fn vendor(repository: &Repository, version: &str, rule: &str) {
    let source = chart(&[
        ("Chart.yaml", &part(version)),
        ("templates/rbac.yaml", &cluster_role("'{{ .Chart.Name }}'", &[rule])),
    ]);
    let mut package = Command::new(helm());
    package.arg("package").arg(source.path()).arg("-d").arg(repository.path().join("app/charts")).assert().success();
}

#[test]
fn the_base_borrows_a_dependency_of_the_same_version() {
    let repository = repository(&[IGNORE, ("app/Chart.yaml", &depending_on("1.0.0", "oci://example.com"))]);
    vendor(&repository, "1.0.0", READ_SECRETS);
    repository.write(&[(RBAC, &cluster_role("app", &[READ_PODS]))]);
    let (status, report) = diff(&repository, &["app"]);
    assert_eq!((status, changes(&report)), (0, vec!["existing secret-read".to_owned()]));
    assert_eq!((access(&report).len(), &*said(&report, "notes")), (2, ""));
}

#[test]
fn the_findings_of_another_version_count_as_new() {
    let repository = repository(&[IGNORE, ("app/Chart.yaml", &depending_on("1.0.0", "oci://example.com"))]);
    vendor(&repository, "2.0.0", READ_SECRETS);
    repository.write(&[("app/Chart.yaml", &depending_on("2.0.0", "oci://example.com"))]);
    let (status, report) = diff(&repository, &["app"]);
    assert_eq!((status, changes(&report)), (1, vec!["new secret-read".to_owned()]));
    assert!(said(&report, "notes").starts_with("The dependency part goes from 1.0.0 to 2.0.0"), "{report:#}");
}

#[test]
fn a_dependency_may_come_or_go() {
    let with_part = depending_on("1.0.0", "oci://example.com");
    let gaining = repository(&[IGNORE]);
    vendor(&gaining, "1.0.0", READ_SECRETS);
    gaining.write(&[("app/Chart.yaml", &with_part)]);
    assert_eq!(changes(&diff(&gaining, &["app"]).1), ["new secret-read"]);

    let losing = repository(&[IGNORE, ("app/Chart.yaml", &with_part)]);
    losing.write(&[("app/Chart.yaml", CHART)]);
    let (status, report) = diff(&losing, &["app"]);
    assert_eq!(said(&report, "notes"), "Git does not hold the dependency part, so the base is rendered without it.");
    assert_eq!(status, 0);
}

#[test]
fn each_side_has_its_own_local_dependency_whatever_was_built() {
    let repository = repository(&[
        IGNORE,
        ("app/Chart.yaml", &depending_on("1.0.0", "file://../part")),
        ("part/Chart.yaml", &part("1.0.0")),
        ("part/templates/rbac.yaml", &cluster_role("piece", &[READ_PODS])),
    ]);
    repository.write(&[("part/templates/rbac.yaml", &cluster_role("piece", &[READ_SECRETS]))]);
    for is_built in [false, true] {
        if is_built {
            vendor(&repository, "1.0.0", READ_PODS);
        }
        let (status, report) = diff(&repository, &["app"]);
        assert_eq!((status, changes(&report)), (1, vec!["new secret-read".to_owned()]));
        assert!(access(&report).contains(&"default/app -get pods".to_owned()));
    }
}

#[test]
fn the_same_version_from_elsewhere_is_another_dependency() {
    for (url, is_committed, note) in
        [("oci://example.org", false, "another repository"), ("oci://example.com", true, "newly committed")]
    {
        let repository = repository(&[IGNORE, ("app/Chart.yaml", &depending_on("1.0.0", "oci://example.com"))]);
        vendor(&repository, "1.0.0", READ_SECRETS);
        repository.write(&[("app/Chart.yaml", &depending_on("1.0.0", url))]);
        if is_committed {
            repository.git(&["add", "--force", "app/charts"]);
        }
        let (status, report) = diff(&repository, &["app"]);
        assert_eq!((status, changes(&report)), (1, vec!["new secret-read".to_owned()]));
        assert!(said(&report, "notes").contains(note), "{report:#}");
    }
}

#[test]
fn a_local_dependency_can_neither_loop_nor_leave_the_repository() {
    let outside = chart(&[("Chart.yaml", &part("1.0.0"))]);
    for (url, problem) in
        [("file://.".to_owned(), "nest too deep"), (format!("file://{}", outside.path().display()), "leads outside")]
    {
        let (status, report) = diff_of(&[], &[("app/Chart.yaml", &depending_on("1.0.0", &url))]);
        assert!(status == 2 && text(&report["errors"][0]["message"]).contains(problem), "{report:#}");
    }
}

#[test]
fn an_old_build_does_not_stand_for_a_bump() {
    let repository = repository(&[IGNORE, ("app/Chart.yaml", &depending_on("1.0.0", "oci://example.com"))]);
    vendor(&repository, "1.0.0", READ_PODS);
    repository.write(&[("app/Chart.yaml", &depending_on("2.0.0", "oci://example.com"))]);
    let (status, report) = diff(&repository, &["app"]);
    assert!(status == 2 && report["errors"].to_string().contains("is an old build"), "{report:#}");
}

#[test]
fn an_audit_takes_a_local_dependency_from_its_folder_and_not_from_an_old_build() {
    let repository = repository(&[
        IGNORE,
        ("app/Chart.yaml", &depending_on("1.0.0", "file://../part")),
        ("part/Chart.yaml", &part("1.0.0")),
        ("part/templates/rbac.yaml", &cluster_role("app", &[READ_SECRETS])),
    ]);
    vendor(&repository, "1.0.0", READ_PODS);
    assert_eq!(audit_json(repository.path().join("app"), &[]).0, 1);
    std::fs::remove_dir_all(repository.path().join("part")).unwrap();
    assert_eq!(audit_json(repository.path().join("app"), &[]).0, 0);
}

#[test]
fn a_package_is_compared_with_the_one_that_it_replaces() {
    let repository = Repository::with(&[]);
    vendor(&repository, "1.0.0", READ_SECRETS);
    repository.commit(&[]);
    repository.git(&["rm", "-r", "app"]);
    vendor(&repository, "1.0.1", READ_SECRETS);
    let (status, report) = diff(&repository, &["app/charts"]);
    assert!(status == 0 && said(&report, "notes").contains("part-1.0.0.tgz"), "{report:#}");
}
