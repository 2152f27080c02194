//! A new baseline from today's findings, with the reasons of the old one.

use std::cmp::Reverse;

use itertools::{Itertools, iproduct};

use super::format::Holder;
use super::matching::Names;
use super::{Accepted, Baseline, Entry, claim, has_defaults};
use crate::finding::{FindingKey, Installation, Severity};
use crate::survey::Survey;
use crate::triage::{Merged, Occurrence};

impl Baseline {
    /// `findings` are rated by no baseline and no `severity` of the config.
    pub fn of(findings: &[Merged], survey: &Survey, old: Option<&Self>) -> Option<Self> {
        let Installation { release, namespace, .. } = Installation::of(survey.rendered().next()?.1);
        let mut new = Self { release: release.to_owned(), namespace: namespace.to_owned(), ..Self::default() };
        let open = findings.iter().filter(|merged| merged.suppressed().is_none()).flat_map(Merged::occurrences);
        // Real names and wide grants come first, since they often cover the rest.
        let order = |it: &&Occurrence| (survey.runs[it.run].is_probe(), Reverse(it.finding.rating()), it.run);
        let knows_defaults = survey.rendered().any(|(run, _)| has_defaults(survey, run));
        let mut keys: Vec<&FindingKey> = Vec::new();
        let mut places = Vec::new();
        for occurrence in open.filter(|it| it.severity() > Severity::Info).sorted_by_key(order) {
            let Some(claim) = claim(occurrence, survey).filter(|_| new.accepting(occurrence, survey).is_none()) else {
                continue;
            };
            let entries = new.accepted.entry(Holder(occurrence.key.subject.clone())).or_default();
            let of_same_key = keys.iter().positions(|key| **key == occurrence.key).map(|at| places[at]).collect_vec();
            let is_opt_in = knows_defaults && !has_defaults(survey, occurrence.run);
            let absorbs = |at: usize| entries[at].is_opt_in == is_opt_in && entries[at].what.absorb(&claim);
            if !of_same_key.into_iter().any(absorbs) {
                keys.push(&occurrence.key);
                places.push(entries.len());
                entries.push(Entry { what: claim, is_opt_in, reason: String::new() });
            }
        }
        new.accepted.values_mut().for_each(|entries| entries.sort());
        if let Some((old, names)) = old.and_then(|old| Some((old, old.names(survey, false)?))) {
            for (holder, entries) in &mut new.accepted {
                let earlier = old.entries_of(&holder.0, names);
                entries.iter_mut().for_each(|entry| entry.reason = reason_for(&entry.what, &earlier, names));
            }
        }
        Some(new)
    }
}

/// The reason of the old entry that is most like this one.
fn reason_for(what: &Accepted, earlier: &[&Entry], names: Names) -> String {
    let shared = |old: &Accepted| {
        iproduct!(old.permissions().collect_vec(), what.permissions().collect_vec())
            .filter(|(old, new)| names.covers(old, new))
            .count()
    };
    let is_alike = |old: &&&Entry| match (&old.what, what) {
        (Accepted::Reaches(a), Accepted::Reaches(b)) => a == b,
        (Accepted::May(..), Accepted::May(..)) => shared(&old.what) > 0,
        (Accepted::Finding { rule, object, permissions, .. }, Accepted::Finding { rule: r, object: o, .. }) => {
            rule == r && names.is_same_object(object, o) && (permissions.is_empty() || shared(&old.what) > 0)
        }
        _ => false,
    };
    let likeness = |old: &&&Entry| (old.what == *what, shared(&old.what), Reverse(old.what.permissions().count()));
    earlier.iter().filter(is_alike).max_by_key(likeness).map(|old| old.reason.clone()).unwrap_or_default()
}

impl Accepted {
    /// Takes in a further part of the same finding. False if that needs an entry of its own.
    fn absorb(&mut self, more: &Self) -> bool {
        match (self, more) {
            (Self::May(own, _), Self::May(permissions, _)) => own.extend(permissions.iter().cloned()),
            (
                Self::Finding {
                    object: own_object, permissions: own, fields: own_fields, severity: own_severity, ..
                },
                Self::Finding { object, permissions, fields, severity, .. },
            ) if own_object == object => {
                own.extend(permissions.iter().cloned());
                own_fields.extend(fields.iter().cloned());
                *own_severity = *severity.max(own_severity);
            }
            _ => return false,
        }
        true
    }
}
