//! Compares our render of a chart with Helm's own against the API server. kubectl reads both.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;
use std::sync::{Mutex, PoisonError};

use itertools::Itertools;
use regex::Regex;
use serde_json::{Value, json};
use tempfile::TempDir;

use crate::support::cluster::Cluster;
use crate::support::{helm_rbac, json_report};

const RELEASE: &str = "same";

/// Each field in which our objects differ from Helm's, beside CRD schemas and what Helm itself does not repeat.
pub fn differences(cluster: &Cluster, helm: &Path, chart: &Path, args: &[&str]) -> Vec<String> {
    let namespace = cluster.namespace("render");
    let args = [args, &["--namespace", &namespace]].concat();
    let (listed, output) = our_render(cluster, helm, chart, &args);
    let ours = objects(cluster, &output);
    define_custom_kinds(cluster, &listed);
    let [helms, again] = [(); 2].map(|()| objects(cluster, &dry_run(cluster, helm, chart, &args)));

    let mut found = Vec::new();
    compare("", &json!(ours), &json!(helms), &json!(again), &mut found);
    let name = |kind: &Value, name: &Value| format!("{kind} {name}");
    let from_templates = listed.iter().filter(|row| row["location"]["file"].to_string().contains("templates/"));
    let judged = from_templates.map(|row| name(&row["kind"], &row["name"])).sorted().dedup().collect_vec();
    let rendered = ours.iter().map(|object| {
        let metadata = &object["metadata"];
        name(&object["kind"], metadata.get("name").unwrap_or(&metadata["generateName"]))
    });
    let rendered = rendered.sorted().dedup().collect_vec();
    found.extend((judged != rendered).then(|| format!("we judge {judged:?} of {rendered:?}")));
    found
}

/// The objects that the audit lists, and the text that it read them from, without the line marks.
fn our_render(cluster: &Cluster, helm: &Path, chart: &Path, args: &[&str]) -> (Vec<Value>, String) {
    let folder = TempDir::new().expect("a temporary folder");
    let (wrapper, copy) = (folder.path().join("helm"), folder.path().join("output"));
    // Renders that follow lookups come later, and let them find stand-ins.
    let script = r#"#!/bin/sh
"HELM" "$@" >"COPY.$$" || exit
cat "COPY.$$"
[ "$1" != template ] || { [ -s "COPY" ] && ! grep -q "left out by" "COPY"; } || mv "COPY.$$" "COPY"
"#;
    let script = script.replace("HELM", &helm.display().to_string()).replace("COPY", &copy.display().to_string());
    fs::write(&wrapper, script).expect("the folder has room");
    fs::set_permissions(&wrapper, fs::Permissions::from_mode(0o755)).expect("the wrapper is ours");

    let version = cluster.kubectl().args(["get", "--raw", "/version"]).output().expect("kubectl starts").stdout;
    let version: Value = serde_json::from_slice(&version).expect("the server has a version");
    let mut command = helm_rbac();
    command.env("HELM_BIN", &wrapper).arg("objects").arg(chart).args(["--matrix", "none", "--release", RELEASE]);
    let (_, report) = json_report(command.args(args).arg("--kube-version").args(version["gitVersion"].as_str()));

    let output = fs::read_to_string(copy).expect("Helm rendered the chart");
    let is_template = |source: &str| source.contains("/templates/") && !source.ends_with("x-helm-rbac.yaml");
    let parts = output.split("---\n# Source: ").filter_map(|part| part.split_once('\n'));
    let output = parts.filter(|(source, _)| is_template(source)).map(|(_, text)| text).join("---\n");
    let marks = Regex::new(r"&hr\w{10}x-\d+-\d+ ").expect("a valid pattern");
    (report["objects"].as_array().expect("a list").clone(), marks.replace_all(&output, "").into_owned())
}

fn dry_run(cluster: &Cluster, helm: &Path, chart: &Path, args: &[&str]) -> String {
    let flags = ["--dry-run=server", "--take-ownership", "--disable-openapi-validation", "--output", "json"];
    let output = cluster.helm(helm).args(["install", RELEASE]).arg(chart).args(flags).args(args).assert().success();
    let release: Value = serde_json::from_slice(&output.get_output().stdout).expect("a release");
    let hooks = release["hooks"].as_array().into_iter().flatten();
    [&release].into_iter().chain(hooks).filter_map(|part| part["manifest"].as_str()).join("\n---\n")
}

/// A dry run refuses a kind that the server does not know, so each gets a CRD that takes anything.
fn define_custom_kinds(cluster: &Cluster, listed: &[Value]) {
    static ONE_AT_A_TIME: Mutex<()> = Mutex::new(());
    let _alone = ONE_AT_A_TIME.lock().unwrap_or_else(PoisonError::into_inner);
    let text = |row: &Value, key: &str| row[key].as_str().unwrap_or_default().to_owned();
    let is_custom = |row: &&Value| text(row, "apiGroup").contains('.') && !text(row, "apiGroup").ends_with(".k8s.io");
    for row in listed.iter().filter(is_custom).unique_by(|row| text(row, "resource")) {
        let name = format!("{}.{}", text(row, "resource"), text(row, "apiGroup"));
        if cluster.kubectl().args(["get", "crd", &name]).ok().is_ok() {
            continue;
        }
        let schema = json!({"openAPIV3Schema": {"type": "object", "x-kubernetes-preserve-unknown-fields": true}});
        let version = |name| json!({"name": name, "served": true, "storage": name == "v1", "schema": schema});
        let crd = json!({
            "apiVersion": "apiextensions.k8s.io/v1", "kind": "CustomResourceDefinition", "metadata": {"name": name},
            "spec": {
                "group": row["apiGroup"], "names": {"kind": row["kind"], "plural": row["resource"]},
                "scope": if row["namespace"].is_null() { "Cluster" } else { "Namespaced" },
                "versions": (["v1", "v1beta1", "v1alpha1", "v2"].map(version)),
            },
        });
        cluster.apply(&crd.to_string());
        cluster.kubectl().args(["wait", "--for=condition=Established", "crd", &name]).assert().success();
    }
}

/// The objects of a stream as Kubernetes reads them, by kind.
fn objects(cluster: &Cluster, stream: &str) -> Vec<Value> {
    let read = ["patch", "--local", "--type=merge", "--patch={}", "--output=json", "--filename=-"];
    let output = cluster.kubectl().args(read).write_stdin(format!("---\n{stream}\n")).assert().success();
    let objects = serde_json::Deserializer::from_slice(&output.get_output().stdout).into_iter::<Value>();
    let objects = objects.map(|object| object.expect("kubectl prints JSON"));
    objects.sorted_by_key(|object| object["kind"].to_string()).collect()
}

fn compare(pointer: &str, ours: &Value, helms: &Value, again: &Value, found: &mut Vec<String>) {
    let is_schema = pointer.ends_with("/openAPIV3Schema") && ours["description"] == "left out by helm-rbac";
    match (ours, helms) {
        _ if ours == helms || is_schema => {}
        (Value::Object(mine), Value::Object(theirs)) => {
            for key in mine.keys().chain(theirs.keys()).unique() {
                compare(&format!("{pointer}/{key}"), &ours[key], &helms[key], &again[key], found);
            }
        }
        (Value::Array(mine), Value::Array(theirs)) if mine.len() == theirs.len() => {
            for index in 0..mine.len() {
                compare(&format!("{pointer}/{index}"), &ours[index], &helms[index], &again[index], found);
            }
        }
        (Value::String(_), Value::String(_)) if helms != again => {}
        _ => found.push(format!("{pointer}: we have {:.200}, Helm has {:.200}", ours.to_string(), helms.to_string())),
    }
}
