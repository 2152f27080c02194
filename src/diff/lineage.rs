//! Tells which findings of two audits are the same trouble, though lines, files and the names of roles change.

use std::collections::{HashMap, HashSet};
use std::sync::LazyLock;

use itertools::Itertools;
use regex::Regex;

use super::variants::Shared;
use crate::audit::{Audit, Merged, Survey};
use crate::checks::Finding;
use crate::manifest::ObjectRef;
use crate::rbac::{Account, Permission};
use crate::text;

/// Triggers, places, counts and versions, which change while the trouble stays.
static INCIDENTAL: LazyLock<Regex> =
    LazyLock::new(|| text::pattern(r"This is opt-in: .*|\S+\.\w+:\d+|(^|[\s:(])v?\d+(\.\d+)*\b"));

const GRANT_RULES: [&str; 5] = ["cluster-admin", "wildcard-grant", "secret-read", "escalate-or-bind", "risky-grant"];

/// The findings of one audit, to be looked up by those of another.
pub struct Lineage<'a> {
    survey: &'a Survey,
    by_holder: HashMap<(&'static str, Option<Account>), Vec<&'a Merged>>,
    objects: [HashSet<&'a ObjectRef>; 2],
    /// The names that only one of the two audits has objects of.
    changed_names: HashSet<&'a str>,
}

fn objects(audit: &Audit) -> HashSet<&ObjectRef> {
    let analyses = audit.survey.runs.iter().filter_map(|run| run.analysis());
    analyses.flat_map(|analysis| &analysis.release.objects).map(|object| &object.id).collect()
}

impl<'a> Lineage<'a> {
    pub fn new(own: &'a Audit, other: &'a Audit) -> Self {
        let objects = [objects(own), objects(other)];
        let [ours, theirs] = objects.each_ref().map(|ids| ids.iter().map(|id| &*id.name).collect::<HashSet<_>>());
        Self {
            by_holder: own
                .findings
                .iter()
                .into_group_map_by(|merged| (merged.finding.rule, merged.finding.account.clone())),
            changed_names: ours.symmetric_difference(&theirs).copied().collect(),
            objects,
            survey: &own.survey,
        }
    }

    /// Our findings that share at least a part of this one's trouble.
    pub fn kin(&self, other: &Merged) -> Vec<&'a Merged> {
        let theirs = &other.finding;
        let is_kin = |ours: &Finding| {
            let overlaps =
                |a: &Permission| theirs.permissions.iter().any(|b| self.takes_in(a, b) || self.takes_in(b, a));
            if ours.permissions.is_empty() || theirs.permissions.is_empty() {
                let is_told_alike = || self.adds_no_word(theirs, &[ours]) || self.adds_no_word(ours, &[theirs]);
                self.is_same_object(ours, theirs) && is_told_alike()
            } else {
                ours.permissions.iter().any(overlaps)
            }
        };
        let candidates = self.by_holder.get(&(theirs.rule, theirs.account.clone())).into_iter().flatten();
        candidates.copied().filter(|ours| is_kin(&ours.finding)).collect()
    }

    /// Whether we, as the base, had all of this finding: as severe, and in each declared variant that shows it now.
    pub fn is_inherited(&self, merged: &Merged, shared: &Shared) -> bool {
        self.continues(merged, shared) || self.is_old_grant(merged, shared)
    }

    fn continues(&self, merged: &Merged, shared: &Shared) -> bool {
        let finding = &merged.finding;
        let kin = self.kin(merged).into_iter().filter(|ours| ours.finding.severity >= finding.severity).collect_vec();
        let earlier = kin.iter().map(|ours| &ours.finding).collect_vec();
        let was_held =
            |permission| earlier.iter().flat_map(|ours| &ours.permissions).any(|held| self.takes_in(held, permission));
        let showed: HashSet<usize> = kin.iter().flat_map(|ours| &ours.runs).copied().collect();
        let has_spread_to = |run: &usize| {
            let counterparts = shared.counterparts(*run).collect_vec();
            shared.is_declared(*run) && !counterparts.is_empty() && !counterparts.iter().any(|at| showed.contains(at))
        };
        // One flag repairs this, however many kinds and variants it grows to.
        if finding.rule == "helm4-wait" {
            return !kin.is_empty();
        }
        // An account and its permissions say it all. Otherwise the words may name another group or another field.
        let is_defined_by_permissions = finding.account.is_some() && !finding.permissions.is_empty();
        !kin.is_empty()
            && finding.permissions.iter().all(was_held)
            && (is_defined_by_permissions || self.adds_no_word(finding, &earlier))
            && !merged.runs.iter().any(has_spread_to)
    }

    /// Whether the account had the grant already, and a finding as severe. Spelling out a wildcard is no new trouble.
    fn is_old_grant(&self, merged: &Merged, shared: &Shared) -> bool {
        let finding = &merged.finding;
        let Some(account) = finding.account.as_ref().filter(|_| GRANT_RULES.contains(&finding.rule)) else {
            return false;
        };
        let mut reported =
            GRANT_RULES.iter().filter_map(|rule| self.by_holder.get(&(*rule, Some(account.clone())))).flatten();
        let analyses =
            merged.runs.iter().filter_map(|run| self.survey.runs[shared.counterparts(*run).next()?].analysis());
        let mut held = analyses.map(|analysis| analysis.policy.grants(account)).peekable();
        reported.any(|ours| ours.finding.severity >= finding.severity)
            && !finding.permissions.is_empty()
            && held.peek().is_some()
            && held.all(|grants| finding.permissions.iter().all(|permission| grants.covers(permission)))
    }

    /// Whether `wide` is `narrow`, or more than it.
    fn takes_in(&self, wide: &Permission, narrow: &Permission) -> bool {
        let field = |wide: &str, narrow: &str| wide == narrow || wide == "*";
        let is_renamed = |name: &Option<String>| name.as_deref().is_some_and(|name| self.changed_names.contains(name));
        field(&wide.verb, &narrow.verb)
            && field(&wide.resource, &narrow.resource)
            && field(&wide.api_group, &narrow.api_group)
            && (wide.namespace.is_none() || wide.namespace == narrow.namespace)
            && (wide.name.is_none() || wide.name == narrow.name || (is_renamed(&wide.name) && is_renamed(&narrow.name)))
    }

    fn is_same_object(&self, ours: &Finding, theirs: &Finding) -> bool {
        let is_renamed = |(ours, theirs): (&ObjectRef, &ObjectRef)| {
            (&ours.kind, &ours.namespace) == (&theirs.kind, &theirs.namespace)
                && !self.objects[1].contains(ours)
                && !self.objects[0].contains(theirs)
        };
        ours.object == theirs.object || ours.object.as_ref().zip(theirs.object.as_ref()).is_some_and(is_renamed)
    }

    fn adds_no_word(&self, finding: &Finding, others: &[&Finding]) -> bool {
        let mut unknown = self.words(finding);
        // Thousands of roles can share a mistake, and the finding on the same object usually settles it.
        let (same, rest): (Vec<&Finding>, Vec<_>) = others.iter().partition(|other| other.object == finding.object);
        same.into_iter().chain(rest).any(|other| {
            let known = self.words(other);
            unknown.retain(|word| !known.contains(word));
            unknown.is_empty()
        })
    }

    fn words(&self, finding: &Finding) -> Vec<String> {
        let message = INCIDENTAL.replace_all(&finding.message, " ");
        let words =
            message.split([' ', '/', '`', '"', '(', ')']).map(|word| word.trim_end_matches(['.', ',', ';', ':']));
        // A list gains an "and", and a noun an "s", by growing or shrinking.
        let telling = words.filter(|word| !["", "and", "more"].contains(word));
        telling
            .map(|word| {
                if self.changed_names.contains(word) { "(renamed)" } else { word.trim_end_matches('s') }.to_owned()
            })
            .collect()
    }
}
