//! Windows pods that land on the wrong node, or that the API server rejects.

use super::PodReview;
use crate::admission::Fault;
use crate::admission::windows::{self, Placement};
use crate::finding::detail::{Misplacement, WindowsAdmission};
use crate::finding::{Finding, Mitigation, RuleId, Severity};
use crate::manifest::{Json, ObjectRef};

pub fn misplacements(review: &PodReview) -> Vec<Finding> {
    Vec::from_iter(misplacement(review))
}

fn misplacement(review: &PodReview) -> Option<Finding> {
    let (pod, spec) = (&review.pod, review.pod.spec());
    let placement = Placement::of(review.cluster.release, pod);
    let finding = |severity, sign: Fault, problem| {
        let detail = WindowsAdmission::Placement { sign: sign.clone(), problem, build: placement.build() };
        review.finding(RuleId::WindowsPlacement, severity, &[sign], detail)
    };
    if let Some(linux) = spec.if_is("/os/name", "linux") {
        return finding(Severity::High, linux, Misplacement::LinuxOnWindows(placement.on_windows.clone()?));
    }
    let (sign, severity) = match windows::proof(pod) {
        Some(proof) => (proof, Severity::High),
        None => {
            let hint = windows::hint(pod).filter(|_| placement.off_windows.is_none())?;
            let severity = if hint.pointer.ends_with(windows::gmsa::NAME) { Severity::Medium } else { Severity::Low };
            (hint, severity)
        }
    };
    if let Some(source) = &placement.off_windows {
        return finding(severity, sign, Misplacement::KeptOffWindows(source.clone()));
    }
    if placement.on_windows.is_some() || spec.body.text("/nodeName").is_some() {
        return None;
    }
    let class = placement.unseen_runtime_class.clone();
    let class = class.map(|name| ObjectRef { kind: "RuntimeClass".to_owned(), namespace: None, name });
    let mut labels = spec.body.entries("/nodeSelector").filter(|_| class.is_none());
    let pool_label =
        labels.find(|(key, value)| format!("{key}{value}").to_lowercase().contains("win")).map(|(key, _)| key.clone());
    let severity = if pool_label.is_some() { Severity::Low } else { severity };
    Some(
        finding(severity, sign, Misplacement::Unplaced { pool_label })?
            .mitigated_by(class.clone().map(Mitigation::NotInInput)),
    )
}

pub fn invalid_fields(review: &PodReview) -> Vec<Finding> {
    let rejected = windows::rejected(&review.pod);
    let (severity, faults, detail) = if rejected.is_empty() {
        let refused = windows::administrator_as_non_root(&review.pod);
        (Severity::Medium, refused.clone(), WindowsAdmission::AdministratorAsNonRoot(refused))
    } else {
        let is_injected = review.is_injected(&rejected);
        (Severity::High, rejected.clone(), WindowsAdmission::Rejected { faults: rejected, is_injected })
    };
    Vec::from_iter(review.finding(RuleId::WindowsInvalidField, severity, &faults, detail))
}
