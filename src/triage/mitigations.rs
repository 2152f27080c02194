//! Lowers the findings that a check has marked as needed, or as unsure.

use itertools::Itertools;

use super::{Occurrence, Reason};
use crate::finding::{Mitigation, RuleId, Severity};
use crate::manifest::Catalog;
use crate::needs::go::Strength;
use crate::rbac::Rule;

pub fn lower_by_evidence(catalog: &Catalog, found: &mut [Occurrence]) {
    for occurrence in found {
        let finding = occurrence.finding.clone();
        // A path goes down by one level, for one reason or for two.
        let one_level_down = if finding.rating() >= Severity::High { Severity::Medium } else { Severity::Low };
        let as_needed = if finding.rating() == Severity::Critical { Severity::Medium } else { Severity::Low };
        if !finding.impact.lost.is_empty() && finding.impact.lost.iter().all(|(_, rule)| is_retired(rule, catalog)) {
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

/// Whether the rule names only resources that Kubernetes has removed.
fn is_retired(rule: &Rule, catalog: &Catalog) -> bool {
    let has_been_removed = |plural: &String| {
        let known = rule.api_groups.iter().filter_map(|group| catalog.of_plural(group, plural));
        known.map(|resource| catalog.is_retired(resource)).all_equal_value() == Ok(true)
    };
    !rule.resources.is_empty() && rule.resources.iter().all(has_been_removed)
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
