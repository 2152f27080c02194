//! Roles and bindings that the API server rejects, or changes without a word.

use std::sync::Arc;

use itertools::Itertools;

use super::causes::{Fault, anything_in};
use super::{Wiring, accounts_in};
use crate::checks::{Check, Family, Finding, Run, Severity};
use crate::manifest::{Json, Object, Owner};
use crate::rbac::{Account, Defect};
use crate::text;

pub(super) const INVALID: Check = Check {
    id: "invalid-rbac",
    family: Family::Refusal,
    severity: Severity::High,
    summary: "the API server rejects a role or binding, or drops one of its keys",
    explanation: "A rejected object fails the install. An unknown key fails it on Helm 4; Helm 3 only warns, and the \
        server drops the key. That is `high` in a rule, where `resourceName` for `resourceNames` grants every name, \
        and `medium` elsewhere.",
    remedy: "Correct the field.",
    run: Run::Elsewhere,
};

pub(super) fn faults(wiring: &Wiring) -> Vec<Fault> {
    let own = wiring.analysis.policy.defects.iter().filter(|defect| defect.object.owner == Owner::Release);
    let mut faults = Vec::new();
    for (_, defects) in &own.chunk_by(|defect| Arc::as_ptr(&defect.object)) {
        let defects = defects.collect_vec();
        // One slip often makes several defects: a misspelt `verbs` is an unknown key, and a rule without verbs.
        if defects.iter().any(|defect| defect.rejected) {
            faults.push(rejected(wiring, &defects));
        } else {
            faults.extend(defects.into_iter().map(unknown_key));
        }
    }
    faults
}

fn finding(defect: &Defect, message: String) -> Finding {
    let Defect { object, pointer, problem, fix, .. } = defect;
    let location = if pointer == "/apiVersion" { object.location() } else { object.locate(pointer) };
    INVALID.finding(object, location, message).distinct_by(problem).advising(fix)
}

fn rejected(wiring: &Wiring, defects: &[&Defect]) -> Fault {
    let object = &defects[0].object;
    let problems = text::short_list(defects.iter().map(|defect| &defect.problem).unique(), 3);
    let message = format!("The API server rejects {}, which fails the install: {problems}.", object.id);
    let policy = &wiring.analysis.policy;
    let is_dropped = policy.role(&object.id).is_none() && policy.binding(&object.id).is_none();
    let fault = Fault::new(finding(defects[0], message));
    let fault = fault.costing(&would_reach(wiring, object), is_dropped.then(|| anything_in(None)));
    Fault { comes_first: true, ..fault }
}

fn unknown_key(defect: &Defect) -> Fault {
    let is_in_rule = defect.pointer.starts_with("/rules/");
    let widens = is_in_rule && defect.pointer.to_lowercase().contains("name");
    let message = format!(
        "In {}, {}. Helm 4 refuses the object. With Helm 3 the server drops the key{}.",
        defect.object.id,
        defect.problem,
        if widens { ", so the rule grants more than it says" } else { "" }
    );
    Fault::new(finding(defect, message).rated(if is_in_rule { Severity::High } else { Severity::Medium }))
}

/// The accounts that would gain from a rejected role or binding.
fn would_reach(wiring: &Wiring, object: &Object) -> Vec<Account> {
    let is_subject = |account: &&Account| {
        object.body().items("/subjects").iter().any(|subject| subject.text("/name") == Some(&account.name))
    };
    let bound = wiring.bindings_to(&object.id).iter().flat_map(|binding| accounts_in(binding));
    wiring.analysis.accounts.keys().filter(is_subject).chain(bound).cloned().collect()
}
