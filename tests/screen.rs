//! An audit explores many variants in one Helm process. Its report must be the one that separate renders give.

#![cfg(unix)]
#![expect(clippy::unwrap_used, reason = "a helper that fails should fail its test")]

mod support;

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use serde_json::Value;
use support::grants::cluster_binding;
use support::{chart, findings, helm_rbac, helm3, helm4, json_report, project_path};
use tempfile::TempDir;

/// Notes each run of the real Helm, and does `on_screen` in its place where the chart is a screen.
fn audit_through(helm: &Path, chart: &Path, on_screen: &str) -> (Value, String) {
    let folder = TempDir::new().unwrap();
    let (wrapper, log) = (folder.path().join("helm"), folder.path().join("log"));
    let script = format!(
        r#"#!/bin/sh
helm() {{ "{helm}" "$@"; }}
for last; do :; done
if ! grep -qs helm-rbac-screen "$last"; then echo alone >>"{log}"; helm "$@"; exit; fi
echo screen >>"{log}"
{on_screen}
"#,
        helm = helm.display(),
        log = log.display()
    );
    fs::write(&wrapper, script).unwrap();
    fs::set_permissions(&wrapper, fs::Permissions::from_mode(0o755)).unwrap();
    let (_, report) = json_report(helm_rbac().env("HELM_BIN", &wrapper).arg("audit").arg(chart));
    (report, fs::read_to_string(log).unwrap())
}

#[test]
fn the_screen_saves_renders_and_changes_no_report() {
    let demo = project_path("charts-under-test/edge-agent");
    for helm in [helm3(), helm4()] {
        let (screened, runs) = audit_through(&helm, &demo, r#"helm "$@""#);
        let (plain, all_runs) = audit_through(&helm, &demo, "exit 1");
        assert_eq!(screened, plain);
        assert!(runs.matches("alone").count() < all_runs.matches("alone").count(), "{runs}");
    }
}

#[test]
fn a_finding_that_only_the_screen_shows_is_not_reported() {
    let template = ["a", "b", "c", "d"].map(|name| binding_if(&format!(".Values.{name}"), name, "view")).concat();
    let folder = chart(&[("templates/a.yaml", &template), ("values.yaml", "{a: false, b: false, c: false, d: false}")]);
    let (report, runs) = audit_through(&helm3(), folder.path(), r#"helm "$@" | sed s/view/cluster-admin/"#);
    assert!(runs.contains("screen") && findings(&report, "cluster-admin").is_empty(), "{runs}{report:#}");
    assert_eq!(report, audit_through(&helm3(), folder.path(), "exit 1").0);
}

fn binding_if(condition: &str, name: &str, role: &str) -> String {
    let subject = "{kind: ServiceAccount, name: default, namespace: default}";
    format!("{{{{ if {condition} }}}}\n{}{{{{ end }}}}\n", cluster_binding(name, role, subject))
}

/// A chart with these files, and so many harmless switches that each round of the search is screened.
fn screened_chart(values: &str, files: &[(&str, &str)]) -> TempDir {
    let switches = ["a", "b", "c", "d"].map(|name| binding_if(&format!(".Values.{name}"), name, "view")).concat();
    let choices = ["x", "y", "z"].map(|it| binding_if(&format!("eq .Values.mode `{it}`"), it, "view")).concat();
    let values = format!("a: true\nb: true\nc: true\nd: true\nmode: x\n{values}");
    chart(&[&[("values.yaml", &*values), ("templates/harmless.yaml", &(switches + &choices))], files].concat())
}

fn metadata(name: &str, version: &str, dependency: &str) -> String {
    format!("apiVersion: v2\nname: {name}\nversion: {version}\ndependencies: [{dependency}]")
}

#[test]
fn a_screen_that_drops_the_effect_of_a_value_is_found_out() {
    let admin = binding_if(".Values.wide", "wide", "cluster-admin");
    let folder = screened_chart("wide: false", &[("templates/admin.yaml", &admin)]);
    let (report, runs) = audit_through(&helm3(), folder.path(), r#"helm "$@" | sed s/cluster-admin/view/"#);
    assert!(runs.contains("screen") && findings(&report, "cluster-admin").len() == 1, "{runs}{report:#}");
}

#[test]
fn values_that_helm_merges_in_its_own_way_give_the_report_of_separate_renders() {
    let admin = |condition| binding_if(condition, "wide", "cluster-admin");
    let on_sub = metadata("top", "1.0.0", "{name: sub, version: 1.0.0}");
    let nested_global = screened_chart(
        "global: {leaf: {enabled: false}}",
        &[
            ("Chart.yaml", &on_sub),
            ("charts/sub/Chart.yaml", &metadata("sub", "1.0.0", "{name: leaf, condition: global.leaf.enabled}")),
            ("charts/sub/charts/leaf/Chart.yaml", &metadata("leaf", "1.0.0", "")),
            ("charts/sub/charts/leaf/templates/admin.yaml", &admin("true")),
        ],
    );
    let deleted_map = screened_chart(
        "sub: {agent: null}",
        &[
            ("Chart.yaml", &on_sub),
            ("charts/sub/Chart.yaml", &metadata("sub", "1.0.0", "")),
            ("charts/sub/values.yaml", "agent: {enabled: false, role: wide}"),
            ("charts/sub/templates/admin.yaml", &admin("and (.Values.agent).enabled (.Values.agent).role")),
        ],
    );
    let unused_alias = screened_chart(
        "wide: false",
        &[
            ("Chart.yaml", &metadata("top", "1.0.0", "{name: sub, version: 1.0.0, alias: one}")),
            ("charts/sub/Chart.yaml", &metadata("sub", "2.0.0", "")),
            ("charts/sub/templates/admin.yaml", &admin("true")),
        ],
    );
    for folder in [nested_global, deleted_map, unused_alias] {
        let (screened, runs) = audit_through(&helm3(), folder.path(), r#"helm "$@""#);
        let (plain, all_runs) = audit_through(&helm3(), folder.path(), "exit 1");
        assert_eq!((findings(&screened, "cluster-admin").len(), &screened), (1, &plain));
        // A screen that had to be found out would have cost more renders than none.
        assert!(runs.matches("alone").count() <= all_runs.matches("alone").count(), "{runs}");
    }
}

#[test]
fn a_chart_that_makes_certificates_is_screened_without_making_them() {
    let secret = r#"{{ $ca := genCA "ca" 1 }}{{ $own := genSignedCert "a" nil (list "a") 1 $ca }}
apiVersion: v1
kind: Secret
metadata: {name: tls}
data: {crt: {{ $own.Cert | b64enc }}, key: {{ genPrivateKey "ecdsa" | b64enc }} }"#;
    let folder = screened_chart("", &[("templates/tls.yaml", secret)]);
    // The stand-in certificate starts so, in base64.
    let refuse_real =
        r#"helm "$@" >"$0.$$" && grep -q LS0tLS1CRUdJTiBDRVJUSUZJQ0FURS0tLS0tCkFBQUEK "$0.$$" && cat "$0.$$""#;
    let (screened, runs) = audit_through(&helm3(), folder.path(), refuse_real);
    let (plain, all_runs) = audit_through(&helm3(), folder.path(), "exit 1");
    assert_eq!(screened, plain);
    assert!(runs.matches("alone").count() < all_runs.matches("alone").count(), "{runs}");
}

#[test]
fn a_chart_that_reads_its_crds_is_screened_without_their_schemas() {
    let crd = "apiVersion: apiextensions.k8s.io/v1\nkind: CustomResourceDefinition\nmetadata: {name: things.example.com}\n\
        spec:\n  openAPIV3Schema:\n    description: lengthy\n";
    let named = binding_if("true", r#"'{{ (.Files.Get "crds/a.yaml" | fromYaml).metadata.name }}'"#, "view");
    let folder = screened_chart("", &[("crds/a.yaml", crd), ("templates/named.yaml", &named)]);
    let (screened, runs) = audit_through(&helm3(), folder.path(), r#"! grep -q lengthy "$last" && helm "$@""#);
    let (plain, all_runs) = audit_through(&helm3(), folder.path(), "exit 1");
    assert_eq!(screened, plain);
    assert!(runs.matches("alone").count() < all_runs.matches("alone").count(), "{runs}");
}
