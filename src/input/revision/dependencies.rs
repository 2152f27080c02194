//! Dependencies that git ignores, and that the base therefore lacks. Nothing is downloaded.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use super::snapshot::{Snapshot, join};
use crate::error::Result;
use crate::manifest::{Json, yaml};
use crate::render::Chart;
use crate::{limits, text};

/// Where the base is not quite what it was.
#[derive(Default)]
pub struct Gaps {
    pub notes: Vec<String>,
    /// Parts of the head's paths, such as `charts/redis-2.0.0.tgz/`, whose earlier version we do not have.
    pub unseen: Vec<String>,
}

/// A YAML file, or null. A broken one is reported when the chart is loaded.
pub fn read(path: &Path) -> Value {
    text::read_text(path).ok().and_then(|written| yaml::parse(&written).ok()).unwrap_or_default()
}

/// The file that lists a chart's dependencies, with its content.
fn listing(chart: &Path) -> (&'static str, Value) {
    let name = if chart.join("requirements.yaml").is_file() { "requirements.yaml" } else { "Chart.yaml" };
    (name, read(&chart.join(name)))
}

fn version_in(list: &Value, name: &str) -> Option<String> {
    let version = &list.items("/dependencies").iter().find(|dependency| dependency["name"] == name)?["version"];
    Some(version.as_str().map_or_else(|| version.to_string(), str::to_owned))
}

/// The versions that two charts ask for: the locked ones, if both have a lock.
fn versions(charts: [&Path; 2], name: &str) -> [Option<String>; 2] {
    let locked = |chart: &Path| {
        ["Chart.lock", "requirements.lock"].iter().find_map(|lock| version_in(&read(&chart.join(lock)), name))
    };
    Some(charts.map(locked))
        .filter(|versions| versions.iter().all(Option::is_some))
        .unwrap_or_else(|| charts.map(|chart| version_in(&listing(chart).1, name)))
}

/// What a chart's charts/ folder holds, by name.
fn present(chart: &Path) -> BTreeMap<String, PathBuf> {
    let entries = std::fs::read_dir(chart.join("charts")).into_iter().flatten().flatten().map(|entry| entry.path());
    let named = |path: PathBuf| {
        let unpacked = read(&path.join("Chart.yaml")).text("/name").map(str::to_owned);
        Some((unpacked.or_else(|| Chart::load(&path, "").ok().map(|chart| chart.name))?, path))
    };
    entries
        .filter(|path| Chart::is_at(path))
        .collect::<std::collections::BTreeSet<_>>()
        .into_iter()
        .filter_map(named)
        .collect()
}

/// Completes the charts/ folder of `base`, which is a copy in the snapshot.
pub fn supply(snapshot: &mut Snapshot, base: &Path, head: Option<&Path>) -> Result<Gaps> {
    let mut supplier = Supplier { snapshot, gaps: Gaps::default() };
    let folder = base.strip_prefix(supplier.snapshot.scratch.path()).ok().and_then(|path| join("", path.to_str()?));
    if let Some(folder) = folder.filter(|_| base.is_dir()) {
        supplier.complete(&folder, &folder, head, 0)?;
    }
    Ok(supplier.gaps)
}

struct Supplier<'a> {
    snapshot: &'a mut Snapshot,
    gaps: Gaps,
}

impl Supplier<'_> {
    /// `source` is the chart's path in the repository, and `copy` its path in the snapshot.
    fn complete(&mut self, source: &str, copy: &str, head: Option<&Path>, depth: usize) -> Result<()> {
        let base = self.snapshot.copy_of(copy);
        let (file, listed) = listing(&base);
        let (mut had, at_head) = (present(&base), head.map(present).unwrap_or_default());
        let mut rewritten = listed.clone();
        for (index, dependency) in listed.items("/dependencies").iter().enumerate() {
            let Some(name) = dependency.text("/name").filter(|name| !name.contains(['/', '\\'])) else { continue };
            let Some(home) = join(copy, &format!("charts/{name}")).filter(|_| !had.contains_key(name)) else {
                continue;
            };
            let local = dependency.text("/repository").and_then(|url| join(source, url.strip_prefix("file://")?));
            let local = local.filter(|local| self.snapshot.commit.under(local).next().is_some());
            let version = if let Some(local) = local.filter(|_| depth < limits::CHART_DEPTH) {
                self.snapshot.extract_to(&local, &home)?;
                let now = self.snapshot.commit.root.join(&local);
                self.complete(&local, &home, Some(&now), depth + 1)?;
                None
            } else if let Some((head, vendored)) = head.zip(at_head.get(name)) {
                self.borrow([&base, head], name, vendored, copy)?
            } else {
                self.stand_in(name, &home)?
            };
            // Helm applies an alias or condition only to a subchart of the version that is asked for.
            let same_name = rewritten["dependencies"].as_array_mut().into_iter().flatten().skip(index);
            for dependency in same_name.filter(|other| version.is_some() && other["name"] == name) {
                dependency["version"] = json!(version);
            }
            had.insert(name.to_owned(), PathBuf::new());
        }
        if let Some(file) = join(copy, file).filter(|_| rewritten != listed) {
            self.snapshot.scratch.write(&file, rewritten.to_string().as_bytes())?;
        }
        let declared_now = head.map(|head| listing(head).1).unwrap_or_default();
        let undeclared =
            at_head.iter().filter(|(name, _)| !had.contains_key(*name) && version_in(&declared_now, name).is_none());
        for (_, vendored) in undeclared {
            let Some(inside) = self.snapshot.inside(vendored) else { continue };
            if self.snapshot.commit.is_foreign(&inside)? {
                self.copy_in(vendored, copy)?;
            }
        }
        Ok(())
    }

    fn copy_in(&self, vendored: &Path, chart: &str) -> Result<String> {
        let entry = format!("charts/{}", vendored.file_name().unwrap_or_default().to_string_lossy());
        self.snapshot.borrow(vendored, &join(chart, &entry).unwrap_or_default())?;
        Ok(entry)
    }

    /// Lends the base the head's copy. Gives the version that the base must then ask for, if it is another.
    fn borrow(&mut self, charts: [&Path; 2], name: &str, vendored: &Path, copy: &str) -> Result<Option<String>> {
        let entry = self.copy_in(vendored, copy)?;
        let [before, after] = versions(charts, name).map(Option::unwrap_or_default);
        if before == after {
            return Ok(None);
        }
        self.gaps.unseen.push(format!("{entry}/"));
        self.gaps.notes.push(format!(
            "The dependency {name} goes from {before} to {after}, and git does not hold the old one. Its findings count \
             as new, and its gains and losses are not shown; --base-chart can compare them."
        ));
        Ok(Some(after))
    }

    fn stand_in(&mut self, name: &str, home: &str) -> Result<Option<String>> {
        const VERSION: &str = "0.0.0";
        let metadata = json!({"apiVersion": "v2", "name": name, "version": VERSION});
        self.snapshot.scratch.write(&format!("{home}/Chart.yaml"), metadata.to_string().as_bytes())?;
        self.gaps.notes.push(format!("Git does not hold the dependency {name}, so the base is rendered without it."));
        Ok(Some(VERSION.to_owned()))
    }
}
