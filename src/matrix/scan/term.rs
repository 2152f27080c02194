//! What a template expression stands for, with the chart's values left open.

use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use serde_json::Value;

use super::condition::Condition;
use super::knob::{Knob, Test, plain};
use crate::render::{ValuePath, Values};

/// A term made of more terms than this is taken as unknown, which bounds the work on it.
const MOST_TERMS: usize = 20_000;

/// Values that a condition which we do not follow is said to turn on.
const MOST_OPAQUE_KNOBS: usize = 4;

/// A place in the templates: the index of a file, and a line.
pub type Spot = (usize, usize);

#[derive(Clone, Debug)]
pub enum Term<'a> {
    Unknown,
    Literal(Value),
    /// The value at a path, which may lead through any item of a list.
    Value(ValuePath),
    /// `.Release.Namespace`, with its state at the start.
    Namespace(Rc<str>),
    KubeVersion,
    /// The 34 of Kubernetes 1.34.
    KubeMinor,
    /// An object that `lookup` has found, or a part of one.
    Found,
    /// `.Capabilities.APIVersions`.
    ApiVersions,
    Boolean(Condition),
    Dict(Rc<BTreeMap<String, Term<'a>>>),
    List(Rc<Group<Term<'a>>>),
    /// The parts whose condition holds, one after the other. Where only one can hold, that is a choice.
    Parts(Rc<Group<(Condition, Term<'a>)>>),
    /// Made from these, in a way that we do not follow.
    Derived(Rc<Group<Term<'a>>>),
    /// Maps merged, of which the first wins.
    Merged(Rc<Group<Term<'a>>>),
    /// Text as a template spells it.
    Source(&'a str, Spot),
    /// The text of a file that may hold actions, which only `tpl` runs.
    File(usize),
    /// What an action prints, with the indentation that it adds.
    Printed(Rc<Term<'a>>, usize, Spot),
    /// A call of `fail`.
    Failure,
}

#[derive(Debug)]
pub struct Group<T> {
    pub members: Vec<T>,
    size: usize,
}

impl<'a> Term<'a> {
    pub fn dict(entries: impl IntoIterator<Item = (impl Into<String>, Self)>) -> Self {
        Self::Dict(Rc::new(entries.into_iter().map(|(key, term)| (key.into(), term)).collect()))
    }

    /// `kind` is [`Self::List`], [`Self::Derived`] or [`Self::Merged`].
    pub fn group(kind: fn(Rc<Group<Self>>) -> Self, members: Vec<Self>) -> Self {
        let size = members.iter().map(Self::size).sum::<usize>() + 1;
        if size > MOST_TERMS { Self::Unknown } else { kind(Rc::new(Group { members, size })) }
    }

    pub fn parts(parts: impl IntoIterator<Item = (Condition, Self)>) -> Self {
        let mut members: Vec<_> = parts.into_iter().filter(|(when, _)| *when != Condition::Fixed(false)).collect();
        let size = members.iter().map(|(_, term)| term.size()).sum::<usize>() + 1;
        match members[..] {
            [(Condition::Fixed(true), _)] => members.swap_remove(0).1,
            _ if size > MOST_TERMS => Self::Unknown,
            _ => Self::Parts(Rc::new(Group { members, size })),
        }
    }

    pub fn choice(when: Condition, then: Self, otherwise: Self) -> Self {
        Self::parts([(when.clone(), then), (when.negated(), otherwise)])
    }

    /// The first that is not empty, else the last.
    pub fn first_truthy(terms: Vec<Self>) -> Self {
        terms.into_iter().rev().reduce(|rest, term| Self::choice(term.truthy(), term, rest)).unwrap_or(Self::Unknown)
    }

    pub fn size(&self) -> usize {
        match self {
            Self::List(group) | Self::Derived(group) | Self::Merged(group) => group.size,
            Self::Parts(group) => group.size,
            Self::Printed(term, ..) => term.size(),
            _ => 1,
        }
    }

    /// The scalar that this is under any values.
    pub fn constant(&self) -> Option<Value> {
        match self {
            Self::Literal(value) => Some(value.clone()),
            Self::Source(text, _) => Some(text.trim().into()),
            Self::Namespace(name) => Some(name.as_ref().into()),
            Self::Printed(term, ..) => term.constant(),
            _ => None,
        }
    }

    /// Applies `change` to each thing that this may be.
    pub fn map(&self, change: &mut impl FnMut(&Self) -> Self) -> Self {
        match self {
            Self::Parts(group) => {
                Self::parts(group.members.iter().map(|(when, term)| (when.clone(), term.map(change))))
            }
            Self::Printed(term, ..) => term.map(change),
            other => change(other),
        }
    }

    /// Whether `test` holds for the thing that this is.
    pub fn whether(&self, test: &impl Fn(&Self) -> Condition) -> Condition {
        match self {
            Self::Parts(group) => Condition::any(group.members.iter().map(|(when, term)| {
                let holds = term.whether(test);
                if holds == Condition::Fixed(false) { holds } else { when.and(&holds) }
            })),
            Self::Printed(term, ..) => term.whether(test),
            Self::Source(text, _) if text.trim().is_empty() => Condition::Fixed(false),
            Self::Failure => Condition::Fixed(false),
            other => test(other),
        }
    }

    pub fn field(&self, key: &str) -> Self {
        self.map(&mut |term| match term {
            Self::Value(path) if key == "AsMap" => Self::Value(path.clone()),
            // A subchart's `global` is its parent's.
            Self::Value(_) if key == "global" => Self::Value(ValuePath::parse(key)),
            Self::Value(path) => Self::Value(path.child(key)),
            Self::Dict(files) if key == "AsConfig" => {
                Self::parts(files.values().map(|file| (Condition::ALWAYS, file.clone())))
            }
            Self::Dict(entries) => entries.get(key).cloned().unwrap_or(Self::Literal(Value::Null)),
            Self::Literal(Value::Null) | Self::Found => term.clone(),
            Self::Derived(_) => term.clone(),
            Self::Merged(maps) => {
                let is_absent = |term: &Self| matches!(term, Self::Literal(Value::Null));
                Self::first_truthy(maps.members.iter().map(|map| map.field(key)).filter(|t| !is_absent(t)).collect())
            }
            _ => Self::Unknown,
        })
    }

    pub fn truthy(&self) -> Condition {
        self.whether(&|term| match term {
            Self::Literal(value) => Condition::Fixed(Values::is_truthy(value)),
            Self::Value(path) if path.0.is_empty() || path.is_item() => Condition::ALWAYS,
            Self::Value(path) => Condition::of_value(path, Test::Truthy),
            Self::Boolean(condition) => condition.clone(),
            Self::Dict(entries) => Condition::Fixed(!entries.is_empty()),
            Self::List(items) => Condition::Fixed(!items.members.is_empty()),
            Self::Merged(maps) => Condition::any(maps.members.iter().map(Self::truthy)),
            Self::Source(..) | Self::File(_) | Self::Found => Condition::ALWAYS,
            Self::Namespace(_) | Self::KubeVersion | Self::KubeMinor => Condition::ALWAYS,
            other => Self::opaque(&[other]),
        })
    }

    /// Whether it passes a test of its text or its kind.
    pub fn passes(&self, test: &Test) -> Condition {
        self.whether(&|term| match (term, term.constant()) {
            (Self::Value(path), _) => Condition::of_value(path, test.clone()),
            (Self::Namespace(_), _) => Condition::of(Knob::Namespace, test.clone()),
            (Self::KubeVersion, _) => Condition::of(Knob::KubeVersion, test.clone()),
            // A constant may have gone through functions that we take to change nothing, so only a pass counts.
            (_, Some(constant)) if test.passes(&constant) => Condition::ALWAYS,
            (_, Some(constant)) if !constant.is_string() || matches!(test, Test::Kind(_)) => Condition::Fixed(false),
            _ => Self::opaque(&[term]),
        })
    }

    /// An unknown condition that still names the values which it turns on.
    pub fn opaque(terms: &[&Self]) -> Condition {
        let (mut knobs, mut literals) = (BTreeSet::new(), Vec::new());
        for term in terms {
            term.add_knobs(&mut knobs, MOST_OPAQUE_KNOBS);
            let parts = if let Self::Derived(group) = term { &group.members[..] } else { std::slice::from_ref(*term) };
            literals.extend(parts.iter().filter_map(|part| Some(part.constant()?.as_str()?.to_owned())));
        }
        let tests = knobs.into_iter().map(|knob| Condition::of(knob, Test::Opaque(literals.clone())));
        tests.reduce(|a, b| Condition::any([a, b])).unwrap_or(Condition::Unknown)
    }

    /// Adds what it turns on, until there are about `most`.
    pub fn add_knobs(&self, knobs: &mut BTreeSet<Knob>, most: usize) {
        match self {
            _ if knobs.len() >= most => {}
            Self::Value(path) if !path.0.is_empty() => knobs.extend([Knob::Value(path.clone())]),
            Self::KubeVersion | Self::KubeMinor => knobs.extend([Knob::KubeVersion]),
            Self::Boolean(condition) => knobs.extend(condition.knobs().into_iter().cloned()),
            Self::List(group) | Self::Derived(group) | Self::Merged(group) => {
                group.members.iter().for_each(|member| member.add_knobs(knobs, most));
            }
            Self::Parts(group) => group.members.iter().for_each(|(when, term)| {
                Self::Boolean(when.clone()).add_knobs(knobs, most);
                term.add_knobs(knobs, most);
            }),
            Self::Printed(term, ..) => term.add_knobs(knobs, most),
            _ => {}
        }
    }

    pub fn equals(&self, other: &Self) -> Condition {
        if self.size() * other.size() > MOST_TERMS {
            return Condition::Unknown;
        }
        let empty = Some(Value::from(""));
        if self.constant() == empty || other.constant() == empty {
            return self.truthy().negated().and(&other.truthy().negated());
        }
        self.whether(&|left| {
            other.whether(&|right| match (left.constant(), right.constant()) {
                _ if matches!((left, right), (Self::Namespace(_), Self::Namespace(_))) => Condition::ALWAYS,
                (Some(literal), _) if matches!(right, Self::Namespace(_)) => right.equals_literal(literal),
                (_, Some(literal)) => left.equals_literal(literal),
                (Some(literal), _) => right.equals_literal(literal),
                _ => Self::opaque(&[left, right]),
            })
        })
    }

    fn equals_literal(&self, literal: Value) -> Condition {
        match (self, self.constant()) {
            (Self::Namespace(_), _) => Condition::of(Knob::Namespace, Test::Equals(literal)),
            (Self::KubeMinor, _) => Condition::of(Knob::KubeVersion, Test::Version(format!("1.{}.x", plain(&literal)))),
            (_, Some(constant)) => Condition::Fixed(Test::Equals(literal).passes(&constant)),
            (Self::Value(path), _) if path.is_item() => Condition::of_value(&path.parent(), Test::Has(literal)),
            (Self::Value(path), _) => Condition::of_value(path, Test::Equals(literal)),
            (Self::Boolean(condition), _) if plain(&literal) == "true" => condition.clone(),
            (Self::Boolean(condition), _) if plain(&literal) == "false" || literal == 0 => condition.negated(),
            _ => Self::opaque(&[self, &Self::Literal(literal)]),
        }
    }
}
