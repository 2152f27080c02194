//! One finding for each key, however many rules and variants show it.

use std::collections::{BTreeMap, BTreeSet};

use indexmap::IndexMap;
use itertools::{Itertools, iproduct};

use super::{History, Occurrence};
use crate::finding::{Cause, Finding, FindingKey, Reach, RuleId, Scope, Severity};
use crate::manifest::Location;
use crate::rbac::Permission;
use crate::render::Overlay;
use crate::survey::{Run, Survey};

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
    /// A value that takes the grant away, and breaks nothing that we can see.
    pub removed_by: Option<Overlay>,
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

/// The earlier finding that an explored variant adds nothing to: the same risk with a wider reach, or the same
/// line before a made-up value moved it to another namespace.
fn host_of(occurrence: &mut Occurrence, groups: &Groups, survey: &Survey) -> Option<FindingKey> {
    let run = &survey.runs[occurrence.run];
    let wider = run.variant.provenance.is_explored().then(|| wider_grant(occurrence, groups, survey))?;
    if occurrence.key.rule == RuleId::MissingPermission {
        return same_call(occurrence, groups);
    }
    wider.or_else(|| before_the_move(occurrence, groups, run))
}

fn wider_grant(occurrence: &Occurrence, groups: &Groups, survey: &Survey) -> Option<FindingKey> {
    let Cause::Grant { risk, reach } = &occurrence.key.cause else { return None };
    let is_declared = |other: &Occurrence| !survey.runs[other.run].variant.provenance.is_explored();
    let takes_it_in = |other: &Occurrence| {
        other.run != occurrence.run
            && other.severity() >= occurrence.severity()
            && (is_declared(other) || other.finding.location == occurrence.finding.location)
    };
    let reaches = iproduct!([Scope::Cluster, reach.scope.clone()], [false, reach.is_pinned]);
    let mut keys = reaches.map(|(scope, is_pinned)| FindingKey {
        cause: Cause::Grant { risk, reach: Reach { scope, is_pinned } },
        ..occurrence.key.clone()
    });
    keys.find(|key| groups.get(&(key.clone(), None)).is_some_and(|host| host.occurrences.iter().any(takes_it_in)))
}

/// The same request of the same line, which a value sends to another namespace.
fn same_call(occurrence: &Occurrence, groups: &Groups) -> Option<FindingKey> {
    let (key, finding) = (&occurrence.key, &occurrence.finding);
    let is_same = |other: &Occurrence| {
        let is_lacked = |it: &Permission| {
            let mut lacked =
                other.finding.permissions.iter().filter(|known| known.namespace.is_some() == it.namespace.is_some());
            lacked.any(|known| {
                (&known.verb, &known.api_group, &known.resource) == (&it.verb, &it.api_group, &it.resource)
            })
        };
        other.run != occurrence.run
            && other.finding.location == finding.location
            && other.severity() >= occurrence.severity()
            && other.is_new() >= occurrence.is_new()
            && finding.permissions.iter().all(is_lacked)
    };
    let mut hosts = groups.values().filter(|group| (group.key.rule, &group.key.subject) == (key.rule, &key.subject));
    hosts.find(|host| host.occurrences.iter().any(is_same)).map(|host| host.key.clone())
}

fn before_the_move(occurrence: &mut Occurrence, groups: &Groups, run: &Run) -> Option<FindingKey> {
    let key = &occurrence.key;
    let Cause::Grant { risk, reach: Reach { scope: Scope::Namespace(name), is_pinned } } = &key.cause else {
        return None;
    };
    if !run.is_made_up(name) {
        return None;
    }
    let is_elsewhere = |other: &FindingKey| {
        let Cause::Grant { risk: same, reach } = &other.cause else { return false };
        (other.rule, &other.subject, same, &reach.is_pinned) == (key.rule, &key.subject, risk, is_pinned)
            && reach.scope != Scope::Cluster
    };
    let hosts = groups.values().filter(|group| is_elsewhere(&group.key));
    let mut earlier = hosts.flat_map(|host| host.occurrences.iter().map(move |it| (&host.key, it)));
    let (host, moved) =
        earlier.find(|(_, it)| it.run != occurrence.run && it.finding.location == occurrence.finding.location)?;
    if moved.history == Some(History::Existing) {
        occurrence.history = moved.history;
    }
    Some(host.clone())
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
    // A grant is there whether or not a variant's program needs it.
    let milder = others.iter().filter(|it| it.key == key && matches!(key.cause, Cause::Grant { .. }));
    let permissions = by_run(shown.iter().chain(milder));
    let told = kinds(&by_run(shown.iter())[&shown[0].run]);
    let runs = permissions.iter().filter(|(_, own)| kinds(own).is_superset(&told)).map(|(run, _)| *run);
    let runs = runs.sorted_by_key(|run| survey.runs[*run].is_probe()).collect();
    Some(Merged { key, shown, others, runs, trigger: None, removed_by: None })
}
