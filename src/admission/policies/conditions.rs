//! Kyverno's `preconditions` and `deny.conditions`, where they ask about the request alone.

use serde_json::Value;

use super::scope::matches;
use super::{AdmissionRequest, Scope};
use crate::manifest::Json;

/// A list of conditions, or a map with `any` and `all`. With none, it always holds.
pub(super) fn scope(conditions: &Value) -> Scope<'_> {
    let each = |pointer| conditions.items(pointer).iter().map(Scope::Condition).collect::<Vec<_>>();
    let alternatives = Some(each("/any")).filter(|any| !any.is_empty()).map(Scope::Any);
    Scope::All(each("").into_iter().chain(each("/all")).chain(alternatives).collect())
}

pub(super) fn holds(condition: &Value, request: &AdmissionRequest) -> Option<bool> {
    let (keys, values) = (resolve(&condition["key"], request)?, resolve(&condition["value"], request)?);
    let mut listed = keys.iter().map(|key| values.iter().any(|value| matches(value, key)));
    match condition.text("/operator")?.to_lowercase().as_str() {
        "equals" | "equal" | "in" | "allin" => Some(listed.all(|is_listed| is_listed)),
        "notequals" | "notequal" | "notin" | "anynotin" => Some(listed.any(|is_listed| !is_listed)),
        "anyin" => Some(listed.any(|is_listed| is_listed)),
        "allnotin" => Some(listed.all(|is_listed| !is_listed)),
        _ => None,
    }
}

/// The strings that an operand stands for.
fn resolve(operand: &Value, request: &AdmissionRequest) -> Option<Vec<String>> {
    match operand {
        Value::Array(items) => {
            Some(items.iter().map(|item| resolve(item, request)).collect::<Option<Vec<_>>>()?.concat())
        }
        Value::String(text) if text.contains("{{") => {
            let variable = text.trim().strip_prefix("{{")?.strip_suffix("}}")?;
            // What follows `||` is for background scans, which have no request.
            let value = request.lookup(variable.split("||").next()?.trim())?;
            Some(value.as_str().into_iter().chain(value.texts("")).map(str::to_owned).collect())
        }
        Value::String(text) => Some(vec![text.clone()]),
        Value::Bool(_) | Value::Number(_) => Some(vec![operand.to_string()]),
        Value::Null | Value::Object(_) => None,
    }
}
