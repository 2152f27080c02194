//! From a type as it is typed, such as `deploy` or `Certificates.v1.cert-manager.io`, to resources.

use std::sync::Arc;

use crate::manifest::{ApiResource, Catalog, Known, Release};
use crate::needs::Word;

/// Several for a category such as `all`. None if the type's group cannot be told.
pub fn resolve(typed: &str, release: &Release) -> Vec<Arc<ApiResource>> {
    if typed.contains(Word::UNKNOWN) {
        return Vec::new();
    }
    let typed = typed.to_lowercase();
    let (name, group) =
        typed.split_once('.').map_or((&*typed, None), |(name, rest)| (name, Some(without_version(rest))));
    let in_group = |resource: &&Arc<ApiResource>| match group {
        Some(group) => {
            resource.group == group || resource.group.strip_prefix(group).is_some_and(|rest| rest.starts_with('.'))
        }
        // Many projects have a `cluster` or a `policy`, so a bare name must be in sight.
        None => !matches!(resource.known, Known::Popular | Known::Virtual),
    };
    let is_called = |resource: &&Arc<ApiResource>| {
        [&resource.plural, &resource.singular].into_iter().chain(&resource.short_names).any(|known| known == name)
            || resource.kind.eq_ignore_ascii_case(name)
    };
    let candidates = || release.catalog.resources().filter(in_group);
    let in_release = release.all_objects().map(|object| &object.resource).filter(|_| group.is_none());
    if let Some(resource) = candidates().chain(in_release).find(is_called) {
        return vec![resource.clone()];
    }
    match group {
        Some(group) if group.contains('.') && !Catalog::is_built_in_group(group) => {
            let kind = name.strip_prefix("cluster").map_or(name.to_owned(), |rest| format!("Cluster{rest}"));
            vec![release.catalog.of_kind(&format!("{group}/v1"), &kind, false)]
        }
        _ => {
            let is_served = |resource: &&Arc<ApiResource>| matches!(resource.known, Known::Served | Known::Defined);
            candidates().filter(is_served).filter(|resource| resource.categories.contains(&typed)).cloned().collect()
        }
    }
}

fn without_version(group: &str) -> &str {
    let (first, rest) = group.split_once('.').unwrap_or((group, ""));
    let is_version = first.strip_prefix('v').is_some_and(|number| number.starts_with(|c: char| c.is_ascii_digit()));
    if is_version { rest } else { group }
}
