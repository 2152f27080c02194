//! The catalogue of dangerous grants, matched by meaning and rated by reach.

use std::cell::OnceCell;
use std::cmp::Reverse;
use std::collections::BTreeSet;
use std::sync::LazyLock;

use serde::Deserialize;

use super::{RuleId, Severity};
use crate::analysis::{Identity, Pattern, ReleaseAnalysis, Scopes};
use crate::manifest::{Catalog, Object, yaml};
use crate::rbac::{self, Grants, Permission, Rule};

/// The risk ids that are no row of the catalogue: every permission, the built-in `admin` or `edit`, and a rule that has
/// a wildcard or is aggregated but matches no row.
pub const EVERYTHING: &str = "everything";
pub const ADMIN_ROLE: &str = "admin-role";
pub const UNLISTED: &str = "unlisted";

static CATALOGUE: LazyLock<Catalogue> =
    LazyLock::new(|| yaml::parse_typed(include_str!("../../data/risky-grants.yaml")).expect("the catalogue is valid"));

#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
struct Catalogue {
    cloud_identities: Vec<CloudIdentity>,
    grants: Vec<Risk>,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct CloudIdentity {
    pub annotation: String,
    pub lets: String,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub struct Risk {
    pub id: String,
    #[serde(default = "risky_grant")]
    pub rule: RuleId,
    pub lets: String,
    grant: Pattern,
    #[serde(default)]
    with: Vec<Pattern>,
    only_in: Option<String>,
    severity: [Option<Severity>; 4],
    #[serde(default)]
    strong_names: Vec<String>,
    pub instead: Option<String>,
    pub pin: Option<String>,
    #[serde(default)]
    pub is_own_namespace_enough: bool,
}

fn risky_grant() -> RuleId {
    RuleId::RiskyGrant
}

/// One row of the catalogue that a rule matches.
#[derive(Debug)]
pub struct Danger {
    pub risk: &'static Risk,
    pub severity: Severity,
    pub permissions: Vec<Permission>,
}

impl Danger {
    /// Whether to warn of it wherever such a grant is proposed.
    pub fn is_grave(&self) -> bool {
        self.severity >= if self.risk.rule == RuleId::RiskyGrant { Severity::High } else { Severity::Medium }
    }
}

/// Who holds a rule, and what else they hold.
pub struct Holder<'a> {
    catalog: &'a Catalog,
    grants: &'a Grants,
    /// The holder's own namespace, if it is an account.
    home: Option<&'a str>,
    /// For each row, where the holder has each of its companions.
    companions: Vec<OnceCell<Vec<Scopes<'a>>>>,
}

impl<'a> Holder<'a> {
    pub fn new(catalog: &'a Catalog, grants: &'a Grants, home: Option<&'a str>) -> Self {
        Self { catalog, grants, home, companions: CATALOGUE.grants.iter().map(|_| OnceCell::new()).collect() }
    }

    /// Every row that `rule`, granted in `namespace`, matches, in the catalogue's order.
    pub fn dangers(&self, rule: &Rule, namespace: Option<&str>) -> Vec<Danger> {
        let danger = |(risk, companions): (&'static Risk, &OnceCell<Vec<Scopes<'a>>>)| {
            let permissions = risk.grant.granted_by(rule, namespace, self.catalog);
            if permissions.is_empty() || risk.only_in.as_deref().zip(namespace).is_some_and(|(only, it)| only != it) {
                return None;
            }
            let held =
                companions.get_or_init(|| risk.with.iter().map(|it| it.scopes_in(self.grants, self.catalog)).collect());
            let mut scopes = vec![namespace];
            for companion in held {
                scopes = scopes.into_iter().flat_map(|scope| companion.shared_with(scope)).collect();
            }
            let is_pinned = !rule.resource_names.is_empty()
                && !rule.resource_names.iter().any(|name| risk.strong_names.contains(name));
            let column = |scope: Option<&str>| match scope {
                _ if is_pinned => 3,
                None | Some("kube-system") => 0,
                _ if scope == self.home => 2,
                _ => 1,
            };
            Some(Danger { severity: risk.severity[scopes.into_iter().map(column).min()?]?, risk, permissions })
        };
        CATALOGUE.grants.iter().zip(&self.companions).filter_map(danger).collect()
    }

    /// The dangers of a rule, worst first, where each permission counts only under the worst row that it matches.
    pub fn distinct_dangers(&self, rule: &Rule, namespace: Option<&str>) -> Vec<Danger> {
        let mut dangers = self.dangers(rule, namespace);
        dangers.sort_by_key(|danger| (Reverse(danger.severity), danger.risk.rule == RuleId::RiskyGrant));
        let mut counted = BTreeSet::new();
        for danger in &mut dangers {
            danger.permissions.retain(|permission| counted.insert(permission.clone()));
        }
        dangers.retain(|danger| !danger.permissions.is_empty());
        dangers
    }

    pub fn dangers_in(&self, permissions: &BTreeSet<Permission>) -> Vec<Danger> {
        let scopes = rbac::compact(permissions);
        let rules = scopes.iter().flat_map(|(namespace, rules)| rules.iter().map(move |rule| (rule, namespace)));
        rules.flat_map(|(rule, namespace)| self.dangers(rule, namespace.as_deref())).collect()
    }
}

/// The worst that granting `permissions` would let an account do, if that is high or worse.
pub fn worst_of(analysis: &ReleaseAnalysis, identity: &Identity, permissions: &BTreeSet<Permission>) -> Option<Danger> {
    let holder = Holder::new(&analysis.release.catalog, &identity.grants, Some(&identity.account.namespace));
    holder.dangers_in(permissions).into_iter().filter(Danger::is_grave).min_by_key(|danger| Reverse(danger.severity))
}

/// The risk of this id, if it takes a second grant.
pub fn combined(id: &str) -> Option<&'static Risk> {
    CATALOGUE.grants.iter().find(|risk| risk.id == id && !risk.with.is_empty())
}

impl Risk {
    /// The severity at the widest reach.
    pub fn at_worst(&self) -> Option<Severity> {
        self.severity[0]
    }
}

/// The cloud that this ServiceAccount's token is also good for.
pub fn cloud_identity(account: &Object) -> Option<&'static CloudIdentity> {
    CATALOGUE
        .cloud_identities
        .iter()
        .find(|cloud| account.annotation(&cloud.annotation).is_some_and(|it| !it.is_empty()))
}
