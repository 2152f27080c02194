//! Turns the requests of one command into needs, and whatever is not known of them into gaps.

use super::{Call, Container, Derived, Gap, Matching, Need, Refusal, Word};
use crate::manifest::ObjectRef;
use crate::rbac::Permission;

pub struct Requests<'a> {
    pub call: &'a Call,
    pub container: &'a Container<'a>,
    pub asker: String,
    /// The names come from a Secret, so only those that the release has anyway may be shown.
    pub is_secret: bool,
    derived: Derived,
}

impl<'a> Requests<'a> {
    pub fn new(call: &'a Call, container: &'a Container, asker: String) -> Self {
        Self { call, container, asker, is_secret: call.is_secret, derived: Derived::default() }
    }

    /// A need of this command. Any field of `permission` may have unknown parts.
    pub fn need(&self, permission: Permission, purpose: &str) -> Need {
        Need::new(permission, &self.asker, purpose, self.call.location.clone())
    }

    pub fn add(&mut self, mut need: Need) {
        let is_optional = need.refusal == Refusal::Tolerated;
        let Permission { verb, api_group, resource, namespace, name, is_url } = &need.permission;
        let is_foreign = *is_url || need.guessed || need.matching == Matching::Holding;
        let unknown = if verb.contains(Word::UNKNOWN) {
            Some("verb")
        } else if api_group.contains(Word::UNKNOWN)
            || resource.contains(Word::UNKNOWN)
            || (self.is_secret && is_foreign)
        {
            Some("resource")
        } else if namespace.as_deref().is_some_and(|namespace| !self.can_show(namespace)) {
            Some("namespace")
        } else {
            None
        };
        if let Some(part) = unknown {
            return self.unknown(part);
        }
        if name.as_deref().is_some_and(|name| !self.can_show(name)) {
            if need.matching == Matching::Holding {
                return self.unknown("object name");
            }
            (need.permission.name, need.matching) = (None, Matching::SomeName);
            if !is_optional {
                self.unknown("object name");
            }
        }
        if need.refusal == Refusal::Fails {
            need.refusal = self.call.on_failure.unwrap_or(Refusal::Fails);
        }
        need.object = need.object.filter(|id| self.container.release.get(id).is_some());
        self.derived.needs.push(need);
    }

    fn can_show(&self, name: &str) -> bool {
        let is_public = |id: &ObjectRef| id.name == name || id.namespace.as_deref() == Some(name);
        !name.contains(Word::UNKNOWN)
            && (!self.is_secret || self.container.release.all_objects().any(|o| is_public(&o.id)))
    }

    /// Notes that a part of the request, such as its "namespace", cannot be told.
    pub fn unknown(&mut self, part: &str) {
        let why = if self.is_secret { "comes from a Secret" } else { "is only known at run time" };
        self.gap(format!("the {part} of `{}` {why}", self.asker));
    }

    pub fn gap(&mut self, reason: String) {
        let gap = Gap::new(reason, self.call.location.clone());
        if !self.derived.gaps.contains(&gap) {
            self.derived.gaps.push(gap);
        }
    }

    /// Each permission once, with the worst that its refusal does.
    pub fn finish(mut self) -> Derived {
        let needs = &mut self.derived.needs;
        needs.sort_by(|a, b| (&a.permission, b.refusal, a.matching).cmp(&(&b.permission, a.refusal, b.matching)));
        needs.dedup_by(|later, kept| later.permission == kept.permission && later.matching >= kept.matching);
        self.derived
    }
}
