//! Decides which of the user's values a report may repeat: only those that the chart or the release shows anyway.

use std::collections::{BTreeSet, HashMap};
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use itertools::Itertools;
use serde_json::{Map, Value};

use super::{Survey, Target};
use crate::analysis::ReleaseAnalysis;
use crate::manifest::Json;
use crate::matrix::Variant;
use crate::rbac;
use crate::render::{Chart, Overlay, REDACTED, UserValues, ValueText, has_phrase};

/// Exploration may build a value from one of the user's. A shorter one would be found in others by chance.
const SHORTEST_PART: usize = 5;

#[derive(Default)]
pub struct Secrets {
    chart: Option<Arc<Chart>>,
    user: UserValues,
    pinned: Map<String, Value>,
    /// What the user or the config has set. Each is true if some key for it looks secret.
    supplied: OnceLock<HashMap<String, bool>>,
    /// The names that reports show in any case.
    names: OnceLock<BTreeSet<String>>,
    is_private: Mutex<HashMap<String, bool>>,
}

impl Secrets {
    /// `pinned` is what the config puts into each explored variant.
    pub fn new(target: &Target, pinned: Map<String, Value>) -> Self {
        let Some(renderer) = target.renderer() else { return Self::default() };
        Self { chart: Some(renderer.chart.clone()), user: renderer.options.user.clone(), pinned, ..Self::default() }
    }
}

impl Survey {
    /// The overlay as a report may show it.
    pub fn redacted(&self, overlay: &Overlay) -> Overlay {
        let sets = overlay.sets.iter().map(|(path, value)| (path.clone(), self.redact(value)));
        Overlay { sets: sets.collect(), ..overlay.clone() }
    }

    /// The values flags of the command line, as a report may show them.
    pub fn user_args(&self) -> Vec<String> {
        self.secrets.user.args(|value| self.redact(value))
    }

    /// Exploration names a variant by its settings, and one of those may be a list of the user's with an item changed.
    pub fn redact_names(&mut self) {
        for index in 0..self.runs.len() {
            let Variant { name, overlay, provenance, .. } = &self.runs[index].variant;
            let mut named = overlay.sets.iter().filter(|(path, _)| name.contains(&format!("{path}=")));
            if provenance.is_explored() && named.any(|(_, value)| self.redact(value) != *value) {
                self.runs[index].variant.name = format!("variant-{index}");
            }
        }
    }

    pub fn redact(&self, value: &Value) -> Value {
        match value {
            Value::Array(items) => items.iter().map(|item| self.redact(item)).collect(),
            Value::Object(map) => map.iter().map(|(key, inner)| (key.clone(), self.redact(inner))).collect(),
            _ if ValueText::of(value).is_some_and(|text| self.is_private(text)) => REDACTED.into(),
            _ => value.clone(),
        }
    }

    /// A gap's reason quotes words of a script in backticks, and the shell may have cut one out of a value.
    pub fn redact_quotes(&self, reason: &str) -> String {
        let is_private = |word: &str| {
            let mut values = self.supplied().keys();
            values.any(|value| value.to_lowercase().contains(&word.to_lowercase())) && !self.is_shown(word)
        };
        let quote = |words: &str| words.split(' ').map(|word| if is_private(word) { REDACTED } else { word }).join(" ");
        reason.split('`').enumerate().map(|(at, part)| if at % 2 == 1 { quote(part) } else { part.into() }).join("`")
    }

    fn is_private(&self, text: String) -> bool {
        let mut known = self.secrets.is_private.lock().unwrap_or_else(PoisonError::into_inner);
        *known.entry(text).or_insert_with_key(|text| {
            let supplied = self.supplied();
            let is_in_text = |part: &&String| *part == text || (part.len() >= SHORTEST_PART && text.contains(*part));
            supplied.get(text) == Some(&true) || supplied.keys().filter(is_in_text).any(|part| !self.is_shown(part))
        })
    }

    fn supplied(&self) -> &HashMap<String, bool> {
        self.secrets.supplied.get_or_init(|| {
            let declared = self.runs.iter().map(|run| &run.variant).filter(|it| !it.provenance.is_explored());
            let pinned = self.secrets.pinned.iter().flat_map(|(key, value)| ValueText::all_in(key, value));
            let mut supplied = HashMap::new();
            for value in declared.flat_map(|it| it.overlay.texts()).chain(self.secrets.user.texts()).chain(pinned) {
                *supplied.entry(value.text).or_default() |= value.has_secret_key;
            }
            supplied
        })
    }

    fn is_shown(&self, text: &str) -> bool {
        let names = || self.secrets.names.get_or_init(|| self.rendered().flat_map(|(_, it)| names(it)).collect());
        self.secrets.chart.as_ref().is_some_and(|chart| chart.spells(text))
            || names().iter().any(|name| has_phrase(name, text))
    }
}

/// The names of objects, accounts and images, and the words of rules and needs.
fn names(analysis: &ReleaseAnalysis) -> Vec<String> {
    let mut names: Vec<&str> = Vec::new();
    for object in &analysis.release.objects {
        names.extend([&object.id.name].into_iter().chain(&object.id.namespace).map(String::as_str));
        if object.resource.group == rbac::GROUP {
            names.extend(["rules", "subjects", "roleRef"].iter().flat_map(|field| object.body()[field].all_texts()));
        }
    }
    for (account, identity) in &analysis.accounts {
        names.push(&account.name);
        for usage in &identity.usages {
            let containers = usage.workload.iter().flat_map(|workload| workload.containers());
            names.extend(containers.filter_map(|(_, container)| container.text("/image")));
            names.extend(usage.needs.iter().filter_map(|need| need.permission.namespace.as_deref()));
        }
    }
    names.into_iter().map(str::to_owned).collect()
}
