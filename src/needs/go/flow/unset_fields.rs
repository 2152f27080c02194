//! Finds the fields that nothing in the program sets, as when only another binary uses an option of shared code.

use itertools::Itertools;

use super::Machine;
use super::memory::Place;
use super::value::{Value, Values};
use crate::needs::go::program::TypeId;
use crate::needs::go::syntax::{Expression, Type};

/// How often an option may be handed from one struct to the next.
const COPIES: usize = 3;

impl<'a> Machine<'a> {
    /// Whether this is a field that is always nil.
    pub fn is_never_set(&mut self, expression: &'a Expression) -> bool {
        self.selected_field(expression)
            .is_some_and(|(own, index)| !self.is_switch(own, index) && self.is_unset(own, index, 0))
    }

    /// Whether this is a boolean field that is always false.
    pub fn is_unset_switch(&mut self, owners: &Values<'a>, name: &str) -> bool {
        self.sole_field(owners, name)
            .is_some_and(|(own, index)| self.is_switch(own, index) && self.is_unset(own, index, COPIES))
    }

    /// What a literal stores for this expression. The copy of a switch stays tied to it.
    pub fn as_stored(&mut self, expression: &'a Expression, values: Values<'a>) -> Values<'a> {
        match self.selected_field(expression).filter(|(own, index)| self.is_switch(*own, *index)) {
            Some((own, index)) => {
                values.iter().filter(|it| *it != Value::Unknown).chain([Value::CopyOf(own, index)]).collect()
            }
            None => values,
        }
    }

    /// Code out of our sight may set any field of this type, and of the structs in it.
    pub fn open_type(&mut self, own: TypeId) {
        let mut pending = vec![own];
        while let Some(own) = pending.pop() {
            if self.memory.open_types.insert(own) {
                let declared = &self.program.types[own];
                let is_by_value = |field: &&Type| matches!(field, Type::Named { is_pointer: false, .. });
                let inner = declared.fields().iter().map(|field| &field.declared).filter(is_by_value);
                pending.extend(inner.filter_map(|field| self.own_type(field, declared.file)));
            }
        }
    }

    fn selected_field(&mut self, expression: &'a Expression) -> Option<(TypeId, usize)> {
        let Expression::Select(owner, name) = expression else { return None };
        let mut start = &**owner;
        while let Expression::Select(inner, _) = start {
            start = inner;
        }
        // A call on the way must not be followed twice.
        let owners = matches!(start, Expression::Local(_)).then(|| self.evaluate(owner))?;
        self.sole_field(&owners, name)
    }

    /// The field of this name, if all the owners are of one struct that the program makes itself.
    fn sole_field(&mut self, owners: &Values<'a>, name: &str) -> Option<(TypeId, usize)> {
        let types = owners.iter().map(|owner| if let Value::Instance(own, _) = owner { Some(own) } else { None });
        let outer = types.dedup().exactly_one().ok()??;
        let (own, _, index) = self.find_field(outer, 0, name)?;
        (!self.memory.read(Place::Made(outer)).is_empty()).then_some((own, index))
    }

    fn is_switch(&self, own: TypeId, index: usize) -> bool {
        let declared = &self.program.types[own].fields()[index].declared;
        matches!(declared, Type::Named { name, is_pointer: false, .. } if &**name == "bool")
    }

    fn is_unset(&mut self, own: TypeId, index: usize, copies: usize) -> bool {
        let fields = self.program.types[own].fields();
        let is_closed = self.pass.is_last
            && !fields.iter().any(|field| field.has_tag)
            && !self.memory.open_types.contains(&own)
            && !self.memory.open_fields.contains(&*fields[index].name);
        is_closed
            && self.memory.read(Place::Field(own, 0, index)).iter().all(|value| match value {
                Value::CopyOf(other, at) => copies > 0 && self.is_unset(other, at, copies - 1),
                _ => matches!(value, Value::Nil | Value::Bool(false)),
            })
    }
}
