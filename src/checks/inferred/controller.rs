//! An account that runs a long-lived program, seen through what the chart grants it.

use std::cell::OnceCell;
use std::collections::BTreeSet;

use itertools::Itertools;

use super::settings::{self, Settings};
use crate::analysis::{Completeness, Identity, ReleaseAnalysis, Usage};
use crate::checks::missing;
use crate::finding::detail::{Inferred, Sign};
use crate::finding::{Cause, Finding, Mitigation, RequestKind, RuleId};
use crate::manifest::{Location, Workload};
use crate::needs::scope::{self, WatchNamespace};
use crate::rbac::{Grant, Permission};

pub(super) struct Controller<'a> {
    pub analysis: &'a ReleaseAnalysis,
    pub identity: &'a Identity,
    /// Never empty.
    pub workloads: Vec<&'a Workload>,
    settings: OnceCell<Settings>,
    settings_in_cluster: OnceCell<BTreeSet<String>>,
}

impl<'a> Controller<'a> {
    /// Leaves out the accounts whose needs are all known, since nothing is left to infer there.
    pub fn all_in(analysis: &'a ReleaseAnalysis) -> Vec<Self> {
        let open = analysis.accounts.values().filter(|identity| identity.completeness() != Completeness::Complete);
        let controller = |identity: &'a Identity| {
            let workloads = identity.usages.iter().filter_map(unknown_program).collect_vec();
            (!workloads.is_empty()).then(|| Self {
                analysis,
                identity,
                workloads,
                settings: OnceCell::new(),
                settings_in_cluster: OnceCell::new(),
            })
        };
        open.filter_map(controller).collect()
    }

    pub fn settings(&self) -> &Settings {
        self.settings.get_or_init(|| Settings::of(&self.workloads, &self.analysis.release))
    }

    /// Whether the two programs are told the same, but for where to work.
    pub fn is_set_up_like(&self, other: &Controller) -> bool {
        self.settings() == other.settings() && self.settings_in_cluster() == other.settings_in_cluster()
    }

    fn settings_in_cluster(&self) -> &BTreeSet<String> {
        self.settings_in_cluster.get_or_init(|| settings::in_cluster(&self.analysis.release))
    }

    /// What the release gives the account, beyond what every account has.
    pub fn grants(&self) -> impl Iterator<Item = &'a Grant> + use<'a> {
        self.identity.grants.iter().filter(|grant| grant.is_from_release())
    }

    /// A grant that allows this in some namespace, for some name. The widest scope comes first.
    pub fn grant_for(&self, verb: &str, group: &str, resource: &str) -> Option<&'a Grant> {
        let permission = Permission::new(verb, group, resource);
        self.identity.grants.iter().filter(|it| it.rule().reaches(&permission)).min_by_key(|it| it.namespace())
    }

    /// The grant by which the account watches a kind whose status it also writes.
    pub fn reconciles(&self, group: &str, plural: &str) -> Option<&'a Grant> {
        let resource = self.analysis.release.catalog.of_plural(group, plural);
        let has_status = resource.is_none_or(|it| !it.is_defined() || it.subresources.iter().any(|it| it == "status"));
        let status = if has_status { format!("{plural}/status") } else { plural.to_owned() };
        let writes = ["update", "patch"].iter().any(|verb| self.grant_for(verb, group, &status).is_some());
        self.grant_for("watch", group, plural).filter(|_| writes)
    }

    pub fn watch_namespaces(&self) -> Vec<(&'a Workload, WatchNamespace)> {
        let release = &self.analysis.release;
        let of_workload =
            |&workload| scope::watch_namespaces(workload, release).into_iter().map(move |it| (workload, it));
        self.workloads.iter().flat_map(of_workload).unique_by(|(_, it)| it.name.clone()).collect()
    }

    /// Where the account should hold namespaced permissions, if it is not to hold them cluster-wide.
    pub fn namespaces(&self) -> Vec<String> {
        let watched = self.watch_namespaces().into_iter().map(|(_, it)| it.name).collect_vec();
        if watched.is_empty() { vec![self.identity.account.namespace.clone()] } else { watched }
    }

    /// None if better evidence speaks of each of the resources already.
    pub fn finding(&self, sign: Sign, location: Location, lacked: Vec<Permission>) -> Option<Finding> {
        // Source cannot tell a mode that needs a call from one that does not, and a comparison of modes can.
        let compares_modes = matches!(sign, Sign::ConfinedBy(_) | Sign::CrdReadInOtherMode);
        let is_known = |lacked: &Permission| {
            let better = self.identity.needs().filter(|need| !compares_modes || need.source_strength().is_none());
            let mut known = better.map(|need| &need.permission);
            known.any(|it| {
                (&it.api_group, &it.resource) == (&lacked.api_group, &lacked.resource)
                    && (it.namespace.is_none() || it.namespace == lacked.namespace)
            })
        };
        let lacked: BTreeSet<Permission> = lacked.into_iter().filter(|it| !is_known(it)).collect();
        let (account, workload) = (&self.identity.account, &self.workloads[0].object);
        let kinds = lacked.iter().map(|it| RequestKind::of(it, Some(account), &self.analysis.release.namespace));
        let finding =
            Finding::new(RuleId::MissingPermission, location, Inferred { workload: workload.id.clone(), sign })
                .on(workload)
                .of(account)
                .because(Cause::Requests(kinds.collect()))
                .mitigated_by([Mitigation::Inferred])
                .mitigated_by(missing::supplied_elsewhere(self.analysis, account, &lacked.iter().collect_vec()));
        (!lacked.is_empty()).then(|| finding.about(lacked))
    }
}

/// The usage's workload, if it keeps running and we do not know all that it asks for.
fn unknown_program(usage: &Usage) -> Option<&Workload> {
    let keeps_running = |it: &&Workload| it.object.hook.is_none() && !it.object.id.kind.ends_with("Job");
    usage.workload.as_ref().filter(keeps_running).filter(|_| !usage.gaps.is_empty())
}
