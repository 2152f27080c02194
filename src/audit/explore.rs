//! The audit's side of exploration: findings as symptoms to search by, and the values that trigger each.

use std::collections::{BTreeSet, HashMap};

use itertools::Itertools;

use super::{Job, Merged, Run, Survey, temper};
use crate::checks::{self, Family, Finding};
use crate::error::Result;
use crate::matrix::explore::{self, Outcome, Symptom};
use crate::matrix::user_managed::undone;
use crate::matrix::{Provenance, Variant};
use crate::text;

pub(super) fn is_excess(finding: &Finding) -> bool {
    checks::by_id(finding.rule).is_some_and(|check| check.family == Family::Excess)
}

pub(super) fn resources(finding: &Finding) -> BTreeSet<String> {
    finding.permissions.iter().map(|permission| permission.qualified_resource()).collect()
}

impl Job {
    /// Where exploration has left RBAC to the user, what the rest of the chart's RBAC then reaches says nothing.
    pub(super) fn findings_of(&self, run: &Run) -> Vec<Finding> {
        let mut own = run.variant.overlay.sets.iter().filter(|(path, _)| !self.declared.base.sets.contains_key(path));
        let is_handed_over =
            run.variant.provenance == Provenance::Probe && own.any(|(path, value)| undone(path, value).is_some());
        let found = run.outcome.iter().flat_map(|evaluation| &evaluation.findings);
        let mut found = found.filter(|finding| !is_handed_over || !is_excess(finding)).cloned().collect_vec();
        if let Some(analysis) = run.analysis().filter(|_| run.variant.provenance.is_explored()) {
            temper::apply(analysis, &run.variant.overlay.without(&self.declared.base), &mut found);
        }
        found
    }

    fn outcome(&self, run: &Run) -> Outcome {
        let mut counts = HashMap::new();
        let symptom = |finding: Finding| Symptom {
            ordinal: *counts
                .entry((finding.rule, finding.location.clone()))
                .and_modify(|count| *count += 1)
                .or_default(),
            resources: resources(&finding),
            rule: finding.rule,
            rank: finding.severity as u8,
            location: finding.location,
        };
        run.outcome.clone().map(|_| self.findings_of(run).into_iter().map(symptom).collect())
    }

    /// Adds the explored variants to the declared ones.
    pub(super) fn explore(&self, survey: &mut Survey) -> Result<()> {
        let (Some(renderer), Some(spec)) = (self.target.renderer(), &self.explore) else { return Ok(()) };
        let declared = survey.runs.iter().map(|run| (run.variant.overlay.clone(), self.outcome(run))).collect_vec();
        let mut explored: Vec<Run> = Vec::new();
        let notes = explore::explore(renderer, spec, &declared, &mut |variants: Vec<Variant>| {
            let runs = self.render(variants)?;
            let outcomes = runs.iter().map(|run| self.outcome(run)).collect();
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
        let first = survey.runs.iter().position(|run| run.outcome.is_ok());
        let variant = |index: &usize| &survey.runs[*index].variant;
        let is_exploring = self.explore.is_some();
        for merged in findings
            .iter_mut()
            .filter(|merged| is_exploring && first.is_some_and(|first| !merged.runs.contains(&first)))
        {
            let by_size = |variant: &&Variant| (variant.provenance == Provenance::Probe, variant.overlay.size());
            let Some(smallest) = merged.runs.iter().map(variant).min_by_key(by_size) else { continue };
            let beyond_first =
                first.map(|first| smallest.overlay.without(&variant(&first).overlay)).unwrap_or_default();
            if is_excess(&merged.finding) && beyond_first.size() > 0 {
                let values = text::short_list(beyond_first.args().into_iter().skip(1).step_by(2), 3);
                merged.finding.message += &format!(" This is opt-in: it appears only with {values}.");
            }
            merged.trigger = Some(smallest.overlay.without(&self.declared.base));
        }
    }
}
