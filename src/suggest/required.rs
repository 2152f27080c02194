//! The permissions to grant, each with its reasons.

use std::collections::{BTreeMap, BTreeSet};

use itertools::{Itertools, iproduct};

use crate::needs::{Need, Purpose, Refusal};
use crate::rbac::{self, Permission, Rule};

#[derive(Clone, Debug, Default)]
pub struct Why {
    /// The askers of each purpose.
    pub purposes: BTreeMap<Purpose, BTreeSet<String>>,
    /// The runs that ask, by index.
    pub runs: BTreeSet<usize>,
    /// False if every asker gets by without it.
    pub required: bool,
    pub guessed: bool,
}

impl Why {
    pub fn absorb(&mut self, other: &Self) {
        for (purpose, askers) in &other.purposes {
            self.purposes.entry(purpose.clone()).or_default().extend(askers.iter().cloned());
        }
        self.runs.extend(&other.runs);
        self.required |= other.required;
        self.guessed |= other.guessed;
    }
}

#[derive(Debug, Default)]
pub struct RequiredPermissions(pub BTreeMap<Permission, Why>);

impl RequiredPermissions {
    pub fn add(&mut self, permission: Permission, need: &Need, run: usize) {
        let why = self.0.entry(permission).or_default();
        why.purposes.entry(need.purpose.clone()).or_default().insert(need.asker.clone());
        why.runs.insert(run);
        why.required |= need.refusal != Refusal::Tolerated;
        why.guessed |= need.guessed;
    }

    pub fn namespaces(&self) -> BTreeSet<Option<String>> {
        self.0.keys().map(|permission| permission.namespace.clone()).collect()
    }

    /// Drops each permission that a wider one covers, which takes over its reasons.
    pub fn fold(&mut self) {
        let wild = self.0.keys().filter(|permission| permission.has_wildcard());
        let wild: Vec<(Permission, Rule)> = wild
            .flat_map(|wild| rbac::compact([wild]).into_values().flatten().map(|rule| (wild.clone(), rule)))
            .collect();
        for permission in self.0.keys().cloned().collect_vec() {
            let scopes = [None, permission.namespace.as_deref()];
            let plain = iproduct!(scopes, [None, permission.name.as_deref()])
                .map(|(namespace, name)| permission.clone().within(namespace).named(name));
            let by_wildcard = wild
                .iter()
                .filter(|(wider, rule)| scopes.contains(&wider.namespace.as_deref()) && rule.covers(&permission));
            // What is required must not vanish with an optional rule.
            let takes_over = |wider: &Permission| {
                *wider != permission
                    && self.0.get(wider).is_some_and(|why| why.required >= self.0[&permission].required)
            };
            let Some(wider) = by_wildcard.map(|(wider, _)| wider.clone()).chain(plain).find(takes_over) else {
                continue;
            };
            if let Some(why) = self.0.remove(&permission) {
                self.0.entry(wider).or_default().absorb(&why);
            }
        }
    }
}
