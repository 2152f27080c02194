//! From what the source says of a resource to its group, plural and scope.

use std::collections::BTreeSet;

use super::behaviour::{DefinedKind, Target};
use super::library::LIBRARY;
use crate::manifest::{ApiResource, Catalog};
use crate::rbac::Grants;

/// Stands for a group that neither the source, the catalogue nor a rule names.
pub const UNKNOWN_GROUP: &str = "unknown-group";

#[derive(Clone, Debug)]
pub struct Resource {
    pub group: String,
    pub plural: String,
    pub is_cluster_scoped: bool,
    /// The cluster's version no longer serves it, so the call is a fallback for older ones.
    pub is_retired: bool,
    pub is_guess: bool,
}

pub struct Resolver<'a> {
    catalog: &'a Catalog,
    defined: Vec<(&'a DefinedKind, String)>,
    /// Each group and resource that the account's rules name.
    granted: BTreeSet<(&'a str, &'a str)>,
}

impl<'a> Resolver<'a> {
    pub fn new(catalog: &'a Catalog, defined: &'a [DefinedKind], grants: &'a Grants) -> Self {
        let defined = defined.iter().map(|kind| (kind, likely_plural(catalog, &kind.kind))).collect();
        let mut granted = BTreeSet::new();
        for rule in grants.iter().map(|grant| grant.rule()) {
            let plurals = rule.resources.iter().map(|resource| resource.split('/').next().unwrap_or_default());
            granted.extend(itertools::iproduct!(rule.api_groups.iter().map(String::as_str), plurals));
        }
        Self { catalog, defined, granted }
    }

    /// None if Kubernetes has no such resource in a group of its own, as after a slip in a marker.
    pub fn resolve(&self, target: &Target<String>) -> Option<Resource> {
        let plural = match (&target.plural, &target.kind) {
            (Some(plural), _) => plural.to_lowercase(),
            (None, kind) => likely_plural(self.catalog, kind.as_ref()?),
        };
        let candidates = self.candidates(target, &plural);
        let is_built_in = target.package.as_ref().is_some_and(|it| LIBRARY.conventions.built_in_packages.matches(it));
        // A name that is put together with apimachinery's own types may be of any group.
        let is_third_party =
            !is_built_in && target.package.as_ref().is_some_and(|it| !LIBRARY.conventions.other_packages.matches(it));
        let guess = |group: &str| Resource {
            group: group.to_owned(),
            plural: plural.clone(),
            is_cluster_scoped: false,
            is_retired: false,
            is_guess: true,
        };
        let known_group = || LIBRARY.conventions.group_of(target.package.as_ref()?);
        if let Some(group) = &target.group.clone().or_else(known_group) {
            let known = candidates.into_iter().find(|(resource, _)| resource.group == *group).map(|it| it.0);
            let is_certain = target.plural.is_some();
            return known.or_else(|| {
                (!Catalog::is_built_in_group(group)).then(|| Resource { is_guess: !is_certain, ..guess(group) })
            });
        }
        // Other projects reuse Kubernetes' names for their own kinds and accessors.

        let may_be = |resource: &Resource| !is_third_party || !Catalog::is_built_in_group(&resource.group);
        let candidates: Vec<_> = candidates.into_iter().filter(|(resource, _)| may_be(resource)).collect();
        let rank = |(resource, package): &&(Resource, &str)| {
            let is_near = Catalog::is_built_in_group(&resource.group) != is_third_party;
            (is_near, affinity(target, &resource.group, package), !resource.is_retired)
        };
        let best = candidates.iter().rev().max_by_key(rank);
        let is_hinted = best.is_some_and(|best| rank(&best).0 && (is_built_in || rank(&best).1 > 0));
        if is_hinted {
            return best.map(|it| it.0.clone());
        }
        // The group stays unknown, so a rule for the resource in any group will do.
        let granted =
            self.granted.iter().find(|(group, resource)| *resource == plural && *group != "*" && may_be(&guess(group)));
        let known = |group: &str| candidates.iter().find(|it| it.0.group == group).map(|it| it.0.clone());
        let unhinted = best.map(|it| Resource { is_guess: true, ..it.0.clone() });
        let with_wildcard = self
            .granted
            .iter()
            .find(|(group, resource)| *resource == "*" && *group != "*" && affinity(target, group, "") > 0);
        granted
            .or(with_wildcard)
            .map(|(group, _)| known(group).unwrap_or_else(|| guess(group)))
            .or(unhinted)
            .or_else(|| (!is_built_in).then(|| guess(UNKNOWN_GROUP)))
    }

    /// The resources of this name, from the catalogue and then the source, each with the package that defines it.
    fn candidates(&self, target: &Target<String>, plural: &str) -> Vec<(Resource, &'a str)> {
        let is_named = |kind: &str, own_plural: &str| match target.kind.as_ref().filter(|_| target.plural.is_none()) {
            Some(wanted) => wanted.eq_ignore_ascii_case(kind),
            None => own_plural == plural,
        };
        let mut all = Vec::new();
        for (kind, likely) in self
            .defined
            .iter()
            .filter(|(kind, likely)| is_named(&kind.kind, likely) || kind.plural.as_deref() == Some(plural))
        {
            let listed = self.catalog.resources().find(|row| row.group == kind.group && row.kind == kind.kind);
            let resource = listed.map(|row| self.listed(row)).unwrap_or_else(|| Resource {
                group: kind.group.clone(),
                plural: kind.plural.clone().unwrap_or(likely.clone()),
                is_cluster_scoped: kind.is_cluster_scoped,
                is_retired: false,
                is_guess: false,
            });
            all.push((resource, kind.package.as_str()));
        }
        let rows = self.catalog.resources().filter(|row| is_named(&row.kind, &row.plural));
        all.extend(rows.map(|row| (self.listed(row), "")));
        all
    }

    fn listed(&self, row: &ApiResource) -> Resource {
        let (group, plural) = (row.group.clone(), row.plural.clone());
        Resource {
            group,
            plural,
            is_cluster_scoped: !row.namespaced,
            is_retired: self.catalog.is_retired(row),
            is_guess: false,
        }
    }
}

fn likely_plural(catalog: &Catalog, kind: &str) -> String {
    catalog.of_kind(&format!("{UNKNOWN_GROUP}/v1"), kind, true).plural.clone()
}

/// How well an accessor or an import path fits a group. `defined_in` is the package of the group's own types.
fn affinity(target: &Target<String>, group: &str, defined_in: &str) -> usize {
    let squash = |word: &str| word.to_lowercase().replace(['-', '_'], "");
    let first = squash(if group.is_empty() { "core" } else { group.split('.').next().unwrap_or_default() });
    let path: Vec<_> = target.package.iter().flat_map(|path| path.split(['/', '.'])).map(squash).collect();
    let is_common =
        |label: &String| matches!(label.as_str(), "io" | "com" | "org" | "dev" | "k8s" | "xk8s" | "sh" | "");
    let shared = group
        .split('.')
        .map(squash)
        .filter(|label| !is_common(label) && path.iter().any(|part| part.starts_with(label)))
        .count();
    match target.accessor.as_deref().map(squash) {
        Some(accessor)
            if accessor == first || defined_in.split('/').rev().take(2).any(|part| squash(part) == accessor) =>
        {
            2 + shared
        }
        Some(_) => shared,
        None => 2 * usize::from(path.contains(&first)) + shared,
    }
}
