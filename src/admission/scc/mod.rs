//! OpenShift's SecurityContextConstraints: which a pod fits, which its account may use, and which one wins.

mod constraint;
mod fit;

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::sync::{Arc, LazyLock};

use itertools::Itertools;
use serde::Deserialize;
use serde_json::{Value, json};

pub use constraint::{Constraint, Power, use_of};
pub use fit::Applicant;

use super::cluster::{namespace_metadata, of_kind};
use super::{Cluster, Pod};
use crate::manifest::{Catalog, Document, Json, Object, Origin, Owner, Release, yaml};
use crate::needs::Need;
use crate::rbac::{self, Account, Grants};

pub const GROUP: &str = "security.openshift.io";
pub const KIND: &str = "SecurityContextConstraints";
const RESOURCE: &str = "securitycontextconstraints";
pub const PIN: &str = "openshift.io/required-scc";
const ROLE_PREFIX: &str = "system:openshift:scc:";

#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
struct Facts {
    skipped_namespaces: Vec<String>,
    safe_sysctls_of: u32,
    constraints: BTreeMap<String, Value>,
}

static FACTS: LazyLock<Facts> = LazyLock::new(|| {
    yaml::parse_typed(include_str!("../../../data/admission/openshift.yaml")).expect("the facts are valid")
});

/// OpenShift's groups and kinds, as `.Capabilities.APIVersions` lists them.
pub fn api_versions() -> Vec<String> {
    let catalog = Catalog::default();
    let own = catalog.resources().filter(|resource| resource.group.ends_with(".openshift.io"));
    own.flat_map(|resource| [format!("{}/v1", resource.group), format!("{}/v1/{}", resource.group, resource.kind)])
        .unique()
        .collect()
}

/// The SCCs in the input, and the defaults that they do not replace, narrowest first.
pub(super) fn constraints(release: &Release) -> Vec<Constraint<'_>> {
    let supplied =
        of_kind(release, GROUP, KIND).map(|o| Constraint { name: &o.id.name, body: o.body(), object: Some(o) });
    let defaults = FACTS.constraints.iter().map(|(name, body)| Constraint { name, body, object: None });
    supplied.chain(defaults).unique_by(|scc| scc.name).sorted_by_cached_key(|scc| (scc.score(), scc.name)).collect()
}

/// The ClusterRoles that OpenShift ships for its default SCCs, where a binding refers to one.
pub fn bound_roles(release: &Release) -> Vec<Arc<Object>> {
    let bindings =
        ["RoleBinding", "ClusterRoleBinding"].into_iter().flat_map(|kind| of_kind(release, rbac::GROUP, kind));
    let names = bindings.filter_map(|binding| binding.body()["roleRef"]["name"].as_str()?.strip_prefix(ROLE_PREFIX));
    let role = |name: &str| {
        let body = json!({
            "apiVersion": format!("{}/v1", rbac::GROUP),
            "kind": "ClusterRole",
            "metadata": {"name": format!("{ROLE_PREFIX}{name}")},
            "rules": [{"apiGroups": [GROUP], "resources": [RESOURCE], "resourceNames": [name], "verbs": ["use"]}],
        });
        let document = Document::from_value(body, Origin::File { path: "<built in>".into(), lines_before: 0 });
        Object::all_in(&Arc::new(document), &release.catalog, "default", Owner::Kubernetes)
    };
    names.filter(|name| FACTS.constraints.contains_key(*name)).unique().flat_map(role).collect()
}

pub fn skips_namespace(release: &Release, namespace: &str) -> bool {
    let labels = namespace_metadata(release, namespace, "labels").unwrap_or_default();
    FACTS.skipped_namespaces.iter().any(|skipped| skipped == namespace)
        || matches!(labels["openshift.io/run-level"].as_str(), Some("0" | "1"))
}

/// Whether SCC admission looks at this pod.
pub fn judges(cluster: &Cluster, pod: &Pod) -> bool {
    cluster.is_openshift() && pod.os() != Some("windows") && !skips_namespace(cluster.release, pod.workload.namespace())
}

/// The SCC that a pod insists on.
pub fn pin<'p>(pod: &'p Pod) -> Option<&'p str> {
    pod.annotation(PIN).filter(|name| !name.is_empty())
}

/// The SCCs that a pod fits and does not rule out, narrowest first.
pub fn fitting<'c>(cluster: &'c Cluster, pod: &Pod) -> Vec<&'c Constraint<'c>> {
    let applicant = Applicant::new(cluster.release, pod);
    let candidates = cluster.constraints().iter().filter(|scc| pin(pod).is_none_or(|name| name == scc.name));
    candidates.filter(|scc| applicant.fits(scc)).collect()
}

/// The SCC under which the pod runs.
pub fn selected<'c>(cluster: &'c Cluster, pod: &Pod) -> Option<&'c Constraint<'c>> {
    let account = Account::of(pod.workload);
    let grants = cluster.rbac.grants(&account);
    fitting(cluster, pod)
        .into_iter()
        .filter(|scc| scc.is_usable_by(&account, &grants))
        .min_by_key(|scc| Reverse(scc.priority()))
}

/// The SCCs that an account is granted by name, and that are not in the input.
pub fn unseen<'g>(cluster: &Cluster, pod: &Pod, grants: &'g Grants) -> Vec<&'g str> {
    let namespace = pod.workload.namespace();
    let reaching = grants.iter().filter(|grant| grant.allows_some_name(&use_of("", namespace)));
    let names = reaching.flat_map(|grant| &grant.rule().resource_names).map(String::as_str);
    let is_unseen = |name: &&str| cluster.constraints().iter().all(|scc| scc.name != *name);
    names.filter(is_unseen).filter(|name| pin(pod).is_none_or(|pin| pin == *name)).unique().collect()
}

/// Whether some container runs as the user that its image names, which may be root.
pub fn leaves_user_to_image(pod: &Pod) -> bool {
    const USER: &str = "/securityContext/runAsUser";
    const NON_ROOT: &str = "/securityContext/runAsNonRoot";
    pod.deciding(USER)
        .zip(pod.deciding(NON_ROOT))
        .any(|(a, b)| a.get(USER).is_none() && b.body.flag(NON_ROOT) != Some(true))
}

/// Sets what the pod's SCC defaults, as far as Pod Security reads it.
pub(super) fn fill_in(cluster: &Cluster, pod: &mut Pod) {
    let Some(scc) = judges(cluster, pod).then(|| selected(cluster, pod)).flatten() else { return };
    let is_non_root = scc.strategy("runAsUser") == "MustRunAsNonRoot";
    let assigned = Applicant::new(cluster.release, pod).assigned_user(scc);
    let mut settings = Vec::new();
    for container in pod.containers() {
        let get = |field: &str| container.get(field).or(pod.spec().get(field)).cloned();
        let user = get("/securityContext/runAsUser").and_then(|id| id.as_i64()).or(assigned);
        let defaults = [
            ("/securityContext/runAsNonRoot", user.map_or(is_non_root, |id| id > 0), json!(true)),
            (
                "/securityContext/allowPrivilegeEscalation",
                !scc.allows_escalation() || scc.body["defaultAllowPrivilegeEscalation"] == false,
                json!(false),
            ),
            (
                "/securityContext/seccompProfile",
                scc.body.texts("/seccompProfiles").find(|p| *p != "*") == Some("runtime/default"),
                json!({"type": "RuntimeDefault"}),
            ),
        ];
        let open = defaults.into_iter().filter(|(field, applies, _)| *applies && get(field).is_none());
        let dropped = scc
            .lists("requiredDropCapabilities", "ALL")
            .then(|| ("/securityContext/capabilities/drop", true, json!(["ALL"])));
        settings.extend(open.chain(dropped).map(|(field, _, value)| (container.pointer.clone(), field, value)));
    }
    settings.into_iter().for_each(|(part, field, value)| pod.set(&part, field, value));
}

/// `use` of an SCC. A refusal is `scc-denied`'s to report, so a need that no grant meets is a tolerated one.
pub(super) fn needs(cluster: &Cluster, pod: &Pod) -> Vec<Need> {
    let account = Account::of(pod.workload);
    let grants = cluster.rbac.grants(&account);
    let is_granted_any = grants.iter().any(|grant| grant.rule().api_groups.iter().any(|group| group == GROUP));
    let is_judged = judges(cluster, pod);
    if !(is_judged || is_granted_any) || pod.os() == Some("windows") {
        return Vec::new();
    }
    let permission = |name: &str| use_of(name, &account.namespace);
    let need = |name: &str, purpose: &str| {
        Need::new(permission(name), "SCC admission", purpose, pod.locate("/spec/containers"))
    };
    let fitting = fitting(cluster, pod);
    let granted = fitting.iter().filter(|scc| grants.allows(&permission(scc.name))).collect_vec();
    if fitting.iter().any(|scc| scc.names(&account)) {
        let keeps_user = |scc: &&Constraint| {
            scc.powers().contains(&Power::Root) && leaves_user_to_image(pod) && !scc.names(&account)
        };
        let winner = selected(cluster, pod).filter(keeps_user);
        return winner.map(|scc| need(scc.name, "to run the image as its own user").tolerated()).into_iter().collect();
    }
    let Some(held) = granted.first() else {
        let unseen = unseen(cluster, pod, &grants);
        let narrowest = fitting.first().map(|scc| scc.name).filter(|_| unseen.is_empty());
        return unseen.into_iter().chain(narrowest).map(|name| need(name, "to admit the pod").tolerated()).collect();
    };
    // An SCC that the chart brings along is the one to keep; a default one can give way to a narrower.
    let enough = fitting.iter().find(|scc| held.object.is_none() && scc.is_narrower_than(held)).unwrap_or(held);
    let others = granted.iter().filter(|scc| scc.name != enough.name);
    let need = Need {
        alternatives: others.map(|scc| vec![permission(scc.name)]).collect(),
        ..need(enough.name, "to admit the pod")
    };
    vec![if is_judged { need } else { need.tolerated() }]
}
