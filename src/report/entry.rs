//! From one finding to its entry in the report.

use itertools::Itertools;
use sha2::{Digest, Sha256};

use super::model::{AdjustmentEntry, Change, Entry, VariantPart};
use super::wording;
use crate::analysis::ReleaseAnalysis;
use crate::audit::Job;
use crate::finding::{Cause, FindingKey, Installation, Subject};
use crate::survey::Survey;
use crate::text;
use crate::triage::{Adjustment, Merged};

impl Entry {
    /// None only if the finding's variant did not render, which cannot be.
    pub(super) fn of(job: &Job, survey: &Survey, merged: &Merged, change: Option<Change>) -> Option<Self> {
        let (lead, analysis) = (merged.lead(), survey.runs[merged.lead().run].analysis()?);
        let (finding, wording) = (&lead.finding, wording::of_merged(merged, survey, analysis));
        let trigger = merged.trigger.as_ref().map(|overlay| survey.redacted(overlay).args());
        // One render cannot show a change from one to another.
        let shown_by = trigger.as_ref().filter(|_| !matches!(finding.cause, Cause::Upgrade { .. }));
        let start = [job.command.clone(), survey.user_args()].concat();
        let command = |args| start.iter().chain(args).map(|word| text::shell_word(word)).join(" ");
        let adjustment = |Adjustment { reason, from, to }: &Adjustment| AdjustmentEntry {
            reason: reason.id(),
            from: *from,
            to: *to,
        };
        let is_somebody = !matches!(finding.subject, Subject::Role | Subject::Release);
        Some(Self {
            rule: finding.rule,
            severity: merged.severity(),
            adjustments: lead.adjustments().iter().map(adjustment).collect(),
            change,
            account: finding.account().cloned(),
            subject: is_somebody.then(|| finding.subject.to_string()),
            object: finding.object.clone(),
            permissions: merged.permissions().into_iter().collect(),
            location: finding.location.clone(),
            locations: merged.occurrences().map(|it| &it.finding.location).unique().cloned().collect(),
            variants: names(survey, merged.runs.iter().copied()),
            by_variant: by_variant(survey, merged),
            when: survey.describe(&merged.runs, merged.trigger.as_ref()),
            reproduce: shown_by.map(command),
            trigger,
            message: wording.message(),
            fingerprint: identity(merged, analysis),
            suppressed_because: merged.suppressed().map(str::to_owned),
            input: job.target.label.clone(),
            removed_by: merged.removed_by.as_ref().map(|values| values.summary()),
            effect: wording.effect,
            label: wording.label,
            headline: wording.headline,
            fix: wording.fix,
            finding: finding.clone(),
        })
    }
}

fn names(survey: &Survey, runs: impl Iterator<Item = usize>) -> Vec<String> {
    runs.sorted().map(|run| survey.runs[run].variant.name.clone()).collect()
}

fn by_variant(survey: &Survey, merged: &Merged) -> Vec<VariantPart> {
    let runs_with =
        merged.permissions_by_run().into_iter().map(|(run, permissions)| (permissions, run)).into_group_map();
    let parts = runs_with.into_iter().sorted_by_key(|(_, runs)| runs[0]).map(|(permissions, runs)| VariantPart {
        variants: names(survey, runs.into_iter()),
        permissions: permissions.into_iter().cloned().collect(),
    });
    Some(parts.collect_vec()).filter(|parts| parts.len() > 1).unwrap_or_default()
}

/// A hash of the chart's name and the finding's key. Where each line is a finding, the template counts too.
fn identity(merged: &Merged, analysis: &ReleaseAnalysis) -> String {
    let installation = Installation::of(analysis);
    let key = FindingKey { subject: installation.portable(&merged.key.subject), ..merged.key.clone() };
    let file = &merged.finding().location.file;
    let template = file.rsplit("/templates/").next().filter(|_| !key.spans_lines() && file.contains("/templates/"));
    hash(&format!("{} {} {} {:?} {template:?}", installation.chart, key.rule, key.subject, key.cause))
}

pub(super) fn hash(text: &str) -> String {
    Sha256::digest(text).iter().take(16).map(|byte| format!("{byte:02x}")).join("")
}
