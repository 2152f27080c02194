//! data/explore.yaml.

use std::collections::HashMap;
use std::sync::LazyLock;

use serde::Deserialize;
use serde_json::Value;

use super::Reach;
use crate::manifest::yaml;

pub static FACTS: LazyLock<Facts> = LazyLock::new(|| {
    yaml::parse_typed(include_str!("../../../data/explore.yaml")).expect("data/explore.yaml is valid")
});

#[derive(Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct Facts {
    pub(super) grant_kinds: Vec<String>,
    pub(super) workload_kinds: Vec<String>,
    pub(super) admission_kinds: Vec<String>,
    pub(super) grant_sections: Vec<String>,
    pub(super) keys: HashMap<Reach, Vec<String>>,
    pub(super) idle_keys: Vec<String>,
    pub(super) name_keys: Vec<String>,
    pub(super) aggregation_label: String,
    pub switch_pattern: String,
    pub list_pattern: String,
    pub namespace_pattern: String,
    pub grant_text_pattern: String,
    pub client_pattern: String,
    pub placeholders: HashMap<String, Value>,
    pub fillers: Vec<String>,
    pub oldest_explored_minor: u64,
    pub oldest_plausible_minor: u64,
}
