//! One subject's gains and losses as lines: the dangerous gains first, and a narrowed wildcard with what it keeps.

use std::cmp::Reverse;
use std::collections::BTreeSet;

use itertools::Itertools;

use super::wording::permissions;
use crate::analysis::{PermissionSet, ReleaseAnalysis};
use crate::diff::AccessChange;
use crate::finding::risks::Holder;
use crate::finding::{Severity, Subject};
use crate::rbac::{self, Grants, Permission};
use crate::text;

#[derive(Debug)]
pub struct Line {
    pub is_gain: bool,
    pub phrase: String,
    /// What a dangerous gain lets the subject do.
    pub danger: Option<&'static str>,
    /// What remains of a wildcard, as phrases.
    pub kept: Vec<String>,
}

impl Line {
    fn new(is_gain: bool, phrase: String) -> Self {
        Self { is_gain, phrase, danger: None, kept: Vec::new() }
    }

    /// The phrase, with its danger or what is kept.
    pub fn words(&self) -> String {
        match (self.danger, &self.kept[..]) {
            (Some(lets), _) => format!("{}, which lets it {lets}", self.phrase),
            (None, []) => self.phrase.clone(),
            (None, [one]) => format!("{}, but keeps {one}", self.phrase),
            (None, [first, second, rest @ ..]) => {
                let more = if rest.is_empty() {
                    String::new()
                } else {
                    format!("; and {}", text::count(rest.len(), "more rule"))
                };
                format!("{}, but keeps {first}; {second}{more}", self.phrase)
            }
        }
    }
}

/// `after` is the head in a variant that has the change, or None for a deleted chart.
pub fn lines(change: &AccessChange, after: Option<&ReleaseAnalysis>) -> Vec<Line> {
    let home = change.bound.as_ref().and_then(Subject::account).map(|account| account.namespace.as_str());
    let holder = after.map(|analysis| Holder::new(&analysis.release.catalog, &change.held, home));
    let gains = by_rule(&change.gained.permissions).map(|(phrase, permissions)| {
        let dangers = holder.iter().flat_map(|holder| holder.dangers_in(&permissions));
        let worst = dangers.filter(|danger| danger.is_grave()).min_by_key(|danger| Reverse(danger.severity));
        let is_everything = permissions.iter().any(|it| [&it.verb, &it.api_group, &it.resource] == ["*"; 3]);
        let danger = if is_everything { Some("do anything there") } else { worst.as_ref().map(|it| &*it.risk.lets) };
        (worst.map_or(Severity::Info, |danger| danger.severity), Line { danger, ..Line::new(true, phrase) })
    });
    let losses = by_rule(&change.lost.permissions)
        .map(|(phrase, lost)| Line { kept: kept(&lost, &change.held), ..Line::new(false, phrase) });
    let roles = |is_gain, roles: &[String]| {
        roles.iter().map(|role| Line::new(is_gain, format!("{role} (rules unknown)"))).collect_vec()
    };
    let gains = gains.sorted_by_key(|(severity, _)| Reverse(*severity)).map(|(_, line)| line);
    let all = roles(true, &change.gained.roles).into_iter().chain(gains);
    all.chain(roles(false, &change.lost.roles)).chain(losses).collect()
}

fn by_rule(permissions: &[Permission]) -> impl Iterator<Item = (String, BTreeSet<Permission>)> {
    let rules = rbac::compact(permissions).into_iter().flat_map(|(namespace, rules)| {
        rules.iter().map(|rule| rule.permissions(namespace.as_deref()).collect::<BTreeSet<_>>()).collect_vec()
    });
    rules.map(|permissions| (rbac::describe(&permissions).join("; "), permissions))
}

/// What the subject still holds of a wildcard that it loses.
fn kept(lost: &BTreeSet<Permission>, held: &Grants) -> Vec<String> {
    let wildcards = lost.iter().filter(|it| it.has_wildcard()).cloned().collect_vec();
    if wildcards.is_empty() {
        return Vec::new();
    }
    let wide: PermissionSet = wildcards.into_iter().collect();
    let kept: BTreeSet<_> = held.iter().flat_map(|grant| grant.permissions()).filter(|it| wide.covers(it)).collect();
    let phrases = rbac::describe(&kept);
    // The line has named the resources already.
    let is_only_verbs = phrases.len() == 1 && kept.iter().map(|it| it.with_verb("*")).collect::<BTreeSet<_>>() == *lost;
    if is_only_verbs { vec![permissions::verbs(&kept)] } else { phrases }
}
