//! What lasts from one pass to the next: fields, package variables and the tables that values point into.

use std::collections::{HashMap, HashSet};

use indexmap::{IndexMap, IndexSet};

use super::value::{Handle, Tag, Value, Values};
use crate::needs::go::behaviour::Command;
use crate::needs::go::library::SettingSource;
use crate::needs::go::program::{FileId, FunctionId, TypeId};
use crate::needs::go::syntax::Slot;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Place {
    /// What literals with this tag put in the field. Tag 0 holds every value of the field.
    Field(TypeId, Tag, usize),
    /// What is put in the field afterwards.
    Assigned(TypeId, usize),
    Variable(FunctionId),
    /// A local that closures share, or a parameter of a function with too many different callers.
    Local(FunctionId, Slot),
    ClosureArgument(FunctionId, usize, usize),
    ClosureResult(FunctionId, usize, usize),
    /// Not empty once a value of the type is made.
    Made(TypeId),
    /// The kinds that the manager's client reads without its cache: for certain, and under some condition.
    Uncached,
    MaybeUncached,
}

#[derive(Default)]
pub struct Memory<'a> {
    /// Each with whether this pass has read it.
    store: HashMap<Place, (Values<'a>, bool)>,
    /// This pass has added to a place that it had already read.
    is_stale: bool,
    pub handles: IndexSet<Handle<'a>>,
    tags: IndexSet<Values<'a>>,
    /// Each with its default.
    pub settings: IndexMap<(SettingSource, &'a str), Option<&'a str>>,
    pub commands: IndexMap<(FileId, usize, &'a str), Command>,
    /// Types and names of fields that code out of our sight may write to.
    pub open_types: HashSet<TypeId>,
    pub open_fields: HashSet<&'a str>,
    /// The manager's client may read any kind without its cache.
    pub may_bypass_cache: bool,
    /// The program writes a manager's options itself.
    pub has_manager_options: bool,
    /// Some option may limit a cache to namespaces.
    pub may_confine_cache: bool,
}

impl<'a> Memory<'a> {
    pub fn read(&mut self, place: Place) -> Values<'a> {
        let (values, is_read) = self.store.entry(place).or_default();
        *is_read = true;
        values.clone()
    }

    pub fn write(&mut self, place: Place, more: &Values<'a>) {
        let (values, is_read) = self.store.entry(place).or_default();
        let known = values.iter().filter(is_worth_a_pass).count();
        if values.join(more) && *is_read {
            self.is_stale |= matches!(place, Place::Made(_)) || values.iter().filter(is_worth_a_pass).count() > known;
        }
    }

    pub fn assign(&mut self, place: Place, values: &Values<'a>) {
        let values = values.clone().over(&self.store.entry(place).or_default().0);
        self.write(place, &values);
    }

    /// Whether another pass would see more than the one that has just ended.
    pub fn take_staleness(&mut self) -> bool {
        self.store.values_mut().for_each(|(_, is_read)| *is_read = false);
        std::mem::take(&mut self.is_stale)
    }

    pub fn handle(&mut self, handle: Handle<'a>) -> usize {
        self.handles.insert_full(handle).0
    }

    pub fn handle_of(&self, value: Value) -> Option<Handle<'a>> {
        match value {
            Value::Handle(index) | Value::Declared(index) => Some(self.handles[index]),
            _ => None,
        }
    }

    pub fn tag(&mut self, kinds: Values<'a>) -> Tag {
        if kinds.is_empty() { 0 } else { self.tags.insert_full(kinds).0 + 1 }
    }

    pub fn tagged(&self, tag: Tag) -> Values<'a> {
        tag.checked_sub(1).map(|index| self.tags[index].clone()).unwrap_or_default()
    }
}

/// A read of the store is never certain, and falls back on the declared type, so these change nothing.
fn is_worth_a_pass(value: &Value) -> bool {
    !matches!(
        value,
        Value::Unknown | Value::Nil | Value::Bool(_) | Value::CopyOf(..) | Value::Declared(_) | Value::Interface(_)
    )
}
