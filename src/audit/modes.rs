//! The further renders that show what a chart grants in its other modes.

use std::collections::BTreeMap;
use std::sync::Arc;

use itertools::Itertools;
use rayon::prelude::*;
use serde_json::Value;

use super::Job;
use crate::analysis::ReleaseAnalysis;
use crate::checks::{self, Mode, Modes};
use crate::error::Result;
use crate::finding::Finding;
use crate::matrix::Variant;
use crate::needs::scope;
use crate::render::{Overlay, Renderer, ValuePath, Values};
use crate::survey::{Evaluation, Survey};

type Changes = BTreeMap<ValuePath, Value>;

impl Job {
    /// Each finding comes with the index of its run.
    pub(super) fn compare_modes(&self, survey: &Survey) -> Result<Vec<(usize, Finding)>> {
        let rendered = survey.rendered().collect_vec();
        let unconfine =
            |(run, analysis): &(usize, &ReleaseAnalysis)| self.unconfined(&survey.runs[*run].variant, analysis);
        let unconfined: Vec<_> = rendered.par_iter().map(unconfine).collect::<Result<_>>()?;
        let defaults = self.with_default_switches(survey)?;
        let variants = rendered.iter().zip(&unconfined).map(|(&(run, analysis), unconfined)| {
            let unconfined = unconfined.as_ref().map(|(paths, other)| (paths.as_slice(), &other.analysis));
            Mode { run, analysis, unconfined }
        });
        Ok(checks::on_modes(&Modes {
            variants: variants.collect(),
            defaults: defaults.as_ref().map(|it| &it.analysis),
        }))
    }

    /// The values that confine a variant to namespaces, and the render with those taken back.
    fn unconfined(
        &self,
        variant: &Variant,
        analysis: &ReleaseAnalysis,
    ) -> Result<Option<(Vec<ValuePath>, Arc<Evaluation>)>> {
        let Some(renderer) = self.target.renderer() else { return Ok(None) };
        // Where the given values confine the chart, each explored variant would cost a render and repeat the first.
        let own = variant.overlay.without(&self.declared.base);
        if variant.provenance.is_explored() && !own.sets.keys().any(scope::is_about_scope) {
            return Ok(None);
        }
        let mut changes = differing(renderer, &analysis.values, |path, value| {
            scope::is_about_scope(path) && Values::is_truthy(value) && !value.is_boolean()
        });
        changes.extend(scope::confining_switches(&analysis.values));
        let other = self.changed(renderer, &variant.overlay, &changes)?;
        Ok(other.map(|other| (changes.into_keys().collect(), other)))
    }

    /// A CRD that nobody reads may belong to a feature that the user has turned off. The defaults show that.
    fn with_default_switches(&self, survey: &Survey) -> Result<Option<Arc<Evaluation>>> {
        let Some((renderer, (run, analysis))) = self.target.renderer().zip(survey.rendered().next()) else {
            return Ok(None);
        };
        if !checks::has_unread_crd(analysis) {
            return Ok(None);
        }
        let changes = differing(renderer, &analysis.values, |_, value| value.is_boolean());
        self.changed(renderer, &survey.runs[run].variant.overlay, &changes)
    }

    /// None if there is no change, or if Helm refuses it.
    fn changed(&self, renderer: &Renderer, overlay: &Overlay, changes: &Changes) -> Result<Option<Arc<Evaluation>>> {
        if changes.is_empty() {
            return Ok(None);
        }
        // Dropping a variant's own setting often gives an overlay that has been rendered already.
        let mut overlay = overlay.clone();
        overlay.sets.retain(|path, _| !changes.contains_key(path));
        let values = renderer.values(&overlay);
        let unmet = changes.iter().filter(|(path, value)| values.get(path) != *value);
        overlay.forced.extend(unmet.map(|(path, value)| (path.clone(), value.clone())));
        Ok(self.target.evaluate(&overlay)?.ok())
    }
}

/// The chart's default for each wanted value that differs from it.
fn differing(renderer: &Renderer, values: &Values, is_wanted: impl Fn(&ValuePath, &Value) -> bool) -> Changes {
    let defaults = Values(renderer.chart.defaults.clone());
    let changed =
        values.leaves().into_iter().filter(|(path, value)| defaults.get(path) != *value && is_wanted(path, value));
    changed.map(|(path, _)| (path.clone(), defaults.get(&path).clone())).collect()
}
