//! Audit logs as clouds export them.

mod support;

use std::io::Write;

use flate2::write::GzEncoder;
use itertools::Itertools;
use serde_json::{Value, json};
use support::{audit_json, chart, findings, helm_rbac};

const USER: &str = "system:serviceaccount:apps:operator";
const OPERATOR: &str = r#"apiVersion: v1
kind: ServiceAccount
metadata: {name: operator}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {name: operator}
rules: [{apiGroups: [""], resources: [configmaps], verbs: [get], resourceNames: [c0, c1, c2, c3, c4, c5, c6]}]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: operator}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: operator}
subjects: [{kind: ServiceAccount, name: operator}]
---
apiVersion: v1
kind: Pod
metadata: {name: operator}
spec:
  serviceAccountName: operator
  containers: [{name: main, image: acme/operator}]
"#;

fn log_file(log: &[u8]) -> tempfile::NamedTempFile {
    let mut file = tempfile::NamedTempFile::new().expect("a temporary file");
    file.write_all(log).expect("room for the log");
    file
}

/// Each missing permission as "VERB GROUP RESOURCE NAMESPACE NAME", with `-` for none. No line may be skipped.
fn missing(log: impl AsRef<[u8]>) -> Vec<String> {
    let (chart, file) = (chart(&[("templates/operator.yaml", OPERATOR)]), log_file(log.as_ref()));
    let path = file.path().display().to_string();
    let (_, report) = audit_json(chart.path(), &["-n", "apps", "--matrix", "none", "--audit-log", &path]);
    assert!(!report["notes"].to_string().contains("malformed"), "{}", report["notes"]);
    let found = findings(&report, "missing-permission");
    let words = |p: &Value| {
        let word = |key| p[key].as_str().filter(|word| !word.is_empty()).unwrap_or("-");
        ["verb", "apiGroup", "resource", "namespace", "name"].map(word).join(" ")
    };
    found.iter().flat_map(|f| f["permissions"].as_array().expect("a list")).map(words).sorted().collect()
}

fn event(verb: &str, target: Value) -> Value {
    json!({"kind": "Event", "verb": verb, "user": {"username": USER}, "sourceIPs": ["10.0.0.1"], "objectRef": target})
}

fn gzipped(text: &str) -> Vec<u8> {
    let mut encoder = GzEncoder::new(Vec::new(), flate2::Compression::fast());
    encoder.write_all(text.as_bytes()).expect("memory");
    encoder.finish().expect("memory")
}

#[test]
fn every_export_gives_the_same_need() {
    let event = event("list", json!({"resource": "secrets", "namespace": "apps"}));
    let line = event.to_string();
    let cloudwatch =
        json!([{"timestamp": 1, "message": "time=1 msg=authenticator"}, {"timestamp": 2, "message": line}]);
    let azure = json!({"category": "kube-audit", "properties": {"log": line, "stream": "stdout"}});
    let insights = json!([[{"field": "@timestamp", "value": "2026"}, {"field": "@message", "value": line}]]);
    let row = json!({"Verb": "list", "User": event["user"].to_string(), "ObjectRef": "None",
        "RequestUri": "/api/v1/namespaces/apps/secrets?limit=500"});
    let exports = [
        format!("{:#}", json!([event])),
        format!("{event:#}\n{event:#}").replace('\n', "\r\n"),
        json!({"kind": "EventList", "metadata": {}, "items": [event]}).to_string(),
        format!("master-0 {line}\nmaster-1 {line}\n"),
        format!("2026-01-01T00:00:00.000Z kube-apiserver-audit-1 {line}\n"),
        format!(
            "{:#}",
            json!({"events": cloudwatch, "searchedLogStreams": [{"logStreamName": "a"}], "nextToken": "x"})
        ),
        json!({"messageType": "DATA_MESSAGE", "subscriptionFilters": ["a"], "logEvents": cloudwatch})
            .to_string()
            .repeat(2),
        format!("{:#}", json!({"results": insights, "statistics": {"recordsMatched": 1.0}, "status": "Complete"})),
        json!([{"@timestamp": "2026", "@message": event}]).to_string(),
        azure.to_string(),
        json!({"records": [azure]}).to_string(),
        format!("{:#}", json!([{"Category": "kube-audit", "log_s": line}])),
        format!("{:#}", json!([row])),
    ];
    let utf16 = format!("\u{feff}{line}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    let two_members = [gzipped("{}\n"), gzipped(&line)].concat();
    for export in exports.map(String::into_bytes).into_iter().chain([utf16, two_members]) {
        assert_eq!(missing(&export), ["list - secrets apps -"], "{}", String::from_utf8_lossy(&export));
    }
}

#[test]
fn gke_entries_name_the_request_in_their_own_way() {
    let entry = |(service, method, resource): (&str, &str, &str)| {
        json!({"protoPayload": {"serviceName": service, "authenticationInfo": {"principalEmail": USER},
            "methodName": method, "resourceName": resource}})
    };
    let entries = [
        ("k8s.io", "io.k8s.apps.v1.deployments.scale.patch", "apps/v1/namespaces/shop/deployments/web/scale"),
        ("k8s.io", "io.k8s.core.v1.pods.create", "core/v1/namespaces/shop/pods/web-1"),
        ("k8s.io", "io.k8s.core.v1.nodes.watch", "core/v1/nodes"),
        ("k8s.io", "io.k8s.core.v1.namespaces.delete", "core/v1/namespaces/shop"),
        ("k8s.io", "io.cert-manager.v1.clusterissuers.list", "cert-manager.io/v1/clusterissuers"),
        ("k8s.io", "io.k8s.get", "metrics"),
        ("container.googleapis.com", "google.container.v1.ClusterManager.GetCluster", "projects/p/zones/z/clusters/c"),
    ];
    let expected = [
        "create - pods shop -",
        "delete - namespaces - shop",
        "get - /metrics - -",
        "list cert-manager.io clusterissuers - -",
        "patch apps deployments/scale shop web",
        "watch - nodes - -",
    ];
    assert_eq!(missing(format!("{:#}", json!(entries.map(entry)))), expected);
}

#[test]
fn no_namespace_is_lost() {
    let log = (0..300).map(|n| event("list", json!({"resource": "pods", "namespace": format!("n{n}")}))).join("\n");
    assert_eq!(missing(log).len(), 300);
}

#[test]
fn a_pinned_rule_must_have_every_name_that_was_seen() {
    let get = |n| event("get", json!({"resource": "configmaps", "namespace": "apps", "name": format!("c{n}")}));
    assert_eq!(missing((0..7).map(get).join("\n")), [""; 0]);
    for count in [8, 100] {
        assert_eq!(missing((0..count).map(get).join("\n")), ["get - configmaps apps -"]);
    }
}

#[test]
fn an_apply_that_made_its_object_needs_create() {
    let mut apply = event("patch", json!({"resource": "services", "namespace": "apps", "name": "web"}));
    apply["responseStatus"] = json!({"code": 201});
    assert_eq!(missing(apply.to_string()), ["create - services apps -", "patch - services apps web"]);
}

#[test]
fn a_gzip_file_that_is_cut_off_is_an_error() {
    let packed = gzipped(&(0..500).map(|n| event("list", json!({"resource": format!("r{n}")}))).join("\n"));
    let (chart, file) = (chart(&[("templates/operator.yaml", OPERATOR)]), log_file(&packed[..packed.len() / 2]));
    let run = helm_rbac().arg("audit").arg(chart.path()).arg("--audit-log").arg(file.path()).assert().code(2);
    assert!(String::from_utf8_lossy(&run.get_output().stderr).contains("cannot read"));
}
