//! Manifests for tests of grants, in few words. Accounts are written `NAMESPACE/NAME`.

use std::sync::atomic::{AtomicUsize, Ordering};

use serde_json::{Value, json};

use super::{helm_rbac, json_report};

const GROUP: &str = "rbac.authorization.k8s.io";

fn split(account: &str) -> (&str, &str) {
    account.split_once('/').expect("an account is NAMESPACE/NAME")
}

fn document(object: Value) -> String {
    format!("---\n{}", serde_yaml::to_string(&object).expect("JSON is YAML"))
}

/// A rule from `VERB,... RESOURCE[.GROUP],... [NAME,...]`. All the resources are in the last one's group.
pub fn rule(words: &str) -> Value {
    let words: Vec<&str> = words.split(' ').collect();
    let (resources, group) = words[1].split_once('.').unwrap_or((words[1], ""));
    let list = |items: &str| json!(items.split(',').collect::<Vec<_>>());
    let group = if group == "rbac" { GROUP } else { group };
    let names = words.get(2).map_or(json!([]), |names| list(names));
    json!({"apiGroups": [group], "resources": list(resources), "resourceNames": names, "verbs": list(words[0])})
}

/// Binds a role to an account, or to a group if `subject` has no slash. With no namespace, it is cluster-wide.
pub fn binding(subject: &str, namespace: Option<&str>, kind: &str, role: &str) -> String {
    let name = format!("{role}-{}", subject.replace('/', "-"));
    let subject = match subject.split_once('/') {
        Some((namespace, name)) => json!({"kind": "ServiceAccount", "namespace": namespace, "name": name}),
        None => json!({"kind": "Group", "apiGroup": GROUP, "name": subject}),
    };
    document(json!({
        "apiVersion": format!("{GROUP}/v1"),
        "kind": if namespace.is_some() { "RoleBinding" } else { "ClusterRoleBinding" },
        "metadata": {"name": name, "namespace": namespace},
        "roleRef": {"apiGroup": GROUP, "kind": kind, "name": role},
        "subjects": [subject],
    }))
}

pub fn role(name: &str, namespace: Option<&str>, labels: Value, rules: &[&str]) -> String {
    document(json!({
        "apiVersion": format!("{GROUP}/v1"),
        "kind": if namespace.is_some() { "Role" } else { "ClusterRole" },
        "metadata": {"name": name, "namespace": namespace, "labels": labels},
        "rules": rules.iter().map(|words| rule(words)).collect::<Vec<_>>(),
    }))
}

/// A role of its own for one subject, with its binding.
pub fn grant(subject: &str, namespace: Option<&str>, rules: &[&str]) -> String {
    static COUNT: AtomicUsize = AtomicUsize::new(0);
    let name = format!("role-{}", COUNT.fetch_add(1, Ordering::Relaxed));
    let kind = if namespace.is_some() { "Role" } else { "ClusterRole" };
    role(&name, namespace, json!({}), rules) + &binding(subject, namespace, kind, &name)
}

/// An account, and a Pod of the same name that runs a script as it. With no script, the image is opaque.
pub fn pod(account: &str, script: &str) -> String {
    let (namespace, name) = split(account);
    let container = match script {
        "" => json!({"name": "main", "image": "acme/app"}),
        _ => json!({"name": "main", "image": "alpine/helm:3.19.0", "command": ["sh", "-ec", script]}),
    };
    let (metadata, spec) =
        (json!({"name": name, "namespace": namespace}), json!({"serviceAccountName": name, "containers": [container]}));
    document(json!({"apiVersion": "v1", "kind": "ServiceAccount", "metadata": metadata}))
        + &document(json!({"apiVersion": "v1", "kind": "Pod", "metadata": metadata, "spec": spec}))
}

/// The report on plain manifests in the namespace `apps`.
pub fn audit(manifests: &str, args: &[&str]) -> Value {
    let (status, report) =
        json_report(helm_rbac().args(["audit", "-", "-n", "apps"]).args(args).write_stdin(manifests));
    assert_ne!(status, 2, "{report}");
    report
}

pub fn text<'a>(finding: &'a Value, field: &str) -> &'a str {
    finding[field].as_str().unwrap_or_default()
}
