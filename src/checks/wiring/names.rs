//! What names give away: where one is mentioned, and whether two are meant to be the same.

use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;

use itertools::Itertools;
use serde_json::Value;

use super::FACTS;
use crate::analysis::ReleaseAnalysis;
use crate::manifest::{Catalog, Json, Object, Workload};
use crate::rbac::{Policy, Subject};
use crate::text;

fn continues(c: char) -> bool {
    c.is_ascii_alphanumeric() || c == '-'
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c| !continues(c)).filter(|word| !word.is_empty())
}

/// Whether `text` holds `name` as a whole word.
fn has_word(text: &str, name: &str) -> bool {
    text.match_indices(name)
        .any(|(at, _)| !text[..at].ends_with(continues) && !text[at + name.len()..].starts_with(continues))
}

/// The objects other than RBAC, by each word that they share with the name of a role or an account.
pub(super) struct Mentions(HashMap<String, Vec<Arc<Object>>>);

impl Mentions {
    pub fn of(analysis: &ReleaseAnalysis) -> Self {
        let bound = analysis.policy.bindings().flat_map(|binding| &binding.subjects).filter_map(Subject::account);
        let accounts = analysis.accounts.keys().chain(bound).map(|account| &account.name);
        let names = accounts.chain(analysis.policy.roles().map(|role| &role.object.id.name));
        let wanted: BTreeSet<(usize, &str)> = names.flat_map(|it| words(it)).map(|word| (word.len(), word)).collect();
        let by_word = |object: &Arc<Object>| {
            let held = object.body().all_texts().into_iter().flat_map(words);
            let shared = held.filter(|word| wanted.contains(&(word.len(), word))).unique();
            shared.map(|word| (word.to_owned(), object.clone())).collect_vec()
        };
        Self(mentioners(analysis).flat_map(by_word).into_group_map())
    }

    /// Whether one names `name` in a setting about `topic`, such as "account": a field of a custom resource, a
    /// flag, a variable or a line of a config file.
    pub fn has(&self, name: &str, topic: &str) -> bool {
        let holders = words(name).map(|word| self.0.get(word).map_or(&[][..], Vec::as_slice));
        let fewest = holders.min_by_key(|objects| objects.len()).unwrap_or_default();
        fewest.iter().any(|object| mentions(object.body(), name, topic, false))
    }
}

/// Whether a flag or variable about `topic`, such as `--config-map-name`, gives `name` to a container.
pub(super) fn is_told_of(workload: &Workload, name: &str, topic: &str) -> bool {
    let mut lists = workload.containers().cartesian_product(["command", "args", "env"]);
    lists.any(|((_, container), list)| {
        // The kubelet reads a `valueFrom` on the pod's behalf.
        let literal = container[list].as_array().into_iter().flatten().filter(|item| item.get("valueFrom").is_none());
        mentions(&literal.cloned().collect(), name, topic, false)
    })
}

/// Whether an operator would give this name to the account of one of the release's custom resources.
pub(super) fn is_made_by_operator(analysis: &ReleaseAnalysis, name: &str) -> bool {
    let mut custom =
        analysis.release.objects.iter().filter(|object| !Catalog::is_built_in_group(&object.resource.group));
    custom.any(|object| {
        let own = &*object.id.name;
        let rest = name.strip_prefix(own).or(name.strip_suffix(own)).unwrap_or_default().replace('-', "");
        let mut parts = object.body().entries("/spec").map(|(key, _)| key).chain([&object.id.kind]);
        rest.len() > 3 && parts.any(|part| part.to_lowercase().ends_with(&rest))
    })
}

/// Whether the spec or data of something other than RBAC holds `name` at all.
pub(super) fn is_spelt_out(analysis: &ReleaseAnalysis, name: &str) -> bool {
    fn holds(value: &Value, name: &str) -> bool {
        match value {
            Value::Object(map) => {
                let is_label = |key: &str| matches!(key, "metadata" | "selector" | "matchLabels");
                map.iter().any(|(key, inner)| !is_label(key) && holds(inner, name))
            }
            Value::Array(items) => items.iter().any(|item| holds(item, name)),
            other => other.as_str().is_some_and(|text| has_word(text, name)),
        }
    }
    mentioners(analysis).any(|object| holds(object.body(), name))
}

fn mentioners(analysis: &ReleaseAnalysis) -> impl Iterator<Item = &Arc<Object>> {
    let says_nothing = |object: &Object| Policy::is_rbac(object) || object.id.kind == "CustomResourceDefinition";
    analysis.release.all_objects().filter(move |object| !says_nothing(object))
}

fn mentions(value: &Value, name: &str, topic: &str, is_on_topic: bool) -> bool {
    let is_about = |text: &str| text.to_lowercase().replace(['-', '_'], "").contains(topic);
    match value {
        Value::String(text) => has_word(text, name) && (is_on_topic || is_about(&text.replace(name, ""))),
        Value::Array(items) => {
            let follows_flag = |index: usize| index > 0 && items[index - 1].as_str().is_some_and(is_about);
            items.iter().enumerate().any(|(at, item)| mentions(item, name, topic, is_on_topic || follows_flag(at)))
        }
        Value::Object(map) => {
            let variable = value.text("/name").filter(|_| map.contains_key("value"));
            let is_on_topic = is_on_topic || variable.is_some_and(is_about);
            map.iter().any(|(key, inner)| mentions(inner, name, topic, is_on_topic || is_about(key)))
        }
        _ => false,
    }
}

/// Compares names without the release's prefix, which two templates often build in different ways.
pub(super) struct Stems {
    prefix_words: Vec<String>,
}

impl Stems {
    pub fn of(analysis: &ReleaseAnalysis) -> Self {
        let leaves = analysis.values.leaves();
        let overrides = leaves.iter().filter(|(path, _)| path.last().to_lowercase().ends_with("nameoverride"));
        let prefixes = [&*analysis.release.name, &*analysis.external.chart_name];
        let prefixes = prefixes.into_iter().chain(overrides.filter_map(|(_, value)| value.as_str()));
        Self { prefix_words: prefixes.flat_map(|prefix| prefix.split('-')).map(str::to_owned).collect() }
    }

    fn stem(&self, name: &str) -> String {
        name.split('-').skip_while(|word| self.prefix_words.iter().any(|prefix| prefix == word)).join("-")
    }

    /// Whether two names differ only by the prefix or by a slip of the keyboard.
    pub fn are_alike(&self, one: &str, other: &str) -> bool {
        let (one, other) = (self.stem(one), self.stem(other));
        let digits = |stem: &str| stem.matches(|c: char| c.is_ascii_digit()).join("");
        let is_slip = one.len() > 3 && strsim::osa_distance(&one, &other) <= 2 && digits(&one) == digits(&other);
        one == other || (is_slip && text::nearest(&one, [&*other]).is_some())
    }
}

pub(super) fn is_about_retired_policy(role_name: &str) -> bool {
    let spaced = format!("-{}-", role_name.to_lowercase().replace([':', '.'], "-"));
    FACTS.retired_role_words.iter().any(|word| spaced.contains(&format!("-{word}-")))
}
