//! Accounts that get by under Helm 3 and would not under Helm 4.

use std::collections::BTreeSet;

use super::simulate::always_lacks;
use crate::analysis::{Identity, ReleaseAnalysis, Usage};
use crate::finding::detail::Upgrade;
use crate::finding::{Finding, RuleId, Severity};
use crate::needs::Refusal;
use crate::needs::helm::{self, HelmRun, Wait};
use crate::rbac::Permission;

pub fn findings(analysis: &ReleaseAnalysis) -> Vec<Finding> {
    analysis.accounts.values().filter_map(|identity| finding(analysis, identity)).collect()
}

fn finding(analysis: &ReleaseAnalysis, identity: &Identity) -> Option<Finding> {
    let runs = identity.usages.iter().flat_map(|usage| usage.helm_runs.iter().map(move |run| (usage, run)));
    let (usage, run, lacked): (&Usage, &HelmRun, BTreeSet<Permission>) = runs
        .filter(|(_, run)| run.major == 3 && run.is_on_this_release)
        .map(|(usage, run)| (usage, run, lacked_under_helm4(analysis, identity, run)))
        .find(|(.., lacked)| !lacked.is_empty())?;
    if !always_lacks(analysis, &identity.account).is_empty() {
        return None;
    }
    let detail = Upgrade::Helm4 { asker: run.asker.clone(), has_wait_flag: run.wait() == Wait::Legacy };
    let severity = if usage.workload.is_some() { Severity::Medium } else { Severity::Low };
    let mut finding = Finding::rated(RuleId::Helm4Wait, severity, run.location.clone(), detail).of(&identity.account);
    finding.object = usage.workload.as_ref().map(|workload| workload.object.id.clone());
    Some(finding.about(lacked))
}

fn lacked_under_helm4(analysis: &ReleaseAnalysis, identity: &Identity, run: &HelmRun) -> BTreeSet<Permission> {
    let needs = helm::needs(&run.under_helm4(), analysis.revision()).needs.into_iter();
    let unmet = needs.filter(|need| need.refusal != Refusal::Tolerated && !need.is_met(&identity.grants));
    unmet.map(|need| need.permission).collect()
}
