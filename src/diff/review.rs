//! From the inputs on the command line to one comparison for each.

use std::path::PathBuf;

use itertools::Itertools;
use rayon::prelude::*;

use super::comparison::{Comparison, Sides};
use super::options::DiffOptions;
use super::pairs::Pair;
use super::plan::{Plan, Planner};
use super::{base_source, settings, unpack};
use crate::audit::Job;
use crate::error::{Failure, Result};
use crate::input::dependencies::{Builder, Gaps, Lender, Repositories, Side};
use crate::input::revision::{Commit, Snapshot, snapshot};
use crate::input::{Config, EvidenceUse, Input, Jobs, Options, SourceFolder, skipped};
use crate::matrix::Declared;
use crate::render::Supplement;

/// One input's comparison, with what a reviewer should know of its two sides.
pub struct Review<'a> {
    pub comparison: Comparison<'a>,
    /// The edits to the config.
    pub config_changes: Vec<String>,
    pub notes: Vec<String>,
    /// See [`Snapshot::disguise`].
    pub disguise: Option<(String, String)>,
}

pub struct Reviews<T> {
    /// Each with its input's label.
    pub parts: Vec<(String, Result<T>)>,
    /// The labels of the charts that the change does not touch.
    pub skipped: Vec<String>,
    /// On what the paths hold and the diff does not read.
    pub notes: Vec<String>,
}

/// Gives each changed input's review to `report`. One input that fails does not stop the others.
pub fn review_each<T: Send>(
    paths: &[PathBuf],
    diff: &DiffOptions,
    options: &Options,
    report: impl Fn(&Review) -> T + Sync,
) -> Result<Reviews<T>> {
    let head_jobs = Jobs::new(options)?;
    base_source::check(diff, &head_jobs)?;
    let (folder, _) = snapshot::existing_part(&paths[0]);
    let commit = diff.base.reference.as_ref().map(|reference| Commit::merge_base(&folder, reference)).transpose()?;
    let mut snapshot = commit.map(Snapshot::new).transpose()?;
    let mut base_options = snapshot.as_mut().map_or(Ok(options.clone()), |it| unpack::options(options, it))?;
    base_options.version = diff.base.version.clone().or(base_options.version);
    if !diff.base.values.is_empty() {
        base_options.values = diff.base.values.clone();
    }
    let base_jobs = head_jobs.at_base(&base_options)?;
    let planner = Planner { head_jobs: &head_jobs, base_jobs: &base_jobs, options: diff };
    let Plan { pairs, skipped, repositories } = match &mut snapshot {
        Some(snapshot) => planner.against_commit(paths, snapshot)?,
        None => planner.against_files(paths, options.version.as_deref())?,
    };
    let inputs = pairs.iter().filter_map(|(pair, ..)| pair.head.clone()).chain(skipped.iter().cloned()).collect_vec();

    let differ = Differ { head_jobs: &head_jobs, base_jobs: &base_jobs, snapshot: snapshot.as_ref(), repositories };
    let review = |(pair, config, source): (Pair, _, Option<SourceFolder>)| {
        let done = Failure::catching(|| differ.review(&pair, config, source.as_ref(), &report)).transpose()?;
        let (result, evidence) = done.map_or_else(|failure| (Err(failure), None), |(it, used)| (Ok(it), used));
        Some(((pair.label(), result), evidence))
    };
    let (mut parts, uses): (Vec<_>, Vec<_>) = pairs.into_par_iter().with_max_len(1).filter_map(review).unzip();
    let uses = uses.into_iter().flatten().collect_vec();
    let unused = head_jobs.unused_evidence(&uses, skipped.is_empty() && uses.len() == parts.len());
    head_jobs.finish();
    let skipped = skipped.iter().filter(|input| !input.is_library()).map(Input::label).collect_vec();
    let Some(label) = parts.iter().map(|(label, _)| label).chain(&skipped).next().cloned() else {
        return Err(Failure::new("there are only library charts here", "pass a chart that renders objects"));
    };
    parts.extend(unused.into_iter().map(|failure| (label.clone(), Err(failure))));
    Ok(Reviews { parts, skipped, notes: skipped::notes(paths, &inputs) })
}

struct Differ<'a> {
    head_jobs: &'a Jobs<'a>,
    base_jobs: &'a Jobs<'a>,
    snapshot: Option<&'a Snapshot>,
    repositories: Repositories,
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
    fn review<T>(
        &self,
        pair: &Pair,
        base_config: Result<Config>,
        base_source: Option<&SourceFolder>,
        report: impl Fn(&Review) -> T,
    ) -> Result<Option<(T, Option<EvidenceUse>)>> {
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
        let (mut base, gaps) = self.base(pair, &base_config, base_source)?;
        notes.extend(gaps.notes);
        if let Some((Ok(base), Head { job: head, .. })) = base.as_mut().zip(head.as_mut()) {
            align(base, head);
        }
        if head.is_none() && base.is_none() {
            return Ok(None);
        }
        let as_before = head.as_ref().filter(|_| !config_changes.is_empty() && pair.base.is_some());
        let as_before = as_before.and_then(|head| self.job_as_before(head, &base_config));
        let comparison = Comparison::of(Sides {
            base: base.as_ref().map(Result::as_ref),
            head: head.as_ref().map(|head| &head.job),
            head_as_before: as_before.as_ref(),
            unseen: &gaps.unseen,
        })?;
        notes.extend(pair.note());
        let review = Review { comparison, config_changes, notes, disguise: self.snapshot.map(Snapshot::disguise) };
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
        let head = pair.head.as_ref().map(|head| &*head.paths()[0]);
        let (lender, downloads) = (self.snapshot.map(|snapshot| Lender { snapshot, head }), self.base_jobs.downloads());
        match Builder::build(input, downloads, Side::Base(lender)) {
            Ok((supplement, gaps)) => {
                Ok((self.base_jobs.job_with_source(input, config, &supplement, source).transpose(), gaps))
            }
            Err(failure) if downloads.is_none() => Ok((Some(Err(failure)), Gaps::default())),
            Err(failure) => Err(Failure { message: format!("{}, at the base: {failure}", pair.label()), ..failure }),
        }
    }

    /// The head's chart under the base's config, if that config still works.
    fn job_as_before(&self, head: &Head, config: &Config) -> Option<Job> {
        self.head_jobs.job_with(head.input, config, &head.supplement).ok().flatten()
    }
}

/// Takes out the differences between the two jobs that are not the change's doing.
fn align(base: &mut Job, head: &mut Job) {
    // A finding is not new, or fixed, for being rated otherwise.
    base.triage.severities = head.triage.severities.clone();
    // Rendered manifests cannot follow a chart into its other variants.
    if base.target.renderer().is_some() != head.target.renderer().is_some() {
        for job in [base, head] {
            (job.declared, job.explore) = (Declared::single(&job.declared.base), None);
        }
    }
}
