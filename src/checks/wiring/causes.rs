//! One cause, one failing finding: a wiring fault and the missing permissions that follow from it.

use std::collections::HashSet;

use super::accounts;
use crate::analysis::ReleaseAnalysis;
use crate::checks::{Finding, Severity};
use crate::manifest::ObjectRef;
use crate::rbac::{Account, Grant, Permission, Rule};

pub(super) struct Fault {
    pub finding: Finding,
    /// The fault in one sentence, for the finding that it explains.
    pub reason: String,
    /// The accounts that lose access by it. None is any account.
    pub victims: Option<Vec<Account>>,
    /// What they would hold without the fault, each rule with its namespace.
    pub lost: Vec<(Option<String>, Rule)>,
    /// The object that was evidently meant, which is idle only for that reason.
    pub meant: Option<ObjectRef>,
    /// Its fix is also the best one for a permission that is missing because of it.
    pub lends_fix: bool,
    /// The fault stops the pod or the install, so no request is ever refused.
    pub comes_first: bool,
}

impl Fault {
    pub fn new(finding: Finding) -> Self {
        let reason = finding.message.clone();
        Self {
            finding,
            reason,
            victims: Some(Vec::new()),
            lost: Vec::new(),
            meant: None,
            lends_fix: true,
            comes_first: false,
        }
    }

    pub fn costing<'a>(
        self,
        victims: impl IntoIterator<Item = &'a Account>,
        lost: impl IntoIterator<Item = (Option<String>, Rule)>,
    ) -> Self {
        Self { victims: Some(victims.into_iter().cloned().collect()), lost: lost.into_iter().collect(), ..self }
    }

    fn touches(&self, account: &Account) -> bool {
        self.victims.as_ref().is_none_or(|victims| victims.contains(account))
    }

    fn explains(&self, permission: &Permission) -> bool {
        let allows = |(namespace, rule): &(Option<String>, Rule)| {
            let is_named_right = permission.name.is_none() || rule.allows(permission);
            (namespace.is_none() || namespace.as_deref() == permission.authorized_in())
                && rule.reaches(permission)
                && is_named_right
        };
        self.lost.iter().any(allows)
    }
}

pub(super) fn scoped(grant: &Grant) -> (Option<String>, Rule) {
    (grant.namespace().map(str::to_owned), grant.rule().clone())
}

/// For a role whose rules we cannot see.
pub(super) fn anything_in(namespace: Option<&str>) -> (Option<String>, Rule) {
    let all = || vec!["*".to_owned()];
    let rule = Rule { api_groups: all(), resources: all(), urls: all(), verbs: all(), resource_names: Vec::new() };
    (namespace.map(str::to_owned), rule)
}

/// Of a fault and its consequence, one tells the whole story. The other stays at `info`, to mark its own line.
pub(super) fn fold(analysis: &ReleaseAnalysis, faults: Vec<Fault>, mut missing: Vec<Finding>) -> Vec<Finding> {
    let mut told = HashSet::new();
    for finding in missing.iter_mut().filter(|finding| finding.severity >= Severity::High) {
        let Some(account) = finding.account.clone() else { continue };
        let explained = |fault: &Fault| finding.permissions.iter().filter(|p| fault.explains(p)).count();
        let causes = faults
            .iter()
            .filter(|fault| fault.touches(&account))
            .map(|fault| (explained(fault), fault))
            .filter(|(count, _)| *count > 0);
        let Some((count, fault)) = causes.max_by_key(|(count, fault)| (fault.comes_first, *count)) else {
            if accounts::is_left_to_user(analysis, &account) {
                finding.message += " The values name an account that the user supplies, along with its grants.";
                finding.severity = Severity::Info;
            }
            continue;
        };
        finding.message += &format!(" {}", fault.reason);
        if count == finding.permissions.len() {
            finding.cause = format!("{} {}", fault.finding.rule, fault.finding.cause);
            if fault.lends_fix {
                finding.fix = fault.finding.fix.clone();
            }
        }
        if !fault.comes_first {
            told.insert((fault.finding.rule, fault.finding.cause.clone()));
        } else if count == finding.permissions.len() {
            finding.severity = Severity::Info;
        }
    }
    for Fault { mut finding, reason, .. } in faults {
        if told.contains(&(finding.rule, finding.cause.clone())) {
            finding.message = format!("{reason} A missing-permission finding tells what this breaks.");
            finding.severity = Severity::Info;
        }
        missing.push(finding);
    }
    missing
}
