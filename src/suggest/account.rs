//! From one account's needs, over every variant, to the permissions that meet them.

use std::collections::{BTreeSet, HashSet};

use itertools::Itertools;

use super::required::RequiredPermissions;
use crate::analysis::{HookPhase, Identity, ReleaseAnalysis};
use crate::audit::Job;
use crate::error::Result;
use crate::manifest::{Event, ObjectRef, Owner, Release, parse_stream};
use crate::needs::helm::{self, HelmRun, Operation, Revision};
use crate::needs::{Matching, Need, Refusal};
use crate::rbac::{self, Account, Grant, Grants, Permission, Policy};
use crate::survey::Survey;

/// One variant that has the account.
pub struct AccountInVariant<'a> {
    run: usize,
    pub analysis: &'a ReleaseAnalysis,
    pub identity: &'a Identity,
}

pub struct SuggestionRequest<'a> {
    pub survey: &'a Survey,
    pub account: &'a Account,
    pub is_installer: bool,
    escalates: bool,
    pub variants: Vec<AccountInVariant<'a>>,
    /// The chart's roles and bindings that the suggestion takes the place of.
    pub replaced: BTreeSet<ObjectRef>,
    /// Namespaces that the chart creates, so that no Role can be put there beforehand.
    pub unborn: BTreeSet<String>,
}

impl<'a> SuggestionRequest<'a> {
    pub fn new(survey: &'a Survey, account: &'a Account, is_installer: bool, escalates: bool) -> Self {
        let variants = survey
            .real_runs()
            .filter_map(|(run, analysis)| {
                Some(AccountInVariant { run, analysis, identity: analysis.accounts.get(account)? })
            })
            .collect_vec();
        let (mut replaced, mut unborn) = (BTreeSet::new(), BTreeSet::new());
        for AccountInVariant { analysis, identity, .. } in &variants {
            let release = &analysis.release;
            if is_installer {
                let namespaces = release.objects.iter().filter(|object| object.is("", "Namespace"));
                let is_new =
                    |id: &&ObjectRef| id.name != release.namespace && release.cluster.iter().all(|o| o.id != **id);
                unborn.extend(namespaces.map(|object| &object.id).filter(is_new).map(|id| id.name.clone()));
            } else {
                let sources =
                    identity.grants.iter().flat_map(|grant| [&grant.binding.object.id, &grant.role.object.id]);
                replaced.extend(sources.filter(|id| analysis.is_private(id, account)).cloned());
            }
        }
        Self { survey, account, is_installer, escalates, variants, replaced, unborn }
    }

    /// The Helm commands that the account runs on this release.
    pub fn helm_runs(&self) -> impl Iterator<Item = &HelmRun> {
        self.variants.iter().flat_map(AccountInVariant::helm_runs)
    }

    /// The suggested role and binding in one namespace, or at cluster scope.
    pub fn role_and_binding(&self, namespace: Option<&str>, rules: &str) -> String {
        let name = match self.variants.first().map(|variant| &variant.analysis.release) {
            Some(release) if self.is_installer => {
                format!("{}-{}-{}", self.account.name, release.namespace, release.name)
            }
            _ => format!("{}-{}", self.account.namespace, self.account.name),
        };
        rbac::annotated_role_and_binding(&name, namespace, &self.hook_annotations(), rules, self.account)
    }

    /// A hook that runs while the chart's ordinary objects are absent needs roles that are earlier hooks.
    fn hook_annotations(&self) -> Vec<(&str, String)> {
        let workloads = self.variants.iter().flat_map(|variant| variant.identity.workloads());
        let hooks =
            workloads.flat_map(|workload| HookPhase::all_of(&workload.object)).filter_map(|phase| match phase {
                HookPhase::Hook(object, event) => Some((event, object.hook.as_ref()?.weight)),
                _ => None,
            });
        let (mut events, weights): (BTreeSet<Event>, BTreeSet<i64>) = hooks.unzip();
        let is_early = events.contains(&Event::PreInstall) || events.contains(&Event::PostDelete);
        let Some(first) = weights.first().filter(|_| is_early && !self.is_installer) else { return Vec::new() };
        events.extend([Event::PreInstall, Event::PreUpgrade]);
        vec![("helm.sh/hook", events.iter().join(",")), ("helm.sh/hook-weight", first.saturating_sub(1).to_string())]
    }

    pub fn required(&self, job: &Job) -> Result<RequiredPermissions> {
        let mut required = RequiredPermissions::default();
        for variant in &self.variants {
            let mut needs = variant.identity.needs().filter_map(|need| self.adopt(need, variant)).collect_vec();
            // An installer's needs allow for the next revision already.
            if !self.is_installer
                && variant.helm_runs().next().is_some()
                && let Some(next) = job.target.next_revision(&self.survey.runs[variant.run].variant.overlay)?
            {
                let (old, new) = (variant.analysis.revision(), next.revision());
                helm::allow_for_next_revision(&mut needs, variant.helm_runs(), old, new);
            }
            self.grant(needs, variant, &mut required);
        }
        if !self.is_installer {
            self.add_upkeep(&mut required)?;
        }
        required.fold();
        Ok(required)
    }

    /// The need, if the suggestion should meet it. An optional one stays only where the chart names its resource.
    fn adopt(&self, need: &Need, variant: &AccountInVariant) -> Option<Need> {
        if need.is_sent() {
            return Some(need.clone());
        }
        let spells_out = |grant: &Grant| {
            need.is_served_by(grant) && grant.rule().resources.iter().any(|it| need.permission.resource == it)
        };
        let is_kept = !self.is_installer && variant.identity.grants.iter().any(spells_out);
        let Some(object) = need.object.as_ref().filter(|_| need.is_for_later_versions()) else {
            return is_kept.then(|| need.clone());
        };
        let lacks_it = |other: &AccountInVariant| {
            other.helm_runs().next().is_some() && other.analysis.release.get(object).is_none()
        };
        let does = |operation| variant.helm_runs().any(|run| run.operation == operation);
        let is_wanted = is_kept || (self.is_installer && !(does(Operation::Install) && does(Operation::Uninstall)));
        (is_wanted && self.variants.iter().any(lacks_it)).then(|| Need {
            refusal: if self.is_installer { Refusal::Fails } else { Refusal::Tolerated },
            purpose: "when a change of values adds or drops an object".into(),
            ..need.clone()
        })
    }

    fn grant(&self, needs: Vec<Need>, variant: &AccountInVariant, required: &mut RequiredPermissions) {
        let grants = &variant.identity.grants;
        let everybodys = grants.given(|object| object.owner == Owner::Kubernetes);
        let wild_roles: HashSet<_> = (needs.iter())
            .filter(|need| self.escalates && need.is_for_granting() && need.permission.has_wildcard())
            .map(|need| &need.object)
            .collect();
        let is_upkeep_of_old = |need: &Need| {
            need.object.as_ref().is_some_and(|id| self.replaced.contains(id))
                && variant.helm_runs().any(|run| run.asker == need.asker)
        };
        for need in needs.iter().filter(|need| !is_upkeep_of_old(need) && !need.is_met(&everybodys)) {
            let permissions = match need.alternatives.first() {
                Some(instead) if need.is_for_granting() && wild_roles.contains(&need.object) => instead.clone(),
                _ if need.is_for_granting() || self.is_installer => vec![need.permission.clone()],
                _ => as_the_chart_has_it(need, grants),
            };
            for permission in permissions {
                let is_unborn = permission.namespace.as_ref().is_some_and(|name| self.unborn.contains(name));
                // No Role can hold a URL.
                let placed = if is_unborn || permission.is_url { permission.within(None) } else { permission };
                required.add(placed, need, variant.run);
            }
        }
    }

    /// An account that upgrades its own release will have to apply the suggested roles too.
    fn add_upkeep(&self, required: &mut RequiredPermissions) -> Result<()> {
        let empty =
            required.namespaces().iter().map(|namespace| self.role_and_binding(namespace.as_deref(), "")).join("");
        let release = Release::new("", &self.account.namespace, &parse_stream("suggestion", &empty)?, &[]);
        let revision = Revision { release: &release, policy: &Policy::new(&release.objects) };
        for variant in &self.variants {
            let needs = variant.helm_runs().flat_map(|run| helm::needs(run, revision).needs);
            for need in needs.filter(|need| need.object.is_some() && need.refusal != Refusal::Tolerated) {
                required.add(need.permission.clone(), &need, variant.run);
            }
        }
        Ok(())
    }
}

impl AccountInVariant<'_> {
    fn helm_runs(&self) -> impl Iterator<Item = &HelmRun> {
        self.identity.helm_runs().filter(|run| run.is_on_this_release && run.operation != Operation::Read)
    }
}

/// Where we cannot tell which name or which of several ways a program takes, the chart's author could.
fn as_the_chart_has_it(need: &Need, grants: &Grants) -> Vec<Permission> {
    let serving = grants.iter().filter(|grant| need.is_served_by(grant)).collect_vec();
    let held = need.alternatives.iter().find(|instead| instead.iter().all(|permission| grants.covers(permission)));
    let pinned = serving.iter().filter(|grant| !grant.rule().resource_names.is_empty()).collect_vec();
    match held {
        Some(instead) if serving.is_empty() => instead.clone(),
        _ if need.matching == Matching::SomeName && !pinned.is_empty() && pinned.len() == serving.len() => {
            let names = pinned.iter().flat_map(|grant| grant.rule().names());
            names.map(|name| need.permission.clone().named(name)).collect()
        }
        _ => vec![need.permission.clone()],
    }
}
