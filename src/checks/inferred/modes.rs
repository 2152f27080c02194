//! A namespaced mode that takes rules away from a pod which does the same work as before.

use itertools::{Itertools, iproduct};

use super::{Controller, Mode};
use crate::finding::Finding;
use crate::finding::detail::Sign;
use crate::rbac::Permission;

pub(super) fn dropped_rules(mode: &Mode, controllers: &[Controller]) -> Vec<Finding> {
    let Some((switches, unconfined)) = mode.unconfined else { return Vec::new() };
    let others = Controller::all_in(unconfined);
    let finding = |confined: &Controller| {
        let is_same = |other: &&Controller| other.identity.account.name == confined.identity.account.name;
        let other = others.iter().find(is_same)?;
        let cluster_wide = other.grants().filter(|grant| grant.namespace().is_none());
        let held = cluster_wide.flat_map(|grant| grant.permissions().map(move |permission| (grant, permission)));
        let dropped = held.filter(|(_, it)| is_namespaced(other, it) && is_dropped(confined, it)).collect_vec();
        let (grant, _) = dropped.first().filter(|_| confined.is_set_up_like(other))?;
        let namespaces = confined.namespaces();
        let lacked = iproduct!(&dropped, &namespaces).map(|((_, it), namespace)| it.clone().within(Some(namespace)));
        confined.finding(Sign::ConfinedBy(switches.to_vec()), grant.location(), lacked.collect())
    };
    controllers.iter().filter_map(finding).collect()
}

/// Without its CRD, a resource counts only if the account reconciles it and its name does not say otherwise.
fn is_namespaced(controller: &Controller, permission: &Permission) -> bool {
    let (catalog, group, plural) = (&controller.analysis.release.catalog, &permission.api_group, permission.plural());
    match catalog.of_plural(group, plural) {
        Some(resource) => resource.namespaced && !catalog.is_retired(resource) && !permission.is_url,
        None if permission.is_url || group == "*" => false,
        None if plural == "*" => catalog.resources().any(|it| it.group == *group && it.is_defined() && it.namespaced),
        None => !plural.starts_with("cluster") && controller.reconciles(group, plural).is_some(),
    }
}

/// A wildcard that the mode spells out, in whole or in part, is not dropped.
fn is_dropped(confined: &Controller, permission: &Permission) -> bool {
    let fits = |wide: &str, written: &[String]| wide == "*" || written.iter().any(|it| it == wide || it == "*");
    !confined.identity.grants.iter().map(|grant| grant.rule()).any(|rule| {
        rule.reaches(permission)
            || fits(&permission.verb, &rule.verbs)
                && fits(&permission.api_group, &rule.api_groups)
                && fits(&permission.resource, &rule.resources)
    })
}
