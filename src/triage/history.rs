//! Raises the findings that a change is to blame for, whatever had lowered them.

use super::{Occurrence, Reason, guesses};
use crate::finding::Severity;
use crate::survey::Survey;

/// How a finding of the head relates to the base, under the same values.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum History {
    Existing,
    New,
    /// A need that the base meets and the head does not.
    Regression,
    /// A call that the base's Go source does not make, and the head does not grant.
    NewCall,
    /// A new grant, for a need that is new too.
    NewWithItsNeed,
    /// The chart suggests a need of an account that the base has, and that showed no such sign there.
    NewEvidence,
}

pub fn raise(found: &mut [Occurrence], survey: &Survey) {
    for occurrence in found.iter_mut().filter(|it| guesses::doubt(&survey.runs[it.run], it).is_none()) {
        let adjustments = occurrence.adjustments();
        match occurrence.history {
            Some(History::Regression) if !adjustments.iter().any(|it| it.reason.defers_to_another()) => {
                occurrence.adjust(Reason::Regression, occurrence.severity().max(Severity::High));
            }
            // What else has lowered it holds for a new call as well.
            Some(History::NewCall) if occurrence.severity() == Severity::Medium => {
                occurrence.adjust(Reason::NewCall, Severity::High)
            }
            Some(History::NewWithItsNeed) => {
                if let Some(needed) = adjustments.iter().find(|it| it.reason == Reason::Needed) {
                    occurrence.adjust(Reason::NewNeed, needed.from);
                }
            }
            Some(History::NewEvidence) if adjustments.iter().all(|it| it.reason == Reason::Inferred) => {
                occurrence.adjust(Reason::NewEvidence, occurrence.finding.rating());
            }
            _ => {}
        }
    }
}
