//! Each family's bundled chart, across its matrix.

use std::collections::BTreeSet;

use crate::support::{audit_json, helm_rbac, json_report, project_path};

/// Asserts the findings from `medium` up, as "VARIANT RULE". The passing and skipped variants have none.
#[track_caller]
fn assert_matrix(family: &str, expected: &[&str]) {
    let config = format!("matrices/admission-{family}.yaml");
    let (_, report) =
        audit_json(format!("charts-under-test/admission-{family}"), &["--config", &config, "--matrix", "declared"]);
    let list = |value: &serde_json::Value| value.as_array().expect("a list").clone();
    for name in ["failing", "passing", "skipped"] {
        assert!(list(&report["variants"]).iter().any(|v| v["name"] == name && v["rendered"] == true), "{name}");
    }
    let mut found = BTreeSet::new();
    for finding in list(&report["findings"]) {
        let rule = finding["rule"].as_str().expect("a rule");
        if !["low", "info"].iter().any(|minor| finding["severity"] == *minor) && rule != "risky-grant" {
            found.extend(
                list(&finding["variants"]).iter().map(|name| format!("{} {rule}", name.as_str().expect("a name"))),
            );
        }
    }
    assert_eq!(found, expected.iter().map(|line| line.to_string()).collect());
}

#[test]
fn pod_security() {
    assert_matrix("pod-security", &["failing pod-security"]);
}

#[test]
fn user_namespaces() {
    assert_matrix("user-namespaces", &["failing mutate-only-control", "failing user-namespace-opt-out"]);
}

#[test]
fn openshift() {
    assert_matrix("openshift", &["failing scc-denied", "excess scc-excess"]);
}

#[test]
fn allow_list() {
    let failing = ["failing policy-input-governed", "failing policy-input-wildcard", "failing policy-input-writable"];
    let others = ["missing policy-input-missing", "cluster-wide policy-input-writable"];
    assert_matrix("allow-list", &[&failing[..], &others].concat());
}

#[test]
fn windows() {
    let failing = ["failing missing-permission", "failing windows-invalid-field", "failing windows-placement"];
    assert_matrix("windows", &[&failing[..], &["excess gmsa-wildcard", "excess host-process"]].concat());
}

#[test]
fn diff_shows_an_entry_added_to_an_allow_list() {
    let base = project_path("charts-under-test/admission-allow-list");
    let read = |file: &'static str| (file, std::fs::read_to_string(base.join(file)).expect("the chart has the file"));
    let mut files = ["Chart.yaml", "values.yaml", "templates/policy.yaml", "templates/list.yaml"].map(read);
    files[1].1 = files[1].1.replace("[registry.example]", "[registry.example, other.example]");
    let head = crate::support::chart(&files.each_ref().map(|(file, text)| (*file, text.as_str())));
    let widenings = |head: &std::path::Path, base: &std::path::Path| {
        let (_, report) =
            json_report(helm_rbac().arg("diff").arg(head).arg("--base-chart").arg(base).args(["--matrix", "none"]));
        report["changes"]["widenings"].clone()
    };
    let line =
        "An allow list widens: ConfigMap policy-data/allowed-registries gains `other.example` under `registries`.";
    assert_eq!(widenings(head.path(), &base), serde_json::json!([line]));
    assert_eq!(widenings(&base, head.path()), serde_json::json!([]));
}
