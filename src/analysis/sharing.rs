//! Which roles and bindings serve one account alone, and so can be changed for its sake.

use std::collections::HashMap;

use itertools::Itertools;

use super::ReleaseAnalysis;
use crate::manifest::{ObjectRef, Owner};
use crate::rbac::{Account, Binding, Policy};

/// The one account that gets each role's rules, or None where several subjects do.
pub(super) type SoleHolders = HashMap<ObjectRef, Option<Account>>;

fn sole_subject(binding: &Binding) -> Option<&Account> {
    binding.subjects.iter().all_equal_value().ok()?.account()
}

fn sole_holders(policy: &Policy) -> SoleHolders {
    let mut holders = SoleHolders::new();
    for binding in policy.bindings().filter(|binding| !binding.subjects.is_empty()) {
        let holder = sole_subject(binding);
        let rules = policy.role(&binding.role).into_iter().flat_map(|role| &role.rules);
        for role in rules.map(|source| &source.written_in.id).dedup() {
            holders.entry(role.clone()).or_insert(holder.cloned()).take_if(|known| Some(&*known) != holder);
        }
    }
    holders
}

impl ReleaseAnalysis {
    /// Whether `id` is a role or binding of the release that only `account` gets anything from.
    pub fn is_private(&self, id: &ObjectRef, account: &Account) -> bool {
        let holder = || match self.policy.binding(id) {
            Some(binding) => sole_subject(binding),
            None => self.sole_holders.get_or_init(|| sole_holders(&self.policy)).get(id)?.as_ref(),
        };
        self.release.get(id).is_some_and(|object| object.owner == Owner::Release) && holder() == Some(account)
    }
}
