//! Permissions and tokens that a workload lacks.

use super::{Wording, brief, grant_fix, hooks, object_names, permissions};
use crate::analysis::ReleaseAnalysis;
use crate::finding::Finding;
use crate::finding::detail::Missing;
use crate::manifest::ObjectRef;
use crate::needs::{Need, Purpose, Refusal};
use crate::text;

pub(super) fn of(detail: &Missing, finding: &Finding, analysis: &ReleaseAnalysis) -> Wording {
    match detail {
        Missing::Token { asker } => {
            let (id, name) = object_names(finding);
            Wording::new(
                format!("{name} calls the API with no token"),
                format!("{id} runs {asker}, which calls the API, but no token is mounted, so every call fails."),
            )
        }
        Missing::Permission { need, workload, purposes, other_askers, too_late } => {
            let lacked = &finding.permissions;
            let wording = Wording::new(
                format!("cannot {}", permissions::in_brief(lacked)),
                format!("{} cannot {}.", finding.subject, permissions::in_full(lacked)),
            );
            let wording = wording.and(who_asks(need, workload.as_ref(), purposes, other_askers));
            match (too_late.first(), finding.account().and_then(|account| analysis.accounts.get(account))) {
                (Some(absence), _) => wording
                    .and(format!("The chart grants it, but {}.", hooks::why_absent(absence)))
                    .advising(hooks::remedy(too_late)),
                (None, Some(identity)) => Wording { fix: grant_fix::granting(analysis, identity, lacked), ..wording },
                (None, None) => wording,
            }
        }
    }
}

fn who_asks(need: &Need, workload: Option<&ObjectRef>, purposes: &[Purpose], others: &[String]) -> String {
    let asker = match workload {
        Some(id) => format!("In {}, {}", brief(id), need.asker),
        None => need.asker.strip_prefix("the ").map_or(need.asker.clone(), |noun| format!("The {noun}")),
    };
    let outcome = match need.refusal {
        Refusal::Stalls => "keeps retrying, and hangs or times out",
        Refusal::Silent => "carries on as if the call had worked",
        _ => "fails",
    };
    let purposes = text::and_list(purposes.iter().take(2));
    if others.is_empty() {
        format!("{asker} needs this {purposes}. When refused, it {outcome}.")
    } else {
        let others = text::short_list(others, 2);
        format!("{asker} needs some of this {purposes}. When refused, it {outcome}. The rest is for {others}.")
    }
}
