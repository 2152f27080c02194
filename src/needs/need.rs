//! A permission that something needs, with the reason; and the gaps in what we know.

use std::fmt;

use serde::Serialize;

use super::go::{MatchedProgram, SourceUse, Strength};
use crate::manifest::{Location, ObjectRef};
use crate::rbac::{Grant, Grants, Permission};

/// What a 403 on the request does, from least to most harmful.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Refusal {
    /// Nothing that matters, so the grant is neither missing nor unused.
    Tolerated,
    /// The command exits 0 and leaves the cluster wrong.
    Silent,
    /// The program retries until its timeout, or for ever.
    Stalls,
    Fails,
}

/// How a need is compared with a grant.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Matching {
    /// A request, as the authorizer sees it.
    Request,
    /// A request for one object whose name we do not know, so a rule pinned to any name may be right.
    SomeName,
    /// A permission that must be held in order to be granted to others.
    Holding,
}

/// What a request is for. Logic may match on the named purposes; the words of the others are only shown.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Purpose {
    /// Helm reads or writes an object of the chart.
    Apply,
    /// The escalation check on the write of a role.
    GrantRole,
    /// The escalation check on the write of a binding.
    GrantBinding,
    /// The same check on a binding whose role is not there yet.
    BindAbsentRole,
    /// Helm 4 waits by watching a whole kind.
    Watch,
    /// Helm asks this only once another version of the chart adds or drops an object.
    LaterVersion,
    /// The Go source of the program shows it.
    Source(SourceUse),
    /// The application's own role lists it. The role does not say in which of the chart's modes it applies.
    OwnRole(String),
    /// A log shows it. The log does not say which values were in force.
    Logged(String),
    /// As it continues "ASKER needs it ...": "for --resources=roles", "to wait for the Deployment".
    /// It never quotes a whole command line, which may hold a secret.
    Described(String),
}

impl<T: AsRef<str>> From<T> for Purpose {
    fn from(words: T) -> Self {
        Self::Described(words.as_ref().to_owned())
    }
}

impl From<&Purpose> for Purpose {
    fn from(purpose: &Purpose) -> Self {
        purpose.clone()
    }
}

impl fmt::Display for Purpose {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Apply => "to apply the chart's objects",
            Self::GrantRole => "to write a role, since the API server lets nobody grant what they do not hold",
            Self::GrantBinding => "to write a binding, since the API server lets nobody grant what they do not hold",
            Self::BindAbsentRole => "to write a binding before its role exists",
            Self::Watch => "for Helm 4's status watcher, which reads the whole kind and cannot be pinned by name",
            Self::LaterVersion => "when a later version adds or drops an object",
            Self::Source(usage) => return usage.fmt(f),
            Self::OwnRole(words) | Self::Logged(words) | Self::Described(words) => words,
        })
    }
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Need {
    pub permission: Permission,
    pub refusal: Refusal,
    pub matching: Matching,
    /// Other ways to get by: holding every permission of any one of these lists also meets the need.
    pub alternatives: Vec<Vec<Permission>>,
    /// Who asks, as the subject of a sentence: "kubectl rollout status", "kube-state-metrics".
    pub asker: String,
    pub purpose: Purpose,
    /// The object that the request is about, if the release has it.
    pub object: Option<ObjectRef>,
    pub location: Location,
    /// The resource's plural or scope is a guess, for want of its CRD.
    pub guessed: bool,
}

impl Need {
    /// A request whose refusal fails the asker.
    pub fn new(
        permission: Permission,
        asker: impl Into<String>,
        purpose: impl Into<Purpose>,
        location: Location,
    ) -> Self {
        Self {
            permission,
            refusal: Refusal::Fails,
            matching: Matching::Request,
            alternatives: Vec::new(),
            asker: asker.into(),
            purpose: purpose.into(),
            object: None,
            location,
            guessed: false,
        }
    }

    pub fn tolerated(self) -> Self {
        Self { refusal: Refusal::Tolerated, ..self }
    }

    /// Whether Helm asks this only once another version of the chart adds or drops an object.
    pub fn is_for_later_versions(&self) -> bool {
        self.purpose == Purpose::LaterVersion
    }

    /// Whether the escalation check asks this, on the write of a role or binding.
    pub fn is_for_granting(&self) -> bool {
        matches!(self.purpose, Purpose::GrantRole | Purpose::GrantBinding | Purpose::BindAbsentRole)
    }

    /// How sure the Go source makes this need, if that is where it comes from.
    pub fn source_strength(&self) -> Option<Strength> {
        if let Purpose::Source(usage) = &self.purpose { Some(usage.strength()) } else { None }
    }

    /// Whether the Go source has a call for this, under whichever flags.
    pub fn has_call_site(&self) -> bool {
        matches!(&self.purpose, Purpose::Source(usage) if usage.idiom.is_call())
    }

    /// Whether the program sends this request as it is set up, and is the worse for a refusal.
    pub fn is_sent(&self) -> bool {
        self.refusal != Refusal::Tolerated && self.source_strength().is_none_or(|it| it == Strength::Call)
    }

    pub fn is_served_by(&self, grant: &Grant) -> bool {
        match self.matching {
            Matching::Request => grant.allows(&self.permission),
            Matching::SomeName => grant.allows_some_name(&self.permission),
            Matching::Holding => grant.covers(&self.permission),
        }
    }

    fn accepts_instead(&self, grant: &Grant, permission: &Permission) -> bool {
        match self.matching {
            Matching::SomeName if permission.name.is_none() => grant.allows_some_name(permission),
            // In place of holding a permission, the server asks the authorizer for `escalate` or `bind`.
            Matching::Holding => grant.allows(permission),
            _ => grant.covers(permission),
        }
    }

    pub fn is_met(&self, grants: &Grants) -> bool {
        let held = |permission| grants.iter().any(|grant| self.accepts_instead(grant, permission));
        self.alternatives.iter().any(|instead| instead.iter().all(held)) || grants.iter().any(|g| self.is_served_by(g))
    }
}

/// Something that may call the API in ways that we do not know.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
pub struct Gap {
    /// A clause such as "the namespace of `kubectl get` is only known at run time".
    pub reason: String,
    pub location: Location,
    /// A whole program that we know nothing about, rather than a detail of one that we do know.
    #[serde(skip)]
    pub opaque: bool,
    /// The program was read from its source, which never shows all that it does.
    #[serde(skip)]
    pub program: Option<Box<MatchedProgram>>,
    /// The verbs of a call of which only the kind is unknown.
    #[serde(skip)]
    pub verbs: Vec<String>,
}

impl Gap {
    pub fn new(reason: impl Into<String>, location: Location) -> Self {
        Self { reason: reason.into(), location, opaque: false, program: None, verbs: Vec::new() }
    }

    pub fn of_program(program: MatchedProgram, location: Location) -> Self {
        let reason = format!("{program}; source does not show what every library asks for");
        Self { program: Some(Box::new(program)), ..Self::new(reason, location) }
    }

    pub fn opaque(reason: impl Into<String>, location: Location) -> Self {
        Self { opaque: true, ..Self::new(reason, location) }
    }
}

/// What one source of evidence yields. With no gaps, the needs are complete.
#[derive(Clone, Debug, Default)]
pub struct Derived {
    pub needs: Vec<Need>,
    pub gaps: Vec<Gap>,
}

impl Derived {
    pub fn absorb(&mut self, other: Self) {
        self.needs.extend(other.needs);
        self.gaps.extend(other.gaps);
    }
}
