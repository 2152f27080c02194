//! Finds an input's config: the nearest one, from its own folder up to the root of its repository.

use std::path::{Path, PathBuf};

use super::paths::charts_under;
use super::{Config, Input, Jobs};
use crate::audit::Job;
use crate::error::Result;
use crate::{boundary, scratch, text};

/// Where a config for what is in `folder` may be, nearest first. Outside a repository the search ends at the working
/// directory, and what lies elsewhere has only its own folder.
fn places(folder: &Path) -> Vec<PathBuf> {
    let real = folder.canonicalize().unwrap_or_default();
    let here = Path::new(".").canonicalize().ok();
    let root = real.ancestors().position(|above| above.join(".git").exists() || scratch::is_folder(above));
    let levels = root.or_else(|| real.ancestors().position(|above| Some(above) == here.as_deref())).unwrap_or(0);
    let folders = [folder].into_iter().chain(real.ancestors().skip(1).take(levels));
    folders.flat_map(|folder| Config::FILE_NAMES.map(|name| folder.join(name))).collect()
}

impl Jobs<'_> {
    /// The places that the search looks at, and the file that it ends on.
    pub fn config_places(&self, input: &Input) -> (Vec<PathBuf>, Option<PathBuf>) {
        if let Some(path) = &self.options.config {
            return (Vec::new(), Some(path.clone()));
        }
        let is_config = |path: &PathBuf| {
            path.metadata().is_ok_and(|file| file.is_file() && (file.len() > 0 || !self.ignores_empty_config))
        };
        let mut places = self.home_of(input).map(places).unwrap_or_default();
        let found = places.iter().position(is_config);
        places.truncate(found.map_or(usize::MAX, |at| at + 1));
        let found = found.map(|at| places[at].clone());
        (places, found)
    }

    /// The folder where the search starts. A downloaded chart is deployed from the working directory.
    fn home_of<'a>(&self, input: &'a Input) -> Option<&'a Path> {
        let path = input.paths().first().filter(|path| path.exists())?;
        if self.downloads().is_some_and(|downloads| downloads.holds(path)) {
            return Some(Path::new("."));
        }
        let folder = if path.is_dir() { path } else { path.parent()? };
        Some(if folder == Path::new("") { Path::new(".") } else { folder })
    }

    pub fn config(&self, input: &Input) -> Result<Config> {
        let (_, Some(path)) = self.config_places(input) else { return Ok(Config::default()) };
        let folder = path.parent().unwrap_or(&path);
        if self.options.config.is_some() {
            return Config::read(&path, &text::display_path(&path));
        }
        boundary::check(folder, &path)?;
        match input {
            Input::Chart { path: chart, label, .. } if chart == folder => {
                Config::read(&path, &text::display_path(&Path::new(label).join(path.file_name().unwrap_or_default())))
            }
            _ => Config::read(&path, &text::display_path(&path)).map(|mut config| {
                config.is_inherited = true;
                config
            }),
        }
    }
}

impl Config {
    /// A suppression is not stale for matching nothing in `inputs`, where the config serves other charts too.
    pub fn excuse_shared_suppressions(&self, job: &mut Job, inputs: &[Input]) {
        if self.is_inherited && !job.triage.suppressions.is_empty() {
            let audited: Vec<_> = inputs.iter().flat_map(Input::paths).flat_map(|path| path.canonicalize()).collect();
            let is_shared =
                charts_under(&self.folder).iter().flat_map(|it| it.canonicalize()).any(|it| !audited.contains(&it));
            job.triage.suppressions.iter_mut().for_each(|suppression| suppression.is_shared = is_shared);
        }
    }
}
