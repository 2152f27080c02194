//! Works out which resource a call is about.

use super::Machine;
use super::foreign::Operands;
use super::value::{Handle, Value, Values};
use crate::needs::go::behaviour::Target;
use crate::needs::go::library::{Fact, LIBRARY, Part};
use crate::needs::go::program::{FileId, Symbol};
use crate::needs::go::syntax::Expression;

/// Combinations of group, name and subresource that one call is followed with.
const MOST_TARGETS: usize = 256;

impl<'a> Machine<'a> {
    /// Adds what the fact itself, the import path and the name say.
    pub fn named_target(fact: &'static Fact, owner: &'a str, name: &'a str, known: Target<&'a str>) -> Target<&'a str> {
        let capture = |group| fact.name.capture(name, group).or_else(|| fact.package.as_ref()?.capture(owner, group));
        Target {
            package: known.package.or(fact.package.as_ref().map(|_| owner)),
            accessor: capture("accessor").or(known.accessor),
            kind: capture("kind").or(known.kind),
            plural: capture("plural").or(known.plural),
            subresource: fact.subresource.as_deref().or(capture("subresource")).or(known.subresource),
            ..known
        }
    }

    /// Each handle that the operands can make of `start`. One without a name is unresolved.
    pub fn take_parts(&mut self, fact: &Fact, start: Handle<'a>, operands: &Operands<'a>) -> Vec<Handle<'a>> {
        let mut handles = vec![start];
        for (&part, operand) in &fact.take {
            let is_core = part == Part::Group && operands.is_literal;
            if let Some(values) = operands.get(operand).or(is_core.then(|| Value::Text("").into())) {
                handles = self.take(&handles, part, &values.best());
            }
        }
        handles
    }

    fn take(&mut self, handles: &[Handle<'a>], part: Part, values: &Values<'a>) -> Vec<Handle<'a>> {
        // One of several groups cannot be paired with one of several names.
        let is_ambiguous = matches!(part, Part::Kind | Part::Plural) && handles.len() > 1 && values.texts().count() > 1;
        let mut taken = Vec::new();
        for &handle in handles {
            let handle = if is_ambiguous {
                Handle { target: Target { group: None, ..handle.target }, ..handle }
            } else {
                handle
            };
            let before = taken.len();
            if part != Part::Namespace || values.as_slice().len() == 1 {
                taken.extend(values.iter().filter_map(|value| self.with_part(handle, part, value)));
            }
            if taken.len() == before {
                taken.push(Handle { target: without(handle.target, part), ..handle });
            }
            taken.truncate(MOST_TARGETS);
        }
        taken
    }

    fn with_part(&mut self, handle: Handle<'a>, part: Part, value: Value<'a>) -> Option<Handle<'a>> {
        let (old, other) = (handle.target, self.memory.handle_of(value).map(|handle| handle.target));
        let text = if let Value::Text(text) = value { Some(text) } else { None };
        let target = match (part, text) {
            (Part::Object | Part::List, _) => {
                let object = self.object(value)?;
                let singular = |kind: &'a str| kind.strip_suffix("List").filter(|_| part == Part::List).unwrap_or(kind);
                let Target { subresource, namespace, .. } = old;
                let target = Target { kind: object.target.kind.map(singular), subresource, namespace, ..object.target };
                return Some(Handle { target, ..object });
            }
            (Part::Group, Some(_)) => Target { group: text, ..old },
            (Part::ApiVersion, Some(text)) => Target { group: Some(text.split_once('/').map_or("", |it| it.0)), ..old },
            (Part::Group | Part::ApiVersion, None) => Target { group: other?.group, package: other?.package, ..old },
            (Part::Kind, _) => Target { kind: Some(text.or_else(|| other?.kind)?), plural: None, ..old },
            (Part::Plural, _) => Target {
                plural: Some(text.or_else(|| other?.plural).or_else(|| core_resource(value))?),
                kind: None,
                ..old
            },
            (Part::Subresource, _) => Target { subresource: Some(text?).filter(|it| !it.is_empty()), ..old },
            (Part::Namespace, _) => Target { namespace: text, ..old },
        };
        Some(Handle { target, ..handle })
    }

    /// The resource that a value is an object of, or names.
    pub fn object(&mut self, value: Value<'a>) -> Option<Handle<'a>> {
        let target = match value {
            Value::Foreign(package, kind) if self.holds_kinds(package) => {
                Target { package: Some(package), kind: Some(kind), ..Target::default() }
            }
            Value::Instance(own, _) if self.program.types[own].is_api_object() => {
                let declared = &self.program.types[own];
                let package = Some(self.program.package_of(declared.file).import_path);
                Target {
                    group: self.group_of_package(declared.file),
                    package,
                    kind: Some(&declared.syntax.name),
                    ..Target::default()
                }
            }
            _ => return self.memory.handle_of(value),
        };
        Some(Handle { role: "object", target })
    }

    /// Whether the value is an object of one known Go type.
    pub fn is_kind(&self, value: Value) -> bool {
        match value {
            Value::Foreign(package, _) => {
                self.kind_packages.get(package).copied().unwrap_or_else(|| LIBRARY.conventions.holds_kinds(package))
            }
            Value::Instance(own, _) => self.program.types[own].is_api_object(),
            _ => false,
        }
    }

    pub fn may_name_resource(&self, value: Value) -> bool {
        let is_about_resource =
            |handle: Handle| handle.target.name().is_some() || matches!(handle.role, "object" | "unstructured");
        self.is_kind(value) || self.memory.handle_of(value).is_some_and(is_about_resource)
    }

    /// From a `+groupName` comment, or else from the variable that registers the package's kinds.
    pub fn group_of_package(&mut self, file: FileId) -> Option<&'a str> {
        let package = self.program.package_of(file);
        let from_variable = ["GroupVersion", "SchemeGroupVersion", "GroupName", "Group"].into_iter().find_map(|name| {
            let Some(&Symbol::Function(variable)) = package.symbols.get(name) else { return None };
            let values = self.global(variable);
            values.iter().find_map(|value| self.memory.handle_of(value)?.target.group).or(values.texts().next())
        });
        from_variable.or(package.group)
    }

    /// A map with the keys `apiVersion` and `kind` is the content of an unstructured object.
    pub fn object_in_map(&mut self, operands: &Operands<'a>) -> Option<Values<'a>> {
        let (version, kind) = (operands.named("apiVersion")?, operands.named("kind")?);
        let handles = self.take(&[Handle { role: "object", target: Target::default() }], Part::ApiVersion, version);
        Some(self.take(&handles, Part::Kind, kind).into_iter().map(|handle| self.handle_value(handle, true)).collect())
    }

    /// `object.Kind = "Pod"` and the like.
    pub fn assign_part(&mut self, place: &'a Expression, owner: Value<'a>, operands: &Operands<'a>) {
        let parts = [
            ("TypeMeta", Part::Object),
            ("Object", Part::Object),
            ("Group", Part::Group),
            ("APIVersion", Part::ApiVersion),
            ("Kind", Part::Kind),
            ("Resource", Part::Plural),
        ];
        let Some(handle) = self.memory.handle_of(owner).filter(|_| self.may_name_resource(owner)) else { return };
        let Some((values, part)) = parts.into_iter().find_map(|(name, part)| Some((operands.named(name)?, part)))
        else {
            return;
        };
        let changed = self.take(&[handle], part, values).into_iter();
        let changed = changed.map(|it| self.handle_value(Handle { role: handle.role, ..it }, true)).collect();
        self.update(place, changed);
    }
}

/// What is left of a target when one part is set to something unknown.
fn without(target: Target<&str>, part: Part) -> Target<&str> {
    match part {
        Part::Group | Part::ApiVersion => Target { group: None, ..target },
        Part::Namespace => Target { namespace: None, ..target },
        // A subresource that we cannot name must not pass for the resource itself.
        Part::Subresource => Target { subresource: Some("*"), ..target },
        _ => Target { kind: None, plural: None, ..target },
    }
}

/// `corev1.ResourcePods` and its siblings hold plurals.
fn core_resource(value: Value<'_>) -> Option<&str> {
    if let Value::Foreign("k8s.io/api/core/v1", name) = value { name.strip_prefix("Resource") } else { None }
}
