//! Each Helm operation as ordered steps: what it asks for, and what then changes in the cluster.

use std::sync::Arc;

use itertools::Itertools;

use super::early_bindings::require_bind;
use super::{HelmRun, Operation, Wait, install_rank, records, waiting};
use crate::manifest::{Event, Known, Lookup, Object, Release};
use crate::needs::granting::needs_to_write;
use crate::needs::write_checks::Write;
use crate::needs::{Need, Purpose, Refusal};
use crate::rbac::{Permission, Policy};

const REMOVE_PURPOSE: &str = "to remove the chart's objects";

/// One render of the chart, with its roles.
#[derive(Clone, Copy)]
pub struct Revision<'a> {
    pub release: &'a Release,
    pub policy: &'a Policy,
}

impl<'a> Revision<'a> {
    /// The objects that Helm manages, in the order in which it applies them.
    pub fn manifest(&self) -> Vec<&'a Arc<Object>> {
        let managed = self.release.in_order.iter().filter(|object| is_managed(object));
        managed.sorted_by_key(|&object| install_rank(object)).collect()
    }

    /// The object of the same name that Helm manages here.
    pub fn twin_of(&self, object: &Object) -> Option<&'a Arc<Object>> {
        let objects = &self.release.objects;
        let same_id = objects[objects.partition_point(|other| other.id < object.id)..].iter();
        same_id.take_while(|other| other.id == object.id).find(|other| is_managed(other))
    }
}

fn is_managed(object: &Object) -> bool {
    object.hook.is_none() && !object.is_from_crds_folder()
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Phase {
    /// Before Helm writes anything, so a failure leaves nothing to roll back.
    Preflight,
    Hook,
    Apply,
    Remove,
    Wait,
    Record,
    CleanUp,
}

#[derive(Clone, Debug)]
pub enum Effect {
    Apply(Arc<Object>),
    Delete(Arc<Object>),
}

impl Effect {
    pub fn object(&self) -> &Arc<Object> {
        let (Self::Apply(object) | Self::Delete(object)) = self;
        object
    }
}

#[derive(Debug)]
pub struct Step {
    pub phase: Phase,
    pub needs: Vec<Need>,
    /// What happens if the needs are met.
    pub effect: Option<Effect>,
}

impl Step {
    pub(super) fn new(phase: Phase, needs: Vec<Need>, effect: Option<Effect>) -> Self {
        Self { phase, needs, effect }
    }
}

/// How the cluster's copy of an object differs from the one that Helm is about to apply.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Drift {
    Same,
    /// The copy is right, but Helm's record has fields to remove, so it sends a patch that changes nothing.
    Nominal,
    Differs,
    Absent,
}

pub struct Planner<'a> {
    pub run: &'a HelmRun,
    /// Take every object as changed, as a new chart version's labels make it.
    pub everything_changes: bool,
}

impl Planner<'_> {
    pub fn install(&self, new: Revision) -> Vec<Step> {
        let mut steps = vec![self.preflight(Operation::Install, None, new)];
        if self.run.dry_run {
            return steps;
        }
        let crds =
            new.release.objects.iter().filter(|object| object.is_from_crds_folder() && !self.run.has("--skip-crds"));
        steps.extend(crds.map(|crd| Step::new(Phase::Apply, self.install_crd(crd, new), None)));
        if self.run.has("--create-namespace") {
            steps.push(Step::new(Phase::Apply, self.create_namespace(&new.release.namespace), None));
        }
        steps.extend(self.change(Operation::Install, None, new, &|_| Drift::Absent));
        steps
    }

    pub fn upgrade(&self, old: Revision, new: Revision) -> Vec<Step> {
        self.upgrade_over(old, new, &|object| self.drift(old, object))
    }

    pub fn rollback(&self, current: Revision, target: Revision) -> Vec<Step> {
        self.rollback_over(current, target, &|object| self.drift(current, object))
    }

    /// A rollback to the same revision, less the steps that the upgrade before it had too.
    pub fn rollback_after_upgrade(&self, revision: Revision) -> Vec<Step> {
        // A role that is a hook may be there for the bindings of one and not of the other.
        if revision.release.objects.iter().any(|it| it.hook.is_some() && revision.policy.role(&it.id).is_some()) {
            return self.rollback(revision, revision);
        }
        let records = [records::opening, records::closing].map(|requests| requests(self.run, Operation::Rollback));
        let mut steps = vec![Step::new(Phase::Record, records.concat(), None)];
        steps.extend([Event::PreRollback, Event::PostRollback].into_iter().flat_map(|it| self.hooks(revision, it)));
        require_bind(steps, Some(revision), revision)
    }

    /// An upgrade, where `drift` says what the cluster holds.
    pub fn upgrade_over(&self, old: Revision, new: Revision, drift: &dyn Fn(&Object) -> Drift) -> Vec<Step> {
        let mut steps = vec![self.preflight(Operation::Upgrade, Some(old), new)];
        if !self.run.dry_run {
            steps.extend(self.change(Operation::Upgrade, Some(old), new, drift));
        }
        steps
    }

    /// A rollback, where `drift` says what the cluster holds.
    pub fn rollback_over(&self, current: Revision, target: Revision, drift: &dyn Fn(&Object) -> Drift) -> Vec<Step> {
        let mut steps = vec![Step::new(Phase::Preflight, records::opening(self.run, Operation::Rollback), None)];
        if !self.run.dry_run {
            steps.extend(self.change(Operation::Rollback, Some(current), target, drift));
        }
        steps
    }

    /// What `--cleanup-on-fail` does with the objects that a failed upgrade tried to create.
    pub fn clean_up(&self, created: &[Arc<Object>]) -> Vec<Step> {
        let delete = |object: &Arc<Object>| {
            let need = self.run.need_for(object, Permission::on("delete", object), "for --cleanup-on-fail");
            Step::new(Phase::CleanUp, vec![need], Some(Effect::Delete(object.clone())))
        };
        created.iter().filter(|_| self.run.has("--cleanup-on-fail")).map(delete).collect()
    }

    fn drift(&self, old: Revision, object: &Object) -> Drift {
        match old.twin_of(object) {
            None => Drift::Absent,
            Some(twin) if self.everything_changes || twin.body() != object.body() => Drift::Differs,
            Some(_) => Drift::Same,
        }
    }

    pub fn uninstall(&self, old: Revision) -> Vec<Step> {
        let mut steps = vec![Step::new(Phase::Preflight, records::opening(self.run, Operation::Uninstall), None)];
        if self.run.dry_run {
            return steps;
        }
        steps.extend(self.hooks(old, Event::PreDelete));
        // The uninstall after a failed atomic install does not wait.
        let wait = if self.run.operation == Operation::Uninstall { self.run.wait() } else { Wait::HooksOnly };
        for object in old.manifest().into_iter().rev().filter(|object| !object.is_kept()) {
            let mut needs = vec![self.run.need_for(object, Permission::on("delete", object), REMOVE_PURPOSE)];
            if self.run.checks_owner_before_delete() {
                let read = self.run.need_for(object, Permission::on("get", object), REMOVE_PURPOSE);
                needs.push(Need { refusal: Refusal::Silent, ..read });
            }
            needs.extend(waiting::until_gone(self.run, object, wait, REMOVE_PURPOSE));
            steps.push(Step::new(Phase::Remove, needs, Some(Effect::Delete(object.clone()))));
        }
        steps.extend(self.hooks(old, Event::PostDelete));
        steps.push(Step::new(Phase::Record, records::closing(self.run, Operation::Uninstall), None));
        require_bind(steps, Some(old), old)
    }

    pub fn test(&self, revision: Revision) -> Vec<Step> {
        let mut needs = records::all(self.run);
        let pods =
            super::hooks::in_order(&revision.release.objects, Event::Test).into_iter().filter(|o| o.is("", "Pod"));
        needs.extend(pods.filter(|_| self.run.has("--logs")).map(|pod| {
            let permission = Permission { resource: "pods/log".into(), ..Permission::on("get", pod) };
            self.run.need_for(pod, permission, "for --logs")
        }));
        let hooks = require_bind(self.hooks(revision, Event::Test), Some(revision), revision);
        [Step::new(Phase::Record, needs, None)].into_iter().chain(hooks).collect()
    }

    pub fn read(&self, revision: Revision) -> Vec<Step> {
        let mut needs = records::all(self.run);
        if self.run.asker == "helm status" && (self.run.major >= 4 || self.run.has("--show-resources")) {
            for object in revision.manifest() {
                let pods = Permission::new("list", "", "pods").within(object.id.namespace.as_deref());
                let reads = [Permission::on("get", object)]
                    .into_iter()
                    .chain((object.resource.group == "apps").then_some(pods));
                needs.extend(
                    reads.map(|read| self.run.need_for(object, read, "to show the release's objects").tolerated()),
                );
            }
        }
        vec![Step::new(Phase::Record, needs, None)]
    }

    fn preflight(&self, operation: Operation, old: Option<Revision>, new: Revision) -> Step {
        let mut needs = records::opening(self.run, operation);
        if !self.run.dry_run || self.run.flag("--dry-run") == Some("server") {
            let lookups = &new.release.lookups;
            let calls = if old.is_some() { &lookups.on_upgrade } else { &lookups.on_install };
            needs.extend(calls.iter().map(|call| self.lookup(call, new.release)));
        }
        let added = new.manifest().into_iter().filter(|object| old.is_none_or(|old| old.twin_of(object).is_none()));
        needs.extend(added.map(|object| self.run.need_for(object, Permission::on("get", object), Purpose::Apply)));
        Step::new(Phase::Preflight, needs, None)
    }

    fn lookup(&self, call: &Lookup, release: &Release) -> Need {
        let resource = release.catalog.of_kind(&call.api_version, &call.kind, !call.namespace.is_empty());
        let (namespace, name) =
            (Some(&*call.namespace).filter(|n| !n.is_empty()), Some(&*call.name).filter(|n| !n.is_empty()));
        let permission =
            Permission::new(if name.is_some() { "get" } else { "list" }, &resource.group, &resource.plural);
        let permission = permission.within(namespace.filter(|_| resource.namespaced)).named(name);
        let purpose = format!("for a `lookup` of {}, where a 403 aborts the render", call.kind);
        Need {
            guessed: resource.known == Known::Guessed,
            ..Need::new(permission, &self.run.asker, purpose, call.location.clone())
        }
    }

    fn change(
        &self,
        operation: Operation,
        old: Option<Revision>,
        new: Revision,
        drift: &dyn Fn(&Object) -> Drift,
    ) -> Vec<Step> {
        let [before, after] = match operation {
            Operation::Install => [Event::PreInstall, Event::PostInstall],
            Operation::Rollback => [Event::PreRollback, Event::PostRollback],
            _ => [Event::PreUpgrade, Event::PostUpgrade],
        };
        let mut steps = self.hooks(new, before);
        for object in new.manifest() {
            let mut needs = vec![self.run.need_for(object, Permission::on("get", object), Purpose::Apply)];
            needs.extend(match drift(object) {
                Drift::Absent => self.create(object, new, Purpose::Apply),
                drift => self.update(object, old.and_then(|old| old.twin_of(object)).unwrap_or(object), drift, new),
            });
            steps.push(Step::new(Phase::Apply, needs, Some(Effect::Apply(object.clone()))));
        }
        let dropped = old.iter().flat_map(Revision::manifest).filter(|object| new.twin_of(object).is_none());
        steps.extend(dropped.flat_map(|object| self.remove(object)));
        let waits = new.manifest().into_iter().flat_map(|object| waiting::until_ready(self.run, object));
        steps.push(Step::new(Phase::Wait, waits.collect(), None));
        steps.extend(self.hooks(new, after));
        steps.push(Step::new(Phase::Record, records::closing(self.run, operation), None));
        require_bind(steps, old, new)
    }

    /// A server-side create is a PATCH that is authorized twice, with the name. A POST carries no name.
    pub(super) fn create(&self, object: &Arc<Object>, revision: Revision, purpose: impl Into<Purpose>) -> Vec<Need> {
        let purpose = purpose.into();
        let named = self.run.is_server_side();
        let requests = match named {
            true => vec![Permission::on("patch", object), Permission::on("create", object)],
            false => vec![Permission::on_kind_of("create", object)],
        };
        let needs = requests.into_iter().map(|permission| self.run.need_for(object, permission, &purpose));
        let write = Write { object, previous: None, release: revision.release, asker: &self.run.asker };
        needs.chain(needs_to_write(object, revision.policy, &self.run.asker, named)).chain(write.needs()).collect()
    }

    fn update(&self, new: &Object, old: &Object, drift: Drift, revision: Revision) -> Vec<Need> {
        let changed = drift == Drift::Differs || self.run.replaces();
        let is_custom = new.resource.known != Known::Served;
        let always_patched = self.run.is_server_side() || is_custom || new.body().get("stringData").is_some();
        let verb = if self.run.replaces() { "update" } else { "patch" };
        let write = (changed || always_patched || drift == Drift::Nominal)
            .then(|| self.run.need_for(new, Permission::on(verb, new), Purpose::Apply));
        let granting = if changed { needs_to_write(new, revision.policy, &self.run.asker, true) } else { Vec::new() };
        let checked = Write { object: new, previous: Some(old), release: revision.release, asker: &self.run.asker };
        let checks = if write.is_some() { checked.needs() } else { Vec::new() };
        write.into_iter().chain(granting).chain(checks).collect()
    }

    /// Helm skips, with no error, an object that it cannot read. Helm 3 does the same when it cannot delete.
    fn remove(&self, object: &Arc<Object>) -> Option<Step> {
        let need =
            |verb, refusal| Need { refusal, ..self.run.need_for(object, Permission::on(verb, object), REMOVE_PURPOSE) };
        let refused_delete = if self.run.major < 4 { Refusal::Silent } else { Refusal::Fails };
        let needs = vec![need("get", Refusal::Silent), need("delete", refused_delete)];
        (!object.is_kept()).then(|| Step::new(Phase::Remove, needs, Some(Effect::Delete(object.clone()))))
    }

    fn install_crd(&self, crd: &Arc<Object>, revision: Revision) -> Vec<Need> {
        const PURPOSE: &str = "to install the crds/ folder";
        let mut needs = self.create(crd, revision, PURPOSE);
        let wait = if self.run.has_legacy_waiter() { Wait::Legacy } else { self.run.wait() };
        needs.extend(waiting::until_gone(self.run, crd, wait, PURPOSE));
        needs
    }

    fn create_namespace(&self, name: &str) -> Vec<Need> {
        let create = Permission::new("create", "", "namespaces");
        let pinned = ["patch", "create"].map(|verb| create.with_verb(verb).named(Some(name)));
        let requests = if self.run.is_server_side() { pinned.into() } else { vec![create] };
        requests.into_iter().map(|permission| self.run.need(permission, "for --create-namespace")).collect()
    }
}
