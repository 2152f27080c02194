//! Spends the first renders of a diff on the lines that have changed.

use itertools::Itertools;
use serde_json::Value;

use super::changes::Change;
use super::model::Model;
use super::row::Row;
use super::search::Search;
use super::unverified::Traces;
use crate::error::Result;
use crate::matrix::edits::{Edits, Target};
use crate::matrix::scan::{Condition, Knob, Reach};

/// Distinct conditions that are aimed at for one changed line.
const MOST_GOALS: usize = 8;
/// Rows that vary what one changed condition or variable reads.
const MOST_VARIATIONS: usize = 24;
/// The same, where it bears on a program and not on RBAC.
const MOST_PROGRAM_VARIATIONS: usize = 4;
/// States of one value that are combined with others.
const MOST_COMBINED_STATES: usize = 3;
/// Further rows for a line that the predicted row did not render.
const MOST_SECOND_TRIES: usize = 6;

/// A row, and the site that it is for.
type Shot = (Row, usize);

impl Search<'_, '_> {
    pub fn aim(&mut self, edits: &Edits) -> Result<()> {
        let targets = edits.targets(&self.model.scan);
        if targets.is_empty() {
            return Ok(());
        }
        let model = self.model;
        self.reserved = self.room() / 8;
        let distinct = || targets.iter().unique_by(|target| (target.goals(&model.scan, MOST_GOALS), &target.default));
        self.try_shots(distinct().flat_map(|target| first_tries(model, target)).collect())?;

        let overlays = self.rendered().map(|row| model.start.overlay_of(row)).collect_vec();
        let mut traces = Traces::new(model.start.renderer, &model.scan, edits, overlays);
        let missed = traces.missed(targets.iter().filter(|target| target.must_render).collect(), false)?;
        let missed = missed.into_iter().unique_by(|target| target.goals(&model.scan, MOST_GOALS));
        self.try_shots(missed.flat_map(|target| second_tries(model, target)).collect())?;

        let varied = targets.iter().filter(|target| !target.reads.is_empty());
        let varied = varied.unique_by(|target| (&target.reads, target.goals(&model.scan, 1)));
        self.try_shots(in_turns(varied.map(|target| variations(model, target)).collect()))?;
        self.reserved = 0;
        Ok(())
    }

    fn try_shots(&mut self, shots: Vec<Shot>) -> Result<()> {
        let (model, first) = (self.model, self.changes.len());
        let shots = shots.into_iter().sorted_by_key(|(_, site)| std::cmp::Reverse(model.site(*site).reach));
        let new = shots.unique_by(|(row, _)| row.clone()).filter(|(row, _)| !self.tried.contains_key(row));
        let new = new.filter_map(|(row, site)| Change::aimed(model, row, site)).collect_vec();
        self.changes.extend(new);
        self.try_changes(&(first..self.changes.len()).collect_vec())
    }
}

/// The first of each list, then the second of each, so that a short budget is shared among them.
fn in_turns(lists: Vec<Vec<Shot>>) -> Vec<Shot> {
    let numbered = lists.into_iter().flat_map(|list| list.into_iter().enumerate());
    numbered.sorted_by_key(|(turn, _)| *turn).map(|(_, shot)| shot).collect()
}

fn first_tries(model: &Model, target: &Target) -> Vec<Shot> {
    let row_for = |goal: &Condition, site: usize| {
        let Some((knob, other)) = &target.default else { return model.reach(goal, &Row::new()) };
        // A changed default shows where it makes a difference, and only if the row leaves it alone.
        let pinned = Row::from([(knob.clone(), model.start.state(knob).clone())]);
        let mut row = model.isolate(model.site(site), knob, other).or_else(|| model.reach(goal, &pinned))?;
        row.remove(knob);
        model.repaired(row)
    };
    let goals = target.goals(&model.scan, MOST_GOALS).into_iter();
    goals.filter_map(|(goal, site)| Some((row_for(&goal, site)?, site))).collect()
}

/// Tries the values that a condition tests in a way that we do not follow, and then its other branches.
fn second_tries(model: &Model, target: &Target) -> Vec<Shot> {
    let tries = |(goal, site): (Condition, usize)| {
        let opaque = goal.knobs().into_iter().filter(|knob| goal.tests_opaquely(knob));
        let settings =
            opaque.flat_map(|knob| model.axes.alternatives(knob).into_iter().map(move |state| (knob, state)));
        let guessed = settings.filter_map(|(knob, state)| model.reach(&goal, &model.with(Row::new(), knob, &state)));
        let rows = model.reach(&goal, &Row::new()).into_iter().chain(guessed).chain(model.other_ways(&goal));
        let is_allowed = |row: &Row| target.default.as_ref().is_none_or(|(knob, _)| !row.contains_key(knob));
        rows.filter(is_allowed).unique().take(MOST_SECOND_TRIES).map(|row| (row, site)).collect_vec()
    };
    let mut shots = in_turns(target.goals(&model.scan, MOST_GOALS).into_iter().map(tries).collect());
    shots.truncate(2 * MOST_SECOND_TRIES);
    shots
}

/// Varies together the values that a condition or variable reads, under the gates around it.
fn variations(model: &Model, target: &Target) -> Vec<Shot> {
    let mut goals = target.goals(&model.scan, MOST_GOALS).into_iter();
    let found = goals.find_map(|(_, site)| Some((model.reach(&model.site(site).guard, &Row::new())?, site)));
    let Some((mut gates, site)) = found else { return Vec::new() };
    gates.retain(|knob, _| !target.reads.contains(knob));
    let guard = &model.site(site).guard;
    let axes = target.reads.iter().map(|knob| (knob, model.axes.alternatives(knob)));
    let axes = axes.filter(|(_, states)| !states.is_empty()).collect_vec();
    let complete = |settings: Vec<(&Knob, &Value)>| {
        let varied = settings.into_iter().fold(gates.clone(), |row, (knob, state)| model.with(row, knob, state));
        // The values that stay as they are belong to the combination too.
        let unset = target.reads.iter().filter(|knob| !varied.keys().any(|set| overlap(set, knob))).collect_vec();
        let mut pinned = varied.clone();
        pinned.extend(unset.iter().map(|knob| ((*knob).clone(), model.start.state(knob).clone())));
        let live = model.reach(guard, &pinned).map(|mut row| {
            row.retain(|knob, _| !unset.contains(&knob));
            row
        });
        // Where a changed condition fails, the other side's may hold.
        let is_live = |row: &Row| target.sites.iter().any(|&site| model.is_live(model.site(site), row));
        live.or_else(|| model.repaired(varied).filter(|row| target.is_condition || is_live(row)))
    };
    let most = if target.reach == Reach::Grants { MOST_VARIATIONS } else { MOST_PROGRAM_VARIATIONS };
    let rows = combinations(&axes).take(8 * most).filter_map(complete).unique();
    rows.take(most).map(|row| (row, site)).collect()
}

fn overlap(a: &Knob, b: &Knob) -> bool {
    a == b || a.path().zip(b.path()).is_some_and(|(a, b)| a.overlaps(b))
}

/// None of the axes, each alone, all at once, then every two, every three, and so on.
fn combinations<'a>(axes: &'a [(&Knob, Vec<Value>)]) -> impl Iterator<Item = Vec<(&'a Knob, &'a Value)>> {
    let settings = |(knob, states): &'a (&Knob, Vec<Value>), most| states.iter().take(most).map(|state| (*knob, state));
    let alone = axes.iter().flat_map(move |axis| settings(axis, usize::MAX)).map(|setting| vec![setting]);
    let all = axes.iter().flat_map(|axis| settings(axis, 1)).collect();
    let subsets = (2..=axes.len()).flat_map(|size| axes.iter().combinations(size));
    let several = subsets.flat_map(move |some| {
        some.into_iter().map(|axis| settings(axis, MOST_COMBINED_STATES)).multi_cartesian_product()
    });
    [Vec::new()].into_iter().chain(alone).chain([all]).chain(several)
}
