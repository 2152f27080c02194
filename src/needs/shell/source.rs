//! Where the running script was written, so that each call can point at its line.

use std::mem::replace;
use std::rc::Rc;
use std::sync::Arc;

use itertools::Itertools;

use super::Shell;
use super::state::Status;
use crate::manifest::{Location, Object};

const NEARBY_LINES: usize = 12;

pub enum Source {
    /// A text field of an object: a container's argument, or a key of a ConfigMap or Secret.
    Field { object: Arc<Object>, pointer: String, text: Arc<str> },
    /// Text that the command at `row` of another script put together.
    Built { by: Rc<Source>, row: usize, text: Arc<str>, is_secret: bool },
}

impl Source {
    fn is_secret(&self) -> bool {
        match self {
            Self::Field { object, .. } => object.id.kind == "Secret",
            Self::Built { is_secret, .. } => *is_secret,
        }
    }

    fn text(&self) -> &str {
        let (Self::Field { text, .. } | Self::Built { text, .. }) = self;
        text
    }

    fn locate(&self, row: usize) -> Location {
        let line = self.text().lines().nth(row).unwrap_or_default().trim();
        match self {
            Self::Built { by, row, .. } => {
                let spelt_out = by.text().lines().position(|outer| !line.is_empty() && outer.trim() == line);
                by.locate(spelt_out.unwrap_or(*row))
            }
            Self::Field { object, pointer, text } => {
                if let Some(location) = locate_repeated(object, pointer, text, row) {
                    return location;
                }
                // YAML may have folded the line, and then only its start is on one line of the manifest.
                let (field, start) = (object.locate(pointer), line.split(' ').take(3).join(" "));
                let needles = [line, &start].into_iter().filter(|needle| !needle.is_empty());
                needles.map(|needle| object.locate_line(pointer, needle)).find(|found| *found != field).unwrap_or(field)
            }
        }
    }
}

/// A search finds only the first of several equal lines. A later one is counted off from the unique lines
/// around it, if those are as far apart in the template as in the script.
fn locate_repeated(object: &Object, pointer: &str, text: &str, row: usize) -> Option<Location> {
    let lines = text.lines().map(str::trim).take(row + NEARBY_LINES).collect_vec();
    let is_first = |&row: &usize| !lines[..row].iter().any(|earlier| earlier.contains(lines[row]));
    if row >= lines.len() || is_first(&row) {
        return None;
    }
    let above = (row.saturating_sub(NEARBY_LINES)..row).rev().find(is_first)?;
    let start = object.locate_line(pointer, lines[above]);
    let fits = |below: usize| object.locate_line(pointer, lines[below]).line == start.line + below - above;
    let is_exact = above + 1 == row || (row + 1..lines.len()).find(is_first).is_some_and(fits);
    (is_exact && start != object.locate(pointer)).then(|| Location { line: start.line + row - above, ..start.clone() })
}

impl Shell<'_> {
    pub(super) fn location(&self) -> Location {
        self.source.locate(self.row)
    }

    /// Runs `body` as text of `source`. Nothing that a Secret's script sets or prints is known outside it.
    pub(super) fn within(&mut self, source: Rc<Source>, body: impl FnOnce(&mut Self) -> Status) -> Status {
        let before = (source.is_secret() && !self.is_secret).then(|| (self.state.clone(), self.jumps.len()));
        self.is_secret |= before.is_some();
        let outer = (replace(&mut self.source, source), self.row);
        let status = body(self);
        (self.source, self.row) = outer;
        if let Some((before, jumps)) = before {
            self.is_secret = false;
            self.state.forget_changes(&before);
            self.jumps[jumps..].iter_mut().for_each(|(_, path)| path.state.forget_changes(&before));
        }
        status
    }

    /// The source of a file that is still as it was mounted.
    pub(super) fn source_of(&self, path: &str) -> Option<Rc<Source>> {
        let source = self.mounted.get(&self.state.files.absolute(path))?;
        std::ptr::eq(source.text(), &*self.state.files.get(path)?.text).then(|| source.clone())
    }

    /// The text of the script at a path, or of that name in a folder of the release.
    pub(super) fn script_at(&self, path: &str) -> Option<(Arc<str>, Rc<Source>)> {
        let file = self.state.files.get(path).or_else(|| self.state.files.get(&self.on_search_path(path)?))?;
        let mounted = self.mounted.values().find(|source| std::ptr::eq(source.text(), &*file.text));
        Some((file.text.clone(), mounted.cloned().unwrap_or_else(|| self.built(file.text.clone(), file.is_secret))))
    }

    fn on_search_path(&self, name: &str) -> Option<String> {
        let set = self.state.variables.get("PATH").map(|path| path.concat()).unwrap_or_default();
        let folders = set.split(':').take(32).chain(["/usr/local/bin", "/usr/bin", "/bin"]);
        let mut paths = folders.filter(|_| !name.contains('/')).map(|folder| format!("{folder}/{name}"));
        paths.find(|path| self.state.files.get(path).is_some())
    }

    /// The source of the text that `sh -c` or `eval` is given.
    pub(super) fn source_of_text(&self, text: &str) -> Rc<Source> {
        let argument = self.inline.iter().find(|(expanded, _)| expanded == text);
        argument.map_or_else(|| self.built(text.into(), false), |(_, source)| source.clone())
    }

    fn built(&self, text: Arc<str>, is_secret: bool) -> Rc<Source> {
        Rc::new(Source::Built { by: self.source.clone(), row: self.row, text, is_secret: is_secret || self.is_secret })
    }
}
