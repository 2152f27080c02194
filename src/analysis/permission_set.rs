//! Permissions, indexed so that asking whether they cover another takes the same time however many there are.

use std::collections::{HashMap, HashSet};

use compact_str::CompactString;
use itertools::iproduct;

use crate::rbac::{Grant, Permission};

/// A namespace and an object's name. None is any.
type Target = (Option<String>, Option<String>);

#[derive(Debug, Default)]
pub struct PermissionSet {
    /// By resource, and then by API group and verb.
    on_resources: HashMap<CompactString, HashMap<(CompactString, CompactString), HashSet<Target>>>,
    on_urls: Vec<Permission>,
}

impl PermissionSet {
    pub fn of_grants<'a>(grants: impl IntoIterator<Item = &'a Grant>) -> Self {
        grants.into_iter().flat_map(Grant::permissions).collect()
    }

    /// The same answer as [`crate::rbac::Grants::covers`].
    pub fn covers(&self, wanted: &Permission) -> bool {
        let fits = |held: &str, wanted: &str| held == "*" || held == wanted;
        if wanted.is_url {
            return self.on_urls.iter().any(|held| {
                let by_prefix =
                    held.resource.ends_with('*') && wanted.resource.starts_with(held.resource.trim_end_matches('*'));
                fits(&held.verb, &wanted.verb)
                    && (held.resource == wanted.resource || by_prefix)
                    && (held.namespace.is_none() || held.namespace == wanted.namespace)
            });
        }
        let by_subresource = wanted.resource.split_once('/').map(|(_, subresource)| format!("*/{subresource}"));
        let spellings = [Some(wanted.resource.as_str()), Some("*"), by_subresource.as_deref()];
        let entries = spellings.into_iter().flatten().filter_map(|resource| self.on_resources.get(resource)).flatten();
        entries.filter(|((group, verb), _)| fits(group, &wanted.api_group) && fits(verb, &wanted.verb)).any(
            |(_, targets)| {
                iproduct!([None, wanted.namespace.clone()], [None, wanted.name.clone()])
                    .any(|target| targets.contains(&target))
            },
        )
    }
}

impl FromIterator<Permission> for PermissionSet {
    fn from_iter<T: IntoIterator<Item = Permission>>(permissions: T) -> Self {
        let mut set = Self::default();
        for permission in permissions {
            if permission.is_url {
                set.on_urls.push(permission);
            } else {
                let Permission { verb, api_group, resource, namespace, name, .. } = permission;
                set.on_resources
                    .entry(resource)
                    .or_default()
                    .entry((api_group, verb))
                    .or_default()
                    .insert((namespace, name));
            }
        }
        set
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::rbac;

    #[test]
    fn agrees_with_the_rule_that_holds_the_permission() {
        let resources = ["pods", "pods/log", "*", "*/log", "pods/*"];
        let on_resources = iproduct!(["get", "*"], ["", "apps", "*"], resources, [None, Some("a"), Some("b")])
            .map(|(verb, group, resource, name)| Permission::new(verb, group, resource).named(name));
        let on_urls =
            iproduct!(["get", "*"], ["/a", "/a/*", "/a/b", "*"]).map(|(verb, url)| Permission::url(verb, url));
        let all: Vec<_> = iproduct!(on_resources.chain(on_urls), [None, Some("x"), Some("y")])
            .map(|(permission, namespace)| permission.within(namespace))
            .collect();
        for held in &all {
            let (set, rule) = (PermissionSet::from_iter([held.clone()]), &rbac::compact([held])[&held.namespace][0]);
            for wanted in &all {
                let expected = rule.covers(wanted) && (held.namespace.is_none() || held.namespace == wanted.namespace);
                assert_eq!(set.covers(wanted), expected, "{held} and {wanted}");
            }
        }
    }
}
