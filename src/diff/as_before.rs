//! A change cannot weaken its own audit. Where it edits the config, its chart is also judged under the base's config.

use itertools::Itertools;

use super::remains::Remains;
use super::{AccessChange, Comparison, Hidden, Side};
use crate::audit::Job;
use crate::error::Result;
use crate::finding::{RuleId, Severity};
use crate::input::Config;
use crate::matrix::Variant;
use crate::triage::{self, Merged};

/// The head's chart under the base's `config`. `build` makes its job from a config.
pub fn job(head: &Job, mut config: Config, build: impl Fn(&Config) -> Result<Option<Job>>) -> Result<Option<Job>> {
    let as_it_was = build(&config);
    let without_values = |_| {
        // The base's values may name files that the chart no longer has.
        (config.spec.base, config.spec.matrix) = Default::default();
        build(&config)
    };
    let Some(mut job) = as_it_was.or_else(without_values).or_else(|_| build(&Config::default()))? else {
        return Ok(None);
    };
    if job.render(job.declared.variants.clone())?.iter().all(|run| run.outcome.is_err()) {
        job.declared = head.declared.clone();
    }
    // A variant that the change declares shows more, not less.
    let is_added = |it: &&Variant| job.declared.variants.iter().all(|own| own.name != it.name);
    let added = head.declared.variants.iter().filter(is_added).cloned().collect_vec();
    job.declared.variants.extend(added);
    // A suppression is the one edit that counts at once.
    job.triage = triage::Settings { severities: job.triage.severities, ..head.triage.clone() };
    Ok(Some(job))
}

/// What the base's config shows of the change, and the head's does not.
pub struct Upheld<'a> {
    /// Its findings are the new ones that the head's config misses or rates lower.
    pub side: Side<'a>,
    /// By the runs of that side.
    pub access: Vec<AccessChange>,
}

/// Takes out of `now` the milder copy of each finding that is upheld.
pub fn uphold<'a>(before: Comparison<'a>, now: &mut Comparison) -> Option<Upheld<'a>> {
    let (mut side, head) = (before.head?, &mut now.head.as_mut()?.audit);
    let (remains, mut milder) = (Remains::new(head, &side.audit.survey), Vec::new());
    side.audit.findings.retain(|merged| {
        let copies = remains.of(merged).into_iter().filter(|it| it.lead().is_new()).collect_vec();
        let is_as_grave = |it: &&Merged| {
            it.severity() >= merged.severity() && it.suppressed().is_some() == merged.suppressed().is_some()
        };
        let is_upheld = merged.lead().is_new()
            && merged.severity() > Severity::Info
            && merged.key.rule != RuleId::StaleSuppression
            && !copies.iter().any(is_as_grave);
        let is_copy =
            |own: &Merged| copies.iter().any(|it| std::ptr::eq(*it, own) && it.severity() < merged.severity());
        milder.extend(head.findings.iter().positions(|own| is_upheld && is_copy(own)));
        is_upheld
    });
    for index in milder.into_iter().sorted().rev().dedup() {
        head.findings.remove(index);
    }
    let accepted = side.audit.findings.iter().filter(|merged| merged.suppressed().is_some());
    now.hidden.extend(accepted.map(|merged| Hidden::Suppressed(Box::new(merged.clone()))));
    let mut access = before.access;
    for change in &mut access {
        for shown in now.access.iter().filter(|shown| shown.subject == change.subject) {
            change.gained.permissions.retain(|it| !shown.gained.permissions.contains(it));
            change.gained.roles.retain(|it| !shown.gained.roles.contains(it));
        }
        change.lost = Default::default();
    }
    access.retain(|change| !change.gained.permissions.is_empty() || !change.gained.roles.is_empty());
    Some(Upheld { side, access })
}
