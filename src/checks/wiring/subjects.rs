//! Subjects of bindings that match no account.

use std::sync::Arc;

use itertools::Itertools;

use super::names::{self, Stems};
use super::{Wiring, scoped};
use crate::analysis::Identity;
use crate::finding::detail::{self, SubjectProblem};
use crate::finding::{self, Cause, Finding, Impact, RuleId, Severity};
use crate::rbac::{Account, Binding, Grants, Subject};

pub fn findings(wiring: &Wiring) -> Vec<Finding> {
    let mut findings = Vec::new();
    for binding in wiring.analysis.own_bindings() {
        for (index, subject) in binding.subjects.iter().enumerate() {
            let bound = BoundSubject { wiring, binding, index };
            findings.extend(match subject {
                Subject::Account(account) => bound.absent_account(account),
                Subject::User(name) => bound.misspelt_identity("User", name),
                Subject::Group(name) => bound.misspelt_identity("Group", name),
            });
        }
    }
    findings
}

/// One subject of one binding.
struct BoundSubject<'a> {
    wiring: &'a Wiring<'a>,
    binding: &'a Arc<Binding>,
    index: usize,
}

impl<'a> BoundSubject<'a> {
    fn finding(&self, severity: Severity, problem: SubjectProblem, meant: Option<&Account>) -> Finding {
        let (object, subject) = (&self.binding.object, &self.binding.subjects[self.index]);
        let location = object.locate(&format!("/subjects/{}/name", self.index));
        let detail = detail::Wiring::AbsentSubject { problem, role: self.binding.role.clone(), meant: meant.cloned() };
        Finding::rated(RuleId::DanglingBinding, severity, location, detail)
            .on(object)
            .of(meant.map_or(subject.into(), finding::Subject::from))
            .because(Cause::AbsentSubject)
    }

    fn grants(&self) -> Grants {
        Grants(self.wiring.analysis.policy.grants_through(self.binding))
    }

    /// Of the release's accounts that `fit`, those that do not get this binding's role in another way.
    fn left_out(&self, fit: impl Fn(&&Identity) -> bool) -> impl Iterator<Item = &'a Identity> {
        let (binding, grants) = (self.binding, self.grants());
        self.wiring.analysis.accounts.values().filter(fit).filter(move |identity| {
            let holds_all = grants.iter().flat_map(|grant| grant.permissions()).all(|p| identity.grants.covers(&p));
            !binding.subjects.contains(&Subject::Account(identity.account.clone()))
                && (grants.0.is_empty() || !holds_all)
        })
    }

    fn meant_for(&self, meant: &Identity, problem: SubjectProblem) -> Finding {
        let is_harmless = names::is_about_retired_policy(&self.binding.role.name);
        self.finding(if is_harmless { Severity::Low } else { Severity::High }, problem, Some(&meant.account))
            .costing(Impact::new([&meant.account], self.grants().iter().map(scoped)))
    }

    fn absent_account(&self, wanted: &Account) -> Option<Finding> {
        let analysis = self.wiring.analysis;
        let is_hard_coded_default =
            *wanted == Account::new("default", "default") && self.binding.namespace() != Some("default");
        // A pod that runs as an absent account has a finding of its own.
        if analysis.accounts.contains_key(wanted) || (self.wiring.exists(wanted) && !is_hard_coded_default) {
            return None;
        }
        if let Some(namesake) = self.left_out(|identity| identity.account.name == wanted.name).next() {
            return Some(self.meant_for(namesake, SubjectProblem::WrongNamespace(wanted.namespace.clone())));
        }
        let name = &wanted.name;
        if is_hard_coded_default
            || self.wiring.is_mentioned(name, "account")
            || names::is_made_by_operator(analysis, name)
        {
            return None;
        }
        let problem = SubjectProblem::NoSuchAccount(wanted.clone());
        let is_supplied = analysis.value_naming(&wanted.name).is_some();
        Some(match self.meant_account(wanted, is_supplied) {
            Some(meant) => self.meant_for(meant, problem),
            None => self.finding(if is_supplied { Severity::Info } else { Severity::Low }, problem, None),
        })
    }

    /// A binding left behind by a component that is turned off is meant for nobody, however idle the others are.
    fn meant_account(&self, wanted: &Account, is_supplied: bool) -> Option<&'a Identity> {
        let analysis = self.wiring.analysis;
        if !self.wiring.may_guess() {
            return None;
        }
        let is_in_use = |identity: &&Identity| identity.workloads().next().is_some();
        let candidates = self.left_out(|it| is_in_use(it) && it.account.namespace == wanted.namespace).collect_vec();
        let (stems, grants, binding_name) = (Stems::of(analysis), self.grants(), &self.binding.object.id.name);
        let is_unbound = |identity: &Identity| self.wiring.bindings_of(&identity.account).is_empty();
        let needs_it = |identity: &Identity| {
            let unmet = identity.usages.iter().flat_map(|usage| identity.unmet(usage));
            let met = unmet.map(|(need, _)| need.is_met(&grants)).collect_vec();
            // An account that is itself absent lacks everything, so a part of it proves nothing.
            is_unbound(identity) && met.contains(&true) && (identity.object.is_some() || !met.contains(&false))
        };
        let is_named_for_it = |identity: &Identity| {
            let has_pod_name = identity.workloads().any(|workload| workload.object.id.name == wanted.name);
            has_pod_name
                || identity.account.name == *binding_name
                || stems.are_alike(&wanted.name, &identity.account.name)
        };
        let is_the_only_one = |identity: &Identity| {
            let is_alone = analysis.accounts.values().filter(is_in_use).exactly_one().is_ok();
            is_alone && is_unbound(identity) && identity.object.is_some() && !binding_name.starts_with(&wanted.name)
        };
        let is_meant = |identity: &&Identity| {
            needs_it(identity) || (!is_supplied && (is_named_for_it(identity) || is_the_only_one(identity)))
        };
        candidates.into_iter().find(is_meant)
    }

    /// A User or Group that tries to stand for accounts, and does not.
    fn misspelt_identity(&self, kind: &'static str, name: &str) -> Option<Finding> {
        let parts = name.split(':').collect_vec();
        let (namespace, account) = match (kind, &parts[..]) {
            ("Group", ["system", "serviceaccounts", namespace]) if !namespace.contains('*') => return None,
            ("Group", ["system", "serviceaccounts"]) => return None,
            (_, ["system", "serviceaccount" | "serviceaccounts", rest @ ..]) => (rest.first(), rest.get(1)),
            ("User", [name]) => (None, Some(name)),
            _ => return None,
        };
        let fits = |identity: &&Identity| {
            namespace.is_none_or(|namespace| *namespace == identity.account.namespace)
                && account.is_none_or(|name| *name == identity.account.name)
        };
        let problem = SubjectProblem::NoSuchIdentity { kind, name: name.to_owned(), is_one_account: account.is_some() };
        match self.left_out(fits).next() {
            Some(meant) => Some(self.meant_for(meant, problem)),
            None if parts.len() == 1 => None,
            None => {
                let is_covered = self.wiring.analysis.accounts.values().any(|identity| fits(&identity));
                Some(self.finding(if is_covered { Severity::Low } else { Severity::High }, problem, None))
            }
        }
    }
}
