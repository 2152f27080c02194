//! Renders one chart under any overlay. Safe to call from many threads.

use std::collections::{BTreeSet, HashMap};
use std::ffi::OsString;
use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, PoisonError};

use super::helm::Verdict;
use super::instrument::Instrumented;
use super::next::advanced;
use super::output::{self, Documents};
use super::overlay::set_flag;
use super::recorder::{Plan, REPORTER};
use super::{Chart, Helm, Overlay, UserValues, Values};
use crate::error::Result;
use crate::manifest::{Document, Location, Lookup, Lookups};
use crate::scratch::Scratch;

/// Renders spent on following the lookups of one variant.
const LOOKUP_RENDERS: usize = 64;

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

/// The copies of the chart that Helm is pointed at.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
enum Copy {
    Marked,
    Recording(Plan),
    /// As a later revision of a later chart version.
    Next,
}

pub struct Renderer {
    pub chart: Chart,
    pub options: RenderOptions,
    helm: Helm,
    instrumented: Instrumented,
    scratch: Scratch,
    copies: Mutex<HashMap<Copy, PathBuf>>,
    documents: Documents,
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
        if has_lookups && !self.instrumented.branches_on_upgrade && !self.recording_is_costly.load(Ordering::Relaxed) {
            let mut plan = Plan::default();
            match self.run(&Copy::Recording(plan.clone()), overlay, false)? {
                Ok(output) => {
                    let (calls, unresolved) = plan.calls(reported(&output), &self.instrumented);
                    return Ok(self.read(&output, Some(lookups(calls.clone(), calls, unresolved))));
                }
                Err(complaint) if plan.learn_from(&complaint, &self.instrumented) => {
                    self.recording_is_costly.store(true, Ordering::Relaxed);
                }
                Err(complaint) if !complaint.contains("helm-rbac") => return Ok(Err(complaint)),
                Err(_) => {}
            }
        }
        let verdict = self.run(&Copy::Marked, overlay, false)?;
        Ok(verdict.and_then(|output| self.read(&output, (!has_lookups).then(Lookups::default))))
    }

    /// The objects of an upgrade to the next chart version with the same values, if that renders.
    pub fn next_revision(&self, overlay: &Overlay) -> Result<Option<Vec<Arc<Document>>>> {
        let verdict = self.run(&Copy::Next, overlay, true)?;
        Ok(verdict.and_then(|output| self.read(&output, None)).ok().map(|rendered| rendered.documents))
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
        for _ in 0..LOOKUP_RENDERS {
            match self.run(&Copy::Recording(plan.clone()), overlay, is_upgrade)? {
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

    fn read(&self, output: &str, lookups: Option<Lookups>) -> Result<Rendered, String> {
        let parts = output::parts(output).filter(|(helm_path, _)| !helm_path.ends_with(REPORTER));
        let documents = parts.map(|(helm_path, part)| self.documents.read(helm_path, part, &self.instrumented));
        Ok(Rendered { documents: documents.collect::<Result<_, _>>()?, lookups })
    }

    fn run(&self, copy: &Copy, overlay: &Overlay, is_upgrade: bool) -> Result<Verdict> {
        let options = &self.options;
        let mut args: Vec<OsString> = vec!["template".into(), "--include-crds".into()];
        let mut flag = |name: &str, value: &str| args.push(format!("{name}={value}").into());
        flag("--namespace", &options.namespace);
        flag("--kube-version", &options.kube_version);
        options.api_versions.iter().chain(&overlay.api_versions).for_each(|version| flag("--api-versions", version));
        // The variant's values go in as files, so that the user's files can override them.
        let sets = Overlay::nested(&overlay.sets).to_string();
        let contents = overlay.files.iter().map(|file| &*file.content).chain([&*sets]);
        for content in contents.chain(options.user.files.iter().map(|file| &*file.content)) {
            let name = format!("values/{}.yaml", self.files_written.fetch_add(1, Ordering::Relaxed));
            // Helm splits this flag's value at commas.
            let path = self.scratch.write(&name, content.as_bytes())?;
            flag("--values", &format!("\"{}\"", path.display().to_string().replace('"', "\"\"")));
        }
        options.user.flags.iter().for_each(|(name, assignments)| flag(name, assignments));
        args.extend(overlay.forced.iter().flat_map(|(path, value)| set_flag(path, value)).map(OsString::from));
        args.extend(is_upgrade.then(|| "--is-upgrade".into()));
        args.extend(["--".into(), options.release.clone().into(), self.folder_of(copy)?.into()]);
        self.helm.run(&args, &self.scratch)
    }

    fn folder_of(&self, copy: &Copy) -> Result<PathBuf> {
        let mut copies = self.copies.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(folder) = copies.get(copy) {
            return Ok(folder.clone());
        }
        let name = format!("chart-{}", copies.len());
        // We have applied .helmignore already, and Helm would apply it to unpacked subcharts too.
        for (path, original) in self.chart.files.by_path.iter().filter(|(path, _)| *path != ".helmignore") {
            let recording = self.instrumented.recording.get(path).filter(|_| matches!(copy, Copy::Recording(_)));
            let content = recording.or(self.instrumented.marked.get(path)).map_or(&original[..], String::as_bytes);
            let content = if *copy == Copy::Next { advanced(path, content) } else { content.into() };
            self.scratch.write(&format!("{name}/{}", path.replace(".tgz/", ".unpacked/")), &content)?;
        }
        if let Copy::Recording(plan) = copy {
            for (path, content) in plan.templates(&self.chart, &self.instrumented) {
                self.scratch.write(&format!("{name}/{path}"), content.as_bytes())?;
            }
        }
        Ok(copies.entry(copy.clone()).or_insert(self.scratch.path().join(name)).clone())
    }
}

fn reported(output: &str) -> &str {
    output::parts(output).find(|(helm_path, _)| helm_path.ends_with(REPORTER)).map_or("", |(_, part)| part)
}

fn lookups(on_install: BTreeSet<Lookup>, on_upgrade: BTreeSet<Lookup>, unresolved: BTreeSet<Location>) -> Lookups {
    Lookups {
        on_install: on_install.into_iter().collect(),
        on_upgrade: on_upgrade.into_iter().collect(),
        unresolved: unresolved.into_iter().collect(),
    }
}
