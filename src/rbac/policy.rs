//! All roles and bindings of a cluster: Kubernetes' own, the cluster's and the release's.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::sync::{Arc, LazyLock};

use itertools::Itertools;

use super::{Account, Binding, Defect, GROUP, Grant, Grants, Role, RoleRule, Subject, validate};
use crate::limits;
use crate::manifest::{Catalog, Document, Object, ObjectRef, Origin, Owner, selects};

static BOOTSTRAP: LazyLock<Policy> = LazyLock::new(|| {
    let read = |line: &str| {
        let origin = Origin::File { path: "<built in>".into(), lines_before: 0 };
        let document = Document::from_value(serde_json::from_str(line).expect("data/api holds JSON"), origin);
        Object::all_in(&Arc::new(document), &Catalog::default(), "default", Owner::Kubernetes)
    };
    let mut policy = Policy::default();
    include_str!("../../data/api/bootstrap-rbac.jsonl").lines().flat_map(read).for_each(|object| policy.add(&object));
    policy
});

#[derive(Debug, Default)]
pub struct Policy {
    /// Several share a name where a release has a hook and an ordinary twin.
    roles: BTreeMap<ObjectRef, Vec<Arc<Role>>>,
    bindings: BTreeMap<ObjectRef, Vec<Arc<Binding>>>,
    by_subject: HashMap<Subject, Vec<Arc<Binding>>>,
    pub defects: Vec<Defect>,
}

impl Policy {
    /// Kubernetes' own policy with `objects` added. An object that the server rejects grants nothing.
    pub fn new<'a>(objects: impl IntoIterator<Item = &'a Arc<Object>>) -> Self {
        let mut policy =
            Self { roles: BOOTSTRAP.roles.clone(), bindings: BOOTSTRAP.bindings.clone(), ..Self::default() };
        for object in objects.into_iter().filter(|object| Self::is_rbac(object)).sorted_by_key(|object| object.owner) {
            let defects = validate::defects(object);
            // Under a retired API version the rules mean what they always did, and are still worth checking.
            if !defects.iter().any(|defect| defect.rejected && defect.pointer != "/apiVersion") {
                policy.add(object);
            }
            policy.defects.extend(defects);
        }
        policy.aggregate();
        for binding in policy.bindings.values().flatten() {
            for subject in binding.subjects.iter().unique() {
                policy.by_subject.entry(subject.clone()).or_default().push(binding.clone());
            }
        }
        policy
    }

    pub fn is_rbac(object: &Object) -> bool {
        ["Role", "ClusterRole", "RoleBinding", "ClusterRoleBinding"].iter().any(|kind| object.is(GROUP, kind))
    }

    fn add(&mut self, object: &Arc<Object>) {
        if object.id.kind.ends_with("Binding") {
            let same_name = self.bindings.entry(object.id.clone()).or_default();
            same_name.retain(|binding| binding.object.owner == object.owner);
            same_name.push(Arc::new(Binding::read(object)));
        } else {
            let same_name = self.roles.entry(object.id.clone()).or_default();
            same_name.retain(|role| role.object.owner == object.owner);
            same_name.push(Arc::new(Role::read(object)));
        }
    }

    pub(super) fn aggregated_roles(&self) -> impl Iterator<Item = &Arc<Role>> {
        self.roles().filter(|role| !role.selectors().is_empty())
    }

    fn aggregate(&mut self) {
        // Past the limit, `within_limits` refuses the policy.
        let wholes = self.aggregated_roles().take(limits::AGGREGATED_ROLES);
        let parts_of = |whole| self.roles().filter(|part| Self::aggregates(whole, part)).collect_vec();
        let parts: Parts = wholes.map(|whole| (Arc::as_ptr(whole), parts_of(whole))).collect();
        let aggregated = |role: &Arc<Role>| {
            let mut rules = Vec::new();
            gather(role, &parts, &mut HashSet::new(), &mut rules);
            Arc::new(Role { object: role.object.clone(), rules })
        };
        let replaced = (self.roles.iter())
            .filter(|(_, roles)| roles.iter().any(|role| !role.selectors().is_empty()))
            .map(|(id, roles)| (id.clone(), roles.iter().map(aggregated).collect()))
            .collect_vec();
        self.roles.extend(replaced);
    }

    /// Whether the aggregation rule of `whole` selects `part`.
    pub fn aggregates(whole: &Role, part: &Role) -> bool {
        part.object.id.namespace.is_none()
            && part.object.id != whole.object.id
            && whole.selectors().iter().any(|selector| selects(selector, part.object.labels()))
    }

    pub fn roles(&self) -> impl Iterator<Item = &Arc<Role>> + Clone {
        self.roles.values().flatten()
    }

    pub fn role(&self, id: &ObjectRef) -> Option<&Arc<Role>> {
        self.roles.get(id)?.last()
    }

    pub fn bindings(&self) -> impl Iterator<Item = &Arc<Binding>> {
        self.bindings.values().flatten()
    }

    pub fn binding(&self, id: &ObjectRef) -> Option<&Arc<Binding>> {
        self.bindings.get(id)?.last()
    }

    /// The bindings that name this subject itself.
    pub fn bindings_of(&self, subject: &Subject) -> &[Arc<Binding>] {
        self.by_subject.get(subject).map_or(&[], Vec::as_slice)
    }

    /// The bindings that reach an account, by name or through a group.
    pub fn bindings_reaching(&self, account: &Account) -> impl Iterator<Item = &Arc<Binding>> + use<'_> {
        account.subjects().flat_map(|subject| self.bindings_of(&subject)).unique_by(|binding| Arc::as_ptr(binding))
    }

    pub fn grants_through(&self, binding: &Arc<Binding>) -> Vec<Grant> {
        let roles = self.roles.get(&binding.role).into_iter().flatten();
        let rules = roles.flat_map(|role| role.rules.iter().map(move |source| (role.clone(), source.clone())));
        rules.map(|(role, source)| Grant { binding: binding.clone(), role, source }).collect()
    }

    /// Everything that an account holds, with what every account has.
    pub fn grants(&self, account: &Account) -> Grants {
        Grants(self.bindings_reaching(account).flat_map(|binding| self.grants_through(binding)).collect())
    }
}

/// The ClusterRoles that each aggregated role selects.
type Parts<'a> = HashMap<*const Role, Vec<&'a Arc<Role>>>;

/// Adds the rules of the roles that `role` selects. Its inline rules stay only if those have none.
fn gather(role: &Arc<Role>, parts: &Parts, seen: &mut HashSet<*const Role>, rules: &mut Vec<Arc<RoleRule>>) {
    if !seen.insert(Arc::as_ptr(role)) {
        return;
    }
    let selected = parts.get(&Arc::as_ptr(role)).map_or(&[][..], Vec::as_slice);
    if selected.iter().any(|part| !part.rules.is_empty() || !part.selectors().is_empty()) {
        selected.iter().for_each(|part| gather(part, parts, seen, rules));
    } else {
        rules.extend(role.rules.iter().cloned());
    }
}
