//! What a subject holds: rules, each with the binding that supplies it and sets its scope.

use std::sync::Arc;

use super::{Binding, Permission, Role, RoleRule, Rule};
use crate::manifest::{Location, Object, Owner};

#[derive(Clone, Debug)]
pub struct Grant {
    pub binding: Arc<Binding>,
    pub role: Arc<Role>,
    pub source: Arc<RoleRule>,
}

impl Grant {
    pub fn rule(&self) -> &Rule {
        &self.source.rule
    }

    /// None is cluster-wide.
    pub fn namespace(&self) -> Option<&str> {
        self.binding.namespace()
    }

    pub fn applies_in(&self, namespace: Option<&str>) -> bool {
        self.namespace().is_none() || self.namespace() == namespace
    }

    pub fn allows(&self, request: &Permission) -> bool {
        self.applies_in(request.authorized_in()) && self.rule().allows(request)
    }

    /// Whether this allows the request for at least one name.
    pub fn allows_some_name(&self, request: &Permission) -> bool {
        self.applies_in(request.authorized_in()) && self.rule().reaches(request)
    }

    pub fn covers(&self, permission: &Permission) -> bool {
        self.applies_in(permission.namespace.as_deref()) && self.rule().covers(permission)
    }

    pub fn permissions(&self) -> impl Iterator<Item = Permission> {
        self.rule().permissions(self.namespace())
    }

    /// Whether the release under audit makes this grant, by its binding or by its rule.
    pub fn is_from_release(&self) -> bool {
        self.binding.object.owner == Owner::Release || self.is_written_in_release()
    }

    pub fn is_written_in_release(&self) -> bool {
        self.source.written_in.owner == Owner::Release
    }

    /// The object to edit: the role if the release has it, else the binding.
    pub fn object(&self) -> &Arc<Object> {
        if self.is_written_in_release() { &self.source.written_in } else { &self.binding.object }
    }

    /// The line to edit, in [`Self::object`].
    pub fn location(&self) -> Location {
        if self.is_written_in_release() { self.source.location() } else { self.binding.object.locate("/roleRef") }
    }
}

#[derive(Clone, Debug, Default)]
pub struct Grants(pub Vec<Grant>);

impl Grants {
    pub fn iter(&self) -> std::slice::Iter<'_, Grant> {
        self.0.iter()
    }

    /// The authorizer's answer to a request.
    pub fn allows(&self, request: &Permission) -> bool {
        self.iter().any(|grant| grant.allows(request))
    }

    /// The escalation check's answer: whether the subject holds this permission, and so may grant it.
    pub fn covers(&self, permission: &Permission) -> bool {
        self.iter().any(|grant| grant.covers(permission))
    }

    /// The grants that are in force when only some objects exist.
    pub fn given(&self, exists: impl Fn(&Object) -> bool) -> Self {
        let in_force =
            |g: &&Grant| [&g.binding.object, &g.role.object, &g.source.written_in].into_iter().all(|o| exists(o));
        Self(self.iter().filter(in_force).cloned().collect())
    }
}
