//! Pods that opt out of user namespaces, or ask for one that cannot work.

use itertools::Itertools;

use super::PodReview;
use crate::admission::policies::{AdmissionRequest, Rule, hardening};
use crate::admission::user_namespace::{self, LAST_MAPPED_ID};
use crate::admission::{Fault, scc, windows};
use crate::finding::detail::{OptOut, PodAdmission};
use crate::finding::{Finding, RuleId, Severity};

pub fn opt_outs(review: &PodReview) -> Vec<Finding> {
    Vec::from_iter(opt_out(review))
}

fn is_about_host_users(rule: &&Rule) -> bool {
    hardening::checks(rule, "hostUsers", false)
        || hardening::added_if_absent(rule).iter().any(|it| it.name == "hostUsers")
}

fn opt_out(review: &PodReview) -> Option<Finding> {
    let PodReview { cluster, pod, .. } = review;
    let fault = pod.spec().if_is("/hostUsers", true).filter(|_| !windows::is_windows(cluster.release, pod))?;
    let request = AdmissionRequest::creating(pod, cluster.release);
    let rules = cluster.rules().iter().filter(is_about_host_users).collect_vec();
    let applying = rules.iter().filter(|rule| rule.applies_to(&request) == Some(true));
    let blocks = |rule: &Rule| rule.validates && rule.enforced.holds(&request) == Some(true);
    let (why, severity) = match applying.min_by_key(|rule| (!blocks(rule), rule.validates)) {
        Some(rule) if blocks(rule) => (OptOut::Enforced(rule.to_string()), Severity::High),
        Some(rule) if rule.validates => (OptOut::Audited(rule.to_string()), Severity::Medium),
        Some(rule) => (OptOut::Defaulted(rule.to_string()), Severity::Medium),
        None => {
            let is_excluded =
                |rule: &&Rule| [&rule.excluded, &rule.excepted].iter().any(|it| it.holds(&request) == Some(true));
            let label = user_namespace::opt_in_label(cluster, pod.workload.namespace());
            (OptOut::NamespaceLabel(label.filter(|_| !rules.iter().any(is_excluded))?.to_string()), Severity::Medium)
        }
    };
    let detail = PodAdmission::OptOut { why, host_namespaces: pod.host_namespaces() };
    review.finding(RuleId::UserNamespaceOptOut, severity, &[fault], detail)
}

pub fn conflicts(review: &PodReview) -> Vec<Finding> {
    Vec::from_iter(conflict(review))
}

fn conflict(review: &PodReview) -> Option<Finding> {
    let PodReview { cluster, pod, .. } = review;
    let finding = |severity, faults: &[Fault], detail: PodAdmission| {
        review.finding(RuleId::UserNamespaceConflict, severity, faults, detail)
    };
    let (rejected, unmapped) = (user_namespace::rejected(pod), user_namespace::unmapped_ids(pod));
    let setting = Vec::from_iter(pod.spec().if_is("/hostUsers", false));
    let is_injected = review.is_injected(&setting);
    if !rejected.is_empty() {
        let detail = PodAdmission::UserNamespaceRejected {
            faults: rejected.clone(),
            has_one: pod.has_user_namespace(),
            is_injected,
        };
        return finding(Severity::High, &rejected, detail);
    }
    if !unmapped.is_empty() {
        return finding(
            Severity::Medium,
            &unmapped,
            PodAdmission::UnmappedIds { faults: unmapped.clone(), is_injected },
        );
    }
    let chosen = (!setting.is_empty() && scc::judges(cluster, pod)).then(|| scc::selected(cluster, pod))??;
    scc::Applicant::new(cluster.release, pod).assigned_user(chosen).filter(|user| *user > LAST_MAPPED_ID)?;
    finding(Severity::Medium, &setting, PodAdmission::UserFromScc(chosen.name.to_owned()))
}
