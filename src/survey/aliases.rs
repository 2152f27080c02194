//! Tells one account under other values, which may rename or move it, by the template lines that name it.

use std::collections::{BTreeMap, HashMap, HashSet};

use indexmap::IndexSet;
use itertools::Itertools;

use super::Survey;
use crate::analysis::ReleaseAnalysis;
use crate::manifest::Location;
use crate::rbac::Account;

/// A line that gives an account its name, from the surest sign to the least sure.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
enum Anchor {
    ServiceAccount(Location),
    Workload(Location),
    /// With the subject's place in the list.
    Binding(Location, usize),
}

/// For each run, the accounts that stand for others.
pub struct Aliases(HashMap<usize, HashMap<Account, Vec<Account>>>);

impl Aliases {
    pub fn of(survey: &Survey) -> Self {
        let (mut by_run, mut named_at) = (HashMap::new(), HashMap::<Anchor, IndexSet<Account>>::new());
        let mut known: HashSet<Account> = HashSet::new();
        for (run, analysis) in survey.rendered() {
            let (anchors, mut taken) = (anchors(analysis), HashSet::new());
            let aliases: &mut HashMap<_, _> = by_run.entry(run).or_default();
            for (&account, own) in &anchors {
                let earlier = own.iter().filter_map(|anchor| named_at.get(anchor)).flatten();
                let earlier = earlier.filter(|other| !anchors.contains_key(other)).cloned().collect_vec();
                let free =
                    earlier.iter().filter(|_| !known.contains(account)).find(|other| taken.insert((*other).clone()));
                let usual = free.unwrap_or(account).clone();
                for anchor in own {
                    named_at.entry(anchor.clone()).or_default().insert(usual.clone());
                }
                known.insert(usual.clone());
                if !earlier.is_empty() {
                    aliases.insert(account.clone(), [usual].into_iter().chain(earlier).unique().collect());
                }
            }
        }
        Self(by_run)
    }

    pub fn get(&self, run: usize, account: &Account) -> Option<&[Account]> {
        self.0.get(&run)?.get(account).map(Vec::as_slice)
    }
}

/// Every account of a render, with the lines that name it and no other account.
fn anchors(analysis: &ReleaseAnalysis) -> BTreeMap<&Account, Vec<Anchor>> {
    let mut named = Vec::new();
    for (account, identity) in &analysis.accounts {
        named.extend(identity.object.iter().map(|object| (Anchor::ServiceAccount(object.location()), account)));
        named.extend(identity.workloads().map(|workload| (Anchor::Workload(workload.object.location()), account)));
    }
    for binding in analysis.own_bindings() {
        let (location, subjects) = (binding.object.location(), binding.subjects.iter().enumerate());
        named
            .extend(subjects.filter_map(|(index, it)| Some((Anchor::Binding(location.clone(), index), it.account()?))));
    }
    let mut by_account: BTreeMap<_, Vec<_>> = named.iter().map(|(_, account)| (*account, Vec::new())).collect();
    for (anchor, accounts) in named.into_iter().into_group_map().into_iter().sorted() {
        if let Ok(account) = accounts.into_iter().all_equal_value() {
            by_account.entry(account).or_default().push(anchor);
        }
    }
    by_account
}
