//! CRDs that the chart ships, and that no account may read.

use std::collections::HashMap;
use std::sync::Arc;

use itertools::{Itertools, iproduct};

use super::{Controller, FACTS};
use crate::analysis::ReleaseAnalysis;
use crate::finding::Finding;
use crate::finding::detail::Sign;
use crate::manifest::{ApiResource, Json, Location, Object};
use crate::rbac::{Grant, Permission};

const READS: [&str; 3] = ["get", "list", "watch"];

/// For each CRD, the controllers of any variant that are given it on purpose, and not by a wildcard for all groups.
pub(super) struct Readers<'a> {
    controllers: Vec<&'a Controller<'a>>,
    by_crd: HashMap<(String, String), Vec<(&'a Controller<'a>, &'a Grant)>>,
}

impl<'a> Readers<'a> {
    pub fn among(controllers: Vec<&'a Controller<'a>>) -> Self {
        Self { controllers, by_crd: HashMap::new() }
    }

    fn of(&mut self, crd: &ApiResource) -> &[(&'a Controller<'a>, &'a Grant)] {
        let names_it = |grant: &&Grant| reads(grant, crd) && grant.rule().api_groups.contains(&crd.group);
        let reader = |controller: &&'a Controller<'a>| Some((*controller, controller.grants().find(names_it)?));
        let key = (crd.group.clone(), crd.plural.clone());
        self.by_crd.entry(key).or_insert_with(|| self.controllers.iter().filter_map(reader).collect())
    }
}

fn reads(grant: &Grant, crd: &ApiResource) -> bool {
    READS.iter().any(|verb| grant.rule().reaches(&Permission::new(verb, &crd.group, &crd.plural)))
}

/// A CRD whose versions are all deprecated or turned off is only there for old objects.
fn is_current(crd: &Object) -> bool {
    let versions = crd.body().items("/spec/versions");
    versions.is_empty() || versions.iter().any(|it| it["served"] != false && it["deprecated"] != true)
}

fn shipped(analysis: &ReleaseAnalysis) -> impl Iterator<Item = &Arc<ApiResource>> {
    let release = &analysis.release;
    let crds = release.objects.iter().filter(|it| it.id.kind == "CustomResourceDefinition" && is_current(it));
    let resources = crds.filter_map(|crd| {
        release.catalog.of_plural(crd.body().text("/spec/group")?, crd.body().text("/spec/names/plural")?)
    });
    resources.filter(|resource| !FACTS.shared_groups.contains(&resource.group))
}

/// An account counts even if it has no pod in the chart, since an operator may start one.
fn unread(analysis: &ReleaseAnalysis) -> Vec<&Arc<ApiResource>> {
    let mut crds = shipped(analysis).collect_vec();
    let of_accounts = analysis.own_bindings().filter(|it| it.subjects.iter().any(|it| it.account().is_some()));
    for binding in of_accounts {
        if crds.is_empty() {
            break;
        }
        let grants = analysis.policy.grants_through(binding);
        crds.retain(|crd| !grants.iter().any(|grant| reads(grant, crd)));
    }
    crds.retain(|crd| !analysis.accounts.values().flat_map(|it| it.grants.iter()).any(|grant| reads(grant, crd)));
    crds
}

pub fn has_unread_crd(analysis: &ReleaseAnalysis) -> bool {
    !unread(analysis).is_empty() && Controller::all_in(analysis).iter().any(|it| it.grants().next().is_some())
}

/// `told` has the findings that may report some of these CRDs already.
pub(super) fn findings(
    analysis: &ReleaseAnalysis,
    controllers: &[Controller],
    readers: &mut Readers,
    told: &[Finding],
) -> Vec<Finding> {
    let is_told = |crd: &ApiResource| {
        told.iter().flat_map(|it| &it.permissions).any(|it| it.api_group == crd.group && it.resource == crd.plural)
    };
    let mut by_account = HashMap::<_, (&Controller, Sign, Location, Vec<Permission>)>::new();
    for crd in unread(analysis).into_iter().filter(|crd| !is_told(crd)) {
        // Where some variant grants it to a pod with other settings, it belongs to a feature that is off here.
        let suspect = match readers.of(crd) {
            [] => by_siblings(analysis, controllers, crd),
            readers => by_other_mode(controllers, readers),
        };
        let Some((controller, sign, grant)) = suspect else { continue };
        let is_confined = controller.grants().all(|grant| grant.namespace().is_some());
        let scopes = match grant.namespace() {
            None if !is_confined => vec![None],
            _ if crd.namespaced => controller.namespaces().into_iter().map(Some).collect(),
            _ => continue,
        };
        let lacked = iproduct!(READS, &scopes)
            .map(|(verb, scope)| Permission::new(verb, &crd.group, &crd.plural).within(scope.as_deref()));
        let key = (&controller.identity.account, matches!(sign, Sign::CrdReadInOtherMode));
        by_account.entry(key).or_insert((controller, sign, grant.location(), Vec::new())).3.extend(lacked);
    }
    let suspects = by_account.into_iter().sorted_by_key(|(key, _)| *key).map(|(_, suspect)| suspect);
    suspects.filter_map(|(controller, sign, location, lacked)| controller.finding(sign, location, lacked)).collect()
}

/// The controller that reconciles the most kinds of the CRD's group.
fn by_siblings<'a>(
    analysis: &ReleaseAnalysis,
    controllers: &'a [Controller<'a>],
    crd: &ApiResource,
) -> Option<(&'a Controller<'a>, Sign, &'a Grant)> {
    let reconciled = |controller: &'a Controller<'a>| {
        let siblings = shipped(analysis).filter(|sibling| sibling.group == crd.group);
        let found = siblings.filter_map(|it| Some((it, controller.reconciles(&it.group, &it.plural)?))).collect_vec();
        (controller, found)
    };
    let (controller, siblings) = controllers.iter().map(reconciled).max_by_key(|(_, found)| found.len())?;
    let (sibling, grant) = siblings.first()?;
    let sign = Sign::UnreadCrd { sibling: sibling.plural.clone() };
    (!controller.settings().mention(&crd.singular)).then_some((controller, sign, *grant))
}

/// An account with no grant at all is the user's to bind.
fn by_other_mode<'a>(
    controllers: &'a [Controller<'a>],
    readers: &[(&Controller, &'a Grant)],
) -> Option<(&'a Controller<'a>, Sign, &'a Grant)> {
    let bound = controllers.iter().filter(|controller| controller.grants().next().is_some());
    let (controller, (_, grant)) = iproduct!(bound, readers).find(|(it, (other, _))| it.is_set_up_like(other))?;
    Some((controller, Sign::CrdReadInOtherMode, *grant))
}
