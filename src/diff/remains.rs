//! Looks a finding of one audit up in another, under any values, to tell whether a part of it remains.

use std::collections::{HashMap, HashSet};

use itertools::Itertools;

use super::counterpart::{Counterparts, Render};
use super::history::{is_same_cause, is_same_kind};
use crate::audit::Audit;
use crate::finding::{Cause, FindingKey, RuleId, Subject};
use crate::manifest::ObjectRef;
use crate::survey::Survey;
use crate::triage::Merged;

pub struct Remains<'a> {
    /// By the subject's name in the other audit.
    by_key: HashMap<FindingKey, Vec<&'a Merged>>,
    by_subject: HashMap<(RuleId, Subject), Vec<&'a Merged>>,
    by_object: HashMap<(RuleId, Option<&'a ObjectRef>), Vec<&'a Merged>>,
    own_objects: HashSet<&'a ObjectRef>,
    other_objects: HashSet<&'a ObjectRef>,
}

fn objects(survey: &Survey) -> HashSet<&ObjectRef> {
    survey.rendered().flat_map(|(_, analysis)| &analysis.release.objects).map(|object| &object.id).collect()
}

impl<'a> Remains<'a> {
    pub fn new(own: &'a Audit, other: &'a Survey) -> Self {
        let first = |survey| Survey::rendered(survey).next().and_then(|(run, _)| Render::of(survey, run));
        let sides = first(&own.survey).zip(first(other)).map(|(this, other)| Counterparts::new(this, other));
        let mut names: HashMap<&Subject, Vec<Subject>> = HashMap::new();
        let mut keyed = Vec::new();
        for merged in &own.findings {
            for key in merged.occurrences().map(|occurrence| &occurrence.key).unique() {
                let of_subject = || sides.as_ref().map_or(vec![key.subject.clone()], |sides| sides.names(&key.subject));
                let subjects = names.entry(&key.subject).or_insert_with(of_subject);
                keyed.extend(
                    subjects.iter().map(|subject| (FindingKey { subject: subject.clone(), ..key.clone() }, merged)),
                );
            }
        }
        let on_objects = |merged: &'a Merged| {
            merged
                .occurrences()
                .map(|it| it.finding.object.as_ref())
                .unique()
                .map(move |id| ((merged.key.rule, id), merged))
        };
        Self {
            by_subject: keyed.iter().map(|(key, merged)| ((key.rule, key.subject.clone()), *merged)).into_group_map(),
            by_key: keyed.into_iter().into_group_map(),
            by_object: own.findings.iter().flat_map(on_objects).into_group_map(),
            own_objects: objects(&own.survey),
            other_objects: objects(other),
        }
    }

    /// Our findings that hold at least a part of this one.
    pub fn of(&self, merged: &Merged) -> Vec<&'a Merged> {
        let (key, finding) = (&merged.key, merged.finding());
        let of_subject = || self.by_subject.get(&(key.rule, key.subject.clone())).into_iter().flatten().copied();
        match self.by_key.get(key) {
            Some(same) if key.spans_lines() => same.clone(),
            _ if matches!(key.rule, RuleId::MissingPermission | RuleId::UnusedGrant) => {
                let permissions = merged.permissions();
                let overlaps = |ours: &&Merged| {
                    let own = ours.occurrences().flat_map(|it| &it.finding.permissions);
                    own.cartesian_product(&permissions).any(|(a, b)| is_same_kind(a, b) || is_same_kind(b, a))
                };
                of_subject().filter(overlaps).collect()
            }
            // A second grant can turn it into a graver risk, which has another key.
            _ if matches!(key.cause, Cause::Grant { .. }) => {
                let has_all = |ours: &&Merged| {
                    let is_graver = ours.finding().rating() > finding.rating();
                    is_graver && ours.occurrences().any(|it| it.finding.permissions.is_superset(&finding.permissions))
                };
                of_subject().filter(has_all).collect()
            }
            _ if key.spans_lines() => Vec::new(),
            _ if finding.object.as_ref().is_some_and(|id| !self.own_objects.contains(id)) => {
                let is_renamed =
                    |ours: &Merged| ours.finding().object.as_ref().is_some_and(|id| !self.other_objects.contains(id));
                of_subject()
                    .find(|ours| is_renamed(ours) && is_same_cause(ours.finding(), finding))
                    .into_iter()
                    .collect()
            }
            _ => {
                let on_object = self.by_object.get(&(key.rule, finding.object.as_ref())).into_iter().flatten().copied();
                let is_same_subject =
                    |ours: &Merged| ours.key.subject == key.subject || key.subject.account().is_some();
                on_object.filter(|ours| is_same_subject(ours) && is_same_cause(ours.finding(), finding)).collect()
            }
        }
    }
}
