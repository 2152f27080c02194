//! Allow lists that are missing, wide open, or kept among those whom they restrain.

use itertools::Itertools;

use crate::admission::Cluster;
use crate::admission::policies::inputs::{Input, inputs};
use crate::admission::policies::{Syntax, entries};
use crate::finding::detail::PolicyAdmission;
use crate::finding::{Finding, RuleId, Severity};
use crate::manifest::{Owner, pointer_token};

/// Several rules often read one list. The enforcing ones come first, so that one of them is reported.
pub(super) fn ranked_inputs<'a>(cluster: &'a Cluster) -> impl Iterator<Item = Input<'a>> {
    inputs(cluster.rules()).into_iter().sorted_by_cached_key(|input| !input.rule.is_enforcing())
}

/// One finding for each list of each policy of the release.
fn for_each_list(cluster: &Cluster, check: impl Fn(&Input) -> Option<Finding>) -> Vec<Finding> {
    let own = ranked_inputs(cluster).filter(|input| input.rule.is_in_release());
    let found = own
        .filter_map(|input| Some(((input.named_in.id.clone(), input.to_string()), check(&input)?.on(input.named_in))));
    found.unique_by(|(list, _)| list.clone()).map(|(_, finding)| finding).collect()
}

pub fn governed(cluster: &Cluster) -> Vec<Finding> {
    for_each_list(cluster, |input| {
        let severity = match &input.namespace {
            Some(namespace) if !input.governs(cluster.release, namespace) => return None,
            None if input.rule.is_enforcing() => Severity::High,
            _ => Severity::Medium,
        };
        let (policy, namespace) = (input.rule.to_string(), input.namespace.clone());
        let detail = PolicyAdmission::InputGoverned { policy, input: input.to_string(), namespace };
        Some(Finding::rated(RuleId::PolicyInputGoverned, severity, input.location.clone(), detail))
    })
}

pub fn missing(cluster: &Cluster) -> Vec<Finding> {
    for_each_list(cluster, |input| {
        if !input.is_identified() || !input.lists(cluster.release).is_empty() {
            return None;
        }
        let is_enforcing = input.rule.is_enforcing();
        let severity = match input.namespace {
            None => Severity::Low,
            Some(_) if is_enforcing => Severity::High,
            Some(_) => Severity::Medium,
        };
        let mut lists = cluster.release.all_objects().filter(|object| object.is("", "ConfigMap"));
        let detail = PolicyAdmission::InputMissing {
            policy: input.rule.to_string(),
            input: input.to_string(),
            is_enforcing,
            fails_open: input.fails_open,
            namesake: lists.find(|list| Some(&list.id.name) == input.name.as_ref()).map(|list| list.id.clone()),
        };
        Some(Finding::rated(RuleId::PolicyInputMissing, severity, input.location.clone(), detail))
    })
}

pub fn wildcards(cluster: &Cluster) -> Vec<Finding> {
    let found = ranked_inputs(cluster).flat_map(|input| wildcards_of(cluster, &input));
    found.unique_by(|finding| (finding.object.clone(), finding.location.clone())).collect()
}

fn wildcards_of(cluster: &Cluster, input: &Input) -> Vec<Finding> {
    let rule = input.rule;
    let is_cel = rule.syntax != Syntax::Kyverno || rule.body["validate"]["cel"].is_object();
    let severity = if !is_cel && rule.is_enforcing() { Severity::High } else { Severity::Medium };
    let lists =
        input.lists(cluster.release).into_iter().filter(|list| list.owner == Owner::Release || rule.is_in_release());
    let finding = |list| {
        let wild = entries(input, list)
            .into_iter()
            .filter(|entry| entry.entry.contains('*') && entry.entry.chars().all(|c| "*?".contains(c)));
        let keys = wild.map(|entry| entry.key).collect_vec();
        let location = list.locate(&format!("/data/{}", pointer_token(keys.first()?)));
        let detail = PolicyAdmission::InputWildcard { policy: rule.to_string(), is_cel };
        Some(Finding::rated(RuleId::PolicyInputWildcard, severity, location, detail).on(list).in_fields(keys))
    };
    lists.filter_map(finding).collect()
}
