//! All that one account uses in any variant, and how much of a grant that takes up.

use std::collections::{BTreeSet, HashSet};

use itertools::Itertools;

use crate::analysis::{Identity, ReleaseAnalysis};
use crate::manifest::Catalog;
use crate::needs::{Matching, Need};
use crate::rbac::{self, Grant, Permission};

/// Permissions, each with whether it stands for the whole kind rather than for the name that it has.
pub struct Demand(BTreeSet<(Permission, Matching)>);

/// One grant, split by its use.
#[derive(Clone, Debug, Default)]
pub struct Uptake {
    pub unused: BTreeSet<Permission>,
    /// Used, but in fewer namespaces, for fewer names, or for less than a wildcard gives.
    pub wider: BTreeSet<Permission>,
    /// What would do instead of the whole grant.
    pub enough: BTreeSet<Permission>,
}

impl Demand {
    pub fn of(variants: &[(&ReleaseAnalysis, &Identity)]) -> Self {
        let (mut demand, mut seen) = (BTreeSet::new(), HashSet::new());
        for (analysis, identity) in variants {
            let is_self_upgrade = |need: &Need| {
                need.object.is_some()
                    && identity.helm_runs().any(|run| run.is_on_this_release && run.asker == need.asker)
            };
            for need in identity.needs().filter(|need| seen.insert(*need)) {
                let instead = need.alternatives.iter().flatten();
                let used = if need.is_for_granting() {
                    for_granting(need, analysis, identity, variants)
                } else {
                    instead.chain([&need.permission]).collect()
                };
                for permission in used {
                    // A later version of the chart has objects of other names.
                    let is_any_name =
                        is_self_upgrade(need) && need.matching != Matching::Holding && permission.verb != "bind"
                            || permission.verb == "escalate";
                    demand.insert(match need.matching {
                        _ if is_any_name && permission.name.is_some() => (permission.clone(), Matching::SomeName),
                        Matching::SomeName if permission.name.is_some() => (permission.clone(), Matching::Request),
                        matching => (permission.clone(), matching),
                    });
                }
            }
        }
        Self(demand)
    }

    pub fn uptake(&self, grant: &Grant, catalog: &Catalog) -> Uptake {
        let mut uptake = Uptake::default();
        for (permission, matching) in self.0.iter().filter(|(permission, _)| grant.allows_some_name(permission)) {
            // A RoleBinding reaches only its own Namespace object, so there a name adds nothing.
            let is_own_namespace = permission.namespace.is_none() && grant.namespace().is_some();
            let placed = permission.clone().within(grant.namespace().or(permission.namespace.as_deref()));
            let is_served =
                if *matching == Matching::Holding { grant.covers(permission) } else { grant.allows(permission) };
            let is_pinned = !grant.rule().resource_names.is_empty();
            match (*matching == Matching::SomeName, permission.name.is_some()) {
                (true, false) => uptake.enough.extend(grant.rule().names().map(|name| placed.clone().named(name))),
                _ if !is_served => {}
                (true, true) if !is_pinned => drop(uptake.enough.insert(placed.named(None))),
                (_, false) if is_pinned => drop(uptake.enough.insert(placed.named(Some("")))),
                _ if is_own_namespace && !is_pinned => drop(uptake.enough.insert(placed.named(None))),
                _ => drop(uptake.enough.insert(placed)),
            }
        }
        let key = |p: &Permission| (p.verb.clone(), p.api_group.clone(), p.resource.clone());
        let by_kind = uptake.enough.iter().cloned().into_group_map_by(key);
        for granted in grant.permissions().filter(|granted| !uptake.enough.contains(granted)).collect_vec() {
            let is_partly_used = if granted.has_wildcard() {
                let rules = rbac::compact([&granted]).into_values().flatten().collect_vec();
                uptake.enough.iter().any(|used| rules.iter().any(|rule| rule.covers(used)))
            } else {
                by_kind
                    .get(&key(&granted))
                    .is_some_and(|used| used.iter().any(|it| granted.name.is_none() || granted.name == it.name))
            };
            // Admission asks for `use`, by policies that we may not have been shown.
            let set = match () {
                () if granted.verb == "use" => &mut uptake.enough,
                () if is_partly_used => &mut uptake.wider,
                () if grants_nothing(&granted, catalog) => continue,
                () => &mut uptake.unused,
            };
            set.insert(granted);
        }
        uptake
    }
}

/// What the write of a role or binding uses. A role cannot justify itself, and `escalate` and `bind` are of use
/// only if some variant's grants fall short of the role.
fn for_granting<'a>(
    need: &'a Need,
    analysis: &ReleaseAnalysis,
    identity: &Identity,
    variants: &[(&ReleaseAnalysis, &Identity)],
) -> Vec<&'a Permission> {
    let (own, instead) = (vec![&need.permission], need.alternatives.iter().flatten().collect_vec());
    let (held, bypass) = if need.matching == Matching::Holding { (own, instead) } else { (instead, own) };
    let is_circular = need.object.as_ref().is_some_and(|id| {
        let is_its_own = |grant: &&Grant| grant.role.object.id == *id || grant.binding.object.id == *id;
        analysis.is_private(id, &identity.account)
            && held
                .iter()
                .all(|permission| identity.grants.iter().filter(is_its_own).any(|grant| grant.covers(permission)))
    });
    let falls_short =
        |(_, other): &(&ReleaseAnalysis, &Identity)| !held.iter().all(|permission| other.grants.covers(permission));
    let is_bypassed =
        held.is_empty() || (need.matching != Matching::Holding && !is_circular) || variants.iter().any(falls_short);
    held.iter().filter(|_| !is_circular).chain(bypass.iter().filter(|_| is_bypassed)).copied().collect()
}

/// Such a permission is `ineffective-rule`'s to report, or a harmless leftover for older clusters.
pub fn grants_nothing(permission: &Permission, catalog: &Catalog) -> bool {
    let resource = catalog.of_plural(&permission.api_group, permission.plural());
    let is_absent = match resource {
        Some(resource) => catalog.is_retired(resource),
        None => !permission.is_url && !permission.has_wildcard() && Catalog::is_built_in_group(&permission.api_group),
    };
    is_absent || (permission.namespace.is_some() && !permission.works_under_role_binding(catalog))
}
