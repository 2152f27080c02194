//! Objects that run pods.

use std::sync::Arc;

use serde_json::Value;

use super::{Json, Object};

/// Where pods, built-in controllers and their custom look-alikes keep the pod's metadata and spec.
const POD_POINTERS: [&str; 3] = ["/spec/template", "/spec/jobTemplate/spec/template", "/spec/jobTargetRef/template"];

#[derive(Clone, Debug)]
pub struct Workload {
    pub object: Arc<Object>,
    /// The JSON pointer to the pod, which has `metadata` and `spec`.
    pub pod_pointer: &'static str,
}

impl Workload {
    pub fn of(object: &Arc<Object>) -> Option<Self> {
        let has_containers = |pointer: &&str| !object.body().items(&format!("{pointer}/spec/containers")).is_empty();
        let pod_pointer = if object.is("", "Pod") { "" } else { POD_POINTERS.into_iter().find(has_containers)? };
        Some(Self { object: object.clone(), pod_pointer })
    }

    pub fn pod(&self) -> &Value {
        self.object.body().at(self.pod_pointer).unwrap_or(&Value::Null)
    }

    pub fn spec(&self) -> &Value {
        &self.pod()["spec"]
    }

    /// A JSON pointer into the pod's spec, as a pointer into the object.
    pub fn spec_pointer(&self, field: &str) -> String {
        format!("{}/spec{field}", self.pod_pointer)
    }

    pub fn namespace(&self) -> &str {
        self.object.id.namespace.as_deref().unwrap_or("default")
    }

    pub fn account_name(&self) -> &str {
        self.spec().text("/serviceAccountName").or(self.spec().text("/serviceAccount")).unwrap_or("default")
    }

    /// Each container, init containers first, with its JSON pointer in the object.
    pub fn containers(&self) -> impl Iterator<Item = (String, &Value)> {
        ["/initContainers", "/containers", "/ephemeralContainers"].into_iter().flat_map(move |list| {
            let containers = self.spec().items(list).iter().enumerate();
            containers.map(move |(index, container)| (self.spec_pointer(&format!("{list}/{index}")), container))
        })
    }
}
