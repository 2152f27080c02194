//! Suppressions that are of no use.

use super::Wording;
use crate::finding::detail::Stale;
use crate::text;

pub(super) fn of(detail: &Stale) -> Wording {
    let quoted = |reason: &str| format!("suppression \"{}\"", text::one_line(reason.trim()));
    match detail {
        Stale::Expired { reason, last_day } => Wording::new(
            format!("the {} has expired", quoted(reason)),
            format!("The {} expired on {last_day}.", quoted(reason)),
        ),
        Stale::Unmatched { reason } => Wording::new(
            format!("the {} matches nothing", quoted(reason)),
            format!("The {} is stale: it matches no finding.", quoted(reason)),
        ),
        Stale::Malformed(problem) => Wording::new(
            format!("an annotation hides nothing: {problem}"),
            format!("The helm-rbac/suppress annotation hides nothing: {problem}."),
        )
        .advising("Write it as \"{rule: RULE, reason: WHY}\"."),
    }
}
