//! From flags, config and inputs to jobs, and running one job per input.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use itertools::Itertools;
use rayon::prelude::*;

use super::config::Config;
use super::dependencies::{Builder, Side};
use super::fetch::{self, Downloads};
use super::options::Options;
use super::paths::{Input, classify};
use super::source::{SourceFolder, Sources};
use super::{EvidenceUse, skipped};
use crate::analysis::ExternalFacts;
use crate::audit::Job;
use crate::error::{Failure, Result};
use crate::manifest::{Document, Location, Release, read_manifests};
use crate::matrix::explore::ExploreSpec;
use crate::matrix::{Declared, Deployments, Mode};
use crate::needs::go::ChartSource;
use crate::needs::{Declaration, LogKind, Observations, Profiles};
use crate::render::{Chart, DEFAULT_RELEASE, Helm, RenderOptions, Renderer, Supplement, UserValues};
use crate::survey::{Source, Target};
use crate::text;
use crate::triage;

/// The version to render for, unless the user names one or the chart refuses it.
const KUBE_VERSION: &str = "1.34.0";

/// What the flags give every input, read once.
pub struct Jobs<'a> {
    pub(super) options: &'a Options,
    pub helm: Helm,
    /// Adds to what the config declares, as `--installer` does.
    pub declare: Option<Box<dyn Fn() -> Declaration + Sync + 'a>>,
    /// The options that stand for `declare`, in a command that shows a finding again.
    pub further_options: Vec<String>,
    /// A shell empties the config before it runs `init > config`.
    pub ignores_empty_config: bool,
    pub(super) user: UserValues,
    cluster: Vec<Arc<Document>>,
    observations: Arc<Observations>,
    pub(super) sources: Sources,
    /// Present under `--fetch`.
    downloads: Option<Arc<Downloads>>,
    progress: ProgressBar,
}

fn observe(audit_logs: &[PathBuf], logs: &[PathBuf], folder: &Path) -> Result<Arc<Observations>> {
    let mut observations = Observations::default();
    for (files, kind) in [(audit_logs, LogKind::Audit), (logs, LogKind::Text)] {
        files.iter().try_for_each(|file| observations.read_file(&folder.join(file), kind))?;
    }
    Ok(Arc::new(observations))
}

fn read_all(paths: &[PathBuf], folder: &Path) -> Result<Vec<Arc<Document>>> {
    paths.iter().map(|path| read_manifests(&folder.join(path))).flatten_ok().collect()
}

impl<'a> Jobs<'a> {
    pub fn new(options: &'a Options) -> Result<Self> {
        let helm = Helm::from_environment(Duration::from_secs(options.render_timeout));
        let look = ProgressStyle::with_template("rendering {bar:30} {pos}/{len}")
            .unwrap_or_else(|_| ProgressStyle::default_bar());
        Ok(Self {
            downloads: options.fetch.then(|| Downloads::new(&helm)).transpose()?.map(Arc::new),
            user: options.user_values(&[])?,
            declare: None,
            ignores_empty_config: false,
            further_options: Vec::new(),
            cluster: read_all(&options.with, Path::new(""))?,
            observations: observe(&options.audit_log, &options.log, Path::new(""))?,
            progress: ProgressBar::new(0).with_style(look).with_finish(ProgressFinish::AndClear),
            sources: Sources::default(),
            options,
            helm,
        })
    }

    /// The same, with other `--config` and `--app-role` files.
    pub fn with_options(&self, options: &'a Options) -> Self {
        let (helm, user, cluster) = (self.helm.clone(), self.user.clone(), self.cluster.clone());
        let (observations, progress) = (self.observations.clone(), self.progress.clone());
        Self {
            ignores_empty_config: false,
            further_options: Vec::new(),
            downloads: self.downloads.clone(),
            options,
            helm,
            declare: None,
            user,
            cluster,
            observations,
            sources: self.sources.clone(),
            progress,
        }
    }

    /// The same for the base of a diff, which also has its own values and `--with` files.
    pub fn at_base(&self, options: &'a Options) -> Result<Self> {
        let mut jobs = self.with_options(options);
        jobs.user = options.user_values(&self.user.files)?;
        if options.with != self.options.with {
            jobs.cluster = read_all(&options.with, Path::new(""))?;
        }
        Ok(jobs)
    }

    pub fn downloads(&self) -> Option<&Downloads> {
        self.downloads.as_deref()
    }

    /// What the paths stand for. Under `--fetch`, a chart that one of them names is downloaded at `version`.
    pub fn inputs(&self, paths: &[PathBuf], version: Option<&str>) -> Result<Vec<Input>> {
        let is_remote = |path: &PathBuf| self.downloads.is_some() && fetch::is_reference(path);
        let (remote, local): (Vec<_>, Vec<_>) = paths.iter().cloned().partition(is_remote);
        if let Some(version) = version.filter(|_| remote.is_empty()) {
            let message = format!("the version {version} is given, but no chart to download");
            return Err(Failure::new(message, "name the chart as oci://... or REPO/NAME"));
        }
        let mut inputs = classify(&local)?;
        for (reference, downloads) in remote.iter().cartesian_product(self.downloads()) {
            let label = reference.to_string_lossy().into_owned();
            let path = downloads.chart(&label, version.unwrap_or_default())?;
            inputs.push(Input::Chart { path, label, is_named: true });
        }
        Ok(inputs)
    }

    /// Runs `work` on each input's job, with its label. One input that fails does not stop the others.
    pub fn each<T: Send>(
        &self,
        paths: &[PathBuf],
        work: impl Fn(&Job) -> Result<T> + Sync,
    ) -> Result<Vec<(String, Result<T>)>> {
        let inputs = self.inputs(paths, self.options.version.as_deref())?;
        let prepare = |input: &Input| {
            let config = self.config(input)?;
            Ok(self.job(input, &config)?.map(|job| (job, config)))
        };
        // The report names what is skipped once, under the first input that is audited.
        let first = inputs.iter().position(|input| !input.is_library());
        let run = |(index, input): (usize, &Input)| {
            let done = prepare(input).transpose()?.and_then(|(mut job, config)| {
                config.excuse_shared_suppressions(&mut job, &inputs);
                if Some(index) == first {
                    job.declared.notes.extend(skipped::unread(paths, &inputs).notes());
                }
                Ok((Failure::catching(|| work(&job))?, EvidenceUse::of(&job, input, &config)))
            });
            let (result, evidence) = done.map_or_else(|failure| (Err(failure), None), |(it, used)| (Ok(it), used));
            Some(((input.label(), result), evidence))
        };
        let (mut results, uses): (Vec<_>, Vec<_>) =
            inputs.par_iter().enumerate().with_max_len(1).filter_map(run).unzip();
        let uses = uses.into_iter().flatten().collect_vec();
        let unused = self.unused_evidence(&uses, uses.len() == results.len());
        self.finish();
        let no_chart = || Failure::new("there are only library charts here", "pass a chart that renders objects");
        let label = results.first().ok_or_else(no_chart)?.0.clone();
        results.extend(unused.into_iter().map(|failure| (label.clone(), Err(failure))));
        Ok(results)
    }

    /// Runs `work` on the job of a path that must stand for one input.
    pub fn one<T: Send>(&self, path: &Path, work: impl Fn(&Job) -> Result<T> + Sync) -> Result<T> {
        let paths = [path.to_owned()];
        if self.inputs(&paths, self.options.version.as_deref())?.len() > 1 {
            return Err(Failure::new(format!("{} holds several charts", path.display()), "pass one of them"));
        }
        let results: Vec<T> = self.each(&paths, work)?.into_iter().map(|(_, result)| result).try_collect()?;
        Ok(results.into_iter().next().expect("`each` fails where there is no result"))
    }

    /// Clears the progress bar, which must happen before anything is printed.
    pub fn finish(&self) {
        self.progress.finish_and_clear();
    }

    /// None for a library chart that was only found in a folder.
    pub fn job(&self, input: &Input, config: &Config) -> Result<Option<Job>> {
        if input.is_passed_over() {
            return Ok(None);
        }
        self.job_with(input, config, &Builder::build(input, self.downloads(), Side::Only)?.0)
    }

    /// The same, for a chart whose dependencies are built.
    pub fn job_with(&self, input: &Input, config: &Config, supplement: &Supplement) -> Result<Option<Job>> {
        self.job_with_source(input, config, supplement, self.source_folder(input, config).as_ref())
    }

    pub fn job_with_source(
        &self,
        input: &Input,
        config: &Config,
        supplement: &Supplement,
        go_source: Option<&SourceFolder>,
    ) -> Result<Option<Job>> {
        let (options, spec, folder) = (self.options, &config.spec, &config.folder);
        let release = options.release.clone().or(spec.release.clone()).unwrap_or(DEFAULT_RELEASE.to_owned());
        let (namespace, override_note) = self.namespace(config);
        let mut external = self.external(config)?;
        let (source, mut declared) = match input {
            Input::Manifests(paths) => {
                let documents = read_all(paths, Path::new(""))?;
                let objects = Release::new(&release, &namespace, &documents, &[]);
                let deployments = Deployments::of(documents, &objects);
                let mut declared = Deployments::declared(&[&deployments]);
                declared.notes.extend(skipped::deployed_elsewhere(&objects, &input.label())?);
                (Source::Manifests { deployments, release, namespace }, declared)
            }
            Input::Chart { path, label, is_named } => {
                let chart = Chart::load(path, label, supplement)?;
                if chart.is_library && !is_named {
                    return Ok(None);
                }
                let base = spec.base.load(&chart, folder)?.with(&options.assumptions());
                let declared = match options.matrix {
                    Mode::None => Declared::single(&base),
                    _ if spec.matrix.is_empty() => Declared::from_ci_folder(&chart, &base)?,
                    _ => spec.matrix.expand(&chart, &base, &config.label, folder)?,
                };
                external.chart_name = chart.name.clone();
                let kube_version = options.kube_version.clone().or(spec.kube_version.clone());
                let kube_version = kube_version.unwrap_or_else(|| chart.nearest_kube_version(KUBE_VERSION));
                let api_versions = [options.api_versions.clone(), external.admission.api_versions()].concat();
                let render = RenderOptions { release, namespace, kube_version, api_versions, user: self.user.clone() };
                (Source::Chart(Box::new(Renderer::new(self.helm.clone(), chart, render)?)), declared)
            }
        };
        if let Some(folder) = go_source {
            let chart_name = external.chart_name.clone();
            external.source = self.sources.open(folder, config)?.map(|source| ChartSource { chart_name, ..source });
        }
        declared.notes.extend(override_note);
        let cluster = [self.cluster.clone(), read_all(&spec.with, folder)?].concat();
        let explore =
            ExploreSpec { max_renders: options.max_renders.or(spec.explore.max_renders), ..spec.explore.clone() };
        let baseline = super::baseline::of(input, options, &external.chart_name)?;
        Ok(Some(Job {
            command: [options.reproduction(&input.label()), self.further_options.clone()].concat(),
            target: Target::new(input.label(), source, cluster, external, self.progress.clone()),
            explore: (options.matrix == Mode::Auto).then_some(explore),
            triage: triage::Settings {
                suppressions: config.suppressions()?,
                severities: config.severities()?,
                known_annotations: None,
                baseline,
            },
            declared,
        }))
    }

    fn external(&self, config: &Config) -> Result<ExternalFacts> {
        let mut declarations = config.declarations()?;
        for (account, file) in &self.options.app_role {
            let (location, application_roles) =
                (Location { file: text::display_path(file).into(), line: 1 }, Declaration::read_roles(file)?);
            declarations.push(Declaration {
                account: account.clone(),
                location,
                application_roles,
                complete: Some(true),
                ..Declaration::default()
            });
        }
        declarations.extend(self.declare.iter().map(|declare| declare()));
        let kube_version = self.options.kube_version.as_ref().or(config.spec.kube_version.as_ref());
        Ok(ExternalFacts {
            profiles: Profiles::new(config.profiles()?)?,
            declarations,
            observations: vec![
                self.observations.clone(),
                observe(&config.spec.audit_logs, &config.spec.logs, &config.folder)?,
            ],
            admission: self.options.admission.or(&config.spec.admission, kube_version.map(String::as_str)),
            source: None,
            chart_name: String::new(),
        })
    }
}
