//! The rules to paste for permissions that an account lacks.

use std::collections::BTreeSet;

use itertools::Itertools;

use super::Fix;
use crate::analysis::{Identity, ReleaseAnalysis};
use crate::finding::risks;
use crate::manifest::{Object, Owner};
use crate::needs::Purpose;
use crate::rbac::{self, GROUP, Permission, Rule, Subject};
use crate::text;

pub(super) fn granting(analysis: &ReleaseAnalysis, identity: &Identity, permissions: &BTreeSet<Permission>) -> Fix {
    let (mut advice, mut yaml) = (Vec::new(), String::new());
    let scopes = rbac::compact(permissions);
    for (namespace, rules) in &scopes {
        let namespace = namespace.as_deref();
        let rules_yaml = |rules: &[Rule]| rules.iter().map(Rule::to_yaml).join("");
        match editable_role(analysis, identity, namespace) {
            Some(role) => {
                advice.push(format!("Add to the rules of {} ({}).", role.id, role.locate("/rules")));
                yaml += &if scopes.len() > 1 {
                    format!("---\n# {}\n", text::one_line(&role.id.to_string()))
                } else {
                    String::new()
                };
                yaml += &rules_yaml(rules);
            }
            None => {
                let name = format!("{}-{}", identity.account.name, namespace.unwrap_or("cluster"));
                let upkeep = upkeep(analysis, identity, &name, namespace);
                advice.push(format!(
                    "Add a role and binding {}.",
                    namespace.map_or("at cluster scope".into(), |name| format!("in {name}"))
                ));
                yaml += &rbac::role_and_binding(
                    &name,
                    namespace,
                    &(rules_yaml(rules) + &rules_yaml(&upkeep)),
                    &identity.account,
                );
            }
        }
    }
    advice.extend(caveat(analysis, identity, permissions));
    Fix { advice: advice.join(" "), yaml }
}

/// A role of the release that this account gets at exactly this scope; one that is its alone, if possible.
fn editable_role<'a>(
    analysis: &'a ReleaseAnalysis,
    identity: &Identity,
    namespace: Option<&str>,
) -> Option<&'a Object> {
    let bindings = analysis.policy.bindings_of(&Subject::Account(identity.account.clone())).iter();
    let in_scope =
        bindings.filter(|binding| binding.namespace() == namespace).sorted_by_key(|binding| binding.subjects.len());
    let roles = in_scope.filter_map(|binding| analysis.policy.role(&binding.role));
    roles
        .filter(|role| role.object.owner == Owner::Release && role.selectors().is_empty())
        .map(|role| &*role.object)
        .next()
}

/// An account that upgrades its own release must also be able to apply the new role and binding.
fn upkeep(analysis: &ReleaseAnalysis, identity: &Identity, name: &str, namespace: Option<&str>) -> Vec<Rule> {
    let is_own_keeper =
        analysis.release.get(&identity.account.object_ref()).is_some_and(|object| object.owner == Owner::Release);
    let runs = identity.helm_runs().filter(|run| run.is_on_this_release && is_own_keeper);
    let kinds = if namespace.is_some() { ["roles", "rolebindings"] } else { ["clusterroles", "clusterrolebindings"] };
    let mut permissions = Vec::new();
    for (run, kind) in runs.cartesian_product(kinds) {
        let on = |verb| Permission::new(verb, GROUP, kind).within(namespace);
        permissions
            .extend([on("get"), on(if run.replaces() { "update" } else { "patch" })].map(|p| p.named(Some(name))));
        permissions
            .extend([on("list"), on("watch")].into_iter().filter(|_| run.wait() == crate::needs::helm::Wait::Watcher));
    }
    permissions.retain(|permission| !identity.grants.allows(permission));
    rbac::compact(&permissions).into_values().flatten().collect()
}

/// Says so where the fix is itself dangerous, and offers the other way.
pub(super) fn caveat(
    analysis: &ReleaseAnalysis,
    identity: &Identity,
    permissions: &BTreeSet<Permission>,
) -> Option<String> {
    let purposes = identity
        .needs()
        .filter(|need| permissions.contains(&need.permission))
        .map(|need| need.purpose.clone())
        .collect_vec();
    let danger = risks::worst_of(analysis, identity, permissions);
    let other_way = if purposes.contains(&Purpose::Watch) {
        "Or run Helm with --wait=legacy, which reads only the release's own objects."
    } else if purposes.contains(&Purpose::GrantRole) || purposes.contains(&Purpose::GrantBinding) {
        "Or leave that role to an admin: `escalate` and `bind` would pass too, but let the account grant anything."
    } else {
        danger.as_ref().map(|_| "Or change the chart so that it needs less.")?
    };
    let warning =
        danger.map(|danger| format!("This is itself a dangerous grant: it lets the account {}. ", danger.risk.lets));
    Some(warning.unwrap_or_default() + other_way)
}
