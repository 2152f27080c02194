//! Windows pods that land on the wrong node, or that the API server rejects.

use super::{at_fault, if_injected};
use crate::admission::windows::{self, Placement};
use crate::admission::{Cluster, Fault, Pod};
use crate::checks::{Check, Family, Finding, Run, Severity};
use crate::manifest::Json;

pub(super) const PLACEMENT: Check = Check {
    id: "windows-placement",
    family: Family::Admission,
    severity: Severity::High,
    summary: "nothing puts a Windows pod on a Windows node",
    explanation: "The scheduler ignores `os.name`, and a toleration only permits a node. It takes `kubernetes.io/os: \
        windows` or a `windows-build` constraint, in a node selector, in every required affinity term or in the pod's \
        RuntimeClass. A pod counts as Windows by `os.name`, HostProcess or its image; by a gMSA spec alone the finding \
        is `medium`, and by a user name or toleration `low`. A RuntimeClass that is not in the input gives `info`.",
    remedy: "Add this to the pod's spec.",
    run: Run::Elsewhere,
};

pub(super) const INVALID_FIELD: Check = Check {
    id: "windows-invalid-field",
    family: Family::Admission,
    severity: Severity::High,
    summary: "the API server rejects a pod's Windows settings",
    explanation: "Linux-only fields beside `os.name: windows`, `windowsOptions` beside `os.name: linux`, a malformed \
        user or credential spec name, and HostProcess that lacks `hostNetwork` or is not the same for every container. \
        `ContainerAdministrator` with `runAsNonRoot: true` passes the API server and is refused by the kubelet, and is \
        `medium`.",
    remedy: "Remove or correct those fields.",
    run: Run::Elsewhere,
};

pub(super) fn placement(cluster: &Cluster, pod: &Pod) -> Option<Finding> {
    let (id, spec) = (&pod.workload.object.id, pod.spec());
    let placement = Placement::of(cluster.release, pod);
    let build = placement.build().map(|build| format!(" It asks for {build}.")).unwrap_or_default();
    if let Some(linux) = spec.if_is("/os/name", "linux") {
        let source = placement.on_windows?;
        let message =
            format!("{id} has `os.name: linux`, but {source} puts it on Windows, where the kubelet rejects it.{build}");
        return Some(at_fault(&PLACEMENT, pod, &linux, message).advising("Make `os.name` and the placement agree."));
    }
    let (sign, mut severity) = match windows::proof(pod) {
        Some(proof) => (proof, Severity::High),
        None => {
            let hint = windows::hint(pod).filter(|_| placement.off_windows.is_none())?;
            let severity = if hint.pointer.ends_with(windows::gmsa::NAME) { Severity::Medium } else { Severity::Low };
            (hint, severity)
        }
    };
    let mut problem = match &placement.off_windows {
        Some(source) => format!("{source} keeps it off Windows nodes, so it never runs"),
        None if placement.on_windows.is_some() || spec.body.text("/nodeName").is_some() => return None,
        None => "no node selector, required affinity or RuntimeClass puts it on Windows, \
            so it can land on a Linux node and fail"
            .to_owned(),
    };
    let pool =
        spec.body.entries("/nodeSelector").find(|(key, value)| format!("{key}{value}").to_lowercase().contains("win"));
    match (&placement.unseen_runtime_class, pool) {
        _ if placement.off_windows.is_some() => {}
        (Some(class), _) => {
            problem += &format!(". RuntimeClass {class} may place it, but is not in the input; pass it with --with");
            severity = Severity::Info;
        }
        (None, Some((key, _))) => {
            problem += &format!(", unless only Windows nodes have its `{key}` label");
            severity = Severity::Low;
        }
        (None, None) => {}
    }
    let message = format!("{id} has {}, but {problem}.{build}", Fault::list([&sign]));
    Some(
        at_fault(&PLACEMENT, pod, &sign, message)
            .rated(severity)
            .pasting("nodeSelector:\n  kubernetes.io/os: windows\n"),
    )
}

pub(super) fn invalid_field(pod: &Pod) -> Option<Finding> {
    let id = &pod.workload.object.id;
    let rejected = windows::rejected(pod);
    if let Some(first) = rejected.first() {
        let message =
            format!("The API server rejects {id}. It has {}.{}", Fault::list(&rejected), if_injected(pod, &rejected));
        return Some(at_fault(&INVALID_FIELD, pod, first, message));
    }
    let refused = windows::administrator_as_non_root(pod);
    let first = refused.first()?;
    let message =
        format!("{id} has {} beside `runAsNonRoot: true`, so the kubelet does not start it.", Fault::list(&refused));
    Some(at_fault(&INVALID_FIELD, pod, first, message).rated(Severity::Medium).advising("Run it as `ContainerUser`."))
}
