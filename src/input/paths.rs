//! What the paths on the command line stand for.

use std::path::{Path, PathBuf};

use itertools::Itertools;

use crate::error::{Failure, Result};
use crate::render::Chart;
use crate::text;

#[derive(Clone, Debug)]
pub enum Input {
    Chart {
        /// Where to read it.
        path: PathBuf,
        label: String,
        /// Named on the command line, rather than found in a folder.
        is_named: bool,
    },
    /// All plain manifests of a run are one set, as they would be in a cluster.
    Manifests(Vec<PathBuf>),
}

impl Input {
    pub fn is_library(&self) -> bool {
        let metadata = |path: &Path| super::dependencies::read(&path.join("Chart.yaml"));
        matches!(self, Self::Chart { path, .. } if metadata(path)["type"] == "library")
    }

    /// A library chart renders nothing, which is an error only where the user has named it.
    pub fn is_passed_over(&self) -> bool {
        matches!(self, Self::Chart { is_named: false, .. }) && self.is_library()
    }

    pub fn paths(&self) -> &[PathBuf] {
        match self {
            Self::Chart { path, .. } => std::slice::from_ref(path),
            Self::Manifests(paths) => paths,
        }
    }

    pub fn label(&self) -> String {
        match self {
            Self::Chart { label, .. } => label.clone(),
            Self::Manifests(paths) => text::short_list(paths.iter().map(|path| label(path)), 2),
        }
    }
}

pub fn label(path: &Path) -> String {
    Some(text::display_path(path)).filter(|shown| !shown.is_empty()).unwrap_or(".".to_owned())
}

/// werf keeps a project's chart in `.helm`. Other hidden folders hold caches.
pub fn is_hidden(name: &std::ffi::OsStr) -> bool {
    name.as_encoded_bytes().starts_with(b".") && name != ".helm"
}

/// The chart folders at or under `folder`, without their subcharts.
pub fn charts_under(folder: &Path) -> Vec<PathBuf> {
    let (mut found, mut walk) = (Vec::new(), walkdir::WalkDir::new(folder).sort_by_file_name().into_iter());
    while let Some(entry) = walk.next() {
        let Some(entry) = entry.ok().filter(|entry| entry.file_type().is_dir()) else { continue };
        if entry.depth() > 0 && is_hidden(entry.file_name()) {
            walk.skip_current_dir();
        } else if Chart::is_at(entry.path()) {
            found.push(entry.into_path());
            walk.skip_current_dir();
        }
    }
    found
}

fn packages_in(folder: &Path) -> Vec<PathBuf> {
    let files = folder.read_dir().into_iter().flatten().flatten().map(|entry| entry.path());
    let files = files.filter(|path| path.is_file()).sorted().collect_vec();
    let is_manifest = |path: &PathBuf| {
        path.extension().is_some_and(|end| end == "yaml" || end == "yml") && !path.ends_with("index.yaml")
    };
    if files.iter().any(is_manifest) {
        Vec::new()
    } else {
        files.into_iter().filter(|path| Chart::is_at(path)).collect()
    }
}

pub fn classify(paths: &[PathBuf]) -> Result<Vec<Input>> {
    let (mut inputs, mut manifests) = (Vec::new(), Vec::new());
    for path in paths.iter().unique() {
        if path != Path::new("-") && !path.exists() {
            let help =
                "pass a chart folder, a .tgz, manifests or `-`; a chart named as oci://... or REPO/NAME needs --fetch";
            return Err(Failure::new(format!("{} does not exist", path.display()), help));
        }
        let chart = |path: &Path, is_named| Input::Chart { path: path.to_owned(), label: label(path), is_named };
        if Chart::is_at(path) {
            inputs.push(chart(path, true));
        } else if path.ends_with("Chart.yaml") {
            inputs.push(chart(path.parent().filter(|folder| *folder != Path::new("")).unwrap_or(Path::new(".")), true));
        } else {
            // Beside chart folders, packages are most often their past releases.
            let found = Some(charts_under(path)).filter(|found| !found.is_empty()).unwrap_or_else(|| packages_in(path));
            manifests.extend(found.is_empty().then(|| path.clone()));
            inputs.extend(found.iter().map(|folder| chart(folder, false)));
        }
    }
    inputs.extend((!manifests.is_empty()).then_some(Input::Manifests(manifests)));
    Ok(inputs.into_iter().unique_by(Input::label).collect())
}
