//! Pods that run as an account that is not there.

use std::sync::Arc;

use itertools::Itertools;

use super::Wiring;
use super::causes::{Fault, scoped};
use super::names::Stems;
use crate::analysis::{HookPhase, Identity, ReleaseAnalysis};
use crate::checks::{Check, Family, Finding, Run, Severity};
use crate::manifest::{Json, Location, Object, Owner, Workload, yaml};
use crate::rbac::{Account, Subject};
use crate::render::ValuePath;
use crate::text;

pub(super) const MISSING: Check = Check {
    id: "missing-account",
    family: Family::Refusal,
    severity: Severity::High,
    summary: "a pod runs as a ServiceAccount that does not exist",
    explanation: "The API server refuses a pod whose ServiceAccount is absent, so the workload never starts. A hook \
        has only the accounts that exist when it runs. The finding is `info` where a value names the account and the \
        chart is not told to create it.",
    remedy: "Create the ServiceAccount, or pass it with --with if the cluster has it.",
    run: Run::Elsewhere,
};

pub(super) fn faults(wiring: &Wiring) -> Vec<Fault> {
    let analysis = wiring.analysis;
    let mut faults = Vec::new();
    for identity in analysis.accounts.values().filter(|identity| !analysis.is_built_in(&identity.account)) {
        if identity.object.is_some() {
            faults.extend(identity.workloads().filter_map(|workload| too_early(analysis, identity, workload)));
        } else {
            let users = identity.workloads().map(|workload| (&workload.object, account_line(workload))).collect_vec();
            faults.extend(absent(wiring, &identity.account, &users));
        }
    }
    faults.extend(analysis.release.objects.iter().filter_map(|object| of_custom_resource(wiring, object)));
    faults
}

fn account_line(workload: &Workload) -> Location {
    let is_old_field = workload.spec().text("/serviceAccountName").is_none();
    workload.object.locate(&workload.spec_pointer(if is_old_field { "/serviceAccount" } else { "/serviceAccountName" }))
}

/// An operator may create the account that its resource names, so only an evident mismatch counts.
fn of_custom_resource(wiring: &Wiring, object: &Arc<Object>) -> Option<Fault> {
    const FIELD: &str = "/spec/serviceAccountName";
    let account = Account::new(object.id.namespace.as_deref()?, object.body().text(FIELD)?);
    if wiring.exists(&account) || wiring.analysis.accounts.contains_key(&account) {
        return None;
    }
    absent(wiring, &account, &[(object, object.locate(FIELD))]).filter(|fault| fault.meant.is_some())
}

fn absent(wiring: &Wiring, account: &Account, users: &[(&Arc<Object>, Location)]) -> Option<Fault> {
    let analysis = wiring.analysis;
    let (first, location) = users.first()?;
    let who = text::short_list(users.iter().map(|(object, _)| format!("{} {}", object.id.kind, object.id.name)), 2);
    let runs = format!("{who} {} as {account}", if users.len() == 1 { "runs" } else { "run" });
    let finding = |message: String| {
        let finding = MISSING.finding(first, location.clone(), message).of(account);
        Finding { cause: "absent".into(), ..finding }
    };
    let meant = meant_account(wiring, account, first);
    let is_misplaced = meant.is_some_and(|meant| meant.id.name == account.name);
    if let Some(path) = supplying_value(analysis, account).filter(|_| !is_misplaced) {
        let message = format!("{runs}, which the value {path} names and the chart does not create.");
        let advice = "Create the account before installing. To have it audited, pass it and its grants with --with.";
        return Some(Fault::new(finding(message).rated(Severity::Info).advising(advice)));
    }
    let message = format!("{runs}, which nothing creates, so the API server refuses every pod.");
    let Some(meant) = meant else {
        let (name, namespace) = (yaml::scalar(&account.name), yaml::scalar(&account.namespace));
        let manifest =
            format!("---\napiVersion: v1\nkind: ServiceAccount\nmetadata:\n  name: {name}\n  namespace: {namespace}\n");
        return Some(Fault::new(finding(message).pasting(manifest)));
    };
    let advice = format!(
        "Give the pod and the ServiceAccount ({}) the same {}.",
        meant.location(),
        if is_misplaced { "namespace" } else { "name, from one helper" }
    );
    let finding = finding(format!("{message} The release creates {} instead.", meant.id)).advising(advice);
    let twin = Account::new(meant.id.namespace.as_deref().unwrap_or_default(), &meant.id.name);
    let reason = format!("The account does not exist; the release creates and binds {twin} instead.");
    let fault = Fault::new(finding).costing([account], analysis.policy.grants(&twin).iter().map(scoped));
    Some(Fault { reason, meant: Some(meant.id.clone()), comes_first: true, ..fault })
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

/// The value that names this account, unless the chart is also told to create it.
fn supplying_value(analysis: &ReleaseAnalysis, account: &Account) -> Option<ValuePath> {
    let is_about_account = |path: &ValuePath| {
        let path = path.to_string().to_lowercase();
        path.contains("account") || path.contains("rbac") || path.split('.').any(|key| key == "sa" || key == "saname")
    };
    let leaves = analysis.values.leaves().into_iter();
    let naming = leaves.filter(|(path, value)| value.as_str() == Some(&account.name) && is_about_account(path));
    let is_told_to_create = |path: &ValuePath| {
        let is_on = |key: &str| analysis.values.get(&path.parent().child(key)) == true;
        let is_in_own_block = path.parent().last().to_lowercase().contains("account");
        !path.last().to_lowercase().contains("existing")
            && (is_on("createServiceAccount") || (is_in_own_block && is_on("create")))
    };
    naming.map(|(path, _)| path).find(|path| !is_told_to_create(path))
}

/// Whether the user supplies this account, and the chart makes no attempt to bind it.
pub(super) fn is_left_to_user(analysis: &ReleaseAnalysis, account: &Account) -> bool {
    analysis.release.get(&account.object_ref()).is_none()
        && !analysis.is_built_in(account)
        && analysis.policy.bindings_of(&Subject::Account(account.clone())).is_empty()
        && supplying_value(analysis, account).is_some()
}

/// The release has the account, but not at the time when the pod runs.
fn too_early(analysis: &ReleaseAnalysis, identity: &Identity, workload: &Workload) -> Option<Fault> {
    let objects = analysis.account_objects(&identity.account);
    let phases = HookPhase::all_of(&workload.object);
    let phase = phases.into_iter().find(|phase| !objects.iter().any(|object| phase.has(object)))?;
    let (account, object) = (&identity.account, objects.first()?);
    let message = format!(
        "{} {} runs as {account}, but {}. The API server refuses the pod.",
        workload.object.id.kind,
        workload.object.id.name,
        phase.explain_absence(object)
    );
    let finding = MISSING.finding(&workload.object, account_line(workload), message).of(account);
    Some(Fault::new(finding.advising(phase.remedy(object))))
}
