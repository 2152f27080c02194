//! The use of a stronger SCC than any pod needs.

use std::collections::BTreeMap;

use indexmap::IndexSet;
use itertools::Itertools;

use crate::admission::scc::{self, Constraint, Power};
use crate::admission::{Cluster, Pod};
use crate::analysis::ReleaseAnalysis;
use crate::finding::detail::SccAdmission;
use crate::finding::{Finding, RuleId, Severity};
use crate::manifest::{Json, Location, Object, Owner, Workload};
use crate::rbac::{self, Account, Grant, Permission, Subject};

/// One line with which the release gives a subject SCCs.
struct Route<'a> {
    object: &'a Object,
    /// None is everywhere.
    namespace: Option<String>,
    given: Vec<&'a Constraint<'a>>,
}

pub fn findings(cluster: &Cluster) -> Vec<Finding> {
    if !cluster.is_openshift() {
        return Vec::new();
    }
    let workloads = cluster.release.workloads().collect_vec();
    let grants = cluster.rbac.bindings().flat_map(|binding| cluster.rbac.grants_through(binding));
    let grants =
        grants.filter(|grant| grant.is_from_release() && grant.rule().reaches(&scc::use_of("", ""))).collect_vec();
    let mut routes: BTreeMap<(Subject, Location), Route> = BTreeMap::new();
    for scc in cluster.constraints() {
        let mut add = |subject: Subject, location, object, namespace: Option<&str>| {
            let route = Route { object, namespace: namespace.map(str::to_owned), given: Vec::new() };
            routes.entry((subject, location)).or_insert(route).given.push(scc);
        };
        for grant in grants.iter().filter(|grant| grant.rule().allows(&scc::use_of(scc.name, ""))) {
            for subject in &grant.binding.subjects {
                add(subject.clone(), grant.location(), grant.object(), grant.namespace());
            }
        }
        if let Some(object) = scc.object.filter(|object| object.owner == Owner::Release) {
            for account in scc.body.texts("/users").filter_map(Account::from_username) {
                add(Subject::Account(account), object.locate("/users"), object, None);
            }
            for group in scc.body.texts("/groups") {
                add(Subject::Group(group.to_owned()), object.locate("/groups"), object, None);
            }
        }
    }
    routes
        .iter()
        .filter_map(|((subject, location), route)| finding(cluster, &workloads, subject, location, route))
        .collect()
}

/// Whether this check reports a grant, which then needs no second finding.
pub fn reports(analysis: &ReleaseAnalysis, grant: &Grant) -> bool {
    let cluster = Cluster::new(&analysis.release, &analysis.policy, &analysis.external.admission);
    grant.rule().api_groups == [scc::GROUP]
        && findings(&cluster).iter().any(|finding| finding.location == grant.location())
}

/// Such an account may hold an SCC for pods that are not in the release.
fn passes_it_on(cluster: &Cluster, account: &Account) -> bool {
    let creations = [Permission::new("create", "", "pods"), Permission::new("create", rbac::GROUP, "rolebindings")];
    cluster.rbac.grants(account).iter().any(|grant| creations.iter().any(|creation| grant.rule().allows(creation)))
}

fn finding(
    cluster: &Cluster,
    workloads: &[Workload],
    subject: &Subject,
    location: &Location,
    route: &Route,
) -> Option<Finding> {
    let is_reached = |workload: &&Workload| {
        Account::of(workload).subjects().contains(subject)
            && route.namespace.as_ref().is_none_or(|name| name == workload.namespace())
    };
    let pods = workloads.iter().filter(is_reached).map(Pod::of).filter(|pod| scc::judges(cluster, pod)).collect_vec();
    if pods.is_empty() || pods.iter().any(|pod| passes_it_on(cluster, &Account::of(pod.workload))) {
        return None;
    }
    let fitting = pods.iter().map(|pod| scc::fitting(cluster, pod)).collect_vec();
    let narrower = |given: &Constraint| -> Option<Vec<&Constraint>> {
        fitting.iter().map(|fitting| fitting.iter().copied().find(|scc| scc.is_narrower_than(given))).collect()
    };
    let excess = route.given.iter().filter_map(|given| Some((*given, narrower(given)?))).collect_vec();
    let (strongest, enough) = excess.last()?;
    let needed: IndexSet<Power> = enough.iter().flat_map(|scc| scc.powers()).collect();
    let surplus = strongest.powers().difference(&needed).cloned().collect_vec();
    let may_need_root = surplus.contains(&Power::Root) && pods.iter().any(scc::leaves_user_to_image);
    let severity = match surplus.first()? {
        Power::Host(_) if !needed.iter().any(|power| matches!(power, Power::Host(_))) => Severity::High,
        Power::Host(_) => Severity::Medium,
        Power::Root if !may_need_root => Severity::Medium,
        _ => Severity::Low,
    };
    let detail = SccAdmission::Excess {
        granted: excess.iter().map(|(scc, _)| scc.name.to_owned()).collect(),
        enough: enough.iter().map(|scc| scc.name.to_owned()).unique().collect(),
        surplus,
        may_need_root,
        is_enough_by_default: needed.is_empty() && enough.iter().all(|scc| scc.name.starts_with("restricted-v")),
        is_own_scc: strongest.object.is_some_and(|object| object.owner == Owner::Release),
    };
    let permissions = excess.iter().map(|(scc, _)| scc::use_of(scc.name, "").within(route.namespace.as_deref()));
    Some(
        Finding::rated(RuleId::SccExcess, severity, location.clone(), detail)
            .on(route.object)
            .of(subject)
            .about(permissions),
    )
}
