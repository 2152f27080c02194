//! The catalogue of dangerous grants, matched by meaning and rated by reach.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::LazyLock;

use itertools::iproduct;
use serde::Deserialize;

use crate::checks::Severity;
use crate::graph::{Graph, Identity};
use crate::manifest::{Catalog, yaml};
use crate::rbac::{self, Grants, Permission, Rule};

static CATALOGUE: LazyLock<Vec<(Risk, Vec<Permission>)>> = LazyLock::new(|| {
    let rows: Vec<Risk> =
        yaml::parse_typed(include_str!("../../../data/risky-grants.yaml")).expect("the catalogue is valid");
    rows.into_iter().map(|risk| (permissions(&risk.on, &risk.verbs), risk)).map(|(all, risk)| (risk, all)).collect()
});

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub struct Risk {
    pub rule: Option<String>,
    pub lets: String,
    on: BTreeMap<String, Vec<String>>,
    verbs: Vec<String>,
    with: Option<Companion>,
    only: Option<Target>,
    severity: [Option<Severity>; 4],
    /// Names whose pin is no safer than none.
    #[serde(default)]
    strong_names: Vec<String>,
    pub instead: Option<String>,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
struct Companion {
    on: BTreeMap<String, Vec<String>>,
    verbs: Vec<String>,
    #[serde(default)]
    names: Vec<String>,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
struct Target {
    namespace: String,
    name: String,
}

impl Target {
    fn is_reached(&self, rule: &Rule, namespace: Option<&str>) -> bool {
        namespace.is_none_or(|namespace| namespace == self.namespace)
            && rule.names().any(|name| name.is_none_or(|name| name == self.name))
    }
}

fn permissions(on: &BTreeMap<String, Vec<String>>, verbs: &[String]) -> Vec<Permission> {
    let resources = on.iter().flat_map(|(group, resources)| resources.iter().map(move |resource| (group, resource)));
    iproduct!(resources, verbs).map(|((group, resource), verb)| Permission::new(verb, group, resource)).collect()
}

/// One row of the catalogue that a rule matches.
#[derive(Debug)]
pub struct Danger {
    pub risk: &'static Risk,
    pub severity: Severity,
    pub permissions: Vec<Permission>,
}

/// Who holds a rule, and what else they hold.
pub struct Holder<'a> {
    pub catalog: &'a Catalog,
    pub grants: &'a Grants,
    /// The holder's own namespace, if it is an account.
    pub home: Option<&'a str>,
}

impl Holder<'_> {
    /// Every row that `rule`, granted in `namespace`, matches, in the catalogue's order.
    pub fn dangers(&self, rule: &Rule, namespace: Option<&str>) -> Vec<Danger> {
        let danger = |(risk, all): &'static (Risk, Vec<Permission>)| {
            let reached: Vec<_> =
                all.iter().filter(|p| rule.reaches(p) && takes_effect(self.catalog, p, rule, namespace)).collect();
            let is_pinned = !rule.resource_names.is_empty()
                && !rule.resource_names.iter().any(|name| risk.strong_names.contains(name));
            let column = match namespace {
                _ if is_pinned => 3,
                None | Some("kube-system") => 0,
                _ if namespace == self.home => 2,
                _ => 1,
            };
            let severity = risk.severity[column].filter(|_| {
                !reached.is_empty()
                    && risk.only.as_ref().is_none_or(|only| only.is_reached(rule, namespace))
                    && self.has_companion(risk)
            })?;
            let permissions = iproduct!(reached, rule.names()).map(|(p, name)| p.clone().within(namespace).named(name));
            Some(Danger { risk, severity, permissions: permissions.collect() })
        };
        CATALOGUE.iter().filter_map(danger).collect()
    }

    fn has_companion(&self, risk: &Risk) -> bool {
        let Some(companion) = &risk.with else { return true };
        let is_named = |rule: &Rule| {
            companion.names.is_empty()
                || rule.resource_names.is_empty()
                || rule.resource_names.iter().any(|n| companion.names.contains(n))
        };
        let wanted = permissions(&companion.on, &companion.verbs);
        self.grants.iter().any(|grant| is_named(grant.rule()) && wanted.iter().any(|p| grant.rule().reaches(p)))
    }
}

/// A RoleBinding gives nothing on cluster-scoped kinds, and a pin nothing on a plain create.
fn takes_effect(catalog: &Catalog, permission: &Permission, rule: &Rule, namespace: Option<&str>) -> bool {
    let is_nameless = matches!(&*permission.verb, "create" | "deletecollection") && !permission.resource.contains('/');
    (namespace.is_none() || permission.works_under_role_binding(catalog))
        && (rule.resource_names.is_empty() || !is_nameless)
}

/// The worst that granting `permissions` would let an account do, if that is high or worse.
pub fn worst_of(graph: &Graph, identity: &Identity, permissions: &BTreeSet<Permission>) -> Option<Danger> {
    let holder =
        Holder { catalog: &graph.release.catalog, grants: &identity.grants, home: Some(&identity.account.namespace) };
    let scopes = rbac::compact(permissions);
    let dangers = scopes
        .iter()
        .flat_map(|(namespace, rules)| rules.iter().flat_map(|rule| holder.dangers(rule, namespace.as_deref())));
    let is_grave =
        |danger: &Danger| danger.severity >= if danger.risk.rule.is_some() { Severity::Medium } else { Severity::High };
    dangers.filter(is_grave).min_by_key(|danger| std::cmp::Reverse(danger.severity))
}
