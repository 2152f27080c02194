//! Needs that no grant meets, and pods that call the API without a token.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashSet};

use itertools::Itertools;

use crate::analysis::{HookPhase, Identity, ReleaseAnalysis, Usage};
use crate::finding::detail::Missing;
use crate::finding::{Cause, Finding, Mitigation, RequestKind, RuleId, Scope};
use crate::manifest::{Location, ObjectRef};
use crate::needs::go::Strength;
use crate::needs::{Need, Purpose};
use crate::rbac::{Account, Grant, Permission, Subject};

pub fn tokens(analysis: &ReleaseAnalysis) -> Vec<Finding> {
    let finding = |usage: &Usage| {
        let workload = usage.workload.as_ref().filter(|_| usage.lacks_token)?;
        let location = workload.object.locate(&workload.spec_pointer("/automountServiceAccountToken"));
        let need = usage.needs.iter().filter(|need| need.is_sent()).min_by_key(|need| need.source_strength())?;
        let finding = Finding::new(RuleId::MissingToken, location, Missing::Token { asker: need.asker.clone() });
        Some(
            finding
                .mitigated_by(need.source_strength().map(Mitigation::FromSource))
                .on(&workload.object)
                .of(&Account::of(workload)),
        )
    };
    analysis.accounts.values().flat_map(|identity| &identity.usages).filter_map(finding).collect()
}

pub fn permissions(analysis: &ReleaseAnalysis) -> Vec<Finding> {
    analysis.accounts.values().flat_map(|identity| of_account(analysis, identity)).collect()
}

struct Unmet<'a> {
    need: &'a Need,
    usage: &'a Usage,
    phase: HookPhase<'a>,
}

/// The unmet needs that one edit would repair. Helm's needs come by the dozen, so they go by namespace and kind.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Repair<'a> {
    /// With the workload.
    HookOrder(Option<&'a ObjectRef>),
    Binding,
    Call(&'a str, &'a Purpose, &'a Location),
    /// With the resource.
    Source(Strength, String),
    HelmBindingIn(Option<&'a str>),
    /// With the role.
    HelmGranting(Option<&'a ObjectRef>),
    HelmWatching(Option<&'a str>),
    HelmKind(String, Option<&'a str>),
}

fn of_account(analysis: &ReleaseAnalysis, identity: &Identity) -> Vec<Finding> {
    let mut by_repair: BTreeMap<Repair, Vec<Unmet>> = BTreeMap::new();
    for usage in &identity.usages {
        for (need, phase) in identity.unmet(usage) {
            by_repair.entry(repair(analysis, identity, usage, need)).or_default().push(Unmet { need, usage, phase });
        }
    }
    let found = by_repair.iter().filter_map(|(repair, unmet)| finding(analysis, identity, repair, unmet));
    let mut findings = Vec::<Finding>::new();
    // Several commands that lack the same permissions are repaired by one edit.
    for finding in found.sorted_by_key(|finding| (Reverse(finding.permissions.len()), finding.location.clone())) {
        let is_told = |told: &Finding| {
            told.mitigations == finding.mitigations
                && ![&told.cause, &finding.cause].contains(&&Cause::HookOrder)
                && told.permissions.is_superset(&finding.permissions)
        };
        if !findings.iter().any(is_told) {
            findings.push(finding);
        }
    }
    findings
}

fn repair<'a>(analysis: &'a ReleaseAnalysis, identity: &Identity, usage: &'a Usage, need: &'a Need) -> Repair<'a> {
    let is_helm = usage.helm_runs.iter().any(|run| run.asker == need.asker);
    let namespace = need.permission.namespace.as_deref();
    let bindings = analysis.policy.bindings_of(&Subject::Account(identity.account.clone()));
    let is_unbound_there = namespace.is_some() && bindings.iter().all(|binding| binding.namespace() != namespace);
    if need.is_met(&identity.grants) {
        Repair::HookOrder(usage.workload.as_ref().map(|workload| &workload.object.id))
    } else if !is_helm && bindings.is_empty() && (identity.object.is_some() || !analysis.is_built_in(&identity.account))
    {
        Repair::Binding
    } else if let Some(strength) = strength(need, identity) {
        Repair::Source(strength, need.permission.qualified_resource())
    } else if !is_helm {
        Repair::Call(&need.asker, &need.purpose, &need.location)
    } else if is_unbound_there && bindings.iter().all(|binding| binding.namespace().is_some() || need.object.is_some())
    {
        Repair::HelmBindingIn(namespace)
    } else if need.is_for_granting() {
        Repair::HelmGranting(
            need.object.as_ref().map(|id| analysis.policy.binding(id).map_or(id, |binding| &binding.role)),
        )
    } else if need.purpose == Purpose::Watch {
        Repair::HelmWatching(namespace)
    } else {
        Repair::HelmKind(need.permission.qualified_resource(), namespace)
    }
}

/// Markers often list more verbs than the code uses, so one says little of a resource that the account can touch.
fn strength(need: &Need, identity: &Identity) -> Option<Strength> {
    let names_it = |grant: &Grant| grant.rule().resources.iter().any(|it| it == need.permission.plural());
    let strength = need.source_strength()?;
    Some(if strength == Strength::Marker && identity.grants.iter().any(names_it) { Strength::Hint } else { strength })
}

fn cause(repair: &Repair, unmet: &[Unmet], account: &Account, release_namespace: &str) -> Cause {
    let scope = |namespace| Scope::of(namespace, Some(account), release_namespace);
    match repair {
        Repair::HookOrder(_) => Cause::HookOrder,
        Repair::Binding => Cause::NoBinding,
        Repair::HelmBindingIn(namespace) => Cause::NoBindingIn(scope(*namespace)),
        Repair::HelmGranting(role) => Cause::Granting(scope(role.and_then(|role| role.namespace.as_deref()))),
        Repair::HelmWatching(namespace) => Cause::Watching(scope(*namespace)),
        Repair::Call(..) | Repair::Source(..) | Repair::HelmKind(..) => Cause::Requests(
            unmet.iter().map(|it| RequestKind::of(&it.need.permission, Some(account), release_namespace)).collect(),
        ),
    }
}

/// The object's own write says most, and a role comes before its binding.
fn rank(Unmet { need, .. }: &&Unmet) -> impl Ord + use<> {
    (
        Reverse(need.refusal),
        need.purpose != Purpose::Apply,
        need.purpose == Purpose::GrantBinding,
        need.asker != "helm upgrade",
        need.location.clone(),
    )
}

fn finding(analysis: &ReleaseAnalysis, identity: &Identity, repair: &Repair, unmet: &[Unmet]) -> Option<Finding> {
    let Unmet { need, usage, phase } = unmet.iter().min_by_key(rank)?;
    let own = unmet.iter().filter(|it| it.need.asker == need.asker).sorted_by_key(rank).collect_vec();
    let own_permissions: HashSet<_> = own.iter().map(|it| &it.need.permission).collect();
    let others = unmet.iter().filter(|it| !own_permissions.contains(&it.need.permission));
    let serving = identity.grants.iter().filter(|grant| need.is_served_by(grant));
    let too_late =
        serving.flat_map(|grant| [&grant.role.object, &grant.binding.object]).filter(|object| !phase.has(object));
    let workload = usage.workload.as_ref().map(|workload| workload.object.id.clone());
    let detail = Missing::Permission {
        need: Box::new((*need).clone()),
        workload: workload.clone(),
        purposes: own.iter().map(|it| &it.need.purpose).unique().cloned().collect(),
        other_askers: others.map(|it| &it.need.asker).unique().cloned().collect(),
        too_late: too_late.take(2).map(|object| phase.absence_of(object)).collect(),
    };
    let mut finding = Finding::new(RuleId::MissingPermission, need.location.clone(), detail)
        .of(&identity.account)
        .because(cause(repair, unmet, &identity.account, &analysis.release.namespace))
        .about(unmet.iter().map(|it| it.need.permission.clone()))
        .mitigated_by(mitigations(analysis, &identity.account, unmet));
    let strengths: Option<Vec<_>> = unmet.iter().map(|it| strength(it.need, identity)).collect();
    finding.mitigations.extend(strengths.into_iter().flatten().max().map(Mitigation::FromSource));
    finding.object = need.object.clone().or(workload);
    Some(finding)
}

fn mitigations(analysis: &ReleaseAnalysis, account: &Account, unmet: &[Unmet]) -> impl Iterator<Item = Mitigation> {
    let guessed = unmet.iter().all(|it| it.need.guessed).then_some(Mitigation::GuessedResource);
    let lacked = unmet.iter().map(|it| &it.need.permission).collect_vec();
    guessed.into_iter().chain(supplied_elsewhere(analysis, account, &lacked))
}

/// The signs that something outside the input gives the account what it lacks.
pub(super) fn supplied_elsewhere(
    analysis: &ReleaseAnalysis,
    account: &Account,
    lacked: &[&Permission],
) -> Vec<Mitigation> {
    let outside = analysis.policy.bindings_reaching(account).find(|binding| {
        let is_in_scope = |it: &&Permission| binding.namespace().is_none() || binding.namespace() == it.authorized_in();
        lacked.iter().all(is_in_scope) && analysis.is_outside_role(&binding.role)
    });
    let supplied = analysis.value_leaving_to_user(account).map(Mitigation::SuppliedAccount);
    outside.map(|binding| Mitigation::NotInInput(binding.role.clone())).into_iter().chain(supplied).collect()
}
