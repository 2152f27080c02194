//! Roles and bindings that the API server rejects, or changes without a word.

use std::sync::Arc;

use itertools::Itertools;
use serde_json::Value;

use super::{Wiring, accounts_in, anything_in};
use crate::finding::{Cause, Finding, Impact, RuleId, Severity, Subject, detail};
use crate::manifest::{Json, Object, Owner};
use crate::rbac::{Account, Defect};

pub fn findings(wiring: &Wiring) -> Vec<Finding> {
    let own = wiring.analysis.policy.defects.iter().filter(|defect| defect.object.owner == Owner::Release);
    let catalog = &wiring.analysis.release.catalog;
    let own = own.filter(|it| it.pointer != "/apiVersion" || !catalog.serves(it.object.body().text("/apiVersion")));
    let mut findings = Vec::new();
    for (_, defects) in &own.chunk_by(|defect| Arc::as_ptr(&defect.object)) {
        let defects = defects.collect_vec();
        // One typo often makes several defects: a misspelt `verbs` is an unknown key, and a rule without verbs.
        if defects.iter().any(|defect| defect.rejected) {
            findings.push(rejected(wiring, &defects));
        } else {
            findings.extend(defects.into_iter().map(unknown_key));
        }
    }
    findings
}

/// The defect's field, without its place in a list: `subjects/name`.
fn field(defect: &Defect) -> String {
    defect.pointer.split('/').filter(|key| !key.is_empty() && key.parse::<usize>().is_err()).join("/")
}

fn finding(defects: &[&Defect], severity: Severity, detail: detail::Wiring) -> Finding {
    let Defect { object, pointer, .. } = defects[0];
    let location = if pointer == "/apiVersion" { object.location() } else { object.locate(pointer) };
    Finding::rated(RuleId::InvalidRbac, severity, location, detail)
        .on(object)
        .of(Subject::Role)
        .because(Cause::Written(field(defects[0])))
        .in_fields(defects.iter().map(|defect| field(defect)))
}

fn rejected(wiring: &Wiring, defects: &[&Defect]) -> Finding {
    let (object, policy) = (&defects[0].object, &wiring.analysis.policy);
    let is_dropped = policy.role(&object.id).is_none() && policy.binding(&object.id).is_none();
    let impact = Impact::new(&would_reach(wiring, object), is_dropped.then(|| anything_in(None)));
    // A subject without a name may be meant for any account.
    let is_nameless = |subject: &Value| subject.text("/name").is_none_or(str::is_empty);
    let victims = impact.victims.filter(|_| !object.body().items("/subjects").iter().any(is_nameless));
    let detail = detail::Wiring::Rejected(defects.iter().copied().cloned().collect());
    finding(defects, Severity::High, detail).costing(Impact { comes_first: true, victims, ..impact })
}

fn unknown_key(defect: &Defect) -> Finding {
    let severity = if defect.pointer.starts_with("/rules/") { Severity::High } else { Severity::Medium };
    finding(&[defect], severity, detail::Wiring::UnknownKey(defect.clone()))
}

/// The accounts that would gain from a rejected role or binding.
fn would_reach(wiring: &Wiring, object: &Object) -> Vec<Account> {
    let is_subject = |account: &&Account| {
        object.body().items("/subjects").iter().any(|subject| subject.text("/name") == Some(&account.name))
    };
    let bound = wiring.bindings_to(&object.id).iter().flat_map(|binding| accounts_in(binding));
    wiring.analysis.accounts.keys().filter(is_subject).chain(bound).cloned().collect()
}
