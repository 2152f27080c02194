//! Resources that an account may use and its Go program never touches.

use std::collections::HashSet;

use itertools::Itertools;

use super::demand::grants_nothing;
use crate::analysis::{Identity, ReleaseAnalysis};
use crate::finding::detail::Excess;
use crate::finding::{Cause, Finding, RequestKind, RuleId, Severity};
use crate::rbac::{Grant, Permission};

/// The verbs of requests. Admission and the escalation check ask for others, which no call shows.
const REQUEST_VERBS: [&str; 9] =
    ["*", "get", "list", "watch", "create", "update", "patch", "delete", "deletecollection"];

pub fn findings(analyses: &[&ReleaseAnalysis]) -> Vec<(usize, Finding)> {
    let in_use = analyses.iter().enumerate().flat_map(|(index, analysis)| {
        analysis.accounts.values().filter(|it| !it.usages.is_empty()).map(move |identity| (index, identity))
    });
    let mut findings = Vec::new();
    for (_, variants) in in_use.into_group_map_by(|(_, it)| &it.account).into_iter().sorted_by_key(|it| it.0) {
        if variants.iter().any(|(_, identity)| identity.gaps_beside_source().next().is_some()) {
            continue;
        }
        let touched: HashSet<&str> =
            variants.iter().flat_map(|(_, it)| it.needs()).map(|it| it.permission.plural()).collect();
        // The other check has the variants in which the needs are complete.
        for (index, identity) in variants.into_iter().filter(|(_, identity)| identity.gaps().next().is_some()) {
            let found = identity.grants.iter().filter_map(|grant| of_grant(analyses[index], identity, grant, &touched));
            findings.extend(found.map(|finding| (index, finding)));
        }
    }
    findings
}

fn of_grant(
    analysis: &ReleaseAnalysis,
    identity: &Identity,
    grant: &Grant,
    touched: &HashSet<&str>,
) -> Option<Finding> {
    // Another holder of the role may need the rule.
    if !grant.is_written_in_release() || !analysis.is_private(&grant.object().id, &identity.account) {
        return None;
    }
    let is_uncalled = |it: &Permission| {
        let is_request = REQUEST_VERBS.contains(&&*it.verb) && !it.is_url && !it.resource.contains('*');
        // A program asks the kubelet for these over plain HTTP.
        let is_for_kubelet = it.resource.starts_with("nodes/") && it.resource != "nodes/status";
        is_request
            && !is_for_kubelet
            && !touched.contains(it.plural())
            && !grants_nothing(it, &analysis.release.catalog)
    };
    let uncalled = grant.permissions().filter(is_uncalled).collect_vec();
    // It is one finding wherever the values put the role.
    let kinds = uncalled.iter().map(|it| RequestKind::of(&it.clone().within(None), None, ""));
    let cause = Cause::Requests(kinds.collect());
    let finding = Finding::rated(RuleId::UnusedGrant, Severity::Low, grant.location(), Excess::Uncalled);
    (!uncalled.is_empty()).then(|| finding.on(grant.object()).of(&identity.account).because(cause).about(uncalled))
}
