//! The Go source of the base. Where nothing says that it differs, both sides share the head's.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use itertools::Itertools;

use super::options::DiffOptions;
use super::pairs::Pair;
use super::plan::Planner;
use crate::error::{Failure, Result};
use crate::input::revision::snapshot::{Snapshot, join, parent};
use crate::input::{Config, Input, Jobs, SourceFolder};
use crate::needs::go::{is_source_file, source_files};
use crate::text;

/// A wrong `--base-source` must not pass for a base that is broken, since the diff would go on without it.
pub fn check(options: &DiffOptions, jobs: &Jobs) -> Result<()> {
    let folder = options.base_source.clone().map(|path| SourceFolder { path, is_named: true, is_required: true });
    match folder.filter(|folder| !jobs.holds_program(folder)) {
        Some(SourceFolder { path, .. }) => Err(Failure::new(
            format!("--base-source {} holds no Go program", text::display_path(&path)),
            "name the root of the application's repository, or of its Go module",
        )),
        None => Ok(()),
    }
}

pub struct BaseSources<'a> {
    planner: &'a Planner<'a>,
    /// For each of the head's folders, the copy of the commit's, if that differs.
    copies: HashMap<PathBuf, Option<PathBuf>>,
}

impl<'a> BaseSources<'a> {
    pub fn new(planner: &'a Planner<'a>) -> Self {
        Self { planner, copies: HashMap::new() }
    }

    pub fn is_unchanged(&mut self, head: &Input, snapshot: &mut Snapshot) -> Result<bool> {
        let Some(own) = self.of_head(head, None) else { return Ok(true) };
        Ok(self.planner.options.base_source.is_none() && self.copy(&own.path, snapshot)?.is_none())
    }

    pub fn in_commit(
        &mut self,
        pair: &Pair,
        config: Option<&Config>,
        snapshot: &mut Snapshot,
    ) -> Result<Option<SourceFolder>> {
        let head = pair.head.as_ref().filter(|_| pair.base.is_some());
        let Some(own) = head.and_then(|head| self.of_head(head, config)) else { return Ok(None) };
        let path = match &self.planner.options.base_source {
            Some(path) => Some(path.clone()),
            None => self.copy(&own.path, snapshot)?,
        };
        Ok(Some(SourceFolder { path: path.unwrap_or(own.path), is_required: false, ..own }))
    }

    /// For a base that is no commit, with whether it is the head's.
    pub fn on_disk(&self, pair: &Pair, config: Option<&Config>) -> (Option<SourceFolder>, bool) {
        let Some(own) = pair.head.as_ref().and_then(|head| self.of_head(head, config)) else { return (None, true) };
        let jobs = self.planner.base_jobs;
        let around = || jobs.source_folder(pair.base.as_ref()?, config?).filter(|it| jobs.holds_program(it));
        let path = self.planner.options.base_source.clone().or_else(|| Some(around()?.path));
        let path = path.filter(|path| path.canonicalize().ok() != own.path.canonicalize().ok());
        let is_same = path.is_none();
        (Some(SourceFolder { path: path.unwrap_or(own.path), is_required: false, ..own }), is_same)
    }

    /// A change that turns the source off is also judged under the base's config, which needs the base's source.
    fn of_head(&self, head: &Input, base_config: Option<&Config>) -> Option<SourceFolder> {
        let jobs = self.planner.head_jobs;
        jobs.source_folder(head, &jobs.config(head).unwrap_or_default())
            .or_else(|| jobs.source_folder(head, base_config?))
    }

    fn copy(&mut self, folder: &Path, snapshot: &mut Snapshot) -> Result<Option<PathBuf>> {
        if !self.copies.contains_key(folder) {
            self.copies.insert(folder.to_owned(), copy_if_changed(folder, snapshot)?);
        }
        Ok(self.copies[folder].clone())
    }
}

/// None if the commit has the same source there, or no Go module to compare with.
fn copy_if_changed(folder: &Path, snapshot: &mut Snapshot) -> Result<Option<PathBuf>> {
    let Some(root) = snapshot.inside(folder) else { return Ok(None) };
    if !snapshot.commit.under(&root).any(|path| Path::new(path).ends_with("go.mod")) {
        return Ok(None);
    }
    let is_read = |path: &&str| {
        is_source_file(path[root.len()..].trim_start_matches('/')) && !snapshot.commit.files[*path].is_link
    };
    let before = snapshot.commit.under(&root).filter(is_read).map(str::to_owned).collect_vec();
    let now = source_files(folder)?.into_iter().filter_map(|path| join(&root, &path));
    let added = now.filter(|path| !snapshot.commit.files.contains_key(path)).collect_vec();
    let foreign = outside_git(&added, snapshot)?;
    let is_same = |path: &String| {
        text::read_file(&snapshot.commit.root.join(path))
            .is_ok_and(|content| snapshot.commit.files[path].holds(&content))
    };
    if added.len() == foreign.len() && before.iter().all(is_same) {
        return Ok(None);
    }
    before.iter().try_for_each(|path| snapshot.extract(path).map(drop))?;
    foreign.into_iter().try_for_each(|path| snapshot.borrow(&snapshot.commit.root.join(path), path))?;
    Ok(Some(snapshot.copy_of(&root)))
}

/// The files that git ignores or leaves to a submodule, such as generated code. The base had those too.
fn outside_git<'f>(files: &'f [String], snapshot: &Snapshot) -> Result<Vec<&'f String>> {
    // Git is asked once for a whole untracked folder.
    let untracked_root = |file: &&'f String| {
        let above = std::iter::successors(Some(file.as_str()), |path| Some(parent(path)));
        above.take_while(|path| !snapshot.commit.is_tracked_now(path)).last().unwrap_or(file)
    };
    let mut foreign = Vec::new();
    for (root, files) in files.iter().into_group_map_by(untracked_root) {
        if snapshot.commit.is_foreign(root)? {
            foreign.extend(files);
        }
    }
    Ok(foreign)
}
