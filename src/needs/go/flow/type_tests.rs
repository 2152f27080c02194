//! Type switches and assertions, by which one helper treats each kind in its own way.

use super::Machine;
use super::value::{Value, Values};
use crate::needs::go::syntax::{Block, Expression, Slot, Type};

impl<'a> Machine<'a> {
    /// Whether the code that follows can be reached.
    pub fn type_switch(&mut self, tested: &'a Expression, alias: Slot, cases: &'a [(Vec<Type>, Block)]) -> bool {
        let subject = self.evaluate(tested);
        let is_certain = subject.iter().all(|value| self.is_kind(value));
        let variable = if let Expression::Local(slot) = tested { Some(*slot) } else { None };
        let before = variable.map(|slot| self.frame.locals[slot].clone());
        let listed = self.kinds_of(cases.iter().flat_map(|(types, _)| types));
        let unlisted = subject.only(|value| !listed.has(value));
        let mut leaving = Values::default();
        for (types, body) in cases {
            let mut narrowed = if types.is_empty() { unlisted.clone() } else { Values::default() };
            for declared in types {
                narrowed.join(&self.declared_here(subject.clone(), declared));
            }
            if is_certain {
                narrowed = narrowed.only(|value| !self.is_kind(value) || subject.has(value));
            }
            if narrowed.is_empty() {
                continue;
            }
            variable.into_iter().chain([alias]).for_each(|slot| self.set_local(slot, narrowed.clone()));
            if self.branch(Some(self.frame.here), body).is_none() && !body.iter().any(|it| it.is_jump()) {
                leaving.join(&self.kinds_of(types));
            }
        }
        if let Some((slot, before)) = variable.zip(before) {
            self.set_local(slot, before.only(|value| !leaving.has(value)));
        }
        subject.iter().any(|value| !leaving.has(value))
    }

    /// The two results of `value, ok := subject.(T)`.
    pub fn assertion(&mut self, subject: &'a Expression, declared: &'a Type) -> Vec<Values<'a>> {
        let (subject, wanted) = (self.evaluate(subject), self.kinds_of([declared]));
        let is_certain = !wanted.is_empty() && subject.iter().all(|value| self.is_kind(value));
        let holds = |value| if is_certain { Value::Bool(wanted.has(value)) } else { Value::Unknown };
        let outcomes = subject.iter().map(holds).collect();
        vec![self.declared_here(subject, declared), outcomes]
    }

    /// The kinds that these pointer types name. Any other type could be an interface.
    fn kinds_of(&mut self, types: impl IntoIterator<Item = &'a Type>) -> Values<'a> {
        let mut kinds = Values::default();
        for declared in types.into_iter().filter(|it| matches!(it, Type::Named { is_pointer: true, .. })) {
            kinds.join(&self.declared_here(Values::unknown(), declared));
        }
        kinds.only(|value| self.is_kind(value))
    }
}
