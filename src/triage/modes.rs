//! Lowers the needs that one mode of a chart leaves out and another grants.
//!
//! Go source, an application's role and a log show what a program may ask for, but not under which values. A chart
//! that grants it only under some most likely knows better.

use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;

use indexmap::IndexMap;
use itertools::Itertools;

use super::{Occurrence, Reason};
use crate::analysis::Identity;
use crate::finding::{Cause, Detail, Finding, RequestKind, Severity};
use crate::manifest::{Location, ObjectRef};
use crate::needs::go::Strength;
use crate::needs::{Need, Purpose};
use crate::rbac::{Account, Grant, Permission};
use crate::render::Overlay;
use crate::survey::{Survey, Target, UnrenderedRules};

#[derive(Clone, PartialEq, Eq, Hash)]
enum Verdict {
    Stands,
    GrantedElsewhere,
    InUnrenderedRule(Location),
    /// The evidence is weak, and the chart has a value for it.
    NoFinding,
}

struct Modes<'a> {
    survey: &'a Survey,
    base: &'a Overlay,
    /// Each account by its usual name, with the index of each run that has it.
    accounts: HashMap<&'a Account, Vec<(usize, &'a Identity)>>,
    /// The usual names of the accounts that each workload runs as.
    running: HashMap<&'a ObjectRef, Vec<&'a Account>>,
    unrendered: UnrenderedRules<'a>,
    /// By account and permission, and by whether explored variants count.
    granted: HashMap<(&'a Account, &'a Permission, bool), bool>,
}

/// `base` holds the values under every variant.
pub fn lower(found: Vec<Occurrence>, target: &Target, survey: &Survey, base: &Overlay) -> Vec<Occurrence> {
    let accounts = survey.rendered().flat_map(|(run, analysis)| {
        analysis.accounts.iter().map(move |(account, it)| (&survey.names_of(run, account)[0], (run, it)))
    });
    let accounts: HashMap<_, Vec<(usize, &Identity)>> = accounts.into_group_map();
    let running = accounts.iter().flat_map(|(account, variants)| {
        variants.iter().flat_map(|(_, it)| it.workloads()).map(|workload| (&workload.object.id, *account))
    });
    let (running, unrendered) = (running.unique().into_group_map(), UnrenderedRules::of(target, survey));
    let mut modes = Modes { survey, base, accounts, running, unrendered, granted: HashMap::new() };
    found.into_iter().flat_map(|occurrence| modes.split(occurrence)).collect()
}

impl<'a> Modes<'a> {
    /// One part for each verdict on its permissions.
    fn split(&mut self, whole: Occurrence) -> Vec<Occurrence> {
        let is_open = matches!(whole.finding.detail, Detail::Missing(_))
            && matches!(whole.key.cause, Cause::Requests(_) | Cause::NoBinding)
            && whole.fault.is_none()
            && whole.severity() > Severity::Info;
        let analysis = self.survey.runs[whole.run].analysis().filter(|_| is_open);
        let identity = analysis.and_then(|it| it.accounts.get(whole.finding.account()?));
        let Some((analysis, identity)) = analysis.zip(identity) else { return vec![whole] };
        let unmet = identity.usages.iter().flat_map(|usage| identity.unmet(usage)).map(|(need, _)| need);
        let unmet = unmet.filter(|need| whole.finding.permissions.contains(&need.permission));
        let mut by_verdict: IndexMap<Verdict, Vec<&Need>> = IndexMap::new();
        for (_, needs) in unmet.into_group_map_by(|need| &need.permission).into_iter().sorted() {
            let verdicts = needs.iter().map(|need| (self.verdict(need, identity, &whole), *need));
            if let Some((verdict, need)) = verdicts.min_by_key(|(verdict, _)| *verdict != Verdict::Stands) {
                by_verdict.entry(verdict).or_default().push(need);
            }
        }
        if by_verdict.keys().all(|verdict| *verdict == Verdict::Stands) {
            return vec![whole];
        }
        let judged = |(verdict, needs): (Verdict, Vec<&Need>)| {
            let mut part = part_of(&whole, &needs, &analysis.release.namespace);
            match verdict {
                Verdict::Stands => return Some(part),
                Verdict::GrantedElsewhere => part.lower(Reason::GrantedByOtherValues, Severity::Low),
                Verdict::InUnrenderedRule(rule) => part.lower(Reason::InUnrenderedRule(rule), Severity::Low),
                Verdict::NoFinding => return None,
            }
            // A restricted mode drops many resources at once, for one reason.
            part.key.cause = Cause::LeftOutByMode;
            Some(part)
        };
        by_verdict.into_iter().filter_map(judged).collect()
    }

    fn verdict(&mut self, need: &'a Need, identity: &'a Identity, occurrence: &Occurrence) -> Verdict {
        let account = &self.survey.names_of(occurrence.run, &identity.account)[0];
        if let Some(strength) = need.source_strength() {
            // Other values may run the same pod as another account, as when several pods fall back on `default`.
            let pods = identity.usages.iter().filter(|usage| usage.needs.contains(need)).flat_map(|it| &it.workload);
            let names = pods.flat_map(|pod| self.running.get(&pod.object.id)).flatten().copied().collect_vec();
            return match (names.into_iter().any(|name| self.is_granted(name, &need.permission, true)), strength) {
                (true, Strength::Call) => Verdict::GrantedElsewhere,
                (true, _) => Verdict::NoFinding,
                (false, _) => {
                    self.unrendered.naming(&need.permission).map_or(Verdict::Stands, Verdict::InUnrenderedRule)
                }
            };
        }
        let is_blind_to_modes = match &need.purpose {
            // The pod's own settings name that namespace, so the need belongs to this very mode.
            Purpose::OwnRole(_) => {
                need.permission.namespace.as_ref().is_none_or(|it| *it == identity.account.namespace)
            }
            purpose => matches!(purpose, Purpose::Logged(_)),
        };
        // Such evidence is taken to be about the values as they were given.
        let is_mode = self.survey.runs[occurrence.run].variant.overlay != *self.base;
        if is_blind_to_modes && is_mode && self.is_granted(account, &need.permission, false) {
            Verdict::GrantedElsewhere
        } else {
            Verdict::Stands
        }
    }

    /// Whether some variant grants the account this request, in whichever namespace it works there.
    fn is_granted(&mut self, account: &'a Account, permission: &'a Permission, counts_explored: bool) -> bool {
        let grants_it = |(run, identity): &(usize, &Identity)| {
            let is_explored = self.survey.runs[*run].variant.provenance.is_explored();
            // An option that grants everything says nothing of one call.
            let counts = |grant: &&Grant| !is_explored || (counts_explored && !grant.rule().is_everything());
            let twins = identity.needs().map(|need| &need.permission).filter(|it| it.is_same_request_as(permission));
            let mut wanted = twins.chain([permission]);
            wanted.any(|wanted| identity.grants.iter().filter(counts).any(|grant| grant.allows_some_name(wanted)))
        };
        let variants = self.accounts.get(account).map_or(&[][..], Vec::as_slice);
        *self.granted.entry((account, permission, counts_explored)).or_insert_with(|| variants.iter().any(grants_it))
    }
}

fn part_of(whole: &Occurrence, needs: &[&Need], release_namespace: &str) -> Occurrence {
    let permissions: BTreeSet<_> = needs.iter().map(|need| need.permission.clone()).collect();
    let (mut part, mut finding) = (whole.clone(), Finding::clone(&whole.finding).about(permissions));
    if let Cause::Requests(kinds) = &mut part.key.cause {
        *kinds =
            finding.permissions.iter().map(|it| RequestKind::of(it, finding.account(), release_namespace)).collect();
    }
    if needs.iter().all(|need| need.location != finding.location) {
        finding.location = needs[0].location.clone();
    }
    part.finding = Arc::new(finding);
    part
}
