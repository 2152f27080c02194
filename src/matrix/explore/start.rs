//! The variant that exploration starts from, and rows of changes on top of it.

use std::collections::BTreeSet;

use serde_json::Value;

use super::ExploreSpec;
use super::row::{self, Row};
use crate::manifest::Json;
use crate::matrix::scan::{Atom, Knob, Scan, Watch};
use crate::render::{DEFAULT_RELEASE, Overlay, Renderer, ValuePath, Values};

pub struct Start<'a> {
    pub renderer: &'a Renderer,
    pub overlay: Overlay,
    pub values: Values,
    pub namespace: Value,
    release: Value,
    kube_version: Value,
    apis: BTreeSet<String>,
    /// What the user or the config has set, or the config excludes. `*` stands for any key.
    fixed: Vec<ValuePath>,
}

impl<'a> Start<'a> {
    pub fn new(renderer: &'a Renderer, overlay: Overlay, spec: &ExploreSpec) -> Self {
        let configured = spec.pin.keys().chain(&spec.exclude).map(|dotted| ValuePath::parse(dotted));
        let fixed = configured.chain(renderer.options.user.paths()).collect();
        Self {
            values: renderer.values(&overlay),
            namespace: renderer.namespace(&overlay).into(),
            release: renderer.release(&overlay).into(),
            kube_version: renderer.kube_version(&overlay).into(),
            apis: renderer.api_versions(&overlay),
            renderer,
            overlay,
            fixed,
        }
    }

    /// For an item of a list, that of the first.
    pub fn state(&self, knob: &Knob) -> &Value {
        let flag = |holds: bool| if holds { &Value::Bool(true) } else { &Value::Bool(false) };
        match knob {
            Knob::Value(path) => self.value(path),
            Knob::Api(version) => flag(self.apis.contains(version)),
            Knob::Upgrade => flag(self.overlay.is_upgrade),
            Knob::LookupsFound => flag(self.overlay.lookups_found),
            Knob::KubeVersion => &self.kube_version,
            Knob::Release => &self.release,
            Knob::Namespace => &self.namespace,
        }
    }

    pub fn value(&self, path: &ValuePath) -> &Value {
        match path.list() {
            Some(list) => row::inside(self.values.get(&list), &path.0[list.0.len()..]),
            None => self.values.get(path),
        }
    }

    pub fn scan(&self, watch: Watch) -> Scan {
        let (renderer, overlay) = (self.renderer, &self.overlay);
        Scan::of(&renderer.chart, &self.values, renderer.release(overlay), renderer.namespace(overlay), watch)
    }

    /// Whether the release has Helm's default name, and the chart spells that out, as text pasted from a render does.
    pub fn has_pasted_release_name(&self) -> bool {
        let chart = &self.renderer.chart;
        let is_in_line = |line: &str| line.split('#').next().is_some_and(|code| code.contains(DEFAULT_RELEASE));
        let mut templates = chart.units.iter().flat_map(|unit| chart.templates(unit));
        self.release == DEFAULT_RELEASE
            && (self.values.0.iter().any(|layer| layer.any_text(&is_in_line))
                || templates.any(|(_, text)| text.lines().any(is_in_line)))
    }

    pub fn passes(&self, atom: &Atom) -> bool {
        atom.test.passes(self.state(&atom.knob))
    }

    /// Whether exploration may set it.
    pub fn is_free(&self, knob: &Knob) -> bool {
        let Some(path) = knob.path() else { return true };
        let path = &path.list().unwrap_or_else(|| path.clone());
        let overlaps = |fixed: &ValuePath| fixed.0.iter().zip(&path.0).all(|(a, b)| a == b || a == "*");
        let is_map =
            |length| matches!(self.values.get(&ValuePath(path.0[..length].to_vec())), Value::Null | Value::Object(_));
        !path.0.is_empty() && !self.fixed.iter().any(overlaps) && (1..path.0.len()).all(is_map)
    }

    /// What the values schema has against a row. If it has something against the start too, we misread it.
    pub fn schema_complaint(&self, row: &Row) -> Option<String> {
        let complaint = self.renderer.schema_complaint(&self.overlay_of(row))?;
        self.renderer.schema_complaint(&self.overlay).is_none().then_some(complaint)
    }

    pub fn overlay_of(&self, row: &Row) -> Overlay {
        self.overlay.with(&self.changes(row))
    }

    pub fn changes(&self, row: &Row) -> Overlay {
        let mut overlay = Overlay::default();
        for (knob, state) in row {
            let is_on = Values::is_truthy(state);
            match knob {
                Knob::Value(path) => self.set(&mut overlay, path, state),
                Knob::Api(version) if is_on => drop(overlay.api_versions.insert(version.clone())),
                Knob::Api(version) => drop(overlay.absent_api_versions.insert(version.clone())),
                Knob::Upgrade => overlay.is_upgrade = is_on,
                Knob::LookupsFound => overlay.lookups_found = is_on,
                Knob::KubeVersion => overlay.kube_version = state.as_str().map(str::to_owned),
                Knob::Release => overlay.release = state.as_str().map(str::to_owned),
                Knob::Namespace => overlay.namespace = state.as_str().map(str::to_owned),
            }
        }
        overlay
    }

    /// Helm replaces a list whole, so a setting inside one goes into a copy of it.
    fn set(&self, overlay: &mut Overlay, path: &ValuePath, state: &Value) {
        let above = overlay.sets.keys().find(|set| path.0.starts_with(&set.0)).cloned();
        let outer = above.or(path.list()).unwrap_or_else(|| path.clone());
        let whole = overlay.sets.entry(outer.clone()).or_insert_with(|| self.values.get(&outer).clone());
        row::put(whole, &path.0[outer.0.len()..], state);
    }
}
