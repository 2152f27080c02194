//! Helm's release records. Their names carry the revision, so no rule can be pinned to them.

use super::{HelmRun, Operation};
use crate::needs::{Need, Refusal};
use crate::rbac::Permission;

pub const PURPOSE: &str = "for its release records";

pub fn needs(run: &HelmRun, verbs: &[&str], refusal: Refusal) -> Vec<Need> {
    let (Some(resource), Some(namespace)) = (run.records, &run.namespace) else { return Vec::new() };
    let scope = (!run.has("--all-namespaces")).then_some(namespace.as_str());
    verbs
        .iter()
        .map(|verb| Need { refusal, ..run.need(Permission::new(verb, "", resource).within(scope), PURPOSE) })
        .collect()
}

/// What a command asks before it touches any object.
pub fn opening(run: &HelmRun, operation: Operation) -> Vec<Need> {
    let required = |verbs| needs(run, verbs, Refusal::Fails);
    let pruning = || {
        let purpose = "to prune old release records, once there are --history-max of them";
        let verbs: &[&str] = if run.prunes_history { &["get", "delete"] } else { &[] };
        required(verbs).into_iter().map(move |need| Need { purpose: purpose.into(), ..need })
    };
    match operation {
        Operation::Install if run.dry_run => Vec::new(),
        Operation::Read if run.has("--revision") => required(&["get"]),
        _ if run.dry_run => required(&["list"]),
        Operation::Install if run.has("--install") => required(&["list", "create"]),
        Operation::Install => [required(&["create"]), needs(run, &["list"], Refusal::Tolerated)].concat(),
        Operation::Upgrade => required(&["list", "create"]).into_iter().chain(pruning()).collect(),
        Operation::Rollback => required(&["list", "get", "create"]).into_iter().chain(pruning()).collect(),
        Operation::Uninstall | Operation::Test | Operation::Read => required(&["list"]),
    }
}

/// What it asks once the objects are done.
pub fn closing(run: &HelmRun, operation: Operation) -> Vec<Need> {
    match operation {
        _ if run.dry_run => Vec::new(),
        Operation::Read => Vec::new(),
        Operation::Install => needs(run, &["update"], Refusal::Silent),
        Operation::Uninstall if !run.has("--keep-history") => {
            [needs(run, &["get", "delete"], Refusal::Fails), needs(run, &["update"], Refusal::Tolerated)].concat()
        }
        _ => needs(run, &["update"], Refusal::Fails),
    }
}

pub fn all(run: &HelmRun) -> Vec<Need> {
    let undoes = run.atomic && run.operation == Operation::Upgrade;
    let operations = [run.operation].into_iter().chain(undoes.then_some(Operation::Rollback));
    operations.flat_map(|operation| [opening(run, operation), closing(run, operation)].concat()).collect()
}
