//! The steps of running the hooks of one event.

use std::sync::Arc;

use itertools::Itertools;

use super::plan::{Effect, Phase, Planner, Revision, Step};
use super::{Wait, install_rank, waiting};
use crate::manifest::{Event, Object};
use crate::needs::{Need, Refusal};
use crate::rbac::Permission;

/// The hooks of an event, in the order in which Helm runs them.
pub fn in_order(objects: &[Arc<Object>], event: Event) -> Vec<&Arc<Object>> {
    let hooks = objects.iter().filter(|object| object.hook.as_ref().is_some_and(|hook| hook.events.contains(&event)));
    hooks
        .sorted_by_key(|&object| (object.hook.as_ref().map(|hook| hook.weight), &object.id.name, install_rank(object)))
        .collect()
}

impl Planner<'_> {
    pub(super) fn hooks(&self, revision: Revision, event: Event) -> Vec<Step> {
        if self.run.has("--no-hooks") {
            return Vec::new();
        }
        let purpose = format!("to run a {event} hook");
        let (mut steps, mut afterwards) = (Vec::new(), Vec::new());
        for object in in_order(&revision.release.objects, event) {
            let Some(hook) = &object.hook else { continue };
            // Helm never deletes a CRD that is a hook.
            let deletable = object.id.kind != "CustomResourceDefinition";
            let deletion =
                || Step::new(Phase::Hook, self.delete_hook(object, &purpose), Some(Effect::Delete(object.clone())));
            steps.extend((deletable && hook.deleted_before_run).then(deletion));
            steps.push(Step::new(
                Phase::Hook,
                self.create(object, revision, &purpose),
                Some(Effect::Apply(object.clone())),
            ));
            let mut needs = self.await_hook(object, &purpose);
            if hook.deleted_on_failure {
                needs.extend(self.delete_hook(object, &purpose).into_iter().map(Need::tolerated));
            }
            if hook.prints_logs {
                let read = [Permission::new("list", "", "pods"), Permission::new("get", "", "pods/log")];
                let in_scope = read.map(|permission| permission.within(object.id.namespace.as_deref()));
                needs.extend(in_scope.map(|permission| self.run.need_for(object, permission, &purpose).tolerated()));
            }
            steps.push(Step::new(Phase::Hook, needs, None));
            afterwards.extend((deletable && hook.deleted_on_success).then(deletion));
        }
        steps.extend(afterwards.into_iter().rev());
        steps
    }

    fn delete_hook(&self, object: &Object, purpose: &str) -> Vec<Need> {
        let wait = if self.run.has_legacy_waiter() { Wait::Legacy } else { self.run.wait() };
        let mut needs = vec![self.run.need_for(object, Permission::on("delete", object), purpose)];
        needs.extend(waiting::until_gone(self.run, object, wait, purpose));
        needs
    }

    fn await_hook(&self, object: &Object, purpose: &str) -> Vec<Need> {
        if !self.run.has_legacy_waiter() {
            return waiting::watch_kind(self.run, object);
        }
        if !object.is("batch", "Job") && !object.is("", "Pod") {
            return Vec::new();
        }
        // These select the hook by name, so a pinned rule does.
        let read = |verb, refusal| Need { refusal, ..self.run.need_for(object, Permission::on(verb, object), purpose) };
        vec![read("list", Refusal::Stalls), read("watch", Refusal::Tolerated)]
    }
}
