//! Works out the two sides of a diff before anything is rendered: the pairs, and the charts to skip.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use itertools::Itertools;
use rayon::prelude::*;

use super::base_source::BaseSources;
use super::options::DiffOptions;
use super::pairs::{self, Pair, Scope};
use super::{unchanged, unpack};
use crate::error::{Failure, Result};
use crate::input::dependencies::{Declared, Dependency, Repositories, with_local_charts};
use crate::input::revision::Snapshot;
use crate::input::{Config, Input, Jobs, SourceFolder, fetch};
use crate::render::Chart;
use crate::text;

pub struct Plan {
    pub pairs: Vec<Planned>,
    pub skipped: Vec<Input>,
    pub repositories: Repositories,
}

pub struct Planned {
    pub pair: Pair,
    pub base_config: Result<Config>,
    pub base_source: Option<SourceFolder>,
    /// Where the base has, or would have, each file that the head's config names. The keys are the head's labels.
    pub named_files: HashMap<String, PathBuf>,
}

pub struct Planner<'a> {
    pub head_jobs: &'a Jobs<'a>,
    pub base_jobs: &'a Jobs<'a>,
    pub options: &'a DiffOptions,
}

impl Planner<'_> {
    pub fn against_commit(&self, paths: &[PathBuf], snapshot: &mut Snapshot) -> Result<Plan> {
        let (mut scope, mut skipped) = (Scope::of(paths, snapshot)?, Vec::new());
        let may_skip = !self.options.all && self.options.base.values.is_empty();
        let mut sources = BaseSources::new(self);
        let check = |head| Ok(may_skip && unchanged::since_commit(self.head_jobs, head, snapshot)?);
        let checks: Vec<Result<bool>> = scope.heads.par_iter().map(check).collect();
        for (head, is_chart_unchanged) in std::mem::take(&mut scope.heads).into_iter().zip(checks) {
            let is_skipped = is_chart_unchanged? && sources.is_unchanged(&head, snapshot)?;
            if is_skipped { &mut skipped } else { &mut scope.heads }.push(head);
        }
        let mut pairs = Vec::new();
        for pair in scope.pairs(snapshot)? {
            if let Some(Input::Chart { path, .. }) = &pair.base {
                unpack::dependencies(path, snapshot)?;
            }
            let base_config = unpack::config(self.base_jobs, pair.base.as_ref(), pair.head.as_ref(), snapshot);
            let named_files = unpack::named_files(&self.head_config(&pair), snapshot)?;
            let base_source = sources.in_commit(&pair, base_config.as_ref().ok(), snapshot)?;
            pairs.push(Planned { pair, base_config, base_source, named_files });
        }
        let may_download = self.head_jobs.downloads().is_some() && !pairs.is_empty();
        let used = if may_download { unpack::all_dependencies(snapshot)? } else { Vec::new() };
        Ok(Plan { pairs, skipped, repositories: Repositories::new(used, &self.options.allow_repository) })
    }

    /// The base is `--base-chart`, or else the head itself at another version or with other values.
    pub fn against_files(&self, paths: &[PathBuf], version: Option<&str>) -> Result<Plan> {
        let base = &self.options.base;
        let base_paths = base.chart.as_ref().map_or(paths, std::slice::from_ref);
        let base_version = base.version.as_deref().or(version.filter(|_| base_paths == paths));
        let (heads, bases) = (self.inputs(paths, version)?, self.inputs(base_paths, base_version)?);
        if base.chart.is_some() && paths.len() > 1 && heads.len() > 1 {
            return Err(Failure::new("--base-chart goes with one INPUT", "pass the two folders that hold the charts"));
        }
        let used = bases.iter().filter(|_| self.head_jobs.downloads().is_some()).flat_map(dependencies_of).collect();
        let repositories = Repositories::new(used, &self.options.allow_repository);
        let mut plan = Plan { pairs: Vec::new(), skipped: Vec::new(), repositories };
        let paired = match base.chart {
            Some(_) => pairs::with_folder(heads, bases, [&paths[0], &base_paths[0]]),
            None => heads.into_iter().zip(bases).map(|(head, base)| Pair::of(base, head)).collect(),
        };
        for pair in paired {
            let is_same = |(head, base)| unchanged::between((self.head_jobs, head), (self.base_jobs, base));
            let around = Input::Manifests(base_paths.to_vec());
            let base_config = self.base_jobs.config(pair.base.as_ref().unwrap_or(&around));
            let (base_source, is_same_source) = BaseSources::new(self).on_disk(&pair, base_config.as_ref().ok());
            if !self.options.all && is_same_source && pair.head.iter().zip(&pair.base).any(is_same) {
                plan.skipped.extend(pair.head);
            } else {
                let named_files = named_in_folder(&self.head_config(&pair), &pair, base_config.as_ref().ok());
                plan.pairs.push(Planned { pair, base_config, base_source, named_files });
            }
        }
        Ok(plan)
    }

    /// One that cannot be read is reported with its chart.
    fn head_config(&self, pair: &Pair) -> Config {
        pair.head.as_ref().and_then(|head| self.head_jobs.config(head).ok()).unwrap_or_default()
    }

    fn inputs(&self, paths: &[PathBuf], version: Option<&str>) -> Result<Vec<Input>> {
        let can_download = |path: &Path| self.head_jobs.downloads().is_some() && fetch::is_reference(path);
        match paths.iter().find(|path| !path.exists() && *path != Path::new("-") && !can_download(path)) {
            Some(path) => Err(pairs::no_input(path, "")),
            None => self.head_jobs.inputs(paths, version),
        }
    }
}

fn named_in_folder(head: &Config, pair: &Pair, base: Option<&Config>) -> HashMap<String, PathBuf> {
    let folder = match pair.head.as_ref().zip(pair.base.as_ref()) {
        Some((chart, earlier)) if chart.paths()[0] == head.folder => &earlier.paths()[0],
        _ => &base.filter(|base| !base.label.is_empty()).unwrap_or(head).folder,
    };
    let files = head.named_files().into_iter();
    files.map(|file| (text::display_path(&head.folder.join(file)), folder.join(file))).collect()
}

fn dependencies_of(input: &Input) -> Vec<Dependency> {
    match input {
        Input::Chart { path, .. } if path.is_file() => Dependency::listed_in(&Chart::packed_file(path, "Chart.yaml")),
        Input::Chart { path, .. } => {
            with_local_charts(path, |_| ()).iter().flat_map(|chart| Declared::of(chart).dependencies).collect_vec()
        }
        Input::Manifests(_) => Vec::new(),
    }
}
