//! What the Go source shows: calls that lack a grant, and the use of grants.

use std::cmp::Reverse;
use std::collections::BTreeSet;

use itertools::Itertools;

use super::{Wording, grant_fix, permissions};
use crate::analysis::{Identity, ReleaseAnalysis};
use crate::finding::{Cause, Finding, RuleId};
use crate::needs::go::UNKNOWN_GROUP;
use crate::needs::{Need, Refusal};
use crate::rbac::{self, Permission};
use crate::report::AccountEntry;
use crate::text;

pub(super) fn is_missing_call(finding: &Finding) -> bool {
    finding.rule == RuleId::MissingPermission
        && finding.source_strength().is_some()
        && finding.cause != Cause::HookOrder
}

fn identity_of<'a>(finding: &Finding, analysis: &'a ReleaseAnalysis) -> Option<&'a Identity> {
    analysis.accounts.get(finding.account()?)
}

/// The needs from source that pass a test, with the best evidence first.
fn needs_where(identity: &Identity, is_wanted: impl Fn(&Permission) -> bool) -> Vec<&Need> {
    let needs = identity.needs().filter(|need| need.source_strength().is_some() && is_wanted(&need.permission));
    needs.sorted_by_key(|need| (Reverse(need.source_strength()), need.refusal == Refusal::Tolerated)).collect()
}

pub(super) fn missing(finding: &Finding, analysis: &ReleaseAnalysis) -> Wording {
    let lacked = &finding.permissions;
    let wording = Wording::new(
        format!("cannot {}", permissions::in_brief(lacked)),
        format!("{} cannot {}.", finding.subject, permissions::in_full(lacked)),
    );
    let Some(identity) = identity_of(finding, analysis) else { return wording };
    let needs = needs_where(identity, |permission| lacked.contains(permission));
    let purposes = text::and_list(needs.iter().map(|need| &need.purpose).unique().take(2));
    let asker = needs.first().and_then(|need| need.asker.strip_prefix("the ")).unwrap_or_default();
    let has_no_group = lacked.iter().any(|permission| permission.api_group == UNKNOWN_GROUP);
    let mut fix = grant_fix::granting(analysis, identity, lacked);
    if let Ok(resource) = lacked.iter().map(Permission::qualified_resource).all_equal_value() {
        fix.advice = format!("{} Or, if that code never runs, suppress `permission: '* {resource}'`.", fix.advice);
    }
    Wording { fix, ..wording }
        .and(format!("The {asker} needs this {purposes}."))
        .and_any(has_no_group.then_some("The source does not name the API group."))
}

/// Where the code uses a dangerous grant, or that it does not. None for an account that runs no Go that we read.
pub(super) fn use_of(finding: &Finding, analysis: &ReleaseAnalysis) -> Option<String> {
    let identity = identity_of(finding, analysis).filter(|identity| identity.programs().next().is_some())?;
    let rules = rbac::compact(&finding.permissions).into_values().flatten().collect_vec();
    let needs = needs_where(identity, |permission| rules.iter().any(|rule| rule.reaches(permission)));
    let (calls, hints): (Vec<&Need>, Vec<_>) = needs.into_iter().partition(|need| need.has_call_site());
    let Some(first) = calls.first() else {
        let hint = hints.first().map(|need| format!(", which needs it only {}", need.purpose)).unwrap_or_default();
        let is_open = identity.gaps_beside_source().next().is_some();
        let doubt = if is_open { " Not all of the account's calls are known." } else { "" };
        return Some(format!("No call was found in the Go source{hint}.{doubt}"));
    };
    let used: BTreeSet<_> = calls.iter().map(|need| need.permission.clone()).collect();
    let resources = text::short_list(used.iter().map(|it| &it.resource).unique(), 2);
    Some(format!("The Go source uses {} on {resources} ({}).", permissions::verbs(&used), first.location))
}

pub(super) fn uncalled(finding: &Finding) -> Wording {
    let resources = text::short_list(finding.permissions.iter().map(Permission::qualified_resource).unique(), 4);
    Wording::new(
        format!("never calls {resources}"),
        format!("{} has a rule for {resources}, but no call was found in the Go source.", finding.subject),
    )
    .advising("Take them out of the rule, unless a library or another user of the account needs them.")
}

/// A wrong match would make every finding on the account wrong, so the report shows each.
pub fn matched_programs(accounts: &[AccountEntry]) -> Option<String> {
    let clause = |entry: &AccountEntry| {
        format!("{} runs {}", entry.account, text::and_list(entry.programs.iter().map(|it| it.command()).unique()))
    };
    let clauses = accounts.iter().filter(|entry| !entry.programs.is_empty()).map(clause).join("; ");
    (!clauses.is_empty()).then(|| format!("Read from Go source: {clauses}"))
}
