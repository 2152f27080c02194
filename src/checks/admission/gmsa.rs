//! Active Directory identities that more pods can take than should.

use itertools::Itertools;

use super::PodReview;
use crate::admission::windows::gmsa::{self, GROUP, INLINE, NAME, RESOURCE, Webhook};
use crate::admission::{Cluster, Fault};
use crate::finding::detail::{Gmsa, WindowsAdmission};
use crate::finding::{Cause, Finding, RuleId, Severity};
use crate::manifest::Json;
use crate::rbac::{Grant, Permission, Sharers, Subject};

pub fn wildcards(cluster: &Cluster) -> Vec<Finding> {
    let any_use = Permission::new("use", GROUP, RESOURCE);
    // A rule on everything is another check's to report.
    let is_about_gmsa = |grant: &Grant| {
        let rule = grant.rule();
        rule.reaches(&any_use)
            && (rule.api_groups.iter().any(|g| g == GROUP) || rule.resources.iter().any(|r| r == RESOURCE))
    };
    let is_webhook = |subject: &Subject| {
        let review = Permission::new("create", "authorization.k8s.io", "localsubjectaccessreviews");
        subject.account().is_some_and(|account| cluster.rbac.grants(account).allows(&review))
    };
    let finding = |grant: &Grant, subject: &Subject| {
        let names = &grant.rule().resource_names;
        let severity = match subject.sharers() {
            Some(Sharers::Authenticated | Sharers::AllPods) => Severity::High,
            _ if names.is_empty() && !is_webhook(subject) => Severity::High,
            Some(Sharers::NamespacePods) => Severity::Medium,
            _ => return None,
        };
        let permissions = grant.rule().names().map(|name| any_use.clone().within(grant.namespace()).named(name));
        let finding = Finding::rated(RuleId::GmsaWildcard, severity, grant.location(), WindowsAdmission::GmsaWildcard);
        Some(finding.on(grant.object()).of(subject).about(permissions))
    };
    let bindings = cluster.rbac.bindings().filter(|binding| binding.object.owner != crate::manifest::Owner::Kubernetes);
    let grants = bindings
        .flat_map(|binding| cluster.rbac.grants_through(binding))
        .filter(|g| g.is_from_release() && is_about_gmsa(g));
    grants
        .flat_map(|grant| grant.binding.subjects.iter().filter_map(|subject| finding(&grant, subject)).collect_vec())
        .collect()
}

pub fn unchecked(review: &PodReview) -> Vec<Finding> {
    let PodReview { cluster, pod, .. } = review;
    let parts = pod.parts().filter(|part| part.body.text(NAME).or(part.body.text(INLINE)).is_some()).collect_vec();
    let Some(first) = parts.first() else { return Vec::new() };
    let finding = |fault: Fault, severity, problem| {
        let detail = WindowsAdmission::GmsaUnchecked(fault.clone(), problem);
        review.finding(RuleId::GmsaUnchecked, severity, &[fault], detail)
    };
    let shipped = gmsa::specs(cluster.release).map(|spec| spec.id.name.clone()).collect_vec();
    let mut findings = Vec::new();
    for part in &parts {
        // The spec's text names the domain and the account, so it is never quoted.
        let inline = part.body.text(INLINE).map(|_| part.fault(INLINE, "an inline gMSA credential spec"));
        let is_unknown = !shipped.is_empty() && !shipped.iter().any(|spec| part.body.text(NAME) == Some(spec));
        findings.extend(match (inline, part.if_set(NAME, |name| name != "")) {
            (Some(inline), _) if !gmsa::is_read(part) => finding(inline, Severity::Medium, Gmsa::InlineInInitContainer),
            (None, Some(name)) if !gmsa::is_read(part) => finding(name, Severity::Medium, Gmsa::NamedInInitContainer),
            (Some(inline), None) => finding(inline, Severity::Medium, Gmsa::InlineWithoutName),
            (Some(inline), Some(_)) if gmsa::contradicts_named_spec(cluster.release, part) => {
                finding(inline, Severity::High, Gmsa::InlineDiffers)
            }
            (Some(inline), Some(_)) => finding(inline, Severity::Low, Gmsa::InlineMayDiffer),
            (None, Some(name)) if is_unknown => finding(name, Severity::Low, Gmsa::NoSuchSpec(shipped.clone())),
            (None, _) => None,
        });
    }
    let uses = first.fault(NAME, "a gMSA credential spec");
    let of_webhook = match gmsa::webhook(cluster.release, pod.workload.namespace()) {
        Webhook::Checks => None,
        Webhook::SkipsNamespace => finding(uses, Severity::Medium, Gmsa::NamespaceSkipped),
        Webhook::NotInEvidence => finding(uses, Severity::Info, Gmsa::NoWebhook),
    };
    findings.extend(of_webhook.map(|finding| finding.because(Cause::Written("webhook".to_owned()))));
    findings
}
