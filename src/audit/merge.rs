//! One cause, one finding, however many variants show it.

use std::collections::{BTreeSet, HashMap, HashSet};

use itertools::Itertools;

use super::Run;
use crate::checks::{Finding, Severity};
use crate::graph::Graph;
use crate::manifest::Location;
use crate::matrix::Provenance;
use crate::rbac::Account;
use crate::render::Overlay;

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

fn shape(finding: &Finding, graph: &Graph) -> Shape {
    let template_of =
        |account: &Account| graph.release.get(&account.object_ref()).map(|o| o.location()).ok_or(account.clone());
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

pub fn merge(runs: &[Run], by_run: Vec<Vec<Finding>>) -> Vec<Merged> {
    let mut merged: Vec<Merged> = Vec::new();
    let (mut by_key, mut by_shape, mut by_line) = (HashMap::new(), HashMap::new(), HashMap::new());
    // Made-up names come last, so that a finding is told in real ones wherever it can be.
    let is_probe = |index: usize| runs[index].variant.provenance == Provenance::Probe;
    for (index, findings) in by_run.into_iter().enumerate().sorted_by_key(|(index, _)| is_probe(*index)) {
        let Some(graph) = runs[index].graph() else { continue };
        let present: HashSet<Key> = findings.iter().map(key).collect();
        for finding in findings {
            let line = (finding.rule, finding.location.clone());
            let exact = by_key.get(&key(&finding)).copied();
            let is_absent_here = |at: &usize| !present.contains(&key(&merged[*at].finding));
            let renamed = || by_shape.get(&shape(&finding, graph)).copied().filter(is_absent_here);
            let on_same_line = || by_line.get(&line).copied().filter(|_| is_probe(index));
            let at = match exact.or_else(renamed).or_else(on_same_line) {
                Some(at) => at,
                None => {
                    by_key.insert(key(&finding), merged.len());
                    by_shape.entry(shape(&finding, graph)).or_insert(merged.len());
                    merged.push(Merged::new(finding.clone(), Vec::new()));
                    merged.len() - 1
                }
            };
            by_line.entry(line).or_insert(at);
            if exact.is_some() && !is_probe(index) {
                merged[at].finding.permissions.extend(finding.permissions);
            }
            if merged[at].runs.last() != Some(&index) {
                merged[at].runs.push(index);
            }
        }
    }
    for Merged { finding, runs: showing, .. } in &mut merged {
        if let (Some(finish), Some(graph)) = (finding.finish.take(), runs[showing[0]].graph()) {
            finish(finding, graph);
        }
    }
    merged
}
