//! Two objects of a release with one name.

use std::sync::Arc;

use itertools::Itertools;

use crate::checks::{Check, Family, Finding, Run, Severity};
use crate::graph::Graph;
use crate::manifest::{Json, Object};
use crate::rbac::Policy;

pub(super) const DUPLICATE: Check = Check {
    id: "duplicate-object",
    family: Family::Refusal,
    severity: Severity::High,
    summary: "the release has two objects of one kind, namespace and name",
    explanation: "Only one of the two can exist, so the install fails or one silently replaces the other, with its \
        rules or subjects. Names often collide once they are cut to 63 characters. The finding is `high` for roles, \
        bindings and accounts, and `medium` for other kinds. A hook may share its name with an ordinary object, or \
        with a hook of other events.",
    remedy: "Rename one of the two, or merge them.",
    run: Run::Elsewhere,
};

pub(super) fn findings(graph: &Graph) -> Vec<Finding> {
    let is_named = |object: &&Arc<Object>| object.body().text("/metadata/name").is_some();
    let objects = graph.release.objects.iter().filter(is_named).filter(|object| !object.is_from_crds_folder());
    let by_id = objects.chunk_by(|object| &object.id);
    let clash = |namesakes: Vec<&Arc<Object>>| {
        namesakes.into_iter().array_combinations().find(|[first, second]| collide(first, second)).map(describe)
    };
    by_id.into_iter().filter_map(|(_, namesakes)| clash(namesakes.collect())).collect()
}

fn collide(first: &Object, second: &Object) -> bool {
    let coincide = match (&first.hook, &second.hook) {
        (None, None) => true,
        (Some(one), Some(other)) => {
            // Helm deletes such a hook's namesake first: a Job has finished by then, and an equal copy loses nothing.
            let is_replaced = one.deleted_before_run && other.deleted_before_run;
            let is_harmless = first.body() == second.body() || matches!(&*first.id.kind, "Job" | "Pod");
            one.events.iter().any(|event| other.events.contains(event)) && !(is_replaced && is_harmless)
        }
        _ => false,
    };
    coincide && first.resource.group == second.resource.group
}

fn describe([first, second]: [&Arc<Object>; 2]) -> Finding {
    let other = match first.location() {
        location if location == second.location() => "by this same template".to_owned(),
        location => format!("here and at {location}"),
    };
    let message = format!(
        "{} is rendered twice, {other}. Helm 3 fails to install that; with Helm 4 one overwrites the other.",
        first.id
    );
    let is_about_access = Policy::is_rbac(first) || first.is("", "ServiceAccount");
    let severity = if is_about_access { Severity::High } else { Severity::Medium };
    DUPLICATE.finding(second, second.location(), message).rated(severity)
}
