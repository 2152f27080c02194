//! OpenShift refuses an owner reference with `blockOwnerDeletion` to whoever may not update the owner's finalizers.
//! Controller libraries set that on each object that they create for an owner.

use itertools::Itertools;

use super::{Controller, FACTS};
use crate::admission::Platform;
use crate::analysis::ReleaseAnalysis;
use crate::finding::Finding;
use crate::finding::detail::Sign;
use crate::manifest::Catalog;
use crate::rbac::Permission;

pub fn findings(analysis: &ReleaseAnalysis) -> Vec<Finding> {
    // An SCC in the chart is not enough here. Its authors run it on OpenShift, and know which kinds own nothing.
    if analysis.external.admission.platform != Some(Platform::Openshift) {
        return Vec::new();
    }
    Controller::all_in(analysis).iter().filter_map(finding).collect()
}

fn finding(controller: &Controller) -> Option<Finding> {
    let catalog = &controller.analysis.release.catalog;
    let held = controller.grants().flat_map(|grant| grant.permissions()).collect_vec();
    let owned = held.iter().filter(|it| creates_dependent(it, catalog)).min_by_key(|it| is_config(it))?;
    let defined = catalog.resources().filter(|it| it.is_defined()).map(|it| (it.group.as_str(), it.plural.as_str()));
    let with_status = held.iter().filter(|it| it.resource.ends_with("/status")).map(|it| (&*it.api_group, it.plural()));
    let is_custom = |(group, plural): &(&str, &str)| {
        ![group, plural].contains(&&"*")
            && !Catalog::is_built_in_group(group)
            && !group.ends_with(".openshift.io")
            && !FACTS.shared_groups.iter().any(|shared| shared == group)
    };
    let lacked = defined.chain(with_status).unique().filter(is_custom).filter_map(|(group, plural)| {
        let (grant, finalizers) = (controller.reconciles(group, plural)?, format!("{plural}/finalizers"));
        let is_lacked = controller.grant_for("update", group, &finalizers).is_none();
        is_lacked.then(|| (grant, Permission::new("update", group, &finalizers).within(grant.namespace())))
    });
    let (grants, lacked): (Vec<_>, Vec<_>) = lacked.unzip();
    controller.finding(Sign::OwnerReference { owned: owned.resource.to_string() }, grants.first()?.location(), lacked)
}

fn creates_dependent(permission: &Permission, catalog: &Catalog) -> bool {
    let resource = catalog.of_plural(&permission.api_group, &permission.resource);
    matches!(&*permission.verb, "create" | "*")
        && resource.is_some_and(|resource| resource.namespaced && Catalog::is_built_in_group(&resource.group))
        && !FACTS.housekeeping.contains(&*permission.resource)
        && !permission.resource.ends_with("reviews")
        // A Role with ConfigMaps or Endpoints beside Leases is the one for leader election.
        && !(permission.namespace.is_some() && matches!(&*permission.resource, "configmaps" | "endpoints"))
}

fn is_config(permission: &Permission) -> bool {
    matches!(&*permission.resource, "configmaps" | "secrets")
}
