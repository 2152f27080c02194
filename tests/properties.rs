//! Seeded properties of the whole audit, on generated manifests.

mod support;

use std::collections::BTreeSet;

use proptest::prelude::*;
use proptest::sample::{select, subsequence};
use proptest::test_runner::RngSeed;
use serde_json::{Value, json};
use support::{findings, helm_rbac, json_report};

const RBAC: &str = "rbac.authorization.k8s.io";
const NAMESPACES: [&str; 2] = ["apps", "other"];
const ACCOUNTS: [&str; 2] = ["one", "two"];
const RESOURCES: [&str; 4] = ["pods", "secrets", "configmaps", "nodes"];

/// A role and its binding, still without a name.
fn grant() -> impl Strategy<Value = [Value; 2]> {
    let verbs = subsequence(vec!["get", "list", "delete", "watch", "*"], 1..3);
    let resources = subsequence([&RESOURCES[..], &["*"]].concat(), 1..3);
    let scope = select(vec![Some("apps"), Some("other"), None]);
    (verbs, resources, subsequence(vec!["a", "b"], 0..2), scope, select(&ACCOUNTS[..])).prop_map(
        |(verbs, resources, names, namespace, account)| {
            let kind = if namespace.is_some() { "Role" } else { "ClusterRole" };
            let object = |kind: String| json!({"apiVersion": format!("{RBAC}/v1"), "kind": kind, "metadata": {"namespace": namespace}});
            let (mut role, mut binding) = (object(kind.into()), object(format!("{kind}Binding")));
            role["rules"] = json!([{"apiGroups": [""], "resources": resources, "verbs": verbs, "resourceNames": names}]);
            binding["roleRef"] = json!({"apiGroup": RBAC, "kind": kind});
            binding["subjects"] = json!([{"kind": "ServiceAccount", "name": account, "namespace": "apps"}]);
            [role, binding]
        },
    )
}

fn script() -> impl Strategy<Value = String> {
    let call = (
        select(vec!["get", "delete"]),
        select(&RESOURCES[..]),
        select(vec!["a", "b", "-l x=y"]),
        select(&NAMESPACES[..]),
    );
    let line =
        call.prop_map(|(verb, resource, which, namespace)| format!("kubectl {verb} {resource} {which} -n {namespace}"));
    prop::collection::vec(line, 1..4).prop_map(|lines| lines.join("\n"))
}

fn objects(scripts: &[String; 2], grants: &[[Value; 2]]) -> Vec<Value> {
    let workloads = ACCOUNTS.iter().zip(scripts).flat_map(|(name, script)| {
        let container = json!({"name": "c", "image": "bitnami/kubectl", "command": ["sh", "-ec", script]});
        let spec = json!({"serviceAccountName": name, "containers": [container]});
        [
            json!({"apiVersion": "v1", "kind": "ServiceAccount", "metadata": {"name": name}}),
            json!({"apiVersion": "v1", "kind": "Pod", "metadata": {"name": name}, "spec": spec}),
        ]
    });
    let named = grants.iter().cloned().enumerate().flat_map(|(index, [mut role, mut binding])| {
        let name = json!(format!("grant-{index}"));
        (role["metadata"]["name"], binding["metadata"]["name"]) = (name.clone(), name.clone());
        binding["roleRef"]["name"] = name;
        [role, binding]
    });
    workloads.chain(named).collect()
}

/// The objects go on one line, so that their order changes no location.
fn audit(objects: &[Value]) -> Value {
    let list = json!({"apiVersion": "v1", "kind": "List", "items": objects});
    json_report(helm_rbac().args(["audit", "-", "-n", "apps"]).write_stdin(list.to_string())).1
}

fn missing(report: &Value) -> BTreeSet<String> {
    let of_finding = |finding: &Value| {
        let permissions = finding["permissions"].as_array().cloned().unwrap_or_default();
        permissions.iter().map(|permission| format!("{} {permission}", finding["account"])).collect::<Vec<_>>()
    };
    findings(report, "missing-permission").into_iter().flat_map(of_finding).collect()
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 60, rng_seed: RngSeed::Fixed(2), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn adding_a_grant_never_adds_a_missing_permission(scripts in [script(), script()], grants in prop::collection::vec(grant(), 1..7)) {
        let (before, after) = (missing(&audit(&objects(&scripts, &grants[1..]))), missing(&audit(&objects(&scripts, &grants))));
        prop_assume!(!before.is_empty() || !after.is_empty());
        prop_assert!(after.is_subset(&before), "{:?}", after.difference(&before));
    }

    #[test]
    fn the_order_of_objects_never_changes_the_report(
        (ordered, shuffled) in ([script(), script()], prop::collection::vec(grant(), 1..7))
            .prop_map(|(scripts, grants)| objects(&scripts, &grants))
            .prop_flat_map(|objects| (Just(objects.clone()), Just(objects).prop_shuffle()))
    ) {
        let report = audit(&ordered);
        prop_assume!(!report["findings"][0].is_null());
        prop_assert_eq!(report, audit(&shuffled));
    }
}
