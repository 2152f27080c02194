//! Points one side's exploration at what differs from the other side.

use std::collections::{BTreeMap, BTreeSet};

use itertools::Itertools;
use rayon::prelude::*;

use super::comparison::Sides;
use super::counterpart::Render;
use super::gains::{Item, beyond};
use crate::audit::{Aim, Job};
use crate::error::Result;
use crate::finding::Severity;
use crate::matrix::Variant;
use crate::matrix::edits::Edits;
use crate::matrix::explore::Symptom;
use crate::render::{Chart, Overlay, ValuePath};
use crate::survey::{Run, Secrets, Survey};

/// The lines and defaults that only the head has, and those that only the base has.
#[derive(Default)]
pub struct BothEdits {
    pub added: Edits,
    pub removed: Edits,
}

impl BothEdits {
    /// All of a new chart is added. Without two charts to compare, there is nothing to aim at.
    pub fn of(sides: Sides) -> Self {
        match (sides.base.map(|base| base.ok().and_then(chart)), sides.head.and_then(chart)) {
            (Some(Some(base)), Some(head)) => {
                Self { added: Edits::between(head, Some(base)), removed: Edits::between(base, Some(head)) }
            }
            (None, Some(head)) => Self { added: Edits::between(head, None), ..Self::default() },
            _ => Self::default(),
        }
    }
}

fn chart(job: &Job) -> Option<&Chart> {
    Some(&job.target.renderer()?.chart)
}

/// A side's survey. What it grants beyond the other side is narrowed to the fewest values, as a finding is.
pub fn survey(job: &Job, edits: &Edits, other: Option<&Job>) -> Result<Survey> {
    let differences = |runs: &[Run]| {
        let rendered = runs.iter().filter(|run| run.outcome.is_ok()).collect_vec();
        // An error on the other side is reported when that side has its turn.
        let others = other.and_then(|other| comparable(other, &rendered).ok()).unwrap_or_default();
        let found: Vec<_> = rendered.into_par_iter().zip(others).map(|(run, other)| symptoms(run, &other)).collect();
        let mut found = found.into_iter();
        runs.iter().map(|run| run.outcome.is_ok().then(|| found.next()).flatten().unwrap_or_default()).collect()
    };
    job.survey_with(&Aim { edits, further_symptoms: &differences })
}

/// For each run, a survey of one run: the same variant on the other side, or else its stand-in.
fn comparable(other: &Job, runs: &[&Run]) -> Result<Vec<Survey>> {
    let same = other.render(runs.iter().map(|run| run.variant.clone()).collect())?;
    let refused = same.iter().filter(|run| run.outcome.is_err()).map(|run| run.variant.clone());
    let mut stand_ins = stand_ins(other, refused.collect())?.into_iter();
    Ok(same
        .into_iter()
        .filter_map(|run| if run.outcome.is_ok() { Some(alone(run)) } else { stand_ins.next() })
        .collect())
}

/// Renders each variant without the values that the chart has no default for, which a strict schema refuses.
pub fn stand_ins(job: &Job, mut variants: Vec<Variant>) -> Result<Vec<Survey>> {
    if let Some(defaults) = job.target.renderer().map(|renderer| renderer.values(&job.declared.base)) {
        let is_known = |path: &ValuePath| defaults.keys(&path.parent()).iter().any(|key| *key == path.last());
        for Variant { overlay: Overlay { sets, .. }, .. } in &mut variants {
            sets.retain(|path, _| is_known(path));
        }
    }
    Ok(job.render(variants)?.into_iter().map(alone).collect())
}

fn alone(run: Run) -> Survey {
    Survey::new(vec![run], Vec::new(), Vec::new(), Secrets::default())
}

/// One for each rule and binding that give something which the other side does not.
fn symptoms(run: &Run, other: &Survey) -> Vec<Symptom> {
    let (own, Some(other)) = (alone(run.clone()), Render::of(other, 0)) else { return Vec::new() };
    let mut given: BTreeMap<_, BTreeSet<String>> = BTreeMap::new();
    for gain in beyond(Render::of(&own, 0), Some(other)) {
        let binding = gain.given_at.map(|binding| binding.to_string()).unwrap_or_default();
        given.entry(gain.written_at).or_default().insert(match gain.item {
            Item::Permission(it) => {
                format!("{} {} {} {binding}", it.verb, it.qualified_resource(), it.namespace.is_some())
            }
            Item::Role(_) => binding,
        });
    }
    let rank = Severity::Medium as u8;
    given
        .into_iter()
        .map(|(location, resources)| Symptom { rule: "gain", ordinal: 0, location, resources, rank })
        .collect()
}
