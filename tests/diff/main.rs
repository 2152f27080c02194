//! `diff`: what a change does to findings and permissions.

#[path = "../support/mod.rs"]
mod support;

mod aim;
mod config;
mod data;
mod dependencies;
mod deployments;
mod fetch;
mod git;
mod meaning;
mod servers;
mod unchanged;

use serde_json::Value;

use support::git::Repository;
use support::grants::{CHART, WORKLOAD};
use support::{helm_rbac, json_report};

const RBAC: &str = "app/templates/rbac.yaml";

/// A repository whose chart `app` has these further files.
fn repository(files: &[(&str, &str)]) -> Repository {
    Repository::with(&[&[("app/Chart.yaml", CHART), ("app/templates/app.yaml", WORKLOAD)], files].concat())
}

fn diff(repository: &Repository, args: &[&str]) -> (i32, Value) {
    json_report(helm_rbac().current_dir(repository.path()).args(["diff", "--base", "main"]).args(args))
}

/// The diff of the chart `app` after an edit of the work tree.
fn diff_of(before: &[(&str, &str)], edits: &[(&str, &str)]) -> (i32, Value) {
    let repository = repository(before);
    repository.write(edits);
    diff(&repository, &["app"])
}

fn items(list: &Value) -> &[Value] {
    list.as_array().expect("a list")
}

fn text(value: &Value) -> &str {
    value.as_str().expect("a string")
}

/// "new secret-read", for each finding above `low`.
fn changes(report: &Value) -> Vec<String> {
    let serious =
        items(&report["findings"]).iter().filter(|finding| !["low", "info"].contains(&text(&finding["severity"])));
    serious.map(|finding| format!("{} {}", text(&finding["change"]), text(&finding["rule"]))).collect()
}

/// "default/app +get pods", for each gain and loss.
fn access(report: &Value) -> Vec<String> {
    let mut lines = Vec::new();
    for row in items(&report["changes"]["accounts"]) {
        for (sign, key) in [('+', "gained"), ('-', "lost")] {
            let line =
                |p: &Value| format!("{} {sign}{} {}", text(&row["account"]), text(&p["verb"]), text(&p["resource"]));
            lines.extend(items(&row[key]).iter().map(line));
        }
    }
    lines
}

/// The `config` or `notes` of a report's changes, as one text.
fn said(report: &Value, key: &str) -> String {
    items(&report["changes"][key]).iter().map(text).collect::<Vec<_>>().join("\n")
}
