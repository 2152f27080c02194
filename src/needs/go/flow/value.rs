//! What an expression may be.

use crate::needs::go::behaviour::Target;
use crate::needs::go::program::{FunctionId, TypeId};

/// More strings or kinds than this in one place tell us nothing.
const MOST_VALUES: usize = 256;

/// Tells apart the values of one type that were made for different kinds. 0 is any of them.
pub type Tag = usize;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Value<'a> {
    Unknown,
    Nil,
    Bool(bool),
    /// A flag, an environment variable or an argument.
    Setting(usize),
    /// Whether a setting has a value (or is true), or the opposite.
    Test(usize, Option<&'a str>, bool),
    /// Stands beside a setting that the program may overwrite.
    Overwritten,
    /// A [`Handle`] that we know only from a declared type. It gives way to one whose origin we saw.
    Declared(usize),
    Handle(usize),
    /// Some implementation of one of the program's interfaces.
    Interface(TypeId),
    Instance(TypeId, Tag),
    /// A type or a variable of another module.
    Foreign(&'a str, &'a str),
    Function(FunctionId),
    Closure(FunctionId, usize),
    Command(usize),
    /// In the store only: whatever this boolean field of this type holds.
    CopyOf(TypeId, usize),
    Text(&'a str),
}

/// Something of a library that has a role in `data/go`, such as a client or a group-version-kind.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Handle<'a> {
    pub role: &'a str,
    pub target: Target<&'a str>,
}

/// A sorted set. One that holds a single constant is certain to be that constant.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Values<'a>(Vec<Value<'a>>);

impl<'a> Values<'a> {
    pub fn unknown() -> Self {
        Value::Unknown.into()
    }

    pub fn iter(&self) -> impl Iterator<Item = Value<'a>> + '_ {
        self.0.iter().copied()
    }

    pub fn as_slice(&self) -> &[Value<'a>] {
        &self.0
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn has(&self, value: Value) -> bool {
        self.0.binary_search(&value).is_ok()
    }

    /// Whether the value is new.
    pub fn add(&mut self, value: Value<'a>) -> bool {
        match self.0.binary_search(&value) {
            Ok(_) => false,
            Err(_) if self.0.len() >= MOST_VALUES && value != Value::Unknown => self.add(Value::Unknown),
            Err(at) => {
                self.0.insert(at, value);
                true
            }
        }
    }

    pub fn join(&mut self, other: &Self) -> bool {
        other.0.iter().fold(false, |grew, value| self.add(*value) | grew)
    }

    /// The same values, with no constant among them certain.
    pub fn or_other(mut self) -> Self {
        self.add(Value::Unknown);
        self
    }

    /// These values, as assigned to a place that holds `old`.
    pub fn over(mut self, old: &Self) -> Self {
        let is_setting = |value| matches!(value, Value::Setting(_) | Value::Test(..));
        if self.has(Value::Unknown) && !self.iter().any(is_setting) && old.iter().any(is_setting) {
            self.add(Value::Overwritten);
        }
        self
    }

    pub fn or_unknown(self) -> Self {
        if self.is_empty() { Self::unknown() } else { self }
    }

    pub fn only(&self, keep: impl Fn(Value<'a>) -> bool) -> Self {
        Self(self.iter().filter(|value| keep(*value)).collect())
    }

    pub fn texts(&self) -> impl Iterator<Item = &'a str> + '_ {
        self.iter().filter_map(|value| if let Value::Text(text) = value { Some(text) } else { None })
    }

    /// Whether we saw where some value came from.
    pub fn has_origin(&self) -> bool {
        self.iter().any(|value| matches!(value, Value::Handle(_) | Value::Instance(..) | Value::Foreign(..)))
    }

    /// Without what is known from declarations alone, if there is anything better.
    pub fn best(self) -> Self {
        let is_declared = |value: Value| matches!(value, Value::Declared(_) | Value::Interface(_));
        if self.iter().any(is_declared) && self.has_origin() { self.only(|value| !is_declared(value)) } else { self }
    }
}

impl<'a> From<Value<'a>> for Values<'a> {
    fn from(value: Value<'a>) -> Self {
        Self(vec![value])
    }
}

impl<'a> FromIterator<Value<'a>> for Values<'a> {
    fn from_iter<I: IntoIterator<Item = Value<'a>>>(values: I) -> Self {
        let mut all = Self::default();
        values.into_iter().for_each(|value| _ = all.add(value));
        all
    }
}

/// Joins the results of two calls, one by one.
pub fn join_each<'a>(all: &mut Vec<Values<'a>>, more: &[Values<'a>]) {
    all.resize(all.len().max(more.len()), Values::default());
    all.iter_mut().zip(more).for_each(|(values, other)| _ = values.join(other));
}
