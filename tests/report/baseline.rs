//! `baseline`, and what it accepts.

use std::fs;

use tempfile::TempDir;

use crate::support::git::Repository;
use crate::support::grants::CHART;
use crate::support::rbac::{grant, pod};
use crate::support::write_files;
use crate::{chart_of, run};

const FILE: &str = ".helm-rbac-baseline.yaml";

/// An account that is named after its release, with one role. The role's name differs in each call.
fn manifests(namespace: Option<&str>, rules: &[&str]) -> String {
    let text = pod("HOME/RELEASE-app", "") + &grant("HOME/RELEASE-app", namespace, rules);
    text.replace("HOME", "{{ .Release.Namespace }}").replace("RELEASE", "{{ .Release.Name }}")
}

fn accepted(manifests: &str) -> TempDir {
    let chart = chart_of(manifests);
    assert_eq!(run(chart.path(), &["baseline", "."]).0, 0);
    chart
}

fn status_after(chart: &TempDir, manifests: &str, args: &[&str]) -> i32 {
    write_files(chart.path(), &[("templates/all.yaml", manifests)]);
    run(chart.path(), &[&["audit", "."], args].concat()).0
}

fn stored(chart: &TempDir) -> String {
    fs::read_to_string(chart.path().join(FILE)).expect("a baseline")
}

#[test]
fn the_file_reads_as_what_each_account_may_do() {
    let chart = accepted(&manifests(None, &["get,list secrets", "create jobs.batch"]));
    let expected = "version: 1
charts:
  chart:
    release: release-name
    namespace: default
    accepted:
      default/release-name-app:
        - reaches: cluster-admin
          reason:
        - may: create jobs.batch cluster-wide
          reason:
        - may: get, list secrets cluster-wide
          reason:
";
    assert!(stored(&chart).ends_with(expected), "{}", stored(&chart));
}

#[test]
fn another_release_a_renamed_role_and_a_narrower_grant_pass() {
    let rules = ["get,list secrets", "* deployments.apps", "patch apiservices.apiregistration.k8s.io"];
    let chart = accepted(&manifests(None, &rules));
    let strict = ["--fail-on", "low"];
    assert_eq!(status_after(&chart, &manifests(None, &rules), &strict), 0);
    for release in ["other", "chart", "app"] {
        assert_eq!(
            status_after(&chart, &manifests(None, &rules), &["--release", release, "-n", "elsewhere"]),
            0,
            "{release}"
        );
    }
    assert_eq!(status_after(&chart, &manifests(None, &["get secrets", "create,delete deployments.apps"]), &strict), 0);
    assert_eq!(status_after(&chart, &manifests(Some("data"), &["get secrets"]), &strict), 0);
}

#[test]
fn one_more_verb_a_wider_reach_or_another_account_fails() {
    let chart = accepted(&manifests(Some("kube-system"), &["get secrets", "patch pods/ephemeralcontainers one"]));
    let further_account = manifests(Some("kube-system"), &["get secrets"]).replace("-app", "-other");
    for wider in [
        manifests(Some("kube-system"), &["get,list secrets"]),
        manifests(None, &["get secrets"]),
        manifests(Some("data"), &["get secrets"]),
        manifests(Some("kube-system"), &["patch pods/ephemeralcontainers"]),
        further_account,
    ] {
        assert_eq!(status_after(&chart, &wider, &[]), 1, "{wider}");
    }
}

#[test]
fn a_second_grant_that_makes_an_accepted_one_worse_fails() {
    let chart = accepted(&manifests(Some("HOME"), &["bind roles.rbac"]));
    assert_eq!(
        status_after(&chart, &manifests(Some("HOME"), &["bind roles.rbac", "create rolebindings.rbac"]), &[]),
        1
    );
}

#[test]
fn running_it_again_keeps_reasons_and_drops_stale_entries() {
    let chart = accepted(&manifests(None, &["get secrets", "get nodes/log"]));
    let reasoned = stored(&chart)
        .replace("secrets cluster-wide\n          reason:", "secrets cluster-wide\n          reason: 'TLS: see #4'");
    write_files(chart.path(), &[(FILE, &reasoned), ("templates/all.yaml", &manifests(None, &["get,list secrets"]))]);
    assert_eq!(run(chart.path(), &["baseline", ".", "--release", "other"]).0, 0);
    assert!(
        stored(&chart).ends_with("may: get, list secrets cluster-wide\n          reason: \"TLS: see #4\"\n"),
        "{}",
        stored(&chart)
    );
    assert!(!stored(&chart).contains("nodes/log"));
}

#[test]
fn a_403_is_accepted_only_with_a_warning_and_no_further_one_with_it() {
    let chart = chart_of(&pod("default/app", "kubectl get pods"));
    let (status, _, warnings) = run(chart.path(), &["baseline", "."]);
    assert!(status == 0 && warnings.contains("accepts a 403") && warnings.contains("cannot list pods"), "{warnings}");
    let (status, report, _) = run(chart.path(), &["audit", "."]);
    assert!(status == 0 && report.contains("ends in a 403"), "{report}");
    assert_eq!(status_after(&chart, &pod("default/app", "kubectl get pods; kubectl get nodes"), &[]), 1);
}

#[test]
fn a_damaged_file_is_an_error_with_its_line_and_is_left_alone() {
    let chart = accepted(&manifests(None, &["get secrets"]));
    let whole = stored(&chart);
    for (from, to, line) in [
        ("may:", "mai:", 10),
        (" cluster-wide", "", 10),
        ("version: 1", "version: 2", 3),
        ("charts:", "<<<<<<< HEAD\ncharts:", 5),
    ] {
        let damaged = whole.replace(from, to);
        write_files(chart.path(), &[(FILE, &damaged)]);
        for command in ["audit", "baseline"] {
            let (status, _, error) = run(chart.path(), &[command, "."]);
            assert!(status == 2 && error.contains(&format!("{FILE}:{line}:")), "{to}: {error}");
        }
        assert_eq!(stored(&chart), damaged);
    }
}

#[test]
fn one_named_file_keeps_each_chart_apart() {
    let folder = tempfile::tempdir().expect("a folder");
    for (name, rule) in [("one", "get secrets"), ("two", "get nodes/log")] {
        let (meta, rbac) = (CHART.replace("app", name), manifests(None, &[rule]));
        write_files(&folder.path().join(name), &[("Chart.yaml", &meta), ("templates/all.yaml", &rbac)]);
        assert_eq!(run(folder.path(), &["baseline", name, "--baseline", "all.yaml"]).0, 0);
    }
    assert_eq!(run(folder.path(), &["audit", ".", "--baseline", "all.yaml"]).0, 0);
    write_files(folder.path(), &[("two/templates/all.yaml", &manifests(None, &["get secrets"]))]);
    assert_eq!(run(folder.path(), &["audit", ".", "--baseline", "all.yaml"]).0, 1);
}

#[test]
fn only_a_failing_audit_with_no_baseline_points_to_it() {
    let chart = chart_of(&manifests(None, &["get secrets"]));
    let points = || run(chart.path(), &["audit", "."]).1.contains("baseline`");
    assert!(points());
    run(chart.path(), &["baseline", "."]);
    assert_eq!((status_after(&chart, &manifests(None, &["list secrets"]), &[]), points()), (1, false));
}

#[test]
fn in_a_diff_a_new_entry_is_a_new_suppression() {
    let repository =
        Repository::with(&[("Chart.yaml", CHART), ("templates/all.yaml", &manifests(None, &["get pods"]))]);
    repository.write(&[("templates/all.yaml", &manifests(None, &["get secrets"]))]);
    run(repository.path(), &["baseline", "."]);
    let diff = ["diff", ".", "--base", "main", "--format", "markdown"];
    let (status, comment, _) = run(repository.path(), &diff);
    assert!(status == 0 && comment.contains("⚠️ **helm-rbac**") && comment.contains("baseline"), "{comment}");
    assert_eq!(run(repository.path(), &[&diff[..], &["--no-new-suppressions"]].concat()).0, 1);
}

#[test]
fn a_grant_that_was_opt_in_is_not_accepted_as_a_default() {
    let granted = manifests(None, &["get secrets"]);
    let gated = format!("{{{{- if .Values.wide }}}}\n{granted}\n{{{{- end }}}}");
    let chart = accepted(&gated);
    assert!(stored(&chart).contains("secrets cluster-wide\n          optIn: true\n"), "{}", stored(&chart));
    assert_eq!(status_after(&chart, &gated, &["--set", "wide=true"]), 0);
    assert_eq!(status_after(&chart, &granted, &[]), 1);
}
