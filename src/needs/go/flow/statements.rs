//! Runs statements. Each function here returns whether the code that follows can be reached.

use super::Machine;
use super::conditions::Branches;
use super::memory::Place;
use super::value::{Value, Values, join_each};
use crate::needs::go::behaviour::Node;
use crate::needs::go::program::Symbol;
use crate::needs::go::syntax::{Block, Expression, Slot, Statement};

impl<'a> Machine<'a> {
    pub fn block(&mut self, block: &'a [Statement]) -> bool {
        let (start, mut continues) = (self.frame.here, true);
        self.pass.depth += 1;
        for statement in block {
            if matches!(statement, Statement::Label) {
                (self.frame.here, continues) = (start, true);
            }
            continues = continues && self.statement(statement);
        }
        self.pass.depth -= 1;
        continues
    }

    fn statement(&mut self, statement: &'a Statement) -> bool {
        match statement {
            Statement::Evaluate(expression) => _ = self.evaluate(expression),
            Statement::Declare(variable, value) => {
                let values = match value {
                    Some(value) => self.evaluate(value),
                    None => self.zero(&variable.declared),
                };
                let values = self.declared_here(values, &variable.declared);
                self.set_local(variable.slot, values);
            }
            Statement::Assign(targets, values) => {
                let mut values = match (&values[..], targets.len()) {
                    ([Expression::Cast(inner, declared)], 2) => self.assertion(inner, declared),
                    _ => self.evaluate_list(values),
                }
                .into_iter();
                for target in targets {
                    self.assign(target, values.next().unwrap_or_else(Values::unknown));
                }
            }
            Statement::Return(values) => {
                self.give_back(values);
                return false;
            }
            Statement::Jump => return false,
            Statement::Label => {}
            Statement::Line(line) => self.frame.line = *line,
            Statement::If(condition, then, otherwise) => return self.if_else(condition, then, otherwise),
            Statement::Switch(subject, cases) => self.switch(subject.as_ref(), cases),
            Statement::TypeSwitch(subject, slot, cases) => return self.type_switch(subject, *slot, cases),
            Statement::Maybe(body) => _ = self.branch(Some(self.frame.here), body),
        }
        true
    }

    fn give_back(&mut self, values: &'a [Expression]) {
        let mut results = self.evaluate_list(values);
        if values.is_empty() {
            results = self.frame.result_slots.clone().into_iter().map(|slot| self.local(slot)).collect();
        }
        // A call that we know nothing of fills every result, and a deferred function can change a named one.
        results.resize(self.frame.result_slots.len(), Values::unknown());
        for (result, &slot) in results.iter_mut().zip(&self.frame.result_slots) {
            if self.program.functions[self.frame.function].1.locals[slot].changes {
                result.add(Value::Unknown);
            }
        }
        join_each(&mut self.frame.results, &results);
    }

    /// Runs a block that may not run, from `start`. Gives the node at its end, if that is reached.
    pub fn branch(&mut self, start: Option<Node>, block: &'a [Statement]) -> Option<Node> {
        let before = self.frame.overwritten.len();
        let end = self.at(start?, |machine| machine.block(block).then_some(machine.frame.here));
        for (slot, values) in self.frame.overwritten.split_off(before) {
            self.frame.locals[slot].join(&values);
        }
        end
    }

    fn if_else(&mut self, condition: &'a Expression, then: &'a Block, otherwise: &'a Block) -> bool {
        let Branches { yes, no } = self.condition(condition);
        let ends = (self.branch(yes, then), self.branch(no, otherwise));
        // Unless a branch leaves, what follows does not depend on the condition.
        if ends.0.is_some() && ends == (yes, no) && no.is_some() {
            return true;
        }
        self.either(ends.0, ends.1).inspect(|end| self.frame.here = *end).is_some()
    }

    fn switch(&mut self, subject: Option<&'a Expression>, cases: &'a [(Vec<Expression>, Block)]) {
        let subject = subject.map(|subject| self.evaluate(subject));
        let mut rest = Some(self.frame.here);
        for (tests, body) in cases.iter().filter(|(tests, _)| !tests.is_empty()) {
            let mut start = None;
            for test in tests {
                let Some(node) = rest else { break };
                let branches = self.at(node, |machine| match &subject {
                    Some(subject) => {
                        let value = machine.evaluate(test);
                        let is_equal = Self::equality(subject, &value);
                        machine.branches_on(&is_equal)
                    }
                    None => machine.condition(test),
                });
                (start, rest) = (self.either(start, branches.yes), branches.no);
            }
            self.branch(start, body);
        }
        for (_, body) in cases.iter().filter(|(tests, _)| tests.is_empty()) {
            self.branch(rest, body);
        }
    }

    pub fn local(&mut self, slot: Slot) -> Values<'a> {
        let local = self.program.functions[self.frame.function].1.locals[slot];
        let mut values = self.frame.locals[slot].clone();
        if local.changes && local.is_captured {
            values.join(&self.memory.read(Place::Local(self.frame.function, slot)));
        }
        // A loop may come round with another value, but not with another type.
        let is_constant = |value| matches!(value, Value::Nil | Value::Bool(_) | Value::Text(_));
        if local.changes && values.iter().any(is_constant) { values.or_other() } else { values.or_unknown() }
    }

    pub fn set_local(&mut self, slot: Slot, values: Values<'a>) {
        let local = self.program.functions[self.frame.function].1.locals[slot];
        if local.changes && local.is_captured {
            let shared = values.only(|value| !matches!(value, Value::Nil) && !self.may_name_resource(value));
            self.memory.write(Place::Local(self.frame.function, slot), &shared);
        }
        let old = std::mem::replace(&mut self.frame.locals[slot], values);
        if !old.is_empty() {
            self.frame.overwritten.push((slot, old));
        }
    }

    pub fn assign(&mut self, target: &'a Expression, values: Values<'a>) {
        match target {
            Expression::Local(slot) => {
                // What we cannot follow still has the variable's type.
                let has_type = |value| !matches!(value, Value::Unknown | Value::Nil | Value::Overwritten);
                let values = values.over(&self.frame.locals[*slot]);
                if values.iter().any(has_type) {
                    self.set_local(*slot, values);
                } else {
                    self.add_to_local(*slot, values);
                }
            }
            Expression::Index(collection, keys) => {
                let mut values = values.or_other();
                for key in keys {
                    values.join(&self.evaluate(key).only(|key| !matches!(key, Value::Text(_))));
                }
                match &**collection {
                    Expression::Local(slot) => self.add_to_local(*slot, values),
                    other => self.assign(other, values),
                }
            }
            Expression::Address(inner) => self.assign(inner, values),
            _ => match (self.symbol(target), target) {
                (Some(Symbol::Function(variable)), _) => self.memory.assign(Place::Variable(variable), &values),
                (Some(_), _) => self.give_away(&values, ""),
                (None, Expression::Select(owner, field)) => self.assign_field(owner, field, values),
                (None, _) => _ = self.evaluate(target),
            },
        }
    }

    fn add_to_local(&mut self, slot: Slot, mut values: Values<'a>) {
        values.join(&self.frame.locals[slot]);
        self.set_local(slot, values);
    }
}
