//! For each account, the worst that an intruder can make of it.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use itertools::Itertools;
use rayon::prelude::*;

use super::ESCALATION_PATH;
use crate::analysis::ReleaseAnalysis;
use crate::analysis::escalation::{Network, Place, Route, ShortestPaths};
use crate::checks::excess::{asker_of, risks};
use crate::checks::{Finding, Severity};
use crate::rbac::{Account, Subject};

pub struct Path {
    pub account: Account,
    pub end: Place,
    /// The first step, as it continues "can ...".
    pub action: String,
    pub finding: Finding,
}

/// What makes an account worth taking: how grave it is, and what it lets the account do.
type Power = (Reverse<Severity>, &'static str);

/// One finding per account and target, told for the variants in which it is worst.
pub(super) fn findings(analyses: &[&ReleaseAnalysis]) -> Vec<(usize, Finding)> {
    let by_variant: Vec<Vec<Path>> = analyses.par_iter().map(|analysis| all(analysis)).collect();
    let mut by_target: BTreeMap<_, Vec<(usize, Finding)>> = BTreeMap::new();
    for (index, paths) in by_variant.into_iter().enumerate() {
        for path in paths {
            by_target.entry((path.account, path.end)).or_default().push((index, path.finding));
        }
    }
    let worst = |found: Vec<(usize, Finding)>| {
        let worst = found.into_iter().max_set_by_key(|(_, finding)| finding.severity);
        let told = worst[0].1.clone();
        worst.into_iter().map(move |(index, _)| (index, told.clone()))
    };
    by_target.into_values().flat_map(worst).collect()
}

pub fn all(analysis: &ReleaseAnalysis) -> Vec<Path> {
    let accounts = analysis.granted_accounts();
    let mut network = Network::from(analysis, accounts.iter().copied());
    let (to_admin, to_node) = (network.shortest_paths([Place::ClusterAdmin]), network.shortest_paths([Place::Node]));
    let (mut paths, mut modest) = (Vec::new(), Vec::new());
    for account in accounts {
        let to = |shortest_paths, severity| {
            worst(analysis, account, network.routes(account, shortest_paths), severity, &|_| String::new())
        };
        let found = to(&to_admin, Severity::High).or_else(|| to(&to_node, Severity::Medium));
        // Cluster-admin has all that any other target has.
        if found.as_ref().is_none_or(|(path, is_uncertain)| *is_uncertain || path.end != Place::ClusterAdmin) {
            modest.push(account);
        }
        paths.extend(found.map(|(path, _)| path));
    }
    paths.extend(to_stronger_accounts(analysis, &mut network, &modest));
    paths
}

/// Each power with a note of where it holds.
fn powers(analysis: &ReleaseAnalysis, account: &Account) -> BTreeMap<Power, String> {
    let grants = analysis.grants_of(account);
    let holder = risks::Holder::new(&analysis.release.catalog, &grants, Some(&account.namespace));
    let mut powers = BTreeMap::new();
    for grant in grants.iter() {
        let reach = grant.namespace().map_or(" (cluster-wide)".to_owned(), |namespace| format!(" (in {namespace})"));
        let dangers =
            holder.dangers(grant.rule(), grant.namespace()).into_iter().filter(|it| it.severity >= Severity::Medium);
        powers.extend(dangers.map(|danger| ((Reverse(danger.severity), &*danger.risk.lets), reach.clone())));
    }
    let cloud = analysis.release.get(&account.object_ref()).and_then(|object| risks::cloud_identity(object));
    powers.extend(cloud.map(|cloud| ((Reverse(Severity::High), &*cloud.lets), String::new())));
    powers
}

/// There are few powers, so one search for each is cheap where one for each pair of accounts is not.
fn to_stronger_accounts(analysis: &ReleaseAnalysis, network: &mut Network, accounts: &[&Account]) -> Vec<Path> {
    let mut holders: BTreeMap<Power, BTreeMap<Place, String>> = BTreeMap::new();
    for account in if accounts.is_empty() { Vec::new() } else { network.reached_accounts() } {
        for (power, reach) in powers(analysis, &account) {
            holders.entry(power).or_default().insert(Place::Account(account.clone()), reach);
        }
    }
    let goals: Vec<(Power, ShortestPaths)> =
        holders.iter().map(|(power, all)| (*power, network.shortest_paths(all.keys().cloned()))).collect();
    let strongest = |account: &&Account| {
        let own = std::cell::LazyCell::new(|| powers(analysis, account));
        goals.iter().find_map(|(power @ (Reverse(gravity), lets), shortest_paths)| {
            let mut routes = network.routes(account, shortest_paths);
            // A route by way of a node is reported as the route to that node.
            routes.retain(|route| !route.is_uncertain);
            if routes.is_empty() || own.keys().any(|(held, same)| same == lets && held.0 >= *gravity) {
                return None;
            }
            let severity = if *gravity >= Severity::High { Severity::Medium } else { Severity::Low };
            Some(worst(analysis, account, routes, severity, &|end| format!("{lets}{}", holders[power][end]))?.0)
        })
    };
    accounts.iter().filter_map(strongest).collect()
}

/// The shortest of the gravest routes, and whether it is uncertain. `prize` says what a stronger account can do.
fn worst(
    analysis: &ReleaseAnalysis,
    account: &Account,
    routes: Vec<Route>,
    severity: Severity,
    prize: &dyn Fn(&Place) -> String,
) -> Option<(Path, bool)> {
    let subject = Subject::Account(account.clone());
    // What a whole group gets is one cause, which `risky-grant` reports.
    let own = routes.iter().filter(|route| route.first.grant.binding.subjects.contains(&subject));
    let with_asker = own.map(|route| (route, asker_of(analysis, account, &route.first.permissions)));
    let (route, asker) = with_asker.min_by_key(|(route, asker)| (route.is_uncertain, asker.is_some()))?;
    let (catalog, grant) = (&analysis.release.catalog, &route.first.grant);
    let goal = match route.end {
        Place::Account(other) => format!("act as {other}, which can {}", prize(route.end)),
        Place::ClusterAdmin => "become cluster-admin".to_owned(),
        _ => "take over a node".to_owned(),
    };
    let needed = asker.map(|asker| format!(" The first step's grant is needed, by {asker}.")).unwrap_or_default();
    let message = format!("Whoever has {account} can {goal}. {}{needed}", route.tell(catalog));
    let advice = match (route.end, asker) {
        (Place::Node, _) if route.is_uncertain => "Enforce the baseline Pod Security level there, or remove the grant.",
        (Place::Account(_), Some(_)) => "Give the stronger account a namespace of its own.",
        (_, Some(_)) => {
            "Guard this account as you would the target, or move what it acts on to a namespace of its own."
        }
        (_, None) => ESCALATION_PATH.remedy,
    };
    let severity = match severity {
        _ if asker.is_none() && !route.is_uncertain => severity,
        Severity::High => Severity::Medium,
        _ => Severity::Low,
    };
    let finding = ESCALATION_PATH.finding(grant.object(), grant.location(), message).of(account).rated(severity);
    let finding = finding.about(route.first.permissions.clone()).advising(advice).distinct_by(goal);
    let path = Path { account: account.clone(), end: route.end.clone(), action: route.first.action(catalog), finding };
    Some((path, route.is_uncertain))
}
