//! Hardening that a policy only fills in, and that any pod can therefore undo.

use indexmap::IndexMap;
use itertools::Itertools;
use serde_json::{Value, json};

use crate::admission::Cluster;
use crate::admission::policies::hardening::{self, Hardening};
use crate::admission::policies::{AdmissionRequest, Rule, Syntax};
use crate::checks::{Check, Family, Finding, Run, Severity};
use crate::manifest::yaml;
use crate::text;

pub(super) const CHECK: Check = Check {
    id: "mutate-only-control",
    family: Family::Admission,
    severity: Severity::Medium,
    summary: "a policy adds a hardening field only if absent, and nothing enforces it",
    explanation: "`+(hostUsers): false` fills in a missing key and leaves an explicit `true` alone, without an error \
        or a report. The finding names a pod that the mutation covers and that no enforcing validate rule does: \
        because there is none, it only audits, or its `match` and `exclude` differ. Fields that commonly serve as mere \
        defaults, such as `runAsNonRoot`, give `low`.",
    remedy: "Add a validate rule with the same match and exclude, set to Enforce.",
    run: Run::Elsewhere,
};

pub(super) fn findings(cluster: &Cluster) -> Vec<Finding> {
    cluster.rules().iter().filter(|rule| rule.is_in_release()).flat_map(|rule| of_rule(cluster, rule)).collect()
}

fn of_rule(cluster: &Cluster, rule: &Rule) -> Vec<Finding> {
    let is_left_to_policies = |added: &Hardening| {
        let levels = added.field.standard.zip(cluster.settings.pod_security);
        levels.is_none_or(|(needed, default)| default.level < needed)
    };
    let mut by_gap: IndexMap<(bool, String), Vec<Hardening>> = IndexMap::new();
    for added in hardening::added_if_absent(rule).into_iter().filter(is_left_to_policies) {
        let checks = |other: &&Rule| hardening::checks(other, added.name, added.mutation.list.is_some());
        let validating = cluster.rules().iter().filter(checks).collect_vec();
        if let Some(pod) = hardening::uncovered_pod(rule, &validating, &added) {
            by_gap.entry((added.field.isolates, gap(&validating, &pod))).or_default().push(added);
        }
    }
    let finding = |((isolates, gap), fields): ((bool, String), Vec<Hardening>)| {
        let names = text::and_list(fields.iter().map(|added| format!("`{}`", added.name)).unique());
        let message =
            format!("{rule} adds {names} only if absent, so a pod that sets its own keeps it, without a trace. {gap}");
        let finding = CHECK.finding(rule.policy, rule.locate(&fields[0].mutation.pointer), message).distinct_by(names);
        let (advice, yaml) = if rule.syntax == Syntax::Kyverno {
            ("Add this rule beside it.", validate_rule(rule, &fields))
        } else {
            (
                "Add a validating policy that denies, with the same matchConstraints and this validation.",
                validation(&fields),
            )
        };
        finding.rated(if isolates { Severity::Medium } else { Severity::Low }).advising(advice).pasting(yaml)
    };
    by_gap.into_iter().map(finding).collect()
}

fn gap(validating: &[&Rule], pod: &AdmissionRequest) -> String {
    let reaching = validating.iter().find(|rule| rule.scope().holds(pod) == Some(true));
    match (reaching, validating.first()) {
        (Some(rule), _) if rule.is_enforcing() => format!("{rule} only audits {}.", pod.describe()),
        (Some(rule), _) => format!("{rule} checks it, but is set to Audit."),
        (None, Some(rule)) => format!("{rule} checks it, but does not cover {}.", pod.describe()),
        (None, None) => "No validate rule checks it.".to_owned(),
    }
}

fn validate_rule(rule: &Rule, fields: &[Hardening]) -> String {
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
    let names = text::and_list(fields.iter().map(|added| added.name).unique());
    added["validate"] =
        json!({"failureAction": "Enforce", "message": format!("{names} may not be weakened."), "pattern": pattern});
    yaml::to_text(&json!([added]))
}

fn validation(fields: &[Hardening]) -> String {
    let expression =
        |added: &Hardening| format!("- expression: \"!has(object.spec.{0}) || !object.spec.{0}\"\n", added.name);
    fields.iter().map(expression).unique().join("")
}
