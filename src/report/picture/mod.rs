//! The graphs of all variants, laid over each other and cut down to what a reader can take in.

pub mod write;

use std::collections::{BTreeMap, BTreeSet, HashSet};

use itertools::Itertools;
use petgraph::graph::NodeIndex;

use crate::analysis::escalation::Place;
use crate::analysis::{Node, ReleaseAnalysis};
use crate::audit::{self, Audit};
use crate::checks;
use crate::error::Result;
use crate::finding::detail::Excess;
use crate::finding::{Detail, RuleId, Severity};
use crate::manifest::{Catalog, ObjectRef, Owner};
use crate::rbac::{self, Account, Permission, Rule, Subject};
use crate::report::wording;
use crate::text;

const RULE_LINES: usize = 10;
const LINE_WIDTH: u16 = 56;

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Thing {
    Workload(ObjectRef),
    Subject(Subject),
    Role(ObjectRef),
    /// What this account needs and lacks.
    Missing(Account),
    /// The end of an escalation path that is no account.
    Target(&'static str),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Stroke {
    Plain,
    Missing,
    Escalation,
}

#[derive(Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Arrow {
    pub from: Thing,
    pub to: Thing,
    pub stroke: Stroke,
    pub label: String,
}

pub struct Caption {
    pub title: String,
    /// Present if only some variants have the thing.
    pub when: Option<String>,
    pub lines: Vec<String>,
}

pub struct Picture {
    pub things: BTreeMap<Thing, Caption>,
    pub arrows: BTreeSet<Arrow>,
}

#[derive(Default)]
struct Sketch {
    things: BTreeMap<Thing, (BTreeSet<usize>, Vec<String>)>,
    arrows: BTreeSet<Arrow>,
}

impl Picture {
    pub fn of(audit: &Audit, only: Option<&Account>) -> Result<Self> {
        let survey = &audit.survey;
        // What the values leave to the user is not a fault.
        let found = audit.findings.iter().flat_map(|merged| merged.occurrences());
        let faults = found.filter(|it| it.finding.rule == RuleId::MissingPermission && it.severity() > Severity::Info);
        let faults = faults.into_group_map_by(|it| it.run);
        let mut sketch = Sketch::default();
        for (index, analysis) in survey.real_runs() {
            let missing = faults.get(&index).into_iter().flatten().flat_map(|it| &it.finding.permissions).collect();
            sketch.add_links(index, analysis, &missing);
            sketch.add_paths(index, analysis);
        }
        if let Some(account) = only {
            sketch.focus(account)?;
        }
        let caption = |(thing, (runs, body)): (Thing, (BTreeSet<usize>, Vec<String>))| {
            let when = Some(survey.describe(&runs.into_iter().collect_vec(), None));
            let when = when.filter(|when| when != "all" && !matches!(thing, Thing::Target(_)));
            let more = (body.len() > RULE_LINES + 1).then(|| format!("and {} more", body.len() - RULE_LINES));
            let shown = body.into_iter().take(if more.is_some() { RULE_LINES } else { usize::MAX }).chain(more);
            let caption = Caption { title: title(&thing), when, lines: shown.flat_map(|line| fold(&line)).collect() };
            (thing, caption)
        };
        Ok(Self { things: sketch.things.into_iter().map(caption).collect(), arrows: sketch.arrows })
    }
}

fn fold(line: &str) -> Vec<String> {
    crate::report::layout::wrap(line, "", "    ", LINE_WIDTH).lines().map(str::to_owned).collect()
}

fn title(thing: &Thing) -> String {
    match thing {
        Thing::Workload(id) | Thing::Role(id) => id.to_string(),
        Thing::Subject(Subject::Account(account)) => account.object_ref().to_string(),
        Thing::Subject(subject) => subject.to_string(),
        Thing::Missing(_) => "Missing".to_owned(),
        Thing::Target(name) => (*name).to_owned(),
    }
}

fn in_words(rule: &Rule) -> String {
    if rule.is_everything() {
        return "every verb on every resource".to_owned();
    }
    let name = |it: Permission| {
        if Catalog::is_built_in_group(&it.api_group) && it.resource != "*" {
            it.resource.into()
        } else {
            it.qualified_resource()
        }
    };
    let targets = rule.permissions(None).map(name).unique();
    let pin = if rule.resource_names.is_empty() { "" } else { " (by name)" };
    format!("{}: {}{pin}", text::short_list(targets, 3), rule.verbs.join(", "))
}

impl Sketch {
    fn thing(&mut self, run: usize, thing: &Thing, lines: impl IntoIterator<Item = String>) {
        let (runs, body) = self.things.entry(thing.clone()).or_default();
        runs.insert(run);
        let known: HashSet<String> = body.iter().cloned().collect();
        body.extend(lines.into_iter().unique().filter(|line| !known.contains(line)));
    }

    fn arrow(&mut self, run: usize, from: Thing, to: Thing, stroke: Stroke, label: String) {
        self.thing(run, &from, []);
        self.thing(run, &to, []);
        self.arrows.insert(Arrow { from, to, stroke, label });
    }

    fn add_links(&mut self, run: usize, analysis: &ReleaseAnalysis, missing: &HashSet<&Permission>) {
        let links = &analysis.links().graph;
        let next = |index: NodeIndex| links.neighbors(index).collect_vec().into_iter().rev().map(|to| (to, &links[to]));
        let mut lacking: BTreeMap<&Account, Vec<&Permission>> = BTreeMap::new();
        for from in links.node_indices() {
            let (start, account) = match &links[from] {
                Node::Workload(id) => {
                    let subject =
                        next(from).find_map(|(_, to)| if let Node::Subject(it) = to { Some(it) } else { None });
                    (Thing::Workload(id.clone()), subject.and_then(Subject::account))
                }
                Node::Subject(subject) => (Thing::Subject(subject.clone()), subject.account()),
                Node::Role(id) => {
                    let is_ours = analysis.policy.role(id).map(|role| role.object.owner != Owner::Kubernetes);
                    let rules = next(from)
                        .filter_map(|(_, to)| if let Node::Rule(it) = to { Some(in_words(it)) } else { None });
                    let lines = match is_ours {
                        Some(true) => rules.collect(),
                        Some(false) => vec!["built in".to_owned()],
                        None => vec!["not in the input".to_owned()],
                    };
                    self.thing(run, &Thing::Role(id.clone()), lines);
                    continue;
                }
                _ => continue,
            };
            self.thing(run, &start, []);
            for (index, to) in next(from) {
                match (to, account) {
                    (Node::Subject(subject), _) => {
                        let label = if matches!(start, Thing::Workload(_)) { "runs as" } else { "is in" };
                        self.arrow(
                            run,
                            start.clone(),
                            Thing::Subject(subject.clone()),
                            Stroke::Plain,
                            label.to_owned(),
                        );
                    }
                    (Node::Binding(binding), _) => {
                        let Some((_, Node::Role(role))) = next(index).next() else { continue };
                        let reach =
                            binding.namespace.as_ref().map_or("cluster-wide".to_owned(), |it| format!("in {it}"));
                        self.arrow(
                            run,
                            start.clone(),
                            Thing::Role(role.clone()),
                            Stroke::Plain,
                            format!("bound {reach}"),
                        );
                    }
                    (Node::Need { permission, met: false }, Some(account)) if missing.contains(permission) => {
                        lacking.entry(account).or_default().push(permission);
                    }
                    _ => {}
                }
            }
        }
        for (account, permissions) in lacking {
            let gap = Thing::Missing(account.clone());
            self.thing(run, &gap, rbac::describe(permissions));
            self.arrow(
                run,
                Thing::Subject(Subject::Account(account.clone())),
                gap,
                Stroke::Missing,
                "needs".to_owned(),
            );
        }
    }

    fn add_paths(&mut self, run: usize, analysis: &ReleaseAnalysis) {
        for path in checks::escalation_paths(analysis) {
            let (Detail::Excess(detail), Some(account)) = (&path.detail, path.subject.in_bindings()) else { continue };
            let Excess::Route { moves, end, .. } = &**detail else { continue };
            let end = match end {
                Place::Account(other) => Thing::Subject(Subject::Account(other.clone())),
                Place::ClusterAdmin => Thing::Target("cluster-admin"),
                _ => Thing::Target("A node"),
            };
            let label = format!("escalates: {}", wording::first_step(moves, &analysis.release.catalog));
            self.arrow(run, Thing::Subject(account), end, Stroke::Escalation, label);
        }
    }

    /// Keeps an account, its groups, and what is one arrow away from them.
    fn focus(&mut self, account: &Account) -> Result<()> {
        let own = account.subjects().map(Thing::Subject).collect_vec();
        if !self.things.contains_key(&own[0]) {
            let subjects =
                self.things.keys().filter_map(|it| if let Thing::Subject(it) = it { it.account() } else { None });
            return Err(audit::no_such_account(account, subjects));
        }
        self.arrows.retain(|arrow| own.contains(&arrow.from) || arrow.to == own[0]);
        let ends: BTreeSet<&Thing> = self.arrows.iter().flat_map(|arrow| [&arrow.from, &arrow.to]).collect();
        self.things.retain(|thing, _| *thing == own[0] || ends.contains(thing));
        Ok(())
    }
}
