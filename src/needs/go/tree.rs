//! Finds the modules, packages and build files in a folder, and reads the packages that a program imports.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::path::{Path, PathBuf};
use std::sync::{Arc, LazyLock, Mutex, PoisonError};

use rayon::prelude::*;
use regex::Regex;
use semver::Version;
use walkdir::{DirEntry, WalkDir};

use super::library::LIBRARY;
use super::syntax;
use crate::error::{Failure, Result};
use crate::{limits, text};

static PACKAGE_CLAUSE: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?m)^package[ \t]+([A-Za-z0-9_]+)"));
static MODULE: LazyLock<Regex> = LazyLock::new(|| pattern(r#"(?m)^[ \t]*module[ \t]+"?([^ \t\r\n"]+)"#));
static REQUIREMENT: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(?m)([^ \t\r\n]+)[ \t]+v([0-9]+\.[0-9]+\.[0-9]+)[^ \t\r\n]*[ \t\r]*(?://.*)?$"));

fn pattern(text: &str) -> Regex {
    Regex::new(text).expect("valid pattern")
}

#[derive(Debug)]
pub struct Module {
    pub path: String,
    /// Below the root, with forward slashes. Empty for the root itself.
    pub folder: String,
    pub requirements: HashMap<String, Version>,
}

#[derive(Debug)]
pub struct Package {
    pub import_path: String,
    pub files: Vec<syntax::File>,
}

#[derive(Debug, Default)]
pub struct Tree {
    root: PathBuf,
    /// The root as reports show it.
    shown: PathBuf,
    pub modules: Vec<Module>,
    /// The Go files of each folder.
    folders: BTreeMap<String, Vec<String>>,
    folder_of_import: HashMap<String, String>,
    pub build_files: Vec<String>,
    parsed: Mutex<HashMap<String, Arc<Package>>>,
}

/// Whether the file at this path below a source folder can bear on the result.
pub fn is_source_file(path: &str) -> bool {
    let (folder, name) = split(path);
    let is_read = name == "go.mod" || LIBRARY.files.is_go_file(name) || LIBRARY.files.is_build_file(name);
    is_read && !folder.split('/').any(|part| LIBRARY.files.skips_folder(part))
}

/// Those files, by their path from `root`. Symlinks are not followed, so nothing outside it is read.
pub fn source_files(root: &Path) -> Result<Vec<String>> {
    let is_entered = |entry: &DirEntry| {
        // Build caches say what they are, and a repository inside this one is another project.
        let is_apart = || ["CACHEDIR.TAG", ".git/HEAD"].iter().any(|name| entry.path().join(name).exists());
        let is_skipped = || LIBRARY.files.skips_folder(&entry.file_name().to_string_lossy()) || is_apart();
        entry.depth() == 0 || !entry.file_type().is_dir() || !is_skipped()
    };
    let mut files = Vec::new();
    // What we may not read, the compiler could not read either.
    let entries = WalkDir::new(root).sort_by_file_name().into_iter().filter_entry(is_entered).flatten();
    for (count, entry) in entries.enumerate() {
        // A huge repository that shows no sign of Go is no reason to refuse its charts.
        if count == limits::GO_TREE_ENTRIES && !files.iter().any(|path: &String| path.ends_with("go.mod")) {
            break;
        }
        Failure::past(limits::GO_TREE_ENTRIES, count, "files in the Go source's folder")?;
        let below = entry.path().strip_prefix(root).unwrap_or(entry.path());
        let path = below.to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/");
        files.extend((entry.file_type().is_file() && is_source_file(&path)).then_some(path));
    }
    Ok(files)
}

/// The folder and the name.
pub fn split(path: &str) -> (&str, &str) {
    path.rsplit_once('/').unwrap_or(("", path))
}

pub fn join(folder: &str, below: &str) -> String {
    let mut parts = Vec::new();
    for part in folder.split('/').chain(below.split('/')).filter(|part| !matches!(*part, "" | ".")) {
        if part == ".." { _ = parts.pop() } else { parts.push(part) }
    }
    parts.join("/")
}

impl Tree {
    pub fn open(root: &Path, shown: &Path) -> Result<Self> {
        let mut tree = Self { root: root.to_owned(), shown: shown.to_owned(), ..Self::default() };
        source_files(root)?.into_iter().try_for_each(|path| tree.add(path))?;
        let imports = tree.folders.keys().filter_map(|folder| Some((tree.import_path(folder)?, folder.clone())));
        tree.folder_of_import = imports.collect();
        Ok(tree)
    }

    fn add(&mut self, path: String) -> Result<()> {
        let (folder, name) = split(&path);
        if name == "go.mod" {
            let text = self.read(&path)?;
            let versions =
                REQUIREMENT.captures_iter(&text).filter_map(|it| Some((it[1].to_owned(), it[2].parse().ok()?)));
            let module = |path: &str| Module {
                path: path.to_owned(),
                folder: folder.to_owned(),
                requirements: versions.collect(),
            };
            self.modules.extend(MODULE.captures(&text).map(|found| module(&found[1])));
        } else if name.ends_with(".go") {
            self.folders.entry(folder.to_owned()).or_default().push(path);
        } else {
            self.build_files.push(path);
        }
        Ok(())
    }

    pub fn read(&self, path: &str) -> Result<String> {
        text::read_text(&self.root.join(path))
    }

    pub fn shown(&self, path: &str) -> String {
        text::display_path(&self.shown.join(path))
    }

    pub fn module_of(&self, folder: &str) -> Option<&Module> {
        let around = self.modules.iter().filter(|module| Path::new(folder).starts_with(&module.folder));
        around.max_by_key(|module| module.folder.len())
    }

    /// The module that names the project. One below it often has a path such as `project/webhook-binary`.
    pub fn outermost_module_of(&self, folder: &str) -> Option<&Module> {
        let own = self.module_of(folder)?;
        let around = self.modules.iter().filter(|module| Path::new(&own.path).starts_with(&module.path));
        around.min_by_key(|module| module.path.len())
    }

    pub fn import_path(&self, folder: &str) -> Option<String> {
        let module = self.module_of(folder)?;
        Some(join(&module.path, &folder[module.folder.len()..]))
    }

    pub fn folder_of(&self, import_path: &str) -> Option<&str> {
        self.folder_of_import.get(import_path).map(String::as_str)
    }

    /// The folders that hold a `main` package.
    pub fn main_folders(&self) -> Result<Vec<String>> {
        let mut mains = Vec::new();
        for (folder, files) in self.folders.iter().filter(|(folder, _)| self.module_of(folder).is_some()) {
            // All files of a package that are built have the same clause.
            for path in files {
                let text = self.read(path)?;
                if let Some(package) = package_if_built(&text) {
                    mains.extend((package == "main").then(|| folder.clone()));
                    break;
                }
            }
        }
        Ok(mains)
    }

    /// The package in `folder`, then all of this tree that it imports. No file is parsed twice.
    pub fn packages_from(&self, folder: &str) -> Result<Vec<Arc<Package>>> {
        let mut parsed = self.parsed.lock().unwrap_or_else(PoisonError::into_inner);
        let (mut packages, mut seen, mut wave, mut bytes) = (Vec::new(), BTreeSet::from([folder]), vec![folder], 0);
        while !wave.is_empty() {
            let paths = wave.iter().flat_map(|folder| &self.folders[*folder]);
            bytes += paths.flat_map(|path| self.root.join(path).metadata()).map(|file| file.len()).sum::<u64>();
            Failure::past(
                limits::GO_PROGRAM_BYTES / limits::MIB,
                bytes as usize / limits::MIB,
                "MiB of Go in one program",
            )?;
            let fresh = wave.par_iter().filter(|folder| !parsed.contains_key(**folder));
            let fresh: Vec<_> =
                fresh.map(|folder| Ok(((*folder).to_owned(), self.parse(folder)?))).collect::<Result<_>>()?;
            parsed.extend(fresh);
            let first = packages.len();
            packages.extend(wave.iter().map(|folder| parsed[*folder].clone()));
            let imports = packages[first..].iter().flat_map(|package| &package.files).flat_map(|file| &file.imports);
            wave = imports.filter_map(|import| self.folder_of(&import.path)).filter(|it| seen.insert(it)).collect();
        }
        Ok(packages)
    }

    fn parse(&self, folder: &str) -> Result<Arc<Package>> {
        let files = self.folders[folder].par_iter().map(|path| self.parse_file(path)).collect::<Result<Vec<_>>>()?;
        let import_path = self.import_path(folder).unwrap_or_default();
        Ok(Arc::new(Package { import_path, files: files.into_iter().flatten().collect() }))
    }

    fn parse_file(&self, path: &str) -> Result<Option<syntax::File>> {
        let (text, path) = (self.read(path)?, Arc::from(self.shown(path)));
        if text.len() > limits::GO_FILE_BYTES {
            return Ok(Some(syntax::File { path, unread: Some(1), ..Default::default() }));
        }
        let is_left_out = PACKAGE_CLAUSE.is_match(&text) && package_if_built(&text).is_none();
        Ok((!is_left_out).then(|| syntax::parse(path, &text)))
    }
}

/// The name in the package clause, unless a `//go:build` line keeps the file out of an image for Linux.
fn package_if_built(text: &str) -> Option<&str> {
    let clause = PACKAGE_CLAUSE.captures(text)?.get(1)?;
    let mut constraints = text[..clause.start()].lines().filter_map(|line| {
        line.strip_prefix("//go:build ")
            .or(line.strip_prefix("// +build ").filter(|old| !old.trim().contains([' ', ','])))
    });
    constraints.all(may_hold).then_some(clause.as_str())
}

/// A tag that we know nothing of may be set or not.
fn may_hold(constraint: &str) -> bool {
    let term_may_hold = |term: &str| match term.trim().strip_prefix('!') {
        Some(tag) => !LIBRARY.files.set_tags.iter().any(|set| set == tag),
        None => !LIBRARY.files.unset_tags.iter().any(|unset| unset == term.trim()),
    };
    constraint.contains('(') || constraint.split("||").any(|all| all.split("&&").all(term_may_hold))
}
