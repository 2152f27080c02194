//! Values tried on top of the first variant, to see which excess they take away and what they break.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashSet};

use itertools::Itertools;
use serde_json::Value;

use super::Job;
use crate::analysis::ReleaseAnalysis;
use crate::error::Result;
use crate::finding::{Cause, FindingKey, Severity};
use crate::manifest::{Json, ObjectRef};
use crate::matrix::user_managed::{is_about_scope, may_be_undone, undone};
use crate::matrix::{Provenance, Variant};
use crate::rbac::Account;
use crate::render::{Overlay, ValuePath};
use crate::survey::{Run, Survey};
use crate::triage::{self, Merged, Occurrence};

/// The renders that an audit may spend on naming the values that remove its findings.
const MOST_RENDERS_IN_AUDIT: usize = 6;

pub type Settings = BTreeMap<ValuePath, Value>;

/// One render, with its dangerous grants.
#[derive(Clone)]
pub struct Trial {
    /// Beyond the first variant's.
    pub settings: Settings,
    pub run: Run,
    pub excess: Vec<Occurrence>,
    faults: HashSet<FindingKey>,
}

impl Trial {
    fn of(settings: Settings, run: &Run) -> Self {
        let found = triage::in_variant(0, run, &run.variant.overlay, Vec::new());
        // What triage would excuse is a 403 all the same.
        let faults = found.iter().filter(|it| it.finding.rule.breaks() && it.finding.rating() > Severity::Low);
        let faults = faults.map(|it| it.key.clone()).collect();
        let is_excess = |it: &Occurrence| matches!(it.key.cause, Cause::Grant { .. }) && it.severity() > Severity::Low;
        Self { settings, run: run.clone(), excess: found.into_iter().filter(is_excess).collect(), faults }
    }

    /// Of two values with the same effect, the one that brings objects in has something take over the job.
    pub fn objects(&self) -> usize {
        self.run.analysis().map_or(0, |analysis| analysis.release.objects.len())
    }

    pub fn has(&self, key: &FindingKey) -> bool {
        self.excess.iter().any(|it| it.key == *key)
    }

    /// Whether some rule that grants too much in `other` is gone or reaches less far here.
    fn lacks_a_rule_of(&self, other: &Self) -> bool {
        let is_here = |theirs: &Occurrence| {
            self.excess
                .iter()
                .any(|it| it.key.cause == theirs.key.cause && it.finding.location == theirs.finding.location)
        };
        !other.excess.iter().all(is_here)
    }
}

pub struct Trials<'a> {
    job: &'a Job,
    survey: &'a Survey,
    pub start: Trial,
    pub analysis: &'a ReleaseAnalysis,
    /// The explored variants that rendered.
    explored: Vec<Trial>,
}

impl<'a> Trials<'a> {
    pub fn new(job: &'a Job, survey: &'a Survey) -> Option<Self> {
        let (first, analysis) = survey.rendered().next()?;
        let start = &survey.runs[first];
        let explored = survey.runs.iter().filter(|run| run.variant.provenance.is_explored() && run.outcome.is_ok());
        let explored = explored.map(|run| Trial::of(run.variant.overlay.without(&start.variant.overlay).sets, run));
        Some(Self { job, survey, start: Trial::of(Settings::new(), start), analysis, explored: explored.collect() })
    }

    /// The settings of each explored variant that lacks some excess of the first, as a user could write them.
    pub fn promising(&self) -> Vec<Settings> {
        let lacking = self.explored.iter().filter(|trial| trial.lacks_a_rule_of(&self.start));
        lacking.map(|trial| self.usable(trial)).filter(|settings| !settings.is_empty()).unique().collect()
    }

    /// A made-up namespace becomes the release's. Other made-up text, and what leaves RBAC to the user, is left out.
    fn usable(&self, trial: &Trial) -> Settings {
        let setting = |(path, value): (&ValuePath, &Value)| {
            if undone(path, value).or(may_be_undone(path, value, false)).is_some() {
                return None;
            }
            let is_guess =
                |text: &&str| trial.run.is_made_up(text) || trial.run.variant.guesses.words.iter().any(|it| it == text);
            let namespace = Value::from(self.analysis.release.namespace.as_str());
            let value = match value {
                // A list of the user's with one item changed may hold a secret.
                _ if !value.all_texts().iter().any(is_guess) => {
                    Some(value.clone()).filter(|it| self.survey.redact(it) == *it)?
                }
                Value::String(_) if is_about_scope(path) => namespace,
                Value::Array(items) if is_about_scope(path) && items.iter().all(Value::is_string) => [namespace].into(),
                _ => return None,
            };
            Some((path.clone(), value))
        };
        trial.settings.iter().filter_map(setting).collect()
    }

    /// Renders each, and keeps those that do no harm.
    pub fn harmless(&self, candidates: Vec<Settings>) -> Result<Vec<Trial>> {
        let variant = |settings: &Settings| {
            let overlay = Overlay { sets: settings.clone(), ..Overlay::default() };
            Variant::new(overlay.summary(), self.start.run.variant.overlay.with(&overlay), Provenance::Explored)
        };
        let runs = self.job.render(candidates.iter().map(variant).collect())?;
        let trials = candidates.into_iter().zip(&runs).map(|(settings, run)| Trial::of(settings, run));
        Ok(trials.filter(|trial| self.is_harmless(trial)).collect())
    }

    fn is_harmless(&self, trial: &Trial) -> bool {
        trial.run.analysis().is_some_and(|after| {
            trial.faults.is_subset(&self.start.faults)
                && main_workloads(self.analysis).all(|id| after.release.get(&id).is_some())
                && !leaves_rbac_to_user(self.analysis, after)
        })
    }

    /// The single settings that are in no explored variant with this finding, and in one without it.
    fn suspects(&self, key: &FindingKey) -> Vec<Settings> {
        let (with, without): (Vec<&Trial>, Vec<_>) = self.explored.iter().partition(|trial| trial.has(key));
        let is_cleared =
            |trial: &Trial, path: &ValuePath| with.iter().any(|it| it.settings.get(path) == trial.settings.get(path));
        let singles = without.into_iter().sorted_by_key(|trial| trial.settings.len()).flat_map(|trial| {
            let open = self.usable(trial).into_iter().filter(|(path, _)| !is_cleared(trial, path));
            open.map(|setting| Settings::from([setting])).collect_vec()
        });
        singles.unique().collect()
    }
}

impl Job {
    /// Gives each grave grant of the first variant a value that takes it away, where exploration has come across one.
    pub(super) fn add_removals(&self, survey: &Survey, findings: &mut [Merged]) -> Result<()> {
        let is_grave = |merged: &&mut Merged| {
            matches!(merged.key.cause, Cause::Grant { .. })
                && merged.severity() >= Severity::High
                && merged.suppressed().is_none()
        };
        let mut grave = findings.iter_mut().filter(is_grave).collect_vec();
        let Some(trials) = (!grave.is_empty()).then(|| Trials::new(self, survey)).flatten() else { return Ok(()) };
        grave.retain(|merged| trials.start.has(&merged.key));
        grave.sort_by_key(|merged| Reverse(merged.severity()));
        let likeliest = |merged: &&mut Merged| {
            let suspects = trials.suspects(&merged.key).into_iter();
            suspects.filter(|settings| is_read_near(settings, merged, trials.analysis)).take(2).collect_vec()
        };
        let tried = trials.harmless(grave.iter().flat_map(likeliest).unique().take(MOST_RENDERS_IN_AUDIT).collect())?;
        for merged in grave {
            let keeps_pods =
                |trial: &&Trial| trial.run.analysis().is_some_and(|it| keeps_workloads(trials.analysis, it, merged));
            let remover = tried
                .iter()
                .filter(|trial| !trial.has(&merged.key))
                .min_by_key(|trial| (!keeps_pods(trial), Reverse(trial.objects())));
            merged.removed_by = remover.map(|trial| Overlay { sets: trial.settings.clone(), ..Overlay::default() });
        }
        Ok(())
    }
}

/// Whether the templates of the subject's roles and bindings name the value. This only picks what to render.
fn is_read_near(settings: &Settings, merged: &Merged, analysis: &ReleaseAnalysis) -> bool {
    let subject = merged.finding().subject.in_bindings();
    let bindings = subject.iter().flat_map(|subject| analysis.policy.bindings_of(subject));
    let objects = bindings.flat_map(|it| [Some(&it.object), analysis.release.get(&it.role)]).flatten();
    let mut files =
        objects.flat_map(|object| object.document.origin.marks()).map(|mark| &mark.file).unique_by(|file| &file.path);
    files.any(|file| settings.keys().any(|path| file.lines.iter().any(|line| line.contains(&path.0.join(".")))))
}

fn keeps_workloads(before: &ReleaseAnalysis, after: &ReleaseAnalysis, merged: &Merged) -> bool {
    let identity = merged.finding().account().and_then(|account| before.accounts.get(account));
    identity.iter().flat_map(|it| it.workloads()).all(|workload| after.release.get(&workload.object.id).is_some())
}

/// What the chart is for: of the workloads that keep running, the one with the most permissions and the one with the
/// plainest name.
fn main_workloads(analysis: &ReleaseAnalysis) -> impl Iterator<Item = ObjectRef> {
    let lasting = analysis.release.workloads().filter(|it| it.object.hook.is_none()).collect_vec();
    let permissions =
        |account: &Account| analysis.grants_of(account).iter().map(|it| it.rule().permission_count()).sum::<usize>();
    let strongest = lasting.iter().max_by_key(|workload| permissions(&Account::of(workload)));
    let plainest = lasting.iter().min_by_key(|workload| workload.object.id.name.len());
    [strongest, plainest].map(|workload| workload.map(|it| it.object.id.clone())).into_iter().flatten()
}

/// Whether an account loses all its grants while its pods stay as they were.
fn leaves_rbac_to_user(before: &ReleaseAnalysis, after: &ReleaseAnalysis) -> bool {
    let has_grants =
        |analysis: &ReleaseAnalysis, account| analysis.grants_of(account).iter().any(|it| it.is_from_release());
    before.accounts.iter().any(|(account, identity)| {
        let is_unchanged =
            |id: &ObjectRef| after.release.get(id).map(|it| it.body()) == before.release.get(id).map(|it| it.body());
        has_grants(before, account)
            && !has_grants(after, account)
            && identity.workloads().any(|it| is_unchanged(&it.object.id))
    })
}
