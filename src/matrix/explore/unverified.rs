//! Which changed lines no variant has rendered. Helm itself is asked; the scan only says which variants to ask about.

use std::collections::BTreeMap;
use std::sync::Arc;

use itertools::Itertools;
use rayon::prelude::*;

use super::{ExploreSpec, Start};
use crate::error::Result;
use crate::manifest::{Location, Object};
use crate::matrix::edits::{Edits, Target};
use crate::matrix::scan::{Atom, Condition, Knob, Scan, Site, Spot};
use crate::render::{Executed, Overlay, Renderer, ValuePath, Values};

/// No chart is for a Kubernetes version beyond 1.N.
const LAST_MINOR: usize = 99;
/// Variants that are traced to see a condition go both ways.
const MOST_OPAQUE_TRACES: usize = 12;

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Doubt {
    NotRendered,
    /// The line reads this default, which has changed, and no variant renders it with the default.
    Default(String),
    /// The line has a new test that we cannot steer, and it went the same way in every variant.
    OneOutcome,
    /// A default or a file holds a changed rule or binding that is in no render.
    Data,
}

#[derive(Clone, Debug)]
pub struct Unverified {
    pub location: Location,
    /// The place in the other revision, if that has the file.
    pub in_other: Option<Location>,
    pub doubt: Doubt,
    /// What the conditions around the line read, each as a template spells it.
    pub reads: Vec<String>,
}

/// The edits that none of these overlays reaches. All of them must render.
pub fn unverified(renderer: &Renderer, edits: &Edits, overlays: Vec<Overlay>) -> Result<Vec<Unverified>> {
    let Some(first) = overlays.first().filter(|_| !edits.is_empty()) else { return Ok(Vec::new()) };
    let scan = Start::new(renderer, first.clone(), &ExploreSpec::default()).scan(edits.watch());
    let targets = edits.targets(&scan);
    let targets = targets.iter().filter(|target| target.must_render).collect_vec();
    let mut traces = Traces::new(renderer, &scan, edits, overlays);
    let missed = traces.missed(targets.clone(), true)?;
    let mut doubts = Vec::new();
    for target in targets {
        let doubt = match &target.default {
            _ if !missed.iter().any(|missed| std::ptr::eq(*missed, target)) => {
                traces.went_one_way(target)?.then_some(Doubt::OneOutcome)
            }
            Some((Knob::Value(path), _)) => Some(Doubt::Default(path.to_string())),
            _ => Some(Doubt::NotRendered),
        };
        doubts.extend(
            doubt.map(|doubt| Unverified {
                location: traces.location(target.spot),
                in_other: target.in_other.clone(),
                reads: target
                    .goals(&scan, 1)
                    .iter()
                    .flat_map(|(goal, _)| goal.knobs())
                    .unique()
                    .map(Knob::to_string)
                    .collect(),
                doubt,
            }),
        );
    }
    Ok(doubts)
}

/// The changed rules and bindings of defaults and files that are in none of the rendered `objects`.
pub fn unverified_data(renderer: &Renderer, edits: &Edits, objects: &[&Arc<Object>]) -> Vec<Unverified> {
    let given = renderer.options.user.paths();
    let is_overridden = |path: &ValuePath| given.iter().any(|set| set.overlaps(path));
    let in_use = edits.data.iter().filter(|data| !data.default.as_ref().is_some_and(is_overridden));
    let unseen = in_use.filter(|data| !data.is_rendered(objects)).map(|data| data.location.clone());
    unseen.map(|location| Unverified { location, in_other: None, doubt: Doubt::Data, reads: Vec::new() }).collect()
}

/// Variants that rendered, and the lines that ran in those that have been traced.
pub struct Traces<'a> {
    renderer: &'a Renderer,
    scan: &'a Scan,
    edits: &'a Edits,
    variants: Vec<Start<'a>>,
    /// By the index of the variant. None where Helm refuses the traced copy of the chart.
    traced: BTreeMap<usize, Option<Executed>>,
    all: Executed,
}

impl<'a> Traces<'a> {
    pub fn new(renderer: &'a Renderer, scan: &'a Scan, edits: &'a Edits, overlays: Vec<Overlay>) -> Self {
        let variants =
            overlays.into_iter().unique().map(|overlay| Start::new(renderer, overlay, &ExploreSpec::default()));
        Self { renderer, scan, edits, variants: variants.collect(), traced: BTreeMap::new(), all: Executed::default() }
    }

    /// The targets that did not render. Each trace costs a render, so the likeliest variants go first,
    /// and the others only if the answer is to be `final`.
    pub fn missed<'t>(&mut self, mut open: Vec<&'t Target>, is_final: bool) -> Result<Vec<&'t Target>> {
        open.retain(|target| !self.cannot_matter(target));
        let goals = open.iter().flat_map(|target| target.goals(self.scan, usize::MAX)).map(|(goal, _)| goal).unique();
        let likely_in: std::collections::HashMap<Condition, Vec<usize>> = goals
            .map(|goal| (goal.clone(), self.variants.iter().positions(|it| it.may_meet(&goal)).collect()))
            .collect();
        while !open.is_empty() {
            let distinct = open.iter().unique_by(|target| (target.goals(self.scan, usize::MAX), &target.default));
            let votes = distinct.flat_map(|target| {
                let goals = target.goals(self.scan, usize::MAX).into_iter();
                goals.flat_map(|(goal, _)| &likely_in[&goal]).copied().filter(|at| self.counts(target, *at))
            });
            let votes = votes.filter(|at| !self.traced.contains_key(at)).counts();
            let best = votes.into_iter().sorted_by_key(|(at, count)| (std::cmp::Reverse(*count), *at));
            // Where predictions keep failing, more are traced at once.
            let mut next = best.map(|(at, _)| at).take(1 + self.traced.len() / 8).collect_vec();
            if next.is_empty() && is_final {
                next = (0..self.variants.len())
                    .filter(|at| !self.traced.contains_key(at) && self.may_reach(&open, *at))
                    .collect();
            }
            if next.is_empty() || (!is_final && self.traced.len() > 2 * likely_in.len()) {
                break;
            }
            self.trace(next)?;
            open.retain(|target| !self.has_rendered(target));
        }
        Ok(open)
    }

    fn trace(&mut self, variants: Vec<usize>) -> Result<()> {
        let (renderer, overlays) = (self.renderer, variants.iter().map(|&at| &self.variants[at].overlay).collect_vec());
        let traces: Vec<_> = overlays.into_par_iter().map(|overlay| renderer.executed(overlay)).collect();
        for (at, trace) in variants.into_iter().zip(traces) {
            let trace = trace?;
            trace.iter().for_each(|trace| self.all.add(trace));
            self.traced.insert(at, trace);
        }
        Ok(())
    }

    fn sites<'t>(&'t self, target: &'t Target) -> impl Iterator<Item = &'t Site> {
        target.sites.iter().map(|&index| &self.scan.found.sites[index])
    }

    fn may_reach(&self, targets: &[&Target], at: usize) -> bool {
        let is_possible = |site: &Site| site.guard.surely(&|atom| self.variants[at].passes(atom)) != Some(false);
        targets.iter().any(|target| target.sites.is_empty() || self.sites(target).any(is_possible))
    }

    /// A variant that sets a value says nothing of its default.
    fn counts(&self, target: &Target, at: usize) -> bool {
        let path = target.default.as_ref().and_then(|(knob, _)| knob.path());
        let layers = &self.variants[at].values.0[self.renderer.chart.defaults.len()..];
        path.is_none_or(|path| layers.iter().all(|layer| path.get(layer).is_none()))
    }

    /// Whether no user of the chart can get the lines: Helm refuses the Kubernetes versions that they are for,
    /// or the changed default turns them off or is always overridden. Lines such as those of `extraObjects`, which only
    /// print what a user supplies, grant nothing either.
    fn cannot_matter(&self, target: &Target) -> bool {
        let is_off_by_default = |site: &Site, knob: &Knob| {
            let start = (0..self.variants.len()).find(|at| self.counts(target, *at)).map(|at| &self.variants[at]);
            start.is_none_or(|start| site.guard.is_ruled_out(&|atom| (atom.knob == *knob).then(|| start.passes(atom))))
        };
        let is_for_refused_versions = |site: &Site| {
            let versions = (0..=LAST_MINOR).map(|minor| format!("1.{minor}.99"));
            let mut allowed = versions.filter(|version| self.renderer.chart.allows_kube_version(version));
            site.guard.knobs().contains(&Knob::KubeVersion)
                && allowed.all(|version| {
                    let outcome =
                        |atom: &Atom| (atom.knob == Knob::KubeVersion).then(|| atom.test.passes(&(*version).into()));
                    site.guard.is_ruled_out(&outcome)
                })
        };
        let is_users_own =
            |knob: &Knob| self.variants.first().is_some_and(|start| !Values::is_truthy(start.state(knob)));
        let passes_on = target.only_prints.as_ref().is_some_and(|printed| printed.iter().all(is_users_own));
        !target.sites.is_empty()
            && self.sites(target).all(|site| {
                target.default.as_ref().map_or(passes_on, |(knob, _)| is_off_by_default(site, knob))
                    || is_for_refused_versions(site)
            })
    }

    fn has_rendered(&self, target: &Target) -> bool {
        let has_run = |spot: &Spot| self.renderer.has_run(&self.all, &self.location(*spot));
        let mut traced = self.traced.keys().filter(|at| self.counts(target, **at));
        let has_shown = target.must_run.iter().all(|spot| has_run(spot) != Some(false))
            && (target.sites.is_empty() || traced.any(|at| self.sites(target).any(|site| self.shows(site, *at))));
        has_shown || self.is_sure_without_a_trace(target)
    }

    /// Where Helm renders a variant and refuses its traced copy, a condition with no unknown part has to do.
    fn is_sure_without_a_trace(&self, target: &Target) -> bool {
        let refused = self.traced.iter().filter(|(at, trace)| trace.is_none() && self.counts(target, **at));
        let goals = || target.goals(self.scan, usize::MAX).into_iter().take(target.sites.len());
        let meets = |start: &Start| goals().any(|(goal, _)| goal.surely(&|atom| start.passes(atom)) == Some(true));
        refused.map(|(at, _)| &self.variants[*at]).any(meets)
    }

    /// Whether a traced variant renders a site. Helm cannot say for the text of a file, or for one branch within a line.
    fn shows(&self, site: &Site, at: usize) -> bool {
        let Some(Some(trace)) = self.traced.get(&at) else { return false };
        let has_run = |trace: &Executed, spot: Spot| self.renderer.has_run(trace, &self.location(spot));
        let lines = [*site.lines.start(), *site.lines.end()].map(|line| (site.file, line));
        let is_called = site.via.first().is_none_or(|call| has_run(trace, *call) != Some(false));
        let prediction = site.guard.surely(&|atom| self.variants[at].passes(atom));
        match lines.into_iter().filter_map(|line| has_run(trace, line)).max() {
            Some(true) if is_called => true,
            _ => prediction == Some(true) && self.agrees(site, trace),
        }
    }

    /// Whether a trace is as it would be if a site ran, where only a prediction can say that it did.
    fn agrees(&self, site: &Site, trace: &Executed) -> bool {
        let spots = site.via.iter().copied().chain([(site.file, *site.lines.start())]);
        spots.into_iter().all(|spot| {
            self.edits.has_inline_branch(spot) || self.renderer.has_run(trace, &self.location(spot)) != Some(false)
        })
    }

    /// Whether a new test that we cannot steer was never seen both to hold and to fail.
    fn went_one_way(&mut self, target: &Target) -> Result<bool> {
        let scan = self.scan;
        for (knob, site) in &target.opaque {
            let site = &scan.found.sites[*site];
            let is_open = |start: &Start| site.guard.surely(&|atom| start.passes(atom)).is_none();
            let open = self.variants.iter().positions(is_open).unique_by(|&at| self.variants[at].state(knob));
            let open = open.take(MOST_OPAQUE_TRACES).collect_vec();
            self.trace(open.clone())?;
            if !open.is_empty() && open.into_iter().map(|at| self.shows(site, at)).all_equal() {
                return Ok(true);
            }
        }
        Ok(false)
    }

    fn location(&self, (file, line): Spot) -> Location {
        Location { file: self.scan.files[file].as_str().into(), line }
    }
}

impl Start<'_> {
    fn may_meet(&self, goal: &Condition) -> bool {
        goal.likely(&|atom| self.passes(atom)) != Some(false)
    }
}
