//! A finding after triage: with all its places, its cause, and why its severity changed.

use itertools::Itertools;

use super::{Fix, Wording, permissions, wiring};
use crate::analysis::ReleaseAnalysis;
use crate::finding::{Cause, Family, Finding, RuleId};
use crate::survey::Survey;
use crate::text;
use crate::triage::{Merged, Reason};

/// `analysis` is of the variant of the finding's lead.
pub fn of_merged(merged: &Merged, survey: &Survey, analysis: &ReleaseAnalysis) -> Wording {
    let lead = merged.lead();
    let is_pooled = matches!(merged.key.cause, Cause::Grant { .. }) || merged.key.rule == RuleId::MissingPermission;
    let mut wording = if is_pooled {
        super::of(&Finding::clone(&lead.finding).about(merged.permissions()), analysis)
    } else {
        super::of(&lead.finding, analysis).and_any(other_objects(merged))
    };
    if let Some(fault) = &lead.fault {
        let cause = super::of(fault, analysis);
        wording = wording.and(wiring::as_cause(fault, &cause));
        if matches!(merged.key.cause, Cause::Fault(..)) {
            wording.fix = cause.fix;
        }
    }
    // Adding the rule would undo a mode that is restricted on purpose.
    if matches!(
        lead.adjustments().last().map(|it| &it.reason),
        Some(Reason::GrantedByOtherValues | Reason::InUnrenderedRule(_))
    ) {
        wording.fix = Fix::default();
        wording = wording.advising("Nothing needs to change if the program does without it under these values.");
    }
    let reasons = lead.adjustments().iter().filter_map(|it| explanation(&it.reason, merged.key.rule));
    let removal = merged.removed_by.iter().map(|values| format!("Setting {} removes it.", values.summary()));
    let wording = wording.and_any(reasons).and_any(lacked_elsewhere(merged)).and_any(needed_elsewhere(merged, survey));
    wording.and_any(opt_in(merged, survey)).and_any(removal)
}

/// Why a grant that the first variant needs is not rated as needed.
fn needed_elsewhere(merged: &Merged, survey: &Survey) -> Option<String> {
    let in_first = merged.others.iter().filter(|it| it.key == merged.key && Some(&it.run) == merged.runs.first());
    let asker = in_first.filter(|it| it.run != merged.lead().run).find_map(|it| it.finding.needed_by())?;
    let variant = &survey.runs[merged.lead().run].variant.name;
    Some(format!("It is needed by {asker}, but not under `{variant}`, which grants it all the same."))
}

fn other_objects(merged: &Merged) -> Option<String> {
    let others = merged.told().filter_map(|it| it.finding.object.as_ref()).unique().skip(1).collect_vec();
    (!others.is_empty() && merged.key.rule != RuleId::MissingAccount)
        .then(|| format!("The same holds for {}.", text::short_list(others, 3)))
}

fn explanation(reason: &Reason, rule: RuleId) -> Option<String> {
    Some(match reason {
        Reason::ToldByMissingPermission => "A missing-permission finding tells what this breaks.".to_owned(),
        Reason::SuppliedAccount(_) if rule == RuleId::MissingPermission => {
            "The values name an account that the user supplies, along with its grants.".to_owned()
        }
        Reason::ExploredValues => {
            "These values may be meant to go with others; if so, let the chart `fail` without them.".to_owned()
        }
        Reason::MadeUpValue => "A value that exploration made up may be the cause.".to_owned(),
        Reason::MadeUpCluster => "Exploration made this cluster up, and nobody may run one like it.".to_owned(),
        Reason::Retired => "No supported Kubernetes asks about a PodSecurityPolicy.".to_owned(),
        Reason::MadeUpName => "Other names may sort the other way.".to_owned(),
        Reason::UserManaged(values) => {
            format!("The values leave this to the user ({}), who must supply it.", text::short_list(values, 1))
        }
        Reason::ToldByFault => "Another finding tells why.".to_owned(),
        Reason::GrantedByOtherValues => "Other values grant it.".to_owned(),
        Reason::InUnrenderedRule(rule) => format!("The rule at {rule} may grant it, but no variant rendered that."),
        Reason::NewCall => "The base makes no such call.".to_owned(),
        Reason::Regression => "The base meets this need.".to_owned(),
        Reason::NewEvidence => "The base shows no sign of this.".to_owned(),
        Reason::NewNeed => "The need comes with this change too, so the grant is rated by its reach.".to_owned(),
        _ => return None,
    })
}

/// What other variants lack for the same cause, and the one that is worded does not.
fn lacked_elsewhere(merged: &Merged) -> Option<String> {
    let told = merged.permissions();
    let is_told = |it: &&crate::rbac::Permission| {
        told.iter().any(|known| (&known.verb, &known.resource) == (&it.verb, &it.resource))
    };
    let all = merged.shown.iter().filter(|_| merged.key.rule == RuleId::MissingPermission);
    let more = all.flat_map(|it| &it.finding.permissions).filter(|it| !is_told(it)).cloned().collect();
    let words = permissions::in_full(&more);
    (!words.is_empty()).then(|| format!("Under other values it also cannot {words}."))
}

fn opt_in(merged: &Merged, survey: &Survey) -> Option<String> {
    let (first, _) = survey.rendered().next()?;
    let values = merged.trigger.as_ref()?.without(&survey.runs[first].variant.overlay);
    let is_opt_in = merged.key.rule.family() == Family::Excess && merged.occurrences().all(|it| it.run != first);
    let values = text::short_list(survey.redacted(&values).settings(), 3);
    (is_opt_in && !values.is_empty()).then(|| format!("This is opt-in: it appears only with {values}."))
}
