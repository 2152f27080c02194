//! Pods that opt out of user namespaces, or ask for one that cannot work.

use itertools::Itertools;

use super::{at_fault, if_injected, refusal};
use crate::admission::policies::{AdmissionRequest, Rule, hardening};
use crate::admission::user_namespace::{self, LAST_MAPPED_ID};
use crate::admission::{Cluster, Fault, Pod, scc, windows};
use crate::checks::{Check, Family, Finding, Run, Severity};

pub(super) const OPT_OUT: Check = Check {
    id: "user-namespace-opt-out",
    family: Family::Admission,
    severity: Severity::Medium,
    summary: "a pod sets `hostUsers: true` in a namespace that opts into user namespaces",
    explanation: "A policy adds or requires `hostUsers: false` for this pod, or its Namespace has a label that the \
        config lists under `admission.userNamespaceLabels`. An explicit `true` keeps the node's users without a trace, \
        or is refused (`high`) where a rule enforces the field. A pod that the policy excludes is left alone.",
    remedy: "Set `hostUsers: false`, or leave the field out of the template unless a value sets it.",
    run: Run::Elsewhere,
};

pub(super) const CONFLICT: Check = Check {
    id: "user-namespace-conflict",
    family: Family::Admission,
    severity: Severity::High,
    summary: "a pod's `hostUsers` cannot work with its other fields",
    explanation: "The API server rejects `hostUsers: false` beside `hostNetwork`, `hostPID`, `hostIPC` or \
        `volumeDevices`, and `procMount: Unmasked` without it. A user or group above 65535, stated or assigned by an \
        SCC, lies outside the user namespace unless the kubelet raises `idsPerPod`, and is `medium`.",
    remedy: "Remove those fields, or change `hostUsers`.",
    run: Run::Elsewhere,
};

pub(super) fn opt_out(cluster: &Cluster, pod: &Pod) -> Option<Finding> {
    let fault = pod.spec().if_is("/hostUsers", true).filter(|_| !windows::is_windows(cluster.release, pod))?;
    let (id, namespace) = (&pod.workload.object.id, pod.workload.namespace());
    let request = AdmissionRequest::creating(pod, cluster.release);
    let is_about_it = |rule: &&Rule| {
        hardening::checks(rule, "hostUsers", false)
            || hardening::added_if_absent(rule).iter().any(|h| h.name == "hostUsers")
    };
    let rules = cluster.rules().iter().filter(is_about_it).collect_vec();
    let applying = rules.iter().filter(|rule| rule.applies_to(&request) == Some(true));
    let blocks = |rule: &Rule| rule.validates && rule.enforced.holds(&request) == Some(true);
    let kept = "so root in its containers is root on the node";
    let (reason, severity) = match applying.min_by_key(|rule| (!blocks(rule), rule.validates)) {
        Some(rule) if blocks(rule) => (format!("which {rule} forbids, so {}", refusal(pod)), Severity::High),
        Some(rule) if rule.validates => (format!("which {rule} forbids but only audits, {kept}"), Severity::Medium),
        Some(rule) => (
            format!("which overrides the `false` that {rule} would add, with no error or report, {kept}"),
            Severity::Medium,
        ),
        None => {
            let is_excluded =
                |rule: &&Rule| [&rule.excluded, &rule.excepted].iter().any(|s| s.holds(&request) == Some(true));
            let label = user_namespace::opt_in_label(cluster, namespace).filter(|_| !rules.iter().any(is_excluded))?;
            (format!("though Namespace {namespace} opts into user namespaces with `{label}`, {kept}"), Severity::Medium)
        }
    };
    let finding = at_fault(&OPT_OUT, pod, &fault, format!("{id} sets `hostUsers: true`, {reason}.")).rated(severity);
    Some(match &pod.host_namespaces()[..] {
        [] => finding,
        host => finding.advising(format!(
            "It cannot have one beside {}: move it to another namespace, or exclude it in the policy.",
            Fault::list(host)
        )),
    })
}

pub(super) fn conflict(cluster: &Cluster, pod: &Pod) -> Option<Finding> {
    let id = &pod.workload.object.id;
    let (rejected, unmapped) = (user_namespace::rejected(pod), user_namespace::unmapped_ids(pod));
    let injected = if_injected(pod, &Vec::from_iter(pod.spec().if_is("/hostUsers", false)));
    if let Some(first) = rejected.first() {
        let relation = if pod.has_user_namespace() { "beside" } else { "without" };
        let message = format!(
            "{id} has {} {relation} `hostUsers: false`, which the API server rejects.{injected}",
            Fault::list(&rejected)
        );
        return Some(at_fault(&CONFLICT, pod, first, message));
    }
    let mapped = format!("A user namespace maps IDs only up to {LAST_MAPPED_ID}, so the containers do not start");
    if let Some(first) = unmapped.first() {
        let message = format!("{id} has {} beside `hostUsers: false`. {mapped}.{injected}", Fault::list(&unmapped));
        let advice = format!("Use IDs up to {LAST_MAPPED_ID}, or raise the kubelet's `idsPerPod`.");
        return Some(at_fault(&CONFLICT, pod, first, message).rated(Severity::Medium).advising(advice));
    }
    let fault = pod.spec().if_is("/hostUsers", false).filter(|_| scc::judges(cluster, pod))?;
    let chosen = scc::selected(cluster, pod)?;
    scc::Applicant::new(cluster.release, pod).assigned_user(chosen).filter(|user| *user > LAST_MAPPED_ID)?;
    let message = format!(
        "{id} has `hostUsers: false`, and SCC {} assigns it a user from the namespace's range. {mapped}.",
        chosen.name
    );
    let finding = at_fault(&CONFLICT, pod, &fault, message).rated(Severity::Medium);
    Some(
        finding
            .advising("Add this to the pod's metadata.")
            .pasting(format!("annotations:\n  {}: restricted-v3\n", scc::PIN)),
    )
}
