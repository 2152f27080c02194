//! The audit's side of exploration: findings as symptoms to search by, and the values that trigger each.

use std::collections::HashMap;

use itertools::Itertools;

use super::Job;
use crate::error::Result;
use crate::finding::RuleId;
use crate::matrix::edits::Edits;
use crate::matrix::explore::{self, Outcome, Symptom};
use crate::matrix::{Provenance, Variant};
use crate::survey::{Run, Survey};
use crate::text;
use crate::triage::{self, Merged, Occurrence};

/// What a diff asks of exploration.
pub struct Aim<'a> {
    /// These get the first renders.
    pub edits: &'a Edits,
    /// What else each of these runs shows, which is to be narrowed to the fewest values.
    pub further_symptoms: &'a dyn Fn(&[Run]) -> Vec<Vec<Symptom>>,
}

impl Job {
    fn outcomes(&self, runs: &[Run], aim: &Aim) -> Vec<Outcome> {
        let mut outcomes = runs.iter().map(|run| self.outcome(run)).collect_vec();
        for (outcome, further) in outcomes.iter_mut().zip((aim.further_symptoms)(runs)) {
            if let Ok(symptoms) = outcome {
                symptoms.extend(further);
            }
        }
        outcomes
    }

    fn outcome(&self, run: &Run) -> Outcome {
        let mut counts = HashMap::new();
        let symptom = |occurrence: Occurrence| {
            let finding = &occurrence.finding;
            let count = counts.entry((finding.rule, finding.location.clone())).and_modify(|count| *count += 1);
            Symptom {
                ordinal: *count.or_default(),
                resources: finding.permissions.iter().map(|permission| permission.qualified_resource()).collect(),
                rule: finding.rule.id(),
                rank: occurrence.severity() as u8,
                location: finding.location.clone(),
            }
        };
        let found = run.outcome.clone().map(|_| triage::in_variant(0, run, &self.declared.base, Vec::new()))?;
        // A path starts with a dangerous grant, whose finding is shrunk already.
        Ok(found.into_iter().filter(|it| it.finding.rule != RuleId::EscalationPath).map(symptom).collect())
    }

    /// Adds the explored variants to the declared ones.
    pub(super) fn explore(&self, survey: &mut Survey, aim: &Aim) -> Result<()> {
        let (Some(renderer), Some(spec)) = (self.target.renderer(), &self.explore) else { return Ok(()) };
        let overlays = survey.runs.iter().map(|run| run.variant.overlay.clone());
        let declared = overlays.zip(self.outcomes(&survey.runs, aim)).collect_vec();
        let mut explored: Vec<Run> = Vec::new();
        let notes = explore::explore(renderer, spec, aim.edits, &declared, &mut |variants: Vec<Variant>| {
            let runs = self.render(variants)?;
            let outcomes = self.outcomes(&runs, aim);
            explored.extend(runs);
            Ok(outcomes)
        })?;
        explored.retain(|run| declared.iter().all(|(overlay, _)| *overlay != run.variant.overlay));
        // A finding is told in the words of the first variant that shows it.
        explored.sort_by_cached_key(|run| run.variant.overlay.size());
        let skipped = explored.iter().filter(|run| run.outcome.is_err()).count();
        if skipped > 0 {
            survey
                .notes
                .push(format!("Skipped {} that Helm does not render.", text::count(skipped, "explored variant")));
        }
        survey.notes.extend(notes);
        survey.runs.extend(explored);
        Ok(())
    }

    /// Gives each finding that the first variant does not show the fewest values that do.
    pub(super) fn add_triggers(&self, survey: &Survey, findings: &mut [Merged]) {
        let Some(first) = survey.runs.iter().position(|run| run.outcome.is_ok()).filter(|_| self.explore.is_some())
        else {
            return;
        };
        for merged in findings.iter_mut().filter(|merged| !merged.runs.contains(&first)) {
            let variants = merged.runs.iter().map(|index| &survey.runs[*index].variant);
            let smallest =
                variants.min_by_key(|variant| (variant.provenance == Provenance::Probe, variant.overlay.size()));
            merged.trigger = smallest.map(|variant| variant.overlay.without(&self.declared.base));
        }
    }
}
