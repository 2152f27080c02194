//! What differs between the configs of the two sides.

use itertools::Itertools;
use serde_json::Value;

use crate::input::Config;
use crate::input::revision::snapshot::has_same_content;
use crate::manifest::Json;
use crate::render::ValuePath;
use crate::text;

/// One sentence for each difference. They name keys and never chart values, which may be secret.
pub fn changes(base: &Config, head: &Config) -> Vec<String> {
    let (before, after) = (&base.content, &head.content);
    let mut lines = Vec::new();
    for (verb, these, those) in [("New", after, before), ("Removed", before, after)] {
        let only = these.items("/suppress").iter().filter(|entry| !those.items("/suppress").contains(entry));
        lines.extend(only.map(|entry| format!("{verb} suppression: {}.", suppression(entry))));
    }
    for rule in keys(&before["severity"], &after["severity"]) {
        let [from, to] = [before, after].map(|config| config["severity"][rule].as_str().unwrap_or("its usual"));
        lines.extend((from != to).then(|| format!("The severity of {rule} goes from {from} to {to}.")));
    }
    for key in keys(before, after).filter(|key| !["version", "suppress", "severity"].contains(key)) {
        let mut edits = Vec::new();
        compare(&ValuePath(vec![key.to_owned()]), &before[key], &after[key], &mut edits);
        lines.extend((!edits.is_empty()).then(|| format!("The config {}.", text::short_list(edits, 4))));
    }
    let still_named = head.named_files().into_iter().filter(|file| base.named_files().contains(file));
    let edited = still_named.filter(|file| !has_same_content(&base.folder.join(file), &head.folder.join(file)));
    lines.extend(edited.map(|file| format!("{file}, which the config reads, is changed.")));
    lines
}

/// Whether the head's config could find less in a chart than the base's does.
pub fn edits_checks(base: &Config, head: &Config) -> bool {
    let (before, after) = (&base.content, &head.content);
    let mut keys = keys(before, after).filter(|key| !["version", "suppress", "release", "namespace"].contains(key));
    // Each side reads its own values files and generated roles, which are a part of the change.
    let mut files = ["/with", "/imageFiles", "/auditLogs", "/logs"].into_iter().flat_map(|key| before.texts(key));
    keys.any(|key| before[key] != after[key])
        || files.any(|file| !has_same_content(&base.folder.join(file), &head.folder.join(file)))
}

fn keys<'a>(a: &'a Value, b: &'a Value) -> impl Iterator<Item = &'a str> {
    [a, b].into_iter().filter_map(Value::as_object).flat_map(|map| map.keys()).map(String::as_str).unique()
}

fn compare(path: &ValuePath, before: &Value, after: &Value, edits: &mut Vec<String>) {
    match (before, after) {
        _ if before == after => {}
        (Value::Null, _) => edits.push(format!("adds `{path}`")),
        (_, Value::Null) => edits.push(format!("removes `{path}`")),
        (Value::Object(old), Value::Object(new)) => {
            for key in keys(before, after) {
                // A state or variant with no values is written as null, so absence must differ from that.
                let [old, new] = [old, new].map(|map| map.get(key).map_or(&Value::Null, or_present));
                compare(&path.child(key), old, new, edits);
            }
        }
        _ => edits.push(format!("changes `{path}`")),
    }
}

fn or_present(value: &Value) -> &Value {
    if value.is_null() { &Value::Bool(true) } else { value }
}

fn suppression(entry: &Value) -> String {
    let fields = ["rule", "account", "object", "permission", "expires"];
    let given = fields.iter().filter_map(|field| Some(format!("{field} `{}`", entry[field].as_str()?))).join(", ");
    format!("{given}, because \"{}\"", entry["reason"].as_str().unwrap_or_default().trim())
}
