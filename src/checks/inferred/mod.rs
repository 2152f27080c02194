//! Missing permissions that the chart itself gives away, for programs whose needs are not all known.

mod controller;
mod crds;
pub mod finalizers;
mod modes;
mod settings;
pub mod watched;

use std::collections::HashSet;
use std::sync::LazyLock;

use itertools::Itertools;
use serde::Deserialize;

pub use crds::has_unread_crd;

use crate::analysis::ReleaseAnalysis;
use crate::finding::Finding;
use crate::manifest::yaml;
use crate::render::ValuePath;
use controller::Controller;

#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
struct Facts {
    shared_groups: Vec<String>,
    housekeeping: HashSet<String>,
    scope_setting: String,
    switch_setting: String,
}

static FACTS: LazyLock<Facts> = LazyLock::new(|| {
    yaml::parse_typed(include_str!("../../../data/controllers.yaml")).expect("data/controllers.yaml is valid")
});

/// Renders of one chart, to be compared with each other.
pub struct Modes<'a> {
    pub variants: Vec<Mode<'a>>,
    /// The render with the chart's own defaults, which only serves as evidence.
    pub defaults: Option<&'a ReleaseAnalysis>,
}

pub struct Mode<'a> {
    pub run: usize,
    pub analysis: &'a ReleaseAnalysis,
    /// The values that confine this variant to namespaces, and the render without them.
    pub unconfined: Option<(&'a [ValuePath], &'a ReleaseAnalysis)>,
}

/// Each finding comes with its run.
pub fn across_modes(modes: &Modes) -> Vec<(usize, Finding)> {
    let controllers = modes.variants.iter().map(|mode| Controller::all_in(mode.analysis)).collect_vec();
    let of_defaults = modes.defaults.map(Controller::all_in).unwrap_or_default();
    let mut readers = crds::Readers::among(controllers.iter().flatten().chain(&of_defaults).collect());
    let mut findings = Vec::new();
    for (mode, controllers) in modes.variants.iter().zip(&controllers) {
        let dropped = modes::dropped_rules(mode, controllers);
        let unread = crds::findings(mode.analysis, controllers, &mut readers, &dropped);
        findings.extend(dropped.into_iter().chain(unread).map(|finding| (mode.run, finding)));
    }
    findings
}
