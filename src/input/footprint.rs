//! The paths that the audit of an input reads. An input whose footprint a change does not touch need not be rendered.

use std::path::{Path, PathBuf};

use itertools::Itertools;
use walkdir::WalkDir;

use super::dependencies::{Declared, with_local_charts};
use super::paths::classify;
use super::{Input, Jobs, SourceFolder};
use crate::error::Result;
use crate::limits;

pub struct Footprint {
    /// The chart with its `file://` dependencies, or the manifests.
    pub content: Vec<PathBuf>,
    /// The places where a config is or would count.
    pub config_places: Vec<PathBuf>,
    /// The files that the flags and the config name.
    pub named: Vec<PathBuf>,
    pub source: Option<SourceFolder>,
}

impl Jobs<'_> {
    pub fn footprint(&self, input: &Input) -> Footprint {
        let options = self.options;
        let content = match input {
            Input::Chart { path, .. } => with_local_charts(path, |_| ()),
            Input::Manifests(paths) => paths.clone(),
        };
        let config = self.config(input).unwrap_or_default();
        let mut named = config.named_files().into_iter().map(|file| config.folder.join(file)).collect_vec();
        named.extend(options.values_files().into_iter().chain(options.set_files().map(|(_, file)| file)));
        named.extend(
            options
                .with
                .iter()
                .chain(&options.config)
                .chain(&options.baseline)
                .chain(options.app_role.iter().map(|it| &it.1))
                .cloned(),
        );
        Footprint {
            content,
            config_places: self.config_places(input).0,
            named,
            source: self.source_folder(input, &config),
        }
    }

    /// The inputs under the folders among `paths` that read one of the other paths, as a pre-commit hook passes them.
    pub fn touched_by(&self, paths: &[PathBuf]) -> Result<Vec<PathBuf>> {
        let (mut folders, files): (Vec<_>, Vec<_>) = paths.iter().cloned().partition(|path| !path.is_file());
        folders.extend(folders.is_empty().then(|| ".".into()));
        let is_touched = |input: &Input| !input.is_passed_over() && self.footprint(input).holds_any(&files);
        Ok(classify(&folders)?.into_iter().filter(is_touched).flat_map(|input| input.paths().to_vec()).collect())
    }
}

impl Footprint {
    /// Whether one of these files lies in it, or behind one of its links.
    fn holds_any(&self, files: &[PathBuf]) -> bool {
        let roots = self.content.iter().chain(&self.config_places).chain(&self.named);
        let entries = roots.flat_map(|root| {
            let walk = WalkDir::new(root).follow_links(true).into_iter().filter_entry(|it| it.file_name() != ".git");
            walk.take(2 * limits::CHART_FILES).flatten()
        });
        let starts = entries.filter(|entry| entry.depth() == 0 || entry.path_is_symlink());
        let real = starts.flat_map(|entry| entry.path().canonicalize()).collect_vec();
        files.iter().flat_map(|file| file.canonicalize()).any(|file| real.iter().any(|root| file.starts_with(root)))
            || self.source.iter().any(|source| files.iter().any(|file| source.holds(file)))
    }
}

/// Whether `helm dependency build` writes this file, so that it follows from the chart's other files.
pub fn is_built(file: &Path) -> bool {
    let (name, folder) = (file.file_name().unwrap_or_default().to_string_lossy(), file.parent().unwrap_or(file));
    let is_package_for = |chart: &Path| {
        let mut dependencies = Declared::of(chart).dependencies.into_iter();
        dependencies.any(|it| !it.repository.is_empty() && name.starts_with(&format!("{}-", it.name)))
    };
    ["Chart.lock", "requirements.lock"].contains(&&*name)
        || (name.ends_with(".tgz") && folder.ends_with("charts") && folder.parent().is_some_and(is_package_for))
}
