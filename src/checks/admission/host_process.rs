//! One row of evidence for each workload that runs directly on a Windows node.

use itertools::Itertools;

use super::at_fault;
use crate::admission::windows::{HOST_PROCESS, Placement, USER_NAME};
use crate::admission::{Cluster, Pod, pod_security};
use crate::analysis::ReleaseAnalysis;
use crate::checks::excess::risks;
use crate::checks::{Check, Family, Finding, Run, Severity};
use crate::manifest::{Json, Owner};
use crate::rbac::{self, Account};
use crate::text;

pub(super) const CHECK: Check = Check {
    id: "host-process",
    family: Family::Admission,
    severity: Severity::High,
    summary: "a Windows pod runs as a process of the node",
    explanation: "A HostProcess container has the node's files and network, with the rights of its `runAsUserName`. \
        The finding gathers what a reviewer needs: where it is set, `hostNetwork`, the identity, placement, the \
        namespace's Pod Security level and the account's RBAC. `NT AUTHORITY\\SYSTEM` is `high`, NetworkService or an \
        unstated identity `medium`, and Local service or a local group `low`.",
    remedy: "Run it as the weakest identity that works.",
    run: Run::Elsewhere,
};

/// The severity of an identity, and the weaker one to try.
fn rate(identity: Option<&str>) -> (Severity, &'static str) {
    let local_service = r"Try `runAsUserName: NT AUTHORITY\Local service`, the weakest built-in identity.";
    let plain = identity.map(|name| name.to_lowercase().replace(' ', ""));
    match plain.as_deref().map(|name| name.trim_start_matches(r"ntauthority\")) {
        Some("system" | "localsystem" | "administrators") => {
            (Severity::High, r"Try `runAsUserName: NT AUTHORITY\Local service`, or else `NT AUTHORITY\NetworkService`.")
        }
        Some("networkservice") | None => (Severity::Medium, local_service),
        Some("localservice") => {
            (Severity::Low, "This is the weakest built-in identity; only a local group of your own can have less.")
        }
        Some(_) => {
            (Severity::Low, r"Check what that local group may do on the node, or try `NT AUTHORITY\Local service`.")
        }
    }
}

pub(super) fn finding(graph: &ReleaseAnalysis, cluster: &Cluster, pod: &Pod) -> Option<Finding> {
    let switches = pod.deciding(HOST_PROCESS).map(|part| part.if_is(HOST_PROCESS, true));
    let users = pod.deciding(USER_NAME).map(|part| part.body.text(USER_NAME));
    let (switches, identities): (Vec<_>, Vec<_>) =
        switches.zip(users).filter_map(|(switch, user)| Some((switch?, user))).unzip();
    let (severity, advice) = identities.iter().map(|identity| rate(*identity)).max()?;
    let level = match pod.spec().body.flag(HOST_PROCESS) {
        Some(true) => "pod level".to_owned(),
        _ => format!("container level ({})", text::short_list(switches.iter().filter_map(|s| s.container.as_ref()), 3)),
    };
    let identities = identities
        .iter()
        .unique()
        .map(|name| name.map_or("an unstated identity".to_owned(), |name| format!("`{name}`")));
    let placement = Placement::of(cluster.release, pod);
    let place = placement
        .on_windows
        .as_ref()
        .map_or("nothing puts it on Windows".to_owned(), |source| format!("on Windows by {source}"));
    let namespace = pod.workload.namespace();
    let standard = match pod_security::demand(cluster, namespace, "enforce").map(|demand| demand.standard.level) {
        Some(pod_security::Level::Privileged) => "privileged".to_owned(),
        Some(level) => format!("{level}, which refuses it"),
        None => "not known, and must be privileged".to_owned(),
    };
    let message = format!(
        "{} runs on the node itself as {}. HostProcess: set at {level}. hostNetwork: {}. Placement: {}. \
         Pod Security level of {namespace}: {standard}. RBAC: {}.",
        pod.workload.object.id,
        text::and_list(identities),
        pod.spec().body["hostNetwork"] == true,
        [place].into_iter().chain(placement.build()).join(", "),
        reach(graph, &Account::of(pod.workload))?,
    );
    Some(at_fault(&CHECK, pod, switches.first()?, message).rated(severity).advising(advice))
}

/// What the account may do beyond what every account may.
fn reach(graph: &ReleaseAnalysis, account: &Account) -> Option<String> {
    let identity = graph.accounts.get(account)?;
    let own = identity.grants.iter().filter(|grant| grant.binding.object.owner != Owner::Kubernetes);
    let permissions = own.flat_map(|grant| grant.permissions()).collect();
    let danger =
        risks::worst_of(graph, identity, &permissions).map(|danger| format!(", which lets it {}", danger.risk.lets));
    Some(match &rbac::describe(&permissions)[..] {
        [] => format!("{account} has no grants of its own in the input"),
        rules => format!("{account} can {}{}", text::short_list(rules, 2), danger.unwrap_or_default()),
    })
}
