//! Roles, bindings and accounts that do not connect, judged from the manifests alone.

pub mod accounts;
pub mod bindings;
pub mod duplicates;
pub mod idle;
pub mod invalid;
mod names;
pub mod rules;
pub mod subjects;

use std::cell::{Cell, OnceCell};
use std::collections::HashMap;
use std::sync::{Arc, LazyLock};

use itertools::Itertools;
use serde::Deserialize;

use crate::analysis::ReleaseAnalysis;
use crate::finding;
use crate::limits;
use crate::manifest::{ObjectRef, yaml};
use crate::rbac::{Account, Binding, Grant, Rule, Subject};

#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
struct Facts {
    request_verbs: Vec<String>,
    special_verbs: Vec<String>,
    verbs_on_any_word: Vec<String>,
    mistaken_verbs: HashMap<String, String>,
    roles_for_admins: Vec<String>,
    retired_role_words: Vec<String>,
}

static FACTS: LazyLock<Facts> = LazyLock::new(|| {
    let facts = yaml::parse(include_str!("../../../data/wiring.yaml")).expect("data/wiring.yaml is YAML");
    Facts::deserialize(facts).expect("data/wiring.yaml is valid")
});

/// One render, with what the wiring checks look up in it.
pub struct Wiring<'a> {
    analysis: &'a ReleaseAnalysis,
    bindings_to: HashMap<&'a ObjectRef, Vec<&'a Arc<Binding>>>,
    mentions: OnceCell<names::Mentions>,
    guesses: Cell<usize>,
}

impl<'a> Wiring<'a> {
    pub fn of(analysis: &'a ReleaseAnalysis) -> Self {
        let bindings_to = analysis.policy.bindings().into_group_map_by(|binding| &binding.role);
        Self { analysis, bindings_to, mentions: OnceCell::new(), guesses: Cell::new(0) }
    }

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

/// The one account that gets a role, or else the role itself.
fn subject_of<'a>(accounts: impl Iterator<Item = &'a Account>) -> finding::Subject {
    accounts.exactly_one().map_or(finding::Subject::Role, finding::Subject::from)
}

fn scoped(grant: &Grant) -> (Option<String>, Rule) {
    (grant.namespace().map(str::to_owned), grant.rule().clone())
}

/// What is lost with a role whose rules we cannot see.
fn anything_in(namespace: Option<&str>) -> (Option<String>, Rule) {
    let all = || vec!["*".to_owned()];
    let rule = Rule { api_groups: all(), resources: all(), urls: all(), verbs: all(), resource_names: Vec::new() };
    (namespace.map(str::to_owned), rule)
}
