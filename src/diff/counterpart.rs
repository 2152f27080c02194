//! One variant on both sides, and which account of the base stands for which of the head.

use std::collections::HashMap;

use itertools::Itertools;

use crate::analysis::{Identity, PermissionSet, ReleaseAnalysis};
use crate::finding::Subject;
use crate::manifest::ObjectRef;
use crate::rbac::{self, Account, Grants, Permission};
use crate::survey::Survey;

/// One run of one side.
#[derive(Clone, Copy)]
pub struct Render<'a> {
    pub survey: &'a Survey,
    pub run: usize,
    pub analysis: &'a ReleaseAnalysis,
}

impl<'a> Render<'a> {
    pub fn of(survey: &'a Survey, run: usize) -> Option<Self> {
        Some(Self { survey, run, analysis: survey.runs[run].analysis()? })
    }

    fn accounts(self) -> impl Iterator<Item = &'a Account> {
        self.analysis.accounts.keys().chain(self.analysis.granted_accounts()).unique()
    }

    /// All that a subject holds, through its groups too.
    pub fn grants(&self, subject: &Subject) -> Grants {
        let policy = &self.analysis.policy;
        let group = |name: &str| rbac::Subject::Group(name.to_owned());
        let reached_as = match subject {
            Subject::Account(account) => account.subjects().collect(),
            Subject::User(name) if name == "system:anonymous" => {
                vec![rbac::Subject::User(name.clone()), group("system:unauthenticated")]
            }
            Subject::User(name) => vec![rbac::Subject::User(name.clone()), group("system:authenticated")],
            Subject::Group(name) if name == "system:unauthenticated" => vec![group(name)],
            Subject::Group(name) if name.starts_with("system:serviceaccounts:") => {
                [name, "system:serviceaccounts", "system:authenticated"].map(group).into()
            }
            Subject::Group(name) => vec![group(name), group("system:authenticated")],
            Subject::HoldersOf(_) | Subject::Role | Subject::Release => Vec::new(),
        };
        let bindings = reached_as.iter().unique().flat_map(|subject| policy.bindings_of(subject));
        Grants(bindings.flat_map(|binding| policy.grants_through(binding)).collect())
    }

    pub fn permissions(&self, subject: &Subject) -> PermissionSet {
        let Subject::HoldersOf(name) = subject else { return PermissionSet::of_grants(self.grants(subject).iter()) };
        let id = ObjectRef { kind: "ClusterRole".to_owned(), namespace: None, name: name.clone() };
        let rules = self.analysis.policy.role(&id).into_iter().flat_map(|role| &role.rules);
        rules.flat_map(|source| source.rule.permissions(None)).collect()
    }
}

/// Finds the accounts of one side on the other.
pub struct Counterparts<'a> {
    pub this: Render<'a>,
    pub other: Render<'a>,
    /// The other side's accounts by their usual names.
    by_usual_name: HashMap<&'a Account, Vec<&'a Account>>,
}

impl<'a> Counterparts<'a> {
    pub fn new(this: Render<'a>, other: Render<'a>) -> Self {
        let named = |account| other.survey.names_of(other.run, account).iter().map(move |name| (name, account));
        Self { this, other, by_usual_name: other.accounts().flat_map(named).into_group_map() }
    }

    /// The subject, and the accounts that it is on the other side where only one side lets explored values rename it.
    pub fn aliases(&self, subject: &Subject) -> Vec<Subject> {
        let Render { survey, run, .. } = self.this;
        let account = subject.account().filter(|_| survey.runs[run].variant.provenance.is_explored());
        let names = account.into_iter().flat_map(|account| survey.names_of(run, account));
        let others =
            names.flat_map(|name| self.by_usual_name.get(name)).flatten().map(|account| Subject::from(*account));
        [subject.clone()].into_iter().chain(others).unique().collect()
    }

    /// Those, and the account that it was before the change renamed it.
    pub fn names(&self, subject: &Subject) -> Vec<Subject> {
        let renamed = subject.account().and_then(|account| self.renamed(account));
        self.aliases(subject).into_iter().chain(renamed.map(Subject::from)).unique().collect()
    }

    /// An account that only the other side creates, and that runs the same workloads as one that only this side does.
    fn renamed(&self, account: &Account) -> Option<&'a Account> {
        let (this, other) = (self.this.analysis, self.other.analysis);
        let is_only_in = |identity: &&Identity, elsewhere: &ReleaseAnalysis| {
            identity.object.is_some()
                && identity.account.name != "default"
                && !elsewhere.accounts.contains_key(&identity.account)
        };
        let own = this.accounts.get(account).filter(|identity| is_only_in(identity, other))?;
        let mut candidates =
            other.accounts.values().filter(|it| it.account.namespace == account.namespace && is_only_in(it, this));
        let found = candidates.find(|it| !workloads(own).is_empty() && workloads(it) == workloads(own));
        found.map(|identity| &identity.account)
    }
}

/// Each workload's kind and template, since a change that renames an account often renames these too.
fn workloads(identity: &Identity) -> Vec<(&str, String)> {
    let template = |file: &str| file.rsplit("/templates/").next().unwrap_or_default().to_owned();
    identity.workloads().map(|it| (it.object.id.kind.as_str(), template(&it.object.location().file))).sorted().collect()
}

/// A permission of `from` as `to` would have it, where the two live in different namespaces.
pub fn moved(permission: &Permission, from: &Subject, to: &Subject) -> Permission {
    match from.account().zip(to.account()) {
        Some((from, to)) if permission.namespace.as_ref() == Some(&from.namespace) => {
            permission.clone().within(Some(&to.namespace))
        }
        _ => permission.clone(),
    }
}
