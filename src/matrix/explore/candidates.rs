//! What a knob may be set to for the sake of one test, beyond the states that are explored anyway.

use itertools::Itertools;
use serde_json::{Value, json};

use super::axes::{Axes, MADE_UP_RELEASE_NAMESPACE};
use super::shapes::FILLER;
use crate::matrix::scan::{FACTS, Knob, Test};
use crate::render::{ValuePath, Values};

impl Axes<'_> {
    /// The knob's states, then what the schema and `ci/` files have.
    /// With `must`, a line or the whole chart does not render without it, so anything is better than nothing.
    pub fn candidates(&self, knob: &Knob, test: &Test, must: bool) -> Vec<Value> {
        if !self.start.is_free(knob) {
            return Vec::new();
        }
        let now = self.start.state(knob);
        let mut found = self.by_knob.get(knob).map(|axis| axis.states.clone()).unwrap_or_default();
        if let Some(path) = knob.path() {
            found.extend(self.hints().listed(path, false));
            found.extend(self.hints().samples(path).filter(|sample| must || sample.is_boolean()).cloned());
            found.extend(now.as_bool().map(|flag| Value::from(!flag)));
        }
        if must {
            found.extend(self.suggested_by(knob, test));
            found.extend(self.last_resorts(knob));
            found.extend(self.well_formed(knob));
        }
        found.into_iter().filter(|state| state != now).unique().collect()
    }

    /// States at which the test is likely to change its outcome.
    pub fn suggested_by(&self, knob: &Knob, test: &Test) -> Vec<Value> {
        let is_list = knob.path().is_some_and(|path| self.shapes.is_list_of_text(path));
        let as_state = |text: &str| if is_list { json!([text]) } else { text.into() };
        match test {
            Test::Equals(literal) => vec![literal.clone()],
            Test::Has(item) => vec![json!([item])],
            Test::Above(bound) => vec![bound.saturating_add(1).into(), (*bound).into()],
            Test::Longer(bound) => Vec::from_iter(knob.path().map(|path| self.long_list(path, bound + 1))),
            Test::Matches(pattern) => vec![as_state(&pattern.sample)],
            Test::Version(_) => {
                let is_allowed = |version: &String| {
                    *knob != Knob::KubeVersion || self.start.renderer.chart.allows_kube_version(version)
                };
                test.versions().into_iter().filter(is_allowed).map(Value::from).collect()
            }
            Test::Kind(_) => vec![FILLER.into(), json!([FILLER]), json!({FILLER: FILLER})],
            Test::Opaque(literals) if knob.path().is_some() => {
                let is_word = |text: &&String| text.starts_with(char::is_alphanumeric) && !text.contains(['%', ' ']);
                literals.iter().filter(is_word).map(|text| as_state(text)).collect()
            }
            Test::Truthy | Test::Unset | Test::Opaque(_) => Vec::new(),
        }
    }

    /// Text that fits each pattern which a template matches the value against, often to `fail` otherwise.
    fn well_formed(&self, knob: &Knob) -> Vec<Value> {
        let tests = self.by_knob.get(knob).into_iter().flat_map(|axis| &axis.tests);
        let fitting = |test: &Test| FACTS.fillers.iter().map(|text| json!(text)).find(|text| test.passes(text));
        tests.filter(|test| matches!(test, Test::Matches(_))).filter_map(fitting).collect()
    }

    /// Something for what is empty, and nothing or something else for what is not.
    fn last_resorts(&self, knob: &Knob) -> Vec<Value> {
        match (knob, self.start.state(knob)) {
            (_, Value::Bool(flag)) => vec![(!flag).into()],
            (Knob::Namespace, _) => vec![MADE_UP_RELEASE_NAMESPACE.into()],
            (Knob::Value(path), Value::Null) => vec![self.shapes.placeholder(path), false.into(), "".into()],
            (Knob::Value(path), now) if !Values::is_truthy(now) => vec![self.shapes.placeholder(path)],
            (Knob::Value(path), Value::String(_)) => vec!["".into(), self.shapes.filler(path)],
            (Knob::Value(_), Value::Array(_)) => vec![json!([])],
            (Knob::Value(_), Value::Number(_)) => vec![0.into()],
            // Helm merges maps, so only null takes one away.
            (Knob::Value(_), _) => vec![Value::Null],
            _ => Vec::new(),
        }
    }

    fn long_list(&self, path: &ValuePath, length: usize) -> Value {
        let item = self.shapes.placeholder(&path.child(ValuePath::ITEM));
        let numbered = |number| item.as_str().map_or(item.clone(), |text| format!("{text}{number}").into());
        (1..=length.min(64)).map(numbered).collect()
    }

    /// The other states of a knob that make any difference to a template.
    pub fn alternatives(&self, knob: &Knob) -> Vec<Value> {
        let Some(axis) = self.by_knob.get(knob) else { return Vec::new() };
        let now = self.start.state(knob);
        let mut found = axis.states.clone();
        for test in &axis.tests {
            if test.is_opaque() {
                found.extend(self.suggested_by(knob, test));
                found.extend(self.last_resorts(knob).into_iter().take(1));
            } else if found.iter().all(|state| test.passes(state) == test.passes(now)) {
                let mut candidates = self.candidates(knob, test, true).into_iter();
                found.extend(candidates.find(|state| test.passes(state) != test.passes(now)));
            }
        }
        found.into_iter().filter(|state| state != now).unique().collect()
    }
}
