//! Findings that someone has reviewed and accepted, in the config or by an annotation.

use std::collections::BTreeMap;
use std::sync::Arc;

use itertools::Itertools;
use jiff::civil::Date;
use schemars::JsonSchema;
use serde::Deserialize;

use super::baseline::Baseline;
use super::merge::Group;
use super::{Occurrence, Settings};
use crate::checks::{self, suppression::SuppressionUse};
use crate::finding::{Cause, RuleId, Severity};
use crate::manifest::{Location, Object, ObjectRef, yaml};
use crate::rbac::Permission;
use crate::survey::{Run, Survey};
use crate::text;

/// Holds one suppression, or a list of them, as YAML.
const ANNOTATION: &str = "helm-rbac/suppress";

/// Hides the findings that match every field given. `*` in a field stands for any text.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct SuppressionSpec {
    /// A rule id.
    rule: Option<String>,
    /// `NAMESPACE/NAME` or `NAME`.
    account: Option<String>,
    /// `KIND/NAME` or `KIND/NAMESPACE/NAME`.
    object: Option<String>,
    /// `VERB RESOURCE[.GROUP]`, with commas between several verbs or resources. It must match all of a finding's permissions.
    permission: Option<String>,
    /// Why the finding is acceptable.
    reason: String,
    /// The last day on which this applies, as YYYY-MM-DD.
    expires: Option<String>,
}

#[derive(Clone, Debug)]
pub struct Suppression {
    spec: SuppressionSpec,
    expires: Option<Date>,
    location: Location,
    /// The annotated object, under each name that a variant gives it. Empty for the config.
    on: Vec<ObjectRef>,
    /// Its config also serves charts outside this run, and one of those may need it.
    pub is_shared: bool,
}

fn matches(pattern: &str, text: &str) -> bool {
    text::matches(pattern.trim(), text)
}

impl Suppression {
    /// The error says what is wrong with it.
    pub fn new(spec: SuppressionSpec, location: Location, on: Vec<ObjectRef>) -> Result<Self, String> {
        if spec.reason.trim().is_empty() {
            return Err("a suppression needs a `reason`".to_owned());
        }
        if on.is_empty()
            && [&spec.rule, &spec.account, &spec.object, &spec.permission].iter().all(|field| field.is_none())
        {
            return Err("a suppression needs a `rule`, `account`, `object` or `permission`".to_owned());
        }
        if let Some(rule) = spec.rule.as_ref().filter(|rule| !RuleId::ALL.iter().any(|known| matches(rule, known.id())))
        {
            rule.parse::<RuleId>()?;
        }
        let date = |text: &String| text.parse().map_err(|_| format!("`{text}` is not a date; write YYYY-MM-DD"));
        Ok(Self { expires: spec.expires.as_ref().map(date).transpose()?, spec, location, on, is_shared: false })
    }

    /// Whether a variant renders the annotated object without its annotation, so that nobody has accepted it there.
    fn is_absent_from(&self, run: &Run) -> bool {
        let mut objects =
            run.analysis().into_iter().flat_map(|analysis| self.on.iter().filter_map(|id| analysis.release.get(id)));
        objects.any(|object| object.annotation(ANNOTATION).is_none())
    }

    /// Whether every field but `permission` matches.
    fn is_about(&self, occurrence: &Occurrence) -> bool {
        let (SuppressionSpec { rule, account, object, .. }, finding) = (&self.spec, &occurrence.finding);
        let any_of = |pattern: &Option<String>, names: &dyn Fn() -> Vec<String>| {
            pattern.as_ref().is_none_or(|pattern| names().iter().any(|name| matches(pattern, name)))
        };
        let accounts = || finding.account().into_iter().chain(occurrence.key.subject.account());
        let is_on = |id: &ObjectRef| finding.object.as_ref() == Some(id) || accounts().any(|it| it.object_ref() == *id);
        any_of(rule, &|| vec![finding.rule.to_string()])
            && any_of(account, &|| accounts().flat_map(|it| [it.to_string(), it.name.clone()]).collect())
            && any_of(object, &|| finding.object.iter().flat_map(spellings).collect())
            && (self.on.is_empty() || self.on.iter().any(is_on))
    }

    fn covers_permissions(&self, occurrence: &Occurrence) -> bool {
        let permissions = &occurrence.finding.permissions;
        let covers_all = |pattern: &String| !permissions.is_empty() && permissions.iter().all(|it| covers(pattern, it));
        self.spec.permission.as_ref().is_none_or(covers_all)
    }

    /// The occurrences that this hides, by index. Other values may rename the object or reach it by another route, so
    /// what it matches in one variant it also hides in the others.
    fn hidden_in(&self, Group { key, occurrences }: &Group) -> Vec<usize> {
        let matched = occurrences.iter().filter(|it| self.is_about(it) && self.covers_permissions(it));
        let matched = matched.unique_by(|it| (&it.finding.location, &it.finding.object)).collect_vec();
        let is_same_as = |this: &Occurrence, matched: &Occurrence| match key.cause {
            _ if this.run == matched.run => false,
            Cause::Route(_) => true,
            Cause::Grant { .. } if this.finding.location != matched.finding.location => false,
            _ => self.covers_permissions(this) && !self.spares(occurrences, matched.run, this),
        };
        let is_hidden = |this: &Occurrence| {
            (self.is_about(this) && self.covers_permissions(this)) || matched.iter().any(|it| is_same_as(this, it))
        };
        if matched.is_empty() { Vec::new() } else { occurrences.iter().positions(is_hidden).collect() }
    }

    /// Whether the variant `run` has this very object too, and the suppression leaves it alone there.
    fn spares(&self, occurrences: &[Occurrence], run: usize, this: &Occurrence) -> bool {
        occurrences.iter().any(|it| it.run == run && it.finding.object == this.finding.object && !self.is_about(it))
    }
}

fn spellings(ObjectRef { kind, namespace, name }: &ObjectRef) -> Vec<String> {
    [format!("{kind}/{name}")]
        .into_iter()
        .chain(namespace.iter().map(|namespace| format!("{kind}/{namespace}/{name}")))
        .collect()
}

fn covers(pattern: &str, permission: &Permission) -> bool {
    let pattern = pattern.replace(", ", ",");
    let (verbs, resources) = pattern.split_once(' ').unwrap_or(("*", &pattern));
    verbs.split(',').any(|verb| matches(verb, &permission.verb))
        && resources
            .split(',')
            .any(|it| matches(it, &permission.resource) || matches(it, &permission.qualified_resource()))
}

/// The suppressions that objects carry, and the place and problem of each that is malformed.
fn annotated(survey: &Survey) -> (Vec<Suppression>, Vec<(Location, String)>) {
    let mut written: BTreeMap<(Location, &str), Vec<ObjectRef>> = BTreeMap::new();
    let objects = survey.runs.iter().filter_map(Run::analysis).flat_map(|analysis| &analysis.release.objects);
    for (object, text) in objects.filter_map(|object| Some((object as &Object, object.annotation(ANNOTATION)?))) {
        let location = object.locate(&format!("/metadata/annotations/{}", crate::manifest::pointer_token(ANNOTATION)));
        written.entry((location, text)).or_default().push(object.id.clone());
    }
    let read = |((location, text), on): ((Location, &str), Vec<ObjectRef>)| {
        let is_list = text.trim_start().starts_with(['-', '[']);
        let specs = if is_list { yaml::parse_typed(text) } else { yaml::parse_typed(text).map(|spec| vec![spec]) };
        let on = on.into_iter().unique().collect_vec();
        let build = |specs: Vec<SuppressionSpec>| {
            specs.into_iter().map(|spec| Suppression::new(spec, location.clone(), on.clone())).collect()
        };
        specs.map_err(|error| error.message).and_then(build).map_err(|problem| (location.clone(), problem))
    };
    let (good, bad): (Vec<Vec<Suppression>>, _) = written.into_iter().map(read).partition_result();
    (good.concat(), bad)
}

pub fn annotations_in(survey: &Survey) -> Vec<Suppression> {
    annotated(survey).0
}

/// The annotation on those of its objects that have it among `known` too.
fn as_known(mut annotation: Suppression, known: &[Suppression]) -> Option<Suppression> {
    let same = known.iter().filter(|it| it.spec == annotation.spec).collect_vec();
    annotation.on.retain(|id| same.iter().any(|it| it.on.contains(id)));
    (!annotation.on.is_empty()).then_some(annotation)
}

/// Marks each occurrence that a suppression hides. Gives the findings on the suppressions that are of no use.
pub fn apply(settings: &Settings, groups: &mut [Group], survey: &Survey) -> Vec<Group> {
    let today = jiff::tz::TimeZone::UTC.to_datetime(jiff::Timestamp::now()).date();
    let (mut from_objects, malformed) = annotated(survey);
    if let Some(known) = &settings.known_annotations {
        from_objects = from_objects.into_iter().filter_map(|it| as_known(it, known)).collect();
    }
    let mut stale = Vec::new();
    for (location, problem) in &malformed {
        let usage = SuppressionUse { location, reason: Err(problem), expired_on: None, may_match: false };
        stale.extend(checks::on_suppression(&usage));
    }
    for suppression in settings.suppressions.iter().chain(&from_objects) {
        let (reason, expired_on) = (&suppression.spec.reason, suppression.expires.filter(|last_day| *last_day < today));
        // A variant that did not render may be the one that needs it.
        let mut may_match = suppression.is_shared || !survey.errors.is_empty();
        for group in groups.iter_mut().filter(|_| expired_on.is_none()) {
            for index in suppression.hidden_in(group) {
                let occurrence = &mut group.occurrences[index];
                may_match = true;
                if !suppression.is_absent_from(&survey.runs[occurrence.run]) {
                    occurrence.suppressed = Some(reason.clone());
                }
            }
        }
        let usage = SuppressionUse { location: &suppression.location, reason: Ok(reason), expired_on, may_match };
        stale.extend(checks::on_suppression(&usage));
    }
    let in_every_variant = |finding| {
        let finding = Arc::new(finding);
        let occurrences = survey.rendered().map(|(run, _)| Occurrence::new(run, Arc::clone(&finding))).collect_vec();
        Some(Group { key: occurrences.first()?.key.clone(), occurrences })
    };
    stale.into_iter().filter_map(in_every_variant).collect()
}

/// Marks each further occurrence that the baseline accepts. One at `info` needs no accepting.
pub fn apply_baseline(baseline: &Baseline, groups: &mut [Group], survey: &Survey) {
    let open = groups.iter_mut().flat_map(|group| &mut group.occurrences).filter(|it| it.suppressed.is_none());
    for occurrence in open.filter(|it| it.severity() > Severity::Info) {
        occurrence.suppressed = baseline.accepting(occurrence, survey).map(|entry| match entry.reason.trim() {
            "" => "in the baseline".to_owned(),
            reason => format!("in the baseline: {reason}"),
        });
    }
}
