//! One parsed YAML document, which can say where each of its fields was written.

use std::collections::HashMap;
use std::sync::OnceLock;

use serde_json::{Map, Value};

use super::yaml::{self, Allowance, YamlError};
use super::{Json, Location, Origin};

#[derive(Debug)]
pub struct Document {
    pub value: Value,
    pub origin: Origin,
    text: String,
    /// Built on first use, since most documents never appear in a finding.
    index: OnceLock<Index>,
}

#[derive(Debug)]
struct Index {
    line_of_pointer: HashMap<String, usize>,
    line_starts: Vec<usize>,
}

impl Document {
    pub fn parse(text: String, origin: Origin, allowance: &Allowance) -> Result<Self, YamlError> {
        let mut value = yaml::parse(&text)?;
        allowance.spend(&value)?;
        name_kinds_of_items(&mut value);
        Ok(Self { value, origin, text, index: OnceLock::new() })
    }

    /// A document with no text, whose fields all lie at its origin.
    pub fn from_value(value: Value, origin: Origin) -> Self {
        Self { value, origin, text: String::new(), index: OnceLock::new() }
    }

    /// Where the field at `pointer` was written, if the document has it and a template spells it out.
    pub fn locate(&self, pointer: &str) -> Option<Location> {
        let number = *self.index().line_of_pointer.get(pointer)?;
        self.origin.locate(number, self.lines_from(number).next()?)
    }

    /// Where the first line at or below `pointer` that holds `needle` was written.
    pub fn locate_text(&self, pointer: &str, needle: &str) -> Option<Location> {
        let first = *ancestors(pointer).find_map(|pointer| self.index().line_of_pointer.get(pointer))?;
        let (number, line) = (first..).zip(self.lines_from(first)).find(|(_, line)| line.contains(needle))?;
        self.origin.locate(number, line)
    }

    fn lines_from(&self, number: usize) -> std::str::Lines<'_> {
        self.index().line_starts.get(number - 1).map_or("", |&start| &self.text[start..]).lines()
    }

    fn index(&self) -> &Index {
        self.index.get_or_init(|| Index {
            line_of_pointer: yaml::lines(&self.text),
            line_starts: [0].into_iter().chain(self.text.match_indices('\n').map(|(at, _)| at + 1)).collect(),
        })
    }
}

/// In a list as the API server sends it, such as a `RoleList`, only the list says what its items are.
fn name_kinds_of_items(list: &mut Value) {
    let kind = list.text("/kind").map(|kind| kind.strip_suffix("List").unwrap_or(kind));
    // A name of any length would be copied into every item.
    let named = |name: Option<&str>| name.filter(|name| (1..=253).contains(&name.len())).map(Value::from);
    let (Some(kind), Some(version)) = (named(kind), named(list.text("/apiVersion"))) else { return };
    let items = list.get_mut("items").and_then(Value::as_array_mut).into_iter().flatten();
    let is_unnamed = |item: &Map<_, Value>| item.get("kind").and_then(Value::as_str).is_none_or(str::is_empty);
    for item in items.filter_map(Value::as_object_mut).filter(|item| is_unnamed(item)) {
        item.extend([("kind".to_owned(), kind.clone()), ("apiVersion".to_owned(), version.clone())]);
    }
}

/// A JSON pointer, then each of its parents short of the root.
pub(super) fn ancestors(pointer: &str) -> impl Iterator<Item = &str> {
    std::iter::successors(Some(pointer), |pointer| pointer.rsplit_once('/').map(|(parent, _)| parent))
        .filter(|pointer| !pointer.is_empty())
}
