//! Renders one chart under any overlay. Safe to call from many threads.

mod lookups;
mod run;
mod screen;

use std::collections::{BTreeSet, HashMap};
use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use itertools::Itertools;

use super::instrument::{Copy, Executed, Instrumented, Purpose, REPORTER};
use super::output::{self, Documents};
use super::recorder::Plan;
use super::values_schema::Validator;
use super::{Chart, Helm, Overlay, UserValues, Values, capabilities};
use crate::error::Result;
use crate::manifest::{Catalog, Document, Location, Lookups};
use crate::scratch::Scratch;

/// The name that `helm template` gives a release that has none.
pub const DEFAULT_RELEASE: &str = "release-name";

#[derive(Clone, Debug)]
pub struct RenderOptions {
    pub release: String,
    pub namespace: String,
    pub kube_version: String,
    pub api_versions: Vec<String>,
    pub user: UserValues,
}

#[cfg(any(test, fuzzing))]
impl RenderOptions {
    /// The release `demo` in the namespace `apps`.
    pub fn demo() -> Self {
        let [release, namespace, kube_version] = ["demo", "apps", "1.34.0"].map(str::to_owned);
        Self { release, namespace, kube_version, api_versions: Vec::new(), user: UserValues::default() }
    }
}

#[derive(Clone)]
pub struct Rendered {
    pub documents: Vec<Arc<Document>>,
    /// Present where this render gave them at no extra cost.
    pub lookups: Option<Lookups>,
}

pub struct Renderer {
    pub chart: Arc<Chart>,
    pub options: RenderOptions,
    helm: Helm,
    instrumented: Instrumented,
    scratch: Scratch,
    copies: Mutex<HashMap<Copy, PathBuf>>,
    documents: Documents,
    executed: Mutex<HashMap<Overlay, Option<Executed>>>,
    /// For each unit of the chart.
    defined_apis: OnceLock<Vec<BTreeSet<String>>>,
    validator: OnceLock<Validator>,
    files_written: AtomicUsize,
    /// Recording has taken more than one render, so it waits until someone asks.
    recording_is_costly: AtomicBool,
}

impl Renderer {
    pub fn new(helm: Helm, chart: Chart, options: RenderOptions) -> Result<Self> {
        Ok(Self {
            instrumented: Instrumented::of(&chart),
            scratch: Scratch::new()?,
            copies: Mutex::default(),
            documents: Documents::default(),
            executed: Mutex::default(),
            defined_apis: OnceLock::new(),
            validator: OnceLock::new(),
            files_written: AtomicUsize::new(0),
            recording_is_costly: AtomicBool::new(false),
            chart: Arc::new(chart),
            options,
            helm,
        })
    }

    /// The values that the templates see under an overlay.
    pub fn values(&self, overlay: &Overlay) -> Values {
        let user = &self.options.user;
        let mut layers = self.chart.defaults.clone();
        for (files, sets) in
            [(&overlay.files, &overlay.sets), (&user.files, &user.sets), (&Vec::new(), &overlay.forced)]
        {
            layers.extend(files.iter().map(|file| file.values.clone()).chain([Arc::new(Overlay::nested(sets))]));
        }
        Values(layers)
    }

    /// What Helm is expected to say of the values under an overlay, if their schema refuses them.
    pub fn schema_complaint(&self, overlay: &Overlay) -> Option<String> {
        self.validator.get_or_init(|| Validator::of(&self.chart)).complaint(&self.chart, &self.values(overlay))
    }

    pub fn release<'a>(&'a self, overlay: &'a Overlay) -> &'a str {
        overlay.release.as_deref().unwrap_or(&self.options.release)
    }

    pub fn namespace<'a>(&'a self, overlay: &'a Overlay) -> &'a str {
        overlay.namespace.as_deref().unwrap_or(&self.options.namespace)
    }

    pub fn kube_version<'a>(&'a self, overlay: &'a Overlay) -> &'a str {
        overlay.kube_version.as_deref().unwrap_or(&self.options.kube_version)
    }

    /// What `.Capabilities.APIVersions` holds under an overlay.
    pub fn api_versions(&self, overlay: &Overlay) -> BTreeSet<String> {
        let minor = capabilities::version(self.kube_version(overlay)).map_or(0, |version| version.minor);
        let mut apis: BTreeSet<String> =
            Catalog::api_versions(minor.try_into().unwrap_or(u32::MAX)).into_iter().collect();
        let (units, values) = (&self.chart.units, self.values(overlay));
        let defined =
            self.defined_apis.get_or_init(|| units.iter().map(|unit| self.chart.defined_apis(unit)).collect());
        for (unit, defined) in units.iter().zip(defined) {
            if unit.is_on(&values) {
                apis.extend(defined.iter().cloned());
            }
        }
        let given = self.options.api_versions.iter().chain(&overlay.api_versions);
        apis.extend(given.flat_map(|listed| listed.split(',')).map(str::to_owned));
        let is_absent = |api: &str| overlay.absent_api_versions.contains(api);
        apis.retain(|api| !is_absent(api) && !api.rsplit_once('/').is_some_and(|(version, _)| is_absent(version)));
        apis
    }

    /// The templates that can yield an object, as reports show them.
    pub fn object_templates(&self) -> Vec<&str> {
        let yields =
            |path: &&str| !path.rsplit('/').next().unwrap_or_default().starts_with('_') && !path.ends_with("NOTES.txt");
        self.instrumented.sources.iter().map(|source| &*source.path).filter(yields).collect()
    }

    /// The line of each RBAC rule that the templates spell out.
    pub fn literal_rules(&self) -> &[Location] {
        &self.instrumented.rules
    }

    /// The outer error stops the audit. The inner one is Helm's complaint about this overlay.
    pub fn render(&self, overlay: &Overlay) -> Result<Result<Rendered, String>> {
        Ok(self.render_unmasked(overlay)?.map_err(|complaint| self.redact_complaint(&complaint, overlay)))
    }

    fn render_unmasked(&self, overlay: &Overlay) -> Result<Result<Rendered, String>> {
        if self.records_in_passing(overlay) {
            let mut plan = Plan::default();
            match self.run(recording(&plan), overlay)? {
                Ok(output) => return self.read(&output, overlay, self.lookups_in(Some(reported(&output)))),
                Err(complaint) if plan.learn_from(&complaint, &self.instrumented) => {
                    self.recording_is_costly.store(true, Ordering::Relaxed);
                }
                Err(complaint) if !complaint.contains("helm-rbac") => return Ok(Err(complaint)),
                Err(_) => {}
            }
        }
        match self.run(Copy::default(), overlay)? {
            Ok(output) => self.read(&output, overlay, self.lookups_in(None)),
            Err(complaint) => Ok(Err(complaint)),
        }
    }

    /// The objects of an upgrade to the next chart version with the same values, if that renders.
    pub fn next_revision(&self, overlay: &Overlay) -> Result<Option<Vec<Arc<Document>>>> {
        let overlay = &Overlay { is_upgrade: true, ..overlay.clone() };
        let Ok(output) = self.run(Copy { is_next_version: true, ..Copy::default() }, overlay)? else { return Ok(None) };
        Ok(self.read(&output, overlay, None)?.ok().map(|rendered| rendered.documents))
    }

    /// The branches of the templates that run under an overlay, at the cost of one more render. None if it fails.
    pub fn executed(&self, overlay: &Overlay) -> Result<Option<Executed>> {
        let known = || self.executed.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(executed) = known().get(overlay) {
            return Ok(executed.clone());
        }
        let verdict = self.run(Copy { purpose: Purpose::TraceBranches, ..Copy::default() }, overlay)?;
        let executed = verdict.ok().map(|output| Executed::read(reported(&output)));
        Ok(known().entry(overlay.clone()).or_insert(executed).clone())
    }

    /// Whether all that is on a line ran. None if the line is not a template's, or nothing on it can run.
    pub fn has_run(&self, executed: &Executed, location: &Location) -> Option<bool> {
        self.instrumented.has_run(executed, location)
    }

    fn lacks_lines(&self, helm_path: &str, part: &str) -> bool {
        self.instrumented.may_lose_rules && output::has_unmarked_rule(part) && !self.documents.has(helm_path, part)
    }

    fn read(&self, output: &str, overlay: &Overlay, lookups: Option<Lookups>) -> Result<Result<Rendered, String>> {
        let parts = output::parts(output).filter(|(helm_path, _)| !helm_path.ends_with(&*REPORTER)).collect_vec();
        let lacks_lines = |(helm_path, part): &(&str, &str)| self.lacks_lines(helm_path, part);
        let with_lines = Copy { purpose: Purpose::FindLines, ..Copy::default() };
        let with_lines = if parts.iter().any(lacks_lines) { self.run(with_lines, overlay)?.ok() } else { None };
        let read = |found: &(&str, &str)| {
            let marked = with_lines.as_ref().filter(|_| lacks_lines(found));
            let marked = marked.and_then(|output| output::counterpart(found.1, output));
            self.documents.read(found.0, found.1, marked, &self.instrumented)
        };
        Ok(parts.iter().map(read).collect::<Result<_, _>>().map(|documents| Rendered { documents, lookups }))
    }
}

fn recording(plan: &Plan) -> Copy {
    Copy { lookups: Some(plan.clone()), ..Copy::default() }
}

fn reported(output: &str) -> &str {
    output::parts(output).find(|(helm_path, _)| helm_path.ends_with(&*REPORTER)).map_or("", |(_, part)| part)
}
