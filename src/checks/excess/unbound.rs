//! Power that the release gives with no binding: through `view`, `edit` and `admin`, and through cloud identities.

use std::cmp::Reverse;
use std::collections::HashSet;
use std::sync::Arc;

use itertools::Itertools;

use crate::analysis::{Identity, ReleaseAnalysis};
use crate::finding::detail::Excess;
use crate::finding::risks::{self, Danger, Holder, Risk};
use crate::finding::{Cause, Finding, Reach, RuleId, Scope, Severity, Subject};
use crate::manifest::{ObjectRef, Owner, pointer_token};
use crate::rbac::{Grants, Permission, Role, RoleRule};

/// Each takes in those before it.
const USER_ROLES: [&str; 3] = ["view", "edit", "admin"];

pub fn aggregations(analysis: &ReleaseAnalysis) -> Vec<Finding> {
    let (mut findings, mut seen, mut announced) = (Vec::new(), HashSet::new(), HashSet::new());
    for name in USER_ROLES {
        let id = ObjectRef { kind: "ClusterRole".into(), namespace: None, name: name.into() };
        let Some(whole) = analysis.policy.role(&id) else { continue };
        let added =
            whole.rules.iter().filter(|it| it.written_in.owner == Owner::Release && seen.insert(Arc::as_ptr(it)));
        for source in added {
            let (part, mut found) = (&source.written_in, of_rule(analysis, whole, source));
            if found.is_empty() && announced.insert(&part.id) {
                found.push(Finding::rated(RuleId::RiskyGrant, Severity::Info, part.location(), Excess::AggregatedRole));
            }
            findings.extend(found.into_iter().map(|finding| finding.on(part).of(Subject::HoldersOf(name.to_owned()))));
        }
    }
    findings
}

/// A rule counts for what the built-in role did not allow already.
fn of_rule(analysis: &ReleaseAnalysis, whole: &Role, source: &RoleRule) -> Vec<Finding> {
    let (rule, none) = (&source.rule, Grants::default());
    let holder = Holder::new(&analysis.release.catalog, &none, None);
    let is_new = |permission: &Permission| {
        !whole.rules.iter().any(|old| old.written_in.owner == Owner::Kubernetes && old.rule.covers(permission))
    };
    let mut counted = HashSet::new();
    let mut finding = |risk: Option<&'static Risk>, severity, permissions: Vec<Permission>| {
        let added =
            permissions.into_iter().map(|it| it.within(None)).filter(|it| is_new(it) && counted.insert(it.clone()));
        let reach = Reach { scope: Scope::Cluster, is_pinned: !rule.resource_names.is_empty() };
        let id = risk.map_or(RuleId::RiskyGrant, |risk| risk.rule);
        let finding = Finding::rated(id, severity, source.location(), Excess::AggregatedRule(risk))
            .because(Cause::Grant { risk: risk.map_or(risks::UNLISTED, |risk| &risk.id), reach });
        Some(finding.about(added)).filter(|finding| !finding.permissions.is_empty())
    };
    // These roles are mostly bound in one namespace, where a rule on a cluster-scoped kind grants nothing.
    let cluster_wide =
        holder.dangers(rule, None).into_iter().map(|it| Danger { severity: it.severity.min(Severity::Medium), ..it });
    let dangers =
        holder.dangers(rule, Some("")).into_iter().chain(cluster_wide).filter(|it| it.severity > Severity::Info);
    let dangers = dangers.sorted_by_key(|danger| Reverse(danger.severity));
    let mut findings = dangers.filter_map(|it| finding(Some(it.risk), it.severity, it.permissions)).collect_vec();
    if findings.is_empty() && whole.object.id.name == "view" {
        let writes = rule.permissions(None).filter(|it| !matches!(&*it.verb, "get" | "list" | "watch")).collect();
        findings.extend(finding(None, Severity::Medium, writes));
    }
    findings
}

pub fn cloud_identities(analysis: &ReleaseAnalysis) -> Vec<Finding> {
    let finding = |identity: &Identity| {
        let (account, object) = (&identity.account, identity.object.as_ref().filter(|it| it.owner == Owner::Release)?);
        let cloud = risks::cloud_identity(object)?;
        let location = object.locate(&format!("/metadata/annotations/{}", pointer_token(&cloud.annotation)));
        let severity = if account.name == "default" { Severity::Medium } else { Severity::Info };
        let finding = Finding::rated(RuleId::RiskyGrant, severity, location, Excess::CloudIdentity(cloud));
        Some(finding.on(object).of(account).because(Cause::CloudIdentity))
    };
    analysis.accounts.values().filter_map(finding).collect()
}
