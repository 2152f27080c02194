//! Small objects of many kinds, each of which is ready without a running pod.

use serde_json::{Value, json};

pub const RBAC: &str = "rbac.authorization.k8s.io";

/// Kinds from before, among and after the RBAC kinds in Helm's order, with their groups and resources.
pub const KINDS: [(&str, &str, &str); 11] = [
    ("NetworkPolicy", "networking.k8s.io", "networkpolicies"),
    ("ServiceAccount", "", "serviceaccounts"),
    ("Secret", "", "secrets"),
    ("ConfigMap", "", "configmaps"),
    ("ClusterRole", RBAC, "clusterroles"),
    ("Role", RBAC, "roles"),
    ("Service", "", "services"),
    ("DaemonSet", "apps", "daemonsets"),
    ("Deployment", "apps", "deployments"),
    ("CronJob", "batch", "cronjobs"),
    ("Lease", "coordination.k8s.io", "leases"),
];

pub fn resource_of(object: &Value) -> String {
    object["kind"].as_str().expect("a kind").to_lowercase().replace("policy", "policie") + "s"
}

fn header(group: &str, kind: &str, name: &str, namespace: Option<&str>, rest: Value) -> Value {
    let mut object = rest;
    object["apiVersion"] = json!(format!("{group}/v1").trim_start_matches('/'));
    object["kind"] = json!(kind);
    object["metadata"] = namespace.map_or(json!({"name": name}), |ns| json!({"name": name, "namespace": ns}));
    object
}

pub fn rule(group: &str, resource: &str, verbs: &[&str]) -> Value {
    json!({"apiGroups": [group], "resources": [resource], "verbs": verbs})
}

fn role_kind(namespace: Option<&str>) -> &'static str {
    if namespace.is_some() { "Role" } else { "ClusterRole" }
}

pub fn role(name: &str, namespace: Option<&str>, rules: Vec<Value>) -> Value {
    header(RBAC, role_kind(namespace), name, namespace, json!({"rules": rules}))
}

/// Binds the role of the same name to an account in `home`.
pub fn binding(name: &str, namespace: Option<&str>, home: &str, account: &str) -> Value {
    let kind = role_kind(namespace);
    let body = json!({
        "roleRef": {"apiGroup": RBAC, "kind": kind, "name": name},
        "subjects": [{"kind": "ServiceAccount", "name": account, "namespace": home}],
    });
    header(RBAC, &format!("{kind}Binding"), name, namespace, body)
}

/// An object, and for a role its binding. Edition 2 changes a field, and edition 3 adds one.
pub fn object(kind: &str, name: &str, namespace: Option<&str>, edition: u8) -> Vec<Value> {
    let group = KINDS.iter().find(|known| known.0 == kind).expect("a listed kind").1;
    let pod = json!({"metadata": {"labels": {"app": name}}, "spec": {"containers": [{"name": "c", "image": "pause"}]}});
    let selector = json!({"matchLabels": {"app": name}});
    let body = match kind {
        "Role" | "ClusterRole" => {
            json!({"rules": [rule(RBAC, "roles", &[if edition == 2 { "deletecollection" } else { "get" }])]})
        }
        "NetworkPolicy" => json!({"spec": {"podSelector": selector}}),
        "Secret" if name.ends_with(['0', '1']) => json!({"stringData": {"key": "text"}}),
        "Service" => json!({"spec": {"ports": [{"port": 80}]}}),
        "DaemonSet" => json!({"spec": {"selector": selector, "template": pod}}),
        "Deployment" => json!({"spec": {"replicas": 0, "selector": selector, "template": pod}}),
        "CronJob" => {
            let pod = json!({"spec": {"restartPolicy": "Never", "containers": pod["spec"]["containers"]}});
            json!({"spec": {"schedule": "0 0 1 1 *", "suspend": true, "jobTemplate": {"spec": {"template": pod}}}})
        }
        _ => json!({}),
    };
    let mut object = header(group, kind, name, namespace, body);
    object["metadata"]["labels"] = json!({"edition": if edition == 2 { "b" } else { "a" }});
    if edition == 3 {
        object["metadata"]["labels"]["added"] = json!("yes");
    }
    let bound = kind.ends_with("Role").then(|| binding(name, namespace, "elsewhere", "other"));
    [object].into_iter().chain(bound).collect()
}
