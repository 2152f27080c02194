//! The outcome of a simulated upgrade, as a finding.

use std::collections::BTreeSet;

use itertools::Itertools;

use super::simulate::{Aftermath, Outcome, Stop, Upgrade, always_lacks};
use crate::finding::detail::{self, Change, Recovery, WayOut};
use crate::finding::{Cause, Finding, Mitigation, RuleId, Scope, Severity};
use crate::manifest::{Location, ObjectRef};
use crate::needs::Need;
use crate::needs::helm::Phase;
use crate::rbac::{Permission, Policy};

pub struct Simulation<'a> {
    pub(super) upgrade: Upgrade<'a>,
    pub(super) outcome: Outcome,
    pub(super) change: Change,
}

impl Simulation<'_> {
    /// `role_in` is the scope of the role that is to blame, if one is.
    fn finding(
        &self,
        rule: RuleId,
        location: Location,
        role_in: Option<Option<&str>>,
        detail: detail::Upgrade,
    ) -> Finding {
        let Upgrade { old, account, is_new_version, .. } = self.upgrade;
        let outside = old.policy.bindings_reaching(account).find(|binding| old.is_outside_role(&binding.role));
        let severity = if is_new_version { rule.usual_severity() } else { Severity::Medium };
        let scope = role_in.map(|namespace| Scope::of(namespace, Some(account), &old.release.namespace));
        Finding::rated(rule, severity, location, detail)
            .of(account)
            .because(Cause::Upgrade { is_new_version, scope })
            .mitigated_by(outside.map(|binding| Mitigation::NotInInput(binding.role.clone())))
    }
}

fn permissions<'a>(needs: impl IntoIterator<Item = &'a Need>) -> BTreeSet<Permission> {
    needs.into_iter().map(|need| need.permission.clone()).collect()
}

pub fn blocked(simulation: &Simulation) -> Option<Finding> {
    let Simulation { upgrade, outcome: Outcome::Fails(stop, aftermath), change } = simulation else { return None };
    let lacks_anyway = |need: &Need| {
        [upgrade.old, upgrade.new].iter().all(|side| always_lacks(side, upgrade.account).contains(&need.permission))
    };
    // `missing-permission` says the same of both revisions.
    if stop.refused.first().is_some_and(lacks_anyway) {
        return None;
    }
    let (change, recovery) = (change.clone(), recovery(aftermath));
    if let Some(binding) = &stop.rebound {
        let detail = detail::Upgrade::Rebound { change, recovery };
        return Some(simulation.finding(RuleId::UpgradeBlocked, binding.locate("/roleRef"), None, detail).on(binding));
    }
    let (first, lost_with) = (stop.refused.first()?, stop.lost_with.clone());
    let way_out = way_out(upgrade, stop);
    let detail = detail::Upgrade::Blocked { change, first: Box::new(first.clone()), lost_with, recovery, way_out };
    // A namespace in which the account has no Role is one cause, whichever object Helm reads there first.
    let namespace = first.permission.namespace.as_deref();
    let mut bindings = upgrade.old.policy.bindings_reaching(upgrade.account);
    let role_in =
        (namespace.is_some() && bindings.all(|binding| binding.namespace() != namespace)).then_some(namespace);
    let mut finding = simulation.finding(RuleId::UpgradeBlocked, first.location.clone(), role_in, detail);
    finding.object = first.object.clone();
    Some(finding.about(permissions(&stop.refused)))
}

pub fn orphans(simulation: &Simulation) -> Option<Finding> {
    let Outcome::Orphans(orphans) = &simulation.outcome else { return None };
    // Workloads come last in Helm's order, and matter most.
    let chief = &orphans.last()?.object;
    // A role that goes too early is one cause, whichever objects each variant has under it.
    let lost_with = orphans.iter().find_map(|orphan| orphan.lost_with.as_ref());
    let role_in = lost_with.map(|effect| effect.object().id.namespace.as_deref());
    let detail = detail::Upgrade::Orphans {
        change: simulation.change.clone(),
        objects: orphans.iter().rev().map(|orphan| &orphan.object.id).unique().cloned().collect(),
        lost_with: lost_with.cloned(),
    };
    let refused = permissions(orphans.iter().flat_map(|orphan| &orphan.refused));
    Some(simulation.finding(RuleId::UpgradeOrphans, chief.location(), role_in, detail).on(chief).about(refused))
}

fn recovery(aftermath: &Aftermath) -> Recovery {
    match aftermath {
        Aftermath::Untouched => Recovery::Untouched,
        Aftermath::Pending => Recovery::Pending,
        Aftermath::HalfApplied => Recovery::HalfApplied,
        Aftermath::RolledBack => Recovery::RolledBack,
        Aftermath::RollbackLoses(id) => Recovery::RollbackLoses(id.clone()),
        Aftermath::RollbackFails(Stop { refused, phase, .. }) => {
            Recovery::RollbackFails { is_in_clean_up: *phase == Phase::CleanUp, refused: permissions(refused) }
        }
    }
}

fn way_out(upgrade: &Upgrade, stop: &Stop) -> WayOut {
    let lacked_later = always_lacks(upgrade.new, upgrade.account);
    if stop.refused.iter().any(|need| lacked_later.contains(&need.permission)) {
        return WayOut::GrantInChart;
    }
    if stop.lost_with.is_some() {
        return WayOut::KeepOldGrant;
    }
    let is_rbac = |id: &ObjectRef| upgrade.new.release.get(id).is_some_and(|object| Policy::is_rbac(object));
    let new_grants = upgrade.new.policy.grants(upgrade.account);
    let comes_with_new_roles = |need: &Need| !need.object.as_ref().is_some_and(is_rbac) && need.is_met(&new_grants);
    match upgrade.simulate_granting(&comes_with_new_roles) {
        Outcome::Fails(..) => WayOut::AdminOnly,
        _ => WayOut::ShipRulesFirst,
    }
}
