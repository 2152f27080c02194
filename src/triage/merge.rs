//! One finding for each key, however many rules and variants show it.

use std::collections::{BTreeMap, BTreeSet};

use indexmap::IndexMap;
use itertools::{Itertools, iproduct};

use super::{History, Occurrence};
use crate::finding::{Cause, Finding, FindingKey, Reach, Scope, Severity};
use crate::manifest::Location;
use crate::rbac::Permission;
use crate::render::Overlay;
use crate::survey::Survey;

/// The occurrences of one key, in the order of [`Survey::rendered`], and the narrower ones that it takes in.
pub struct Group {
    pub key: FindingKey,
    pub occurrences: Vec<Occurrence>,
}

#[derive(Clone, Debug)]
pub struct Merged {
    pub key: FindingKey,
    /// The worst occurrences, never none. The first variant among them is the one that the report words.
    pub shown: Vec<Occurrence>,
    /// Those that are milder, narrower, or not new where others are.
    pub others: Vec<Occurrence>,
    /// The variants that have or lack all that the first one does, by index.
    pub runs: Vec<usize>,
    /// The fewest values known to show it, if it needs any beyond the first variant's.
    pub trigger: Option<Overlay>,
}

impl Merged {
    pub fn lead(&self) -> &Occurrence {
        &self.shown[0]
    }

    pub fn finding(&self) -> &Finding {
        &self.lead().finding
    }

    pub fn severity(&self) -> Severity {
        self.lead().severity()
    }

    pub fn suppressed(&self) -> Option<&str> {
        self.lead().suppressed.as_deref()
    }

    pub fn occurrences(&self) -> impl Iterator<Item = &Occurrence> {
        self.shown.iter().chain(&self.others)
    }

    /// The occurrences in the variant that the report words.
    pub fn told(&self) -> impl Iterator<Item = &Occurrence> {
        self.shown.iter().take_while(|occurrence| occurrence.run == self.lead().run)
    }

    pub fn permissions(&self) -> BTreeSet<Permission> {
        self.told().flat_map(|occurrence| &occurrence.finding.permissions).cloned().collect()
    }

    /// What each variant has or lacks, by its index.
    pub fn permissions_by_run(&self) -> BTreeMap<usize, BTreeSet<&Permission>> {
        by_run(self.occurrences())
    }
}

fn by_run<'a>(found: impl Iterator<Item = &'a Occurrence>) -> BTreeMap<usize, BTreeSet<&'a Permission>> {
    let mut by_run: BTreeMap<_, BTreeSet<_>> = BTreeMap::new();
    found.for_each(|occurrence| by_run.entry(occurrence.run).or_default().extend(&occurrence.finding.permissions));
    by_run
}

type Groups = IndexMap<(FindingKey, Option<Location>), Group>;

pub fn group(found: Vec<Occurrence>, survey: &Survey) -> Vec<Group> {
    let mut groups = Groups::new();
    for mut occurrence in found {
        let line = (!occurrence.key.spans_lines()).then(|| occurrence.finding.location.clone());
        let own = (occurrence.key.clone(), line);
        let host = if groups.contains_key(&own) { None } else { host_of(&mut occurrence, &groups, survey) };
        let group = groups.entry(host.map_or(own, |key| (key, None)));
        group
            .or_insert_with_key(|(key, _)| Group { key: key.clone(), occurrences: Vec::new() })
            .occurrences
            .push(occurrence);
    }
    groups.into_values().collect()
}

/// The earlier finding that an explored variant's grant adds nothing to: the same risk with a wider reach, or the same
/// rule before a made-up value moved it to another namespace.
fn host_of(occurrence: &mut Occurrence, groups: &Groups, survey: &Survey) -> Option<FindingKey> {
    let run = &survey.runs[occurrence.run];
    let Cause::Grant { risk, reach } = &occurrence.key.cause else { return None };
    if !run.variant.provenance.is_explored() {
        return None;
    }
    let is_made_up = matches!(&reach.scope, Scope::Namespace(name) if run.is_made_up(name));
    let scopes = [Scope::Cluster, reach.scope.clone(), Scope::Own, Scope::Release];
    for (scope, is_pinned) in iproduct!(scopes, [false, reach.is_pinned]) {
        let wider = Reach { scope, is_pinned };
        let key = FindingKey { cause: Cause::Grant { risk, reach: wider.clone() }, ..occurrence.key.clone() };
        let Some(host) = groups.get(&(key, None)) else { continue };
        let mut earlier = host.occurrences.iter().filter(|other| other.run != occurrence.run);
        let is_on_same_line = |other: &Occurrence| other.finding.location == occurrence.finding.location;
        if wider.covers(reach) {
            let is_declared = |other: &Occurrence| !survey.runs[other.run].variant.provenance.is_explored();
            if earlier.any(|it| it.severity() >= occurrence.severity() && (is_declared(it) || is_on_same_line(it))) {
                return Some(host.key.clone());
            }
        } else if let Some(moved) = earlier.find(|other| is_made_up && is_on_same_line(other)) {
            if moved.history == Some(History::Existing) {
                occurrence.history = moved.history;
            }
            return Some(host.key.clone());
        }
    }
    None
}

/// One finding, or more where a suppression hides only a part, or where only a milder part is new.
pub fn findings_of(Group { key, occurrences }: Group, survey: &Survey) -> Vec<Merged> {
    let (hidden, open): (Vec<_>, Vec<_>) = occurrences.into_iter().partition(|it| it.suppressed.is_some());
    let mut findings = Vec::new();
    for part in [open, hidden] {
        let (new, old): (Vec<_>, Vec<_>) = part.into_iter().partition(Occurrence::is_new);
        match (merged(&key, new, survey), merged(&key, old, survey)) {
            (Some(mut new), Some(old)) if new.severity() >= old.severity() => {
                new.others.extend(old.shown.into_iter().chain(old.others));
                findings.push(new);
            }
            (new, old) => findings.extend(new.into_iter().chain(old)),
        }
    }
    findings
}

fn merged(key: &FindingKey, found: Vec<Occurrence>, survey: &Survey) -> Option<Merged> {
    let key = if found.iter().any(|it| it.key == *key) { key } else { &found.first()?.key }.clone();
    let worst = found.iter().filter(|it| it.key == key).map(Occurrence::severity).max()?;
    let (shown, others): (Vec<_>, Vec<_>) = found.into_iter().partition(|it| it.key == key && it.severity() == worst);
    // Names and namespaces follow the values, so they are left out of the comparison.
    let kinds = |permissions: &BTreeSet<&Permission>| -> BTreeSet<_> {
        permissions.iter().map(|it| (it.verb.clone(), it.qualified_resource(), it.namespace.is_none())).collect()
    };
    let permissions = by_run(shown.iter());
    let told = kinds(&permissions[&shown[0].run]);
    let runs = permissions.iter().filter(|(_, own)| kinds(own).is_superset(&told)).map(|(run, _)| *run);
    let runs = runs.sorted_by_key(|run| survey.runs[*run].is_probe()).collect();
    Some(Merged { key, shown, others, runs, trigger: None })
}
