//! Bindings that Helm writes while their role is absent. The server refuses those to anyone who lacks `bind`.

use std::collections::HashSet;

use super::plan::{Effect, Revision, Step};
use crate::manifest::{Event, Object, ObjectRef};
use crate::needs::{Matching, Need, Purpose};

/// Follows the steps that apply `new` over `old`, and asks for `bind` wherever holding the role's rules will not do.
pub(super) fn require_bind(mut steps: Vec<Step>, old: Option<Revision>, new: Revision) -> Vec<Step> {
    let installed = old.iter().flat_map(|old| &old.release.objects).filter(|object| outlasts_install(object));
    let mut present: HashSet<ObjectRef> = installed.chain(&new.release.cluster).map(|it| it.id.clone()).collect();
    for step in &mut steps {
        match &step.effect {
            Some(Effect::Apply(object)) => {
                if new.policy.binding(&object.id).is_some_and(|binding| !present.contains(&binding.role)) {
                    step.needs.iter_mut().for_each(replace_with_bind);
                    step.needs.dedup();
                }
                present.insert(object.id.clone());
            }
            Some(Effect::Delete(object)) => drop(present.remove(&object.id)),
            None => {}
        }
    }
    steps
}

fn outlasts_install(object: &Object) -> bool {
    object.hook.as_ref().is_none_or(|hook| {
        !hook.deleted_on_success && [Event::PreInstall, Event::PostInstall].iter().any(|it| hook.events.contains(it))
    })
}

/// Only a role of the release is granted by holding its rules, and `bind` is that need's alternative.
fn replace_with_bind(need: &mut Need) {
    if need.purpose == Purpose::GrantBinding
        && need.matching == Matching::Holding
        && let Some(bind) = need.alternatives.pop().and_then(|mut instead| instead.pop())
    {
        (need.permission, need.matching, need.purpose) = (bind, Matching::Request, Purpose::BindAbsentRole);
    }
}
