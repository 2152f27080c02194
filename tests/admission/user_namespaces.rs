//! Add-if-absent hardening, and the pods that undo it.

use crate::{Report, audit, deployment, namespace, policy};

const MUTATE_ONLY: &str = "mutate-only-control";
const OPT_OUT: &str = "user-namespace-opt-out";
const CONFLICT: &str = "user-namespace-conflict";
const OPTED_IN: &str =
    "match: {any: [{resources: {kinds: [Pod], namespaceSelector: {matchLabels: {userns: enabled}}}}]}";
const ALL_PODS: &str = "match: {any: [{resources: {kinds: [Pod]}}]}";
const BUT_LEGACY: &str =
    "exclude: {any: [{resources: {selector: {matchExpressions: [{key: legacy, operator: Exists}]}}}]}";
const ENFORCE: &str = "validationFailureAction: Enforce";

fn adds(scope: &str, spec: &str) -> String {
    policy("adds", &format!("rules: [{{name: add, {scope}, mutate: {{patchStrategicMerge: {{spec: {{{spec}}}}}}}}}]"))
}

fn requires(name: &str, action: &str, scope: &str, spec: &str) -> String {
    policy(name, &format!("rules: [{{name: require, {scope}, validate: {{pattern: {{spec: {{{spec}}}}}}}}}], {action}"))
}

/// `+(hostUsers)` in opted-in namespaces, beside one validate rule.
fn beside(action: &str, scope: &str) -> Report {
    audit(&[&adds(OPTED_IN, "+(hostUsers): false"), &requires("requires", action, scope, "=(hostUsers): false")], &[])
}

#[test]
fn the_printed_rule_closes_the_gap() {
    let container = "containers: [{(name): '*', securityContext: {+(privileged): false}}]";
    for spec in ["+(hostUsers): false", container] {
        let adds = adds(&format!("{OPTED_IN}, {BUT_LEGACY}"), spec);
        let report = audit(&[&adds], &[]);
        let rule = report.has(MUTATE_ONLY, "medium", &["No validate rule"]);
        let pasted = format!(
            "apiVersion: kyverno.io/v1\nkind: ClusterPolicy\nmetadata: {{name: fix}}\nspec:\n  rules:\n{}",
            textwrap::indent(rule, "    ")
        );
        audit(&[&adds, &pasted], &[]).lacks(MUTATE_ONLY);
    }
}

#[test]
fn only_an_enforcing_rule_over_the_same_pods_counts() {
    beside(ENFORCE, OPTED_IN).lacks(MUTATE_ONLY);
    beside("validationFailureAction: enforce", ALL_PODS).lacks(MUTATE_ONLY);
    beside("", OPTED_IN).has(MUTATE_ONLY, "medium", &["set to Audit"]);
    beside(ENFORCE, &format!("{OPTED_IN}, {BUT_LEGACY}")).has(MUTATE_ONLY, "medium", &["a pod labelled `legacy`"]);
    beside(ENFORCE, "match: {resources: {kinds: [Pod], namespaces: [team-*]}}").has(
        MUTATE_ONLY,
        "medium",
        &["does not cover"],
    );
    beside(ENFORCE, "match: {resources: {kinds: [Deployment]}}").has(MUTATE_ONLY, "medium", &["does not cover"]);
    beside(ENFORCE, &format!("{ALL_PODS}, exclude: {{clusterRoles: [admin]}}")).has(
        MUTATE_ONLY,
        "medium",
        &["ClusterRole admin"],
    );
    let overridden = format!("{ENFORCE}, validationFailureActionOverrides: [{{action: Audit, namespaces: [dev-*]}}]");
    beside(&overridden, ALL_PODS).has(MUTATE_ONLY, "medium", &["only audits a pod in namespace dev-*"]);
}

#[test]
fn several_rules_can_cover_one_mutation_between_them() {
    let within = |names: &str| format!("match: {{resources: {{kinds: [Pod], namespaces: [{names}]}}}}");
    let [a, b] = ["a", "b"].map(|name| requires(name, ENFORCE, &within(name), "=(hostUsers): false"));
    let adds = adds(&within("a, b"), "+(hostUsers): false");
    audit(&[&adds, &a, &b], &[]).lacks(MUTATE_ONLY);
    audit(&[&adds, &a], &[]).has(MUTATE_ONLY, "medium", &["in namespace b"]);
}

#[test]
fn a_pattern_that_admits_the_undoing_value_is_no_check() {
    for pattern in ["=(hostUsers): '*'", "=(hostUsers): 'true | false'", "(hostUsers): false", "=(hostPID): false"] {
        let documents = [adds(ALL_PODS, "+(hostUsers): false"), requires("requires", ENFORCE, ALL_PODS, pattern)];
        audit(&[&documents[0], &documents[1]], &[]).has(MUTATE_ONLY, "medium", &["No validate rule"]);
    }
}

#[test]
fn overwriting_and_convenience_fields_are_not_mutate_only() {
    audit(&[&adds(ALL_PODS, "hostUsers: false, securityContext: {+(fsGroup): 1000}")], &[]).lacks(MUTATE_ONLY);
    let non_root = adds(ALL_PODS, "securityContext: {+(runAsNonRoot): true}");
    audit(&[&non_root], &[]).has(MUTATE_ONLY, "low", &["`runAsNonRoot`"]);
    audit(&[&non_root], &["--pod-security", "restricted"]).lacks(MUTATE_ONLY);
}

#[test]
fn policies_in_cel_count_on_both_sides() {
    let cel = |kind: &str, spec: &str| {
        let pods = "resourceRules: [{apiGroups: [''], apiVersions: [v1], operations: [CREATE], resources: [pods]}]";
        format!(
            "{{apiVersion: policies.kyverno.io/v1, kind: {kind}, metadata: {{name: cel}}, spec: {{matchConstraints: {{{pods}}}, {spec}}}}}"
        )
    };
    let mutation = "'has(object.spec.hostUsers) ? Object{} : Object{spec: Object.spec{hostUsers: false}}'";
    let adds = cel("MutatingPolicy", &format!("mutations: [{{applyConfiguration: {{expression: {mutation}}}}}]"));
    let requires = |action| {
        cel(
            "ValidatingPolicy",
            &format!("validationActions: [{action}], validations: [{{expression: '!object.spec.hostUsers'}}]"),
        )
    };
    audit(&[&adds, &requires("Audit")], &[]).has(MUTATE_ONLY, "medium", &["set to Audit"]);
    audit(&[&adds, &requires("Deny")], &[]).lacks(MUTATE_ONLY);
}

#[test]
fn opting_out_is_reported_only_where_the_policy_reaches() {
    let scope = format!("{OPTED_IN}, {BUT_LEGACY}");
    let (adds, opted_in) = (adds(&scope, "+(hostUsers): false"), namespace("labels: {userns: enabled}"));
    let pod = deployment("", "hostUsers: true", "");
    audit(&[&adds, &opted_in, &pod], &[]).has(OPT_OUT, "medium", &["no error or report"]);
    audit(&[&requires("requires", ENFORCE, &scope, "=(hostUsers): false"), &opted_in, &pod], &[]).has(
        OPT_OUT,
        "high",
        &["forbids"],
    );
    audit(&[&adds, &namespace(""), &pod], &[]).lacks(OPT_OUT);
    audit(&[&adds, &pod], &[]).lacks(OPT_OUT);
    audit(&[&adds, &opted_in, &deployment("", "", "")], &[]).lacks(OPT_OUT);
    audit(&[&adds, &opted_in, &deployment("labels: {legacy: x}", "hostUsers: true", "")], &[]).lacks(OPT_OUT);
    let exception = "{apiVersion: kyverno.io/v2, kind: PolicyException, metadata: {name: web}, spec: \
        {exceptions: [{policyName: adds, ruleNames: [add]}], match: {any: [{resources: {names: [web*]}}]}}}";
    audit(&[&adds, &opted_in, &pod, exception], &[]).lacks(OPT_OUT);
}

#[test]
fn a_label_in_the_config_opts_a_namespace_in() {
    let folder =
        crate::support::chart(&[("config.yaml", "version: 1\nadmission: {userNamespaceLabels: {userns: enabled}}")]);
    let config = ["--config", &folder.path().join("config.yaml").display().to_string()];
    let pod = deployment("", "hostUsers: true", "");
    audit(&[&namespace("labels: {userns: enabled}"), &pod], &config).has(OPT_OUT, "medium", &["`userns: enabled`"]);
    audit(&[&namespace("labels: {userns: disabled}"), &pod], &config).lacks(OPT_OUT);
}

#[test]
fn a_user_namespace_excludes_host_namespaces_and_high_ids() {
    let with_user = |id: u32| deployment("", &format!("hostUsers: false, securityContext: {{runAsUser: {id}}}"), "");
    audit(&[&with_user(65_535)], &[]).lacks(CONFLICT);
    audit(&[&with_user(65_536)], &[]).has(CONFLICT, "medium", &["`runAsUser: 65536`"]);
    let injected = audit(&[&adds(ALL_PODS, "+(hostUsers): false"), &deployment("", "hostNetwork: true", "")], &[]);
    injected.has(CONFLICT, "high", &["`hostNetwork: true`", "added by a mutating policy"]);
}
