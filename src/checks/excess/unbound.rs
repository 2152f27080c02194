//! Power that the release gives with no binding: through `view`, `edit` and `admin`, and through cloud identities.

use std::cmp::Reverse;
use std::collections::HashSet;
use std::sync::Arc;

use itertools::Itertools;

use super::RISKY;
use super::risks::{self, Danger, Holder};
use crate::analysis::ReleaseAnalysis;
use crate::checks::{self, Finding, Severity};
use crate::manifest::{ObjectRef, Owner, pointer_token};
use crate::rbac::{self, Grants, Permission, Role, RoleRule};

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
            let part = &source.written_in;
            findings.extend(rate(analysis, whole, source).or_else(|| {
                let message =
                    format!("{} adds its rules to `{name}`, so everyone who has that role gains them.", part.id);
                let finding = RISKY.finding(part, part.location(), message).rated(Severity::Info);
                announced.insert(&part.id).then(|| finding.advising("Keep it if these are the chart's own kinds."))
            }));
        }
    }
    findings
}

/// A rule counts for what the built-in role did not allow already.
fn rate(analysis: &ReleaseAnalysis, whole: &Role, source: &RoleRule) -> Option<Finding> {
    let (name, rule, none) = (&whole.object.id.name, &source.rule, Grants::default());
    let holder = Holder::new(&analysis.release.catalog, &none, None);
    let is_new = |permission: &Permission| {
        !whole.rules.iter().any(|old| old.written_in.owner == Owner::Kubernetes && old.rule.covers(permission))
    };
    // These roles are mostly bound in one namespace, where a rule on a cluster-scoped kind is idle.
    let cluster_wide =
        holder.dangers(rule, None).into_iter().map(|it| Danger { severity: it.severity.min(Severity::Medium), ..it });
    let dangers = holder.dangers(rule, Some("")).into_iter().chain(cluster_wide);
    let worst = dangers.filter(|it| it.permissions.iter().any(is_new)).min_by_key(|it| Reverse(it.severity));
    let writes = rule.permissions(None).filter(|it| !matches!(&*it.verb, "get" | "list" | "watch")).collect_vec();
    let (check, severity, permissions, effect) = match worst.filter(|danger| danger.severity > Severity::Info) {
        Some(Danger { risk, severity, permissions }) => {
            (risk.rule.as_deref().and_then(checks::by_id).unwrap_or(&RISKY), severity, permissions, &*risk.lets)
        }
        None if name == "view" && !writes.is_empty() => {
            (&RISKY, Severity::Medium, writes, "write, though it is meant to be read-only")
        }
        None => return None,
    };
    let permissions = permissions.into_iter().map(|it| it.within(None)).filter(is_new).collect_vec();
    let what = rbac::describe(&permissions).first()?.replace(" cluster-wide", "");
    let part = &source.written_in;
    let message = format!("{} adds {what} to `{name}`, which lets everyone who has that role {effect}.", part.id);
    let finding = check.finding(part, source.location(), message).rated(severity).about(permissions);
    Some(finding.advising("Move the rule to a role that is not aggregated, and bind that where it is needed."))
}

pub fn cloud_identities(analysis: &ReleaseAnalysis) -> impl Iterator<Item = Finding> {
    analysis.accounts.values().filter_map(|identity| {
        let (account, object) = (&identity.account, identity.object.as_ref().filter(|it| it.owner == Owner::Release)?);
        let cloud = risks::cloud_identity(object)?;
        let location = object.locate(&format!("/metadata/annotations/{}", pointer_token(&cloud.annotation)));
        let message = format!(
            "{account} has the annotation {}, so whoever takes its token can {}.",
            cloud.annotation, cloud.lets
        );
        let severity = if account.name == "default" { Severity::Medium } else { Severity::Info };
        let advice = "Give the cloud role only what the workload needs, and let nothing else run as this account.";
        Some(RISKY.finding(object, location, message).of(account).rated(severity).advising(advice))
    })
}
