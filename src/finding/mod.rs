//! What a check found in one render, as facts. `triage` rates and merges findings, and `report` words them.

pub mod detail;
mod key;
pub mod risks;
mod rule;
mod severity;

use std::collections::BTreeSet;
use std::fmt;

pub use detail::Detail;
pub use key::{Cause, FindingKey, Goal, Installation, Reach, RequestKind, Scope};
pub use rule::{Family, RuleId};
pub use severity::Severity;

use crate::manifest::{Location, Object, ObjectRef};
use crate::needs::go::Strength;
use crate::rbac::{self, Account, Permission, Rule};
use crate::render::ValuePath;

/// Whom a finding is about.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Subject {
    Account(Account),
    User(String),
    Group(String),
    /// Whoever holds a built-in role, such as `view`.
    HoldersOf(String),
    /// The release's role in [`Finding::object`], where no single account holds it.
    Role,
    /// The release as a whole.
    Release,
}

impl Subject {
    pub fn account(&self) -> Option<&Account> {
        if let Self::Account(account) = self { Some(account) } else { None }
    }

    /// The subject as a binding names it, if one can.
    pub fn in_bindings(&self) -> Option<rbac::Subject> {
        match self.clone() {
            Self::Account(account) => Some(rbac::Subject::Account(account)),
            Self::User(name) => Some(rbac::Subject::User(name)),
            Self::Group(name) => Some(rbac::Subject::Group(name)),
            Self::HoldersOf(_) | Self::Role | Self::Release => None,
        }
    }
}

impl From<&Account> for Subject {
    fn from(account: &Account) -> Self {
        Self::Account(account.clone())
    }
}

impl From<&rbac::Subject> for Subject {
    fn from(subject: &rbac::Subject) -> Self {
        match subject.clone() {
            rbac::Subject::Account(account) => Self::Account(account),
            rbac::Subject::User(name) => Self::User(name),
            rbac::Subject::Group(name) => Self::Group(name),
        }
    }
}

impl fmt::Display for Subject {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Account(account) => account.fmt(f),
            Self::User(name) => write!(f, "user {name}"),
            Self::Group(name) => write!(f, "group {name}"),
            Self::HoldersOf(role) => write!(f, "holders of ClusterRole {role}"),
            Self::Role => f.write_str("a role"),
            Self::Release => f.write_str("the release"),
        }
    }
}

/// A fact that makes a finding less sure or less avoidable. `triage` decides what that does to its severity.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Mitigation {
    /// The account is known to need the grant. `rest` rates the part of a wildcard that it does not need.
    Needed { asker: String, rest: Severity },
    /// The resource's plural and scope are a guess, for want of its CRD.
    GuessedResource,
    /// Only the shape of the chart suggests the need. Nothing shows the request itself.
    Inferred,
    /// This object would settle the matter, and the input does not have it.
    NotInInput(ObjectRef),
    /// This value names an account that the chart leaves to its user.
    SuppliedAccount(ValuePath),
    /// The route depends on something that the input does not settle, such as Pod Security.
    UncertainRoute,
    /// Only the Go source shows the need, and cannot tell whether that code runs.
    FromSource(Strength),
}

/// What a wiring fault costs, by which `triage` tells the missing permissions that follow from it.
#[derive(Clone, Debug, Default)]
pub struct Impact {
    /// The accounts that lose access. None is any account.
    pub victims: Option<Vec<Account>>,
    /// What they would hold without the fault, each rule with its namespace.
    pub lost: Vec<(Option<String>, Rule)>,
    /// The object that was evidently meant, which is idle only for that reason.
    pub meant: Option<ObjectRef>,
    /// The fault stops the pod or the install, so no request is ever refused.
    pub comes_first: bool,
}

/// One place in one render where a rule applies.
#[derive(Clone, Debug)]
pub struct Finding {
    pub rule: RuleId,
    pub subject: Subject,
    pub cause: Cause,
    pub detail: Detail,
    pub object: Option<ObjectRef>,
    pub location: Location,
    /// What the subject has or lacks in this render.
    pub permissions: BTreeSet<Permission>,
    /// The fields of the object that are at fault.
    pub fields: BTreeSet<String>,
    pub mitigations: Vec<Mitigation>,
    pub impact: Impact,
    rating: Severity,
}

impl Finding {
    /// A finding about the release, at its rule's usual severity.
    pub fn new(rule: RuleId, location: Location, detail: impl Into<Detail>) -> Self {
        Self::rated(rule, rule.usual_severity(), location, detail)
    }

    pub fn rated(rule: RuleId, rating: Severity, location: Location, detail: impl Into<Detail>) -> Self {
        Self {
            rule,
            subject: Subject::Release,
            cause: Cause::Rule,
            detail: detail.into(),
            object: None,
            location,
            permissions: BTreeSet::new(),
            fields: BTreeSet::new(),
            mitigations: Vec::new(),
            impact: Impact::default(),
            rating,
        }
    }

    /// The severity by the check's own facts, before `triage`.
    pub fn rating(&self) -> Severity {
        self.rating
    }

    pub fn account(&self) -> Option<&Account> {
        self.subject.account()
    }

    /// Who needs the grant, if anything is known to.
    pub fn needed_by(&self) -> Option<&str> {
        self.mitigations
            .iter()
            .find_map(|it| if let Mitigation::Needed { asker, .. } = it { Some(&**asker) } else { None })
    }

    /// How sure the Go source makes this finding, if nothing else shows it.
    pub fn source_strength(&self) -> Option<Strength> {
        self.mitigations
            .iter()
            .find_map(|it| if let Mitigation::FromSource(strength) = it { Some(*strength) } else { None })
    }

    pub fn on(self, object: &Object) -> Self {
        Self { object: Some(object.id.clone()), ..self }
    }

    pub fn of(self, subject: impl Into<Subject>) -> Self {
        Self { subject: subject.into(), ..self }
    }

    pub fn because(self, cause: Cause) -> Self {
        Self { cause, ..self }
    }

    pub fn about(self, permissions: impl IntoIterator<Item = Permission>) -> Self {
        Self { permissions: permissions.into_iter().collect(), ..self }
    }

    pub fn in_fields(self, fields: impl IntoIterator<Item = String>) -> Self {
        Self { fields: fields.into_iter().collect(), ..self }
    }

    pub fn mitigated_by(mut self, mitigations: impl IntoIterator<Item = Mitigation>) -> Self {
        self.mitigations.extend(mitigations);
        self
    }

    pub fn costing(self, impact: Impact) -> Self {
        Self { impact, ..self }
    }
}

impl Impact {
    pub fn new<'a>(
        victims: impl IntoIterator<Item = &'a Account>,
        lost: impl IntoIterator<Item = (Option<String>, Rule)>,
    ) -> Self {
        Self {
            victims: Some(victims.into_iter().cloned().collect()),
            lost: lost.into_iter().collect(),
            ..Self::default()
        }
    }

    /// Whether the account would have this permission but for the fault.
    pub fn explains(&self, account: &Account, permission: &Permission) -> bool {
        let allows = |(namespace, rule): &(Option<String>, Rule)| {
            let is_named_right = permission.name.is_none() || rule.allows(permission);
            (namespace.is_none() || namespace.as_deref() == permission.authorized_in())
                && rule.reaches(permission)
                && is_named_right
        };
        self.victims.as_ref().is_none_or(|victims| victims.contains(account)) && self.lost.iter().any(allows)
    }
}
