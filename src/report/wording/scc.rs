//! OpenShift's security context constraints.

use itertools::Itertools;

use super::{Wording, object_names, pods};
use crate::admission::Fault;
use crate::admission::scc::{self, Power};
use crate::analysis::ReleaseAnalysis;
use crate::finding::Finding;
use crate::finding::detail::{SccAdmission, SccRefusal};
use crate::rbac::{self, Rule};
use crate::text;

pub(super) fn of(detail: &SccAdmission, finding: &Finding, analysis: &ReleaseAnalysis) -> Wording {
    match detail {
        SccAdmission::Denied(refusal) => with_fix(denied(finding, analysis, refusal), finding, refusal),
        SccAdmission::Excess { granted, enough, surplus, may_need_root, is_enough_by_default, is_own_scc } => {
            let strongest = granted.last().map_or("", String::as_str);
            let others = if granted.len() > 1 { format!(" and {} more", granted.len() - 1) } else { String::new() };
            let enough = text::and_list(enough);
            let may_use = format!("may use SCC {strongest}{others}, but its pods fit {enough}");
            Wording::new(may_use.clone(), format!("{} {may_use}.", finding.subject))
                .and(format!("None of them asks for {}.", text::short_list(surplus, 4)))
                .and_any(
                    may_need_root.then_some("An image may still rely on running as root; if so, state `runAsUser: 0`."),
                )
                .advising(match (is_enough_by_default, is_own_scc) {
                    (true, _) => format!("Remove the grant: every account may use {enough}."),
                    (_, true) => format!("Take that out of the SCC, or grant `use` of {enough} instead."),
                    _ => format!("Grant `use` of {enough} instead, by name."),
                })
        }
    }
}

fn denied(finding: &Finding, analysis: &ReleaseAnalysis, refusal: &SccRefusal) -> Wording {
    let (id, name) = object_names(finding);
    let is_bare = finding.object.as_ref().is_some_and(|id| id.kind == "Pod");
    let wanted = refusal.wanted.as_ref().map(|(scc, _)| format!("; it needs {scc}")).unwrap_or_default();
    Wording::new(
        format!("{name} fits no SCC that it may use{wanted}"),
        format!("{id} fits no SCC that {} may use, so {}.", finding.subject, pods::refusal(finding, analysis)),
    )
    .and_any(refusal.pin.iter().map(|pin| insistence(pin, refusal)))
    .and_any(
        refusal.refused_by.iter().map(|(scc, faults)| format!("SCC {scc} refuses it for {}.", Fault::list(faults))),
    )
    .and_any((refusal.pin.is_none() && refusal.refused_by.is_none()).then_some("It may use none at all."))
    .and_any(refusal.narrowest.iter().map(|scc| format!("The narrowest SCC that fits is {scc}.")))
    .and_any(is_bare.then_some("A bare Pod also passes if whoever creates it may use one."))
}

fn insistence(pin: &str, refusal: &SccRefusal) -> String {
    let problem = if refusal.pin_is_unknown {
        let guess = refusal.pin_meant.as_ref().map(|near| format!(" (did you mean {near}?)")).unwrap_or_default();
        format!(", which is neither a default SCC nor in the input{guess}")
    } else if refusal.pin_is_usable {
        String::new()
    } else {
        ", which the account may not use".to_owned()
    };
    format!("Its `{}` annotation demands {pin}{problem}.", scc::PIN)
}

fn with_fix(wording: Wording, finding: &Finding, refusal: &SccRefusal) -> Wording {
    if refusal.is_windows {
        return wording.advising("Set `os.name: windows` in the pod's spec: SCCs skip such pods.");
    }
    let Some(((name, powers), account)) = refusal.wanted.as_ref().zip(finding.account()) else { return wording };
    let rules = rbac::compact(&finding.permissions).values().flatten().map(Rule::to_yaml).join("");
    let mut advice = match &refusal.pin {
        Some(pin) if pin == name => format!("Grant `use` of {name}."),
        Some(_) if rules.is_empty() => format!("Change the annotation to {name}."),
        Some(_) => format!("Change the annotation to {name}, and grant its `use`."),
        None => format!("Remove those fields if the pod can do without them. Else grant `use` of {name}."),
    };
    if rules.is_empty() {
        return wording.advising(advice);
    }
    let grave = powers.iter().filter(|power| matches!(power, Power::Host(_) | Power::Root)).collect_vec();
    if !grave.is_empty() {
        advice += &format!(" This is itself a dangerous grant: it permits {}.", text::short_list(grave, 3));
    }
    advice.extend(refusal.without_seccomp.iter().map(|scc| format!(" Without `seccompProfile`, {scc} would do.")));
    let role = format!("{}-scc-{name}", account.name);
    wording.advising(advice).pasting(rbac::role_and_binding(&role, Some(&account.namespace), &rules, account))
}
