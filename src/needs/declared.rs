//! Needs that the user supplies: written out, as a Helm command, or as the application's own role.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::Value;

use super::helm::{self, HelmRun, Revision};
use super::{Derived, Gap, Matching, Need, Purpose, scope};
use crate::error::{Failure, Result};
use crate::limits;
use crate::manifest::{Location, Release, read_manifests};
use crate::rbac::{Account, Permission, Policy, Role, Rule, Subject};
use crate::render::{ValuePath, Values};

/// Permissions that an account needs, written as an RBAC rule with a scope.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub struct DeclaredRule {
    /// The default is the core group.
    #[serde(default)]
    api_groups: Vec<String>,
    #[serde(default)]
    resources: Vec<String>,
    #[serde(default)]
    resource_names: Vec<String>,
    #[serde(default, rename = "nonResourceURLs")]
    non_resource_urls: Vec<String>,
    verbs: Vec<String>,
    /// The default is the account's own namespace.
    namespace: Option<String>,
    /// In every namespace. Cluster-scoped kinds need not say so.
    #[serde(default)]
    cluster_wide: bool,
    /// Only in variants where each of these dotted paths has this value.
    #[serde(default)]
    when: BTreeMap<String, Value>,
    /// Shown in reports, as it continues "needs it ...".
    reason: Option<String>,
}

impl DeclaredRule {
    fn rule(&self) -> Rule {
        Rule {
            api_groups: if self.api_groups.is_empty() { vec![String::new()] } else { self.api_groups.clone() },
            resources: self.resources.clone(),
            resource_names: self.resource_names.clone(),
            urls: self.non_resource_urls.clone(),
            verbs: self.verbs.clone(),
        }
    }

    pub fn is_sound(&self) -> bool {
        (1..=limits::RULE_PERMISSIONS).contains(&self.rule().permission_count())
    }
}

/// All that the user has said of one account.
#[derive(Debug, Default)]
pub struct Declaration {
    /// `NAMESPACE/NAME`, or a name in any namespace.
    pub account: String,
    pub location: Location,
    pub rules: Vec<DeclaredRule>,
    /// The words of each Helm command that the account runs on this release, and Helm's major version.
    pub helm: Vec<(Vec<String>, u8)>,
    pub application_roles: Vec<Arc<Role>>,
    /// Whether the account needs nothing beyond what is known, if the user has said.
    pub complete: Option<bool>,
}

impl Declaration {
    pub fn is_about(&self, account: &Account) -> bool {
        self.account == account.name || self.account.parse().as_ref() == Ok(account)
    }

    /// The roles in a file that the application generates, such as kubebuilder's `role.yaml`.
    pub fn read_roles(path: &Path) -> Result<Vec<Arc<Role>>> {
        let file = Release::new("", "default", &read_manifests(path)?, &[]);
        let policy = Policy::new(&file.objects).within_limits()?;
        if let Some(defect) = policy.defects.first() {
            return Err(Failure::new(
                format!("{}: {}", defect.object.locate(&defect.pointer), defect.problem),
                &defect.fix,
            ));
        }
        let roles: Vec<_> = file.objects.iter().filter_map(|object| policy.role(&object.id).cloned()).collect();
        if roles.is_empty() {
            return Err(Failure::new(
                format!("{} holds no Role or ClusterRole", path.display()),
                "pass the application's role.yaml",
            ));
        }
        Ok(roles)
    }

    pub fn derive(&self, account: &Account, revision: Revision, values: &Values) -> (Derived, Vec<HelmRun>) {
        let mut derived = Derived::default();
        if self.complete == Some(false) {
            derived.gaps.push(Gap::new("the config says that it needs more", self.location.clone()));
        }
        let is_cluster_scoped = |permission: &Permission| permission.is_cluster_scoped(&revision.release.catalog);
        let applies =
            |rule: &&DeclaredRule| rule.when.iter().all(|(path, wanted)| values.get(&ValuePath::parse(path)) == wanted);
        for declared in self.rules.iter().filter(applies) {
            let namespace = declared.namespace.as_deref().unwrap_or(&account.namespace);
            let purpose = declared.reason.as_deref().unwrap_or("according to the config");
            derived.needs.extend(declared.rule().permissions(None).map(|permission| {
                let scope = (!declared.cluster_wide && !is_cluster_scoped(&permission)).then_some(namespace);
                Need::new(permission.within(scope), "the application", purpose, self.location.clone())
            }));
        }
        derived.needs.extend(self.application_needs(account, revision));
        let parse =
            |(words, major): &(Vec<String>, u8)| HelmRun::declared(words, *major, revision.release, &self.location);
        let runs: Vec<HelmRun> = self.helm.iter().filter_map(parse).collect();
        runs.iter().for_each(|run| derived.absorb(helm::needs(run, revision)));
        (derived, runs)
    }

    /// The application's ClusterRole is needed wherever the application watches, and its Role in its own namespace.
    fn application_needs(&self, account: &Account, revision: Revision) -> Vec<Need> {
        if self.application_roles.is_empty() {
            return Vec::new();
        }
        let (release, home) = (revision.release, Some(account.namespace.as_str()));
        let workloads = release.workloads().filter(|workload| Account::of(workload) == *account);
        let watched: Vec<_> = workloads.flat_map(|workload| scope::watch_namespaces(&workload, release)).collect();
        // A chart's single-namespace mode binds the application's ClusterRole in one namespace.
        let bindings = revision.policy.bindings_of(&Subject::Account(account.clone()));
        let is_confined = !bindings.is_empty() && bindings.iter().all(|binding| binding.namespace().is_some());
        let mut needs = Vec::new();
        for role in &self.application_roles {
            let is_role = role.object.id.namespace.is_some();
            let purpose =
                Purpose::OwnRole(format!("according to its own {} {}", role.object.id.kind, role.object.id.name));
            for permission in role.rules.iter().flat_map(|source| source.rule.permissions(None)) {
                let is_cluster_scoped = permission.is_cluster_scoped(&release.catalog);
                // A leader lock lies in the application's own namespace, wherever it watches.
                let is_lock = permission.resource == "leases" && !watched.is_empty();
                let scopes = match () {
                    () if is_cluster_scoped && (is_confined || is_role) => Vec::new(),
                    () if is_cluster_scoped => vec![None],
                    () if is_role || is_lock => vec![home],
                    () if !watched.is_empty() => watched.iter().map(|it| Some(it.name.as_str())).collect(),
                    () => vec![home.filter(|_| is_confined)],
                };
                needs.extend(scopes.into_iter().map(|scope| Need {
                    matching: Matching::Holding,
                    ..Need::new(permission.clone().within(scope), "the application", &purpose, role.object.location())
                }));
            }
        }
        needs
    }
}
