//! Roles, bindings and accounts that do not connect.

use itertools::Itertools;

use super::{Wording, brief, hooks, object_names, rule_mistakes};
use crate::analysis::ReleaseAnalysis;
use crate::finding::detail::{SubjectProblem, Wiring};
use crate::finding::{Detail, Finding, Mitigation};
use crate::manifest::{Location, Object, ObjectRef, Owner, yaml};
use crate::rbac::{Account, Defect};
use crate::text;

pub(super) fn of(detail: &Wiring, finding: &Finding, analysis: &ReleaseAnalysis) -> Wording {
    let ((id, name), subject) = (object_names(finding), &finding.subject);
    match detail {
        Wiring::AbsentAccount { users, meant } => absent_account(finding, users, meant.as_deref()),
        Wiring::AccountTooLate(absence) => Wording::new(
            format!("does not exist when {name} runs"),
            format!("{name} runs as {subject}, but {}.", hooks::why_absent(absence)),
        )
        .and("The API server refuses the pod.")
        .advising(hooks::remedy(std::slice::from_ref(absence))),
        Wiring::OutsideRole(role) => Wording::new(
            format!("is bound to {}, which is not in the input", brief(role)),
            format!("{id} refers to {role}, which is not in the input."),
        )
        .and("It grants nothing unless the cluster has that role."),
        Wiring::AbsentRole { role, meant, is_leftover } => absent_role(finding, role, meant.as_deref(), *is_leftover),
        Wiring::GrantTooLate { workload, role, absent } => {
            let why = absent.iter().take(1).map(hooks::why_absent).join("");
            Wording::new(
                format!("lacks {} when {} runs", brief(role), brief(workload)),
                format!("{} runs as {subject} without the rules of {role}: {why}.", brief(workload)),
            )
            .advising(hooks::remedy(absent))
        }
        Wiring::AbsentSubject { problem, role, meant } => absent_subject(finding, problem, role, meant.as_ref()),
        Wiring::IneffectiveRule { mistakes, accounts, is_covered } => {
            rule_mistakes::of(finding, analysis, mistakes, accounts, *is_covered)
        }
        Wiring::Rejected(defects) => rejected(defects),
        Wiring::UnknownKey(defect) => unknown_key(defect),
        Wiring::Duplicate { first, more } => duplicate(finding, first, *more),
        Wiring::UnboundRole => Wording::new(
            format!("no binding refers to {name}"),
            format!("No binding refers to {id}, so its rules reach nobody."),
        ),
        Wiring::UnusedAccount { instead } => Wording::new("no pod runs as it", format!("No pod runs as {subject}."))
            .and_any(
                instead.iter().map(|id| format!("{} runs as `default`, without that account's grants.", brief(id))),
            ),
    }
}

/// A fault as the reason why a permission is missing.
pub(super) fn as_cause(fault: &Finding, wording: &Wording) -> String {
    let Detail::Wiring(detail) = &fault.detail else { return wording.message() };
    match &**detail {
        Wiring::AbsentAccount { meant: Some(meant), .. } => {
            let twin = Account::new(meant.id.namespace.as_deref().unwrap_or_default(), &meant.id.name);
            format!("The account does not exist; the release creates and binds {twin} instead.")
        }
        Wiring::IneffectiveRule { .. } => wording.headline.clone(),
        _ => wording.message(),
    }
}

fn absent_account(finding: &Finding, users: &[ObjectRef], meant: Option<&Object>) -> Wording {
    let who = text::short_list(users.iter().map(brief), 2);
    let runs = format!("{who} {} as {}", if users.len() == 1 { "runs" } else { "run" }, finding.subject);
    let label = format!("is not created, so {who} cannot start");
    if let Some(Mitigation::SuppliedAccount(path)) = finding.mitigations.first() {
        return Wording::new(label, format!("{runs}, which the value {path} names and the chart does not create."))
            .advising("Create the account before installing. To have it audited, pass it and its grants with --with.");
    }
    let wording = Wording::new(label, format!("{runs}, which nothing creates, so the API server refuses every pod."));
    match (meant, finding.account()) {
        (Some(meant), account) => {
            let is_misplaced = account.is_some_and(|account| account.name == meant.id.name);
            wording.and(format!("The release creates {} instead.", meant.id)).advising(format!(
                "Give the pod and the ServiceAccount ({}) the same {}.",
                meant.location(),
                if is_misplaced { "namespace" } else { "name, from one helper" }
            ))
        }
        (None, Some(Account { namespace, name })) => wording.pasting(format!(
            "---\napiVersion: v1\nkind: ServiceAccount\nmetadata:\n  name: {}\n  namespace: {}\n",
            yaml::scalar(name),
            yaml::scalar(namespace)
        )),
        (None, None) => wording,
    }
}

fn absent_role(finding: &Finding, role: &ObjectRef, meant: Option<&Object>, is_leftover: bool) -> Wording {
    let wording = Wording::new(
        format!("is bound to {}, which nothing creates", brief(role)),
        format!("{} refers to {role}, which nothing creates, so it grants nothing.", object_names(finding).0),
    );
    let wording = wording.and_any(meant.map(|meant| format!("Did you mean {}?", meant.id)));
    let Some(Object { id, owner, .. }) = meant.filter(|_| !is_leftover) else {
        return if is_leftover { wording.advising("Render the binding only together with its role.") } else { wording };
    };
    wording.advising(match (&id.namespace, finding.object.as_ref().and_then(|binding| binding.namespace.as_ref())) {
        (Some(namespace), Some(here)) if here != namespace && *owner == Owner::Release => {
            format!("A Role can only be bound in its own namespace: render one in {here}, or move the binding.")
        }
        (Some(namespace), here) if here != Some(namespace) => {
            format!("A Role can only be bound in its own namespace: use a RoleBinding in {namespace}.")
        }
        _ => format!(
            "Set roleRef to kind {}, name {}. It cannot be edited in place, so rename the binding too.",
            id.kind, id.name
        ),
    })
}

fn absent_subject(finding: &Finding, problem: &SubjectProblem, role: &ObjectRef, meant: Option<&Account>) -> Wording {
    let (fault, advice) = match (problem, meant) {
        (SubjectProblem::WrongNamespace(written), _) => (
            format!("looks for its subject in {written}"),
            format!(
                "Set the subject's namespace to {}, with the expression that places the account.",
                meant.map_or("the account's", |account| &account.namespace)
            ),
        ),
        (SubjectProblem::NoSuchAccount(account), _) => (
            format!("binds the account {account}, which the release does not create"),
            meant.map_or(
                "Render the subject only together with its account, or pass the account with --with.".to_owned(),
                |meant| format!("Name the subject {}, with the expression that names the account.", meant.name),
            ),
        ),
        (SubjectProblem::NoSuchIdentity { kind, name, is_one_account }, _) => (
            format!("binds the {kind} `{name}`, which matches no ServiceAccount"),
            if *is_one_account {
                "Use `kind: ServiceAccount`, with the account's name and namespace.".to_owned()
            } else {
                "Use `kind: Group` with the name `system:serviceaccounts:NAMESPACE`; it takes no wildcard.".to_owned()
            },
        ),
    };
    let (id, name) = object_names(finding);
    let loss = meant.map(|account| format!(", so {account} does not get {role}")).unwrap_or_default();
    let is_up_for_grabs = meant.is_none() && matches!(problem, SubjectProblem::NoSuchAccount(_));
    Wording::new(format!("{name} {fault}"), format!("{id} {fault}{loss}."))
        .and_any(is_up_for_grabs.then(|| format!("Whoever creates it gets {role}.")))
        .advising(advice)
}

fn rejected(defects: &[Defect]) -> Wording {
    let Defect { object, problem, fix, .. } = &defects[0];
    let problems = text::short_list(defects.iter().map(|defect| &defect.problem).unique(), 3);
    Wording::new(
        format!("{} is rejected: {problem}", brief(&object.id)),
        format!("The API server rejects {}, which fails {}: {problems}.", object.id, hooks::operations(object)),
    )
    .advising(fix)
}

fn unknown_key(Defect { object, pointer, problem, fix, .. }: &Defect) -> Wording {
    let widens = pointer.starts_with("/rules/") && pointer.to_lowercase().contains("name");
    Wording::new(format!("in {}, {problem}", brief(&object.id)), format!("In {}, {problem}.", object.id))
        .and("Helm 4 refuses the object.")
        .and(format!(
            "With Helm 3 the server drops the key{}.",
            if widens { ", so the rule grants more than it says" } else { "" }
        ))
        .advising(fix)
}

fn duplicate(finding: &Finding, first: &Location, more: usize) -> Wording {
    let (id, name) = object_names(finding);
    let place =
        if *first == finding.location { "by this same template".to_owned() } else { format!("here and at {first}") };
    Wording::new(format!("{name} is rendered twice"), format!("{id} is rendered twice, {place}."))
        .and("Helm 3 fails to install that; with Helm 4 one overwrites the other.")
        .and_any((more > 0).then(|| format!("These two charts collide on {}.", text::count(more, "more object"))))
}
