//! The facts in data/api, and the audit policy that we ship, against a real API server.

use std::collections::BTreeSet;
use std::process::Command;

use serde_json::Value;

use crate::support::cluster::Cluster;
use crate::support::rbac::{audit, pod};
use crate::support::{findings, project_path};

fn get(cluster: &Cluster, path: &str) -> Value {
    let run = cluster.kubectl().args(["get", "--raw", path]).assert().success();
    serde_json::from_slice(&run.get_output().stdout).expect("JSON")
}

fn items(list: &Value) -> &[Value] {
    list.as_array().expect("a list")
}

#[test]
fn the_table_of_served_versions_is_what_discovery_lists() {
    let Some(cluster) = Cluster::sealed() else { return };
    let minor: u64 = get(&cluster, "/version")["minor"].as_str().and_then(|it| it.parse().ok()).expect("a number");
    // Other tests add groups, but only Kubernetes' own are managed on start.
    let path =
        "/apis/apiregistration.k8s.io/v1/apiservices?labelSelector=kube-aggregator.kubernetes.io/automanaged%3Donstart";
    let paths = items(&get(&cluster, path)["items"]).to_vec().into_iter().map(|service| {
        match (service["spec"]["group"].as_str(), service["spec"]["version"].as_str()) {
            (Some(group), Some(version)) => format!("/apis/{group}/{version}"),
            _ => "/api/v1".to_owned(),
        }
    });
    let mut listed = BTreeSet::new();
    for list in paths.chain(["/apis/apiregistration.k8s.io/v1".to_owned()]).map(|path| get(&cluster, &path)) {
        listed.extend(items(&list["resources"]).iter().map(|it| format!("{} {}", list["groupVersion"], it["kind"])));
    }
    let table: Value = serde_yaml::from_str(include_str!("../../data/api/served-versions.yaml")).expect("YAML");
    let holds =
        |row: &&Value| (row["since"].as_u64().unwrap_or(0)..=row["until"].as_u64().unwrap_or(minor)).contains(&minor);
    let rows = items(&table).iter().filter(holds);
    let ours =
        rows.flat_map(|row| items(&row["kinds"]).iter().map(move |kind| format!("{} {kind}", row["apiVersion"])));
    assert_eq!(ours.collect::<BTreeSet<_>>(), listed);
}

#[test]
fn the_example_audit_policy_yields_a_log_that_shows_a_refused_call() {
    let Some(_cluster) = Cluster::sealed() else { return };
    let folder = tempfile::tempdir().expect("a temporary folder");
    let log = folder.path().join("audit.log").display().to_string();
    let policy = project_path("examples/kind/audit-policy.yaml");
    let script = r#"kubectl create serviceaccount app && kubectl --token "$(kubectl create token app)" get secrets"#;
    let mut server = Command::new(project_path("scripts/with-cluster"));
    server.env("APISERVER_FLAGS", format!("--audit-policy-file={} --audit-log-path={log}", policy.display()));
    let output = server.args(["sh", "-c", &format!("{script}; sleep 1")]).output().expect("the script starts");
    assert!(String::from_utf8_lossy(&output.stderr).contains("Forbidden"), "{output:?}");
    assert!(!std::fs::read_to_string(&log).expect("a log").contains(r#""username":"admin""#));
    let report = audit(&pod("default/app", ""), &["--audit-log", &log]);
    assert_eq!(findings(&report, "missing-permission")[0]["permissions"][0]["resource"], "secrets");
}
