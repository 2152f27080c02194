//! The details of roles, bindings and accounts that do not connect.

use std::sync::Arc;

use crate::analysis::Absence;
use crate::manifest::{Location, Object, ObjectRef};
use crate::rbac::{Account, Defect};

#[derive(Clone, Debug)]
pub enum Wiring {
    /// `meant` is the ServiceAccount of the release that was evidently meant.
    AbsentAccount {
        users: Vec<ObjectRef>,
        meant: Option<Arc<Object>>,
    },
    AccountTooLate(Absence),
    /// The role is most likely one that the cluster has.
    OutsideRole(ObjectRef),
    /// `is_leftover` says that nobody loses anything by it.
    AbsentRole {
        role: ObjectRef,
        meant: Option<Arc<Object>>,
        is_leftover: bool,
    },
    GrantTooLate {
        workload: ObjectRef,
        role: ObjectRef,
        absent: Vec<Absence>,
    },
    /// `meant` is the account that goes without the role.
    AbsentSubject {
        problem: SubjectProblem,
        role: ObjectRef,
        meant: Option<Account>,
    },
    /// `accounts` get the role. `is_covered` says that another rule grants what was meant.
    IneffectiveRule {
        mistakes: Vec<Mistake>,
        accounts: Vec<Account>,
        is_covered: bool,
    },
    Rejected(Vec<Defect>),
    UnknownKey(Defect),
    /// `more` counts the other objects on which the same two charts collide.
    Duplicate {
        first: Location,
        more: usize,
    },
    UnboundRole,
    /// `instead` is a workload that runs as `default`, and may be meant to run as this account.
    UnusedAccount {
        instead: Option<ObjectRef>,
    },
}

#[derive(Clone, Debug)]
pub enum SubjectProblem {
    WrongNamespace(String),
    NoSuchAccount(Account),
    /// A User or Group that tries to stand for one account, or else for a namespace's.
    NoSuchIdentity {
        kind: &'static str,
        name: String,
        is_one_account: bool,
    },
}

impl SubjectProblem {
    /// The names by which the subject misses its account.
    pub fn names(&self) -> Vec<&str> {
        match self {
            Self::WrongNamespace(name) | Self::NoSuchIdentity { name, .. } => vec![name],
            Self::NoSuchAccount(account) => vec![&account.namespace, &account.name],
        }
    }
}

/// A part of a rule that matches nothing.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Mistake {
    UrlWithInnerStar(String),
    RelativeUrl(String),
    /// `group` is that of `meant`, if the rule does not list it.
    Resource {
        written: String,
        meant: String,
        group: Option<String>,
    },
    UnknownResource {
        written: String,
        groups: Vec<String>,
    },
    WrongGroup {
        resource: String,
        groups: Vec<String>,
        home: String,
        has_moved: bool,
    },
    Subresource {
        written: String,
        meant: String,
    },
    ResourcePattern(String),
    GroupPattern(String),
    Group {
        written: String,
        meant: String,
    },
    Verb {
        written: String,
        meant: &'static str,
    },
    NamePattern(String),
    /// A verb whose requests carry no name, under `resourceNames`.
    PinnedVerb(&'static str),
    /// A name in `resourceNames` that differs from its object's.
    Name {
        written: String,
        meant: ObjectRef,
        location: Location,
    },
    /// A resource or URL that no RoleBinding can grant.
    ClusterScoped(String),
}

impl Mistake {
    /// The word at fault. A name is left out, since it changes with the release.
    pub fn word(&self) -> &str {
        match self {
            Self::UrlWithInnerStar(word)
            | Self::RelativeUrl(word)
            | Self::Resource { written: word, .. }
            | Self::UnknownResource { written: word, .. }
            | Self::WrongGroup { resource: word, .. }
            | Self::Subresource { written: word, .. }
            | Self::ResourcePattern(word)
            | Self::GroupPattern(word)
            | Self::Group { written: word, .. }
            | Self::Verb { written: word, .. }
            | Self::ClusterScoped(word) => word,
            Self::PinnedVerb(verb) => verb,
            Self::NamePattern(_) | Self::Name { .. } => "resourceNames",
        }
    }

    pub fn is_cluster_scoped(&self) -> bool {
        matches!(self, Self::ClusterScoped(_))
    }
}
