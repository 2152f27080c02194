//! Which of a release's objects exist at the time when a pod runs.

use crate::manifest::{Event, Hook, Object, Owner};
use crate::needs::helm::install_rank;

#[derive(Clone, Copy, Debug)]
pub enum HookPhase<'a> {
    /// We do not know when, so everything counts.
    Any,
    /// Between Helm's operations.
    Steady,
    /// While Helm runs this hook for this event.
    Hook(&'a Object, Event),
}

impl<'a> HookPhase<'a> {
    pub fn all_of(workload: &'a Object) -> Vec<Self> {
        // Helm waits only for these; any other hook lives on into the steady state.
        let is_awaited = workload.is("batch", "Job") || workload.is("", "Pod");
        match &workload.hook {
            Some(hook) if is_awaited => hook.events.iter().map(|event| Self::Hook(workload, *event)).collect(),
            Some(_) => vec![Self::Any],
            None => vec![Self::Steady],
        }
    }

    pub fn has(self, object: &Object) -> bool {
        if object.owner != Owner::Release {
            return true;
        }
        match (self, &object.hook) {
            (Self::Any, _) | (Self::Steady, None) => true,
            (Self::Steady, Some(hook)) => outlives(hook, &[Event::PreInstall, Event::PostInstall]),
            (Self::Hook(_, Event::PreInstall), None) => false,
            (Self::Hook(_, Event::PostDelete), None) => object.annotation("helm.sh/resource-policy") == Some("keep"),
            (Self::Hook(..), None) => true,
            (Self::Hook(running, event), Some(hook)) => {
                let rank = |object: &'_ Object| {
                    (object.hook.as_ref().map(|hook| hook.weight), object.id.name.clone(), install_rank(object).0)
                };
                (hook.events.contains(&event) && rank(object) < rank(running)) || outlives(hook, earlier(event))
            }
        }
    }

    /// Why an object that the release has is absent now, as a clause.
    pub fn explain_absence(self, object: &Object) -> String {
        let id = &object.id;
        match (self, &object.hook) {
            (Self::Hook(_, Event::PostDelete), None) => {
                format!("Helm has deleted {id} by the time of a post-delete hook")
            }
            (Self::Hook(_, event), None) => format!("Helm creates {id} only after the {event} hook has finished"),
            (Self::Hook(_, event), Some(hook)) if hook.events.contains(&event) => {
                format!("{id} comes later among the {event} hooks, which Helm orders by weight and then name")
            }
            (Self::Hook(_, event), Some(_)) => format!("{id} is a hook that does not exist during {event}"),
            _ => format!("{id} is a hook that does not outlast the install"),
        }
    }

    /// How to have the object exist now.
    pub fn remedy(self, object: &Object) -> String {
        match self {
            Self::Hook(running, event) => format!(
                "Make {} a {event} hook with a helm.sh/hook-weight below {}.",
                object.id,
                running.hook.as_ref().map_or(0, |hook| hook.weight)
            ),
            _ => format!("Remove the hook annotations from {}.", object.id),
        }
    }
}

fn outlives(hook: &Hook, events: &[Event]) -> bool {
    !hook.deleted_on_success && hook.events.iter().any(|event| events.contains(event))
}

/// The events that have surely happened before this one.
fn earlier(event: Event) -> &'static [Event] {
    use Event::{PostInstall, PreDelete, PreInstall, PreRollback, PreUpgrade};
    match event {
        PreInstall => &[],
        PostInstall => &[PreInstall],
        Event::PostUpgrade => &[PreInstall, PostInstall, PreUpgrade],
        Event::PostRollback => &[PreInstall, PostInstall, PreRollback],
        Event::PostDelete => &[PreInstall, PostInstall, PreDelete],
        _ => &[PreInstall, PostInstall],
    }
}
