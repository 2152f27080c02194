//! Keeps the user's values out of Helm's complaints. Any of them may be a secret, unless the chart spells it too.

use std::cmp::Reverse;
use std::collections::HashSet;
use std::sync::LazyLock;

use base64::Engine;
use itertools::Itertools;
use regex::{Captures, Regex};
use serde_json::Value;

use super::{Chart, Overlay, Renderer};
use crate::text;

pub const REDACTED: &str = "REDACTED";

/// A shorter number is a count, a port or a time.
const SHORTEST_NUMBER: usize = 6;
/// Shorter text occurs in any sentence.
const SHORTEST_WORD: usize = 3;
/// A word of this length that lies within a value, or holds one, comes from that value.
const SHORTEST_PART: usize = 6;

static SECRET_KEY: LazyLock<Regex> =
    LazyLock::new(|| text::pattern(r"(?i)passw|passphrase|token|secret|credential|private|key\b|dsn|auth\b|ur[li]\b"));
static WORD: LazyLock<Regex> = LazyLock::new(|| text::pattern(r"[\p{Alphabetic}\p{N}]+"));
static HELM_WORDS: LazyLock<HashSet<&str>> = LazyLock::new(|| {
    let lines = include_str!("../../data/helm-error-words.txt").lines();
    lines.filter(|line| !line.starts_with('#')).flat_map(str::split_whitespace).collect()
});

/// A string or a long number among the values.
pub struct ValueText {
    pub text: String,
    pub has_secret_key: bool,
}

impl ValueText {
    pub fn of(scalar: &Value) -> Option<String> {
        match scalar {
            Value::String(text) => Some(text.clone()).filter(|text| !text.is_empty()),
            Value::Number(number) => Some(number.to_string()).filter(|digits| digits.len() >= SHORTEST_NUMBER),
            _ => None,
        }
    }

    /// All that `value` holds, where `key` is its own.
    pub fn all_in(key: &str, value: &Value) -> Vec<Self> {
        match value {
            Value::Array(items) => items.iter().flat_map(|item| Self::all_in(key, item)).collect(),
            Value::Object(map) => {
                // In an `env` item, the name says what the value is.
                let name = map.get("name").and_then(Value::as_str).unwrap_or_default();
                map.iter().flat_map(|(key, it)| Self::all_in(if key == "value" { name } else { key }, it)).collect()
            }
            _ => Vec::from_iter(Self::of(value).map(|text| Self { text, has_secret_key: SECRET_KEY.is_match(key) })),
        }
    }
}

impl Overlay {
    pub fn texts(&self) -> Vec<ValueText> {
        let in_files = self.files.iter().flat_map(|file| ValueText::all_in("", &file.values));
        in_files.chain(self.sets.iter().flat_map(|(path, value)| ValueText::all_in(path.last(), value))).collect()
    }
}

/// Where `part` stands in `text` without a letter or digit on either side.
fn whole_matches<'a>(text: &'a str, part: &'a str) -> impl Iterator<Item = usize> + 'a {
    text.match_indices(part).map(|(at, _)| at).filter(move |at| {
        !text[..*at].ends_with(char::is_alphanumeric) && !text[at + part.len()..].starts_with(char::is_alphanumeric)
    })
}

pub fn has_phrase(text: &str, phrase: &str) -> bool {
    whole_matches(text, phrase).next().is_some()
}

impl Chart {
    /// Whether the chart's own source has this text, as a choice has its values.
    pub fn spells(&self, phrase: &str) -> bool {
        self.spells_in_code(phrase) || self.units.iter().any(|unit| has_phrase(&self.values_text(unit), phrase))
    }

    /// The same without values.yaml, where a default may be a password.
    fn spells_in_code(&self, phrase: &str) -> bool {
        let is_code =
            |path: &str| path.split('/').any(|part| matches!(part, "templates" | "Chart.yaml" | "values.schema.json"));
        let mut code = self.files.by_path.iter().filter(|(path, _)| is_code(path));
        code.any(|(path, content)| has_phrase(path, phrase) || has_phrase(&String::from_utf8_lossy(content), phrase))
    }
}

impl Renderer {
    /// Helm quotes, escapes, cuts and encodes the values in a complaint, so each word that may come from one is masked.
    pub(super) fn redact_complaint(&self, complaint: &str, overlay: &Overlay) -> String {
        let user = &self.options.user;
        let defaults = self.chart.defaults.iter().flat_map(|layer| ValueText::all_in("", layer));
        let (guarded, plain): (Vec<_>, Vec<_>) = (overlay.texts().into_iter().chain(user.texts()))
            .chain(defaults.filter(|default| default.has_secret_key))
            .partition(|value| value.has_secret_key);
        let keys = self.values(overlay).leaves().into_keys().flat_map(|path| path.0).unique().join(" ");
        let is_harmless = |phrase: &str| {
            let is_guarded = guarded.iter().any(|value| has_phrase(&value.text, phrase));
            HELM_WORDS.contains(&*phrase.to_lowercase())
                || (phrase.len() < SHORTEST_NUMBER && phrase.bytes().all(|byte| byte.is_ascii_digit()))
                || has_phrase(&keys, phrase)
                || if is_guarded { self.chart.spells_in_code(phrase) } else { self.chart.spells(phrase) }
        };
        // Helm repeats a flag that it cannot parse, and there we cannot tell a key from a value.
        let flags = user.flags.iter().map(|(_, typed)| typed).filter(|_| complaint.contains("--set"));
        let values = guarded.iter().chain(&plain).map(|value| &value.text);
        redact(complaint, &values.chain(flags).unique().flat_map(|text| spellings(text)).collect_vec(), is_harmless)
    }
}

/// A value as it is, as Go quotes it, and as a Secret holds it.
fn spellings(value: &str) -> [String; 3] {
    let quoted = Value::from(value).to_string();
    [value.to_owned(), quoted[1..quoted.len() - 1].to_owned(), base64::prelude::BASE64_STANDARD.encode(value)]
}

fn redact(complaint: &str, values: &[String], is_harmless: impl Fn(&str) -> bool) -> String {
    let mut masked = complaint.to_owned();
    for value in values.iter().filter(|value| value.len() >= SHORTEST_WORD).sorted_by_key(|it| Reverse(it.len())) {
        if has_phrase(&masked, value) && !is_harmless(value) {
            masked = masked.replace(value, REDACTED);
        }
    }
    let words = values.iter().flat_map(|value| WORD.find_iter(value)).map(|word| word.as_str().to_lowercase());
    let words: HashSet<String> = words.filter(|word| word.len() >= SHORTEST_WORD).collect();
    let overlaps = |a: &str, b: &str| a.len().min(b.len()) >= SHORTEST_PART && (a.contains(b) || b.contains(a));
    let mask = |found: &Captures| {
        let word = found[0].to_lowercase();
        let is_from_value = words.contains(&word) || words.iter().any(|other| overlaps(&word, other));
        if is_from_value && !is_harmless(&found[0]) { REDACTED.to_owned() } else { found[0].to_owned() }
    };
    WORD.replace_all(&masked, mask).into_owned()
}
