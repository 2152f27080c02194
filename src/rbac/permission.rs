//! One verb on one resource: what a request asks for, and what a rule splits into.

use std::fmt;

use compact_str::CompactString;
use serde::Serialize;

use crate::manifest::{Catalog, Object};

/// An audit copies and compares millions of these, so the words that each has are kept off the heap.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Permission {
    pub verb: CompactString,
    pub api_group: CompactString,
    /// A plural such as `pods` or `pods/log`; or the path of a non-resource URL.
    pub resource: CompactString,
    /// None is cluster scope.
    pub namespace: Option<String>,
    /// None is any name.
    pub name: Option<String>,
    #[serde(rename = "nonResourceURL", skip_serializing_if = "std::ops::Not::not")]
    pub is_url: bool,
}

impl Permission {
    /// At cluster scope, on any name.
    pub fn new(verb: &str, api_group: &str, resource: &str) -> Self {
        let (verb, api_group, resource) = (verb.into(), api_group.into(), resource.into());
        Self { verb, api_group, resource, namespace: None, name: None, is_url: false }
    }

    pub fn url(verb: &str, path: &str) -> Self {
        Self { is_url: true, ..Self::new(verb, "", path) }
    }

    /// On the collection that holds `object`.
    pub fn on_kind_of(verb: &str, object: &Object) -> Self {
        Self::new(verb, &object.resource.group, &object.resource.plural).within(object.id.namespace.as_deref())
    }

    pub fn on(verb: &str, object: &Object) -> Self {
        Self::on_kind_of(verb, object).named(Some(&object.id.name))
    }

    pub fn within(self, namespace: Option<&str>) -> Self {
        Self { namespace: namespace.map(str::to_owned), ..self }
    }

    pub fn named(self, name: Option<&str>) -> Self {
        Self { name: name.map(str::to_owned), ..self }
    }

    pub fn with_verb(&self, verb: &str) -> Self {
        Self { verb: verb.into(), ..self.clone() }
    }

    /// The namespace whose RoleBindings count for this request. A named Namespace lies inside itself.
    pub fn authorized_in(&self) -> Option<&str> {
        self.namespace.as_deref().or(self.name.as_deref().filter(|_| self.is_on_namespaces()))
    }

    /// Whether both are one verb on one resource, in whichever namespace and for whichever name.
    pub fn is_same_request_as(&self, other: &Self) -> bool {
        (&self.verb, &self.resource, &self.api_group) == (&other.verb, &other.resource, &other.api_group)
    }

    pub fn has_wildcard(&self) -> bool {
        [&self.verb, &self.api_group, &self.resource].iter().any(|field| field.contains('*'))
    }

    /// The resource without any subresource.
    pub fn plural(&self) -> &str {
        self.resource.split('/').next().unwrap_or_default()
    }

    /// False for a resource that the catalogue does not know.
    pub fn is_cluster_scoped(&self, catalog: &Catalog) -> bool {
        self.is_url || catalog.of_plural(&self.api_group, self.plural()).is_some_and(|resource| !resource.namespaced)
    }

    /// Whether a RoleBinding can supply this. `bind` and `use` are checked in a namespace, whatever the resource's scope.
    pub fn works_under_role_binding(&self, catalog: &Catalog) -> bool {
        let is_own_namespace =
            self.is_on_namespaces() && matches!(&*self.verb, "get" | "update" | "patch" | "delete" | "*");
        !self.is_cluster_scoped(catalog) || is_own_namespace || matches!(&*self.verb, "bind" | "use")
    }

    fn is_on_namespaces(&self) -> bool {
        self.api_group.is_empty() && self.plural() == "namespaces"
    }

    /// The resource as kubectl writes it: `daemonsets.apps`, `deployments.apps/scale`.
    pub fn qualified_resource(&self) -> String {
        qualify(&self.resource, &self.api_group)
    }
}

pub(super) fn qualify(resource: &str, group: &str) -> String {
    match resource.split_once('/') {
        _ if group.is_empty() => resource.to_owned(),
        Some((plural, subresource)) => format!("{plural}.{group}/{subresource}"),
        None => format!("{resource}.{group}"),
    }
}

impl fmt::Display for Permission {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {}", self.verb, self.qualified_resource())?;
        if let Some(name) = &self.name {
            write!(f, " {name:?}")?;
        }
        self.namespace.as_ref().map_or(Ok(()), |namespace| write!(f, " in {namespace}"))
    }
}
