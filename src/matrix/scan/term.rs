//! What a template expression stands for, with the chart's values left open.

use std::collections::BTreeMap;
use std::rc::Rc;

use serde_json::Value;

use super::condition::{Condition, Test, plain};
use crate::render::{ValuePath, Values};

/// A term made of more terms than this is taken as unknown, which bounds the work on it.
const MOST_TERMS: usize = 20_000;

/// A place in the templates: the index of a file, and a line.
pub type Spot = (usize, usize);

#[derive(Clone, Debug)]
pub enum Term<'a> {
    Unknown,
    Literal(Value),
    /// The value at a path.
    Value(ValuePath),
    /// Any item of the list at a path.
    Item(ValuePath),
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
            Self::Literal(Value::Null) => term.clone(),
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
            Self::Value(path) if path.0.is_empty() => Condition::ALWAYS,
            Self::Value(path) => Condition::of_value(path, Test::Truthy),
            Self::Boolean(condition) => condition.clone(),
            Self::Dict(entries) => Condition::Fixed(!entries.is_empty()),
            Self::List(items) => Condition::Fixed(!items.members.is_empty()),
            Self::Merged(maps) => Condition::any(maps.members.iter().map(Self::truthy)),
            Self::Source(..) | Self::File(_) | Self::Item(_) => Condition::ALWAYS,
            _ => Condition::Unknown,
        })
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
                (_, Some(literal)) => left.equals_literal(literal),
                (Some(literal), _) => right.equals_literal(literal),
                _ => Condition::Unknown,
            })
        })
    }

    fn equals_literal(&self, literal: Value) -> Condition {
        match (self, self.constant()) {
            (_, Some(constant)) => Condition::Fixed(Test::Equals(literal).passes(&constant)),
            (Self::Value(path), _) => Condition::of_value(path, Test::Equals(literal)),
            (Self::Item(path), _) => Condition::of_value(path, Test::Has(literal)),
            (Self::Boolean(condition), _) if plain(&literal) == "true" => condition.clone(),
            (Self::Boolean(condition), _) if plain(&literal) == "false" || literal == 0 => condition.negated(),
            _ => Condition::Unknown,
        }
    }
}
