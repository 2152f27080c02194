//! Turns the requests that one container's program reaches into needs.

use std::collections::{BTreeMap, HashMap};

use itertools::Itertools;

use super::behaviour::{Behaviour, Demand, Idiom, Request, Setting, Unresolved};
use super::evidence::SourceUse;
use super::library::SettingSource;
use super::resources::{Resolver, Resource, UNKNOWN_GROUP};
use super::running::Reach;
use crate::manifest::{Catalog, Location};
use crate::needs::{Derived, Gap, Matching, Need, Purpose, Refusal};
use crate::rbac::{Grant, Grants, Permission};

const RBAC_GROUP: &str = "rbac.authorization.k8s.io";

/// One program, as one account runs it.
pub struct Run<'a> {
    pub behaviour: &'a Behaviour,
    pub reach: Vec<Reach>,
    pub asker: String,
    pub namespace: &'a str,
    pub grants: &'a Grants,
    pub catalog: &'a Catalog,
}

impl Run<'_> {
    pub fn derive(&self) -> Derived {
        let unresolved = self.behaviour.unresolved.iter().filter(|(_, nodes)| self.best(*nodes) != Reach::Never);
        let mut gaps = unresolved.map(|((location, what), _)| gap(what, location.clone())).collect_vec();
        let requests = self.requests();
        let rbac_writes = requests.iter().filter(|(permission, (request, ..))| {
            let is_write = matches!(&*permission.verb, "create" | "update" | "patch");
            permission.api_group == RBAC_GROUP && request.idiom.is_call() && is_write
        });
        let writes_roles = rbac_writes.clone().any(|(permission, _)| permission.resource.ends_with("roles"));
        let holding = "the program writes roles or bindings, so it must hold whatever they grant";
        gaps.extend(rbac_writes.take(1).map(|(_, (request, ..))| Gap::new(holding, request.location.clone())));
        let wanted =
            requests.into_iter().filter(|(_, (request, ..))| writes_roles || request.idiom != Idiom::PolicyRule);
        let needs = wanted
            .flat_map(|(permission, (request, reach, resource))| self.needs(permission, request, reach, &resource));
        Derived { needs: needs.collect(), gaps }
    }

    fn best<'n>(&self, nodes: impl IntoIterator<Item = &'n usize>) -> Reach {
        nodes.into_iter().map(|node| self.reach[*node]).min().unwrap_or(Reach::Never)
    }

    /// For each permission, the request that is the best evidence of it.
    fn requests(&self) -> BTreeMap<Permission, (&Request, Reach, Resource)> {
        let resolver = Resolver::new(self.catalog, &self.behaviour.kinds, self.grants);
        let (mut resolved, mut best) = (HashMap::new(), BTreeMap::new());
        for (request, nodes) in &self.behaviour.requests {
            let (target, reach) = (&request.target, self.best(nodes));
            if reach == Reach::Never {
                continue;
            }
            let Some(resource) = resolved.entry(target).or_insert_with(|| resolver.resolve(target)) else { continue };
            if request.is_client_guessed && resource.group == UNKNOWN_GROUP {
                continue;
            }
            let path = [Some(resource.plural.clone()), target.subresource.as_ref().map(|it| it.to_lowercase())];
            let namespace = target.namespace.as_deref().filter(|name| !name.is_empty() && !resource.is_cluster_scoped);
            let permission =
                Permission::new(&request.verb, &resource.group, &path.iter().flatten().join("/")).within(namespace);
            // A wildcard in a marker says nothing of what is called.
            let is_better = |known: &(&Request, Reach, _)| rank(request, reach) < rank(known.0, known.1);
            if !permission.has_wildcard() && best.get(&permission).is_none_or(is_better) {
                best.insert(permission, (request, reach, resource.clone()));
            }
        }
        best
    }

    fn needs(&self, permission: Permission, request: &Request, reach: Reach, resource: &Resource) -> Vec<Need> {
        let switch = if let Reach::Dormant(index) | Reach::Off(index) = reach {
            Some(spell(&self.behaviour.settings[index].0))
        } else {
            None
        };
        let purpose = Purpose::Source(SourceUse {
            idiom: request.idiom,
            site: request.location.clone(),
            wrapper: request.wrapper.clone(),
            switch,
        });
        let refusal = match request.idiom {
            _ if is_optional(request, reach) || resource.is_retired => Refusal::Tolerated,
            Idiom::Event => Refusal::Silent,
            Idiom::CachedRead | Idiom::Informer | Idiom::Watch | Idiom::LeaderElection => Refusal::Stalls,
            _ => Refusal::Fails,
        };
        let need = |namespace: Option<&str>| {
            let permission = permission.clone().within(namespace);
            Need {
                refusal,
                matching: Matching::SomeName,
                alternatives: alternatives(request, &permission),
                guessed: resource.is_guess,
                ..Need::new(permission, &self.asker, purpose.clone(), request.location.clone())
            }
        };
        if resource.is_cluster_scoped || permission.namespace.is_some() || request.spans_namespaces() {
            return vec![need(permission.namespace.as_deref())];
        }
        // The source seldom says in which namespace it works, so the need lies wherever the chart grants it.
        let usual =
            if request.idiom == Idiom::LeaderElection || self.is_confined() { Some(self.namespace) } else { None };
        let first = need(usual);
        if first.is_met(self.grants) && !self.is_confined() {
            return vec![first];
        }
        let scopes = self.grants.iter().map(Grant::namespace).unique();
        let met: Vec<_> =
            scopes.flatten().map(|scope| need(Some(scope))).filter(|need| need.is_met(self.grants)).collect();
        if met.is_empty() { vec![first] } else { met }
    }

    /// Whether the chart binds the account in single namespaces only.
    fn is_confined(&self) -> bool {
        let own = || self.grants.iter().filter(|grant| grant.is_from_release());
        own().next().is_some() && own().all(|grant| grant.namespace().is_some())
    }
}

/// Whether the request only explains a grant, and lacking it is no fault.
fn is_optional(request: &Request, reach: Reach) -> bool {
    request.demand == Demand::Possible || matches!(reach, Reach::Off(_))
}

/// The lowest is the best evidence.
fn rank(request: &Request, reach: Reach) -> impl Ord {
    (
        is_optional(request, reach),
        !request.idiom.is_call(),
        reach != Reach::Runs,
        request.demand,
        !request.spans_namespaces(),
        request.idiom,
        request.wrapper.is_some(),
    )
}

fn alternatives(request: &Request, permission: &Permission) -> Vec<Vec<Permission>> {
    let escalate = |roles| vec![Permission::new("escalate", RBAC_GROUP, roles).within(permission.namespace.as_deref())];
    match (request.demand, request.idiom) {
        (Demand::VerbOrCache, _) => vec![vec![permission.with_verb("list"), permission.with_verb("watch")]],
        (_, Idiom::PolicyRule) => vec![escalate("roles"), escalate("clusterroles")],
        _ => Vec::new(),
    }
}

fn spell(setting: &Setting) -> String {
    if setting.source == SettingSource::Flag { format!("--{}", setting.name) } else { format!("${}", setting.name) }
}

fn gap(what: &Unresolved, location: Location) -> Gap {
    let verbs = if let Unresolved::Kind(_, verbs) = what { verbs.clone() } else { Vec::new() };
    Gap { verbs, ..Gap::new(reason(what), location) }
}

fn reason(what: &Unresolved) -> String {
    match what {
        Unresolved::Kind(method, _) => format!("the kind in this call of `{method}` is only known at run time"),
        Unresolved::Library(function) => format!("`{function}` may make requests of its own"),
        Unresolved::Syntax => "some of this Go file could not be read".to_owned(),
        Unresolved::Budget => "the program is too large to follow each call apart".to_owned(),
    }
}
