//! The paths that the audit of an input reads. An input whose footprint a change does not touch need not be rendered.

use std::path::{Path, PathBuf};

use itertools::Itertools;
use walkdir::WalkDir;

use super::dependencies::{Declared, with_local_charts};
use super::paths::classify;
use super::revision::Commit;
use super::revision::snapshot::existing_part;
use super::{Input, Jobs, SourceFolder};
use crate::error::Result;
use crate::manifest::is_manifest_name;
use crate::{limits, render};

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
        let (mut files, folders): (Vec<_>, Vec<_>) =
            paths.iter().cloned().partition(|it| it.is_file() || it.is_symlink());
        // pre-commit passes no deleted file. Before the first commit there are none.
        if let Ok(commit) = Commit::find(Path::new("."), "HEAD", false) {
            files.extend(commit.deleted().map(|path| commit.root.join(path)));
        }
        let mut inputs = if folders.is_empty() { classify(&[".".into()])? } else { classify(&folders)? };
        // A repository is no set of manifests for having no chart yet.
        inputs.retain(|input| !folders.is_empty() || matches!(input, Input::Chart { .. }));
        inputs.retain(|input| !input.is_passed_over() && self.footprint(input).holds_any(&files));
        Ok(inputs.iter().flat_map(|input| input.paths().to_vec()).collect())
    }
}

impl Footprint {
    /// Whether one of these files lies in it, or behind one of its links.
    fn holds_any(&self, files: &[PathBuf]) -> bool {
        let roots = self.content.iter().chain(&self.config_places).chain(&self.named);
        let entries = roots.clone().flat_map(|root| {
            let walk = WalkDir::new(root).follow_links(true).into_iter().filter_entry(|it| it.file_name() != ".git");
            walk.take(2 * limits::CHART_FILES).flatten()
        });
        let links = entries.filter(|entry| entry.path_is_symlink()).map(walkdir::DirEntry::into_path);
        let places = roots.cloned().chain(links).map(|path| real(&path)).collect_vec();
        files.iter().map(|file| real(file)).any(|file| places.iter().any(|place| file.starts_with(place)))
            || self.source.iter().any(|source| files.iter().any(|file| source.holds(file)))
    }
}

/// The path with no link in it, as far as it exists.
fn real(path: &Path) -> PathBuf {
    let (folder, rest) = existing_part(path);
    path.canonicalize().unwrap_or_else(|_| folder.join(rest))
}

/// Whether a file in a chart's folder makes no difference to its audit. We read some YAML that Helm ignores.
pub fn is_unread(file: &Path) -> bool {
    is_built(file) || (!is_manifest_name(file) && render::is_ignored(file))
}

/// Whether `helm dependency build` writes this file, so that it follows from the chart's other files.
fn is_built(file: &Path) -> bool {
    let (name, folder) = (file.file_name().unwrap_or_default().to_string_lossy(), file.parent().unwrap_or(file));
    let is_package_for = |chart: &Path| {
        let mut dependencies = Declared::of(chart).dependencies.into_iter();
        dependencies.any(|it| !it.repository.is_empty() && name.starts_with(&format!("{}-", it.name)))
    };
    ["Chart.lock", "requirements.lock"].contains(&&*name)
        || (name.ends_with(".tgz") && folder.ends_with("charts") && folder.parent().is_some_and(is_package_for))
}
