//! Reads the rules of Kyverno's ClusterPolicy and Policy.

use itertools::Itertools;
use serde_json::Value;

use super::{Rule, Scope, Syntax, cel_policy, conditions, scope::matches};
use crate::admission::cluster::of_kind;
use crate::manifest::{Json, Object, ObjectRef, Release};

const GROUP: &str = "kyverno.io";
/// Each override repeats those before it, so their number is bounded.
const MOST_OVERRIDES: usize = 100;

pub(super) fn rules(release: &Release) -> Vec<Rule<'_>> {
    let policies = ["ClusterPolicy", "Policy"].into_iter().flat_map(|kind| of_kind(release, GROUP, kind));
    let of =
        |policy| (0..Object::body(policy).items("/spec/rules").len()).map(move |index| rule(release, policy, index));
    policies.flat_map(|policy| of(policy)).collect()
}

fn rule<'a>(release: &'a Release, policy: &'a Object, index: usize) -> Rule<'a> {
    let spec = &policy.body()["spec"];
    let body = &spec["rules"][index];
    let validate = &body["validate"];
    let variables = validate.items("/cel/variables");
    let denial = validate.get("deny").map(|deny| conditions::scope(&deny["conditions"]));
    let failure = !cel_policy::expressions(validate.items("/cel/expressions"), variables);
    // A rule whose conditions ask about deletion is there for it, whatever its `match` leaves out.
    let asks_about_deletion =
        [&body["preconditions"], &validate["deny"]].iter().any(|part| part.any_text(&|text| text == "DELETE"));
    let operations = &["CREATE", "UPDATE", "DELETE"][..2 + usize::from(asks_about_deletion)];
    Rule {
        policy,
        binding: None,
        syntax: Syntax::Kyverno,
        pointer: format!("/spec/rules/{index}"),
        body,
        validates: validate.is_object() || body["verifyImages"].is_array(),
        matched: filters(&body["match"], operations),
        excluded: filters(&body["exclude"], &[]),
        excepted: exceptions(release, policy, body.text("/name").unwrap_or_default()),
        conditions: Scope::All(vec![
            conditions::scope(&body["preconditions"]),
            cel_policy::expressions(body.items("/celPreconditions"), &[]),
        ]),
        enforced: if spec["admission"] == false { Scope::NEVER } else { enforced(spec, body) },
        denied: denial.unwrap_or(failure),
    }
}

/// A `match` or `exclude` block. `operations` stand in for a filter that lists none.
fn filters<'a>(block: &'a Value, operations: &[&'a str]) -> Scope<'a> {
    let each = |pointer| block.items(pointer).iter().filter_map(|item| filter(item, operations)).collect_vec();
    match (each("/any"), each("/all")) {
        (any, _) if !any.is_empty() => Scope::Any(any),
        (_, all) if !all.is_empty() => Scope::All(all),
        _ => filter(block, operations).unwrap_or(Scope::NEVER),
    }
}

/// None for a filter that tests nothing.
fn filter<'a>(filter: &'a Value, operations: &[&'a str]) -> Option<Scope<'a>> {
    let resources = &filter["resources"];
    let listed = |texts: Vec<&'a str>| Some(texts).filter(|texts| !texts.is_empty());
    let map = |key: &str| resources.get(key).filter(|value| value.is_object());
    let any_of = |tests: Vec<Scope<'a>>| (!tests.is_empty()).then_some(Scope::Any(tests));
    let role = |kind: &str, namespace: Option<&str>, name: &str| {
        Scope::Role(ObjectRef { kind: kind.to_owned(), namespace: namespace.map(str::to_owned), name: name.to_owned() })
    };
    let roles = filter.texts("/roles").filter_map(|text| text.split_once(':'));
    let stated_operations = listed(resources.texts("/operations").collect());
    let fallback = listed(operations.to_vec()).filter(|_| stated_operations.is_none()).map(Scope::Operations);
    let tests = [
        listed(resources.texts("/kinds").map(kind).collect()).map(Scope::Kinds),
        stated_operations.map(Scope::Operations),
        listed(resources.texts("/names").chain(resources.text("/name")).collect()).map(Scope::Names),
        listed(resources.texts("/namespaces").collect()).map(Scope::Namespaces),
        map("selector").map(Scope::Labels),
        map("namespaceSelector").map(Scope::NamespaceLabels),
        map("annotations").map(Scope::Annotations),
        any_of(filter.items("/subjects").iter().map(Scope::Subject).collect()),
        any_of(roles.map(|(namespace, name)| role("Role", Some(namespace), name)).collect()),
        any_of(filter.texts("/clusterRoles").map(|name| role("ClusterRole", None, name)).collect()),
    ];
    let tests = tests.into_iter().flatten().collect_vec();
    (!tests.is_empty()).then(|| Scope::All(tests.into_iter().chain(fallback).collect()))
}

/// Drops the group and version from `apps/v1/Deployment`, and keeps the subresource of `Pod/exec`.
fn kind(written: &str) -> &str {
    let start = written.find(|c: char| c.is_ascii_uppercase()).or(written.rfind('/').map(|at| at + 1));
    &written[start.unwrap_or(0)..]
}

/// The rule's own action comes before the policy's, and the first override that matches before either.
fn enforced<'a>(spec: &'a Value, rule: &'a Value) -> Scope<'a> {
    let is_enforce = |action: Option<&str>| action.is_some_and(|action| action.eq_ignore_ascii_case("enforce"));
    let own = rule.text("/validate/failureAction").or(rule.text("/verifyImages/0/failureAction"));
    let usual = if is_enforce(own.or(spec.text("/validationFailureAction"))) { Scope::ALWAYS } else { Scope::NEVER };
    let overrides = match rule.items("/validate/failureActionOverrides") {
        [] if own.is_none() => spec.items("/validationFailureActionOverrides"),
        overrides => overrides,
    };
    let place = |exception: &'a Value| {
        let names = Some(exception.texts("/namespaces").collect_vec()).filter(|names| !names.is_empty());
        let selector = exception.get("namespaceSelector").map(Scope::NamespaceLabels);
        Scope::All(names.map(Scope::Namespaces).into_iter().chain(selector).collect())
    };
    let (mut enforcing, mut audited) = (Vec::new(), Vec::new());
    for exception in overrides.iter().take(MOST_OVERRIDES) {
        if is_enforce(exception.text("/action")) {
            enforcing.push(Scope::All(vec![place(exception), !Scope::Any(audited.clone())]));
        } else {
            audited.push(place(exception));
        }
    }
    enforcing.push(Scope::All(vec![usual, !Scope::Any(audited)]));
    Scope::Any(enforcing)
}

fn exceptions<'a>(release: &'a Release, policy: &Object, rule: &str) -> Scope<'a> {
    let name = policy.id.namespace.iter().chain([&policy.id.name]).join("/");
    let names_rule =
        |entry: &Value| entry["policyName"] == name && entry.texts("/ruleNames").any(|listed| matches(listed, rule));
    let specs = of_kind(release, GROUP, "PolicyException").map(|exception| &exception.body()["spec"]);
    let scope =
        |spec: &'a Value| Scope::All(vec![filters(&spec["match"], &[]), conditions::scope(&spec["conditions"])]);
    Scope::Any(specs.filter(|spec| spec.items("/exceptions").iter().any(names_rule)).map(scope).collect())
}
