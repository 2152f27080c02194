//! Hardening fields that a policy adds if absent, and the rules that stop a pod from undoing them.

use itertools::{Itertools, iproduct};
use serde::Deserialize;
use serde_json::Value;

use super::defaults::{Mutation, anchor, mutations};
use super::request::UNNAMED;
use super::scope::matches;
use super::{AdmissionRequest, FACTS, Rule, Scope, Syntax, descendants, texts};
use crate::admission::pod_security::Level;
use crate::manifest::Json;

/// A row of `hardening` in data/admission/kyverno.yaml.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Field {
    hardened: Value,
    undoing: Value,
    pub standard: Option<Level>,
    #[serde(default)]
    pub isolates: bool,
    pub pattern: String,
}

#[derive(Debug)]
pub struct Hardening {
    pub name: &'static str,
    pub field: &'static Field,
    pub mutation: Mutation,
}

/// The hardening fields that a rule adds only where a pod leaves them out.
pub fn added_if_absent(rule: &Rule) -> Vec<Hardening> {
    let read = |mutation: Mutation| {
        let (name, field) = FACTS.hardening.get_key_value(mutation.field.rsplit('/').next()?)?;
        let hardens = match &field.hardened {
            Value::Object(wanted) => wanted.iter().all(|(key, value)| mutation.value[key] == *value),
            scalar => mutation.value == *scalar,
        };
        (hardens && mutation.only_if_absent).then_some(Hardening { name, field, mutation })
    };
    mutations(rule).into_iter().filter_map(read).collect()
}

/// Whether a rule fails a pod that undoes the field. `in_containers` asks about a container's own setting.
pub fn checks(rule: &Rule, name: &str, in_containers: bool) -> bool {
    let Some(field) = FACTS.hardening.get(name).filter(|_| rule.validates) else { return false };
    // An expression that names the field is taken to check it.
    let is_named_in = |part: &Value| texts(part).any(|(_, text)| text.contains(name));
    if rule.syntax != Syntax::Kyverno {
        return is_named_in(rule.body);
    }
    let validate = &rule.body["validate"];
    let refuses = |pattern: &Value, is_for_element: bool| {
        descendants(pattern).into_iter().any(|(at, map)| {
            let is_placed = is_for_element || !in_containers || at.contains("containers");
            is_placed
                && map.entries("").any(|(key, wanted)| anchor(key).1 == name && !admits(key, wanted, &field.undoing))
        })
    };
    let by_patterns = |block: &Value, is_for_element: bool| {
        let alternatives = block.items("/anyPattern");
        refuses(&block["pattern"], is_for_element)
            || (!alternatives.is_empty() && alternatives.iter().all(|pattern| refuses(pattern, is_for_element)))
    };
    let level = validate.text("/podSecurity/level").and_then(Level::named);
    by_patterns(validate, false)
        || validate.items("/foreach").iter().any(|block| by_patterns(block, true))
        || field.standard.is_some_and(|needed| level >= Some(needed))
        || is_named_in(validate)
}

/// Whether one key of a Kyverno pattern lets `value` through.
fn admits(key: &str, pattern: &Value, value: &Value) -> bool {
    let text = |value: &Value| value.as_str().map_or_else(|| value.to_string(), str::to_owned);
    match (anchor(key).0, pattern) {
        ("X(", _) => false,
        ("(" | "<(", _) => true,
        (_, Value::Object(map)) => {
            map.iter().all(|(key, inner)| value.get(anchor(key).1).is_none_or(|value| admits(key, inner, value)))
        }
        (_, Value::Array(items)) => items.is_empty(),
        _ => text(pattern).split('|').any(|alternative| {
            alternative.split('&').map(str::trim).all(|test| match test.strip_prefix('!') {
                Some(refused) => !matches(refused.trim(), &text(value)),
                None => matches(test, &text(value)),
            })
        }),
    }
}

/// A pod that `mutating` hardens and that none of the `validating` rules would block for undoing it.
pub fn uncovered_pod(mutating: &Rule, validating: &[&Rule], hardening: &Hardening) -> Option<AdmissionRequest> {
    let blocks = validating.iter().map(|rule| Scope::All(vec![rule.scope(), rule.enforced.clone()])).collect_vec();
    let gap = Scope::All(vec![mutating.scope(), !Scope::Any(blocks)]);
    // For a mere default, the pods and namespaces that a validate rule spares by name count as reviewed exceptions.
    let is_spared_by_name = |request: &AdmissionRequest| {
        iproduct!([&*request.name, UNNAMED], [&*request.namespace, UNNAMED]).any(|(name, namespace)| {
            let renamed =
                AdmissionRequest { name: name.to_owned(), namespace: namespace.to_owned(), ..request.clone() };
            mutating.scope().holds(&renamed) == Some(true) && gap.holds(&renamed) == Some(false)
        })
    };
    gap.example(AdmissionRequest::any_pod(), |request| {
        request.operation == "CREATE"
            && mutating.conditions.holds(request) != Some(false)
            && (hardening.field.isolates || !is_spared_by_name(request))
    })
}
