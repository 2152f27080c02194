//! The base commit's files, copied into a scratch folder as they are asked for.

use std::path::{Component, Path, PathBuf};

use itertools::Itertools;

use super::git::Commit;
use crate::error::{Failure, Result};
use crate::scratch::Scratch;
use crate::{boundary, limits, text};

/// How git holds a file whose content is in Git LFS.
const LFS_POINTER: &[u8] = b"version https://git-lfs";
/// Symbolic links followed on the way to one file, as in Linux.
const MOST_LINKS: usize = 40;

pub struct Snapshot {
    pub commit: Commit,
    pub scratch: Scratch,
}

/// `folder` and `relative` joined, as a path from the root. None if that leaves the repository.
pub fn join(folder: &str, relative: &str) -> Option<String> {
    let mut parts = folder.split('/').filter(|part| !part.is_empty()).map(str::to_owned).collect_vec();
    for part in Path::new(relative).components() {
        match part {
            Component::Normal(name) => parts.push(name.to_string_lossy().into_owned()),
            Component::ParentDir => drop(parts.pop()?),
            Component::CurDir => {}
            Component::RootDir | Component::Prefix(_) => return None,
        }
    }
    Some(parts.join("/"))
}

pub fn parent(path: &str) -> &str {
    path.rsplit_once('/').map_or("", |(folder, _)| folder)
}

/// The nearest folder at or above `path` that exists, resolved, and the rest of the way.
pub fn existing_part(path: &Path) -> (PathBuf, PathBuf) {
    let absolute = std::path::absolute(path).unwrap_or_else(|_| path.to_owned());
    let split = |above: &Path| Some((above.canonicalize().ok()?, absolute.strip_prefix(above).ok()?.to_owned()));
    absolute.ancestors().filter(|above| above.is_dir()).find_map(split).unwrap_or_default()
}

impl Snapshot {
    pub fn new(commit: Commit) -> Result<Self> {
        Ok(Self { commit, scratch: Scratch::new()? })
    }

    /// A path of the work tree, which need not exist, as a path from the root.
    pub fn inside(&self, path: &Path) -> Option<String> {
        let (folder, rest) = existing_part(path);
        join("", &folder.strip_prefix(&self.commit.root).ok()?.join(rest).to_string_lossy())
    }

    /// The same without following a link, so that the base can follow its own.
    pub fn as_written(&self, path: &Path) -> Option<String> {
        let absolute = std::path::absolute(path).ok()?;
        let below = absolute.strip_prefix(&self.commit.root).ok().and_then(|below| join("", &below.to_string_lossy()));
        below.or_else(|| self.inside(path))
    }

    /// Whether the commit or the index has a file at or under a path of the work tree.
    pub fn is_in_git(&self, path: &Path) -> bool {
        let is_held = |path: String| self.commit.is_tracked_now(&path) || self.commit.under(&path).next().is_some();
        [self.as_written(path), self.inside(path)].into_iter().flatten().any(is_held)
    }

    /// The path from the root of which this is the copy.
    pub fn original_of(&self, copy: &Path) -> Option<String> {
        let (folder, rest) = existing_part(copy);
        let root = self.scratch.path().canonicalize().ok()?;
        join("", &folder.strip_prefix(root).ok()?.join(rest).to_string_lossy())
    }

    /// Where the copy of a path is, or would be.
    pub fn copy_of(&self, path: &str) -> PathBuf {
        self.scratch.path().join(path)
    }

    /// Copies what the base has at `path`, and gives the copy if there is one.
    pub fn extract(&mut self, path: &str) -> Result<Option<PathBuf>> {
        self.copy_out(path)?;
        Ok(Some(self.copy_of(path)).filter(|copy| copy.exists()))
    }

    /// The same for an input of the command line, which the change may have moved.
    pub fn extract_input(&mut self, path: &str) -> Result<Option<PathBuf>> {
        match self.extract(path)? {
            None => self.earlier_place(&self.commit.root.join(path)).map_or(Ok(None), |old| self.extract(&old)),
            copy => Ok(copy),
        }
    }

    /// A link becomes a copy of what it points at, so that nothing in the scratch folder leads out of it.
    fn copy_out(&mut self, path: &str) -> Result<()> {
        let (mut queue, mut count) = (vec![(path.to_owned(), path.to_owned(), 0)], 0);
        while let Some((source, destination, links)) = queue.pop() {
            let Some(source) = self.resolve(&source)? else { continue };
            for file in self.commit.under(&source).map(str::to_owned).collect_vec() {
                count += 1;
                if count > 2 * limits::CHART_FILES || links > MOST_LINKS {
                    return Err(Failure::limit(format!("{path} has too many files or links at the base")));
                }
                let Some(copy) = join(&destination, file[source.len()..].trim_start_matches('/')) else { continue };
                if self.commit.files[&file].is_link {
                    queue.push((file, copy, links + 1));
                } else if let Some(content) = self.commit.read(&file)?.filter(|bytes| !bytes.starts_with(LFS_POINTER)) {
                    self.scratch.write(&copy, &content)?;
                }
            }
        }
        Ok(())
    }

    /// The path with no link in it. None if a link leaves the repository or loops.
    pub fn resolve(&self, path: &str) -> Result<Option<String>> {
        let mut path = path.to_owned();
        for _ in 0..MOST_LINKS {
            let mut ends = path.match_indices('/').map(|(at, _)| at).chain([path.len()]);
            let is_link = |end: &usize| self.commit.files.get(&path[..*end]).is_some_and(|entry| entry.is_link);
            let Some((link, rest)) = ends.find(is_link).map(|end| path.split_at(end)) else { return Ok(Some(path)) };
            let target = text::decode(&self.commit.read(link)?.unwrap_or_default());
            let Some(followed) = join(parent(link), &format!("{target}{rest}")) else { break };
            path = followed;
        }
        Ok(None)
    }

    /// Copies in a file or folder of the work tree, for what git does not hold.
    pub fn borrow(&self, source: &Path, destination: &str) -> Result<()> {
        for (relative, file) in files_at(source) {
            boundary::check(&self.commit.root, &file)?;
            if let Some(copy) = join(destination, &relative.to_string_lossy()) {
                self.scratch.write(&copy, &text::read_file(&file)?)?;
            }
        }
        Ok(())
    }

    /// The start of a copy's path in a report, and the start of the path that it stands for.
    pub fn disguise(&self) -> (String, String) {
        let with_slash = |path: String| if path.is_empty() { path } else { path + "/" };
        (with_slash(text::display_path(self.scratch.path())), with_slash(text::display_path(&self.commit.root)))
    }
}

/// Each file at or under a path, by its path from there and in full.
pub(super) fn files_at(path: &Path) -> Vec<(PathBuf, PathBuf)> {
    let walk = walkdir::WalkDir::new(path).follow_links(true).sort_by_file_name().into_iter();
    let entries = walk.filter_entry(|entry| entry.file_name() != ".git").take(2 * limits::CHART_FILES).flatten();
    let files = entries.filter(|entry| entry.file_type().is_file()).map(walkdir::DirEntry::into_path);
    files.filter_map(|file| Some((file.strip_prefix(path).ok()?.to_owned(), file))).collect()
}

/// How many files two paths have alike, and how many the larger has.
pub fn likeness(a: &Path, b: &Path) -> (usize, usize) {
    let (ours, theirs) = (files_at(a), files_at(b));
    let most = ours.len().max(theirs.len());
    let theirs: std::collections::HashMap<_, _> = theirs.into_iter().collect();
    let is_alike = |(relative, file): &&(PathBuf, PathBuf)| {
        theirs
            .get(relative)
            .is_some_and(|other| text::read_file(file).is_ok_and(|own| text::read_file(other) == Ok(own)))
    };
    (ours.iter().filter(is_alike).count(), most)
}

pub fn has_same_content(a: &Path, b: &Path) -> bool {
    let (alike, most) = likeness(a, b);
    alike == most
}
