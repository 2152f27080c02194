//! Keeps what exploration made up from failing a chart. Excess is not lowered: it is the same under a user's values.

use super::{History, Occurrence, Reason};
use crate::analysis::ReleaseAnalysis;
use crate::finding::detail::Wiring;
use crate::finding::{Detail, Family, Finding, RuleId, Severity};
use crate::manifest::Json;
use crate::matrix::{ClusterGuess, Guesses};
use crate::survey::Run;

/// Every cluster of its version has a built-in API, so what breaks without one is dropped.
pub fn lower(run: &Run, found: &mut Vec<Occurrence>) {
    let lacks_built_in_api = run.variant.guesses.cluster == Some(ClusterGuess::LacksApi);
    found.retain(|occurrence| !lacks_built_in_api || doubt(run, occurrence).is_none());
    for occurrence in found {
        if let Some((reason, most)) = doubt(run, occurrence) {
            occurrence.lower(reason, most);
        }
    }
}

/// Why a guess may be to blame for the finding, with the most severity that it then keeps.
pub fn doubt(run: &Run, occurrence: &Occurrence) -> Option<(Reason, Severity)> {
    let (guesses, analysis) = (&run.variant.guesses, run.analysis()?);
    let mut causes = [&occurrence.finding].into_iter().chain(&occurrence.fault);
    // Lookups find the release's own objects on its first upgrade, so what a change takes away then is no guess.
    let surest = (occurrence.history == Some(History::Regression)).then_some(ClusterGuess::HasObjects);
    match occurrence.finding.rule.family() {
        Family::Excess | Family::Config => None,
        _ if guesses.cluster > surest => Some((Reason::MadeUpCluster, Severity::Low)),
        _ if causes.clone().any(|it| is_about_a_guess(it, guesses)) => Some((Reason::MadeUpValue, Severity::Info)),
        _ if causes.any(|it| may_follow_from_a_guess(it, guesses, analysis)) => {
            Some((Reason::MadeUpValue, Severity::Medium))
        }
        _ => None,
    }
}

/// A user would have named a role, an account or a resource that exists.
fn is_about_a_guess(finding: &Finding, guesses: &Guesses) -> bool {
    let is_guess = |text: &str| guesses.words.iter().any(|word| word == text);
    let wiring = if let Detail::Wiring(wiring) = &finding.detail { Some(&**wiring) } else { None };
    match wiring {
        Some(Wiring::OutsideRole(role) | Wiring::AbsentRole { role, .. }) => is_guess(&role.name),
        Some(Wiring::AbsentSubject { problem, .. }) => problem.names().into_iter().any(is_guess),
        Some(Wiring::AbsentAccount { meant: None, .. }) => finding.account().is_some_and(|it| is_guess(&it.name)),
        _ => {
            let permissions = &finding.permissions;
            !permissions.is_empty() && permissions.iter().all(|it| is_guess(&it.resource) || is_guess(&it.verb))
        }
    }
}

/// The object that is refused, or the place that is out of reach, holds something of ours.
fn may_follow_from_a_guess(finding: &Finding, guesses: &Guesses, analysis: &ReleaseAnalysis) -> bool {
    let has_guess = |text: &str| guesses.words.iter().any(|word| text.contains(word));
    let object = finding.object.as_ref().and_then(|id| analysis.release.get(id));
    match finding.rule {
        RuleId::MissingPermission => {
            let mut places = finding.permissions.iter().map(|it| it.namespace.iter().chain(&it.name));
            !finding.permissions.is_empty() && places.all(|mut names| names.any(|name| guesses.words.contains(name)))
        }
        RuleId::InvalidRbac => guesses.entries || object.is_some_and(|it| it.body().any_text(&has_guess)),
        RuleId::DuplicateObject => finding.object.as_ref().is_some_and(|id| has_guess(&id.name)),
        rule => guesses.entries && rule.family() == Family::Admission,
    }
}
