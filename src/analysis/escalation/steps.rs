//! The steps that one account's grants let it take.

use std::sync::LazyLock;

use itertools::Itertools;
use serde::Deserialize;

use crate::analysis::Pattern;
use crate::manifest::{Catalog, yaml};
use crate::rbac::{Grant, Grants, Permission};

static KINDS: LazyLock<Vec<Kind>> = LazyLock::new(|| {
    yaml::parse_typed(include_str!("../../../data/escalation-steps.yaml")).expect("the escalation steps are valid")
});

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(super) enum Leads {
    NewPods,
    RunningPods,
    Accounts,
    TokenSecrets,
    OwnRole,
    Node,
    ClusterAdmin,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
struct Kind {
    grant: Pattern,
    #[serde(default)]
    with: Vec<Pattern>,
    leads: Leads,
    which: String,
}

#[derive(Clone, Debug)]
pub struct Step {
    pub grant: Grant,
    /// What the step uses of the grant.
    pub permissions: Vec<Permission>,
    pub(super) leads: Leads,
    /// How far it reaches. None is every namespace.
    pub namespace: Option<String>,
    /// From data/escalation-steps.yaml.
    pub which: &'static str,
}

pub(super) fn all(grants: &Grants, catalog: &Catalog) -> Vec<Step> {
    KINDS.iter().flat_map(|kind| of_kind(kind, grants, catalog)).collect()
}

fn of_kind(kind: &'static Kind, grants: &Grants, catalog: &Catalog) -> Vec<Step> {
    let (mut steps, mut companions) = (Vec::new(), None);
    for grant in grants.iter() {
        let permissions = kind.grant.granted_by(grant.rule(), grant.namespace(), catalog);
        if permissions.is_empty() {
            continue;
        }
        let (mut leads, mut scopes) = (kind.leads, vec![grant.namespace()]);
        for held in
            companions.get_or_insert_with(|| kind.with.iter().map(|p| p.scopes_in(grants, catalog)).collect_vec())
        {
            scopes = scopes.into_iter().flat_map(|scope| held.shared_with(scope)).collect();
        }
        if leads == Leads::OwnRole {
            scopes = editable_scopes(grant, grants);
            leads = if scopes.contains(&None) { Leads::ClusterAdmin } else { Leads::NewPods };
        } else if leads == Leads::ClusterAdmin && grant.namespace().is_some() {
            continue;
        }
        if matches!(leads, Leads::ClusterAdmin | Leads::Node) {
            scopes = scopes.first().map(|_| grant.namespace()).into_iter().collect();
        }
        steps.extend(scopes.into_iter().map(|scope| Step {
            grant: grant.clone(),
            permissions: permissions.clone(),
            namespace: scope.map(str::to_owned),
            which: &kind.which,
            leads,
        }));
    }
    steps
}

/// Where the account holds a role that it may both edit and, by `escalating`, widen.
fn editable_scopes<'a>(escalating: &Grant, grants: &'a Grants) -> Vec<Option<&'a str>> {
    let is_editable = |held: &&Grant| {
        let on_role = |verb| Permission::on(verb, &held.role.object);
        escalating.allows(&on_role("escalate")) && ["update", "patch"].iter().any(|verb| grants.allows(&on_role(verb)))
    };
    let bindings = grants.iter().dedup_by(|a, b| std::sync::Arc::ptr_eq(&a.binding, &b.binding));
    bindings.filter(is_editable).map(Grant::namespace).unique().collect()
}

impl Step {
    /// The names that the grant is pinned to, where those are the names of what the step leads to.
    pub(super) fn pins(&self) -> Vec<&str> {
        let narrowing =
            self.permissions.iter().filter(|p| matches!(p.plural(), "pods" | "serviceaccounts" | "secrets"));
        narrowing.filter_map(|permission| permission.name.as_deref()).unique().collect()
    }
}
