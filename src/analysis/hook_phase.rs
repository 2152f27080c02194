//! Which of a release's objects exist at the time when a pod runs.

use crate::manifest::{Event, Hook, Object, ObjectRef, Owner};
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
            (Self::Hook(_, Event::PostDelete), None) => object.is_kept(),
            (Self::Hook(..), None) => true,
            (Self::Hook(running, event), Some(hook)) => {
                let rank = |object: &'_ Object| {
                    (object.hook.as_ref().map(|hook| hook.weight), object.id.name.clone(), install_rank(object).0)
                };
                (hook.events.contains(&event) && rank(object) < rank(running)) || outlives(hook, earlier(event))
            }
        }
    }

    /// Why an object that the release has is absent now.
    pub fn absence_of(self, object: &Object) -> Absence {
        let during = match self {
            Self::Hook(running, event) => Some((event, running.hook.as_ref().map_or(0, |hook| hook.weight))),
            Self::Any | Self::Steady => None,
        };
        Absence { object: object.id.clone(), events: object.hook.as_ref().map(|hook| hook.events.clone()), during }
    }
}

/// An object of the release that does not exist when a pod runs.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Absence {
    pub object: ObjectRef,
    /// Its own events, if it is a hook.
    pub events: Option<Vec<Event>>,
    /// The pod's event and weight, if that is a hook.
    pub during: Option<(Event, i64)>,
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
