//! An audit explores many variants in one Helm process. Its report must be the one that separate renders give.

#![cfg(unix)]
#![expect(clippy::unwrap_used, reason = "a helper that fails should fail its test")]

mod support;

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use serde_json::Value;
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
    let binding = |name: &str| {
        format!(
            "{{{{ if .Values.{name} }}}}\n---\napiVersion: rbac.authorization.k8s.io/v1\nkind: ClusterRoleBinding\n\
             metadata: {{name: {name}}}\nroleRef: {{kind: ClusterRole, name: view}}\n\
             subjects: [{{kind: ServiceAccount, name: default, namespace: default}}]\n{{{{ end }}}}\n"
        )
    };
    let template = ["a", "b", "c", "d"].map(binding).concat();
    let folder = chart(&[("templates/a.yaml", &template), ("values.yaml", "{a: false, b: false, c: false, d: false}")]);
    let (report, runs) = audit_through(&helm3(), folder.path(), r#"helm "$@" | sed s/view/cluster-admin/"#);
    assert!(runs.contains("screen") && findings(&report, "cluster-admin").is_empty(), "{runs}{report:#}");
    assert_eq!(report, audit_through(&helm3(), folder.path(), "exit 1").0);
}
