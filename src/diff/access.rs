//! What each subject gains and loses. It compares effective permissions, whatever roles they come through.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use itertools::Itertools;
use rayon::prelude::*;

use super::counterpart::{Counterparts, Render, moved};
use super::variants::Shared;
use crate::analysis::{PermissionSet, ReleaseAnalysis};
use crate::finding::Subject;
use crate::manifest::{Object, Owner};
use crate::rbac::{self, Binding, Permission, Policy};
use crate::survey::Survey;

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

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
enum Item {
    Permission(Permission),
    Role(String),
}

impl Item {
    /// Without the names that values can change.
    fn kind(&self) -> Self {
        match self {
            Self::Permission(it) => Self::Permission(
                it.clone().named(it.name.as_ref().and(Some(""))).within(it.namespace.as_ref().and(Some(""))),
            ),
            Self::Role(_) => self.clone(),
        }
    }
}

pub fn changes(base: Option<&Survey>, head: Option<&Survey>, shared: &Shared) -> Vec<AccessChange> {
    let Some(shown) = head.or(base) else { return Vec::new() };
    let of_run = |run: usize| {
        let earlier = if head.is_some() && base.is_some() { shared.counterpart(run)? } else { run };
        let (old, new) = (base.and_then(|base| Render::of(base, earlier)), head.and_then(|head| Render::of(head, run)));
        let gains = beyond(new, old).into_iter().map(move |(subject, item)| ((subject, true, item), run));
        Some(gains.chain(beyond(old, new).into_iter().map(move |(subject, item)| ((subject, false, item), run))))
    };
    let runs = shown.rendered().map(|(run, _)| run).collect_vec();
    let found: Vec<_> = runs.into_par_iter().filter_map(of_run).flatten_iter().collect();
    let (mut runs_of, mut seen) = (BTreeMap::<_, Vec<usize>>::new(), HashSet::new());
    for (change @ (subject, is_gain, item), run) in &found {
        // Under made-up names, a change is listed only if no real variant shows its like.
        let kind = (subject, is_gain, item.kind());
        if !shown.runs[*run].is_probe() {
            seen.insert(kind);
        } else if seen.contains(&kind) {
            continue;
        }
        runs_of.entry(change.clone()).or_default().push(*run);
    }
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
fn beyond(this: Option<Render>, other: Option<Render>) -> BTreeSet<(String, Item)> {
    let Some(this @ Render { analysis, .. }) = this else { return BTreeSet::new() };
    let without_release;
    let theirs = match other {
        Some(other) => &other.analysis.policy,
        None => {
            without_release = Policy::new(&analysis.release.cluster);
            &without_release
        }
    };
    let sides = other.map(|other| Counterparts::new(this, other));
    let mut found = BTreeSet::new();
    let supplied = analysis.policy.bindings().filter(|binding| binding.object.owner != Owner::Kubernetes);
    for bound in supplied.flat_map(|binding| &binding.subjects).unique() {
        let subject = Subject::from(bound);
        let names = sides.as_ref().map_or(vec![subject.clone()], |sides| sides.aliases(&subject));
        let held = names.into_iter().map(|name| HeldBefore::new(theirs, name, bound)).collect_vec();
        let listed = bound.account().map_or(bound.to_string(), |it| this.survey.listed_name(this.run, it).to_string());
        for binding in analysis.policy.bindings_of(bound) {
            let is_unknown = analysis.policy.role(&binding.role).is_none()
                && !held.iter().any(|held| held.has_like(binding))
                && analysis.is_outside_role(&binding.role);
            let is_added = |permission: &Permission| {
                (binding.namespace().is_none() || permission.works_under_role_binding(&analysis.release.catalog))
                    && !held.iter().any(|held| held.permissions.covers(&moved(permission, &subject, &held.subject)))
            };
            let grants = analysis.policy.grants_through(binding);
            let added = grants.iter().flat_map(|grant| grant.permissions()).filter(is_added).map(Item::Permission);
            found.extend(added.chain(is_unknown.then(|| outside(binding))).map(|item| (listed.clone(), item)));
        }
    }
    found.extend(aggregated(analysis, theirs));
    found
}

/// What a subject holds on the other side.
struct HeldBefore<'a> {
    subject: Subject,
    bindings: Vec<&'a Binding>,
    permissions: PermissionSet,
}

impl<'a> HeldBefore<'a> {
    fn new(policy: &'a Policy, subject: Subject, bound: &rbac::Subject) -> Self {
        let bindings = match subject.account() {
            Some(account) => policy.bindings_reaching(account).collect_vec(),
            None => policy.bindings_of(bound).iter().collect(),
        };
        let grants = bindings.iter().flat_map(|binding| policy.grants_through(binding)).collect_vec();
        Self {
            subject,
            permissions: PermissionSet::of_grants(&grants),
            bindings: bindings.into_iter().map(|it| &**it).collect(),
        }
    }

    fn has_like(&self, binding: &Binding) -> bool {
        let reaches = |own: &Binding| own.namespace().is_none() || own.namespace() == binding.namespace();
        self.bindings.iter().any(|own| own.role == binding.role && reaches(own))
    }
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
