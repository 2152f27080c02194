//! Pods that the Pod Security level of their namespace refuses.

use super::PodReview;
use crate::admission::{pod_security, windows};
use crate::finding::detail::PodAdmission;
use crate::finding::{Finding, RuleId, Severity};

pub fn findings(review: &PodReview) -> Vec<Finding> {
    Vec::from_iter(["enforce", "warn", "audit"].into_iter().find_map(|mode| in_mode(review, mode)))
}

fn in_mode(review: &PodReview, mode: &'static str) -> Option<Finding> {
    let PodReview { cluster, pod, .. } = review;
    let demand = pod_security::demand(cluster, pod.workload.namespace(), mode)?;
    let (controls, faults): (Vec<_>, Vec<_>) = pod_security::violations(pod, demand.standard).into_iter().unzip();
    let faults = faults.concat();
    let detail = PodAdmission::PodSecurity {
        mode,
        demand,
        faults: faults.clone(),
        controls,
        is_windows: windows::is_windows(cluster.release, pod),
        has_user_namespace: pod.has_user_namespace(),
    };
    review.finding(RuleId::PodSecurity, if mode == "enforce" { Severity::High } else { Severity::Low }, &faults, detail)
}
