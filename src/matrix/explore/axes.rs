//! The states worth trying for each value that a chart's templates read.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::LazyLock;

use itertools::Itertools;
use regex::Regex;
use serde_json::{Value, json};

use super::Start;
use super::hints::Hints;
use super::shapes::Shapes;
use crate::matrix::scan::{FACTS, Knob, Reach, Scan, Slot, Test};
use crate::render::{ValuePath, Values};
use crate::text;

const MOST_STATES: usize = 24;
/// Each state of a choice that bears on RBAC may hide a grant.
const MOST_STATES_OF_GRANTS: usize = 64;
/// A longer default list is not tried item by item.
const SHORT_LIST: usize = 4;
const MADE_UP_NAME: &str = "custom";
const MADE_UP_NAMESPACE: &str = "other";
const MADE_UP_RELEASE: &str = "renamed";
pub const MADE_UP_RELEASE_NAMESPACE: &str = "elsewhere";

static SWITCH: LazyLock<Regex> = LazyLock::new(|| text::pattern(&FACTS.switch_pattern));
pub static LIST: LazyLock<Regex> = LazyLock::new(|| text::pattern(&FACTS.list_pattern));
static NAMESPACE: LazyLock<Regex> = LazyLock::new(|| text::pattern(&FACTS.namespace_pattern));

#[derive(Debug, Default)]
pub struct Axis {
    /// Each differs from the state at the start.
    pub states: Vec<Value>,
    /// The state that is a name or namespace of our own making.
    pub made_up: Option<Value>,
    /// The state that only fills what was empty.
    pub placeholder: Option<Value>,
    /// What the templates ask of it.
    pub tests: Vec<Test>,
}

impl Axis {
    fn of(states: Vec<Value>) -> Self {
        Self { states, ..Self::default() }
    }
}

/// What the templates do with one value.
#[derive(Default)]
struct Uses<'a> {
    tests: Vec<&'a Test>,
    slots: Vec<Slot>,
    /// The most that a line which it guards can change.
    guards: Option<Reach>,
    /// Whether it guards a program or more. The data of a Secret, which `lookup` most often guards, is not enough.
    branches_much: bool,
    /// Whether it guards RBAC or a workload that the templates spell out.
    guards_own_objects: bool,
}

pub struct Axes<'a> {
    pub by_knob: BTreeMap<Knob, Axis>,
    pub shapes: Shapes<'a>,
    pub start: &'a Start<'a>,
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
        for site in scan.found.sites.iter().unique_by(|site| (&site.guard, site.reach, site.is_data)) {
            let is_users_object = matches!(site.prints, Some((_, Slot::Entry("objects"))));
            site.guard.for_each_test(&mut |knob, _| {
                let uses = uses.entry(knob.clone()).or_default();
                uses.guards = Some(site.reach).max(uses.guards);
                uses.branches_much |= site.reach >= Reach::Program && !site.is_data;
                uses.guards_own_objects |= site.reach >= Reach::Workload && !is_users_object;
            });
        }
        // A subject that spells out `default` is right only until someone installs elsewhere.
        if start.namespace == "default" && scan.found.literal_namespaces.contains("default") {
            uses.entry(Knob::Namespace).or_default().slots.push(Slot::Namespace);
        }
        uses.extend(start.has_pasted_release_name().then(|| (Knob::Release, Uses::default())));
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
        let mut axes = Self { by_knob: BTreeMap::new(), shapes: Shapes::of(scan, start), start };
        let mut names = BTreeMap::new();
        // The plainest made-up names go to the values that are set most often.
        let is_account = |knob: &Knob| knob.path().is_some_and(|path| path.parent().last() == "serviceAccount");
        let free = uses.into_iter().filter(|(knob, _)| start.is_free(knob));
        for (knob, uses) in free.sorted_by_key(|(knob, _)| (!is_account(knob), knob.path().map(|path| path.0.len()))) {
            let mut axis = match &knob {
                Knob::Api(_) if *start.state(&knob) == false => Axis::of(vec![true.into()]),
                Knob::Release => {
                    Axis { made_up: Some(MADE_UP_RELEASE.into()), ..Axis::of(vec![MADE_UP_RELEASE.into()]) }
                }
                Knob::Namespace => axes.of_namespace(&uses),
                _ if knob.path().is_none() && !uses.branches_much => Axis::default(),
                Knob::Api(_) => Axis::of(vec![false.into()]),
                Knob::Upgrade | Knob::LookupsFound => Axis::of(vec![true.into()]),
                Knob::KubeVersion => Axis::of(axes.kube_versions(&uses.tests)),
                Knob::Value(path)
                    if path.list().is_some() && (path.is_item() || uses.guards < Some(Reach::Workload)) =>
                {
                    Axis::default()
                }
                Knob::Value(path) => {
                    let is_printed = printed.range(path.clone()..).next().is_some_and(|next| next.overlaps(path));
                    axes.of_value(path, &uses, is_printed, &mut names)
                }
            };
            let differs = |state: &Value| state != start.state(&knob) && !state.is_null();
            let most = if uses.guards == Some(Reach::Grants) { MOST_STATES_OF_GRANTS } else { MOST_STATES };
            axis.states = axis.states.into_iter().filter(differs).unique().take(most).collect();
            axis.tests = uses.tests.into_iter().cloned().collect();
            axes.by_knob.insert(knob, axis);
        }
        axes
    }

    /// `names` counts what has been made up so far, so that no two values get the same name.
    fn of_value(&self, path: &ValuePath, uses: &Uses, is_printed: bool, names: &mut BTreeMap<&str, usize>) -> Axis {
        let (now, hints) = (self.start.value(path), self.hints());
        let mut make_up = |stem: &'static str| match *names.entry(stem).and_modify(|count| *count += 1).or_insert(1) {
            1 => stem.to_owned(),
            count => format!("{stem}{count}"),
        };
        let with_made_up = |states: Vec<Value>, made_up: Value| Axis {
            states: states.into_iter().chain([made_up.clone()]).collect(),
            made_up: Some(made_up),
            ..Axis::default()
        };
        let is_in_list = path.list().is_some();
        let is_tested = uses.tests.iter().any(|test| matches!(test, Test::Truthy | Test::Unset));
        // An undefined name that nothing stands in for is a slip, which a name of ours would only report again.
        let is_name = uses.slots.contains(&Slot::Name) && (is_tested || !now.is_null());
        let is_switch = (SWITCH.is_match(path.last()) && !is_name) || hints.is_typed(path, "boolean");
        let is_only_a_condition = !is_printed
            && !self.shapes.is_collection(path)
            && !LIST.is_match(path.last())
            && uses.tests.iter().filter(|test| ***test != Test::Equals(Value::Null)).eq([&&Test::Truthy]);
        let own = &self.start.namespace;
        let items = self.shapes.slots(&path.child(ValuePath::ITEM));
        let is_in_namespace_field = uses.slots.contains(&Slot::Namespace) || items.contains(&Slot::Namespace);
        let is_used_as_one = !uses.slots.is_empty()
            || !items.is_empty()
            || uses.tests.contains(&&Test::Equals(own.clone()))
            || (uses.guards_own_objects && !now.is_null());
        let is_namespace =
            !is_in_list && (is_in_namespace_field || (NAMESPACE.is_match(path.last()) && is_used_as_one));
        let is_list_of_text = self.shapes.is_list_of_text(path);
        let states = match now {
            Value::Bool(flag) => vec![(!flag).into()],
            Value::Null if is_switch || (is_only_a_condition && uses.guards >= Some(Reach::Program)) => {
                vec![true.into(), false.into()]
            }
            _ if is_namespace && is_list_of_text => {
                return with_made_up(self.choices(path, now, uses), json!([make_up(MADE_UP_NAMESPACE)]));
            }
            Value::Null | Value::String(_) if is_namespace && !self.shapes.is_collection(path) => {
                let is_own_already = uses.slots.contains(&Slot::Namespace) && !Values::is_truthy(now);
                let same = (!is_own_already).then(|| own.clone());
                return with_made_up(same.into_iter().collect(), make_up(MADE_UP_NAMESPACE).into());
            }
            Value::Object(_) => Vec::new(),
            _ => self.choices(path, now, uses),
        };
        let has_parent = path.0.len() == 1 || self.start.values.get(&path.parent()).is_object();
        if states.is_empty() && is_name && !is_in_list && has_parent && (now.is_string() || now.is_null()) {
            return with_made_up(states, make_up(MADE_UP_NAME).into());
        }
        // Some features are on once they are told what to work on, as a backup is given its bucket.
        let is_gate = is_tested && uses.guards_own_objects;
        if states.is_empty() && is_gate && *now == json!("") && !is_in_list {
            return Axis::of(vec![self.shapes.filler(path)]);
        }
        let feeds_rules = uses.slots.iter().any(|slot| matches!(slot, Slot::Entries(_)));
        let is_empty = !Values::is_truthy(now) && !now.is_boolean();
        let is_filled = is_empty && states.is_empty() && (is_gate || feeds_rules);
        let placeholder = is_filled.then(|| self.shapes.placeholder(path));
        Axis { states: states.into_iter().chain(placeholder.clone()).collect(), placeholder, ..Axis::default() }
    }

    pub fn hints(&self) -> &Hints {
        &self.shapes.hints
    }

    /// Each namespace that the templates name, and one that they do not.
    fn of_namespace(&self, uses: &Uses) -> Axis {
        let tests = uses.tests.iter().filter(|_| uses.branches_much);
        let (passed, failed): (Vec<&Test>, Vec<&Test>) = tests.partition(|test| test.passes(&self.start.namespace));
        let made_up = (!passed.is_empty() || !uses.slots.is_empty()).then(|| Value::from(MADE_UP_RELEASE_NAMESPACE));
        let named = failed.into_iter().flat_map(|test| self.suggested_by(&Knob::Namespace, test).into_iter().next());
        Axis { states: named.chain(made_up.clone()).collect(), made_up, ..Axis::default() }
    }

    /// For each comparison, the nearest version that gets the other outcome.
    fn kube_versions(&self, tests: &[&Test]) -> Vec<Value> {
        let now = self.start.state(&Knob::KubeVersion);
        let is_explored = Test::Version(format!(">=1.{}.0", FACTS.oldest_explored_minor));
        let other_outcome = |test: &&Test| {
            let versions = self.suggested_by(&Knob::KubeVersion, test).into_iter();
            versions
                .filter(|version| is_explored.passes(version))
                .find(|version| test.passes(version) != test.passes(now))
        };
        tests.iter().filter_map(other_outcome).collect()
    }

    fn choices(&self, path: &ValuePath, now: &Value, uses: &Uses) -> Vec<Value> {
        let (mut scalars, mut items) = (Vec::new(), self.hints().listed(path, true));
        for test in &uses.tests {
            match test {
                Test::Equals(literal) if !literal.is_null() && !now.is_array() => scalars.push(literal.clone()),
                Test::Above(bound) => scalars.push(bound.saturating_add((!test.passes(now)).into()).into()),
                Test::Truthy if *now == json!(0) => scalars.push(self.hints().least_number(path).into()),
                Test::Has(item) if !item.is_null() => items.push(item.clone()),
                Test::Matches(pattern) if uses.guards_own_objects && !test.passes(now) && !now.is_array() => {
                    scalars.push(pattern.sample.as_str().into());
                }
                _ => {}
            }
        }
        scalars.retain(|literal| !(literal.is_boolean() && now.is_string()));
        let listed = self.hints().listed(path, false);
        if !listed.is_empty() {
            return listed;
        }
        if scalars.iter().any(Value::is_string) || uses.slots.contains(&Slot::Kind) {
            let known = [&scalars[..], std::slice::from_ref(now)].concat();
            scalars.extend(self.hints().samples(path).filter(|sample| sample.is_string()).cloned());
            scalars.extend(self.hints().comments(path).flat_map(|comments| comments.choices(&known)));
        }
        let defaults = now.as_array().map_or(&[][..], Vec::as_slice);
        items.retain(|item| {
            (now.is_array() || now.is_null()) && (defaults.len() <= SHORT_LIST || !defaults.contains(item))
        });
        scalars.into_iter().chain(items.into_iter().map(|item| json!([item]))).collect()
    }

    pub fn is_made_up(&self, knob: &Knob, state: &Value) -> bool {
        self.by_knob.get(knob).is_some_and(|axis| axis.made_up.as_ref() == Some(state))
    }

    pub fn is_placeholder(&self, knob: &Knob, state: &Value) -> bool {
        let axis = self.by_knob.get(knob);
        let is_filled = (state.is_array() || state.is_object()) && Values::is_truthy(state);
        axis.is_some_and(|axis| axis.placeholder.as_ref() == Some(state))
            || (is_filled && axis.is_none_or(|axis| !axis.states.contains(state)))
    }
}
