//! The states worth trying for each value that a chart's templates read.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::LazyLock;

use itertools::Itertools;
use regex::Regex;
use serde_json::{Value, json};

use super::Start;
use super::hints::Hints;
use crate::matrix::scan::{FACTS, Knob, Reach, Scan, Slot, Test};
use crate::render::{ValuePath, Values};
use crate::text;

const MOST_STATES: usize = 24;
/// A longer default list is not tried item by item.
const SHORT_LIST: usize = 4;
const MADE_UP_NAME: &str = "custom";
const MADE_UP_NAMESPACE: &str = "other";
/// For a value that the chart demands and says nothing more about.
const FILLER: &str = "example";
const URL_FILLER: &str = "https://example.invalid";

static SWITCH: LazyLock<Regex> = LazyLock::new(|| text::pattern(&FACTS.switch_pattern));
static LIST: LazyLock<Regex> = LazyLock::new(|| text::pattern(&FACTS.list_pattern));
static NAMESPACE: LazyLock<Regex> = LazyLock::new(|| text::pattern(&FACTS.namespace_pattern));

#[derive(Debug, Default)]
pub struct Axis {
    /// Each differs from the state at the start.
    pub states: Vec<Value>,
    /// The state that is a name or namespace of our own making.
    pub made_up: Option<Value>,
}

/// What the templates do with one value.
#[derive(Default)]
struct Uses<'a> {
    tests: Vec<&'a Test>,
    slots: Vec<Slot>,
    /// The most that a line which it guards can change.
    guards: Option<Reach>,
}

pub struct Axes<'a> {
    pub by_knob: BTreeMap<Knob, Axis>,
    hints: Hints,
    start: &'a Start<'a>,
}

impl<'a> Axes<'a> {
    pub fn discover(scan: &Scan, start: &'a Start<'a>) -> Self {
        let mut uses: BTreeMap<Knob, Uses> = BTreeMap::new();
        let guards = scan.found.sites.iter().map(|site| &site.guard);
        for guard in guards.chain(scan.found.failures.iter().map(|(guard, _)| guard)).unique() {
            guard.for_each_test(&mut |knob, test| {
                let tests = &mut uses.entry(knob.clone()).or_default().tests;
                tests.extend((!tests.contains(&test)).then_some(test));
            });
        }
        for site in scan.found.sites.iter().unique_by(|site| (&site.guard, site.reach)) {
            site.guard.for_each_test(&mut |knob, _| {
                let guards = &mut uses.entry(knob.clone()).or_default().guards;
                *guards = Some(site.reach).max(*guards);
            });
        }
        for (knob, slot) in scan.found.sites.iter().filter_map(|site| site.prints.as_ref()).unique() {
            uses.entry(knob.clone()).or_default().slots.push(*slot);
        }
        let printed = uses.iter().filter(|(_, uses)| !uses.slots.is_empty()).filter_map(|(knob, _)| knob.path());
        let printed: BTreeSet<ValuePath> = printed.chain(&scan.found.idle).cloned().collect();
        // A switch that no template is seen to read may be read through a computed key.
        for (path, value) in start.values.leaves() {
            let is_printed = (1..=path.0.len()).any(|length| printed.contains(&ValuePath(path.0[..length].to_vec())));
            if *value == json!(false) && SWITCH.is_match(path.last()) && !is_printed && !scan.tested.contains(&path) {
                uses.entry(Knob::Value(path)).or_default();
            }
        }
        let mut axes = Self { by_knob: BTreeMap::new(), hints: Hints::of(&start.renderer.chart), start };
        let mut names = BTreeMap::new();
        // The plainest made-up names go to the values that are set most often.
        let is_account = |knob: &Knob| knob.path().is_some_and(|path| path.parent().last() == "serviceAccount");
        let free = uses.into_iter().filter(|(knob, _)| start.is_free(knob));
        for (knob, uses) in free.sorted_by_key(|(knob, _)| (!is_account(knob), knob.path().map(|path| path.0.len()))) {
            let mut axis = match &knob {
                Knob::Api(_) => Axis { states: vec![true.into()], made_up: None },
                Knob::Value(path) => {
                    let is_printed = printed.range(path.clone()..).next().is_some_and(|next| next.overlaps(path));
                    axes.of_value(path, &uses, is_printed, &mut names)
                }
            };
            let differs = |state: &Value| state != start.state(&knob) && !state.is_null();
            axis.states = axis.states.into_iter().filter(differs).unique().take(MOST_STATES).collect();
            axes.by_knob.insert(knob, axis);
        }
        axes
    }

    /// `names` counts what has been made up so far, so that no two values get the same name.
    fn of_value(&self, path: &ValuePath, uses: &Uses, is_printed: bool, names: &mut BTreeMap<&str, usize>) -> Axis {
        let now = self.start.values.get(path);
        let mut make_up = |stem: &'static str| match *names.entry(stem).and_modify(|count| *count += 1).or_insert(1) {
            1 => stem.to_owned(),
            count => format!("{stem}{count}"),
        };
        let with_made_up = |states: Vec<Value>, made_up: Value| Axis {
            states: states.into_iter().chain([made_up.clone()]).collect(),
            made_up: Some(made_up),
        };
        let is_name = uses.slots.contains(&Slot::Name);
        let is_switch = (SWITCH.is_match(path.last()) && !is_name) || self.hints.is_typed(path, "boolean");
        let is_only_a_condition = !is_printed
            && !LIST.is_match(path.last())
            && uses.tests.iter().filter(|test| ***test != Test::Equals(Value::Null)).eq([&&Test::Truthy]);
        let own = self.start.renderer.options.namespace.as_str();
        let is_used_as_one = !uses.slots.is_empty() || uses.tests.contains(&&Test::Equals(own.into()));
        let is_namespace = uses.slots.contains(&Slot::Namespace) || (NAMESPACE.is_match(path.last()) && is_used_as_one);
        let states = match now {
            Value::Bool(flag) => vec![(!flag).into()],
            Value::Null if is_switch || (is_only_a_condition && uses.guards >= Some(Reach::Program)) => {
                vec![true.into(), false.into()]
            }
            Value::Null | Value::String(_) if is_namespace => {
                let is_own_already = uses.slots.contains(&Slot::Namespace) && !Values::is_truthy(now);
                let same = (!is_own_already).then(|| own.into());
                return with_made_up(same.into_iter().collect(), make_up(MADE_UP_NAMESPACE).into());
            }
            Value::Array(items) if is_namespace && items.iter().all(Value::is_string) => {
                return with_made_up(Vec::new(), json!([make_up(MADE_UP_NAMESPACE)]));
            }
            Value::Object(_) => Vec::new(),
            _ => self.choices(path, now, uses),
        };
        let has_parent = path.0.len() == 1 || self.start.values.get(&path.parent()).is_object();
        if states.is_empty() && is_name && has_parent && (now.is_string() || now.is_null()) {
            return with_made_up(states, make_up(MADE_UP_NAME).into());
        }
        // Some features are on once they are told what to work on, as a backup is given its bucket.
        let switches_much = uses.tests.contains(&&Test::Truthy) && uses.guards >= Some(Reach::Workload);
        if states.is_empty() && switches_much && *now == json!("") && !self.hints.has_pattern(path) {
            return Axis { states: vec![self.filler(path)], made_up: None };
        }
        Axis { states, made_up: None }
    }

    fn filler(&self, path: &ValuePath) -> Value {
        if self.hints.is_url(path) { URL_FILLER } else { FILLER }.into()
    }

    fn choices(&self, path: &ValuePath, now: &Value, uses: &Uses) -> Vec<Value> {
        let (mut scalars, mut items) = (Vec::new(), self.hints.listed(path, true));
        for test in &uses.tests {
            match test {
                Test::Equals(literal) if !literal.is_null() && !now.is_array() => scalars.push(literal.clone()),
                Test::Above(bound) => scalars.push(bound.saturating_add((!test.passes(now)).into()).into()),
                Test::Truthy if *now == json!(0) => scalars.push(1.into()),
                Test::Has(item) if !item.is_null() => items.push(item.clone()),
                _ => {}
            }
        }
        scalars.retain(|literal| !(literal.is_boolean() && now.is_string()));
        let listed = self.hints.listed(path, false);
        if !listed.is_empty() {
            return listed;
        }
        if scalars.iter().any(Value::is_string) || uses.slots.contains(&Slot::Kind) {
            let known = [&scalars[..], std::slice::from_ref(now)].concat();
            scalars.extend(self.hints.samples(path).filter(|sample| sample.is_string()).cloned());
            scalars.extend(self.hints.alternatives(path, &known));
        }
        let defaults = now.as_array().map_or(&[][..], Vec::as_slice);
        items.retain(|item| {
            (now.is_array() || now.is_null()) && (defaults.len() <= SHORT_LIST || !defaults.contains(item))
        });
        scalars.into_iter().chain(items.into_iter().map(|item| json!([item]))).collect()
    }

    /// What a value may be set to for the sake of another: its states, then what `ci/` files have.
    /// With `must`, the chart does not render without it, so any text is better than none.
    pub fn candidates(&self, knob: &Knob, must: bool) -> Vec<Value> {
        let mut found = self.by_knob.get(knob).map(|axis| axis.states.clone()).unwrap_or_default();
        if let Some(path) = knob.path().filter(|_| self.start.is_free(knob)) {
            found.extend(self.hints.listed(path, false));
            found.extend(self.hints.samples(path).filter(|sample| must || sample.is_boolean()).cloned());
            found.extend(match self.start.state(knob) {
                Value::Bool(flag) => Some((!flag).into()),
                Value::Null | Value::String(_) if must => Some(self.filler(path)),
                _ => None,
            });
        }
        found.retain(|state| state != self.start.state(knob));
        found
    }

    pub fn is_made_up(&self, knob: &Knob, state: &Value) -> bool {
        self.by_knob.get(knob).is_some_and(|axis| axis.made_up.as_ref() == Some(state))
    }
}
