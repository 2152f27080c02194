//! Lowers the findings that a check has marked as needed, or as unsure.

use super::{Occurrence, Reason};
use crate::finding::{Mitigation, RuleId, Severity};
use crate::needs::go::Strength;
use crate::rbac::Rule;

pub fn lower_by_evidence(found: &mut [Occurrence]) {
    for occurrence in found {
        let finding = occurrence.finding.clone();
        // A path goes down by one level, for one reason or for two.
        let one_level_down = if finding.rating() >= Severity::High { Severity::Medium } else { Severity::Low };
        let as_needed = if finding.rating() == Severity::Critical { Severity::Medium } else { Severity::Low };
        let is_retired = |(_, rule): &(_, Rule)| rule.resources == ["podsecuritypolicies"];
        if !finding.impact.lost.is_empty() && finding.impact.lost.iter().all(is_retired) {
            occurrence.lower(Reason::Retired, Severity::Low);
        }
        for mitigation in &finding.mitigations {
            match mitigation {
                Mitigation::UncertainRoute => occurrence.lower(Reason::UncertainRoute, one_level_down),
                Mitigation::Needed { .. } if finding.rule == RuleId::EscalationPath => {
                    occurrence.lower(Reason::Needed, one_level_down)
                }
                Mitigation::Needed { rest, .. } => occurrence.lower(Reason::Needed, as_needed.max(*rest)),
                Mitigation::FromSource(Strength::Hint) => occurrence.lower(Reason::ReadFromSource, Severity::Low),
                Mitigation::FromSource(_) => occurrence.lower(Reason::ReadFromSource, Severity::Medium),
                Mitigation::GuessedResource => occurrence.lower(Reason::GuessedResource, Severity::Medium),
                Mitigation::Inferred => occurrence.lower(Reason::Inferred, Severity::Medium),
                Mitigation::NotInInput(id) => occurrence.lower(Reason::NotInInput(id.clone()), Severity::Info),
                Mitigation::SuppliedAccount(_) => {}
            }
        }
    }
}

/// The user supplies such an account along with its grants, unless the chart evidently means to bind it and fails.
pub fn lower_for_supplied_accounts(found: &mut [Occurrence]) {
    for occurrence in found.iter_mut().filter(|occurrence| occurrence.fault.is_none()) {
        for mitigation in &occurrence.finding.clone().mitigations {
            if let Mitigation::SuppliedAccount(path) = mitigation {
                occurrence.lower(Reason::SuppliedAccount(path.clone()), Severity::Info);
            }
        }
    }
}
