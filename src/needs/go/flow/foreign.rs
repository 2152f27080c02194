//! Applies the facts about a library's function, method, type or variable.

use itertools::Itertools;

use super::Machine;
use super::memory::Place;
use super::value::{Handle, Value, Values};
use crate::needs::go::behaviour::{Target, Unresolved};
use crate::needs::go::library::{Fact, LIBRARY, Operand, Use};
use crate::needs::go::syntax::{Call, Expression};

/// The role of a receiver that we know nothing about.
pub const UNKNOWN_ROLE: &str = "unknown";

/// The arguments of a call, or the fields of a literal.
#[derive(Default)]
pub struct Operands<'a> {
    pub values: Vec<Values<'a>>,
    pub names: Vec<Option<&'a str>>,
    pub line: usize,
    pub call: Option<&'a Call>,
    pub receiver: Option<&'a Expression>,
    /// A field that is left out has its zero value.
    pub is_literal: bool,
}

impl<'a> Operands<'a> {
    pub fn get(&self, operand: &Operand) -> Option<Values<'a>> {
        match operand {
            Operand::Position(at) => self.values.get(*at).filter(|_| self.names.iter().all(Option::is_none)).cloned(),
            Operand::Field(all) if all == "all" => Some(self.values.iter().flat_map(Values::iter).collect()),
            Operand::Field(name) => self.named(name).cloned(),
            Operand::FirstOf(operands) => operands.iter().find_map(|operand| self.get(operand)),
        }
    }

    pub fn named(&self, name: &str) -> Option<&Values<'a>> {
        self.values.get(self.names.iter().position(|other| *other == Some(name))?)
    }

    pub fn optional(&self, operand: Option<&Operand>) -> Values<'a> {
        operand.and_then(|operand| self.get(operand)).unwrap_or_default()
    }
}

impl<'a> Machine<'a> {
    pub fn facts(&mut self, usage: Use, owner: &'a str, name: &'a str) -> Vec<&'static Fact> {
        self.facts.entry((usage, owner, name)).or_insert_with(|| LIBRARY.facts(usage, owner, name)).clone()
    }

    pub fn call_foreign(
        &mut self,
        package: &'a str,
        name: &'a str,
        values: Vec<Values<'a>>,
        call: &'a Call,
    ) -> Vec<Values<'a>> {
        let operands = Operands { values, line: call.line, call: Some(call), ..Operands::default() };
        let result = self.apply_facts(Use::Function, package, name, None, &operands);
        let is_standard = !package.split('/').next().unwrap_or_default().contains('.');
        operands.values.iter().for_each(|values| self.give_away(values, if is_standard { "" } else { name }));
        if result.is_none() {
            self.note_clients_given(package, name, &operands);
        }
        result.into_iter().collect()
    }

    pub fn note_clients_given(&mut self, package: &str, name: &str, operands: &Operands<'a>) {
        let conventions = &LIBRARY.conventions;
        let mut handles = operands.values.iter().flat_map(Values::iter).filter_map(|it| self.memory.handle_of(it));
        let gets_client = handles.any(|handle| conventions.client_roles.iter().any(|role| role == handle.role));
        if self.pass.is_last && gets_client && !conventions.quiet_packages.matches(package) {
            let library = Unresolved::Library(format!("{package}.{name}"));
            self.unresolved_at(self.location(operands.line), library, self.frame.here);
        }
    }

    pub fn foreign_variable(&mut self, package: &'a str, name: &'a str) -> Values<'a> {
        let known = self.apply_facts(
            Use::Variable,
            package,
            name,
            None,
            &Operands { line: self.frame.line, ..Operands::default() },
        );
        let known = known.or_else(|| self.declared_handle(package, name).map(Values::from));
        known.unwrap_or(Value::Foreign(package, name).into())
    }

    pub fn declared_handle(&mut self, package: &'a str, name: &'a str) -> Option<Value<'a>> {
        let fact = *self.facts(Use::Type, package, name).first()?;
        let handle = Handle {
            role: fact.returns.as_deref()?,
            target: Self::named_target(fact, package, name, Target::default()),
        };
        Some(Value::Declared(self.memory.handle(handle)))
    }

    /// `options.LeaderElection = x` says what a literal with that one field would.
    pub fn assign_foreign_field(
        &mut self,
        place: &'a Expression,
        owner: Value<'a>,
        name: &'a str,
        values: &Values<'a>,
    ) {
        let operands = Operands {
            values: vec![values.clone()],
            names: vec![Some(name)],
            line: self.frame.line,
            ..Operands::default()
        };
        match owner {
            Value::Foreign(package, _) if self.holds_kinds(package) => {}
            Value::Foreign(package, declared) => _ = self.apply_facts(Use::Literal, package, declared, None, &operands),
            Value::Handle(_) | Value::Declared(_) => self.assign_part(place, owner, &operands),
            // Such as `options.Client.Cache.DisableFor`, where we do not know the types on the way.
            _ if matches!(name, "DefaultNamespaces" | "Namespaces" | "ByObject") => {
                self.memory.may_confine_cache = true
            }
            _ if name == "DisableFor" => self.memory.write(Place::MaybeUncached, values),
            _ => self.give_away(values, ""),
        }
    }

    /// None if no fact fits. `owner` is an import path, or the role of `receiver`.
    pub fn apply_facts(
        &mut self,
        usage: Use,
        owner: &'a str,
        name: &'a str,
        receiver: Option<Value<'a>>,
        operands: &Operands<'a>,
    ) -> Option<Values<'a>> {
        let fact = self.facts(usage, owner, name).into_iter().find(|fact| self.fits(fact, operands))?;
        let handle = receiver.and_then(|receiver| self.memory.handle_of(receiver));
        let start = Self::named_target(fact, owner, name, handle.map(|handle| handle.target).unwrap_or_default());
        let handles =
            self.take_parts(fact, Handle { role: handle.map_or("", |handle| handle.role), target: start }, operands);
        self.note_options(fact, receiver, operands);
        if self.pass.is_last {
            self.record(fact, name, &handles, receiver, operands);
        }
        let result = match (&fact.setting, &fact.passes, fact.returns.as_deref()) {
            (Some(setting), ..) => self.setting(setting, operands),
            (_, Some(operand), _) => operands.get(operand).unwrap_or_default(),
            (.., Some("fresh")) => receiver.into_iter().collect(),
            (.., Some(role)) => {
                let role = handle.map(|handle| handle.role).filter(|_| role == "same").unwrap_or(role);
                let is_declared = usage == Use::Literal || matches!(receiver, Some(Value::Declared(_)));
                handles.iter().map(|it| self.handle_value(Handle { role, target: it.target }, is_declared)).collect()
            }
            _ => fact.text.as_deref().map_or(Value::Unknown, Value::Text).into(),
        };
        if let Some(place) = operands.receiver.filter(|_| fact.updates) {
            self.update(place, result.clone());
        }
        Some(result.or_unknown())
    }

    /// An object with no kind yet gives way to what it becomes.
    pub fn handle_value(&mut self, handle: Handle<'a>, may_be_blank: bool) -> Value<'a> {
        let is_blank = handle.target == Target { package: handle.target.package, ..Target::default() };
        let is_object = matches!(handle.role, "object" | "unstructured" | "resource-client");
        let index = self.memory.handle(handle);
        if may_be_blank && is_blank && is_object { Value::Declared(index) } else { Value::Handle(index) }
    }

    /// Writes back to the receiver of a setter, also through `object.GetObjectKind()`.
    pub fn update(&mut self, place: &'a Expression, values: Values<'a>) {
        match place {
            Expression::Call(call) => {
                if let Expression::Select(owner, _) = &call.function
                    && matches!(**owner, Expression::Local(_))
                {
                    self.assign(owner, values);
                }
            }
            _ => self.assign(place, values),
        }
    }

    fn fits(&self, fact: &Fact, operands: &Operands<'a>) -> bool {
        let has_role = |values: Values, role: &str| {
            values.iter().filter_map(|it| self.memory.handle_of(it)).map(|it| it.role).dedup().eq([role])
        };
        fact.arguments.is_none_or(|(least, most)| (least..=most).contains(&operands.values.len()))
            && fact.before.as_ref().is_none_or(|(module, end)| self.versions.get(module).is_some_and(|it| *it < end.0))
            && fact.given.as_ref().is_none_or(|given| has_role(operands.optional(Some(&given.operand)), &given.role))
    }

    fn note_options(&mut self, fact: &Fact, receiver: Option<Value<'a>>, operands: &Operands<'a>) {
        let uncached = operands.optional(fact.uncached.as_ref());
        if !uncached.is_empty() {
            let is_certain = operands.is_literal && !uncached.has(Value::Unknown);
            self.memory.write(
                if is_certain { Place::Uncached } else { Place::MaybeUncached },
                &uncached.only(|it| it != Value::Unknown),
            );
        }
        self.memory.has_manager_options |= fact.replaces_client.is_some() && operands.is_literal;
        self.memory.may_confine_cache |= !operands.optional(fact.confines.as_ref()).is_empty();
        let is_open = !uncached.is_empty() && !uncached.has_origin();
        if is_open || !operands.optional(fact.replaces_client.as_ref()).is_empty() {
            self.memory.may_bypass_cache = true;
        }
        for object in operands.optional(fact.webhook.as_ref()).iter() {
            self.call_back(object, |name| LIBRARY.conventions.callbacks.webhook.matches(name), false);
        }
        for child in operands.optional(fact.children.as_ref()).iter() {
            if let (Some(Value::Command(parent)), Value::Command(index)) = (receiver, child) {
                self.memory.commands[index].parents.insert(parent);
            }
        }
    }
}
