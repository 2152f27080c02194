//! Rules that the API server accepts, and that do not grant what they appear to.

mod pins;
mod resources;
mod scope;
mod verbs;

use std::collections::BTreeSet;
use std::sync::Arc;

use itertools::Itertools;

use super::causes::Fault;
use super::{FACTS, Wiring, accounts_in};
use crate::analysis::{Completeness, Identity};
use crate::checks::missing::{caveat, lacks};
use crate::checks::{Check, Family, Finding, Fix, Run, Severity};
use crate::manifest::Owner;
use crate::rbac::{self, Account, Binding, Permission, Role, RoleRule, Rule};
use crate::text;

pub(super) const INEFFECTIVE: Check = Check {
    id: "ineffective-rule",
    family: Family::Refusal,
    severity: Severity::High,
    summary: "a rule does not grant what it appears to",
    explanation: "The authorizer compares strings exactly, and the API server accepts any. So these match nothing: a \
        misspelt or singular resource or verb, the wrong API group, a pattern such as `pods/*`, a cluster-scoped kind \
        under a RoleBinding, `create` pinned by name, and a name that has drifted from its object. The finding is `low` \
        where another rule grants the same, or the account is known not to need it. Unknown API groups, and a retired \
        group beside the live one, are left alone.",
    remedy: "Correct the rule, or remove it if nothing needs it.",
    run: Run::Elsewhere,
};

/// A part of a rule that matches nothing.
struct RuleMistake {
    /// A clause such as "`pod` is not a resource (did you mean `pods`?)".
    problem: String,
    advice: String,
    /// The part as it was evidently meant. Empty if we cannot tell.
    meant: Rule,
    /// When no other rule grants what was meant.
    severity: Severity,
    /// A habit of working charts, which is worth no word where another rule does the job.
    is_customary: bool,
    /// No rule under a RoleBinding can grant what was meant. The problem is then only the resource's name.
    is_cluster_wide: bool,
}

impl RuleMistake {
    fn new(problem: String, advice: impl Into<String>, meant: Rule) -> Self {
        let advice = advice.into();
        Self { problem, advice, meant, severity: Severity::High, is_customary: false, is_cluster_wide: false }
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

pub(super) fn faults(wiring: &Wiring) -> Vec<Fault> {
    let roles = wiring.analysis.policy.roles();
    let mut faults = Vec::new();
    for role in roles.filter(|role| role.object.owner == Owner::Release && role.selectors().is_empty()) {
        let review = Review { wiring, role, bindings: wiring.bindings_to(&role.object.id) };
        let catalog = &wiring.analysis.release.catalog;
        for source in &role.rules {
            let rule = &source.rule;
            let mistakes = [resources::mistakes(catalog, rule), verbs::mistakes(rule), pins::mistakes(&review, rule)];
            faults.extend(review.fault(mistakes.into_iter().flatten().map(|mistake| (&**source, mistake))));
        }
        faults.extend(review.fault(scope::mistakes(&review)));
    }
    faults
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

    /// How bad a slip is, and the permissions that are lost by it. None if it is worth no word.
    fn judge(&self, mistake: &RuleMistake) -> Option<(Severity, Vec<Permission>)> {
        let mut meant = mistake.meant.clone();
        if meant.verbs.iter().any(|verb| verb == "*") {
            meant.verbs.clone_from(&FACTS.request_verbs);
        }
        let scopes = if mistake.is_cluster_wide { vec![None] } else { self.scopes() };
        let is_granted =
            |p: &Permission| if mistake.is_cluster_wide { self.accounts_hold(p) } else { self.is_granted(p) };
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

    fn fault<'r>(&self, mistakes: impl IntoIterator<Item = (&'r RoleRule, RuleMistake)>) -> Option<Fault> {
        let judged =
            mistakes.into_iter().filter_map(|(source, mistake)| Some((self.judge(&mistake)?, source, mistake)));
        let worst = judged.max_set_by_key(|((severity, _), ..)| *severity);
        let ((severity, _), source, first) = worst.first()?;
        let lost: BTreeSet<Permission> = worst.iter().flat_map(|((_, lost), ..)| lost).cloned().collect();
        let mistakes = worst.iter().map(|(.., mistake)| mistake).collect_vec();
        let problems = text::short_list(mistakes.iter().map(|mistake| &mistake.problem).unique(), 3);
        let object = &self.role.object;
        let reason = if first.is_cluster_wide {
            format!("{} lists {problems}, but a RoleBinding grants nothing at cluster scope.", object.id)
        } else {
            format!("In {}, {problems}.", object.id)
        };
        let is_covered = lost.is_empty() && first.meant.permission_count() > 0;
        let outcome = match text::short_list(self.accounts(), 2) {
            _ if is_covered => " Another rule grants what was meant.".to_owned(),
            _ if lost.is_empty() => String::new(),
            who if who.is_empty() => format!(" Those who get the role cannot {}.", lacks(&lost)),
            who => format!(" So {who} cannot {}.", lacks(&lost)),
        };
        let finding = Finding {
            severity: *severity,
            account: self.accounts().exactly_one().ok().cloned(),
            // A template that makes one role per namespace has one fault.
            cause: format!("{} {}", source.location(), first.problem),
            fix: if is_covered {
                Fix { advice: "Remove that part of the rule.".into(), ..Fix::default() }
            } else {
                self.fix(&mistakes, &lost)
            },
            ..INEFFECTIVE.finding(object, source.location(), format!("{reason}{outcome}")).about(lost.iter().cloned())
        };
        let lost = rbac::compact(&lost).into_iter();
        let lost = lost.flat_map(|(scope, rules)| rules.into_iter().map(move |rule| (scope.clone(), rule)));
        Some(Fault { reason, lends_fix: !first.is_cluster_wide, ..Fault::new(finding).costing(self.accounts(), lost) })
    }

    fn fix(&self, mistakes: &[&RuleMistake], lost: &BTreeSet<Permission>) -> Fix {
        let identity = self.identities().next();
        let caveat = identity.and_then(|identity| caveat(self.wiring.analysis, identity, lost));
        let advice = mistakes.iter().map(|mistake| &mistake.advice).unique().take(3).chain(&caveat).join(" ");
        let rules = rbac::compact(lost).values().flatten().unique().map(Rule::to_yaml).join("");
        let yaml = match identity.filter(|_| mistakes.iter().all(|mistake| mistake.is_cluster_wide)) {
            Some(Identity { account, .. }) => {
                rbac::role_and_binding(&format!("{}-cluster", account.name), None, &rules, account)
            }
            None => rules,
        };
        Fix { advice, yaml }
    }
}

/// `rule`, on one resource of one group.
fn narrowed(rule: &Rule, group: &str, resource: &str) -> Rule {
    Rule { api_groups: vec![group.to_owned()], resources: vec![resource.to_owned()], ..rule.clone() }
}
