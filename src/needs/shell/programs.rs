//! The facts of data/programs.yaml.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::LazyLock;

use serde::Deserialize;

use super::pattern;
use crate::manifest::yaml;
use crate::needs::Image;

pub static PROGRAMS: LazyLock<Programs> =
    LazyLock::new(|| yaml::parse_typed(include_str!("../../../data/programs.yaml")).expect("valid data/programs.yaml"));

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Programs {
    pub shells: BTreeSet<String>,
    pub clients: BTreeSet<String>,
    pub wrappers: BTreeMap<String, Wrapper>,
    pub kubeconfig_writers: BTreeSet<String>,
    pub line_filters: BTreeSet<String>,
    pub utilities: BTreeSet<String>,
    entrypoints: BTreeMap<String, Vec<String>>,
    runtime_variables: Vec<String>,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Wrapper {
    pub valued: Vec<String>,
    pub operands: usize,
}

impl Programs {
    /// The program that an image starts; empty if it runs its arguments as they are.
    pub fn entrypoint(&self, image: &Image) -> Option<&str> {
        let fits = |names: &[String]| names.iter().any(|name| pattern::matches(name, image.name()));
        self.entrypoints.iter().find(|(_, names)| fits(names)).map(|(program, _)| program.as_str())
    }

    pub fn is_set_at_run_time(&self, variable: &str) -> bool {
        self.runtime_variables.iter().any(|name| pattern::matches(name, variable))
    }
}
