//! Predicts what a row does to the templates, and finds the row that has a wanted effect.

use std::collections::{BTreeSet, HashMap};

use itertools::Itertools;
use serde_json::Value;

use super::axes::Axes;
use super::{Row, Start};
use crate::manifest::Location;
use crate::matrix::scan::{Atom, Condition, Knob, Scan, Site, Test};
use crate::matrix::user_managed;

/// Demands of the chart that are met one after another before a row is given up.
const MOST_REPAIRS: usize = 12;

pub struct Model<'a> {
    pub start: &'a Start<'a>,
    pub scan: Scan,
    pub axes: Axes<'a>,
    /// The sites that each knob guards or is printed in, by index. Of those that differ only in their lines, the first.
    pub sites_of: HashMap<Knob, Vec<usize>>,
    failures_of: HashMap<Knob, Vec<usize>>,
}

impl<'a> Model<'a> {
    /// If the start `renders`, a failure that is predicted for it is a misreading, and is dropped.
    pub fn new(start: &'a Start<'a>, renders: bool) -> Self {
        let options = &start.renderer.options;
        let mut scan = Scan::of(&start.renderer.chart, &start.values, &options.release, &options.namespace);
        scan.found
            .failures
            .retain(|(guard, _)| !renders || guard.surely(&passes(start, &Row::new(), None)) != Some(true));
        let of_site = |(index, site): (usize, &Site)| {
            let knobs = site.guard.knobs().into_iter().chain(site.prints.iter().map(|(knob, _)| knob));
            knobs.unique().map(|knob| (knob.clone(), index)).collect_vec()
        };
        let distinct = scan.found.sites.iter().enumerate();
        let distinct = distinct.unique_by(|(_, site)| (&site.guard, &site.prints, site.reach, site.template));
        let failures = scan.found.failures.iter().enumerate();
        Self {
            sites_of: distinct.flat_map(of_site).into_group_map(),
            failures_of: failures
                .flat_map(|(index, (guard, _))| guard.knobs().into_iter().map(move |knob| (knob.clone(), index)))
                .into_group_map(),
            axes: Axes::discover(&scan, start),
            scan,
            start,
        }
    }

    pub fn site(&self, index: usize) -> &Site {
        &self.scan.found.sites[index]
    }

    pub fn sites_of(&self, knob: &Knob) -> &[usize] {
        self.sites_of.get(knob).map_or(&[], Vec::as_slice)
    }

    pub fn is_live(&self, site: &Site, row: &Row) -> bool {
        site.guard.likely(&passes(self.start, row, None)) != Some(false)
    }

    /// Whether the site would render otherwise if the row left this knob alone.
    pub fn turns_on_knob(&self, site: &Site, row: &Row, knob: &Knob) -> bool {
        let is_live = self.is_live(site, row);
        let is_printed = site.prints.as_ref().is_some_and(|(printed, _)| printed == knob);
        (is_live && is_printed) || is_live != (site.guard.likely(&passes(self.start, row, Some(knob))) != Some(false))
    }

    /// Whether a line can render under the row. True for a line that the scan passed over.
    pub fn may_render(&self, sites: &[&Site], row: &Row) -> bool {
        sites.is_empty() || sites.iter().any(|site| self.is_live(site, row))
    }

    pub fn sites_at(&self, location: &Location) -> Vec<&Site> {
        let is_there =
            |site: &&Site| site.lines.contains(&location.line) && self.scan.files[site.file] == *location.file;
        self.scan.found.sites.iter().filter(is_there).collect()
    }

    /// The condition of a `fail` or `required` that the row is sure to run into.
    pub fn failure(&self, row: &Row) -> Option<&Condition> {
        let suspects: BTreeSet<&usize> = row.keys().filter_map(|knob| self.failures_of.get(knob)).flatten().collect();
        let mut guards = suspects.into_iter().map(|&index| &self.scan.found.failures[index].0);
        guards.find(|guard| guard.surely(&passes(self.start, row, None)) == Some(true))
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
    /// It `must` be so if the chart fails otherwise.
    pub fn solve(&self, condition: &Condition, wanted: bool, mut row: Row, must: bool) -> Option<Row> {
        if condition.likely(&passes(self.start, &row, None)) == Some(wanted) {
            return Some(row);
        }
        match condition {
            Condition::Fixed(_) | Condition::Unknown => None,
            Condition::Not(inner) => self.solve(inner, !wanted, row, must),
            Condition::Is(atom) if row.contains_key(&atom.knob) => None,
            Condition::Is(atom) => {
                let state = self
                    .axes
                    .candidates(&atom.knob, must)
                    .into_iter()
                    .find(|state| atom.test.passes(state) == wanted)?;
                row.insert(atom.knob.clone(), state);
                Some(row)
            }
            Condition::Joined(needs_all, parts) if *needs_all == wanted => {
                let is_known = |part: &&Condition| part.likely(&passes(self.start, &row, None)).is_some();
                let known = parts.list.iter().filter(is_known).collect_vec();
                known.into_iter().try_fold(row, |row, part| self.solve(part, wanted, row, must))
            }
            // The innermost part comes last, and changing it disturbs the least.
            Condition::Joined(_, parts) => {
                let solved = parts.list.iter().rev().filter_map(|part| self.solve(part, wanted, row.clone(), must));
                solved.min_by_key(|row| (hands_over(row), row.len()))
            }
        }
    }

    /// The smallest row found in which setting the knob to this state changes the site.
    pub fn isolate(&self, site: &Site, knob: &Knob, state: &Value) -> Option<Row> {
        let with = |mut row: Row, state: &Value| {
            row.insert(knob.clone(), state.clone());
            row
        };
        let attempt = |is_live_after: bool| {
            let row = self.solve(&site.guard, is_live_after, with(Row::new(), state), false)?;
            let row = match self.turns_on_knob(site, &row, knob) {
                true => row,
                false => {
                    with(self.solve(&site.guard, !is_live_after, with(row, self.start.state(knob)), false)?, state)
                }
            };
            self.repaired(row).filter(|row| self.turns_on_knob(site, row, knob))
        };
        [true, false].into_iter().filter_map(attempt).min_by_key(Row::len)
    }

    /// Whether the row has a made-up name, or leaves RBAC to the user. Neither is a way in which the chart is meant to run.
    pub fn is_probe(&self, row: &Row) -> bool {
        hands_over(row) || row.iter().any(|(knob, state)| self.axes.is_made_up(knob, state))
    }
}

/// Whether the row leaves RBAC or an account to the chart's user.
pub fn hands_over(row: &Row) -> bool {
    row.iter().any(|(knob, state)| knob.path().is_some_and(|path| user_managed::undone(path, state).is_some()))
}

/// Judges tests by the row, as if it did not set `ignored`.
fn passes<'a>(start: &'a Start, row: &'a Row, ignored: Option<&'a Knob>) -> impl Fn(&Atom) -> bool + 'a {
    move |Atom { knob, test, at_start }| match row.range(knob..).find(|(set, _)| Some(*set) != ignored) {
        Some((set, state)) if set == knob => test.passes(state),
        // Setting a key makes the maps above it non-empty.
        Some((Knob::Value(set), _))
            if *test == Test::Truthy && knob.path().is_some_and(|above| set.overlaps(above)) =>
        {
            true
        }
        _ => *at_start.get_or_init(|| test.passes(start.state(knob))),
    }
}
