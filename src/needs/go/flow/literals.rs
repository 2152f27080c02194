//! Evaluates composite literals.

use super::Machine;
use super::foreign::Operands;
use super::memory::Place;
use super::value::{Value, Values};
use crate::needs::go::behaviour::Guard;
use crate::needs::go::library::{CommandFact, Use};
use crate::needs::go::program::{Symbol, TypeId};
use crate::needs::go::syntax::{Element, Expression, Literal, Shape, Type};

impl<'a> Machine<'a> {
    pub fn literal(&mut self, literal: &'a Literal) -> Values<'a> {
        self.frame.line = literal.line;
        let Type::Named { qualifier, name, arguments, .. } = &literal.declared else {
            return self.collection(&literal.declared, &literal.elements);
        };
        match self.program.lookup(self.frame.file, qualifier.as_deref(), name) {
            Symbol::Type(own) if matches!(self.program.types[own].syntax.shape, Shape::Struct(_)) => {
                let arguments: Vec<_> = arguments.iter().map(|it| self.declared_here(Values::unknown(), it)).collect();
                self.own_struct(own, &arguments, &literal.elements)
            }
            Symbol::Foreign(package, name) => self.foreign_struct(package, name, literal),
            _ => {
                let values = self.collection(&literal.declared, &literal.elements);
                self.make(&values);
                values
            }
        }
    }

    pub fn collection(&mut self, declared: &'a Type, elements: &'a [Element]) -> Values<'a> {
        let operands = self.operands(elements);
        if let Some(object) = self.object_in_map(&operands) {
            return object;
        }
        let mut all = Values::default();
        operands.values.iter().for_each(|values| _ = all.join(values));
        let mut all = self.declared_here(all.only(|value| value != Value::Nil), declared);
        for key in elements.iter().filter_map(|element| element.key.as_ref()) {
            all.join(&self.evaluate(key).only(|key| !matches!(key, Value::Text(_))));
        }
        all
    }

    fn operands(&mut self, elements: &'a [Element]) -> Operands<'a> {
        let values = elements.iter().map(|element| self.evaluate(&element.value)).collect();
        Operands {
            values,
            names: elements.iter().map(|element| element.name.as_deref()).collect(),
            ..Operands::default()
        }
    }

    fn own_struct(&mut self, own: TypeId, arguments: &[Values<'a>], elements: &'a [Element]) -> Values<'a> {
        let declared = &self.program.types[own];
        let (mut fields, mut contents) = (Vec::new(), Vec::new());
        for (position, element) in elements.iter().enumerate() {
            let values = self.evaluate(&element.value);
            let index = element.name.as_deref().map_or(Some(position), |name| declared.field_index(name));
            let Some((index, field)) = index.and_then(|at| Some((at, declared.fields().get(at)?))) else { continue };
            if self.declared(Values::unknown(), &field.declared, declared.file, &[]) != values {
                contents.push(values.clone());
            }
            fields.push((index, self.as_stored(&element.value, values)));
        }
        let instance = self.instance(own, arguments, &contents);
        for (index, values) in &fields {
            self.memory.write(Place::Field(own, 0, *index), values);
            if let Value::Instance(_, tag @ 1..) = instance {
                self.memory.write(Place::Field(own, tag, *index), values);
            }
        }
        self.make(&instance.into());
        instance.into()
    }

    fn foreign_struct(&mut self, package: &'a str, name: &'a str, literal: &'a Literal) -> Values<'a> {
        let facts = self.facts(Use::Literal, package, name);
        let command = facts.first().and_then(|fact| fact.command.as_ref());
        let (command, operands) = match command {
            Some(fact) => self.command(fact, literal),
            None => (None, self.operands(&literal.elements)),
        };
        let operands = Operands { line: literal.line, is_literal: true, ..operands };
        let result = self.apply_facts(Use::Literal, package, name, command, &operands);
        if !self.holds_kinds(package) {
            if result.is_none() {
                self.note_clients_given(package, name, &operands);
            }
            operands.values.iter().for_each(|values| self.give_away(values, ""));
        }
        let result = command.map(Values::from).or(result.filter(|values| values.as_slice() != [Value::Unknown]));
        result.unwrap_or_else(|| self.as_foreign_type(Values::unknown(), package, name, true))
    }

    /// What a command runs is reached only if the container's arguments select it.
    fn command(&mut self, fact: &CommandFact, literal: &'a Literal) -> (Option<Value<'a>>, Operands<'a>) {
        let field = |name: &str| literal.elements.iter().find(|element| element.name.as_deref() == Some(name));
        let mut names = Vec::new();
        for element in [field(&fact.name), field(&fact.aliases)].into_iter().flatten() {
            names.extend(self.evaluate(&element.value).texts().filter_map(|usage| usage.split_whitespace().next()));
        }
        let entry =
            self.memory.commands.entry((self.frame.file, literal.line, names.first().copied().unwrap_or_default()));
        let index = entry.index();
        entry.or_default().names = names.into_iter().map(str::to_owned).collect();
        let mut operands = Operands::default();
        for element in &literal.elements {
            let name = element.name.as_deref();
            operands.names.push(name);
            operands.values.push(match name.is_some_and(|name| fact.runs.matches(name)) {
                true => self.under_command(index, &element.value),
                false => self.evaluate(&element.value),
            });
        }
        (Some(Value::Command(index)), operands)
    }

    fn under_command(&mut self, command: usize, run: &'a Expression) -> Values<'a> {
        self.memory.commands[command].runs = true;
        let node = self.guarded(Guard::Command(command));
        self.at(node, |machine| machine.evaluate(run))
    }
}
