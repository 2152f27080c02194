//! What a declared type adds to what we know of a value.

use super::memory::Place;
use super::value::{Value, Values};
use super::{Landmark, Machine};
use crate::needs::go::library::{LIBRARY, Use};
use crate::needs::go::program::{FileId, Symbol, TypeId};
use crate::needs::go::syntax::{Shape, Type};

/// Types defined in terms of each other that are followed.
const DEFINITIONS: usize = 8;

impl<'a> Machine<'a> {
    pub fn declared_here(&mut self, values: Values<'a>, declared: &'a Type) -> Values<'a> {
        let count = self.program.functions[self.frame.function].1.type_parameters;
        let type_arguments = self.frame.locals[..count].to_vec();
        self.declared(values, declared, self.frame.file, &type_arguments)
    }

    pub fn declared(
        &mut self,
        values: Values<'a>,
        declared: &'a Type,
        file: FileId,
        bound: &[Values<'a>],
    ) -> Values<'a> {
        if values.as_slice() == [Value::Nil] {
            return values;
        }
        match declared {
            Type::Parameter(slot) if !values.has_origin() => {
                bound.get(*slot).filter(|it| it.has_origin()).cloned().unwrap_or(values)
            }
            Type::Parameter(_) | Type::Other => values,
            Type::Named { qualifier, name, arguments, is_pointer } => {
                match self.program.lookup(file, qualifier.as_deref(), name) {
                    Symbol::Type(own) => {
                        let arguments =
                            arguments.iter().map(|it| self.declared(Values::unknown(), it, file, bound)).collect();
                        self.as_own_type(values, own, arguments)
                    }
                    Symbol::Foreign(package, name) => self.as_foreign_type(values, package, name, *is_pointer),
                    _ => values,
                }
            }
        }
    }

    pub fn own_type(&self, declared: &'a Type, file: FileId) -> Option<TypeId> {
        let Type::Named { qualifier, name, .. } = declared else { return None };
        if let Symbol::Type(own) = self.program.lookup(file, qualifier.as_deref(), name) { Some(own) } else { None }
    }

    pub fn as_own_type(&mut self, values: Values<'a>, own: TypeId, arguments: Vec<Values<'a>>) -> Values<'a> {
        let declared = &self.program.types[own];
        match &declared.syntax.shape {
            Shape::Struct(_) => {
                let same = values.only(|value| matches!(value, Value::Instance(other, _) if other == own));
                if same.is_empty() { self.instance(own, &arguments, &[]).into() } else { same }
            }
            Shape::Interface { .. } if values.has_origin() => values.best(),
            Shape::Interface { .. } => {
                let mut values = values.only(|value| matches!(value, Value::Declared(_) | Value::Interface(_)));
                values.add(Value::Interface(own));
                values
            }
            Shape::Alias(inner) | Shape::Defined(inner) => {
                let mut values = if self.is_circular(own) {
                    values
                } else {
                    self.declared(values, inner, declared.file, &arguments)
                };
                if !declared.methods.is_empty() {
                    values.add(Value::Instance(own, 0));
                }
                values
            }
        }
    }

    /// `type Tree map[string]Tree` is valid Go.
    fn is_circular(&self, own: TypeId) -> bool {
        let mut next = Some(own);
        for _ in 0..DEFINITIONS {
            let Some(declared) = next.map(|id| &self.program.types[id]) else { return false };
            next = match &declared.syntax.shape {
                Shape::Alias(Type::Named { arguments, .. }) | Shape::Defined(Type::Named { arguments, .. })
                    if arguments.iter().any(|it| !self.is_plain(it, declared.file)) =>
                {
                    return true;
                }
                Shape::Alias(inner) | Shape::Defined(inner) => self.own_type(inner, declared.file),
                _ => None,
            };
        }
        true
    }

    /// Whether a type leads to no further definition.
    fn is_plain(&self, declared: &'a Type, file: FileId) -> bool {
        let is_defined =
            |own: TypeId| matches!(self.program.types[own].syntax.shape, Shape::Alias(_) | Shape::Defined(_));
        !matches!(declared, Type::Named { arguments, .. } if !arguments.is_empty())
            && !self.own_type(declared, file).is_some_and(is_defined)
    }

    pub fn as_foreign_type(
        &mut self,
        values: Values<'a>,
        package: &'a str,
        name: &'a str,
        is_pointer: bool,
    ) -> Values<'a> {
        if let Some(handle) = self.declared_handle(package, name) {
            let known =
                values.only(|value| matches!(value, Value::Handle(_) | Value::Declared(_) | Value::Instance(..)));
            return if known.is_empty() { handle.into() } else { known.best() };
        }
        let own = Value::Foreign(package, name);
        if self.holds_kinds(package) {
            // Anything else in such a package could be an interface.
            let is_struct = is_pointer || package.starts_with("k8s.io/api/") || values.has(own);
            let is_text = values.texts().next().is_some();
            return if !is_text && (is_struct || !values.has_origin()) { own.into() } else { values };
        }
        let has_fields =
            !values.has_origin() && self.facts(Use::Literal, package, name).iter().any(|it| it.command.is_none());
        if has_fields { own.into() } else { values }
    }

    pub fn holds_kinds(&mut self, package: &'a str) -> bool {
        *self.kind_packages.entry(package).or_insert_with(|| LIBRARY.conventions.holds_kinds(package))
    }

    /// A value of a struct. It is told apart from others by the kinds among its type arguments and `contents`.
    pub fn instance(&mut self, own: TypeId, arguments: &[Values<'a>], contents: &[Values<'a>]) -> Value<'a> {
        let declared = &self.program.types[own];
        let all = arguments.iter().chain(contents).flat_map(Values::iter).filter(|_| !declared.is_api_object());
        let kinds = all.filter(|value| self.may_name_resource(*value)).collect();
        let tag = self.memory.tag(kinds);
        for (index, argument) in arguments.iter().enumerate() {
            self.memory.write(Place::Field(own, tag, declared.fields().len() + index), argument);
            self.memory.write(Place::Field(own, 0, declared.fields().len() + index), argument);
        }
        Value::Instance(own, tag)
    }

    /// A variable that is declared without a value.
    pub fn zero(&mut self, declared: &'a Type) -> Values<'a> {
        let values = self.declared_here(Values::unknown(), declared);
        if !matches!(declared, Type::Named { is_pointer: true, .. }) {
            self.make(&values);
        }
        values
    }

    /// Notes that these values exist, which brings their methods within reach.
    pub fn make(&mut self, values: &Values<'a>) {
        for value in values.iter() {
            if let Value::Instance(own, _) = value {
                self.memory.write(Place::Made(own), &Values::unknown());
                self.reach(Landmark::Type(own));
                self.call_back(value, |name| LIBRARY.conventions.callbacks.always.matches(name), true);
            }
        }
    }
}
