//! What Helm reads while it waits for objects to be ready or gone.

use super::{HelmRun, Wait};
use crate::manifest::Object;
use crate::needs::{Need, Purpose, Refusal};
use crate::rbac::Permission;

/// Helm 4's watcher lists and watches each kind with no name selector.
pub fn watch_kind(run: &HelmRun, object: &Object) -> Vec<Need> {
    ["list", "watch"].map(|verb| run.need_for(object, Permission::on_kind_of(verb, object), Purpose::Watch)).into()
}

pub fn until_ready(run: &HelmRun, object: &Object) -> Vec<Need> {
    let list = |group, resource, refusal| {
        let permission = Permission::new("list", group, resource).within(object.id.namespace.as_deref());
        Need { refusal, ..run.need_for(object, permission, format!("to wait for a {}", object.id.kind)) }
    };
    let kind = if matches!(&*object.resource.group, "apps" | "") { object.id.kind.as_str() } else { "" };
    let get = || run.need_for(object, Permission::on("get", object), Purpose::Apply);
    match (run.wait(), kind) {
        (Wait::HooksOnly, _) => Vec::new(),
        (Wait::Legacy, "Deployment") => vec![get(), list("apps", "replicasets", Refusal::Fails)],
        (Wait::Legacy, "ReplicaSet" | "ReplicationController") => vec![get(), list("", "pods", Refusal::Fails)],
        (Wait::Legacy, _) => is_polled(run, object).then(get).into_iter().collect(),
        (Wait::Watcher, "Deployment") => {
            let owned = vec![list("apps", "replicasets", Refusal::Stalls), list("", "pods", Refusal::Tolerated)];
            [watch_kind(run, object), owned].concat()
        }
        (Wait::Watcher, "StatefulSet" | "ReplicaSet") => {
            [watch_kind(run, object), vec![list("", "pods", Refusal::Stalls)]].concat()
        }
        (Wait::Watcher, _) => watch_kind(run, object),
    }
}

/// The other kinds whose readiness Helm 3 asks about. It takes the rest as ready.
fn is_polled(run: &HelmRun, object: &Object) -> bool {
    match (&*object.resource.group, &*object.id.kind) {
        ("batch", "Job") => run.has("--wait-for-jobs"),
        ("apps", "DaemonSet" | "StatefulSet") | ("", "Pod" | "Service" | "PersistentVolumeClaim") => true,
        (group, kind) => (group, kind) == ("apiextensions.k8s.io", "CustomResourceDefinition"),
    }
}

pub fn until_gone(run: &HelmRun, object: &Object, wait: Wait, purpose: &str) -> Vec<Need> {
    match wait {
        Wait::HooksOnly => Vec::new(),
        Wait::Legacy => vec![run.need_for(object, Permission::on("get", object), purpose)],
        Wait::Watcher => watch_kind(run, object),
    }
}
