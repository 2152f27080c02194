//! Whether a change is to blame for what the Go source needs and the chart does not grant.

use std::collections::BTreeSet;

use itertools::Itertools;

use super::AccessChange;
use crate::analysis::Identity;
use crate::needs::go::{Strength, UNKNOWN_GROUP};
use crate::needs::{Need, Refusal};
use crate::rbac::{self, Permission};
use crate::survey::Survey;
use crate::text;
use crate::triage::History;

/// `base` is the account at the base, under the same values.
pub fn history(base: Option<&Identity>, lacked: &BTreeSet<Permission>, strength: Strength) -> History {
    // With no source to compare, every old warning would pass for a new call.
    let Some(base) = base.filter(|base| base.programs().next().is_some()) else { return History::New };
    let unmet = base.usages.iter().flat_map(|usage| base.unmet(usage)).map(|(need, _)| need).collect_vec();
    let was_as_sure =
        |need: &Need| strength < Strength::BehindFlag || need.source_strength().is_none_or(|it| it >= strength);
    let was_lacked = |it: &&Permission| unmet.iter().any(|need| is_about(need, it) && was_as_sure(need));
    let was_met = |it: &&Permission| {
        let is_met = |need: &Need| need.refusal != Refusal::Tolerated && need.is_met(&base.grants);
        base.needs().any(|need| is_about(need, it) && is_met(need))
    };
    match &lacked.iter().filter(|it| !was_lacked(it)).collect_vec()[..] {
        [] => History::Existing,
        // Markers drift, so a chart may drop what only a marker asks for.
        _ if strength < Strength::BehindFlag => History::New,
        fresh if fresh.iter().any(was_met) => History::Regression,
        _ => History::NewCall,
    }
}

/// A note on the lost permissions that a call of an unknown kind may be the one to need.
pub fn doubt_about(change: &AccessChange, head: &Survey) -> Option<String> {
    let identity = head.runs[change.runs[0]].analysis()?.accounts.get(change.bound.as_ref()?.account()?)?;
    identity.gaps().find_map(|gap| {
        let may_need = |it: &&Permission| gap.verbs.iter().any(|verb| *verb == it.verb || it.verb == "*");
        let lost: BTreeSet<_> = change.lost.permissions.iter().filter(may_need).cloned().collect();
        let (subject, phrases) = (&change.subject, text::short_list(rbac::describe(&lost), 2));
        (!lost.is_empty())
            .then(|| format!("{subject} may still need to {phrases}: at {}, {}.", gap.location, gap.reason))
    })
}

/// The namespace of such a need follows the grants, and its group may be known on one side only.
fn is_about(need: &Need, permission: &Permission) -> bool {
    let known = &need.permission;
    let is_group_open = need.guessed || permission.api_group == UNKNOWN_GROUP;
    (&known.verb, &known.resource) == (&permission.verb, &permission.resource)
        && (is_group_open || known.api_group == permission.api_group)
}
