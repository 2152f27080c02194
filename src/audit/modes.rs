//! The further renders that show what a chart grants in its other modes.

use std::collections::BTreeMap;
use std::sync::Arc;

use itertools::{Itertools, izip};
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
        let variant = |run: usize| &survey.runs[run].variant;
        let wider: Vec<_> = rendered.par_iter().map(|(run, it)| self.unconfined(variant(*run), it)).collect();
        let of_explored = rendered.iter().zip(&wider).filter(|((run, _), _)| variant(*run).provenance.is_explored());
        self.target.screen(of_explored.filter_map(|(_, wider)| Some(&wider.as_ref()?.1)));
        let evaluate = |wider: &Option<(_, Overlay)>| self.evaluate(wider.as_ref().map(|(_, overlay)| overlay));
        let others: Vec<_> = wider.par_iter().with_max_len(1).map(evaluate).collect::<Result<_>>()?;
        let defaults = self.evaluate(self.with_default_switches(survey).as_ref())?;
        let variants = izip!(&rendered, &wider, &others).map(|(&(run, analysis), wider, other)| {
            let unconfined = wider.as_ref().zip(other.as_ref()).map(|((paths, _), it)| (&paths[..], &it.analysis));
            Mode { run, analysis, unconfined }
        });
        let modes = Modes { variants: variants.collect(), defaults: defaults.as_ref().map(|it| &it.analysis) };
        let found = checks::on_modes(&modes);
        for (run, _) in found.iter().unique_by(|(_, finding)| (&finding.location, &finding.cause)) {
            let behind = rendered.iter().zip(&wider).filter(|((other, _), _)| other == run).flat_map(|(_, it)| it);
            behind.for_each(|(_, overlay)| self.target.rely_on(overlay));
        }
        Ok(found)
    }

    /// None if there is no overlay, or if Helm refuses it.
    fn evaluate(&self, overlay: Option<&Overlay>) -> Result<Option<Arc<Evaluation>>> {
        Ok(overlay.map(|overlay| self.target.evaluate(overlay)).transpose()?.and_then(Result::ok))
    }

    /// The values that confine a variant to namespaces, and the overlay with those taken back.
    fn unconfined(&self, variant: &Variant, analysis: &ReleaseAnalysis) -> Option<(Vec<ValuePath>, Overlay)> {
        let renderer = self.target.renderer()?;
        // Where the given values confine the chart, each explored variant would cost a render and repeat the first.
        let own = variant.overlay.without(&self.declared.base);
        if variant.provenance.is_explored() && !own.sets.keys().any(scope::is_about_scope) {
            return None;
        }
        let mut changes = differing(renderer, &analysis.values, |path, value| {
            scope::is_about_scope(path) && Values::is_truthy(value) && !value.is_boolean()
        });
        changes.extend(scope::confining_switches(&analysis.values));
        let overlay = changed(renderer, &variant.overlay, &changes)?;
        Some((changes.into_keys().collect(), overlay))
    }

    /// A CRD that nobody reads may belong to a feature that the user has turned off. The defaults show that.
    fn with_default_switches(&self, survey: &Survey) -> Option<Overlay> {
        let (renderer, (run, analysis)) = self.target.renderer().zip(survey.rendered().next())?;
        let changes = differing(renderer, &analysis.values, |_, value| value.is_boolean());
        changed(renderer, &survey.runs[run].variant.overlay, &changes).filter(|_| checks::has_unread_crd(analysis))
    }
}

/// None if there is no change.
fn changed(renderer: &Renderer, overlay: &Overlay, changes: &Changes) -> Option<Overlay> {
    // Dropping a variant's own setting often gives an overlay that has been rendered already.
    let mut overlay = overlay.clone();
    overlay.sets.retain(|path, _| !changes.contains_key(path));
    let values = renderer.values(&overlay);
    let unmet = changes.iter().filter(|(path, value)| values.get(path) != *value);
    overlay.forced.extend(unmet.map(|(path, value)| (path.clone(), value.clone())));
    (!changes.is_empty()).then_some(overlay)
}

/// The chart's default for each wanted value that differs from it.
fn differing(renderer: &Renderer, values: &Values, is_wanted: impl Fn(&ValuePath, &Value) -> bool) -> Changes {
    let defaults = Values(renderer.chart.defaults.clone());
    let changed =
        values.leaves().into_iter().filter(|(path, value)| defaults.get(path) != *value && is_wanted(path, value));
    changed.map(|(path, _)| (path.clone(), defaults.get(&path).clone())).collect()
}
