//! One cause, one finding, however many variants show it.

use std::collections::{BTreeSet, HashMap, HashSet};

use itertools::Itertools;

use super::Run;
use super::explore::{is_excess, resources};
use crate::analysis::ReleaseAnalysis;
use crate::checks::{Finding, Severity};
use crate::manifest::Location;
use crate::matrix::{Provenance, Variant};
use crate::rbac::Account;
use crate::render::Overlay;

/// Findings on one line that a later one is compared with, which bounds the work on a template that loops.
const MOST_NEIGHBOURS: usize = 32;

#[derive(Clone, Debug)]
pub struct Merged {
    pub finding: Finding,
    /// The runs that show it, by index.
    pub runs: Vec<usize>,
    /// The fewest values known to show it, if it needs any beyond the first variant's.
    pub trigger: Option<Overlay>,
    /// The reason of the suppression that hides it.
    pub suppressed: Option<String>,
}

impl Merged {
    pub fn new(finding: Finding, runs: Vec<usize>) -> Self {
        Self { finding, runs, trigger: None, suppressed: None }
    }
}

pub(super) type Key = (&'static str, Severity, Option<Account>, String);

pub(super) fn key(finding: &Finding) -> Key {
    (finding.rule, finding.severity, finding.account.clone(), finding.cause.clone())
}

/// A finding without the names that values can change.
#[derive(PartialEq, Eq, Hash)]
struct Shape {
    rule: &'static str,
    severity: Severity,
    location: Location,
    account: Option<Result<Location, Account>>,
    permissions: BTreeSet<(String, String, Option<String>)>,
}

fn shape(finding: &Finding, analysis: &ReleaseAnalysis) -> Shape {
    let template_of =
        |account: &Account| analysis.release.get(&account.object_ref()).map(|o| o.location()).ok_or(account.clone());
    Shape {
        rule: finding.rule,
        severity: finding.severity,
        location: finding.location.clone(),
        account: finding.account.as_ref().map(template_of),
        permissions: finding
            .permissions
            .iter()
            .map(|p| (p.verb.clone(), p.qualified_resource(), p.namespace.clone()))
            .collect(),
    }
}

/// Whether a finding of an explored variant is an earlier one of its rule and line, seen under more values.
/// `is_beside` says that this variant shows the earlier one as well.
fn is_explained_by(earlier: (&Finding, &Variant), later: (&Finding, &Variant), is_beside: bool) -> bool {
    let ((known, first), (finding, variant)) = (earlier, later);
    let is_no_worse = finding.severity <= known.severity;
    let adds_to_first = first.overlay != variant.overlay && first.overlay.without(&variant.overlay).size() == 0;
    match variant.provenance {
        Provenance::Probe => is_no_worse || is_excess(finding),
        Provenance::Explored if first.provenance.is_explored() && adds_to_first => is_no_worse,
        Provenance::Explored => is_no_worse && !is_beside && resources(finding).is_subset(&resources(known)),
        Provenance::Declared | Provenance::Defaults => false,
    }
}

pub fn merge(runs: &[Run], by_run: Vec<Vec<Finding>>) -> Vec<Merged> {
    let mut merged: Vec<Merged> = Vec::new();
    let (mut by_key, mut by_shape) = (HashMap::new(), HashMap::new());
    // The findings that each line has had, each with the first run that put it there.
    let mut by_line: HashMap<_, Vec<(usize, usize)>> = HashMap::new();
    // Made-up names come last, so that a finding is told in real ones wherever it can be.
    let is_probe = |index: usize| runs[index].variant.provenance == Provenance::Probe;
    for (index, findings) in by_run.into_iter().enumerate().sorted_by_key(|(index, _)| is_probe(*index)) {
        let Some(analysis) = runs[index].analysis() else { continue };
        let present: HashSet<Key> = findings.iter().map(key).collect();
        for finding in findings {
            let neighbours = by_line.entry((finding.rule, finding.location.clone())).or_default();
            let exact = by_key.get(&key(&finding)).copied();
            let is_here = |at: usize| present.contains(&key(&merged[at].finding));
            let renamed = || by_shape.get(&shape(&finding, analysis)).copied().filter(|at| !is_here(*at));
            let explains = |&&(at, first): &&(usize, usize)| {
                let earlier = (&merged[at].finding, &runs[first].variant);
                is_explained_by(earlier, (&finding, &runs[index].variant), is_here(at))
            };
            let on_same_line = || neighbours.iter().find(explains).map(|(at, _)| *at);
            let at = exact.or_else(renamed).or_else(on_same_line).unwrap_or(merged.len());
            if at == merged.len() {
                by_key.insert(key(&finding), at);
                by_shape.entry(shape(&finding, analysis)).or_insert(at);
                merged.push(Merged::new(finding, Vec::new()));
            } else if exact.is_some() && !is_probe(index) {
                merged[at].finding.permissions.extend(finding.permissions);
            }
            if neighbours.len() < MOST_NEIGHBOURS && neighbours.iter().all(|(known, _)| *known != at) {
                neighbours.push((at, index));
            }
            if merged[at].runs.last() != Some(&index) {
                merged[at].runs.push(index);
            }
        }
    }
    for Merged { finding, runs: showing, .. } in &mut merged {
        if let (Some(finish), Some(analysis)) = (finding.finish.take(), runs[showing[0]].analysis()) {
            finish(finding, analysis);
        }
    }
    merged
}
