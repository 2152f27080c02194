//! What a change takes out of sight without repairing it.

use std::cmp::Reverse;

use itertools::Itertools;

use super::remains::Remains;
use crate::audit::Audit;
use crate::finding::{RuleId, Severity};
use crate::triage::{Merged, Occurrence};

pub enum Hidden {
    /// A new finding that any suppression hides, or an old one that a new suppression hides.
    Suppressed(Box<Merged>),
    /// The old config finds this in the new chart, and the new config does not.
    NoLongerFound(Occurrence),
    /// The new config rates this lower than the old one.
    Lowered(Occurrence, Severity),
    /// The names of declared variants that the head drops.
    LostVariants(Vec<String>),
    OnlyInLostVariants(Occurrence),
}

pub fn suppressed(head: &Audit, at_base: Option<&Remains>) -> Vec<Hidden> {
    let was_hidden =
        |merged: &Merged| at_base.iter().flat_map(|base| base.of(merged)).any(|it| it.suppressed().is_some());
    let hidden = head.findings.iter().filter(|merged| merged.suppressed().is_some());
    hidden
        .filter(|merged| merged.lead().is_new() || !was_hidden(merged))
        .map(|merged| Hidden::Suppressed(Box::new(merged.clone())))
        .collect()
}

/// `as_before` is the head's chart under the base's config.
pub fn lowered(as_before: &Audit, head: &Audit) -> Vec<Hidden> {
    let now = Remains::new(head, &as_before.survey);
    let hidden = |merged: &Merged| match now.of(merged).iter().map(|now| now.severity()).max() {
        None => Some(Hidden::NoLongerFound(merged.lead().clone())),
        Some(severity) => (severity < merged.severity()).then(|| Hidden::Lowered(merged.lead().clone(), severity)),
    };
    let reported = as_before.findings.iter().filter(|merged| merged.suppressed().is_none());
    let reported =
        reported.filter(|merged| merged.severity() > Severity::Info && merged.key.rule != RuleId::StaleSuppression);
    reported.sorted_by_key(|merged| Reverse(merged.severity())).filter_map(hidden).collect()
}
