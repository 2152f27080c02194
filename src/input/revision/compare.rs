//! Whether the work tree still has what the commit had. It hashes files itself, since `git diff` would run filters.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use itertools::Itertools;
use rayon::prelude::*;
use walkdir::{DirEntry, WalkDir};

use super::git::Entry;
use super::snapshot::{Snapshot, files_at, join};
use crate::error::Result;
use crate::text;

impl Snapshot {
    /// Whether a file or folder, and all that its links lead to, is as it was. A path that neither side has is. The files
    /// that `is_unread` names do not count, unless git tracks them.
    pub fn is_unchanged(&self, path: &Path, is_unread: impl Fn(&Path) -> bool) -> Result<bool> {
        let (mut queue, mut seen) = (Vec::from_iter(self.as_written(path)), HashSet::new());
        while let Some(written) = queue.pop() {
            let now = self.commit.root.join(&written).canonicalize().ok().and_then(|real| self.inside(&real));
            let before = self.resolve(&written)?;
            let submodule = before.as_ref().and_then(|path| self.commit.has_same_submodule(path));
            let before = before.filter(|path| submodule.is_some() || self.commit.under(path).next().is_some());
            if before != now || submodule == Some(false) {
                return Ok(false);
            }
            let Some(real) = now.filter(|real| submodule.is_none() && seen.insert(real.clone())) else { continue };
            match self.links_if_same(&real, &is_unread) {
                Some(links) => queue.extend(links),
                None => return Ok(false),
            }
        }
        Ok(true)
    }

    /// Where the commit had a file or folder that has moved to `path`, going by the files that are as they were.
    pub fn earlier_place(&self, path: &Path) -> Option<String> {
        let (files, deleted) = (files_at(path), self.commit.deleted().collect_vec());
        let places_of = |(relative, file): &(PathBuf, PathBuf)| {
            let content = text::read_file(file).unwrap_or_default();
            let alike = deleted.iter().filter(|old| Path::new(old).ends_with(relative));
            let same = alike.filter(|old| self.commit.files[**old].holds(&content));
            same.filter_map(|old| Path::new(*old).ancestors().nth(relative.iter().count())?.to_str()).collect_vec()
        };
        let (place, count) = files.iter().flat_map(places_of).counts().into_iter().sorted().max_by_key(|it| it.1)?;
        (2 * count > files.len() && !self.commit.root.join(place).exists()).then(|| place.to_owned())
    }

    /// The links at or under a path, if every entry there is the commit's and none is gone.
    fn links_if_same(&self, path: &str, is_unread: impl Fn(&Path) -> bool) -> Option<Vec<String>> {
        let (commit, mut links, mut found) = (&self.commit, Vec::new(), Vec::new());
        let start = commit.root.join(path);
        let mut walk =
            WalkDir::new(start.components().as_path()).into_iter().filter_entry(|it| it.file_name() != ".git");
        while let Some(entry) = walk.next() {
            let entry = entry.ok()?;
            let file = join("", entry.path().strip_prefix(&commit.root).ok()?.to_str()?)?;
            if entry.file_type().is_dir() {
                match commit.has_same_submodule(&file) {
                    Some(true) => walk.skip_current_dir(),
                    Some(false) => return None,
                    None => {}
                }
            } else if let Some(committed) = commit.files.get(&file) {
                found.push((committed, entry));
                links.extend(committed.is_link.then_some(file));
            } else if commit.is_tracked_now(&file) || !is_unread(entry.path()) {
                return None;
            }
        }
        let has_every_file = found.len() == commit.under(path).count();
        (has_every_file && found.par_iter().all(|(committed, entry)| matches_commit(entry, committed))).then_some(links)
    }
}

fn matches_commit(entry: &DirEntry, committed: &Entry) -> bool {
    let content = if entry.path_is_symlink() {
        entry.path().read_link().ok().map(|target| target.into_os_string().into_encoded_bytes())
    } else {
        text::read_file(entry.path()).ok()
    };
    // Git may check text out with other line ends than it stores.
    let is_same = |content: Vec<u8>| committed.holds(&content) || committed.holds(&with_line_feeds(&content));
    committed.is_link == entry.path_is_symlink() && content.is_some_and(is_same)
}

fn with_line_feeds(content: &[u8]) -> Vec<u8> {
    String::from_utf8_lossy(content).replace("\r\n", "\n").into_bytes()
}
