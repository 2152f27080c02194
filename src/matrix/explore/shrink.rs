//! Finds the fewest settings that still show a finding.

use std::cmp::Reverse;
use std::collections::HashSet;
use std::rc::Rc;

use indexmap::IndexMap;
use itertools::Itertools;

use super::Symptom;
use super::changes::Change;
use super::model::hands_over;
use super::packing::union;
use super::row::{Row, is_subset};
use super::search::Search;
use crate::error::Result;
use crate::matrix::scan::{Knob, Reach, Site};

/// A row of which Helm refuses more parts than this has a demand that we do not understand.
const MOST_REFUSALS: usize = 8;
/// About how many renders it takes to shrink one long row.
const ROUNDS_TO_SHRINK: usize = 8;

impl Search<'_, '_> {
    /// `suspects` are rows not yet rendered, each made from a declared variant that shows these symptoms.
    ///
    /// Each round renders the next smaller rows of each symptom, so the budget is spent the same way on any machine.
    pub fn shrink(&mut self, suspects: &[(Row, &[Symptom])]) -> Result<()> {
        let seen: HashSet<&Symptom> = self.tried.values().flatten().flatten().collect();
        let unexplained = |(_, symptoms): &&(Row, &[Symptom])| symptoms.iter().any(|symptom| !seen.contains(symptom));
        let leads = suspects.iter().filter(unexplained).unique_by(|(_, symptoms)| *symptoms);
        let leads = leads.map(|(row, _)| row.clone()).collect();
        self.try_rows(leads)?;
        while self.try_rows(self.next_rows())? {}
        Ok(())
    }

    fn next_rows(&self) -> Vec<Row> {
        let mut by_line: IndexMap<_, Vec<(&Symptom, &Row)>> = IndexMap::new();
        for (row, outcome) in self.tried.iter().sorted_by_key(|(row, _)| (self.model.is_probe(row), row.len())) {
            for symptom in outcome.iter().flatten() {
                let known = by_line.entry((symptom.rule, &symptom.location)).or_default();
                let explains = |(other, smaller): &(&Symptom, &Row)| {
                    // What RBAC left to the user explains is excused, and so explains nothing else.
                    let is_alike = other.ordinal == symptom.ordinal
                        && symptom.resources.is_subset(&other.resources)
                        && (smaller.is_empty() || hands_over(smaller) <= hands_over(row));
                    let is_same_cause = is_alike || (!smaller.is_empty() && *smaller != row && is_subset(smaller, row));
                    other.rank >= symptom.rank && is_same_cause
                };
                if !known.iter().any(explains) {
                    known.push((symptom, row));
                }
            }
        }
        let found = by_line.into_values().flatten().collect_vec();
        let hunch = |symptom: &Symptom, row: &Row| {
            let alike = found.iter().filter(|(other, _)| other.rule == symptom.rule).map(|(_, cause)| *cause);
            alike.filter(|cause| !cause.is_empty() && is_subset(cause, row)).min_by_key(|cause| cause.len())
        };
        let open = found.iter().filter(|(_, row)| row.len() > 1).sorted_by_key(|(symptom, _)| Reverse(symptom.rank));
        let (mut proposals, mut taken) = (Vec::new(), HashSet::new());
        // Symptoms of one row often have one cause, which the first of them will find for all.
        for (symptom, row) in open {
            let smaller =
                if taken.contains(row) { Vec::new() } else { self.smaller(symptom, row, hunch(symptom, row)) };
            if !smaller.is_empty() {
                taken.insert(row);
                proposals.push((symptom.rank, smaller));
            }
        }
        // Lesser findings wait while the worst may need the rest of the budget.
        let worst = proposals.iter().take_while(|(rank, ..)| *rank == proposals[0].0).count();
        proposals.into_iter().take(worst.max(self.room() / ROUNDS_TO_SHRINK)).flat_map(|(_, smaller)| smaller).collect()
    }

    /// The next subsets of the row to try: a guess, else a cut, else the row without each of its settings.
    /// `hunch` is the smallest part of the row that shows a finding of the same rule.
    fn smaller(&self, symptom: &Symptom, row: &Row, hunch: Option<&Row>) -> Vec<Row> {
        let model = self.model;
        if self.tried.iter().filter(|(part, outcome)| outcome.is_err() && is_subset(part, row)).count() > MOST_REFUSALS
        {
            return Vec::new();
        }
        // Where the row is predicted not to render the line, the prediction is of no use.
        let sites =
            Some(model.sites_at(&symptom.location)).filter(|sites| model.may_render(sites, row)).unwrap_or_default();
        let core = self.core(&sites, row);
        let is_near = |change: &Change| {
            change.templates.iter().any(|&file| model.scan.files[file] == *symptom.location.file)
                || sites.iter().any(|site| change.templates.contains(&site.template))
        };
        let within = self.changes.iter().filter(|change| !core.contains_key(&change.knob));
        let within = within.filter(|change| change.is_within(row));
        let units = within.clone().sorted_by_key(|change| (!is_near(change), Reverse(change.reach)));
        let (wide_cuts, single_cuts) = cuts(row, &core, units.map(|change| change.row.clone()).collect());
        let needed = self.needed(symptom, row);
        let one_less = row.keys().sorted_by_key(|knob| needed.contains_key(knob)).map(|dropped| without(row, dropped));
        let (shared, clean) = self.evidence(symptom, row);
        let is_worth_a_render = |smaller: &Row| {
            smaller.len() < row.len()
                && !self.tried.contains_key(smaller)
                && model.may_render(&sites, smaller)
                && !self.would_fail(smaller)
                && self.has_effect(smaller)
        };
        let near = within.filter(|change| change.sets_the_stage || is_near(change)).map(|change| &change.row);
        let near = union(near).map(|near| near.into_iter().filter(|(knob, _)| shared.contains_key(knob)).collect());
        let guesses = [hunch, Some(&core), Some(&needed), near.as_ref(), Some(&shared)];
        let guesses = guesses.into_iter().filter_map(|guess| union([&core, guess?]));
        let may_show_it = |smaller: &Row| !clean.iter().any(|clean| is_subset(smaller, clean));
        if let Some(smaller) = guesses.chain(wide_cuts).filter(may_show_it).find(is_worth_a_render) {
            return vec![smaller];
        }
        // The rest of a clean row may have hidden the finding, so the last word on each setting needs more.
        let one_less = one_less.filter(|smaller| !clean.iter().any(|clean| self.stands_for(clean, smaller)));
        // Each of these must be tried before the row is known to be the smallest, so they go together if renders allow.
        let last = single_cuts.filter(may_show_it).chain(one_less).unique().filter(is_worth_a_render);
        last.take(self.room().div_ceil(ROUNDS_TO_SHRINK).max(1)).collect()
    }

    /// Whether a row has all of a part, and nothing else that bears on grants or programs.
    fn stands_for(&self, row: &Row, part: &Row) -> bool {
        let matters = |knob: &Knob| {
            let mut sites = self.model.sites_of(knob).iter().map(|&index| self.model.site(index));
            sites.any(|site| site.reach >= Reach::Program && self.model.turns_on_knob(site, row, knob))
        };
        is_subset(part, row) && !row.keys().any(|knob| !part.contains_key(knob) && matters(knob))
    }

    /// The part of the row that all rows with the symptom share, and the rows with nothing like it.
    /// A part of one of those is taken not to show it either.
    fn evidence(&self, symptom: &Symptom, row: &Row) -> (Row, Vec<&Row>) {
        let (mut shared, mut clean) = (row.clone(), Vec::new());
        for (other, found) in self.tried.iter().filter_map(|(other, outcome)| Some((other, outcome.as_ref().ok()?))) {
            if found.contains(symptom) {
                shared.retain(|knob, state| other.get(knob) == Some(state));
            } else if !hands_over(other)
                && found.iter().all(|found| (found.rule, &found.location) != (symptom.rule, &symptom.location))
            {
                clean.push(other);
            }
        }
        (shared, clean)
    }

    /// The settings of the row whose removal, from it or a larger one, has made the symptom go away.
    fn needed(&self, symptom: &Symptom, row: &Row) -> Row {
        let shows = |row: &Row| Some(self.tried.get(row)?.as_ref().ok()?.contains(symptom));
        let larger =
            self.tried.keys().filter(|other| is_subset(row, other) && shows(other) == Some(true)).collect_vec();
        let mut needed = row.clone();
        needed.retain(|knob, _| larger.iter().any(|other| shows(&without(other, knob)) == Some(false)));
        needed
    }

    /// The settings without which the finding's line would not render, or the chart would fail.
    fn core(&self, sites: &[&Site], row: &Row) -> Row {
        let mut core = row.clone();
        // What one setting demands can only go after it.
        for knob in row.keys().chain(row.keys()) {
            let fewer = without(&core, knob);
            if self.model.may_render(sites, &fewer) && !self.would_fail(&fewer) {
                core = fewer;
            }
        }
        core
    }

    fn would_fail(&self, row: &Row) -> bool {
        let is_unrepaired = |(refused, repaired): &(Row, Row)| is_subset(refused, row) && !is_subset(repaired, row);
        self.model.failure(row).is_some()
            || self.repairs.iter().any(is_unrepaired)
            || self.model.start.schema_complaint(row).is_some()
    }

    fn has_effect(&self, row: &Row) -> bool {
        row.keys().any(|knob| {
            let sites = self.model.sites_of(knob);
            sites.is_empty() || sites.iter().any(|&index| self.model.turns_on_knob(self.model.site(index), row, knob))
        })
    }
}

/// The row with ever fewer of its `units` cut out, the last ones first; and the row without each. The `core` stays.
fn cuts(row: &Row, core: &Row, units: Vec<Row>) -> (impl Iterator<Item = Row>, impl Iterator<Item = Row>) {
    // A setting may be here without the parents that its change had. Every cut would lose it, unless it is a unit too.
    let is_stray = |knob: &Knob| !core.contains_key(knob) && !units.iter().any(|unit| unit.contains_key(knob));
    let strays = row.iter().filter(|(knob, _)| is_stray(knob));
    let strays = strays.map(|(knob, state)| Row::from([(knob.clone(), state.clone())])).collect_vec();
    let units = Rc::<[Row]>::from([strays, units].concat());
    let count = units.len();
    let of_width = move |width: usize| {
        let units = units.clone();
        (0..count)
            .step_by(width)
            .rev()
            .filter_map(move |from| union(units[..from].iter().chain(units.iter().skip(from + width)).chain([core])))
    };
    let widths = std::iter::successors(Some(count.div_ceil(2)), |width| Some(width.div_ceil(2)));
    (widths.take_while(|width| *width > 1).flat_map(of_width.clone()), of_width(1))
}

fn without(row: &Row, dropped: &Knob) -> Row {
    row.iter().filter(|(knob, _)| *knob != dropped).map(|(knob, state)| (knob.clone(), state.clone())).collect()
}

#[test]
fn a_cut_keeps_a_setting_that_no_unit_has() {
    let row = |keys: &str| -> Row {
        keys.chars().map(|key| (Knob::Value(crate::render::ValuePath::parse(&key.to_string())), true.into())).collect()
    };
    let (core, units) = (row("a"), ["b", "c", "d"].map(row).into());
    assert_eq!(cuts(&row("abcdx"), &core, units).0.collect_vec(), [row("abx"), row("acd")]);
}
