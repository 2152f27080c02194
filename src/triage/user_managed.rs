//! Tells a chart's fault from RBAC that its values leave to the user.
//!
//! A value's name only makes it a candidate. The test is a second render with the value taken back: the finding must go
//! away, and what comes back must be whole roles, bindings or accounts.

use std::collections::{BTreeMap, HashMap};

use itertools::Itertools;
use rayon::prelude::*;
use serde_json::Value;

use super::{Occurrence, Reason};
use crate::analysis::ReleaseAnalysis;
use crate::error::Result;
use crate::finding::{Family, Finding, RuleId, Severity};
use crate::manifest::Object;
use crate::matrix::Variant;
use crate::matrix::user_managed::{may_be_undone, undone};
use crate::rbac::Policy;
use crate::render::{Overlay, Renderer, ValuePath};
use crate::survey::{Run, Survey, Target};

/// Values to take back, each with the value with which the chart does the job itself.
#[derive(Default)]
struct Candidates {
    values: BTreeMap<ValuePath, Value>,
    /// Some name is a clear sign, such as `rbac.create`, and not only a possible one, such as `keeper.create`.
    is_clear: bool,
}

/// Who set the values in question.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Origin {
    /// The user, a variant or the config.
    Chosen,
    /// Those, or the chart's own defaults.
    Any,
}

pub fn lower(target: &Target, survey: &Survey, found: &mut [Occurrence]) -> Result<()> {
    let Some(renderer) = target.renderer() else { return Ok(()) };
    [Origin::Chosen, Origin::Any].into_iter().try_for_each(|origin| lower_for(origin, target, renderer, survey, found))
}

fn may_be_lowered(occurrence: &Occurrence) -> bool {
    let rule = occurrence.finding.rule;
    occurrence.severity() > Severity::Low
        && (rule.family() == Family::Refusal || matches!(rule, RuleId::SccDenied | RuleId::Helm4Wait))
}

fn lower_for(
    origin: Origin,
    target: &Target,
    renderer: &Renderer,
    survey: &Survey,
    found: &mut [Occurrence],
) -> Result<()> {
    let mut open = found.iter_mut().filter(|occurrence| may_be_lowered(occurrence)).collect_vec();
    let runs = open.iter().map(|occurrence| occurrence.run).unique();
    let candidates: HashMap<usize, Candidates> =
        runs.map(|run| (run, candidates(renderer, &survey.runs[run], origin))).collect();
    open.retain(|occurrence| !candidates[&occurrence.run].values.is_empty());
    // One second render answers for every variant with the same finding and the same values to take back.
    let mut first_asked = HashMap::new();
    let mut asker = |it: &&mut Occurrence| {
        let question = (it.finding.rule, it.finding.location.clone(), candidates[&it.run].values.keys().collect_vec());
        *first_asked.entry(question).or_insert(it.run)
    };
    let askers = open.iter().map(&mut asker).collect_vec();
    let questions =
        askers.iter().unique().map(|run| (*run, taken_back(renderer, &survey.runs[*run], &candidates[run])));
    let questions = questions.collect_vec();
    target.screen(questions.iter().filter(|(_, it)| it.provenance.is_explored()).map(|(_, it)| &it.overlay));
    let ask =
        |(run, variant): (usize, Variant)| Ok((run, Run { outcome: target.evaluate(&variant.overlay)?, variant }));
    let answers: HashMap<usize, Run> = questions.into_par_iter().with_max_len(1).map(ask).collect::<Result<_>>()?;
    let remaining: HashMap<usize, Vec<Occurrence>> = answers
        .iter()
        .map(|(run, answer)| (*run, super::in_variant(0, answer, &answer.variant.overlay, Vec::new())))
        .collect();
    for (occurrence, &asker) in open.iter_mut().zip(&askers) {
        if remaining[&asker]
            .iter()
            .any(|other| other.severity() > Severity::Low && is_twin(&occurrence.finding, &other.finding))
        {
            continue;
        }
        let (run, candidates) = (&survey.runs[occurrence.run], &candidates[&occurrence.run]);
        let removal = match survey.runs[asker].analysis().zip(answers[&asker].analysis()) {
            Some((without, with)) => Removal::between(without, with),
            None if origin == Origin::Chosen => Removal::Unknown,
            None => continue,
        };
        let is_left_to_user = match removal {
            Removal::OnlyAccess => true,
            Removal::AccessAndMore | Removal::Unknown => candidates.is_clear,
            Removal::NoWholeObject => candidates.is_clear && occurrence.finding.rule == RuleId::MissingToken,
        };
        let is_all_left = || run.analysis().is_some_and(|analysis| has_no_rbac(analysis, &occurrence.finding));
        if is_left_to_user && (origin == Origin::Chosen || is_all_left()) {
            occurrence.lower(Reason::UserManaged(candidates.values.keys().cloned().collect()), Severity::Info);
        } else if candidates.is_clear && run.variant.provenance.is_explored() {
            // The chart has a value that grants this, and exploration did not set it along with the others.
            occurrence.lower(Reason::ExploredValues, Severity::Medium);
        }
    }
    // A finding that still fails does so by the second render as much as by the first.
    let standing = open.iter().zip(&askers).filter(|(it, _)| it.severity() >= Severity::High);
    for (_, asker) in standing.unique_by(|(it, _)| (it.finding.rule, &it.finding.location)) {
        target.rely_on(&answers[asker].variant.overlay);
    }
    Ok(())
}

fn candidates(renderer: &Renderer, run: &Run, origin: Origin) -> Candidates {
    let Some(analysis) = run.analysis() else { return Candidates::default() };
    let (defaults, passed) = (renderer.values(&Overlay::default()), renderer.options.user.paths());
    let mut candidates = Candidates::default();
    for (path, value) in analysis.values.leaves() {
        let is_chosen = || defaults.get(&path) != value || passed.contains(&path);
        let clear = undone(&path, value).filter(|_| origin == Origin::Any || is_chosen());
        candidates.is_clear |= clear.is_some();
        let possible = || may_be_undone(&path, value, is_chosen()).filter(|_| origin == Origin::Any || is_chosen());
        candidates.values.extend(clear.or_else(possible).map(|value| (path.clone(), value)));
    }
    candidates
}

fn taken_back(renderer: &Renderer, run: &Run, candidates: &Candidates) -> Variant {
    // Dropping a variant's own setting often gives an overlay that has been rendered already.
    let mut variant = run.variant.clone();
    variant.overlay.sets.retain(|path, _| !candidates.values.contains_key(path));
    let values = renderer.values(&variant.overlay);
    let in_force = |path: &ValuePath| may_be_undone(path, values.get(path), true).or(undone(path, values.get(path)));
    variant.overlay.forced =
        candidates.values.keys().filter_map(|path| Some((path.clone(), in_force(path)?))).collect();
    variant
}

/// What the values take out of the release.
#[derive(Clone, Copy)]
enum Removal {
    /// Whole roles, bindings or accounts, and no workload.
    OnlyAccess,
    AccessAndMore,
    /// At most some rules of a role, or fields of an object.
    NoWholeObject,
    /// The chart does not render without the values.
    Unknown,
}

impl Removal {
    fn between(without: &ReleaseAnalysis, with: &ReleaseAnalysis) -> Self {
        let is_gone = |object: &Object| match (without.release.get(&object.id), without.policy.role(&object.id)) {
            (None, _) => true,
            (_, Some(role)) => role.rules.is_empty(),
            (Some(twin), None) => ["roleRef", "subjects"].iter().any(|key| twin.body()[key] != object.body()[key]),
        };
        let is_access = |object: &Object| {
            Policy::is_rbac(object) || matches!(&*object.id.kind, "ServiceAccount" | "SecurityContextConstraints")
        };
        let mut access = with.release.objects.iter().filter(|object| is_access(object));
        if !access.any(|object| is_gone(object)) {
            Self::NoWholeObject
        } else if with.release.workloads().count() > without.release.workloads().count() {
            Self::AccessAndMore
        } else {
            Self::OnlyAccess
        }
    }
}

/// Whether the release leaves the finding's account, or all of its RBAC, to the user.
fn has_no_rbac(analysis: &ReleaseAnalysis, finding: &Finding) -> bool {
    match (finding.rule, finding.account()) {
        (RuleId::MissingToken, _) => false,
        (RuleId::MissingAccount, _) => true,
        (_, Some(account)) => !analysis.grants_of(account).iter().any(|grant| grant.is_from_release()),
        (_, None) => !analysis.release.objects.iter().any(|object| analysis.policy.role(&object.id).is_some()),
    }
}

fn is_twin(finding: &Finding, other: &Finding) -> bool {
    let shares_permission = finding
        .permissions
        .iter()
        .any(|a| other.permissions.iter().any(|b| (&a.verb, &a.resource) == (&b.verb, &b.resource)));
    let is_same_account =
        finding.account().is_some() && (&finding.subject, &finding.cause) == (&other.subject, &other.cause);
    finding.rule == other.rule
        && (finding.location == other.location || is_same_account)
        && (shares_permission || finding.permissions.is_empty())
}
