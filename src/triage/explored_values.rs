//! Lowers the 403s that exploration brings about by setting one of several values that belong together.
//!
//! Many charts have one value for where a program looks and another for where it is granted, and tell users to set both.

use std::sync::Arc;

use super::{Occurrence, Reason};
use crate::admission::scc;
use crate::analysis::ReleaseAnalysis;
use crate::finding::{Finding, RuleId, Severity};
use crate::manifest::{Object, Owner};
use crate::matrix::user_managed::is_about_scope;
use crate::rbac::{Permission, Subject};
use crate::render::Overlay;

/// Keeps such findings from failing the audit. `own` is what exploration has set.
pub fn lower(analysis: &ReleaseAnalysis, own: &Overlay, found: &mut [Occurrence]) {
    let changes_scope = own.sets.keys().any(is_about_scope);
    for occurrence in found.iter_mut().filter(|occurrence| occurrence.severity() == Severity::High) {
        let finding = &*occurrence.finding;
        let goes_with_other_values = match finding.rule {
            RuleId::MissingAccount if sorts_by_a_made_up_name(analysis, own, finding) => {
                occurrence.lower(Reason::MadeUpName, Severity::Medium);
                continue;
            }
            RuleId::MissingPermission => changes_scope && looks_beyond_its_grants(analysis, own, finding),
            RuleId::IneffectiveRule => changes_scope && keeps_cluster_rules(finding),
            RuleId::DanglingBinding => {
                changes_scope
                    && (moves_a_built_in_role(analysis, own, finding)
                        || points_at_another_release(analysis, own, finding))
            }
            RuleId::SccDenied => meets_another_charts_platform(analysis, finding),
            RuleId::UserNamespaceConflict | RuleId::WindowsInvalidField => sets_a_refused_field(own, finding),
            _ => false,
        };
        if goes_with_other_values {
            occurrence.lower(Reason::ExploredValues, Severity::Medium);
        }
    }
}

/// A hook and its account have one weight, so the alphabet decides which comes first.
fn sorts_by_a_made_up_name(analysis: &ReleaseAnalysis, own: &Overlay, finding: &Finding) -> bool {
    let pod = finding.object.as_ref().and_then(|id| analysis.release.get(id));
    let account = finding.account().and_then(|account| analysis.accounts.get(account)?.object.as_ref());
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
    let fields = finding.fields.iter().filter_map(|field| field.rsplit('.').next());
    let mut fields = fields.chain((finding.rule == RuleId::UserNamespaceConflict).then_some("hostUsers"));
    fields.any(|field| own.sets.keys().any(|path| path.last() == field))
}

/// A program that watches every namespace, or is pointed at another, whose grants cover only its own namespace.
fn looks_beyond_its_grants(analysis: &ReleaseAnalysis, own: &Overlay, finding: &Finding) -> bool {
    let Some(identity) = finding.account().and_then(|account| analysis.accounts.get(account)) else {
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
    identity.helm_runs().next().is_none() && !is_miswired && finding.permissions.iter().any(is_beyond)
}

/// A single-namespace mode whose Role still lists what only the cluster-wide mode can use.
fn keeps_cluster_rules(finding: &Finding) -> bool {
    finding.object.as_ref().is_some_and(|role| role.kind == "Role")
        && !finding.permissions.is_empty()
        && finding.permissions.iter().all(|permission| permission.namespace.is_none())
}

/// A value such as `operatorNamespace` moves no object. It says where another release has put the subject.
fn points_at_another_release(analysis: &ReleaseAnalysis, own: &Overlay, finding: &Finding) -> bool {
    let Some(binding) = finding.object.as_ref().and_then(|id| analysis.policy.binding(id)) else { return false };
    let is_elsewhere = |namespace: &String| {
        own.sets.values().any(|value| value == namespace)
            && analysis.release.objects.iter().all(|object| object.id.namespace.as_ref() != Some(namespace))
    };
    binding.subjects.iter().filter_map(Subject::account).any(|account| is_elsewhere(&account.namespace))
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
