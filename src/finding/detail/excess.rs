//! The details of grants that are dangerous or unused.

use std::collections::BTreeSet;

use crate::analysis::escalation::{Move, Place};
use crate::finding::risks::{CloudIdentity, Risk};
use crate::rbac::{Grant, Permission};

#[derive(Clone, Debug)]
pub enum Excess {
    /// Every verb on every resource.
    Everything,
    /// A binding to `cluster-admin`, `admin`, `edit`, or a role of the cluster's that has everything.
    BuiltInRole(String),
    /// `risks` has the worst first.
    Wildcard {
        grant: Grant,
        risks: Vec<&'static Risk>,
    },
    Risk(&'static Risk),
    /// Any grant to a subject that many callers share.
    SharedIdentity(Grant),
    /// A rule that is aggregated into `view`, `edit` or `admin`. With no risk, it is a write in `view`.
    AggregatedRule(Option<&'static Risk>),
    /// A harmless role that is aggregated.
    AggregatedRole,
    CloudIdentity(&'static CloudIdentity),
    Route {
        moves: Vec<Move>,
        end: Place,
        gain: Option<Power>,
    },
    /// A rule for whole resources that the Go source never touches.
    Uncalled,
    Unused {
        grant: Grant,
        unused: BTreeSet<Permission>,
        /// Used, but in fewer namespaces, for fewer names, or for less than a wildcard gives.
        wider: BTreeSet<Permission>,
        /// What would do instead of the whole grant.
        enough: BTreeSet<Permission>,
        /// How many variants have the account.
        variants: usize,
    },
}

/// What makes an account worth taking.
#[derive(Clone, Debug)]
pub enum Power {
    /// A risk, with the namespace in which the account has it.
    Risk(&'static Risk, Option<String>),
    Cloud(&'static CloudIdentity),
}
