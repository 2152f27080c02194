//! Accounts that get by under Helm 3 and would not under Helm 4.

use std::collections::BTreeSet;

use super::always_lacks;
use crate::analysis::{Identity, ReleaseAnalysis, Usage};
use crate::checks::missing::lacks;
use crate::checks::{Check, Family, Finding, Run, Severity};
use crate::needs::Refusal;
use crate::needs::helm::{self, HelmRun, Wait};
use crate::rbac::Permission;

pub const CHECK: Check = Check {
    id: "helm4-wait",
    family: Family::Upgrade,
    severity: Severity::Medium,
    summary: "an account that works under Helm 3 would fail under Helm 4's way of waiting",
    explanation: "Helm 4's `--wait` and `--atomic`, and its wait for hooks, list and watch every kind in the release, \
        and `resourceNames` cannot authorize that. For one Secret it must read all in the namespace. The upgrade that \
        brings Helm 4 still runs Helm 3 and passes; the next one fails. The finding is `low` where the config, rather \
        than an image, says that the account runs Helm 3.",
    remedy: "When the image moves to Helm 4, pass --wait=legacy, which needs only what Helm 3 does.",
    run: Run::Variant(|analysis| {
        analysis.accounts.values().filter_map(|identity| finding(analysis, identity)).collect()
    }),
};

fn finding(analysis: &ReleaseAnalysis, identity: &Identity) -> Option<Finding> {
    let runs = identity.usages.iter().flat_map(|usage| usage.helm_runs.iter().map(move |run| (usage, run)));
    let (usage, run, lacked): (&Usage, &HelmRun, BTreeSet<Permission>) = runs
        .filter(|(_, run)| run.major == 3 && run.is_on_this_release)
        .map(|(usage, run)| (usage, run, lacked_under_helm4(analysis, identity, run)))
        .find(|(.., lacked)| !lacked.is_empty())?;
    if !always_lacks(analysis, &identity.account).is_empty() {
        return None;
    }
    let waiter = if run.wait() == Wait::Legacy { "--wait" } else { "wait for hooks" };
    let message = format!(
        "{} works under Helm 3, but would fail under Helm 4's {waiter}. `{}` then watches whole kinds, and the account \
         cannot {}.",
        identity.account,
        run.asker,
        lacks(&lacked)
    );
    let secrets =
        lacked.iter().find(|permission| permission.verb == "list" && permission.qualified_resource() == "secrets");
    let warning = secrets.and_then(|secrets| secrets.namespace.as_ref()).map(|namespace| {
        format!(" Granting the reads instead would let the account read every Secret in {namespace}.")
    });
    let finding = CHECK
        .finding_at(run.location.clone(), message)
        .of(&identity.account)
        .advising(CHECK.remedy.to_owned() + &warning.unwrap_or_default())
        .rated(if usage.workload.is_some() { CHECK.severity } else { Severity::Low })
        .about(lacked);
    Some(Finding { object: usage.workload.as_ref().map(|workload| workload.object.id.clone()), ..finding })
}

fn lacked_under_helm4(analysis: &ReleaseAnalysis, identity: &Identity, run: &HelmRun) -> BTreeSet<Permission> {
    let needs = helm::needs(&run.under_helm4(), analysis.revision()).needs.into_iter();
    let unmet = needs.filter(|need| need.refusal != Refusal::Tolerated && !need.is_met(&identity.grants));
    unmet.map(|need| need.permission).collect()
}
