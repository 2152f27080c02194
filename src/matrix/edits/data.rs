//! RBAC that a chart keeps as data, in a default or in a file. It has no template line to trace, so it is looked for
//! in what was rendered.

use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;

use itertools::Itertools;
use serde_json::Value;

use super::{GRANT_TEXT, revision};
use crate::manifest::{Json, Location, Object, pointer_token, yaml};
use crate::render::template::{Piece, Token, pieces};
use crate::render::{Chart, ValuePath, Values};
use crate::{rbac, text};

/// Stands for what an action prints.
const PRINTED: &str = "__printed__";
const RULE_LISTS: [&str; 5] = ["apiGroups", "resources", "resourceNames", "nonResourceURLs", "verbs"];

/// A rule, or the role that a binding names, by its words that no action prints.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
struct Entry {
    /// `verbs` or `roleRef`.
    key: &'static str,
    words: BTreeSet<String>,
}

/// A default or a file, with the entries that the other revision's lacks.
#[derive(Debug)]
pub struct Data {
    pub location: Location,
    pub default: Option<ValuePath>,
    entries: Vec<Entry>,
}

impl Data {
    pub fn of_defaults(chart: &Chart, changed: &[(ValuePath, Value)], templates: &[revision::File]) -> Vec<Self> {
        let values = Values(chart.defaults.clone());
        let is_read = |path: &ValuePath| path.0.iter().any(|key| templates.iter().any(|file| file.text.contains(key)));
        let of_default = |(path, other): &(ValuePath, Value)| {
            let entries = added(values.get(path), other);
            (!entries.is_empty() && is_read(path)).then(|| Self {
                location: locate(chart, path),
                default: Some(path.clone()),
                entries,
            })
        };
        changed.iter().filter_map(of_default).collect()
    }

    /// `is_read` says whether a template may read a file, by its path in its chart.
    pub fn of_files(chart: &Chart, other: Option<&Chart>, is_read: impl Fn(&str) -> bool) -> Vec<Self> {
        let theirs: HashMap<String, &[u8]> = (other.iter())
            .flat_map(|other| other.other_files().map(|(path, content)| (revision::key(other, path), content)))
            .collect();
        let mut found = Vec::new();
        for (path, content) in chart.other_files() {
            let key = revision::key(chart, path);
            let (within, earlier) = (key.split_once('/').map_or("", |(_, path)| path), theirs.get(&key).copied());
            if earlier != Some(content) && within != "values.yaml" && !within.starts_with("ci/") && is_read(within) {
                let [now, before] = [content, earlier.unwrap_or_default()].map(|it| Value::from(&*text::decode(it)));
                found.push(Self { location: at(chart, path, 1), default: None, entries: added(&now, &before) });
            }
        }
        found.retain(|data| !data.entries.is_empty());
        found
    }

    pub fn is_rendered(&self, objects: &[&Arc<Object>]) -> bool {
        self.entries.iter().all(|entry| objects.iter().any(|object| entry.is_in(object)))
    }
}

impl Entry {
    /// Rules also go into audit policies and config files, where only their words can be looked for.
    fn is_in(&self, object: &Object) -> bool {
        if object.resource.group == rbac::GROUP {
            return entries(object.body()).iter().any(|it| it.key == self.key && self.words.is_subset(&it.words));
        }
        let body = object.body().to_string();
        body.contains(self.key) && self.words.iter().all(|word| body.contains(word))
    }
}

fn added(now: &Value, before: &Value) -> Vec<Entry> {
    let mut found = entries(now);
    for old in entries(before) {
        found.iter().position(|entry| *entry == old).map(|index| found.remove(index));
    }
    found
}

fn entries(value: &Value) -> Vec<Entry> {
    let entry = |key, texts: Vec<&str>| {
        vec![Entry {
            key,
            words: texts
                .into_iter()
                .filter(|it| !it.contains(PRINTED) && !it.contains("{{"))
                .map(str::to_owned)
                .collect(),
        }]
    };
    match value {
        Value::Object(map) if value["verbs"].is_array() => {
            entry("verbs", RULE_LISTS.iter().filter_map(|key| map.get(*key)).flat_map(Json::all_texts).collect())
        }
        Value::Object(_) if value["roleRef"].is_object() => entry("roleRef", value["roleRef"]["name"].all_texts()),
        Value::Object(map) => map.values().flat_map(entries).collect(),
        Value::Array(items) => items.iter().flat_map(entries).collect(),
        Value::String(text) if GRANT_TEXT.is_match(text) => {
            let plain = without_actions(text);
            let documents = plain.split("\n---").filter_map(|document| yaml::parse(document).ok());
            documents.filter(|document| !document.is_string()).flat_map(|document| entries(&document)).collect()
        }
        _ => Vec::new(),
    }
}

/// The text with every branch taken. An action that starts its line prints whole entries, and is left out.
fn without_actions(source: &str) -> String {
    let mut plain = String::new();
    for piece in pieces(source) {
        match piece {
            Piece::Text(range) => plain.push_str(&source[range]),
            Piece::Action(tokens) => {
                let is_keyword =
                    matches!(tokens.first(), None | Some((Token::Word("if" | "else" | "end" | "with" | "range"), _)));
                let starts_line = plain.rsplit('\n').next().is_none_or(|line| line.trim().is_empty());
                plain.push_str(if is_keyword || starts_line { "" } else { PRINTED });
            }
        }
    }
    plain
}

fn locate(chart: &Chart, path: &ValuePath) -> Location {
    let in_unit = |unit: &crate::render::Unit| {
        let pointer =
            path.0.strip_prefix(&unit.scope.0[..])?.iter().map(|key| format!("/{}", pointer_token(key))).join("");
        let line = *yaml::lines(&chart.values_text(unit)).get(&pointer)?;
        Some(at(chart, &format!("{}values.yaml", unit.folder), line))
    };
    chart.units.iter().find_map(in_unit).unwrap_or_else(|| at(chart, "values.yaml", 1))
}

fn at(chart: &Chart, path: &str, line: usize) -> Location {
    Location { file: text::display_path(chart.display(path).as_ref()).into(), line }
}
