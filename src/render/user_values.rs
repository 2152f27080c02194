//! The values flags of the command line. Helm gets them as typed; we read them only to know what they set.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use std::sync::LazyLock;

use regex::Regex;
use serde_json::Value;

use super::overlay::scalar;
use super::{Overlay, REDACTED, ValuePath, ValueText, ValuesFile};
use crate::text;

static ASSIGNMENT: LazyLock<Regex> =
    LazyLock::new(|| text::pattern(r"(?s)((?:\\.|[^=,\\])+)=(\{(?:\\.|[^}\\])*\}|(?:\\.|[^,\\])*)"));
static ESCAPE: LazyLock<Regex> = LazyLock::new(|| text::pattern(r"(?s)\\(.)"));

#[derive(Clone, Debug, Default)]
pub struct UserValues {
    pub files: Vec<ValuesFile>,
    pub(super) flags: Vec<(String, String)>,
    pub sets: BTreeMap<ValuePath, Value>,
    assignments: Vec<Assignment>,
}

/// One `key=value` of a flag.
#[derive(Clone, Debug)]
struct Assignment {
    flag: String,
    key: String,
    typed: String,
    value: Value,
}

impl UserValues {
    /// Adds one flag. Call it in Helm's order of precedence: `--set-json`, `--set`, `--set-string`, `--set-file`.
    pub fn add_flag(&mut self, flag: &str, assignments: &str) {
        self.flags.push((flag.to_owned(), assignments.to_owned()));
        if flag == "--set-json" {
            return self.add_json(assignments);
        }
        let read = |typed: &str| {
            let unescaped = ESCAPE.replace_all(typed, "$1");
            if flag == "--set" { scalar(&unescaped) } else { unescaped.into() }
        };
        for found in ASSIGNMENT.captures_iter(assignments) {
            let list = found[2].strip_prefix('{').and_then(|list| list.strip_suffix('}'));
            let value = list.map_or_else(|| read(&found[2]), |list| list.split(',').map(read).collect());
            self.insert(flag, &found[1], &found[2], value);
        }
    }

    fn add_json(&mut self, mut rest: &str) {
        if let Ok(whole) = serde_json::from_str::<Value>(rest) {
            for (path, value) in ValuePath::leaves(&whole) {
                self.insert("--set-json", &path.to_string(), &value.to_string(), value.clone());
            }
            return;
        }
        while let Some((key, after)) = rest.split_once('=') {
            let mut stream = serde_json::Deserializer::from_str(after).into_iter::<Value>();
            let Some(Ok(value)) = stream.next() else { return };
            self.insert("--set-json", key, &value.to_string(), value);
            rest = after[stream.byte_offset()..].trim_start_matches(',');
        }
    }

    fn insert(&mut self, flag: &str, key: &str, typed: &str, value: Value) {
        match key.split_once('[') {
            Some((list, _)) => self.sets.insert(ValuePath::parse(list), Value::Array(vec![value.clone()])),
            None => self.sets.insert(ValuePath::parse(key), value.clone()),
        };
        self.assignments.push(Assignment { flag: flag.into(), key: key.into(), typed: typed.into(), value });
    }

    /// Each text of the files and flags. For `--set-file` that is the path, and what the file holds.
    pub fn texts(&self) -> Vec<ValueText> {
        let mut texts = Overlay { files: self.files.clone(), ..Overlay::default() }.texts();
        for Assignment { flag, key, typed, value } in &self.assignments {
            let key = ValuePath::parse(key);
            texts.extend(ValueText::all_in(key.last(), value));
            let file = Some(Path::new(typed)).filter(|file| flag == "--set-file" && file.is_file());
            let content = file.and_then(|file| text::read_text(file).ok()).unwrap_or_default();
            texts.extend(ValueText::all_in(key.last(), &content.into()));
        }
        texts
    }

    /// The flags for a report, with each value passed through `redact`.
    pub fn args(&self, redact: impl Fn(&Value) -> Value) -> Vec<String> {
        let mut args = Overlay { files: self.files.clone(), ..Overlay::default() }.args();
        for Assignment { flag, key, typed, value } in &self.assignments {
            let shown = match redact(value) {
                same if same == *value || flag == "--set-file" => typed.clone(),
                masked if flag == "--set-json" => masked.to_string(),
                Value::Array(_) => format!("{{{REDACTED}}}"),
                _ => REDACTED.to_owned(),
            };
            args.extend([flag.clone(), format!("{key}={shown}")]);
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
}
