//! A suggestion as commented YAML.

use std::collections::BTreeMap;

use itertools::Itertools;

use crate::analysis::Completeness;
use crate::finding::{Severity, risks::Holder};
use crate::manifest::{Owner, yaml};
use crate::needs::Purpose;
use crate::needs::helm::Operation;
use crate::rbac::{self, Grants, Permission, Rule};
use crate::report::{AccountEntry, layout};
use crate::suggest::{AccountInVariant, RequiredPermissions, SuggestionRequest, Why};
use crate::text;

const COMMENT_WIDTH: u16 = 100;

pub struct Suggestion {
    pub yaml: String,
    pub warnings: Vec<String>,
}

/// The YAML may be pasted into a template, where Helm would run an action even inside a comment.
fn comment(words: &str) -> String {
    layout::wrap(&words.replace("{{", "{ { "), "# ", "# ", COMMENT_WIDTH)
}

pub fn suggestion(
    request: &SuggestionRequest,
    required: &RequiredPermissions,
    entry: &AccountEntry,
    helm_flags: &str,
) -> Suggestion {
    let warnings = warnings(request, required, entry);
    let paragraphs = introduction(request, required, entry, helm_flags)
        .into_iter()
        .chain(warnings.iter().map(|warning| format!("Warning: {warning}")));
    let mut yaml = paragraphs.map(|paragraph| comment(&paragraph)).join("#\n");
    // Under --create-namespace the namespace may not exist yet, and the Role has to go somewhere.
    let creating = request.helm_runs().find(|run| run.operation == Operation::Install && run.has("--create-namespace"));
    if let Some(name) = creating.and_then(|run| run.namespace.as_deref()) {
        yaml += &format!("---\napiVersion: v1\nkind: Namespace\nmetadata:\n  name: {}\n", yaml::scalar(name));
    }
    for namespace in required.namespaces() {
        yaml += &request.role_and_binding(namespace.as_deref(), &rules(request, required, namespace.as_deref()));
    }
    Suggestion { yaml, warnings }
}

fn introduction(
    request: &SuggestionRequest,
    required: &RequiredPermissions,
    entry: &AccountEntry,
    helm_flags: &str,
) -> Vec<String> {
    let (account, variants) = (request.account, text::count(request.variants.len(), "variant"));
    if let Some(variant) = request.variants.first().filter(|_| request.is_installer) {
        let release = &variant.analysis.release;
        let commands = text::and_list(request.helm_runs().map(|run| &run.asker).unique());
        let versions = text::and_list(request.helm_runs().map(|run| run.major).unique());
        return vec![format!(
            "What {account} needs for {commands} of the release {}/{}, under Helm {versions} with {helm_flags}, \
             over {variants}. Apply it as a cluster admin.",
            release.namespace, release.name
        )];
    }
    let is_complete = entry.needs == Completeness::Complete;
    let opening = match (required.0.is_empty(), is_complete) {
        (true, true) => format!("{account} needs no permission, over {variants}."),
        (true, false) => format!("No need of {account} is known, over {variants}."),
        (false, true) => format!("All that {account} needs, over {variants}."),
        (false, false) => format!("What {account} is known to need, over {variants}."),
    };
    let replaces = (is_complete && !request.replaced.is_empty())
        .then(|| format!("Remove from the chart: {}.", text::and_list(&request.replaced)));
    [opening].into_iter().chain(replaces).collect()
}

fn warnings(request: &SuggestionRequest, required: &RequiredPermissions, entry: &AccountEntry) -> Vec<String> {
    let mut warnings = Vec::new();
    if entry.needs != Completeness::Complete {
        let gaps = entry.gaps.iter().map(|gap| format!("{} ({})", gap.reason, gap.location));
        let why = if entry.gaps.is_empty() { "no workload runs as it".to_owned() } else { text::short_list(gaps, 3) };
        warnings.push(format!(
            "the needs of {} are {}, not complete, so this may be too little: {why}.",
            request.account,
            entry.needs.name()
        ));
    }
    let is_forced = |(permission, why): &(&Permission, &Why)| {
        permission.has_wildcard() && why.purposes.contains_key(&Purpose::GrantRole)
    };
    let forced = rbac::describe(required.0.iter().filter(is_forced).map(|(permission, _)| permission));
    if !forced.is_empty() {
        warnings.push(format!(
            "this holds a wildcard ({}), because a role of the chart has it and nobody may grant what they do not \
             hold. Remove it from the chart, or pass --escalate to get `escalate` and `bind` instead.",
            forced.iter().take(4).join("; ")
        ));
    }
    if !request.unborn.is_empty() {
        warnings.push(format!(
            "the chart creates the namespace {}, so no Role can be there beforehand, and what is needed there is \
             granted cluster-wide. Create the namespace outside the chart to narrow that.",
            text::and_list(&request.unborn)
        ));
    }
    let has_own_namespace = |variant: &AccountInVariant| {
        let release = &variant.analysis.release;
        release.find("Namespace", None, &release.namespace).is_some_and(|object| object.owner == Owner::Release)
    };
    if request.helm_runs().any(|run| run.operation == Operation::Uninstall)
        && request.variants.iter().any(has_own_namespace)
    {
        warnings.push(
            "the chart has the release's own Namespace, so an uninstall deletes the Role there and Helm's records. \
             With --wait it then ends in an error, whoever runs it."
                .to_owned(),
        );
    }
    warnings
}

/// Permissions merge into one rule only if the same variants need them, so that each comment is true.
fn rules(request: &SuggestionRequest, required: &RequiredPermissions, namespace: Option<&str>) -> String {
    let mut groups: BTreeMap<(bool, Option<String>), Vec<&Permission>> = BTreeMap::new();
    for (permission, why) in required.0.iter().filter(|(permission, _)| permission.namespace.as_deref() == namespace) {
        let is_always = why.runs.len() == request.variants.len();
        let when = (!is_always).then(|| request.survey.describe(&why.runs.iter().copied().collect_vec(), None));
        groups.entry((!why.required, when.filter(|when| when != "all"))).or_default().push(permission);
    }
    let mut out = String::new();
    for ((_, when), permissions) in groups {
        for rule in rbac::compact(permissions).into_values().flatten() {
            let mut why = Why::default();
            rule.permissions(namespace).filter_map(|p| required.0.get(&p)).for_each(|one| why.absorb(one));
            let remarks = [reasons(&why)]
                .into_iter()
                .chain(when.as_ref().map(|when| format!("Only when {when}.")))
                .chain(why.guessed.then(|| "The plural is a guess; pass the CRD with --with.".to_owned()))
                .chain(danger(request, &rule, namespace));
            out += &(comment(&remarks.format(" ").to_string()) + &rule.to_yaml());
        }
    }
    out
}

fn reasons(why: &Why) -> String {
    let askers = why.purposes.values().flatten().sorted().dedup().collect_vec();
    let is_all_helm = askers.len() > 1 && askers.iter().all(|asker| asker.starts_with("helm "));
    let askers = if is_all_helm { "Helm".to_owned() } else { text::short_list(askers, 3) };
    let purposes = why.purposes.keys().map(|purpose| match purpose {
        Purpose::GrantRole | Purpose::GrantBinding => "to grant what the chart's roles and bindings do".to_owned(),
        other => other.to_string(),
    });
    let optional = if why.required { "" } else { " Optional." };
    format!("{askers}: {}.{optional}", purposes.unique().take(4).join("; "))
}

fn danger(request: &SuggestionRequest, rule: &Rule, namespace: Option<&str>) -> Option<String> {
    let release = &request.variants.first()?.analysis.release;
    let home = if request.is_installer { &release.namespace } else { &request.account.namespace };
    let none = Grants::default();
    let holder = Holder::new(&release.catalog, &none, Some(home));
    let worst = holder.dangers(rule, namespace).into_iter().min_by_key(|danger| std::cmp::Reverse(danger.severity))?;
    (worst.severity >= Severity::High).then(|| format!("Dangerous: it lets the account {}.", worst.risk.lets))
}
