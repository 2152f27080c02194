//! The outcome of a simulated upgrade, as a finding.

use std::collections::BTreeSet;

use itertools::Itertools;

use super::simulate::{Aftermath, Orphan, Outcome, Stop, Upgrade};
use super::{BLOCKED, ORPHANS, always_lacks};
use crate::checks::missing::lacks;
use crate::checks::{Finding, Severity};
use crate::manifest::{Object, ObjectRef};
use crate::needs::helm::{Effect, Phase};
use crate::needs::{Matching, Need, Purpose, Refusal};
use crate::rbac::{Permission, Policy};
use crate::text;

/// `action` continues "cannot ...".
pub fn finding(upgrade: &Upgrade, outcome: &Outcome, action: &str) -> Option<Finding> {
    let mut finding = match outcome {
        Outcome::Works => return None,
        Outcome::Orphans(orphans) => left_behind(upgrade, orphans, action)?,
        Outcome::Fails(Stop { rebound: Some(binding), .. }, aftermath) => rebound(upgrade, binding, aftermath, action),
        Outcome::Fails(stop, aftermath) => blocked(upgrade, stop, aftermath, action)?,
    };
    let mut bindings = upgrade.old.policy.bindings_reaching(upgrade.account);
    if let Some(binding) = bindings.find(|binding| upgrade.old.is_outside_role(&binding.role)) {
        finding.message += &format!(" {} may grant it, but is not in the input; pass it with --with.", binding.role);
        finding.severity = Severity::Info;
    }
    Some(finding.of(upgrade.account))
}

fn permissions<'a>(needs: impl IntoIterator<Item = &'a Need>) -> BTreeSet<Permission> {
    needs.into_iter().map(|need| need.permission.clone()).collect()
}

fn blocked(upgrade: &Upgrade, stop: &Stop, aftermath: &Aftermath, action: &str) -> Option<Finding> {
    let first = stop.refused.first()?;
    let (account, lacked) = (upgrade.account, lacks(&permissions(&stop.refused)));
    let reason = match &stop.lost_with {
        Some(effect) => format!("once Helm has {}, it cannot {lacked}", done(effect)),
        None if first.matching == Matching::Holding => {
            format!("it would have to grant the right to {lacked}, which it does not hold")
        }
        None => format!("the running revision does not let it {lacked}"),
    };
    let ending = if first.refusal == Refusal::Stalls { "waits until it times out" } else { "fails" };
    let about = first.object.as_ref().map(|id| format!(" at {id}")).unwrap_or_default();
    let goes_without_saying = first.purpose == Purpose::Apply || first.matching == Matching::Holding;
    let purpose = if goes_without_saying { String::new() } else { format!("; it asks {}", first.purpose) };
    let (prospect, advice) = way_out(upgrade, stop);
    let message = format!(
        "{account} cannot {action}: {reason}. `{}` {ending}{about}{purpose}. {} {prospect}",
        upgrade.run.asker,
        consequence(aftermath),
    );
    let mut finding = BLOCKED.finding_at(first.location.clone(), message).about(permissions(&stop.refused));
    // A namespace in which the account has no Role is one cause, whichever object Helm reads there first.
    let namespace = first.permission.namespace.as_deref();
    let mut bindings = upgrade.old.policy.bindings_reaching(account);
    if namespace.is_some() && bindings.all(|binding| binding.namespace() != namespace) {
        finding.cause = format!("in {namespace:?}");
    }
    Some(Finding { object: first.object.clone(), ..finding }.advising(advice))
}

fn rebound(upgrade: &Upgrade, binding: &Object, aftermath: &Aftermath, action: &str) -> Finding {
    let message = format!(
        "{} cannot {action}: the `roleRef` of {} changes, which the API server refuses even from an admin. {}",
        upgrade.account,
        binding.id,
        consequence(aftermath)
    );
    BLOCKED
        .finding(binding, binding.locate("/roleRef"), message)
        .advising("Give the binding a new name, so that Helm creates it and deletes the old one.")
}

fn done(effect: &Effect) -> String {
    match effect {
        Effect::Apply(object) => format!("changed {}", object.id),
        Effect::Delete(object) => format!("deleted {}", object.id),
    }
}

fn consequence(aftermath: &Aftermath) -> String {
    match aftermath {
        Aftermath::Untouched => "Nothing is written by then, so no rollback is needed.".to_owned(),
        Aftermath::Pending => {
            "There is no rollback: the release stays `pending-upgrade`, which stops every later upgrade.".to_owned()
        }
        Aftermath::HalfApplied => "The command asks for no rollback, so the release stays half applied.".to_owned(),
        Aftermath::RollbackLoses(id) => {
            format!("The rollback fails too, as Helm 3 cannot take back {id}, which it has not yet deleted.")
        }
        Aftermath::RolledBack => "The rollback succeeds.".to_owned(),
        Aftermath::RollbackFails(Stop { refused, .. }) if refused.is_empty() => "The rollback fails too.".to_owned(),
        Aftermath::RollbackFails(Stop { refused, phase, .. }) => {
            let what = if *phase == Phase::CleanUp { "clean-up before the rollback" } else { "rollback" };
            format!("The {what} fails too, as the account cannot {}.", lacks(&permissions(refused)))
        }
    }
}

/// Whether an admin is needed, and the advice that goes with it.
fn way_out(upgrade: &Upgrade, stop: &Stop) -> (&'static str, &'static str) {
    let lacked_later = always_lacks(upgrade.new, upgrade.account);
    if stop.refused.iter().any(|need| lacked_later.contains(&need.permission)) {
        return (
            "An admin could apply it once, but the next upgrade would fail too.",
            "Grant the missing permissions in the chart first.",
        );
    }
    if stop.lost_with.is_some() {
        return (
            "As it stands, an admin must apply it once.",
            "Keep the old grant for one more release, or have an admin apply this change once.",
        );
    }
    let is_rbac = |id: &ObjectRef| upgrade.new.release.get(id).is_some_and(|object| Policy::is_rbac(object));
    let new_grants = upgrade.new.policy.grants(upgrade.account);
    let comes_with_new_roles = |need: &Need| !need.object.as_ref().is_some_and(is_rbac) && need.is_met(&new_grants);
    if matches!(upgrade.simulate_granting(&comes_with_new_roles), Outcome::Fails(..)) {
        (
            "An admin must apply it once.",
            "Have an admin run this upgrade once on each release, and say so in the release notes.",
        )
    } else {
        (
            "No admin is needed if the grant arrives first.",
            "Ship the new rules one release ahead of what needs them, or have an admin apply this change once.",
        )
    }
}

fn left_behind(upgrade: &Upgrade, orphans: &[Orphan], action: &str) -> Option<Finding> {
    // Workloads come last in Helm's order, and matter most.
    let chief = orphans.last()?;
    let refused = permissions(orphans.iter().flat_map(|orphan| &orphan.refused));
    let lost_with = orphans.iter().find_map(|orphan| orphan.lost_with.as_ref());
    let reason = match lost_with {
        Some(effect) => format!("Once it has {}, the account", done(effect)),
        None => "The account".to_owned(),
    };
    let message = format!(
        "{} cannot {action} cleanly: Helm exits 0 and leaves behind {}. {reason} cannot {}.",
        upgrade.account,
        text::short_list(orphans.iter().rev().map(|orphan| &orphan.object.id).unique(), 6),
        lacks(&refused),
    );
    let mut finding = ORPHANS.finding(&chief.object, chief.object.location(), message).about(refused);
    // A role that goes too early is one cause, whichever objects each variant has under it.
    finding.cause = lost_with.map_or(finding.cause, done);
    Some(if upgrade.is_new_version {
        finding
    } else {
        finding.advising(
            "Grant `get` and `delete` on these objects whatever the values, or have an admin make this change.",
        )
    })
}
