//! Values that leave RBAC or an account to the chart's user.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use regex::Regex;
use serde_json::Value;

use crate::manifest::{Json, yaml};
use crate::render::{ValuePath, Values};
use crate::text;

static PATTERNS: LazyLock<[Regex; 5]> = LazyLock::new(|| {
    let facts = yaml::parse(include_str!("../../data/user-managed.yaml")).expect("data/user-managed.yaml is valid");
    ["/switches", "/existing", "/possible", "/possibleIfChosen", "/scope"]
        .map(|list| text::pattern(&format!("(?i){}", facts.texts(list).collect::<Vec<_>>().join("|"))))
});

/// The value with which the chart would do the job itself, if this one leaves it to the user.
pub fn undone(path: &ValuePath, value: &Value) -> Option<Value> {
    let [switches, existing, ..] = &*PATTERNS;
    let matches = |pattern: &Regex| pattern.is_match(&path.0.join("."));
    match value {
        Value::Bool(false) => (matches(switches) && !matches(existing)).then_some(true.into()),
        Value::Bool(true) => matches(existing).then_some(false.into()),
        Value::String(name) if !name.is_empty() => matches(existing).then(|| "".into()),
        _ => None,
    }
}

/// The same for a value whose name is only a hint, so that what it removes must decide. `is_chosen` says that it is not
/// the chart's default.
pub fn may_be_undone(path: &ValuePath, value: &Value, is_chosen: bool) -> Option<Value> {
    let [_, _, possible, if_chosen, _] = &*PATTERNS;
    let matches = |pattern: &Regex| pattern.is_match(&path.0.join("."));
    (*value == false && (matches(possible) || (is_chosen && matches(if_chosen)))).then_some(true.into())
}

/// Whether a value says where a program looks, or where it is granted.
pub fn is_about_scope(path: &ValuePath) -> bool {
    let [.., scope] = &*PATTERNS;
    scope.is_match(&path.0.join("."))
}

/// Each value in force that leaves something to the user, with the value that takes it back.
pub fn all_undone(values: &Values) -> BTreeMap<ValuePath, Value> {
    values.leaves().into_iter().filter_map(|(path, value)| Some((path.clone(), undone(&path, value)?))).collect()
}
