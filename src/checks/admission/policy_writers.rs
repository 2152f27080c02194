//! Who can rewrite the allow list of a policy, and whether a guard stops them.

use std::collections::BTreeMap;

use itertools::Itertools;

use super::policy_input::ranked_inputs;
use crate::admission::Cluster;
use crate::admission::policies::Rule;
use crate::admission::policies::guard::{self, Effect};
use crate::admission::policies::inputs::Input;
use crate::finding::detail::PolicyAdmission;
use crate::finding::{Cause, Finding, RuleId, Severity};
use crate::manifest::Owner;
use crate::rbac::{Grant, Grants, Permission, Subject};

/// Each operation that admission sees, with the RBAC verbs that cause it.
const OPERATIONS: [(&str, &[&str]); 4] = [
    ("CREATE", &["create"]),
    ("UPDATE", &["update", "patch"]),
    ("DELETE", &["delete"]),
    ("DELETE", &["deletecollection"]),
];

struct Write<'a> {
    operation: &'static str,
    permissions: Vec<Permission>,
    grant: &'a Grant,
    guard: Option<(Effect, &'a Rule<'a>)>,
}

impl Write<'_> {
    fn effect(&self) -> Option<Effect> {
        self.guard.map(|(effect, _)| effect)
    }
}

pub fn findings(cluster: &Cluster) -> Vec<Finding> {
    let found = ranked_inputs(cluster).flat_map(|input| {
        of_input(cluster, &input)
            .into_iter()
            .map(move |finding| ((input.to_string(), finding.subject.clone()), finding))
    });
    found.unique_by(|(writer, _)| writer.clone()).map(|(_, finding)| finding).collect()
}

fn of_input(cluster: &Cluster, input: &Input) -> Vec<Finding> {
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
    let write = |(operation, verbs): (&'static str, &[&str])| {
        let of = |grant: &'a Grant| (grant, verbs.iter().filter_map(|verb| allowed(grant, verb)).collect_vec());
        let (grant, permissions) =
            grants.iter().map(of).find(|(grant, allowed)| !allowed.is_empty() && reaches_a_list(grant))?;
        let guard =
            guard::strongest(cluster, input, permissions[0].namespace.as_deref(), subject, (operation, verbs[0]));
        Some(Write { operation, permissions, grant, guard })
    };
    OPERATIONS
        .into_iter()
        .filter(|(operation, _)| !(is_immutable && *operation == "UPDATE"))
        .filter_map(write)
        .collect()
}

fn finding(cluster: &Cluster, input: &Input, subject: &Subject, grants: &Grants) -> Option<Finding> {
    let writes = writes(cluster, input, subject, grants);
    let open = writes.iter().filter(|write| write.effect() != Some(Effect::Blocks)).collect_vec();
    let worst = writes.iter().min_by_key(|write| (write.effect(), write.operation != "UPDATE"))?;
    let grant = worst.grant;
    let detail = PolicyAdmission::InputWritable {
        policy: input.rule.to_string(),
        input: input.to_string(),
        grant: grant.clone(),
        operations: writes.iter().map(|write| write.operation).unique().collect(),
        open_verbs: open.iter().map(|write| write.permissions[0].verb.to_string()).collect(),
        guard: worst.guard.map(|(effect, guard)| (effect, guard.to_string())),
        list: input.name.clone().map(|name| (input.namespace.clone(), name)),
    };
    let (object, location) = if grant.is_from_release() {
        (&**grant.object(), grant.location())
    } else {
        (input.named_in, input.location.clone())
    };
    let finding =
        Finding::rated(RuleId::PolicyInputWritable, severity(cluster, input, grants, &open), location, detail);
    let permissions = writes.iter().flat_map(|write| write.permissions.clone());
    Some(
        finding
            .on(object)
            .of(subject)
            .because(Cause::Written(input.name.clone().unwrap_or_default()))
            .about(permissions),
    )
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
