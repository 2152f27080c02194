//! Refusals that exploration brings about by turning one of several knobs that belong together.
//!
//! Many charts set apart where a program looks and where it is granted, and tell their users to set both.

use std::sync::Arc;

use crate::admission::scc;
use crate::analysis::ReleaseAnalysis;
use crate::checks::{Finding, Severity};
use crate::manifest::{Object, Owner};
use crate::matrix::user_managed::is_about_scope;
use crate::rbac::{Permission, Subject};
use crate::render::Overlay;

const INCOMPLETE: &str = " These values may be meant to go with others; if so, let the chart `fail` without them.";
const BY_CHANCE: &str = " Other names may sort the other way.";

/// Keeps such findings of an explored variant from failing the audit. `own` is what exploration has set.
pub(super) fn apply(analysis: &ReleaseAnalysis, own: &Overlay, findings: &mut [Finding]) {
    let changes_scope = own.sets.keys().any(is_about_scope);
    for finding in findings.iter_mut().filter(|finding| finding.severity == Severity::High) {
        let is_out_of_scope = || {
            [looks_beyond_its_grants, moves_a_built_in_role, points_at_another_release]
                .iter()
                .any(|test| test(analysis, own, finding))
                || keeps_cluster_rules(finding)
        };
        let reason = match finding.rule {
            "missing-account" if sorts_by_a_made_up_name(analysis, own, finding) => BY_CHANCE,
            "scc-denied" if meets_another_charts_platform(analysis, finding) => INCOMPLETE,
            _ if (changes_scope && is_out_of_scope()) || sets_a_refused_field(own, finding) => INCOMPLETE,
            _ => continue,
        };
        finding.severity = Severity::Medium;
        finding.message += reason;
    }
}

/// A hook and its account have one weight, so the alphabet decides which comes first.
fn sorts_by_a_made_up_name(analysis: &ReleaseAnalysis, own: &Overlay, finding: &Finding) -> bool {
    let pod = finding.object.as_ref().and_then(|id| analysis.release.get(id));
    let account = finding.account.as_ref().and_then(|account| analysis.accounts.get(account)?.object.as_ref());
    let Some((pod, account)) = pod.zip(account) else { return false };
    let is_tied = pod.hook.as_ref().zip(account.hook.as_ref()).is_some_and(|(pod, account)| {
        pod.weight == account.weight && pod.events.iter().all(|event| account.events.contains(event))
    });
    // An account named after its pod sorts later under every name.
    let is_named_apart = !account.id.name.starts_with(&pod.id.name);
    let mut names = own.sets.values().filter_map(|value| value.as_str());
    is_tied && is_named_apart && names.any(|name| pod.id.name.contains(name) || account.id.name.contains(name))
}

/// One subchart's switch for OpenShift makes the whole release count as being there; the others have their own.
fn meets_another_charts_platform(analysis: &ReleaseAnalysis, finding: &Finding) -> bool {
    let Some(pod) = finding.object.as_ref().and_then(|id| analysis.release.get(id)) else { return false };
    let is_of_this_chart = |constraint: &Arc<Object>| {
        constraint.is(scc::GROUP, scc::KIND)
            && (constraint.owner != Owner::Release || constraint.chart_folder() == pod.chart_folder())
    };
    analysis.external.admission.platform.is_none() && !analysis.release.all_objects().any(is_of_this_chart)
}

/// A value that is passed straight into the pod, such as `hostNetwork`, and that the pod's other fields rule out.
fn sets_a_refused_field(own: &Overlay, finding: &Finding) -> bool {
    matches!(finding.rule, "user-namespace-conflict" | "windows-invalid-field")
        && own.sets.keys().any(|path| finding.message.contains(&format!("`{}: ", path.last())))
}

/// A program that watches every namespace, or is pointed at another, with grants that stay at home.
fn looks_beyond_its_grants(analysis: &ReleaseAnalysis, own: &Overlay, finding: &Finding) -> bool {
    let Some(identity) = finding.account.as_ref().and_then(|account| analysis.accounts.get(account)) else {
        return false;
    };
    let bindings = analysis.policy.bindings_of(&Subject::Account(identity.account.clone()));
    let is_confined = bindings.iter().all(|binding| binding.namespace().is_some());
    // A binding that misses its account is a fault wherever the program looks.
    let is_miswired = analysis
        .own_bindings()
        .flat_map(|binding| &binding.subjects)
        .filter_map(Subject::account)
        .any(|subject| !analysis.accounts.contains_key(subject) && subject.name == identity.account.name);
    // A single-namespace mode must work as it stands, but need not with each feature that is about the whole cluster.
    let has_opted_in = !own.sets.keys().all(is_about_scope);
    let is_beyond = |permission: &Permission| match &permission.namespace {
        Some(namespace) => {
            let is_empty = analysis.release.objects.iter().all(|object| object.id.namespace != permission.namespace);
            let is_pointed_at = own.sets.values().any(|value| value == namespace);
            is_empty || (is_pointed_at && *namespace != identity.account.namespace)
        }
        None => is_confined && (has_opted_in || !permission.is_cluster_scoped(&analysis.release.catalog)),
    };
    finding.rule == "missing-permission"
        && identity.helm_runs().next().is_none()
        && !is_miswired
        && finding.permissions.iter().any(is_beyond)
}

/// A single-namespace mode whose Role still lists what only the cluster-wide mode can use.
fn keeps_cluster_rules(finding: &Finding) -> bool {
    finding.rule == "ineffective-rule"
        && finding.object.as_ref().is_some_and(|role| role.kind == "Role")
        && !finding.permissions.is_empty()
        && finding.permissions.iter().all(|permission| permission.namespace.is_none())
}

/// A value such as `operatorNamespace`, which moves nothing, and says where a subject is installed apart.
fn points_at_another_release(analysis: &ReleaseAnalysis, own: &Overlay, finding: &Finding) -> bool {
    let Some(binding) = finding.object.as_ref().and_then(|id| analysis.policy.binding(id)) else { return false };
    let is_elsewhere = |namespace: &String| {
        own.sets.values().any(|value| value == namespace)
            && analysis.release.objects.iter().all(|object| object.id.namespace.as_ref() != Some(namespace))
    };
    finding.rule == "dangling-binding"
        && binding.subjects.iter().filter_map(Subject::account).any(|account| is_elsewhere(&account.namespace))
}

/// A value that says where Kubernetes keeps a role describes the cluster, and is not ours to change.
fn moves_a_built_in_role(analysis: &ReleaseAnalysis, own: &Overlay, finding: &Finding) -> bool {
    let binding = finding.object.as_ref().and_then(|id| analysis.policy.binding(id));
    binding.filter(|binding| analysis.policy.role(&binding.role).is_none()).is_some_and(|binding| {
        let mut built_in = analysis.policy.roles().filter(|role| role.object.owner == Owner::Kubernetes);
        own.sets.values().any(|value| value.as_str().is_some_and(|value| Some(value) == binding.namespace()))
            && built_in.any(|role| role.object.id.name == binding.role.name)
    })
}
