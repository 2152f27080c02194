//! Who can rewrite the allow list of a policy, and whether a guard stops them.

use std::collections::BTreeMap;

use itertools::Itertools;
use serde_json::json;

use crate::admission::Cluster;
use crate::admission::policies::Rule;
use crate::admission::policies::guard::{self, Effect};
use crate::admission::policies::inputs::Input;
use crate::checks::{Check, Family, Finding, Run, Severity};
use crate::manifest::{Owner, yaml};
use crate::rbac::{Grant, Grants, Permission, Subject};
use crate::text;

pub(super) const CHECK: Check = Check {
    id: "policy-input-writable",
    family: Family::Admission,
    severity: Severity::High,
    summary: "a subject can rewrite the allow list that a policy reads",
    explanation: "A policy is only as strong as the RBAC on its inputs. The finding gives the binding, role and rule \
        through which the subject can create, change or delete the ConfigMap, and what any guard policy does about it. \
        It is `info` where a guard blocks every such write, and `medium` where the guard exempts the subject or cannot \
        be worked out, the policy only audits, or the subject can only break the policy rather than widen it.",
    remedy: "Pin the rule with resourceNames, move the list out of the subject's reach, or guard it with a policy.",
    run: Run::Elsewhere,
};

/// Each operation that admission sees, as a verb of prose, with the RBAC verbs that cause it.
const OPERATIONS: [(&str, &str, &[&str]); 4] = [
    ("CREATE", "create", &["create"]),
    ("UPDATE", "change", &["update", "patch"]),
    ("DELETE", "delete", &["delete"]),
    ("DELETE", "delete", &["deletecollection"]),
];

struct Write<'a> {
    operation: &'static str,
    word: &'static str,
    permissions: Vec<Permission>,
    grant: &'a Grant,
    guard: Option<(Effect, &'a Rule<'a>)>,
}

impl Write<'_> {
    fn effect(&self) -> Option<Effect> {
        self.guard.map(|(effect, _)| effect)
    }
}

pub(super) fn findings(cluster: &Cluster, input: &Input) -> Vec<Finding> {
    let is_own =
        input.rule.is_in_release() || input.lists(cluster.release).iter().any(|list| list.owner == Owner::Release);
    let mut by_subject: BTreeMap<&Subject, Vec<Grant>> = BTreeMap::new();
    for binding in cluster.rbac.bindings().filter(|binding| binding.object.owner != Owner::Kubernetes) {
        let grants = cluster
            .rbac
            .grants_through(binding)
            .into_iter()
            .filter(|grant| is_own || grant.is_from_release())
            .collect_vec();
        binding
            .subjects
            .iter()
            .for_each(|subject| by_subject.entry(subject).or_default().extend(grants.iter().cloned()));
    }
    by_subject.into_iter().filter_map(|(subject, grants)| finding(cluster, input, subject, &Grants(grants))).collect()
}

fn writes<'a>(cluster: &'a Cluster, input: &Input, subject: &Subject, grants: &'a Grants) -> Vec<Write<'a>> {
    let lists = input.lists(cluster.release);
    let names = input.name.iter().chain(lists.iter().map(|list| &list.id.name)).unique().collect_vec();
    let is_immutable = !lists.is_empty() && lists.iter().all(|list| list.body()["immutable"] == true);
    let allowed = |grant: &Grant, verb: &str| {
        let namespace = input.namespace.as_deref().or(grant.namespace());
        let on_any = Permission::new(verb, "", "configmaps").within(namespace);
        // These two name no object, so a rule that is pinned to a name never allows them.
        if matches!(verb, "create" | "deletecollection") || names.is_empty() {
            return Some(on_any).filter(|request| grant.allows(request));
        }
        names.iter().map(|name| on_any.clone().named(Some(name))).find(|request| grant.allows(request))
    };
    let reaches_a_list = |grant: &&Grant| {
        input.namespace.is_some()
            || grant.namespace().is_none_or(|namespace| input.may_govern(cluster.release, namespace))
    };
    let write = |(operation, word, verbs): (&'static str, &'static str, &[&str])| {
        let of = |grant: &'a Grant| (grant, verbs.iter().filter_map(|verb| allowed(grant, verb)).collect_vec());
        let (grant, permissions) =
            grants.iter().map(of).find(|(grant, allowed)| !allowed.is_empty() && reaches_a_list(grant))?;
        let guard =
            guard::strongest(cluster, input, permissions[0].namespace.as_deref(), subject, (operation, verbs[0]));
        Some(Write { operation, word, permissions, grant, guard })
    };
    OPERATIONS
        .into_iter()
        .filter(|(operation, ..)| !(is_immutable && *operation == "UPDATE"))
        .filter_map(write)
        .collect()
}

fn finding(cluster: &Cluster, input: &Input, subject: &Subject, grants: &Grants) -> Option<Finding> {
    let writes = writes(cluster, input, subject, grants);
    let open = writes.iter().filter(|write| write.effect() != Some(Effect::Blocks)).collect_vec();
    let worst = writes.iter().min_by_key(|write| (write.effect(), write.operation != "UPDATE"))?;
    let (grant, rule) = (worst.grant, input.rule);
    let guard = match worst.guard {
        None => "No guard policy stops it".to_owned(),
        Some((Effect::Blocks, guard)) => format!("{guard} stops it"),
        Some((Effect::MayBlock, guard)) => {
            format!("{guard} may stop it, on a condition that cannot be worked out here")
        }
        Some((Effect::Exempts, guard)) => format!("{guard} guards the list, but exempts this subject"),
        Some((Effect::OnlyAudits, guard)) => format!("{guard} would stop it, but only audits"),
        Some((Effect::Unseen, guard)) => {
            format!("{guard} would stop it, but a default Kyverno install skips that namespace")
        }
        Some((Effect::OtherOperations, guard)) => {
            format!(
                "{guard} guards the list, but not against {}",
                text::and_list(open.iter().map(|write| format!("`{}`", write.permissions[0].verb)))
            )
        }
    };
    let message = format!(
        "{subject} can {} {input}, the list that {rule} reads, through {}, {} and its rule at {}. {guard}.",
        text::and_list(writes.iter().map(|write| write.word).unique()),
        grant.binding.object.id,
        grant.role.object.id,
        grant.source.location(),
    );
    let (object, location) = if grant.is_from_release() {
        (&**grant.object(), grant.location())
    } else {
        (input.named_in, input.location.clone())
    };
    let mut finding = CHECK.finding(object, location, message).rated(severity(cluster, input, grants, &open));
    if open.is_empty() {
        finding = finding.advising("Keep the guard enforcing, or narrow the rule so that none is needed.");
    } else if worst.effect() < Some(Effect::Exempts)
        && let Some(yaml) = guard_policy(input)
    {
        finding = finding
            .advising(format!("{} This one lets only system:masters write it; add whoever maintains it.", CHECK.remedy))
            .pasting(yaml);
    }
    let permissions = writes.iter().flat_map(|write| write.permissions.clone());
    Some(Finding {
        account: subject.account().cloned(),
        cause: format!("{input} {subject}"),
        ..finding.about(permissions)
    })
}

fn severity(cluster: &Cluster, input: &Input, grants: &Grants, open: &[&Write]) -> Severity {
    let can = |operation: &str| open.iter().any(|write| write.operation == operation);
    let can_add_one = input.name.is_none() || input.namespace.is_none() || input.lists(cluster.release).is_empty();
    let can_widen =
        can("UPDATE") || (can("CREATE") && (can_add_one || can("DELETE"))) || (can("DELETE") && input.fails_open);
    if open.is_empty() {
        Severity::Info
    } else if grants.allows(&Permission::on("delete", input.rule.policy)) || !(can_widen || can("DELETE")) {
        // The subject administers the policy itself, or can only create a list that exists already.
        Severity::Low
    } else if can_widen && input.rule.is_enforcing() && open.iter().any(|write| write.effect() < Some(Effect::Exempts))
    {
        Severity::High
    } else {
        Severity::Medium
    }
}

/// A ValidatingAdmissionPolicy, since the API server runs those in every namespace.
fn guard_policy(input: &Input) -> Option<String> {
    let (list, name) = (input.name.as_ref()?, format!("guard-{}", input.name.as_ref()?));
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
    let is_there = input.namespace.as_ref().map(|namespace| format!(" && request.namespace == {}", json!(namespace)));
    let policy = json!({
        "matchConstraints": {"resourceRules": [rule]},
        "matchConditions": [{"name": "is-the-list", "expression": is_list + &is_there.unwrap_or_default()}],
        "validations": [{"expression": "'system:masters' in request.userInfo.groups"}],
    });
    let binding = json!({"policyName": name, "validationActions": ["Deny"]});
    let documents = [header("ValidatingAdmissionPolicy", policy), header("ValidatingAdmissionPolicyBinding", binding)];
    Some(documents.iter().map(|document| format!("---\n{}", yaml::to_text(document))).join(""))
}
