//! One render, understood: each account with its workloads, its needs and its grants.

pub mod escalation;
mod external_users;
mod hook_phase;
mod installer;
mod links;
mod pattern;
mod permission_set;
mod sharing;
mod supplied;
mod usage;

use std::borrow::Cow;
use std::collections::{BTreeMap, HashMap};
use std::sync::{Arc, OnceLock};

pub use hook_phase::{Absence, HookPhase};
pub use links::{Links, Node};
pub use pattern::{Pattern, Scopes};
pub use permission_set::PermissionSet;
pub use usage::{Completeness, Identity, Usage};

use crate::admission;
use crate::error::{Failure, Result};
use crate::limits;
use crate::manifest::{Json, Object, ObjectRef, Owner, Release};
use crate::needs::helm::Revision;
use crate::needs::{self, Declaration, Derived, Gap, Observations, Profiles};
use crate::rbac::{Account, Binding, Grants, Policy, Subject};
use crate::render::{ValuePath, Values};

/// What is known from outside the render.
#[derive(Debug, Default)]
pub struct ExternalFacts {
    pub profiles: Profiles,
    pub source: Option<needs::go::ChartSource>,
    pub declarations: Vec<Declaration>,
    pub observations: Vec<Arc<Observations>>,
    pub admission: admission::Settings,
    /// Empty for plain manifests.
    pub chart_name: String,
}

#[derive(Debug)]
pub struct ReleaseAnalysis {
    pub release: Release,
    pub policy: Policy,
    pub values: Values,
    pub external: Arc<ExternalFacts>,
    /// Each account that the release creates or runs a pod as, or that the user declares.
    pub accounts: BTreeMap<Account, Identity>,
    links: OnceLock<Links>,
    sole_holders: OnceLock<sharing::SoleHolders>,
    supplied_names: OnceLock<HashMap<String, ValuePath>>,
}

impl ReleaseAnalysis {
    pub fn new(release: Release, values: Values, external: Arc<ExternalFacts>) -> Result<Self> {
        let policy =
            Policy::new(release.all_objects().chain(&admission::scc::bound_roles(&release))).within_limits()?;
        let revision = Revision { release: &release, policy: &policy };
        let mut usages: BTreeMap<Account, Vec<Usage>> = BTreeMap::new();
        for object in release.objects.iter().filter(|object| object.is("", "ServiceAccount")) {
            usages
                .entry(Account::new(object.id.namespace.as_deref().unwrap_or_default(), &object.id.name))
                .or_default();
        }
        let (mut needed, mut granted) = (0, 0);
        for workload in release.workloads() {
            let (mut derived, helm_runs) =
                needs::of_workload(&workload, revision, &external.profiles, external.source.as_ref())?;
            needed += derived.needs.len();
            Failure::past(limits::NEEDS, needed, "needs")?;
            let has_token = usage::mounts_token(&workload, &release);
            if !has_token {
                // What cannot authenticate needs nothing, whatever it is.
                derived.gaps.retain(|gap| !gap.opaque);
            }
            let admission = admission::needs(&workload, &release, &policy, &external.admission);
            let calls_api = derived.needs.iter().any(needs::Need::is_sent);
            derived.needs.extend(admission);
            let account = Account::of(&workload);
            let usage = Usage::new(Some(workload), derived, helm_runs);
            usages.entry(account).or_default().push(Usage { lacks_token: calls_api && !has_token, ..usage });
        }
        for (account, usage) in external_users::usages(&release) {
            if let Some(known) = usages.get_mut(&account).filter(|known| !known.is_empty()) {
                known.push(usage);
            }
        }
        for account in
            external.declarations.iter().filter_map(|declaration| declaration.account.parse::<Account>().ok())
        {
            // An outside account, such as a deploy pipeline's, is in no render.
            if external
                .declarations
                .iter()
                .any(|declaration| declaration.is_about(&account) && !declaration.helm.is_empty())
            {
                usages.entry(account).or_default();
            }
        }
        let identity = |(account, mut usages): (Account, Vec<Usage>)| {
            usages.extend(supplied_usages(&account, revision, &values, &external));
            let declared_complete =
                external.declarations.iter().any(|d| d.complete == Some(true) && d.is_about(&account));
            let object = release.get(&account.object_ref()).cloned();
            let identity = Identity {
                grants: policy.grants(&account),
                account: account.clone(),
                object,
                usages,
                declared_complete,
            };
            granted += identity.grants.iter().map(|grant| grant.rule().permission_count()).sum::<usize>();
            Failure::past(limits::POLICY_PERMISSIONS, granted, "permissions among the accounts")?;
            Ok((account, identity))
        };
        if external.declarations.iter().any(|declaration| !declaration.helm.is_empty()) {
            policy.check_size_for_helm()?;
        }
        let accounts = usages.into_iter().map(identity).collect::<Result<_>>()?;
        Ok(Self {
            release,
            policy,
            values,
            external,
            accounts,
            links: OnceLock::new(),
            sole_holders: OnceLock::new(),
            supplied_names: OnceLock::new(),
        })
    }

    pub fn revision(&self) -> Revision<'_> {
        Revision { release: &self.release, policy: &self.policy }
    }

    /// What any account holds, whether or not the release uses it.
    pub fn grants_of(&self, account: &Account) -> Cow<'_, Grants> {
        self.accounts
            .get(account)
            .map_or_else(|| Cow::Owned(self.policy.grants(account)), |it| Cow::Borrowed(&it.grants))
    }

    pub fn links(&self) -> &Links {
        self.links.get_or_init(|| Links::of(self))
    }

    pub fn runs_helm_on_itself(&self) -> bool {
        self.accounts.values().flat_map(Identity::helm_runs).any(|run| run.is_on_this_release)
    }

    /// The bindings that the release makes.
    pub fn own_bindings(&self) -> impl Iterator<Item = &Arc<Binding>> {
        self.policy.bindings().filter(|binding| binding.object.owner == Owner::Release)
    }

    /// The objects, of the release or the cluster, that create this account.
    pub fn account_objects(&self, account: &Account) -> Vec<&Arc<Object>> {
        let id = account.object_ref();
        let objects = &self.release.objects;
        let own =
            objects[objects.partition_point(|object| object.id < id)..].iter().take_while(|object| object.id == id);
        own.chain(self.release.cluster.iter().filter(|object| object.id == id)).collect()
    }

    /// Whether the account exists without the release's help.
    pub fn is_built_in(&self, account: &Account) -> bool {
        let bindings = self.policy.bindings_of(&Subject::Account(account.clone()));
        account.name == "default" || bindings.iter().any(|binding| binding.object.owner == Owner::Kubernetes)
    }

    /// The value that spells out this name of an account or role, if one does.
    pub fn value_naming(&self, name: &str) -> Option<&ValuePath> {
        let names = self.supplied_names.get_or_init(|| {
            let is_about_rbac = |path: &ValuePath| {
                let path = path.to_string().to_lowercase();
                ["account", "role", "rbac"].iter().any(|word| path.contains(word))
            };
            let leaves = self.values.leaves().into_iter().filter(|(path, _)| is_about_rbac(path));
            leaves
                .flat_map(|(path, value)| {
                    value.all_texts().into_iter().map(move |text| (text.to_owned(), path.clone()))
                })
                .collect()
        });
        names.get(name)
    }

    /// Whether a name looks like one that this release makes up for its own objects.
    pub fn is_own_name(&self, name: &str) -> bool {
        [&self.release.name, &self.external.chart_name].iter().any(|own| !own.is_empty() && name.contains(own.as_str()))
    }

    /// Whether a role that we cannot see is most likely one that the cluster has, rather than a slip.
    pub fn is_outside_role(&self, role: &ObjectRef) -> bool {
        let has_namesake = self
            .release
            .objects
            .iter()
            .any(|object| object.id.name == role.name && matches!(&*object.id.kind, "Role" | "ClusterRole"));
        let is_supplied = self.value_naming(&role.name).is_some() || role.name.starts_with("system:");
        self.policy.role(role).is_none() && !has_namesake && (is_supplied || !self.resembles_own_role(&role.name))
    }

    fn resembles_own_role(&self, name: &str) -> bool {
        let own = self
            .policy
            .roles()
            .filter(|role| role.object.owner == Owner::Release)
            .map(|role| role.object.id.name.as_str());
        let mut extended = own.clone().filter(|own| name.starts_with(own) || own.starts_with(name));
        self.is_own_name(name) || extended.next().is_some() || crate::text::nearest(name, own).is_some()
    }
}

/// What the config and the logs say of an account.
fn supplied_usages(account: &Account, revision: Revision, values: &Values, external: &ExternalFacts) -> Vec<Usage> {
    let declarations = external.declarations.iter().filter(|declaration| declaration.is_about(account));
    let declared = declarations.map(|declaration| declaration.derive(account, revision, values));
    let observed = external.observations.iter().filter_map(|observations| {
        let needs = observations.needs_of(account);
        let gap = Gap::new("a log shows only the calls that were made while it ran", needs.first()?.location.clone());
        Some((Derived { needs, gaps: vec![gap] }, Vec::new()))
    });
    declared.chain(observed).map(|(derived, helm_runs)| Usage::new(None, derived, helm_runs)).collect()
}
