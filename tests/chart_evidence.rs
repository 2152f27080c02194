//! Missing permissions that a chart gives away, whatever its image.

mod support;

use itertools::Itertools;
use serde_json::Value;
use support::rbac::{audit, binding, grant, text};
use support::{audit_json, chart, findings, helm_rbac, json_report};
use tempfile::TempDir;

const APP: &str = "apps/garden";
const PLANTS: [&str; 2] = ["get,list,watch,update plants.garden.test", "update plants/status.garden.test"];
const HOSES: &str = "get,list,watch hoses.garden.test";
const LEADER: &str = "get,create,update leases.coordination.k8s.io";

fn crd(singular: &str, scope: &str) -> String {
    format!(
        "---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {{name: {singular}s.garden.test}}
spec:
  group: garden.test
  scope: {scope}
  names: {{kind: K{singular}, singular: {singular}, plural: {singular}s}}
  versions: [{{name: v1, served: true, storage: true, subresources: {{status: {{}}}}}}]
"
    )
}

/// The account, its Deployment and the CRD of plants. `container` has further fields of the container.
fn operator(container: &str) -> String {
    let objects = "---
apiVersion: v1
kind: ServiceAccount
metadata: {name: garden}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: garden}
spec:
  template:
    spec:
      serviceAccountName: garden
      containers:
        - name: manager
          image: acme/operator:1.0.0";
    format!("{objects}\n          {container}\n{}", crd("plant", "Namespaced"))
}

fn when(condition: &str, objects: &str) -> String {
    format!("{{{{- if {condition} }}}}\n{objects}{{{{- end }}}}\n")
}

fn chart_of(values: &str, templates: &str) -> TempDir {
    chart(&[("values.yaml", values), ("templates/all.yaml", templates)])
}

/// Each permission that is missing above `info`, as "SEVERITY RESOURCE NAMESPACE".
fn lacked(report: &Value) -> Vec<String> {
    let found = findings(report, "missing-permission").into_iter().filter(|finding| finding["severity"] != "info");
    let told = |finding: &Value| {
        let permissions = finding["permissions"].as_array().expect("a list").iter();
        let words = |it| format!("{} {} {}", text(finding, "severity"), text(it, "resource"), text(it, "namespace"));
        permissions.map(words).collect_vec()
    };
    found.flat_map(told).map(|words| words.trim_end().to_owned()).sorted().dedup().collect()
}

fn lacked_with(chart: &TempDir, args: &[&str]) -> Vec<String> {
    let (status, report) = audit_json(chart.path(), &[&["-n", "apps"], args].concat());
    assert_ne!(status, 2, "{report:#}");
    lacked(&report)
}

fn lacked_once(chart: &TempDir, args: &[&str]) -> Vec<String> {
    lacked_with(chart, &[&["--matrix", "none"], args].concat())
}

const NOTHING: [&str; 0] = [];

#[test]
fn a_shipped_crd_needs_a_reader_where_its_siblings_are_reconciled() {
    let base = operator("") + &crd("hose", "Namespaced") + &grant(APP, None, &PLANTS);
    let report = audit(&base, &[]);
    assert_eq!(lacked(&report), ["medium hoses"]);
    assert_eq!(report["accounts"][0]["needs"], "unknown");
    let by_chance = base.replace("1.0.0\n          ", "1.0.0\n          args: [--hose-length=3]");
    assert_eq!(lacked(&audit(&by_chance, &[])), ["medium hoses"]);
    for quiet in [
        base.clone() + &grant(APP, None, &[HOSES]),
        base.clone() + &grant("apps/started-by-the-operator", Some("apps"), &[HOSES]),
        base.replace("garden.test", "gateway.networking.k8s.io"),
        base.replace("served: true", "served: true, deprecated: true"),
        base.replace("1.0.0\n          ", "1.0.0\n          args: [--enable-hose-controller=false]"),
        operator("") + &crd("hose", "Namespaced") + &grant(APP, None, &["list,watch plants.garden.test"]),
        operator("") + &crd("hose", "Cluster") + &grant(APP, Some("apps"), &PLANTS),
    ] {
        assert_eq!(lacked(&audit(&quiet, &[])), NOTHING, "{quiet}");
    }
}

#[test]
fn a_crd_goes_unread_rightly_only_if_the_pod_is_told() {
    let rest =
        crd("hose", "Namespaced") + &grant(APP, None, &PLANTS) + &when(".Values.water", &grant(APP, None, &[HOSES]));
    let told = chart_of("water: true", &(operator("args: [\"--water={{ .Values.water }}\"]") + &rest));
    assert_eq!(lacked_with(&told, &[]), NOTHING);
    assert_eq!(lacked_once(&told, &["--set", "water=false"]), NOTHING);
    let untold = chart_of("water: true", &(operator("") + &rest));
    assert_eq!(lacked_with(&untold, &[]), ["medium hoses"]);
    assert_eq!(lacked_once(&untold, &[]), NOTHING);
}

#[test]
fn rbac_that_is_left_to_the_user_lacks_nothing() {
    let templates = operator("") + &when(".Values.rbac.create", &grant(APP, None, &PLANTS));
    assert_eq!(lacked_with(&chart_of("rbac: {create: true}", &templates), &[]), NOTHING);
}

#[test]
fn a_watched_namespace_needs_a_grant() {
    let at_home = grant(APP, Some("apps"), &PLANTS) + &grant(APP, None, &["list,watch pods,nodes"]);
    for container in [
        "args: [--watch-namespace, team]",
        "args: [\"--namespaces=apps,team\"]",
        "env: [{name: WATCH_NAMESPACE, value: team}]",
    ] {
        let base = operator(container) + &at_home;
        assert_eq!(lacked(&audit(&base, &[])), ["medium plants team"], "{container}");
        for granted in [grant(APP, Some("team"), &PLANTS), grant(APP, None, &PLANTS)] {
            assert_eq!(lacked(&audit(&(base.clone() + &granted), &[])), NOTHING, "{container}");
        }
        let outside = binding(APP, Some("team"), "ClusterRole", "system:of-the-platform");
        assert_eq!(lacked(&audit(&(base + &outside), &[])), NOTHING, "{container}");
    }
    assert_eq!(lacked(&audit(&(operator("args: [--ignored-watch-namespaces=team]") + &at_home), &[])), NOTHING);
    let reads_client_ca = binding(APP, Some("kube-system"), "Role", "extension-apiserver-authentication-reader");
    assert_eq!(lacked(&audit(&(operator("args: [--watch-namespace=team]") + &reads_client_ca), &[])), NOTHING);
    let no_crds =
        operator("args: [--watch-namespace=team]") + &grant(APP, Some("apps"), &["list,watch services", LEADER]);
    assert_eq!(lacked(&audit(&no_crds, &[])), ["medium services team"]);
}

fn two_modes(condition: &str, container: &str, in_namespace: &[&str]) -> String {
    let everywhere = grant(APP, None, &[PLANTS[0], PLANTS[1], "create jobs.batch", "list nodes"]);
    operator(container)
        + &when(&format!("not {condition}"), &everywhere)
        + &when(condition, &grant(APP, Some("apps"), in_namespace))
}

#[test]
fn a_namespaced_mode_keeps_the_rules_that_work_in_a_namespace() {
    let all = ["medium jobs apps", "medium plants apps", "medium plants/status apps"];
    let bare = chart_of("namespaced: true", &two_modes(".Values.namespaced", "", &[LEADER]));
    assert_eq!(lacked_once(&bare, &[]), all);
    assert_eq!(lacked_once(&bare, &["--set", "namespaced=false"]), NOTHING);
    let explored = chart_of("namespaced: false", &two_modes(".Values.namespaced", "", &[LEADER]));
    assert_eq!(lacked_with(&explored, &[]), all);

    let told_where = "args: [\"--watch-namespace={{ .Values.watchNamespace }}\"]";
    let lagging = chart_of("watchNamespace: ''", &two_modes(".Values.watchNamespace", told_where, &PLANTS));
    assert_eq!(lacked_once(&lagging, &["--set", "watchNamespace=apps"]), ["medium jobs apps"]);

    let told_what = "args: [\"--skip-jobs={{ .Values.namespaced }}\"]";
    let restricted = chart_of("namespaced: true", &two_modes(".Values.namespaced", told_what, &PLANTS));
    assert_eq!(lacked_once(&restricted, &[]), NOTHING);
    let whole =
        chart_of("namespaced: true", &two_modes(".Values.namespaced", "", &[PLANTS[0], PLANTS[1], "* jobs.batch"]));
    assert_eq!(lacked_once(&whole, &[]), NOTHING);
}

#[test]
fn on_openshift_an_owner_needs_its_finalizers() {
    let on_openshift = |manifests: &str| lacked(&audit(manifests, &["--platform", "openshift"]));
    let leader = grant(APP, Some("apps"), &[LEADER, "create configmaps,events"]);
    let owns_nothing = operator("") + &grant(APP, None, &PLANTS) + &leader;
    let base = owns_nothing.clone() + &grant(APP, None, &["create services"]);
    assert_eq!(on_openshift(&base), ["medium plants/finalizers"]);
    assert_eq!(lacked(&audit(&base, &[])), NOTHING);
    assert_eq!(on_openshift(&owns_nothing), NOTHING);
    assert_eq!(on_openshift(&(base + &grant(APP, None, &["update */finalizers.garden.test"]))), NOTHING);
}

#[test]
fn a_change_that_brings_the_sign_fails_the_diff() {
    let diff = |base: &str, head: &str| {
        let (base, head) = (chart_of("", base), chart_of("", head));
        let (status, report) = json_report(
            helm_rbac().arg("diff").arg(head.path()).arg("--base-chart").arg(base.path()).args(["-n", "apps"]),
        );
        (status, lacked(&report))
    };
    let plants = operator("") + &grant(APP, None, &PLANTS);
    let unread = plants.clone() + &crd("hose", "Namespaced");
    let read = unread.clone() + &grant(APP, None, &[HOSES]);
    assert_eq!(diff(&plants, &unread), (1, vec!["high hoses".to_owned()]));
    assert_eq!(diff(&read, &unread), (1, vec!["high hoses".to_owned()]));
    assert_eq!(diff(&unread, &(unread.clone() + &grant(APP, Some("apps"), &[LEADER]))).0, 0);
    assert_eq!(diff(&plants, &read).0, 0);
}
