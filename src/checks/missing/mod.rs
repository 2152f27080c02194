//! Needs that no grant meets.

mod fix;

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashSet};

use itertools::Itertools;

pub use fix::{caveat, lacks};

use super::{Check, Family, Finding, Run, Severity, wiring};
use crate::analysis::{HookPhase, Identity, ReleaseAnalysis, Usage};
use crate::needs::{Need, Purpose, Refusal};
use crate::rbac::Subject;
use crate::text;

pub const CHECKS: &[Check] = &[PERMISSION, TOKEN];

const PERMISSION: Check = Check {
    id: "missing-permission",
    family: Family::Refusal,
    severity: Severity::High,
    summary: "a workload needs a permission that its ServiceAccount lacks",
    explanation: "The API server would answer a request of this account with a 403. The message says who asks, what \
        for, and whether the refusal fails, hangs or passes in silence. A hook has only the grants that exist when it \
        runs. The finding is `medium` where the resource's plural is a guess, and `info` where the values hand RBAC to \
        the user or the account is bound to a role that is not in the input.",
    remedy: "Add the rule to a role that is bound to the account.",
    run: Run::Variant(|analysis| {
        let missing = analysis.accounts.values().flat_map(|identity| missing_permissions(analysis, identity));
        wiring::findings(analysis, missing.collect())
    }),
};

const TOKEN: Check = Check {
    id: "missing-token",
    family: Family::Refusal,
    severity: Severity::High,
    summary: "a pod calls the API, but has no ServiceAccount token",
    explanation: "`automountServiceAccountToken` is false for the pod or its account, and no volume supplies a token. \
        The pod cannot authenticate, so its grants are of no use.",
    remedy: "Set `automountServiceAccountToken: true` in the pod's spec.",
    run: Run::Variant(|analysis| analysis.accounts.values().flat_map(missing_tokens).collect()),
};

fn missing_tokens(identity: &Identity) -> Vec<Finding> {
    let finding = |usage: &Usage| {
        let workload = usage.workload.as_ref().filter(|_| usage.lacks_token)?;
        let location = workload.object.locate(&workload.spec_pointer("/automountServiceAccountToken"));
        let asker = &usage.needs.iter().find(|need| need.refusal != Refusal::Tolerated)?.asker;
        let message = format!(
            "{} runs {asker}, which calls the API, but no token is mounted, so every call fails.",
            workload.object.id
        );
        Some(TOKEN.finding(&workload.object, location, message).of(&identity.account))
    };
    identity.usages.iter().filter_map(finding).collect()
}

struct Unmet<'a> {
    need: &'a Need,
    usage: &'a Usage,
    phase: HookPhase<'a>,
}

fn missing_permissions(analysis: &ReleaseAnalysis, identity: &Identity) -> Vec<Finding> {
    let mut by_cause: BTreeMap<String, Vec<Unmet>> = BTreeMap::new();
    for usage in &identity.usages {
        for (need, phase) in identity.unmet(usage) {
            by_cause.entry(cause(analysis, identity, usage, need)).or_default().push(Unmet { need, usage, phase });
        }
    }
    let mut findings = Vec::<Finding>::new();
    let found = by_cause
        .into_iter()
        .filter_map(|(cause, unmet)| Some(Finding { cause, ..describe(analysis, identity, &unmet)? }));
    // Several commands that lack the same permissions are repaired by one edit.
    for finding in found.sorted_by_key(|finding| (Reverse(finding.permissions.len()), finding.location.clone())) {
        let is_told = |told: &Finding| {
            (told.severity, &told.fix) == (finding.severity, &finding.fix)
                && told.permissions.is_superset(&finding.permissions)
        };
        if !findings.iter().any(is_told) {
            findings.push(finding);
        }
    }
    findings
}

/// What one edit would repair. Helm's needs come by the dozen, so they go by namespace and kind.
fn cause(analysis: &ReleaseAnalysis, identity: &Identity, usage: &Usage, need: &Need) -> String {
    let permission = &need.permission;
    let is_helm = usage.helm_runs.iter().any(|run| run.asker == need.asker);
    let namespace = permission.namespace.as_deref();
    let bindings = analysis.policy.bindings_of(&Subject::Account(identity.account.clone()));
    let is_stranger_there = namespace.is_some() && bindings.iter().all(|binding| binding.namespace() != namespace);
    if need.is_met(&identity.grants) {
        format!("order {:?}", usage.workload.as_ref().map(|workload| &workload.object.id))
    } else if !is_helm && bindings.is_empty() && (identity.object.is_some() || !analysis.is_built_in(&identity.account))
    {
        "no binding".to_owned()
    } else if !is_helm {
        format!("{} {} {}", need.asker, need.purpose, need.location)
    } else if is_stranger_there && bindings.iter().all(|binding| binding.namespace().is_some() || need.object.is_some())
    {
        format!("helm in {namespace:?}")
    } else if [Purpose::GrantRole, Purpose::GrantBinding].contains(&need.purpose) {
        let role = need.object.as_ref().map(|id| analysis.policy.binding(id).map_or(id, |binding| &binding.role));
        format!("helm granting {role:?}")
    } else if need.purpose == Purpose::Watch {
        format!("helm watching {namespace:?}")
    } else {
        format!("helm on {} {namespace:?}", permission.qualified_resource())
    }
}

fn describe(analysis: &ReleaseAnalysis, identity: &Identity, unmet: &[Unmet]) -> Option<Finding> {
    // The object's own write says most, and a role comes before its binding.
    let rank = |u: &&Unmet<'_>| {
        let purpose = &u.need.purpose;
        (
            Reverse(u.need.refusal),
            *purpose != Purpose::Apply,
            *purpose == Purpose::GrantBinding,
            u.need.asker != "helm upgrade",
            u.need.location.clone(),
        )
    };
    let Unmet { need, usage, phase } = unmet.iter().min_by_key(rank)?;
    let asker = &need.asker;
    let subject = match usage.workload.as_ref().map(|workload| &workload.object.id) {
        Some(id) => format!("In {} {}, {asker}", id.kind, id.name),
        None => asker.strip_prefix("the ").map_or(asker.clone(), |noun| format!("The {noun}")),
    };
    let purposes = unmet.iter().sorted_by_key(rank).filter(|u| u.need.asker == *asker).map(|u| &u.need.purpose);
    let outcome = match need.refusal {
        Refusal::Stalls => "keeps retrying, and hangs or times out",
        Refusal::Silent => "carries on as if the call had worked",
        _ => "fails",
    };
    let purposes = text::and_list(purposes.unique().take(2));
    let own: HashSet<_> = unmet.iter().filter(|u| u.need.asker == *asker).map(|u| &u.need.permission).collect();
    let others =
        unmet.iter().filter(|u| !own.contains(&u.need.permission)).map(|u| &u.need.asker).unique().collect_vec();
    let mut message = if others.is_empty() {
        format!("{subject} needs this {purposes}. When refused, it {outcome}.")
    } else {
        let others = text::short_list(others, 2);
        format!("{subject} needs some of this {purposes}. When refused, it {outcome}. The rest is for {others}.")
    };
    let mut finding = PERMISSION
        .finding_at(need.location.clone(), "")
        .of(&identity.account)
        .about(unmet.iter().map(|u| u.need.permission.clone()));
    finding.object = need.object.clone().or(usage.workload.as_ref().map(|workload| workload.object.id.clone()));
    finding.finish = Some(fix::finish);
    let too_late = identity.grants.iter().filter(|grant| need.is_served_by(grant));
    let absent = too_late
        .flat_map(|grant| [&grant.role.object, &grant.binding.object])
        .filter(|object| !phase.has(object))
        .take(2)
        .collect_vec();
    if let Some(first) = absent.first() {
        message += &format!(" The chart grants it, but {}.", phase.explain_absence(first));
        finding = finding.advising(absent.iter().map(|object| phase.remedy(object)).join(" "));
    }
    if unmet.iter().all(|u| u.need.guessed) {
        message += " The resource's plural and scope are a guess; pass its CRD with --with.";
        finding.severity = Severity::Medium;
    }
    let reaches = |binding: &&std::sync::Arc<crate::rbac::Binding>| {
        let in_scope =
            |u: &Unmet| binding.namespace().is_none() || binding.namespace() == u.need.permission.authorized_in();
        unmet.iter().all(in_scope) && analysis.is_outside_role(&binding.role)
    };
    if let Some(binding) = analysis.policy.bindings_reaching(&identity.account).find(reaches) {
        message += &format!(" {} may grant it, but is not in the input; pass it with --with.", binding.role);
        finding.severity = Severity::Info;
    }
    Some(Finding { message, ..finding })
}
