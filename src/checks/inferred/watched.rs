//! A pod that is told to watch a namespace where its account may watch nothing.

use itertools::{Itertools, iproduct};

use super::{Controller, FACTS};
use crate::analysis::ReleaseAnalysis;
use crate::finding::Finding;
use crate::finding::detail::Sign;
use crate::manifest::Catalog;
use crate::rbac::Permission;

pub fn findings(analysis: &ReleaseAnalysis) -> Vec<Finding> {
    Controller::all_in(analysis).iter().filter_map(finding).collect()
}

fn finding(controller: &Controller) -> Option<Finding> {
    let mut watched = controller.watch_namespaces();
    if watched.is_empty() {
        return None;
    }
    let kinds = watchable(controller);
    let may_watch = |namespace: &str| {
        let mut there = kinds.iter().map(|kind| kind.clone().within(Some(namespace)));
        there.any(|kind| controller.identity.grants.iter().any(|grant| grant.allows_some_name(&kind)))
    };
    watched.retain(|(_, namespace)| !may_watch(&namespace.name));
    let (_, first) = watched.first()?;
    let namespaces = watched.iter().map(|(_, it)| it.name.clone()).collect_vec();
    let lacked = iproduct!(&kinds, ["list", "watch"], &namespaces);
    let lacked = lacked.map(|(kind, verb, namespace)| kind.with_verb(verb).within(Some(namespace))).collect();
    controller.finding(
        Sign::WatchedNamespace { setting: first.setting.clone(), namespaces },
        first.location.clone(),
        lacked,
    )
}

/// What the account may watch somewhere. The kinds that it reconciles say most, if there are any.
fn watchable(controller: &Controller) -> Vec<Permission> {
    let catalog = &controller.analysis.release.catalog;
    let defined = catalog.resources().filter(|resource| resource.is_defined());
    let defined = defined.map(|resource| Permission::new("watch", &resource.group, &resource.plural));
    // A rule that is pinned by name is for the program's own config, such as the API server's client CA.
    let unpinned = controller.grants().filter(|grant| grant.rule().resource_names.is_empty());
    let named = unpinned.flat_map(|grant| grant.permissions()).map(|it| it.with_verb("watch").within(None));
    let is_watchable = |kind: &Permission| {
        !kind.has_wildcard()
            && !kind.resource.contains('/')
            && !kind.is_cluster_scoped(catalog)
            && !FACTS.housekeeping.contains(&*kind.resource)
            && controller.grant_for("watch", &kind.api_group, &kind.resource).is_some()
    };
    let (reconciled, others): (Vec<_>, Vec<_>) = defined.chain(named).unique().filter(is_watchable).partition(|kind| {
        !Catalog::is_built_in_group(&kind.api_group) && controller.reconciles(&kind.api_group, &kind.resource).is_some()
    });
    if reconciled.is_empty() { others } else { reconciled }
}
