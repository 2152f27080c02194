//! Two revisions of a chart, audited over the same variants.

use itertools::Itertools;

use super::lineage::Lineage;
use super::variants::Shared;
use super::{AccessChange, UpgradeVerdict, access, upgrades, widenings};
use crate::audit::{Audit, Job, Merged, Survey};
use crate::checks::{Finding, Severity};
use crate::error::{Failure, Result};
use crate::text;

/// A chart that is new has no base, and one that is deleted no head.
#[derive(Clone, Copy)]
pub struct Sides<'a> {
    pub base: Option<Result<&'a Job, &'a Failure>>,
    pub head: Option<&'a Job>,
    /// The head's chart under the base's config, where the two configs differ.
    pub head_as_before: Option<&'a Job>,
    /// Parts of paths whose files the base has only borrowed from the head.
    pub unseen: &'a [String],
}

pub struct Side<'a> {
    pub job: &'a Job,
    pub audit: Audit,
}

#[derive(Default)]
pub struct Comparison<'a> {
    pub base: Option<Side<'a>>,
    pub head: Option<Side<'a>>,
    /// For each finding of the head.
    pub is_new: Vec<bool>,
    /// The base's findings that are gone, by index.
    pub fixed: Vec<usize>,
    /// By the runs of the head, or of the base if there is no head.
    pub access: Vec<AccessChange>,
    pub upgrades: Vec<UpgradeVerdict>,
    /// Entries added to the allow lists of admission policies.
    pub widenings: Vec<String>,
    /// What the change takes out of sight without repairing it.
    pub hidden: Vec<String>,
    pub notes: Vec<String>,
}

impl<'a> Comparison<'a> {
    pub fn of(sides: Sides<'a>) -> Result<Self> {
        let mut comparison = Self::default();
        let head = sides.head.map(Job::survey).transpose()?;
        let base = sides.base.map(|job| job.map_err(Failure::clone).and_then(|job| Ok((job, job.survey()?))));
        let base = base.and_then(|base| base.map_err(|failure| comparison.lose_base(&failure)).ok());
        let mut shared = Shared::new(base.as_ref().map(|(_, survey)| survey), head.as_ref());
        if let Some((job, survey)) = base {
            match shared.render(job, survey).and_then(with_a_render).and_then(|survey| job.judge(survey)) {
                Ok(audit) => comparison.base = Some(Side { job, audit }),
                Err(failure) => comparison.lose_base(&failure),
            }
        }
        if let Some((job, survey)) = sides.head.zip(head) {
            comparison.head = Some(Side { job, audit: job.judge(shared.render(job, survey)?)? });
        }
        if let Some((base, head)) = comparison.base.as_ref().zip(comparison.head.as_ref()) {
            shared.pair_up(&base.audit.survey, &head.audit.survey);
            comparison.widenings = widenings::lines(&base.audit.survey, &head.audit.survey, &shared);
            comparison.notes.extend(shared.no_longer_rendering(&base.audit.survey, &head.audit.survey));
        }
        comparison.judge(sides, &shared)?;
        if sides.base.is_none() || comparison.base.is_some() {
            comparison.access = access::changes(survey_of(&comparison.base), survey_of(&comparison.head), &shared);
        }
        Ok(comparison)
    }

    fn lose_base(&mut self, failure: &Failure) {
        self.notes.push(format!(
            "The base cannot be audited, so every finding counts as new, and gains and losses are unknown: {failure}."
        ));
    }

    fn judge(&mut self, sides: Sides, shared: &Shared) -> Result<()> {
        let none = Audit { survey: Survey::default(), findings: Vec::new() };
        let base = self.base.as_ref().map_or(&none, |side| &side.audit);
        let Some(Side { job, audit: head }) = &mut self.head else {
            self.fixed = base.findings.iter().positions(|merged| merged.suppressed.is_none()).collect();
            return Ok(());
        };
        let simulated = self.base.as_ref().map(|base| upgrades::simulate(base, job, &head.survey, shared));
        let simulated = simulated.unwrap_or_default();
        let of_upgrade = simulated.add_findings(job, head);
        let lineage = Lineage::new(base, head);
        let is_unseen =
            |finding: &Finding| sides.unseen.iter().any(|part| finding.location.file.contains(part.as_str()));
        let is_new = |(index, merged): (usize, &Merged)| {
            of_upgrade.contains(&index) || is_unseen(&merged.finding) || !lineage.is_inherited(merged, shared)
        };
        self.is_new = head.findings.iter().enumerate().map(is_new).collect();

        let judge_as_before = |job: &Job| {
            let mut audit = job.judge(shared.render(job, Survey::default())?)?;
            simulated.add_findings(job, &mut audit);
            Ok(audit)
        };
        let as_before = sides.head_as_before.map(judge_as_before).transpose()?;
        let still_there = [Some(&*head), as_before.as_ref()].into_iter().flatten();
        let still_there = still_there.map(|later| Lineage::new(later, base)).collect_vec();
        let is_fixed = |merged: &Merged| {
            merged.suppressed.is_none()
                && shared.reaches_head(&merged.runs)
                && still_there.iter().all(|later| later.kin(merged).is_empty())
        };
        self.fixed = base.findings.iter().positions(is_fixed).collect();

        for (merged, is_new) in head.findings.iter().zip(&self.is_new) {
            let was_hidden = lineage.kin(merged).iter().any(|earlier| earlier.suppressed.is_some());
            let Some(reason) = merged.suppressed.as_ref().filter(|_| *is_new || !was_hidden) else { continue };
            let what = if *is_new { "A new finding is suppressed" } else { "Newly suppressed" };
            self.hidden.push(format!("{what}: {}, because \"{}\".", summary(&merged.finding), reason.trim()));
        }
        self.hidden.extend(as_before.iter().flat_map(|as_before| lowered(as_before, head)));
        self.hidden.extend(shared.dropped(head, as_before.is_some()));
        self.notes.extend(simulated.notes);
        self.upgrades = simulated.verdicts;
        Ok(())
    }
}

fn survey_of<'a>(side: &'a Option<Side>) -> Option<&'a Survey> {
    side.as_ref().map(|side| &side.audit.survey)
}

fn with_a_render(survey: Survey) -> Result<Survey> {
    let failure = survey.errors.first().filter(|_| survey.real().next().is_none()).cloned();
    failure.map_or(Ok(survey), Err)
}

pub(super) fn summary(finding: &Finding) -> String {
    let subject =
        finding.account.as_ref().map(ToString::to_string).or(finding.object.as_ref().map(ToString::to_string));
    let subject = subject.map(|subject| format!(" of {subject}")).unwrap_or_default();
    format!("{} `{}`{subject} at {}", finding.severity, finding.rule, finding.location)
}

/// The findings that the old config would report on the new chart, and the new config rates lower or misses.
fn lowered(as_before: &Audit, head: &Audit) -> Vec<String> {
    let lineage = Lineage::new(head, as_before);
    let line = |merged: &Merged| {
        let finding = &merged.finding;
        match lineage.kin(merged).iter().map(|now| now.finding.severity).max() {
            None => Some(format!("The new config no longer finds: {}.", summary(finding))),
            Some(now) if now < finding.severity => Some(format!("Lowered to {now}: {}.", summary(finding))),
            Some(_) => None,
        }
    };
    let is_about_chart = |finding: &Finding| finding.rule != crate::checks::STALE_SUPPRESSION.id;
    let reported = as_before.findings.iter().filter(|merged| merged.suppressed.is_none());
    let reported =
        reported.filter(|merged| merged.finding.severity > Severity::Info && is_about_chart(&merged.finding));
    reported.sorted_by_key(|merged| std::cmp::Reverse(merged.finding.severity)).filter_map(line).collect()
}

pub(super) fn named(variants: impl IntoIterator<Item = impl std::fmt::Display>) -> String {
    text::short_list(variants.into_iter().map(|name| format!("`{name}`")), 3)
}
