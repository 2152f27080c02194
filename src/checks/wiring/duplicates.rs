//! Two objects of a release with one name.

use std::cmp::Reverse;
use std::sync::Arc;

use indexmap::IndexMap;
use itertools::Itertools;

use crate::analysis::ReleaseAnalysis;
use crate::checks::{Check, Family, Finding, Run, Severity};
use crate::manifest::{Json, Object};
use crate::rbac::Policy;
use crate::text;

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

pub(super) fn findings(analysis: &ReleaseAnalysis) -> Vec<Finding> {
    let is_named = |object: &&Arc<Object>| object.body().text("/metadata/name").is_some();
    let objects = analysis.release.objects.iter().filter(is_named).filter(|object| !object.is_from_crds_folder());
    let by_id = objects.chunk_by(|object| &object.id);
    let clash = |namesakes: Vec<&Arc<Object>>| {
        let pair = namesakes.into_iter().array_combinations().find(|[first, second]| collide(first, second))?;
        let [one, other] = pair.map(|object| object.chart_folder());
        Some(((one != other).then_some([one, other]).ok_or_else(|| pair[0].id.clone()), describe(pair)))
    };
    // Two charts that collide, as when both hold one subchart, are one cause for all their objects.
    let mut by_cause: IndexMap<_, Vec<Finding>> = IndexMap::new();
    for (cause, finding) in by_id.into_iter().filter_map(|(_, namesakes)| clash(namesakes.collect())) {
        by_cause.entry(cause).or_default().push(finding);
    }
    let worst = |alike: Vec<Finding>| {
        let more = alike.len() - 1;
        let mut finding = alike.into_iter().min_by_key(|finding| Reverse(finding.severity))?;
        if more > 0 {
            finding.message += &format!(" These two charts collide on {}.", text::count(more, "more object"));
        }
        Some(finding)
    };
    by_cause.into_values().filter_map(worst).collect()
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
