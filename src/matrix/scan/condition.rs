//! What must hold of the values for a line of a template to render.

use std::collections::BTreeSet;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher, Hash, Hasher};
use std::sync::{Arc, OnceLock};

use serde_json::Value;

use crate::render::{ValuePath, Values};

/// A condition with more parts than this is taken as unknown, which bounds the work on it.
const MOST_PARTS: usize = 600;

/// Something that a variant can set.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Knob {
    Value(ValuePath),
    /// An entry of `.Capabilities.APIVersions`, whose state is true or false.
    Api(String),
}

impl Knob {
    pub fn path(&self) -> Option<&ValuePath> {
        if let Self::Value(path) = self { Some(path) } else { None }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Test {
    Truthy,
    /// Absent or empty text, which is what `required` refuses.
    Unset,
    Equals(Value),
    /// The list has this item.
    Has(Value),
    Above(i64),
}

impl Test {
    pub fn passes(&self, state: &Value) -> bool {
        // Templates compare `toString .x` with "true" as often as `.x` with true.
        let same = |a: &Value, b: &Value| a == b || (!a.is_null() && plain(a) == plain(b));
        match self {
            Self::Truthy => Values::is_truthy(state),
            Self::Unset => state.as_str().map_or(state.is_null(), str::is_empty),
            Self::Equals(literal) => same(state, literal),
            Self::Has(item) => state.as_array().is_some_and(|items| items.iter().any(|other| same(other, item))),
            Self::Above(bound) => plain(state).parse::<f64>().is_ok_and(|number| number > *bound as f64),
        }
    }
}

/// A value as a template prints it.
pub fn plain(value: &Value) -> String {
    value.as_str().map_or_else(|| value.to_string(), str::to_owned)
}

#[derive(Debug)]
pub struct Atom {
    pub knob: Knob,
    pub test: Test,
    /// Its outcome where no row sets the knob, which the search asks for millions of times.
    pub at_start: OnceLock<bool>,
}

impl PartialEq for Atom {
    fn eq(&self, other: &Self) -> bool {
        (&self.knob, &self.test) == (&other.knob, &other.test)
    }
}

impl Eq for Atom {}

impl Hash for Atom {
    fn hash<H: Hasher>(&self, state: &mut H) {
        (&self.knob, &self.test).hash(state);
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Condition {
    Fixed(bool),
    Unknown,
    Is(Arc<Atom>),
    Not(Arc<Condition>),
    /// With true, all parts hold; with false, any does.
    Joined(bool, Parts),
}

#[derive(Clone, Debug)]
pub struct Parts {
    pub list: Arc<[Condition]>,
    /// The number of parts at every depth.
    size: usize,
    /// Stands for the list in comparisons, since a chart of many helpers repeats long conditions on thousands of lines.
    digest: u64,
}

impl PartialEq for Parts {
    fn eq(&self, other: &Self) -> bool {
        self.digest == other.digest
    }
}

impl Eq for Parts {}

impl Hash for Parts {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.digest.hash(state);
    }
}

impl Condition {
    pub const ALWAYS: Self = Self::Fixed(true);

    pub fn of_value(path: &ValuePath, test: Test) -> Self {
        Self::of(Knob::Value(path.clone()), test)
    }

    pub fn of(knob: Knob, test: Test) -> Self {
        Self::Is(Arc::new(Atom { knob, test, at_start: OnceLock::new() }))
    }

    pub fn all(parts: impl IntoIterator<Item = Self>) -> Self {
        Self::joined(true, parts)
    }

    pub fn any(parts: impl IntoIterator<Item = Self>) -> Self {
        Self::joined(false, parts)
    }

    pub fn and(&self, other: &Self) -> Self {
        match (self, other) {
            (Self::Fixed(true), only) | (only, Self::Fixed(true)) => only.clone(),
            _ => Self::all([self.clone(), other.clone()]),
        }
    }

    pub fn negated(&self) -> Self {
        match self {
            Self::Fixed(holds) => Self::Fixed(!holds),
            Self::Unknown => Self::Unknown,
            Self::Not(inner) => (**inner).clone(),
            other => Self::Not(Arc::new(other.clone())),
        }
    }

    fn joined(needs_all: bool, parts: impl IntoIterator<Item = Self>) -> Self {
        let (mut kept, mut size) = (Vec::new(), 1);
        for part in parts {
            let part = if size + part.size() > MOST_PARTS { Self::Unknown } else { part };
            match part {
                Self::Fixed(holds) if holds == needs_all => {}
                Self::Fixed(_) => return part,
                _ if kept.contains(&part) => {}
                _ => {
                    size += part.size();
                    kept.push(part);
                }
            }
        }
        match kept.len() {
            0 => Self::Fixed(needs_all),
            1 => kept.swap_remove(0),
            _ => {
                let digest = BuildHasherDefault::<DefaultHasher>::new().hash_one(&kept);
                Self::Joined(needs_all, Parts { list: kept.into(), size, digest })
            }
        }
    }

    fn size(&self) -> usize {
        match self {
            Self::Joined(_, parts) => parts.size,
            Self::Not(inner) => inner.size() + 1,
            _ => 1,
        }
    }

    /// Whether it holds for certain, fails for certain, or turns on something unknown.
    pub fn surely(&self, passes: &impl Fn(&Atom) -> bool) -> Option<bool> {
        self.evaluate(passes, false)
    }

    /// As [`Self::surely`], but where only some parts are unknown, the others decide.
    pub fn likely(&self, passes: &impl Fn(&Atom) -> bool) -> Option<bool> {
        self.evaluate(passes, true)
    }

    fn evaluate(&self, passes: &impl Fn(&Atom) -> bool, guesses: bool) -> Option<bool> {
        match self {
            Self::Fixed(holds) => Some(*holds),
            Self::Unknown => None,
            Self::Is(atom) => Some(passes(atom)),
            Self::Not(inner) => inner.evaluate(passes, guesses).map(|holds| !holds),
            Self::Joined(needs_all, Parts { list: parts, .. }) => {
                let mut unknown = 0;
                for part in parts.iter() {
                    match part.evaluate(passes, guesses) {
                        Some(holds) if holds != *needs_all => return Some(holds),
                        holds => unknown += usize::from(holds.is_none()),
                    }
                }
                (unknown == 0 || (guesses && unknown < parts.len())).then_some(*needs_all)
            }
        }
    }

    pub fn for_each_test<'a>(&'a self, visit: &mut impl FnMut(&'a Knob, &'a Test)) {
        match self {
            Self::Is(atom) => visit(&atom.knob, &atom.test),
            Self::Not(inner) => inner.for_each_test(visit),
            Self::Joined(_, parts) => parts.list.iter().for_each(|part| part.for_each_test(visit)),
            Self::Fixed(_) | Self::Unknown => {}
        }
    }

    pub fn knobs(&self) -> BTreeSet<&Knob> {
        let mut knobs = BTreeSet::new();
        self.for_each_test(&mut |knob, _| knobs.extend([knob]));
        knobs
    }
}
