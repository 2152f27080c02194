//! Predicts what a row does to the templates, and finds the row that has a wanted effect.

use std::collections::{BTreeSet, HashMap};

use itertools::Itertools;

use super::Start;
use super::axes::Axes;
use super::row::{Row, passes};
use crate::manifest::Location;
use crate::matrix::scan::{Condition, Knob, Scan, Site, Watch};
use crate::matrix::user_managed;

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
    pub fn new(start: &'a Start<'a>, renders: bool, watch: Watch) -> Self {
        let mut scan = start.scan(watch);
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
        (is_live && (is_printed || site.guard.tests_opaquely(knob)))
            || is_live != (site.guard.likely(&passes(self.start, row, Some(knob))) != Some(false))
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

    /// Whether the row has a made-up name, or leaves RBAC to the user. Neither is a way in which the chart is meant to run.
    pub fn is_probe(&self, row: &Row) -> bool {
        hands_over(row) || self.has_made_up_value(row)
    }

    pub fn has_made_up_value(&self, row: &Row) -> bool {
        row.iter().any(|(knob, state)| self.axes.is_made_up(knob, state)) || self.has_placeholder(row)
    }

    pub fn has_placeholder(&self, row: &Row) -> bool {
        row.iter().any(|(knob, state)| self.axes.is_placeholder(knob, state))
    }
}

/// Whether the row leaves RBAC or an account to the chart's user.
pub fn hands_over(row: &Row) -> bool {
    row.iter().any(|(knob, state)| knob.path().is_some_and(|path| user_managed::undone(path, state).is_some()))
}
