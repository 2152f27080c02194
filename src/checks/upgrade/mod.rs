//! Whether an account that runs Helm can take its own release from one revision to another.

mod helm4;
mod simulate;
mod wording;

use std::collections::HashSet;

use itertools::Itertools;
use serde::Serialize;

pub use simulate::changes_role;

use super::{Check, Family, Finding, Run, Severity};
use crate::analysis::{Identity, ReleaseAnalysis};
use crate::needs::helm::{HelmRun, Operation};
use crate::rbac::{Account, Permission, Policy};
use simulate::{Aftermath, Outcome, Upgrade};

pub const CHECKS: &[Check] = &[BLOCKED, ORPHANS, helm4::CHECK];

const BLOCKED: Check = Check {
    id: "upgrade-blocked",
    family: Family::Upgrade,
    severity: Severity::High,
    summary: "an account that upgrades its own release cannot apply a change",
    explanation: "An upgrade starts with the grants of the revision that is running, so a rule that arrives with the \
        change can come too late. The finding says where Helm stops, whether the rollback fails too, and whether an \
        admin must apply the change once. It is `high` for a change of the chart, which `diff` simulates, and `medium` \
        for a change of values between neighbouring variants.",
    remedy: "Have an admin apply this change once.",
    run: Run::Elsewhere,
};

const ORPHANS: Check = Check {
    id: "upgrade-orphans",
    family: Family::Upgrade,
    severity: Severity::Medium,
    summary: "an upgrade exits 0 and leaves behind objects that it should delete",
    explanation: "Helm skips, with no error, a dropped object that it cannot read, and Helm 3 also one that it cannot \
        delete. Roles go before workloads, so an account often loses the permission in the same upgrade. The objects \
        keep running, and no later upgrade or uninstall knows of them.",
    remedy: "Keep `get` and `delete` on these objects for one more release, or have an admin delete them.",
    run: Run::Elsewhere,
};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Verdict {
    Works,
    Orphans,
    Fails,
}

/// What becomes of one account's upgrade to a new chart.
pub struct Simulated {
    pub account: Account,
    pub verdict: Verdict,
    /// Whether Helm's own rollback succeeds, if it comes to one.
    pub rolls_back: Option<bool>,
    /// None if all is well, or if `missing-permission` says the same of both charts.
    pub finding: Option<Finding>,
}

/// Each upgrade that an account of `old` would run to get to the chart that rendered `new`.
pub fn to_new_chart(old: &ReleaseAnalysis, new: &ReleaseAnalysis) -> Vec<Simulated> {
    let simulate = |(identity, run): (&Identity, &HelmRun)| {
        let upgrade = Upgrade { old, new, account: &identity.account, run, is_new_version: true };
        let outcome = upgrade.simulate();
        let (verdict, rolls_back, is_known) = match &outcome {
            Outcome::Works => (Verdict::Works, None, false),
            Outcome::Orphans(_) => (Verdict::Orphans, None, false),
            Outcome::Fails(stop, aftermath) => {
                let lacked = [old, new].map(|analysis| always_lacks(analysis, &identity.account));
                let is_known = |permission| lacked.iter().all(|lacked| lacked.contains(permission));
                let rolls_back = match aftermath {
                    Aftermath::RolledBack => Some(true),
                    Aftermath::RollbackFails(_) | Aftermath::RollbackLoses(_) => Some(false),
                    _ => None,
                };
                (Verdict::Fails, rolls_back, stop.refused.first().is_some_and(|need| is_known(&need.permission)))
            }
        };
        let finding = wording::finding(&upgrade, &outcome, "apply this change").filter(|_| !is_known);
        Simulated { account: identity.account.clone(), verdict, rolls_back, finding }
    };
    upgraders(old).map(simulate).collect()
}

/// What goes wrong when the values change. `action` continues "cannot ...", and is only worded for a finding.
pub fn to_new_values(old: &ReleaseAnalysis, new: &ReleaseAnalysis, action: impl Fn() -> String) -> Vec<Finding> {
    if has_same_outline(old, new) {
        return Vec::new();
    }
    // Nobody expects an updater to switch itself off, and one that fails anyway has a finding already.
    let is_sound = |account: &Account| {
        upgraders(new).any(|(identity, _)| identity.account == *account)
            && [old, new].iter().all(|analysis| always_lacks(analysis, account).is_empty())
    };
    let simulate = |(identity, run): (&Identity, &HelmRun)| {
        let upgrade = Upgrade { old, new, account: &identity.account, run, is_new_version: false };
        let outcome = Some(upgrade.simulate()).filter(|outcome| !matches!(outcome, Outcome::Works))?;
        let finding = wording::finding(&upgrade, &outcome, &action()).filter(|_| is_sound(&identity.account))?;
        let severity = finding.severity.min(Severity::Medium);
        Some(finding.rated(severity).distinct_by("values"))
    };
    upgraders(old).filter_map(simulate).collect()
}

/// Each account that upgrades this release, with each of its commands that does.
pub fn upgraders(analysis: &ReleaseAnalysis) -> impl Iterator<Item = (&Identity, &HelmRun)> {
    let runs = analysis.accounts.values().flat_map(|identity| identity.helm_runs().map(move |run| (identity, run)));
    runs.filter(|(_, run)| run.is_on_this_release && run.operation == Operation::Upgrade && !run.dry_run)
}

/// The permissions that Helm lacks even for an upgrade that changes nothing but labels.
fn always_lacks<'a>(analysis: &'a ReleaseAnalysis, account: &Account) -> HashSet<&'a Permission> {
    let Some(identity) = analysis.accounts.get(account) else { return HashSet::new() };
    let askers = identity.helm_runs().map(|run| &run.asker).collect_vec();
    let unmet = identity.usages.iter().flat_map(|usage| identity.unmet(usage));
    unmet.filter(|(need, _)| askers.contains(&&need.asker)).map(|(need, _)| &need.permission).collect()
}

/// With the same objects and the same RBAC, an upgrade asks for nothing that `missing-permission` has not checked.
fn has_same_outline(old: &ReleaseAnalysis, new: &ReleaseAnalysis) -> bool {
    let (old, new) = (&old.release.objects, &new.release.objects);
    old.len() == new.len()
        && old
            .iter()
            .zip(new)
            .all(|(a, b)| a.id == b.id && a.hook == b.hook && (!Policy::is_rbac(a) || a.body() == b.body()))
}
