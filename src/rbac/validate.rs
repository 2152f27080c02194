//! What the API server refuses in a role or binding, and the unknown keys that it drops.

use std::sync::{Arc, LazyLock};

use regex::Regex;
use serde_json::Value;

use super::GROUP;
use crate::manifest::{Json, Object, pointer_token};
use crate::text;

const RULE_KEYS: [&str; 5] = ["apiGroups", "resources", "resourceNames", "nonResourceURLs", "verbs"];
static DNS_SUBDOMAIN: LazyLock<Regex> =
    LazyLock::new(|| text::pattern(r"^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$"));

#[derive(Clone, Debug)]
pub struct Defect {
    pub object: Arc<Object>,
    /// The JSON pointer to the field at fault.
    pub pointer: String,
    pub problem: String,
    pub fix: String,
    /// False for an unknown key, which the server drops.
    pub rejected: bool,
}

pub(super) fn defects(object: &Arc<Object>) -> Vec<Defect> {
    let mut review = Review { object, found: Vec::new() };
    review.header();
    match object.id.kind.as_str() {
        "Role" | "ClusterRole" => review.role(),
        _ => review.binding(),
    }
    review.found
}

struct Review<'a> {
    object: &'a Arc<Object>,
    found: Vec<Defect>,
}

fn is_path_segment(name: &str) -> bool {
    !matches!(name, "" | "." | "..") && !name.contains(['/', '%'])
}

impl<'a> Review<'a> {
    fn reject(&mut self, pointer: &str, problem: impl Into<String>, fix: impl Into<String>) {
        let (object, pointer) = (self.object.clone(), pointer.to_owned());
        self.found.push(Defect { object, pointer, problem: problem.into(), fix: fix.into(), rejected: true });
    }

    fn is_namespaced(&self) -> bool {
        !self.object.id.kind.starts_with("Cluster")
    }

    fn unknown_keys(&mut self, at: &str, known: &[&str]) {
        for (key, _) in self.object.body().entries(at).filter(|(key, _)| !known.contains(&key.as_str())) {
            let meant = text::nearest(key, known.iter().copied());
            self.found.push(Defect {
                object: self.object.clone(),
                pointer: format!("{at}/{}", pointer_token(key)),
                problem: format!("`{key}` is not a field there"),
                fix: meant.map_or(format!("Remove `{key}`."), |meant| format!("Rename `{key}` to `{meant}`.")),
                rejected: false,
            });
        }
    }

    fn list(&mut self, at: &str) -> &'a [Value] {
        let body = self.object.body();
        if body.pointer(at).is_some_and(|value| !value.is_array() && !value.is_null()) {
            let key = at.rsplit('/').next().unwrap_or_default();
            self.reject(at, format!("`{key}` is not a list"), format!("Write `{key}` as a list."));
        }
        body.items(at)
    }

    fn header(&mut self) {
        let body = self.object.body();
        let version = body.text("/apiVersion").unwrap_or_default();
        if version != format!("{GROUP}/v1") {
            self.reject("/apiVersion", format!("`{version}` is not served"), format!("Use `apiVersion: {GROUP}/v1`."));
        }
        if !is_path_segment(&self.object.id.name) || body["metadata"]["name"].is_number() {
            self.reject("/metadata/name", "its name is empty, a number, or holds `/` or `%`", "Rename it.");
        }
        for map in ["labels", "annotations"] {
            for (key, _) in body["metadata"].entries(&format!("/{map}")).filter(|(_, v)| !v.is_string() && !v.is_null())
            {
                let at = format!("/metadata/{map}/{}", pointer_token(key));
                self.reject(&at, format!("the value of `{key}` in its {map} is not a string"), "Quote the value.");
            }
        }
    }

    fn role(&mut self) {
        let keys = ["apiVersion", "kind", "metadata", "rules", "aggregationRule"];
        self.unknown_keys("", &keys[..if self.is_namespaced() { 4 } else { 5 }]);
        for index in 0..self.list("/rules").len() {
            self.rule(&format!("/rules/{index}"));
        }
        let aggregates = !self.is_namespaced() && !self.object.body()["aggregationRule"].is_null();
        if aggregates && self.list("/aggregationRule/clusterRoleSelectors").is_empty() {
            self.reject("/aggregationRule", "its `aggregationRule` has no selector", "Add a selector, or remove it.");
        }
    }

    fn rule(&mut self, at: &str) {
        self.unknown_keys(at, &RULE_KEYS);
        let before = self.found.len();
        let [groups, resources, names, urls, verbs] = RULE_KEYS.map(|key| {
            let at = format!("{at}/{key}");
            let items = self.list(&at);
            if items.iter().any(|item| !item.is_string() && !item.is_null()) {
                self.reject(&at, format!("an item of `{key}` is not a string"), "Quote the item.");
            }
            !items.is_empty()
        });
        let mut require = |present: bool, key: &str| {
            if !present && self.found.len() == before {
                self.reject(at, format!("a rule has no `{key}`"), format!("Give the rule `{key}`, or leave it out."));
            }
        };
        require(verbs, "verbs");
        require(groups || urls, "apiGroups");
        require(resources || urls, "resources");
        if urls && self.is_namespaced() {
            self.reject(at, "a Role cannot grant `nonResourceURLs`", "Move the rule to a ClusterRole.");
        } else if urls && (groups || resources || names) {
            self.reject(at, "a rule has both `nonResourceURLs` and resources", "Split it into two rules.");
        }
    }

    fn binding(&mut self) {
        self.unknown_keys("", &["apiVersion", "kind", "metadata", "roleRef", "subjects"]);
        self.unknown_keys("/roleRef", &["apiGroup", "kind", "name"]);
        let role = &self.object.body()["roleRef"];
        if !role.text("/name").is_some_and(is_path_segment) {
            self.reject("/roleRef", "its `roleRef` names no role", "Set `roleRef.name`.");
        } else if role.text("/apiGroup").is_some_and(|group| group != GROUP) {
            self.reject("/roleRef", "its `roleRef.apiGroup` is wrong", format!("Use `apiGroup: {GROUP}`."));
        } else if role.text("/kind") != Some("ClusterRole")
            && !(role.text("/kind") == Some("Role") && self.is_namespaced())
        {
            let allowed = if self.is_namespaced() { "Role or ClusterRole" } else { "ClusterRole" };
            self.reject("/roleRef", format!("its `roleRef.kind` is not {allowed}"), format!("Refer to a {allowed}."));
        }
        for (index, subject) in self.list("/subjects").iter().enumerate() {
            self.subject(&format!("/subjects/{index}"), subject);
        }
    }

    fn subject(&mut self, at: &str, subject: &Value) {
        self.unknown_keys(at, &["apiGroup", "kind", "name", "namespace"]);
        let Some(name) = subject.text("/name") else {
            return self.reject(at, "a subject has no name", "Name the subject, or leave it out.");
        };
        let (problem, fix) = match (subject.text("/kind"), subject.text("/apiGroup")) {
            _ if !subject["namespace"].is_null() && !subject["namespace"].is_string() => {
                ("has a namespace that is not a string", "Quote the namespace.")
            }
            (Some("User" | "Group"), None | Some(GROUP)) => return,
            (Some("User" | "Group"), _) => ("has the wrong `apiGroup`", "Remove the subject's `apiGroup`."),
            (Some("ServiceAccount"), Some(_)) => {
                ("is an account with an `apiGroup`", "Remove the subject's `apiGroup`.")
            }
            (Some("ServiceAccount"), _) if name.len() > 253 || !DNS_SUBDOMAIN.is_match(name) => {
                ("is not a valid account name", "Use lower-case letters, digits, `-` and `.`.")
            }
            (Some("ServiceAccount"), _) if !self.is_namespaced() && subject.text("/namespace").is_none() => {
                ("has no namespace", "Add `namespace: {{ .Release.Namespace }}` to the subject.")
            }
            (Some("ServiceAccount"), _) => return,
            _ => ("has an unknown `kind`", "Use ServiceAccount, User or Group."),
        };
        self.reject(at, format!("the subject `{name}` {problem}"), fix);
    }
}
