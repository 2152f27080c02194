//! What goes on top of a chart's defaults: a variant's values, and then the user's.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use std::sync::Arc;

use itertools::Itertools;
use serde_json::Value;

use super::ValuePath;
use super::values::{escape, merge};
use crate::error::{Failure, Result};
use crate::text;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct ValuesFile {
    pub label: String,
    pub content: Arc<str>,
    pub values: Arc<Value>,
}

impl ValuesFile {
    pub fn new(label: String, content: String) -> Result<Self> {
        let values = Self::parse(&label, &content)?;
        if !values.is_object() && !values.is_null() {
            return Err(Failure::new(format!("{label} is not a map of values"), "write `key: value` lines"));
        }
        Ok(Self { label, values: Arc::new(values), content: content.into() })
    }

    pub fn read(path: &Path) -> Result<Self> {
        Self::new(text::display_path(path), text::read_text(path)?)
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Overlay {
    pub files: Vec<ValuesFile>,
    pub sets: BTreeMap<ValuePath, Value>,
    pub api_versions: BTreeSet<String>,
    /// APIs that the cluster lacks. A `group/version` takes its kinds along.
    pub absent_api_versions: BTreeSet<String>,
    /// In place of the audit's.
    pub kube_version: Option<String>,
    /// The release's name, in place of the audit's.
    pub release: Option<String>,
    /// The release namespace, in place of the audit's.
    pub namespace: Option<String>,
    /// Renders the second revision of the release, and not its install.
    pub is_upgrade: bool,
    /// Every `lookup` finds a stand-in.
    pub lookups_found: bool,
    /// For rendered manifests, the names of the files and folders that belong to other deployments.
    pub left_out: BTreeSet<String>,
    /// Values that override even the user's, to ask what a render would be without them.
    pub forced: BTreeMap<ValuePath, Value>,
}

impl Overlay {
    /// This overlay with `over` on top.
    pub fn with(&self, over: &Self) -> Self {
        let mut merged = self.clone();
        let in_files = |path: &ValuePath| over.files.iter().any(|file| path.get(&file.values).is_some());
        merged.sets.retain(|path, _| !in_files(path) && !over.sets.keys().any(|other| other.overlaps(path)));
        merged.sets.extend(over.sets.clone());
        merged.files.extend(over.files.iter().cloned());
        merged.api_versions = &(&self.api_versions - &over.absent_api_versions) | &over.api_versions;
        merged.absent_api_versions = &(&self.absent_api_versions - &over.api_versions) | &over.absent_api_versions;
        merged.kube_version = over.kube_version.clone().or(merged.kube_version);
        merged.release = over.release.clone().or(merged.release);
        merged.namespace = over.namespace.clone().or(merged.namespace);
        merged.is_upgrade |= over.is_upgrade;
        merged.lookups_found |= over.lookups_found;
        merged.forced.extend(over.forced.clone());
        merged
    }

    /// What this overlay has beyond `other`.
    pub fn without(&self, other: &Self) -> Self {
        let mut rest = self.clone();
        rest.files.retain(|file| !other.files.contains(file));
        rest.sets.retain(|path, value| other.sets.get(path) != Some(value));
        rest.api_versions.retain(|version| !other.api_versions.contains(version));
        rest.absent_api_versions.retain(|version| !other.absent_api_versions.contains(version));
        rest.kube_version.take_if(|_| self.kube_version == other.kube_version);
        rest.release.take_if(|_| self.release == other.release);
        rest.namespace.take_if(|_| self.namespace == other.namespace);
        rest.is_upgrade &= !other.is_upgrade;
        rest.lookups_found &= !other.lookups_found;
        rest
    }

    /// Whether a release can go from one to the other by a change of values.
    pub fn is_same_installation(&self, other: &Self) -> bool {
        self.cluster_args().eq(other.cluster_args()) && self.left_out == other.left_out
    }

    /// The number of values that it sets, where a file counts as one more than those in it.
    pub fn size(&self) -> usize {
        let in_files: usize = self.files.iter().map(|file| ValuePath::leaves(&file.values).len() + 1).sum();
        in_files + self.sets.len() + self.api_versions.len() + self.cluster_args().count()
    }

    pub(super) fn nested(sets: &BTreeMap<ValuePath, Value>) -> Value {
        let mut root = Value::Object(serde_json::Map::new());
        sets.iter().for_each(|(path, value)| merge(&mut root, &path.nest(value.clone())));
        root
    }

    /// Helm flags that do the same. They may hold secrets, so a report takes them from `Survey::redacted`.
    pub fn args(&self) -> Vec<String> {
        let files = self.files.iter().map(|file| ["-f".to_owned(), file.label.clone()]);
        let sets = self.sets.iter().map(|(path, value)| set_flag(path, value));
        let versions = self.api_versions.iter().map(|version| ["--api-versions".to_owned(), version.clone()]);
        files.chain(sets).chain(versions).chain(self.cluster_args()).flatten().collect()
    }

    /// The flags of helm-rbac for what is not a value.
    fn cluster_args(&self) -> impl Iterator<Item = [String; 2]> {
        let absent = self.absent_api_versions.iter().map(|version| ("--absent-api-versions", Some(version.as_str())));
        let others = [
            ("--kube-version", self.kube_version.as_deref()),
            ("--release", self.release.as_deref()),
            ("--namespace", self.namespace.as_deref()),
            ("--assume", self.is_upgrade.then_some("upgrade")),
            ("--assume", self.lookups_found.then_some("lookups-found")),
        ];
        absent.chain(others).filter_map(|(flag, value)| Some([flag.to_owned(), value?.to_owned()]))
    }

    /// Each argument in a form that is clear without its flag: "gpu.enabled=true", "Kubernetes 1.30.0".
    pub fn settings(&self) -> Vec<String> {
        let words = |(flag, value): (String, String)| match &*flag {
            "--absent-api-versions" => format!("no {value}"),
            "--kube-version" => format!("Kubernetes {value}"),
            "--release" => format!("release name {value}"),
            "--namespace" => format!("release namespace {value}"),
            _ => value,
        };
        self.args().into_iter().tuples().map(words).collect()
    }

    /// The arguments without their flags: "gpu.enabled=true, gpu.vendor=amd".
    pub fn summary(&self) -> String {
        self.settings().join(", ")
    }
}

pub(super) fn set_flag(path: &ValuePath, value: &Value) -> [String; 2] {
    let (flag, written) = match value {
        Value::String(text) => {
            let reads_as_text = scalar(text).is_string();
            (if reads_as_text { "--set" } else { "--set-string" }, escape(text, &[',', '\\', '{']))
        }
        Value::Array(_) | Value::Object(_) => ("--set-json", value.to_string()),
        Value::Number(number) if number.is_f64() => ("--set-json", value.to_string()),
        _ => ("--set", value.to_string()),
    };
    [flag.to_owned(), format!("{path}={written}")]
}

/// The type that `--set` gives a value.
pub(super) fn scalar(written: &str) -> Value {
    match written.to_lowercase().as_str() {
        "true" => true.into(),
        "false" => false.into(),
        "null" => Value::Null,
        digits if digits == "0" || !digits.starts_with('0') => {
            digits.parse::<i64>().map_or(written.into(), Value::from)
        }
        _ => written.into(),
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn args_keep_types() {
        let sets = [("a", json!("true")), ("b", json!("x,y"))];
        let overlay =
            Overlay { sets: sets.map(|(path, value)| (ValuePath::parse(path), value)).into(), ..Overlay::default() };
        assert_eq!(overlay.args(), ["--set-string", "a=true", "--set", r"b=x\,y"]);
    }
}
