//! Reads Helm's complaint about a row, to blame a change or to supply what is lacking.

use std::sync::LazyLock;

use itertools::Itertools;
use regex::Regex;

use super::Row;
use super::model::Model;
use crate::matrix::scan::{Condition, Knob, Test};
use crate::render::{ValuePath, Values};
use crate::text::pattern;

static PLACE: LazyLock<Regex> = LazyLock::new(|| pattern(r"(templates/[^\s:()]+):(\d+)"));
/// Schema errors name a value as `at '/a/b'`, or in older Helms as `- a.b:`.
static IN_SCHEMA: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r"- (?:at '/?([^']*)'|\(root\)|([\w.-]+)): (?:missing propert\w+ ('.*')|(\w+) is required)?")
});
static DOTTED: LazyLock<Regex> = LazyLock::new(|| pattern(r"[A-Za-z][\w-]*(?:\.[\w-]+)*"));

pub struct Complaint<'a> {
    /// The conditions of the `fail` calls that it may come from.
    guards: Vec<&'a Condition>,
    /// The values that it names.
    named: Vec<Knob>,
}

impl<'a> Complaint<'a> {
    pub fn read(model: &'a Model, words: &str) -> Self {
        let places = PLACE.captures_iter(words).collect_vec();
        let is_named = |(file, line): (usize, usize)| {
            places.iter().any(|place| model.scan.files[file].ends_with(&place[1]) && place[2] == line.to_string())
        };
        let guards = model.scan.found.failures.iter().filter(|(_, spot)| is_named(*spot)).map(|(guard, _)| guard);
        let in_schema = IN_SCHEMA.captures_iter(words).flat_map(|found| {
            let at = found.get(1).or(found.get(2)).map_or("", |path| path.as_str());
            let at = ValuePath(at.split(['/', '.']).filter(|key| !key.is_empty()).map(str::to_owned).collect());
            match found.get(3).or(found.get(4)) {
                Some(keys) => keys.as_str().split(", ").map(|key| at.child(key.trim_matches('\''))).collect(),
                None => vec![at],
            }
        });
        let in_prose =
            DOTTED.find_iter(words).map(|word| ValuePath::parse(word.as_str().trim_start_matches("Values.")));
        let in_prose = in_prose.map(Knob::Value).filter(|knob| model.axes.by_knob.contains_key(knob));
        Self { guards: guards.collect(), named: in_schema.map(Knob::Value).chain(in_prose).unique().collect() }
    }

    pub fn blames(&self, row: &Row) -> bool {
        let mut suspects = self.guards.iter().flat_map(|guard| guard.knobs()).chain(&self.named);
        // A switch is often what makes the value beside it required.
        let parent = |knob: &Knob| knob.path().map(ValuePath::parent).filter(|parent| !parent.0.is_empty());
        let is_beside = |named: &Knob| parent(named).is_some() && row.keys().any(|knob| parent(knob) == parent(named));
        suspects.any(|knob| row.contains_key(knob)) || self.named.iter().any(is_beside)
    }

    /// The row with more settings, if the complaint hints at any.
    pub fn answer(&self, model: &Model, row: &Row) -> Option<Row> {
        let avoided = self.guards.iter().filter_map(|guard| model.solve(guard, false, row.clone(), true));
        let supplied = || {
            let is_lacking = |knob: &&Knob| !row.contains_key(knob) && !Values::is_truthy(model.start.state(knob));
            let supply = |knob: &Knob| {
                Some((
                    knob.clone(),
                    model.axes.candidates(knob, &Test::Truthy, true).into_iter().find(Values::is_truthy)?,
                ))
            };
            row.clone().into_iter().chain(self.named.iter().filter(is_lacking).filter_map(supply)).collect()
        };
        avoided.chain(std::iter::once_with(supplied)).find(|more| more != row).and_then(|more| model.repaired(more))
    }
}
