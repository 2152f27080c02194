//! One parsed YAML document, which can say where each of its fields was written.

use std::collections::HashMap;
use std::sync::OnceLock;

use serde_json::Value;

use super::yaml::{self, YamlError};
use super::{Location, Origin};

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
    pub fn parse(text: String, origin: Origin) -> Result<Self, YamlError> {
        Ok(Self { value: yaml::parse(&text)?, origin, text, index: OnceLock::new() })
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

/// A JSON pointer, then each of its parents short of the root.
pub(super) fn ancestors(pointer: &str) -> impl Iterator<Item = &str> {
    std::iter::successors(Some(pointer), |pointer| pointer.rsplit_once('/').map(|(parent, _)| parent))
        .filter(|pointer| !pointer.is_empty())
}
