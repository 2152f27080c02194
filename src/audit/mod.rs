//! One input, start to finish: its variants rendered and checked, and the findings triaged.

mod explore;
mod modes;
mod transitions;
pub mod trials;
mod witnesses;

use std::fmt::Display;

use itertools::Itertools;
use rayon::prelude::*;

use crate::analysis::ReleaseAnalysis;
use crate::checks;
use crate::error::{Failure, Result};
use crate::finding::Finding;
use crate::matrix::edits::Edits;
use crate::matrix::explore::ExploreSpec;
use crate::matrix::{Declared, Provenance, Variant};
use crate::survey::{Run, Secrets, Survey, Target};
use crate::text;
use crate::triage::baseline::Baseline;
use crate::triage::{self, Merged, Occurrence};
pub use explore::Aim;

pub struct Job {
    pub target: Target,
    /// The start of a command that renders the input once, as this job does.
    pub command: Vec<String>,
    pub declared: Declared,
    /// Present under `--matrix auto`.
    pub explore: Option<ExploreSpec>,
    pub triage: triage::Settings,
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
        self.survey_with(&Aim { edits: &Edits::default(), further_symptoms: &|_| Vec::new() })
    }

    pub fn survey_with(&self, aim: &Aim) -> Result<Survey> {
        let runs = self.render(self.declared.variants.clone())?;
        let mut survey = Survey::new(runs, self.declared.notes.clone(), Vec::new(), self.secrets());
        self.review_renders(&mut survey);
        self.explore(&mut survey, aim)?;
        self.review_contents(&mut survey);
        survey.redact_names();
        Ok(survey)
    }

    pub fn secrets(&self) -> Secrets {
        Secrets::new(&self.target, self.explore.iter().flat_map(|spec| spec.pin.clone()).collect())
    }

    pub fn render(&self, variants: Vec<Variant>) -> Result<Vec<Run>> {
        self.target.progress.inc_length(variants.len() as u64);
        self.target.screen(variants.iter().filter(|it| it.provenance.is_explored()).map(|it| &it.overlay));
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

    /// Fails the audit if a declared variant does not render.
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

    /// Fails the audit if no variant renders an object, and notes evidence that fits no account.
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
        survey.notes.extend(analyses.first().and_then(|analysis| analysis.release.catalog.version.note()));
        survey.notes.extend(external.observations.iter().flat_map(|observations| observations.notes.iter().cloned()));
    }

    /// Every finding of every variant, rated. `further` adds to them, each with the index of its run.
    pub fn rate(&self, survey: &Survey, mut further: Vec<(usize, Finding)>) -> Result<Vec<Occurrence>> {
        let (indices, analyses): (Vec<usize>, Vec<&ReleaseAnalysis>) = survey.real_runs().unzip();
        further.extend(checks::on_matrix(&analyses).into_iter().map(|(at, finding)| (indices[at], finding)));
        further.extend(self.compare_modes(survey)?);
        further.extend(transitions::findings(survey));
        triage::rate(&self.target, survey, &self.declared.base, further)
    }

    pub fn conclude(&self, survey: Survey, occurrences: Vec<Occurrence>) -> Audit {
        let mut findings = triage::conclude(occurrences, &survey, &self.triage);
        self.add_triggers(&survey, &mut findings);
        Audit { survey, findings }
    }

    /// A baseline that accepts today's findings, with the reasons of `old`, and the audit that it rests on.
    pub fn baseline(&self, old: Option<&Baseline>) -> Result<(Baseline, Audit)> {
        let survey = self.survey()?;
        // The entries for a variant that did not render would be lost.
        survey.errors.first().cloned().map_or(Ok(()), Err)?;
        let settings =
            triage::Settings { suppressions: self.triage.suppressions.clone(), ..triage::Settings::default() };
        let findings = triage::conclude(self.rate(&survey, Vec::new())?, &survey, &settings);
        let nothing =
            || Failure::new(format!("no variant of {} renders", self.target.label), "pass values with -f or --set");
        Ok((Baseline::of(&findings, &survey, old).ok_or_else(nothing)?, Audit { survey, findings }))
    }

    /// Explores through the screen, and once more without it if a real render does not bear it out.
    pub fn audit(&self) -> Result<Audit> {
        self.target.screen.start();
        let audit = self.audit_once()?;
        let showing = audit.findings.iter().map(|merged| merged.shown.iter().map(|it| it.run).collect());
        let witnesses = audit.witnesses(&self.target, showing);
        if self.target.confirm(witnesses)? { Ok(audit) } else { self.audit_once() }
    }

    fn audit_once(&self) -> Result<Audit> {
        let survey = self.survey()?;
        let occurrences = self.rate(&survey, Vec::new())?;
        let mut audit = self.conclude(survey, occurrences);
        self.add_removals(&audit.survey, &mut audit.findings)?;
        Ok(audit)
    }
}
