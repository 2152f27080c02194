//! Puts changes that cannot hide each other's faults into one render.

use itertools::Itertools;

use super::Row;
use super::changes::{Change, Sort};
use super::model::Model;
use crate::matrix::pairwise::Pairs;
use crate::matrix::scan::{Knob, Reach};

const MOST_PAIRWISE_AXES: usize = 48;
/// Rows grow with the product of two axes' states, and each state has had a render of its own.
const MOST_PAIRWISE_STATES: usize = 2;

/// Changes that share a render, by index.
pub type Pack = Vec<usize>;

/// A grant that one change adds can hide the lack of it from another, so such changes go alone if renders allow.
#[derive(Clone, Copy)]
enum Grants {
    Alone,
    OnePerTemplate,
    Together,
}

/// The settings of all, unless two contradict each other.
pub fn union<'a>(rows: impl IntoIterator<Item = &'a Row>) -> Option<Row> {
    let mut whole = Row::new();
    for (knob, state) in rows.into_iter().flatten() {
        if whole.entry(knob.clone()).or_insert_with(|| state.clone()) != state {
            return None;
        }
    }
    Some(whole)
}

/// Each `wanted` change once, as far apart as `room` renders allow. There may still be more packs than that.
pub fn singles(model: &Model, changes: &[Change], wanted: &[usize], room: usize) -> Vec<Pack> {
    let mut packs = Vec::new();
    for grants in [Grants::Alone, Grants::OnePerTemplate, Grants::Together] {
        packs = first_fit(model, changes, wanted, grants);
        if packs.len() <= room {
            break;
        }
    }
    packs
}

/// Whether it is unlikely to bear on grants or needs: a log level, say, or one more Service.
fn is_slight(model: &Model, change: &Change) -> bool {
    let has_many_states = model.axes.by_knob.get(&change.knob).is_some_and(|axis| axis.states.len() > 3);
    change.reach < Some(Reach::Program) || (change.reach == Some(Reach::Program) && has_many_states)
}

fn first_fit(model: &Model, changes: &[Change], wanted: &[usize], grants: Grants) -> Vec<Pack> {
    let is_slight = |change: &Change| is_slight(model, change);
    let may_share = |a: &Change, b: &Change| match grants {
        _ if a.sort != b.sort => false,
        Grants::Alone if a.is_aimed && a.reach.max(b.reach) == Some(Reach::Grants) => false,
        _ if a.sort >= Sort::Probes || a.reach.max(b.reach) != Some(Reach::Grants) => true,
        Grants::Alone => is_slight(a) || is_slight(b),
        Grants::OnePerTemplate => a.reach == b.reach && a.templates.is_disjoint(&b.templates),
        Grants::Together => a.reach == b.reach,
    };
    let mut packs: Vec<(Pack, Row)> = Vec::new();
    for (index, change) in wanted.iter().map(|&index| (index, &changes[index])) {
        let joined = |(at, (pack, row)): (usize, &(Pack, Row))| {
            let members = || pack.iter().map(|&member| &changes[member]);
            let row = members().all(|member| may_share(member, change)).then(|| union([row, &change.row]))??;
            let keeps_effect = |member: &Change| member.effects_within(model, &row).all(|holds| holds);
            let mut disturbed =
                members().filter(|member| !member.templates.is_disjoint(&change.templates) || change.row.len() > 1);
            (keeps_effect(change) && disturbed.all(keeps_effect) && model.failure(&row).is_none())
                .then(|| (at, row.clone()))
        };
        match packs.iter().enumerate().rev().find_map(joined) {
            Some((at, row)) => {
                packs[at].0.push(index);
                packs[at].1 = row;
            }
            None => packs.push((vec![index], change.row.clone())),
        }
    }
    packs.into_iter().map(|(pack, _)| pack).collect()
}

/// Up to `most` packs in which every two changes, of sorts up to `last_sort`, meet that have not met in a `rendered` row.
/// Also whether more would be needed.
pub fn pairwise(
    model: &Model,
    changes: &[Change],
    last_sort: Sort,
    rendered: &[&Row],
    most: usize,
) -> (Vec<Pack>, bool) {
    let takes_part = |change: &Change| {
        change.sort <= last_sort
            && change.branches
            && !change.is_aimed
            && !is_slight(model, change)
            && rendered.iter().any(|row| change.is_within(row))
    };
    let taking_part =
        changes.iter().positions(takes_part).unique_by(|&index| (&changes[index].knob, changes[index].state()));
    let mut by_knob: indexmap::IndexMap<_, Vec<usize>> = indexmap::IndexMap::new();
    taking_part.for_each(|index| by_knob.entry(&changes[index].knob).or_default().push(index));
    by_knob.truncate(MOST_PAIRWISE_AXES);
    by_knob.values_mut().for_each(|states| states.truncate(MOST_PAIRWISE_STATES));
    // State 0 of an axis leaves its knob alone.
    let pack_of = |cells: &[Option<usize>]| -> Pack {
        cells
            .iter()
            .zip(by_knob.values())
            .filter_map(|(cell, states)| Some(states[cell.as_ref()?.checked_sub(1)?]))
            .collect()
    };
    let allowed = |cells: &[Option<usize>]| {
        let pack = pack_of(cells);
        union(pack.iter().map(|&index| &changes[index].row)).is_some_and(|row| {
            cells.iter().zip(by_knob.keys()).all(|(cell, knob)| *cell != Some(0) || !row.contains_key(knob))
                && pack.iter().all(|&index| changes[index].effects_within(model, &row).any(|holds| holds))
                && model.failure(&row).is_none()
        })
    };
    let mut pairs = Pairs::new(by_knob.values().map(|states| states.len() + 1).collect());
    let cells_of = |row: &Row| {
        let cell = |(knob, states): (&&Knob, &Vec<usize>)| {
            states.iter().position(|&index| row.get(knob) == Some(changes[index].state())).map_or(0, |at| at + 1)
        };
        by_knob.iter().map(cell).collect_vec()
    };
    rendered.iter().for_each(|row| pairs.cover(&cells_of(row)));
    let mut packs = Vec::new();
    while let Some(cells) = pairs.next_partial_row(&allowed) {
        if packs.len() == most {
            return (packs, true);
        }
        let pack = pack_of(&cells);
        pairs.cover(&cells_of(&union(pack.iter().map(|&index| &changes[index].row)).unwrap_or_default()));
        packs.push(pack);
    }
    (packs, false)
}
