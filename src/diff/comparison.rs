//! Two revisions of a chart, audited over the same variants.

use itertools::Itertools;

use super::aim::BothEdits;
use super::remains::Remains;
use super::values_files::EarlierValues;
use super::variants::Shared;
use super::{
    AccessChange, Hidden, UpgradeVerdict, access, aim, calls, hidden, moves, newness, unverified, upgrades, widenings,
};
use crate::audit::{Audit, Job};
use crate::error::{Failure, Result};
use crate::survey::Survey;
use crate::text;
use crate::triage::{History, Merged};

/// A chart that is new has no base, and one that is deleted no head.
#[derive(Clone, Copy)]
pub struct Sides<'a> {
    pub base: Option<Result<&'a Job, &'a Failure>>,
    pub head: Option<&'a Job>,
    /// Parts of paths whose files the base has only borrowed from the head.
    pub unseen: &'a [String],
    pub earlier_values: &'a EarlierValues,
}

pub struct Side<'a> {
    pub job: &'a Job,
    pub audit: Audit,
}

#[derive(Default)]
pub struct Comparison<'a> {
    pub base: Option<Side<'a>>,
    pub head: Option<Side<'a>>,
    /// The base's findings that are gone, by index.
    pub fixed: Vec<usize>,
    /// By the runs of the head, or of the base if there is no head.
    pub access: Vec<AccessChange>,
    pub upgrades: Vec<UpgradeVerdict>,
    /// Entries added to the allow lists of admission policies.
    pub widenings: Vec<String>,
    pub hidden: Vec<Hidden>,
    pub notes: Vec<String>,
}

impl<'a> Comparison<'a> {
    /// Explores through the screen, and once more without it if a real render does not bear it out.
    ///
    /// `as_before` is the head's chart under the base's config, where the two configs differ.
    pub fn of(sides: Sides<'a>, as_before: Option<&Audit>) -> Result<Self> {
        let jobs = || sides.head.into_iter().chain(sides.base.and_then(Result::ok));
        jobs().for_each(|job| job.target.screen.start());
        let comparison = Self::once(sides, as_before)?;
        if comparison.is_confirmed()? {
            return Ok(comparison);
        }
        jobs().for_each(|job| job.target.forget_screen());
        Self::once(sides, as_before)
    }

    /// Both sides render for real each variant that the report quotes for a difference.
    fn is_confirmed(&self) -> Result<bool> {
        let new = self.head.iter().flat_map(|head| &head.audit.findings).filter(|merged| merged.lead().is_new());
        let fixed = self.base.iter().flat_map(|base| self.fixed.iter().map(|index| &base.audit.findings[*index]));
        let leads = new.chain(fixed).map(|merged| merged.lead().run);
        let quoted = leads.chain(self.access.iter().map(|change| change.runs[0])).map(|run| vec![run]).collect_vec();
        let confirm = |side: &Side| side.job.target.confirm(side.audit.witnesses(&side.job.target, quoted.clone()));
        self.head.iter().chain(&self.base).map(confirm).fold_ok(true, |all, one| all && one)
    }

    fn once(sides: Sides<'a>, as_before: Option<&Audit>) -> Result<Self> {
        let mut comparison = Self::default();
        let edits = BothEdits::of(sides);
        let head = sides.head.map(|job| aim::survey(job, &edits.added, sides.base.and_then(Result::ok))).transpose()?;
        let survey_base = |job| Ok((job, aim::survey(job, &edits.removed, sides.head)?));
        let base = sides.base.map(|job| job.map_err(Failure::clone).and_then(survey_base));
        let base = base.and_then(|base| base.map_err(|failure| comparison.lose_base(&failure)).ok());
        let mut shared = Shared::new(base.as_ref().map(|(_, survey)| survey), head.as_ref());
        if let Some((job, survey)) = base {
            match shared
                .render_base(job, survey, sides.head, sides.earlier_values)
                .and_then(with_a_render)
                .and_then(|survey| audit(job, survey))
            {
                Ok(audit) => comparison.base = Some(Side { job, audit }),
                Err(failure) => comparison.lose_base(&failure),
            }
        }
        match sides.head.zip(head) {
            Some((job, survey)) => {
                let survey = shared.render(job, survey)?;
                if let Some(base) = &comparison.base {
                    shared.pair_up(&base.audit.survey, &survey);
                    comparison.widenings = widenings::lines(&base.audit.survey, &survey, &shared);
                    comparison.widenings.extend(moves::lines(&base.audit.survey, &survey, &shared));
                    comparison.notes.extend(shared.no_longer_rendering(&base.audit.survey, &survey));
                }
                comparison.judge(job, survey, sides, as_before, &shared, &edits)?;
            }
            None => {
                let findings = comparison.base.iter().flat_map(|base| &base.audit.findings);
                comparison.fixed = findings.positions(|merged| merged.suppressed().is_none()).collect();
            }
        }
        if sides.base.is_none() || comparison.base.is_some() {
            comparison.access = access::changes(comparison.base.as_ref(), comparison.head.as_ref(), &shared)?;
            let changes = comparison.access.iter().cartesian_product(&comparison.head);
            let doubts = changes.filter_map(|(change, head)| calls::doubt_about(change, &head.audit.survey));
            comparison.notes.extend(doubts.unique());
        }
        Ok(comparison)
    }

    fn lose_base(&mut self, failure: &Failure) {
        self.notes.push(format!(
            "The base cannot be audited, so every finding counts as new, and gains and losses are unknown: {failure}."
        ));
    }

    fn judge(
        &mut self,
        job: &'a Job,
        survey: Survey,
        sides: Sides,
        as_before: Option<&Audit>,
        shared: &Shared,
        edits: &BothEdits,
    ) -> Result<()> {
        let base = self.base.as_ref();
        let simulated = base.map(|base| upgrades::simulate(base, &survey, shared)).unwrap_or_default();
        let before = base.map(|base| (base.job, &base.audit.survey, &edits.removed));
        let unverified = unverified::findings((job, &survey, &edits.added), before)?;
        let mut found = job.rate(&survey, [simulated.findings, unverified].concat())?;
        newness::assign(&mut found, &survey, base.map(|base| &base.audit), sides, shared);
        let mut head = job.conclude(survey, found);
        if let Some(Side { audit: base, .. }) = base {
            let later = [Some(&head), as_before].into_iter().flatten();
            let later = later.map(|audit| Remains::new(audit, &base.survey)).collect_vec();
            let is_fixed = |merged: &Merged| {
                merged.suppressed().is_none()
                    && shared.reaches_head(&merged.runs)
                    && later.iter().all(|it| it.of(merged).is_empty())
            };
            self.fixed = base.findings.iter().positions(is_fixed).collect();
        }
        let at_base = base.map(|base| Remains::new(&base.audit, &head.survey));
        // Findings on suppressions arise last, after the others were compared.
        for merged in head.findings.iter_mut().filter(|merged| merged.lead().history.is_none()) {
            let is_existing = at_base.as_ref().is_some_and(|base| !base.of(merged).is_empty());
            merged.shown[0].history = Some(if is_existing { History::Existing } else { History::New });
        }
        self.hidden = hidden::suppressed(&head, at_base.as_ref());
        self.hidden.extend(as_before.iter().flat_map(|as_before| hidden::lowered(as_before, &head)));
        self.hidden.extend(shared.dropped(&head, as_before.is_some()));
        self.notes.extend(simulated.notes);
        self.upgrades = simulated.verdicts;
        self.head = Some(Side { job, audit: head });
        Ok(())
    }
}

fn audit(job: &Job, survey: Survey) -> Result<Audit> {
    let found = job.rate(&survey, Vec::new())?;
    Ok(job.conclude(survey, found))
}

fn with_a_render(survey: Survey) -> Result<Survey> {
    let failure = survey.errors.first().filter(|_| survey.real().next().is_none()).cloned();
    failure.map_or(Ok(survey), Err)
}

pub(super) fn named(variants: impl IntoIterator<Item = impl std::fmt::Display>) -> String {
    text::short_list(variants.into_iter().map(|name| format!("`{name}`")), 3)
}
