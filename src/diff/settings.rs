//! The config on each side, and what differs between the two.

use std::path::{Path, PathBuf};

use itertools::Itertools;
use serde_json::Value;

use crate::error::Result;
use crate::input::revision::snapshot::{Snapshot, has_same_content, join};
use crate::input::{Config, Options};
use crate::manifest::Json;
use crate::render::ValuePath;
use crate::text;

/// The keys of the config that list files.
const FILE_KEYS: [&str; 6] = ["with", "imageFiles", "auditLogs", "logs", "appRoles", "valuesFiles"];

/// The options for the base: the files that describe the chart are those of the commit, if git tracks them.
pub fn options_at_base(options: &Options, snapshot: &mut Snapshot) -> Result<Options> {
    let mut at_base = |path: &PathBuf| {
        let Some(inside) = snapshot.inside(path) else { return Ok(Some(path.clone())) };
        let is_tracked = snapshot.commit.is_tracked_now(&inside)?;
        Ok(snapshot.extract(&inside)?.or_else(|| (!is_tracked).then(|| path.clone())))
    };
    let config = options.config.as_ref().map(&mut at_base).transpose()?.flatten();
    let roles = options.app_role.iter().map(|(account, file)| Ok(at_base(file)?.map(|file| (account.clone(), file))));
    Ok(Options { config, app_role: roles.flatten_ok().collect::<Result<_>>()?, ..options.clone() })
}

fn named_files(value: &Value) -> Vec<&str> {
    let of_field = |(key, field): (&'_ String, _)| -> Vec<&str> {
        match key.as_str() {
            "values" | "set" | "pin" => Vec::new(),
            key if FILE_KEYS.contains(&key) && Value::is_array(field) => Value::texts(field, "").collect(),
            _ => named_files(field),
        }
    };
    value.as_object().into_iter().flatten().flat_map(of_field).collect()
}

/// Copies the files that the base's config names. One that git does not hold is taken as it is now.
pub fn extract_files(config: &Config, snapshot: &mut Snapshot) -> Result<()> {
    let Ok(folder) = config.folder.strip_prefix(snapshot.scratch.path()).map(Path::to_owned) else { return Ok(()) };
    let folder = join("", &folder.to_string_lossy()).unwrap_or_default();
    for path in named_files(&config.content).into_iter().filter_map(|file| join(&folder, file)) {
        if snapshot.extract(&path)?.is_none() {
            snapshot.borrow(&snapshot.commit.root.join(&path), &path)?;
        }
    }
    Ok(())
}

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
    let still_named = named_files(after).into_iter().filter(|file| named_files(before).contains(file)).unique();
    let edited = still_named.filter(|file| !has_same_content(&base.folder.join(file), &head.folder.join(file)));
    lines.extend(edited.map(|file| format!("{file}, which the config reads, is changed.")));
    lines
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
