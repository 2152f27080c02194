//! Windows pods, and their identities on the node and in Active Directory.

use itertools::Itertools;

use super::{Wording, object_names, permissions, pods};
use crate::admission::Fault;
use crate::admission::pod_security::Level;
use crate::analysis::ReleaseAnalysis;
use crate::finding::detail::{Gmsa, HostProcess, Misplacement, WindowsAdmission};
use crate::finding::{Finding, risks};
use crate::manifest::Owner;
use crate::rbac::{self, Sharers};
use crate::text;

pub(super) fn of(detail: &WindowsAdmission, finding: &Finding, analysis: &ReleaseAnalysis) -> Wording {
    let (id, name) = object_names(finding);
    match detail {
        WindowsAdmission::Placement { sign, problem, build } => {
            misplaced(finding, sign, problem).and_any(build.iter().map(|build| format!("It asks for {build}.")))
        }
        WindowsAdmission::Rejected { faults, is_injected } => Wording::new(
            format!("{name} is rejected for {}", Fault::list(faults)),
            format!("The API server rejects {id}."),
        )
        .and(format!("It has {}.", Fault::list(faults)))
        .and_any(is_injected.then_some(pods::INJECTED)),
        WindowsAdmission::AdministratorAsNonRoot(faults) => {
            let has = format!("has {} beside `runAsNonRoot: true`", Fault::list(faults));
            Wording::new(format!("{name} {has}"), format!("{id} {has}, so the kubelet does not start it."))
                .advising("Run it as `ContainerUser`.")
        }
        WindowsAdmission::HostProcess(detail) => host_process(finding, analysis, detail),
        WindowsAdmission::GmsaWildcard => gmsa_wildcard(finding),
        WindowsAdmission::GmsaUnchecked(fault, problem) => gmsa_unchecked(finding, fault, problem),
    }
}

fn misplaced(finding: &Finding, sign: &Fault, problem: &Misplacement) -> Wording {
    let (id, name) = object_names(finding);
    let problem = match problem {
        Misplacement::LinuxOnWindows(source) => {
            return Wording::new(
                format!("{name} is a Linux pod on Windows nodes"),
                format!("{id} has `os.name: linux`, but {source} puts it on Windows, where the kubelet rejects it."),
            )
            .advising("Make `os.name` and the placement agree.");
        }
        Misplacement::KeptOffWindows(source) => format!("{source} keeps it off Windows nodes, so it never runs"),
        Misplacement::Unplaced { pool_label } => format!(
            "no node selector, required affinity or RuntimeClass puts it on Windows, so it can land on a Linux node \
             and fail{}",
            pool_label
                .as_ref()
                .map(|key| format!(", unless only Windows nodes have its `{key}` label"))
                .unwrap_or_default()
        ),
    };
    Wording::new(format!("nothing puts {name} on Windows"), format!("{id} has {}, but {problem}.", Fault::list([sign])))
        .pasting("nodeSelector:\n  kubernetes.io/os: windows\n")
}

fn host_process(finding: &Finding, analysis: &ReleaseAnalysis, detail: &HostProcess) -> Wording {
    let (id, name) = object_names(finding);
    let identity =
        |name: &Option<String>| name.as_ref().map_or("an unstated identity".to_owned(), |name| format!("`{name}`"));
    let runs = format!("runs on the node itself as {}", text::and_list(detail.identities.iter().map(identity)));
    let level = match &detail.containers[..] {
        [] => "pod level".to_owned(),
        containers => format!("container level ({})", text::short_list(containers, 3)),
    };
    let place = (detail.on_windows.as_ref())
        .map_or("nothing puts it on Windows".to_owned(), |source| format!("on Windows by {source}"));
    let standard = match detail.enforced.as_ref().map(|demand| demand.standard.level) {
        Some(Level::Privileged) => "privileged".to_owned(),
        Some(level) => format!("{level}, which refuses it"),
        None => "not known, and must be privileged".to_owned(),
    };
    Wording::new(format!("{name} {runs}"), format!("{id} {runs}."))
        .and(format!("HostProcess: set at {level}. hostNetwork: {}.", detail.has_host_network))
        .and(format!("Placement: {}.", [&place].into_iter().chain(&detail.build).join(", ")))
        .and(format!("Pod Security level of {}: {standard}.", pods::namespace(finding)))
        .and_any(own_grants(finding, analysis).map(|grants| format!("RBAC: {grants}.")))
        .advising(match detail.strongest.as_deref() {
            Some("system" | "localsystem" | "administrators") => {
                r"Try `runAsUserName: NT AUTHORITY\Local service`, or else `NT AUTHORITY\NetworkService`."
            }
            Some("networkservice") | None => {
                r"Try `runAsUserName: NT AUTHORITY\Local service`, the weakest built-in identity."
            }
            Some("localservice") => {
                "This is the weakest built-in identity; only a local group of your own can have less."
            }
            Some(_) => r"Check what that local group may do on the node, or try `NT AUTHORITY\Local service`.",
        })
}

/// What the account may do beyond what every account may.
fn own_grants(finding: &Finding, analysis: &ReleaseAnalysis) -> Option<String> {
    let identity = analysis.accounts.get(finding.account()?)?;
    let own = identity.grants.iter().filter(|grant| grant.binding.object.owner != Owner::Kubernetes);
    let held = own.flat_map(|grant| grant.permissions()).collect();
    let danger =
        risks::worst_of(analysis, identity, &held).map(|danger| format!(", which lets it {}", danger.risk.lets));
    Some(match &rbac::describe(&held)[..] {
        [] => format!("{} has no grants of its own in the input", identity.account),
        rules => format!("{} can {}{}", identity.account, text::short_list(rules, 2), danger.unwrap_or_default()),
    })
}

fn gmsa_wildcard(finding: &Finding) -> Wording {
    let specs = match finding.permissions.iter().map(|it| it.name.as_ref()).collect::<Option<Vec<_>>>() {
        Some(names) => format!("the gMSA credential spec {}", text::short_list(names, 3)),
        None => "every gMSA credential spec".to_owned(),
    };
    let scope = permissions::scope(finding.permissions.first().and_then(|it| it.namespace.as_deref()));
    Wording::new(
        format!("use {specs} {scope}"),
        format!(
            "{} can use {specs} {scope}, and so run pods under that identity in Active Directory.",
            finding.subject
        ),
    )
    .and_any(match finding.subject.in_bindings().and_then(|subject| subject.sharers()) {
        Some(Sharers::Authenticated | Sharers::AllPods) => Some("That is every pod."),
        Some(Sharers::NamespacePods) => Some("That is every pod in the namespace."),
        _ => None,
    })
}

fn gmsa_unchecked(finding: &Finding, fault: &Fault, problem: &Gmsa) -> Wording {
    let (id, name) = object_names(finding);
    let wording =
        Wording::new(format!("the gMSA spec of {name} goes unchecked"), format!("{id} has {}.", Fault::list([fault])));
    match problem {
        Gmsa::InlineInInitContainer => {
            wording.and("The webhook never reads init containers, so nothing checks that the account may use it.")
        }
        Gmsa::NamedInInitContainer => {
            wording.and("The webhook never reads init containers, so it neither checks `use` nor fills in the spec.")
        }
        Gmsa::InlineWithoutName => {
            wording.and("It has no name, so the webhook rejects the pod; without the webhook, nothing checks it.")
        }
        Gmsa::InlineDiffers => wording.and("It differs from the named spec, so the webhook rejects the pod."),
        Gmsa::InlineMayDiffer => {
            wording.and("The webhook rejects the pod as soon as that differs from the named spec.")
        }
        Gmsa::NoSuchSpec(shipped) => wording
            .and(format!(
                "The input has only {}, and the webhook fails on a spec that does not exist.",
                text::short_list(shipped, 3)
            ))
            .advising("Correct the name, or pass the spec with --with."),
        Gmsa::NamespaceSkipped => wording
            .and(format!(
                "The gMSA webhook skips {}, so nothing checks `use` or fills in the spec.",
                pods::namespace(finding)
            ))
            .advising("Run the pod in a namespace that the webhook covers."),
        Gmsa::NoWebhook => wording
            .and("The gMSA webhook is not in the input; without it, nothing checks `use` or fills in the spec.")
            .advising("Install the gMSA webhook, and pass its ValidatingWebhookConfiguration with --with."),
    }
}
