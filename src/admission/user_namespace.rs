//! What a pod may not combine with `hostUsers: false`, and which namespaces opt into it.

use wildmatch::WildMatch;

use super::cluster::namespace_metadata;
use super::{Cluster, Fault, Pod};

/// The highest ID that a pod's user namespace maps, unless the kubelet raises `idsPerPod`.
pub const LAST_MAPPED_ID: i64 = 65_535;

/// What the API server rejects for the pod's choice of `hostUsers`.
pub fn rejected(pod: &Pod) -> Vec<Fault> {
    if !pod.has_user_namespace() {
        return pod.containers().filter_map(|c| c.if_is("/securityContext/procMount", "Unmasked")).collect();
    }
    let devices =
        pod.containers().filter_map(|container| container.if_set("/volumeDevices", |list| list.get(0).is_some()));
    pod.host_namespaces().into_iter().chain(devices).collect()
}

/// The users and groups that lie outside the pod's user namespace.
pub fn unmapped_ids(pod: &Pod) -> Vec<Fault> {
    if !pod.has_user_namespace() {
        return Vec::new();
    }
    let is_unmapped = |id: &serde_json::Value| id.as_i64().is_some_and(|id| id > LAST_MAPPED_ID);
    // The pod's own IDs go to its sandbox even where every container overrides them.
    let fields = ["/securityContext/runAsUser", "/securityContext/runAsGroup", "/securityContext/fsGroup"];
    let single = pod.parts().flat_map(|part| fields.map(|field| part.if_set(field, is_unmapped))).flatten();
    single.chain(pod.spec().if_any("/securityContext/supplementalGroups", "", is_unmapped)).collect()
}

/// The label, named in the config, with which a namespace opts into user namespaces.
pub fn opt_in_label(cluster: &Cluster, namespace: &str) -> Option<String> {
    let labels = namespace_metadata(cluster.release, namespace, "labels")?;
    cluster.settings.user_namespace_labels.iter().find_map(|(key, wanted)| {
        let value = labels[key].as_str().filter(|value| WildMatch::new(wanted).matches(value))?;
        Some(format!("{key}: {value}"))
    })
}
