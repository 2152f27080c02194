//! Roles, bindings and accounts that do not connect, judged from the manifests alone.

mod accounts;
mod bindings;
mod causes;
mod duplicates;
mod idle;
mod invalid;
mod names;
mod rules;
mod subjects;

use std::cell::{Cell, OnceCell};
use std::collections::HashMap;
use std::sync::{Arc, LazyLock};

use itertools::Itertools;
use serde::Deserialize;

use super::{Check, Finding};
use crate::analysis::ReleaseAnalysis;
use crate::limits;
use crate::manifest::{ObjectRef, yaml};
use crate::rbac::{Account, Binding, Subject};
use causes::Fault;

pub const CHECKS: &[Check] = &[
    accounts::MISSING,
    bindings::DANGLING,
    rules::INEFFECTIVE,
    invalid::INVALID,
    duplicates::DUPLICATE,
    idle::UNBOUND_ROLE,
    idle::UNUSED_ACCOUNT,
];

#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
struct Facts {
    request_verbs: Vec<String>,
    special_verbs: Vec<String>,
    mistaken_verbs: HashMap<String, String>,
    roles_for_admins: Vec<String>,
    retired_role_words: Vec<String>,
}

static FACTS: LazyLock<Facts> = LazyLock::new(|| {
    let facts = yaml::parse(include_str!("../../../data/wiring.yaml")).expect("data/wiring.yaml is YAML");
    Facts::deserialize(facts).expect("data/wiring.yaml is valid")
});

/// The wiring faults of a render, together with the missing permissions, which they may explain.
pub(super) fn findings(analysis: &ReleaseAnalysis, missing_permissions: Vec<Finding>) -> Vec<Finding> {
    let bindings_to = analysis.policy.bindings().into_group_map_by(|binding| &binding.role);
    let wiring = Wiring { analysis, bindings_to, mentions: OnceCell::new(), guesses: Cell::new(0) };
    let checks = [accounts::faults, bindings::faults, subjects::faults, rules::faults, invalid::faults];
    let mut faults: Vec<Fault> = checks.into_iter().flat_map(|check| check(&wiring)).collect();
    faults.extend(idle::faults(&wiring, &faults));
    let mut findings = causes::fold(analysis, faults, missing_permissions);
    findings.extend(duplicates::findings(analysis));
    findings
}

struct Wiring<'a> {
    analysis: &'a ReleaseAnalysis,
    bindings_to: HashMap<&'a ObjectRef, Vec<&'a Arc<Binding>>>,
    mentions: OnceCell<names::Mentions>,
    guesses: Cell<usize>,
}

impl<'a> Wiring<'a> {
    fn bindings_to(&self, role: &ObjectRef) -> &[&'a Arc<Binding>] {
        self.bindings_to.get(role).map_or(&[], Vec::as_slice)
    }

    fn is_mentioned(&self, name: &str, topic: &str) -> bool {
        self.mentions.get_or_init(|| names::Mentions::of(self.analysis)).has(name, topic)
    }

    /// A guess at what a broken reference meant looks at every object, so only so many are made.
    fn may_guess(&self) -> bool {
        self.guesses.replace(self.guesses.get() + 1) < limits::GUESSES
    }

    fn exists(&self, account: &Account) -> bool {
        self.analysis.release.get(&account.object_ref()).is_some() || self.analysis.is_built_in(account)
    }

    /// The bindings that name the account itself.
    fn bindings_of(&self, account: &Account) -> &'a [Arc<Binding>] {
        self.analysis.policy.bindings_of(&Subject::Account(account.clone()))
    }
}

fn accounts_in(binding: &Binding) -> impl Iterator<Item = &Account> {
    binding.subjects.iter().filter_map(Subject::account)
}
