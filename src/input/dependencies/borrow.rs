//! Dependencies that git does not hold and that were not downloaded. The base borrows the head's copy.

use std::path::Path;

use serde_json::json;

use super::declared::{self, Declared, Dependency, Vendored};
use crate::boundary;
use crate::error::Result;
use crate::input::revision::{self, Snapshot};
use crate::render::{Subchart, Supplement};

/// The version of the empty chart that stands in for a dependency which nobody has.
const STAND_IN_VERSION: &str = "0.0.0";

/// Where the base is not quite what it was.
#[derive(Default)]
pub struct Gaps {
    pub notes: Vec<String>,
    /// Parts of the head's paths, such as `charts/redis-2.0.0.tgz/`, whose earlier version we do not have.
    pub unseen: Vec<String>,
}

#[derive(Clone, Copy)]
pub struct Lender<'a> {
    pub snapshot: &'a Snapshot,
    /// The same chart in the work tree, unless it is deleted.
    pub head: Option<&'a Path>,
}

impl Lender<'_> {
    /// Whether the user has built this very dependency for the head, which saves a download that may need a plugin.
    pub(super) fn has_built(self, dependency: &Dependency) -> bool {
        let Some(head) = self.head else { return false };
        let is_built = |now: &Dependency| {
            let copy = Vendored::all_in(head).into_iter().find(|it| it.name == now.name);
            copy.is_some_and(|it| now.allows(&it.version) && !revision::is_committed(&it.path))
        };
        let declared = Declared::of(head).dependencies;
        let mut namesakes = declared.iter().filter(|now| now.name == dependency.name);
        namesakes.next().is_some_and(|now| difference(dependency, now).is_none() && is_built(now))
            && namesakes.next().is_none()
    }

    /// Supplies the `missing` dependencies of `base`, and the head's undeclared subcharts that git ignores.
    pub(super) fn lend(
        self,
        base: &Path,
        missing: &[&Dependency],
        vendored: &[Vendored],
        supplement: &mut Supplement,
        gaps: &mut Gaps,
    ) -> Result<()> {
        let declared_now = self.head.map(|head| Declared::of(head).dependencies).unwrap_or_default();
        let mut offered = self.head.map(Vendored::all_in).unwrap_or_default();
        offered.extend(declared_now.iter().filter_map(|it| Vendored::at(it.folder(self.head?)?)));
        let mut versions = Vec::new();
        for dependency @ Dependency { name, .. } in missing {
            let Some(copy) = offered.iter().find(|it| it.name == *name) else {
                let metadata = json!({"apiVersion": "v2", "name": name, "version": STAND_IN_VERSION});
                supplement.files.push((format!("charts/absent-{}/Chart.yaml", versions.len()), metadata.to_string()));
                gaps.notes
                    .push(format!("Git does not hold the dependency {name}, so the base is rendered without it."));
                versions.push((name, STAND_IN_VERSION.to_owned()));
                continue;
            };
            let now = declared_now.iter().find(|it| it.name == *name).filter(|_| !declared_now.contains(dependency));
            versions.extend(now.map(|_| (name, copy.version.clone())));
            self.borrow(copy, now.and_then(|now| difference(dependency, now)), supplement, gaps)?;
        }
        let is_undeclared = |copy: &&Vendored| {
            let names = declared_now.iter().chain(missing.iter().copied()).map(|it| &it.name);
            !names.chain(vendored.iter().map(|it| &it.name)).any(|name| *name == copy.name)
        };
        for copy in offered.iter().filter(is_undeclared) {
            let inside = self.snapshot.inside(&copy.path);
            if inside.map_or(Ok(false), |path| self.snapshot.commit.is_foreign(&path))? {
                self.borrow(copy, None, supplement, gaps)?;
            }
        }
        supplement.files.extend((!versions.is_empty()).then(|| asking_for(base, &versions)));
        Ok(())
    }

    /// `change` says how the dependency that the base asks for differs from this copy.
    fn borrow(
        self,
        copy: &Vendored,
        change: Option<String>,
        supplement: &mut Supplement,
        gaps: &mut Gaps,
    ) -> Result<()> {
        let commit = &self.snapshot.commit;
        boundary::check(&commit.root, &copy.path)?;
        let is_vendored = copy.path.parent().zip(self.head).is_some_and(|(folder, head)| folder == head.join("charts"));
        let entry = if is_vendored { copy.entry() } else { copy.package_name() };
        let (cause, remedy) = match self.snapshot.inside(&copy.path).and_then(|path| commit.has_same_submodule(&path)) {
            Some(is_same) => ((!is_same).then_some("is in a submodule that has moved"), "a full clone of it"),
            // A copy that arrives with the change can hold anything, whatever its version says.
            None => (revision::is_committed(&copy.path).then_some("is newly committed"), "--fetch"),
        };
        if let Some(change) = change.or(cause.map(str::to_owned)) {
            gaps.unseen.push(format!("charts/{entry}/"));
            gaps.notes.push(format!(
                "The dependency {} {change}, and git does not hold the old one. Its findings count as new, and its gains \
                 and losses are not shown; {remedy} can compare them.",
                copy.name
            ));
        }
        supplement.subcharts.push(Subchart { entry, source: copy.path.clone(), supplement: Supplement::default() });
        Ok(())
    }
}

fn difference(before: &Dependency, after: &Dependency) -> Option<String> {
    if before.repository != after.repository {
        return Some("comes from another repository".to_owned());
    }
    // Git may ignore the lock, so that only the head has turned a range into a version.
    let is_range = semver::Version::parse(before.version.trim_start_matches('v')).is_err();
    let is_exact_now = semver::Version::parse(after.version.trim_start_matches('v')).is_ok();
    let is_same = before.version == after.version || (is_range && is_exact_now && before.allows(&after.version));
    (!is_same).then(|| format!("goes from {} to {}", before.version, after.version))
}

/// The chart's list of dependencies with other versions. Helm applies an alias or a condition only to a subchart of the
/// version that is asked for.
fn asking_for(chart: &Path, versions: &[(&String, String)]) -> (String, String) {
    let [name, _] = declared::file_names(chart);
    let mut listing = declared::read(&chart.join(name));
    for entry in listing["dependencies"].as_array_mut().into_iter().flatten() {
        if let Some((_, version)) = versions.iter().find(|(name, _)| entry["name"] == **name) {
            entry["version"] = json!(version);
        }
    }
    (name.to_owned(), listing.to_string())
}
