//! Reads YAML as Kubernetes does. The only module that names the YAML library.

mod reader;
mod size;
#[cfg(test)]
mod tests;

use std::collections::HashMap;
use std::fmt;

use serde::de::{DeserializeOwned, DeserializeSeed, IgnoredAny};
use serde_json::Value;

use super::Json;

use crate::error::{Failure, LIMIT_HELP};
use crate::{limits, text};
use reader::Reader;
pub use size::Allowance;

#[derive(Debug)]
pub struct YamlError {
    pub message: String,
    /// Counted from 1, within the text that was parsed.
    pub line: Option<usize>,
    /// Advice that fits better than the caller's.
    help: Option<&'static str>,
}

impl From<serde_yaml::Error> for YamlError {
    fn from(error: serde_yaml::Error) -> Self {
        let full = error.to_string();
        let message = full.split(" at line ").next().unwrap_or_default().to_owned();
        let line = error.location().map(|at| at.line());
        match message.rsplit(": ").next() {
            Some("recursion limit exceeded") => Self { line, ..Self::limit("the document nests too deep") },
            Some("repetition limit exceeded" | reader::TOO_LARGE) => Self { line, ..Self::limit(reader::TOO_LARGE) },
            _ => Self { message, line, help: None },
        }
    }
}

impl fmt::Display for YamlError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)
    }
}

impl YamlError {
    fn limit(message: impl Into<String>) -> Self {
        Self { message: message.into(), line: None, help: Some(LIMIT_HELP) }
    }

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
        let help = guess.map_or(self.help.unwrap_or(help).to_owned(), |key| format!("did you mean `{key}`?"));
        Failure::new(format!("{place}: {}", self.message), help)
    }
}

/// Splits a stream at each `---` or `...` in column 0, or between JSON objects. Gives each part with the number
/// of lines before it.
pub fn split(stream: &str) -> Vec<(usize, &str)> {
    split_json(stream).unwrap_or_else(|| split_yaml(stream))
}

fn looks_like_json(text: &str) -> bool {
    text.trim_start().starts_with('{')
}

fn split_json(stream: &str) -> Option<Vec<(usize, &str)>> {
    let mut values = serde_json::Deserializer::from_str(Some(stream).filter(|s| looks_like_json(s))?).into_iter();
    let (mut parts, mut start, mut start_line) = (Vec::new(), 0, 0);
    while let Some(IgnoredAny) = values.next().transpose().ok()? {
        let part = &stream[start..values.byte_offset()];
        parts.push((start_line, part));
        (start, start_line) = (values.byte_offset(), start_line + part.matches('\n').count());
        // So many documents are past the limit in any case.
        if parts.len() > limits::INPUT_NODES {
            break;
        }
    }
    Some(parts)
}

fn split_yaml(stream: &str) -> Vec<(usize, &str)> {
    let mut parts = Vec::new();
    let (mut start, mut start_line, mut offset) = (0, 0, 0);
    for (index, line) in stream.split_inclusive('\n').enumerate() {
        // Files that were joined with `cat` keep their byte order marks.
        let mark = line.len() - line.trim_start_matches('\u{feff}').len();
        if mark > 0 && stream[start..offset].trim_end().is_empty() {
            (start, start_line) = (offset + mark, index);
        }
        let rest = line[mark..].strip_prefix("---").or_else(|| line.strip_prefix("..."));
        if rest.is_some_and(|rest| rest.is_empty() || rest.starts_with([' ', '\t', '\r', '\n', '#'])) {
            parts.push((start_line, &stream[start.min(offset)..offset]));
            (start, start_line) = (offset + mark + 3, index);
        }
        offset += line.len();
    }
    parts.push((start_line, &stream[start..]));
    parts.retain(|(_, part)| !part.trim().is_empty() && !part.starts_with("%YAML"));
    parts
}

/// Parses one document: the last duplicate key wins, `<<` merges, and `yes` and `0555` are YAML 1.1.
pub fn parse(document: &str) -> Result<Value, YamlError> {
    size::check_length(document)?;
    // JSON is not quite YAML: it has surrogate pairs, and keys of any length.
    match looks_like_json(document).then(|| serde_json::from_str(document)) {
        Some(Ok(value)) => Ok(value),
        _ => read(&mut Reader::new(document, false)),
    }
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
        return text.to_owned();
    }
    flow(&text.into())
}

/// A value on one line. JSON alone leaves characters as they are that YAML refuses, or that a reader cannot see.
pub fn flow(value: &Value) -> String {
    let is_special = |c: char| text::is_control(c) || matches!(c, '\u{feff}' | '\u{fffe}' | '\u{ffff}');
    let escape = |c: char| if is_special(c) { format!("\\u{:04x}", u32::from(c)) } else { c.to_string() };
    value.to_string().chars().map(escape).collect()
}

/// A value as lines of YAML to paste. Scalars, and lists of them, stay on the line of their key.
pub fn to_text(value: &Value) -> String {
    fn inline(value: &Value) -> Option<String> {
        match value {
            Value::String(text) => Some(scalar(text)),
            Value::Array(items) => {
                Some(format!("[{}]", items.iter().map(inline).collect::<Option<Vec<_>>>()?.join(", ")))
            }
            Value::Object(map) if !map.is_empty() => None,
            other => Some(other.to_string()),
        }
    }
    let nested = |value: &Value| textwrap::indent(&to_text(value), "  ");
    let entry = |(key, value): (&String, &Value)| match inline(value) {
        Some(text) => format!("{}: {text}\n", scalar(key)),
        None => format!("{}:\n{}", scalar(key), nested(value)),
    };
    match inline(value) {
        Some(text) => text + "\n",
        None if value.is_object() => value.entries("").map(entry).collect(),
        None => value.items("").iter().map(|item| format!("- {}", nested(item).trim_start())).collect(),
    }
}

fn read(reader: &mut Reader) -> Result<Value, YamlError> {
    let input = reader.input;
    size::check_brackets(input)?;
    reader.deserialize(serde_yaml::Deserializer::from_str(input)).map_err(|error| {
        let error = YamlError::from(error);
        YamlError { help: error.help.or_else(|| pasting_slip(input, error.line?)), ..error }
    })
}

/// What is hard to see in an editor, on the line of an error or just before it.
fn pasting_slip(document: &str, line: usize) -> Option<&'static str> {
    document.lines().take(line).skip(line.saturating_sub(3)).find_map(|line| match line.trim_start_matches(' ') {
        line if line.starts_with('\t') => Some("indent with spaces, since YAML allows no tab there"),
        line if line.starts_with("```") => Some("remove the Markdown fence around the YAML"),
        line if line.contains('\u{a0}') => Some("replace each no-break space (U+00A0) with a plain one"),
        _ => None,
    })
}
