//! The fields that a mutating rule sets on a pod.

use std::sync::LazyLock;

use itertools::Itertools;
use regex::Regex;
use serde_json::Value;

use super::{AdmissionRequest, Rule, Syntax, descendants, texts};
use crate::admission::pod::CONTAINER_LISTS;
use crate::admission::{Cluster, Pod};
use crate::manifest::Json;
use crate::text;

/// The fields of a pod or container that admission reads.
const READ_FIELDS: [&str; 5] = ["securityContext", "hostUsers", "hostNetwork", "hostPID", "hostIPC"];

#[derive(Debug)]
pub struct Mutation {
    /// The list of containers that it is set on. None is the pod's spec.
    pub list: Option<&'static str>,
    /// The JSON pointer from the spec or the container.
    pub field: String,
    pub value: Value,
    pub only_if_absent: bool,
    /// An anchor or a name limits it to some pods or containers.
    is_conditional: bool,
    /// Where the rule says so.
    pub pointer: String,
}

/// A key of a Kyverno pattern as its anchor and its name: `+(a)` is `+(` and `a`.
pub(super) fn anchor(key: &str) -> (&str, &str) {
    let anchored = key.strip_suffix(')').and_then(|rest| Some(rest.split_at(rest.find('(')? + 1)));
    anchored.unwrap_or(("", key))
}

pub fn mutations(rule: &Rule) -> Vec<Mutation> {
    let mut found = Vec::new();
    if rule.syntax != Syntax::Kyverno {
        return if rule.validates { found } else { in_cel(rule) };
    }
    // A rule with targets changes other objects than the one being admitted.
    let patches =
        descendants(&rule.body["mutate"]).into_iter().filter(|_| rule.body["mutate"].get("targets").is_none());
    for (at, patch) in patches.filter(|(at, _)| at.ends_with("/patchStrategicMerge")) {
        let places = ["/spec/jobTemplate/spec/template/spec", "/spec/template/spec", "/spec"];
        let Some((place, spec)) = places.iter().find_map(|place| Some((place, patch.pointer(place)?))) else {
            continue;
        };
        let is_conditional = has_condition(patch);
        let start = |list, pointer| Mutation {
            list,
            field: String::new(),
            value: Value::Null,
            only_if_absent: false,
            is_conditional,
            pointer,
        };
        collect(spec, &start(None, format!("/mutate{at}{place}")), &mut found);
        for (key, items) in spec.entries("") {
            let Some(list) = CONTAINER_LISTS.into_iter().find(|list| *list == anchor(key).1) else { continue };
            for (index, item) in items.items("").iter().enumerate() {
                let mut start = start(Some(list), format!("/mutate{at}{place}/{key}/{index}"));
                start.is_conditional |= !item.entries("").any(|(key, value)| is_every_container(key, value));
                collect(item, &start, &mut found);
            }
        }
    }
    found
}

fn is_every_container(key: &str, value: &Value) -> bool {
    let is_any = value.as_str().is_some_and(|text| matches!(text, "*" | "?*") || text.contains("element.name"));
    matches!(anchor(key).1, "name" | "image") && is_any
}

fn has_condition(patch: &Value) -> bool {
    let mut entries = descendants(patch).into_iter().flat_map(|(_, value)| value.entries(""));
    entries.any(|(key, value)| matches!(anchor(key).0, "(" | "<(") && !is_every_container(key, value))
}

fn collect(map: &Value, parent: &Mutation, found: &mut Vec<Mutation>) {
    for (key, value) in map.entries("") {
        let (mark, name) = anchor(key);
        if !matches!(mark, "" | "+(") || (parent.field.is_empty() && !READ_FIELDS.contains(&name)) {
            continue;
        }
        let mutation = Mutation {
            field: format!("{}/{name}", parent.field),
            pointer: format!("{}/{key}", parent.pointer),
            value: value.clone(),
            only_if_absent: parent.only_if_absent || mark == "+(",
            ..*parent
        };
        if value.is_object() && (mark.is_empty() || name == "securityContext") {
            collect(value, &mutation, found);
        } else {
            found.push(mutation);
        }
    }
}

/// A switch of the pod's spec that a CEL policy turns off. It defers to the pod if it asks whether the pod has one.
fn in_cel(rule: &Rule) -> Vec<Mutation> {
    static TURNED_OFF: LazyLock<Regex> =
        LazyLock::new(|| text::pattern(r#"\b(host(?:Users|Network|PID|IPC))["']?\s*(?::|,\s*value:)\s*false"#));
    let asks = |name: &str| [format!("has(object.spec.{name})"), format!(".?{name}")];
    let of = |(at, expression): (String, &str)| {
        let mutation = |name: &str| Mutation {
            list: None,
            field: format!("/{name}"),
            value: false.into(),
            only_if_absent: rule.body.any_text(&|text| asks(name).iter().any(|question| text.contains(question))),
            is_conditional: false,
            pointer: format!("/mutations{at}"),
        };
        TURNED_OFF.captures_iter(expression).map(|found| mutation(&found[1])).collect_vec()
    };
    texts(&rule.body["mutations"]).flat_map(of).collect()
}

/// Makes the changes that are certain.
pub fn fill_in(cluster: &Cluster, pod: &mut Pod) {
    let mut request = None;
    for rule in cluster.rules().iter().filter(|rule| !rule.validates) {
        if rule.applies_to(request.get_or_insert_with(|| AdmissionRequest::creating(pod, cluster.release)))
            != Some(true)
        {
            continue;
        }
        for mutation in mutations(rule).into_iter().filter(|mutation| !mutation.is_conditional) {
            let parts = pod.parts().filter(|part| part.pointer.split('/').nth(2) == mutation.list);
            let open = parts.filter(|part| !mutation.only_if_absent || part.get(&mutation.field).is_none());
            for part in open.map(|part| part.pointer).collect_vec() {
                pod.set(&part, &mutation.field, mutation.value.clone());
            }
        }
    }
}
