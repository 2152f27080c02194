//! Renders one chart under any overlay. Safe to call from many threads.

use std::collections::{BTreeSet, HashMap};
use std::ffi::OsString;
use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use itertools::Itertools;

use super::helm::Verdict;
use super::instrument::{Copy, Executed, Instrumented, Purpose, REPORTER, in_own_words, with_served_apis};
use super::output::{self, Documents};
use super::overlay::set_flag;
use super::recorder::Plan;
use super::{Chart, Helm, Overlay, UserValues, Values, capabilities};
use crate::error::{Failure, Result};
use crate::manifest::{Catalog, Document, Location, Lookup, Lookups};
use crate::scratch::Scratch;

/// Renders spent on following the lookups of one variant.
const LOOKUP_RENDERS: usize = 64;
/// Linux takes no argument above 128 KiB.
const APIS_PER_FLAG: usize = 200;

#[derive(Clone, Debug)]
pub struct RenderOptions {
    pub release: String,
    pub namespace: String,
    pub kube_version: String,
    pub api_versions: Vec<String>,
    pub user: UserValues,
}

pub struct Rendered {
    pub documents: Vec<Arc<Document>>,
    /// Present where this render gave them at no extra cost.
    pub lookups: Option<Lookups>,
}

pub struct Renderer {
    pub chart: Chart,
    pub options: RenderOptions,
    helm: Helm,
    instrumented: Instrumented,
    scratch: Scratch,
    copies: Mutex<HashMap<Copy, PathBuf>>,
    documents: Documents,
    executed: Mutex<HashMap<Overlay, Option<Executed>>>,
    /// For each unit of the chart.
    defined_apis: OnceLock<Vec<BTreeSet<String>>>,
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
            files_written: AtomicUsize::new(0),
            recording_is_costly: AtomicBool::new(false),
            chart,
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
            if unit.conditions.iter().all(|condition| values.get(condition) != false) {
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
        let has_lookups = !self.instrumented.sites.is_empty();
        let is_one_render = !self.instrumented.branches_on_upgrade && !overlay.lookups_found;
        if has_lookups && is_one_render && !self.recording_is_costly.load(Ordering::Relaxed) {
            let mut plan = Plan::default();
            match self.run(recording(&plan), overlay)? {
                Ok(output) => {
                    let (calls, unresolved) = plan.calls(reported(&output), &self.instrumented);
                    return self.read(&output, overlay, Some(lookups(calls.clone(), calls, unresolved)));
                }
                Err(complaint) if plan.learn_from(&complaint, &self.instrumented) => {
                    self.recording_is_costly.store(true, Ordering::Relaxed);
                }
                Err(complaint) if !complaint.contains("helm-rbac") => return Ok(Err(complaint)),
                Err(_) => {}
            }
        }
        match self.run(Copy::default(), overlay)? {
            Ok(output) => self.read(&output, overlay, (!has_lookups).then(Lookups::default)),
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

    /// The lookups of an overlay that renders.
    pub fn lookups(&self, overlay: &Overlay) -> Result<Lookups> {
        let Some((on_install, mut unresolved)) = self.record(overlay, false)? else {
            let unresolved = self.instrumented.sites.iter().map(|site| site.location.clone()).collect();
            return Ok(Lookups { unresolved, ..Lookups::default() });
        };
        let upgrading = if self.instrumented.branches_on_upgrade { self.record(overlay, true)? } else { None };
        let (on_upgrade, more) = upgrading.unwrap_or_else(|| (on_install.clone(), BTreeSet::new()));
        unresolved.extend(more);
        Ok(lookups(on_install, on_upgrade, unresolved))
    }

    fn record(&self, overlay: &Overlay, is_upgrade: bool) -> Result<Option<(BTreeSet<Lookup>, BTreeSet<Location>)>> {
        let (mut plan, mut first_output) = (Plan::default(), None);
        let overlay = &Overlay { is_upgrade, ..overlay.clone() };
        for _ in 0..LOOKUP_RENDERS {
            match self.run(recording(&plan), overlay)? {
                Ok(output) if plan.has_stopped_at_calls() && !plan.present_without_context => {
                    plan.present_without_context = true;
                    first_output = Some(output);
                }
                Ok(output) => {
                    first_output = first_output.or(Some(output));
                    break;
                }
                Err(complaint) if plan.learn_from(&complaint, &self.instrumented) => {}
                Err(_) => break,
            }
        }
        Ok(first_output.map(|output| plan.calls(reported(&output), &self.instrumented)))
    }

    fn read(&self, output: &str, overlay: &Overlay, lookups: Option<Lookups>) -> Result<Result<Rendered, String>> {
        let parts = output::parts(output).filter(|(helm_path, _)| !helm_path.ends_with(&*REPORTER)).collect_vec();
        let lacks_lines = |(helm_path, part): &(&str, &str)| {
            self.instrumented.may_lose_rules && output::has_unmarked_rule(part) && !self.documents.has(helm_path, part)
        };
        let with_lines = Copy { purpose: Purpose::FindLines, ..Copy::default() };
        let with_lines = if parts.iter().any(lacks_lines) { self.run(with_lines, overlay)?.ok() } else { None };
        let read = |found: &(&str, &str)| {
            let marked = with_lines.as_ref().filter(|_| lacks_lines(found));
            let marked = marked.and_then(|output| output::counterpart(found.1, output));
            self.documents.read(found.0, found.1, marked, &self.instrumented)
        };
        Ok(parts.iter().map(read).collect::<Result<_, _>>().map(|documents| Rendered { documents, lookups }))
    }

    fn run(&self, mut copy: Copy, overlay: &Overlay) -> Result<Verdict> {
        copy.lookups = copy.lookups.or(overlay.lookups_found.then(Plan::always_present));
        copy.is_second_revision = overlay.is_upgrade;
        let mut args = self.args(overlay)?;
        args.push(self.archive_of(&copy)?.into());
        match self.helm.run(&args, &self.scratch)? {
            Ok(output) if !copy.keeps_crd_schemas && output::lacks_text(&output) => {
                self.run(Copy { keeps_crd_schemas: true, ..copy }, overlay)
            }
            verdict => Ok(verdict.map_err(|complaint| in_own_words(&complaint))),
        }
    }

    /// Helm's arguments, up to the chart.
    fn args(&self, overlay: &Overlay) -> Result<Vec<OsString>> {
        let options = &self.options;
        let mut args: Vec<OsString> = vec!["template".into(), "--include-crds".into()];
        let mut flag = |name: &str, value: &str| args.push(format!("{name}={value}").into());
        // Helm reads these flags' values as CSV.
        let quoted = |text: &str| format!("\"{}\"", text.replace('"', "\"\""));
        flag("--namespace", self.namespace(overlay));
        flag("--kube-version", self.kube_version(overlay));
        let apis = self.api_versions(overlay);
        for mut some in &apis.iter().chunks(APIS_PER_FLAG) {
            flag("--api-versions", &some.by_ref().map(|api| quoted(api)).join(","));
        }
        // The copy finds our part of the list by its length.
        flag("--api-versions", &(apis.len() + 1).to_string());
        // The variant's values go in as files, so that the user's files can override them.
        let sets = Overlay::nested(&overlay.sets).to_string();
        let contents = overlay.files.iter().map(|file| &*file.content).chain([&*sets]);
        for content in contents.chain(options.user.files.iter().map(|file| &*file.content)) {
            let name = format!("values/{}.yaml", self.files_written.fetch_add(1, Ordering::Relaxed));
            let path = self.scratch.write(&name, with_served_apis(content).as_bytes())?;
            flag("--values", &quoted(&path.display().to_string()));
        }
        options.user.flags.iter().for_each(|(name, assignments)| flag(name, assignments));
        args.extend(overlay.forced.iter().flat_map(|(path, value)| set_flag(path, value)).map(OsString::from));
        args.extend(overlay.is_upgrade.then(|| "--is-upgrade".into()));
        args.extend(["--".into(), options.release.clone().into()]);
        Ok(args)
    }

    fn archive_of(&self, copy: &Copy) -> Result<PathBuf> {
        let mut copies = self.copies.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(archive) = copies.get(copy) {
            return Ok(archive.clone());
        }
        let packed = self.instrumented.pack(&self.chart, copy);
        let packed = packed.map_err(Failure::wrap("cannot copy the chart", "check that `helm package` takes it"))?;
        let archive = self.scratch.write(&format!("chart-{}.tgz", copies.len()), &packed)?;
        Ok(copies.entry(copy.clone()).or_insert(archive).clone())
    }
}

fn recording(plan: &Plan) -> Copy {
    Copy { lookups: Some(plan.clone()), ..Copy::default() }
}

fn reported(output: &str) -> &str {
    output::parts(output).find(|(helm_path, _)| helm_path.ends_with(&*REPORTER)).map_or("", |(_, part)| part)
}

fn lookups(on_install: BTreeSet<Lookup>, on_upgrade: BTreeSet<Lookup>, unresolved: BTreeSet<Location>) -> Lookups {
    Lookups {
        on_install: on_install.into_iter().collect(),
        on_upgrade: on_upgrade.into_iter().collect(),
        unresolved: unresolved.into_iter().collect(),
    }
}
