//! Has Helm download charts into a scratch folder, each once. Only `--fetch` leads here.

use std::collections::HashMap;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::sync::{LazyLock, Mutex, PoisonError};

use regex::Regex;
use serde::Deserialize;

use super::dependencies::{Dependency, Vendored};
use crate::error::{Failure, Result};
use crate::render::Helm;
use crate::scratch::Scratch;
use crate::text;

const HELP: &str =
    "check the name and the version; for a private source, run `helm repo add` or `helm registry login` first";

/// A name that is neither a flag nor a way out of its repository's path.
static NAME: LazyLock<Regex> = LazyLock::new(|| text::pattern(r"^\w[\w.-]*$"));
static LOOPBACK: LazyLock<Regex> = LazyLock::new(|| text::pattern(r"^oci://(localhost|127\.0\.0\.1|\[::1\])(:\d+)?/"));

/// Whether an input that is no file could name a chart to download: a URL, or `REPO/NAME`.
pub fn is_reference(input: &Path) -> bool {
    let written = input.to_string_lossy();
    let is_name_pair = written.split_once('/').is_some_and(|(left, right)| NAME.is_match(left) && NAME.is_match(right));
    !input.exists() && (written.contains("://") || is_name_pair)
}

pub struct Downloads {
    helm: Helm,
    scratch: Scratch,
    /// Held during a download, since Helm does not share its cache safely between processes.
    done: Mutex<Done>,
}

#[derive(Default)]
struct Done {
    /// By URL or `@NAME`.
    indexes: HashMap<String, Result<Index>>,
    /// By reference and version.
    packages: HashMap<(String, String), Result<PathBuf>>,
}

/// A chart repository whose index is in our cache.
#[derive(Clone)]
struct Index {
    name: String,
    /// The flag that names our own list of repositories, for one that the user has not added to Helm.
    flag: Option<OsString>,
}

/// A repository that the user has added to Helm, which may have credentials for it.
#[derive(Deserialize)]
struct Added {
    name: String,
    url: String,
}

fn flag(name: &str, value: impl AsRef<std::ffi::OsStr>) -> OsString {
    let mut flag = OsString::from(format!("--{name}="));
    flag.push(value);
    flag
}

impl Downloads {
    pub fn new(helm: &Helm) -> Result<Self> {
        Ok(Self { helm: helm.online(), scratch: Scratch::new()?, done: Mutex::default() })
    }

    pub fn holds(&self, package: &Path) -> bool {
        package.starts_with(self.scratch.path())
    }

    /// The package of a chart that the command line names. An empty version is the latest.
    pub fn chart(&self, reference: &str, version: &str) -> Result<PathBuf> {
        let mut done = self.done.lock().unwrap_or_else(PoisonError::into_inner);
        let package = match reference.split_once('/').filter(|_| !reference.contains("://")) {
            Some((repository, name)) => self.pull_from(&mut done, &format!("@{repository}"), name, version),
            None => self.pull(&mut done, reference, version, Some(self.own_list())),
        };
        let package = package.and_then(|package| at_version(package, version));
        package.map_err(|failure| cannot_download(&format!("{reference} {version}"), failure))
    }

    pub fn dependency(&self, Dependency { name, repository, version }: &Dependency) -> Result<PathBuf> {
        let mut done = self.done.lock().unwrap_or_else(PoisonError::into_inner);
        let package = if !NAME.is_match(name) {
            Err(Failure::new("that is not a chart's name", "fix the dependency's `name`"))
        } else if repository.starts_with("oci://") {
            self.pull(&mut done, &format!("{repository}/{name}"), version, None)
        } else {
            self.pull_from(&mut done, repository, name, version)
        };
        package.map_err(|failure| cannot_download(&format!("{name} {version} from {repository}"), failure))
    }

    fn pull_from(&self, done: &mut Done, repository: &str, name: &str, version: &str) -> Result<PathBuf> {
        let number = done.indexes.len();
        let index =
            done.indexes.entry(repository.to_owned()).or_insert_with(|| self.index(repository, number)).clone()?;
        self.pull(done, &format!("{}/{name}", index.name), version, index.flag)
    }

    fn own_list(&self) -> OsString {
        flag("repository-config", self.scratch.path().join("repositories.yaml"))
    }

    fn index(&self, repository: &str, number: usize) -> Result<Index> {
        // Helm fails where the user has added none.
        let listed = self.helm.run(&["repo", "list", "--output=json"].map(OsString::from), &self.scratch)?;
        let added: Vec<Added> = serde_json::from_str(&listed.unwrap_or_default()).unwrap_or_default();
        let alias = Dependency::repository_alias(repository);
        let is_it = |it: &Added| Some(&*it.name) == alias || it.url.trim_end_matches('/') == repository;
        if let Some(Added { name, .. }) = added.into_iter().find(is_it) {
            self.run(&["repo", "update"], Vec::new(), &[&name])?;
            Ok(Index { name, flag: None })
        } else if let Some(alias) = alias {
            let help = "check the path; if it is a repository, add it with `helm repo add`";
            Err(Failure::new(format!("Helm has no repository named {alias}"), help))
        } else if repository.starts_with("https://") || repository.starts_with("http://") {
            let name = format!("helm-rbac-{number}");
            self.run(&["repo", "add"], vec![self.own_list()], &[&name, repository])?;
            Ok(Index { name, flag: Some(self.own_list()) })
        } else {
            let help = "run `helm dependency build` first; a chart cannot make helm-rbac start a downloader plugin";
            Err(Failure::new("only https://, http:// and oci:// repositories are read", help))
        }
    }

    fn pull(&self, done: &mut Done, reference: &str, version: &str, list: Option<OsString>) -> Result<PathBuf> {
        let number = done.packages.len();
        let download = || {
            let marker = self.scratch.write(&format!("packages/{number}/.keep"), b"")?;
            let folder = marker.parent().unwrap_or(&marker);
            let flags: Vec<_> =
                [flag("destination", folder), flag("version", version)].into_iter().chain(list).collect();
            match self.run(&["pull"], flags.clone(), &[reference]) {
                // As for Docker, a registry on this machine needs no certificate.
                Err(failure) if LOOPBACK.is_match(reference) && failure.message.contains("HTTP response to HTTPS") => {
                    self.run(&["pull", "--plain-http"], flags, &[reference])?;
                }
                result => result?,
            }
            let mut files =
                folder.read_dir().map_err(text::unreadable(folder.display()))?.flatten().map(|it| it.path());
            let saved =
                files.find(|file| *file != marker).ok_or_else(|| Failure::new("Helm saved no package", HELP))?;
            // Helm names the file after its URL, which need not end in .tgz.
            self.scratch.write(&format!("packages/{number}.tgz"), &text::read_file(&saved)?)
        };
        done.packages.entry((reference.to_owned(), version.to_owned())).or_insert_with(download).clone()
    }

    /// The `operands` may come from a chart, so Helm must not read them as flags.
    fn run(&self, command: &[&str], flags: Vec<OsString>, operands: &[&str]) -> Result<()> {
        let operands = ["--"].iter().chain(operands).map(OsString::from);
        let args: Vec<_> = command.iter().map(OsString::from).chain(flags).chain(operands).collect();
        self.helm.run(&args, &self.scratch)?.map(drop).map_err(|complaint| Failure::new(complaint, HELP))
    }
}

/// Helm ignores the version for the URL of a package, so that both sides of a diff could be the same file.
fn at_version(package: PathBuf, version: &str) -> Result<PathBuf> {
    let wanted = Dependency { name: String::new(), repository: String::new(), version: version.to_owned() };
    match Vendored::at(package.clone()).filter(|got| !version.is_empty() && !wanted.allows(&got.version)) {
        Some(got) => Err(Failure::new(
            format!("that package has the version {}", got.version),
            "a package's URL stands for one version; in a diff, pass the other's as --base-chart",
        )),
        None => Ok(package),
    }
}

fn cannot_download(what: &str, failure: Failure) -> Failure {
    Failure { message: format!("cannot download {}: {failure}", what.trim_end()), ..failure }
}
