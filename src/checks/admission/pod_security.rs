//! Pods that the Pod Security level of their namespace refuses.

use itertools::Itertools;

use super::{at_fault, refusal};
use crate::admission::pod_security::{self, Control, Level, Standard, USER_NAMESPACE_WAIVER, WINDOWS_WAIVER};
use crate::admission::{Cluster, Fault, Pod, windows};
use crate::checks::{Check, Family, Finding, Fix, Run, Severity};

pub(super) const CHECK: Check = Check {
    id: "pod-security",
    family: Family::Admission,
    severity: Severity::High,
    summary: "a pod breaks the Pod Security level of its namespace",
    explanation: "Pod Security admission refuses the pod, so its Deployment or Job installs and then creates nothing. \
        The level and policy version come from the Namespace's labels, else from `--pod-security`; with neither, \
        nothing is checked. The pod is judged after what its SCC and any Kyverno rule in the input fill in. A level \
        that the namespace only warns about or audits gives `low`.",
    remedy: "Change the fields, or run the pod in a namespace with a lower level.",
    run: Run::Elsewhere,
};

pub(super) fn finding(cluster: &Cluster, pod: &Pod) -> Option<Finding> {
    let (id, namespace) = (&pod.workload.object.id, pod.workload.namespace());
    [("enforce", "enforces"), ("warn", "warns about"), ("audit", "audits")].into_iter().find_map(|(mode, does)| {
        let demand = pod_security::demand(cluster, namespace, mode)?;
        let (controls, faults): (Vec<_>, Vec<_>) = pod_security::violations(pod, demand.standard).into_iter().unzip();
        let faults = faults.concat();
        let first = faults.first()?;
        let asker = if demand.is_labelled { format!("Namespace {namespace}") } else { "the cluster".to_owned() };
        let (outcome, severity) =
            if mode == "enforce" { (refusal(pod), Severity::High) } else { ("it runs for now", Severity::Low) };
        let message = format!(
            "{id} breaks the Pod Security level {}, which {asker} {does}, so {outcome}. It has {}.",
            demand.standard,
            Fault::list(&faults)
        );
        let fix = fix(cluster, pod, demand.standard, &controls);
        Some(Finding { fix, ..at_fault(&CHECK, pod, first, message).rated(severity) })
    })
}

fn fix(cluster: &Cluster, pod: &Pod, standard: Standard, broken: &[&Control]) -> Fix {
    let is_windows = windows::is_windows(cluster.release, pod);
    let (waivable, own): (Vec<&Control>, Vec<_>) =
        broken.iter().partition(|control| is_windows && control.is_linux_only());
    let settings = own.iter().map(|control| control.setting).filter(|setting| !setting.is_empty()).join("\n");
    let enough =
        if broken.iter().any(|control| control.level == Level::Baseline) { Level::Privileged } else { Level::Baseline };
    let mut advice = Vec::new();
    if own.iter().any(|control| control.setting.is_empty()) {
        advice.push(format!("Remove what the level forbids, or run the pod in a namespace of level {enough}."));
    }
    if !waivable.is_empty() {
        advice.push(format!(
            "On Windows, do not set the Linux-only fields: `os.name: windows` in the pod's spec waives them \
             from policy v1.{WINDOWS_WAIVER}."
        ));
    }
    let is_waived_later = pod.has_user_namespace() && !standard.is_at_least(USER_NAMESPACE_WAIVER);
    if is_waived_later && own.iter().any(|control| control.is_about_the_user()) {
        advice.push(format!("`hostUsers: false` permits root only from policy v1.{USER_NAMESPACE_WAIVER}."));
    }
    if settings.is_empty() {
        return Fix { advice: advice.join(" "), yaml: String::new() };
    }
    advice.push("Set this on each container, init containers too.".to_owned());
    Fix { advice: advice.join(" "), yaml: format!("securityContext:\n{}\n", textwrap::indent(&settings, "  ")) }
}
