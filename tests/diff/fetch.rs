//! `--fetch`: real Helm downloads dependencies and charts.

use std::path::Path;

use assert_cmd::Command;
use serde_json::Value;
use tempfile::TempDir;

use crate::dependencies::{IGNORE, depending_on, vendor};
use crate::servers::{ChartRepository, Registry};
use crate::support::git::Repository;
use crate::support::grants::{CHART, READ_PODS, WORKLOAD, cluster_role};
use crate::support::{findings, helm, helm_rbac, helm3, helm4, json_report};
use crate::{RBAC, access, changes, repository, said, text};

const METADATA: &str = "app/Chart.yaml";
const DIFF: [&str; 5] = ["diff", "app", "--base", "main", "--fetch"];

/// A Helm with no repositories and logins but those that a test adds.
struct User<'a> {
    helm: &'a Path,
    home: TempDir,
}

impl<'a> User<'a> {
    fn of(helm: &'a Path) -> Self {
        Self { helm, home: TempDir::new().expect("a temporary folder") }
    }

    fn prepare(&self, mut command: Command, repository: &Repository) -> Command {
        command.envs(["HELM_CACHE_HOME", "HELM_CONFIG_HOME"].map(|name| (name, self.home.path().join(name))));
        command.env("HELM_BIN", self.helm).current_dir(repository.path());
        command
    }

    fn helm(&self, repository: &Repository, args: &[&str]) {
        self.prepare(Command::new(self.helm), repository).args(args).assert().success();
    }

    fn report(&self, repository: &Repository, args: &[&str]) -> (i32, Value) {
        json_report(self.prepare(helm_rbac(), repository).args(args).args(["--matrix", "none"]))
    }

    fn complaint(&self, repository: &Repository, args: &[&str]) -> String {
        let result = self.prepare(helm_rbac(), repository).args(args).assert().code(2);
        String::from_utf8_lossy(&result.get_output().stderr).into_owned()
    }
}

fn assert_bump((status, report): &(i32, Value)) {
    assert_eq!((*status, changes(report)), (1, vec!["new secret-read".to_owned()]), "{report:#}");
    let expected = ["+get secrets", "+list secrets", "-get pods", "-list pods"].map(|it| format!("default/app {it}"));
    assert_eq!((access(report), &*said(report, "notes")), (expected.into(), ""));
}

#[test]
fn a_bump_shows_its_gains_and_nothing_is_written() {
    let (charts, registry) = (ChartRepository::start(), Registry::start());
    for url in [&charts.url, &registry.url] {
        let repository = repository(&[(METADATA, &depending_on("1.0.0", url))]);
        repository.write(&[(METADATA, &depending_on("~1.1.0", url))]);
        for helm in [helm3(), helm4()] {
            let user = User::of(&helm);
            assert_bump(&user.report(&repository, &DIFF));
            assert_eq!(repository.git(&["status", "--short", "--ignored"]), " M app/Chart.yaml\n");
            assert_eq!(user.home.path().read_dir().unwrap().count(), 0);
        }
    }
}

#[test]
fn each_side_gets_its_locked_version_whatever_was_built() {
    let (charts, helm) = (ChartRepository::start(), helm());
    let (user, repository) = (User::of(&helm), repository(&[IGNORE]));
    let lock_at = |version: &str| {
        repository.write(&[(METADATA, &depending_on(version, &charts.url))]);
        user.helm(&repository, &["dependency", "update", "app"]);
        repository.write(&[(METADATA, &depending_on("^1.0.0", &charts.url))]);
    };
    lock_at("1.0.0");
    repository.commit(&[]);
    lock_at("1.1.0");
    assert_bump(&user.report(&repository, &DIFF));

    std::fs::remove_dir_all(repository.path().join("app/charts")).unwrap();
    vendor(&repository, "1.0.0", READ_PODS);
    assert_bump(&user.report(&repository, &DIFF));

    repository.git(&["add", "--force", "app/charts"]);
    assert!(user.complaint(&repository, &DIFF).contains("is committed, but the chart asks for part 1.1.0"));
    // A stale lock matters only where it would choose a download.
    repository.write(&[(METADATA, &depending_on("1.0.0", &charts.url))]);
    assert_eq!(user.report(&repository, &["audit", "app", "--fetch"]).0, 0);
    repository.git(&["rm", "-rf", "app/charts"]);
    assert!(user.complaint(&repository, &DIFF).contains("app/Chart.lock is out of sync"));
}

#[test]
fn nothing_is_downloaded_without_the_flag_or_from_a_new_repository() {
    let (charts, helm) = (ChartRepository::start(), helm());
    let (user, repository) = (User::of(&helm), repository(&[]));
    repository.write(&[(METADATA, &depending_on("1.1.0", &charts.url))]);
    let package = format!("{}/part-1.1.0.tgz", charts.url);
    for args in [&["audit", "app"][..], &DIFF[..4], &["audit", &package]] {
        assert!(user.complaint(&repository, args).contains("--fetch"));
    }
    assert!(user.complaint(&repository, &DIFF).contains(&format!("--allow-repository {}", charts.url)));
    assert_eq!(charts.requests(), 0);

    assert_eq!(user.report(&repository, &["audit", &package, "--fetch"]).0, 1);
    assert_eq!(user.report(&repository, &["audit", "app", "--fetch"]).0, 1);
    assert_eq!(user.report(&repository, &[&DIFF[..], &["--allow-repository", &charts.url]].concat()).0, 1);
}

#[test]
fn a_repository_that_any_chart_of_the_base_uses_is_allowed_behind_a_local_dependency() {
    let (charts, helm) = (ChartRepository::start(), helm());
    let inner = depending_on("1.1.0", &charts.url).replace("name: app", "name: inner");
    let repository = repository(&[("inner/Chart.yaml", &inner)]);
    let outer = format!("{CHART}dependencies: [{{name: inner, version: 0.1.0, repository: 'file://../inner'}}]");
    repository.write(&[(METADATA, &outer)]);
    let user = User::of(&helm);
    assert_eq!(changes(&user.report(&repository, &DIFF).1), ["new secret-read"]);
    assert!(user.complaint(&repository, &DIFF[..4]).contains("inner has a dependency that is not in its charts/"));
}

#[test]
fn a_failed_download_on_either_side_gives_helm_s_reason() {
    let (charts, registry, helm) = (ChartRepository::start(), Registry::start(), helm());
    for (url, reason) in [(&charts.url, "no chart version found for part-9.0.0"), (&registry.url, "not found")] {
        for [before, after] in [["1.0.0", "9.0.0"], ["9.0.0", "1.0.0"]] {
            let repository = repository(&[(METADATA, &depending_on(before, url))]);
            repository.write(&[(METADATA, &depending_on(after, url))]);
            let complaint = User::of(&helm).complaint(&repository, &DIFF);
            assert!(complaint.contains("cannot download part 9.0.0") && complaint.contains(reason), "{complaint}");
        }
    }
}

#[test]
fn what_needs_a_plugin_is_refused_unless_the_user_has_built_it() {
    let helm = helm();
    let repository = repository(&[IGNORE, (METADATA, &depending_on("1.0.0", "s3://bucket"))]);
    repository.write(&[(RBAC, &cluster_role("app", &[READ_PODS]))]);
    assert!(User::of(&helm).complaint(&repository, &DIFF).contains("downloader plugin"));
    vendor(&repository, "1.0.0", READ_PODS);
    assert_eq!(User::of(&helm).report(&repository, &DIFF).0, 0);
}

#[test]
fn two_versions_of_a_published_chart_are_compared_in_one_command() {
    let (charts, registry) = (ChartRepository::start(), Registry::start());
    let (private, in_registry) = (format!("{}/private", charts.url), format!("{}/part", registry.url));
    let repository =
        Repository::with(&[(METADATA, &depending_on("1.1.0", &private)), ("app/templates/app.yaml", WORKLOAD)]);
    for helm in [helm3(), helm4()] {
        let user = User::of(&helm);
        assert!(user.complaint(&repository, &["audit", "team/part", "--fetch"]).contains("no repository named team"));
        assert!(user.complaint(&repository, &["audit", "app", "--fetch"]).contains("401"));
        user.helm(&repository, &["repo", "add", "team", &private, "--username", "user", "--password", "secret"]);
        assert_eq!(findings(&user.report(&repository, &["audit", "app", "--fetch"]).1, "secret-read").len(), 1);
        for chart in ["team/part", &in_registry] {
            let outcome =
                user.report(&repository, &["diff", chart, "--fetch", "--base-version", "1.0.0", "--version", "1.1.0"]);
            assert_bump(&outcome);
            let location = &findings(&outcome.1, "secret-read")[0]["location"]["file"];
            assert_eq!(text(location), format!("{chart}/templates/rbac.yaml"));
        }
    }
}

#[test]
fn the_url_of_a_package_stands_for_no_other_version() {
    let (charts, helm) = (ChartRepository::start(), helm());
    let package = format!("{}/part-1.1.0.tgz", charts.url);
    let complaint =
        User::of(&helm).complaint(&repository(&[]), &["diff", &package, "--fetch", "--base-version", "1.0.0"]);
    assert!(complaint.contains("has the version 1.1.0"), "{complaint}");
}
