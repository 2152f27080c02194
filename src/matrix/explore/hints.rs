//! What a chart says of a value outside its templates: in its schema, its comments and its `ci/` files.

use std::collections::HashMap;

use itertools::Itertools;
use regex::Regex;
use serde_json::Value;

use super::comments::Comments;
use crate::manifest::{Json, pointer_token, yaml};
use crate::render::{Chart, ValuePath, Values, ValuesFile};

/// Bounds the search through a schema, which may refer to itself.
const MOST_BRANCHES: usize = 32;

struct UnitHints {
    scope: ValuePath,
    schema: Value,
    values_lines: Vec<String>,
    line_of_pointer: HashMap<String, usize>,
}

pub struct Hints {
    units: Vec<UnitHints>,
    ci_files: Vec<ValuesFile>,
}

impl Hints {
    pub fn of(chart: &Chart) -> Self {
        let of_unit = |unit: &crate::render::Unit| {
            let values = chart.values_text(unit);
            UnitHints {
                scope: unit.scope.clone(),
                schema: chart.schema(unit).unwrap_or_default(),
                values_lines: values.lines().map(str::to_owned).collect(),
                line_of_pointer: yaml::lines(&values),
            }
        };
        let ci_files = chart.ci_values().unwrap_or_default().into_iter().map(|(_, file)| file).collect();
        Self { units: chart.units.iter().map(of_unit).collect(), ci_files }
    }

    fn within<'a>(&self, path: &'a ValuePath) -> impl Iterator<Item = (&UnitHints, &'a [String])> {
        self.units.iter().filter_map(|unit| Some((unit, path.0.strip_prefix(&unit.scope.0[..])?)))
    }

    /// The schemas that describe a value, or with `of_items` the items of a list.
    fn schemas(&self, path: &ValuePath, of_items: bool) -> Vec<&Value> {
        let mut found = Vec::new();
        for (unit, keys) in self.within(path) {
            let mut here = branches(&unit.schema, &unit.schema);
            for key in keys.iter().map(String::as_str).chain(of_items.then_some(ValuePath::ITEM)) {
                let below = here.iter().filter_map(|schema| match key {
                    ValuePath::ITEM => schema.get("items").or(schema.get("additionalProperties")),
                    key => schema["properties"].get(key),
                });
                here = below.flat_map(|schema| branches(schema, &unit.schema)).take(MOST_BRANCHES).collect();
            }
            found.extend(here);
        }
        found
    }

    /// The values that the schema allows, if it lists them.
    pub fn listed(&self, path: &ValuePath, of_items: bool) -> Vec<Value> {
        let schemas = self.schemas(path, of_items);
        schemas
            .iter()
            .flat_map(|schema| schema.items("/enum").iter().chain(schema.get("const")))
            .unique()
            .cloned()
            .collect()
    }

    pub fn is_typed(&self, path: &ValuePath, name: &str) -> bool {
        self.schemas(path, false).iter().any(|schema| schema["type"].any_text(&|stated| stated == name))
    }

    pub fn required(&self, path: &ValuePath) -> Vec<&str> {
        self.schemas(path, false).into_iter().flat_map(|schema| schema.texts("/required")).collect()
    }

    /// The schema's own example or default.
    pub fn stated(&self, path: &ValuePath) -> Option<&Value> {
        let stated =
            self.schemas(path, false).into_iter().flat_map(|schema| [&schema["examples"][0], &schema["default"]]);
        stated.into_iter().find(|value| Values::is_truthy(value))
    }

    /// Whether the text has the form that the schema asks for. Of several patterns, one is enough.
    pub fn fits(&self, path: &ValuePath, text: &str) -> bool {
        let schemas = self.schemas(path, false);
        let mut patterns = schemas.iter().filter_map(|schema| Regex::new(schema.text("/pattern")?).ok()).peekable();
        patterns.peek().is_none() || patterns.any(|pattern| pattern.is_match(text))
    }

    /// The least whole number above 0 that the schema allows.
    pub fn least_number(&self, path: &ValuePath) -> u64 {
        let bounds = |schema: &Value| {
            [schema["minimum"].as_u64(), schema["exclusiveMinimum"].as_u64().map(|n| n.saturating_add(1))]
        };
        self.schemas(path, false).into_iter().flat_map(bounds).flatten().fold(1, u64::max)
    }

    pub fn is_url(&self, path: &ValuePath) -> bool {
        self.schemas(path, false).iter().any(|schema| schema["format"] == "uri")
    }

    /// What the `ci/` files set it to.
    pub fn samples(&self, path: &ValuePath) -> impl Iterator<Item = &Value> {
        self.ci_files.iter().filter_map(|file| path.get(&file.values)).filter(|value| !value.is_null())
    }

    /// The comments around it in each values.yaml that has it.
    pub fn comments(&self, path: &ValuePath) -> impl Iterator<Item = Comments<'_>> {
        self.within(path).filter_map(|(unit, keys)| {
            let pointer = keys.iter().map(|key| format!("/{}", pointer_token(key))).join("");
            Comments::around(&unit.values_lines, *unit.line_of_pointer.get(&pointer)?)
        })
    }
}

/// A schema, with those that it refers to or is made of.
fn branches<'a>(schema: &'a Value, root: &'a Value) -> Vec<&'a Value> {
    let (mut found, mut next) = (vec![schema], 0);
    while let Some(&schema) = found.get(next).filter(|_| found.len() < MOST_BRANCHES) {
        found.extend(schema.text("/$ref").and_then(|target| root.pointer(target.strip_prefix('#')?)));
        found.extend(["/anyOf", "/oneOf", "/allOf"].iter().flat_map(|list| schema.items(list)));
        next += 1;
    }
    found
}
