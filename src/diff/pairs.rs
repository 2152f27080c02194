//! Which input of the base goes with which input of the head.

use std::path::{Path, PathBuf};

use itertools::Itertools;

use crate::error::{Failure, Result};
use crate::input::dependencies::Vendored;
use crate::input::paths::{Input, classify, is_hidden, label};
use crate::input::revision::snapshot::{Snapshot, likeness, parent};
use crate::render::Chart;

/// An input that is new has no base, and one that is deleted no head.
#[derive(Default)]
pub struct Pair {
    pub base: Option<Input>,
    pub head: Option<Input>,
    pub moved_from: Option<String>,
}

impl Pair {
    pub fn of(base: Input, head: Input) -> Self {
        Self { base: Some(base), head: Some(head), moved_from: None }
    }

    pub fn label(&self) -> String {
        self.head.iter().chain(&self.base).map(Input::label).next().unwrap_or_default()
    }

    /// What a reviewer should know of a pair that is not the same input on both sides.
    pub fn note(&self) -> Option<String> {
        let subject =
            if self.head.iter().chain(&self.base).all(is_chart) { "The chart is" } else { "The manifests are" };
        match (&self.base, &self.head) {
            (None, _) => Some(format!("{subject} new.")),
            (_, None) => Some(format!("{subject} deleted.")),
            _ => self.moved_from.as_ref().map(|label| format!("The chart has moved from {label}.")),
        }
    }
}

pub fn no_input(path: &Path, also: &str) -> Failure {
    let help =
        "pass a chart, a folder of charts or rendered manifests; a chart named as oci://... or REPO/NAME needs --fetch";
    Failure::new(format!("there is no chart at {}{also}", path.display()), help)
}

/// Pairs what lies at the two `roots`, by its path from there.
pub fn with_folder(heads: Vec<Input>, mut bases: Vec<Input>, roots: [&Path; 2]) -> Vec<Pair> {
    let is_one_to_one = heads.len() == 1 && bases.len() == 1;
    let pair = |head: Input| {
        let is_twin = |base: &Input| base.paths()[0].strip_prefix(roots[1]) == head.paths()[0].strip_prefix(roots[0]);
        let base = bases.iter().position(|base| is_one_to_one || is_twin(base)).map(|at| bases.remove(at));
        Pair { base, head: Some(head), moved_from: None }
    };
    let mut pairs = heads.into_iter().map(pair).collect_vec();
    pair_moved(&mut pairs, &mut bases);
    pairs.extend(bases.into_iter().map(|base| Pair { base: Some(base), ..Pair::default() }));
    pairs
}

/// What the paths of a diff stand for, in the work tree or at the base.
pub struct Scope {
    pub heads: Vec<Input>,
    /// The paths, from the root.
    roots: Vec<String>,
    vanished_charts: Vec<String>,
    deleted_manifests: Vec<String>,
}

impl Scope {
    pub fn of(paths: &[PathBuf], snapshot: &Snapshot) -> Result<Self> {
        let vanished_charts = vanished(snapshot);
        let (mut existing, mut roots, mut deleted_manifests) = (Vec::new(), Vec::new(), Vec::new());
        for path in paths {
            let root = snapshot.inside(path).filter(|_| path != Path::new("-")).ok_or_else(|| {
                let help = "run one diff for each repository, or compare with other files by --base-chart";
                Failure::new(format!("{} is not in this repository", path.display()), help)
            })?;
            let had_charts = vanished_charts.iter().any(|folder| Path::new(folder).starts_with(&root));
            if path.exists() {
                // What deleted charts leave behind is no set of manifests.
                let has_charts = || classify(std::slice::from_ref(path)).is_ok_and(|found| found.iter().all(is_chart));
                existing.extend((!had_charts || has_charts()).then(|| path.clone()));
            } else if snapshot.commit.under(&root).next().is_none() {
                return Err(no_input(path, ", nor was there one at the base"));
            } else if !had_charts {
                deleted_manifests.push(root.clone());
            }
            roots.push(root);
        }
        Ok(Self { heads: classify(&existing)?, roots, vanished_charts, deleted_manifests })
    }

    /// Copies the base of each head out of the commit.
    pub fn pairs(mut self, snapshot: &mut Snapshot) -> Result<Vec<Pair>> {
        let mut pairs = Vec::new();
        if !self.deleted_manifests.is_empty() && self.heads.iter().all(is_chart) {
            pairs.push(Pair { base: manifests_at(&self.deleted_manifests, snapshot)?, ..Pair::default() });
        }
        for head in self.heads {
            let paths = head.paths().iter().filter_map(|path| snapshot.as_written(path)).collect_vec();
            let base = match &head {
                Input::Chart { label, is_named, .. } => {
                    let real = paths.first().map(|path| snapshot.resolve(path)).transpose()?.flatten();
                    let copy = real.map(|path| snapshot.extract(&path)).transpose()?.flatten();
                    let copy = copy.filter(|copy| Chart::is_at(copy));
                    copy.map(|path| Input::Chart { path, label: label.clone(), is_named: *is_named })
                }
                Input::Manifests(_) => manifests_at(&[paths, self.deleted_manifests.clone()].concat(), snapshot)?,
            };
            pairs.push(Pair { base, head: Some(head), moved_from: None });
        }
        let is_in_scope = |folder: &Path| self.roots.iter().any(|root| folder.starts_with(root));
        if pairs.iter().all(|pair| pair.base.is_some()) {
            self.vanished_charts.retain(|folder| is_in_scope(Path::new(folder)));
        }
        let is_package = |path: &&String| path.ends_with(".tgz") && is_in_scope(Path::new(parent(path)));
        let has_new_package = pairs.iter().filter(|it| it.base.is_none()).flat_map(|it| &it.head).any(is_packed);
        let packages = has_new_package.then(|| snapshot.commit.deleted().filter(is_package).cloned().collect_vec());
        let mut gone = Vec::new();
        for folder in self.vanished_charts.iter().chain(packages.iter().flatten()) {
            let label = label(&snapshot.commit.root.join(folder));
            gone.extend(snapshot.extract(folder)?.map(|path| Input::Chart { path, label, is_named: false }));
        }
        pair_moved(&mut pairs, &mut gone);
        // A chart repository drops old packages, which says nothing of the chart.
        gone.retain(|base| !is_packed(base));
        gone.retain(|base| base.paths()[0].strip_prefix(snapshot.scratch.path()).is_ok_and(is_in_scope));
        pairs.extend(gone.into_iter().map(|base| Pair { base: Some(base), ..Pair::default() }));
        Ok(pairs)
    }
}

fn is_chart(input: &Input) -> bool {
    matches!(input, Input::Chart { .. })
}

fn is_packed(input: &Input) -> bool {
    is_chart(input) && input.paths()[0].is_file()
}

fn manifests_at(paths: &[String], snapshot: &mut Snapshot) -> Result<Option<Input>> {
    let copies: Vec<PathBuf> = paths.iter().map(|path| snapshot.extract_input(path)).flatten_ok().try_collect()?;
    // The old place of what has moved may be named too, or lie in a folder that is.
    let is_outermost = |copy: &&PathBuf| !copies.iter().any(|other| *copy != other && copy.starts_with(other));
    let copies = copies.iter().filter(is_outermost).unique().cloned().collect_vec();
    Ok((!copies.is_empty()).then_some(Input::Manifests(copies)))
}

/// The folders that held a chart at the base, and hold none now. Subcharts do not count.
fn vanished(snapshot: &Snapshot) -> Vec<String> {
    let files = &snapshot.commit.files;
    let folders = files.keys().filter(|file| Path::new(file).ends_with("Chart.yaml")).map(|file| parent(file));
    let is_chart = |folder: &Path| files.contains_key(&folder.join("Chart.yaml").to_string_lossy().replace('\\', "/"));
    folders
        .filter(|folder| !folder.split('/').any(|name| is_hidden(name.as_ref())))
        .filter(|folder| !Path::new(folder).ancestors().skip(1).any(is_chart))
        .filter(|folder| !Chart::is_at(&snapshot.commit.root.join(folder)))
        .map(str::to_owned)
        .collect()
}

/// Gives each head with no base one of `gone`: the chart of its name, else one with most of its templates.
fn pair_moved(pairs: &mut [Pair], gone: &mut Vec<Input>) {
    let name = |input: &Input| Vendored::at(input.paths()[0].clone()).map(|chart| chart.name);
    let is_namesake = |a: &Input, b: &Input| name(a).is_some() && name(a) == name(b);
    let is_lookalike = |a: &Input, b: &Input| {
        let (alike, most) = likeness(&a.paths()[0].join("templates"), &b.paths()[0].join("templates"));
        2 * alike > most
    };
    for is_same in [&is_namesake as &dyn Fn(&Input, &Input) -> bool, &is_lookalike] {
        for pair in pairs.iter_mut().filter(|pair| pair.base.is_none()) {
            let found = pair.head.as_ref().and_then(|head| gone.iter().position(|base| is_same(base, head)));
            pair.base = found.map(|at| gone.remove(at));
            pair.moved_from = pair.base.as_ref().map(Input::label);
        }
    }
}
