//! The details of an upgrade that an account runs on its own release.

use std::collections::BTreeSet;

use crate::manifest::ObjectRef;
use crate::needs::Need;
use crate::needs::helm::Effect;
use crate::rbac::Permission;

/// `lost_with` is the change of a role or binding that took the permission away during the upgrade.
#[derive(Clone, Debug)]
pub enum Upgrade {
    /// `first` is the first request that is refused.
    Blocked {
        change: Change,
        first: Box<Need>,
        lost_with: Option<Effect>,
        recovery: Recovery,
        way_out: WayOut,
    },
    /// The `roleRef` of a binding changes.
    Rebound {
        change: Change,
        recovery: Recovery,
    },
    Orphans {
        change: Change,
        objects: Vec<ObjectRef>,
        lost_with: Option<Effect>,
    },
    /// `has_wait_flag` is false where the command waits only for hooks.
    Helm4 {
        asker: String,
        has_wait_flag: bool,
    },
}

#[derive(Clone, Debug)]
pub enum Change {
    Chart,
    /// The settings that only the old values have, and those that only the new ones have.
    Values {
        from: Vec<String>,
        to: Vec<String>,
    },
}

/// What becomes of the release after the failure.
#[derive(Clone, Debug)]
pub enum Recovery {
    Untouched,
    /// The objects are applied, but the record cannot say so.
    Pending,
    HalfApplied,
    RolledBack,
    RollbackFails {
        is_in_clean_up: bool,
        refused: BTreeSet<Permission>,
    },
    /// Helm 3 cannot roll back to an object that still exists and that the failed revision has dropped.
    RollbackLoses(ObjectRef),
}

#[derive(Clone, Copy, Debug)]
pub enum WayOut {
    /// The new revision lacks the permission too.
    GrantInChart,
    KeepOldGrant,
    AdminOnly,
    /// It works if the new rules come one release earlier.
    ShipRulesFirst,
}
