//! Rules that give an account more than it uses in any variant.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use itertools::Itertools;
use rayon::prelude::*;

use super::UNUSED_GRANT;
use super::demand::{Demand, Uptake};
use crate::analysis::{Completeness, Identity, ReleaseAnalysis};
use crate::checks::excess::risks::Holder;
use crate::checks::{Finding, Severity, admission};
use crate::manifest::{Location, ObjectRef};
use crate::rbac::{self, Account, Grant, Grants, Permission, Rule, Subject};
use crate::text;

type AccountInVariant<'a> = (&'a ReleaseAnalysis, &'a Identity);

/// One line of a template, over the variants in which it grants too much.
struct Excess<'a> {
    sighting: AccountInVariant<'a>,
    grant: Grant,
    uptake: Uptake,
    variants: BTreeSet<usize>,
}

pub(super) fn findings(analyses: &[&ReleaseAnalysis]) -> Vec<(usize, Finding)> {
    let mut by_account: BTreeMap<&Account, Vec<(usize, AccountInVariant)>> = BTreeMap::new();
    for (index, analysis) in analyses.iter().enumerate() {
        for (account, identity) in analysis.accounts.iter().filter(|(_, identity)| !identity.usages.is_empty()) {
            by_account.entry(account).or_default().push((index, (analysis, identity)));
        }
    }
    by_account.into_values().collect_vec().par_iter().flat_map_iter(|sightings| of_account(sightings)).collect()
}

fn of_account<'a>(all: &[(usize, AccountInVariant<'a>)]) -> Vec<(usize, Finding)> {
    let (known, unknown): (Vec<&(usize, AccountInVariant)>, Vec<_>) =
        all.iter().partition(|(_, (_, identity))| identity.completeness() == Completeness::Complete);
    if known.is_empty() {
        return Vec::new();
    }
    let demand = Demand::of(&all.iter().map(|(_, sighting)| *sighting).collect_vec());
    // What the account also holds where its needs are not all known may be needed there.
    let doubtful = unknown.iter().flat_map(|(_, (_, identity))| identity.grants.iter());
    let doubtful = Grants(doubtful.unique_by(|grant| (grant.rule(), grant.namespace())).cloned().collect());
    let mut uptakes: HashMap<(Rule, Option<String>), Uptake> = HashMap::new();
    let mut lines: BTreeMap<(ObjectRef, Location), Excess> = BTreeMap::new();
    for &(index, (analysis, identity)) in known {
        let bindings = analysis.policy.bindings_of(&Subject::Account(identity.account.clone())).iter();
        let grants = bindings.flat_map(|binding| analysis.policy.grants_through(binding));
        for grant in grants.filter(|grant| grant.is_from_release() && !admission::is_excess_scc(analysis, grant)) {
            let uptake =
                uptakes.entry((grant.rule().clone(), grant.namespace().map(str::to_owned))).or_insert_with(|| {
                    let mut uptake = demand.uptake(&grant, &analysis.release.catalog);
                    for excess in [&mut uptake.unused, &mut uptake.wider] {
                        let (kept, rest): (BTreeSet<_>, _) =
                            std::mem::take(excess).into_iter().partition(|p| doubtful.covers(p));
                        uptake.enough.extend(kept);
                        *excess = rest;
                    }
                    uptake
                });
            let line = lines.entry((grant.object().id.clone(), grant.location()));
            let excess = line.or_insert_with(|| Excess {
                sighting: (analysis, identity),
                grant,
                uptake: Uptake::default(),
                variants: BTreeSet::new(),
            });
            excess.variants.extend((!uptake.unused.is_empty() || !uptake.wider.is_empty()).then_some(index));
            for (pooled, more) in [
                (&mut excess.uptake.unused, &uptake.unused),
                (&mut excess.uptake.wider, &uptake.wider),
                (&mut excess.uptake.enough, &uptake.enough),
            ] {
                pooled.extend(more.iter().cloned());
            }
        }
    }
    // A holder looks through all of the account's grants, so there is one for each variant and not for each line.
    let mut holders = HashMap::new();
    let in_each_variant = |excess: Excess<'a>| {
        let (analysis, identity) = excess.sighting;
        let holder = || Holder::new(&analysis.release.catalog, &identity.grants, Some(&identity.account.namespace));
        let finding = describe(&excess, holders.entry(std::ptr::from_ref(identity)).or_insert_with(holder), all.len());
        excess.variants.into_iter().map(move |index| (index, finding.clone()))
    };
    lines.into_values().filter(|excess| !excess.variants.is_empty()).flat_map(in_each_variant).collect()
}

fn in_words(permissions: &BTreeSet<Permission>) -> String {
    let spelt_out = |phrase: String| match phrase.strip_prefix("* ") {
        Some(rest) => {
            rest.strip_prefix("*.*").map_or(format!("do anything to {rest}"), |it| format!("do anything{it}"))
        }
        None => phrase,
    };
    let mut phrases = rbac::describe(permissions).into_iter().map(spelt_out).collect_vec();
    if phrases.len() > 4 {
        let rest = phrases.drain(3..).count();
        phrases.push(format!("and {}", text::count(rest, "more rule")));
    }
    phrases.join("; ")
}

fn describe(
    Excess { sighting: (analysis, identity), grant, uptake, .. }: &Excess,
    holder: &Holder,
    variants: usize,
) -> Finding {
    let (account, Uptake { unused, wider, enough }) = (&identity.account, uptake);
    let mut sentences = Vec::new();
    if !unused.is_empty() {
        let when =
            if variants == 1 { "under these values".to_owned() } else { format!("in any of {variants} variants") };
        sentences.push(format!("{account} can {}, which it does not need {when}.", in_words(unused)));
    }
    if !wider.is_empty() {
        let granted = rbac::compact(wider).into_values().flatten().collect_vec();
        let used = enough.iter().filter(|used| granted.iter().any(|rule| rule.covers(used))).cloned().collect();
        let who = if unused.is_empty() { account.to_string() } else { "It also".to_owned() };
        sentences.push(format!("{who} can {}, but needs only to {}.", in_words(wider), in_words(&used)));
    }
    let excess: BTreeSet<Permission> = unused.union(wider).cloned().collect();
    let kept = holder.dangers_in(enough);
    let is_lifted = holder.dangers_in(&excess).iter().any(|danger| {
        danger.severity >= Severity::High
            && !kept.iter().any(|other| other.risk.lets == danger.risk.lets && other.severity >= danger.severity)
    });
    let finding = UNUSED_GRANT.finding(grant.object(), grant.location(), sentences.join(" ")).of(account).about(excess);
    with_fix(finding.rated(if is_lifted { Severity::Medium } else { Severity::Low }), analysis, account, grant, enough)
}

fn with_fix(
    finding: Finding,
    analysis: &ReleaseAnalysis,
    account: &Account,
    grant: &Grant,
    enough: &BTreeSet<Permission>,
) -> Finding {
    let suggest = format!("`helm-rbac suggest --account {}` prints one", text::shell_word(&account.to_string()));
    if !grant.is_written_in_release() || !analysis.is_private(&grant.object().id, account) {
        let role = &grant.role.object.id;
        return finding.advising(format!("{role} is not this account's alone, so bind a role of its own: {suggest}."));
    }
    let scopes = rbac::compact(enough);
    let yaml = |rules: &[Rule]| rules.iter().map(Rule::to_yaml).join("");
    match &scopes.iter().collect_vec()[..] {
        [] => finding.advising("Remove the rule."),
        [(namespace, rules)] if namespace.as_deref() == grant.namespace() => {
            finding.advising("Replace the rule with this.").pasting(yaml(rules))
        }
        [(Some(namespace), rules)] => {
            finding.advising(format!("Remove the rule, and add this to a Role in {namespace}.")).pasting(yaml(rules))
        }
        _ => finding.advising(format!("Replace the rule with a role in each namespace: {suggest}.")),
    }
}
