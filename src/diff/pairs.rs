//! Which chart of the base goes with which chart of the head.

use std::path::{Path, PathBuf};

use itertools::Itertools;

use crate::error::{Failure, Result};
use crate::input::paths::{Input, charts_under, label};
use crate::input::revision::dependencies::{self, Gaps};
use crate::input::revision::snapshot::{Snapshot, likeness, parent};
use crate::render::Chart;

/// One side of a pair.
#[derive(Clone)]
pub struct Place {
    pub path: PathBuf,
    pub label: String,
    is_named: bool,
}

impl Place {
    pub fn input(&self) -> Input {
        Input::Chart { path: self.path.clone(), label: self.label.clone(), is_named: self.is_named }
    }
}

/// A chart that is new has no base, and one that is deleted no head.
#[derive(Default)]
pub struct Pair {
    pub base: Option<Place>,
    pub head: Option<Place>,
    pub moved_from: Option<String>,
    pub gaps: Gaps,
}

impl Pair {
    pub fn label(&self) -> String {
        self.head.iter().chain(&self.base).map(|place| place.label.clone()).next().unwrap_or_default()
    }
}

fn charts_at(path: &Path) -> Vec<Place> {
    let path = if path.ends_with("Chart.yaml") { &path.with_file_name(".") } else { path };
    let place = |path: &Path, is_named| Place { path: path.to_owned(), label: label(path), is_named };
    if Chart::is_at(path) {
        vec![place(path, true)]
    } else {
        charts_under(path).iter().map(|folder| place(folder, false)).collect()
    }
}

fn no_chart(path: &Path, also: &str) -> Failure {
    let message = format!("there is no chart at {}{also}", path.display());
    Failure::new(message, "pass a chart folder, a .tgz or a folder of charts; `audit` takes rendered manifests")
}

/// Two charts, or two folders of charts.
pub fn with_folder(head: &Path, base: &Path) -> Result<Vec<Pair>> {
    let (heads, mut bases) = (charts_at(head), charts_at(base));
    if let Some((_, path)) = [(&heads, head), (&bases, base)].into_iter().find(|(charts, _)| charts.is_empty()) {
        return Err(no_chart(path, ""));
    }
    let is_one_to_one = heads.len() == 1 && bases.len() == 1;
    let pair = |place: Place| {
        let is_twin = |other: &Place| is_one_to_one || other.path.strip_prefix(base) == place.path.strip_prefix(head);
        let base = bases.iter().position(is_twin).map(|at| bases.remove(at));
        Pair { base, head: Some(place), ..Pair::default() }
    };
    let mut pairs = heads.into_iter().map(pair).collect_vec();
    pair_moved(&mut pairs, &mut bases);
    pairs.extend(bases.into_iter().map(|base| Pair { base: Some(base), ..Pair::default() }));
    Ok(pairs)
}

/// The charts at or under `paths`, in the work tree or at the base.
pub fn with_commit(paths: &[PathBuf], snapshot: &mut Snapshot) -> Result<Vec<Pair>> {
    let mut vanished = vanished(snapshot);
    let (mut pairs, mut scopes) = (Vec::<Pair>::new(), Vec::new());
    for path in paths {
        let outside = || Failure::new(format!("{} is in another repository", path.display()), "run one diff for each");
        let (scope, heads) = (snapshot.inside(path).ok_or_else(outside)?, charts_at(path));
        if heads.is_empty() && !vanished.iter().any(|folder| Path::new(folder).starts_with(&scope)) {
            return Err(no_chart(path, ", nor was there one at the base"));
        }
        scopes.push(scope);
        for head in heads {
            let copy = snapshot.inside(&head.path).map(|inside| snapshot.extract(&inside)).transpose()?.flatten();
            let base = copy.filter(|copy| Chart::is_at(copy)).map(|path| Place { path, ..head.clone() });
            pairs.push(Pair { base, head: Some(head), ..Pair::default() });
        }
    }
    pairs = pairs.into_iter().unique_by(Pair::label).collect();
    let is_in_scope = |folder: &Path| scopes.iter().any(|scope| folder.starts_with(scope));
    if pairs.iter().all(|pair| pair.base.is_some()) {
        vanished.retain(|folder| is_in_scope(Path::new(folder)));
    }
    let mut gone = Vec::new();
    for folder in vanished {
        let label = label(&snapshot.commit.root.join(&folder));
        gone.extend(snapshot.extract(&folder)?.map(|path| Place { path, label, is_named: false }));
    }
    pair_moved(&mut pairs, &mut gone);
    gone.retain(|place| place.path.strip_prefix(snapshot.scratch.path()).is_ok_and(is_in_scope));
    pairs.extend(gone.into_iter().map(|base| Pair { base: Some(base), ..Pair::default() }));
    for Pair { base, head, gaps, .. } in &mut pairs {
        if let Some(base) = base {
            *gaps = dependencies::supply(snapshot, &base.path, head.as_ref().map(|head| &*head.path))?;
        }
    }
    Ok(pairs)
}

/// The folders that held a chart at the base, and hold none now. Subcharts do not count.
fn vanished(snapshot: &Snapshot) -> Vec<String> {
    let files = &snapshot.commit.files;
    let folders = files.keys().filter(|file| Path::new(file).ends_with("Chart.yaml")).map(|file| parent(file));
    let is_chart = |folder: &Path| files.contains_key(&folder.join("Chart.yaml").to_string_lossy().replace('\\', "/"));
    folders
        .filter(|folder| !folder.split('/').any(|name| name.starts_with('.')))
        .filter(|folder| !Path::new(folder).ancestors().skip(1).any(is_chart))
        .filter(|folder| !Chart::is_at(&snapshot.commit.root.join(folder)))
        .map(str::to_owned)
        .collect()
}

/// Gives each head with no base one of `gone`: the chart of its name, else one with most of its templates.
fn pair_moved(pairs: &mut [Pair], gone: &mut Vec<Place>) {
    let name = |place: &Place| dependencies::read(&place.path.join("Chart.yaml"))["name"].clone();
    let is_namesake = |a: &Place, b: &Place| name(a).is_string() && name(a) == name(b);
    let is_lookalike = |a: &Place, b: &Place| {
        let (alike, most) = likeness(&a.path.join("templates"), &b.path.join("templates"));
        2 * alike > most
    };
    for is_same in [&is_namesake as &dyn Fn(&Place, &Place) -> bool, &is_lookalike] {
        for pair in pairs.iter_mut().filter(|pair| pair.base.is_none()) {
            let found = pair.head.as_ref().and_then(|head| gone.iter().position(|base| is_same(base, head)));
            pair.base = found.map(|at| gone.remove(at));
            pair.moved_from = pair.base.as_ref().map(|base| base.label.clone());
        }
    }
}
