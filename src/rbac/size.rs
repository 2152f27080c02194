//! Bounds on a policy, since the checks split its rules into single permissions.

use std::collections::HashMap;
use std::sync::Arc;

use super::{Policy, Role, RoleRule};
use crate::error::{Failure, Result};
use crate::limits;
use crate::manifest::{ObjectRef, Owner};

impl Policy {
    pub fn within_limits(self) -> Result<Self> {
        let is_huge = |source: &&Arc<RoleRule>| source.rule.permission_count() > limits::RULE_PERMISSIONS;
        if let Some(huge) = self.roles().flat_map(|role| &role.rules).find(is_huge) {
            let most = limits::RULE_PERMISSIONS;
            return Err(Failure::limit(format!("{}: a rule multiplies out past {most} permissions", huge.location())));
        }
        Failure::past(limits::AGGREGATED_ROLES, self.aggregated_roles().count(), "aggregated roles")?;
        let written = self.roles().map(|role| size(role)).sum();
        Failure::past(limits::POLICY_PERMISSIONS, written, "permissions in the roles")?;
        Failure::past(limits::POLICY_PERMISSIONS, self.bound_by_release(), "permissions in the bindings")?;
        Ok(self)
    }

    /// Whoever installs the release needs each permission that it grants, and a need is far larger than a permission.
    pub fn check_size_for_helm(&self) -> Result<()> {
        let written: usize = self.roles().filter(|r| r.object.owner == Owner::Release).map(|role| size(role)).sum();
        Failure::past(limits::NEEDS, written + self.bound_by_release(), "permissions for Helm to grant")
    }

    fn bound_by_release(&self) -> usize {
        let sizes: HashMap<&ObjectRef, usize> = self.roles().map(|role| (&role.object.id, size(role))).collect();
        let own = self.bindings().filter(|binding| binding.object.owner == Owner::Release);
        own.filter_map(|binding| Some(sizes.get(&binding.role)? * binding.subjects.len().max(1))).sum()
    }
}

fn size(role: &Role) -> usize {
    role.rules.iter().map(|source| source.rule.permission_count()).sum()
}
