//! Suppressions that were written when each rule of a role was one finding, under its worst reading.

use serde_json::Value;

use crate::support::rbac::{binding, role, text};
use crate::support::{audit_json, chart, findings};
use crate::{APP, items, ratings};

fn named(name: &str, rules: &[&str]) -> String {
    role(name, None, serde_json::json!({}), rules) + &binding(APP, None, "ClusterRole", name)
}

fn audit(manifests: &str, suppress: &str) -> Value {
    let config = format!("version: 1\nsuppress: [{suppress}]\n");
    audit_json(chart(&[("templates/all.yaml", manifests), (".helm-rbac.yaml", &config)]).path(), &[]).1
}

fn objects(findings: &Value) -> Vec<&str> {
    items(findings).iter().filter(|it| it["rule"] == "secret-read").map(|it| text(&it["object"], "name")).collect()
}

#[test]
fn one_by_object_hides_its_own_part_of_a_merged_finding() {
    let both = named("one", &["get secrets"]) + &named("two", &["list secrets"]);
    let report = audit(&both, "{object: ClusterRole/two, reason: r}");
    assert_eq!((objects(&report["findings"]), objects(&report["suppressed"])), (vec!["one"], vec!["two"]));
    let report = audit(&both, "{object: ClusterRole/one, reason: r}, {object: ClusterRole/two, reason: s}");
    assert!(objects(&report["findings"]).is_empty() && findings(&report, "stale-suppression").is_empty(), "{report}");
}

#[test]
fn one_by_permission_hides_its_own_part_of_a_merged_finding() {
    let both = named("one", &["get secrets"]) + &named("two", &["list,watch secrets"]);
    let report = audit(&both, "{permission: get secrets, reason: r}");
    assert_eq!((objects(&report["findings"]), objects(&report["suppressed"])), (vec!["two"], vec!["one"]));
}

#[test]
fn one_by_object_hides_every_part_of_a_split_finding() {
    let report = audit(&named("one", &["get,create secrets,pods/exec"]), "{object: ClusterRole/one, reason: r}");
    assert_eq!(ratings(items(&report["findings"]).iter().filter(|it| it["severity"] != "low")), [""; 0]);
}

#[test]
fn one_by_rule_or_permission_hides_the_risk_that_it_named_and_no_other() {
    for fields in ["rule: secret-read", "permission: 'get,list secrets'"] {
        let report = audit(&named("one", &["get,list secrets,nodes/log"]), &format!("{{{fields}, reason: r}}"));
        assert_eq!(ratings(items(&report["suppressed"])), ["critical secret-read"], "{fields}");
        assert_eq!(ratings(findings(&report, "risky-grant")), ["high risky-grant"], "{fields}");
    }
}

#[test]
fn one_for_escalate_and_bind_together_hides_both() {
    let rules = named("one", &["escalate,bind clusterroles.rbac", "update clusterroles,clusterrolebindings.rbac"]);
    let report = audit(&rules, "{permission: 'escalate, bind clusterroles', reason: r}");
    assert!(
        findings(&report, "escalate-or-bind").is_empty() && findings(&report, "stale-suppression").is_empty(),
        "{report}"
    );
}
