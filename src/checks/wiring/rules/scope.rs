//! Cluster-scoped kinds in a role that is only bound in namespaces.

use itertools::{Itertools, iproduct};

use super::{Review, RuleMistake, narrowed};
use crate::finding::Severity;
use crate::finding::detail::Mistake;
use crate::manifest::Mark;
use crate::rbac::{Permission, RoleRule, Rule};

pub(super) fn mistakes<'a>(review: &Review<'a>) -> Vec<(&'a RoleRule, RuleMistake)> {
    if review.scopes().contains(&None) {
        return Vec::new();
    }
    let mut mistakes = Vec::new();
    for source in &review.role.rules {
        for meant in dead_parts(review, &source.rule) {
            let what = Mistake::ClusterScoped(meant.resources.iter().chain(&meant.urls).join(""));
            let severity = if serves_both_scopes(review) { Severity::Medium } else { Severity::High };
            let mistake = RuleMistake::new(what, meant).rated(severity);
            mistakes.push((&**source, RuleMistake { is_customary: true, ..mistake }));
        }
    }
    mistakes
}

fn dead_parts(review: &Review, rule: &Rule) -> Vec<Rule> {
    let catalog = &review.wiring.analysis.release.catalog;
    let on_resource = |(group, resource): (&String, &String)| {
        catalog.of_plural(group, resource.split('/').next()?).filter(|resource| !catalog.is_retired(resource))?;
        // One working verb is enough: `get, list, watch` on namespaces does let a program read its own.
        let works = |verb: &String| Permission::new(verb, group, resource).works_under_role_binding(catalog);
        (!rule.verbs.iter().any(works)).then(|| narrowed(rule, group, resource))
    };
    let on_urls = rule.urls.iter().map(|url| Rule { urls: vec![url.clone()], ..rule.clone() });
    iproduct!(&rule.api_groups, &rule.resources).filter_map(on_resource).chain(on_urls).collect()
}

/// Whether the role is evidently the single-namespace mode of rules that other values bind cluster-wide.
fn serves_both_scopes(review: &Review) -> bool {
    let role = &review.role.object;
    let mut cluster_roles =
        review.wiring.analysis.release.objects.iter().filter(|object| object.id.kind == "ClusterRole");
    let is_cluster_role_off = cluster_roles.all(|object| object.location().file != role.location().file);
    let is_shared = |Mark { file, line, .. }: &Mark| {
        let is_switched = file.lines.get(line - 1).is_some_and(|line| line.starts_with("kind") && line.contains("{{"));
        // A twin this near is the other branch of an `if`.
        let mut twins = file.lines.iter().positions(|line| line.trim_end() == "kind: ClusterRole");
        let has_twin = twins.any(|index| is_cluster_role_off || (index + 1).abs_diff(*line) == 2);
        is_switched || has_twin || file.path.rsplit('/').next().is_some_and(|name| name.starts_with('_'))
    };
    role.id.namespace.is_none() || role.document.origin.marks().iter().any(is_shared)
}
