//! Helm values: paths into them, and what a stack of them adds up to.

use std::collections::BTreeMap;
use std::fmt;
use std::sync::Arc;

use itertools::Itertools;
use serde_json::Value;

#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ValuePath(pub Vec<String>);

impl ValuePath {
    /// The key that stands for any item of a list, or any entry of a map.
    pub const ITEM: &str = "[]";

    pub fn is_item(&self) -> bool {
        self.last() == Self::ITEM
    }

    /// The outermost list that the path leads through.
    pub fn list(&self) -> Option<Self> {
        Some(Self(self.0[..self.0.iter().position(|key| key == Self::ITEM)?].to_vec()))
    }

    /// Reads `a.b\.c` as `--set` does.
    pub fn parse(dotted: &str) -> Self {
        let mut keys = vec![String::new()];
        let mut characters = dotted.chars();
        while let Some(character) = characters.next() {
            match (character, keys.last_mut()) {
                ('\\', Some(key)) => key.extend(characters.next()),
                ('.', _) | (_, None) => keys.push(String::new()),
                (_, Some(key)) => key.push(character),
            }
        }
        Self(keys)
    }

    pub fn child(&self, key: &str) -> Self {
        Self(self.0.iter().cloned().chain([key.to_owned()]).collect())
    }

    pub fn join(&self, below: &Self) -> Self {
        Self([&self.0[..], &below.0[..]].concat())
    }

    pub fn parent(&self) -> Self {
        Self(self.0[..self.0.len().saturating_sub(1)].to_vec())
    }

    pub fn last(&self) -> &str {
        self.0.last().map_or("", String::as_str)
    }

    /// Whether setting one of the two can change the other.
    pub fn overlaps(&self, other: &Self) -> bool {
        self.0.starts_with(&other.0) || other.0.starts_with(&self.0)
    }

    pub fn get<'a>(&self, root: &'a Value) -> Option<&'a Value> {
        self.0.iter().try_fold(root, |value, key| value.get(key))
    }

    /// `value`, wrapped in maps so that it sits at this path.
    pub fn nest(&self, value: Value) -> Value {
        self.0.iter().rev().fold(value, |inner, key| Value::Object([(key.clone(), inner)].into_iter().collect()))
    }

    /// Each scalar, list and empty map under `root`, by its path.
    pub fn leaves(root: &Value) -> Vec<(Self, &Value)> {
        fn walk<'a>(path: ValuePath, value: &'a Value, found: &mut Vec<(ValuePath, &'a Value)>) {
            match value.as_object().filter(|map| !map.is_empty()) {
                Some(map) => map.iter().for_each(|(key, inner)| walk(path.child(key), inner, found)),
                None if path.0.is_empty() => {}
                None => found.push((path, value)),
            }
        }
        let mut found = Vec::new();
        walk(Self::default(), root, &mut found);
        found
    }
}

impl fmt::Display for ValuePath {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0.iter().map(|key| escape(key, &['.', ',', '=', '[', '\\'])).join("."))
    }
}

pub(super) fn escape(text: &str, special: &[char]) -> String {
    text.chars().flat_map(|c| special.contains(&c).then_some('\\').into_iter().chain([c])).collect()
}

/// Maps merge, and anything else replaces. An empty document changes nothing.
pub(super) fn merge(into: &mut Value, over: &Value) {
    match (into, over) {
        (Value::Object(into), Value::Object(over)) => {
            for (key, value) in over {
                match into.get_mut(key).filter(|_| value.is_object()) {
                    Some(existing) => merge(existing, value),
                    None => drop(into.insert(key.clone(), value.clone())),
                }
            }
        }
        (_, Value::Null) => {}
        (into, over) => *into = over.clone(),
    }
}

/// Layers of values, of which the last wins. Variants share the large ones.
#[derive(Clone, Debug, Default)]
pub struct Values(pub Vec<Arc<Value>>);

impl Values {
    /// The value at a path; null if there is none. For a map, the topmost layer's part of it.
    pub fn get(&self, path: &ValuePath) -> &Value {
        self.0.iter().rev().find_map(|layer| path.get(layer)).unwrap_or(&Value::Null)
    }

    /// The keys of the map at a path, over all layers.
    pub fn keys(&self, path: &ValuePath) -> Vec<&String> {
        self.0.iter().filter_map(|layer| path.get(layer)?.as_object()).flat_map(|map| map.keys()).unique().collect()
    }

    /// Whether a layer has deleted or replaced a map that holds this path. Helm brings that map back for a setting in it.
    pub(super) fn hides_a_map_around(&self, path: &ValuePath) -> bool {
        (1..=path.0.len()).map(|length| ValuePath(path.0[..length].to_vec())).any(|above| {
            let mut layers = self.0.iter().filter_map(|layer| above.get(layer));
            layers.any(Value::is_object) && layers.any(|later| !later.is_object())
        })
    }

    pub fn leaves(&self) -> BTreeMap<ValuePath, &Value> {
        self.0.iter().flat_map(|layer| ValuePath::leaves(layer)).collect()
    }

    /// Whether a template's `if` takes this value as true.
    pub fn is_truthy(value: &Value) -> bool {
        match value {
            Value::Null => false,
            Value::Bool(flag) => *flag,
            Value::Number(number) => number.as_f64() != Some(0.0),
            Value::String(text) => !text.is_empty(),
            Value::Array(items) => !items.is_empty(),
            Value::Object(map) => !map.is_empty(),
        }
    }
}
