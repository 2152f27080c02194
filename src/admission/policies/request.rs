//! A request that reaches admission: a real one, or one made up to probe a policy's scope.

use itertools::Itertools;
use serde_json::{Value, json};

use crate::admission::Pod;
use crate::admission::cluster::namespace_metadata;
use crate::manifest::{Json, ObjectRef, Release};
use crate::rbac::{Policy, Subject};

/// Stands for a name that no policy mentions.
pub const UNNAMED: &str = "unnamed";
const NAME_LABEL: &str = "kubernetes.io/metadata.name";

#[derive(Clone, Debug, PartialEq)]
pub struct AdmissionRequest {
    pub operation: String,
    /// It deletes a whole collection, so the request has no name, though each object does.
    pub is_on_collection: bool,
    pub kind: String,
    /// A rule on pods bears on it, since it is a pod or makes them.
    pub yields_pods: bool,
    pub name: String,
    pub labels: Value,
    pub annotations: Value,
    pub namespace: String,
    /// None where the Namespace is not in the input.
    pub namespace_labels: Option<Value>,
    /// None where we do not know who asks.
    pub requester: Option<Requester>,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Requester {
    pub username: String,
    pub groups: Vec<String>,
    pub roles: Vec<ObjectRef>,
}

impl Requester {
    pub fn stranger() -> Self {
        Self { username: UNNAMED.to_owned(), groups: vec!["system:authenticated".to_owned()], roles: Vec::new() }
    }

    pub fn of(subject: &Subject, rbac: &Policy) -> Self {
        let mut requester = Self::stranger();
        match subject {
            Subject::Account(account) => {
                requester.username = account.username();
                requester.groups = account.groups().into();
            }
            Subject::User(name) => requester.username.clone_from(name),
            Subject::Group(name) => requester.groups.push(name.clone()),
        }
        let subjects = requester.groups.iter().cloned().map(Subject::Group).chain([subject.clone()]);
        requester.roles = subjects.flat_map(|s| rbac.bindings_of(&s)).map(|binding| binding.role.clone()).collect();
        requester
    }
}

impl AdmissionRequest {
    /// A stranger creates a pod with no labels in a namespace with none.
    pub fn any_pod() -> Self {
        Self {
            operation: "CREATE".to_owned(),
            is_on_collection: false,
            kind: "Pod".to_owned(),
            yields_pods: true,
            name: UNNAMED.to_owned(),
            labels: json!({}),
            annotations: json!({}),
            namespace: UNNAMED.to_owned(),
            namespace_labels: Some(json!({})),
            requester: Some(Requester::stranger()),
        }
    }

    pub fn within(self, release: &Release, namespace: &str) -> Self {
        let namespace_labels = namespace_metadata(release, namespace, "labels");
        Self { namespace: namespace.to_owned(), namespace_labels, ..self }
    }

    pub fn creating(pod: &Pod, release: &Release) -> Self {
        let id = &pod.workload.object.id;
        Self {
            kind: id.kind.clone(),
            // A controller adds a suffix to the names of its pods.
            name: if id.kind == "Pod" { id.name.clone() } else { format!("{}-{UNNAMED}", id.name) },
            labels: pod.metadata()["labels"].clone(),
            annotations: pod.metadata()["annotations"].clone(),
            requester: None,
            ..Self::any_pod().within(release, pod.workload.namespace())
        }
    }

    /// The namespace's labels with the one that the API server adds, if they are enough to answer `selector`.
    pub(super) fn namespace_labels_for(&self, selector: &Value) -> Option<Value> {
        let expressions = selector.items("/matchExpressions").iter().filter_map(|expression| expression.text("/key"));
        let mut keys = selector.entries("/matchLabels").map(|(key, _)| key.as_str()).chain(expressions);
        let mut labels =
            self.namespace_labels.clone().or_else(|| keys.all(|key| key == NAME_LABEL).then(|| json!({})))?;
        labels[NAME_LABEL] = self.namespace.as_str().into();
        Some(labels)
    }

    pub(super) fn with_namespace_labels(&self, mut labels: Value) -> Option<Self> {
        let name = labels.as_object_mut()?.shift_remove(NAME_LABEL)?;
        Some(Self { namespace: name.as_str()?.to_owned(), namespace_labels: Some(labels), ..self.clone() })
    }

    /// The value of a path that policies write the same in CEL and in JMESPath.
    pub(super) fn lookup(&self, path: &str) -> Option<Value> {
        let path = path.strip_prefix("request.").unwrap_or(path);
        let field = ["object.metadata.", "oldObject.metadata."].iter().find_map(|start| path.strip_prefix(start));
        let account = || crate::rbac::Account::from_username(&self.requester.as_ref()?.username);
        Some(match field.unwrap_or(path) {
            "operation" => json!(self.operation),
            "name" if field.is_none() && self.is_on_collection => json!(""),
            "name" => json!(self.name),
            "namespace" | "namespaceObject.metadata.name" => json!(self.namespace),
            "userInfo.username" => json!(self.requester.as_ref()?.username),
            "userInfo.groups" => json!(self.requester.as_ref()?.groups),
            "serviceAccountName" => {
                json!(self.requester.as_ref().map(|_| account().map(|a| a.name).unwrap_or_default())?)
            }
            "clusterRoles" => {
                let roles = self.requester.as_ref()?.roles.iter().filter(|role| role.namespace.is_none());
                roles.map(|role| role.name.as_str()).collect()
            }
            _ => return None,
        })
    }

    /// A made-up request in words: "a pod named x in namespace y".
    pub fn describe(&self) -> String {
        let pairs = |map: &Value| {
            let pair = |(key, value): (&String, &Value)| match value.as_str() {
                Some(UNNAMED) | None => format!("`{key}`"),
                Some(value) => format!("`{key}: {value}`"),
            };
            Some(map.entries("").map(pair).join(", ")).filter(|text| !text.is_empty())
        };
        let named = |name: &str| (name != UNNAMED).then(|| name.replace(UNNAMED, "*"));
        let stranger = Requester::stranger();
        let requester = self.requester.as_ref().filter(|requester| **requester != stranger).map(|requester| {
            let role = requester.roles.last().map(|role| format!("a holder of {role}"));
            named(&requester.username)
                .or(role)
                .unwrap_or(format!("group {}", requester.groups.last().into_iter().format("")))
        });
        let details = [
            ("named", named(&self.name)),
            ("labelled", pairs(&self.labels)),
            ("annotated", pairs(&self.annotations)),
            ("in namespace", named(&self.namespace)),
            ("in a namespace labelled", self.namespace_labels.as_ref().and_then(pairs)),
            ("created by", requester),
        ];
        let details = details.into_iter().filter_map(|(lead, detail)| Some(format!(" {lead} {}", detail?)));
        format!("a pod{}", details.format(""))
    }
}
