//! Whether an account that runs Helm can take its own release from one revision to another.

pub mod helm4;
pub mod outcome;
mod simulate;

use serde::Serialize;

pub use outcome::Simulation;
pub use simulate::changes_role;

use crate::analysis::{Identity, ReleaseAnalysis};
use crate::finding::detail::Change;
use crate::needs::helm::{HelmRun, Operation};
use crate::rbac::{Account, Policy};
use simulate::{Aftermath, Outcome, Upgrade, always_lacks};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Verdict {
    Works,
    Orphans,
    Fails,
}

impl Simulation<'_> {
    pub fn account(&self) -> &Account {
        self.upgrade.account
    }

    pub fn verdict(&self) -> Verdict {
        match self.outcome {
            Outcome::Works => Verdict::Works,
            Outcome::Orphans(_) => Verdict::Orphans,
            Outcome::Fails(..) => Verdict::Fails,
        }
    }

    /// Whether Helm's own rollback succeeds, if it comes to one.
    pub fn rolls_back(&self) -> Option<bool> {
        match self.outcome {
            Outcome::Fails(_, Aftermath::RolledBack) => Some(true),
            Outcome::Fails(_, Aftermath::RollbackFails(_) | Aftermath::RollbackLoses(_)) => Some(false),
            _ => None,
        }
    }
}

/// Each upgrade that an account of `old` would run to get to the chart that rendered `new`.
pub fn to_new_chart<'a>(old: &'a ReleaseAnalysis, new: &'a ReleaseAnalysis) -> Vec<Simulation<'a>> {
    let simulate = |(identity, run): (&'a Identity, &'a HelmRun)| {
        let upgrade = Upgrade { old, new, account: &identity.account, run, is_new_version: true };
        Simulation { outcome: upgrade.simulate(), upgrade, change: Change::Chart }
    };
    upgraders(old).map(simulate).collect()
}

/// The upgrades that go wrong when the values change.
pub fn to_new_values<'a>(
    old: &'a ReleaseAnalysis,
    new: &'a ReleaseAnalysis,
    change: impl Fn() -> Change,
) -> Vec<Simulation<'a>> {
    if has_same_outline(old, new) {
        return Vec::new();
    }
    // Nobody expects an updater to switch itself off, and one that fails anyway has a finding already.
    let is_sound = |account: &Account| {
        upgraders(new).any(|(identity, _)| identity.account == *account)
            && [old, new].iter().all(|analysis| always_lacks(analysis, account).is_empty())
    };
    let simulate = |(identity, run): (&'a Identity, &'a HelmRun)| {
        let upgrade = Upgrade { old, new, account: &identity.account, run, is_new_version: false };
        let outcome = Some(upgrade.simulate()).filter(|outcome| !matches!(outcome, Outcome::Works))?;
        is_sound(&identity.account).then(|| Simulation { upgrade, outcome, change: change() })
    };
    upgraders(old).filter_map(simulate).collect()
}

/// Each account that upgrades this release, with each of its commands that does.
pub fn upgraders(analysis: &ReleaseAnalysis) -> impl Iterator<Item = (&Identity, &HelmRun)> {
    let runs = analysis.accounts.values().flat_map(|identity| identity.helm_runs().map(move |run| (identity, run)));
    runs.filter(|(_, run)| run.is_on_this_release && run.operation == Operation::Upgrade && !run.dry_run)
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
