use proptest::prelude::*;
use proptest::sample::{select, subsequence};
use proptest::test_runner::RngSeed;

use super::*;
use crate::manifest::Release;

fn grants(yaml: &str) -> Grants {
    let stream = yaml.replace("kind: ", &format!("apiVersion: {GROUP}/v1\nkind: ")).replace("kind=", "kind: ");
    Policy::new(&Release::from_yaml(&stream).objects).grants(&Account::new("apps", "bot"))
}

fn bound(rule: &str) -> Grants {
    grants(&format!(
        "kind: Role\nmetadata: {{name: r}}\nrules: [{rule}]\n---\nkind: RoleBinding\nmetadata: {{name: b}}\n\
         roleRef: {{kind=Role, name: r}}\nsubjects: [{{kind=ServiceAccount, name: bot}}]"
    ))
}

fn in_apps(verb: &str, group: &str, resource: &str) -> Permission {
    Permission::new(verb, group, resource).within(Some("apps"))
}

#[test]
fn only_two_wildcard_forms_match_resources() {
    let scale = in_apps("get", "apps", "deployments/scale");
    for (resource, allowed) in [("*", true), ("*/scale", true), ("deployments/*", false), ("deployments", false)] {
        let held = bound(&format!("{{apiGroups: [apps], resources: ['{resource}'], verbs: [get]}}"));
        assert_eq!(held.allows(&scale), allowed, "{resource}");
    }
}

#[test]
fn a_null_name_allows_nameless_requests_but_holds_nothing() {
    let held = bound("{apiGroups: [null], resources: [pods], resourceNames: [null], verbs: [get, list]}");
    assert!(held.allows(&in_apps("list", "", "pods")));
    assert!(!held.covers(&in_apps("list", "", "pods")));
    assert!(!held.allows(&in_apps("get", "", "pods").named(Some("x"))));
}

#[test]
fn a_role_reaches_its_own_namespace_object_and_nothing_else_at_cluster_scope() {
    let held = bound("{apiGroups: [''], resources: [namespaces, nodes], verbs: [get, list]}");
    assert!(held.allows(&Permission::new("get", "", "namespaces").named(Some("apps"))));
    assert!(!held.allows(&Permission::new("get", "", "namespaces").named(Some("other"))));
    assert!(!held.allows(&Permission::new("list", "", "nodes")));
}

#[test]
fn a_rejected_role_grants_nothing() {
    let held = bound("{apiGroups: [''], resources: [pods], verbs: [get]}, {resources: [pods], verbs: [list]}");
    assert!(!held.allows(&in_apps("get", "", "pods")));
}

#[test]
fn every_account_has_discovery_but_not_metrics() {
    assert!(grants("").allows(&Permission::url("get", "/apis/apps")));
    assert!(!grants("").allows(&Permission::url("get", "/metrics")));
}

#[test]
fn aggregation_reaches_admin_through_view_and_edit() {
    let held = grants(
        "kind: ClusterRole\nmetadata: {name: w, labels: {rbac.authorization.k8s.io/aggregate-to-view: 'true'}}\n\
         rules: [{apiGroups: [x.io], resources: [widgets], verbs: [get]}]\n---\nkind: RoleBinding\nmetadata: {name: b}\n\
         roleRef: {kind=ClusterRole, name: admin}\nsubjects: [{kind=Group, name: 'system:serviceaccounts:apps'}]",
    );
    assert!(held.allows(&in_apps("get", "x.io", "widgets")));
    assert!(held.allows(&in_apps("get", "", "secrets")));
    assert!(!held.allows(&Permission::new("get", "x.io", "widgets")));
}

const VERBS: [&str; 4] = ["get", "list", "create", "*"];
const GROUPS: [&str; 3] = ["", "apps", "*"];
const RESOURCES: [&str; 6] = ["pods", "pods/log", "deployments", "*/log", "pods/*", "*"];

fn some_of(pool: &[&str], least: usize) -> impl Strategy<Value = Vec<String>> + use<> {
    subsequence(pool.iter().map(ToString::to_string).collect::<Vec<_>>(), least..=2)
}

fn rule() -> impl Strategy<Value = Rule> {
    (some_of(&VERBS, 1), some_of(&GROUPS, 1), some_of(&RESOURCES, 1), some_of(&["a", "b", "*"], 0)).prop_map(
        |(verbs, api_groups, resources, resource_names)| Rule {
            verbs,
            api_groups,
            resources,
            resource_names,
            urls: vec![],
        },
    )
}

/// Every request over the same words, with `other` standing for whatever no rule names.
fn requests() -> Vec<Permission> {
    let resources = RESOURCES.iter().chain(&["other", "other/log"]);
    let names = [None, Some("a"), Some("b"), Some("*"), Some("other")];
    itertools::iproduct!(VERBS.iter().chain(&["other"]), GROUPS.iter().chain(&["other"]), resources, names)
        .map(|(verb, group, resource, name)| Permission::new(verb, group, resource).named(name))
        .collect()
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn covers_agrees_with_allows(held in prop::collection::vec(rule(), 1..6), wanted in rule(), copy in select(vec![false, true])) {
        let wanted = if copy { Rule { resource_names: vec!["a".into()], ..held[0].clone() } } else { wanted };
        let covered = wanted.permissions(None).all(|permission| held.iter().any(|rule| rule.covers(&permission)));
        let allowed = requests().iter().filter(|r| wanted.allows(r)).all(|r| held.iter().any(|rule| rule.allows(r)));
        prop_assert_eq!(covered, allowed);
    }

    #[test]
    fn splitting_then_compacting_keeps_access(rules in prop::collection::vec(rule(), 1..5)) {
        let permissions: Vec<_> = rules.iter().flat_map(|rule| rule.permissions(None)).collect();
        let merged = &compact(&permissions)[&None];
        for request in requests() {
            prop_assert_eq!(rules.iter().any(|r| r.allows(&request)), merged.iter().any(|r| r.allows(&request)));
        }
    }
}
