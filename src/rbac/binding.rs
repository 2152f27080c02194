//! RoleBindings and ClusterRoleBindings.

use std::sync::Arc;

use serde_json::Value;

use super::{Account, Subject};
use crate::manifest::{Json, Object, ObjectRef};

#[derive(Debug)]
pub struct Binding {
    pub object: Arc<Object>,
    pub role: ObjectRef,
    /// In the order written.
    pub subjects: Vec<Subject>,
}

impl Binding {
    /// Reads a binding that validation has accepted.
    pub(super) fn read(object: &Arc<Object>) -> Self {
        let text = |value: &Value, pointer| value.text(pointer).unwrap_or_default().to_owned();
        let (body, namespace) = (object.body(), object.id.namespace.as_deref());
        let kind = text(body, "/roleRef/kind");
        let role_namespace = namespace.filter(|_| kind == "Role").map(str::to_owned);
        let subject = |subject: &Value| {
            let name = text(subject, "/name");
            match subject.text("/kind") {
                Some("Group") => Subject::Group(name),
                Some("User") => Account::from_username(&name).map_or(Subject::User(name), Subject::Account),
                _ => {
                    Subject::Account(Account::new(subject.text("/namespace").or(namespace).unwrap_or_default(), &name))
                }
            }
        };
        Self {
            object: object.clone(),
            role: ObjectRef { kind, namespace: role_namespace, name: text(body, "/roleRef/name") },
            subjects: body.items("/subjects").iter().map(subject).collect(),
        }
    }

    /// Where the binding grants. None is cluster-wide.
    pub fn namespace(&self) -> Option<&str> {
        self.object.id.namespace.as_deref()
    }
}
