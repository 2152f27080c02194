//! A row of changes on top of the start, and what the templates' tests make of it.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use super::Start;
use crate::matrix::scan::{Atom, Knob, Test};
use crate::render::ValuePath;

/// The knobs that a variant changes, with their states.
pub type Row = BTreeMap<Knob, Value>;

pub fn is_subset(part: &Row, whole: &Row) -> bool {
    part.iter().all(|(knob, state)| whole.get(knob) == Some(state))
}

/// Judges tests by the row, as if it did not set `ignored`.
pub fn passes<'a>(start: &'a Start, row: &'a Row, ignored: Option<&'a Knob>) -> impl Fn(&Atom) -> bool + 'a {
    let collections: Vec<(&ValuePath, &Value)> = (row.iter())
        .filter(|(knob, state)| (state.is_array() || state.is_object()) && Some(*knob) != ignored)
        .filter_map(|(knob, state)| Some((knob.path()?, state)))
        .collect();
    move |atom @ Atom { knob, test, at_start }| {
        let is_below = |set: &ValuePath| knob.path().is_some_and(|above| set.0.starts_with(&above.0));
        match (row.range(knob..).find(|(set, _)| Some(*set) != ignored), test) {
            (Some((set, state)), _) if set == knob => return test.passes(state),
            // Setting a key makes the maps above it non-empty.
            (Some((Knob::Value(set), _)), Test::Truthy | Test::Equals(Value::Null)) if is_below(set) => {
                return *test == Test::Truthy;
            }
            _ => {}
        }
        let within =
            |(set, state): &(&ValuePath, &'a Value)| Some(inside(state, knob.path()?.0.strip_prefix(&set.0[..])?));
        match collections.iter().rev().find_map(within) {
            Some(state) => test.passes(state),
            None => *at_start.get_or_init(|| start.passes(atom)),
        }
    }
}

/// What lies under these keys. Any item is the first.
pub fn inside<'a>(value: &'a Value, keys: &[String]) -> &'a Value {
    keys.iter().fold(value, |outer, key| match (outer, key.as_str()) {
        (Value::Object(map), ValuePath::ITEM) => map.values().next().unwrap_or(&Value::Null),
        (_, ValuePath::ITEM) => &outer[0],
        (_, key) => &outer[key],
    })
}

/// Sets what [`inside`] gets, and makes the maps and lists on the way.
pub fn put(value: &mut Value, keys: &[String], state: &Value) {
    let Some((key, rest)) = keys.split_first() else { return value.clone_from(state) };
    let is_item = key == ValuePath::ITEM;
    match value {
        Value::Object(map) if is_item && !map.is_empty() => {
            map.values_mut().take(1).for_each(|it| put(it, rest, state))
        }
        Value::Array(items) if is_item && !items.is_empty() => put(&mut items[0], rest, state),
        Value::Object(map) if !is_item => put(map.entry(key).or_insert(Value::Null), rest, state),
        _ => {
            *value = if is_item { json!([null]) } else { json!({}) };
            put(value, keys, state);
        }
    }
}
