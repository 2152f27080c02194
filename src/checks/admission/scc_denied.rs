//! Pods that fit no SCC which their account may use.

use itertools::Itertools;

use super::{at_fault, refusal};
use crate::admission::scc::{self, Applicant, Constraint, Power};
use crate::admission::{Cluster, Fault, Pod, windows};
use crate::analysis::ReleaseAnalysis;
use crate::checks::{Check, Family, Finding, Fix, Run, Severity};
use crate::manifest::pointer_token;
use crate::rbac::{self, Account, Grants, Rule};
use crate::text;

pub(super) const CHECK: Check = Check {
    id: "scc-denied",
    family: Family::Admission,
    severity: Severity::High,
    summary: "a pod fits no OpenShift SCC that its account may use",
    explanation: "Checked with `--platform openshift`, and wherever the input has an SCC. The finding names the fields \
        that the nearest usable SCC refuses, and the narrowest SCC that fits. `openshift.io/required-scc` narrows the \
        choice to one. A bare Pod is `medium`, since its creator's SCCs count too; an account with a grant that is not \
        in the input is `info`.",
    remedy: "Remove those fields, which OpenShift fills in, or grant `use` of an SCC that fits.",
    run: Run::Elsewhere,
};

pub(super) fn finding(analysis: &ReleaseAnalysis, cluster: &Cluster, pod: &Pod) -> Option<Finding> {
    if !scc::judges(cluster, pod) || scc::selected(cluster, pod).is_some() {
        return None;
    }
    let account = Account::of(pod.workload);
    let grants = &analysis.accounts.get(&account)?.grants;
    let applicant = Applicant::new(cluster.release, pod);
    let (fault, reason) = reason(cluster, pod, &applicant, grants)?;
    let narrowest = cluster.constraints().iter().find(|scc| applicant.fits(scc));
    let mut message =
        format!("{} fits no SCC that {account} may use, so {}. {reason}", pod.workload.object.id, refusal(pod));
    message += &narrowest.map(|scc| format!(" The narrowest SCC that fits is {}.", scc.name)).unwrap_or_default();
    let mut severity = Severity::High;
    if pod.workload.object.is("", "Pod") {
        message += " A bare Pod also passes if whoever creates it may use one.";
        severity = Severity::Medium;
    }
    let in_reach = analysis
        .policy
        .bindings_reaching(&account)
        .filter(|b| b.namespace().is_none_or(|name| name == account.namespace));
    let outside_roles =
        in_reach.filter(|binding| analysis.is_outside_role(&binding.role)).map(|binding| binding.role.to_string());
    let unseen = scc::unseen(cluster, pod, grants).into_iter().map(|name| format!("SCC {name}"));
    if let Some(unseen) = unseen.chain(outside_roles).next() {
        message += &format!(" {unseen} may admit it, but is not in the input; pass it with --with.");
        severity = Severity::Info;
    }
    // A pod that fits the SCC which it insists on lacks only the grant.
    let wanted = scc::fitting(cluster, pod).first().copied().or(narrowest);
    let lacking =
        wanted.filter(|scc| !scc.is_usable_by(&account, grants)).map(|scc| scc::use_of(scc.name, &account.namespace));
    let finding = at_fault(&CHECK, pod, &fault, message).rated(severity).about(lacking.clone());
    Some(match wanted {
        _ if windows::is_windows(cluster.release, pod) => {
            finding.advising("Set `os.name: windows` in the pod's spec: SCCs skip such pods.")
        }
        Some(wanted) => {
            let rules =
                rbac::compact(&lacking.into_iter().collect_vec()).values().flatten().map(Rule::to_yaml).join("");
            Finding { fix: fix(cluster, pod, &applicant, wanted, &rules), ..finding }
        }
        None => finding,
    })
}

/// The line to point at, and a sentence on why the pod is refused.
fn reason(cluster: &Cluster, pod: &Pod, applicant: &Applicant, grants: &Grants) -> Option<(Fault, String)> {
    let account = Account::of(pod.workload);
    let refuses = |scc: &Constraint, faults: Vec<Fault>| {
        Some((faults.first()?.clone(), format!("SCC {} refuses it for {}.", scc.name, Fault::list(&faults))))
    };
    let Some(name) = scc::pin(pod) else {
        let usable = cluster.constraints().iter().filter(|scc| scc.is_usable_by(&account, grants));
        let ranked = usable.map(|scc| (scc, applicant.faults(scc))).min_by_key(|(scc, faults)| {
            (scc.requires_user_namespace() != pod.has_user_namespace(), scc.object.is_none(), faults.len())
        });
        let none = || Some((pod.spec().fault("/containers", ""), "It may use none at all.".to_owned()));
        return ranked.map_or_else(none, |(scc, faults)| refuses(scc, faults));
    };
    let pin = Fault {
        pointer: format!("/metadata/annotations/{}", pointer_token(scc::PIN)),
        container: None,
        what: String::new(),
    };
    let insists = format!("Its `{}` annotation demands {name}", scc::PIN);
    let Some(pinned) = cluster.constraints().iter().find(|scc| scc.name == name) else {
        let near = text::nearest(name, cluster.constraints().iter().map(|scc| scc.name));
        let guess = near.map(|near| format!(" (did you mean {near}?)")).unwrap_or_default();
        return Some((pin, format!("{insists}, which is neither a default SCC nor in the input{guess}.")));
    };
    let access = if pinned.is_usable_by(&account, grants) { "" } else { ", which the account may not use" };
    Some(match refuses(pinned, applicant.faults(pinned)) {
        Some((fault, refusal)) => (fault, format!("{insists}{access}. {refusal}")),
        None => (pin, format!("{insists}{access}.")),
    })
}

/// `rules` grant the use of `wanted`, and are empty if the account has that already.
fn fix(cluster: &Cluster, pod: &Pod, applicant: &Applicant, wanted: &Constraint, rules: &str) -> Fix {
    let (account, name) = (Account::of(pod.workload), wanted.name);
    let mut advice = match scc::pin(pod) {
        Some(pin) if pin == name => format!("Grant `use` of {name}."),
        Some(_) if rules.is_empty() => format!("Change the annotation to {name}."),
        Some(_) => format!("Change the annotation to {name}, and grant its `use`."),
        None => format!("Remove those fields if the pod can do without them. Else grant `use` of {name}."),
    };
    if rules.is_empty() {
        return Fix { advice, yaml: String::new() };
    }
    let grave = wanted.powers().into_iter().filter(|power| matches!(power, Power::Host(_) | Power::Root)).collect_vec();
    if !grave.is_empty() {
        advice += &format!(" This is itself a dangerous grant: it permits {}.", text::short_list(grave, 3));
    }
    let is_only_about_seccomp =
        |scc: &&Constraint| applicant.faults(scc).iter().all(|fault| fault.pointer.contains("/seccompProfile"));
    let lesser = cluster.constraints().iter().find(is_only_about_seccomp).filter(|scc| scc.is_narrower_than(wanted));
    advice += &lesser.map(|scc| format!(" Without `seccompProfile`, {} would do.", scc.name)).unwrap_or_default();
    let role = format!("{}-scc-{name}", account.name);
    Fix { advice, yaml: rbac::role_and_binding(&role, Some(&account.namespace), rules, &account) }
}
