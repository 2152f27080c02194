//! `suggest --harden`, and the value that a finding names.

use serde_json::{Value, json};
use tempfile::TempDir;

use crate::run;
use crate::support::rbac::{grant, pod};
use crate::support::{audit_json, chart, findings, write_files};

const APP: &str = "default/app";

fn under(condition: &str, text: &str) -> String {
    format!("{{{{- if {condition} }}}}\n{text}\n{{{{- end }}}}\n")
}

/// Every switch removes a critical grant. Only `features.secrets` does no harm.
fn tempting() -> TempDir {
    let rbac = [
        under(".Values.features.secrets", &grant(APP, None, &["list secrets"])),
        under(".Values.features.shell", &grant(APP, None, &["create pods/exec", "get pods"])),
        grant(APP, None, &["get nodes/proxy"]),
    ];
    let app = pod(APP, "kubectl exec -n data db -- true") + &under(".Values.rbac.create", &rbac.concat());
    let values = "enabled: true\nrbac: {create: true}\nfeatures: {secrets: true, shell: true}\n";
    chart(&[("templates/all.yaml", &under(".Values.enabled", &app)), ("values.yaml", values)])
}

fn hardened(chart: &TempDir) -> (String, Value) {
    let (status, printed, error) = run(chart.path(), &["suggest", ".", "--harden"]);
    assert_eq!(status, 0, "{error}");
    let values = serde_yaml::from_str(&printed).expect("a values file");
    (printed, values)
}

#[test]
fn a_value_that_brings_a_403_or_removes_all_rbac_or_the_workload_is_left_out() {
    let (printed, values) = hardened(&tempting());
    assert_eq!(values, json!({"features": {"secrets": false}}), "{printed}");
    assert!(printed.contains("# Removes from default/app: list secrets cluster-wide (critical)."), "{printed}");
}

#[test]
fn a_finding_names_the_harmless_value_that_removes_it() {
    let (_, report) = audit_json(tempting().path(), &[]);
    assert_eq!(findings(&report, "secret-read")[0]["removedBy"], "features.secrets=false");
    assert!(findings(&report, "risky-grant").iter().all(|finding| finding["removedBy"].is_null()), "{report}");
}

#[test]
fn two_rules_with_one_risk_take_both_their_values() {
    let rules = under(".Values.a", &grant(APP, None, &["list secrets"]))
        + &under(".Values.b", &grant(APP, None, &["get secrets"]));
    let all = pod(APP, "") + &rules + &grant(APP, None, &["get pods"]);
    let chart = chart(&[("templates/all.yaml", &all), ("values.yaml", "a: true\nb: true\n")]);
    let (printed, values) = hardened(&chart);
    assert_eq!(values, json!({"a": false, "b": false}), "{printed}");
    write_files(chart.path(), &[("hardened.yaml", &printed)]);
    assert_eq!(run(chart.path(), &["audit", ".", "-f", "hardened.yaml"]).0, 0);
}

#[test]
fn with_nothing_to_take_away_the_file_is_empty_and_says_so() {
    let (printed, values) = hardened(&crate::chart_of(&(pod(APP, "") + &grant(APP, None, &["list secrets"]))));
    assert!(values == json!({}) && printed.contains("1 critical grant"), "{printed}");
}
