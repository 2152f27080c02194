//! Single permissions merged back into few rules, which allow exactly the same.

use std::collections::{BTreeMap, BTreeSet};

use itertools::Itertools;

use super::permission::qualify;
use super::{Permission, Rule};
use crate::manifest::Catalog;
use crate::text;

const VERB_ORDER: [&str; 8] = ["get", "list", "watch", "create", "update", "patch", "delete", "deletecollection"];

/// Sorts verbs as roles usually list them.
pub fn verb_rank(verb: &str) -> usize {
    VERB_ORDER.iter().position(|known| *known == verb).unwrap_or(usize::MAX)
}

/// Rules for each namespace, with cluster scope first.
pub fn compact<'a>(permissions: impl IntoIterator<Item = &'a Permission>) -> BTreeMap<Option<String>, Vec<Rule>> {
    let all: BTreeSet<&Permission> = permissions.into_iter().collect();
    let implied = |p: &Permission| p.name.is_some() && all.contains(&p.clone().named(None));
    let mut scopes: BTreeMap<Option<String>, Vec<Rule>> = BTreeMap::new();
    for permission in all.iter().filter(|permission| !implied(permission)) {
        scopes.entry(permission.namespace.clone()).or_default().push(Rule::of(permission));
    }
    for rules in scopes.values_mut() {
        merge(rules, |rule| &mut rule.verbs);
        merge(rules, |rule| &mut rule.resource_names);
        merge(rules, |rule| &mut rule.resources);
        merge(rules, |rule| &mut rule.urls);
        for rule in rules.iter_mut() {
            rule.verbs.sort_by_key(|verb| verb_rank(verb));
        }
        rules.sort();
    }
    scopes
}

impl Rule {
    /// The rule that grants this and no more.
    pub fn of(permission: &Permission) -> Rule {
        let verbs = vec![permission.verb.to_string()];
        if permission.is_url {
            return Rule { verbs, urls: vec![permission.resource.to_string()], ..Rule::default() };
        }
        Rule {
            verbs,
            api_groups: vec![permission.api_group.to_string()],
            resources: vec![permission.resource.to_string()],
            resource_names: permission.name.iter().cloned().collect(),
            urls: Vec::new(),
        }
    }
}

/// Joins rules that differ in one field only. An empty field means "any", so it joins with nothing.
fn merge(rules: &mut Vec<Rule>, field: fn(&mut Rule) -> &mut Vec<String>) {
    let mut groups: BTreeMap<(Rule, bool), BTreeSet<String>> = BTreeMap::new();
    for mut rule in rules.drain(..) {
        let values = std::mem::take(field(&mut rule));
        groups.entry((rule, values.is_empty())).or_default().extend(values);
    }
    for ((mut rule, _), values) in groups {
        field(&mut rule).extend(values);
        rules.push(rule);
    }
}

fn is_namespaced(rule: &Rule) -> bool {
    let catalog = Catalog::default();
    rule.permissions(None).any(|p| catalog.of_plural(&p.api_group, p.plural()).is_some_and(|row| row.namespaced))
}

/// Permissions in few words, one phrase per rule: "get, patch daemonsets.apps gpu in kube-system".
pub fn describe<'a>(permissions: impl IntoIterator<Item = &'a Permission>) -> Vec<String> {
    let phrase = |namespace: &Option<String>, rule: &Rule| {
        let resources = rule.api_groups.iter().flat_map(|group| rule.resources.iter().map(|r| qualify(r, group)));
        let mut words = format!("{} {}", rule.verbs.join(", "), resources.chain(rule.urls.iter().cloned()).join(", "));
        if !rule.resource_names.is_empty() {
            words += &format!(" named {}", text::short_list(&rule.resource_names, 3));
        }
        match namespace {
            Some(namespace) => format!("{words} in {namespace}"),
            // One object or URL is neither wide nor narrow.
            None if !rule.urls.is_empty() || (!rule.resource_names.is_empty() && !is_namespaced(rule)) => words,
            None if !rule.resource_names.is_empty() => format!("{words} in any namespace"),
            None => format!("{words} cluster-wide"),
        }
    };
    let scopes = compact(permissions);
    scopes.iter().flat_map(|(namespace, rules)| rules.iter().map(|rule| phrase(namespace, rule))).collect()
}
