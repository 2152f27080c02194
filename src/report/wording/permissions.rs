//! Permissions in words.

use std::collections::BTreeSet;

use itertools::Itertools;

use crate::manifest::Catalog;
use crate::rbac::{self, Permission, Rule};
use crate::text;

/// One phrase for each rule, as they continue "cannot ...".
pub fn in_full(permissions: &BTreeSet<Permission>) -> String {
    at_most_four(rbac::describe(permissions))
}

pub fn at_most_four(mut phrases: Vec<String>) -> String {
    if phrases.len() > 4 {
        let rest = phrases.drain(3..).count();
        phrases.push(format!("and {rest} more rules"));
    }
    phrases.join("; ")
}

/// The same for a table's row: without the API groups that everyone knows, and with few resources.
pub fn in_brief(permissions: &BTreeSet<Permission>) -> String {
    let scopes = rbac::compact(permissions);
    let rules = scopes.iter().flat_map(|(namespace, rules)| rules.iter().map(move |rule| (namespace, rule)));
    let by_verbs = rules.into_group_map_by(|(namespace, rule)| (*namespace, &rule.verbs, &rule.resource_names));
    let mut phrases = by_verbs.into_iter().sorted().map(|((namespace, verbs, names), rules)| {
        let resources = rules.iter().flat_map(|(_, rule)| rule.permissions(None)).map(|it| resource(&it)).unique();
        let named = if names.is_empty() { String::new() } else { format!(" named {}", text::short_list(names, 1)) };
        let scope = if rules.iter().all(|(_, rule)| is_placeless(rule)) && namespace.is_none() {
            String::new()
        } else {
            format!(" {}", scope(namespace.as_deref()))
        };
        format!("{} {}{named}{scope}", verbs.join(", "), text::short_list(resources, 2))
    });
    let first = phrases.by_ref().take(2).join("; ");
    match phrases.count() {
        0 => first,
        rest => format!("{first}; {rest} more"),
    }
}

/// A URL or one cluster-scoped object is neither wide nor narrow.
fn is_placeless(rule: &Rule) -> bool {
    let catalog = Catalog::default();
    rule.permissions(None).all(|it| it.is_url || (it.name.is_some() && it.is_cluster_scoped(&catalog)))
}

/// Several grants of one risk as one phrase: every verb, then the resources, then the reach.
pub fn pooled(permissions: &BTreeSet<Permission>) -> String {
    let resources = permissions.iter().map(resource).unique();
    format!("{} {} {}", verbs(permissions), text::short_list(resources, 2), reach(permissions))
}

pub fn verbs(permissions: &BTreeSet<Permission>) -> String {
    permissions.iter().map(|it| it.verb.as_str()).unique().sorted_by_key(|verb| rbac::verb_rank(verb)).join(", ")
}

/// "cluster-wide", or "in apps, for tls only".
pub fn reach(permissions: &BTreeSet<Permission>) -> String {
    let scope = scope(permissions.first().and_then(|it| it.namespace.as_deref()));
    match permissions.iter().map(|it| it.name.as_deref()).collect::<Option<BTreeSet<_>>>() {
        Some(names) if !names.is_empty() => format!("{scope}, for {} only", text::short_list(names, 3)),
        _ => scope,
    }
}

pub fn scope(namespace: Option<&str>) -> String {
    namespace.map_or("cluster-wide".to_owned(), |namespace| format!("in {namespace}"))
}

fn resource(permission: &Permission) -> String {
    if Catalog::is_built_in_group(&permission.api_group) && permission.resource != "*" {
        permission.resource.to_string()
    } else {
        permission.qualified_resource()
    }
}
