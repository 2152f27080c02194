//! What makes two findings the same one: the rule, the subject and the cause.
//!
//! Merging, `diff`, fingerprints and the baseline all go by this. It holds no line, no role's name and no wording.

use std::collections::BTreeSet;

use super::{RuleId, Subject};
use crate::analysis::ReleaseAnalysis;
use crate::rbac::{Account, Permission};

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct FindingKey {
    pub rule: RuleId,
    pub subject: Subject,
    pub cause: Cause,
}

/// The names that an installation puts into its accounts.
#[derive(Clone, Copy, Debug)]
pub struct Installation<'a> {
    pub release: &'a str,
    pub namespace: &'a str,
    pub chart: &'a str,
}

impl<'a> Installation<'a> {
    pub fn of(analysis: &'a ReleaseAnalysis) -> Self {
        let release = &analysis.release;
        Self { release: &release.name, namespace: &release.namespace, chart: &analysis.external.chart_name }
    }

    /// The name with `*` for the part that Helm's usual `fullname` makes of the release and the chart.
    pub fn stem(self, name: &str) -> String {
        let padded = format!("-{name}-");
        let parts =
            [format!("-{}-{}-", self.release, self.chart), format!("-{}-", self.release), format!("-{}-", self.chart)];
        let replaced = parts.iter().find(|part| padded.contains(*part)).map(|part| padded.replacen(part, "-*-", 1));
        replaced.map_or(name.to_owned(), |padded| padded[1..padded.len() - 1].to_owned())
    }

    /// The subject as it is in every installation of the chart.
    pub fn portable(self, subject: &Subject) -> Subject {
        let namespace = |name: &str| if name == self.namespace { "*" } else { name }.to_owned();
        match subject {
            Subject::Account(account) => {
                Subject::Account(Account::new(&namespace(&account.namespace), &self.stem(&account.name)))
            }
            Subject::Group(name) => Subject::Group(match name.strip_prefix("system:serviceaccounts:") {
                Some(inner) => format!("system:serviceaccounts:{}", namespace(inner)),
                None => name.clone(),
            }),
            other => other.clone(),
        }
    }
}

impl FindingKey {
    /// Whether all the lines that show this are one finding. Else each line needs its own edit, and is listed apart.
    pub fn spans_lines(&self) -> bool {
        match &self.cause {
            Cause::Rule => self.rule == RuleId::MissingAccount,
            Cause::Upgrade { scope, .. } => scope.is_some(),
            Cause::HookOrder | Cause::AbsentRole | Cause::AbsentSubject | Cause::Written(_) => false,
            _ => true,
        }
    }
}

/// Where a permission applies, in terms that hold wherever the release is installed.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Scope {
    Cluster,
    /// The account's own namespace.
    Own,
    /// The release's namespace, for a subject that does not live there.
    Release,
    Namespace(String),
}

impl Scope {
    /// kube-system keeps its name, since a grant there is worse than the same grant anywhere else.
    pub fn of(namespace: Option<&str>, account: Option<&Account>, release_namespace: &str) -> Self {
        match namespace {
            None => Self::Cluster,
            Some(name @ "kube-system") => Self::Namespace(name.to_owned()),
            Some(name) if account.is_some_and(|account| account.namespace == name) => Self::Own,
            Some(name) if name == release_namespace => Self::Release,
            Some(name) => Self::Namespace(name.to_owned()),
        }
    }

    pub fn covers(&self, other: &Self) -> bool {
        *self == Self::Cluster || self == other
    }
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Reach {
    pub scope: Scope,
    /// The rule has `resourceNames`.
    pub is_pinned: bool,
}

/// A request without the object's name, which values can change.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct RequestKind {
    pub verb: String,
    /// With its API group.
    pub resource: String,
    pub scope: Scope,
}

impl RequestKind {
    pub fn of(permission: &Permission, account: Option<&Account>, release_namespace: &str) -> Self {
        Self {
            verb: permission.verb.to_string(),
            resource: permission.qualified_resource(),
            scope: Scope::of(permission.namespace.as_deref(), account, release_namespace),
        }
    }
}

/// Where an escalation path ends.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, serde::Serialize, serde::Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Goal {
    ClusterAdmin,
    Node,
    StrongerAccount,
}

/// What one edit would repair.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Cause {
    /// The rule and the subject say it all.
    Rule,
    /// A dangerous grant, by the id of its row in data/risky-grants.yaml or one of those in [`super::risks`].
    Grant {
        risk: &'static str,
        reach: Reach,
    },
    /// Callers other than the workload share the subject.
    SharedIdentity,
    CloudIdentity,
    Route(Goal),
    /// No rule grants these requests.
    Requests(BTreeSet<RequestKind>),
    /// Some modes of the chart leave out requests that others grant.
    LeftOutByMode,
    /// The account has no binding at all.
    NoBinding,
    /// The account has no binding in a namespace that Helm writes to.
    NoBindingIn(Scope),
    /// The object exists, but not yet or no longer when the pod runs.
    HookOrder,
    /// Helm may not write a role or binding, since it would grant more than the account holds.
    Granting(Scope),
    /// Helm may not watch what it waits for.
    Watching(Scope),
    AbsentRole,
    AbsentSubject,
    /// A word, field or object name as the chart writes it.
    Written(String),
    /// An upgrade to a new chart, or else to new values. `scope` is set where one role is to blame for all that fails there.
    Upgrade {
        is_new_version: bool,
        scope: Option<Scope>,
    },
    /// The permission is missing because of this wiring fault.
    Fault(RuleId, Box<Cause>),
}
