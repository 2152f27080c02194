//! Where an intruder can be, and what lies one move further.

use std::collections::{BTreeMap, BTreeSet};

use itertools::Itertools;

use super::steps::{self, Leads, Step};
use crate::admission::Cluster;
use crate::admission::pod_security::{self, Level};
use crate::analysis::{ReleaseAnalysis, external_users, usage};
use crate::manifest::{Json, ObjectRef, Workload};
use crate::rbac::{Account, Permission};

const SYSTEM: &str = "kube-system";

/// The places between accounts keep the graph linear: a thousand accounts that can each become any other share one.
/// A namespace of None is all of them.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Place {
    Account(Account),
    AnyAccount(Option<String>),
    NewPods(Option<String>),
    RunningPods(Option<String>),
    TokenSecrets(Option<String>),
    Workload(ObjectRef),
    Node,
    ClusterAdmin,
}

#[derive(Debug)]
pub enum Way {
    /// By a grant of the account that it starts from.
    Step(Step),
    /// To one of several.
    Choice,
    Fact(Fact),
    /// By a fact, if the cluster lets it.
    Chance(Fact),
}

/// Something about the cluster that takes an intruder further without a grant.
#[derive(Clone, Debug)]
pub enum Fact {
    /// The network's pods in kube-system are privileged.
    SystemPodsArePrivileged,
    /// A node has the token of this workload, if it runs there.
    NodeHasToken(ObjectRef),
    IsClusterAdmin(Account),
    HasToken(ObjectRef),
    IsPrivileged(ObjectRef),
    MountsHostPath(ObjectRef, String),
    /// This namespace admits privileged pods.
    AdmitsPrivileged(String),
    /// This namespace has no known Pod Security level.
    MayAdmitPrivileged(String),
}

type ByNamespace<T> = BTreeMap<String, Vec<T>>;

/// What one render has in each namespace.
pub(super) struct World<'a> {
    analysis: &'a ReleaseAnalysis,
    cluster: Cluster<'a>,
    accounts: BTreeSet<Account>,
    workloads: ByNamespace<Workload>,
    /// Each with the name of its Secret.
    tokens: ByNamespace<(&'a str, Account)>,
}

fn within<'a, T>(all: &'a ByNamespace<T>, namespace: &Option<String>) -> Vec<&'a T> {
    match namespace {
        Some(namespace) => all.get(namespace).into_iter().flatten().collect(),
        None => all.values().flatten().collect(),
    }
}

impl<'a> World<'a> {
    pub fn of(analysis: &'a ReleaseAnalysis) -> Self {
        let bound = analysis.policy.bindings().flat_map(|binding| &binding.subjects).filter_map(|s| s.account());
        let workloads = analysis.release.all_objects().filter_map(Workload::of);
        let tokens = analysis.release.all_objects().filter_map(|o| Some((&*o.id.name, external_users::token_of(o)?)));
        Self {
            accounts: bound.chain(analysis.accounts.keys()).cloned().collect(),
            workloads: workloads.into_group_map_by(|it| it.namespace().to_owned()).into_iter().collect(),
            tokens: tokens.into_group_map_by(|(_, account)| account.namespace.clone()).into_iter().collect(),
            cluster: Cluster::new(&analysis.release, &analysis.policy, &analysis.external.admission),
            analysis,
        }
    }

    pub fn ways_from(&self, place: &Place) -> Vec<(Way, Place)> {
        let choice = |place| (Way::Choice, place);
        match place {
            Place::Account(account) => self.steps_of(account),
            Place::AnyAccount(namespace) => {
                let from_first = self.accounts.range(Account::new(namespace.as_deref().unwrap_or_default(), "")..);
                let there = from_first.take_while(|it| namespace.as_ref().is_none_or(|name| *name == it.namespace));
                there.cloned().map(Place::Account).map(choice).collect()
            }
            Place::NewPods(namespace) => {
                let breakout = self.breakout(namespace.as_deref().unwrap_or(SYSTEM)).map(|way| (way, Place::Node));
                [choice(Place::AnyAccount(namespace.clone()))].into_iter().chain(breakout).collect()
            }
            Place::RunningPods(namespace) => {
                let pods =
                    within(&self.workloads, namespace).into_iter().map(|it| Place::Workload(it.object.id.clone()));
                let system = namespace
                    .as_ref()
                    .is_none_or(|name| name == SYSTEM)
                    .then(|| (Way::Fact(Fact::SystemPodsArePrivileged), Place::Node));
                pods.map(choice).chain(system).collect()
            }
            Place::TokenSecrets(namespace) => {
                within(&self.tokens, namespace).into_iter().map(|(_, it)| choice(Place::Account(it.clone()))).collect()
            }
            Place::Workload(id) => self.inside(id),
            Place::Node => {
                let chance = |workload: &Workload| {
                    let fact = Fact::NodeHasToken(workload.object.id.clone());
                    (Way::Chance(fact), Place::Account(Account::of(workload)))
                };
                self.workloads.values().flatten().filter(|it| self.has_token(it)).map(chance).collect()
            }
            Place::ClusterAdmin => Vec::new(),
        }
    }

    fn steps_of(&self, account: &Account) -> Vec<(Way, Place)> {
        let grants = self.analysis.grants_of(account);
        if grants.covers(&Permission::new("*", "*", "*")) {
            return vec![(Way::Fact(Fact::IsClusterAdmin(account.clone())), Place::ClusterAdmin)];
        }
        let ways = |step: Step| self.ends_of(&step).into_iter().map(move |place| (Way::Step(step.clone()), place));
        steps::all(&grants, &self.analysis.release.catalog).into_iter().flat_map(ways).collect()
    }

    fn ends_of(&self, step: &Step) -> Vec<Place> {
        let (namespace, pins) = (step.namespace.clone(), step.pins());
        match (step.leads, pins.is_empty()) {
            (Leads::ClusterAdmin | Leads::OwnRole, _) => vec![Place::ClusterAdmin],
            (Leads::Node, _) => vec![Place::Node],
            (Leads::NewPods, _) => vec![Place::NewPods(namespace)],
            (Leads::RunningPods, true) => vec![Place::RunningPods(namespace)],
            (Leads::Accounts, true) => vec![Place::AnyAccount(namespace)],
            (Leads::TokenSecrets, true) => vec![Place::TokenSecrets(namespace)],
            (Leads::RunningPods, false) => {
                let workloads = within(&self.workloads, &namespace).into_iter().map(|workload| &workload.object.id);
                workloads.filter(|id| pins.iter().any(|pod| is_pod_of(pod, id))).cloned().map(Place::Workload).collect()
            }
            (Leads::Accounts, false) => match &namespace {
                Some(namespace) => pins.iter().map(|name| Place::Account(Account::new(namespace, name))).collect(),
                None => {
                    self.accounts.iter().filter(|it| pins.contains(&&*it.name)).cloned().map(Place::Account).collect()
                }
            },
            (Leads::TokenSecrets, false) => {
                let named = within(&self.tokens, &namespace).into_iter().filter(|(secret, _)| pins.contains(secret));
                named.map(|(_, account)| Place::Account(account.clone())).collect()
            }
        }
    }

    fn has_token(&self, workload: &Workload) -> bool {
        usage::mounts_token(workload, &self.analysis.release)
    }

    fn inside(&self, id: &ObjectRef) -> Vec<(Way, Place)> {
        let Some(workload) = self.analysis.release.get(id).and_then(Workload::of) else { return Vec::new() };
        let token = (self.has_token(&workload))
            .then(|| (Way::Fact(Fact::HasToken(id.clone())), Place::Account(Account::of(&workload))));
        let host = host_access(&workload).map(|fact| (Way::Fact(fact), Place::Node));
        token.into_iter().chain(host).collect()
    }

    /// How a pod of the intruder's making gets at its node, unless admission stops it.
    fn breakout(&self, namespace: &str) -> Option<Way> {
        // Clusters exempt kube-system from their default level.
        let demand = pod_security::demand(&self.cluster, namespace, "enforce")
            .filter(|it| it.is_labelled || namespace != SYSTEM);
        match demand.map(|demand| demand.standard.level) {
            Some(Level::Baseline | Level::Restricted) => None,
            None if namespace != SYSTEM => Some(Way::Chance(Fact::MayAdmitPrivileged(namespace.to_owned()))),
            _ => Some(Way::Fact(Fact::AdmitsPrivileged(namespace.to_owned()))),
        }
    }
}

/// Only a Pod and a StatefulSet have pods whose names a rule can know.
fn is_pod_of(pod: &str, workload: &ObjectRef) -> bool {
    match &*workload.kind {
        "StatefulSet" => {
            pod.rsplit_once('-').is_some_and(|(set, at)| set == workload.name && at.parse::<u32>().is_ok())
        }
        kind => kind == "Pod" && pod == workload.name,
    }
}

fn host_access(workload: &Workload) -> Option<Fact> {
    let mut containers = workload.containers();
    if containers.any(|(_, container)| container.flag("/securityContext/privileged") == Some(true)) {
        return Some(Fact::IsPrivileged(workload.object.id.clone()));
    }
    let path = workload.spec().items("/volumes").iter().find_map(|volume| volume.text("/hostPath/path"))?;
    Some(Fact::MountsHostPath(workload.object.id.clone(), path.to_owned()))
}
