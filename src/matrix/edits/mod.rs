//! What differs between two revisions of a chart, and which of it can bear on RBAC, an account or a program.

mod data;
mod influence;
mod outline;
mod revision;
mod targets;

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::sync::{Arc, LazyLock};

use itertools::Itertools;
use regex::Regex;
use serde_json::Value;

pub use targets::Target;

use super::scan::{FACTS, Spot, Watch};
use crate::manifest::Location;
use crate::render::{Chart, ValuePath, Values};
use crate::text;
use data::Data;
use influence::{Influence, Span, all_actions};
use outline::{Action, Outline};
use revision::File;

static GRANT_TEXT: LazyLock<Regex> = LazyLock::new(|| text::pattern(&FACTS.grant_text_pattern));
static CLIENT: LazyLock<Regex> = LazyLock::new(|| text::pattern(&FACTS.client_pattern));

/// What one revision has and the other lacks.
#[derive(Debug, Default)]
pub struct Edits {
    lines: BTreeMap<Spot, Edit>,
    /// Each changed default, with the other revision's.
    defaults: Vec<(ValuePath, Value)>,
    pub(super) data: Vec<Data>,
    /// The lines that look like RBAC or like a call of the API server, for where the scan loses its way.
    telling_lines: BTreeSet<Spot>,
    /// The files that may hold a script which calls the API server.
    scripts: BTreeSet<usize>,
    inline_branches: BTreeSet<Spot>,
}

#[derive(Debug)]
struct Edit {
    in_other: Option<Location>,
    /// The lines that it can change, with its own.
    spans: BTreeSet<Span>,
    role: Role,
    /// The line, and the lines that the change takes out of its file.
    words: (String, Arc<str>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Role {
    Prints,
    /// `if`, `else`, `with` or `range`.
    Condition,
    /// It sets a variable, or is part of a helper whose result is computed with.
    Computes,
    /// It opens a helper, and does not run itself.
    Defines,
    /// It is the same, and reads a file that is not. With true, that file has RBAC or a script.
    ReadsFile(bool),
}

impl Edits {
    /// With no `other`, the whole chart is new or gone.
    pub fn between(chart: &Chart, other: Option<&Chart>) -> Self {
        let (files, other_files) = (revision::files(chart), other.map(revision::files).unwrap_or_default());
        let outlines = files.iter().map(|file| Outline::of(&file.text)).collect_vec();
        let other_outlines = other_files.iter().map(|file| Outline::of(&file.text)).collect_vec();
        let mut influence = Influence::new(&outlines);
        let mut edits = Self { defaults: changed_defaults(chart, other), ..Self::default() };
        for (file, outline) in outlines.iter().enumerate() {
            let counterpart = revision::counterpart(file, (&files, &outlines), (&other_files, &other_outlines));
            let empty = Outline::default();
            let (changed, replaced) =
                revision::changed_lines(outline, counterpart.map_or(&empty, |at| &other_outlines[at]));
            let other_path = counterpart.zip(other).map(|(at, other)| other.display(&other_files[at].path));
            let other_path: Option<Arc<str>> = other_path.map(|path| text::display_path(path.as_ref()).into());
            let replaced: Arc<str> = replaced.into();
            for (line, nearest) in changed {
                let spans = influence.of_line(file, line);
                let edit = Edit {
                    in_other: other_path.clone().map(|file| Location { file, line: nearest }),
                    role: role(outline.actions_in(&(line..=line)), spans.len() > 1),
                    words: (outline.words[&line].clone(), replaced.clone()),
                    spans,
                };
                edits.lines.insert((file, line), edit);
            }
        }
        for (spot, is_telling) in readers_of_changed_files(chart, other, &outlines) {
            let (spans, role) = (influence.of_line(spot.0, spot.1), Role::ReadsFile(is_telling));
            edits.lines.entry(spot).or_insert(Edit { in_other: None, spans, role, words: Default::default() });
        }
        edits.data = Data::of_defaults(chart, &edits.defaults, &files);
        let readers = all_actions(&outlines).map(|(_, action)| action).filter(|it| reads_files(it)).collect_vec();
        edits.data.extend(Data::of_files(chart, other, |path| readers.iter().any(|action| names(action, path))));
        edits.read_text(&files, &outlines, &influence);
        edits
    }

    pub fn is_empty(&self) -> bool {
        self.lines.is_empty() && self.defaults.is_empty() && self.data.is_empty()
    }

    pub fn watch(&self) -> Watch {
        Watch::of(self.lines.keys().copied())
    }

    /// Whether a line has a whole `if` in it, so that no one render runs all of it.
    pub fn has_inline_branch(&self, spot: Spot) -> bool {
        self.inline_branches.contains(&spot)
    }

    fn read_text(&mut self, files: &[File], outlines: &[Outline], influence: &Influence) {
        let has_computed_call = all_actions(outlines).any(|(_, action)| action.has_computed_call());
        for (file, (File { path, text, .. }, outline)) in files.iter().zip(outlines).enumerate() {
            self.scripts.extend(CLIENT.is_match(text).then_some(file));
            let blocks = outline.actions.iter().filter(|action| action.keyword().is_some());
            let lines = blocks.flat_map(|action| [*action.lines.start(), *action.lines.end()]);
            self.inline_branches.extend(lines.filter(|line| outline.literal.contains(line)).map(|line| (file, line)));
            if path.ends_with("NOTES.txt") || !path.split('/').contains(&"templates") {
                continue;
            }
            let part = |line: &&usize| {
                let helper = outline.helper_at(**line).map(|(name, _)| *name);
                (helper, outline.separators.partition_point(|separator| separator < line))
            };
            for ((helper, _), lines) in &outline.literal.iter().chunk_by(part) {
                let is_used = helper.map_or(!path.contains("/_"), |name| has_computed_call || influence.is_named(name));
                let lines = lines.map(|line| (*line, &outline.words[line])).collect_vec();
                let is_rbac = lines.iter().any(|(_, words)| GRANT_TEXT.is_match(words));
                let is_telling =
                    |words: &str| is_rbac || words.contains("serviceAccountName:") || words.contains("kubectl ");
                let telling = lines.iter().filter(|(_, words)| is_used && is_telling(words));
                self.telling_lines.extend(telling.map(|(line, _)| (file, *line)));
            }
        }
    }
}

fn role(actions: &[Action], reaches_further: bool) -> Role {
    match actions.iter().find_map(Action::keyword) {
        Some("define" | "block") => Role::Defines,
        Some(_) => Role::Condition,
        None if reaches_further || actions.iter().any(Action::is_control) => Role::Computes,
        None => Role::Prints,
    }
}

/// A key that is new or gone, and empty, changes nothing.
fn changed_defaults(chart: &Chart, other: Option<&Chart>) -> Vec<(ValuePath, Value)> {
    let Some(other) = other else { return Vec::new() };
    let (ours, theirs) = (Values(chart.defaults.clone()), Values(other.defaults.clone()));
    let paths: BTreeSet<ValuePath> = ours.leaves().into_keys().chain(theirs.leaves().into_keys()).collect();
    let differs = |path: &ValuePath| match (ours.get(path), theirs.get(path)) {
        (Value::Null, only) | (only, Value::Null) => Values::is_truthy(only),
        (ours, theirs) => ours != theirs,
    };
    paths.into_iter().filter(differs).map(|path| (path.clone(), theirs.get(&path).clone())).collect()
}

/// The actions that may read a changed file through `.Files`, and whether that file has RBAC or a script.
fn readers_of_changed_files(chart: &Chart, other: Option<&Chart>, outlines: &[Outline]) -> Vec<(Spot, bool)> {
    let theirs: HashMap<String, &[u8]> = (other.iter())
        .flat_map(|other| other.other_files().map(|(path, content)| (revision::key(other, path), content)))
        .collect();
    let readers = all_actions(outlines).filter(|(_, action)| reads_files(action));
    let readers = readers.collect_vec();
    let mut found = Vec::new();
    for (key, content) in chart.other_files().map(|(path, content)| (revision::key(chart, path), content)) {
        if readers.is_empty() || theirs.get(&key) == Some(&content) {
            continue;
        }
        let (path, content) = (key.split_once('/').map_or("", |(_, path)| path), text::decode(content));
        let is_telling = GRANT_TEXT.is_match(&content) || CLIENT.is_match(&content);
        let named = readers.iter().filter(|(_, action)| names(action, path));
        found.extend(named.map(|(file, action)| ((*file, *action.lines.start()), is_telling)));
    }
    found.into_iter().sorted_by_key(|(_, is_telling)| !is_telling).collect()
}

fn reads_files(action: &Action) -> bool {
    action.words().any(|word| word.contains(".Files."))
}

fn names(action: &Action, path: &str) -> bool {
    action.texts().any(|pattern| text::matches(&as_wildcard(pattern), path))
}

/// A path, a glob or a `printf` format, as a pattern with `*` alone.
fn as_wildcard(pattern: &str) -> String {
    static VARIABLE: LazyLock<Regex> = LazyLock::new(|| text::pattern(r"%[a-z]|\{[^}]*\}|\[[^\]]*\]|\?|/$"));
    VARIABLE.replace_all(pattern, "*").into_owned()
}
