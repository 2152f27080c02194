//! The values schema, as Helm gets it and as we check explored values against it.

use std::sync::LazyLock;

use boon::{Compiler, Draft, SchemaIndex, Schemas, SchemeUrlLoader};
use itertools::Itertools;
use regex::Regex;
use serde_json::{Value, json};

use super::values::merge;
use super::{Chart, ValuePath, Values};
use crate::text::pattern;

static BUILT_IN_DRAFT: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"^https?://json-schema\.org/(draft-0[467]/|draft/2019-09/|draft/2020-12/)?schema#?$"));

/// The schemas of a chart and its subcharts.
pub struct Validator {
    schemas: Schemas,
    /// By the index of the unit. None for a schema that does not compile.
    by_unit: Vec<(usize, Option<SchemaIndex>)>,
}

impl Validator {
    pub fn of(chart: &Chart) -> Self {
        let (mut compiler, mut schemas, mut by_unit) = (Compiler::new(), Schemas::new(), Vec::new());
        // The default loader reads files.
        compiler.use_loader(Box::new(SchemeUrlLoader::new()));
        compiler.set_default_draft(Draft::V2020_12);
        for (index, unit) in chart.units.iter().enumerate() {
            let Some(written) = chart.files.text(&format!("{}values.schema.json", unit.folder)) else { continue };
            let name = format!("chart://{index}/values.schema.json");
            let added = compiler.add_resource(&name, without_urls(&written));
            by_unit.push((index, added.ok().and_then(|()| compiler.compile(&name, &mut schemas).ok())));
        }
        Self { schemas, by_unit }
    }

    /// Why Helm may refuse these values, in the form in which it would say so.
    pub fn complaint(&self, chart: &Chart, values: &Values) -> Option<String> {
        let at = |path: &ValuePath| {
            let mut merged = json!({});
            values.0.iter().filter_map(|layer| path.get(layer)).for_each(|part| merge(&mut merged, part));
            merged
        };
        let all = self.by_unit.iter().map(|(index, schema)| (&chart.units[*index], schema));
        all.filter(|(unit, _)| unit.is_on(values)).find_map(|(unit, schema)| {
            let Some(schema) = schema else { return Some("the values schema does not compile".to_owned()) };
            let mut own = at(&unit.scope);
            if !unit.scope.0.is_empty() {
                merge(&mut own, &json!({"global": at(&ValuePath::parse("global"))}));
            }
            let words = self.schemas.validate(&own, *schema).err()?.to_string();
            // A subchart's schema names its values from its own root.
            Some(words.replace("at '", &format!("at '{}", unit.scope.0.iter().map(|key| format!("/{key}")).join(""))))
        })
    }
}

pub fn without_urls(written: &str) -> Value {
    // What we cannot read, we cannot clear of URLs, so Helm gets an empty schema instead.
    let mut schema = serde_json::from_str(written).unwrap_or(json!({}));
    drop_remote_references(&mut schema);
    schema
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
