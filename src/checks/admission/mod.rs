//! Rules on Pod Security, SCCs, Windows pods and policy inputs.

mod gmsa;
mod host_process;
mod mutate_only;
mod pod_security;
mod policy_input;
mod policy_writers;
mod scc_denied;
mod scc_excess;
mod user_namespace;
mod windows;

use super::{Check, Finding, Run};
use crate::admission::{Cluster, Fault, Pod, scc};
use crate::analysis::ReleaseAnalysis;
use crate::rbac::{Account, Grant};

pub const CHECKS: &[Check] = &[
    // One run serves the family, so that policies are read and pods mutated once.
    Check { run: Run::Variant(findings), ..pod_security::CHECK },
    mutate_only::CHECK,
    user_namespace::OPT_OUT,
    user_namespace::CONFLICT,
    scc_denied::CHECK,
    scc_excess::CHECK,
    policy_writers::CHECK,
    policy_input::GOVERNED,
    policy_input::MISSING,
    policy_input::WILDCARD,
    windows::PLACEMENT,
    windows::INVALID_FIELD,
    host_process::CHECK,
    gmsa::WILDCARD,
    gmsa::UNCHECKED,
];

fn findings(analysis: &ReleaseAnalysis) -> Vec<Finding> {
    let cluster = Cluster::new(&analysis.release, &analysis.policy, &analysis.external.admission);
    let mut findings = [
        mutate_only::findings(&cluster),
        policy_input::findings(&cluster),
        scc_excess::findings(&cluster),
        gmsa::wildcards(&cluster),
    ]
    .concat();
    for workload in analysis.release.workloads() {
        let (written, pod) = (Pod::of(&workload), cluster.mutated(&workload));
        let single = [
            pod_security::finding(&cluster, &pod),
            user_namespace::opt_out(&cluster, &pod),
            user_namespace::conflict(&cluster, &pod),
            scc_denied::finding(analysis, &cluster, &written),
            windows::placement(&cluster, &pod),
            windows::invalid_field(&pod),
            host_process::finding(analysis, &cluster, &pod),
        ];
        findings.extend(single.into_iter().flatten().chain(gmsa::unchecked(&cluster, &pod)));
    }
    findings
}

/// Whether `scc-excess` reports this grant, which then needs no second finding.
pub fn is_excess_scc(analysis: &ReleaseAnalysis, grant: &Grant) -> bool {
    let cluster = Cluster::new(&analysis.release, &analysis.policy, &analysis.external.admission);
    grant.rule().api_groups == [scc::GROUP]
        && scc_excess::findings(&cluster).iter().any(|finding| finding.location == grant.location())
}

/// A finding about a pod, on the line of a fault.
fn at_fault(check: &Check, pod: &Pod, fault: &Fault, message: String) -> Finding {
    check.finding(&pod.workload.object, pod.locate(&fault.pointer), message).of(&Account::of(pod.workload))
}

/// What follows when admission refuses a pod, as a clause. It judges pods, not their controllers.
fn refusal(pod: &Pod) -> &'static str {
    let object = &pod.workload.object;
    match &object.hook {
        _ if object.is("", "Pod") => "it is refused",
        Some(_) if object.is("batch", "Job") => "it creates no pods, and Helm waits for the hook until it times out",
        _ => "it installs and then creates no pods",
    }
}

/// Why a fault is not in the chart's text, as a sentence with a space before it.
fn if_injected(pod: &Pod, faults: &[Fault]) -> &'static str {
    let is_injected = |pointer: &str| pod.workload.pod().pointer(pointer).is_none() && pod.has(pointer);
    let has_injected = faults.iter().any(|fault| is_injected(&fault.pointer));
    if has_injected { " Part of this is added by a mutating policy, which should exclude the pod." } else { "" }
}
