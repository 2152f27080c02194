//! The distinct requests of all logs. Every namespace is kept.

use std::collections::{BTreeMap, HashSet};
use std::sync::Arc;

use itertools::Itertools;

use super::LogKind;
use crate::error::{Failure, Result};
use crate::limits;
use crate::manifest::Location;
use crate::needs::{Matching, Need, Purpose};
use crate::rbac::{Account, Permission};

/// Past this many names for one verb and resource, the rule to suggest is one for any name.
const NAMES_PINNED: usize = 5;
/// Past this many, no rule that is pinned by name will do.
const NAMES_KEPT: usize = 32;

type ByNamespace = BTreeMap<Option<Arc<str>>, Seen>;

#[derive(Debug, Default)]
pub struct Requests {
    /// Each request, without its namespace and name.
    by_account: BTreeMap<Account, BTreeMap<Permission, ByNamespace>>,
    /// A cluster's own controllers visit every namespace, so each is stored once.
    namespaces: HashSet<Arc<str>>,
    size: usize,
    /// The logs have filled the room once, so no list grows past [`NAMES_PINNED`] any more.
    is_crowded: bool,
}

#[derive(Debug)]
struct Seen {
    names: Vec<Box<str>>,
    has_nameless: bool,
    has_too_many_names: bool,
    kind: LogKind,
    first: Location,
}

impl Requests {
    pub fn add(&mut self, account: Account, mut request: Permission, kind: LogKind, location: &Location) -> Result<()> {
        // A POST to a collection is authorized with no name, though logs show the name in its body.
        let name = request.name.take().filter(|_| request.verb != "create" || request.resource.contains('/'));
        let namespace = request.namespace.take().map(|namespace| self.shared(&namespace));
        let by_namespace = self.by_account.entry(account).or_default().entry(request).or_default();
        // The first entry of a map costs about as much as ten later ones.
        self.size += if by_namespace.is_empty() { 9 } else { 0 };
        let seen = by_namespace.entry(namespace).or_insert_with(|| {
            self.size += 1;
            Seen { names: Vec::new(), has_nameless: false, has_too_many_names: false, kind, first: location.clone() }
        });
        self.size -= seen.names.len();
        seen.add(name);
        seen.forget_names_past(if self.is_crowded { NAMES_PINNED } else { NAMES_KEPT });
        self.size += seen.names.len();
        if self.size > limits::LOG_REQUESTS && !self.is_crowded {
            self.make_room();
        }
        if self.size > limits::LOG_REQUESTS {
            let help = "export only the requests of the chart's accounts; docs/audit-logs.md has the filters";
            return Err(Failure::new(format!("{location}: the logs hold too many distinct requests"), help));
        }
        Ok(())
    }

    /// A request whose names are forgotten needs a rule for any name, so this can make no chart pass.
    fn make_room(&mut self) {
        self.is_crowded = true;
        for seen in self.by_account.values_mut().flat_map(BTreeMap::values_mut).flat_map(BTreeMap::values_mut) {
            self.size -= seen.names.len();
            seen.forget_names_past(NAMES_PINNED);
            self.size += seen.names.len();
        }
    }

    fn shared(&mut self, namespace: &str) -> Arc<str> {
        self.namespaces.get(namespace).cloned().unwrap_or_else(|| {
            let stored = Arc::<str>::from(namespace);
            self.namespaces.insert(stored.clone());
            stored
        })
    }

    pub fn accounts(&self) -> impl Iterator<Item = &Account> {
        self.by_account.keys()
    }

    pub fn needs_of(&self, account: &Account) -> Vec<Need> {
        let mut needs = Vec::new();
        for (request, by_namespace) in self.by_account.get(account).into_iter().flatten() {
            for (namespace, seen) in by_namespace {
                needs.extend(seen.needs(request.clone().within(namespace.as_deref())));
            }
        }
        needs
    }
}

impl Seen {
    fn add(&mut self, name: Option<String>) {
        match name {
            None => self.has_nameless = true,
            Some(name) if self.has_too_many_names || self.names.iter().any(|known| **known == name) => {}
            Some(name) => self.names.push(name.into()),
        }
    }

    fn forget_names_past(&mut self, most: usize) {
        if self.names.len() > most {
            (self.names, self.has_too_many_names) = (Vec::new(), true);
        }
    }

    fn needs(&self, request: Permission) -> Vec<Need> {
        let purpose =
            if self.kind == LogKind::Audit { "according to the audit log" } else { "according to a logged 403" };
        let need = |permission| {
            Need::new(permission, "the application", Purpose::Logged(purpose.to_owned()), self.first.clone())
        };
        let is_about_one = matches!(&*request.verb, "get" | "update" | "patch" | "delete") && !request.is_url;
        let named = self.names.iter().sorted().map(|name| request.clone().named(Some(name))).collect_vec();
        if self.has_too_many_names || (self.has_nameless && !is_about_one) {
            vec![need(request)]
        } else if named.len() > NAMES_PINNED {
            vec![Need { alternatives: vec![named], ..need(request) }]
        } else if named.is_empty() {
            // The request had a name, which the log has left out.
            vec![Need { matching: Matching::SomeName, ..need(request) }]
        } else {
            named.into_iter().map(need).collect()
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_busy_cluster_loses_long_lists_of_names_and_no_request() {
        let (mut requests, account) = (Requests::default(), Account::new("apps", "operator"));
        let namespaces = limits::LOG_REQUESTS / 20;
        let mut add = |namespace: usize, name: usize| {
            let request = Permission::new("get", "", "pods").within(Some(&format!("n{namespace}")));
            let request = request.named(Some(&name.to_string()));
            requests.add(account.clone(), request, LogKind::Audit, &Location::default()).unwrap();
        };
        add(namespaces, 0);
        itertools::iproduct!(0..namespaces, 0..20).for_each(|(namespace, name)| add(namespace, name));
        let needs = requests.needs_of(&account);
        assert_eq!(needs.len(), namespaces + 1);
        assert_eq!(needs.iter().filter(|need| need.permission.name.is_some()).count(), 1);
    }
}
