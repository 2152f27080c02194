//! Suppressions in the config and on objects, and severities.

mod support;

use serde_json::Value;

use support::grants::{READ_SECRETS, WORKLOAD, cluster_role};
use support::{audit_json, chart, findings, helm_rbac};

fn audit(config: &str, rbac: &str) -> (i32, Value) {
    let config = format!("version: 1\n{config}");
    let chart = chart(&[("templates/app.yaml", WORKLOAD), ("templates/rbac.yaml", rbac), (".helm-rbac.yaml", &config)]);
    audit_json(chart.path(), &[])
}

fn reader() -> String {
    cluster_role("reader", &[READ_SECRETS])
}

fn suppressing(fields: &str) -> (i32, Value) {
    audit(&format!("suppress: [{{{fields}, reason: reviewed}}]"), &reader())
}

fn annotated(suppression: &str) -> String {
    reader().replacen(
        "{name: reader}",
        &format!("{{name: reader, annotations: {{helm-rbac/suppress: '{suppression}'}}}}"),
        1,
    )
}

fn stale(report: &Value) -> String {
    findings(report, "stale-suppression").iter().filter_map(|finding| finding["message"].as_str()).collect()
}

#[test]
fn each_field_hides_what_it_names() {
    for fields in [
        "rule: secret-read",
        "rule: 'secret-*', account: default/app",
        "account: app",
        "object: ClusterRole/read*",
        "permission: 'get, list secrets'",
        "rule: secret-read, expires: 2999-01-01",
    ] {
        let (status, report) = suppressing(fields);
        assert_eq!((status, &*stale(&report)), (0, ""), "{fields}");
        assert_eq!(report["suppressed"][0]["suppressedBecause"], "reviewed", "{fields}");
    }
}

#[test]
fn one_that_does_not_match_in_full_hides_nothing_and_is_stale() {
    for fields in
        ["rule: secret-read, account: other/app", "object: Role/reader", "permission: get secrets", "account: ap"]
    {
        let (status, report) = suppressing(fields);
        assert!(status == 1 && stale(&report).contains("matches no finding"), "{fields}");
        assert_eq!(findings(&report, "stale-suppression")[0]["location"]["line"], 2);
    }
}

#[test]
fn one_that_has_expired_hides_nothing() {
    let (status, report) = suppressing("rule: secret-read, expires: 2020-01-31");
    assert_eq!((status, &*stale(&report)), (1, "The suppression \"reviewed\" expired on 2020-01-31."));
}

#[test]
fn an_annotation_reaches_only_its_own_object() {
    let rbac = annotated("{rule: secret-read, reason: reviewed}");
    assert_eq!(audit("", &rbac).0, 0);
    let (status, report) = audit("", &(rbac + &cluster_role("second", &[READ_SECRETS])));
    assert_eq!((status, &findings(&report, "secret-read")[0]["object"]["name"]), (1, &"second".into()));
}

#[test]
fn an_annotation_without_a_reason_hides_nothing() {
    let (status, report) = audit("", &annotated("{rule: secret-read}"));
    assert!(status == 1 && stale(&report).contains("reason"), "{report:#}");
}

#[test]
fn the_verdict_counts_what_is_suppressed() {
    let chart = chart(&[("templates/app.yaml", WORKLOAD), ("templates/rbac.yaml", &annotated("[{reason: reviewed}]"))]);
    let table = helm_rbac().arg("audit").arg(chart.path()).assert().success().get_output().stdout.clone();
    assert!(String::from_utf8_lossy(&table).contains("1 suppressed"));
}

#[test]
fn a_severity_applies_to_its_rule() {
    let (status, report) = audit("severity: {secret-read: medium}", &reader());
    assert_eq!((status, &findings(&report, "secret-read")[0]["severity"]), (0, &"medium".into()));
}

#[test]
fn a_mistake_in_the_config_stops_the_audit_at_its_line() {
    for (config, problem) in [
        ("suppress: [{rule: secret-read}]", "reason"),
        ("suppress: [{rule: secret-read, reason: ' '}]", "needs a `reason`"),
        ("suppress: [{reason: all of it}]", "needs a `rule`"),
        ("suppress: [{rule: secrets-read, reason: x}]", "did you mean `secret-read`"),
        ("suppress: [{rule: secret-read, reason: x, expires: 01/02/2030}]", "write YYYY-MM-DD"),
        ("severity: {secret-raed: low}", "did you mean `secret-read`"),
    ] {
        let (status, report) = audit(config, &reader());
        let message = report["errors"][0]["message"].as_str().unwrap_or_default();
        assert!(
            status == 2 && message.contains(problem) && message.contains(".helm-rbac.yaml:2"),
            "{config}: {message}"
        );
    }
}

#[test]
fn an_annotation_that_only_some_variants_have_does_not_hide_the_others() {
    let annotation = "{{ if .Values.reviewed }}, annotations: {helm-rbac/suppress: '{reason: fine}'}{{ end }}";
    let rbac = reader().replacen("{name: reader}", &format!("{{name: reader{annotation} }}"), 1);
    let chart = chart(&[
        ("templates/app.yaml", WORKLOAD),
        ("templates/rbac.yaml", &rbac),
        ("ci/a-values.yaml", "reviewed: true"),
    ]);
    assert_eq!(audit_json(chart.path(), &["--set", "reviewed=true"]).0, 0);
    assert_eq!(audit_json(chart.path(), &[]).0, 1);
}

#[test]
fn a_shared_suppression_is_stale_only_if_no_chart_needs_it() {
    let config = "version: 1\nsuppress: [{rule: secret-read, reason: used}, {rule: cluster-admin, reason: idle}]";
    let (reads, plain) = (
        chart(&[("templates/a.yaml", WORKLOAD), ("templates/b.yaml", &reader())]),
        chart(&[("templates/a.yaml", WORKLOAD)]),
    );
    let shared = chart(&[("shared.yaml", config)]);
    let config = shared.path().join("shared.yaml");
    let (_, report) =
        audit_json(reads.path(), &[&plain.path().to_string_lossy(), "--config", &config.to_string_lossy()]);
    assert_eq!(stale(&report), "The suppression \"idle\" is stale: it matches no finding.");
}
