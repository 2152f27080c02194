//! One workload's pod, as the checks on pods see it.

use crate::admission::{Cluster, Fault, Pod};
use crate::analysis::ReleaseAnalysis;
use crate::finding::{Detail, Finding, RuleId, Severity};
use crate::manifest::Workload;
use crate::rbac::Account;

pub struct PodReview<'a> {
    pub analysis: &'a ReleaseAnalysis,
    pub cluster: &'a Cluster<'a>,
    /// With what its SCC and the mutating policies fill in.
    pub pod: Pod<'a>,
}

impl<'a> PodReview<'a> {
    pub fn new(analysis: &'a ReleaseAnalysis, cluster: &'a Cluster<'a>, workload: &'a Workload) -> Self {
        Self { analysis, cluster, pod: cluster.mutated(workload) }
    }

    /// A finding on the line of the first of `faults`. None if there are none.
    pub fn finding(
        &self,
        rule: RuleId,
        severity: Severity,
        faults: &[Fault],
        detail: impl Into<Detail>,
    ) -> Option<Finding> {
        let workload = self.pod.workload;
        let finding = Finding::rated(rule, severity, self.pod.locate(&faults.first()?.pointer), detail);
        Some(finding.on(&workload.object).of(&Account::of(workload)).in_fields(faults.iter().map(field)))
    }

    /// Whether a mutating policy adds one of these fields, so that it is not in the chart's text.
    pub fn is_injected(&self, faults: &[Fault]) -> bool {
        faults.iter().any(|it| self.pod.workload.pod().pointer(&it.pointer).is_none() && self.pod.has(&it.pointer))
    }
}

/// The field's path without places in lists, which change when a container or volume is added.
fn field(fault: &Fault) -> String {
    itertools::join(fault.pointer.split('/').filter(|key| !key.is_empty() && key.parse::<usize>().is_err()), ".")
}
