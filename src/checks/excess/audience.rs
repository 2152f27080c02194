//! Everyone to whom the release grants something.

use itertools::Itertools;

use crate::analysis::ReleaseAnalysis;
use crate::manifest::Owner;
use crate::rbac::{Grant, Grants, Subject};

pub struct Audience {
    pub subject: Subject,
    /// What the release grants to this very subject.
    pub granted: Vec<Grant>,
    /// All that the subject holds.
    pub held: Grants,
}

impl Audience {
    pub fn is_anonymous(&self) -> bool {
        let (Subject::User(name) | Subject::Group(name)) = &self.subject else { return false };
        name == "system:anonymous" || name == "system:unauthenticated"
    }

    /// Why this subject stands for more callers than its name says, as a clause.
    pub fn breadth(&self) -> Option<&'static str> {
        match &self.subject {
            Subject::Account(account) if account.name == "default" => {
                Some("every pod there that names no account shares it")
            }
            Subject::User(name) | Subject::Group(name) => match name.as_str() {
                _ if self.is_anonymous() => Some("that is anyone who can reach the API server"),
                "system:authenticated" => Some("that is every user and every pod"),
                "system:serviceaccounts" => Some("that is every pod in the cluster"),
                _ => name.starts_with("system:serviceaccounts:").then_some("that is every pod in the namespace"),
            },
            Subject::Account(_) => None,
        }
    }
}

pub fn all(analysis: &ReleaseAnalysis) -> Vec<Audience> {
    let policy = &analysis.policy;
    let subjects =
        policy.bindings().filter(|binding| binding.object.owner != Owner::Kubernetes).flat_map(|b| &b.subjects);
    let audience = |subject: &Subject| {
        let direct =
            policy.bindings_of(subject).iter().flat_map(|binding| policy.grants_through(binding)).collect_vec();
        let granted = direct.iter().filter(|grant| grant.is_from_release()).cloned().collect_vec();
        let held = subject.account().map_or(Grants(direct), |account| policy.grants(account));
        Audience { subject: subject.clone(), granted, held }
    };
    subjects.sorted().dedup().map(audience).collect()
}
