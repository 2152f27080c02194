//! What one render gives and another does not, as effective permissions, whatever roles they come through.

use std::collections::HashSet;

use itertools::Itertools;

use super::counterpart::{Counterparts, Render, moved};
use crate::analysis::PermissionSet;
use crate::finding::Subject;
use crate::manifest::{Location, Object, Owner};
use crate::rbac::{self, Binding, Permission, Policy, Role};

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Item {
    Permission(Permission),
    /// A role from outside the input, with where it is bound.
    Role(String),
}

pub struct Gain {
    /// As [`super::AccessChange::subject`].
    pub holder: String,
    /// The holder by its name in this render, if a binding names it.
    pub bound: Option<Subject>,
    pub item: Item,
    /// The rule, or the binding of a role that the release does not have.
    pub written_at: Location,
    /// None for a role that nobody is bound to.
    pub given_at: Option<Location>,
}

/// What `this` gives each holder and `other` does not.
pub fn beyond(this: Option<Render>, other: Option<Render>) -> Vec<Gain> {
    let Some(this) = this else { return Vec::new() };
    let without_release;
    let theirs = match other {
        Some(other) => &other.analysis.policy,
        None => {
            without_release = Policy::new(&this.analysis.release.cluster);
            &without_release
        }
    };
    let ours = &this.analysis.policy;
    let sides = other.map(|other| Counterparts::new(this, other));
    let supplied = ours.bindings().filter(|binding| binding.object.owner != Owner::Kubernetes);
    let subjects = supplied.flat_map(|binding| &binding.subjects).unique();
    let of_subjects = subjects.flat_map(|bound| of_subject(this, bound, sides.as_ref(), theirs));
    of_subjects.chain(of_shared_roles(ours, theirs)).chain(of_unbound_roles(ours, theirs)).collect()
}

fn of_subject(this: Render, bound: &rbac::Subject, sides: Option<&Counterparts>, theirs: &Policy) -> Vec<Gain> {
    let (analysis, subject) = (this.analysis, Subject::from(bound));
    let names = sides.map_or(vec![subject.clone()], |sides| sides.aliases(&subject));
    let held = names.into_iter().map(|name| HeldBefore::new(theirs, name, bound)).collect_vec();
    let holder = bound.account().map_or(subject.to_string(), |it| this.survey.listed_name(this.run, it).to_string());
    let mut found = Vec::new();
    for binding in analysis.policy.bindings_of(bound) {
        let gain = |item, written_at| Gain {
            holder: holder.clone(),
            bound: Some(subject.clone()),
            given_at: Some(binding.object.location()),
            item,
            written_at,
        };
        let is_unknown = analysis.policy.role(&binding.role).is_none() && analysis.is_outside_role(&binding.role);
        if is_unknown && !held.iter().any(|held| held.has_like(binding)) {
            found.push(gain(outside(binding), binding.object.location()));
        }
        let is_added = |permission: &Permission| {
            (binding.namespace().is_none() || permission.works_under_role_binding(&analysis.release.catalog))
                && !held.iter().any(|held| held.permissions.covers(&moved(permission, &subject, &held.subject)))
        };
        for grant in analysis.policy.grants_through(binding) {
            found.extend(grant.permissions().filter(is_added).map(|it| gain(Item::Permission(it), grant.location())));
        }
    }
    found
}

/// What a subject holds on the other side.
struct HeldBefore<'a> {
    subject: Subject,
    bindings: Vec<&'a Binding>,
    permissions: PermissionSet,
}

impl<'a> HeldBefore<'a> {
    fn new(policy: &'a Policy, subject: Subject, bound: &rbac::Subject) -> Self {
        let bindings = match subject.account() {
            Some(account) => policy.bindings_reaching(account).collect_vec(),
            None => policy.bindings_of(bound).iter().collect(),
        };
        let grants = bindings.iter().flat_map(|binding| policy.grants_through(binding)).collect_vec();
        Self {
            subject,
            permissions: PermissionSet::of_grants(&grants),
            bindings: bindings.into_iter().map(|it| &**it).collect(),
        }
    }

    fn has_like(&self, binding: &Binding) -> bool {
        let reaches = |own: &Binding| own.namespace().is_none() || own.namespace() == binding.namespace();
        self.bindings.iter().any(|own| own.role == binding.role && reaches(own))
    }
}

fn outside(binding: &Binding) -> Item {
    let scope = binding.namespace().map_or("cluster-wide".to_owned(), |namespace| format!("in {namespace}"));
    Item::Role(format!("{} {} {scope}", binding.role.kind, binding.role.name))
}

/// The rules that the release adds to roles such as `view` and `edit`, which people all over the cluster hold.
fn of_shared_roles(ours: &Policy, theirs: &Policy) -> Vec<Gain> {
    let mut found = Vec::new();
    for role in ours.roles().filter(|role| !is_ours(&role.object) && !role.selectors().is_empty()) {
        let is_direct =
            |part: &Object| is_ours(part) && ours.role(&part.id).is_some_and(|part| Policy::aggregates(role, part));
        let gains = added_to(role, theirs, format!("holders of {}", role.object.id), is_direct);
        found.extend(gains.into_iter().map(|gain| Gain { given_at: Some(role.object.location()), ..gain }));
    }
    found
}

/// Operators and admins bind these later, by name.
fn of_unbound_roles(ours: &Policy, theirs: &Policy) -> Vec<Gain> {
    let bound: HashSet<_> = ours.bindings().filter(|it| !it.subjects.is_empty()).map(|it| &it.role).collect();
    let wholes = ours.roles().filter(|role| !role.selectors().is_empty()).collect_vec();
    let is_part =
        |role: &Role| wholes.iter().any(|whole| whole.object.id != role.object.id && Policy::aggregates(whole, role));
    let own = ours.roles().filter(|role| is_ours(&role.object));
    let unbound = own.filter(|role| !bound.contains(&role.object.id) && !is_part(role));
    unbound.flat_map(|role| added_to(role, theirs, format!("unbound {}", role.object.id), |_| true)).collect()
}

/// What a role has beyond its namesake, from the objects that `counts` accepts.
fn added_to(role: &Role, theirs: &Policy, holder: String, counts: impl Fn(&Object) -> bool) -> Vec<Gain> {
    let earlier = theirs.role(&role.object.id).map_or(&[][..], |role| &role.rules);
    let is_new = |permission: &Permission| !earlier.iter().any(|source| source.rule.covers(permission));
    let mut found = Vec::new();
    for source in role.rules.iter().filter(|source| counts(&source.written_in)) {
        if earlier.iter().all(|other| other.rule != source.rule) {
            let added =
                source.rule.permissions(role.object.id.namespace.as_deref()).filter(is_new).map(Item::Permission);
            found.extend(added.map(|item| Gain {
                holder: holder.clone(),
                bound: None,
                item,
                written_at: source.location(),
                given_at: None,
            }));
        }
    }
    found
}

fn is_ours(object: &Object) -> bool {
    object.owner == Owner::Release
}
