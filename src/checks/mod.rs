//! The rules, in one table that feeds the run, the rule listing, the docs and SARIF.

mod admission;
mod excess;
mod finding;
mod least_privilege;
mod missing;
pub mod upgrade;
mod wiring;

pub use excess::risks;
pub use finding::{Finding, Fix, Severity};
pub use least_privilege::paths;

use crate::analysis::ReleaseAnalysis;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Family {
    /// Ends in a 403.
    Refusal,
    Upgrade,
    Excess,
    Admission,
    /// About the audit's own config.
    Config,
}

/// What a check looks at.
#[derive(Clone, Copy, Debug)]
pub enum Run {
    Variant(fn(&ReleaseAnalysis) -> Vec<Finding>),
    /// Every variant that rendered. Each finding comes with the index of a variant that shows it.
    Matrix(fn(&[&ReleaseAnalysis]) -> Vec<(usize, Finding)>),
    /// Another check, or the audit itself, reports under this id.
    Elsewhere,
}

#[derive(Debug)]
pub struct Check {
    pub id: &'static str,
    pub family: Family,
    /// The usual severity. A finding may be rated otherwise.
    pub severity: Severity,
    /// One line, in lower case with no full stop.
    pub summary: &'static str,
    /// A paragraph of Markdown: what is detected, why it matters, and what is left alone.
    pub explanation: &'static str,
    /// The fix, for a finding that has no more exact one.
    pub remedy: &'static str,
    pub run: Run,
}

pub const STALE_SUPPRESSION: Check = Check {
    id: "stale-suppression",
    family: Family::Config,
    severity: Severity::Medium,
    summary: "a suppression has expired, has no reason, or matches nothing",
    explanation: "A suppression that matches nothing would hide a later finding that nobody has reviewed. One that has \
        expired, or an annotation with no reason, hides nothing, so its finding is reported again.",
    remedy: "Remove the suppression, or review it and renew it.",
    run: Run::Elsewhere,
};

pub fn all() -> impl Iterator<Item = &'static Check> {
    let families: [&[Check]; 7] = [
        missing::CHECKS,
        wiring::CHECKS,
        upgrade::CHECKS,
        excess::CHECKS,
        least_privilege::CHECKS,
        admission::CHECKS,
        &[STALE_SUPPRESSION],
    ];
    families.into_iter().flatten()
}

pub fn by_id(id: &str) -> Option<&'static Check> {
    all().find(|check| check.id == id)
}

/// Words the mistake in an id that [`by_id`] does not know.
pub fn no_such_rule(id: &str) -> String {
    let guess = crate::text::nearest(id, all().map(|check| check.id)).map(|near| format!("; did you mean `{near}`?"));
    format!("there is no rule `{id}`{}", guess.unwrap_or_default())
}

pub fn on_variant(analysis: &ReleaseAnalysis) -> Vec<Finding> {
    all().flat_map(|check| if let Run::Variant(run) = check.run { run(analysis) } else { Vec::new() }).collect()
}

pub fn on_matrix(analyses: &[&ReleaseAnalysis]) -> Vec<(usize, Finding)> {
    all().flat_map(|check| if let Run::Matrix(run) = check.run { run(analyses) } else { Vec::new() }).collect()
}
