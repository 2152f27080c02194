//! What must hold of the values for a line of a template to render.

use std::collections::BTreeSet;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher, Hash, Hasher};
use std::sync::{Arc, OnceLock};

use super::knob::{Knob, Test};
use crate::render::ValuePath;

/// A condition with more parts than this is taken as unknown, which bounds the work on it.
const MOST_PARTS: usize = 600;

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
    has_opaque: bool,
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
                let has_opaque = kept.iter().any(Self::has_opaque);
                Self::Joined(needs_all, Parts { list: kept.into(), size, has_opaque, digest })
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
        self.evaluate(&|atom| Some(passes(atom)), false)
    }

    /// As [`Self::surely`], but where only some parts are unknown, the others decide.
    pub fn likely(&self, passes: &impl Fn(&Atom) -> bool) -> Option<bool> {
        self.evaluate(&|atom| Some(passes(atom)), true)
    }

    /// Whether it fails for certain where only some tests have a known outcome.
    pub fn is_ruled_out(&self, outcome: &impl Fn(&Atom) -> Option<bool>) -> bool {
        self.evaluate(outcome, false) == Some(false)
    }

    fn evaluate(&self, passes: &impl Fn(&Atom) -> Option<bool>, guesses: bool) -> Option<bool> {
        match self {
            Self::Fixed(holds) => Some(*holds),
            Self::Unknown => None,
            Self::Is(atom) if atom.test.is_opaque() => None,
            Self::Is(atom) => passes(atom),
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

    /// Whether it tests the knob in a way that we do not follow.
    pub fn tests_opaquely(&self, knob: &Knob) -> bool {
        match self {
            Self::Is(atom) => atom.test.is_opaque() && atom.knob == *knob,
            Self::Not(inner) => inner.tests_opaquely(knob),
            Self::Joined(_, parts) => parts.has_opaque && parts.list.iter().any(|part| part.tests_opaquely(knob)),
            Self::Fixed(_) | Self::Unknown => false,
        }
    }

    fn has_opaque(&self) -> bool {
        match self {
            Self::Is(atom) => atom.test.is_opaque(),
            Self::Not(inner) => inner.has_opaque(),
            Self::Joined(_, parts) => parts.has_opaque,
            Self::Fixed(_) | Self::Unknown => false,
        }
    }

    pub fn knobs(&self) -> BTreeSet<&Knob> {
        let mut knobs = BTreeSet::new();
        self.for_each_test(&mut |knob, _| knobs.extend([knob]));
        knobs
    }
}
