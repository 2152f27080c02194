//! From one subject's grants to findings.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use itertools::Itertools;

use super::audience::Audience;
use super::risks::{Danger, Holder};
use super::{CLUSTER_ADMIN, RISKY, SECRET_READ, WILDCARD, asker_of};
use crate::analysis::ReleaseAnalysis;
use crate::checks::{self, Finding, Severity};
use crate::manifest::Location;
use crate::rbac::{Grant, Rule, Subject};
use crate::text;

pub fn findings(analysis: &ReleaseAnalysis, audience: &Audience) -> Vec<Finding> {
    if audience.subject == Subject::Group("system:masters".to_owned()) {
        return shared_identity(audience).into_iter().collect();
    }
    let home = audience.subject.account().map(|account| account.namespace.as_str());
    let holder = Holder::new(&analysis.release.catalog, &audience.held, home);
    // All the rules of a role from outside the chart share one line, the binding's.
    let mut worst: BTreeMap<(String, Location), Finding> = BTreeMap::new();
    for finding in audience.granted.iter().filter_map(|grant| rate(analysis, audience, &holder, grant)) {
        let key = (finding.cause.clone(), finding.location.clone());
        match worst.get_mut(&key) {
            Some(known) if known.severity >= finding.severity && known.rule == finding.rule => {
                known.permissions.extend(finding.permissions)
            }
            Some(known) if known.severity >= finding.severity => {}
            _ => drop(worst.insert(key, finding)),
        }
    }
    let mut findings = worst.into_values().collect_vec();
    let shared = shared_identity(audience).filter(|shared| findings.iter().all(|it| it.severity < shared.severity));
    findings.extend(shared);
    let workloads = if findings.is_empty() { Vec::new() } else { analysis.links().workloads_behind(&audience.subject) };
    for finding in &mut findings {
        finding.account = audience.subject.account().cloned();
        finding.cause += &format!(" {}", audience.subject);
        if finding.severity >= Severity::High && !workloads.is_empty() {
            let names = workloads.iter().map(|id| format!("{} {}", id.kind, id.name));
            finding.message += &format!(" Its token is in {}.", text::short_list(names, 1));
        }
    }
    findings
}

fn reach(grant: &Grant) -> String {
    let scope = grant.namespace().map_or("cluster-wide".to_owned(), |namespace| format!("in {namespace}"));
    match &grant.rule().resource_names[..] {
        [] => scope,
        names => format!("{scope}, for {} only", text::short_list(names, 3)),
    }
}

fn rate(analysis: &ReleaseAnalysis, audience: &Audience, holder: &Holder, grant: &Grant) -> Option<Finding> {
    let (subject, rule, role) = (&audience.subject, grant.rule(), &grant.role.object.id);
    let breadth = audience.breadth().map(|breadth| format!(" Worse, {breadth}.")).unwrap_or_default();
    let new =
        |check: &checks::Check, message: String| check.finding(grant.object(), grant.location(), message + &breadth);
    let owns_cluster = matches!(grant.namespace(), None | Some("kube-system"));
    let outside = (!grant.is_written_in_release() && role.namespace.is_none()).then_some(role.name.as_str());
    if rule.is_everything() || matches!(outside, Some("admin" | "edit")) {
        let (check, what) = match outside {
            Some(name @ ("admin" | "edit")) => {
                (&RISKY, format!("is bound to `{name}`, and so can read every Secret and run any pod"))
            }
            Some(name) => (&CLUSTER_ADMIN, format!("is bound to `{name}`, and so can do anything")),
            None if grant.namespace().is_none() => {
                (&CLUSTER_ADMIN, "has `*` verbs on `*` resources, and so can do anything".into())
            }
            None => (&WILDCARD, "has `*` verbs on `*` resources, `escalate` and `bind` among them,".into()),
        };
        let finding = new(check, format!("{subject} {what} {}.", reach(grant)))
            .about(grant.permissions())
            .advising(CLUSTER_ADMIN.remedy);
        return Some(finding.rated(if owns_cluster { Severity::Critical } else { Severity::High }));
    }
    let rated = |danger: Danger| {
        let asker = subject.account().and_then(|account| asker_of(analysis, account, &danger.permissions));
        let lowered =
            if danger.severity == Severity::Critical { Severity::Medium } else { danger.severity.min(Severity::Low) };
        (if asker.is_some() { lowered } else { danger.severity }, asker, danger)
    };
    let mut dangers = (holder.dangers(rule, grant.namespace()).into_iter().map(rated))
        .sorted_by_key(|(severity, _, danger)| (Reverse(*severity), danger.risk.rule.is_none()));
    let worst = dangers.next();
    let wildcard = |severity: Severity, effect: String| {
        let message = format!("{subject} has {} {}{effect}.", in_words(rule), reach(grant));
        new(&WILDCARD, message).rated(severity.max(Severity::Low)).about(grant.permissions())
    };
    let is_wild = |list: &[String]| list.iter().any(|item| item == "*");
    if (is_wild(&rule.verbs) || is_wild(&rule.resources)) && (rule.urls.is_empty() || grant.is_written_in_release()) {
        return Some(match worst {
            Some((severity, _, danger)) => wildcard(severity, format!(", which lets it {}", danger.risk.lets)),
            None => wildcard(Severity::Low, String::new()),
        });
    }
    let Some((severity, asker, mut danger)) = worst else {
        let effect = ", which takes in the groups that are installed later".to_owned();
        return is_wild(&rule.api_groups).then(|| wildcard(Severity::Low, effect));
    };
    if severity == Severity::Info && asker.is_some() {
        return None;
    }
    let check = danger.risk.rule.as_deref().and_then(checks::by_id).unwrap_or(&RISKY);
    // `escalate` and `bind` are two rows, but one rule id.
    let siblings = dangers.filter(|(_, _, other)| other.risk.rule.is_some() && other.risk.rule == danger.risk.rule);
    danger.permissions.extend(siblings.flat_map(|(_, _, other)| other.permissions).collect_vec());
    let verbs = danger.permissions.iter().map(|permission| &permission.verb).unique().join(", ");
    let resources = text::short_list(danger.permissions.iter().map(|permission| &permission.resource).unique(), 3);
    let needed = asker.map(|asker| format!(" It is dangerous but needed, by {asker}.")).unwrap_or_default();
    let message = if check.id == SECRET_READ.id {
        format!("{subject} can read Secrets {} ({verbs}).{needed}", reach(grant))
    } else {
        format!("{subject} can {verbs} {resources} {}, which lets it {}.{needed}", reach(grant), danger.risk.lets)
    };
    let advice = match asker {
        Some(_) => "Keep it, and let nothing else run as this account.",
        None => danger.risk.instead.as_deref().unwrap_or(check.remedy),
    };
    Some(new(check, message).rated(severity).about(danger.permissions).advising(advice))
}

/// "`*` on pods and secrets", "get and list on `*` of the API group apps".
fn in_words(rule: &Rule) -> String {
    let list = |items: &[String]| text::short_list(items.iter().map(|item| if item == "*" { "`*`" } else { item }), 3);
    let groups = rule.api_groups.iter().map(|group| if group.is_empty() { "\"\"".to_owned() } else { group.clone() });
    let is_vague = rule.resources.iter().chain(&rule.api_groups).any(|item| item == "*");
    let of = if is_vague { format!(" of the API group {}", list(&groups.collect_vec())) } else { String::new() };
    format!("{} on {}{of}", list(&rule.verbs), list(if rule.urls.is_empty() { &rule.resources } else { &rule.urls }))
}

/// Harmless rules still deserve a word when everybody gets them.
fn shared_identity(audience: &Audience) -> Option<Finding> {
    let grant = audience.granted.iter().find(|grant| grant.rule().urls.is_empty())?;
    let (breadth, severity) = match &audience.subject {
        Subject::Group(name) if name == "system:masters" => ("that group bypasses RBAC already", Severity::Low),
        _ if audience.is_anonymous() => (audience.breadth()?, Severity::High),
        _ => (audience.breadth()?, Severity::Low),
    };
    let binding = &grant.binding.object;
    let message = format!("{} grants {} to {}, and {breadth}.", binding.id, grant.role.object.id, audience.subject);
    Some(
        RISKY
            .finding(binding, binding.locate("/subjects"), message)
            .rated(severity)
            .about(grant.permissions())
            .advising("Bind a ServiceAccount of the workload's own."),
    )
}
