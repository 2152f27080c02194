//! What an allow list holds.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use itertools::Itertools;
use regex::Regex;
use serde_json::Value;

use super::inputs::{Input, inputs};
use super::{descendants, rules, texts};
use crate::manifest::{Json, Object, ObjectRef, Release};
use crate::text;

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct AllowListEntry {
    pub list: ObjectRef,
    pub key: String,
    pub entry: String,
}

/// The entries of each ConfigMap that an admission policy reads as an allow list.
pub fn allow_list_entries(release: &Release) -> BTreeSet<AllowListEntry> {
    let rules = rules(release);
    let of = |input: &Input| input.lists(release).into_iter().flat_map(|list| entries(input, list)).collect_vec();
    inputs(&rules).iter().flat_map(of).collect()
}

/// The entries under the keys that the policy reads. A list of what is forbidden has none.
pub fn entries(input: &Input, list: &Object) -> Vec<AllowListEntry> {
    let read = keys_read(input);
    let is_allowing = |key: &str| read.as_ref().is_none_or(|keys| keys.contains(&key)) && !forbids(input, key);
    let data = list.body().entries("/data").filter(|(key, _)| is_allowing(key));
    let of = |(key, value): (&String, &Value)| {
        let entry = |entry: &str| AllowListEntry { list: list.id.clone(), key: key.clone(), entry: entry.to_owned() };
        items(value.as_str().unwrap_or_default()).map(entry).collect_vec()
    };
    data.flat_map(of).collect()
}

/// The items of a JSON or YAML list, or of text that commas, bars or white space divide.
fn items(text: &str) -> impl Iterator<Item = &str> {
    let lines = text.lines().filter(|line| !line.trim_start().starts_with('#'));
    let words = lines.flat_map(|line| line.split([',', '|', ' ', '\t']));
    words.map(|word| word.trim_matches(['[', ']', '"', '\''])).filter(|word| !matches!(*word, "" | "-"))
}

/// Each mention of the list's data in a text, with the key if that is spelt out.
fn mentions<'t>(input: &Input, text: &'t str) -> Vec<Option<&'t str>> {
    static DATA: LazyLock<Regex> = LazyLock::new(|| {
        text::pattern(r#"([\w-]*)\.\??data\b(?:\.\??([\w-]+)(\()?|\.\\?"([\w.-]+)\\?"|\[\??["']([\w.-]+)["']\])?"#)
    });
    let own = DATA.captures_iter(text).filter(|found| input.alias.is_none_or(|alias| alias == &found[1]));
    let key = |found: regex::Captures<'t>| {
        let field = found.get(2).filter(|_| found.get(3).is_none());
        field.or(found.get(4)).or(found.get(5)).map(|key| key.as_str())
    };
    own.map(key).collect()
}

/// None where the policy may read any key.
fn keys_read<'a>(input: &Input<'a>) -> Option<Vec<&'a str>> {
    let keys: Option<Vec<_>> = texts(input.rule.body).flat_map(|(_, text)| mentions(input, text)).collect();
    keys.filter(|keys| !keys.is_empty())
}

/// Whether each of Kyverno's conditions on this key denies, or brings into scope, what it finds there.
fn forbids(input: &Input, key: &str) -> bool {
    let is_on_key = |text: &str| mentions(input, text).iter().any(|read| read.is_none_or(|read| read == key));
    let conditions = descendants(input.rule.body).into_iter().filter(|(_, part)| part.get("operator").is_some());
    let mut on_key = conditions.filter(|(_, condition)| condition.any_text(&is_on_key)).peekable();
    let finds = |condition: &Value| {
        matches!(condition.text("/operator"), Some("In" | "AnyIn" | "AllIn" | "Equals")) && condition["value"] != false
    };
    on_key.peek().is_some() && on_key.all(|(_, condition)| finds(condition))
}
