//! Hardening that a policy only fills in, and that any pod can therefore undo.

use indexmap::IndexMap;
use itertools::Itertools;
use serde_json::{Value, json};

use crate::admission::Cluster;
use crate::admission::policies::hardening::{self, Hardening};
use crate::admission::policies::{AdmissionRequest, Rule, Syntax};
use crate::finding::detail::{HardeningGap, PolicyAdmission};
use crate::finding::{Cause, Finding, RuleId, Severity};
use crate::manifest::yaml;

pub fn findings(cluster: &Cluster) -> Vec<Finding> {
    cluster.rules().iter().filter(|rule| rule.is_in_release()).flat_map(|rule| of_rule(cluster, rule)).collect()
}

fn of_rule(cluster: &Cluster, rule: &Rule) -> Vec<Finding> {
    let is_left_to_policies = |added: &Hardening| {
        let levels = added.field.standard.zip(cluster.settings.pod_security);
        levels.is_none_or(|(needed, default)| default.level < needed)
    };
    let mut by_gap: IndexMap<(bool, HardeningGap), Vec<Hardening>> = IndexMap::new();
    for added in hardening::added_if_absent(rule).into_iter().filter(is_left_to_policies) {
        let checks = |other: &&Rule| hardening::checks(other, added.name, added.mutation.list.is_some());
        let validating = cluster.rules().iter().filter(checks).collect_vec();
        if let Some(pod) = hardening::uncovered_pod(rule, &validating, &added) {
            by_gap.entry((added.field.isolates, gap(&validating, &pod))).or_default().push(added);
        }
    }
    let finding = |((isolates, gap), fields): ((bool, HardeningGap), Vec<Hardening>)| {
        let validation = (rule.syntax == Syntax::Kyverno).then(|| validate_rule(rule, &fields));
        let detail = PolicyAdmission::MutateOnly { policy: rule.to_string(), gap, validation };
        let severity = if isolates { Severity::Medium } else { Severity::Low };
        Finding::rated(RuleId::MutateOnlyControl, severity, rule.locate(&fields[0].mutation.pointer), detail)
            .on(rule.policy)
            .because(Cause::Written(fields[0].name.to_owned()))
            .in_fields(fields.iter().map(|added| added.name.to_owned()))
    };
    by_gap.into_iter().map(finding).collect()
}

fn gap(validating: &[&Rule], pod: &AdmissionRequest) -> HardeningGap {
    let reaching = validating.iter().find(|rule| rule.scope().holds(pod) == Some(true));
    match (reaching, validating.first()) {
        (Some(rule), _) if rule.is_enforcing() => {
            HardeningGap::AuditsPod { policy: rule.to_string(), pod: pod.describe() }
        }
        (Some(rule), _) => HardeningGap::Audits { policy: rule.to_string() },
        (None, Some(rule)) => HardeningGap::MissesPod { policy: rule.to_string(), pod: pod.describe() },
        (None, None) => HardeningGap::NoRule,
    }
}

/// The Kyverno rule that enforces what `rule` fills in.
fn validate_rule(rule: &Rule, fields: &[Hardening]) -> Value {
    let mut spec = json!({});
    for added in fields {
        let Ok(Value::Object(pattern)) = yaml::parse(&added.field.pattern) else { continue };
        let mut place = &mut spec;
        if let Some(list) = added.mutation.list {
            place = &mut place[format!("=({list})")];
            *place = if place.is_null() { json!([{}]) } else { place.take() };
            place = &mut place[0];
        }
        if added.mutation.field.starts_with("/securityContext/") {
            place = &mut place["=(securityContext)"];
        }
        pattern.into_iter().for_each(|(key, value)| place[key] = value);
    }
    // The pattern goes where the patch has the pod's spec.
    let outer = ["spec/jobTemplate/spec/template/spec", "spec/template/spec", "spec"];
    let path = outer.iter().find(|path| fields[0].mutation.pointer.contains(*path)).unwrap_or(&"spec");
    let pattern = path.rsplit('/').fold(spec, |inner, key| json!({key: inner}));
    let mut added =
        json!({"name": format!("enforce-{}", rule.name().unwrap_or("defaults").chars().take(55).collect::<String>())});
    for key in ["match", "exclude", "context", "preconditions"].into_iter().filter(|key| !rule.body[key].is_null()) {
        added[key] = rule.body[key].clone();
    }
    added["validate"] = json!({"failureAction": "Enforce", "message": null, "pattern": pattern});
    added
}
