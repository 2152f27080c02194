//! Where a controller works, going by the names of its flags, its variables and its chart's values.

use std::sync::LazyLock;

use itertools::Itertools;
use regex::Regex;
use serde::Deserialize;
use serde_json::Value;

use super::Container;
use crate::manifest::{Json, Location, Release, Workload, yaml};
use crate::render::{ValuePath, Values};
use crate::text;

#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
struct Facts {
    watch_settings: Names,
    except_settings: Names,
    any_namespace: Vec<String>,
    confined_when_true: Names,
    confined_when_false: Names,
}

#[derive(Deserialize)]
#[serde(from = "Vec<String>")]
struct Names(Regex);

impl From<Vec<String>> for Names {
    fn from(patterns: Vec<String>) -> Self {
        Self(text::pattern(&patterns.join("|")))
    }
}

impl Names {
    fn has(&self, name: &str) -> bool {
        self.0.is_match(&name.to_lowercase().replace(['-', '_', '.'], ""))
    }
}

static FACTS: LazyLock<Facts> = LazyLock::new(|| {
    yaml::parse_typed(include_str!("../../data/scope-settings.yaml")).expect("data/scope-settings.yaml is valid")
});

/// A namespace that a pod is told to watch.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct WatchNamespace {
    pub name: String,
    /// The flag or variable.
    pub setting: String,
    pub location: Location,
}

/// Empty if the pod watches every namespace, or does not say.
pub fn watch_namespaces(workload: &Workload, release: &Release) -> Vec<WatchNamespace> {
    let mut found = Vec::new();
    for container in Container::all_of(release, workload) {
        for (setting, value, field) in flags(&container).into_iter().chain(variables(&container)) {
            let location = workload.object.locate(&format!("{}{field}", container.pointer));
            let watched = |name| WatchNamespace { name, setting: setting.clone(), location: location.clone() };
            found.extend(namespaces_in(&value).into_iter().map(watched));
        }
    }
    found.into_iter().unique_by(|watched| watched.name.clone()).collect()
}

/// A flag's or variable's name, its value, and the JSON pointer to it in the container.
type Setting = (String, String, String);

fn is_watch_setting(name: &str) -> bool {
    FACTS.watch_settings.has(name) && !FACTS.except_settings.has(name)
}

/// An argument may be a whole shell command, so each is split into words.
fn flags(container: &Container) -> Vec<Setting> {
    let mut words = Vec::new();
    for field in ["/command", "/args"] {
        for (index, argument) in container.words(field).iter().enumerate() {
            words.extend(argument.raw().split_whitespace().map(|word| (word.to_owned(), format!("{field}/{index}"))));
        }
    }
    let setting = |(index, (word, field)): (usize, &(String, String))| {
        let next = || Some((word.as_str(), words.get(index + 1)?.0.as_str()));
        let (name, value) = word.split_once('=').or_else(next)?;
        (name.starts_with('-') && is_watch_setting(name)).then(|| (name.to_owned(), value.to_owned(), field.clone()))
    };
    words.iter().enumerate().filter_map(setting).collect()
}

fn variables(container: &Container) -> Vec<Setting> {
    let listed = container.spec.items("/env");
    let field = |name: &str| match listed.iter().rposition(|variable| variable["name"] == name) {
        Some(index) => format!("/env/{index}"),
        None => "/envFrom".to_owned(),
    };
    let settings = container.env.iter().filter(|(name, _)| is_watch_setting(name));
    settings.map(|(name, value)| (name.clone(), value.raw().to_owned(), field(name))).collect()
}

/// None at all, if any item is a pattern, a placeholder or the like.
fn namespaces_in(list: &str) -> Vec<String> {
    let is_namespace = |item: &&str| {
        item.len() <= 63
            && !item.starts_with('-')
            && item.chars().all(|c| c.is_ascii_lowercase() || c.is_ascii_digit() || c == '-')
            && !FACTS.any_namespace.iter().any(|word| word == item)
    };
    let items = list.split([',', ';', ' ', '\n', '"', '\'']).filter(|item| !item.is_empty()).collect_vec();
    if items.iter().all(is_namespace) { items.into_iter().map(str::to_owned).collect() } else { Vec::new() }
}

/// `scope.enabled` says what `scope` would.
fn telling_key(path: &ValuePath) -> String {
    if path.last() == "enabled" { path.parent().last().to_owned() } else { path.last().to_owned() }
}

/// Whether a value lists the namespaces to watch, or chooses between those and the whole cluster.
pub fn is_about_scope(path: &ValuePath) -> bool {
    let key = telling_key(path);
    is_watch_setting(&key) || FACTS.confined_when_true.has(&key) || FACTS.confined_when_false.has(&key)
}

/// Each switch that confines the chart to namespaces, with the value that would not.
pub fn confining_switches(values: &Values) -> Vec<(ValuePath, Value)> {
    let opposite = |(path, value): (ValuePath, &Value)| {
        let is_on = value.as_bool()?;
        let names = if is_on { &FACTS.confined_when_true } else { &FACTS.confined_when_false };
        names.has(&telling_key(&path)).then_some((path, Value::Bool(!is_on)))
    };
    values.leaves().into_iter().filter_map(opposite).collect()
}
