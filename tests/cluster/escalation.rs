//! The escalation steps and dangerous grants that a control plane without a kubelet can show are real.

use std::process::Command;

use rayon::prelude::*;
use serde::Deserialize;
use serde_json::json;

use crate::support::cluster::Cluster;
use crate::support::rbac::{audit, binding, role};
use crate::support::{project_path, write_files};

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Case {
    cluster: Vec<String>,
    local: Vec<String>,
    says: String,
    server: Option<String>,
    setup: String,
    script: String,
}

/// The account `app`, beside a cluster admin that has a pod and a token Secret.
fn world(namespace: &str) -> String {
    let objects = format!(
        "apiVersion: v1\nkind: Namespace\nmetadata: {{name: {namespace}}}
---\napiVersion: v1\nkind: ServiceAccount\nmetadata: {{name: app, namespace: {namespace}}}
---\napiVersion: v1\nkind: ServiceAccount\nmetadata: {{name: admin, namespace: {namespace}}}
---\napiVersion: v1\nkind: Secret\ntype: kubernetes.io/service-account-token
metadata: {{name: admin, namespace: {namespace}, annotations: {{kubernetes.io/service-account.name: admin}}}}
---\napiVersion: v1\nkind: Pod\nmetadata: {{name: admin, namespace: {namespace}}}
spec: {{serviceAccountName: admin, containers: [{{name: main, image: app}}]}}\n"
    );
    objects + &binding(&format!("{namespace}/admin"), None, "ClusterRole", "cluster-admin")
}

fn rules(case: &Case, namespace: &str) -> String {
    let scopes = [
        (None, "ClusterRole", namespace, &case.cluster, "get podtemplates cluster"),
        (Some(namespace), "Role", "app", &case.local, "get podtemplates local"),
    ];
    let granted = scopes.map(|(scope, kind, name, rules, marker)| {
        let rules: Vec<&str> = rules.iter().map(String::as_str).chain([marker]).collect();
        role(name, scope, json!({}), &rules) + &binding(&format!("{namespace}/app"), scope, kind, name)
    });
    granted.concat()
}

fn failure(case: &Case, namespace: &str) -> Option<String> {
    let (world, rules) = (world(namespace), rules(case, namespace));
    let report = audit(&format!("{world}{rules}"), &[]);
    let mut findings = report["findings"].as_array().expect("a list").iter();
    if !findings.any(|it| it["account"] == format!("{namespace}/app") && it.to_string().contains(&case.says)) {
        return Some(format!("no finding says {:?}: {}", case.says, report["findings"]));
    }
    let folder = tempfile::tempdir().expect("a temporary folder");
    let files = [("world.yaml", &*world), ("rules.yaml", &rules), ("setup", &case.setup), ("script", &case.script)];
    write_files(folder.path(), &files);
    let mut command = Command::new(case.server.as_ref().map_or("env".into(), |_| project_path("scripts/with-cluster")));
    command.arg("bash").arg(project_path("tests/cluster/escalation.sh")).current_dir(&folder).env("NS", namespace);
    let output =
        command.envs(case.server.iter().map(|flags| ("APISERVER_FLAGS", flags))).output().expect("bash starts");
    (!output.status.success()).then(|| format!("{}: {}", case.says, String::from_utf8_lossy(&output.stderr)))
}

#[test]
fn each_step_works_with_its_rules_and_not_without() {
    let Some(_cluster) = Cluster::sealed() else { return };
    let cases: Vec<Case> = serde_yaml::from_str(include_str!("escalation.yaml")).expect("valid cases");
    let namespace = |index| format!("step-{}-{index}", std::process::id());
    let failures: Vec<String> =
        cases.par_iter().enumerate().filter_map(|(index, case)| failure(case, &namespace(index))).collect();
    assert!(!cases.is_empty() && failures.is_empty(), "{}", failures.join("\n\n"));
}
