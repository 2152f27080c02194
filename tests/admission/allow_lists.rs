//! ConfigMaps that policies read.

use crate::{Report, WEB, audit, deployment, grant, namespace, policy};

const WRITABLE: &str = "policy-input-writable";
const GOVERNED: &str = "policy-input-governed";
const MISSING: &str = "policy-input-missing";
const WILDCARD: &str = "policy-input-wildcard";
const PODS: &str = "resourceRules: [{apiGroups: [''], apiVersions: [v1], operations: [CREATE], resources: [pods]}]";

fn list(namespace: &str, data: &str) -> String {
    format!("{{apiVersion: v1, kind: ConfigMap, metadata: {{name: zones, namespace: {namespace}}}, data: {{{data}}}}}")
}

/// A Kyverno rule on the pods of `apps` that compares with the key `allowed`.
fn by_context(namespace: &str, operator: &str) -> String {
    let condition = format!(
        "{{key: '{{{{ request.object.spec.nodeName }}}}', operator: {operator}, value: '{{{{ list.data.allowed }}}}'}}"
    );
    let rule = format!(
        "name: zones, match: {{resources: {{kinds: [Pod], namespaces: [apps]}}}}, validate: {{deny: {{conditions: [{condition}]}}}},\n  \
         context: [{{name: list, configMap: {{name: zones, namespace: '{namespace}'}}}}]"
    );
    policy("zones", &format!("validationFailureAction: Enforce, rules: [{{{rule}}}]"))
}

fn by_binding(param_ref: &str) -> String {
    let head = |kind| format!("apiVersion: admissionregistration.k8s.io/v1, kind: {kind}, metadata: {{name: zones}}");
    format!(
        "{{{}, spec: {{paramKind: {{apiVersion: v1, kind: ConfigMap}}, matchConstraints: {{{PODS}}},\n  \
         validations: [{{expression: 'object.spec.nodeName in params.data.allowed.split(\",\")'}}]}}}}\n---\n\
         {{{}, spec: {{policyName: zones, validationActions: [Deny], paramRef: {{name: zones, {param_ref}}},\n  \
         matchResources: {{namespaceSelector: {{matchLabels: {{tenant: 'yes'}}}}}}}}}}",
        head("ValidatingAdmissionPolicy"),
        head("ValidatingAdmissionPolicyBinding"),
    )
}

fn writer(scope: &str, rule: &str) -> String {
    format!(
        "{}\n---\n{}",
        deployment("", "", ""),
        grant(scope, WEB, &format!("apiGroups: [''], resources: [configmaps], {rule}"))
    )
}

#[test]
fn each_syntax_is_understood() {
    let cel = "cel: {paramKind: {apiVersion: v1, kind: ConfigMap}, paramRef: {name: zones, namespace: apps},\n  \
        expressions: [{expression: 'object.spec.nodeName in params.data.allowed'}]}";
    let by_cel = policy(
        "zones",
        &format!(
            "rules: [{{name: zones, match: {{resources: {{kinds: [Pod]}}}}, validate: {{failureAction: Enforce, {cel}}}}}]"
        ),
    );
    let by_call = format!(
        "{{apiVersion: policies.kyverno.io/v1, kind: ValidatingPolicy, metadata: {{name: zones}}, spec: {{matchConstraints: {{{PODS}}},\n  \
         variables: [{{name: home, expression: '\"apps\"'}}, {{name: list, expression: 'resource.Get(\"v1\", \"configmaps\", variables.home, \"zones\")'}}],\n  \
         validations: [{{expression: 'object.spec.nodeName in variables.list.data.allowed'}}]}}}}"
    );
    let tenant = namespace("labels: {tenant: 'yes'}");
    for (policy, wildcard) in [
        (by_context("apps", "AnyNotIn"), "high"),
        (by_cel, "medium"),
        (by_call, "medium"),
        (by_binding("namespace: apps"), "medium"),
    ] {
        audit(&[&policy], &[]).has(MISSING, "high", &["ConfigMap apps/zones", "refuses every request"]);
        let report = audit(&[&policy, &tenant, &list("apps", "allowed: 'a, *'"), &writer("", "verbs: [patch]")], &[]);
        report.lacks(MISSING).has(GOVERNED, "medium", &["governs apps"]);
        report.has(WILDCARD, wildcard, &["under allowed"]);
        report.has(
            WRITABLE,
            "high",
            &["apps/web can change", "RoleBinding apps/granted, ClusterRole granted", "No guard"],
        );
    }
}

#[test]
fn a_shipped_list_outside_the_policys_reach_is_quiet() {
    for policy in [by_context("platform", "AnyNotIn"), by_binding("namespace: platform")] {
        let report = audit(
            &[&policy, &list("platform", "allowed: '[\"a\", \"*.b\"]', note: '*'"), &writer("", "verbs: ['*']")],
            &[],
        );
        report.lacks(MISSING).lacks(GOVERNED).lacks(WILDCARD).lacks(WRITABLE);
    }
    audit(&[&by_context("platform", "AnyIn"), &list("platform", "allowed: '*'")], &[]).lacks(WILDCARD);
}

#[test]
fn a_list_in_the_namespace_of_each_request_is_in_the_tenants_hands() {
    for policy in [by_context("{{request.namespace}}", "AnyNotIn"), by_binding("parameterNotFoundAction: Deny")] {
        let report = audit(&[&policy, &writer("", "verbs: [create]")], &[]);
        report.has(GOVERNED, "high", &["of each namespace"]);
        report.has(WRITABLE, "high", &["can create"]);
    }
}

#[test]
fn severity_follows_what_the_verbs_can_do() {
    let with = |action: &str, rule: &str| {
        let policy = by_binding(&format!("namespace: platform, parameterNotFoundAction: {action}"));
        audit(&[&policy, &list("platform", "allowed: a"), &writer("Cluster", rule)], &[])
    };
    with("Deny", "verbs: [get, list]").lacks(WRITABLE);
    with("Deny", "verbs: [create, update], resourceNames: [other]").lacks(WRITABLE);
    with("Deny", "verbs: [update], resourceNames: [zones]").has(WRITABLE, "high", &[]);
    with("Deny", "verbs: [create]").has(WRITABLE, "low", &[]);
    with("Deny", "verbs: [delete]").has(WRITABLE, "medium", &[]);
    with("Allow", "verbs: [deletecollection]").has(WRITABLE, "high", &[]);
    with("Deny", "verbs: [create, delete]").has(WRITABLE, "high", &["create and delete"]);
}

fn guarded(home: &str, action: &str, operations: &str, rest: &str) -> Report {
    let scope =
        format!("match: {{any: [{{resources: {{kinds: [ConfigMap], names: [zones], operations: [{operations}]}}}}]}}");
    let guard =
        policy("guard", &format!("validationFailureAction: {action}, rules: [{{name: guard, {scope}, {rest}}}]"));
    audit(
        &[
            &by_context(home, "AnyNotIn"),
            &list(home, "allowed: a"),
            &writer("Cluster", "verbs: [create, patch, delete]"),
            &guard,
        ],
        &[],
    )
}

#[test]
fn a_guard_counts_only_if_it_is_effective() {
    let (all, deny) = ("CREATE, UPDATE, DELETE", "validate: {deny: {}}");
    guarded("platform", "Enforce", all, deny).has(WRITABLE, "info", &["ClusterPolicy guard (rule guard) stops it"]);
    guarded("platform", "Audit", all, deny).has(WRITABLE, "high", &["only audits"]);
    guarded("platform", "Enforce", "UPDATE", deny).has(WRITABLE, "high", &["not against `create` and `delete`"]);
    guarded("kyverno", "Enforce", all, deny).has(WRITABLE, "high", &["skips that namespace"]);
    guarded("platform", "Enforce", all, &format!("{deny}, exclude: {{subjects: [{WEB}]}}")).has(
        WRITABLE,
        "medium",
        &["exempts"],
    );
    guarded("platform", "Enforce", all, "validate: {pattern: {metadata: {labels: {team: '?*'}}}}").has(
        WRITABLE,
        "high",
        &["No guard"],
    );
    let unless = |key: &str, value: &str| {
        let rest = format!(
            "validate: {{deny: {{conditions: {{all: [{{key: '{{{{ {key} }}}}', operator: AllNotIn, value: ['{value}']}}]}}}}}}"
        );
        guarded("platform", "Enforce", all, &rest)
    };
    unless("request.userInfo.groups", "platform-admins").has(WRITABLE, "info", &["stops it"]);
    unless("request.userInfo.username", "system:serviceaccount:apps:*").has(WRITABLE, "medium", &["exempts"]);
    unless("request.userInfo.extra.team", "platform").has(WRITABLE, "medium", &["may stop it"]);
}

#[test]
fn a_chart_that_can_write_the_clusters_list_is_reported_and_the_clusters_own_faults_are_not() {
    let cluster = format!("{}\n---\n{}", by_context("apps", "AnyNotIn"), list("apps", "allowed: '*'"));
    let folder = crate::support::chart(&[("cluster.yaml", &cluster)]);
    let report = audit(
        &[&writer("", "verbs: [update]")],
        &["--with", &folder.path().join("cluster.yaml").display().to_string()],
    );
    report.lacks(GOVERNED).lacks(WILDCARD).has(WRITABLE, "high", &[]);
}
