//! Finds the variants that nobody declared. docs/matrix.md describes the search.

mod aim;
mod axes;
mod candidates;
mod changes;
mod comments;
mod complaint;
mod guesses;
mod hints;
mod model;
mod packing;
mod row;
mod search;
mod shapes;
mod shrink;
mod solve;
mod start;
mod unverified;

use std::collections::BTreeSet;

use crate::error::Result;
use crate::manifest::Location;
use crate::matrix::edits::Edits;
use crate::matrix::scan::{Knob, Watch};
use crate::matrix::{Provenance, Variant};
use crate::render::{Overlay, Renderer, ValuePath};
use crate::text;
use complaint::Complaint;
use model::Model;
use row::Row;
use search::Search;
use start::Start;
pub use unverified::{Doubt, Unverified, unverified, unverified_data};

pub const DEFAULT_BUDGET: usize = 120;
/// Renders spent on supplying what a chart demands, where no declared variant renders.
const START_REPAIRS: usize = 8;

/// Values that exploration must leave alone.
#[derive(Clone, Debug, Default, serde::Deserialize, schemars::JsonSchema)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub struct ExploreSpec {
    /// Values, by dotted path, that every explored variant has.
    pub pin: serde_json::Map<String, serde_json::Value>,
    /// Dotted paths that are never changed, with all that is under them. `*` stands for one key.
    pub exclude: Vec<String>,
    /// The default of `--max-renders`.
    pub max_renders: Option<usize>,
}

/// A finding or a change of permissions, as far as the search needs to recognise it in another render.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Symptom {
    pub rule: &'static str,
    pub location: Location,
    /// Counts the findings of its rule and line within one render.
    pub ordinal: usize,
    /// The resources that it is about, which no change of name alters.
    pub resources: BTreeSet<String>,
    /// Its severity. The highest is shrunk first.
    pub rank: u8,
}

/// The error is Helm's complaint.
pub type Outcome = Result<Vec<Symptom>, String>;

/// Renders variants in parallel, and keeps them.
pub type Render<'a> = dyn FnMut(Vec<Variant>) -> Result<Vec<Outcome>> + 'a;

/// Renders further variants beside the `declared` ones, first those that reach the `edits`. Returns notes for the report.
pub fn explore(
    renderer: &Renderer,
    spec: &ExploreSpec,
    edits: &Edits,
    declared: &[(Overlay, Outcome)],
    render: &mut Render,
) -> Result<Vec<String>> {
    let budget = spec.max_renders.unwrap_or(DEFAULT_BUDGET);
    let mut left = budget;
    let Some((overlay, at_start)) = starting_point(renderer, spec, declared, render, &mut left)? else {
        let is_pinned_apart = declared.iter().any(|(_, outcome)| outcome.is_ok());
        return Ok(Vec::from_iter(
            is_pinned_apart.then(|| "Nothing was explored: `explore.pin` does not render.".into()),
        ));
    };
    let start = Start::new(renderer, overlay, spec);
    let model = Model::new(&start, true, edits.watch());
    let mut search = Search::new(&model, at_start, render, left);
    search.aim(edits)?;
    search.explore()?;
    let shown =
        declared.iter().filter_map(|(overlay, outcome)| Some((as_row(&model, overlay), outcome.as_deref().ok()?)));
    search.shrink(&shown.collect::<Vec<_>>())?;
    let notes = [
        (
            search.was_cut_short,
            format!("The budget of {} cut the search short; --max-renders raises it.", text::count(budget, "render")),
        ),
        (
            !model.scan.is_whole,
            "The templates are too involved to read to the end, so some values were not explored.".to_owned(),
        ),
    ];
    Ok(notes.into_iter().filter_map(|(applies, note)| applies.then_some(note)).collect())
}

/// The first declared variant that renders, with the pinned values. Failing that, the first one, repaired.
fn starting_point(
    renderer: &Renderer,
    spec: &ExploreSpec,
    declared: &[(Overlay, Outcome)],
    render: &mut Render,
    left: &mut usize,
) -> Result<Option<(Overlay, Outcome)>> {
    let Some((chosen, outcome)) = declared.iter().find(|(_, outcome)| outcome.is_ok()).or(declared.first()) else {
        return Ok(None);
    };
    let sets = spec.pin.iter().map(|(path, value)| (ValuePath::parse(path), value.clone())).collect();
    let start = Start::new(renderer, chosen.with(&Overlay { sets, ..Overlay::default() }), spec);
    let (mut row, mut model) = (Row::new(), None);
    for attempt in 1..=START_REPAIRS {
        let overlay = start.overlay_of(&row);
        let outcome = if overlay == *chosen {
            outcome.clone()
        } else {
            let Some(fewer) = left.checked_sub(1) else { break };
            *left = fewer;
            let name = if row.is_empty() { "pinned".to_owned() } else { format!("repaired-{}", attempt - 1) };
            render(vec![Variant::new(name, overlay.clone(), Provenance::Explored)])?.swap_remove(0)
        };
        let Err(words) = &outcome else { return Ok(Some((overlay, outcome))) };
        let model = model.get_or_insert_with(|| Model::new(&start, false, Watch::default()));
        let Some(answer) = Complaint::read(model, words).answer(model, &row) else { break };
        row = answer;
    }
    Ok(None)
}

/// The settings of a declared variant that exploration could have made itself. Others may be secret.
fn as_row(model: &Model, overlay: &Overlay) -> Row {
    let values = model.start.renderer.values(overlay);
    let setting = |(knob, axis): (&Knob, &axes::Axis)| {
        let state = values.get(knob.path()?);
        axis.states.contains(state).then(|| (knob.clone(), state.clone()))
    };
    model.axes.by_knob.iter().filter_map(setting).collect()
}
