//! One release's life, from install to uninstall, as an account that has only the suggested role.

use std::path::{Path, PathBuf};
use std::sync::Mutex;

use serde::Deserialize;
use serde_json::{Value, json};
use tempfile::TempDir;

use crate::support::cluster::Cluster;
use crate::support::{helm_rbac, project_path};

pub struct Trial<'a> {
    pub cluster: &'a Cluster,
    pub chart: &'a Path,
    pub helm: PathBuf,
    pub waits: bool,
    pub values: &'a [&'a str],
    /// The name of the release, and of its namespace.
    pub name: String,
}

fn objects(stream: &[u8]) -> Vec<Value> {
    let documents = serde_yaml::Deserializer::from_slice(stream).map(|it| Value::deserialize(it).expect("YAML"));
    documents.filter(|document| !document.is_null()).collect()
}

fn list(objects: &[Value]) -> String {
    json!({"apiVersion": "v1", "kind": "List", "items": objects}).to_string()
}

fn stdout(command: &mut assert_cmd::Command) -> Vec<u8> {
    command.assert().success().get_output().stdout.clone()
}

impl Trial<'_> {
    fn account(&self) -> String {
        format!("ci/{}", self.name)
    }

    /// What `suggest --installer` prints, with the Helm in use deciding the version.
    pub fn suggestion(&self, flags: &[&str]) -> Vec<Value> {
        let mut command = helm_rbac();
        command.env("HELM_BIN", &self.helm).arg("suggest").arg(self.chart).args(self.values).args(flags);
        command.args(["--installer", &self.account(), "--release", &self.name, "-n", &self.name, "--matrix", "none"]);
        objects(&stdout(command.args(["--helm-flags", if self.waits { "--wait" } else { "" }])))
    }

    /// Applies `rbac` and runs the four operations. The error says which went wrong, and how.
    pub fn run(&self, rbac: &[Value]) -> Result<(), String> {
        let next = TempDir::new().expect("a temporary folder");
        stdout(self.admin().args(["package", "--version", "99.0.0", "-d"]).args([next.path(), self.chart]));
        let archive = next.path().read_dir().expect("a folder").flatten().next().expect("Helm packs the chart").path();
        let rendered = self.prepare();
        self.cluster.apply(&list(rbac));
        let [chart, archive] = [self.chart, &archive].map(|path| path.to_str().expect("a plain path"));
        for (operation, operand) in [("install", chart), ("upgrade", archive), ("rollback", "1")] {
            self.operate(
                operation,
                &[&[operand][..], if operation == "rollback" { &[] } else { self.values }].concat(),
            )?;
            let statuses = self.record_statuses();
            if statuses.iter().filter(|status| *status != "superseded").ne(["deployed"]) {
                return Err(format!("{operation} left the records as {statuses:?}"));
            }
        }
        // Deleting the release's own namespace takes Helm's records with it, which fails an admin's uninstall too.
        let ends_itself = rendered.iter().any(|it| it["kind"] == "Namespace" && it["metadata"]["name"] == *self.name);
        self.operate("uninstall", &[]).or_else(|error| if ends_itself { Ok(()) } else { Err(error) })?;
        let left = [self.left_of(&rendered), self.record_statuses()].concat();
        if left.is_empty() { Ok(()) } else { Err(format!("uninstall left {left:?}")) }
    }

    fn admin(&self) -> assert_cmd::Command {
        self.cluster.helm(&self.helm)
    }

    fn operate(&self, operation: &str, operands: &[&str]) -> Result<(), String> {
        let mut command = self.cluster.helm_as(&self.helm, &self.account());
        command.args([operation, &self.name]).args(operands).args(["-n", &self.name, "--timeout", "90s"]);
        let output = command.args(self.waits.then_some("--wait")).output().expect("Helm starts");
        output.status.success().then_some(()).ok_or(format!("{operation}: {}", String::from_utf8_lossy(&output.stderr)))
    }

    /// Supplies the namespaces and CRDs that the chart expects of a cluster, and gives the chart's objects.
    fn prepare(&self) -> Vec<Value> {
        static ONE_AT_A_TIME: Mutex<()> = Mutex::new(());
        let mut template = self.admin();
        template.args(["template", &self.name, "-n", &self.name, "--include-crds"]).arg(self.chart).args(self.values);
        let mut rendered = objects(&stdout(&mut template));
        let (mut namespaces, mut crds) = (vec![self.name.clone()], Vec::new());
        for object in &mut rendered {
            let namespace = object["metadata"]["namespace"].as_str().unwrap_or(&self.name).to_owned();
            object["metadata"]["namespace"] = json!(namespace);
            namespaces.push(namespace);
        }
        let is_made =
            |name: &str| rendered.iter().any(|it| it["kind"] == "Namespace" && it["metadata"]["name"] == name);
        let is_defined = |kind: &Value| rendered.iter().any(|it| it["spec"]["names"]["kind"] == *kind);
        crds.extend(rendered.iter().filter(|object| !is_defined(&object["kind"])).filter_map(stand_in_crd));
        namespaces.sort();
        namespaces.dedup();
        // The records must have a namespace to go into, so a chart that makes its own gets one to adopt.
        let namespace = |name: &String| match is_made(name) {
            false => Some(json!({"name": name})),
            true => (*name == self.name).then(|| {
                let annotations = json!({"meta.helm.sh/release-name": name, "meta.helm.sh/release-namespace": name});
                json!({"name": name, "labels": {"app.kubernetes.io/managed-by": "Helm"}, "annotations": annotations})
            }),
        };
        let namespaces = namespaces.iter().filter_map(namespace);
        let namespaces =
            namespaces.map(|metadata| json!({"apiVersion": "v1", "kind": "Namespace", "metadata": metadata}));
        let _turn = (!crds.is_empty()).then(|| ONE_AT_A_TIME.lock());
        // `create` leaves alone what another test has made, and then exits 1.
        let needed = list(&namespaces.chain(crds.clone()).collect::<Vec<_>>());
        self.cluster.kubectl().args(["create", "-f", "-"]).write_stdin(needed).output().expect("kubectl starts");
        if !crds.is_empty() {
            stdout(
                self.cluster
                    .kubectl()
                    .args(["wait", "--for=condition=Established", "-f", "-"])
                    .write_stdin(list(&crds)),
            );
        }
        rendered
    }

    fn record_statuses(&self) -> Vec<String> {
        let query = ["get", "secrets", "-n", &self.name, "-l", "owner=helm", "-o", "jsonpath={..labels.status}"];
        String::from_utf8_lossy(&stdout(self.cluster.kubectl().args(query)))
            .split_whitespace()
            .map(String::from)
            .collect()
    }

    /// Helm leaves hooks, CRDs and kept objects whoever runs it.
    fn left_of(&self, rendered: &[Value]) -> Vec<String> {
        let is_removed = |object: &&Value| {
            let annotations = &object["metadata"]["annotations"];
            object["kind"] != "CustomResourceDefinition"
                && annotations["helm.sh/resource-policy"] != "keep"
                && (annotations["helm.sh/hook"].is_null()
                    || annotations["helm.sh/hook-delete-policy"].as_str().is_some_and(|it| it.contains("succeeded")))
        };
        let mut query = self.cluster.kubectl();
        query.args(["get", "--ignore-not-found", "-o", "json", "-f", "-"]);
        let found =
            objects(&stdout(query.write_stdin(list(&rendered.iter().filter(is_removed).cloned().collect::<Vec<_>>()))));
        let items = found.iter().flat_map(|it| it["items"].as_array().map_or(std::slice::from_ref(it), Vec::as_slice));
        let staying = items.filter(|object| object["metadata"]["deletionTimestamp"].is_null());
        staying.map(|object| format!("{} {}", object["kind"], object["metadata"]["name"])).collect()
    }
}

/// A CRD with no schema, for a kind of another project.
fn stand_in_crd(object: &Value) -> Option<Value> {
    let (group, version) = object["apiVersion"].as_str()?.split_once('/')?;
    let known = std::fs::read(project_path("data/api/well-known-resources.jsonl")).expect("the catalogue is there");
    let mut rows = serde_json::Deserializer::from_slice(&known).into_iter::<Value>().flatten();
    let row = rows.find(|row| row["group"] == group && row["kind"] == object["kind"])?;
    let schema = json!({"openAPIV3Schema": {"type": "object", "x-kubernetes-preserve-unknown-fields": true}});
    Some(json!({
        "apiVersion": "apiextensions.k8s.io/v1",
        "kind": "CustomResourceDefinition",
        "metadata": {
            "name": format!("{}.{group}", row["plural"].as_str()?),
            "annotations": {"api-approved.kubernetes.io": "unapproved, a stand-in"},
        },
        "spec": {
            "group": group,
            "scope": if row["namespaced"] == true { "Namespaced" } else { "Cluster" },
            "names": {"kind": row["kind"], "plural": row["plural"]},
            "versions": [{"name": version, "served": true, "storage": true, "schema": schema}],
        },
    }))
}
