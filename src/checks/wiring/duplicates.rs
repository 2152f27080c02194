//! Two objects of a release with one name.

use std::sync::Arc;

use indexmap::IndexMap;
use itertools::Itertools;

use crate::analysis::ReleaseAnalysis;
use crate::finding::{Cause, Finding, RuleId, Severity, detail};
use crate::manifest::{Json, Object};
use crate::rbac::Policy;

pub fn findings(analysis: &ReleaseAnalysis) -> Vec<Finding> {
    let is_named = |object: &&Arc<Object>| object.body().text("/metadata/name").is_some();
    let objects = analysis.release.objects.iter().filter(is_named).filter(|object| !object.is_from_crds_folder());
    let by_id = objects.chunk_by(|object| &object.id);
    let pairs = by_id.into_iter().filter_map(|(_, namesakes)| {
        namesakes.collect_vec().into_iter().array_combinations().find(|[first, second]| collide(first, second))
    });
    // Two charts that collide, as when both hold one subchart, are one cause for all their objects.
    let mut by_cause: IndexMap<_, Vec<[&Arc<Object>; 2]>> = IndexMap::new();
    for pair in pairs {
        let [one, other] = pair.map(|object| object.chart_folder());
        let cause = (one != other).then_some([one, other]).ok_or(&pair[0].id);
        by_cause.entry(cause).or_default().push(pair);
    }
    by_cause.values().map(|pairs| finding(pairs)).collect()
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

fn finding(pairs: &[[&Arc<Object>; 2]]) -> Finding {
    let about_access = pairs.iter().find(|[first, _]| Policy::is_rbac(first) || first.is("", "ServiceAccount"));
    let [first, second] = about_access.unwrap_or(&pairs[0]);
    let severity = if about_access.is_some() { Severity::High } else { Severity::Medium };
    let detail = detail::Wiring::Duplicate { first: first.location(), more: pairs.len() - 1 };
    Finding::rated(RuleId::DuplicateObject, severity, second.location(), detail)
        .on(second)
        .because(Cause::Written(second.id.kind.clone()))
}
