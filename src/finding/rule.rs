//! The rules, each with its id, its family and its usual severity. data/rules.yaml explains them.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use super::Severity;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Family {
    /// Ends in a 403.
    Refusal,
    Upgrade,
    Excess,
    Admission,
    /// About the audit itself.
    Config,
}

macro_rules! rules {
    ($($name:ident = $id:literal, $family:ident, $severity:ident;)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
        #[serde(into = "&str", try_from = "String")]
        pub enum RuleId {
            $($name),*
        }

        impl RuleId {
            pub const ALL: &[Self] = &[$(Self::$name),*];
            const FACTS: &[(&str, Family, Severity)] = &[$(($id, Family::$family, Severity::$severity)),*];
        }
    };
}

rules! {
    MissingPermission = "missing-permission", Refusal, High;
    MissingToken = "missing-token", Refusal, High;
    MissingAccount = "missing-account", Refusal, High;
    DanglingBinding = "dangling-binding", Refusal, High;
    IneffectiveRule = "ineffective-rule", Refusal, High;
    InvalidRbac = "invalid-rbac", Refusal, High;
    DuplicateObject = "duplicate-object", Refusal, High;
    UpgradeBlocked = "upgrade-blocked", Upgrade, High;
    UpgradeOrphans = "upgrade-orphans", Upgrade, Medium;
    Helm4Wait = "helm4-wait", Upgrade, Medium;
    UnboundRole = "unbound-role", Excess, Low;
    UnusedAccount = "unused-account", Excess, Low;
    ClusterAdmin = "cluster-admin", Excess, Critical;
    WildcardGrant = "wildcard-grant", Excess, High;
    SecretRead = "secret-read", Excess, High;
    EscalateOrBind = "escalate-or-bind", Excess, Critical;
    RiskyGrant = "risky-grant", Excess, Medium;
    EscalationPath = "escalation-path", Excess, High;
    UnusedGrant = "unused-grant", Excess, Low;
    PodSecurity = "pod-security", Admission, High;
    MutateOnlyControl = "mutate-only-control", Admission, Medium;
    UserNamespaceOptOut = "user-namespace-opt-out", Admission, Medium;
    UserNamespaceConflict = "user-namespace-conflict", Admission, High;
    SccDenied = "scc-denied", Admission, High;
    SccExcess = "scc-excess", Admission, Medium;
    PolicyInputWritable = "policy-input-writable", Admission, High;
    PolicyInputGoverned = "policy-input-governed", Admission, Medium;
    PolicyInputMissing = "policy-input-missing", Admission, High;
    PolicyInputWildcard = "policy-input-wildcard", Admission, High;
    WindowsPlacement = "windows-placement", Admission, High;
    WindowsInvalidField = "windows-invalid-field", Admission, High;
    HostProcess = "host-process", Admission, High;
    GmsaWildcard = "gmsa-wildcard", Admission, High;
    GmsaUnchecked = "gmsa-unchecked", Admission, Medium;
    UnverifiedChange = "unverified-change", Config, High;
    StaleSuppression = "stale-suppression", Config, Medium;
}

impl RuleId {
    pub fn id(self) -> &'static str {
        Self::FACTS[self as usize].0
    }

    pub fn family(self) -> Family {
        Self::FACTS[self as usize].1
    }

    /// Whether the API server refuses a request or a pod, where the other rules say that too much is allowed.
    pub fn breaks(self) -> bool {
        use RuleId::*;
        matches!(self.family(), Family::Refusal | Family::Upgrade)
            || matches!(
                self,
                PodSecurity
                    | UserNamespaceConflict
                    | SccDenied
                    | PolicyInputMissing
                    | WindowsPlacement
                    | WindowsInvalidField
            )
    }

    pub fn usual_severity(self) -> Severity {
        Self::FACTS[self as usize].2
    }
}

impl fmt::Display for RuleId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.id())
    }
}

impl FromStr for RuleId {
    type Err = String;

    fn from_str(id: &str) -> Result<Self, String> {
        Self::ALL.iter().copied().find(|rule| rule.id() == id).ok_or_else(|| {
            let near = crate::text::nearest(id, Self::ALL.iter().map(|rule| rule.id()));
            format!(
                "there is no rule `{id}`{}",
                near.map(|near| format!("; did you mean `{near}`?")).unwrap_or_default()
            )
        })
    }
}

impl TryFrom<String> for RuleId {
    type Error = String;

    fn try_from(id: String) -> Result<Self, String> {
        id.parse()
    }
}

impl From<RuleId> for &str {
    fn from(rule: RuleId) -> Self {
        rule.id()
    }
}
