//! For each account, the worst that an intruder can make of it.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use crate::analysis::ReleaseAnalysis;
use crate::analysis::escalation::{Network, Place, Route, ShortestPaths};
use crate::checks::excess::asker_of;
use crate::finding::detail::{Excess, Power};
use crate::finding::{Cause, Finding, Goal, Mitigation, RuleId, Severity, risks};
use crate::rbac::{Account, Subject};

/// How grave a power is, and the id of its risk or the annotation of its cloud.
type PowerKey = (Reverse<Severity>, &'static str);

pub fn findings(analysis: &ReleaseAnalysis) -> Vec<Finding> {
    let accounts = analysis.granted_accounts();
    let mut network = Network::from(analysis, accounts.iter().copied());
    let (to_admin, to_node) = (network.shortest_paths([Place::ClusterAdmin]), network.shortest_paths([Place::Node]));
    let (mut findings, mut short_of_admin) = (Vec::new(), Vec::new());
    for account in accounts {
        let to = |paths, severity| best(analysis, account, network.routes(account, paths), severity, &|_| None);
        let found = to(&to_admin, Severity::High).or_else(|| to(&to_node, Severity::Medium));
        // Cluster-admin has all that any other target has.
        let is_sure_admin = |finding: &Finding| {
            finding.cause == Cause::Route(Goal::ClusterAdmin)
                && !finding.mitigations.contains(&Mitigation::UncertainRoute)
        };
        if !found.as_ref().is_some_and(is_sure_admin) {
            short_of_admin.push(account);
        }
        findings.extend(found);
    }
    findings.extend(to_stronger_accounts(analysis, &mut network, &short_of_admin));
    findings
}

fn powers(analysis: &ReleaseAnalysis, account: &Account) -> BTreeMap<PowerKey, Power> {
    let grants = analysis.grants_of(account);
    let holder = risks::Holder::new(&analysis.release.catalog, &grants, Some(&account.namespace));
    let mut powers = BTreeMap::new();
    for grant in grants.iter() {
        for danger in
            holder.dangers(grant.rule(), grant.namespace()).into_iter().filter(|it| it.severity >= Severity::Medium)
        {
            let power = Power::Risk(danger.risk, grant.namespace().map(str::to_owned));
            powers.insert((Reverse(danger.severity), &*danger.risk.id), power);
        }
    }
    let cloud = analysis.release.get(&account.object_ref()).and_then(|object| risks::cloud_identity(object));
    powers.extend(cloud.map(|cloud| ((Reverse(Severity::High), &*cloud.annotation), Power::Cloud(cloud))));
    powers
}

/// There are few powers, so one search for each is cheap where one for each pair of accounts is not.
fn to_stronger_accounts(analysis: &ReleaseAnalysis, network: &mut Network, accounts: &[&Account]) -> Vec<Finding> {
    let mut holders: BTreeMap<PowerKey, BTreeMap<Place, Power>> = BTreeMap::new();
    for account in if accounts.is_empty() { Vec::new() } else { network.reached_accounts() } {
        for (key, power) in powers(analysis, &account) {
            holders.entry(key).or_default().insert(Place::Account(account.clone()), power);
        }
    }
    let goals: Vec<(PowerKey, ShortestPaths)> =
        holders.iter().map(|(key, all)| (*key, network.shortest_paths(all.keys().cloned()))).collect();
    let strongest = |account: &&Account| {
        let own = std::cell::LazyCell::new(|| powers(analysis, account));
        goals.iter().find_map(|(key @ (Reverse(gravity), id), paths)| {
            let mut routes = network.routes(account, paths);
            // A route by way of a node is reported as the route to that node.
            routes.retain(|route| !route.is_uncertain);
            if routes.is_empty() || own.keys().any(|(held, same)| same == id && held.0 >= *gravity) {
                return None;
            }
            let severity = if *gravity >= Severity::High { Severity::Medium } else { Severity::Low };
            best(analysis, account, routes, severity, &|end| holders[key].get(end).cloned())
        })
    };
    accounts.iter().filter_map(strongest).collect()
}

/// The shortest of the gravest routes. `gain` says what the stronger account at its end can do.
fn best(
    analysis: &ReleaseAnalysis,
    account: &Account,
    routes: Vec<Route>,
    severity: Severity,
    gain: &dyn Fn(&Place) -> Option<Power>,
) -> Option<Finding> {
    let subject = Subject::Account(account.clone());
    // What a whole group gets is one cause, which `risky-grant` reports.
    let own = routes.iter().filter(|route| route.first.grant.binding.subjects.contains(&subject));
    let with_asker =
        own.map(|route| (route, asker_of(analysis, account, &route.first.permissions, &route.first.permissions)));
    let (route, asker) = with_asker.min_by_key(|(route, asker)| (route.is_uncertain, asker.is_some()))?;
    let goal = match route.end {
        Place::Account(_) => Goal::StrongerAccount,
        Place::ClusterAdmin => Goal::ClusterAdmin,
        _ => Goal::Node,
    };
    let detail = Excess::Route { moves: route.moves(), end: route.end.clone(), gain: gain(route.end) };
    let finding = Finding::rated(RuleId::EscalationPath, severity, route.first.grant.location(), detail)
        .on(route.first.grant.object())
        .of(account)
        .because(Cause::Route(goal))
        .about(route.first.permissions.clone())
        .mitigated_by(route.is_uncertain.then_some(Mitigation::UncertainRoute));
    Some(finding.mitigated_by(asker.map(|asker| Mitigation::Needed { asker: asker.to_owned(), rest: Severity::Info })))
}
