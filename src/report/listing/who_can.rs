//! Who may do something, and through which binding.

use std::collections::BTreeMap;
use std::sync::Arc;

use itertools::Itertools;
use serde::Serialize;

use crate::analysis::ReleaseAnalysis;
use crate::error::{Failure, Result};
use crate::manifest::{ApiResource, Known, Location, ObjectRef, Owner, Release};
use crate::needs::resolve_type;
use crate::rbac::{Grant, Permission, Subject};
use crate::report::layout;
use crate::survey::Survey;
use crate::text;

/// One chain from a subject to a rule.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "camelCase")]
struct Chain {
    subject: String,
    /// None is cluster-wide.
    namespace: Option<String>,
    /// Empty for any name.
    names: Vec<String>,
    binding: ObjectRef,
    role: ObjectRef,
    /// The role that spells the rule out, if `role` gathers it by aggregation.
    aggregated_from: Option<ObjectRef>,
    /// None for a rule of Kubernetes' own.
    rule: Option<Location>,
}

#[derive(Serialize)]
pub struct Row {
    #[serde(flatten)]
    chain: Chain,
    workloads: Vec<ObjectRef>,
    variants: Vec<String>,
    when: String,
}

pub struct Query<'a> {
    pub verb: &'a str,
    /// As kubectl takes it, or a URL path.
    pub resource: &'a str,
    /// None is any namespace.
    pub within: Option<&'a str>,
    /// None is any name.
    pub name: Option<&'a str>,
    /// Whether Kubernetes' own bindings count.
    pub built_in: bool,
}

impl Query<'_> {
    /// What is asked, at cluster scope. Empty if this variant has no such resource.
    fn questions(&self, release: &Release) -> Vec<Permission> {
        if self.resource.starts_with('/') {
            return vec![Permission::url(self.verb, self.resource)];
        }
        let (typed, subresource) = self.resource.split_at(self.resource.find('/').unwrap_or(self.resource.len()));
        let mut resources = resolve_type(typed, release);
        if resources.is_empty() {
            resources.extend(release.catalog.resources().filter(|resource| resource.plural == typed).cloned());
        }
        // Admission asks about `finalizers` on any kind.
        let may_have = |resource: &Arc<ApiResource>| {
            subresource.strip_prefix('/').is_none_or(|wanted| {
                resource.known != Known::Served
                    || wanted == "finalizers"
                    || resource.subresources.iter().any(|it| it == wanted)
            })
        };
        resources.retain(may_have);
        let known = resources.iter().map(|resource| (&*resource.group, &*resource.plural));
        let ask = |(group, plural)| Permission::new(self.verb, group, &format!("{plural}{subresource}"));
        known.chain((typed == "*").then_some(("*", "*"))).map(ask).collect()
    }

    fn is_answered_by(&self, grant: &Grant, question: &Permission, release: &Release) -> bool {
        let rule = grant.rule();
        let is_in_scope = grant.namespace().is_none_or(|namespace| {
            question.works_under_role_binding(&release.catalog) && self.within.is_none_or(|it| it == namespace)
        });
        is_in_scope
            && if self.name.is_some() {
                rule.allows(&question.clone().named(self.name))
            } else {
                rule.reaches(question)
            }
    }

    fn chains<'a>(&self, analysis: &'a ReleaseAnalysis) -> Vec<(Chain, &'a Subject)> {
        let questions = self.questions(&analysis.release);
        let mut chains = Vec::new();
        for binding in analysis.policy.bindings() {
            let grants = analysis.policy.grants_through(binding).into_iter();
            let shown =
                grants.filter(|it| self.built_in || binding.object.owner != Owner::Kubernetes || it.is_from_release());
            for grant in
                shown.filter(|grant| questions.iter().any(|it| self.is_answered_by(grant, it, &analysis.release)))
            {
                let written_in = &grant.source.written_in;
                let chain = |subject: &Subject| Chain {
                    subject: subject.to_string(),
                    namespace: grant.namespace().map(str::to_owned),
                    names: grant.rule().resource_names.clone(),
                    binding: binding.object.id.clone(),
                    role: binding.role.clone(),
                    aggregated_from: (written_in.id != binding.role).then(|| written_in.id.clone()),
                    rule: (written_in.owner != Owner::Kubernetes).then(|| grant.source.location()),
                };
                chains.extend(binding.subjects.iter().map(|subject| (chain(subject), subject)));
            }
        }
        chains
    }

    pub fn rows(&self, survey: &Survey) -> Result<Vec<Row>> {
        if let Some((_, analysis)) = survey.real().next()
            && survey.real().all(|(_, analysis)| self.questions(&analysis.release).is_empty())
        {
            let plurals = analysis.release.catalog.resources().map(|resource| &*resource.plural);
            let help = match text::nearest(self.resource, plurals) {
                Some(near) => format!("did you mean `{near}`?"),
                None if self.resource.contains('/') => {
                    "write RESOURCE/SUBRESOURCE, and pass a name with --name".to_owned()
                }
                None => "give its API group, as in widgets.example.com".to_owned(),
            };
            return Err(Failure::new(format!("there is no resource `{}`", self.resource), help));
        }
        let mut found: BTreeMap<Chain, (Vec<usize>, Vec<&ObjectRef>)> = BTreeMap::new();
        for (index, analysis) in survey.real_runs() {
            for (chain, subject) in self.chains(analysis) {
                let (runs, workloads) = found.entry(chain).or_default();
                runs.extend((runs.last() != Some(&index)).then_some(index));
                workloads.extend(analysis.links().workloads_behind(subject));
            }
        }
        let row = |(chain, (runs, workloads)): (Chain, (Vec<usize>, Vec<&ObjectRef>))| Row {
            chain,
            workloads: workloads.into_iter().sorted().dedup().cloned().collect(),
            variants: runs.iter().map(|&index| survey.runs[index].variant.name.clone()).collect(),
            when: survey.describe(&runs, None),
        };
        Ok(found.into_iter().map(row).collect())
    }
}

pub fn paragraph(Row { chain, workloads, when, .. }: &Row, width: u16) -> String {
    let mut heading = format!(
        "{}, {}",
        chain.subject,
        chain.namespace.as_ref().map_or("cluster-wide".into(), |it| format!("in {it}"))
    );
    heading.extend((!chain.names.is_empty()).then(|| format!(", for {} only", text::and_list(&chain.names))));
    heading.extend((when != "all").then(|| format!(", when {when}")));
    let links = [
        (!workloads.is_empty()).then(|| format!("used by {}", text::short_list(workloads, 3))),
        Some(format!("-> {}", chain.binding)),
        Some(format!("-> {}", chain.role)),
        chain.aggregated_from.as_ref().map(|part| format!("-> {part}, by aggregation")),
        Some(chain.rule.as_ref().map_or("-> a built-in rule".to_owned(), |line| format!("-> the rule at {line}"))),
    ];
    layout::wrap(&heading, "", "  ", width)
        + &links.iter().flatten().map(|it| layout::wrap(it, "  ", "     ", width)).join("")
}
