//! Pods that run as an account that is not there.

use std::sync::Arc;

use itertools::Itertools;

use super::names::Stems;
use super::{Wiring, scoped};
use crate::analysis::{HookPhase, Identity, ReleaseAnalysis};
use crate::finding::{Cause, Finding, Impact, Mitigation, RuleId, detail};
use crate::manifest::{Json, Location, Object, Owner, Workload};
use crate::rbac::Account;

pub fn findings(wiring: &Wiring) -> Vec<Finding> {
    let analysis = wiring.analysis;
    let mut findings = Vec::new();
    for identity in analysis.accounts.values().filter(|identity| !analysis.is_built_in(&identity.account)) {
        if identity.object.is_some() {
            findings.extend(identity.workloads().filter_map(|workload| too_early(analysis, identity, workload)));
        } else {
            let users = identity.workloads().map(|workload| (&workload.object, account_line(workload))).collect_vec();
            findings.extend(absent(wiring, &identity.account, &users));
        }
    }
    findings.extend(analysis.release.objects.iter().filter_map(|object| of_custom_resource(wiring, object)));
    findings
}

fn account_line(workload: &Workload) -> Location {
    let is_old_field = workload.spec().text("/serviceAccountName").is_none();
    workload.object.locate(&workload.spec_pointer(if is_old_field { "/serviceAccount" } else { "/serviceAccountName" }))
}

/// An operator may create the account that its resource names, so only an evident mismatch counts.
fn of_custom_resource(wiring: &Wiring, object: &Arc<Object>) -> Option<Finding> {
    const FIELD: &str = "/spec/serviceAccountName";
    let account = Account::new(object.id.namespace.as_deref()?, object.body().text(FIELD)?);
    if wiring.exists(&account) || wiring.analysis.accounts.contains_key(&account) {
        return None;
    }
    absent(wiring, &account, &[(object, object.locate(FIELD))]).filter(|finding| finding.impact.meant.is_some())
}

fn absent(wiring: &Wiring, account: &Account, users: &[(&Arc<Object>, Location)]) -> Option<Finding> {
    let analysis = wiring.analysis;
    let (first, location) = users.first()?;
    let meant = meant_account(wiring, account, first);
    let is_misplaced = meant.is_some_and(|meant| meant.id.name == account.name);
    let supplied = analysis.value_supplying(account).filter(|_| !is_misplaced);
    let meant = meant.filter(|_| supplied.is_none());
    let users = users.iter().map(|(object, _)| object.id.clone()).collect();
    let detail = detail::Wiring::AbsentAccount { users, meant: meant.cloned() };
    let finding = Finding::new(RuleId::MissingAccount, location.clone(), detail).on(first).of(account);
    let Some(meant) = meant else { return Some(finding.mitigated_by(supplied.map(Mitigation::SuppliedAccount))) };
    let twin = Account::new(meant.id.namespace.as_deref().unwrap_or_default(), &meant.id.name);
    let impact = Impact::new([account], analysis.policy.grants(&twin).iter().map(scoped));
    Some(finding.costing(Impact { meant: Some(meant.id.clone()), comes_first: true, ..impact }))
}

/// The account of the release that `user` was evidently meant to run as.
fn meant_account<'a>(wiring: &Wiring<'a>, wanted: &Account, user: &Object) -> Option<&'a Arc<Object>> {
    let analysis = wiring.analysis;
    let own = analysis.accounts.values().filter_map(|identity| Some((identity, identity.object.as_ref()?)));
    let own = own.filter(|(_, object)| object.owner == Owner::Release);
    if let Some((_, namesake)) = own.clone().find(|(identity, _)| identity.account.name == wanted.name) {
        return Some(namesake);
    }
    if !wiring.may_guess() {
        return None;
    }
    let is_idle = |identity: &Identity| {
        identity.workloads().next().is_none() && !wiring.is_mentioned(&identity.account.name, "account")
    };
    let idle = own.filter(|(identity, _)| is_idle(identity)).map(|(_, object)| object).collect_vec();
    let stems = Stems::of(analysis);
    let is_alike = |name: &str| stems.are_alike(name, &wanted.name) || name == user.id.name;
    let absent = analysis.accounts.values().filter(|it| it.object.is_none() && !analysis.is_built_in(&it.account));
    let only_one = idle.iter().copied().exactly_one().ok().filter(|_| absent.at_most_one().is_ok());
    idle.iter().copied().find(|object| is_alike(&object.id.name)).or(only_one)
}

/// The release has the account, but not at the time when the pod runs.
fn too_early(analysis: &ReleaseAnalysis, identity: &Identity, workload: &Workload) -> Option<Finding> {
    let objects = analysis.account_objects(&identity.account);
    let phases = HookPhase::all_of(&workload.object);
    let phase = phases.into_iter().find(|phase| !objects.iter().any(|object| phase.has(object)))?;
    let detail = detail::Wiring::AccountTooLate(phase.absence_of(objects.first()?));
    let finding = Finding::new(RuleId::MissingAccount, account_line(workload), detail).because(Cause::HookOrder);
    Some(finding.on(&workload.object).of(&identity.account))
}
