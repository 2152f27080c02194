//! Roles that nothing binds, and accounts that nothing runs as.

use itertools::Itertools;

use super::causes::{Fault, scoped};
use super::{FACTS, Wiring, names};
use crate::checks::{Check, Family, Run, Severity};
use crate::graph::{Graph, Identity};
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
    let graph = wiring.graph;
    let is_own = |object: &Object| {
        object.owner == Owner::Release && !others.iter().any(|fault| fault.meant.as_ref() == Some(&object.id))
    };
    let roles = graph.policy.roles().filter(|role| wiring.bindings_to(&role.object.id).is_empty());
    let roles = roles.filter(|role| is_own(&role.object) && !has_other_use(graph, role));
    let accounts = graph.accounts.values().filter(|identity| identity.usages.is_empty());
    let accounts = accounts.filter_map(|identity| Some((identity, identity.object.as_ref().filter(|o| is_own(o))?)));
    let accounts = accounts.filter(|(identity, _)| {
        identity.account.name != "default" && !names::is_mentioned(graph, &identity.account.name, "account")
    });
    let unbound = roles.map(|role| unbound_role(graph, role));
    unbound.chain(accounts.map(|(identity, object)| unused_account(wiring, identity, object))).collect()
}

fn has_other_use(graph: &Graph, role: &Role) -> bool {
    let name = &role.object.id.name;
    let is_in_rejected_binding =
        graph.policy.defects.iter().any(|d| d.object.body().text("/roleRef/name") == Some(name));
    let may_be_bound = |other: &Role| {
        let rules = other.rules.iter().map(|source| &source.rule);
        rules.filter(|rule| rule.verbs.iter().any(|verb| verb == "bind")).any(|rule| rule.resource_names.contains(name))
    };
    !role.selectors().is_empty()
        || role.object.labels().entries("").any(|(key, _)| key.contains("aggregate"))
        || FACTS.roles_for_admins.iter().any(|ending| name.ends_with(ending))
        || is_in_rejected_binding
        || graph.policy.roles().any(|other| Policy::aggregates(other, role) || may_be_bound(other))
        || names::is_mentioned(graph, name, "role")
}

fn unbound_role(graph: &Graph, role: &Role) -> Fault {
    let object = &role.object;
    let message = format!("No binding refers to {}, so its rules reach nobody.", object.id);
    let lost = role.rules.iter().map(|source| (object.id.namespace.clone(), source.rule.clone()));
    Fault::new(UNBOUND_ROLE.finding(object, object.location(), message)).costing(graph.accounts.keys(), lost)
}

fn unused_account(wiring: &Wiring, identity: &Identity, object: &Object) -> Fault {
    let account = &identity.account;
    let mut finding =
        UNUSED_ACCOUNT.finding(object, object.location(), format!("No pod runs as {account}.")).of(account);
    let default = Account::new(&account.namespace, "default");
    let unassigned = wiring.graph.accounts.get(&default).into_iter().flat_map(Identity::workloads).collect_vec();
    let namesake = unassigned.iter().find(|workload| workload.object.id.name == account.name);
    let forgetful = namesake.or(unassigned.iter().exactly_one().ok());
    if let Some(workload) = forgetful.filter(|_| !wiring.bindings_of(account).is_empty()) {
        let id = &workload.object.id;
        finding.message += &format!(" {} {} runs as `default`, without that account's grants.", id.kind, id.name);
    }
    let own_grants = identity.grants.iter().filter(|grant| grant.is_from_release());
    Fault::new(finding).costing([&default], own_grants.map(scoped))
}
