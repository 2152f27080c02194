//! What Helm asks on the way to the next revision and back, beyond what one render shows.

use std::collections::HashSet;

use itertools::Itertools;

use super::{HelmRun, Operation, Planner, Revision, Step};
use crate::manifest::Release;
use crate::needs::{Need, Refusal};

/// Adds the needs for objects that only an upgrade has, and unpins the names that change from `old` to `new`.
pub fn allow_for_next_revision<'a>(
    needs: &mut Vec<Need>,
    runs: impl IntoIterator<Item = &'a HelmRun>,
    old: Revision,
    new: Revision,
) {
    let steps = runs.into_iter().filter(|run| run.is_on_this_release).flat_map(|run| steps_of(run, old, new));
    needs.extend(steps.flat_map(|step| step.needs).filter(|need| need.refusal != Refusal::Tolerated));
    let changing = changing_names(old.release, new.release);
    for need in needs {
        for permission in need.alternatives.iter_mut().flatten().chain([&mut need.permission]) {
            permission.name.take_if(|name| changing.contains(name));
        }
    }
}

fn steps_of(run: &HelmRun, old: Revision, new: Revision) -> Vec<Step> {
    let planner = Planner { run, everything_changes: true };
    match run.operation {
        Operation::Upgrade if run.atomic => {
            planner.upgrade(old, new).into_iter().chain(planner.rollback(new, old)).collect()
        }
        Operation::Upgrade => planner.upgrade(old, new),
        Operation::Rollback => planner.rollback(new, old),
        Operation::Uninstall => planner.uninstall(new),
        Operation::Install | Operation::Test | Operation::Read => Vec::new(),
    }
}

/// The names of objects that come from one template line in both revisions, but under another name.
fn changing_names(old: &Release, new: &Release) -> HashSet<String> {
    let only_in = |one: &Release, other: &Release| {
        let alone = one.objects.iter().filter(|object| other.get(&object.id).is_none());
        alone.map(|object| (object.location(), object.id.name.clone())).into_group_map()
    };
    let (before, after) = (only_in(old, new), only_in(new, old));
    before.iter().filter_map(|(line, names)| Some(names.iter().chain(after.get(line)?))).flatten().cloned().collect()
}
