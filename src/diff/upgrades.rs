//! The upgrade from the base to the head, for each set of values that a running release may have.

use std::collections::{BTreeMap, BTreeSet};

use itertools::Itertools;
use rayon::prelude::*;

use super::Side;
use super::variants::Shared;
use crate::analysis::ReleaseAnalysis;
use crate::audit::Audit;
use crate::checks;
use crate::checks::upgrade::{self, Verdict};
use crate::finding::{Finding, RuleId, Severity};
use crate::rbac::Account;
use crate::survey::Survey;
use crate::triage::Merged;

pub struct UpgradeVerdict {
    pub account: Account,
    pub verdict: Verdict,
    pub rolls_back: Option<bool>,
    pub runs: Vec<usize>,
}

#[derive(Default)]
pub struct Simulations {
    pub verdicts: Vec<UpgradeVerdict>,
    pub notes: Vec<String>,
    /// Each with the index of its run.
    pub findings: Vec<(usize, Finding)>,
}

pub fn simulate(base: &Side, head: &Survey, shared: &Shared) -> Simulations {
    let analyses = |run: usize| Some((run, base.audit.survey.runs[run].analysis()?, head.runs[run].analysis()?));
    let mut pairs = shared.real(head).filter_map(analyses).collect_vec();
    if pairs.iter().any(|(run, ..)| shared.of_base.contains(run)) {
        // No running release has set a value that the change brings in, so that is a change of values.
        pairs.retain(|(run, ..)| !shared.sets_new_value(*run));
    }
    let of_pair = |&(run, old, new): &(usize, &ReleaseAnalysis, &ReleaseAnalysis)| {
        let simulated =
            upgrade::to_new_chart(old, new).into_iter().filter(|it| !is_left_to_user(&base.audit, run, it.account()));
        simulated
            .map(|it| (run, (it.account().clone(), it.verdict(), it.rolls_back()), checks::on_upgrade(&it)))
            .collect_vec()
    };
    let mut simulations = Simulations::default();
    let mut runs_of: BTreeMap<_, BTreeSet<usize>> = BTreeMap::new();
    for (run, verdict, findings) in pairs.par_iter().flat_map_iter(of_pair).collect::<Vec<_>>() {
        runs_of.entry(verdict).or_default().insert(run);
        simulations.findings.extend(findings.into_iter().map(|finding| (run, finding)));
    }
    let verdicts = runs_of.into_iter().map(|((account, verdict, rolls_back), runs)| UpgradeVerdict {
        account,
        verdict,
        rolls_back,
        runs: runs.into_iter().collect(),
    });
    simulations.verdicts = verdicts.collect();
    simulations.notes = pairs.iter().flat_map(|(_, old, new)| rebound(old, new)).unique().collect();
    simulations
}

/// Whether the account's grants come from outside the input, so that we cannot tell how far it gets.
fn is_left_to_user(base: &Audit, run: usize, account: &Account) -> bool {
    base.findings.iter().flat_map(Merged::occurrences).any(|it| {
        (it.run, it.finding.rule, it.severity()) == (run, RuleId::MissingPermission, Severity::Info)
            && it.finding.account() == Some(account)
    })
}

/// Bindings that nobody can upgrade. Where an account would try, it has a finding instead.
fn rebound(old: &ReleaseAnalysis, new: &ReleaseAnalysis) -> Vec<String> {
    let bindings =
        new.own_bindings().map(|binding| &binding.object).filter(|_| upgrade::upgraders(old).next().is_none());
    let changed = bindings.filter(|new| old.revision().twin_of(new).is_some_and(|old| upgrade::changes_role(old, new)));
    changed
        .map(|binding| {
            format!("The `roleRef` of {} changes, which makes `helm upgrade` fail; rename the binding too.", binding.id)
        })
        .collect()
}
