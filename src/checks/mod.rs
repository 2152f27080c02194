//! Facts about a render, as findings. The table shows which function reports which rule.

mod admission;
mod excess;
mod inferred;
mod least_privilege;
mod missing;
pub mod suppression;
pub mod unverified;
pub mod upgrade;
mod wiring;

pub use excess::asker_of;
pub use inferred::{Mode, Modes, has_unread_crd};
pub use least_privilege::paths::findings as escalation_paths;

use itertools::Itertools;

use crate::admission::Cluster;
use crate::analysis::ReleaseAnalysis;
use crate::finding::{Finding, RuleId};
use admission::PodReview;
use suppression::SuppressionUse;
use unverified::UnrenderedLines;
use upgrade::Simulation;
use wiring::Wiring;

/// A check's function, by what it looks at.
enum Run {
    Variant(fn(&ReleaseAnalysis) -> Vec<Finding>),
    Wiring(fn(&Wiring) -> Vec<Finding>),
    /// Also sees the findings of the rows above it.
    AfterWiring(fn(&Wiring, &[Finding]) -> Vec<Finding>),
    Cluster(fn(&Cluster) -> Vec<Finding>),
    Pod(fn(&PodReview) -> Vec<Finding>),
    /// Every variant that rendered. Each finding comes with the index of a variant that shows it.
    Matrix(fn(&[&ReleaseAnalysis]) -> Vec<(usize, Finding)>),
    /// Each finding comes with its run.
    Modes(fn(&Modes) -> Vec<(usize, Finding)>),
    Upgrade(fn(&Simulation) -> Option<Finding>),
    Edits(fn(&UnrenderedLines) -> Vec<Finding>),
    Suppression(fn(&SuppressionUse) -> Option<Finding>),
}

/// The rules that a function reports, and the function.
const CHECKS: &[(&[RuleId], Run)] = {
    use RuleId::*;
    &[
        (&[MissingPermission], Run::Variant(missing::permissions)),
        (&[MissingPermission], Run::Variant(inferred::watched::findings)),
        (&[MissingPermission], Run::Variant(inferred::finalizers::findings)),
        (&[MissingPermission], Run::Modes(inferred::across_modes)),
        (&[MissingToken], Run::Variant(missing::tokens)),
        (&[MissingAccount], Run::Wiring(wiring::accounts::findings)),
        (&[DanglingBinding], Run::Wiring(wiring::bindings::findings)),
        (&[DanglingBinding], Run::Wiring(wiring::subjects::findings)),
        (&[IneffectiveRule], Run::Wiring(wiring::rules::findings)),
        (&[InvalidRbac], Run::Wiring(wiring::invalid::findings)),
        (&[DuplicateObject], Run::Variant(wiring::duplicates::findings)),
        (&[UnboundRole], Run::AfterWiring(wiring::idle::roles)),
        (&[UnusedAccount], Run::AfterWiring(wiring::idle::accounts)),
        (&[UpgradeBlocked], Run::Upgrade(upgrade::outcome::blocked)),
        (&[UpgradeOrphans], Run::Upgrade(upgrade::outcome::orphans)),
        (&[Helm4Wait], Run::Variant(upgrade::helm4::findings)),
        (
            &[ClusterAdmin, WildcardGrant, SecretRead, EscalateOrBind, RiskyGrant],
            Run::Variant(excess::grants::findings),
        ),
        (&[SecretRead, EscalateOrBind, RiskyGrant], Run::Variant(excess::unbound::aggregations)),
        (&[RiskyGrant], Run::Variant(excess::unbound::cloud_identities)),
        (&[EscalationPath], Run::Variant(least_privilege::paths::findings)),
        (&[UnusedGrant], Run::Matrix(least_privilege::unused::findings)),
        (&[UnusedGrant], Run::Matrix(least_privilege::uncalled::findings)),
        (&[PodSecurity], Run::Pod(admission::pod_security::findings)),
        (&[MutateOnlyControl], Run::Cluster(admission::mutate_only::findings)),
        (&[UserNamespaceOptOut], Run::Pod(admission::user_namespace::opt_outs)),
        (&[UserNamespaceConflict], Run::Pod(admission::user_namespace::conflicts)),
        (&[SccDenied], Run::Pod(admission::scc_denied::findings)),
        (&[SccExcess], Run::Cluster(admission::scc_excess::findings)),
        (&[PolicyInputWritable], Run::Cluster(admission::policy_writers::findings)),
        (&[PolicyInputGoverned], Run::Cluster(admission::policy_input::governed)),
        (&[PolicyInputMissing], Run::Cluster(admission::policy_input::missing)),
        (&[PolicyInputWildcard], Run::Cluster(admission::policy_input::wildcards)),
        (&[WindowsPlacement], Run::Pod(admission::windows::misplacements)),
        (&[WindowsInvalidField], Run::Pod(admission::windows::invalid_fields)),
        (&[HostProcess], Run::Pod(admission::host_process::findings)),
        (&[GmsaWildcard], Run::Cluster(admission::gmsa::wildcards)),
        (&[GmsaUnchecked], Run::Pod(admission::gmsa::unchecked)),
        (&[UnverifiedChange], Run::Edits(unverified::findings)),
        (&[StaleSuppression], Run::Suppression(suppression::stale)),
    ]
};

pub fn on_variant(analysis: &ReleaseAnalysis) -> Vec<Finding> {
    let cluster = Cluster::new(&analysis.release, &analysis.policy, &analysis.external.admission);
    let (wiring, workloads) = (Wiring::of(analysis), analysis.release.workloads().collect_vec());
    let pods = workloads.iter().map(|workload| PodReview::new(analysis, &cluster, workload)).collect_vec();
    let mut findings = Vec::new();
    for (rules, run) in CHECKS {
        let found = match run {
            Run::Variant(check) => check(analysis),
            Run::Wiring(check) => check(&wiring),
            Run::AfterWiring(check) => check(&wiring, &findings),
            Run::Cluster(check) => check(&cluster),
            Run::Pod(check) => pods.iter().flat_map(check).collect(),
            Run::Matrix(_) | Run::Modes(_) | Run::Upgrade(_) | Run::Edits(_) | Run::Suppression(_) => continue,
        };
        debug_assert!(found.iter().all(|finding| rules.contains(&finding.rule)), "the row of {rules:?} lacks a rule");
        findings.extend(found);
    }
    findings
}

pub fn on_matrix(analyses: &[&ReleaseAnalysis]) -> Vec<(usize, Finding)> {
    CHECKS.iter().flat_map(|(_, run)| if let Run::Matrix(check) = run { check(analyses) } else { Vec::new() }).collect()
}

pub fn on_modes(modes: &Modes) -> Vec<(usize, Finding)> {
    CHECKS.iter().flat_map(|(_, run)| if let Run::Modes(check) = run { check(modes) } else { Vec::new() }).collect()
}

pub fn on_upgrade(simulation: &Simulation) -> Vec<Finding> {
    CHECKS.iter().filter_map(|(_, run)| if let Run::Upgrade(check) = run { check(simulation) } else { None }).collect()
}

pub fn on_edits(lines: &UnrenderedLines) -> Vec<Finding> {
    CHECKS.iter().flat_map(|(_, run)| if let Run::Edits(check) = run { check(lines) } else { Vec::new() }).collect()
}

pub fn on_suppression(usage: &SuppressionUse) -> Vec<Finding> {
    CHECKS.iter().filter_map(|(_, run)| if let Run::Suppression(check) = run { check(usage) } else { None }).collect()
}

#[test]
fn every_rule_has_a_check() {
    let unchecked = RuleId::ALL.iter().filter(|rule| !CHECKS.iter().any(|(rules, _)| rules.contains(rule)));
    assert_eq!(unchecked.collect_vec(), Vec::<&RuleId>::new());
}
