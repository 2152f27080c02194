//! Grants that are dangerous or unused.

use std::collections::BTreeSet;

use itertools::Itertools;

use super::{Wording, brief, escalation, object_names, permissions, rules, source};
use crate::analysis::ReleaseAnalysis;
use crate::finding::detail::Excess;
use crate::finding::risks::Risk;
use crate::finding::{Finding, RuleId, Severity, Subject};
use crate::manifest::Catalog;
use crate::rbac::{self, Grant, Permission, Rule, Sharers};
use crate::text;

pub(super) fn of(detail: &Excess, finding: &Finding, analysis: &ReleaseAnalysis) -> Wording {
    let (subject, id) = (&finding.subject, object_names(finding).0);
    let held = |wording: Wording| {
        let wording = Wording { effect: effect(detail, finding), ..wording };
        with_holders(wording, finding, analysis).and_any(source::use_of(finding, analysis))
    };
    match detail {
        Excess::Everything => held(everything(finding, None)),
        Excess::BuiltInRole(name) => held(everything(finding, Some(name))),
        Excess::Wildcard { grant, risks } => held(wildcard(finding, grant, risks)),
        Excess::Risk(risk) => held(dangerous(finding, risk, &analysis.release.catalog)),
        Excess::SharedIdentity(grant) => {
            let (role, sharers) = (&grant.role.object.id, sharers(subject).unwrap_or_default());
            Wording::new(
                format!("has {}, and {sharers}", brief(role)),
                format!("{id} grants {role} to {subject}, and {sharers}."),
            )
            .advising("Bind a ServiceAccount of the workload's own.")
        }
        Excess::AggregatedRule(risk) => {
            let what = rbac::describe(&finding.permissions).into_iter().take(1).join("").replace(" cluster-wide", "");
            let effect = risk.map_or("write, though it is meant to be read-only", |risk| &risk.lets);
            let role = aggregate_name(subject);
            Wording::new(
                what.clone(),
                format!("{id} adds {what} to `{role}`, which lets everyone who has that role {effect}."),
            )
            .advising("Move the rule to a role that is not aggregated, and bind that where it is needed.")
        }
        Excess::AggregatedRole => Wording::new(
            format!("the rules of {id}"),
            format!("{id} adds its rules to `{}`, so everyone who has that role gains them.", aggregate_name(subject)),
        )
        .advising("Keep it if these are the chart's own kinds."),
        Excess::CloudIdentity(cloud) => Wording::new(
            format!("can {}", cloud.lets),
            format!(
                "{subject} has the annotation {}, so whoever takes its token can {}.",
                cloud.annotation, cloud.lets
            ),
        )
        .advising("Give the cloud role only what the workload needs, and let nothing else run as this account."),
        Excess::Route { moves, end, gain } => {
            escalation::of(finding, moves, end, gain.as_ref(), &analysis.release.catalog)
        }
        Excess::Uncalled => source::uncalled(finding),
        Excess::Unused { grant, unused, wider, enough, variants } => {
            with_narrowing(unneeded(finding, unused, wider, enough, *variants), finding, analysis, grant, enough)
        }
    }
}

fn effect(detail: &Excess, finding: &Finding) -> Option<String> {
    let risk = match detail {
        Excess::BuiltInRole(name) if matches!(&**name, "admin" | "edit") => {
            return Some("can read Secrets and run pods".to_owned());
        }
        Excess::Everything | Excess::BuiltInRole(_) => {
            return Some(format!("can do anything {}", permissions::reach(&finding.permissions)));
        }
        Excess::Wildcard { risks, .. } => risks.first()?,
        Excess::Risk(risk) => risk,
        _ => return None,
    };
    Some(format!("can {}", risk.lets))
}

fn aggregate_name(subject: &Subject) -> &str {
    if let Subject::HoldersOf(role) = subject { role } else { "" }
}

/// Why this subject stands for more callers than its name says, as a clause.
fn sharers(subject: &Subject) -> Option<&'static str> {
    Some(match subject.in_bindings()?.sharers()? {
        Sharers::UnassignedPods => "every pod there that names no account shares it",
        Sharers::NamespacePods => "that is every pod in the namespace",
        Sharers::AllPods => "that is every pod in the cluster",
        Sharers::Authenticated => "that is every user and every pod",
        Sharers::Anyone => "that is anyone who can reach the API server",
        Sharers::Superusers => "that group bypasses RBAC already",
    })
}

fn with_holders(wording: Wording, finding: &Finding, analysis: &ReleaseAnalysis) -> Wording {
    let is_grave = finding.rating() >= Severity::High && finding.needed_by().is_none();
    let subject = finding.subject.in_bindings().filter(|_| is_grave);
    let workloads = subject.map(|subject| analysis.links().workloads_behind(&subject)).unwrap_or_default();
    let names = text::short_list(workloads.into_iter().map(brief), 1);
    wording
        .and_any(sharers(&finding.subject).map(|sharers| format!("Worse, {sharers}.")))
        .and_any((!names.is_empty()).then(|| format!("Its token is in {names}.")))
}

fn everything(finding: &Finding, role: Option<&str>) -> Wording {
    let has_all = "has `*` verbs on `*` resources";
    let what = match role {
        Some(name @ ("admin" | "edit")) => {
            format!("is bound to `{name}`, and so can read every Secret and run any pod")
        }
        Some(name) => format!("is bound to `{name}`, and so can do anything"),
        None if finding.rule == RuleId::ClusterAdmin => format!("{has_all}, and so can do anything"),
        None => format!("{has_all}, `escalate` and `bind` among them,"),
    };
    let reach = permissions::reach(&finding.permissions);
    let label = role.map_or(format!("* on everything {reach}"), |name| format!("the role {name} {reach}"));
    Wording::new(label, format!("{} {what} {reach}.", finding.subject))
        .advising(&rules::text(RuleId::ClusterAdmin).remedy)
}

fn wildcard(finding: &Finding, grant: &Grant, risks: &[&Risk]) -> Wording {
    let rule = grant.rule();
    let effect = match risks.first() {
        Some(worst) => format!(", which lets it {}", worst.lets),
        None if rule.verbs.iter().chain(&rule.resources).any(|item| item == "*") => String::new(),
        None => ", which takes in the groups that are installed later".to_owned(),
    };
    let reach = permissions::reach(&finding.permissions);
    let others = text::short_list(risks.iter().skip(1).map(|risk| &risk.lets), 2);
    let specific = risks.first().and_then(|risk| risk.instead.as_ref());
    Wording::new(
        permissions::pooled(&finding.permissions),
        format!("{} has {} {reach}{effect}.", finding.subject, spelt_out(rule)),
    )
    .and_any((!others.is_empty()).then(|| format!("It can also {others}.")))
    .advising([&rules::text(finding.rule).remedy].into_iter().chain(specific).join(" "))
}

/// "`*` on pods and secrets", "get and list on `*` of the API group apps".
fn spelt_out(rule: &Rule) -> String {
    let list = |items: &[String]| text::short_list(items.iter().map(|item| if item == "*" { "`*`" } else { item }), 3);
    let groups = rule.api_groups.iter().map(|group| if group.is_empty() { "\"\"".to_owned() } else { group.clone() });
    let is_vague = rule.resources.iter().chain(&rule.api_groups).any(|item| item == "*");
    let of = if is_vague { format!(" of the API group {}", list(&groups.collect_vec())) } else { String::new() };
    format!("{} on {}{of}", list(&rule.verbs), list(if rule.urls.is_empty() { &rule.resources } else { &rule.urls }))
}

fn dangerous(finding: &Finding, risk: &Risk, catalog: &Catalog) -> Wording {
    let (subject, granted) = (&finding.subject, &finding.permissions);
    let (verbs, reach) = (permissions::verbs(granted), permissions::reach(granted));
    let headline = if finding.rule == RuleId::SecretRead {
        format!("{subject} can read Secrets {reach} ({verbs}).")
    } else {
        let resources = text::short_list(granted.iter().map(|permission| &permission.resource).unique(), 3);
        format!("{subject} can {verbs} {resources} {reach}, which lets it {}.", risk.lets)
    };
    let wording = Wording::new(permissions::pooled(granted), headline);
    match finding.needed_by() {
        Some(asker) => wording
            .and(format!("It is dangerous but needed, by {asker}."))
            .advising("Keep it, and let nothing else run as this account."),
        None => wording.advising(safer_way(risk, granted, catalog)),
    }
}

/// Offers only the ways that are open: a pin does nothing for a request without a name, nor a Role at cluster scope.
fn safer_way(risk: &Risk, granted: &BTreeSet<Permission>, catalog: &Catalog) -> String {
    let names_one_object = |it: &Permission| {
        it.resource.contains('/') || !matches!(&*it.verb, "list" | "watch" | "create" | "deletecollection")
    };
    let can_pin = granted.iter().all(|it| it.name.is_none() && names_one_object(it));
    let can_confine = granted.iter().any(|it| it.namespace.is_none() && it.works_under_role_binding(catalog));
    let specific = risk.instead.iter().chain(risk.pin.iter().filter(|_| can_pin)).join(" ");
    let confine = "grant it with a Role in each namespace that needs it";
    match (can_confine && !risk.is_own_namespace_enough, can_pin) {
        (true, _) if !specific.is_empty() => format!("{specific} Or {confine}."),
        _ if !specific.is_empty() => specific,
        (true, true) => format!("Remove the rule, pin it with resourceNames, or {confine}."),
        (true, false) => format!("Remove the rule, or {confine}."),
        (false, true) => "Remove the rule, or pin it with resourceNames.".to_owned(),
        (false, false) => "Remove the verbs that the program can do without.".to_owned(),
    }
}

fn can_do(granted: &BTreeSet<Permission>) -> String {
    let plain = |phrase: String| match phrase.strip_prefix("* ") {
        Some(rest) => {
            rest.strip_prefix("*.*").map_or(format!("do anything to {rest}"), |it| format!("do anything{it}"))
        }
        None => phrase,
    };
    permissions::at_most_four(rbac::describe(granted).into_iter().map(plain).collect())
}

fn unneeded(
    finding: &Finding,
    unused: &BTreeSet<Permission>,
    wider: &BTreeSet<Permission>,
    enough: &BTreeSet<Permission>,
    variants: usize,
) -> Wording {
    let granted = rbac::compact(wider).into_values().flatten().collect_vec();
    let used = enough.iter().filter(|used| granted.iter().any(|rule| rule.covers(used))).cloned().collect();
    let too_wide = format!("can {}, but needs only to {}.", can_do(wider), can_do(&used));
    let label = format!("does not need {}", permissions::in_brief(&finding.permissions));
    if unused.is_empty() {
        return Wording::new(label, format!("{} {too_wide}", finding.subject));
    }
    let when = if variants == 1 { "under these values".to_owned() } else { format!("in any of {variants} variants") };
    Wording::new(label, format!("{} can {}, which it does not need {when}.", finding.subject, can_do(unused)))
        .and_any((!wider.is_empty()).then(|| format!("It also {too_wide}")))
}

fn with_narrowing(
    wording: Wording,
    finding: &Finding,
    analysis: &ReleaseAnalysis,
    grant: &Grant,
    enough: &BTreeSet<Permission>,
) -> Wording {
    let suggest =
        format!("`helm-rbac suggest --account {}` prints one", text::shell_word(&finding.subject.to_string()));
    let is_private = finding.account().is_some_and(|account| analysis.is_private(&grant.object().id, account));
    if !grant.is_written_in_release() || !is_private {
        let role = &grant.role.object.id;
        return wording.advising(format!("{role} is not this account's alone, so bind a role of its own: {suggest}."));
    }
    let scopes = rbac::compact(enough);
    let yaml = |rules: &[Rule]| rules.iter().map(Rule::to_yaml).join("");
    match &scopes.iter().collect_vec()[..] {
        [] => wording.advising("Remove the rule."),
        [(namespace, rules)] if namespace.as_deref() == grant.namespace() => {
            wording.advising("Replace the rule with this.").pasting(yaml(rules))
        }
        [(Some(namespace), rules)] => {
            wording.advising(format!("Remove the rule, and add this to a Role in {namespace}.")).pasting(yaml(rules))
        }
        _ => wording.advising(format!("Replace the rule with a role in each namespace: {suggest}.")),
    }
}
