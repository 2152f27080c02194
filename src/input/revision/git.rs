//! Reads one commit of a repository. It runs only commands that write nothing and run no hook or filter.

use std::collections::{BTreeMap, HashSet};
use std::io;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use itertools::Itertools;
use sha1::{Digest, Sha1};
use sha2::Sha256;

use super::objects::Objects;
use crate::error::{Failure, Result};
use crate::{scratch, text};

/// The modes of tree entries.
const SUBMODULE: &str = "160000";
const LINK: &str = "120000";
const SHA1_DIGITS: usize = 40;

pub struct Entry {
    pub is_link: bool,
    id: String,
    /// The index of the repository that holds it.
    repository: usize,
}

impl Entry {
    /// Whether git would store this content under the entry's id.
    pub fn holds(&self, content: &[u8]) -> bool {
        self.id == if self.id.len() == SHA1_DIGITS { blob_id::<Sha1>(content) } else { blob_id::<Sha256>(content) }
    }
}

fn blob_id<Hash: Digest>(content: &[u8]) -> String {
    let hash = Hash::new().chain_update(format!("blob {}\0", content.len())).chain_update(content).finalize();
    format!("{:02x}", hash.iter().format(""))
}

pub struct Commit {
    /// The work tree, with symbolic links resolved.
    pub root: PathBuf,
    /// By path from the root, with those of each submodule that is checked out and has its commit.
    pub files: BTreeMap<String, Entry>,
    /// The other submodules.
    submodules: BTreeMap<String, Entry>,
    /// The id of each file and submodule that git tracks now.
    index: BTreeMap<String, String>,
    /// The repository, and then the submodules that are read, the outer ones first.
    repositories: Vec<Objects>,
}

pub(super) fn git(folder: &Path) -> Command {
    let mut command = Command::new("git");
    // Git sets these for its hooks, relative to a folder that we may not be in.
    command.env_remove("GIT_DIR").env_remove("GIT_WORK_TREE").env_remove("GIT_INDEX_FILE");
    // A change could commit a folder that looks like a bare repository, with a config of its own.
    let settings = ["-c", "core.fsmonitor=false", "-c", "safe.bareRepository=explicit"];
    command.arg("-C").arg(folder).arg("--literal-pathspecs").args(settings);
    command
}

fn cannot_run(error: io::Error) -> Failure {
    Failure::wrap("cannot run git", "install git, or compare with a folder by --base-chart")(error)
}

/// The inner error is git's complaint.
fn ask(folder: &Path, args: &[&str]) -> Result<Result<String, String>> {
    let output = git(folder).args(args).stdin(Stdio::null()).output().map_err(cannot_run)?;
    let printed = |bytes| String::from_utf8_lossy(bytes).trim_end_matches(['\r', '\n']).to_owned();
    Ok(if output.status.success() { Ok(printed(&output.stdout)) } else { Err(printed(&output.stderr)) })
}

impl Commit {
    /// `reference` in the repository that holds `folder`, or `at_merge_base` the commit at which `HEAD` left it.
    pub fn find(folder: &Path, reference: &str, at_merge_base: bool) -> Result<Self> {
        let root = ask(folder, &["rev-parse", "--show-toplevel"])?.map_err(Failure::wrap(
            format!("cannot find the git repository of {}", text::display_path(folder)),
            "compare with another folder by --base-chart",
        ))?;
        let root = Path::new(&root).canonicalize().map_err(text::unreadable(&root))?;
        let is_shallow = ask(&root, &["rev-parse", "--is-shallow-repository"])?.is_ok_and(|answer| answer == "true");
        // A CI job checks out one branch, and knows the others only as the remote's.
        let at_remote = format!("origin/{}", reference.strip_prefix("refs/heads/").unwrap_or(reference));
        let find =
            |name: &str| ask(&root, &["rev-parse", "--verify", "--end-of-options", &format!("{name}^{{commit}}")]);
        let tip = if let Ok(tip) = find(reference)? { Ok(tip) } else { find(&at_remote)? };
        let tip = tip.map_err(|_| {
            Failure::new(format!("the repository has no commit `{reference}`"), fetch_advice(reference, is_shallow))
        })?;
        let id = if at_merge_base { ask(&root, &["merge-base", &tip, "HEAD"])? } else { Ok(tip) };
        let id = id.map_err(|_| {
            let message = format!("`{reference}` and HEAD have no merge base");
            if is_shallow {
                Failure::new(message + " in this shallow clone", fetch_advice(reference, true))
            } else {
                Failure::new(message, "name the branch that this one came from, or use --base-chart")
            }
        })?;
        let (files, submodules, index) = Default::default();
        let mut commit = Self { root, files, submodules, index, repositories: Vec::new() };
        commit.add_tree("", &id)?;
        Ok(commit)
    }

    /// Lists a commit of the repository at `prefix`, which is empty or ends in a slash.
    fn add_tree(&mut self, prefix: &str, id: &str) -> Result<()> {
        let (work_tree, repository) = (self.root.join(prefix), self.repositories.len());
        let listing = ask(&work_tree, &["ls-tree", "-r", "-z", "--full-tree", id])?
            .map_err(Failure::wrap(format!("cannot list the commit {id}"), "check the repository with `git fsck`"))?;
        let index = ask(&work_tree, &["ls-files", "-z", "-t", "--stage"])?
            .map_err(Failure::wrap("cannot read git's index", "check the repository with `git status`"))?;
        let mut outside_sparse_checkout = HashSet::new();
        for (path, id, is_skipped) in index.split('\0').filter_map(index_entry) {
            outside_sparse_checkout.extend((is_skipped && !work_tree.join(path).exists()).then_some(path));
            self.index.insert(format!("{prefix}{path}"), id.to_owned());
        }
        self.repositories.push(Objects::of(work_tree));
        for line in listing.split('\0') {
            // What is not checked out would seem to be deleted.
            let listed = entry(line, repository).filter(|(path, _)| !outside_sparse_checkout.contains(path.as_str()));
            let Some((path, entry)) = listed else { continue };
            let path = format!("{prefix}{path}");
            if !line.starts_with(SUBMODULE) {
                self.files.insert(path, entry);
            } else if !self.is_checked_out(&path) || self.add_tree(&format!("{path}/"), &entry.id).is_err() {
                self.submodules.insert(path, entry);
            }
        }
        Ok(())
    }

    /// Whether a submodule's folder is a work tree of its own, and not a link to another.
    fn is_checked_out(&self, path: &str) -> bool {
        let folder = self.root.join(path);
        folder.join(".git").exists() && folder.canonicalize().is_ok_and(|real| real == folder)
    }

    /// The paths at or under `path`. The empty path is the root.
    pub fn under<'a>(&'a self, path: &'a str) -> impl Iterator<Item = &'a str> {
        let candidates = self.files.range(path.to_owned()..).map(|(file, _)| file.as_str());
        (candidates.take_while(move |file| file.starts_with(path)))
            .filter(move |file| path.is_empty() || file.len() == path.len() || file[path.len()..].starts_with('/'))
    }

    /// The paths that the work tree no longer has.
    pub fn deleted(&self) -> impl Iterator<Item = &String> {
        self.files.keys().filter(|path| self.root.join(path).symlink_metadata().is_err())
    }

    /// The content of one of [`Self::files`]. None if it is larger than any chart may be.
    pub fn read(&self, path: &str) -> Result<Option<Vec<u8>>> {
        let Entry { id, repository, .. } = &self.files[path];
        let content = self.repositories[*repository].read(id);
        content.map_err(Failure::wrap(format!("cannot read {path} at the base"), "clone without --filter"))
    }

    /// Whether the index has a file at or under this path.
    pub fn is_tracked_now(&self, path: &str) -> bool {
        let folder = format!("{path}/");
        let next = self.index.range(folder.clone()..).next();
        path.is_empty() || self.index.contains_key(path) || next.is_some_and(|(file, _)| file.starts_with(&folder))
    }

    /// Whether the unread submodule that holds this path is still at the same commit. None if no such submodule held it.
    pub fn has_same_submodule(&self, path: &str) -> Option<bool> {
        let (folder, entry) = self.submodules.iter().find(|(folder, _)| Path::new(path).starts_with(folder))?;
        Some(self.index.get(folder) == Some(&entry.id))
    }

    /// Whether git ignores this path, or had an unread submodule there, so that its absence from the commit means nothing.
    pub fn is_foreign(&self, path: &str) -> Result<bool> {
        let full = self.root.join(path);
        let mut work_trees = self.repositories.iter().rev().map(|it| &it.work_tree);
        let innermost = work_trees.find(|work_tree| full.starts_with(work_tree)).unwrap_or(&self.root);
        let inside = Path::new(".").join(full.strip_prefix(innermost).unwrap_or(&full));
        let ignored = ["ls-files", "--others", "--ignored", "--exclude-standard", "--", &inside.to_string_lossy()];
        Ok(self.has_same_submodule(path).is_some()
            || !self.is_tracked_now(path) && ask(innermost, &ignored)?.is_ok_and(|listing| !listing.is_empty()))
    }
}

/// Whether git tracks a file or folder of a work tree. A copy of a commit holds nothing else.
pub fn is_committed(path: &Path) -> bool {
    let (Some(folder), Some(name)) = (path.parent(), path.file_name()) else { return false };
    let listing = || ask(folder, &["ls-files", "--", &name.to_string_lossy()]).ok()?.ok();
    path.canonicalize().is_ok_and(|real| real.ancestors().any(scratch::is_folder))
        || listing().is_some_and(|listing| !listing.is_empty())
}

/// One line of `ls-tree`: `MODE TYPE ID<TAB>PATH`.
fn entry(line: &str, repository: usize) -> Option<(String, Entry)> {
    let (about, path) = line.split_once('\t')?;
    let (mode, id) = (about.split(' ').next()?, about.rsplit(' ').next()?);
    // Git refuses to check out such names, but a commit can hold them.
    let stays_inside = Path::new(path).components().all(|part| matches!(part, std::path::Component::Normal(_)));
    stays_inside.then(|| (path.to_owned(), Entry { is_link: mode == LINK, id: id.to_owned(), repository }))
}

/// The path, the id and the skip-worktree bit in one line of `ls-files -t --stage`: `TAG MODE ID STAGE<TAB>PATH`.
fn index_entry(line: &str) -> Option<(&str, &str, bool)> {
    let (about, path) = line.split_once('\t')?;
    Some((path, about.split(' ').nth(2)?, about.starts_with('S')))
}

fn fetch_advice(reference: &str, is_shallow: bool) -> String {
    let refspec = match reference.strip_prefix("origin/") {
        Some(branch) => format!(" {}", text::shell_word(&format!("{branch}:refs/remotes/{reference}"))),
        None => String::new(),
    };
    if is_shallow {
        format!("run `git fetch --unshallow origin{refspec}`; with actions/checkout, set `fetch-depth: 0`")
    } else {
        format!("check the name, or run `git fetch origin{refspec}`")
    }
}
