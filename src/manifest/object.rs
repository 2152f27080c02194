//! A Kubernetes object, with its resource, namespace and origin worked out.

use std::fmt;
use std::sync::{Arc, OnceLock};

use serde::Serialize;
use serde_json::Value;

use super::document::ancestors;
use super::{ApiResource, Catalog, Document, Hook, Json, Location, Origin};

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
pub struct ObjectRef {
    pub kind: String,
    pub namespace: Option<String>,
    pub name: String,
}

impl fmt::Display for ObjectRef {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.namespace {
            Some(namespace) => write!(f, "{} {namespace}/{}", self.kind, self.name),
            None => write!(f, "{} {}", self.kind, self.name),
        }
    }
}

/// Who puts an object in the cluster. A later owner's object replaces an earlier one's of the same name.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Owner {
    Kubernetes,
    /// Supplied with `--with`.
    Cluster,
    /// The chart or manifests under audit.
    Release,
}

#[derive(Debug)]
pub struct Object {
    pub id: ObjectRef,
    pub resource: Arc<ApiResource>,
    pub hook: Option<Hook>,
    pub owner: Owner,
    pub document: Arc<Document>,
    /// The pointer to this object in its document, which is not empty for an item of a `List`.
    prefix: String,
    /// Each need that is about this object asks for it.
    location: OnceLock<Location>,
}

impl Object {
    /// The objects of one document. `namespace` is for those that name none.
    pub fn all_in(document: &Arc<Document>, catalog: &Catalog, namespace: &str, owner: Owner) -> Vec<Arc<Self>> {
        let build = |(prefix, body): (String, &Value)| {
            let kind = body.text("/kind")?;
            let stated = body.text("/metadata/namespace");
            let resource = catalog.of_kind(body.text("/apiVersion").unwrap_or_default(), kind, stated.is_some());
            let name = match body.at("/metadata/name") {
                Some(Value::Number(number)) => number.to_string(),
                _ => body.text("/metadata/name").or(body.text("/metadata/generateName")).unwrap_or_default().to_owned(),
            };
            let namespace = resource.namespaced.then(|| stated.unwrap_or(namespace).to_owned());
            let id = ObjectRef { kind: kind.to_owned(), namespace, name };
            // Helm sorts hooks from other objects before it opens a list.
            let hook =
                Hook::of(if matches!(document.origin, Origin::Template { .. }) { &document.value } else { body });
            Some(Arc::new(Self {
                id,
                resource,
                hook,
                owner,
                document: document.clone(),
                prefix,
                location: OnceLock::new(),
            }))
        };
        bodies(&document.value).into_iter().filter_map(build).collect()
    }

    pub fn body(&self) -> &Value {
        self.document.value.at(&self.prefix).unwrap_or(&Value::Null)
    }

    pub fn is(&self, group: &str, kind: &str) -> bool {
        self.id.kind == kind && self.resource.group == group
    }

    pub fn annotation(&self, key: &str) -> Option<&str> {
        self.body()["metadata"]["annotations"][key].as_str()
    }

    pub fn labels(&self) -> &Value {
        &self.body()["metadata"]["labels"]
    }

    /// Whether Helm installs this from a `crds/` folder, and so never upgrades or deletes it.
    pub fn is_from_crds_folder(&self) -> bool {
        self.document.origin.is_crds_folder()
    }

    /// Whether Helm leaves this in the cluster when the release no longer has it.
    pub fn is_kept(&self) -> bool {
        self.annotation("helm.sh/resource-policy").is_some_and(|policy| policy.trim().eq_ignore_ascii_case("keep"))
    }

    /// The line of this object's `kind`.
    pub fn location(&self) -> Location {
        let exact = || self.document.locate(&format!("{}/kind", self.prefix));
        self.location.get_or_init(|| exact().unwrap_or_else(|| self.document.origin.start())).clone()
    }

    /// The folder of the chart or subchart whose template this is.
    pub fn chart_folder(&self) -> Option<String> {
        self.document.origin.start().file.rsplit_once("/templates/").map(|(chart, _)| chart.to_owned())
    }

    /// The line of the field at a JSON pointer, else of its nearest parent that a template spells out.
    pub fn locate(&self, pointer: &str) -> Location {
        let found = ancestors(pointer).find_map(|pointer| self.document.locate(&format!("{}{pointer}", self.prefix)));
        found.unwrap_or_else(|| self.location())
    }

    /// The line that reads `line` within the text at a JSON pointer, such as one command of a script.
    pub fn locate_line(&self, pointer: &str, line: &str) -> Location {
        let found = self.document.locate_text(&format!("{}{pointer}", self.prefix), line.trim());
        found.unwrap_or_else(|| self.locate(pointer))
    }
}

/// The objects in a document, through any `List`, each with its JSON pointer.
pub(super) fn bodies(root: &Value) -> Vec<(String, &Value)> {
    // Helm and kubectl take a document of any kind for a list if it has `items`.
    let is_empty_list = root.get("items").is_some() && root.text("/kind").is_some_and(|kind| kind.ends_with("List"));
    if !root["items"].is_array() && !is_empty_list && !root.is_array() {
        return vec![(String::new(), root)];
    }
    // Jsonnet and `jq -s` write a bare array.
    let list = if root.is_array() { "" } else { "/items" };
    let items = root.items(list).iter().enumerate();
    items
        .flat_map(|(index, item)| bodies(item).into_iter().map(move |(at, body)| (format!("{list}/{index}{at}"), body)))
        .collect()
}
