//! Real Helm and a real API server refuse what the wiring rules say that they refuse.

use rayon::prelude::*;

use crate::support::cluster::Cluster;
use crate::support::{audit_json, chart, findings, helm3, helm4};

const HOOK_POD: &str = "apiVersion: v1
kind: Pod
metadata: {name: m, annotations: {helm.sh/hook: pre-install}}
spec: {serviceAccountName: ACCOUNT, restartPolicy: Never, containers: [{name: main, image: acme/app}]}
";
const ROLE: &str = "apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {name: a}
rules: [{apiGroups: [''], resources: [pods], verbs: [get]}]
";

/// Whether `helm-rbac` reports `rule`, and what Helm 3 and Helm 4 complain of.
fn verdicts(cluster: &Cluster, template: &str, rule: &str) -> (bool, [String; 2]) {
    let chart = chart(&[("templates/all.yaml", template)]);
    let (_, report) = audit_json(chart.path(), &["--matrix", "none"]);
    let complaints = [helm3(), helm4()].map(|helm| {
        let mut install = cluster.helm(&helm);
        install.args(["install", "demo", "--timeout=1s", "-n", &cluster.namespace("wiring")]).arg(chart.path());
        let output = install.output().expect("Helm starts");
        if output.status.success() { String::new() } else { String::from_utf8_lossy(&output.stderr).into_owned() }
    });
    (!findings(&report, rule).is_empty(), complaints)
}

#[test]
fn a_hook_is_refused_exactly_when_its_account_comes_later() {
    let Some(cluster) = Cluster::sealed() else { return };
    let hook = |weight| format!("helm.sh/hook: pre-install, helm.sh/hook-weight: '{weight}'");
    let cases = [
        ("a", String::new(), true),
        ("a", hook(1), true),
        ("z", hook(0), true),
        ("m", hook(0), false),
        ("z", hook(-1), false),
    ];
    cases.par_iter().for_each(|(name, annotations, is_late)| {
        let metadata = format!("{{name: {name}, annotations: {{{annotations}}}}}");
        let template = format!(
            "{}---\napiVersion: v1\nkind: ServiceAccount\nmetadata: {metadata}\n",
            HOOK_POD.replace("ACCOUNT", name)
        );
        let (is_reported, complaints) = verdicts(&cluster, &template, "missing-account");
        let is_refused = complaints.each_ref().map(|text| text.contains("error looking up service account"));
        assert_eq!((is_reported, is_refused), (*is_late, [*is_late; 2]), "{metadata}: {complaints:?}");
    });
}

#[test]
fn a_duplicate_fails_helm_3_and_an_unknown_key_fails_helm_4() {
    let Some(cluster) = Cluster::sealed() else { return };
    let (is_reported, [three, four]) = verdicts(&cluster, &format!("{ROLE}---\n{ROLE}"), "duplicate-object");
    assert!(is_reported && three.contains("already exists") && four.is_empty(), "{three}\n{four}");

    let misspelt = ROLE.replace("verbs:", "resourceName: [a], verbs:");
    let (is_reported, [three, four]) = verdicts(&cluster, &misspelt, "invalid-rbac");
    assert!(is_reported && three.is_empty() && four.contains("resourceName"), "{three}\n{four}");
}
