//! Makes the jobs of a pair's two sides, and compares them.

use super::comparison::{Comparison, Sides};
use super::options::DiffOptions;
use super::pairs::Pair;
use super::plan::Planned;
use super::values_files::EarlierValues;
use super::{Review, as_before, settings};
use crate::audit::Job;
use crate::error::{Failure, Result};
use crate::input::dependencies::{Builder, Gaps, Lender, Repositories, Side};
use crate::input::revision::Snapshot;
use crate::input::{Config, EvidenceUse, Input, Jobs, SourceFolder};
use crate::matrix::{Declared, Deployments};
use crate::render::Supplement;
use crate::triage;

pub struct Differ<'a> {
    pub head_jobs: &'a Jobs<'a>,
    pub base_jobs: &'a Jobs<'a>,
    /// Why the base's version of a file on the command line cannot be read.
    pub broken_base: Option<Failure>,
    pub snapshot: Option<&'a Snapshot>,
    pub repositories: Repositories,
    pub options: &'a DiffOptions,
}

/// The head's input, with what its job is made from.
struct Head<'a> {
    input: &'a Input,
    config: Config,
    supplement: Supplement,
    job: Job,
}

impl Differ<'_> {
    /// None for a library chart.
    pub fn review<T>(
        &self,
        planned: Planned,
        report: impl Fn(&Review) -> T,
    ) -> Result<Option<(T, Option<EvidenceUse>)>> {
        let Planned { pair, base_config, base_source, named_files } = planned;
        if pair.head.iter().chain(&pair.base).next().is_none_or(Input::is_passed_over) {
            return Ok(None);
        }
        let mut head = pair.head.as_ref().map(|input| self.head(input)).transpose()?.flatten();
        let mut notes = Vec::new();
        let mut base_config = base_config.unwrap_or_else(|failure| {
            notes.push(format!("The base's config is not used: {failure}."));
            Config::default()
        });
        let config_changes =
            head.as_ref().map(|head| settings::changes(&base_config, &head.config)).unwrap_or_default();
        if let Some(Head { config: Config { spec, .. }, .. }) = &head {
            // Under another name or namespace, every object would be another.
            (base_config.spec.release, base_config.spec.namespace) = (spec.release.clone(), spec.namespace.clone());
        }
        let (mut base, gaps) = self.base(&pair, &base_config, base_source.as_ref())?;
        notes.extend(gaps.notes.into_iter().chain(pair.note()));
        let (mut earlier_values, mut job_as_before) = (EarlierValues::default(), None);
        if let Some(head) = &mut head {
            let mut base = base.as_mut().and_then(|base| base.as_mut().ok());
            if let Some(base) = &mut base {
                align(base, &mut head.job);
                earlier_values = EarlierValues::new(base, &head.job, &named_files);
            }
            if self.options.no_new_suppressions {
                keep_old_suppressions(&mut head.job, base.as_deref(), &base_config);
            }
            head.config.excuse_shared_suppressions(&mut head.job, std::slice::from_ref(head.input));
            if settings::edits_checks(&base_config, &head.config) {
                base_config.take_application_from(&head.config);
                let build = |config: &Config| self.head_jobs.job_with(head.input, config, &head.supplement);
                job_as_before = as_before::job(&head.job, base_config, build)?;
            }
        } else if base.is_none() {
            return Ok(None);
        }
        let sides = Sides {
            base: base.as_ref().map(Result::as_ref),
            head: head.as_ref().map(|head| &head.job),
            unseen: &gaps.unseen,
            earlier_values: &earlier_values,
        };
        let before =
            job_as_before.as_ref().map(|job| Comparison::of(Sides { head: Some(job), ..sides }, None)).transpose()?;
        let mut comparison = Comparison::of(sides, before.as_ref().and_then(|it| Some(&it.head.as_ref()?.audit)))?;
        let upheld = before.and_then(|before| as_before::uphold(before, &mut comparison));
        let review =
            Review { comparison, upheld, config_changes, notes, disguise: self.snapshot.map(Snapshot::disguise) };
        let evidence = head.as_ref().and_then(|head| EvidenceUse::of(&head.job, head.input, &head.config));
        Ok(Some((report(&review), evidence)))
    }

    fn head<'a>(&self, input: &'a Input) -> Result<Option<Head<'a>>> {
        let config = self.head_jobs.config(input)?;
        let (supplement, _) = Builder::build(input, self.head_jobs.downloads(), Side::Head(&self.repositories))?;
        let job = self.head_jobs.job_with(input, &config, &supplement)?;
        Ok(job.map(|job| Head { input, config, supplement, job }))
    }

    /// A base that is broken does not stop the diff, since the change may be its repair. A failed download does.
    fn base(&self, pair: &Pair, config: &Config, source: Option<&SourceFolder>) -> Result<(Option<Result<Job>>, Gaps)> {
        let Some(input) = &pair.base else { return Ok((None, Gaps::default())) };
        if let Some(failure) = &self.broken_base {
            return Ok((Some(Err(failure.clone())), Gaps::default()));
        }
        let head = pair.head.as_ref().map(|head| &*head.paths()[0]);
        let (lender, downloads) = (self.snapshot.map(|snapshot| Lender { snapshot, head }), self.base_jobs.downloads());
        match Builder::build(input, downloads, Side::Base(lender)) {
            Ok((supplement, gaps)) => {
                Ok((self.base_jobs.job_with_source(input, config, &supplement, source).transpose(), gaps))
            }
            Err(failure) if downloads.is_none() => Ok((Some(Err(failure)), Gaps::default())),
            Err(failure) => Err(Failure::new(
                format!("{}, at the base: {failure}", pair.label()),
                format!(
                    "{}; if that version is withdrawn, run `helm dependency build` and leave out --fetch",
                    failure.help
                ),
            )),
        }
    }
}

/// Has the head accept only what the base does. A new chart has the suppressions of the config above it.
fn keep_old_suppressions(head: &mut Job, base: Option<&Job>, base_config: &Config) {
    let of_config =
        || triage::Settings { suppressions: base_config.suppressions().unwrap_or_default(), ..Default::default() };
    let survey = base.and_then(|base| base.survey().ok());
    head.triage = triage::Settings {
        severities: std::mem::take(&mut head.triage.severities),
        known_annotations: Some(survey.map(|survey| triage::annotations_in(&survey)).unwrap_or_default()),
        ..base.map_or_else(of_config, |base| base.triage.clone())
    };
}

/// Takes out the differences between the two jobs that are not the change's doing.
fn align(base: &mut Job, head: &mut Job) {
    // A finding is not new, or fixed, for being rated otherwise.
    base.triage.severities = head.triage.severities.clone();
    if let Some((before, after)) = base.target.deployments().zip(head.target.deployments()) {
        head.declared.variants = Deployments::declared(&[after, before]).variants;
        base.declared.variants = head.declared.variants.clone();
    }
    // Rendered manifests cannot follow a chart into its other variants.
    if base.target.renderer().is_some() != head.target.renderer().is_some() {
        for job in [base, head] {
            (job.declared, job.explore) = (Declared::single(&job.declared.base), None);
        }
    }
}
