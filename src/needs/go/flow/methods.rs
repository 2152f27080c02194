//! Finds the method that a call runs, and the methods that libraries call back.

use std::collections::HashSet;

use itertools::Itertools;

use super::foreign::{Operands, UNKNOWN_ROLE};
use super::memory::Place;
use super::value::{Handle, Value, Values, join_each};
use super::{Landmark, Machine};
use crate::needs::go::behaviour::Guard;
use crate::needs::go::library::{LIBRARY, Use};
use crate::needs::go::program::{FunctionId, TypeId};
use crate::needs::go::syntax::{Call, Expression, Shape, Type};

/// One call of a method, while its receivers are tried.
struct Dispatch<'a> {
    name: &'a str,
    operands: Operands<'a>,
    results: Vec<Values<'a>>,
    /// A struct can embed an interface that it implements itself.
    seen: HashSet<Value<'a>>,
}

impl<'a> Machine<'a> {
    pub fn call_method(&mut self, receiver: &'a Expression, name: &'a str, call: &'a Call) -> Vec<Values<'a>> {
        let receivers = self.evaluate(receiver).best();
        let values = self.evaluate_list(&call.arguments);
        if matches!(name, "DeepCopy" | "DeepCopyObject") {
            return vec![receivers];
        }
        let operands =
            Operands { values, line: call.line, call: Some(call), receiver: Some(receiver), ..Operands::default() };
        let mut dispatch = Dispatch { name, operands, results: Vec::new(), seen: HashSet::new() };
        if !self.dispatch(&receivers, &mut dispatch) {
            let result = self.apply_facts(Use::Method, UNKNOWN_ROLE, name, None, &dispatch.operands);
            dispatch.results.extend(result);
            dispatch.operands.values.iter().for_each(|values| self.give_away(values, name));
        }
        dispatch.results.into_iter().map(Values::or_unknown).collect()
    }

    /// Whether any of the receivers has the method.
    fn dispatch(&mut self, receivers: &Values<'a>, dispatch: &mut Dispatch<'a>) -> bool {
        let is_choice = receivers.iter().filter(|value| matches!(value, Value::Instance(..))).count() > 1;
        let mut is_found = false;
        for receiver in self.with_one_reader(receivers).iter() {
            if !dispatch.seen.insert(receiver) || dispatch.seen.len() > crate::limits::GO_RECEIVERS {
                continue;
            }
            is_found |= match receiver {
                Value::Instance(own, _) if is_choice => {
                    self.if_made(own, |it| it.dispatch_on_struct(receiver, dispatch))
                }
                Value::Instance(..) => self.dispatch_on_struct(receiver, dispatch),
                Value::Interface(own) => self.dispatch_on_interface(own, dispatch),
                _ => self.dispatch_on_library(receiver, dispatch),
            };
        }
        // A receiver that we lost may give another answer.
        if is_found && receivers.has(Value::Unknown) {
            dispatch.results.iter_mut().filter(|it| !it.has_origin()).for_each(|it| _ = it.add(Value::Unknown));
        }
        is_found
    }

    /// Where a client with a cache and one without meet, we cannot tell which of them makes a read.
    fn with_one_reader(&mut self, receivers: &Values<'a>) -> Values<'a> {
        let role = |value| self.memory.handle_of(value).map(|handle| handle.role);
        let is_reader = |value| matches!(role(value), Some("cached-client" | "direct-client"));
        if receivers.iter().filter(|value| is_reader(*value)).map(role).all_equal() {
            return receivers.clone();
        }
        let mut merged = receivers.only(|value| !is_reader(value));
        merged.add(Value::Handle(self.memory.handle(Handle { role: "client", target: Default::default() })));
        merged
    }

    /// Fields pool the values of all commands, so one of several types counts only where it is made.
    fn if_made<T>(&mut self, own: TypeId, work: impl FnOnce(&mut Self) -> T) -> T {
        if self.memory.read(Place::Made(own)).is_empty() {
            return work(self);
        }
        let made = self.landmark(Landmark::Type(own));
        let node = self.guarded(Guard::Reached(made));
        self.at(node, work)
    }

    fn dispatch_on_struct(&mut self, receiver: Value<'a>, dispatch: &mut Dispatch<'a>) -> bool {
        let Value::Instance(own, tag) = receiver else { return false };
        let (declared, line) = (&self.program.types[own], dispatch.operands.line);
        if let Some(&method) = declared.methods.get(dispatch.name) {
            let result = self.program.functions[method].1.body.results.first().map(|result| &result.declared);
            if self.is_group_accessor(dispatch.name, result) {
                return false;
            }
            let arguments = [receiver.into()].into_iter().chain(dispatch.operands.values.iter().cloned()).collect();
            join_each(&mut dispatch.results, &self.invoke(method, arguments, Vec::new(), line));
            return true;
        }
        if let Some(index) = declared.field_index(dispatch.name) {
            let callees = self.field(own, tag, index);
            join_each(&mut dispatch.results, &self.call_values(&callees, &dispatch.operands.values, line));
            return true;
        }
        declared.embedded().any(|(index, _)| {
            let inner = self.field(own, tag, index).best();
            self.dispatch(&inner, dispatch)
        })
    }

    /// `AppsV1() AppsV1Interface` belongs to a clientset, whether generated, copied or wrapped.
    fn is_group_accessor(&mut self, method: &'a str, result: Option<&Type>) -> bool {
        matches!(result, Some(Type::Named { name, .. }) if name.strip_suffix("Interface") == Some(method))
            && !self.facts(Use::Method, UNKNOWN_ROLE, method).is_empty()
    }

    fn dispatch_on_interface(&mut self, interface: TypeId, dispatch: &mut Dispatch<'a>) -> bool {
        let declared = &self.program.types[interface];
        let Shape::Interface { methods, embedded } = &declared.syntax.shape else { return false };
        let Some((_, results)) = methods.iter().find(|(name, _)| &**name == dispatch.name) else {
            return embedded.iter().any(|inner| {
                let inner = self.declared(Values::unknown(), inner, declared.file, &[]);
                self.dispatch(&inner, dispatch)
            });
        };
        if self.is_group_accessor(dispatch.name, results.first()) {
            return false;
        }
        let implementations = self.implementations(interface, dispatch.name);
        for &own in &implementations {
            self.if_made(own, |machine| machine.dispatch_on_struct(Value::Instance(own, 0), dispatch));
        }
        if implementations.is_empty() {
            let result = self.apply_facts(Use::Method, UNKNOWN_ROLE, dispatch.name, None, &dispatch.operands);
            join_each(&mut dispatch.results, result.as_slice());
        }
        let results: Vec<_> =
            results.iter().map(|it| self.declared(Values::unknown(), it, declared.file, &[])).collect();
        join_each(&mut dispatch.results, &results);
        true
    }

    /// The types that the program makes and that fit the interface.
    fn implementations(&mut self, interface: TypeId, method: &str) -> Vec<TypeId> {
        let candidates = self.program.types_with_method.get(method).into_iter().flatten().copied();
        let candidates = candidates.take(crate::limits::GO_RECEIVERS).inspect(|_| self.pass.steps += 1);
        let fitting: Vec<_> = candidates.filter(|own| self.program.may_implement(*own, interface)).collect();
        fitting.into_iter().filter(|own| !self.memory.read(Place::Made(*own)).is_empty()).collect()
    }

    fn dispatch_on_library(&mut self, receiver: Value<'a>, dispatch: &mut Dispatch<'a>) -> bool {
        let role = match (receiver, self.memory.handle_of(receiver)) {
            (Value::Command(_), _) => "command",
            (_, Some(handle)) => handle.role,
            _ => return false,
        };
        let result = self.apply_facts(Use::Method, role, dispatch.name, Some(receiver), &dispatch.operands);
        if result.is_some() {
            dispatch.operands.values.iter().for_each(|values| self.give_away(values, ""));
        }
        join_each(&mut dispatch.results, result.as_slice());
        result.is_some()
    }

    /// `owner.name`, where that is a method and is not called on the spot.
    pub fn method_value(&mut self, owner: Value<'a>, name: &'a str) -> Values<'a> {
        let receivers = match owner {
            Value::Interface(own) => {
                self.implementations(own, name).into_iter().map(|it| Value::Instance(it, 0)).collect()
            }
            _ => vec![owner],
        };
        let mut methods = Values::unknown();
        for (receiver, _, method) in
            receivers.into_iter().flat_map(|it| self.methods_of(it)).filter(|it| it.1 == name).collect::<Vec<_>>()
        {
            self.mention(method, vec![receiver.into()]);
            methods.add(Value::Function(method));
        }
        methods
    }

    /// Whoever is handed `pods.List` will call it.
    pub fn client_method_value(&mut self, owner: Value<'a>, name: &'a str) {
        let Some(Handle { role, .. }) = self.memory.handle_of(owner) else { return };
        if self.facts(Use::Method, role, name).iter().any(|fact| !fact.verbs.is_empty() || fact.reads.is_some()) {
            self.apply_facts(
                Use::Method,
                role,
                name,
                Some(owner),
                &Operands { line: self.frame.line, ..Operands::default() },
            );
        }
    }

    /// A struct's own methods, and those of the structs that it embeds.
    fn methods_of(&self, value: Value<'a>) -> Vec<(Value<'a>, &'a str, FunctionId)> {
        let Value::Instance(own, _) = value else { return Vec::new() };
        let declared = &self.program.types[own];
        let mut all: Vec<_> = declared.methods.iter().map(|(name, method)| (value, *name, *method)).collect();
        for inner in declared.embedded().filter_map(|(_, field)| self.own_type(&field.declared, declared.file)) {
            let promoted =
                self.program.types[inner].methods.iter().filter(|(name, _)| !declared.methods.contains_key(*name));
            all.extend(promoted.map(|(name, method)| (Value::Instance(inner, 0), *name, *method)));
        }
        all
    }

    /// Runs the chosen methods of a value, and says whether there are any.
    pub fn call_back(&mut self, value: Value<'a>, is_called: impl Fn(&str) -> bool, is_speculative: bool) -> bool {
        let methods: Vec<_> = self.methods_of(value).into_iter().filter(|(_, name, _)| is_called(name)).collect();
        for &(receiver, _, method) in &methods {
            if is_speculative {
                self.mention(method, vec![receiver.into()]);
            } else {
                self.invoke(method, vec![receiver.into()], Vec::new(), 0);
            }
        }
        !methods.is_empty()
    }

    /// Hands values to code that we cannot read, which may set their fields and call their methods.
    pub fn give_away(&mut self, values: &Values<'a>, function: &str) {
        let callbacks = &LIBRARY.conventions.callbacks;
        for value in values.iter() {
            let Value::Instance(own, _) = value else { continue };
            if self.program.types[own].is_api_object() {
                continue;
            }
            if self.call_back(value, |name| callbacks.always.matches(name), false) {
                self.call_back(value, |name| name == "Start" || name.starts_with("Inject"), false);
                continue;
            }
            self.open_type(own);
            if !self.call_back(value, |name| callbacks.given.matches(name), true) || function.starts_with("Register") {
                let is_registered = callbacks.registrars.matches(function);
                self.call_back(value, |name| is_registered && name.starts_with(char::is_uppercase), true);
            }
        }
    }
}
