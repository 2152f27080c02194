//! Evaluates expressions, names and fields.

use super::Machine;
use super::memory::Place;
use super::value::{Tag, Value, Values};
use crate::needs::go::program::{FunctionId, Symbol, TypeId};
use crate::needs::go::syntax::{Body, Expression, FunctionKind, Type};

/// Structs embedded in structs that a field is looked for in.
const EMBEDDED_STRUCTS: usize = 32;

impl<'a> Machine<'a> {
    pub fn evaluate(&mut self, expression: &'a Expression) -> Values<'a> {
        self.pass.steps += 1;
        self.pass.depth += 1;
        let values = match expression {
            Expression::Nil => Value::Nil.into(),
            Expression::Bool(value) => Value::Bool(*value).into(),
            Expression::Text(text) => Value::Text(text).into(),
            Expression::Local(slot) => self.local(*slot),
            Expression::Name(_) | Expression::Select(..) => self.named(expression),
            Expression::Index(collection, keys) => {
                keys.iter().for_each(|key| _ = self.evaluate(key));
                self.element_of(collection)
            }
            Expression::Call(call) => self.call(call).into_iter().next().unwrap_or_default(),
            Expression::Literal(literal) => self.literal(literal),
            Expression::Collection(declared, elements) => self.collection(declared, elements),
            Expression::Closure(index, body) => self.closure(*index, body),
            Expression::Address(inner) => self.address(inner),
            Expression::Cast(inner, declared) => {
                let values = self.evaluate(inner);
                self.declared_here(values, declared)
            }
            Expression::Type(declared) => self.declared_here(Values::unknown(), declared),
            Expression::Not(inner) => Self::negation(&self.evaluate(inner)),
            Expression::Binary(operator, left, right) => self.binary(*operator, left, right),
            Expression::Other(operands) => {
                operands.iter().for_each(|operand| _ = self.evaluate(operand));
                Values::unknown()
            }
        };
        self.pass.depth -= 1;
        values.or_unknown()
    }

    /// One value for each expression, or all the results of a single call.
    pub fn evaluate_list(&mut self, expressions: &'a [Expression]) -> Vec<Values<'a>> {
        match expressions {
            [Expression::Call(call)] => {
                Some(self.call(call)).filter(|it| !it.is_empty()).unwrap_or(vec![Values::unknown()])
            }
            _ => expressions.iter().map(|expression| self.evaluate(expression)).collect(),
        }
    }

    fn element_of(&mut self, collection: &'a Expression) -> Values<'a> {
        let mut elements = self.evaluate(collection);
        if elements.iter().any(|value| matches!(value, Value::Nil | Value::Bool(_) | Value::Text(_))) {
            elements.add(Value::Unknown);
        }
        elements
    }

    /// Whoever gets the address of a field or a package variable may write to it.
    fn address(&mut self, inner: &'a Expression) -> Values<'a> {
        if let Expression::Select(_, field) = inner {
            self.memory.open_fields.insert(field);
        }
        self.evaluate(inner)
    }

    /// What a name or a qualified name stands for. None for anything else, such as a field.
    pub fn symbol(&self, expression: &'a Expression) -> Option<Symbol<'a>> {
        let file = self.frame.file;
        match expression {
            Expression::Name(name) => Some(self.program.lookup(file, None, name)),
            Expression::Select(owner, name) => match &**owner {
                Expression::Name(package) if self.program.is_import(file, package) => {
                    Some(self.program.lookup(file, Some(package), name))
                }
                _ => None,
            },
            _ => None,
        }
    }

    fn named(&mut self, expression: &'a Expression) -> Values<'a> {
        match (self.symbol(expression), expression) {
            (Some(Symbol::Function(function)), _) => self.global(function),
            (Some(Symbol::Type(declared)), _) => self.as_own_type(Values::unknown(), declared, Vec::new()),
            (Some(Symbol::Foreign(package, name)), _) => self.foreign_variable(package, name),
            (None, Expression::Select(owner, name)) => {
                let owners = self.evaluate(owner).best();
                self.select(&owners, name)
            }
            _ => Values::unknown(),
        }
    }

    pub fn global(&mut self, function: FunctionId) -> Values<'a> {
        let (file, syntax) = self.program.functions[function];
        if !matches!(syntax.kind, FunctionKind::Variable | FunctionKind::Constant) {
            self.mention(function, Vec::new());
            return Value::Function(function).into();
        }
        let mut values = self.invoke(function, Vec::new(), Vec::new(), 0).pop().unwrap_or_default();
        if syntax.kind == FunctionKind::Variable {
            values.join(&self.memory.read(Place::Variable(function)));
            values = self.declared(values.or_other(), &syntax.body.results[0].declared, file, &[]);
        }
        values
    }

    fn select(&mut self, owners: &Values<'a>, name: &'a str) -> Values<'a> {
        if self.is_unset_switch(owners, name) {
            return Value::Bool(false).into();
        }
        let mut values = Values::default();
        for owner in owners.iter() {
            match owner {
                Value::Instance(declared, tag) => match self.find_field(declared, tag, name) {
                    Some((declared, tag, index)) => _ = values.join(&self.field(declared, tag, index)),
                    None => _ = values.join(&self.method_value(owner, name)),
                },
                Value::Interface(_) => _ = values.join(&self.method_value(owner, name)),
                Value::Foreign(package, list) if name == "Items" => {
                    values.add(Value::Foreign(package, list.strip_suffix("List").unwrap_or(list)));
                }
                Value::Handle(_) | Value::Declared(_) if self.may_name_resource(owner) && PARTS.contains(&name) => {
                    values.add(owner);
                }
                _ => {
                    self.client_method_value(owner, name);
                    values.add(Value::Unknown);
                }
            }
        }
        values
    }

    /// The struct that has the field, which may be an embedded one, and the field's index there.
    pub fn find_field(&self, declared: TypeId, tag: Tag, name: &str) -> Option<(TypeId, Tag, usize)> {
        let mut structs = vec![declared];
        for next in 0..EMBEDDED_STRUCTS {
            let candidate = &self.program.types[*structs.get(next)?];
            if let Some(index) = candidate.field_index(name) {
                return Some((structs[next], if next == 0 { tag } else { 0 }, index));
            }
            structs
                .extend(candidate.embedded().filter_map(|(_, field)| self.own_type(&field.declared, candidate.file)));
        }
        None
    }

    /// Indices past the last field hold the type's arguments.
    pub fn field(&mut self, declared: TypeId, tag: Tag, index: usize) -> Values<'a> {
        let owner = &self.program.types[declared];
        let mut values =
            self.memory.read(Place::Field(declared, tag, index)).only(|it| !matches!(it, Value::CopyOf(..)));
        if tag != 0 {
            values.join(&self.memory.read(Place::Assigned(declared, index)));
        }
        match owner.fields().get(index).map(|field| &field.declared) {
            Some(Type::Parameter(slot)) if !values.has_origin() => {
                self.field(declared, tag, owner.fields().len() + slot)
            }
            Some(field) => self.declared(values.or_other(), field, owner.file, &[]),
            None => values.or_unknown(),
        }
    }

    pub fn assign_field(&mut self, owner: &'a Expression, name: &'a str, values: Values<'a>) {
        for value in self.evaluate(owner).best().iter() {
            let found =
                if let Value::Instance(declared, tag) = value { self.find_field(declared, tag, name) } else { None };
            if let Some((declared, _, index)) = found {
                self.memory.assign(Place::Field(declared, 0, index), &values);
                self.memory.assign(Place::Assigned(declared, index), &values);
            } else {
                self.memory.open_fields.insert(name);
                self.assign_foreign_field(owner, value, name, &values);
            }
        }
    }

    /// Runs the body where it is written, with the arguments that earlier passes saw it called with.
    fn closure(&mut self, index: usize, body: &'a Body) -> Values<'a> {
        let function = self.frame.function;
        for (position, parameter) in body.parameters.iter().enumerate() {
            let arguments = self.memory.read(Place::ClosureArgument(function, index, position)).or_other();
            let arguments = self.declared_here(arguments, &parameter.declared);
            self.set_local(parameter.slot, arguments);
        }
        let outer = (std::mem::take(&mut self.frame.result_slots), std::mem::take(&mut self.frame.results));
        for (position, values) in self.run_body(body).iter().enumerate() {
            self.memory.write(Place::ClosureResult(function, index, position), values);
        }
        (self.frame.result_slots, self.frame.results) = outer;
        Value::Closure(function, index).into()
    }
}

/// The fields of a group-version-kind, a REST mapping or a list, which stand for the same resource as the whole.
const PARTS: [&str; 7] = ["Group", "Kind", "Resource", "GroupVersionKind", "TypeMeta", "Object", "Items"];
