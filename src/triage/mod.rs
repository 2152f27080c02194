//! From what the checks found to what the report lists. Every change of severity happens here, in the order below.

pub mod baseline;
mod consequences;
mod explored_values;
mod guesses;
mod history;
mod keys;
mod merge;
mod mitigations;
mod modes;
mod occurrence;
mod suppress;
mod user_managed;

use std::collections::BTreeMap;
use std::sync::Arc;

use itertools::Itertools;
use rayon::prelude::*;

pub use history::History;
pub use merge::Merged;
pub use occurrence::{Adjustment, Occurrence, Reason};
pub use suppress::{Suppression, SuppressionSpec, annotations_in};

use crate::error::Result;
use crate::finding::{Finding, RuleId, Severity};
use crate::render::Overlay;
use crate::survey::{Run, Survey, Target};

/// What the config and the baseline accept, or rate otherwise.
#[derive(Clone, Debug, Default)]
pub struct Settings {
    pub suppressions: Vec<Suppression>,
    pub baseline: Option<baseline::Baseline>,
    pub severities: BTreeMap<RuleId, Severity>,
    /// If present, an annotation counts only where one of these is the same.
    pub known_annotations: Option<Vec<Suppression>>,
}

/// The steps that look at one variant alone. `base` holds the values under every variant.
pub fn in_variant(index: usize, run: &Run, base: &Overlay, further: Vec<Finding>) -> Vec<Occurrence> {
    let Ok(evaluation) = &run.outcome else { return Vec::new() };
    let findings = evaluation.findings.iter().cloned().chain(further.into_iter().map(Arc::new));
    let mut found = findings.map(|finding| Occurrence::new(index, finding)).collect_vec();
    mitigations::lower_by_evidence(&evaluation.analysis.release.catalog, &mut found);
    consequences::keep_one_of_cause_and_effect(&mut found);
    consequences::let_faults_speak_for_source(&mut found);
    mitigations::lower_for_supplied_accounts(&mut found);
    if run.variant.provenance.is_explored() {
        explored_values::lower(&evaluation.analysis, &run.variant.overlay.without(base), &mut found);
        guesses::lower(run, &mut found);
    }
    found
}

/// Those steps, and then the ones that compare variants. `further` has findings with the index of their run.
pub fn rate(
    target: &Target,
    survey: &Survey,
    base: &Overlay,
    further: Vec<(usize, Finding)>,
) -> Result<Vec<Occurrence>> {
    let mut further = further.into_iter().into_group_map();
    let runs = survey.rendered().map(|(index, _)| (index, further.remove(&index).unwrap_or_default())).collect_vec();
    let of_run = |(index, further)| in_variant(index, &survey.runs[index], base, further);
    let mut found: Vec<Occurrence> = runs.into_par_iter().flat_map_iter(of_run).collect();
    user_managed::lower(target, survey, &mut found)?;
    Ok(keys::assign(modes::lower(found, target, survey, base), survey))
}

/// The last steps. In a diff, each occurrence has its history by now.
pub fn conclude(mut found: Vec<Occurrence>, survey: &Survey, settings: &Settings) -> Vec<Merged> {
    history::raise(&mut found, survey);
    let mut groups = merge::group(found, survey);
    let stale = suppress::apply(settings, &mut groups, survey);
    settings.baseline.iter().for_each(|baseline| suppress::apply_baseline(baseline, &mut groups, survey));
    let mut findings =
        groups.into_iter().chain(stale).flat_map(|group| merge::findings_of(group, survey)).collect_vec();
    for merged in findings.iter_mut().filter(|merged| merged.severity() > Severity::Info) {
        if let Some(severity) = settings.severities.get(&merged.key.rule) {
            merged.shown.iter_mut().for_each(|occurrence| occurrence.adjust(Reason::Config, *severity));
        }
    }
    findings
}
