//! From a comparison of two revisions to the report's data.

use itertools::Itertools;

use super::gains;
use super::model::{Acceptance, AccountChange, Change, Changes, Report, UpgradeEntry, VariantEntry};
use super::wording::permissions;
use crate::audit::Job;
use crate::diff::{AccessChange, Comparison, Hidden, Review, Side, UpgradeVerdict, Upheld};
use crate::finding::Finding;
use crate::survey::Survey;
use crate::text;
use crate::triage::Occurrence;

impl Report {
    pub fn of_review(review: &Review) -> Self {
        let mut report = Self::of_comparison(&review.comparison, review.config_changes.clone(), review.notes.clone());
        review.upheld.iter().for_each(|upheld| report.add_upheld(upheld));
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
        changes.accepted = comparison.hidden.iter().filter_map(|it| Acceptance::of(it, input)).collect();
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
        let upgrade = |UpgradeVerdict { account, verdict, rolls_back, runs }: &UpgradeVerdict| UpgradeEntry {
            account: account.clone(),
            verdict: *verdict,
            rolls_back: *rolls_back,
            variants: names(runs),
            input: input.clone(),
        };
        changes.accounts = comparison
            .access
            .iter()
            .map(|change| account_change(change, job, survey, comparison.head.is_none()))
            .collect();
        changes.upgrades = comparison.upgrades.iter().map(upgrade).collect();
        Self { changes: Some(changes), ..report }
    }

    fn add_upheld(&mut self, Upheld { side: Side { job, audit }, access }: &Upheld) {
        audit.findings.iter().for_each(|merged| self.add(job, &audit.survey, merged, Some(Change::New)));
        let shown = self.findings.iter().flat_map(|entry| &entry.variants).collect_vec();
        let is_further =
            |it: &VariantEntry| shown.contains(&&it.name) && self.variants.iter().all(|own| own.name != it.name);
        let further = Self::outline(job, &audit.survey).variants.into_iter().filter(is_further).collect_vec();
        self.variants.extend(further);
        let changes = self.changes.get_or_insert_default();
        changes.accounts.extend(access.iter().map(|change| account_change(change, job, &audit.survey, false)));
        if audit.findings.iter().any(|merged| merged.suppressed().is_none()) {
            changes.config.insert(
                0,
                "The base's config judges this change too. Its edits count once they are merged.".to_owned(),
            );
        }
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

fn account_change(change: &AccessChange, job: &Job, survey: &Survey, is_deleted: bool) -> AccountChange {
    let AccessChange { subject, runs, gained, lost, .. } = change;
    AccountChange {
        lines: gains::lines(change, survey.runs[runs[0]].analysis().filter(|_| !is_deleted)),
        account: subject.clone(),
        gained: gained.permissions.clone(),
        lost: lost.permissions.clone(),
        gained_roles: gained.roles.clone(),
        lost_roles: lost.roles.clone(),
        variants: runs.iter().map(|run| survey.runs[*run].variant.name.clone()).collect(),
        when: survey.describe(runs, Some(&survey.runs[runs[0]].variant.overlay.without(&job.declared.base))),
        input: job.target.label.clone(),
    }
}

impl Acceptance {
    fn of(hidden: &Hidden, input: &str) -> Option<Self> {
        let Hidden::Suppressed(merged) = hidden else { return None };
        Some(Self {
            rule: merged.key.rule,
            severity: merged.severity(),
            change: if merged.lead().is_new() { Change::New } else { Change::Existing },
            subject: subject(merged.finding()),
            permissions: merged.permissions().into_iter().collect(),
            location: merged.finding().location.clone(),
            reason: merged.suppressed()?.trim().to_owned(),
            input: input.to_owned(),
        })
    }
}

fn hidden(hidden: &Hidden) -> String {
    match hidden {
        Hidden::Suppressed(merged) => {
            let what = if merged.lead().is_new() { "A new finding is suppressed" } else { "Newly suppressed" };
            let permissions = Some(permissions::in_full(&merged.permissions())).filter(|it| !it.is_empty());
            let accepted = permissions.map(|it| format!(" Accepted: {it}.")).unwrap_or_default();
            let reason = merged.suppressed().unwrap_or_default().trim();
            format!("{what}: {}, because \"{reason}\".{accepted}", summary(merged.lead()))
        }
        Hidden::NoLongerFound(it) => format!("The new config no longer finds: {}.", summary(it)),
        Hidden::Lowered(it, now) => format!("Lowered to {now}: {}.", summary(it)),
        Hidden::LostVariants(names) => {
            format!("The matrix loses {}.", text::short_list(names.iter().map(|name| format!("`{name}`")), 3))
        }
        Hidden::OnlyInLostVariants(it) => format!("Only the base's variants show: {}.", summary(it)),
    }
}

fn subject(finding: &Finding) -> Option<String> {
    finding.subject.in_bindings().map(|it| it.to_string()).or(finding.object.as_ref().map(ToString::to_string))
}

fn summary(occurrence: &Occurrence) -> String {
    let finding = &occurrence.finding;
    let subject = subject(finding).map(|subject| format!(" of {subject}")).unwrap_or_default();
    format!("{} `{}`{subject} at {}", occurrence.severity(), finding.rule, finding.location)
}
