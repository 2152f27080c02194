//! Reads a program's own config file, mounted from the release, into settings.

use std::collections::HashSet;
use std::rc::Rc;
use std::sync::LazyLock;

use regex::{Captures, Regex};
use serde_json::Value;

use super::setting::{Entries, Setting, matches};
use crate::manifest::{Json, yaml};
use crate::needs::{Call, Container, Word};

/// `${NAME}`, `${env:NAME:-default}` and `%{NAME}`. One that starts with a digit is a regular expression's group.
static VARIABLE: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"[$%]\{(?:env:)?([A-Za-z_][^{}]*?)(?::-([^{}]*))?\}").expect("valid pattern"));

/// No name or namespace is longer, and so a variable cannot blow a file up.
const VARIABLE_BYTES: usize = 1024;

/// The document at `path` and those that it includes. The extension tells the format.
pub(super) fn read(path: &str, call: &Call) -> Vec<Setting> {
    let mut queue = vec![call.files.absolute(path)];
    let mut seen = HashSet::new();
    let mut documents = Vec::new();
    while let Some(path) = queue.pop() {
        if !seen.insert(path.clone()) {
            continue;
        }
        let folder = path.rsplit_once('/').map_or("", |(folder, _)| folder);
        let unreadable = |why: &str| vec![Setting::unreadable(format!("its config file {path} {why}"))];
        documents.extend(match call.files.get(&path) {
            Some(file) if file.is_secret => unreadable("is in a Secret, whose text is kept out of reports"),
            Some(file) if path.ends_with(".conf") || path.ends_with(".ini") => {
                let (document, includes) = ini(&file.text, call);
                let resolve = |name: &str| if name.starts_with('/') { name.into() } else { format!("{folder}/{name}") };
                queue.extend(includes.into_iter().map(|name| call.files.absolute(&resolve(name))));
                vec![document]
            }
            Some(file) if path.ends_with(".toml") => match toml::from_str(&file.text) {
                Ok(value) => settings(&value, call),
                Err(_) => unreadable("is not valid TOML"),
            },
            Some(file) => inline(&file.text, call).unwrap_or_else(|| unreadable("is not valid YAML")),
            None => {
                let before = queue.len();
                queue.extend(call.files.by_path.keys().filter(|known| matches(&path, known)).cloned());
                if path.contains('*') && queue.len() > before {
                    Vec::new()
                } else {
                    unreadable("is not in the release")
                }
            }
        });
    }
    documents
}

/// Whether the file may be there at run time: we have it, or a volume that we cannot see into is in its place.
pub(super) fn is_mounted(path: &str, call: &Call, container: &Container) -> bool {
    let path = call.files.absolute(path);
    let folder = path.rsplit_once('/').map_or("", |(folder, _)| folder);
    let mounts = container.spec.items("/volumeMounts").iter().filter_map(|mount| mount.text("/mountPath"));
    let mut mounts = mounts.map(|mount| mount.trim_end_matches('/'));
    call.files.get(&path).is_some()
        || mounts.any(|mount| mount == path || (mount == folder && call.files.below(folder).next().is_none()))
}

/// The first document of YAML or JSON text.
pub(super) fn inline(text: &str, call: &Call) -> Option<Vec<Setting>> {
    let mut documents = yaml::split(text).into_iter().map(|(_, document)| yaml::parse(document));
    match documents.find(|document| !matches!(document, Ok(Value::Null))) {
        Some(document) => Some(settings(&document.ok()?, call)),
        None => Some(Vec::new()),
    }
}

fn settings(value: &Value, call: &Call) -> Vec<Setting> {
    match value {
        Value::Null => Vec::new(),
        Value::String(text) => vec![expand(text, call)],
        Value::Array(items) => items.iter().flat_map(|item| settings(item, call)).collect(),
        Value::Object(map) => {
            vec![Setting::Map(Rc::new(map.iter().map(|(key, value)| (key.clone(), settings(value, call))).collect()))]
        }
        other => vec![Setting::text(&other.to_string())],
    }
}

/// Sections, which may repeat, of `key value` or `key = value` lines; and the files that `@INCLUDE` names.
fn ini<'t>(text: &'t str, call: &Call) -> (Setting, Vec<&'t str>) {
    let mut sections = vec![("", Entries::new())];
    let mut includes = Vec::new();
    for line in text.lines().map(str::trim).filter(|line| !line.is_empty() && !line.starts_with(['#', ';'])) {
        let (key, value) = line.split_once([' ', '\t', '=']).unwrap_or((line, ""));
        let value = value.trim_start_matches([' ', '\t', '=']);
        if let Some(name) = line.strip_prefix('[').and_then(|rest| rest.strip_suffix(']')) {
            sections.push((name, Entries::new()));
        } else if key.eq_ignore_ascii_case("@include") {
            includes.push(value);
        } else if let Some((_, entries)) = sections.last_mut() {
            entries.entry(key.to_owned()).or_default().push(expand(value, call));
        }
    }
    let mut sections = sections.into_iter();
    let mut document = sections.next().map(|(_, before_any_section)| before_any_section).unwrap_or_default();
    for (name, entries) in sections {
        document.entry(name.to_owned()).or_default().push(Setting::Map(Rc::new(entries)));
    }
    (Setting::Map(Rc::new(document)), includes)
}

fn expand(text: &str, call: &Call) -> Setting {
    let value = |found: &Captures| {
        let value = call.env.get(&found[1]).map(Word::raw).or(found.get(2).map(|default| default.as_str()));
        value.filter(|value| value.len() <= VARIABLE_BYTES).map_or(Word::UNKNOWN.to_string(), str::to_owned)
    };
    Setting::of_word(&VARIABLE.replace_all(text, value), "a variable in its configuration")
}
