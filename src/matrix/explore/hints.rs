//! What a chart says of a value outside its templates: in its schema, its comments and its `ci/` files.

use std::collections::HashMap;
use std::sync::LazyLock;

use itertools::Itertools;
use regex::Regex;
use serde_json::Value;

use crate::manifest::{Json, pointer_token, yaml};
use crate::render::{Chart, ValuePath, ValuesFile};
use crate::text;

/// Bounds the search through a schema, which may refer to itself.
const MOST_BRANCHES: usize = 32;

/// "a, b or c", "`a` | `b`", "[a/b]".
static ALTERNATIVES: LazyLock<Regex> = LazyLock::new(|| {
    text::pattern(r#"["'`]?[\w-]+["'`]?(?:\s*(?:,\s*(?:or|and)\s|[,|/]|\sor\s)\s*["'`]?[\w-]+["'`]?)+"#)
});
static WORD: LazyLock<Regex> = LazyLock::new(|| text::pattern(r"[\w-]+"));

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
            let steps = keys.iter().map(|key| format!("/properties/{}", pointer_token(key)));
            for step in steps.chain(of_items.then(|| "/items".to_owned())) {
                let below = here.iter().filter_map(|schema| schema.pointer(&step));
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

    pub fn has_pattern(&self, path: &ValuePath) -> bool {
        self.schemas(path, false).iter().any(|schema| schema.get("pattern").is_some())
    }

    pub fn is_url(&self, path: &ValuePath) -> bool {
        self.schemas(path, false).iter().any(|schema| schema["format"] == "uri")
    }

    /// What the `ci/` files set it to.
    pub fn samples(&self, path: &ValuePath) -> impl Iterator<Item = &Value> {
        self.ci_files.iter().filter_map(|file| path.get(&file.values)).filter(|value| !value.is_null())
    }

    /// The words that its comment in values.yaml offers beside a known one, as in "either cluster or namespace".
    pub fn alternatives(&self, path: &ValuePath, known: &[Value]) -> Vec<Value> {
        let comment = |(unit, keys): (&UnitHints, &[String])| {
            let pointer = keys.iter().map(|key| format!("/{}", pointer_token(key))).join("");
            let (own, above) = unit.values_lines.get(..*unit.line_of_pointer.get(&pointer)?)?.split_last()?;
            let block = above.iter().rev().take_while(|line| line.trim_start().starts_with('#'));
            Some(block.chain([own]).filter_map(|line| line.split_once('#')).map(|(_, words)| words).join(". "))
        };
        let comments =
            self.within(path).filter_map(comment).join(". ").replace(" or a ", " or ").replace(" or an ", " or ");
        let lists = ALTERNATIVES.find_iter(&comments).map(|list| {
            let words = WORD.find_iter(list.as_str()).map(|word| word.as_str());
            words.filter(|word| !matches!(*word, "or" | "and")).map(Value::from).collect_vec()
        });
        lists.filter(|words| words.iter().any(|word| known.contains(word))).flatten().collect()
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
