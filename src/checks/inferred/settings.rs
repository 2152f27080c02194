//! What a program is told to do, apart from where. Two pods with equal settings should need equal rules.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use itertools::Itertools;
use regex::Regex;

use super::FACTS;
use crate::manifest::{Json, Object, Release, Workload};
use crate::needs::Container;
use crate::text;

static SCOPE_SETTING: LazyLock<Regex> = LazyLock::new(|| text::pattern(&FACTS.scope_setting));
static SWITCH_SETTING: LazyLock<Regex> = LazyLock::new(|| text::pattern(&FACTS.switch_setting));

#[derive(PartialEq, Eq)]
pub(super) struct Settings {
    images: BTreeSet<String>,
    /// Arguments, variables and the lines of mounted files.
    in_pod: BTreeSet<String>,
}

impl Settings {
    pub fn of(workloads: &[&Workload], release: &Release) -> Self {
        let containers = workloads.iter().flat_map(|workload| Container::all_of(release, workload)).collect_vec();
        Self {
            images: containers.iter().map(|container| container.image.name().to_owned()).collect(),
            in_pod: containers.iter().flat_map(of_container).filter(is_not_scope).collect(),
        }
    }

    /// Whether some switch of the pod names this kind, as one that turns its controller off would.
    pub fn mention(&self, singular: &str) -> bool {
        let letters = |setting: &String| setting.to_lowercase().replace(['-', '_', '.'], "");
        self.in_pod.iter().any(|setting| SWITCH_SETTING.is_match(setting) && letters(setting).contains(singular))
    }
}

/// Many programs read their config through the API, from a ConfigMap or a custom resource.
pub(super) fn in_cluster(release: &Release) -> BTreeSet<String> {
    release.objects.iter().flat_map(|object| of_object(object)).filter(is_not_scope).collect()
}

#[expect(clippy::ptr_arg, reason = "a filter over owned strings")]
fn is_not_scope(setting: &String) -> bool {
    !SCOPE_SETTING.is_match(setting.split(['=', ':']).next().unwrap_or_default())
}

fn lines<'a>(name: &'a str, text: &'a str) -> impl Iterator<Item = String> + 'a {
    text.lines().map(move |line| format!("{name} {}", line.trim()))
}

fn of_object(object: &Object) -> Vec<String> {
    if object.is("", "ConfigMap") {
        let entries = object.body().entries("/data");
        return entries.flat_map(|(key, value)| lines(key, value.as_str().unwrap_or_default())).collect();
    }
    let config = object.body().entries("").filter(|(key, _)| object.resource.is_defined() && *key != "metadata");
    config.map(|(_, value)| value.to_string()).collect()
}

fn of_container(container: &Container) -> Vec<String> {
    let mut settings = Vec::<String>::new();
    for word in container.words("/command").iter().chain(&container.words("/args")) {
        match settings.last_mut() {
            Some(flag) if flag.starts_with('-') && !flag.contains('=') && !word.raw().starts_with('-') => {
                *flag = format!("{flag}={word}");
            }
            _ => settings.push(word.to_string()),
        }
    }
    settings.extend(container.env.iter().map(|(name, value)| format!("{name}={value}")));
    container.files().iter().for_each(|(path, file)| settings.extend(lines(path, &file.text)));
    settings
}
