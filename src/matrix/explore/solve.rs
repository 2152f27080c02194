//! Finds the row under which a condition of the templates holds.

use itertools::Itertools;
use serde_json::Value;

use super::model::{Model, hands_over};
use super::row::{Row, passes};
use crate::matrix::scan::{Condition, Knob, Site};
use crate::render::Values;

/// Demands of the chart that are met one after another before a row is given up.
const MOST_REPAIRS: usize = 12;
/// Settings that one search with backtracking tries.
const MOST_MOVES: usize = 200;

/// What to make of a condition that has unknown parts.
#[derive(Clone, Copy)]
enum Unknowns {
    /// The known parts decide.
    Ignored,
    /// They may go our way.
    Favourable,
}

impl Model<'_> {
    /// The row with one more setting. A setting inside an empty list brings an item along.
    pub fn with(&self, mut row: Row, knob: &Knob, state: &Value) -> Row {
        let list = knob.path().and_then(|path| path.list());
        if let Some(list) = list.filter(|list| !Values::is_truthy(self.start.value(list))) {
            row.entry(Knob::Value(list.clone())).or_insert_with(|| self.axes.shapes.placeholder(&list));
        }
        row.insert(knob.clone(), state.clone());
        row
    }

    /// The row with whatever else the chart demands along with it.
    pub fn repaired(&self, mut row: Row) -> Option<Row> {
        for _ in 0..MOST_REPAIRS {
            let Some(guard) = self.failure(&row) else { return Some(row) };
            row = self.solve(guard, false, row, true)?;
        }
        None
    }

    /// The row with the fewest further settings under which the condition is likely to be as `wanted`.
    /// It `must` be so if the chart fails otherwise. Quick, since it never takes a setting back.
    pub fn solve(&self, condition: &Condition, wanted: bool, row: Row, must: bool) -> Option<Row> {
        if condition.likely(&passes(self.start, &row, None)) == Some(wanted) {
            return Some(row);
        }
        match condition {
            Condition::Fixed(_) | Condition::Unknown => None,
            Condition::Not(inner) => self.solve(inner, !wanted, row, must),
            Condition::Is(atom) if row.contains_key(&atom.knob) || atom.test.is_opaque() => None,
            Condition::Is(atom) => {
                let mut states = self.axes.candidates(&atom.knob, &atom.test, must).into_iter();
                let state = states.find(|state| atom.test.passes(state) == wanted)?;
                Some(self.with(row, &atom.knob, &state))
            }
            Condition::Joined(needs_all, parts) if *needs_all == wanted => {
                let is_known = |part: &&Condition| part.likely(&passes(self.start, &row, None)).is_some();
                let known = parts.list.iter().filter(is_known).collect_vec();
                known.into_iter().try_fold(row, |row, part| self.solve(part, wanted, row, must))
            }
            // The innermost part comes last, and changing it disturbs the least.
            Condition::Joined(_, parts) => {
                let solved = parts.list.iter().rev().filter_map(|part| self.solve(part, wanted, row.clone(), must));
                solved.min_by_key(|row| (hands_over(row), self.has_placeholder(row), row.len()))
            }
        }
    }

    /// The smallest row found in which setting the knob to this state changes the site.
    pub fn isolate(&self, site: &Site, knob: &Knob, state: &Value) -> Option<Row> {
        let attempt = |is_live_after: bool| {
            let mut row = self.solve(&site.guard, is_live_after, self.with(Row::new(), knob, state), false)?;
            if !self.turns_on_knob(site, &row, knob) {
                row.insert(knob.clone(), self.start.state(knob).clone());
                row = self.with(self.solve(&site.guard, !is_live_after, row, false)?, knob, state);
            }
            self.repaired(row).filter(|row| self.turns_on_knob(site, row, knob))
        };
        [true, false].into_iter().filter_map(attempt).min_by_key(Row::len)
    }

    /// Adds settings, by any means, until the goal holds and the chart does not fail.
    pub fn reach(&self, goal: &Condition, row: &Row) -> Option<Row> {
        let holds = |row: &Row| !self.is_against(goal, true, row, Unknowns::Ignored);
        let quickly = |must| self.repaired(self.solve(goal, true, row.clone(), must)?).filter(holds);
        let slowly = |unknowns| self.backtrack(goal, row.clone(), unknowns, &mut { MOST_MOVES });
        quickly(false)
            .or_else(|| quickly(true))
            .or_else(|| slowly(Unknowns::Ignored))
            .or_else(|| slowly(Unknowns::Favourable))
    }

    /// As [`Self::reach`], but each way to set the first open knob gives a row of its own.
    pub fn other_ways(&self, goal: &Condition) -> impl Iterator<Item = Row> {
        let moves = self.moves(goal, true, &Row::new(), Unknowns::Ignored).into_iter();
        moves.filter_map(|(knob, state)| self.reach(goal, &self.with(Row::new(), &knob, &state)))
    }

    fn backtrack(&self, goal: &Condition, row: Row, unknowns: Unknowns, left: &mut usize) -> Option<Row> {
        let moves = match self.failure(&row) {
            _ if self.is_against(goal, true, &row, unknowns) => self.moves(goal, true, &row, unknowns),
            Some(failure) => self.moves(failure, false, &row, Unknowns::Favourable),
            None => return Some(row),
        };
        for (knob, state) in moves {
            *left = left.checked_sub(1)?;
            if let Some(found) = self.backtrack(goal, self.with(row.clone(), &knob, &state), unknowns, left) {
                return Some(found);
            }
        }
        None
    }

    fn is_against(&self, condition: &Condition, wanted: bool, row: &Row, unknowns: Unknowns) -> bool {
        let passes = passes(self.start, row, None);
        Some(!wanted)
            == match unknowns {
                Unknowns::Ignored => condition.likely(&passes),
                Unknowns::Favourable => condition.surely(&passes),
            }
    }

    /// The single settings that each bring the condition nearer to what is `wanted`.
    fn moves(&self, condition: &Condition, wanted: bool, row: &Row, unknowns: Unknowns) -> Vec<(Knob, Value)> {
        match condition {
            _ if !self.is_against(condition, wanted, row, unknowns) => Vec::new(),
            Condition::Not(inner) => self.moves(inner, !wanted, row, unknowns),
            Condition::Is(atom) if !row.contains_key(&atom.knob) => {
                let states = self.axes.candidates(&atom.knob, &atom.test, true).into_iter();
                states
                    .filter(|state| atom.test.passes(state) == wanted)
                    .map(|state| (atom.knob.clone(), state))
                    .collect()
            }
            Condition::Joined(needs_all, parts) if *needs_all == wanted => {
                let open = parts.list.iter().find(|part| self.is_against(part, wanted, row, unknowns));
                open.map_or(Vec::new(), |part| self.moves(part, wanted, row, unknowns))
            }
            Condition::Joined(_, parts) => {
                parts.list.iter().rev().flat_map(|part| self.moves(part, wanted, row, unknowns)).unique().collect()
            }
            _ => Vec::new(),
        }
    }
}
