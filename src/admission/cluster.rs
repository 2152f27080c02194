//! The cluster that a release goes into, as far as the input shows it.

use std::cell::OnceCell;
use std::sync::Arc;

use serde_json::Value;

use super::policies::{self, Rule};
use super::scc::{self, Constraint};
use super::{Platform, Pod, Settings};
use crate::manifest::{Object, Release, Workload};
use crate::rbac::Policy;

pub struct Cluster<'a> {
    pub release: &'a Release,
    pub rbac: &'a Policy,
    pub settings: &'a Settings,
    rules: OnceCell<Vec<Rule<'a>>>,
    constraints: OnceCell<Vec<Constraint<'a>>>,
}

impl<'a> Cluster<'a> {
    pub fn new(release: &'a Release, rbac: &'a Policy, settings: &'a Settings) -> Self {
        Self { release, rbac, settings, rules: OnceCell::new(), constraints: OnceCell::new() }
    }

    /// The rules of every admission policy.
    pub fn rules(&self) -> &[Rule<'a>] {
        self.rules.get_or_init(|| policies::rules(self.release))
    }

    /// Every SCC, narrowest first.
    pub fn constraints(&self) -> &[Constraint<'a>] {
        self.constraints.get_or_init(|| scc::constraints(self.release))
    }

    pub fn is_openshift(&self) -> bool {
        let has_scc = || of_kind(self.release, scc::GROUP, scc::KIND).next().is_some();
        self.settings.platform.map_or_else(has_scc, |platform| platform == Platform::Openshift)
    }

    /// A workload's pod as validation sees it: with what its SCC and the mutating policies fill in.
    pub fn mutated<'w>(&self, workload: &'w Workload) -> Pod<'w> {
        let mut pod = Pod::of(workload);
        scc::fill_in(self, &mut pod);
        policies::defaults::fill_in(self, &mut pod);
        pod
    }
}

/// The objects of one kind. The release's replace the cluster's of the same name.
pub(super) fn of_kind<'a>(release: &'a Release, group: &str, kind: &str) -> impl Iterator<Item = &'a Arc<Object>> {
    let in_sorted = move |objects: &'a Vec<Arc<Object>>| {
        let first = objects.partition_point(|object| object.id.kind.as_str() < kind);
        objects[first..].iter().take_while(move |object| object.id.kind == kind)
    };
    let is_current = |object: &Arc<Object>| release.get(&object.id).is_some_and(|last| last.owner == object.owner);
    let all = [&release.objects, &release.cluster].into_iter().flat_map(in_sorted);
    all.filter(move |object| object.resource.group == group && is_current(object))
}

/// The `labels` or `annotations` of a namespace. Applying the release's Namespace keeps those that the cluster's has.
pub(super) fn namespace_metadata(release: &Release, name: &str, field: &str) -> Option<Value> {
    let last = release.find("Namespace", None, name)?;
    let supplied = release.cluster.iter().filter(|object| object.id == last.id);
    let maps = supplied.chain([last]).filter_map(|object| object.body()["metadata"][field].as_object());
    Some(maps.flatten().map(|(key, value)| (key.clone(), value.clone())).collect())
}
