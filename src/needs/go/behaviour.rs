//! What one binary may ask of the API server, and under which commands and flags.

use std::collections::{BTreeMap, BTreeSet};

use serde::Deserialize;

use super::library::SettingSource;
use crate::manifest::Location;

/// A point in the program that is reached or not.
pub type Node = usize;
pub const START: Node = 0;

/// How the source shows a request.
#[derive(Clone, Copy, Debug, Default, Deserialize, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[serde(rename_all = "camelCase")]
pub enum Idiom {
    #[default]
    Call,
    /// A read from the manager's cache, which lists and watches.
    CachedRead,
    Informer,
    /// `For`, `Owns`, `Watches` or an index.
    Watch,
    LeaderElection,
    Event,
    /// Checks of the callers of a metrics or API server.
    DelegatedAuth,
    Library,
    Marker,
    PolicyRule,
    OwnerReference,
}

impl Idiom {
    /// Whether the program sends the request itself, on any cluster.
    pub fn is_call(self) -> bool {
        !matches!(self, Self::Marker | Self::PolicyRule | Self::OwnerReference)
    }
}

/// What the source says of a resource. The catalogue supplies the rest.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Target<T> {
    pub group: Option<T>,
    /// The import path of its type or clientset.
    pub package: Option<T>,
    /// The `Apps` of `AppsV1()`.
    pub accessor: Option<T>,
    pub kind: Option<T>,
    pub plural: Option<T>,
    pub subresource: Option<T>,
    /// Empty for all namespaces.
    pub namespace: Option<T>,
}

impl<'a> Target<&'a str> {
    pub fn name(&self) -> Option<&'a str> {
        self.plural.or(self.kind).filter(|name| !name.is_empty())
    }

    pub fn owned(&self) -> Target<String> {
        let [group, package, accessor, kind, plural, subresource, namespace] =
            [self.group, self.package, self.accessor, self.kind, self.plural, self.subresource, self.namespace]
                .map(|part| part.map(str::to_owned));
        Target { group, package, accessor, kind, plural, subresource, namespace }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Demand {
    Required,
    /// A read through a client that may have a cache: the verb will do, and so will list and watch.
    VerbOrCache,
    /// The request may be sent, and explains a grant.
    Possible,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Request {
    pub verb: String,
    pub target: Target<String>,
    pub demand: Demand,
    pub idiom: Idiom,
    /// Where the kind is chosen.
    pub location: Location,
    /// The call of the client, if that lies in a wrapper.
    pub wrapper: Option<Location>,
    /// Only its method and argument suggest a Kubernetes client. A gRPC client looks the same.
    pub is_client_guessed: bool,
}

impl Request {
    /// Whether the source says outright that this reads all namespaces.
    pub fn spans_namespaces(&self) -> bool {
        self.target.namespace.as_deref() == Some("") && matches!(self.verb.as_str(), "list" | "watch")
    }
}

/// A place that may make requests which we cannot name.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Unresolved {
    /// The method that is called, and its verbs.
    Kind(String, Vec<String>),
    /// The function that is given a client.
    Library(String),
    Syntax,
    Budget,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Setting {
    pub source: SettingSource,
    pub name: String,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Guard {
    /// The setting has this value, or does not. Without a value, it is true.
    Setting {
        setting: usize,
        value: Option<String>,
        holds: bool,
    },
    Command(usize),
    /// A method runs only if a value of its type is made, and a function in a variable only if it is named.
    Reached(Node),
}

#[derive(Clone, Debug, Default)]
pub struct Command {
    /// Its name, then its aliases.
    pub names: Vec<String>,
    /// The commands that it is a subcommand of.
    pub parents: BTreeSet<usize>,
    pub runs: bool,
}

impl Command {
    pub fn is_called(&self, word: &str) -> bool {
        self.names.iter().any(|name| name == word)
    }

    pub fn is_child(&self) -> bool {
        !self.parents.is_empty()
    }
}

/// A kind that the source itself defines.
#[derive(Clone, Debug)]
pub struct DefinedKind {
    pub package: String,
    pub group: String,
    pub kind: String,
    pub plural: Option<String>,
    pub is_cluster_scoped: bool,
}

#[derive(Debug, Default)]
pub struct Behaviour {
    /// The edges that leave each node.
    pub edges: Vec<Vec<(Node, Option<Guard>)>>,
    pub requests: BTreeMap<Request, BTreeSet<Node>>,
    pub unresolved: BTreeMap<(Location, Unresolved), BTreeSet<Node>>,
    /// Each with its default, if that is known.
    pub settings: Vec<(Setting, Option<String>)>,
    pub commands: Vec<Command>,
    pub kinds: Vec<DefinedKind>,
}

impl Behaviour {
    /// Drops the edges that lead to no request, since each container of each variant walks the rest.
    pub fn prune(&mut self) {
        let mut sources = vec![Vec::new(); self.edges.len()];
        for (from, edges) in self.edges.iter().enumerate() {
            for (to, guard) in edges {
                sources[*to].push(from);
                if let Some(Guard::Reached(other)) = guard {
                    sources[*to].push(*other);
                }
            }
        }
        let mut matters = vec![false; self.edges.len()];
        let mut pending: Vec<Node> =
            self.requests.values().chain(self.unresolved.values()).flatten().copied().collect();
        while let Some(node) = pending.pop() {
            if !std::mem::replace(&mut matters[node], true) {
                pending.extend(&sources[node]);
            }
        }
        for edges in &mut self.edges {
            edges.retain(|(to, _)| matters[*to]);
            edges.shrink_to_fit();
        }
    }
}
