//! Dangerous grants: found by meaning, rated by reach, and reported once.

mod support;

use itertools::Itertools;
use serde_json::{Value, json};
use support::rbac::{audit, binding, grant, pod, role, text};

const RULES: [&str; 5] = ["cluster-admin", "escalate-or-bind", "risky-grant", "secret-read", "wildcard-grant"];
const APP: &str = "apps/app";
const CLUSTER: Option<&str> = None;
const HOME: Option<&str> = Some("apps");
const AWAY: Option<&str> = Some("data");
const SYSTEM: Option<&str> = Some("kube-system");

fn excess(manifests: &str) -> Vec<Value> {
    let report = audit(manifests, &[]);
    report["findings"]
        .as_array()
        .expect("a report has findings")
        .iter()
        .filter(|it| RULES.contains(&text(it, "rule")))
        .cloned()
        .collect()
}

fn ratings<'a>(findings: impl IntoIterator<Item = &'a Value>) -> String {
    findings.into_iter().map(|it| format!("{} {}", text(it, "severity"), text(it, "rule"))).join(", ")
}

/// Gives each row's rules to an account of its own, and compares that account's findings.
fn assert_rated(rows: &[(Option<&str>, &[&str], &str)]) {
    let account = |index: usize| format!("apps/app-{index}");
    let found = excess(
        &rows.iter().enumerate().map(|(index, (scope, rules, _))| grant(&account(index), *scope, rules)).join(""),
    );
    let wrong = rows.iter().enumerate().filter_map(|(index, (scope, rules, expected))| {
        let actual = ratings(found.iter().filter(|it| it["account"] == account(index)));
        (actual != *expected).then(|| format!("{rules:?} in {scope:?}: `{actual}`, not `{expected}`"))
    });
    assert_eq!(wrong.collect_vec(), [""; 0]);
}

#[test]
fn reach_decides_the_severity_of_reading_secrets() {
    assert_rated(&[
        (CLUSTER, &["list secrets"], "critical secret-read"),
        (SYSTEM, &["watch secrets"], "critical secret-read"),
        (AWAY, &["get secrets"], "high secret-read"),
        (HOME, &["get secrets"], "medium secret-read"),
        (CLUSTER, &["get secrets tls"], "low secret-read"),
        (CLUSTER, &["get secrets.*"], "critical secret-read"),
        (CLUSTER, &["get secrets.example.com"], ""),
    ]);
}

#[test]
fn a_wildcard_is_rated_as_the_worst_that_it_covers() {
    assert_rated(&[
        (CLUSTER, &["* *.*"], "critical cluster-admin"),
        (SYSTEM, &["* *.*"], "critical wildcard-grant"),
        (HOME, &["* *.*"], "high wildcard-grant"),
        (CLUSTER, &["get *"], "critical wildcard-grant"),
        (HOME, &["* deployments.apps"], "medium wildcard-grant"),
        (CLUSTER, &["* *.example.com"], "low wildcard-grant"),
        (HOME, &["get widgets.*"], "low wildcard-grant"),
        (HOME, &["create */exec"], "high risky-grant"),
        (HOME, &["create pods/*"], ""),
    ]);
}

#[test]
fn escalate_and_bind_are_grave_only_beside_a_write_verb() {
    assert_rated(&[
        (CLUSTER, &["escalate,update clusterroles.rbac"], "critical escalate-or-bind, medium risky-grant"),
        (HOME, &["escalate,update roles.rbac"], "high escalate-or-bind, medium risky-grant"),
        (HOME, &["escalate roles.rbac"], "medium escalate-or-bind"),
        (
            CLUSTER,
            &["bind clusterroles.rbac", "create clusterrolebindings.rbac"],
            "critical escalate-or-bind, medium risky-grant",
        ),
        (
            HOME,
            &["bind clusterroles.rbac view", "create rolebindings.rbac"],
            "medium risky-grant, low escalate-or-bind",
        ),
        (
            HOME,
            &["bind clusterroles.rbac admin", "create rolebindings.rbac"],
            "high escalate-or-bind, medium risky-grant",
        ),
        (CLUSTER, &["bind rolebindings.rbac"], ""),
    ]);
}

#[test]
fn a_rule_with_several_risks_hides_none() {
    let found = excess(&grant(APP, CLUSTER, &["escalate,bind,update clusterroles.rbac"]));
    assert_eq!(ratings(&found), "critical escalate-or-bind, high escalate-or-bind, medium risky-grant");
    assert_eq!(found.iter().map(|it| &it["permissions"][0]["verb"]).collect_vec(), ["escalate", "bind", "update"]);
}

#[test]
fn each_kind_of_risky_grant_is_known() {
    let rows = [
        ("critical", "impersonate users"),
        ("critical", "impersonate groups system:masters"),
        ("medium", "impersonate groups readers"),
        ("critical", "create serviceaccounts/token"),
        ("critical", "get nodes/proxy"),
        ("critical", "create pods"),
        ("critical", "patch cronjobs.batch"),
        ("critical", "create pods/attach"),
        ("critical", "patch pods/ephemeralcontainers"),
        ("critical", "update validatingwebhookconfigurations.admissionregistration.k8s.io"),
        ("high", "update mutatingwebhookconfigurations.admissionregistration.k8s.io own"),
        ("critical", "patch configmaps aws-auth"),
        ("high", "patch configmaps coredns"),
        ("info", "patch configmaps own"),
        ("high", "update secrets"),
        ("high", "patch serviceaccounts"),
        ("high", "patch pods"),
        ("high", "create pods/portforward"),
        ("high", "create pods/eviction"),
        ("high", "delete namespaces"),
        ("high", "delete statefulsets.apps"),
        ("high", "delete clusterpolicies.kyverno.io"),
        ("high", "patch apiservices.apiregistration.k8s.io"),
        ("high", "create ingresses.networking.k8s.io"),
        ("high", "delete networkpolicies.networking.k8s.io"),
        ("high", "update leases.coordination.k8s.io"),
        ("high", "create applications.argoproj.io"),
        ("medium", "get pods/log"),
        ("medium", "patch nodes/status"),
        ("medium", "update clusterroles.rbac"),
        ("medium", "delete customresourcedefinitions.apiextensions.k8s.io"),
        ("medium", "create persistentvolumes"),
        ("medium", "create storageclasses.storage.k8s.io"),
        ("medium", "update services/status"),
        ("medium", "patch */scale.apps"),
        ("medium", "update certificatesigningrequests/approval.certificates.k8s.io"),
        ("low", "delete events"),
        ("low", "use podsecuritypolicies.policy"),
        ("info", "list clusterrolebindings.rbac"),
        ("info", "create tokenreviews.authentication.k8s.io"),
    ];
    let rows = rows.map(|(severity, rule)| ([rule], format!("{severity} risky-grant")));
    assert_rated(&rows.iter().map(|(rules, expected)| (CLUSTER, &rules[..], &**expected)).collect_vec());
}

#[test]
fn some_grants_are_worse_together() {
    let approval = "update certificatesigningrequests/approval.certificates.k8s.io";
    let request = "create certificatesigningrequests.certificates.k8s.io";
    assert_rated(&[
        (CLUSTER, &[approval, request, "approve signers.certificates.k8s.io"], "critical risky-grant"),
        (CLUSTER, &[approval, request, "approve signers.certificates.k8s.io example.com/own"], "medium risky-grant"),
        (CLUSTER, &["patch nodes", "delete pods"], "high risky-grant, high risky-grant"),
        (SYSTEM, &["create secrets", "get secrets"], "critical risky-grant, critical secret-read"),
    ]);
    let apart = grant(APP, SYSTEM, &["create secrets"]) + &grant(APP, HOME, &["get secrets"]);
    assert_eq!(ratings(&excess(&apart)), "high risky-grant, medium secret-read");
}

#[test]
fn what_grants_nothing_or_nothing_dangerous_is_quiet() {
    assert_rated(&[
        (HOME, &["get nodes/proxy", "update mutatingwebhookconfigurations.admissionregistration.k8s.io"], ""),
        (CLUSTER, &["create pods only-this"], ""),
        (
            HOME,
            &["get,create,update leases.coordination.k8s.io", "create,patch events", "list,watch pods,configmaps"],
            "",
        ),
    ]);
    assert_eq!(ratings(&excess(&role("idle", CLUSTER, json!({}), &["* *.*"]))), "");
}

#[test]
fn a_binding_to_a_built_in_role_is_one_finding() {
    let rated = |namespace, name| ratings(&excess(&binding(APP, namespace, "ClusterRole", name)));
    assert_eq!(rated(CLUSTER, "cluster-admin"), "critical cluster-admin");
    assert_eq!(rated(HOME, "cluster-admin"), "high cluster-admin");
    assert_eq!(rated(HOME, "edit"), "high risky-grant");
    assert_eq!(rated(HOME, "view"), "low risky-grant");
}

#[test]
fn a_needed_grant_is_rated_lower_only_at_the_reach_that_is_needed() {
    let rated = |script| ratings(&excess(&(pod(APP, script) + &grant(APP, CLUSTER, &["list secrets"]))));
    assert_eq!(rated("kubectl get secrets -A"), "medium secret-read");
    assert_eq!(rated("kubectl get secrets"), "critical secret-read");
}

#[test]
fn grants_to_shared_identities_say_who_shares_them() {
    for (subject, rule, expected, words) in [
        ("apps/default", "get pods", "low risky-grant", "names no account"),
        ("apps/default", "get secrets", "medium secret-read", "names no account"),
        ("system:serviceaccounts", "get pods", "low risky-grant", "every pod in the cluster"),
        ("system:authenticated", "get secrets", "high secret-read", "every user and every pod"),
        ("system:unauthenticated", "get pods", "high risky-grant", "anyone who can reach"),
        ("system:masters", "* *.*", "low risky-grant", "bypasses RBAC"),
    ] {
        let found = excess(&grant(subject, HOME, &[rule]));
        assert_eq!(ratings(&found), expected, "{subject}");
        assert!(text(&found[0], "message").contains(words), "{found:?}");
    }
    assert_eq!(ratings(&excess(&binding("system:unauthenticated", CLUSTER, "ClusterRole", "system:discovery"))), "");
}

#[test]
fn aggregation_counts_for_what_the_built_in_role_lacked() {
    let rated = |into: &str, rules| {
        let labels = json!({format!("rbac.authorization.k8s.io/aggregate-to-{into}"): "true"});
        ratings(&excess(&role("part", CLUSTER, labels, rules)))
    };
    assert_eq!(rated("view", &["get secrets"]), "high secret-read");
    assert_eq!(rated("view", &["delete widgets.example.com"]), "medium risky-grant");
    assert_eq!(rated("edit", &["get secrets", "* widgets.example.com"]), "info risky-grant");
    assert_eq!(rated("admin", &["get nodes/proxy"]), "medium risky-grant");
    assert_eq!(rated("monitoring", &["get secrets"]), "");
}

#[test]
fn a_rule_is_found_through_an_aggregated_role_of_the_chart() {
    let whole = "---\n{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole, metadata: {name: whole},\n \
        aggregationRule: {clusterRoleSelectors: [{matchLabels: {part: here}}]}}\n";
    let part = role("part", CLUSTER, json!({"part": "here"}), &["list secrets"]);
    let found = excess(&(part + whole + &binding(APP, CLUSTER, "ClusterRole", "whole")));
    assert_eq!(ratings(&found), "critical secret-read");
    assert_eq!(found[0]["object"]["name"], "part");
}

#[test]
fn a_cloud_identity_is_noted_and_is_worse_on_the_default_account() {
    let rated = |name: &str, value: &str| {
        let metadata = json!({"name": name, "annotations": {"eks.amazonaws.com/role-arn": value}});
        ratings(&excess(&json!({"apiVersion": "v1", "kind": "ServiceAccount", "metadata": metadata}).to_string()))
    };
    assert_eq!(rated("app", "arn:aws:iam::1:role/app"), "info risky-grant");
    assert_eq!(rated("default", "arn:aws:iam::1:role/app"), "medium risky-grant");
    assert_eq!(rated("app", ""), "");
}
