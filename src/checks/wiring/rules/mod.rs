//! Rules that the API server accepts, and that do not grant what they appear to.

mod pins;
mod resources;
mod scope;
mod verbs;

use std::collections::BTreeSet;
use std::sync::Arc;

use itertools::Itertools;

use super::{FACTS, Wiring, accounts_in, subject_of};
use crate::analysis::{Completeness, Identity};
use crate::finding::detail::{self, Mistake};
use crate::finding::{Cause, Finding, Impact, RuleId, Severity};
use crate::manifest::Owner;
use crate::rbac::{self, Account, Binding, Permission, Role, RoleRule, Rule};

/// A part of a rule that matches nothing.
struct RuleMistake {
    what: Mistake,
    /// The part as it was evidently meant. Empty if we cannot tell.
    meant: Rule,
    /// When no other rule grants what was meant.
    severity: Severity,
    /// Working charts often have it, so it is not reported where another rule does the job.
    is_customary: bool,
}

impl RuleMistake {
    fn new(what: Mistake, meant: Rule) -> Self {
        Self { what, meant, severity: Severity::High, is_customary: false }
    }

    fn rated(self, severity: Severity) -> Self {
        Self { severity, ..self }
    }
}

/// A role of the release, with those who get it.
struct Review<'a> {
    wiring: &'a Wiring<'a>,
    role: &'a Role,
    bindings: &'a [&'a Arc<Binding>],
}

pub fn findings(wiring: &Wiring) -> Vec<Finding> {
    let roles = wiring.analysis.policy.roles();
    let mut findings = Vec::new();
    for role in roles.filter(|role| role.object.owner == Owner::Release && role.selectors().is_empty()) {
        let review = Review { wiring, role, bindings: wiring.bindings_to(&role.object.id) };
        let catalog = &wiring.analysis.release.catalog;
        for source in &role.rules {
            let rule = &source.rule;
            let mistakes =
                [resources::mistakes(catalog, rule), verbs::mistakes(catalog, rule), pins::mistakes(&review, rule)];
            findings.extend(review.finding(mistakes.into_iter().flatten().map(|mistake| (&**source, mistake))));
        }
        findings.extend(review.finding(scope::mistakes(&review)));
    }
    findings
}

impl Review<'_> {
    fn accounts(&self) -> impl Iterator<Item = &Account> {
        self.bindings.iter().flat_map(|binding| accounts_in(binding)).unique()
    }

    fn identities(&self) -> impl Iterator<Item = &Identity> {
        self.accounts().filter_map(|account| self.wiring.analysis.accounts.get(account))
    }

    /// Where the role grants. None is cluster-wide.
    fn scopes(&self) -> Vec<Option<&str>> {
        let unbound = self.bindings.is_empty().then_some(self.role.object.id.namespace.as_deref());
        self.bindings.iter().map(|binding| binding.namespace()).chain(unbound).unique().collect()
    }

    /// Whether each account that gets the role holds this permission all the same.
    fn accounts_hold(&self, permission: &Permission) -> bool {
        let policy = &self.wiring.analysis.policy;
        let holds = |account| match self.wiring.analysis.accounts.get(account) {
            Some(identity) => identity.grants.covers(permission),
            None => policy.grants(account).covers(permission),
        };
        self.accounts().next().is_some() && self.accounts().all(holds)
    }

    fn is_granted(&self, permission: &Permission) -> bool {
        self.role.rules.iter().any(|source| source.rule.covers(permission)) || self.accounts_hold(permission)
    }

    /// Whether the role's accounts are known never to ask for this, or to get by when it is refused.
    fn is_known_to_be_spare(&self, meant: &Rule) -> bool {
        let does_without = |identity: &Identity| {
            let unmet = identity.usages.iter().flat_map(|usage| identity.unmet(usage));
            let is_known = identity.completeness() == Completeness::Complete && identity.needs().next().is_some();
            (is_known || identity.needs().any(|need| meant.reaches(&need.permission)))
                && !unmet.into_iter().any(|(need, _)| meant.reaches(&need.permission))
        };
        self.accounts().next().is_some()
            && self.identities().filter(|i| does_without(i)).count() == self.accounts().count()
    }

    /// How bad a mistake is, and the permissions that are lost by it. None if it is not worth reporting.
    fn judge(&self, mistake: &RuleMistake) -> Option<(Severity, Vec<Permission>)> {
        let mut meant = mistake.meant.clone();
        if meant.verbs.iter().any(|verb| verb == "*") {
            meant.verbs.clone_from(&FACTS.request_verbs);
        }
        let scopes = if mistake.what.is_cluster_scoped() { vec![None] } else { self.scopes() };
        let is_granted =
            |p: &Permission| if mistake.what.is_cluster_scoped() { self.accounts_hold(p) } else { self.is_granted(p) };
        let (granted, lost): (Vec<_>, Vec<_>) =
            scopes.iter().flat_map(|scope| meant.permissions(*scope)).partition(is_granted);
        let is_partly_granted = lost.iter().all(|p| granted.iter().any(|other| other.resource == p.resource));
        let severity = match (lost.is_empty(), mistake.is_customary) {
            (true, true) => return None,
            (true, false) => Severity::Low,
            _ if self.is_known_to_be_spare(&meant) => Severity::Low,
            (false, true) if is_partly_granted => Severity::Low,
            (false, false) if is_partly_granted && meant.verbs.len() > 1 => Severity::Medium,
            _ => Severity::High,
        };
        Some((severity.min(mistake.severity), lost))
    }

    fn finding<'r>(&self, mistakes: impl IntoIterator<Item = (&'r RoleRule, RuleMistake)>) -> Option<Finding> {
        let judged =
            mistakes.into_iter().filter_map(|(source, mistake)| Some((self.judge(&mistake)?, source, mistake)));
        let worst = judged.max_set_by_key(|((severity, _), ..)| *severity);
        let ((severity, _), source, first) = worst.first()?;
        let lost: BTreeSet<Permission> = worst.iter().flat_map(|((_, lost), ..)| lost).cloned().collect();
        let detail = detail::Wiring::IneffectiveRule {
            mistakes: worst.iter().map(|(.., mistake)| &mistake.what).unique().cloned().collect(),
            accounts: self.accounts().cloned().collect(),
            is_covered: lost.is_empty() && first.meant.permission_count() > 0,
        };
        let lost_rules = rbac::compact(&lost).into_iter();
        let lost_rules = lost_rules.flat_map(|(scope, rules)| rules.into_iter().map(move |rule| (scope.clone(), rule)));
        let finding = Finding::rated(RuleId::IneffectiveRule, *severity, source.location(), detail)
            .on(&self.role.object)
            .of(subject_of(self.accounts()))
            .because(Cause::Written(first.what.word().to_owned()))
            .in_fields(worst.iter().map(|(.., mistake)| mistake.what.word().to_owned()));
        Some(finding.about(lost).costing(Impact::new(self.accounts(), lost_rules)))
    }
}

/// `rule`, on one resource of one group.
fn narrowed(rule: &Rule, group: &str, resource: &str) -> Rule {
    Rule { api_groups: vec![group.to_owned()], resources: vec![resource.to_owned()], ..rule.clone() }
}
