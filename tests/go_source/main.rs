//! Needs that are read from an application's Go source.

mod diff;
mod explaining;
mod idioms;
mod judging;
mod matching;
mod reach;
mod robustness;
#[path = "../support/mod.rs"]
mod support;

use serde_json::Value;
use support::git::Repository;
use support::{helm_rbac, json_report};

const GO_MOD: &str =
    "module example.com/widget-operator\n\ngo 1.24\n\nrequire sigs.k8s.io/controller-runtime v0.21.0\n";

const RELEASE_NAMESPACE: &str = "{{ .Release.Namespace }}";

/// Unused imports would stop Go's compiler, but not the reader.
const IMPORTS: &str = r#"import (
	"context"
	"flag"
	"os"

	"github.com/spf13/cobra"
	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/informers"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/tools/leaderelection/resourcelock"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"
	"sigs.k8s.io/controller-runtime/pkg/metrics/filters"
)"#;

/// A `main` package in which `clients`, `mgr`, `ctx` and `ns` are ready for `body`.
fn program(declarations: &str, body: &str) -> String {
    format!(
        "package main\n\n{IMPORTS}\n\n{declarations}\n\nfunc main() {{\n\
         ctx, ns, config := context.TODO(), namespace(), ctrl.GetConfigOrDie()\n\
         clients := kubernetes.NewForConfigOrDie(config)\n\
         mgr, _ := ctrl.NewManager(config, ctrl.Options{{}})\n{body}\n}}\n"
    )
}

/// An account and its Deployment, whose container has these further fields.
fn workload(name: &str, container: &str) -> String {
    format!(
        "---\napiVersion: v1\nkind: ServiceAccount\nmetadata: {{name: {name}}}\n\
         ---\napiVersion: apps/v1\nkind: Deployment\nmetadata: {{name: {name}}}\n\
         spec:\n  template:\n    spec:\n      serviceAccountName: {name}\n      \
         containers:\n        - {{name: {name}, {container}}}\n"
    )
}

/// The account `widget`, which runs the module's image with `args`, and its ClusterRole.
fn manifests(args: &str, rules: &str) -> String {
    let role = "apiVersion: rbac.authorization.k8s.io/v1\nkind: ClusterRole";
    format!(
        "{}---\n{role}\nmetadata: {{name: widget}}\nrules:\n\
         - {{nonResourceURLs: [/version], verbs: [get]}}\n{rules}\n\
         ---\n{role}Binding\nmetadata: {{name: widget}}\n\
         roleRef: {{apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: widget}}\n\
         subjects: [{{kind: ServiceAccount, name: widget, namespace: {RELEASE_NAMESPACE}}}]\n",
        workload("widget", &format!("image: example.com/widget-operator:1, args: [{args}]"))
    )
}

fn rule(verbs: &str, resource: &str) -> String {
    let (resource, group) = resource.split_once('.').unwrap_or((resource, ""));
    format!("- apiGroups: [\"{group}\"]\n  resources: [{resource}]\n  verbs: [{verbs}]\n")
}

/// A repository with a Go module, and a chart in `chart`.
fn operator(main: &str, template: &str, values: &str) -> Repository {
    Repository::with(&[
        ("go.mod", GO_MOD),
        ("main.go", main),
        ("chart/Chart.yaml", "apiVersion: v2\nname: widget-operator\nversion: 0.1.0\n"),
        ("chart/values.yaml", values),
        ("chart/templates/all.yaml", template),
    ])
}

fn run(repository: &Repository, arguments: &str) -> (i32, Value) {
    json_report(helm_rbac().current_dir(repository.path()).args(arguments.split(' ')))
}

fn items(list: &Value) -> &[Value] {
    list.as_array().map_or(&[], Vec::as_slice)
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

fn spelled(permission: &Value) -> String {
    let resource = format!("{}.{}", text(&permission["resource"]), text(&permission["apiGroup"]));
    format!("{} {}", text(&permission["verb"]), resource.trim_end_matches('.'))
}

/// The accounts that `needs` lists for `all.yaml`, with the module in these files as the source.
fn listing(files: &[(&str, &str)]) -> Vec<Value> {
    let folder = tempfile::tempdir().expect("a temporary folder");
    for (path, text) in [("go.mod", GO_MOD)].iter().chain(files) {
        support::write_files(folder.path(), &[(path, &text.replace(RELEASE_NAMESPACE, "default"))]);
    }
    let (_, report) = json_report(helm_rbac().current_dir(folder.path()).args(["needs", "all.yaml", "--source", "."]));
    items(&report["accounts"]).to_vec()
}

/// What an account cannot do without, sorted. A `?` marks what waits for a flag.
fn required(account: &Value) -> String {
    let rows = items(&account["permissions"]).iter().filter(|row| row["refusal"] != "tolerated");
    let mark = |row: &Value| if text(&row["reason"]).contains(", once ") { "?" } else { "" };
    let mut all: Vec<_> = rows.map(|row| spelled(row) + mark(row)).collect();
    all.sort();
    all.dedup();
    all.join(", ")
}

fn needs_of(main: &str, args: &str) -> String {
    required(&listing(&[("main.go", main), ("all.yaml", &manifests(args, ""))])[0])
}

/// The severity and permissions of each finding of a rule above `info`, sorted.
fn rated(report: &Value, rule: &str) -> Vec<String> {
    let describe = |finding: &Value| {
        let permissions: Vec<_> = items(&finding["permissions"]).iter().map(spelled).collect();
        format!("{}: {}", text(&finding["severity"]), permissions.join(", "))
    };
    let mut all: Vec<_> =
        support::findings(report, rule).into_iter().filter(|it| it["severity"] != "info").map(describe).collect();
    all.sort();
    all
}
