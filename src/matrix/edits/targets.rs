//! Joins the edits with the scan: what each changed line bears on, and under which conditions.

use std::cmp::Reverse;
use std::collections::{BTreeSet, HashMap};

use itertools::Itertools;
use serde_json::Value;

use super::{Edit, Edits, Role};
use crate::manifest::Location;
use crate::matrix::scan::{Condition, Knob, Reach, Scan, Site, Spot};
use crate::render::ValuePath;

/// A changed line or default that a render should reach.
#[derive(Debug)]
pub struct Target {
    /// The line, or the first that reads the default.
    pub spot: Spot,
    pub in_other: Option<Location>,
    pub reach: Reach,
    /// The sites of that reach which it can change, by index. One of them has to render.
    pub sites: Vec<usize>,
    /// Lines that all have to run.
    pub must_run: Vec<Spot>,
    /// False where it is worth a render, and yet too far from RBAC to fail a change.
    pub must_render: bool,
    /// When the line runs within its own template or helper.
    guard: Condition,
    /// What a condition or variable reads, if it governs lines that the other revision has too.
    pub reads: BTreeSet<Knob>,
    pub is_condition: bool,
    /// Its new tests that we do not follow, each by its knob and a site that it guards.
    pub opaque: Vec<(Knob, usize)>,
    /// The values that its sites print, if they print nothing of the chart's own.
    pub only_prints: Option<Vec<Knob>>,
    /// The default, and the other revision's state of it.
    pub default: Option<(Knob, Value)>,
}

impl Target {
    /// Up to `most` distinct conditions under which it shows, each with its site.
    pub fn goals(&self, scan: &Scan, most: usize) -> Vec<(Condition, usize)> {
        let goal = |&site: &usize| (scan.found.sites[site].guard.and(&self.guard), site);
        // A line may be what turns its sites off.
        let own =
            self.sites.first().filter(|_| self.guard != Condition::ALWAYS).map(|site| (self.guard.clone(), *site));
        self.sites.iter().take(most).map(goal).chain(own).collect()
    }

    fn new(scan: &Scan, edits: &Edits, spot: Spot, sites: Vec<usize>) -> Self {
        let site = |index: &usize| &scan.found.sites[*index];
        let is_settings = |site: &Site| {
            site.is_data && !edits.scripts.contains(&site.file) && !edits.scripts.contains(&site.template)
        };
        let rank = |index: &usize| (site(index).reach, !is_settings(site(index)));
        let (reach, must_render) = sites.iter().map(rank).max().unwrap_or((Reach::Grants, true));
        let sites = sites.into_iter().filter(|index| rank(index) == (reach, must_render));
        let is_own = |site: &Site| site.file == spot.0 && site.lines.contains(&spot.1);
        let sites = sites.sorted_by_cached_key(|index| (!is_own(site(index)), site(index).guard.knobs().len()));
        let printed = |index: usize| Some(site(&index).prints.as_ref()?.0.clone());
        Self {
            only_prints: sites.clone().map(printed).collect(),
            sites: sites.unique_by(|index| &site(index).guard).collect(),
            must_run: Vec::new(),
            guard: Condition::ALWAYS,
            reads: BTreeSet::new(),
            is_condition: false,
            opaque: Vec::new(),
            in_other: None,
            default: None,
            spot,
            reach,
            must_render,
        }
    }
}

/// For each file, the sites that have lines in it or are reached through it.
type SitesByFile = HashMap<usize, Vec<usize>>;

impl Edits {
    /// `scan` must have been made with [`Self::watch`]. What bears most on RBAC comes first.
    pub fn targets(&self, scan: &Scan) -> Vec<Target> {
        if self.is_empty() {
            return Vec::new();
        }
        let bearing = || scan.found.sites.iter().enumerate().filter(|(_, site)| site.reach >= Reach::Program);
        let files = |site: &Site| site.via.iter().map(|(file, _)| *file).chain([site.file]).unique().collect_vec();
        let by_file = bearing().flat_map(|(index, site)| files(site).into_iter().map(move |file| (file, index)));
        let by_file: SitesByFile = by_file.into_group_map();
        let of_lines = self.lines.iter().filter_map(|(spot, edit)| self.of_line(scan, &by_file, *spot, edit));
        let by_guard =
            bearing().into_group_map_by(|(_, site)| (&site.guard, site.prints.as_ref().map(|(knob, _)| knob)));
        let readers =
            by_guard.into_iter().map(|((guard, printed), sites)| (guard.knobs(), printed, sites)).collect_vec();
        let of_defaults = self.defaults.iter().filter_map(|(path, other)| {
            let is_within = |knob: &&Knob| knob.path().is_some_and(|read| read.0.starts_with(&path.0));
            let reading = readers.iter().filter(|(tested, printed, _)| {
                tested.iter().any(is_within) || printed.and_then(Knob::path).is_some_and(|read| read.overlaps(path))
            });
            self.of_default(
                scan,
                path,
                other,
                reading.flat_map(|(.., sites)| sites).map(|(index, _)| *index).sorted().collect(),
            )
        });
        of_lines.chain(of_defaults).sorted_by_key(|target| Reverse((target.must_render, target.reach))).collect()
    }

    fn of_default(&self, scan: &Scan, path: &ValuePath, other: &Value, sites: Vec<usize>) -> Option<Target> {
        let mut target = Target::new(scan, self, (usize::MAX, 0), sites);
        let first = &scan.found.sites[*target.sites.first()?];
        target.spot = first.via.first().copied().unwrap_or((first.file, *first.lines.start()));
        target.default = Some((Knob::Value(path.clone()), other.clone()));
        Some(target)
    }

    fn of_line(&self, scan: &Scan, by_file: &SitesByFile, spot: Spot, edit: &Edit) -> Option<Target> {
        let sites = edit.spans.iter().flat_map(|&(file, first, last)| {
            let is_within = move |index: &&usize| {
                let site = &scan.found.sites[**index];
                (site.file == file && *site.lines.start() <= last && first <= *site.lines.end())
                    || site.via.iter().any(|call| call.0 == file && (first..=last).contains(&call.1))
            };
            by_file.get(&file).into_iter().flatten().filter(is_within)
        });
        let sites = sites.copied().unique().collect_vec();
        // RBAC text that the scan never came to is not known to be harmless.
        let telling =
            edit.spans.iter().flat_map(|&(file, first, last)| self.telling_lines.range((file, first)..=(file, last)));
        let unread = telling.copied().find(|line| !scan.found.seen.contains(line)).filter(|_| sites.is_empty());
        if sites.is_empty() && unread.is_none() {
            return None;
        }
        let is_new_line = |index: &usize| {
            let site = &scan.found.sites[*index];
            site.via.iter().chain([&(site.file, *site.lines.start())]).any(|line| self.lines.contains_key(line))
                && (!site.via.is_empty() || self.lines.contains_key(&(site.file, *site.lines.end())))
        };
        let governs_old_lines = !sites.iter().all(is_new_line);
        let mut target = Target::new(scan, self, spot, sites);
        target.in_other = edit.in_other.clone();
        target.must_run = (edit.role != Role::Defines).then_some(spot).into_iter().chain(unread).collect();
        target.must_render |= edit.role == Role::ReadsFile(true);
        target.is_condition = edit.role == Role::Condition;
        let reading = scan.watch.reading(spot).filter(|_| matches!(edit.role, Role::Condition | Role::Computes));
        let Some(reading) = reading else { return Some(target) };
        target.guard = reading.guard.clone();
        if governs_old_lines {
            target.reads = reading.knobs.clone();
            if edit.spans.iter().any(|(file, ..)| *file != spot.0) {
                target.reads.extend(reading.guard.knobs().into_iter().cloned());
            }
            let new = reading
                .opaque
                .iter()
                .filter(|(knob, literals)| target.reach == Reach::Grants && edit.adds(knob, literals));
            let guarded =
                |knob: &Knob| target.sites.iter().copied().find(|&at| scan.found.sites[at].guard.tests_opaquely(knob));
            target.opaque = new.filter_map(|(knob, _)| Some((knob.clone(), guarded(knob)?))).collect();
        }
        Some(target)
    }
}

impl Edit {
    /// Whether the line names a value or a text that the lines which it replaces do not.
    fn adds(&self, knob: &Knob, literals: &[String]) -> bool {
        let (own, replaced) = &self.words;
        let key = knob.path().map(|path| format!(".{}", path.last()));
        let mut names = key.into_iter().chain(literals.iter().map(|literal| format!("\"{literal}\"")));
        names.any(|name| own.contains(&name) && !replaced.contains(&name))
    }
}
