//! One identity for a finding, one step that rates it, and a diff that compares facts.

#[path = "../support/mod.rs"]
mod support;

mod history;
mod identity;
mod properties;
mod stored;
mod triage;

use serde_json::Value;
use tempfile::TempDir;

use support::rbac::text;
use support::{audit_json, helm_rbac, json_report};

const APP: &str = "default/app";

fn chart(manifests: &str, values: &str) -> TempDir {
    support::chart(&[("templates/all.yaml", manifests), ("values.yaml", values)])
}

fn under(condition: &str, text: &str) -> String {
    format!("{{{{- if {condition} }}}}\n{text}\n{{{{- end }}}}\n")
}

fn audit(manifests: &str, values: &str) -> (i32, Value) {
    audit_json(chart(manifests, values).path(), &[])
}

fn diff(base: &TempDir, head: &TempDir, args: &[&str]) -> (i32, Value) {
    json_report(helm_rbac().arg("diff").arg(head.path()).arg("--base-chart").arg(base.path()).arg("--all").args(args))
}

fn items(list: &Value) -> &[Value] {
    list.as_array().expect("a list")
}

/// "critical secret-read", for each of these findings.
fn ratings<'a>(findings: impl IntoIterator<Item = &'a Value>) -> Vec<String> {
    findings.into_iter().map(|it| format!("{} {}", text(it, "severity"), text(it, "rule"))).collect()
}

/// "needed: critical to medium", for each adjustment of a finding.
fn adjustments(finding: &Value) -> Vec<String> {
    let words = |it: &Value| format!("{}: {} to {}", text(it, "reason"), text(it, "from"), text(it, "to"));
    items(&finding["adjustments"]).iter().map(words).collect()
}
