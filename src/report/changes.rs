//! From a comparison of two revisions to the report's data.

use itertools::Itertools;

use super::model::{AccountChange, Change, Changes, Report, UpgradeEntry};
use crate::diff::{AccessChange, Comparison, Hidden, Review, Side, UpgradeVerdict};
use crate::text;
use crate::triage::Occurrence;

impl Report {
    pub fn of_review(review: &Review) -> Self {
        let mut report = Self::of_comparison(&review.comparison, review.config_changes.clone(), review.notes.clone());
        review.disguise.iter().for_each(|(copy, original)| report.rename_folder(copy, original));
        report
    }

    /// `config` has the edits to the config, and `notes` what else a reviewer should know of the two sides.
    fn of_comparison(comparison: &Comparison, config: Vec<String>, notes: Vec<String>) -> Self {
        let mut changes = Changes {
            config: comparison.hidden.iter().map(hidden).chain(config).unique().collect(),
            notes: notes.into_iter().chain(comparison.notes.iter().cloned()).unique().collect(),
            widenings: comparison.widenings.clone(),
            ..Changes::default()
        };
        let Some(Side { job, audit }) = comparison.head.as_ref().or(comparison.base.as_ref()) else {
            return Self { changes: Some(changes), ..Self::default() };
        };
        let (survey, input) = (&audit.survey, &job.target.label);
        let mut report = Self::outline(job, survey);
        for merged in comparison.head.iter().flat_map(|head| &head.audit.findings) {
            report.add(job, survey, merged, Some(if merged.lead().is_new() { Change::New } else { Change::Existing }));
        }
        if let Some(Side { job, audit }) = &comparison.base {
            for index in &comparison.fixed {
                report.add(job, &audit.survey, &audit.findings[*index], Some(Change::Fixed));
            }
        }
        if comparison.head.is_none() {
            // What was wrong with a deleted chart no longer matters.
            (report.errors, report.notes, report.accounts) = Default::default();
        }
        let names = |runs: &[usize]| runs.iter().map(|run| survey.runs[*run].variant.name.clone()).collect();
        let account = |AccessChange { subject, runs, gained, lost }: &AccessChange| AccountChange {
            account: subject.clone(),
            gained: gained.permissions.clone(),
            lost: lost.permissions.clone(),
            gained_roles: gained.roles.clone(),
            lost_roles: lost.roles.clone(),
            variants: names(runs),
            when: survey.describe(runs, Some(&survey.runs[runs[0]].variant.overlay.without(&job.declared.base))),
            input: input.clone(),
        };
        let upgrade = |UpgradeVerdict { account, verdict, rolls_back, runs }: &UpgradeVerdict| UpgradeEntry {
            account: account.clone(),
            verdict: *verdict,
            rolls_back: *rolls_back,
            variants: names(runs),
            input: input.clone(),
        };
        changes.accounts = comparison.access.iter().map(account).collect();
        changes.upgrades = comparison.upgrades.iter().map(upgrade).collect();
        Self { changes: Some(changes), ..report }
    }

    /// Shows each path that starts with `from`, a scratch copy of the base, as starting with `to`.
    fn rename_folder(&mut self, from: &str, to: &str) {
        let rename = |text: &mut String| *text = text.replace(from, to);
        for entry in self.findings.iter_mut().chain(&mut self.suppressed) {
            for location in entry.locations.iter_mut().chain([&mut entry.location]) {
                location.file = location.file.replace(from, to).into();
            }
            let command = entry.reproduce.iter_mut().chain(entry.trigger.iter_mut().flatten());
            let words =
                [&mut entry.message, &mut entry.headline, &mut entry.when, &mut entry.fix.advice, &mut entry.fix.yaml];
            command.chain(words).chain(&mut entry.variants).for_each(rename);
        }
        for variant in &mut self.variants {
            variant.args.iter_mut().chain([&mut variant.name]).for_each(rename);
        }
        self.changes
            .iter_mut()
            .flat_map(|changes| changes.notes.iter_mut().chain(&mut changes.config))
            .for_each(rename);
    }
}

fn hidden(hidden: &Hidden) -> String {
    match hidden {
        Hidden::Suppressed(it) => {
            let what = if it.is_new() { "A new finding is suppressed" } else { "Newly suppressed" };
            format!("{what}: {}, because \"{}\".", summary(it), it.suppressed.as_deref().unwrap_or_default().trim())
        }
        Hidden::NoLongerFound(it) => format!("The new config no longer finds: {}.", summary(it)),
        Hidden::Lowered(it, now) => format!("Lowered to {now}: {}.", summary(it)),
        Hidden::LostVariants(names) => {
            format!("The matrix loses {}.", text::short_list(names.iter().map(|name| format!("`{name}`")), 3))
        }
        Hidden::OnlyInLostVariants(it) => format!("Only the base's variants show: {}.", summary(it)),
    }
}

fn summary(occurrence: &Occurrence) -> String {
    let finding = &occurrence.finding;
    let subject = finding.subject.in_bindings().map(|it| it.to_string());
    let subject = subject.or(finding.object.as_ref().map(ToString::to_string));
    let subject = subject.map(|subject| format!(" of {subject}")).unwrap_or_default();
    format!("{} `{}`{subject} at {}", occurrence.severity(), finding.rule, finding.location)
}
