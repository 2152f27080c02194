//! Kyverno's policies and Kubernetes' own, read into one shape: rules with a scope.

mod cel;
mod cel_policy;
mod conditions;
pub mod defaults;
mod entries;
pub mod guard;
pub mod hardening;
pub mod inputs;
mod kyverno;
mod request;
mod scope;

use std::collections::BTreeMap;
use std::fmt;
use std::sync::LazyLock;

use serde::Deserialize;
use serde_json::Value;

pub use entries::{allow_list_entries, entries};
pub use request::AdmissionRequest;
pub use scope::Scope;

use crate::manifest::{Location, Object, Owner, Release, yaml};

#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
struct Facts {
    skipped_namespaces: Vec<String>,
    hardening: BTreeMap<String, hardening::Field>,
}

static FACTS: LazyLock<Facts> = LazyLock::new(|| {
    yaml::parse_typed(include_str!("../../../data/admission/kyverno.yaml")).expect("the facts are valid")
});

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Syntax {
    /// A rule of a ClusterPolicy or Policy.
    Kyverno,
    /// A policy of `policies.kyverno.io`.
    KyvernoCel,
    /// A Validating- or MutatingAdmissionPolicy, under one binding.
    Kubernetes,
}

#[derive(Debug)]
pub struct Rule<'a> {
    pub policy: &'a Object,
    pub binding: Option<&'a Object>,
    pub syntax: Syntax,
    /// The JSON pointer to `body` in the policy.
    pub pointer: String,
    pub body: &'a Value,
    pub validates: bool,
    matched: Scope<'a>,
    pub excluded: Scope<'a>,
    /// What PolicyExceptions take out.
    pub excepted: Scope<'a>,
    /// Preconditions, which often hang on what we cannot know.
    pub conditions: Scope<'a>,
    /// Where a failure blocks the request, rather than being reported.
    pub enforced: Scope<'a>,
    /// The requests that fail it whatever the object holds.
    denied: Scope<'a>,
}

pub fn rules(release: &Release) -> Vec<Rule<'_>> {
    kyverno::rules(release).into_iter().chain(cel_policy::rules(release)).collect()
}

impl<'a> Rule<'a> {
    /// The requests that the engine puts to this rule.
    pub fn scope(&self) -> Scope<'a> {
        let own_namespace = self.policy.id.namespace.as_deref().map(|name| Scope::Namespaces(vec![name]));
        let parts = [self.matched.clone(), !self.excluded.clone(), !self.unseen()];
        Scope::All(own_namespace.into_iter().chain(parts).collect())
    }

    /// The requests that never reach the engine.
    fn unseen(&self) -> Scope<'a> {
        match self.syntax {
            Syntax::Kubernetes => Scope::NEVER,
            _ => Scope::Namespaces(FACTS.skipped_namespaces.iter().map(String::as_str).collect()),
        }
    }

    /// None where the input does not tell.
    pub fn applies_to(&self, request: &AdmissionRequest) -> Option<bool> {
        Scope::All(vec![self.scope(), !self.excepted.clone(), self.conditions.clone()]).holds(request)
    }

    /// Whether it blocks or changes requests anywhere, rather than only reporting on them.
    pub fn is_enforcing(&self) -> bool {
        !self.validates || self.enforced.example(AdmissionRequest::any_pod(), |_| true).is_some()
    }

    pub fn is_in_release(&self) -> bool {
        [self.policy].into_iter().chain(self.binding).any(|object| object.owner == Owner::Release)
    }

    pub fn name(&self) -> Option<&'a str> {
        self.body["name"].as_str()
    }

    /// The line of a field of the rule.
    pub fn locate(&self, field: &str) -> Location {
        self.policy.locate(&format!("{}{field}", self.pointer))
    }
}

impl fmt::Display for Rule<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.policy.id.fmt(f)?;
        self.name().map_or(Ok(()), |name| write!(f, " (rule {name})"))
    }
}

/// Every value inside `root` with its JSON pointer, parents first. Messages are left out, as they decide nothing.
fn descendants(root: &Value) -> Vec<(String, &Value)> {
    let (mut found, mut pending) = (Vec::new(), vec![(String::new(), root)]);
    while let Some((pointer, value)) = pending.pop() {
        let items = value.as_array().into_iter().flatten().enumerate().map(|(index, item)| (index.to_string(), item));
        let entries = value.as_object().into_iter().flatten().filter(|(key, _)| !key.starts_with("message"));
        let children = items.chain(entries.map(|(key, child)| (crate::manifest::pointer_token(key), child)));
        let first = pending.len();
        pending.extend(children.map(|(step, child)| (format!("{pointer}/{step}"), child)));
        pending[first..].reverse();
        found.push((pointer, value));
    }
    found
}

/// The strings among [`descendants`].
fn texts(root: &Value) -> impl Iterator<Item = (String, &str)> {
    descendants(root).into_iter().filter_map(|(pointer, value)| Some((pointer, value.as_str()?)))
}
