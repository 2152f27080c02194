//! Which folder holds a chart's Go source.

use std::collections::HashMap;
use std::path::{Component, Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};

use schemars::JsonSchema;
use serde::Deserialize;

use super::{Config, Input, Jobs, Options};
use crate::error::{Failure, Result};
use crate::needs::go::{ChartSource, GoSource, ProgramOverride, is_source_file};
use crate::{scratch, text};

/// The application's Go source.
#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct SourceSpec {
    /// The default of `--source`. Without either, it is the chart's repository.
    pub path: Option<PathBuf>,
    /// `false` is the default of `--no-source`.
    pub enabled: Option<bool>,
    /// Which `main` package a container runs, where that is not found or is found wrongly. The first that fits counts.
    pub programs: Vec<ProgramOverride>,
}

/// Where to look for a chart's Go source.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SourceFolder {
    pub path: PathBuf,
    /// `--source` or the config names it.
    pub is_named: bool,
    /// It is an error if it holds no program.
    pub is_required: bool,
}

impl SourceFolder {
    /// None if source is turned off, or there is nowhere to look. The folder need not hold any Go.
    fn of(input: &Input, options: &Options, config: &Config) -> Option<Self> {
        let spec = &config.spec.source;
        if options.no_source || (spec.enabled == Some(false) && options.source.is_none()) {
            return None;
        }
        match (options.source.clone().or(spec.path.as_ref().map(|path| tidy(&config.folder.join(path)))), input) {
            (Some(path), _) => Some(Self { path, is_named: true, is_required: true }),
            (None, Input::Chart { path, .. }) => {
                Some(Self { path: project_around(path)?, is_named: false, is_required: false })
            }
            (None, Input::Manifests(_)) => None,
        }
    }

    /// Whether this file can bear on what is read from the folder.
    pub fn holds(&self, file: &Path) -> bool {
        let paths = self.path.canonicalize().ok().zip(file.canonicalize().ok());
        paths.is_some_and(|(folder, file)| {
            file.strip_prefix(folder).is_ok_and(|it| is_source_file(&text::display_path(it)))
        })
    }
}

impl Jobs<'_> {
    pub fn source_folder(&self, input: &Input, config: &Config) -> Option<SourceFolder> {
        SourceFolder::of(input, self.options, config)
    }

    pub fn holds_program(&self, folder: &SourceFolder) -> bool {
        self.sources.open(folder, &Config::default()).is_ok_and(|source| source.is_some())
    }
}

/// The chart's repository, or without one the nearest Go module around the chart.
fn project_around(chart: &Path) -> Option<PathBuf> {
    let resolved = chart.canonicalize().ok()?;
    let is_repository = |folder: &Path| folder.join(".git").exists() || scratch::is_folder(folder);
    let levels = resolved.ancestors().position(is_repository);
    let levels = levels.or_else(|| resolved.ancestors().position(|folder| folder.join("go.mod").is_file()))?;
    Some(tidy(&chart.join("../".repeat(levels))))
}

/// The same folder without needless `..`, so that reports show short paths.
fn tidy(path: &Path) -> PathBuf {
    let mut short = PathBuf::from(".");
    for part in path.components() {
        let is_plain_folder = short.file_name().is_some() && !short.is_symlink();
        if part == Component::ParentDir && is_plain_folder { _ = short.pop() } else { short.push(part) }
    }
    short
}

/// The folders that a run has opened. Charts that share one also share what is read from it.
#[derive(Clone, Default)]
pub struct Sources(Arc<Mutex<HashMap<PathBuf, Arc<GoSource>>>>);

impl Sources {
    /// None if the folder holds no Go program.
    pub fn open(&self, folder: &SourceFolder, config: &Config) -> Result<Option<ChartSource>> {
        let shown = super::paths::label(&folder.path);
        if folder.is_required && !folder.path.is_dir() {
            let help = "name the folder that holds the application's go.mod, or pass --no-source";
            return Err(Failure::new(format!("the Go source {shown} is not a folder"), help));
        }
        let mut opened = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let source = match opened.get(&folder.path) {
            Some(source) => source.clone(),
            None => Arc::new(
                GoSource::open(&folder.path, Path::new(&text::display_path(&folder.path))).map_err(with_ways_out)?,
            ),
        };
        opened.insert(folder.path.clone(), source.clone());
        if !source.has_program() {
            let lack = if source.has_module() { "main package" } else { "go.mod" };
            let help = "name the root of the application's repository, or of its Go module";
            let failure = Failure::new(format!("the Go source {shown} holds no {lack}"), help);
            return if folder.is_required { Err(failure) } else { Ok(None) };
        }
        let overrides = config.spec.source.programs.clone();
        for (index, wanted) in overrides.iter().enumerate() {
            let at = config.locate(&format!("/source/programs/{index}"));
            source.check(wanted).map_err(|failure| Failure { message: format!("{at}: {failure}"), ..failure })?;
        }
        Ok(Some(ChartSource { source, overrides, is_named: folder.is_named, chart_name: String::new() }))
    }
}

/// The user may not know that the chart's repository is read at all.
fn with_ways_out(failure: Failure) -> Failure {
    Failure::new(failure.message, "name the application's own folder with --source, or pass --no-source")
}
