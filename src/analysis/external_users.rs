//! Signs that something other than the chart's pods acts as one of its accounts.

use std::sync::Arc;

use super::Usage;
use crate::manifest::{Json, Object, Release, Workload};
use crate::needs::{Derived, Gap};
use crate::rbac::Account;

/// The account whose token the control plane writes into this Secret.
pub(super) fn token_of(object: &Object) -> Option<Account> {
    let name = object.annotation("kubernetes.io/service-account.name").filter(|_| object.is("", "Secret"))?;
    Some(Account::new(object.id.namespace.as_deref()?, name))
}

/// A use of unknown needs for each such sign.
pub(super) fn usages(release: &Release) -> impl Iterator<Item = (Account, Usage)> {
    let usage = |object: &Arc<Object>| {
        let named = || {
            let name = object.body().text("/spec/serviceAccountName").filter(|_| Workload::of(object).is_none())?;
            Some((Account::new(object.id.namespace.as_deref()?, name), "has an operator run pods as it"))
        };
        let (account, how) =
            token_of(object).map(|account| (account, "holds a token for other callers")).or_else(named)?;
        let gaps = vec![Gap::opaque(format!("{} {how}", object.id), object.location())];
        Some((account, Usage::new(None, Derived { needs: Vec::new(), gaps }, Vec::new())))
    };
    release.objects.iter().filter_map(usage)
}
