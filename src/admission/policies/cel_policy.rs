//! Reads the policies that are written in CEL: Kubernetes' own with their bindings, and Kyverno's newer kinds.

use itertools::Itertools;
use serde_json::Value;

use super::{Rule, Scope, Syntax};
use crate::admission::cluster::of_kind;
use crate::manifest::{Json, Object, Release};

const KUBERNETES_GROUP: &str = "admissionregistration.k8s.io";
/// Groups multiply with resources, so their number is bounded.
const MOST_GROUPS: usize = 100;
const KYVERNO_KINDS: [&str; 6] = [
    "ValidatingPolicy",
    "NamespacedValidatingPolicy",
    "ImageValidatingPolicy",
    "NamespacedImageValidatingPolicy",
    "MutatingPolicy",
    "NamespacedMutatingPolicy",
];

pub(super) fn rules(release: &Release) -> Vec<Rule<'_>> {
    let of_kyverno = KYVERNO_KINDS.into_iter().flat_map(|kind| of_kind(release, "policies.kyverno.io", kind));
    let mut rules = of_kyverno.map(|policy| rule(release, policy, None)).collect_vec();
    for kind in ["ValidatingAdmissionPolicy", "MutatingAdmissionPolicy"] {
        for binding in of_kind(release, KUBERNETES_GROUP, &format!("{kind}Binding")) {
            let policy = binding.body().text("/spec/policyName").and_then(|name| release.find(kind, None, name));
            rules.extend(policy.map(|policy| rule(release, policy, Some(binding))));
        }
    }
    rules
}

fn rule<'a>(release: &'a Release, policy: &'a Object, binding: Option<&'a Object>) -> Rule<'a> {
    let spec = &policy.body()["spec"];
    let narrowing = binding.map(|binding| &binding.body()["spec"]["matchResources"]);
    let constraints = [&spec["matchConstraints"]].into_iter().chain(narrowing).collect_vec();
    let actions = binding.unwrap_or(policy).body().items("/spec/validationActions");
    // Kyverno denies where no action is given; a binding must give one.
    let denies = actions.iter().any(|action| action == "Deny") || (actions.is_empty() && binding.is_none());
    let is_on = spec.flag("/evaluation/admission/enabled") != Some(false);
    let variables = spec.items("/variables");
    let excluded = constraints.iter().flat_map(|block| block.items("/excludeResourceRules"));
    Rule {
        policy,
        binding,
        syntax: if binding.is_some() { Syntax::Kubernetes } else { Syntax::KyvernoCel },
        pointer: "/spec".to_owned(),
        body: spec,
        validates: policy.id.kind.contains("Validating"),
        matched: Scope::All(constraints.iter().map(|block| matched(release, block)).collect()),
        excluded: Scope::Any(excluded.map(|rule| resource_rule(release, rule)).collect()),
        excepted: Scope::NEVER,
        conditions: expressions(spec.items("/matchConditions"), variables),
        enforced: if denies && is_on { Scope::ALWAYS } else { Scope::NEVER },
        denied: !expressions(spec.items("/validations"), variables),
    }
}

/// Holds where the `expression` of every item does.
pub(super) fn expressions<'a>(items: &'a [Value], variables: &'a [Value]) -> Scope<'a> {
    let each = items.iter().filter_map(|item| item.text("/expression"));
    Scope::All(each.map(|expression| Scope::Cel { expression, variables }).collect())
}

fn matched<'a>(release: &'a Release, block: &'a Value) -> Scope<'a> {
    let rules = block.items("/resourceRules").iter().map(|rule| resource_rule(release, rule)).collect_vec();
    let tests = [
        (!rules.is_empty()).then_some(Scope::Any(rules)),
        block.get("namespaceSelector").map(Scope::NamespaceLabels),
        block.get("objectSelector").map(Scope::Labels),
    ];
    Scope::All(tests.into_iter().flatten().collect())
}

fn resource_rule<'a>(release: &'a Release, rule: &'a Value) -> Scope<'a> {
    let kind = |(group, plural): (&'a str, &'a str)| {
        let group = if group == "*" { "" } else { group };
        match release.catalog.of_plural(group, plural) {
            Some(resource) => resource.kind.as_str(),
            None if matches!(plural, "*" | "*/*") && group.is_empty() => "*",
            None if plural.starts_with('*') => group,
            None => plural,
        }
    };
    let groups = rule.texts("/apiGroups").take(MOST_GROUPS).collect_vec();
    let kinds = rule.texts("/resources").flat_map(|plural| groups.iter().map(move |group| (*group, plural))).map(kind);
    let names = Some(rule.texts("/resourceNames").collect_vec()).filter(|names| !names.is_empty());
    let tests = [Scope::Kinds(kinds.collect()), Scope::Operations(rule.texts("/operations").collect())];
    Scope::All(tests.into_iter().chain(names.map(Scope::Names)).collect())
}
