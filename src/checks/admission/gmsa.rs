//! Active Directory identities that more pods can take than should.

use itertools::Itertools;

use super::at_fault;
use crate::admission::windows::gmsa::{self, GROUP, INLINE, NAME, RESOURCE, Webhook};
use crate::admission::{Cluster, Fault, Pod};
use crate::checks::{Check, Family, Finding, Run, Severity};
use crate::manifest::Json;
use crate::rbac::{Grant, Permission, Subject};
use crate::text;

pub(super) const WILDCARD: Check = Check {
    id: "gmsa-wildcard",
    family: Family::Admission,
    severity: Severity::High,
    summary: "`use` of gMSA credential specs is granted on every spec, or to a broad group",
    explanation: "`use` of a GMSACredentialSpec lets a pod act as that Active Directory account. Without resourceNames \
        it covers every spec, present and future; given to a group of accounts, it covers every pod in it. Named specs \
        for the accounts of one namespace are `medium`. The gMSA webhook's own account, which needs every spec, is \
        left alone.",
    remedy: "Grant `use` to the pod's own ServiceAccount, with the spec's name in resourceNames.",
    run: Run::Elsewhere,
};

pub(super) const UNCHECKED: Check = Check {
    id: "gmsa-unchecked",
    family: Family::Admission,
    severity: Severity::Medium,
    summary: "a pod's gMSA credential spec does not go through the webhook's check",
    explanation: "Only the gMSA webhook checks `use` and fills in a named spec. It never reads init containers, skips \
        some namespaces, rejects an inline spec that has no name or differs from the named one, and fails on a spec \
        that does not exist. Where the input does not show the webhook at all, the finding is `info`.",
    remedy: "Name the spec with `gmsaCredentialSpecName` in the pod's `securityContext`, and let the webhook fill it \
        in.",
    run: Run::Elsewhere,
};

pub(super) fn wildcards(cluster: &Cluster) -> Vec<Finding> {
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
        let (breadth, is_everyone) = match subject {
            Subject::Group(name) if matches!(&**name, "system:authenticated" | "system:serviceaccounts") => {
                (" That is every pod.", true)
            }
            Subject::Group(name) if name.starts_with("system:serviceaccounts:") => {
                (" That is every pod in the namespace.", false)
            }
            _ if names.is_empty() && !is_webhook(subject) => ("", false),
            _ => return None,
        };
        let specs = if names.is_empty() {
            "every gMSA credential spec".to_owned()
        } else {
            format!("the gMSA credential spec {}", text::short_list(names, 3))
        };
        let scope = grant.namespace().map_or("cluster-wide".to_owned(), |namespace| format!("in {namespace}"));
        let message = format!(
            "{subject} can use {specs} {scope}, and so run pods under that identity in Active Directory.{breadth}"
        );
        let permissions = grant.rule().names().map(|name| any_use.clone().within(grant.namespace()).named(name));
        let severity = if names.is_empty() || is_everyone { Severity::High } else { Severity::Medium };
        let finding = WILDCARD.finding(grant.object(), grant.location(), message).distinct_by(subject);
        Some(Finding { account: subject.account().cloned(), ..finding.rated(severity).about(permissions) })
    };
    let bindings = cluster.rbac.bindings().filter(|binding| binding.object.owner != crate::manifest::Owner::Kubernetes);
    let grants = bindings
        .flat_map(|binding| cluster.rbac.grants_through(binding))
        .filter(|g| g.is_from_release() && is_about_gmsa(g));
    grants
        .flat_map(|grant| grant.binding.subjects.iter().filter_map(|subject| finding(&grant, subject)).collect_vec())
        .collect()
}

pub(super) fn unchecked(cluster: &Cluster, pod: &Pod) -> Vec<Finding> {
    let parts = pod.parts().filter(|part| part.body.text(NAME).or(part.body.text(INLINE)).is_some()).collect_vec();
    let Some(first) = parts.first() else { return Vec::new() };
    let (id, namespace) = (&pod.workload.object.id, pod.workload.namespace());
    let note = |fault: Fault, severity, outcome: &str| {
        let message = format!("{id} has {}. {outcome}.", Fault::list([&fault]));
        at_fault(&UNCHECKED, pod, &fault, message).rated(severity).distinct_by(outcome)
    };
    let shipped = gmsa::specs(cluster.release).map(|spec| spec.id.name.as_str()).collect_vec();
    let mut findings = Vec::new();
    for part in &parts {
        // The spec's text names the domain and the account, so it is never quoted.
        let inline = part.body.text(INLINE).map(|_| part.fault(INLINE, "an inline gMSA credential spec"));
        findings.extend(match (inline, part.if_set(NAME, |name| name != "")) {
            (Some(inline), _) if !gmsa::is_read(part) => Some(note(
                inline,
                Severity::Medium,
                "The webhook never reads init containers, so nothing checks that the account may use it",
            )),
            (None, Some(name)) if !gmsa::is_read(part) => Some(note(
                name,
                Severity::Medium,
                "The webhook never reads init containers, so it neither checks `use` nor fills in the spec",
            )),
            (Some(inline), None) => Some(note(
                inline,
                Severity::Medium,
                "It has no name, so the webhook rejects the pod; without the webhook, nothing checks it",
            )),
            (Some(inline), Some(_)) if gmsa::contradicts_named_spec(cluster.release, part) => {
                Some(note(inline, Severity::High, "It differs from the named spec, so the webhook rejects the pod"))
            }
            (Some(inline), Some(_)) => Some(note(
                inline,
                Severity::Low,
                "The webhook rejects the pod as soon as that differs from the named spec",
            )),
            (None, Some(name))
                if !shipped.is_empty() && part.body.text(NAME).is_some_and(|name| !shipped.contains(&name)) =>
            {
                let outcome = format!(
                    "The input has only {}, and the webhook fails on a spec that does not exist",
                    text::short_list(&shipped, 3)
                );
                Some(note(name, Severity::Low, &outcome).advising("Correct the name, or pass the spec with --with."))
            }
            (None, _) => None,
        });
    }
    let uses = first.fault(NAME, "a gMSA credential spec");
    findings.extend(match gmsa::webhook(cluster.release, namespace) {
        Webhook::Checks => None,
        Webhook::SkipsNamespace => {
            let outcome = format!("The gMSA webhook skips {namespace}, so nothing checks `use` or fills in the spec");
            Some(note(uses, Severity::Medium, &outcome).advising("Run the pod in a namespace that the webhook covers."))
        }
        Webhook::NotInEvidence => Some(
            note(
                uses,
                Severity::Info,
                "The gMSA webhook is not in the input; without it, nothing checks `use` or fills in the spec",
            )
            .advising("Install the gMSA webhook, and pass its ValidatingWebhookConfiguration with --with."),
        ),
    });
    findings
}
