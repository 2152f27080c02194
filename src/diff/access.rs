//! What each subject gains and loses, over all variants.

use std::collections::{BTreeMap, HashMap, HashSet};

use itertools::Itertools;
use rayon::prelude::*;

use super::aim::stand_ins;
use super::comparison::Side;
use super::counterpart::Render;
use super::gains::{Gain, Item, beyond};
use super::variants::Shared;
use crate::error::Result;
use crate::finding::Subject;
use crate::manifest::{Location, Owner};
use crate::rbac::{Grants, Permission};
use crate::survey::{Run, Survey};

/// The changes to one subject that show in the same runs.
#[derive(Default)]
pub struct AccessChange {
    /// `NAMESPACE/NAME`, `user NAME`, `group NAME`, `holders of` a role that the chart adds rules to, or an
    /// `unbound` role.
    pub subject: String,
    /// The declared ones first, and then those with the fewest values.
    pub runs: Vec<usize>,
    pub gained: Access,
    pub lost: Access,
    /// The subject by its name in the first of these runs, if a binding names it.
    pub bound: Option<Subject>,
    /// What the head gives it there, through its groups too, beyond what every cluster gives.
    pub held: Grants,
}

#[derive(Default)]
pub struct Access {
    pub permissions: Vec<Permission>,
    /// Roles from outside the input, whose rules we cannot see.
    pub roles: Vec<String>,
}

/// One gain or loss in one run.
struct Change {
    run: usize,
    is_gain: bool,
    gain: Gain,
}

impl Change {
    fn all(run: usize, is_gain: bool, gains: Vec<Gain>) -> impl Iterator<Item = Self> {
        gains.into_iter().map(move |gain| Self { run, is_gain, gain })
    }

    /// What stays the same when values rename or move the objects.
    fn gist(&self) -> (bool, Location, Item) {
        let item = match &self.gain.item {
            Item::Permission(it) => {
                let blank = |text: &Option<String>| text.as_ref().and(Some(""));
                Item::Permission(it.clone().named(blank(&it.name)).within(blank(&it.namespace)))
            }
            Item::Role(role) => Item::Role(role.split(" in ").next().unwrap_or_default().to_owned()),
        };
        (self.is_gain, self.gain.written_at.clone(), item)
    }
}

pub fn changes(base: Option<&Side>, head: Option<&Side>, shared: &Shared) -> Result<Vec<AccessChange>> {
    let (before, after) = (base.map(|side| &side.audit.survey), head.map(|side| &side.audit.survey));
    let Some(shown) = after.or(before) else { return Ok(Vec::new()) };
    let of_run = |run: usize| {
        let earlier = if head.is_some() && base.is_some() { shared.counterpart(run)? } else { run };
        let (old, new) = (before.and_then(|it| Render::of(it, earlier)), after.and_then(|it| Render::of(it, run)));
        let (gains, losses) = match before.filter(|_| shared.is_unmatched(run)) {
            Some(before) => (beyond_all(new, old, before), Vec::new()),
            None => (beyond(new, old), beyond(old, new)),
        };
        Some(Change::all(run, true, gains).chain(Change::all(run, false, losses)))
    };
    let runs = shown.rendered().map(|(run, _)| run).collect_vec();
    let mut found: Vec<Change> = runs.into_par_iter().filter_map(of_run).flatten_iter().collect();
    if let Some((before, head)) = before.zip(head) {
        found.extend(lost_with_their_values(before, head)?);
    }
    let mut runs_of: BTreeMap<_, Vec<usize>> = BTreeMap::new();
    let mut bound_as = HashMap::new();
    for Change { run, is_gain, gain } in without_repeats(found, &shown.runs) {
        bound_as.entry((gain.holder.clone(), run)).or_insert(gain.bound);
        let runs = runs_of.entry((gain.holder, is_gain, gain.item)).or_default();
        runs.extend((runs.last() != Some(&run)).then_some(run));
    }
    let mut rows: BTreeMap<(String, Vec<usize>), AccessChange> = BTreeMap::new();
    for ((subject, is_gain, item), runs) in runs_of {
        // Explored variants repeat what the declared ones show, so one row stands for all of them.
        let declared = runs.iter().copied().filter(|run| shared.is_declared(*run)).collect_vec();
        let key = (subject.clone(), if declared.is_empty() { runs[..1].to_vec() } else { declared });
        let row = rows.entry(key).or_insert_with(|| {
            let bound = bound_as[&(subject.clone(), runs[0])].clone();
            let head = after.and_then(|survey| Render::of(survey, runs[0]));
            let mut held = head.zip(bound.as_ref()).map(|(head, bound)| head.grants(bound)).unwrap_or_default();
            held.0.retain(|grant| grant.binding.object.owner != Owner::Kubernetes);
            AccessChange { subject, runs, bound, held, ..AccessChange::default() }
        });
        let access = if is_gain { &mut row.gained } else { &mut row.lost };
        match item {
            Item::Permission(permission) => access.permissions.push(permission),
            Item::Role(role) => access.roles.push(role),
        }
    }
    Ok(rows.into_values().collect())
}

/// What a render gives beyond its `nearest` counterpart, and beyond every other render of the base too.
fn beyond_all(new: Option<Render>, nearest: Option<Render>, base: &Survey) -> Vec<Gain> {
    let mut gains = beyond(new, nearest);
    for (run, _) in base.rendered() {
        if gains.is_empty() {
            break;
        }
        let still_new: HashSet<_> =
            beyond(new, Render::of(base, run)).into_iter().map(|it| (it.holder, it.item)).collect();
        gains.retain(|gain| still_new.contains(&(gain.holder.clone(), gain.item.clone())));
    }
    gains
}

/// The losses under values that the change takes out of the chart, and that the head's schema now refuses.
fn lost_with_their_values(base: &Survey, head: &Side) -> Result<Vec<Change>> {
    let refused = base.rendered().map(|(run, _)| run).filter(|run| head.audit.survey.runs[*run].outcome.is_err());
    let refused = refused.collect_vec();
    let others = stand_ins(head.job, refused.iter().map(|run| base.runs[*run].variant.clone()).collect())?;
    let compared = refused.into_iter().zip(&others).filter_map(|(run, other)| Some((run, Render::of(other, 0)?)));
    Ok(compared.flat_map(|(run, new)| Change::all(run, false, beyond(Render::of(base, run), Some(new)))).collect())
}

/// Sorts the changes by how little it takes to bring them about, and drops those that only tell an earlier one again:
/// under made-up names, in another release namespace, or for a role whose binding has been turned off.
fn without_repeats(mut changes: Vec<Change>, runs: &[Run]) -> Vec<Change> {
    let is_explored = |run: &Run| run.variant.provenance.is_explored();
    let is_renamed = |run: &Run| run.is_probe() || (is_explored(run) && run.variant.overlay.namespace.is_some());
    let effort = |run: &Run| (is_renamed(run), is_explored(run).then(|| run.variant.overlay.size()));
    let efforts = runs.iter().map(effort).collect_vec();
    changes.sort_by_key(|change| (efforts[change.run], change.run));
    let (mut first_run, mut bound) = (HashMap::new(), HashSet::new());
    changes.retain(|change| {
        let (run, given_at) = (&runs[change.run], change.gain.given_at.clone());
        if given_at.is_some() {
            bound.insert(change.gist());
        } else if is_explored(run) && bound.contains(&change.gist()) {
            return false;
        }
        *first_run.entry((change.gist(), given_at)).or_insert(change.run) == change.run || !is_renamed(run)
    });
    changes
}
