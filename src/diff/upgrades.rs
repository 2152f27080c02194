//! The upgrade from the base to the head, for each set of values that a running release may have.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use itertools::Itertools;
use rayon::prelude::*;

use super::Side;
use super::variants::Shared;
use crate::analysis::ReleaseAnalysis;
use crate::audit::{Audit, Job, Survey, merge};
use crate::checks::upgrade::{self, Simulated, Verdict};
use crate::checks::{Finding, STALE_SUPPRESSION, Severity};
use crate::rbac::Account;
use crate::render::{Overlay, ValuePath};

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
    findings: Vec<(usize, Finding)>,
}

pub fn simulate(base: &Side, job: &Job, head: &Survey, shared: &Shared) -> Simulations {
    let analyses = |run: usize| Some((run, base.audit.survey.runs[run].analysis()?, head.runs[run].analysis()?));
    let mut pairs = shared.real(head).filter_map(analyses).collect_vec();
    if pairs.iter().any(|(run, ..)| shared.of_base.contains(run)) {
        pairs.retain(|(run, ..)| {
            shared.of_base.contains(run) || !sets_new_value(&shared.variants[*run].overlay, base.job, job)
        });
    }
    let of_pair = |&(run, old, new): &(usize, &ReleaseAnalysis, &ReleaseAnalysis)| {
        let simulated = upgrade::to_new_chart(old, new).into_iter();
        simulated.filter(|one| !is_left_to_user(&base.audit, run, &one.account)).map(|one| (run, one)).collect_vec()
    };
    let mut simulations = Simulations::default();
    let mut runs_of: BTreeMap<_, BTreeSet<usize>> = BTreeMap::new();
    for (run, Simulated { account, verdict, rolls_back, finding }) in
        pairs.par_iter().flat_map_iter(of_pair).collect::<Vec<_>>()
    {
        runs_of.entry((account, verdict, rolls_back)).or_default().insert(run);
        simulations.findings.extend(finding.map(|finding| (run, finding)));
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

impl Simulations {
    /// Adds the findings to an audit of the head, under its job's config, and says where they are.
    pub fn add_findings(&self, job: &Job, audit: &mut Audit) -> Range<usize> {
        let mut by_run = vec![Vec::new(); audit.survey.runs.len()];
        self.findings.iter().for_each(|(run, finding)| by_run[*run].push(finding.clone()));
        // A suppression that matched nothing so far may be meant for one of these.
        audit.findings.retain(|merged| merged.finding.rule != STALE_SUPPRESSION.id);
        let start = audit.findings.len();
        audit.findings.extend(merge::merge(&audit.survey.runs, by_run));
        let added = start..audit.findings.len();
        job.filter(&mut audit.findings, &audit.survey);
        added
    }
}

/// No running release has set a value that the change brings in, so that is a change of values.
fn sets_new_value(overlay: &Overlay, base: &Job, head: &Job) -> bool {
    let defaults = |job: &Job| job.target.renderer().map(|renderer| renderer.values(&Overlay::default()));
    let Some((before, after)) = defaults(base).zip(defaults(head)) else { return false };
    let in_files = overlay.files.iter().flat_map(|file| ValuePath::leaves(&file.values)).map(|(path, _)| path);
    in_files.chain(overlay.sets.keys().cloned()).any(|path| before.get(&path).is_null() && !after.get(&path).is_null())
}

/// Whether the account's grants come from outside the input, so that we cannot tell how far it gets.
fn is_left_to_user(base: &Audit, run: usize, account: &Account) -> bool {
    base.findings.iter().any(|merged| {
        let finding = &merged.finding;
        (finding.rule, finding.severity) == ("missing-permission", Severity::Info)
            && finding.account.as_ref() == Some(account)
            && merged.runs.contains(&run)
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
