//! From the charts on the command line to one comparison for each.

use std::path::PathBuf;

use rayon::prelude::*;

use super::comparison::{Comparison, Sides};
use super::pairs::{self, Pair, Place};
use super::settings;
use crate::audit::Job;
use crate::error::{Failure, Result};
use crate::input::revision::{Commit, Snapshot, snapshot};
use crate::input::{Config, Input, Jobs, Options};

/// One chart's comparison, with what a reviewer should know of its two sides.
pub struct Review<'a> {
    pub comparison: Comparison<'a>,
    /// The edits to the config.
    pub config_changes: Vec<String>,
    pub notes: Vec<String>,
    /// See [`Snapshot::disguise`].
    pub disguise: Option<&'a (String, String)>,
}

#[derive(clap::Args)]
#[group(required = true, multiple = false)]
pub struct Base {
    /// Compare with the commit at which HEAD left this branch, tag or commit
    #[arg(long, value_name = "GIT_REF")]
    base: Option<String>,
    /// Compare with another chart folder or .tgz, or folder of charts
    #[arg(long, value_name = "DIR")]
    base_chart: Option<PathBuf>,
}

/// Gives each chart's review to `report`, with the chart's label. One chart that fails does not stop the others.
pub fn review_each<T: Send>(
    charts: &[PathBuf],
    base: &Base,
    options: &Options,
    report: impl Fn(&Review) -> T + Sync,
) -> Result<Vec<(String, Result<T>)>> {
    let head_jobs = Jobs::new(options)?;
    let (folder, _) = snapshot::existing_part(&charts[0]);
    let commit = base.base.as_ref().map(|reference| Commit::merge_base(&folder, reference)).transpose()?;
    let mut snapshot = commit.map(Snapshot::new).transpose()?;
    let (pairs, base_options) = match (&mut snapshot, &base.base_chart, charts) {
        (Some(snapshot), ..) => (pairs::with_commit(charts, snapshot)?, settings::options_at_base(options, snapshot)?),
        (None, Some(base), [head]) => (pairs::with_folder(head, base)?, options.clone()),
        _ => return Err(Failure::new("--base-chart goes with one CHART", "pass the two folders that hold the charts")),
    };
    let differ = Differ {
        base_jobs: head_jobs.with_options(&base_options),
        head_jobs: &head_jobs,
        has_same_roles: itertools::equal(roles(options), roles(&base_options)),
        disguise: snapshot.as_ref().map(Snapshot::disguise),
    };
    let configs: Vec<_> = pairs.iter().map(|pair| differ.base_config(pair, snapshot.as_mut())).collect();
    let review = |(pair, config): (&Pair, _)| {
        Some((pair.label(), Failure::catching(|| differ.review(pair, config, &report)).transpose()?))
    };
    let parts: Vec<_> = pairs.par_iter().zip(configs).with_max_len(1).filter_map(review).collect();
    head_jobs.finish();
    if parts.is_empty() {
        return Err(Failure::new("there are only library charts here", "pass a chart that renders objects"));
    }
    Ok(parts)
}

fn roles(options: &Options) -> impl Iterator<Item = Option<Vec<u8>>> {
    options.app_role.iter().map(|(_, file)| crate::text::read_file(file).ok())
}

struct Differ<'a> {
    base_jobs: Jobs<'a>,
    head_jobs: &'a Jobs<'a>,
    has_same_roles: bool,
    /// See [`Snapshot::disguise`].
    disguise: Option<(String, String)>,
}

impl Differ<'_> {
    fn base_config(&self, pair: &Pair, snapshot: Option<&mut Snapshot>) -> Result<Config> {
        // A new chart has no config of its own at the base, but --config may have been there.
        let config = self.base_jobs.config(&pair.base.as_ref().map_or(Input::Manifests(Vec::new()), Place::input))?;
        snapshot.map(|snapshot| settings::extract_files(&config, snapshot)).transpose()?;
        Ok(config)
    }

    /// None for a library chart.
    fn review<T>(&self, pair: &Pair, base_config: Result<Config>, report: impl Fn(&Review) -> T) -> Result<Option<T>> {
        let head_config = pair.head.as_ref().map(|head| self.head_jobs.config(&head.input())).transpose()?;
        let head = match pair.head.as_ref().zip(head_config.as_ref()) {
            Some((place, config)) => match self.head_jobs.job(&place.input(), config)? {
                None => return Ok(None),
                job => job,
            },
            None => None,
        };
        let mut notes = pair.gaps.notes.clone();
        let mut base_config = base_config.unwrap_or_else(|failure| {
            notes.push(format!("The base's config is not used: {failure}."));
            Config::default()
        });
        let config_changes = head_config.as_ref().map(|head| settings::changes(&base_config, head)).unwrap_or_default();
        if let Some(Config { spec, .. }) = &head_config {
            // Under another name or namespace, every object would be another.
            (base_config.spec.release, base_config.spec.namespace) = (spec.release.clone(), spec.namespace.clone());
        }
        let job_at = |place: &Place| self.job_under_base_config(place, &base_config, head.as_ref());
        let is_unchanged = config_changes.is_empty()
            && self.has_same_roles
            && pair.base.iter().zip(&pair.head).any(|(base, head)| snapshot::has_same_content(&base.path, &head.path));
        let base = pair.base.as_ref().filter(|_| !is_unchanged).and_then(|place| job_at(place).transpose());
        if head.is_none() && base.is_none() {
            return Ok(None);
        }
        let as_before = pair.head.as_ref().filter(|_| !config_changes.is_empty() && pair.base.is_some());
        let as_before = as_before.and_then(|place| self.job_as_before(place, &base_config));
        let comparison = Comparison::of(Sides {
            base: if is_unchanged { head.as_ref().map(Ok) } else { base.as_ref().map(Result::as_ref) },
            head: head.as_ref(),
            head_as_before: as_before.as_ref(),
            unseen: &pair.gaps.unseen,
        })?;
        notes.extend(match (&pair.base, &pair.head) {
            (None, _) => Some("The chart is new.".to_owned()),
            (_, None) => Some("The chart is deleted.".to_owned()),
            _ => pair.moved_from.as_ref().map(|label| format!("The chart has moved from {label}.")),
        });
        Ok(Some(report(&Review { comparison, config_changes, notes, disguise: self.disguise.as_ref() })))
    }

    fn job_under_base_config(&self, place: &Place, config: &Config, head: Option<&Job>) -> Result<Option<Job>> {
        // A finding is not new, or fixed, for being rated otherwise.
        let rated_alike = |mut job: Job| {
            job.triage.severities = head.map_or(job.triage.severities, |head| head.triage.severities.clone());
            job
        };
        Ok(self.base_jobs.job(&place.input(), config)?.map(rated_alike))
    }

    /// The head's chart under the base's config, if that config still works.
    fn job_as_before(&self, place: &Place, config: &Config) -> Option<Job> {
        self.head_jobs.job(&place.input(), config).ok().flatten()
    }
}
