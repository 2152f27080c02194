//! Rules that give an account more than it uses in any variant.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use itertools::Itertools;
use rayon::prelude::*;

use super::demand::{Demand, Uptake};
use crate::analysis::{Completeness, Identity, ReleaseAnalysis};
use crate::checks::admission::scc_excess;
use crate::finding::detail::Excess;
use crate::finding::risks::Holder;
use crate::finding::{Cause, Finding, RequestKind, RuleId, Severity};
use crate::manifest::{Location, ObjectRef};
use crate::rbac::{Account, Grant, Grants, Permission, Rule, Subject};

type AccountInVariant<'a> = (&'a ReleaseAnalysis, &'a Identity);

pub fn findings(analyses: &[&ReleaseAnalysis]) -> Vec<(usize, Finding)> {
    let mut by_account: BTreeMap<&Account, Vec<(usize, AccountInVariant)>> = BTreeMap::new();
    for (index, analysis) in analyses.iter().enumerate() {
        for (account, identity) in analysis.accounts.iter().filter(|(_, identity)| !identity.usages.is_empty()) {
            by_account.entry(account).or_default().push((index, (analysis, identity)));
        }
    }
    by_account.into_values().collect_vec().par_iter().flat_map_iter(|variants| of_account(variants)).collect()
}

fn of_account(all: &[(usize, AccountInVariant)]) -> Vec<(usize, Finding)> {
    let (known, unknown): (Vec<&(usize, AccountInVariant)>, Vec<_>) =
        all.iter().partition(|(_, (_, identity))| identity.completeness() == Completeness::Complete);
    if known.is_empty() {
        return Vec::new();
    }
    let demand = Demand::of(&all.iter().map(|(_, variant)| *variant).collect_vec());
    // What the account also holds where its needs are not all known may be needed there.
    let doubtful = unknown.iter().flat_map(|(_, (_, identity))| identity.grants.iter());
    let doubtful = Grants(doubtful.unique_by(|grant| (grant.rule(), grant.namespace())).cloned().collect());
    let mut uptakes: HashMap<(Rule, Option<String>), Uptake> = HashMap::new();
    let mut findings = Vec::new();
    for &(index, (analysis, identity)) in known {
        let mut lines: BTreeMap<(ObjectRef, Location), (Grant, Uptake)> = BTreeMap::new();
        let bindings = analysis.policy.bindings_of(&Subject::Account(identity.account.clone())).iter();
        let grants = bindings.flat_map(|binding| analysis.policy.grants_through(binding));
        for grant in grants.filter(|grant| grant.is_from_release() && !scc_excess::reports(analysis, grant)) {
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
            // The rules of a role from outside the chart share one line, the binding's.
            let (_, of_line) = line.or_insert_with(|| (grant, Uptake::default()));
            of_line.unused.extend(uptake.unused.iter().cloned());
            of_line.wider.extend(uptake.wider.iter().cloned());
            of_line.enough.extend(uptake.enough.iter().cloned());
        }
        let holder = Holder::new(&analysis.release.catalog, &identity.grants, Some(&identity.account.namespace));
        let excess = lines.into_values().filter(|(_, uptake)| !uptake.unused.is_empty() || !uptake.wider.is_empty());
        findings.extend(
            excess.map(|(grant, uptake)| (index, finding((analysis, identity), &holder, grant, uptake, all.len()))),
        );
    }
    findings
}

fn finding(
    (analysis, identity): AccountInVariant,
    holder: &Holder,
    grant: Grant,
    uptake: Uptake,
    variants: usize,
) -> Finding {
    let Uptake { unused, wider, enough } = uptake;
    let excess: BTreeSet<Permission> = unused.union(&wider).cloned().collect();
    let kept = holder.dangers_in(&enough);
    let removes_a_danger = holder.dangers_in(&excess).iter().any(|danger| {
        danger.severity >= Severity::High
            && !kept.iter().any(|other| other.risk.id == danger.risk.id && other.severity >= danger.severity)
    });
    let severity = if removes_a_danger { Severity::Medium } else { Severity::Low };
    let kinds = excess.iter().map(|it| RequestKind::of(it, Some(&identity.account), &analysis.release.namespace));
    let detail = Excess::Unused { grant: grant.clone(), unused, wider, enough, variants };
    Finding::rated(RuleId::UnusedGrant, severity, grant.location(), detail)
        .on(grant.object())
        .of(&identity.account)
        .because(Cause::Requests(kinds.collect()))
        .about(excess)
}
