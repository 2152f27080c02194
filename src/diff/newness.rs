//! Picks the renders of the base that each finding of the head is held against.

use std::collections::{HashMap, HashSet};

use itertools::Itertools;
use rayon::prelude::*;

use super::comparison::Sides;
use super::counterpart::{Counterparts, Render};
use super::variants::Shared;
use super::{history, values_files};
use crate::audit::Audit;
use crate::survey::Survey;
use crate::triage::{History, Merged, Occurrence};

/// `found` has the occurrences of each run together.
pub fn assign(found: &mut [Occurrence], head: &Survey, base: Option<&Audit>, sides: Sides, shared: &Shared) {
    let before =
        base.iter().flat_map(|base| &base.findings).flat_map(Merged::occurrences).into_group_map_by(|it| it.run);
    let at_head: HashSet<_> = found.iter().map(|it| (it.run, it.key.clone())).collect();
    let of_run = |found: &mut [Occurrence]| {
        let run = found[0].run;
        let earlier = base.zip(shared.counterpart(run)).and_then(|(base, run)| Render::of(&base.survey, run));
        match Render::of(head, run).zip(earlier) {
            Some((this, other)) => {
                let before = before.get(&other.run).map_or(&[][..], Vec::as_slice);
                history::assign(&Counterparts::new(this, other), before, found, !shared.sets_new_value(run));
            }
            None if sides.base.is_none() => found.iter_mut().for_each(|it| it.history = Some(History::NewWithItsNeed)),
            None => found.iter_mut().for_each(|it| it.history = Some(History::New)),
        }
        if sides.earlier_values.adds_a_file_to(&head.runs[run].variant.overlay) {
            let declared = before.iter().filter(|(at, _)| shared.of_base.contains(at) && shared.is_declared(**at));
            values_files::keep_known_findings(found, &declared.flat_map(|(_, found)| found).copied().collect_vec());
        }
        for occurrence in found.iter_mut().filter(|it| it.is_new()) {
            // A value has been renamed if the old one stops bringing what the new one brings.
            let has_moved_from = |old: usize| {
                let is_gone = !at_head.contains(&(old, occurrence.key.clone()));
                shared.sets_new_value(run) && shared.sets_dropped_value(old) && is_gone
            };
            let counts = |old: usize| shared.is_unmatched(run) || has_moved_from(old);
            let sides = Render::of(head, run).zip(base);
            if sides.is_some_and(|(this, base)| exists_under_other_values(occurrence, this, base, &before, &counts)) {
                occurrence.history = Some(History::Existing);
            }
        }
        let is_unseen =
            |it: &&mut Occurrence| sides.unseen.iter().any(|part| it.finding.location.file.contains(part.as_str()));
        found.iter_mut().filter(is_unseen).for_each(|it| it.history = Some(History::New));
    };
    found.par_chunk_by_mut(|a, b| a.run == b.run).for_each(of_run);
}

/// `before` has the base's occurrences by run, and `counts` picks the runs.
fn exists_under_other_values(
    occurrence: &Occurrence,
    this: Render,
    base: &Audit,
    before: &HashMap<usize, Vec<&Occurrence>>,
    counts: &dyn Fn(usize) -> bool,
) -> bool {
    let alike = base.findings.iter().flat_map(Merged::occurrences).filter(|it| it.key == occurrence.key);
    let runs = alike.map(|it| it.run).unique().filter(|run| counts(*run));
    runs.filter_map(|run| Render::of(&base.survey, run)).any(|other| {
        let mut copy = [occurrence.clone()];
        history::assign(&Counterparts::new(this, other), &before[&other.run], &mut copy, false);
        !copy[0].is_new()
    })
}
