//! The variant that exploration starts from, and rows of changes on top of it.

use std::collections::BTreeMap;

use serde_json::Value;

use super::ExploreSpec;
use crate::manifest::Catalog;
use crate::matrix::scan::Knob;
use crate::render::{Overlay, Renderer, ValuePath, Values};

/// The knobs that a variant changes, with their states.
pub type Row = BTreeMap<Knob, Value>;

pub fn is_subset(part: &Row, whole: &Row) -> bool {
    part.iter().all(|(knob, state)| whole.get(knob) == Some(state))
}

pub struct Start<'a> {
    pub renderer: &'a Renderer,
    pub overlay: Overlay,
    pub values: Values,
    /// What the user or the config has set, or the config excludes. `*` stands for any key.
    fixed: Vec<ValuePath>,
}

impl<'a> Start<'a> {
    pub fn new(renderer: &'a Renderer, overlay: Overlay, spec: &ExploreSpec) -> Self {
        let configured = spec.pin.keys().chain(&spec.exclude).map(|dotted| ValuePath::parse(dotted));
        let fixed = configured.chain(renderer.options.user.paths()).collect();
        Self { values: renderer.values(&overlay), renderer, overlay, fixed }
    }

    pub fn state(&self, knob: &Knob) -> &Value {
        match knob {
            Knob::Value(path) => self.values.get(path),
            Knob::Api(version) => {
                // Offline, Helm has every built-in group and version, and no kind.
                let is_built_in = match version.split('/').collect::<Vec<_>>()[..] {
                    [core] => core == "v1",
                    [group, _] => Catalog::is_built_in_group(group),
                    _ => false,
                };
                let is_given =
                    self.renderer.options.api_versions.iter().chain(&self.overlay.api_versions).any(|v| v == version);
                if is_built_in || is_given { &Value::Bool(true) } else { &Value::Bool(false) }
            }
        }
    }

    /// Whether exploration may set it.
    pub fn is_free(&self, knob: &Knob) -> bool {
        let Some(path) = knob.path() else { return true };
        let overlaps = |fixed: &ValuePath| fixed.0.iter().zip(&path.0).all(|(a, b)| a == b || a == "*");
        let is_map =
            |length| matches!(self.values.get(&ValuePath(path.0[..length].to_vec())), Value::Null | Value::Object(_));
        !path.0.is_empty() && !self.fixed.iter().any(overlaps) && (1..path.0.len()).all(is_map)
    }

    pub fn overlay_of(&self, row: &Row) -> Overlay {
        self.overlay.with(&Self::changes(row))
    }

    pub fn changes(row: &Row) -> Overlay {
        let mut overlay = Overlay::default();
        for (knob, state) in row {
            match knob {
                Knob::Value(path) => drop(overlay.sets.insert(path.clone(), state.clone())),
                Knob::Api(version) => drop(overlay.api_versions.insert(version.clone())),
            }
        }
        overlay
    }
}
