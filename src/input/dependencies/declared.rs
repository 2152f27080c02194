//! The dependencies that a chart asks for, and those that its `charts/` folder holds.

use std::path::{Path, PathBuf};

use itertools::Itertools;
use serde_json::Value;

use crate::manifest::{Json, yaml};
use crate::render::{Chart, satisfies};
use crate::{limits, text};

/// A YAML file, or null. A broken one is reported when the chart is loaded.
pub fn read(path: &Path) -> Value {
    let written = path.is_file().then(|| text::read_text(path).ok()).flatten();
    written.and_then(|written| yaml::parse(&written).ok()).unwrap_or_default()
}

/// The names of the file that lists a chart's dependencies, and of its lock.
pub fn file_names(chart: &Path) -> [&'static str; 2] {
    match chart.join("requirements.yaml").is_file() {
        true => ["requirements.yaml", "requirements.lock"],
        false => ["Chart.yaml", "Chart.lock"],
    }
}

fn version_in(entry: &Value) -> String {
    match &entry["version"] {
        Value::Null => String::new(),
        Value::String(version) => version.trim().to_owned(),
        number => number.to_string(),
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Dependency {
    pub name: String,
    /// Without a closing slash. Empty for a subchart that is kept in `charts/`.
    pub repository: String,
    /// A version or a range.
    pub version: String,
}

impl Dependency {
    pub fn listed_in(file: &Value) -> Vec<Self> {
        let read = |entry: &Value| {
            let repository = entry.text("/repository").unwrap_or_default().trim().trim_end_matches('/').to_owned();
            Some(Self { name: entry.text("/name")?.to_owned(), repository, version: version_in(entry) })
        };
        file.items("/dependencies").iter().filter_map(read).collect()
    }

    /// The folder of a `file://` dependency.
    pub fn folder(&self, chart: &Path) -> Option<PathBuf> {
        Some(chart.join(self.repository.strip_prefix("file://")?))
    }

    pub fn is_remote(&self) -> bool {
        !self.repository.is_empty() && !self.repository.starts_with("file://")
    }

    /// The name under which the user has added the repository to Helm, if the chart uses that.
    pub fn repository_alias(repository: &str) -> Option<&str> {
        repository.strip_prefix('@').or(repository.strip_prefix("alias:"))
    }

    pub fn allows(&self, version: &str) -> bool {
        // Two pre-releases of one version are different charts.
        let exact = |written: &str| semver::Version::parse(written.trim_start_matches('v')).ok();
        match exact(&self.version).zip(exact(version)) {
            Some((own, other)) => own.cmp_precedence(&other).is_eq(),
            None => satisfies(&self.version, version),
        }
    }

    fn is_locked_by(&self, locked: &Self) -> bool {
        let is_same_source = self.repository == locked.repository || Self::repository_alias(&self.repository).is_some();
        self.name == locked.name && is_same_source && (!self.is_remote() || self.allows(&locked.version))
    }
}

pub struct Declared {
    /// At their locked versions, unless the lock is stale.
    pub dependencies: Vec<Dependency>,
    pub has_stale_lock: bool,
}

impl Declared {
    pub fn of(chart: &Path) -> Self {
        let [listed, locked] = file_names(chart).map(|name| Dependency::listed_in(&read(&chart.join(name))));
        // Helm writes one entry of the lock for each dependency, in the same order.
        let fits = listed.len() == locked.len() && listed.iter().zip(&locked).all(|(own, it)| own.is_locked_by(it));
        let at_locked_version =
            |(own, it): (&Dependency, &Dependency)| Dependency { version: it.version.clone(), ..own.clone() };
        let dependencies = if fits { listed.iter().zip(&locked).map(at_locked_version).collect() } else { listed };
        Self { dependencies: dependencies.into_iter().unique().collect(), has_stale_lock: !fits && !locked.is_empty() }
    }
}

/// A chart's folder, then those of its `file://` dependencies and of theirs. `visit` sees each before it is read.
pub fn with_local_charts(chart: &Path, mut visit: impl FnMut(&Path)) -> Vec<PathBuf> {
    let (mut found, mut seen) = (vec![chart.to_owned()], std::collections::HashSet::new());
    for next in 0..limits::SUBCHARTS {
        let Some(folder) = found.get(next).cloned() else { break };
        visit(&folder);
        if folder.canonicalize().is_ok_and(|real| seen.insert(real)) {
            found.extend(Declared::of(&folder).dependencies.iter().filter_map(|it| it.folder(&folder)));
        }
    }
    // Of a folder that holds no chart, only that fact counts.
    found.into_iter().map(|folder| if Chart::is_at(&folder) { folder } else { folder.join("Chart.yaml") }).collect()
}

/// A folder or package in `charts/`.
pub struct Vendored {
    pub name: String,
    pub version: String,
    pub path: PathBuf,
}

impl Vendored {
    pub fn at(path: PathBuf) -> Option<Self> {
        let metadata =
            if path.is_dir() { read(&path.join("Chart.yaml")) } else { Chart::packed_file(&path, "Chart.yaml") };
        Some(Self { name: metadata.text("/name")?.to_owned(), version: version_in(&metadata), path })
    }

    pub fn all_in(chart: &Path) -> Vec<Self> {
        let entries = std::fs::read_dir(chart.join("charts")).into_iter().flatten().flatten();
        let is_read = |entry: &std::fs::DirEntry| !entry.file_name().to_string_lossy().starts_with(['_', '.']);
        let paths = entries.filter(is_read).map(|entry| entry.path()).filter(|path| Chart::is_at(path));
        paths.sorted().filter_map(Self::at).collect()
    }

    pub fn entry(&self) -> String {
        self.path.file_name().unwrap_or_default().to_string_lossy().into_owned()
    }

    /// The name that Helm gives its package.
    pub fn package_name(&self) -> String {
        format!("{}-{}.tgz", self.name, self.version).replace(['/', '\\', ':'], "-")
    }
}
