//! `diff`: what a change does.

mod dependencies;
mod git;
mod pairs;
mod settings;
mod snapshot;

use std::path::PathBuf;

use rayon::prelude::*;

use super::config::Config;
use super::inputs::Input;
use super::jobs::Jobs;
use super::options::Options;
use super::output::ReportOptions;
use crate::audit::{Comparison, Job, Sides};
use crate::error::{Failure, Result};
use crate::report::Report;
use git::Commit;
use pairs::{Pair, Place};
use snapshot::Snapshot;

#[derive(clap::Args)]
pub struct Args {
    /// A chart folder or .tgz, or a folder of charts, as it is now
    #[arg(required = true, value_name = "CHART")]
    charts: Vec<PathBuf>,
    #[command(flatten)]
    base: Base,
    #[command(flatten)]
    options: Options,
    #[command(flatten)]
    report: ReportOptions,
}

#[derive(clap::Args)]
#[group(required = true, multiple = false)]
struct Base {
    /// Compare with the commit at which HEAD left this branch, tag or commit
    #[arg(long, value_name = "GIT_REF")]
    base: Option<String>,
    /// Compare with another chart folder or .tgz, or folder of charts
    #[arg(long, value_name = "DIR")]
    base_chart: Option<PathBuf>,
}

pub fn run(args: &Args) -> Result<u8> {
    let head_jobs = Jobs::new(&args.options)?;
    let (folder, _) = snapshot::existing_part(&args.charts[0]);
    let commit = args.base.base.as_ref().map(|reference| Commit::merge_base(&folder, reference)).transpose()?;
    let mut snapshot = commit.map(Snapshot::new).transpose()?;
    let (pairs, base_options) = match (&mut snapshot, &args.base.base_chart, &args.charts[..]) {
        (Some(snapshot), ..) => {
            (pairs::with_commit(&args.charts, snapshot)?, settings::options_at_base(&args.options, snapshot)?)
        }
        (None, Some(base), [head]) => (pairs::with_folder(head, base)?, args.options.clone()),
        _ => return Err(Failure::new("--base-chart goes with one CHART", "pass the two folders that hold the charts")),
    };
    let differ = Differ {
        base_jobs: head_jobs.with_options(&base_options),
        head_jobs: &head_jobs,
        has_same_roles: itertools::equal(roles(&args.options), roles(&base_options)),
        disguise: snapshot.as_ref().map(Snapshot::disguise),
    };
    let configs: Vec<_> = pairs.iter().map(|pair| differ.base_config(pair, snapshot.as_mut())).collect();
    let review = |(pair, config): (&Pair, _)| {
        Some((pair.label(), Failure::catching(|| differ.review(pair, config)).transpose()?))
    };
    let parts: Vec<_> = pairs.par_iter().zip(configs).with_max_len(1).filter_map(review).collect();
    head_jobs.finish();
    if parts.is_empty() {
        return Err(Failure::new("there are only library charts here", "pass a chart that renders objects"));
    }
    args.report.deliver(parts)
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
    fn review(&self, pair: &Pair, base_config: Result<Config>) -> Result<Option<Report>> {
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
        let mut report = Report::of_comparison(&comparison, config_changes, notes);
        self.disguise.iter().for_each(|(copy, original)| report.rename_folder(copy, original));
        Ok(Some(report))
    }

    fn job_under_base_config(&self, place: &Place, config: &Config, head: Option<&Job>) -> Result<Option<Job>> {
        // A finding is not new, or fixed, for being rated otherwise.
        let rated_alike =
            |job: Job| Job { severities: head.map_or(job.severities, |head| head.severities.clone()), ..job };
        Ok(self.base_jobs.job(&place.input(), config)?.map(rated_alike))
    }

    /// The head's chart under the base's config, if that config still works.
    fn job_as_before(&self, place: &Place, config: &Config) -> Option<Job> {
        self.head_jobs.job(&place.input(), config).ok().flatten()
    }
}
