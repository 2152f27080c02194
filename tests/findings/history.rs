//! What a diff calls new.

use serde_json::Value;

use crate::support::findings;
use crate::support::rbac::{binding, grant, pod};
use crate::{APP, adjustments, chart, diff, items, ratings, under};

fn compare(base: &str, head: &str, values: &str) -> (i32, Value) {
    diff(&chart(base, values), &chart(head, values), &[])
}

fn new(report: &Value) -> Vec<String> {
    ratings(items(&report["findings"]).iter().filter(|it| it["change"] == "new"))
}

#[test]
fn narrowing_is_never_new() {
    let base = grant(APP, None, &["* secrets,pods"]);
    for head in [
        grant(APP, None, &["get,list,create secrets,pods"]),
        grant(APP, Some("data"), &["* secrets"]),
        grant(APP, None, &["get secrets tls"]),
    ] {
        let (status, report) = compare(&(pod(APP, "") + &base), &(pod(APP, "") + &head), "");
        assert_eq!((status, new(&report)), (0, vec![]));
    }
}

#[test]
fn a_further_subject_is_new_however_like_the_first_its_name_is() {
    let admin = |group| binding(group, None, "ClusterRole", "cluster-admin");
    let (status, report) = compare(&admin("admin"), &(admin("admin") + &admin("admins")), "");
    assert_eq!((status, new(&report)), (1, vec!["critical cluster-admin".into()]));
}

#[test]
fn a_further_value_that_brings_the_same_fault_is_new() {
    let admin = binding("ops", None, "ClusterRole", "cluster-admin");
    let [base, head] =
        [".Values.debug", "or .Values.debug .Values.metrics"].map(|condition| pod(APP, "") + &under(condition, &admin));
    let (status, report) = compare(&base, &head, "debug: false\nmetrics: false");
    assert_eq!((status, &findings(&report, "cluster-admin")[0]["when"]), (1, &"metrics=true".into()));
}

#[test]
fn a_need_that_the_base_meets_is_a_regression_whatever_would_lower_it() {
    let manifests = pod(APP, "kubectl get pods") + &under(".Values.rbac.create", &grant(APP, None, &["list pods"]));
    let (status, report) =
        diff(&chart(&manifests, "rbac: {create: true}"), &chart(&manifests, "rbac: {create: false}"), &[]);
    let expected = ["user-managed: high to info", "regression: info to high"];
    assert_eq!(
        (status, adjustments(findings(&report, "missing-permission")[0])),
        (1, expected.map(String::from).into())
    );
}

#[test]
fn a_new_grant_is_rated_by_its_reach_if_its_need_is_new_too() {
    let (reads, granted) = (pod(APP, "kubectl get secrets -A"), grant(APP, None, &["list secrets"]));
    let head = reads.clone() + &granted;
    assert_eq!(new(&compare(&pod(APP, "true"), &head, "").1), ["critical secret-read"]);
    assert_eq!(new(&compare(&reads, &head, "").1), ["medium secret-read"]);
}

#[test]
fn a_workload_that_moves_to_a_stronger_account_is_a_change() {
    let rest = pod(APP, "") + &grant(APP, None, &["get secrets"]);
    let runs_as = |name: &str, account: &str| {
        let spec = format!("{{serviceAccountName: {account}, containers: [{{name: a, image: acme/web}}]}}");
        format!("{rest}\n---\n{{apiVersion: v1, kind: Pod, metadata: {{name: {name}}}, spec: {spec}}}\n")
    };
    let widenings = |base: &str, head: &str| compare(base, head, "").1["changes"]["widenings"].clone();
    let gained = serde_json::json!(["Pod web now runs as default/app, and so may get secrets cluster-wide."]);
    assert_eq!(widenings(&runs_as("web", "default"), &runs_as("web", "app")), gained);
    assert_eq!(widenings(&rest, &runs_as("web", "app")), gained);
    for (base, head) in [(runs_as("web", "app"), runs_as("web", "default")), (runs_as("a", "app"), runs_as("b", "app"))]
    {
        assert_eq!(widenings(&base, &head), serde_json::json!([]));
    }
}

#[test]
fn a_role_that_its_own_lookup_deletes_on_upgrade_is_a_regression() {
    let (reads, granted) = (pod(APP, "kubectl get pods"), grant(APP, None, &["list pods"]));
    let once = under(r#"not (lookup "rbac.authorization.k8s.io/v1" "ClusterRole" "" "reader")"#, &granted);
    let (status, report) = compare(&(reads.clone() + &granted), &(reads + &once), "");
    assert_eq!((status, new(&report)), (1, vec!["high missing-permission".into()]));
}

#[test]
fn a_role_that_its_own_lookup_leaves_out_and_helm_keeps_is_no_regression() {
    let (reads, granted) = (pod(APP, "kubectl get pods"), grant(APP, None, &["list pods"]));
    let kept = granted.replace("metadata:\n", "metadata:\n  annotations: {helm.sh/resource-policy: keep}\n");
    let once = under(r#"not (lookup "rbac.authorization.k8s.io/v1" "ClusterRole" "" "reader")"#, &kept);
    let (status, report) = compare(&(reads.clone() + &granted), &(reads + &once), "");
    assert_eq!((status, new(&report)), (0, vec![]));
}
