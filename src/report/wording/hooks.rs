//! Objects that Helm's order of hooks keeps from a pod.

use itertools::Itertools;

use crate::analysis::Absence;
use crate::manifest::{Event, Object};
use crate::text;

/// Why the object is absent, as a clause.
pub(super) fn why_absent(Absence { object, events, during }: &Absence) -> String {
    match (during, events) {
        (Some((Event::PostDelete, _)), None) => format!("Helm has deleted {object} by the time of a post-delete hook"),
        (Some((event, _)), None) => format!("Helm creates {object} only after the {event} hook has finished"),
        (Some((event, _)), Some(events)) if events.contains(event) => {
            format!("{object} comes later among the {event} hooks, which Helm orders by weight and then name")
        }
        (Some((event, _)), Some(_)) => format!("{object} is a hook that does not exist during {event}"),
        (None, _) => format!("{object} is a hook that does not outlast the install"),
    }
}

pub(super) fn remedy(absent: &[Absence]) -> String {
    let sentence = |Absence { object, during, .. }: &Absence| match during {
        Some((event, weight)) => format!("Make {object} a {event} hook with a helm.sh/hook-weight below {weight}."),
        None => format!("Remove the hook annotations from {object}."),
    };
    absent.iter().map(sentence).join(" ")
}

/// The Helm operations that create this object, as they continue "fails ...".
pub(super) fn operations(object: &Object) -> String {
    let operation = |event: &Event| match event {
        Event::PreInstall | Event::PostInstall => "the install",
        Event::PreUpgrade | Event::PostUpgrade => "every upgrade",
        Event::PreRollback | Event::PostRollback => "every rollback",
        Event::PreDelete | Event::PostDelete => "the uninstall",
        Event::Test => "`helm test`",
    };
    match &object.hook {
        Some(hook) if !hook.events.is_empty() => text::and_list(hook.events.iter().map(operation).unique()),
        _ => "the install".to_owned(),
    }
}
