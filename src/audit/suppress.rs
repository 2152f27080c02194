//! Findings that someone has reviewed and accepted, in the config or by an annotation.

use std::collections::BTreeMap;

use itertools::Itertools;
use jiff::civil::Date;
use schemars::JsonSchema;
use serde::Deserialize;

use super::{Merged, Run, Survey};
use crate::checks::{self, Finding, STALE_SUPPRESSION};
use crate::manifest::{Location, Object, ObjectRef, yaml};
use crate::rbac::Permission;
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
        if let Some(rule) = spec.rule.as_ref().filter(|rule| !checks::all().any(|check| matches(rule, check.id))) {
            return Err(checks::no_such_rule(rule));
        }
        let date = |text: &String| text.parse().map_err(|_| format!("`{text}` is not a date; write YYYY-MM-DD"));
        Ok(Self { expires: spec.expires.as_ref().map(date).transpose()?, spec, location, on })
    }

    pub fn stale_message(reason: &str) -> String {
        format!("The suppression \"{}\" is stale: it matches no finding.", text::one_line(reason.trim()))
    }

    /// Whether a variant renders the annotated object without its annotation, so that nobody has accepted it there.
    fn is_absent_from(&self, run: &Run) -> bool {
        let mut objects =
            run.analysis().into_iter().flat_map(|analysis| self.on.iter().filter_map(|id| analysis.release.get(id)));
        objects.any(|object| object.annotation(ANNOTATION).is_none())
    }

    fn hides(&self, finding: &Finding) -> bool {
        let SuppressionSpec { rule, account, object, permission, .. } = &self.spec;
        let any_of = |pattern: &Option<String>, names: Vec<String>| {
            pattern.as_ref().is_none_or(|p| names.iter().any(|name| matches(p, name)))
        };
        let account_names = finding.account.iter().flat_map(|account| [account.to_string(), account.name.clone()]);
        let object_names = finding.object.iter().flat_map(|ObjectRef { kind, namespace, name }| {
            [format!("{kind}/{name}")]
                .into_iter()
                .chain(namespace.iter().map(move |namespace| format!("{kind}/{namespace}/{name}")))
        });
        let covers = |pattern: &str, permission: &Permission| {
            let pattern = pattern.replace(", ", ",");
            let (verbs, resources) = pattern.split_once(' ').unwrap_or(("*", &pattern));
            verbs.split(',').any(|verb| matches(verb, &permission.verb))
                && resources
                    .split(',')
                    .any(|r| matches(r, &permission.resource) || matches(r, &permission.qualified_resource()))
        };
        let is_on = |id: &ObjectRef| {
            finding.object.as_ref() == Some(id) || finding.account.as_ref().is_some_and(|a| a.object_ref() == *id)
        };
        any_of(rule, vec![finding.rule.to_owned()])
            && any_of(account, account_names.collect())
            && any_of(object, object_names.collect())
            && permission.as_ref().is_none_or(|p| {
                !finding.permissions.is_empty() && finding.permissions.iter().all(|held| covers(p, held))
            })
            && (self.on.is_empty() || self.on.iter().any(is_on))
    }
}

/// The suppressions that objects carry, and a finding for each that is malformed.
fn annotated(survey: &Survey) -> (Vec<Suppression>, Vec<Finding>) {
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
        specs.map_err(|error| error.message).and_then(build).map_err(|problem: String| {
            let finding = STALE_SUPPRESSION
                .finding_at(location.clone(), format!("The {ANNOTATION} annotation hides nothing: {problem}."));
            Box::new(finding.advising("Write it as \"{rule: RULE, reason: WHY}\"."))
        })
    };
    let (good, bad): (Vec<Vec<Suppression>>, Vec<Box<Finding>>) = written.into_iter().map(read).partition_result();
    (good.concat(), bad.into_iter().map(|finding| *finding).collect())
}

/// Marks each finding that a suppression hides, and adds a finding for each suppression that is of no use.
pub fn apply(configured: &[Suppression], findings: &mut Vec<Merged>, survey: &Survey) {
    let today = jiff::tz::TimeZone::UTC.to_datetime(jiff::Timestamp::now()).date();
    let (from_objects, mut stale) = annotated(survey);
    for suppression in configured.iter().chain(&from_objects) {
        let reason = &suppression.spec.reason;
        let mut report = |message| stale.push(STALE_SUPPRESSION.finding_at(suppression.location.clone(), message));
        let is_accepted =
            |merged: &&mut Merged| !merged.runs.iter().any(|&run| suppression.is_absent_from(&survey.runs[run]));
        let hidden = findings.iter_mut().filter(|merged| suppression.hides(&merged.finding)).collect_vec();
        match suppression.expires {
            Some(last_day) if last_day < today => {
                report(format!("The suppression \"{}\" expired on {last_day}.", text::one_line(reason.trim())))
            }
            // A variant that did not render may be the one that needs it.
            _ if hidden.is_empty() && survey.errors.is_empty() => report(Suppression::stale_message(reason)),
            _ => hidden.into_iter().filter(is_accepted).for_each(|merged| merged.suppressed = Some(reason.clone())),
        }
    }
    let everywhere = survey.runs.iter().positions(|run| run.outcome.is_ok()).collect_vec();
    findings.extend(stale.into_iter().map(|finding| Merged::new(finding, everywhere.clone())));
}
