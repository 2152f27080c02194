//! Forgiving reads of an object's fields, so that one odd field cannot lose the rest.

use serde_json::Value;

/// Comparing so many keys costs less than hashing one.
const QUICKER_TO_SCAN: usize = 16;

pub trait Json {
    /// As `Value::pointer`, which allocates twice for each step.
    fn at(&self, pointer: &str) -> Option<&Value>;
    /// The string at a JSON pointer. Kubernetes treats an empty one as absent, and so does this.
    fn text(&self, pointer: &str) -> Option<&str>;
    fn flag(&self, pointer: &str) -> Option<bool>;
    /// The list at a JSON pointer; empty if there is none.
    fn items(&self, pointer: &str) -> &[Value];
    /// The strings of the list at a JSON pointer.
    fn texts(&self, pointer: &str) -> impl Iterator<Item = &str>;
    /// The entries of the map at a JSON pointer.
    fn entries(&self, pointer: &str) -> impl Iterator<Item = (&String, &Value)>;
    /// Every string inside this value.
    fn all_texts(&self) -> Vec<&str>;
    /// Whether `test` holds for any string inside this value.
    fn any_text(&self, test: &impl Fn(&str) -> bool) -> bool;
}

impl Json for Value {
    fn at(&self, pointer: &str) -> Option<&Value> {
        let Some(steps) = pointer.strip_prefix('/').filter(|steps| !steps.contains('~')) else {
            return self.pointer(pointer);
        };
        steps.split('/').try_fold(self, |value, step| match value {
            Value::Array(items) => items.get(step.parse::<usize>().ok()?),
            Value::Object(map) if map.len() <= QUICKER_TO_SCAN => map.iter().find(|it| it.0 == step).map(|it| it.1),
            other => other.get(step),
        })
    }

    fn text(&self, pointer: &str) -> Option<&str> {
        self.at(pointer)?.as_str().filter(|text| !text.is_empty())
    }

    fn flag(&self, pointer: &str) -> Option<bool> {
        self.at(pointer)?.as_bool()
    }

    fn items(&self, pointer: &str) -> &[Value] {
        self.at(pointer).and_then(Value::as_array).map_or(&[], Vec::as_slice)
    }

    fn texts(&self, pointer: &str) -> impl Iterator<Item = &str> {
        self.items(pointer).iter().filter_map(Value::as_str)
    }

    fn entries(&self, pointer: &str) -> impl Iterator<Item = (&String, &Value)> {
        self.at(pointer).and_then(Value::as_object).into_iter().flatten()
    }

    fn all_texts(&self) -> Vec<&str> {
        match self {
            Value::Array(items) => items.iter().flat_map(Self::all_texts).collect(),
            Value::Object(map) => map.values().flat_map(Self::all_texts).collect(),
            other => other.as_str().into_iter().collect(),
        }
    }

    fn any_text(&self, test: &impl Fn(&str) -> bool) -> bool {
        match self {
            Value::String(text) => test(text),
            Value::Array(items) => items.iter().any(|item| item.any_text(test)),
            Value::Object(map) => map.values().any(|item| item.any_text(test)),
            _ => false,
        }
    }
}

/// A map key as one step of a JSON pointer.
pub fn pointer_token(key: &str) -> String {
    key.replace('~', "~0").replace('/', "~1")
}
