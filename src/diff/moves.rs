//! Workloads that gain permissions by the account that they run as, while that account stays as it was.

use std::collections::BTreeSet;

use indexmap::IndexMap;
use itertools::Itertools;

use super::counterpart::Render;
use super::variants::Shared;
use crate::analysis::{Identity, PermissionSet};
use crate::manifest::{ObjectRef, Workload};
use crate::rbac::{self, Account, Grant, Permission};
use crate::survey::Survey;
use crate::text;

/// One line for each such workload, by the first variant that shows it.
pub fn lines(base: &Survey, head: &Survey, shared: &Shared) -> Vec<String> {
    let mut lines = IndexMap::new();
    for run in shared.real(head) {
        let before = shared.counterpart(run).and_then(|run| Render::of(base, run));
        let Some((before, now)) = before.zip(Render::of(head, run)) else { continue };
        for identity in now.analysis.accounts.values() {
            for (workload, gained) in arrivals(identity, before) {
                let (account, id) = (head.listed_name(run, &identity.account), &workload.object.id);
                lines.entry((account, workload.object.location().file)).or_insert_with(|| {
                    let gained = text::short_list(rbac::describe(&gained), 3);
                    format!("{} {} now runs as {account}, and so may {gained}.", id.kind, id.name)
                });
            }
        }
    }
    lines.into_values().collect()
}

/// The workloads that are new to an account of the base, with what they could not do there.
fn arrivals<'a>(identity: &'a Identity, before: Render) -> Vec<(&'a Workload, BTreeSet<Permission>)> {
    let Some(earlier) = before.analysis.accounts.get(&identity.account) else { return Vec::new() };
    let ids =
        |identity: &Identity| identity.workloads().map(|it| it.object.id.clone()).collect::<BTreeSet<ObjectRef>>();
    let stayed = ids(earlier);
    // With no more workloads than before, one under a new name has only been renamed.
    let has_more = ids(identity).len() > stayed.len();
    let gains = |workload: &'a Workload| {
        let was = before.analysis.release.get(&workload.object.id).and_then(Workload::of).map(|it| Account::of(&it));
        if was.is_none() && !has_more {
            return None;
        }
        let held = was.map_or_else(PermissionSet::default, |account| before.permissions(&(&account).into()));
        let granted = earlier.grants.iter().filter(|grant| grant.is_from_release()).flat_map(Grant::permissions);
        let gained: BTreeSet<_> = granted.filter(|it| !held.covers(it) && identity.grants.covers(it)).collect();
        (!gained.is_empty()).then_some((workload, gained))
    };
    identity.workloads().filter(|it| !stayed.contains(&it.object.id)).filter_map(gains).collect_vec()
}
