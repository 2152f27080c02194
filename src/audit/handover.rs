//! Tells a chart's fault from RBAC that its values leave to the user.
//!
//! The test is a second render with those values taken back: a finding that then goes away is the user's to supply.

use std::collections::{BTreeMap, HashMap};

use itertools::Itertools;
use rayon::prelude::*;
use serde_json::Value;

use super::{Run, Target};
use crate::checks::{self, Family, Finding, Severity};
use crate::error::Result;
use crate::matrix::user_managed::all_undone;
use crate::render::{Overlay, ValuePath};
use crate::text;

type Undone = BTreeMap<ValuePath, Value>;

fn may_be_excused(finding: &Finding) -> bool {
    let is_refusal =
        checks::by_id(finding.rule).is_some_and(|check| matches!(check.family, Family::Refusal | Family::Upgrade));
    finding.severity > Severity::Low && (is_refusal || finding.rule == "scc-denied")
}

pub fn excuse(target: &Target, runs: &[Run], by_run: &mut [Vec<Finding>]) -> Result<()> {
    let Some(renderer) = target.renderer() else { return Ok(()) };
    let undone_in = |(run, findings): (&Run, &Vec<Finding>)| {
        run.analysis()
            .filter(|_| findings.iter().any(may_be_excused))
            .map(|analysis| all_undone(&analysis.values))
            .unwrap_or_default()
    };
    let undone: Vec<Undone> = runs.iter().zip(&*by_run).map(undone_in).collect();
    // One second render answers for every variant with the same finding and the same values to take back.
    let question =
        |index: usize, finding: &Finding| (finding.rule, finding.location.clone(), undone[index].keys().collect_vec());
    let mut first_asked = HashMap::new();
    for (index, findings) in by_run.iter().enumerate().filter(|(index, _)| !undone[*index].is_empty()) {
        for finding in findings.iter().filter(|finding| may_be_excused(finding)) {
            first_asked.entry(question(index, finding)).or_insert(index);
        }
    }
    let taken_back = |index: usize| {
        // Dropping a variant's own setting often gives an overlay that has been rendered already.
        let mut overlay = runs[index].variant.overlay.clone();
        overlay.sets.retain(|path, _| !undone[index].contains_key(path));
        let forced = all_undone(&renderer.values(&overlay));
        Ok((index, target.evaluate(&Overlay { forced, ..overlay })?))
    };
    let asking = first_asked.values().copied().sorted().dedup().collect_vec();
    let answers: HashMap<usize, _> = asking.into_par_iter().map(taken_back).collect::<Result<_>>()?;
    for (index, findings) in by_run.iter_mut().enumerate() {
        for finding in findings.iter_mut().filter(|finding| may_be_excused(finding)) {
            let Some(answer) = first_asked.get(&question(index, finding)).map(|asker| &answers[asker]) else {
                continue;
            };
            let is_own_setting = |path: &&ValuePath| {
                renderer.values(&Overlay::default()).get(path)
                    != renderer.values(&runs[index].variant.overlay).get(path)
            };
            let persists = match answer {
                Ok(evaluation) => {
                    finding.rule.starts_with("upgrade-")
                        || evaluation.findings.iter().any(|other| is_twin(finding, other))
                }
                Err(_) => !undone[index].keys().any(|path| is_own_setting(&path)),
            };
            let is_chosen = |path: &&ValuePath| is_own_setting(path) || renderer.options.user.sets.contains_key(path);
            let chosen = undone[index].keys().filter(is_chosen).collect_vec();
            // Nobody has asked for a pod that cannot work: the chart's own defaults withhold the token.
            let is_charts_doing = finding.rule == "missing-token" && chosen.is_empty();
            if !persists && (!is_charts_doing || runs[index].variant.provenance.is_explored()) {
                let named = if chosen.is_empty() { undone[index].keys().collect() } else { chosen };
                finding.message += &format!(
                    " The values leave this to the user ({}), who must supply it.",
                    text::short_list(named, 1)
                );
                finding.severity = Severity::Info;
            }
        }
    }
    Ok(())
}

fn is_twin(finding: &Finding, other: &Finding) -> bool {
    let shares_permission = finding
        .permissions
        .iter()
        .any(|a| other.permissions.iter().any(|b| (&a.verb, &a.resource) == (&b.verb, &b.resource)));
    let is_at_same_place =
        finding.location == other.location || (&finding.account, &finding.cause) == (&other.account, &other.cause);
    finding.rule == other.rule
        && is_at_same_place
        && other.severity > Severity::Low
        && (shares_permission || finding.permissions.is_empty())
}
