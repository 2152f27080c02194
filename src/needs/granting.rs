//! The API server's escalation check: whoever writes a role or binding must hold what it grants.

use itertools::Itertools;

use super::{Matching, Need, Purpose};
use crate::manifest::{Object, ObjectRef, Owner};
use crate::rbac::{GROUP, Permission, Policy, Role};

/// What writing `object` needs beyond the verb itself. `named` is false for a POST, which no pinned `escalate` covers.
pub fn needs_to_write(object: &Object, policy: &Policy, asker: &str, named: bool) -> Vec<Need> {
    if !Policy::is_rbac(object) {
        return Vec::new();
    }
    let scope = object.id.namespace.as_deref();
    let need = |permission, matching, instead: Vec<Permission>, purpose| Need {
        matching,
        alternatives: if instead.is_empty() { Vec::new() } else { vec![instead] },
        object: Some(object.id.clone()),
        ..Need::new(permission, asker, purpose, object.location())
    };
    let hold = |permissions: Vec<Permission>, instead: Permission, purpose: Purpose| {
        permissions
            .into_iter()
            .map(|held| need(held, Matching::Holding, vec![instead.clone()], purpose.clone()))
            .collect()
    };
    if let Some(role) = policy.role(&object.id) {
        let escalate = on_role("escalate", &object.id, scope).named(named.then_some(&object.id.name));
        let everything = || vec![Permission::new("*", "*", "*"), Permission::url("*", "*")];
        return hold(
            if role.selectors().is_empty() { granted(role, scope) } else { everything() },
            escalate,
            Purpose::GrantRole,
        );
    }
    let Some(binding) = policy.binding(&object.id) else { return Vec::new() };
    let bind = on_role("bind", &binding.role, scope);
    match policy.role(&binding.role) {
        Some(role) if role.object.owner == Owner::Release => hold(granted(role, scope), bind, Purpose::GrantBinding),
        Some(role) if role.rules.is_empty() => Vec::new(),
        Some(role) => vec![need(bind, Matching::Request, granted(role, scope), Purpose::GrantBinding)],
        None => vec![need(bind, Matching::Request, Vec::new(), Purpose::GrantBinding)],
    }
}

fn granted(role: &Role, scope: Option<&str>) -> Vec<Permission> {
    role.rules.iter().flat_map(|source| source.rule.permissions(scope)).unique().collect()
}

fn on_role(verb: &str, role: &ObjectRef, scope: Option<&str>) -> Permission {
    let resource = if role.kind == "Role" { "roles" } else { "clusterroles" };
    Permission::new(verb, GROUP, resource).within(scope).named(Some(&role.name))
}
