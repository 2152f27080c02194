//! Allow lists that are missing, wide open, or kept among those whom they restrain.

use itertools::Itertools;

use super::policy_writers;
use crate::admission::Cluster;
use crate::admission::policies::inputs::{Input, inputs};
use crate::admission::policies::{Syntax, entries};
use crate::checks::{Check, Family, Finding, Run, Severity};
use crate::manifest::{Owner, pointer_token};
use crate::text;

pub(super) const GOVERNED: Check = Check {
    id: "policy-input-governed",
    family: Family::Admission,
    severity: Severity::Medium,
    summary: "a policy reads its allow list from a namespace that it governs",
    explanation: "Whoever deploys to a namespace can usually write its ConfigMaps, and so can add themselves to the \
        list. It is `high` where an enforcing policy reads the list from the namespace of each request, as a \
        `paramRef` with no namespace does.",
    remedy: "Keep the list in one namespace that tenants cannot write to, name that namespace, and exclude it from the \
        policy.",
    run: Run::Elsewhere,
};

pub(super) const MISSING: Check = Check {
    id: "policy-input-missing",
    family: Family::Admission,
    severity: Severity::High,
    summary: "a policy reads a ConfigMap that is not shipped with it",
    explanation: "Until the list exists, the policy refuses every request that it matches; or, if it fails open, none. \
        And whoever creates the list first decides what it allows. A policy that only audits gives `medium`, and a \
        list that each namespace is to supply `low`.",
    remedy: "Ship the ConfigMap with the policy. If the cluster has it, pass it with --with.",
    run: Run::Elsewhere,
};

pub(super) const WILDCARD: Check = Check {
    id: "policy-input-wildcard",
    family: Family::Admission,
    severity: Severity::High,
    summary: "an allow list that a policy reads holds `*`",
    explanation: "Kyverno's conditions treat list entries as wildcards, so `*` allows everything. In CEL it is an \
        ordinary string unless the expression gives it a meaning, and the finding is `medium`. Keys that the policy \
        does not read, and lists of what is forbidden, are left alone.",
    remedy: "List the allowed values.",
    run: Run::Elsewhere,
};

pub(super) fn findings(cluster: &Cluster) -> Vec<Finding> {
    // Several rules often read one list; an enforcing one speaks for them.
    let inputs = inputs(cluster.rules()).into_iter().sorted_by_cached_key(|input| !input.rule.is_enforcing());
    let of = |input: Input| {
        let own = [governed(cluster, &input), missing(cluster, &input)].into_iter().flatten();
        let own = own
            .filter(|_| input.rule.is_in_release())
            .map(|f| Finding { cause: format!("{} {input}", input.named_in.id), ..f });
        own.chain(wildcards(cluster, &input)).chain(policy_writers::findings(cluster, &input)).collect_vec()
    };
    inputs.flat_map(of).unique_by(|finding| (finding.rule, finding.cause.clone())).collect()
}

fn governed(cluster: &Cluster, input: &Input) -> Option<Finding> {
    let rule = input.rule;
    let (place, severity) = match &input.namespace {
        Some(namespace) if !input.governs(cluster.release, namespace) => return None,
        Some(namespace) => (format!("and governs {namespace} too"), Severity::Medium),
        None => ("that it governs".to_owned(), if rule.is_enforcing() { Severity::High } else { Severity::Medium }),
    };
    let message = format!(
        "{rule} reads its list from {input} {place}, so whoever may write ConfigMaps there sets their own limits."
    );
    Some(GOVERNED.finding(input.named_in, input.location.clone(), message).rated(severity))
}

fn missing(cluster: &Cluster, input: &Input) -> Option<Finding> {
    if !input.is_identified() || !input.lists(cluster.release).is_empty() {
        return None;
    }
    let (outcome, severity) = match (input.rule.is_enforcing(), input.fails_open) {
        (false, _) => ("the policy reports errors instead of results", Severity::Medium),
        (true, true) => ("the policy lets every request through", Severity::High),
        (true, false) => ("the policy refuses every request that it matches", Severity::High),
    };
    let namesakes =
        cluster.release.all_objects().filter(|o| o.is("", "ConfigMap") && Some(&o.id.name) == input.name.as_ref());
    let elsewhere = namesakes.map(|object| format!(" There is a {}.", object.id)).next().unwrap_or_default();
    let message = format!("{} reads {input}, which is not in the input. Without it, {outcome}.{elsewhere}", input.rule);
    let severity = if input.namespace.is_some() { severity } else { Severity::Low };
    Some(MISSING.finding(input.named_in, input.location.clone(), message).rated(severity))
}

fn wildcards(cluster: &Cluster, input: &Input) -> Vec<Finding> {
    let rule = input.rule;
    let is_cel = rule.syntax != Syntax::Kyverno || rule.body["validate"]["cel"].is_object();
    let (effect, severity) = match (is_cel, rule.is_enforcing()) {
        (true, _) => {
            ("It allows everything if the expression treats it as a wildcard, and nothing if not", Severity::Medium)
        }
        (false, is_enforcing) => {
            ("It matches everything", if is_enforcing { Severity::High } else { Severity::Medium })
        }
    };
    let lists =
        input.lists(cluster.release).into_iter().filter(|list| list.owner == Owner::Release || rule.is_in_release());
    let finding = |list| {
        let wild = entries(input, list)
            .into_iter()
            .filter(|entry| entry.entry.contains('*') && entry.entry.chars().all(|c| "*?".contains(c)));
        let keys = wild.map(|entry| entry.key).unique().collect_vec();
        let location = list.locate(&format!("/data/{}", pointer_token(keys.first()?)));
        let message =
            format!("{} holds `*` under {}, which {rule} reads. {effect}.", list.id, text::short_list(keys, 3));
        Some(WILDCARD.finding(list, location, message).rated(severity))
    };
    lists.filter_map(finding).collect()
}
