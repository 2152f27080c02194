//! ServiceAccounts, and the subjects of bindings that stand for them.

use std::fmt;
use std::str::FromStr;

use crate::manifest::{ObjectRef, Workload};

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Account {
    pub namespace: String,
    pub name: String,
}

impl Account {
    pub fn new(namespace: &str, name: &str) -> Self {
        Self { namespace: namespace.to_owned(), name: name.to_owned() }
    }

    pub fn of(workload: &Workload) -> Self {
        Self::new(workload.namespace(), workload.account_name())
    }

    /// The account behind `system:serviceaccount:NS:NAME`.
    pub fn from_username(username: &str) -> Option<Self> {
        let (namespace, name) = username.strip_prefix("system:serviceaccount:")?.split_once(':')?;
        Some(Self::new(namespace, name))
    }

    pub fn username(&self) -> String {
        format!("system:serviceaccount:{}:{}", self.namespace, self.name)
    }

    pub fn groups(&self) -> [String; 3] {
        let own = format!("system:serviceaccounts:{}", self.namespace);
        [own, "system:serviceaccounts".to_owned(), "system:authenticated".to_owned()]
    }

    /// Every subject that a binding can reach this account through.
    pub fn subjects(&self) -> impl Iterator<Item = Subject> + use<> {
        [Subject::Account(self.clone())].into_iter().chain(self.groups().map(Subject::Group))
    }

    pub fn object_ref(&self) -> ObjectRef {
        ObjectRef { kind: "ServiceAccount".into(), namespace: Some(self.namespace.clone()), name: self.name.clone() }
    }
}

impl fmt::Display for Account {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}/{}", self.namespace, self.name)
    }
}

impl FromStr for Account {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let short = text.split_once('/').filter(|(ns, name)| !ns.is_empty() && !name.is_empty() && !name.contains('/'));
        let account = short.map(|(namespace, name)| Self::new(namespace, name)).or_else(|| Self::from_username(text));
        account.ok_or_else(|| format!("`{text}` is not an account; write NAMESPACE/NAME"))
    }
}

impl serde::Serialize for Account {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

/// A binding's subject. A User that spells out an account's user name is that account.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Subject {
    Account(Account),
    User(String),
    Group(String),
}

/// The callers that a subject stands for, where they are more than its name says.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Sharers {
    /// The pods of a namespace that name no account.
    UnassignedPods,
    NamespacePods,
    AllPods,
    Authenticated,
    Anyone,
    /// `system:masters`, which RBAC does not restrict.
    Superusers,
}

impl Subject {
    pub fn sharers(&self) -> Option<Sharers> {
        match self {
            Self::Account(account) => (account.name == "default").then_some(Sharers::UnassignedPods),
            Self::Group(name) if name == "system:masters" => Some(Sharers::Superusers),
            Self::User(name) | Self::Group(name) => match name.as_str() {
                "system:anonymous" | "system:unauthenticated" => Some(Sharers::Anyone),
                "system:authenticated" => Some(Sharers::Authenticated),
                "system:serviceaccounts" => Some(Sharers::AllPods),
                _ => name.starts_with("system:serviceaccounts:").then_some(Sharers::NamespacePods),
            },
        }
    }

    pub fn account(&self) -> Option<&Account> {
        match self {
            Self::Account(account) => Some(account),
            Self::User(_) | Self::Group(_) => None,
        }
    }
}

impl fmt::Display for Subject {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Account(account) => account.fmt(f),
            Self::User(name) => write!(f, "user {name}"),
            Self::Group(name) => write!(f, "group {name}"),
        }
    }
}
