//! Needs that the user supplies for an opaque image: its own role, an audit log, and logged 403s.

mod support;

use itertools::Itertools;
use serde_json::{Value, json};
use support::{audit_json, chart, findings, helm_rbac};
use tempfile::TempDir;

const OPERATOR: &str = r#"apiVersion: v1
kind: ServiceAccount
metadata: {name: operator}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: operator}
rules:
  - {apiGroups: [""], resources: [pods], verbs: [get, list]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ .Values.binding | default "ClusterRoleBinding" }}
metadata: {name: operator}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: operator}
subjects: [{kind: ServiceAccount, name: operator, namespace: apps}]
---
apiVersion: v1
kind: Pod
metadata: {name: operator}
spec:
  serviceAccountName: operator
  containers: [{name: main, image: acme/operator, args: [{{ .Values.arguments }}]}]
"#;
const USER: &str = "system:serviceaccount:apps:operator";
const FLAGS: [&str; 4] = ["-n", "apps", "--matrix", "none"];

/// The chart, with `evidence` in a file of that name, and the file's path.
fn operator(evidence: &str) -> (TempDir, String) {
    let chart =
        chart(&[("templates/operator.yaml", OPERATOR), ("evidence.yaml", evidence), (".helmignore", "evidence.yaml")]);
    let path = chart.path().join("evidence.yaml").display().to_string();
    (chart, path)
}

fn audit(chart: &TempDir, args: &[&str]) -> (i32, Value) {
    audit_json(chart.path(), &[&FLAGS, args].concat())
}

/// Each missing permission as "VERB RESOURCE NAMESPACE NAME", with `-` for none.
fn missing(report: &Value) -> Vec<String> {
    let permissions =
        findings(report, "missing-permission").into_iter().flat_map(|f| f["permissions"].as_array().expect("a list"));
    let words =
        |p: &Value| ["verb", "resource", "namespace", "name"].map(|key| p[key].as_str().unwrap_or("-")).join(" ");
    permissions.map(words).sorted().collect()
}

fn role(rules: &str) -> String {
    format!(
        "apiVersion: rbac.authorization.k8s.io/v1\nkind: ClusterRole\nmetadata: {{name: manager}}\nrules: [{rules}]\n"
    )
}

fn event(user: &str, verb: &str, target: Value) -> String {
    json!({"kind": "Event", "verb": verb, "user": {"username": user}, "objectRef": target}).to_string()
}

#[test]
fn an_opaque_account_says_how_to_supply_its_needs() {
    let (status, report) = audit(&operator("").0, &[]);
    let account = &report["accounts"][0];
    assert_eq!((status, &account["needs"]), (0, &json!("unknown")));
    assert!(account["help"].as_str().unwrap().contains("--app-role"), "{account:#}");
}

#[test]
fn a_chart_that_drifts_from_the_applications_role_fails() {
    let (chart, path) = operator(&role(r#"{apiGroups: [""], resources: [pods, nodes], verbs: [list]}"#));
    let flag = format!("apps/operator={path}");
    let (status, report) = audit(&chart, &["--app-role", &flag]);
    assert_eq!((status, missing(&report)), (1, vec!["list nodes - -".into()]));
    assert_eq!(report["accounts"][0]["needs"], "complete");

    let (status, report) = audit(&chart, &["--app-role", &flag, "--set", "binding=RoleBinding"]);
    assert_eq!((status, missing(&report)), (0, vec![]), "a single-namespace mode does without nodes");
}

#[test]
fn the_applications_role_is_needed_where_the_pod_is_told_to_watch() {
    let (chart, path) = operator(&role(r#"{apiGroups: [""], resources: [pods], verbs: [list]}"#));
    let lacked = |arguments: &str| {
        let (role, set) = (format!("apps/operator={path}"), format!("arguments={}", arguments.replace(',', "\\,")));
        missing(&audit(&chart, &["--app-role", &role, "--set", "binding=RoleBinding", "--set", &set]).1)
    };
    assert_eq!(lacked("'--watch-namespaces=a,b,apps'"), ["list pods a -", "list pods b -"]);
    assert_eq!(lacked("-watchNamespace, team"), ["list pods team -"]);
    for arguments in
        ["--watch-namespace=apps", "--exclude-watch-namespaces=a", "--namespace=vault", "'--watch-namespace=a-*'"]
    {
        assert_eq!(lacked(arguments), [""; 0], "{arguments}");
    }
}

#[test]
fn the_config_supplies_needs_that_depend_on_a_value() {
    let config = "version: 1\naccounts:\n  operator:\n    needs:\n      \
        - {resources: [secrets], verbs: [get], resourceNames: [tls], when: {tls: true}}\n";
    let (chart, path) = operator(config);
    assert_eq!(missing(&audit(&chart, &["--config", &path]).1), [""; 0]);
    assert_eq!(missing(&audit(&chart, &["--config", &path, "--set", "tls=true"]).1), ["get secrets apps tls"]);
}

#[test]
fn an_audit_log_gives_needs_and_counts_its_malformed_lines() {
    let lines = [
        event(USER, "list", json!({"resource": "pods"})),
        "{\"verb\": \"get\", \"user\": {\"userna".to_owned(),
        event(USER, "create", json!({"resource": "configmaps", "namespace": "apps", "name": "lock"})),
        event(USER, "update", json!({"resource": "pods", "subresource": "status", "namespace": "apps", "name": "a"})),
        event(USER, "get", json!({"resource": "namespaces", "namespace": "apps", "name": "apps"})),
        event("admin", "delete", json!({"resource": "nodes", "name": "a"})),
        json!({"verb": "get", "user": {"username": USER}, "requestURI": "/metrics?x=1"}).to_string(),
        json!({"verb": "get", "user": {"username": USER}, "requestURI": "/apis?timeout=32s"}).to_string(),
        "not JSON".to_owned(),
    ];
    let (chart, path) = operator(&lines.join("\n"));
    let (status, report) = audit(&chart, &["--audit-log", &path]);
    let expected =
        ["create configmaps apps -", "get /metrics - -", "get namespaces apps apps", "update pods/status apps a"];
    assert_eq!((status, missing(&report)), (1, expected.map(String::from).into()));
    assert_eq!(report["accounts"][0]["needs"], "partial");
    assert!(report["notes"].to_string().contains("skipped 2 malformed lines, the first at line 2"), "{report:#}");
}

#[test]
fn a_controller_that_visits_every_namespace_does_not_crowd_out_the_account() {
    let sweeper = "system:serviceaccount:kube-system:namespace-controller";
    let sweep = (0..51_000).map(|n| event(sweeper, "list", json!({"resource": "pods", "namespace": format!("n{n}")})));
    let (chart, path) = operator(&sweep.chain([event(USER, "list", json!({"resource": "nodes"}))]).join("\n"));
    assert_eq!(missing(&audit(&chart, &["--audit-log", &path]).1), ["list nodes - -"]);
}

#[test]
fn forbidden_lines_count_in_any_logs_quoting() {
    let refusal = |subject: &str, verb: &str, resource: &str, place: &str| {
        format!(r#"{subject} is forbidden: User "{USER}" cannot {verb} resource "{resource}" in API group "" {place}"#)
    };
    let lines = [
        format!("E0102 reflector.go:148] {}", refusal("nodes", "list", "nodes", "at the cluster scope")),
        json!({"error": refusal(r#"secrets "tls""#, "get", "secrets", r#"in the namespace "apps""#)}).to_string(),
        refusal("pods", "list", "pods", "at the cluster scope"),
        format!("1,\"{}\"", refusal("services", "list", "services", "at the cluster scope").replace('"', "\"\"")),
        refusal("events", "list", "events", "at the cluster scope").replace('"', "&#34;"),
        format!(r#"forbidden: User "{USER}" cannot get path "/metrics""#),
        "password=hunter2".to_owned(),
    ];
    let (chart, path) = operator(&lines.join("\n"));
    let (_, report) = audit(&chart, &["--log", &path]);
    assert_eq!(
        missing(&report),
        ["get /metrics - -", "get secrets apps tls", "list events - -", "list nodes - -", "list services - -"]
    );
    assert!(!report.to_string().contains("hunter2"));
}

#[test]
fn a_file_that_is_no_evidence_is_an_error() {
    let (chart, path) = operator("apiVersion: v1\nkind: ConfigMap\nmetadata: {name: a}\n");
    for (flag, value, words) in [
        ("--audit-log", path.clone(), "holds no audit event"),
        ("--app-role", format!("operator={path}"), "holds no Role or ClusterRole"),
        ("--log", format!("{path}.absent"), "cannot read"),
    ] {
        let run = helm_rbac().arg("audit").arg(chart.path()).args(FLAGS).args([flag, &value]).assert().code(2);
        let errors = String::from_utf8_lossy(&run.get_output().stderr);
        assert!(errors.contains(words) && errors.contains("help:"), "{errors}");
    }
}
