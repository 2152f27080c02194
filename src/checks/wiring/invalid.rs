//! Roles and bindings that the API server rejects, or changes without a word.

use itertools::Itertools;

use super::causes::{Fault, anything_in};
use super::{Wiring, accounts_in};
use crate::checks::{Check, Family, Run, Severity};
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
    let own = wiring.graph.policy.defects.iter().filter(|defect| defect.object.owner == Owner::Release);
    // A misspelt `verbs` is both an unknown key and a rule without verbs.
    let by_part = own.chunk_by(|defect| (&defect.object.id, defect.pointer.split('/').take(3).collect_vec()));
    by_part.into_iter().map(|(_, defects)| fault(wiring, &defects.collect_vec())).collect()
}

fn fault(wiring: &Wiring, defects: &[&Defect]) -> Fault {
    let Defect { object, pointer, fix, .. } = defects[0];
    let problems = text::short_list(defects.iter().map(|defect| &defect.problem), 3);
    let finding =
        |message| INVALID.finding(object, object.locate(pointer), message).distinct_by(&problems).advising(fix);
    if defects.iter().any(|defect| defect.rejected) {
        let finding = finding(format!("The API server rejects {}, which fails the install: {problems}.", object.id));
        let fault = Fault::new(finding).costing(&would_reach(wiring, object), [anything_in(None)]);
        return Fault { comes_first: true, ..fault };
    }
    let is_in_rule = pointer.starts_with("/rules/");
    let widens = is_in_rule && pointer.to_lowercase().contains("name");
    let message = format!(
        "In {}, {problems}. Helm 4 refuses the object. With Helm 3 the server drops the key{}.",
        object.id,
        if widens { ", so the rule grants more than it says" } else { "" }
    );
    Fault::new(finding(message).rated(if is_in_rule { Severity::High } else { Severity::Medium }))
}

/// The accounts that would gain from a rejected role or binding.
fn would_reach(wiring: &Wiring, object: &Object) -> Vec<Account> {
    let is_subject = |account: &&Account| {
        object.body().items("/subjects").iter().any(|subject| subject.text("/name") == Some(&account.name))
    };
    let bound = wiring.bindings_to(&object.id).iter().flat_map(|binding| accounts_in(binding));
    wiring.graph.accounts.keys().filter(is_subject).chain(bound).cloned().collect()
}
