//! One row of evidence for each workload that runs directly on a Windows node.

use itertools::Itertools;

use super::PodReview;
use crate::admission::pod_security;
use crate::admission::windows::{HOST_PROCESS, Placement, USER_NAME};
use crate::finding::detail::{HostProcess, WindowsAdmission};
use crate::finding::{Finding, RuleId, Severity};
use crate::manifest::Json;

fn plain(identity: &str) -> String {
    identity.to_lowercase().replace(' ', "").trim_start_matches(r"ntauthority\").to_owned()
}

fn rate(identity: Option<&str>) -> Severity {
    match identity {
        Some("system" | "localsystem" | "administrators") => Severity::High,
        Some("networkservice") | None => Severity::Medium,
        Some(_) => Severity::Low,
    }
}

pub fn findings(review: &PodReview) -> Vec<Finding> {
    let PodReview { cluster, pod, .. } = review;
    let switches = pod.deciding(HOST_PROCESS).map(|part| part.if_is(HOST_PROCESS, true));
    let users = pod.deciding(USER_NAME).map(|part| part.body.text(USER_NAME));
    let (switches, identities): (Vec<_>, Vec<_>) =
        switches.zip(users).filter_map(|(switch, user)| Some((switch?, user))).unzip();
    let Some(strongest) = identities.iter().map(|name| name.map(plain)).max_by_key(|name| rate(name.as_deref())) else {
        return Vec::new();
    };
    let (severity, placement) = (rate(strongest.as_deref()), Placement::of(cluster.release, pod));
    let is_for_pod = pod.spec().body.flag(HOST_PROCESS) == Some(true);
    let detail = HostProcess {
        identities: identities.iter().unique().map(|name| name.map(str::to_owned)).collect(),
        strongest,
        containers: switches.iter().filter(|_| !is_for_pod).filter_map(|switch| switch.container.clone()).collect(),
        has_host_network: pod.spec().body["hostNetwork"] == true,
        build: placement.build(),
        on_windows: placement.on_windows,
        enforced: pod_security::demand(cluster, pod.workload.namespace(), "enforce"),
    };
    Vec::from_iter(review.finding(RuleId::HostProcess, severity, &switches, WindowsAdmission::HostProcess(detail)))
}
