//! One cause, one failing finding: a wiring fault and the missing permissions that follow from it.

use std::collections::HashSet;
use std::sync::Arc;

use itertools::Itertools;

use super::{Occurrence, Reason};
use crate::finding::{Cause, Finding, RuleId, Severity};

/// Of a fault and its consequence, one tells the whole story. The other stays at `info`, to mark its own line.
pub fn keep_one_of_cause_and_effect(found: &mut [Occurrence]) {
    let faults = found.iter().map(|it| it.finding.clone()).filter(|fault| !fault.impact.lost.is_empty()).collect_vec();
    let mut told = HashSet::new();
    let missing =
        found.iter_mut().filter(|it| it.finding.rule == RuleId::MissingPermission && it.severity() >= Severity::High);
    for occurrence in missing {
        let Some((fault, explains_all)) = likeliest_fault(&occurrence.finding, &faults) else { continue };
        occurrence.fault = Some(fault.clone());
        if explains_all {
            occurrence.key.cause = Cause::Fault(fault.rule, Box::new(fault.cause.clone()));
        }
        if !fault.impact.comes_first {
            told.insert((fault.rule, &fault.cause, &fault.location));
        } else if explains_all {
            occurrence.lower(Reason::FaultComesFirst, Severity::Info);
        }
    }
    for occurrence in found {
        let finding = occurrence.finding.clone();
        if told.contains(&(finding.rule, &finding.cause, &finding.location)) {
            occurrence.lower(Reason::ToldByMissingPermission, Severity::Info);
        }
    }
}

/// What the Go source lacks only for a fault that fails already would fill the report with one finding a resource.
pub fn let_faults_speak_for_source(found: &mut [Occurrence]) {
    let failing = found.iter().filter(|it| it.own_severity() >= Severity::High && !it.finding.impact.lost.is_empty());
    let faults = failing.map(|it| it.finding.clone()).collect_vec();
    for occurrence in found.iter_mut().filter(|it| it.finding.rule == RuleId::MissingPermission) {
        let is_explained = likeliest_fault(&occurrence.finding, &faults).is_some_and(|(_, all)| all);
        if occurrence.finding.source_strength().is_some() && is_explained {
            occurrence.lower(Reason::ToldByFault, Severity::Info);
        }
    }
}

/// With whether it explains every permission that is missing.
fn likeliest_fault<'a>(missing: &Finding, faults: &'a [Arc<Finding>]) -> Option<(&'a Arc<Finding>, bool)> {
    let account = missing.account()?;
    let explained =
        |fault: &Finding| missing.permissions.iter().filter(|it| fault.impact.explains(account, it)).count();
    let causes = faults.iter().map(|fault| (explained(fault), fault)).filter(|(count, _)| *count > 0);
    let (count, fault) = causes.max_by_key(|(count, fault)| (fault.impact.comes_first, *count))?;
    Some((fault, count == missing.permissions.len()))
}
