//! Grants that no variant needs, and grants that are wider than their need.

mod support;

use itertools::Itertools;
use serde_json::{Value, json};
use support::rbac::{audit, binding, grant, pod, role, text};
use support::{audit_json, chart, findings};

const APP: &str = "apps/app";
const HOME: Option<&str> = Some("apps");
const UPGRADE: &str = "helm upgrade demo ./chart";
const RECORDS: &str = "get,list,create,update,delete secrets";

/// Each finding as its severity and permissions.
fn summary(report: &Value) -> Vec<String> {
    let permissions = |finding: &Value| {
        finding["permissions"]
            .as_array()
            .expect("the report has it")
            .iter()
            .map(|it| format!("{} {}", text(it, "verb"), text(it, "resource")))
            .join(", ")
    };
    findings(report, "unused-grant")
        .iter()
        .map(|it| format!("{}: {}", text(it, "severity"), permissions(it)))
        .sorted()
        .collect()
}

fn unused(script: &str, scope: Option<&str>, rules: &[&str]) -> Vec<String> {
    summary(&audit(&(pod(APP, script) + &grant(APP, scope, rules)), &[]))
}

fn fix(script: &str, scope: Option<&str>, rule: &str) -> String {
    let report = audit(&(pod(APP, script) + &grant(APP, scope, &[rule])), &[]);
    text(findings(&report, "unused-grant").into_iter().exactly_one().expect("the report has it"), "fix").to_owned()
}

fn in_chart(template: &str, config: &str) -> Vec<String> {
    let folder = chart(&[("templates/all.yaml", template), (".helm-rbac.yaml", &format!("version: 1\n{config}"))]);
    summary(&audit_json(folder.path(), &["--release", "demo", "-n", "apps", "--matrix", "declared"]).1)
}

#[test]
fn only_the_spare_verbs_are_reported() {
    assert_eq!(unused("kubectl get pods", HOME, &["list pods"]), [""; 0]);
    assert_eq!(unused("kubectl get pods", HOME, &["list,delete pods"]), ["low: delete pods"]);
    assert_eq!(unused("kubectl get pods", HOME, &["list pods", "create pods/exec"]), ["medium: create pods/exec"]);
    assert_eq!(unused("kubectl get configmap a", HOME, &["get configmaps a,b"]), ["low: get configmaps"]);
}

#[test]
fn an_account_whose_needs_are_not_all_known_is_left_alone() {
    assert_eq!(unused("", HOME, &["delete pods"]), [""; 0]);
    assert_eq!(unused("kubectl get pods; /app/server", HOME, &["list,delete pods"]), [""; 0]);
    let metadata = json!({"name": "token", "annotations": {"kubernetes.io/service-account.name": "app"}});
    let token = format!("---\n{}\n", json!({"apiVersion": "v1", "kind": "Secret", "metadata": metadata}));
    let lent = pod(APP, "kubectl get pods") + &grant(APP, HOME, &["list,delete pods"]) + &token;
    assert_eq!(summary(&audit(&lent, &[])), [""; 0]);
}

#[test]
fn a_tolerated_request_and_admission_count_as_uses() {
    assert_eq!(unused("kubectl get pods || true", HOME, &["list pods"]), [""; 0]);
    assert_eq!(unused("kubectl get pod web", HOME, &["get pods web", "get namespaces"]), [""; 0]);
    assert_eq!(unused("true", HOME, &["use securitycontextconstraints.security.openshift.io anyuid"]), [""; 0]);
}

#[test]
fn a_grant_that_is_wider_than_its_need_gets_the_narrow_rule_as_its_fix() {
    let narrow = "- apiGroups: [\"\"]\n  resources: [secrets]\n  resourceNames: [tls]\n  verbs: [get]\n";
    let replaced = format!("# Replace the rule with this.\n{narrow}");
    assert_eq!(fix("kubectl get secret tls", HOME, "get secrets"), replaced);
    assert_eq!(fix("kubectl get secret tls", HOME, "* secrets"), replaced);
    assert_eq!(
        fix("kubectl get secret tls", None, "get secrets tls"),
        format!("# Remove the rule, and add this to a Role in apps.\n{narrow}")
    );
    assert_eq!(unused("kubectl get pods -A", None, &["list pods"]), [""; 0]);
}

#[test]
fn a_shared_role_is_not_to_be_edited() {
    let shared = role("shared", HOME, json!({}), &["list,delete pods"]);
    let bindings = [APP, "apps/other"].map(|account| binding(account, HOME, "Role", "shared")).concat();
    let report = audit(&(pod(APP, "kubectl get pods") + &pod("apps/other", "") + &shared + &bindings), &[]);
    let finding = findings(&report, "unused-grant").into_iter().exactly_one().unwrap();
    assert!(finding["account"] == APP && text(finding, "fix").contains("bind a role of its own"), "{finding}");
}

#[test]
fn a_use_in_any_variant_counts_and_so_does_a_doubt() {
    let with = |other: &str| {
        let pods = format!(
            "{{{{ if .Values.more }}}}\n{}{{{{ else }}}}\n{}{{{{ end }}}}\n",
            pod(APP, other),
            pod(APP, "kubectl get pods")
        );
        let template = pods + &grant(APP, HOME, &["list pods,services,endpoints"]);
        in_chart(&template, "matrix: {variants: {less: {}, more: {set: {more: true}}}}")
    };
    assert_eq!(with("kubectl get services"), ["low: list endpoints"]);
    assert_eq!(with(""), [""; 0]);
}

#[test]
fn a_self_upgrading_account_may_create_and_delete_its_kinds_but_cannot_justify_its_own_role() {
    let own =
        [RECORDS, "get,create,patch,delete pods,serviceaccounts", "get,create,patch,delete roles,rolebindings.rbac"];
    let with = |more: &[&str], rest: &str| {
        in_chart(&(pod(APP, UPGRADE) + &grant(APP, HOME, &[&own, more].concat()) + rest), "")
    };
    assert_eq!(with(&[], ""), [""; 0]);
    assert_eq!(with(&["list endpoints"], ""), ["low: list endpoints"]);
    assert_eq!(with(&["escalate roles.rbac"], ""), ["medium: escalate roles"]);

    let others = grant("apps/other", HOME, &["list endpoints"]);
    assert_eq!(with(&["list endpoints"], &others), [""; 0]);
    assert_eq!(with(&["escalate roles.rbac"], &others), [""; 0]);
}
