//! The values that take the most excess away: a greedy search, in which every step is a real render.

use std::cmp::Reverse;

use itertools::Itertools;
use serde_json::Value;

use crate::audit::trials::{Settings, Trial, Trials};
use crate::error::Result;
use crate::finding::Severity;
use crate::render::ValuePath;
use crate::triage::Occurrence;

/// Values that work only together are tried together, if a variant has no more than this.
const MOST_AT_ONCE: usize = 3;

pub struct Hardening {
    pub before: Trial,
    pub after: Trial,
    /// Each value, with the render that has all the others.
    pub values: Vec<(ValuePath, Value, Option<Trial>)>,
}

/// One finding outweighs several of the next severity.
fn weight(occurrence: &Occurrence) -> usize {
    8usize.pow(occurrence.severity() as u32 - Severity::Medium as u32)
}

/// The worst occurrence of each finding.
pub fn distinct(trial: &Trial) -> Vec<&Occurrence> {
    trial.excess.iter().sorted_by_key(|it| Reverse(it.severity())).unique_by(|it| &it.key).collect()
}

fn by_findings(trial: &Trial) -> usize {
    distinct(trial).into_iter().map(weight).sum()
}

/// Counts each rule, so that a value counts which removes one of two rules with the same risk.
fn by_rules(trial: &Trial) -> usize {
    by_findings(trial) + trial.excess.iter().map(weight).sum::<usize>()
}

pub fn harden(trials: &Trials) -> Result<Hardening> {
    let promising = trials.promising();
    let singles = promising.iter().flatten().map(|(path, value)| Settings::from([(path.clone(), value.clone())]));
    let together = promising.iter().filter(|settings| settings.len() <= MOST_AT_ONCE).cloned();
    let mut candidates = singles.chain(together).unique().collect_vec();
    let mut best = trials.start.clone();
    loop {
        let on_top =
            |settings: &Settings| best.settings.clone().into_iter().chain(settings.clone()).collect::<Settings>();
        let mut better = trials.harmless(candidates.iter().map(on_top).unique().collect())?;
        better.retain(|trial| by_rules(trial) < by_rules(&best));
        candidates.retain(|settings| better.iter().any(|trial| trial.settings == on_top(settings)));
        // A value that keeps every workload goes first, so that one is turned off only for what else cannot be had.
        let lost = |trial: &Trial| {
            Reverse(trial.run.analysis().map_or(0, |it| it.release.workloads().count()).min(workloads(&best)))
        };
        let Some(next) = better
            .into_iter()
            .min_by_key(|trial| (lost(trial), trial.settings.len(), by_findings(trial), Reverse(trial.objects())))
        else {
            break;
        };
        best = next;
    }
    without_idle_values(trials, best)
}

fn workloads(trial: &Trial) -> usize {
    trial.run.analysis().map_or(0, |analysis| analysis.release.workloads().count())
}

/// Drops each value that the others make needless.
fn without_idle_values(trials: &Trials, mut best: Trial) -> Result<Hardening> {
    loop {
        let without = |path: &ValuePath| {
            best.settings.iter().filter(|(other, _)| *other != path).map(|(a, b)| (a.clone(), b.clone())).collect()
        };
        let rests = trials.harmless(best.settings.keys().map(without).collect())?;
        if let Some(simpler) =
            rests.iter().filter(|rest| by_findings(rest) <= by_findings(&best)).max_by_key(|rest| workloads(rest))
        {
            best = simpler.clone();
            continue;
        }
        let rest_of = |path: &ValuePath| rests.iter().find(|rest| !rest.settings.contains_key(path)).cloned();
        let values = best.settings.iter().map(|(path, value)| (path.clone(), value.clone(), rest_of(path))).collect();
        return Ok(Hardening { before: trials.start.clone(), after: best, values });
    }
}
