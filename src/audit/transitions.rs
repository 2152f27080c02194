//! Changes of values that a self-upgrading release may be asked to make: between neighbouring variants, both ways.

use std::collections::BTreeSet;

use itertools::Itertools;
use rayon::prelude::*;

use crate::analysis::ReleaseAnalysis;
use crate::checks::{self, upgrade};
use crate::finding::Finding;
use crate::finding::detail::Change;
use crate::matrix::user_managed::all_undone;
use crate::matrix::{Provenance, Variant};
use crate::render::ValuePath;
use crate::survey::Survey;

/// Keeps the number of simulations in step with the number of variants.
const MOST_NEIGHBOURS: usize = 6;

struct State<'a> {
    run: usize,
    variant: &'a Variant,
    analysis: &'a ReleaseAnalysis,
    /// Values that leave RBAC to the user. A change of these is an admin's job by its nature.
    user_managed: Vec<ValuePath>,
}

/// Each finding comes with the run that has its object.
pub fn findings(survey: &Survey) -> Vec<(usize, Finding)> {
    let state = |run: usize| {
        let variant = Some(&survey.runs[run].variant).filter(|variant| variant.provenance != Provenance::Probe)?;
        let analysis = survey.runs[run].analysis().filter(|analysis| upgrade::upgraders(analysis).next().is_some())?;
        Some(State { run, variant, analysis, user_managed: all_undone(&analysis.values).into_keys().collect() })
    };
    let states = (0..survey.runs.len()).filter_map(state).collect_vec();
    let of_state = |(index, state): (usize, &State)| {
        let pairs = nearest(state, &states[..index]).into_iter().flat_map(|other| [(other, state), (state, other)]);
        pairs.flat_map(|(old, new)| simulate(survey, old, new)).collect_vec()
    };
    states.par_iter().enumerate().flat_map_iter(of_state).collect()
}

fn simulate(survey: &Survey, old: &State, new: &State) -> Vec<(usize, Finding)> {
    let simulations = upgrade::to_new_values(old.analysis, new.analysis, || change(survey, old.variant, new.variant));
    let place = |finding: Finding| {
        let is_dropped = finding.object.as_ref().is_some_and(|id| new.analysis.release.get(id).is_none());
        (if is_dropped { old.run } else { new.run }, finding)
    };
    simulations.iter().flat_map(checks::on_upgrade).map(place).collect()
}

fn nearest<'a>(state: &State, earlier: &'a [State<'a>]) -> Vec<&'a State<'a>> {
    let alike = earlier.iter().filter(|other| other.user_managed == state.user_managed);
    let measured = alike.filter_map(|other| Some((distance(state.variant, other.variant)?, other)));
    measured
        .min_set_by_key(|(distance, _)| *distance)
        .into_iter()
        .map(|(_, other)| other)
        .take(MOST_NEIGHBOURS)
        .collect()
}

/// The number of settings that differ. None for rival values files or clusters, which stand for different installations.
fn distance(a: &Variant, b: &Variant) -> Option<usize> {
    if !a.axes.is_empty() && a.axes.len() == b.axes.len() {
        return Some(a.axes.iter().zip(&b.axes).filter(|(a, b)| a != b).count());
    }
    let (a, b) = (&a.overlay, &b.overlay);
    if !a.is_same_installation(b) {
        return None;
    }
    let changed = a.sets.iter().filter(|(path, value)| b.sets.get(path) != Some(value)).count();
    let added = b.sets.keys().filter(|path| !a.sets.contains_key(path)).count();
    let versions = a.api_versions.symmetric_difference(&b.api_versions).count();
    let shares_files = a.files.iter().zip(&b.files).all(|(a, b)| a.label == b.label);
    shares_files.then_some(changed + added + versions + a.files.len().abs_diff(b.files.len()))
}

fn change(survey: &Survey, old: &Variant, new: &Variant) -> Change {
    let (from, to) = (settings(survey, old), settings(survey, new));
    let only = |these: &BTreeSet<(String, String)>, those| these.difference(those).map(|it| it.1.clone()).collect();
    Change::Values { from: only(&from, &to), to: only(&to, &from) }
}

/// Each setting as it is, and as a report shows it.
fn settings(survey: &Survey, variant: &Variant) -> BTreeSet<(String, String)> {
    if variant.axes.is_empty() {
        variant.overlay.settings().into_iter().zip(survey.redacted(&variant.overlay).settings()).collect()
    } else {
        variant.axes.iter().map(|(axis, state)| format!("{axis}={state}")).map(|it| (it.clone(), it)).collect()
    }
}
