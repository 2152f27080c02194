//! One cause, one failing finding: a wiring fault and the missing permissions that follow from it.

use super::accounts;
use crate::checks::{Finding, Severity};
use crate::graph::Graph;
use crate::manifest::ObjectRef;
use crate::rbac::{Account, Grant, Permission, Rule};

pub(super) struct Fault {
    pub finding: Finding,
    /// The fault in one sentence, for the finding that it explains.
    pub reason: String,
    /// The accounts that lose access by it.
    pub victims: Vec<Account>,
    /// What they would hold without the fault, each rule with its namespace.
    pub lost: Vec<(Option<String>, Rule)>,
    /// The object that was evidently meant, which is idle only for that reason.
    pub meant: Option<ObjectRef>,
    /// The fault stops the pod or the install, so no request is ever refused.
    pub comes_first: bool,
}

impl Fault {
    pub fn new(finding: Finding) -> Self {
        let reason = finding.message.clone();
        Self { finding, reason, victims: Vec::new(), lost: Vec::new(), meant: None, comes_first: false }
    }

    pub fn costing<'a>(
        self,
        victims: impl IntoIterator<Item = &'a Account>,
        lost: impl IntoIterator<Item = (Option<String>, Rule)>,
    ) -> Self {
        Self { victims: victims.into_iter().cloned().collect(), lost: lost.into_iter().collect(), ..self }
    }

    fn explains(&self, account: &Account, permission: &Permission) -> bool {
        let allows = |(namespace, rule): &(Option<String>, Rule)| {
            let is_named_right = permission.name.is_none() || rule.allows(permission);
            (namespace.is_none() || namespace.as_deref() == permission.authorized_in())
                && rule.reaches(permission)
                && is_named_right
        };
        self.victims.contains(account) && self.lost.iter().any(allows)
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
pub(super) fn fold(graph: &Graph, mut faults: Vec<Fault>, mut missing: Vec<Finding>) -> Vec<Finding> {
    for finding in missing.iter_mut().filter(|finding| finding.severity >= Severity::High) {
        let Some(account) = finding.account.clone() else { continue };
        let explained = |fault: &Fault| finding.permissions.iter().filter(|p| fault.explains(&account, p)).count();
        let best = faults.iter_mut().map(|fault| (explained(fault), fault)).filter(|(count, _)| *count > 0);
        let Some((count, fault)) = best.min_by_key(|(count, fault)| (!fault.comes_first, usize::MAX - count)) else {
            if accounts::is_left_to_user(graph, &account) {
                finding.message += " The values name an account that the user supplies, along with its grants.";
                finding.severity = Severity::Info;
            }
            continue;
        };
        finding.message += &format!(" {}", fault.reason);
        if count < finding.permissions.len() {
            continue;
        }
        finding.cause = format!("{} {}", fault.finding.rule, fault.finding.cause);
        finding.fix = fault.finding.fix.clone();
        if fault.comes_first {
            finding.severity = Severity::Info;
        } else if fault.finding.severity > Severity::Info {
            fault.finding.message = format!("{} This is the cause of a missing-permission finding.", fault.reason);
            fault.finding.severity = Severity::Info;
        }
    }
    missing.extend(faults.into_iter().map(|fault| fault.finding));
    missing
}
