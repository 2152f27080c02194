//! An account, and each use that is made of it.

use std::sync::{Arc, OnceLock};

use itertools::Itertools;
use serde::Serialize;

use super::HookPhase;
use crate::manifest::{Json, Object, Release, Workload};
use crate::needs::go::MatchedProgram;
use crate::needs::helm::HelmRun;
use crate::needs::{Derived, Gap, Need, Refusal};
use crate::rbac::{Account, Grants};

/// How much of an account's needs we know, from most to least.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Completeness {
    Complete,
    Partial,
    Unknown,
}

impl Completeness {
    pub fn name(self) -> &'static str {
        match self {
            Self::Complete => "complete",
            Self::Partial => "partial",
            Self::Unknown => "unknown",
        }
    }
}

#[derive(Debug)]
pub struct Usage {
    /// None for what the config or a log says of the account.
    pub workload: Option<Workload>,
    pub needs: Vec<Need>,
    pub gaps: Vec<Gap>,
    pub helm_runs: Vec<HelmRun>,
    /// The pod calls the API, but gets no token.
    pub lacks_token: bool,
    /// What [`Identity::unmet`] found, as indices of needs and moments. Many checks ask.
    pub(super) unmet: OnceLock<Vec<(usize, usize)>>,
}

impl Usage {
    pub(super) fn new(workload: Option<Workload>, derived: Derived, helm_runs: Vec<HelmRun>) -> Self {
        let (needs, gaps) =
            (derived.needs.into_iter().sorted().dedup().collect(), derived.gaps.into_iter().unique().collect());
        Self { workload, needs, gaps, helm_runs, lacks_token: false, unmet: OnceLock::new() }
    }

    /// Each time at which this runs.
    pub fn phases(&self) -> Vec<HookPhase<'_>> {
        self.workload.as_ref().map_or(vec![HookPhase::Any], |workload| HookPhase::all_of(&workload.object))
    }
}

#[derive(Debug)]
pub struct Identity {
    pub account: Account,
    /// The ServiceAccount, if the release or the cluster has it.
    pub object: Option<Arc<Object>>,
    pub usages: Vec<Usage>,
    pub grants: Grants,
    pub(super) declared_complete: bool,
}

impl Identity {
    pub fn needs(&self) -> impl Iterator<Item = &Need> {
        self.usages.iter().flat_map(|usage| &usage.needs)
    }

    pub fn gaps(&self) -> impl Iterator<Item = &Gap> {
        self.usages.iter().flat_map(|usage| &usage.gaps).filter(|_| !self.declared_complete)
    }

    /// The Go programs that were read for the account's containers.
    pub fn programs(&self) -> impl Iterator<Item = &MatchedProgram> {
        self.usages.iter().flat_map(|usage| &usage.gaps).filter_map(|gap| gap.program.as_deref())
    }

    /// What is unknown, beyond the fact that source never shows everything.
    pub fn gaps_beside_source(&self) -> impl Iterator<Item = &Gap> {
        self.gaps().filter(|gap| gap.program.is_none())
    }

    pub fn workloads(&self) -> impl Iterator<Item = &Workload> {
        self.usages.iter().filter_map(|usage| usage.workload.as_ref())
    }

    pub fn helm_runs(&self) -> impl Iterator<Item = &HelmRun> {
        self.usages.iter().flat_map(|usage| &usage.helm_runs)
    }

    pub fn completeness(&self) -> Completeness {
        let has_gaps = self.gaps().next().is_some();
        // Declared needs of an account that no pod uses say nothing of its other callers.
        let is_accounted_for =
            self.declared_complete || self.workloads().next().is_some() || self.helm_runs().next().is_some();
        if !has_gaps && is_accounted_for {
            Completeness::Complete
        } else if self.needs().next().is_none() && self.gaps().all(|gap| gap.opaque) {
            Completeness::Unknown
        } else {
            Completeness::Partial
        }
    }

    /// The needs of one usage that end in a 403, each with the first moment at which it does.
    pub fn unmet<'a>(&self, usage: &'a Usage) -> Vec<(&'a Need, HookPhase<'a>)> {
        let phases = usage.phases();
        let unmet = usage.unmet.get_or_init(|| {
            let in_force = phases.iter().map(|phase| self.grants.given(|o| phase.has(o))).collect_vec();
            let needs = usage.needs.iter().enumerate().filter(|(_, need)| need.refusal != Refusal::Tolerated);
            needs.filter_map(|(at, need)| Some((at, in_force.iter().position(|held| !need.is_met(held))?))).collect()
        });
        unmet.iter().map(|&(need, phase)| (&usage.needs[need], phases[phase])).collect()
    }
}

/// The pod's setting overrides the account's. A token that the chart mounts by hand counts too.
pub(super) fn mounts_token(workload: &Workload, release: &Release) -> bool {
    const SETTING: &str = "/automountServiceAccountToken";
    let by_account = || release.get(&Account::of(workload).object_ref())?.body().flag(SETTING);
    let is_token = |volume: &serde_json::Value| {
        let secret =
            volume.text("/secret/secretName").and_then(|name| release.find("Secret", Some(workload.namespace()), name));
        volume.items("/projected/sources").iter().any(|source| source.get("serviceAccountToken").is_some())
            || secret.is_some_and(|secret| secret.body()["type"] == "kubernetes.io/service-account-token")
    };
    let mut mounts = workload.containers().flat_map(|(_, container)| container.items("/volumeMounts"));
    workload.spec().flag(SETTING).or_else(by_account).unwrap_or(true)
        || workload.spec().items("/volumes").iter().any(is_token)
        || mounts.any(|mount| {
            mount.text("/mountPath").is_some_and(|path| path.contains("secrets/kubernetes.io/serviceaccount"))
        })
}
