//! Bindings whose role is not there, or that are not there themselves when the pod runs.

use std::sync::Arc;

use itertools::Itertools;

use super::causes::{Fault, anything_in};
use super::names::{self, Stems};
use super::{Wiring, accounts_in};
use crate::analysis::{Identity, Usage};
use crate::checks::{Check, Family, Run, Severity};
use crate::manifest::Owner;
use crate::rbac::{Binding, Role, Subject};
use crate::text;

pub(super) const DANGLING: Check = Check {
    id: "dangling-binding",
    family: Family::Refusal,
    severity: Severity::High,
    summary: "a binding refers to a role or subject that is not there",
    explanation: "The API server accepts a binding to an absent role or account, and the binding grants nothing. The \
        finding is `high` where the reference is evidently meant for an object of the release: it has the wrong kind, \
        namespace or spelling, or is named after the release. So is a binding that Helm creates only after the hook \
        that it is for. A role or account that the cluster may have is `low`, or `info` if a value names it.",
    remedy: "Correct the reference, or pass the object with --with if the cluster has it.",
    run: Run::Elsewhere,
};

pub(super) fn faults(wiring: &Wiring) -> Vec<Fault> {
    let analysis = wiring.analysis;
    // A role that the server rejects is absent too, but has a finding of its own.
    let is_dangling = |binding: &&Arc<Binding>| {
        analysis.policy.role(&binding.role).is_none() && analysis.release.get(&binding.role).is_none()
    };
    let dangling = analysis.own_bindings().filter(is_dangling).map(|binding| absent_role(wiring, binding));
    dangling.chain(analysis.accounts.values().filter_map(|identity| too_late(wiring, identity))).collect()
}

fn absent_role(wiring: &Wiring, binding: &Binding) -> Fault {
    let (analysis, wanted) = (wiring.analysis, &binding.role);
    let refers = format!("{} refers to {wanted}", binding.object.id);
    let finding = |message| {
        let finding = DANGLING.finding(&binding.object, binding.object.locate("/roleRef"), message);
        match accounts_in(binding).exactly_one() {
            Ok(account) => finding.of(account),
            Err(_) => finding,
        }
    };
    let meant = meant_role(wiring, binding);
    if meant.is_none() && analysis.is_outside_role(wanted) {
        let is_expected = analysis.value_naming(&wanted.name).is_some() || wanted.name.starts_with("system:");
        let message =
            format!("{refers}, which is not in the input. It grants nothing unless the cluster has that role.");
        return Fault::new(finding(message).rated(if is_expected { Severity::Info } else { Severity::Low }));
    }
    let mut finding = finding(format!("{refers}, which nothing creates, so it grants nothing."));
    let mut lost = vec![anything_in(binding.namespace())];
    if let Some(role) = meant {
        let id = &role.object.id;
        finding.message += &format!(" Did you mean {id}?");
        finding = finding.advising(match (&id.namespace, binding.namespace()) {
            (Some(namespace), Some(here)) if here != namespace && role.object.owner == Owner::Release => {
                format!("A Role can only be bound in its own namespace: render one in {here}, or move the binding.")
            }
            (Some(namespace), here) if here != Some(namespace) => {
                format!("A Role can only be bound in its own namespace: use a RoleBinding in {namespace}.")
            }
            _ => format!(
                "Set roleRef to kind {}, name {}. It cannot be edited in place, so rename the binding too.",
                id.kind, id.name
            ),
        });
        let scope = id.namespace.as_deref().or(binding.namespace());
        lost = role.rules.iter().map(|source| (scope.map(str::to_owned), source.rule.clone())).collect();
        // Some distributions ship a ClusterRole under the name of a built-in Role.
        if role.object.owner == Owner::Kubernetes && id.namespace.is_some() && wanted.namespace.is_none() {
            finding.severity = Severity::Medium;
        }
    }
    let is_leftover = |subject: &Subject| {
        subject.account().is_some_and(|account| !wiring.exists(account) && !analysis.accounts.contains_key(account))
    };
    if (meant.is_none() && binding.subjects.iter().all(is_leftover)) || names::is_about_retired_policy(&wanted.name) {
        return Fault::new(finding.rated(Severity::Low).advising("Render the binding only together with its role."));
    }
    let fault = Fault::new(finding).costing(accounts_in(binding), lost);
    Fault { meant: meant.map(|role| role.object.id.clone()), ..fault }
}

/// The role that a binding was evidently meant to refer to.
fn meant_role<'a>(wiring: &Wiring<'a>, binding: &Binding) -> Option<&'a Arc<Role>> {
    let (analysis, name) = (wiring.analysis, &*binding.role.name);
    let roles = analysis.policy.roles();
    let namesakes = roles.clone().filter(|role| role.object.id.name == name);
    if let Some(namesake) = namesakes.min_by_key(|role| !wiring.bindings_to(&role.object.id).is_empty()) {
        return Some(namesake);
    }
    if analysis.value_naming(name).is_some() || !wiring.may_guess() {
        return None;
    }
    let is_slip_of = |role: &&Arc<Role>| {
        let other = &*role.object.id.name;
        strsim::osa_distance(name, other) == 1 && text::nearest(name, [other]).is_some()
    };
    let is_idle =
        |role: &&Arc<Role>| role.object.owner == Owner::Release && wiring.bindings_to(&role.object.id).is_empty();
    let (idle, stems) = (roles.clone().filter(is_idle), Stems::of(analysis));
    let is_alike = |role: &&Arc<Role>| {
        stems.are_alike(name, &role.object.id.name) || role.object.id.name == binding.object.id.name
    };
    let is_in_same_file = |role: &&Arc<Role>| {
        !analysis.is_outside_role(&binding.role) && role.object.location().file == binding.object.location().file
    };
    (idle.clone().find(is_alike))
        .or_else(|| roles.clone().find(is_slip_of))
        .or_else(|| idle.filter(is_in_same_file).exactly_one().ok())
}

/// A grant that every pod of an account has to do without at some time. Known needs are judged as needs.
fn too_late(wiring: &Wiring, identity: &Identity) -> Option<Fault> {
    let account = &identity.account;
    let is_opaque = |usage: &&Usage| usage.gaps.iter().any(|gap| gap.opaque) && identity.unmet(usage).is_empty();
    let usage = identity.usages.iter().find(is_opaque)?;
    let workload = &usage.workload.as_ref()?.object;
    let own =
        identity.grants.iter().filter(|grant| grant.binding.subjects.contains(&Subject::Account(account.clone())));
    let mut own =
        own.filter(|grant| grant.is_from_release() && !names::is_about_retired_policy(&grant.role.object.id.name));
    let (grant, phase) = own.find_map(|grant| {
        let phase_without = |usage| {
            Usage::phases(usage).into_iter().find(|phase| {
                let is_there = phase.has(&grant.binding.object) && phase.has(&grant.role.object);
                !is_there && {
                    let in_force = identity.grants.given(|object| phase.has(object));
                    !grant.permissions().all(|permission| in_force.covers(&permission))
                }
            })
        };
        let pods = identity.usages.iter().filter(|usage| usage.workload.is_some());
        pods.map(phase_without).all(|phase| phase.is_some()).then(|| Some((grant, phase_without(usage)?)))?
    })?;
    if !wiring.analysis.account_objects(account).iter().any(|object| phase.has(object)) {
        return None;
    }
    let absent =
        [&grant.binding.object, &grant.role.object].into_iter().filter(|object| !phase.has(object)).collect_vec();
    let message = format!(
        "{} {} runs as {account} without the rules of {}: {}.",
        workload.id.kind,
        workload.id.name,
        grant.role.object.id,
        phase.explain_absence(absent.first()?)
    );
    let finding = DANGLING.finding(absent[0], absent[0].location(), message).of(account);
    Some(Fault::new(finding.advising(absent.iter().map(|object| phase.remedy(object)).join(" "))))
}
