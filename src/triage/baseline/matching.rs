//! Whether a baseline accepts an occurrence.

use std::collections::BTreeSet;

use itertools::Itertools;

use super::{Accepted, Baseline, Entry, claim, has_defaults};
use crate::finding::{Goal, Installation, Subject, risks};
use crate::rbac::{self, Permission};
use crate::survey::Survey;
use crate::triage::Occurrence;

/// Compares the baseline's names with those of this audit, which may be of another release.
#[derive(Clone, Copy)]
pub(super) struct Names<'a> {
    pub then: Installation<'a>,
    pub now: Installation<'a>,
    /// Exploration made names up, so they say nothing.
    pub are_made_up: bool,
}

impl Names<'_> {
    fn is_same_name(self, stored: &str, name: &str) -> bool {
        stored == name || (self.then.release != self.now.release && self.then.stem(stored) == self.now.stem(name))
    }

    fn is_same_namespace(self, stored: &str, name: &str) -> bool {
        stored == name || (stored, name) == (self.then.namespace, self.now.namespace)
    }

    pub fn is_same_subject(self, stored: &Subject, subject: &Subject) -> bool {
        match (stored, subject) {
            (Subject::Account(stored), Subject::Account(account)) => {
                self.is_same_namespace(&stored.namespace, &account.namespace)
                    && self.is_same_name(&stored.name, &account.name)
            }
            _ => stored == subject || self.then.portable(stored) == self.now.portable(subject),
        }
    }

    pub fn is_same_object(self, stored: &Option<String>, object: &Option<String>) -> bool {
        match stored.as_ref().and_then(|it| it.split_once(' ')).zip(object.as_ref().and_then(|it| it.split_once(' '))) {
            Some(((kind, stored), (other, name))) => {
                kind == other && (self.are_made_up || self.is_same_name(stored, name))
            }
            None => stored == object,
        }
    }

    pub fn covers(self, stored: &Permission, wanted: &Permission) -> bool {
        let is_in_scope = match (&stored.namespace, &wanted.namespace) {
            (Some(stored), Some(wanted)) => self.is_same_namespace(stored, wanted),
            (stored, _) => stored.is_none(),
        };
        let is_named = match (&stored.name, &wanted.name) {
            (Some(stored), Some(wanted)) => self.are_made_up || self.is_same_name(stored, wanted),
            (stored, _) => stored.is_none(),
        };
        is_in_scope && is_named && rbac::Rule::of(&stored.clone().named(None)).covers(wanted)
    }
}

impl Baseline {
    pub(super) fn names<'a>(&'a self, survey: &'a Survey, are_made_up: bool) -> Option<Names<'a>> {
        let now = Installation::of(survey.rendered().next()?.1);
        Some(Names {
            then: Installation { release: &self.release, namespace: &self.namespace, ..now },
            now,
            are_made_up,
        })
    }

    pub(super) fn entries_of(&self, subject: &Subject, names: Names) -> Vec<&Entry> {
        let of_subject = self.accepted.iter().filter(|(holder, _)| names.is_same_subject(&holder.0, subject));
        of_subject.flat_map(|(_, entries)| entries).collect()
    }

    /// The first of the entries that together accept all of the occurrence.
    pub fn accepting(&self, occurrence: &Occurrence, survey: &Survey) -> Option<&Entry> {
        let names = self.names(survey, survey.runs[occurrence.run].is_probe())?;
        let (claim, mut entries) = (claim(occurrence, survey)?, self.entries_of(&occurrence.key.subject, names));
        if occurrence.finding.subject != occurrence.key.subject {
            entries.extend(self.entries_of(&occurrence.finding.subject, names));
        }
        let is_default = has_defaults(survey, occurrence.run);
        entries.retain(|entry| !(entry.is_opt_in && is_default) && may_accept(&entry.what, &claim, names));
        let is_covered =
            |wanted| entries.iter().flat_map(|it| it.what.permissions()).any(|stored| names.covers(stored, wanted));
        let is_whole = claim.permissions().all(is_covered)
            && claim.fields().all(|field| entries.iter().any(|it| it.what.fields().contains(field)));
        let first = claim.permissions().next();
        let covers_first =
            |entry: &&&Entry| first.is_none_or(|wanted| entry.what.permissions().any(|it| names.covers(it, wanted)));
        entries.iter().find(covers_first).copied().filter(|_| is_whole)
    }
}

/// Whether a stored entry is of a kind and gravity that can accept the claim.
fn may_accept(stored: &Accepted, claim: &Accepted, names: Names) -> bool {
    let gravity = |risk: &Option<String>| risks::combined(risk.as_deref()?)?.at_worst();
    match (stored, claim) {
        (Accepted::Reaches(stored), Accepted::Reaches(goal)) => stored == goal || *stored == Goal::ClusterAdmin,
        (Accepted::May(stored, _), Accepted::Reaches(_)) => stored.contains(&Permission::new("*", "*", "*")),
        // A second grant can make an accepted one worse.
        (Accepted::May(stored, known), Accepted::May(_, risk)) => {
            gravity(risk) <= gravity(known) || stored.iter().any(Permission::has_wildcard)
        }
        (
            Accepted::Finding { rule, object, severity, .. },
            Accepted::Finding { rule: r, object: o, severity: s, .. },
        ) => rule == r && severity >= s && names.is_same_object(object, o),
        _ => false,
    }
}

impl Accepted {
    pub fn permissions(&self) -> impl Iterator<Item = &Permission> {
        match self {
            Self::May(permissions, _) | Self::Finding { permissions, .. } => Some(permissions),
            Self::Reaches(_) => None,
        }
        .into_iter()
        .flat_map(BTreeSet::iter)
    }

    fn fields(&self) -> impl Iterator<Item = &String> {
        if let Self::Finding { fields, .. } = self { Some(fields) } else { None }.into_iter().flatten()
    }
}
