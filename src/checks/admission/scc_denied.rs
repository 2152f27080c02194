//! Pods that fit no SCC which their account may use.

use super::PodReview;
use crate::admission::scc::{self, Applicant, Constraint};
use crate::admission::{Cluster, Fault, Pod, windows};
use crate::analysis::ReleaseAnalysis;
use crate::finding::detail::{SccAdmission, SccRefusal};
use crate::finding::{Finding, Mitigation, RuleId, Severity};
use crate::manifest::{ObjectRef, pointer_token};
use crate::rbac::{Account, Grants};
use crate::text;

pub fn findings(review: &PodReview) -> Vec<Finding> {
    // SCC admission runs before the mutating policies, so it sees the pod as the chart writes it.
    Vec::from_iter(finding(&PodReview { pod: Pod::of(review.pod.workload), ..*review }))
}

fn finding(review: &PodReview) -> Option<Finding> {
    let PodReview { analysis, cluster, pod } = review;
    if !scc::judges(cluster, pod) || scc::selected(cluster, pod).is_some() {
        return None;
    }
    let account = Account::of(pod.workload);
    let grants = &analysis.accounts.get(&account)?.grants;
    let applicant = Applicant::new(cluster.release, pod);
    let narrowest = cluster.constraints().iter().find(|scc| applicant.fits(scc));
    // A pod that fits the SCC which it insists on lacks only the grant.
    let wanted = scc::fitting(cluster, pod).first().copied().or(narrowest);
    let lacking =
        wanted.filter(|scc| !scc.is_usable_by(&account, grants)).map(|scc| scc::use_of(scc.name, &account.namespace));
    let refuses_only_seccomp =
        |scc: &&Constraint| applicant.faults(scc).iter().all(|fault| fault.pointer.contains("/seccompProfile"));
    let lesser = cluster.constraints().iter().find(refuses_only_seccomp);
    let refusal = SccRefusal {
        narrowest: narrowest.map(|scc| scc.name.to_owned()),
        wanted: wanted.map(|scc| (scc.name.to_owned(), scc.powers().into_iter().collect())),
        without_seccomp: lesser
            .filter(|scc| wanted.is_some_and(|it| scc.is_narrower_than(it)))
            .map(|scc| scc.name.to_owned()),
        is_windows: windows::is_windows(cluster.release, pod),
        ..refusal(cluster, pod, &applicant, grants)
    };
    let pin = format!("/metadata/annotations/{}", pointer_token(scc::PIN));
    let faults = match &refusal.refused_by {
        Some((_, faults)) => faults.clone(),
        None if refusal.pin.is_some() => vec![Fault { pointer: pin, container: None, what: String::new() }],
        None => vec![pod.spec().fault("/containers", "")],
    };
    // The SCCs of whoever creates a bare Pod count too.
    let severity = if pod.workload.object.is("", "Pod") { Severity::Medium } else { Severity::High };
    let finding = review.finding(RuleId::SccDenied, severity, &faults, SccAdmission::Denied(refusal))?;
    Some(finding.about(lacking).mitigated_by(unseen(analysis, cluster, pod, grants).map(Mitigation::NotInInput)))
}

/// An SCC or a role that may admit the pod, and that the input does not have.
fn unseen(analysis: &ReleaseAnalysis, cluster: &Cluster, pod: &Pod, grants: &Grants) -> Option<ObjectRef> {
    let account = Account::of(pod.workload);
    let constraints = scc::unseen(cluster, pod, grants).into_iter();
    let constraints =
        constraints.map(|name| ObjectRef { kind: "SCC".to_owned(), namespace: None, name: name.to_string() });
    let bindings = analysis.policy.bindings_reaching(&account);
    let in_reach = bindings.filter(|binding| binding.namespace().is_none_or(|name| name == account.namespace));
    constraints.chain(in_reach.map(|binding| binding.role.clone()).filter(|role| analysis.is_outside_role(role))).next()
}

fn refusal(cluster: &Cluster, pod: &Pod, applicant: &Applicant, grants: &Grants) -> SccRefusal {
    let account = Account::of(pod.workload);
    let refuses =
        |scc: &Constraint| Some((scc.name.to_owned(), applicant.faults(scc))).filter(|(_, faults)| !faults.is_empty());
    let Some(name) = scc::pin(pod) else {
        let usable = cluster.constraints().iter().filter(|scc| scc.is_usable_by(&account, grants));
        let nearest = usable.min_by_key(|scc| {
            (
                scc.requires_user_namespace() != pod.has_user_namespace(),
                scc.object.is_none(),
                applicant.faults(scc).len(),
            )
        });
        return SccRefusal { refused_by: nearest.and_then(refuses), ..SccRefusal::default() };
    };
    let pinned = cluster.constraints().iter().find(|scc| scc.name == name);
    SccRefusal {
        pin: Some(name.to_owned()),
        pin_is_unknown: pinned.is_none(),
        pin_is_usable: pinned.is_some_and(|scc| scc.is_usable_by(&account, grants)),
        pin_meant: text::nearest(name, cluster.constraints().iter().map(|scc| scc.name)).map(str::to_owned),
        refused_by: pinned.and_then(refuses),
        ..SccRefusal::default()
    }
}
