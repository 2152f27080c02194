//! Roles that nothing binds, and accounts that nothing runs as.

use std::collections::HashSet;

use itertools::Itertools;

use super::{FACTS, Wiring, scoped};
use crate::analysis::Identity;
use crate::finding::{Finding, Impact, RuleId, Subject, detail};
use crate::manifest::{Json, Object, Owner};
use crate::rbac::{Account, Policy, Role};

/// Tells the release's objects, but for those that one of the `earlier` faults has missed and so explains.
fn unexplained(earlier: &[Finding]) -> impl Fn(&Object) -> bool {
    let meant: HashSet<_> = earlier.iter().flat_map(|finding| &finding.impact.meant).collect();
    move |object| object.owner == Owner::Release && !meant.contains(&object.id)
}

pub fn roles(wiring: &Wiring, earlier: &[Finding]) -> Vec<Finding> {
    let (policy, is_unexplained) = (&wiring.analysis.policy, unexplained(earlier));
    let takers = policy.roles().filter(|role| !role.selectors().is_empty() || bindable(role).next().is_some());
    let takers = takers.map(|role| &**role).collect_vec();
    let roles = policy.roles().filter(|role| wiring.bindings_to(&role.object.id).is_empty());
    let roles = roles.filter(|role| is_unexplained(&role.object) && !has_other_use(wiring, role, &takers));
    roles.map(|role| unbound_role(role)).collect()
}

pub fn accounts(wiring: &Wiring, earlier: &[Finding]) -> Vec<Finding> {
    let is_unexplained = unexplained(earlier);
    let idle = wiring.analysis.accounts.values().filter(|identity| identity.usages.is_empty());
    let idle = idle.filter_map(|identity| Some((identity, identity.object.as_ref().filter(|it| is_unexplained(it))?)));
    let idle = idle.filter(|(identity, _)| {
        identity.account.name != "default" && !wiring.is_mentioned(&identity.account.name, "account")
    });
    idle.map(|(identity, object)| unused_account(wiring, identity, object)).collect()
}

/// The roles that `role` lets its holder bind by name.
fn bindable(role: &Role) -> impl Iterator<Item = &String> {
    let rules = role.rules.iter().map(|source| &source.rule);
    rules.filter(|rule| rule.verbs.iter().any(|verb| verb == "bind")).flat_map(|rule| &rule.resource_names)
}

/// `takers` are the roles that aggregate others, or name some to be bound.
fn has_other_use(wiring: &Wiring, role: &Role, takers: &[&Role]) -> bool {
    let (analysis, name) = (wiring.analysis, &role.object.id.name);
    let is_in_rejected_binding =
        analysis.policy.defects.iter().any(|d| d.object.body().text("/roleRef/name") == Some(name));
    !role.selectors().is_empty()
        || role.object.labels().entries("").any(|(key, _)| key.contains("aggregate"))
        || FACTS.roles_for_admins.iter().any(|ending| name.ends_with(ending))
        || is_in_rejected_binding
        || takers.iter().any(|other| Policy::aggregates(other, role) || bindable(other).contains(name))
        || wiring.is_mentioned(name, "role")
}

fn unbound_role(role: &Role) -> Finding {
    let object = &role.object;
    let lost = role.rules.iter().map(|source| (object.id.namespace.clone(), source.rule.clone())).collect();
    Finding::new(RuleId::UnboundRole, object.location(), detail::Wiring::UnboundRole)
        .on(object)
        .of(Subject::Role)
        .costing(Impact { victims: None, lost, ..Impact::default() })
}

fn unused_account(wiring: &Wiring, identity: &Identity, object: &Object) -> Finding {
    let account = &identity.account;
    let default = Account::new(&account.namespace, "default");
    let unassigned = wiring.analysis.accounts.get(&default).into_iter().flat_map(Identity::workloads).collect_vec();
    let namesake = unassigned.iter().find(|workload| workload.object.id.name == account.name);
    let instead = namesake.or(unassigned.iter().exactly_one().ok()).filter(|_| !wiring.bindings_of(account).is_empty());
    let detail = detail::Wiring::UnusedAccount { instead: instead.map(|workload| workload.object.id.clone()) };
    let own_grants = identity.grants.iter().filter(|grant| grant.is_from_release());
    Finding::new(RuleId::UnusedAccount, object.location(), detail)
        .on(object)
        .of(account)
        .costing(Impact::new([&default], own_grants.map(scoped)))
}
