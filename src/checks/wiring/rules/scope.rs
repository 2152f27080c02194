//! Cluster-scoped kinds in a role that is only bound in namespaces.

use itertools::{Itertools, iproduct};

use super::{Review, Slip, narrowed};
use crate::checks::Severity;
use crate::manifest::{Known, Object};
use crate::rbac::{Permission, RoleRule, Rule};
use crate::text;

pub(super) fn slips<'a>(review: &Review<'a>) -> Vec<(&'a RoleRule, Slip)> {
    if review.scopes().contains(&None) {
        return Vec::new();
    }
    let dead = review
        .role
        .rules
        .iter()
        .flat_map(|source| dead_parts(review, &source.rule).into_iter().map(|part| (&**source, part)));
    let dead = dead.collect_vec();
    let is_reused = serves_both_scopes(&review.role.object);
    let slip = |meant: Rule| {
        let what = text::and_list(meant.resources.iter().chain(&meant.urls).map(|name| format!("`{name}`")));
        let problem = format!("{what} is cluster-scoped and so beyond any RoleBinding");
        let advice =
            "Grant it in a ClusterRole with a ClusterRoleBinding, or leave it out if the program can do without.";
        let slip = Slip::new(problem, advice, meant).rated(if is_reused { Severity::Medium } else { Severity::High });
        Slip { is_customary: true, is_cluster_wide: true, ..slip }
    };
    dead.into_iter().map(|(source, meant)| (source, slip(meant))).collect()
}

fn dead_parts(review: &Review, rule: &Rule) -> Vec<Rule> {
    let catalog = &review.wiring.graph.release.catalog;
    let on_resource = |(group, resource): (&String, &String)| {
        let on = |verb: &str, group: &str| Permission::new(verb, group, resource);
        let plural = resource.split('/').next()?;
        // `nodes` is also in metrics.k8s.io, and a retired kind is never asked for.
        catalog.of_plural(group, plural).filter(|resource| resource.known != Known::Retired)?;
        let (working, dead): (Vec<_>, Vec<_>) =
            rule.verbs.iter().cloned().partition(|verb| on(verb, group).works_under_role_binding(catalog));
        // `get, list, watch` on namespaces does let a program read its own.
        working.is_empty().then(|| Rule { verbs: dead, ..narrowed(rule, group, resource) })
    };
    let on_urls = rule.urls.iter().map(|url| Rule { urls: vec![url.clone()], ..rule.clone() });
    iproduct!(&rule.api_groups, &rule.resources).filter_map(on_resource).chain(on_urls).collect()
}

/// Whether the same rules are evidently meant to be bound cluster-wide under other values, where they do work.
fn serves_both_scopes(role: &Object) -> bool {
    let marks = role.document.origin.marks();
    let names_cluster_role = |line: &String| line.contains("ClusterRole") && !line.trim_start().starts_with('#');
    let is_switch = |mark: &crate::manifest::Mark| {
        let nearby = mark.file.lines.iter().skip(mark.line.saturating_sub(4)).take(7);
        mark.file.lines[mark.line - 1].trim_start().starts_with("kind") && {
            mark.file.lines[mark.line - 1].contains("{{") || nearby.into_iter().any(names_cluster_role)
        }
    };
    let has_shared_rules = marks.iter().any(|mark| mark.file.path.ends_with(".tpl"));
    role.id.namespace.is_none() || has_shared_rules || marks.iter().any(is_switch)
}
