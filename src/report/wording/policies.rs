//! Admission policies, and the allow lists that they read.

use itertools::Itertools;
use serde_json::{Value, json};

use super::{Wording, object_names, rules};
use crate::admission::policies::guard::Effect;
use crate::finding::Finding;
use crate::finding::detail::{HardeningGap, PolicyAdmission};
use crate::manifest::yaml;
use crate::text;

pub(super) fn of(detail: &PolicyAdmission, finding: &Finding) -> Wording {
    match detail {
        PolicyAdmission::MutateOnly { policy, gap, validation } => {
            mutate_only(finding, policy, gap, validation.clone())
        }
        PolicyAdmission::InputWritable { policy, input, grant, operations, open_verbs, guard, list } => {
            let verb =
                |operation: &&str| if *operation == "UPDATE" { "change".to_owned() } else { operation.to_lowercase() };
            let can = format!("{} {input}", text::and_list(operations.iter().map(verb)));
            let wording = Wording::new(
                format!("{can}, a policy's allow list"),
                format!(
                    "{} can {can}, the list that {policy} reads, through {}, {} and its rule at {}.",
                    finding.subject,
                    grant.binding.object.id,
                    grant.role.object.id,
                    grant.source.location(),
                ),
            );
            let wording = wording.and(guard_effect(guard.as_ref(), open_verbs));
            let is_unguarded = guard.as_ref().is_none_or(|(effect, _)| *effect < Effect::Exempts);
            match list {
                _ if open_verbs.is_empty() => {
                    wording.advising("Keep the guard enforcing, or narrow the rule so that none is needed.")
                }
                Some((namespace, name)) if is_unguarded => wording
                    .advising(format!(
                        "{} This one lets only system:masters write it; add whoever maintains it.",
                        rules::text(finding.rule).remedy
                    ))
                    .pasting(guard_policy(namespace.as_deref(), name)),
                _ => wording,
            }
        }
        PolicyAdmission::InputGoverned { policy, input, namespace } => {
            let place =
                namespace.as_ref().map_or("that it governs".to_owned(), |name| format!("and governs {name} too"));
            Wording::new(
                format!("{policy} reads its list from a namespace that it governs"),
                format!(
                    "{policy} reads its list from {input} {place}, so whoever may write ConfigMaps there sets their own limits."
                ),
            )
        }
        PolicyAdmission::InputMissing { policy, input, is_enforcing, fails_open, namesake } => {
            let reads = format!("{policy} reads {input}, which is not in the input");
            Wording::new(reads.clone(), format!("{reads}."))
                .and(match (is_enforcing, fails_open) {
                    (false, _) => "Without it, the policy reports errors instead of results.",
                    (true, true) => "Without it, the policy lets every request through.",
                    (true, false) => "Without it, the policy refuses every request that it matches.",
                })
                .and_any(namesake.iter().map(|id| format!("There is a {id}.")))
        }
        PolicyAdmission::InputWildcard { policy, is_cel } => {
            let ((id, name), keys) = (object_names(finding), text::short_list(&finding.fields, 3));
            Wording::new(
                format!("{name} holds `*` under {keys}"),
                format!("{id} holds `*` under {keys}, which {policy} reads."),
            )
            .and(if *is_cel {
                "It allows everything if the expression treats it as a wildcard, and nothing if not."
            } else {
                "It matches everything."
            })
        }
    }
}

fn mutate_only(finding: &Finding, policy: &str, gap: &HardeningGap, validation: Option<Value>) -> Wording {
    let adds =
        format!("{policy} adds {} only if absent", text::and_list(finding.fields.iter().map(|it| format!("`{it}`"))));
    let wording = Wording::new(adds.clone(), format!("{adds}, so a pod that sets its own keeps it, without a trace."));
    let wording = wording.and(match gap {
        HardeningGap::AuditsPod { policy, pod } => format!("{policy} only audits {pod}."),
        HardeningGap::Audits { policy } => format!("{policy} checks it, but is set to Audit."),
        HardeningGap::MissesPod { policy, pod } => format!("{policy} checks it, but does not cover {pod}."),
        HardeningGap::NoRule => "No validate rule checks it.".to_owned(),
    });
    let Some(mut rule) = validation else {
        let expression = |field| format!("- expression: \"!has(object.spec.{field}) || !object.spec.{field}\"\n");
        return wording
            .advising("Add a validating policy that denies, with the same matchConstraints and this validation.")
            .pasting(finding.fields.iter().map(expression).join(""));
    };
    rule["validate"]["message"] = format!("{} may not be weakened.", text::and_list(&finding.fields)).into();
    wording.advising("Add this rule beside it.").pasting(yaml::to_text(&json!([rule])))
}

fn guard_effect(guard: Option<&(Effect, String)>, open_verbs: &[String]) -> String {
    match guard {
        None => "No guard policy stops it.".to_owned(),
        Some((Effect::Blocks, guard)) => format!("{guard} stops it."),
        Some((Effect::MayBlock, guard)) => {
            format!("{guard} may stop it, on a condition that cannot be worked out here.")
        }
        Some((Effect::Exempts, guard)) => format!("{guard} guards the list, but exempts this subject."),
        Some((Effect::OnlyAudits, guard)) => format!("{guard} would stop it, but only audits."),
        Some((Effect::Unseen, guard)) => {
            format!("{guard} would stop it, but a default Kyverno install skips that namespace.")
        }
        Some((Effect::OtherOperations, guard)) => {
            let verbs = text::and_list(open_verbs.iter().map(|verb| format!("`{verb}`")));
            format!("{guard} guards the list, but not against {verbs}.")
        }
    }
}

/// A ValidatingAdmissionPolicy, since the API server runs those in every namespace.
fn guard_policy(namespace: Option<&str>, list: &str) -> String {
    let name = format!("guard-{list}");
    let version = "admissionregistration.k8s.io/v1";
    let header = |kind, spec| json!({"apiVersion": version, "kind": kind, "metadata": {"name": name}, "spec": spec});
    let rule = json!({
        "apiGroups": [""],
        "apiVersions": ["v1"],
        "resources": ["configmaps"],
        "operations": ["CREATE", "UPDATE", "DELETE"],
    });
    // A request to delete a collection has no name, so `resourceNames` would let it through.
    let is_list =
        format!("(request.operation == 'DELETE' ? oldObject.metadata.name : object.metadata.name) == {}", json!(list));
    let is_there = namespace.map(|namespace| format!(" && request.namespace == {}", json!(namespace)));
    let policy = json!({
        "matchConstraints": {"resourceRules": [rule]},
        "matchConditions": [{"name": "is-the-list", "expression": is_list + &is_there.unwrap_or_default()}],
        "validations": [{"expression": "'system:masters' in request.userInfo.groups"}],
    });
    let binding = json!({"policyName": name, "validationActions": ["Deny"]});
    let documents = [header("ValidatingAdmissionPolicy", policy), header("ValidatingAdmissionPolicyBinding", binding)];
    documents.iter().map(|document| format!("---\n{}", yaml::to_text(document))).join("")
}
