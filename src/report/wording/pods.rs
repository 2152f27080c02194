//! Pod Security and user namespaces.

use itertools::Itertools;

use super::{Wording, hooks, object_names};
use crate::admission::pod_security::{Control, Level, Standard, USER_NAMESPACE_WAIVER, WINDOWS_WAIVER};
use crate::admission::user_namespace::LAST_MAPPED_ID;
use crate::admission::{Fault, scc};
use crate::analysis::ReleaseAnalysis;
use crate::finding::Finding;
use crate::finding::detail::{OptOut, PodAdmission};

pub(super) const INJECTED: &str = "Part of this is added by a mutating policy, which should exclude the pod.";

pub(super) fn of(detail: &PodAdmission, finding: &Finding, analysis: &ReleaseAnalysis) -> Wording {
    let (id, name) = object_names(finding);
    let unmapped = format!("A user namespace maps IDs only up to {LAST_MAPPED_ID}, so the containers do not start.");
    match detail {
        PodAdmission::PodSecurity { mode, demand, faults, controls, is_windows, has_user_namespace } => {
            let asker =
                if demand.is_labelled { format!("Namespace {}", namespace(finding)) } else { "the cluster".to_owned() };
            let outcome = match *mode {
                "enforce" => format!("enforces, so {}", refusal(finding, analysis)),
                "warn" => "warns about, so it runs for now".to_owned(),
                _ => "audits, so it runs for now".to_owned(),
            };
            let breaks = format!("breaks the Pod Security level {}", demand.standard);
            let wording = Wording::new(format!("{name} {breaks}"), format!("{id} {breaks}, which {asker} {outcome}."))
                .and(format!("It has {}.", Fault::list(faults)));
            with_settings(wording, demand.standard, controls, *is_windows, *has_user_namespace)
        }
        PodAdmission::OptOut { why, host_namespaces } => opt_out(finding, analysis, why, host_namespaces),
        PodAdmission::UserNamespaceRejected { faults, has_one, is_injected } => {
            let has = format!(
                "has {} {} `hostUsers: false`",
                Fault::list(faults),
                if *has_one { "beside" } else { "without" }
            );
            Wording::new(format!("{name} {has}"), format!("{id} {has}, which the API server rejects."))
                .and_any(is_injected.then_some(INJECTED))
        }
        PodAdmission::UnmappedIds { faults, is_injected } => {
            let has = format!("has {} beside `hostUsers: false`", Fault::list(faults));
            Wording::new(format!("{name} {has}"), format!("{id} {has}."))
                .and(unmapped)
                .and_any(is_injected.then_some(INJECTED))
                .advising(format!("Use IDs up to {LAST_MAPPED_ID}, or raise the kubelet's `idsPerPod`."))
        }
        PodAdmission::UserFromScc(scc) => Wording::new(
            format!("SCC {scc} gives {name} a user outside its user namespace"),
            format!("{id} has `hostUsers: false`, and SCC {scc} assigns it a user from the namespace's range."),
        )
        .and(unmapped)
        .advising("Add this to the pod's metadata.")
        .pasting(format!("annotations:\n  {}: restricted-v3\n", scc::PIN)),
    }
}

pub(super) fn namespace(finding: &Finding) -> &str {
    finding.account().map_or("", |account| &account.namespace)
}

/// What follows when admission refuses a pod, as a clause. Admission judges pods, not their controllers.
pub(super) fn refusal(finding: &Finding, analysis: &ReleaseAnalysis) -> String {
    match finding.object.as_ref().and_then(|id| analysis.release.get(id)) {
        Some(object) if object.is("", "Pod") => "it is refused".to_owned(),
        Some(object) if object.hook.is_some() && object.is("batch", "Job") => {
            format!("it creates no pods, and {} waits for the hook until it times out", hooks::operations(object))
        }
        _ => "it installs and then creates no pods".to_owned(),
    }
}

fn with_settings(
    wording: Wording,
    standard: Standard,
    broken: &[&Control],
    is_windows: bool,
    has_user_namespace: bool,
) -> Wording {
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
    let is_waived_later = has_user_namespace && !standard.is_at_least(USER_NAMESPACE_WAIVER);
    if is_waived_later && own.iter().any(|control| control.is_about_the_user()) {
        advice.push(format!("`hostUsers: false` permits root only from policy v1.{USER_NAMESPACE_WAIVER}."));
    }
    if settings.is_empty() {
        return wording.advising(advice.join(" "));
    }
    advice.push("Set this on each container, init containers too.".to_owned());
    wording.advising(advice.join(" ")).pasting(format!("securityContext:\n{}\n", textwrap::indent(&settings, "  ")))
}

fn opt_out(finding: &Finding, analysis: &ReleaseAnalysis, why: &OptOut, host_namespaces: &[Fault]) -> Wording {
    let (id, name) = object_names(finding);
    let kept = "so root in its containers is root on the node";
    let reason = match why {
        OptOut::Enforced(rule) => format!("which {rule} forbids, so {}", refusal(finding, analysis)),
        OptOut::Audited(rule) => format!("which {rule} forbids but only audits, {kept}"),
        OptOut::Defaulted(rule) => {
            format!("which overrides the `false` that {rule} would add, with no error or report, {kept}")
        }
        OptOut::NamespaceLabel(label) => {
            format!("though Namespace {} opts into user namespaces with `{label}`, {kept}", namespace(finding))
        }
    };
    let wording =
        Wording::new(format!("{name} sets `hostUsers: true`"), format!("{id} sets `hostUsers: true`, {reason}."));
    match host_namespaces {
        [] => wording,
        host => wording.advising(format!(
            "It cannot have one beside {}: move it to another namespace, or exclude it in the policy.",
            Fault::list(host)
        )),
    }
}
