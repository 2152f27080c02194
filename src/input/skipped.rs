//! What an input holds and the audit does not read. The report names all of it.

use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use itertools::Itertools;
use regex::Regex;
use walkdir::{DirEntry, WalkDir};

use super::paths::{Input, label};
use crate::error::{Failure, Result};
use crate::manifest::{Release, is_manifest_name};
use crate::render::Chart;
use crate::{rbac, text};

const MOST_NAMED: usize = 8;

/// An object's `kind`, in YAML or JSON.
static KIND: LazyLock<Regex> = LazyLock::new(|| text::pattern(r#"\bkind"?\s*:\s*["']?[A-Z]"#));

/// The charts and manifests that lie under some paths, and are no part of the inputs that those stand for.
pub struct Unread {
    charts: Vec<PathBuf>,
    /// Each file or link, with the path by which a note names it.
    manifests: Vec<(PathBuf, PathBuf)>,
}

impl Unread {
    pub fn notes(&self) -> Vec<String> {
        self.named("Skipped these charts:", "Skipped the manifests in:")
    }

    /// Takes out those that a change touches and that may grant something, and gives the notes on them.
    pub fn take_changed(&mut self, mut is_changed: impl FnMut(&Path) -> bool) -> Vec<String> {
        let may_grant = |path: &Path| text::read_text(path).ok().is_none_or(|content| content.contains(rbac::GROUP));
        let charts = self.charts.extract_if(.., |path| is_changed(path)).collect();
        let manifests = self.manifests.extract_if(.., |(path, _)| may_grant(path) && is_changed(path)).collect();
        Self { charts, manifests }
            .named("These charts change, and are not checked:", "RBAC changes, and is not checked, in:")
    }

    fn named(&self, of_charts: &str, of_manifests: &str) -> Vec<String> {
        let note = |(start, found): (&str, Vec<&PathBuf>)| {
            let named = text::short_list(found.iter().map(|path| label(path)).unique(), MOST_NAMED);
            (!found.is_empty()).then(|| format!("{start} {named}. Name them as inputs to have them checked."))
        };
        let manifests = self.manifests.iter().map(|(_, shown)| shown).collect();
        [(of_charts, self.charts.iter().collect()), (of_manifests, manifests)].into_iter().filter_map(note).collect()
    }
}

pub fn unread(paths: &[PathBuf], inputs: &[Input]) -> Unread {
    let (mut charts, mut manifests) = (Vec::new(), Vec::new());
    let read = Read::of(inputs);
    for root in paths.iter().filter(|path| path.is_dir()) {
        let mut walk = WalkDir::new(root).sort_by_file_name().into_iter().filter_entry(is_worth_a_look);
        let mut chart_around: Option<PathBuf> = None;
        while let Some(entry) = walk.next() {
            let Ok(entry) = entry else { continue };
            let path = entry.path();
            // Most files are a chart's own, and resolving each would cost a diff more than all else that it does.
            if entry.file_type().is_file() && chart_around.as_ref().is_some_and(|chart| path.starts_with(chart)) {
                continue;
            } else if entry.file_type().is_dir() && Chart::is_at(path) && read.has_chart(path) {
                chart_around = Some(path.to_owned());
            }
            let is_link_to_folder = entry.depth() > 0 && entry.path_is_symlink() && path.is_dir();
            let is_subchart_folder = path.ends_with("charts") && path.parent().is_some_and(Chart::is_at);
            let is_chart = Chart::is_at(path) && !read.has_chart(path);
            if entry.file_type().is_dir() && (is_chart || is_subchart_folder) {
                walk.skip_current_dir();
            }
            if is_chart && (path.is_dir() || !read.is_in_chart(path)) {
                charts.push(path.to_owned());
            } else if (is_link_to_folder || path.is_file())
                && !read.covers(path)
                && (is_link_to_folder || holds_objects(path))
            {
                // A folder stands for its files, so that the note stays short.
                let folder = path.parent().filter(|folder| !is_link_to_folder && *folder != root);
                manifests.push((path.to_owned(), folder.unwrap_or(path).to_owned()));
            }
        }
    }
    Unread { charts, manifests }
}

/// The charts and the manifests that are read, by their real paths.
struct Read {
    charts: Vec<PathBuf>,
    manifests: Vec<PathBuf>,
}

impl Read {
    fn of(inputs: &[Input]) -> Self {
        let mut read = Self { charts: Vec::new(), manifests: Vec::new() };
        for input in inputs {
            match input {
                Input::Chart { path, .. } => read.charts.push(real(path)),
                Input::Manifests(paths) => read.manifests.extend(paths.iter().map(|path| real(path))),
            }
        }
        read
    }

    fn has_chart(&self, path: &Path) -> bool {
        self.charts.contains(&real(path))
    }

    fn is_in_chart(&self, path: &Path) -> bool {
        let places = [real(path), path.parent().map(real).unwrap_or_default()];
        self.charts.iter().any(|chart| places.iter().any(|place| place.starts_with(chart)))
    }

    /// A folder of manifests is read without its hidden files, and without following a link to a folder.
    fn covers(&self, path: &Path) -> bool {
        let place = match path.parent().zip(path.file_name()).filter(|_| path.is_file()) {
            Some((folder, name)) => real(folder).join(name),
            None => real(path),
        };
        let is_visible = |rest: &Path| rest.iter().all(|name| !name.as_encoded_bytes().starts_with(b"."));
        self.is_in_chart(path) || self.manifests.iter().any(|root| place.strip_prefix(root).is_ok_and(is_visible))
    }
}

fn real(path: &Path) -> PathBuf {
    path.canonicalize().unwrap_or_else(|_| path.to_owned())
}

fn is_worth_a_look(entry: &DirEntry) -> bool {
    entry.file_name() != ".git"
}

fn holds_objects(file: &Path) -> bool {
    let is_object = |content: String| content.contains("apiVersion") && KIND.is_match(&content);
    is_manifest_name(file) && file.is_file() && text::read_text(file).is_ok_and(is_object)
}

/// A note on the objects that only point at a chart. Manifests with nothing else to check have not been audited.
pub fn deployed_elsewhere(manifests: &Release, label: &str) -> Result<Option<String>> {
    let pointers = manifests.objects.iter().filter_map(|object| Some((object, object.how_to_render()?)));
    let (pointers, ways): (Vec<_>, Vec<_>) = pointers.unzip();
    let Some(way) = ways.first() else { return Ok(None) };
    let named = text::short_list(pointers.iter().map(|it| format!("the {} at {}", it.id.kind, it.location())), 3);
    let has_rbac = manifests.objects.iter().any(|object| object.resource.group == rbac::GROUP);
    if has_rbac || manifests.workloads().next().is_some() {
        return Ok(Some(format!("Skipped what is deployed by {named}. To check it, {way}.")));
    }
    Err(Failure::new(format!("{label} has nothing to check, since what is deployed by {named} is not in it"), *way))
}
