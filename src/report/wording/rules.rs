//! What each rule means, from data/rules.yaml.

use std::collections::HashMap;
use std::sync::LazyLock;

use serde::Deserialize;

use crate::finding::RuleId;
use crate::manifest::yaml;

static TEXTS: LazyLock<HashMap<RuleId, RuleText>> =
    LazyLock::new(|| yaml::parse_typed(include_str!("../../../data/rules.yaml")).expect("the rules' texts are valid"));

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct RuleText {
    pub summary: String,
    pub explanation: String,
    pub remedy: String,
}

pub fn text(rule: RuleId) -> &'static RuleText {
    TEXTS.get(&rule).expect("every rule has an entry in data/rules.yaml")
}
