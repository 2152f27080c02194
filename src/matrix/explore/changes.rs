//! Single changes, each with the parents that it needs to have an effect.

use std::cmp::Reverse;
use std::collections::{BTreeSet, HashSet};

use itertools::Itertools;
use serde_json::Value;

use super::guesses::is_built_in;
use super::model::{Model, hands_over};
use super::row::{Row, is_subset};
use crate::matrix::scan::{Knob, Reach, Site};

/// Sites that are tried in turn for a row in which a state has an effect.
const MOST_ATTEMPTS: usize = 12;
/// Sites that are watched to tell whether another change masks this one.
const MOST_WITNESSES: usize = 8;

/// Changes of different sorts never share a render, since the later sorts would hide the faults of the earlier.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Sort {
    Adds,
    RemovesWorkload,
    /// Changes the cluster's version, takes an API away, or lets lookups find objects.
    ChangesCluster,
    /// Sets a name or namespace that we made up.
    Probes,
    /// Fills a list, a map or some text with a placeholder.
    Fills,
    HandsOver,
}

#[derive(Debug)]
pub struct Change {
    pub knob: Knob,
    /// The knob's state, its parents, and what the chart demands with them.
    pub row: Row,
    pub sort: Sort,
    /// None if no template is seen to read the value.
    pub reach: Option<Reach>,
    /// Whether it turns lines on or off, and is not merely printed.
    pub branches: bool,
    /// Whether it turns on an object that bears on the pods of every template, as a Namespace does.
    pub sets_the_stage: bool,
    pub templates: BTreeSet<usize>,
    /// Whether it is there to reach a changed line. Then it shares a render only if renders are short.
    pub is_aimed: bool,
    witnesses: Vec<usize>,
    /// A site that must render, wherever the change goes.
    goal: Option<usize>,
}

impl Change {
    fn new(model: &Model, knob: &Knob, row: Row) -> Self {
        let site = |index: &usize| model.site(*index);
        let touched = model.sites_of(knob).iter().filter(|index| model.turns_on_knob(site(index), &row, knob));
        let touched = touched.copied().sorted_by_key(|index| Reverse(site(index).reach)).collect_vec();
        let workloads = touched.iter().map(site).filter(|site| site.reach == Reach::Workload);
        // Whatever its name says, a value that turns a grant on is tried beside the others that do.
        let adds_grants = touched
            .iter()
            .map(site)
            .any(|site| site.reach == Reach::Grants && model.is_live(site, &row) && !model.is_live(site, &Row::new()));
        let sort = match workloads.map(|site| model.is_live(site, &row)).all_equal_value() {
            _ if hands_over(&row) && !adds_grants => Sort::HandsOver,
            _ if model.has_placeholder(&row) => Sort::Fills,
            _ if model.has_made_up_value(&row) => Sort::Probes,
            _ if row.iter().any(|(knob, state)| changes_cluster(knob, state)) => Sort::ChangesCluster,
            Ok(false) => Sort::RemovesWorkload,
            _ => Sort::Adds,
        };
        // The scan takes the release's name for a constant, and nearly every binding has it.
        let reach =
            touched.first().map(|index| site(index).reach).or((*knob == Knob::Release).then_some(Reach::Grants));
        let witnesses = touched.iter().filter(|index| Some(site(index).reach) == reach);
        Self {
            branches: touched.iter().any(|index| site(index).guard.knobs().contains(knob)) || row[knob].is_boolean(),
            sets_the_stage: touched.iter().any(|index| site(index).reach == Reach::Admission),
            templates: touched.iter().map(|index| site(index).template).collect(),
            witnesses: witnesses.unique_by(|index| &site(index).guard).take(MOST_WITNESSES).copied().collect(),
            knob: knob.clone(),
            is_aimed: false,
            goal: None,
            row,
            sort,
            reach,
        }
    }

    /// A row that is meant to render a site, or to vary the conditions around it. None for the start itself.
    pub fn aimed(model: &Model, row: Row, site: usize) -> Option<Self> {
        let aim = model.site(site);
        let knob = row.keys().rev().find_or_first(|knob| model.turns_on_knob(aim, &row, knob))?.clone();
        let goal = model.is_live(aim, &row).then_some(site);
        let mut change = Self { is_aimed: true, goal, reach: Some(aim.reach), ..Self::new(model, &knob, row) };
        change.templates.insert(aim.template);
        Some(change)
    }

    pub fn is_within(&self, row: &Row) -> bool {
        is_subset(&self.row, row)
    }

    pub fn state(&self) -> &Value {
        &self.row[&self.knob]
    }

    /// For each site that it changes alone, whether it still does so within a larger row.
    pub fn effects_within<'a>(&'a self, model: &'a Model, row: &'a Row) -> impl Iterator<Item = bool> + 'a {
        let goal = self.goal.iter().map(|&index| model.is_live(model.site(index), row));
        goal.chain(self.witnesses.iter().map(|&index| model.turns_on_knob(model.site(index), row, &self.knob)))
    }
}

fn changes_cluster(knob: &Knob, state: &Value) -> bool {
    match knob {
        Knob::Api(api) => *state == false || is_built_in(api),
        other => matches!(other, Knob::KubeVersion | Knob::LookupsFound),
    }
}

/// The changes to try, the most telling first.
pub fn plan(model: &Model) -> Vec<Change> {
    let mut changes = Vec::new();
    for (knob, axis) in &model.axes.by_knob {
        let sites = model.sites_of(knob).iter().map(|&index| model.site(index));
        let sites = sites.sorted_by_cached_key(|site| (Reverse(site.reach), !model.is_live(site, &Row::new())));
        let sites = sites.unique_by(|site| (&site.guard, &site.prints)).collect_vec();
        for state in &axis.states {
            let alone = model.repaired(model.with(Row::new(), knob, state));
            let best = |sites: &[&Site]| {
                let is_enough = |row: &Row| sites.iter().any(|site| model.turns_on_knob(site, row, knob));
                let with_parents = sites.iter().take(MOST_ATTEMPTS).filter_map(|site| model.isolate(site, knob, state));
                alone.clone().filter(is_enough).or_else(|| with_parents.min_by_key(|row| (hands_over(row), row.len())))
            };
            let row =
                if sites.is_empty() { alone.clone() } else { sites.chunk_by(|a, b| a.reach == b.reach).find_map(best) };
            changes.extend(row.map(|row| Change::new(model, knob, row)));
        }
    }
    reach_remaining_sites(model, &mut changes);
    let mut seen = HashSet::new();
    changes.sort_by_key(|change| (change.sort == Sort::HandsOver, Reverse(change.reach), change.row.len()));
    changes.retain(|change| seen.insert(change.row.clone()));
    changes
}

/// Adds a change for each RBAC rule or workload that only several changes together turn on.
fn reach_remaining_sites(model: &Model, changes: &mut Vec<Change>) {
    let sites = model
        .scan
        .found
        .sites
        .iter()
        .filter(|site| site.reach >= Reach::Workload && site.prints.is_none() && !site.names_account);
    for site in sites.unique_by(|site| &site.guard) {
        let knobs = site.guard.knobs();
        let shows =
            |change: &Change| change.row.keys().any(|knob| knobs.contains(knob)) && model.is_live(site, &change.row);
        if model.is_live(site, &Row::new()) || changes.iter().any(shows) {
            continue;
        }
        let Some(row) = model
            .solve(&site.guard, true, Row::new(), false)
            .and_then(|row| model.repaired(row))
            .filter(|row| model.is_live(site, row) && !hands_over(row))
        else {
            continue;
        };
        if let Some(knob) = row.keys().find(|knob| model.turns_on_knob(site, &row, knob)).cloned() {
            changes.push(Change::new(model, &knob, row));
        }
    }
}
