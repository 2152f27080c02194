//! Steps through one `helm upgrade`, with the grants that the account has at each step.

use std::cell::OnceCell;
use std::collections::{BTreeMap, HashSet};
use std::sync::Arc;

use itertools::Itertools;
use serde_json::Value;

use crate::analysis::{HookPhase, ReleaseAnalysis};
use crate::manifest::{Object, ObjectRef};
use crate::needs::helm::{Drift, Effect, HelmRun, Phase, Planner, Step};
use crate::needs::{Need, Purpose, Refusal};
use crate::rbac::{Account, Grants, Permission, Policy};

/// One account's upgrade of its release from one render to another.
#[derive(Clone, Copy)]
pub struct Upgrade<'a> {
    pub old: &'a ReleaseAnalysis,
    pub new: &'a ReleaseAnalysis,
    pub account: &'a Account,
    /// The command of the old revision, which is the one that is running.
    pub run: &'a HelmRun,
    /// A new chart version changes each object that is labelled with it, even if the version is not raised yet.
    pub is_new_version: bool,
}

pub enum Outcome {
    Works,
    /// Helm exits 0, and leaves objects that it should have deleted.
    Orphans(Vec<Orphan>),
    Fails(Stop, Aftermath),
}

pub struct Orphan {
    pub object: Arc<Object>,
    pub refused: Vec<Need>,
    /// The role or binding whose change took the permission away, if the account had it at the start.
    pub lost_with: Option<Effect>,
}

/// Why a command failed.
pub struct Stop {
    pub phase: Phase,
    pub refused: Vec<Need>,
    /// As in [`Orphan`].
    pub lost_with: Option<Effect>,
    /// A binding whose `roleRef` changes, which the API server refuses whoever asks.
    pub rebound: Option<Arc<Object>>,
}

pub enum Aftermath {
    Untouched,
    /// The objects are applied, but the record cannot say so.
    Pending,
    HalfApplied,
    RolledBack,
    RollbackFails(Stop),
    /// Helm 3 cannot roll back to an object that still exists and that the failed revision has dropped.
    RollbackLoses(ObjectRef),
}

impl Upgrade<'_> {
    pub fn simulate(&self) -> Outcome {
        self.simulate_granting(&|_| false)
    }

    /// The outcome if the account had, on top of its grants, each need that `is_granted` picks.
    pub fn simulate_granting(&self, is_granted: &dyn Fn(&Need) -> bool) -> Outcome {
        let planner = Planner { run: self.run, everything_changes: false };
        let (old, new) = (self.old.revision(), self.new.revision());
        let mut cluster = Cluster::before(self, is_granted);
        let drift = |object: &Object| old.twin_of(object).map_or(Drift::Absent, |twin| self.drift(twin, object));
        let Some(stop) = cluster.perform(planner.upgrade_over(old, new, &drift)) else { return cluster.success() };
        let aftermath = match stop.phase {
            Phase::Preflight => Aftermath::Untouched,
            Phase::Record => Aftermath::Pending,
            _ => self.recover(&planner, &mut cluster),
        };
        Outcome::Fails(stop, aftermath)
    }

    fn recover(&self, planner: &Planner, cluster: &mut Cluster) -> Aftermath {
        if !self.run.atomic {
            return Aftermath::HalfApplied;
        }
        // Helm gives up before the rollback if it cannot clean up.
        if let Some(stop) = cluster.perform(planner.clean_up(&cluster.created)) {
            return Aftermath::RollbackFails(stop);
        }
        let failed = self.new.revision();
        let is_lost =
            |object: &&Arc<Object>| failed.twin_of(object).is_none() && cluster.objects.contains_key(&object.id);
        if let Some(object) = self.old.revision().manifest().into_iter().find(is_lost).filter(|_| self.run.major < 4) {
            return Aftermath::RollbackLoses(object.id.clone());
        }
        let drift = |object: &Object| match cluster.objects.get(&object.id) {
            None => Drift::Absent,
            Some(live) if !std::ptr::eq(&**live, object) => self.drift(live, object),
            Some(_) if failed.twin_of(object).is_some_and(|twin| has_more_fields(twin.body(), object.body())) => {
                Drift::Nominal
            }
            Some(_) => Drift::Same,
        };
        let steps = planner.rollback_over(failed, self.old.revision(), &drift);
        cluster.perform(steps).map_or(Aftermath::RolledBack, Aftermath::RollbackFails)
    }

    fn drift(&self, live: &Object, wanted: &Object) -> Drift {
        let is_versioned = self.is_new_version && wanted.labels().get("helm.sh/chart").is_some();
        if is_versioned || live.body() != wanted.body() { Drift::Differs } else { Drift::Same }
    }
}

/// The permissions that Helm lacks even for an upgrade that changes nothing but labels.
pub fn always_lacks<'a>(analysis: &'a ReleaseAnalysis, account: &Account) -> HashSet<&'a Permission> {
    let Some(identity) = analysis.accounts.get(account) else { return HashSet::new() };
    let askers = identity.helm_runs().map(|run| &run.asker).collect_vec();
    let unmet = identity.usages.iter().flat_map(|usage| identity.unmet(usage));
    unmet.filter(|(need, _)| askers.contains(&&need.asker)).map(|(need, _)| &need.permission).collect()
}

fn has_more_fields(this: &Value, other: &Value) -> bool {
    match this {
        Value::Object(fields) => {
            fields.iter().any(|(key, value)| other.get(key).is_none_or(|same| has_more_fields(value, same)))
        }
        _ => false,
    }
}

/// Whether two objects of one name are bindings to different roles.
pub fn changes_role(old: &Object, new: &Object) -> bool {
    let differs = |field| old.body()["roleRef"][field] != new.body()["roleRef"][field];
    Policy::is_rbac(new) && new.hook.is_none() && (differs("kind") || differs("name"))
}

/// The release's objects as Helm works through them.
struct Cluster<'a> {
    upgrade: &'a Upgrade<'a>,
    is_granted: &'a dyn Fn(&Need) -> bool,
    objects: BTreeMap<ObjectRef, Arc<Object>>,
    grants: OnceCell<Grants>,
    /// Each change to a role or binding, with the grants from before it.
    history: Vec<(Grants, Effect)>,
    created: Vec<Arc<Object>>,
    orphans: Vec<Orphan>,
}

impl<'a> Cluster<'a> {
    fn before(upgrade: &'a Upgrade, is_granted: &'a dyn Fn(&Need) -> bool) -> Self {
        let standing = upgrade.old.release.objects.iter().filter(|object| HookPhase::Steady.has(object));
        let objects = standing.map(|object| (object.id.clone(), object.clone())).collect();
        let (grants, history, created, orphans) = Default::default();
        Self { upgrade, is_granted, objects, grants, history, created, orphans }
    }

    fn grants(&self) -> &Grants {
        let objects = self.objects.values().chain(&self.upgrade.new.release.cluster);
        self.grants.get_or_init(|| Policy::new(objects).grants(self.upgrade.account))
    }

    /// Runs the steps until Helm gives up.
    fn perform(&mut self, steps: Vec<Step>) -> Option<Stop> {
        let mut stop: Option<Stop> = None;
        for Step { phase, needs, effect } in steps {
            if stop.as_ref().is_some_and(|stop| stop.phase != phase) {
                break;
            }
            let live = effect.as_ref().and_then(|effect| self.objects.get(&effect.object().id)).cloned();
            if phase == Phase::Remove && live.is_none() {
                continue;
            }
            let is_refused = |need: &Need| {
                need.refusal != Refusal::Tolerated && !need.is_met(self.grants()) && !(self.is_granted)(need)
            };
            let refused: Vec<Need> = needs.into_iter().filter(is_refused).collect();
            let can_read = !refused.iter().any(|need| need.purpose == Purpose::Apply && need.permission.verb == "get");
            let applied = effect.as_ref().map(Effect::object).filter(|_| phase == Phase::Apply && can_read);
            self.created.extend(applied.filter(|_| live.is_none()).cloned());
            let rebound = applied.filter(|new| live.as_ref().is_some_and(|old| changes_role(old, new))).cloned();
            if refused.is_empty() && rebound.is_none() {
                effect.into_iter().for_each(|effect| self.apply(effect));
                continue;
            }
            let lost_with = refused.first().and_then(|need| self.lost_with(need));
            if let Some(object) = live.clone().filter(|_| refused.first().is_some_and(|n| n.refusal == Refusal::Silent))
            {
                self.orphans.push(Orphan { object, refused, lost_with });
                continue;
            }
            // Helm collects the errors of patches and deletes, and fails once it has tried them all.
            let carries_on = (applied.is_some() && live.is_some()) || matches!(phase, Phase::Remove | Phase::CleanUp);
            stop.get_or_insert(Stop { phase, refused: Vec::new(), lost_with, rebound }).refused.extend(refused);
            if !carries_on {
                break;
            }
        }
        stop
    }

    fn apply(&mut self, effect: Effect) {
        let object = effect.object();
        let before = Policy::is_rbac(object).then(|| self.grants().clone());
        let keeps_grants = match &effect {
            Effect::Apply(_) => {
                self.objects.insert(object.id.clone(), object.clone()).is_some_and(|old| grants_alike(&old, object))
            }
            Effect::Delete(_) => self.objects.remove(&object.id).is_none(),
        };
        if let Some(before) = before.filter(|_| !keeps_grants) {
            self.grants.take();
            self.history.push((before, effect));
        }
    }

    fn lost_with(&self, need: &Need) -> Option<Effect> {
        self.history.iter().rfind(|(before, _)| need.is_met(before)).map(|(_, effect)| effect.clone())
    }

    fn success(self) -> Outcome {
        let is_deleted = |namespace: &String| {
            let id = ObjectRef { kind: "Namespace".to_owned(), namespace: None, name: namespace.clone() };
            self.upgrade.old.release.objects.iter().any(|object| object.id == id) && !self.objects.contains_key(&id)
        };
        let mut orphans = self.orphans;
        orphans.retain(|orphan| !orphan.object.id.namespace.as_ref().is_some_and(is_deleted));
        if orphans.is_empty() { Outcome::Works } else { Outcome::Orphans(orphans) }
    }
}

/// Whether swapping one role or binding for the other leaves every grant as it is.
fn grants_alike(old: &Object, new: &Object) -> bool {
    // A ClusterRole's labels decide what aggregates it.
    (old.id.kind != "ClusterRole" || old.labels() == new.labels())
        && ["rules", "aggregationRule", "subjects", "roleRef"].iter().all(|key| old.body()[key] == new.body()[key])
}
