//! The files of a chart, from a folder or an archive, held in memory.

use std::collections::{BTreeMap, BTreeSet};
use std::io::Read;
use std::path::{Component, MAIN_SEPARATOR, Path};

use super::helmignore::IgnoreRules;
use crate::error::{Failure, Result};
use crate::{boundary, limits, text};

/// By path within the chart. A packed subchart is unpacked under its archive's name.
#[derive(Debug, Default)]
pub struct Files {
    pub by_path: BTreeMap<String, Vec<u8>>,
    /// Files of `ci/` that `.helmignore` leaves out. We still want their values.
    ignored: BTreeSet<String>,
    bytes: usize,
    lines: usize,
    /// Counts what an archive holds beside files too, since unpacking that takes time.
    unpacked_bytes: usize,
}

impl Files {
    pub fn load(source: &Path) -> Result<Self> {
        let mut files = Self::default();
        if source.is_dir() {
            files.add_folder(source)?;
        } else {
            files.add_archive("", &text::read_file(source)?, &source.display().to_string(), 0)?;
        }
        Ok(files)
    }

    pub fn text(&self, path: &str) -> Option<String> {
        self.by_path.get(path).map(|bytes| text::decode(bytes))
    }

    pub fn seen_by_helm(&self) -> impl Iterator<Item = (&str, &[u8])> {
        self.by_path.iter().filter(|(path, _)| !self.ignored.contains(*path)).map(|(path, bytes)| (&**path, &**bytes))
    }

    /// The paths that start with `prefix`.
    pub fn under<'a, 'b>(&'a self, prefix: &'b str) -> impl Iterator<Item = &'a str> + use<'a, 'b> {
        self.by_path
            .range(prefix.to_owned()..)
            .map(|(path, _)| path.as_str())
            .take_while(move |p| p.starts_with(prefix))
    }

    pub(super) fn add(&mut self, path: String, content: Vec<u8>, depth: usize) -> Result<()> {
        self.bytes += content.len();
        if self.bytes > limits::INPUT_BYTES || self.by_path.len() >= limits::CHART_FILES || depth > limits::CHART_DEPTH
        {
            let (size, count) = (limits::INPUT_BYTES / limits::MIB, limits::CHART_FILES);
            return Err(Failure::limit(format!(
                "the chart passes {size} MiB, {count} files or its nesting limit at {path}"
            )));
        }
        let parts: Vec<&str> = path.split('/').collect();
        if path.ends_with(".tgz") && parts.chunks(2).all(|pair| matches!(pair, ["charts", _])) {
            return self.add_archive(&format!("{path}/"), &content, &path, depth + 1);
        }
        self.lines += content.iter().filter(|byte| **byte == b'\n').count();
        if content.len() > limits::CHART_FILE_BYTES || self.lines > limits::CHART_LINES {
            let (size, lines) = (limits::CHART_FILE_BYTES / limits::MIB, limits::CHART_LINES);
            return Err(Failure::limit(format!(
                "{path} is larger than {size} MiB, or takes the chart past {lines} lines"
            )));
        }
        self.by_path.insert(path, content);
        Ok(())
    }

    fn add_folder(&mut self, root: &Path) -> Result<()> {
        let listed = root.join(".helmignore");
        let lines = if listed.is_file() { text::read_text(&listed)? } else { String::new() };
        let rules = IgnoreRules::parse(&lines).map_err(|line| {
            let message = format!("Helm refuses the pattern `{line}` in {}", listed.display());
            Failure::new(message, "close each `[`, and write `*` for `**`")
        })?;
        let relative =
            |path: &Path| path.strip_prefix(root).unwrap_or(path).to_string_lossy().replace(MAIN_SEPARATOR, "/");
        let wanted = |entry: &walkdir::DirEntry| {
            let path = relative(entry.path());
            let is_ci = path == "ci" || path.starts_with("ci/");
            let is_git = entry.file_name() == ".git" && !path.contains("templates/");
            entry.depth() == 0 || is_ci || (!is_git && !rules.ignore(&path, entry.file_type().is_dir()))
        };
        let walk = walkdir::WalkDir::new(root).follow_links(true).into_iter().filter_entry(wanted);
        for (index, entry) in walk.enumerate() {
            let entry = entry.map_err(text::unreadable(root.display()))?;
            if index > 2 * limits::CHART_FILES {
                return Err(Failure::limit(format!("{} has more than {} files", root.display(), limits::CHART_FILES)));
            }
            if entry.path_is_symlink() {
                boundary::check(root, entry.path())?;
            }
            if entry.file_type().is_file() {
                if entry.file_name().as_encoded_bytes().contains(&b'\\') {
                    let message = format!("{} has a backslash in its name", entry.path().display());
                    return Err(Failure::new(message, "rename it, since a packaged chart reads that as a folder"));
                }
                let path = relative(entry.path());
                let mut folders = path.match_indices('/').map(|(end, _)| &path[..end]);
                if path.starts_with("ci/") && (rules.ignore(&path, false) || folders.any(|f| rules.ignore(f, true))) {
                    self.ignored.insert(path.clone());
                }
                self.add(path, text::read_file(entry.path())?, 0)?;
            }
        }
        Ok(())
    }

    /// Takes only regular files, by paths that stay inside, so an archive cannot write elsewhere.
    fn add_archive(&mut self, prefix: &str, packed: &[u8], name: &str, depth: usize) -> Result<()> {
        let unpacked = text::read_bytes(flate2::read::MultiGzDecoder::new(packed), format!("the unpacked {name}"))?;
        self.unpacked_bytes += unpacked.len();
        if self.unpacked_bytes > 2 * limits::INPUT_BYTES {
            let size = 2 * limits::INPUT_BYTES / limits::MIB;
            return Err(Failure::limit(format!("the chart's archives unpack to more than {size} MiB at {name}")));
        }
        for entry in tar::Archive::new(unpacked.as_slice()).entries().map_err(text::unreadable(name))? {
            let mut entry = entry.map_err(text::unreadable(name))?;
            let path = String::from_utf8_lossy(&entry.path_bytes()).replace('\\', "/");
            let parts: Vec<_> = Path::new(&path).components().filter(|part| *part != Component::CurDir).collect();
            if parts.iter().any(|part| !matches!(part, Component::Normal(_))) || (cfg!(windows) && path.contains(':')) {
                return Err(Failure::new(
                    format!("{name} holds the unsafe path {path}"),
                    "package the chart with `helm package`",
                ));
            }
            if entry.header().entry_type().is_file() && parts.len() > 1 {
                let inside: Vec<_> = parts[1..].iter().map(|part| part.as_os_str().to_string_lossy()).collect();
                let mut content = Vec::new();
                entry.read_to_end(&mut content).map_err(text::unreadable(name))?;
                self.add(format!("{prefix}{}", inside.join("/")), content, depth)?;
            }
        }
        Ok(())
    }
}
