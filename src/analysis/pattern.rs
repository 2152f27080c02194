//! Some verbs on some resources, as the data files name them, matched against rules by meaning.

use std::collections::{BTreeMap, BTreeSet};

use itertools::iproduct;
use serde::Deserialize;

use crate::manifest::{Catalog, VersionRange};
use crate::rbac::{Grants, Permission, Rule};

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Spec {
    on: BTreeMap<String, Vec<String>>,
    verbs: Vec<String>,
    names: Option<Vec<String>>,
    #[serde(default)]
    versions: BTreeMap<String, VersionRange>,
}

#[derive(Debug, Deserialize)]
#[serde(from = "Spec")]
pub struct Pattern {
    permissions: Vec<Permission>,
    verbs: Vec<String>,
    resources: Vec<String>,
    /// If present, a pinned rule matches only with one of these names.
    names: Option<Vec<String>>,
    /// The verbs that have the effect only in some Kubernetes versions.
    versions: BTreeMap<String, VersionRange>,
}

impl From<Spec> for Pattern {
    fn from(Spec { on, verbs, names, versions }: Spec) -> Self {
        let resources =
            on.iter().flat_map(|(group, resources)| resources.iter().map(move |resource| (group, resource)));
        let permissions =
            iproduct!(resources, &verbs).map(|((group, resource), verb)| Permission::new(verb, group, resource));
        Self {
            permissions: permissions.collect(),
            resources: on.into_values().flatten().collect(),
            verbs,
            names,
            versions,
        }
    }
}

impl Pattern {
    /// What `rule`, granted in `namespace`, gives of this pattern.
    pub fn granted_by(&self, rule: &Rule, namespace: Option<&str>, catalog: &Catalog) -> Vec<Permission> {
        let may_list = |written: &[String], wanted: &[String]| {
            written.iter().any(|item| item.starts_with('*') || wanted.contains(item))
        };
        if !may_list(&rule.resources, &self.resources) || !may_list(&rule.verbs, &self.verbs) {
            return Vec::new();
        }
        // A RoleBinding gives nothing on cluster-scoped kinds, and a pin nothing on a plain create.
        let takes_effect = |permission: &&Permission| {
            let is_nameless =
                matches!(&*permission.verb, "create" | "deletecollection") && !permission.resource.contains('/');
            rule.reaches(permission)
                && self.versions.get(&*permission.verb).is_none_or(|range| range.contains(catalog.version))
                && (namespace.is_none() || permission.works_under_role_binding(catalog))
                && (rule.resource_names.is_empty() || !is_nameless)
        };
        let is_wanted = |name: &Option<&str>| {
            name.zip(self.names.as_ref()).is_none_or(|(name, wanted)| wanted.iter().any(|other| other == name))
        };
        iproduct!(self.permissions.iter().filter(takes_effect), rule.names().filter(is_wanted))
            .map(|(permission, name)| permission.clone().within(namespace).named(name))
            .collect()
    }

    /// Where `grants` give any of this pattern.
    pub fn scopes_in<'a>(&self, grants: &'a Grants, catalog: &Catalog) -> Scopes<'a> {
        let giving =
            grants.iter().filter(|grant| !self.granted_by(grant.rule(), grant.namespace(), catalog).is_empty());
        Scopes(giving.map(|grant| grant.namespace()).collect())
    }
}

/// Namespaces, where None is all of them.
#[derive(Debug)]
pub struct Scopes<'a>(BTreeSet<Option<&'a str>>);

impl<'a> Scopes<'a> {
    /// Where these and `namespace` both apply.
    pub fn shared_with(&self, namespace: Option<&'a str>) -> Vec<Option<&'a str>> {
        match namespace {
            _ if self.0.contains(&None) || self.0.contains(&namespace) => vec![namespace],
            None => self.0.iter().copied().collect(),
            Some(_) => Vec::new(),
        }
    }
}
