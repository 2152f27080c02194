//! What Helm asks of the API server, step by step and in its order.

mod command;
mod early_bindings;
mod hooks;
mod next_revision;
mod plan;
mod records;
mod waiting;

use std::sync::LazyLock;

pub use command::{HelmRun, NotARun, Operation, Wait};
pub use next_revision::allow_for_next_revision;
pub use plan::{Drift, Effect, Phase, Planner, Revision, Step};

use super::{Derived, Gap, Need, Purpose};
use crate::manifest::{Object, yaml};
use crate::rbac::Permission;

#[derive(serde::Deserialize)]
#[serde(rename_all = "camelCase")]
struct Facts {
    install_order: Vec<String>,
    offline_commands: Vec<String>,
    flags_with_value: Vec<String>,
    other_identity: Vec<String>,
    helm4_flags: Vec<String>,
}

static FACTS: LazyLock<Facts> =
    LazyLock::new(|| yaml::parse_typed(include_str!("../../../data/helm.yaml")).expect("data/helm.yaml is valid"));

/// Sorts objects as Helm applies them.
pub fn install_rank(object: &Object) -> (usize, &str) {
    let listed = FACTS.install_order.iter().position(|kind| *kind == object.id.kind);
    (listed.unwrap_or(usize::MAX), &object.id.kind)
}

/// The needs of one command. An upgrade is one to the next chart version, in which every object's labels change.
pub fn needs(run: &HelmRun, revision: Revision) -> Derived {
    let mut derived = Derived { needs: Vec::new(), gaps: run.gaps.clone() };
    let planner = Planner { run, everything_changes: true };
    if !run.is_on_this_release {
        derived.needs.extend(records::all(run));
        if run.operation != Operation::Read {
            let reason = format!("`{}` acts on a release whose objects we cannot see", run.asker);
            derived.gaps.push(Gap::new(reason, run.location.clone()));
        }
        return derived;
    }
    let steps = match run.operation {
        Operation::Install => planner.install(revision),
        Operation::Upgrade => planner.upgrade(revision, revision),
        Operation::Rollback => planner.rollback(revision, revision),
        Operation::Uninstall => planner.uninstall(revision),
        Operation::Test => planner.test(revision),
        Operation::Read => planner.read(revision),
    };
    let undoing = match run.operation {
        Operation::Install if run.atomic && !run.dry_run => planner.uninstall(revision),
        Operation::Upgrade if run.atomic && !run.dry_run => planner.rollback_after_upgrade(revision),
        _ => Vec::new(),
    };
    derived.needs.extend(steps.into_iter().chain(undoing).flat_map(|step| step.needs));
    if run.operation == Operation::Upgrade {
        derived.needs.extend(revision.manifest().iter().flat_map(|object| for_later_versions(run, object)));
    }
    if matches!(run.operation, Operation::Install | Operation::Upgrade) {
        let unresolved = revision.release.lookups.unresolved.iter().cloned();
        derived.gaps.extend(
            unresolved.map(|location| Gap::new("the chart may call `lookup` in ways that we cannot see", location)),
        );
    }
    derived
}

/// No upgrade with the same objects creates or deletes one, but a later version will.
fn for_later_versions(run: &HelmRun, object: &Object) -> [Need; 2] {
    [Permission::on_kind_of("create", object), Permission::on("delete", object)]
        .map(|permission| run.need_for(object, permission, Purpose::LaterVersion).tolerated())
}
