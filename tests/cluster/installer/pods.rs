//! The control plane has no node, so this writes the status that one would: pods are ready, and Jobs are done.

use std::process::{Child, Command, Stdio};
use std::thread;

use serde_json::{Value, json};

use crate::support::cluster::Cluster;

const TIME: &str = "2025-01-01T00:00:00Z";

/// Acts, until it is dropped, on the objects whose name or namespace has a mark.
pub struct Readiness(Vec<Child>);

impl Readiness {
    pub fn for_marked(mark: &'static str) -> Self {
        Self(["pods", "jobs", "persistentvolumeclaims"].map(|resource| watch(resource, mark)).into())
    }
}

impl Drop for Readiness {
    fn drop(&mut self) {
        for child in &mut self.0 {
            child.kill().and_then(|()| child.wait()).expect("kubectl can be stopped");
        }
    }
}

fn watch(resource: &'static str, mark: &'static str) -> Child {
    let cluster = Cluster::sealed().expect("the caller has a cluster");
    let mut command = Command::new("kubectl");
    command.envs(cluster.kubectl().get_envs().filter_map(|(name, value)| Some((name, value?))));
    command.args(["get", resource, "--all-namespaces", "--watch", "--output=json"]).stdout(Stdio::piped());
    let mut child = command.spawn().expect("kubectl starts");
    let stream = std::io::BufReader::new(child.stdout.take().expect("stdout is piped"));
    thread::spawn(move || {
        for object in serde_json::Deserializer::from_reader(stream).into_iter::<Value>().map_while(Result::ok) {
            let [name, namespace] =
                ["name", "namespace"].map(|key| object["metadata"][key].as_str().unwrap_or_default());
            if let Some(status) = next_status(&object).filter(|_| name.contains(mark) || namespace.contains(mark)) {
                let patch = json!({"status": status}).to_string();
                let args =
                    ["patch", resource, name, "-n", namespace, "--subresource=status", "--type=merge", "-p", &patch];
                // The object may be gone already.
                cluster.kubectl().args(args).output().expect("kubectl starts");
            }
        }
    });
    child
}

fn next_status(object: &Value) -> Option<Value> {
    let holds = |name: &str| json!({"type": name, "status": "True", "lastTransitionTime": TIME});
    let is_pending = object["status"]["phase"] == "Pending" && object["metadata"]["deletionTimestamp"].is_null();
    match object["kind"].as_str()? {
        "Job" if object["status"]["completionTime"].is_null() => Some(json!({
            "startTime": TIME, "completionTime": TIME, "succeeded": 1,
            "conditions": [holds("SuccessCriteriaMet"), holds("Complete")],
        })),
        "Pod" if is_pending && object["spec"]["restartPolicy"] != "Always" => Some(json!({"phase": "Succeeded"})),
        "Pod" if is_pending => Some(json!({"phase": "Running", "conditions": [holds("Ready")]})),
        "PersistentVolumeClaim" if is_pending => Some(json!({"phase": "Bound"})),
        _ => None,
    }
}
