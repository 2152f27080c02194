//! Reads YAML as Kubernetes does. The only module that names the YAML library.

mod reader;
#[cfg(test)]
mod tests;

use std::collections::HashMap;
use std::fmt;

use serde::de::{DeserializeOwned, DeserializeSeed};
use serde_json::Value;

use crate::error::Failure;
use crate::{limits, text};
use reader::Reader;

#[derive(Debug)]
pub struct YamlError {
    pub message: String,
    /// Counted from 1, within the text that was parsed.
    pub line: Option<usize>,
}

impl From<serde_yaml::Error> for YamlError {
    fn from(error: serde_yaml::Error) -> Self {
        let full = error.to_string();
        let message = full.split(" at line ").next().unwrap_or_default().to_owned();
        Self { message, line: error.location().map(|at| at.line()) }
    }
}

impl fmt::Display for YamlError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)
    }
}

impl YamlError {
    /// The same error, in a document that starts after `lines_before` lines of its file.
    pub fn after(self, lines_before: usize) -> Self {
        Self { line: Some(lines_before + self.line.unwrap_or(1)), ..self }
    }

    /// Words the error for a file that a user typed, with the line and the nearest known key.
    pub fn in_file(self, file: impl fmt::Display, help: &str) -> Failure {
        let place = self.line.map_or(file.to_string(), |line| format!("{file}:{line}"));
        let unknown = self.message.split_once("unknown field ").or(self.message.split_once("unknown variant "));
        let mut quoted = unknown.into_iter().flat_map(|(_, rest)| rest.split('`').skip(1).step_by(2));
        let guess = quoted.next().and_then(|typed| text::nearest(typed, quoted));
        let help = guess.map_or(help.to_owned(), |key| format!("did you mean `{key}`?"));
        Failure::new(format!("{place}: {}", self.message), help)
    }
}

/// Splits a stream at each `---` or `...` in column 0. Gives each part with the number of lines before it.
pub fn split(stream: &str) -> Vec<(usize, &str)> {
    let mut parts = Vec::new();
    let (mut start, mut start_line, mut offset) = (0, 0, 0);
    for (index, line) in stream.split_inclusive('\n').enumerate() {
        let rest = line.strip_prefix("---").or_else(|| line.strip_prefix("..."));
        if rest.is_some_and(|rest| rest.is_empty() || rest.starts_with([' ', '\t', '\r', '\n', '#'])) {
            parts.push((start_line, &stream[start..offset]));
            (start, start_line) = (offset + 3, index);
        }
        offset += line.len();
    }
    parts.push((start_line, &stream[start..]));
    parts.retain(|(_, part)| !part.trim().is_empty() && !part.starts_with("%YAML"));
    parts
}

/// Parses one document: the last duplicate key wins, `<<` merges, and `yes` and `0555` are YAML 1.1.
pub fn parse(document: &str) -> Result<Value, YamlError> {
    read(&mut Reader::new(document, false))
}

/// Parses into a type of ours, with the line of any mismatch.
pub fn parse_typed<T: DeserializeOwned>(document: &str) -> Result<T, YamlError> {
    // The typed parser has no bound on alias expansion.
    parse(document)?;
    Ok(serde_yaml::from_str(document)?)
}

/// The line, counted from 1, of each key and list item of a document, by JSON pointer.
pub fn lines(document: &str) -> HashMap<String, usize> {
    let mut reader = Reader::new(document, true);
    let offsets = read(&mut reader).ok().and(reader.offsets).unwrap_or_default();
    let breaks: Vec<usize> = document.match_indices('\n').map(|(offset, _)| offset).collect();
    offsets.into_iter().map(|(pointer, offset)| (pointer, breaks.partition_point(|&at| at < offset) + 1)).collect()
}

/// Text as a scalar that reads back the same, in block or flow context.
pub fn scalar(text: &str) -> String {
    let simple = text.starts_with(|c: char| c.is_ascii_alphabetic())
        && text.chars().all(|c| c.is_ascii_alphanumeric() || "-./_".contains(c));
    if simple && parse(text).is_ok_and(|value| value.is_string()) {
        text.to_owned()
    } else {
        Value::from(text).to_string()
    }
}

fn read(reader: &mut Reader) -> Result<Value, YamlError> {
    let input = reader.input;
    let mut open = 0_usize;
    for byte in input.bytes() {
        match byte {
            b'[' | b'{' => open += 1,
            b']' | b'}' => open = open.saturating_sub(1),
            _ => continue,
        }
        if open > limits::YAML_OPEN_BRACKETS {
            let message = format!("more than {} brackets are open at once", limits::YAML_OPEN_BRACKETS);
            return Err(YamlError { message, line: None });
        }
    }
    Ok(reader.deserialize(serde_yaml::Deserializer::from_str(input))?)
}
