//! Reads one commit of a repository. It runs only commands that write nothing and run no hook or filter.

use std::collections::BTreeMap;
use std::io::{self, BufRead, BufReader, Read, Write};
use std::path::{Path, PathBuf};
use std::process::{Child, ChildStdout, Command, Stdio};

use itertools::Itertools;
use sha1::{Digest, Sha1};
use sha2::Sha256;

use crate::error::{Failure, Result};
use crate::{limits, scratch, text};

/// The modes of tree entries.
const SUBMODULE: &str = "160000";
const LINK: &str = "120000";
const SHA1_DIGITS: usize = 40;

pub struct Entry {
    pub is_link: bool,
    id: String,
}

impl Entry {
    /// Whether git would store this content under the entry's id.
    pub fn holds(&self, content: &[u8]) -> bool {
        let object = [format!("blob {}\0", content.len()).as_bytes(), content].concat();
        let hash =
            if self.id.len() == SHA1_DIGITS { Sha1::digest(object).to_vec() } else { Sha256::digest(object).to_vec() };
        hash.iter().map(|byte| format!("{byte:02x}")).join("") == self.id
    }
}

pub struct Commit {
    /// The work tree, with symbolic links resolved.
    pub root: PathBuf,
    /// By path from the root. Submodules are left out.
    pub files: BTreeMap<String, Entry>,
    submodules: BTreeMap<String, Entry>,
    /// The id of each file and submodule that git tracks now.
    index: BTreeMap<String, String>,
    reader: Child,
    answers: BufReader<ChildStdout>,
}

fn git(folder: &Path) -> Command {
    let mut command = Command::new("git");
    // Git sets these for its hooks, relative to a folder that we may not be in.
    command.env_remove("GIT_DIR").env_remove("GIT_WORK_TREE").env_remove("GIT_INDEX_FILE");
    command.arg("-C").arg(folder).args(["--literal-pathspecs", "-c", "core.fsmonitor=false"]);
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
    /// The commit at which `HEAD` left `reference`, in the repository that holds `folder`.
    pub fn merge_base(folder: &Path, reference: &str) -> Result<Self> {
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
        let id = ask(&root, &["merge-base", &tip, "HEAD"])?.map_err(|_| {
            let message = format!("`{reference}` and HEAD have no merge base");
            if is_shallow {
                Failure::new(message + " in this shallow clone", fetch_advice(reference, true))
            } else {
                Failure::new(message, "name the branch that this one came from, or use --base-chart")
            }
        })?;
        let listing = ask(&root, &["ls-tree", "-r", "-z", "--full-tree", &id])?
            .map_err(Failure::wrap(format!("cannot list the commit {id}"), "check the repository with `git fsck`"))?;
        let index = ask(&root, &["ls-files", "-z", "--stage"])?
            .map_err(Failure::wrap("cannot read git's index", "check the repository with `git status`"))?;
        let index = index.split('\0').filter_map(index_entry).collect();
        let mut command = git(&root);
        command.args(["cat-file", "--batch"]).stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null());
        let mut reader = command.spawn().map_err(cannot_run)?;
        let answers = BufReader::new(reader.stdout.take().expect("the output is piped"));
        let (submodules, files): (Vec<_>, Vec<_>) = listing.split('\0').partition(|line| line.starts_with(SUBMODULE));
        let submodules = submodules.into_iter().filter_map(entry).collect();
        Ok(Self { files: files.into_iter().filter_map(entry).collect(), submodules, index, root, reader, answers })
    }

    /// The paths at or under `path`. The empty path is the root.
    pub fn under<'a>(&'a self, path: &'a str) -> impl Iterator<Item = &'a str> {
        let candidates = self.files.range(path.to_owned()..).map(|(file, _)| file.as_str());
        (candidates.take_while(move |file| file.starts_with(path)))
            .filter(move |file| path.is_empty() || file.len() == path.len() || file[path.len()..].starts_with('/'))
    }

    /// The content of one of [`Self::files`]. None if it is larger than any chart may be.
    pub fn read(&mut self, path: &str) -> Result<Option<Vec<u8>>> {
        let id = &self.files[path].id;
        let mut exchange = || {
            writeln!(self.reader.stdin.as_mut().expect("the input is piped"), "{id}")?;
            let mut header = String::new();
            self.answers.read_line(&mut header)?;
            let size = header.split_whitespace().nth(2).and_then(|size| size.parse::<u64>().ok());
            let size = size.ok_or_else(|| io::Error::other("git does not have its content"))?;
            let (mut content, is_wanted) = (Vec::new(), size <= limits::INPUT_BYTES as u64);
            if is_wanted {
                (&mut self.answers).take(size).read_to_end(&mut content)?;
            }
            // A line break follows the content.
            io::copy(&mut (&mut self.answers).take(size + 1 - content.len() as u64), &mut io::sink())?;
            io::Result::Ok(is_wanted.then_some(content))
        };
        exchange().map_err(Failure::wrap(format!("cannot read {path} at the base"), "clone without --filter"))
    }

    /// Whether the index has a file at or under this path.
    pub fn is_tracked_now(&self, path: &str) -> bool {
        let folder = format!("{path}/");
        let next = self.index.range(folder.clone()..).next();
        path.is_empty() || self.index.contains_key(path) || next.is_some_and(|(file, _)| file.starts_with(&folder))
    }

    /// Whether the submodule that holds this path is still at the same commit. None if no submodule held it.
    pub fn has_same_submodule(&self, path: &str) -> Option<bool> {
        let (folder, entry) = self.submodules.iter().find(|(folder, _)| Path::new(path).starts_with(folder))?;
        Some(self.index.get(folder) == Some(&entry.id))
    }

    /// Whether git ignores this path, or had a submodule there, so that its absence from the commit means nothing.
    pub fn is_foreign(&self, path: &str) -> Result<bool> {
        let ignored = ["ls-files", "--others", "--ignored", "--exclude-standard", "--", path];
        Ok(self.has_same_submodule(path).is_some()
            || !self.is_tracked_now(path) && ask(&self.root, &ignored)?.is_ok_and(|listing| !listing.is_empty()))
    }
}

/// Whether git tracks a file or folder of a work tree. A copy of a commit holds nothing else.
pub fn is_committed(path: &Path) -> bool {
    let (Some(folder), Some(name)) = (path.parent(), path.file_name()) else { return false };
    let listing = || ask(folder, &["ls-files", "--", &name.to_string_lossy()]).ok()?.ok();
    path.canonicalize().is_ok_and(|real| real.ancestors().any(scratch::is_folder))
        || listing().is_some_and(|listing| !listing.is_empty())
}

impl Drop for Commit {
    fn drop(&mut self) {
        self.reader.kill().and_then(|()| self.reader.wait()).ok();
    }
}

/// One line of `ls-tree`: `MODE TYPE ID<TAB>PATH`.
fn entry(line: &str) -> Option<(String, Entry)> {
    let (about, path) = line.split_once('\t')?;
    let (mode, id) = (about.split(' ').next()?, about.rsplit(' ').next()?);
    // Git refuses to check out such names, but a commit can hold them.
    let stays_inside = Path::new(path).components().all(|part| matches!(part, std::path::Component::Normal(_)));
    stays_inside.then(|| (path.to_owned(), Entry { is_link: mode == LINK, id: id.to_owned() }))
}

/// One line of `ls-files --stage`: `MODE ID STAGE<TAB>PATH`.
fn index_entry(line: &str) -> Option<(String, String)> {
    let (about, path) = line.split_once('\t')?;
    Some((path.to_owned(), about.split(' ').nth(1)?.to_owned()))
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
