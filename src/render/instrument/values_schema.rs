//! The values schema that Helm gets.

use std::sync::LazyLock;

use regex::Regex;
use serde_json::{Value, json};

use crate::text::pattern;

static BUILT_IN_DRAFT: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"^https?://json-schema\.org/(draft-0[467]/|draft/2019-09/|draft/2020-12/)?schema#?$"));

pub fn without_urls(written: &str) -> String {
    // What we cannot read, we cannot clear of URLs, so Helm gets an empty schema instead.
    let mut schema = serde_json::from_str(written).unwrap_or(json!({}));
    drop_remote_references(&mut schema);
    schema.to_string()
}

/// Helm fetches the URLs that a values schema refers to, and a chart must not make us open one.
fn drop_remote_references(schema: &mut Value) {
    match schema {
        Value::Object(map) => {
            map.retain(|key, value| match (key.as_str(), value.as_str()) {
                ("$ref" | "$dynamicRef" | "$recursiveRef", Some(target)) => target.starts_with('#'),
                ("$schema", Some(draft)) => BUILT_IN_DRAFT.is_match(draft),
                _ => true,
            });
            map.values_mut().for_each(drop_remote_references);
        }
        Value::Array(items) => items.iter_mut().for_each(drop_remote_references),
        _ => {}
    }
}
