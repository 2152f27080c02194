//! What each subject gains and loses. It compares effective permissions, whatever roles they come through.

use std::collections::{BTreeMap, BTreeSet};

use itertools::Itertools;
use rayon::prelude::*;

use super::variants::Shared;
use crate::analysis::ReleaseAnalysis;
use crate::audit::Survey;
use crate::manifest::{Object, Owner};
use crate::rbac::{Binding, Grant, Grants, Permission, Policy, Subject};

/// The changes to one subject that show in the same runs.
#[derive(Default)]
pub struct AccessChange {
    /// `NAMESPACE/NAME`, `user NAME`, `group NAME`, or the holders of a role that the chart adds rules to.
    pub subject: String,
    pub runs: Vec<usize>,
    pub gained: Access,
    pub lost: Access,
}

#[derive(Default)]
pub struct Access {
    pub permissions: Vec<Permission>,
    /// Roles from outside the input, whose rules we cannot see.
    pub roles: Vec<String>,
}

#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Item {
    Permission(Permission),
    Role(String),
}

pub fn changes(base: Option<&Survey>, head: Option<&Survey>, shared: &Shared) -> Vec<AccessChange> {
    let Some(shown) = head.or(base) else { return Vec::new() };
    let of_run = |run: usize| {
        let earlier = if head.is_some() && base.is_some() { shared.counterparts(run).next()? } else { run };
        let (old, new) =
            (base.and_then(|base| base.runs[earlier].analysis()), head.and_then(|head| head.runs[run].analysis()));
        let gains = beyond(new, old).into_iter().map(move |(subject, item)| ((subject, true, item), run));
        Some(gains.chain(beyond(old, new).into_iter().map(move |(subject, item)| ((subject, false, item), run))))
    };
    let found: Vec<_> = shared.real(shown).collect_vec().into_par_iter().filter_map(of_run).flatten_iter().collect();
    let mut runs_of: BTreeMap<_, Vec<usize>> = BTreeMap::new();
    found.into_iter().for_each(|(change, run)| runs_of.entry(change).or_default().push(run));
    let mut rows: BTreeMap<(String, Vec<usize>), AccessChange> = BTreeMap::new();
    for ((subject, is_gain, item), runs) in runs_of {
        // Explored variants repeat what the declared ones show, so one row stands for all of them.
        let declared = runs.iter().copied().filter(|run| shared.is_declared(*run)).collect_vec();
        let key = (subject.clone(), if declared.is_empty() { runs[..1].to_vec() } else { declared });
        let row = rows.entry(key).or_insert_with(|| AccessChange { subject, runs, ..AccessChange::default() });
        let access = if is_gain { &mut row.gained } else { &mut row.lost };
        match item {
            Item::Permission(permission) => access.permissions.push(permission),
            Item::Role(role) => access.roles.push(role),
        }
    }
    rows.into_values().collect()
}

/// What `this` gives each subject and `other` does not.
fn beyond(this: Option<&ReleaseAnalysis>, other: Option<&ReleaseAnalysis>) -> BTreeSet<(String, Item)> {
    let Some(analysis) = this else { return BTreeSet::new() };
    let without_release;
    let theirs = match other {
        Some(other) => &other.policy,
        None => {
            without_release = Policy::new(&analysis.release.cluster);
            &without_release
        }
    };
    let mut found = BTreeSet::new();
    let supplied = analysis.policy.bindings().filter(|binding| binding.object.owner != Owner::Kubernetes);
    for subject in supplied.flat_map(|binding| &binding.subjects).unique() {
        let reaching = match subject.account() {
            Some(account) => theirs.bindings_reaching(account).collect_vec(),
            None => theirs.bindings_of(subject).iter().collect(),
        };
        let held = Grants(reaching.iter().flat_map(|binding| theirs.grants_through(binding)).collect());
        for binding in analysis.policy.bindings_of(subject) {
            let is_alike = |theirs: &&std::sync::Arc<Binding>| {
                theirs.role == binding.role
                    && (theirs.namespace().is_none() || theirs.namespace() == binding.namespace())
            };
            let unknown = (analysis.policy.role(&binding.role).is_none()
                && !reaching.iter().any(is_alike)
                && analysis.is_outside_role(&binding.role))
            .then(|| outside(binding));
            let grants = analysis.policy.grants_through(binding);
            let added = grants.iter().flat_map(|grant| not_held(analysis, grant, &held)).map(Item::Permission);
            found.extend(added.chain(unknown).map(|item| (Subject::to_string(subject), item)));
        }
    }
    found.extend(aggregated(analysis, theirs));
    found
}

fn not_held(analysis: &ReleaseAnalysis, grant: &Grant, held: &Grants) -> Vec<Permission> {
    if held.iter().any(|other| other.rule() == grant.rule() && other.applies_in(grant.namespace())) {
        return Vec::new();
    }
    let is_effective = |permission: &Permission| {
        grant.namespace().is_none() || permission.works_under_role_binding(&analysis.release.catalog)
    };
    grant.permissions().filter(|permission| is_effective(permission) && !held.covers(permission)).collect()
}

fn outside(binding: &Binding) -> Item {
    let scope = binding.namespace().map_or("cluster-wide".to_owned(), |namespace| format!("in {namespace}"));
    Item::Role(format!("{} {} {scope}", binding.role.kind, binding.role.name))
}

/// The rules that the release adds to roles such as `view` and `edit`, which people all over the cluster hold.
fn aggregated(analysis: &ReleaseAnalysis, theirs: &Policy) -> Vec<(String, Item)> {
    let is_ours = |object: &Object| object.owner == Owner::Release;
    let mut found = Vec::new();
    for role in analysis.policy.roles().filter(|role| !is_ours(&role.object) && !role.selectors().is_empty()) {
        let earlier = theirs.role(&role.object.id).map_or(&[][..], |role| &role.rules);
        let direct = role.rules.iter().filter(|source| is_ours(&source.written_in));
        let direct = direct.filter(|source| {
            analysis.policy.role(&source.written_in.id).is_some_and(|part| Policy::aggregates(role, part))
        });
        let added = direct.flat_map(|source| source.rule.permissions(None));
        let added = added.filter(|permission| !earlier.iter().any(|source| source.rule.covers(permission)));
        found.extend(added.map(|permission| (format!("holders of {}", role.object.id), Item::Permission(permission))));
    }
    found
}
