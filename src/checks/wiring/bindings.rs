//! Bindings whose role is not there, or that are not there themselves when the pod runs.

use std::sync::Arc;

use itertools::Itertools;

use super::names::{self, Stems};
use super::{Wiring, accounts_in, anything_in, subject_of};
use crate::analysis::{Identity, Usage};
use crate::finding::{Cause, Finding, Impact, RuleId, Severity, detail};
use crate::manifest::Owner;
use crate::rbac::{Binding, Role, Subject};
use crate::text;

pub fn findings(wiring: &Wiring) -> Vec<Finding> {
    let analysis = wiring.analysis;
    // A role that the server rejects is absent too, but has a finding of its own.
    let is_dangling = |binding: &&Arc<Binding>| {
        analysis.policy.role(&binding.role).is_none() && analysis.release.get(&binding.role).is_none()
    };
    let dangling = analysis.own_bindings().filter(is_dangling).map(|binding| absent_role(wiring, binding));
    dangling.chain(analysis.accounts.values().filter_map(|identity| too_late(wiring, identity))).collect()
}

fn absent_role(wiring: &Wiring, binding: &Binding) -> Finding {
    let (analysis, wanted) = (wiring.analysis, &binding.role);
    let finding = |severity, detail: detail::Wiring| {
        Finding::rated(RuleId::DanglingBinding, severity, binding.object.locate("/roleRef"), detail)
            .on(&binding.object)
            .of(subject_of(accounts_in(binding)))
            .because(Cause::AbsentRole)
    };
    let meant = meant_role(wiring, binding);
    if meant.is_none() && analysis.is_outside_role(wanted) {
        let is_expected = analysis.value_naming(&wanted.name).is_some() || wanted.name.starts_with("system:");
        return finding(
            if is_expected { Severity::Info } else { Severity::Low },
            detail::Wiring::OutsideRole(wanted.clone()),
        );
    }
    let is_absent = |subject: &Subject| {
        subject.account().is_some_and(|account| !wiring.exists(account) && !analysis.accounts.contains_key(account))
    };
    let is_leftover =
        (meant.is_none() && binding.subjects.iter().all(is_absent)) || names::is_about_retired_policy(&wanted.name);
    let detail =
        detail::Wiring::AbsentRole { role: wanted.clone(), meant: meant.map(|role| role.object.clone()), is_leftover };
    if is_leftover {
        return finding(Severity::Low, detail);
    }
    let Some(role) = meant else {
        return finding(Severity::High, detail)
            .costing(Impact::new(accounts_in(binding), [anything_in(binding.namespace())]));
    };
    let id = &role.object.id;
    let scope = id.namespace.as_deref().or(binding.namespace());
    let lost = role.rules.iter().map(|source| (scope.map(str::to_owned), source.rule.clone()));
    // Some distributions ship a ClusterRole under the name of a built-in Role.
    let may_exist = role.object.owner == Owner::Kubernetes && id.namespace.is_some() && wanted.namespace.is_none();
    finding(if may_exist { Severity::Medium } else { Severity::High }, detail)
        .costing(Impact { meant: Some(id.clone()), ..Impact::new(accounts_in(binding), lost) })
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
    let is_misspelling_of = |role: &&Arc<Role>| {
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
        .or_else(|| roles.clone().find(is_misspelling_of))
        .or_else(|| idle.filter(is_in_same_file).exactly_one().ok())
}

/// A grant that every pod of an account has to do without at some time. Known needs are judged as needs.
fn too_late(wiring: &Wiring, identity: &Identity) -> Option<Finding> {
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
    let detail = detail::Wiring::GrantTooLate {
        workload: workload.id.clone(),
        role: grant.role.object.id.clone(),
        absent: absent.iter().map(|object| phase.absence_of(object)).collect(),
    };
    let first = absent.first()?;
    Some(
        Finding::new(RuleId::DanglingBinding, first.location(), detail).on(first).of(account).because(Cause::HookOrder),
    )
}
