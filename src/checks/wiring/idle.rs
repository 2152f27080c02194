//! Roles that nothing binds, and accounts that nothing runs as.

use std::collections::HashSet;

use itertools::Itertools;

use super::causes::{Fault, scoped};
use super::{FACTS, Wiring};
use crate::analysis::Identity;
use crate::checks::{Check, Family, Run, Severity};
use crate::manifest::{Json, Object, Owner};
use crate::rbac::{Account, Policy, Role};

pub(super) const UNBOUND_ROLE: Check = Check {
    id: "unbound-role",
    family: Family::Excess,
    severity: Severity::Low,
    summary: "no binding refers to a role",
    explanation: "The role grants nothing. Either it is left over, or its binding sits behind another condition and \
        an account goes without. Roles that take part in aggregation, roles that a program is told to bind, and those \
        that kubebuilder generates for admins are left alone.",
    remedy: "Render a binding under the same condition as the role, or remove the role.",
    run: Run::Elsewhere,
};

pub(super) const UNUSED_ACCOUNT: Check = Check {
    id: "unused-account",
    family: Family::Excess,
    severity: Severity::Low,
    summary: "no pod runs as a ServiceAccount",
    explanation: "Either the account is left over, or a pod lacks its `serviceAccountName` and runs as `default`, \
        without the account's grants. An account that a custom resource, a flag, a config file, a token Secret or the \
        config's needs refer to is in use.",
    remedy: "Set `serviceAccountName` on the pod that it is for, or remove the account and its bindings.",
    run: Run::Elsewhere,
};

/// `others` are the faults found so far. An object that one of them has missed is not reported again.
pub(super) fn faults(wiring: &Wiring, others: &[Fault]) -> Vec<Fault> {
    let analysis = wiring.analysis;
    let meant: HashSet<_> = others.iter().flat_map(|fault| &fault.meant).collect();
    let is_own = |object: &Object| object.owner == Owner::Release && !meant.contains(&object.id);
    let takers = analysis.policy.roles().filter(|role| !role.selectors().is_empty() || bindable(role).next().is_some());
    let takers = takers.map(|role| &**role).collect_vec();
    let roles = analysis.policy.roles().filter(|role| wiring.bindings_to(&role.object.id).is_empty());
    let roles = roles.filter(|role| is_own(&role.object) && !has_other_use(wiring, role, &takers));
    let accounts = analysis.accounts.values().filter(|identity| identity.usages.is_empty());
    let accounts = accounts.filter_map(|identity| Some((identity, identity.object.as_ref().filter(|o| is_own(o))?)));
    let accounts = accounts.filter(|(identity, _)| {
        identity.account.name != "default" && !wiring.is_mentioned(&identity.account.name, "account")
    });
    let unbound = roles.map(AsRef::as_ref).map(unbound_role);
    unbound.chain(accounts.map(|(identity, object)| unused_account(wiring, identity, object))).collect()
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

fn unbound_role(role: &Role) -> Fault {
    let object = &role.object;
    let message = format!("No binding refers to {}, so its rules reach nobody.", object.id);
    let lost = role.rules.iter().map(|source| (object.id.namespace.clone(), source.rule.clone()));
    Fault {
        victims: None,
        lost: lost.collect(),
        ..Fault::new(UNBOUND_ROLE.finding(object, object.location(), message))
    }
}

fn unused_account(wiring: &Wiring, identity: &Identity, object: &Object) -> Fault {
    let account = &identity.account;
    let mut finding =
        UNUSED_ACCOUNT.finding(object, object.location(), format!("No pod runs as {account}.")).of(account);
    let default = Account::new(&account.namespace, "default");
    let unassigned = wiring.analysis.accounts.get(&default).into_iter().flat_map(Identity::workloads).collect_vec();
    let namesake = unassigned.iter().find(|workload| workload.object.id.name == account.name);
    let forgetful = namesake.or(unassigned.iter().exactly_one().ok());
    if let Some(workload) = forgetful.filter(|_| !wiring.bindings_of(account).is_empty()) {
        let id = &workload.object.id;
        finding.message += &format!(" {} {} runs as `default`, without that account's grants.", id.kind, id.name);
    }
    let own_grants = identity.grants.iter().filter(|grant| grant.is_from_release());
    Fault::new(finding).costing([&default], own_grants.map(scoped))
}
