//! What goes on top of a chart's defaults: a variant's values, and then the user's.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use std::sync::{Arc, LazyLock};

use itertools::Itertools;
use regex::Regex;
use serde_json::Value;

use super::ValuePath;
use super::values::{escape, merge};
use crate::error::{Failure, Result};
use crate::text;

static SECRET_KEY: LazyLock<Regex> =
    LazyLock::new(|| text::pattern(r"(?i)passw|passphrase|token|secret|credential|private|key\b|dsn|auth\b|ur[li]\b"));
static ASSIGNMENT: LazyLock<Regex> =
    LazyLock::new(|| text::pattern(r"(?s)((?:\\.|[^=,\\])+)=(\{(?:\\.|[^}\\])*\}|(?:\\.|[^,\\])*)"));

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
    /// The release namespace, in place of the audit's.
    pub namespace: Option<String>,
    /// Renders the second revision of the release, and not its install.
    pub is_upgrade: bool,
    /// Every `lookup` finds a stand-in.
    pub lookups_found: bool,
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
        rest.namespace.take_if(|_| self.namespace == other.namespace);
        rest.is_upgrade &= !other.is_upgrade;
        rest.lookups_found &= !other.lookups_found;
        rest
    }

    /// The number of values that it sets, where a file counts as one more than those in it.
    pub fn size(&self) -> usize {
        let in_files: usize = self.files.iter().map(|file| ValuePath::leaves(&file.values).len() + 1).sum();
        let switches = [self.kube_version.is_some(), self.namespace.is_some(), self.is_upgrade, self.lookups_found];
        let apis = self.api_versions.len() + self.absent_api_versions.len();
        in_files + self.sets.len() + apis + switches.into_iter().filter(|is_set| *is_set).count()
    }

    pub(super) fn nested(sets: &BTreeMap<ValuePath, Value>) -> Value {
        let mut root = Value::Object(serde_json::Map::new());
        sets.iter().for_each(|(path, value)| merge(&mut root, &path.nest(value.clone())));
        root
    }

    /// Helm flags that do the same, for a report. Text under a key that looks secret is masked.
    pub fn args(&self) -> Vec<String> {
        let files = self.files.iter().map(|file| ["-f".to_owned(), file.label.clone()]);
        let sets = self.sets.iter().map(|(path, value)| set_flag(path, &masked(path.last(), value)));
        let versions = self.api_versions.iter().map(|version| ["--api-versions".to_owned(), version.clone()]);
        files.chain(sets).chain(versions).chain(self.cluster_args()).flatten().collect()
    }

    /// The flags of helm-rbac for what is not a value.
    fn cluster_args(&self) -> impl Iterator<Item = [String; 2]> {
        let absent = self.absent_api_versions.iter().map(|version| ("--absent-api-versions", Some(version.as_str())));
        let others = [
            ("--kube-version", self.kube_version.as_deref()),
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

impl ValuePath {
    pub fn looks_secret(&self) -> bool {
        SECRET_KEY.is_match(self.last())
    }
}

fn masked(key: &str, value: &Value) -> Value {
    match value {
        Value::String(text) if !text.is_empty() && SECRET_KEY.is_match(key) => "REDACTED".into(),
        // A shorter number is a count or a time.
        Value::Number(number) if number.to_string().len() > 5 && SECRET_KEY.is_match(key) => "REDACTED".into(),
        Value::Array(items) => items.iter().map(|item| masked(key, item)).collect(),
        Value::Object(map) => {
            // In an `env` item, the name says what the value is.
            let name = map.get("name").and_then(Value::as_str).unwrap_or_default();
            Value::Object(
                map.iter().map(|(k, v)| (k.clone(), masked(if k == "value" { name } else { k }, v))).collect(),
            )
        }
        other => other.clone(),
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
fn scalar(written: &str) -> Value {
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

/// The values flags of the command line. Helm gets them as typed; we read them only to know what they set.
#[derive(Clone, Debug, Default)]
pub struct UserValues {
    pub files: Vec<ValuesFile>,
    pub(super) flags: Vec<(String, String)>,
    pub sets: BTreeMap<ValuePath, Value>,
}

impl UserValues {
    /// Adds one flag. Call it in Helm's order of precedence: `--set-json`, `--set`, `--set-string`, `--set-file`.
    pub fn add_flag(&mut self, flag: &str, assignments: &str) {
        self.flags.push((flag.to_owned(), assignments.to_owned()));
        if flag == "--set-json" {
            return self.add_json(assignments);
        }
        for found in ASSIGNMENT.captures_iter(assignments) {
            let typed = |written: &str| if flag == "--set" { scalar(written) } else { written.into() };
            let value = match found[2].strip_prefix('{').and_then(|list| list.strip_suffix('}')) {
                Some(list) => list.split(',').map(typed).collect(),
                None => typed(&found[2].replace('\\', "")),
            };
            self.insert(&found[1], value);
        }
    }

    fn add_json(&mut self, mut rest: &str) {
        if let Ok(whole) = serde_json::from_str::<Value>(rest) {
            return self.sets.extend(ValuePath::leaves(&whole).into_iter().map(|(path, value)| (path, value.clone())));
        }
        while let Some((key, after)) = rest.split_once('=') {
            let mut stream = serde_json::Deserializer::from_str(after).into_iter::<Value>();
            let Some(Ok(value)) = stream.next() else { return };
            self.insert(key, value);
            rest = after[stream.byte_offset()..].trim_start_matches(',');
        }
    }

    fn insert(&mut self, key: &str, value: Value) {
        match key.split_once('[') {
            Some((list, _)) => self.sets.insert(ValuePath::parse(list), Value::Array(vec![value])),
            None => self.sets.insert(ValuePath::parse(key), value),
        };
    }

    /// The flags for a report, masked as a variant's are.
    pub fn args(&self) -> Vec<String> {
        let mut args = Overlay { files: self.files.clone(), ..Overlay::default() }.args();
        for (flag, assignments) in &self.flags {
            let mask = |found: &regex::Captures| {
                let is_secret =
                    SECRET_KEY.is_match(&found[1]) && flag != "--set-file" && !scalar(&found[2]).is_boolean();
                if is_secret { format!("{}=REDACTED", &found[1]) } else { found[0].to_owned() }
            };
            // A secret can sit at any depth of JSON, or in a list item whose name is in another assignment.
            let is_nested =
                (flag == "--set-json" && SECRET_KEY.is_match(assignments)) || assignments.contains("].value=");
            args.extend([
                flag.clone(),
                if is_nested { "REDACTED".to_owned() } else { ASSIGNMENT.replace_all(assignments, mask).into_owned() },
            ]);
        }
        args
    }

    /// The overlay without the files that these values override whole, so that equal renders are seen to be equal.
    pub fn remainder_of(&self, overlay: &Overlay) -> Overlay {
        let own: BTreeSet<ValuePath> =
            if overlay.files.is_empty() { BTreeSet::new() } else { self.paths().into_iter().collect() };
        let mut rest = overlay.clone();
        rest.files.retain(|file| ValuePath::leaves(&file.values).iter().any(|(path, _)| !own.contains(path)));
        rest
    }

    /// Every path that the user has set.
    pub fn paths(&self) -> Vec<ValuePath> {
        let in_files = self.files.iter().flat_map(|file| ValuePath::leaves(&file.values));
        let in_files = in_files.filter(|(_, value)| !value.is_object()).map(|(path, _)| path);
        in_files.chain(self.sets.keys().cloned()).collect()
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn reads_set_flags_as_helm_does() {
        let mut user = UserValues::default();
        user.add_flag("--set-json", r#"j={"a":[1,2]},k=true"#);
        user.add_flag("--set", r"a.b=false,list={x,1},dotted\.key=1\,2,zip=01");
        let expected = json!({"a": {"b": false}, "dotted.key": "1,2", "j": {"a": [1, 2]}, "k": true, "list": ["x", 1], "zip": "01"});
        assert_eq!(Overlay::nested(&user.sets), expected);
    }

    #[test]
    fn args_keep_types_and_mask_secrets() {
        let sets = [("a", json!("true")), ("b", json!("x,y")), ("db.password", json!("hunter2"))];
        let overlay =
            Overlay { sets: sets.map(|(path, value)| (ValuePath::parse(path), value)).into(), ..Overlay::default() };
        assert_eq!(overlay.args(), ["--set-string", "a=true", "--set", r"b=x\,y", "--set", "db.password=REDACTED"]);
    }
}
