//! Helm hooks: when an object exists, and when Helm deletes it.

use std::fmt;

use serde_json::Value;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Event {
    PreInstall,
    PostInstall,
    PreUpgrade,
    PostUpgrade,
    PreRollback,
    PostRollback,
    PreDelete,
    PostDelete,
    Test,
}

const EVENTS: [(&str, Event); 10] = [
    ("pre-install", Event::PreInstall),
    ("post-install", Event::PostInstall),
    ("pre-upgrade", Event::PreUpgrade),
    ("post-upgrade", Event::PostUpgrade),
    ("pre-rollback", Event::PreRollback),
    ("post-rollback", Event::PostRollback),
    ("pre-delete", Event::PreDelete),
    ("post-delete", Event::PostDelete),
    ("test", Event::Test),
    ("test-success", Event::Test),
];

impl fmt::Display for Event {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(EVENTS.iter().find(|(_, event)| event == self).map_or("", |(name, _)| name))
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Hook {
    pub events: Vec<Event>,
    pub weight: i64,
    pub deleted_before_run: bool,
    pub deleted_on_success: bool,
    pub deleted_on_failure: bool,
    pub prints_logs: bool,
}

impl Hook {
    pub(super) fn of(body: &Value) -> Option<Self> {
        let annotations = &body["metadata"]["annotations"];
        let list = |key: &str| -> Vec<String> {
            let words = annotations[key].as_str().unwrap_or_default().split(',');
            words.map(|word| word.trim().to_lowercase()).filter(|word| !word.is_empty()).collect()
        };
        annotations["helm.sh/hook"].as_str()?;
        let names = list("helm.sh/hook");
        let policies = list("helm.sh/hook-delete-policy");
        let has = |policy: &str| policies.iter().any(|listed| listed == policy);
        let weight = &annotations["helm.sh/hook-weight"];
        Some(Self {
            events: EVENTS.iter().filter(|(name, _)| names.iter().any(|n| n == name)).map(|(_, e)| *e).collect(),
            weight: weight.as_str().and_then(|text| text.parse().ok()).or(weight.as_i64()).unwrap_or(0),
            deleted_before_run: policies.is_empty() || has("before-hook-creation"),
            deleted_on_success: has("hook-succeeded"),
            deleted_on_failure: has("hook-failed"),
            prints_logs: !list("helm.sh/hook-output-log-policy").is_empty(),
        })
    }
}
