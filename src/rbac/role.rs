//! Roles and ClusterRoles.

use std::sync::Arc;

use k8s_openapi::api::rbac::v1::PolicyRule;
use serde::Deserialize;
use serde_json::Value;

use super::Rule;
use crate::manifest::{Json, Location, Object};

/// A rule with the role that spells it out, which under aggregation is not the role that is bound.
#[derive(Debug)]
pub struct RoleRule {
    pub rule: Rule,
    pub written_in: Arc<Object>,
    pub index: usize,
}

impl RoleRule {
    pub fn location(&self) -> Location {
        self.written_in.locate(&format!("/rules/{}/verbs", self.index))
    }
}

#[derive(Debug)]
pub struct Role {
    pub object: Arc<Object>,
    /// The rules in force, after aggregation.
    pub rules: Vec<Arc<RoleRule>>,
}

impl Role {
    /// Reads a role that validation has accepted.
    pub(super) fn read(object: &Arc<Object>) -> Self {
        let read = |(index, rule)| {
            let rule = PolicyRule::deserialize(with_null_items_empty(rule)).ok()?.into();
            Some(Arc::new(RoleRule { rule, written_in: object.clone(), index }))
        };
        Self {
            object: object.clone(),
            rules: object.body().items("/rules").iter().enumerate().filter_map(read).collect(),
        }
    }

    pub fn selectors(&self) -> &[Value] {
        let is_cluster_role = self.object.id.namespace.is_none();
        if is_cluster_role { self.object.body().items("/aggregationRule/clusterRoleSelectors") } else { &[] }
    }
}

/// Kubernetes reads a null list item as `""`, so `apiGroups: [null]` is the core group.
fn with_null_items_empty(rule: &Value) -> Value {
    let mut rule = rule.clone();
    let lists = rule.as_object_mut().into_iter().flat_map(|map| map.values_mut()).filter_map(Value::as_array_mut);
    lists.flatten().filter(|item| item.is_null()).for_each(|item| *item = "".into());
    rule
}
