//! One input, start to finish: its variants rendered and checked, and the findings merged and filtered.

mod explore;
mod handover;
pub mod merge;
mod secrets;
mod suppress;
mod target;
mod temper;
mod transitions;

use std::collections::BTreeMap;
use std::fmt::Display;
use std::sync::Arc;

use itertools::Itertools;
use rayon::prelude::*;

pub use merge::Merged;
pub use suppress::{Suppression, SuppressionSpec};
pub use target::{Evaluation, Source, Target};

use crate::analysis::ReleaseAnalysis;
use crate::checks::{self, Severity};
use crate::error::{Failure, Result};
use crate::matrix::explore::ExploreSpec;
use crate::matrix::{Declared, Provenance, Variant};
use crate::text;

pub struct Job {
    pub target: Target,
    /// The start of a command that renders the input once, as this job does.
    pub command: Vec<String>,
    pub declared: Declared,
    /// Present under `--matrix auto`.
    pub explore: Option<ExploreSpec>,
    pub suppressions: Vec<Suppression>,
    pub severities: BTreeMap<String, Severity>,
}

#[derive(Clone)]
pub struct Run {
    pub variant: Variant,
    /// The error is Helm's complaint.
    pub outcome: Result<Arc<Evaluation>, String>,
}

impl Run {
    pub fn analysis(&self) -> Option<&ReleaseAnalysis> {
        self.outcome.as_ref().ok().map(|evaluation| &evaluation.analysis)
    }
}

/// The variants of one input, rendered.
#[derive(Default)]
pub struct Survey {
    pub runs: Vec<Run>,
    pub notes: Vec<String>,
    pub errors: Vec<Failure>,
}

impl Survey {
    /// The variants that rendered, without those whose names we made up.
    pub fn real(&self) -> impl Iterator<Item = (&Variant, &ReleaseAnalysis)> {
        self.real_runs().map(|(index, analysis)| (&self.runs[index].variant, analysis))
    }

    /// The same, each by its index.
    pub fn real_runs(&self) -> impl Iterator<Item = (usize, &ReleaseAnalysis)> {
        let real = self.runs.iter().enumerate().filter(|(_, run)| run.variant.provenance != Provenance::Probe);
        real.filter_map(|(index, run)| Some((index, run.analysis()?)))
    }
}

pub struct Audit {
    pub survey: Survey,
    pub findings: Vec<Merged>,
}

pub fn no_such_account(wanted: impl Display, accounts: impl IntoIterator<Item = impl Display>) -> Failure {
    let help = format!("check --release and -n; the accounts are: {}", text::short_list(accounts, 8));
    Failure::new(format!("no variant has the account `{wanted}`"), help)
}

impl Job {
    pub fn survey(&self) -> Result<Survey> {
        let runs = self.render(self.declared.variants.clone())?;
        let mut survey = Survey { runs, notes: self.declared.notes.clone(), errors: Vec::new() };
        self.review_renders(&mut survey);
        self.explore(&mut survey)?;
        self.review_contents(&mut survey);
        Ok(survey)
    }

    pub fn render(&self, variants: Vec<Variant>) -> Result<Vec<Run>> {
        self.target.progress.inc_length(variants.len() as u64);
        let run = |variant: Variant| {
            let outcome = self.target.evaluate(&variant.overlay).map_err(|failure| Failure {
                message: format!("{}, variant `{}`: {}", self.target.label, variant.name, failure.message),
                ..failure
            });
            self.target.progress.inc(1);
            Ok(Run { outcome: outcome?, variant })
        };
        variants.into_par_iter().with_max_len(1).map(run).collect::<Vec<Result<Run>>>().into_iter().collect()
    }

    /// A chart whose declared variants do not render has not passed.
    fn review_renders(&self, survey: &mut Survey) {
        let label = &self.target.label;
        let any_renders = survey.runs.iter().any(|run| run.outcome.is_ok());
        let mut by_complaint: indexmap::IndexMap<&str, Vec<String>> = indexmap::IndexMap::new();
        for Run { variant, outcome } in &survey.runs {
            match (outcome, variant.provenance) {
                (Err(_), Provenance::Defaults) if any_renders => {
                    survey.notes.push("The default values do not render, so only the ci/ files count.".to_owned());
                }
                (Err(complaint), Provenance::Defaults | Provenance::Declared) => {
                    by_complaint.entry(complaint).or_default().push(format!("`{}`", variant.name));
                }
                _ => {}
            }
        }
        survey.errors.extend(by_complaint.into_iter().map(|(complaint, names)| {
            let message = format!("{label} does not render as variant {}: {complaint}", text::short_list(names, 3));
            Failure::new(
                message,
                "supply the values that it lacks with -f or --set, or exclude the variant in the config",
            )
        }));
    }

    /// Nor has one that renders nothing in any variant.
    fn review_contents(&self, survey: &mut Survey) {
        let analyses = survey.runs.iter().filter_map(Run::analysis).collect_vec();
        let has_objects = |run: &&Run| run.analysis().is_some_and(|analysis| !analysis.release.objects.is_empty());
        match survey.runs.iter().find(has_objects) {
            None if !analyses.is_empty() => {
                let help = "pass a chart with values that turn something on, or files with Kubernetes manifests";
                survey.errors.push(Failure::new(format!("{} holds no Kubernetes objects", self.target.label), help));
            }
            Some(first) if first.variant.provenance.is_explored() && survey.errors.is_empty() => {
                survey.notes.push("The given values render no objects; only explored variants do.".to_owned());
            }
            _ => {}
        }
        let accounts = analyses.iter().flat_map(|analysis| analysis.accounts.keys()).unique().collect_vec();
        let external = &self.target.external;
        for declaration in
            external.declarations.iter().filter(|d| !analyses.is_empty() && !accounts.iter().any(|a| d.is_about(a)))
        {
            let Failure { message, help } = no_such_account(&declaration.account, &accounts);
            survey.notes.push(format!("{}: {message}, so its needs were not checked; {help}.", declaration.location));
        }
        for observations in external.observations.iter().filter(|seen| seen.accounts().next().is_some()) {
            if !observations.accounts().any(|account| accounts.contains(&account)) {
                let seen = text::short_list(observations.accounts(), 3);
                survey
                    .notes
                    .push(format!("The logs name none of these accounts, only {seen}; check --release and -n."));
            }
        }
        let unjudged = |analysis: &&ReleaseAnalysis| {
            crate::admission::note(&analysis.release, &analysis.policy, &external.admission)
        };
        survey.notes.extend(analyses.first().and_then(unjudged));
        survey.notes.extend(external.observations.iter().flat_map(|observations| observations.notes.iter().cloned()));
    }

    pub fn judge(&self, survey: Survey) -> Result<Audit> {
        let mut by_run = survey.runs.iter().map(|run| self.findings_of(run)).collect_vec();
        let (indices, analyses): (Vec<usize>, Vec<&ReleaseAnalysis>) = survey.real_runs().unzip();
        for (at, finding) in checks::on_matrix(&analyses) {
            by_run[indices[at]].push(finding);
        }
        for (index, finding) in transitions::findings(&survey) {
            by_run[index].push(finding);
        }
        handover::excuse(&self.target, &survey.runs, &mut by_run)?;
        let mut findings = merge::merge(&survey.runs, by_run);
        self.add_triggers(&survey, &mut findings);
        self.filter(&mut findings, &survey);
        Ok(Audit { survey, findings })
    }

    /// Applies the config's severities and suppressions.
    pub fn filter(&self, findings: &mut Vec<Merged>, survey: &Survey) {
        suppress::apply(&self.suppressions, findings, survey);
        for merged in findings.iter_mut().filter(|merged| merged.finding.severity > Severity::Info) {
            merged.finding.severity =
                self.severities.get(merged.finding.rule).copied().unwrap_or(merged.finding.severity);
        }
    }

    pub fn audit(&self) -> Result<Audit> {
        self.judge(self.survey()?)
    }
}
