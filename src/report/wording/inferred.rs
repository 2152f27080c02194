//! Missing permissions that the chart itself gives away.

use super::{Wording, brief, grant_fix, permissions};
use crate::analysis::ReleaseAnalysis;
use crate::finding::Finding;
use crate::finding::detail::{Inferred, Sign};
use crate::text;

pub(super) fn of(detail: &Inferred, finding: &Finding, analysis: &ReleaseAnalysis) -> Wording {
    let lacked = &finding.permissions;
    let wording = Wording::new(
        format!("cannot {}", permissions::in_brief(lacked)),
        format!("{} cannot {}.", finding.subject, permissions::in_full(lacked)),
    );
    let wording = wording.and(evidence(detail));
    match finding.account().and_then(|account| analysis.accounts.get(account)) {
        Some(identity) => Wording { fix: grant_fix::granting(analysis, identity, lacked), ..wording },
        None => wording,
    }
}

fn evidence(Inferred { workload, sign }: &Inferred) -> String {
    let workload = brief(workload);
    match sign {
        Sign::UnreadCrd { sibling } => format!(
            "The chart ships the CRD and lets no account read it, while {workload} reconciles {sibling} of the same group."
        ),
        Sign::CrdReadInOtherMode => format!(
            "The chart ships the CRD and lets no account read it. With other values, {workload} runs the same way and may."
        ),
        Sign::WatchedNamespace { setting, namespaces } => format!(
            "In {workload}, {setting} names {}, but the account holds this only in other namespaces.",
            text::short_list(namespaces, 3)
        ),
        Sign::ConfinedBy(values) => format!(
            "With another value of {}, {workload} does the same work and holds this cluster-wide.",
            text::short_list(values, 3)
        ),
        Sign::OwnerReference { owned } => format!(
            "{workload} reconciles the kind and may create {owned}. OpenShift refuses those if they name their owner \
             with blockOwnerDeletion, as controller libraries do."
        ),
    }
}
