//! The ConfigMaps on which a policy's verdict depends.

use std::fmt;
use std::sync::LazyLock;

use itertools::Itertools;
use regex::Regex;
use serde_json::Value;

use super::{AdmissionRequest, Rule, Syntax, cel, descendants, texts};
use crate::admission::cluster::of_kind;
use crate::manifest::{Json, Location, Object, Release, selects};
use crate::text;

/// The most calls that are read in one expression, since each may scan the rest of it.
const MOST_CALLS: usize = 32;

#[derive(Debug)]
pub struct Input<'a> {
    pub rule: &'a Rule<'a>,
    /// None is the namespace of each object that is admitted.
    pub namespace: Option<String>,
    /// None where labels or a variable choose the ConfigMap.
    pub name: Option<String>,
    selector: Option<&'a Value>,
    /// What Kyverno's variables call it.
    pub(super) alias: Option<&'a str>,
    /// Requests pass while it is absent.
    pub fails_open: bool,
    /// The policy or binding that names it.
    pub named_in: &'a Object,
    pub location: Location,
}

pub fn inputs<'a>(rules: &'a [Rule<'a>]) -> Vec<Input<'a>> {
    // To a rule that changes objects, a ConfigMap is plain config unless it decides which objects.
    let decides = |input: &Input| {
        let is_named_in = |text: &str| input.alias.is_some_and(|alias| text.contains(&format!("{alias}.data")));
        input.rule.validates || input.rule.body["preconditions"].any_text(&is_named_in)
    };
    let all =
        rules.iter().flat_map(|rule| [from_context(rule), from_calls(rule), Vec::from_iter(from_param_ref(rule))]);
    all.flatten().filter(decides).collect()
}

fn input<'a>(rule: &'a Rule<'a>, namespace: Option<String>, name: Option<String>, location: Location) -> Input<'a> {
    let spec = &rule.policy.body()["spec"];
    let fails_open = spec.text("/webhookConfiguration/failurePolicy").or(spec.text("/failurePolicy")) == Some("Ignore");
    Input { rule, namespace, name, selector: None, alias: None, fails_open, named_in: rule.policy, location }
}

/// Whether an expression that we cannot work out stands for the namespace of the request.
fn is_request_namespace(expression: &str) -> bool {
    ["request.namespace", "metadata.namespace", "namespaceObject"].iter().any(|path| expression.contains(path))
}

/// `context` entries, as `configMap` or as an `apiCall` to one.
fn from_context<'a>(rule: &'a Rule<'a>) -> Vec<Input<'a>> {
    let read = |(at, entry): (String, &'a Value)| {
        let (namespace, name, field) = match entry.text("/apiCall/urlPath") {
            Some(path) => {
                let (namespace, name) = path.strip_prefix("/api/v1/namespaces/")?.split_once("/configmaps/")?;
                (Some(namespace), name, "apiCall")
            }
            None => (entry.text("/configMap/namespace"), entry.text("/configMap/name")?, "configMap"),
        };
        let namespace = match namespace.or(rule.policy.id.namespace.as_deref()).unwrap_or("default") {
            literal if !literal.contains("{{") => Some(literal.to_owned()),
            variable if is_request_namespace(variable) => rule.policy.id.namespace.clone(),
            _ => return None,
        };
        let name = (!name.contains("{{")).then(|| name.to_owned());
        Some(Input {
            alias: entry.text("/name"),
            ..input(rule, namespace, name, rule.locate(&format!("{at}/{field}")))
        })
    };
    let is_entry = |at: &str| at.rsplit('/').nth(1) == Some("context");
    descendants(rule.body).into_iter().filter(|(at, _)| is_entry(at)).filter_map(read).collect()
}

/// `resource.Get("v1", "configmaps", NAMESPACE, NAME)`, which a namespaced policy writes without the namespace.
fn from_calls<'a>(rule: &'a Rule<'a>) -> Vec<Input<'a>> {
    static CALL: LazyLock<Regex> =
        LazyLock::new(|| text::pattern(r#"resource\s*\.\s*[Gg]et\(\s*["']v1["']\s*,\s*["']configmaps["']\s*,"#));
    let variables = rule.body.items("/variables");
    let spelt_out = |argument: &str| {
        let variable = variables.iter().find(|v| argument.trim().strip_prefix("variables.") == v["name"].as_str());
        variable.and_then(|variable| variable.text("/expression")).unwrap_or(argument).to_owned()
    };
    let read = |at: &str, rest: &str| {
        let (namespace, name) = match cel::arguments(rest)[..] {
            [name] => (rule.policy.id.namespace.clone(), name),
            [namespace, name] if is_request_namespace(&spelt_out(namespace)) => {
                (rule.policy.id.namespace.clone(), name)
            }
            [namespace, name] => (Some(cel::constant(namespace, variables)?), name),
            _ => return None,
        };
        Some(input(rule, namespace, cel::constant(name, variables), rule.locate(at)))
    };
    let of = |(at, text): (String, &str)| {
        CALL.find_iter(text).take(MOST_CALLS).filter_map(|call| read(&at, &text[call.end()..])).collect_vec()
    };
    texts(rule.body).filter(|_| rule.syntax == Syntax::KyvernoCel).flat_map(of).collect()
}

fn from_param_ref<'a>(rule: &'a Rule<'a>) -> Option<Input<'a>> {
    let (kind, named_in, pointer) = match rule.binding {
        Some(binding) => (&rule.body["paramKind"], binding, "/spec/paramRef".to_owned()),
        None => {
            (&rule.body["validate"]["cel"]["paramKind"], rule.policy, format!("{}/validate/cel/paramRef", rule.pointer))
        }
    };
    let reference =
        named_in.body().pointer(&pointer).filter(|found| found.is_object() && kind["kind"] == "ConfigMap")?;
    let text = |field| reference.text(field).map(str::to_owned);
    let namespace = text("/namespace").or(rule.policy.id.namespace.clone());
    let input = input(rule, namespace, text("/name"), named_in.locate(&pointer));
    let fails_open = input.fails_open || reference["parameterNotFoundAction"] == "Allow";
    Some(Input { selector: reference.get("selector"), fails_open, named_in, ..input })
}

impl Input<'_> {
    /// The ConfigMaps in the input that the policy would read.
    pub fn lists<'r>(&self, release: &'r Release) -> Vec<&'r Object> {
        let is_read = |list: &&Object| {
            let is_chosen =
                self.selector.map_or(self.name.as_ref() == Some(&list.id.name), |s| selects(s, list.labels()));
            is_chosen && (self.namespace.is_none() || self.namespace == list.id.namespace)
        };
        of_kind(release, "", "ConfigMap").map(|list| &**list).filter(is_read).collect()
    }

    /// Whether we can tell which ConfigMaps it means.
    pub fn is_identified(&self) -> bool {
        self.name.is_some() || self.selector.is_some()
    }

    /// Whether the rule surely judges some object in a namespace.
    pub fn governs(&self, release: &Release, namespace: &str) -> bool {
        self.judges_from(release, AdmissionRequest::any_pod().within(release, namespace), false)
    }

    /// As [`Self::governs`], for any labels that a Namespace which is not in the input may have.
    pub fn may_govern(&self, release: &Release, namespace: &str) -> bool {
        let start = AdmissionRequest::any_pod().within(release, namespace);
        let is_unknown = start.namespace_labels.is_none();
        let namespace_labels = start.namespace_labels.clone().or(AdmissionRequest::any_pod().namespace_labels);
        self.judges_from(release, AdmissionRequest { namespace_labels, ..start }, is_unknown)
    }

    fn judges_from(&self, release: &Release, start: AdmissionRequest, may_relabel: bool) -> bool {
        let start = AdmissionRequest { yields_pods: false, ..start };
        let is_there = |request: &AdmissionRequest| {
            let is_cluster_scoped =
                release.catalog.resources().any(|kind| kind.kind == request.kind && !kind.namespaced);
            let has_same_labels =
                may_relabel || start.namespace_labels.is_none() || request.namespace_labels == start.namespace_labels;
            request.namespace == start.namespace
                && has_same_labels
                && !is_cluster_scoped
                && self.rule.conditions.holds(request) != Some(false)
        };
        self.rule.scope().example(start.clone(), is_there).is_some()
    }
}

impl fmt::Display for Input<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (&self.namespace, &self.name) {
            (Some(namespace), Some(name)) => write!(f, "ConfigMap {namespace}/{name}"),
            (None, Some(name)) => write!(f, "ConfigMap {name} of each namespace"),
            (Some(namespace), None) => write!(f, "a ConfigMap in {namespace}"),
            (None, None) => f.write_str("a ConfigMap of each namespace"),
        }
    }
}
