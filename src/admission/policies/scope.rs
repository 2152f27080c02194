//! Which requests a rule is about, as a tree of tests that can be asked, and also solved for an example.

use itertools::Itertools;
use serde_json::{Value, json};
use wildmatch::WildMatch;

use super::request::{AdmissionRequest, Requester, UNNAMED};
use super::{cel, conditions};
use crate::manifest::{Json, ObjectRef, selects};
use crate::rbac::Account;

/// How many candidates the search for an example keeps at each step.
const CANDIDATES: usize = 64;

/// Lists of names match if any of their wildcard patterns does.
#[derive(Clone, Debug)]
pub enum Scope<'a> {
    All(Vec<Self>),
    Any(Vec<Self>),
    Not(Box<Self>),
    Kinds(Vec<&'a str>),
    Operations(Vec<&'a str>),
    Names(Vec<&'a str>),
    Namespaces(Vec<&'a str>),
    Labels(&'a Value),
    NamespaceLabels(&'a Value),
    Annotations(&'a Value),
    /// One item of `subjects`.
    Subject(&'a Value),
    Role(ObjectRef),
    /// One of Kyverno's `key`, `operator` and `value` conditions.
    Condition(&'a Value),
    Cel {
        expression: &'a str,
        variables: &'a [Value],
    },
}

impl std::ops::Not for Scope<'_> {
    type Output = Self;

    fn not(self) -> Self {
        Self::Not(Box::new(self))
    }
}

pub(super) fn matches(pattern: &str, text: &str) -> bool {
    if pattern.contains(['*', '?']) { WildMatch::new(pattern).matches(text) } else { pattern == text }
}

/// "Or" where an answer may be unknown.
pub(super) fn any(answers: impl IntoIterator<Item = Option<bool>>) -> Option<bool> {
    let mut so_far = Some(false);
    for answer in answers {
        match answer {
            Some(true) => return answer,
            Some(false) => {}
            None => so_far = None,
        }
    }
    so_far
}

/// "And" where an answer may be unknown.
pub(super) fn all(answers: impl IntoIterator<Item = Option<bool>>) -> Option<bool> {
    any(answers.into_iter().map(|answer| answer.map(|holds| !holds))).map(|fails| !fails)
}

impl Scope<'_> {
    pub const ALWAYS: Self = Self::All(Vec::new());
    pub const NEVER: Self = Self::Any(Vec::new());

    /// None where the request does not tell.
    pub fn holds(&self, request: &AdmissionRequest) -> Option<bool> {
        let listed = |patterns: &[&str], text: &str| patterns.iter().any(|pattern| matches(pattern, text));
        match self {
            Self::All(parts) => all(parts.iter().map(|part| part.holds(request))),
            Self::Any(parts) => any(parts.iter().map(|part| part.holds(request))),
            Self::Not(part) => part.holds(request).map(|holds| !holds),
            Self::Kinds(kinds) => Some(listed(kinds, &request.kind) || (request.yields_pods && listed(kinds, "Pod"))),
            Self::Operations(operations) => Some(listed(operations, &request.operation)),
            Self::Names(names) => Some(listed(names, &request.name)),
            Self::Namespaces(names) => Some(listed(names, &request.namespace)),
            Self::Labels(selector) => Some(is_selected(selector, &request.labels)),
            Self::NamespaceLabels(selector) => Some(is_selected(selector, &request.namespace_labels_for(selector)?)),
            Self::Annotations(wanted) => Some(has_all(wanted, &request.annotations)),
            Self::Subject(subject) => {
                let (requester, name) = (request.requester.as_ref()?, subject_name(subject));
                let is_group = subject["kind"] == "Group";
                Some(if is_group {
                    requester.groups.iter().any(|g| matches(&name, g))
                } else {
                    matches(&name, &requester.username)
                })
            }
            Self::Role(role) => Some(request.requester.as_ref()?.roles.contains(role)),
            Self::Condition(condition) => conditions::holds(condition, request),
            Self::Cel { expression, variables } => cel::holds(expression, variables, request),
        }
    }

    /// A request that is surely in scope and `is_wanted`, made from `start` by as little change as the scope asks for.
    pub fn example(
        &self,
        start: AdmissionRequest,
        is_wanted: impl Fn(&AdmissionRequest) -> bool,
    ) -> Option<AdmissionRequest> {
        self.steer(start, true).into_iter().find(|request| self.holds(request) == Some(true) && is_wanted(request))
    }

    /// Variations of a request for which this scope gives `answer`.
    fn steer(&self, request: AdmissionRequest, answer: bool) -> Vec<AdmissionRequest> {
        if self.holds(&request) == Some(answer) {
            return vec![request];
        }
        let mut found = match (self, answer) {
            (Self::Not(part), _) => part.steer(request, !answer),
            (Self::All(parts), false) | (Self::Any(parts), true) => {
                parts.iter().flat_map(|part| part.steer(request.clone(), answer)).take(CANDIDATES).collect()
            }
            (Self::All(parts), true) | (Self::Any(parts), false) => {
                parts.iter().enumerate().fold(vec![request], |candidates, (index, part)| {
                    let keeps_earlier =
                        |r: &AdmissionRequest| parts[..index].iter().all(|part| part.holds(r) == Some(answer));
                    let of = |candidate: AdmissionRequest| match part.holds(&candidate) == Some(answer) {
                        true => vec![candidate],
                        false => part.steer(candidate, answer).into_iter().filter(keeps_earlier).collect(),
                    };
                    candidates.into_iter().flat_map(of).take(CANDIDATES).collect()
                })
            }
            _ => self.alter(&request, answer),
        };
        found.retain(|request| self.holds(request) == Some(answer));
        found
    }

    /// The changes to a request that may turn the answer of one test.
    fn alter(&self, request: &AdmissionRequest, answer: bool) -> Vec<AdmissionRequest> {
        let base = || request.clone();
        let each = |patterns: &[&str], with: &dyn Fn(String) -> AdmissionRequest| {
            patterns.iter().filter(|_| answer).take(CANDIDATES).map(|pattern| with(instance(pattern))).collect()
        };
        let asked_by = |change: &dyn Fn(&mut Requester)| {
            let mut requester = Requester::stranger();
            change(&mut requester);
            vec![AdmissionRequest { requester: Some(requester), ..base() }]
        };
        match self {
            Self::Kinds(kinds) => each(kinds, &|kind| AdmissionRequest { kind, ..base() }),
            Self::Operations(operations) => each(operations, &|operation| AdmissionRequest { operation, ..base() }),
            Self::Names(names) => each(names, &|name| AdmissionRequest { name, ..base() }),
            Self::Namespaces(names) => each(names, &|namespace| AdmissionRequest { namespace, ..base() }),
            Self::Labels(selector) => relabel(selector, &request.labels, answer)
                .into_iter()
                .map(|labels| AdmissionRequest { labels, ..base() })
                .collect(),
            Self::NamespaceLabels(selector) => {
                let relabelled =
                    request.namespace_labels_for(selector).into_iter().flat_map(|now| relabel(selector, &now, answer));
                relabelled.filter_map(|labels| request.with_namespace_labels(labels)).collect()
            }
            Self::Annotations(wanted) => {
                let changed = relabel(&json!({"matchLabels": wanted}), &request.annotations, answer);
                changed.into_iter().map(|annotations| AdmissionRequest { annotations, ..base() }).collect()
            }
            Self::Subject(subject) if subject["kind"] == "Group" => {
                asked_by(&|requester| requester.groups.push(instance(&subject_name(subject))))
            }
            Self::Subject(subject) => asked_by(&|requester| requester.username = instance(&subject_name(subject))),
            Self::Role(role) => asked_by(&|requester| requester.roles.push(role.clone())),
            _ => Vec::new(),
        }
    }
}

/// A text that a wildcard pattern matches.
fn instance(pattern: &str) -> String {
    pattern.replace("?*", "*").replace('?', "x").replace('*', UNNAMED)
}

fn subject_name(subject: &Value) -> String {
    let text = |field| subject.text(field).unwrap_or_default();
    match text("/kind") {
        "ServiceAccount" => Account::new(text("/namespace"), text("/name")).username(),
        _ => text("/name").to_owned(),
    }
}

/// Kyverno allows wildcards in the keys and values of `matchLabels`.
fn has_all(wanted: &Value, present: &Value) -> bool {
    let text = |value: &Value| value.as_str().map_or_else(|| value.to_string(), str::to_owned);
    wanted
        .entries("")
        .all(|(key, value)| present.entries("").any(|(k, v)| matches(key, k) && matches(&text(value), &text(v))))
}

fn is_selected(selector: &Value, labels: &Value) -> bool {
    has_all(&selector["matchLabels"], labels)
        && selects(&json!({"matchExpressions": selector["matchExpressions"]}), labels)
}

/// Labels added so that a selector matches; or, one way each, so that it does not.
fn relabel(selector: &Value, labels: &Value, answer: bool) -> Vec<Value> {
    let operators = if answer { ["In", "Exists"] } else { ["NotIn", "DoesNotExist"] };
    let expressions = selector.items("/matchExpressions").iter();
    let turning = expressions.filter(|expression| operators.iter().any(|operator| expression["operator"] == *operator));
    let choices = turning.map(|expression| {
        let values = expression.texts("/values").pad_using(1, |_| UNNAMED);
        values.map(|value| (expression.text("/key").unwrap_or_default().to_owned(), value.to_owned())).collect_vec()
    });
    let with = |pairs: Vec<(String, String)>| {
        let present = labels.entries("").map(|(key, value)| (key.clone(), value.clone()));
        present.chain(pairs.into_iter().map(|(key, value)| (key, value.into()))).collect()
    };
    if !answer {
        return choices.flatten().take(CANDIDATES).map(|pair| with(vec![pair])).collect();
    }
    let exact = selector
        .entries("/matchLabels")
        .map(|(key, value)| vec![(instance(key), instance(value.as_str().unwrap_or_default()))]);
    exact.chain(choices).multi_cartesian_product().take(CANDIDATES).map(with).collect()
}
