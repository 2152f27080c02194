//! Keeps secret values out of the two places where a report repeats values: Helm's flags and Helm's complaints.

use std::cmp::Reverse;
use std::sync::LazyLock;

use base64::Engine;
use itertools::Itertools;
use regex::Regex;
use serde_json::Value;

use super::Survey;
use crate::manifest::{Json, Object, Release};
use crate::render::{Overlay, Renderer, Values};
use crate::text;

/// Shorter text would be masked wherever it happens to occur.
const SHORTEST: usize = 5;

static FAILED_CHART: LazyLock<Regex> = LazyLock::new(|| text::pattern(r"([\w.-]+)/(?:templates|charts)/"));

/// The text values, of a variant or the command line, that this render puts into a Secret and nowhere else.
pub fn supplied(renderer: &Renderer, overlay: &Overlay, release: &Release) -> Vec<String> {
    let values = overlay.sets.values().chain(renderer.options.user.sets.values());
    let candidates = values.flat_map(Json::all_texts).filter(|text| text.len() >= SHORTEST).collect_vec();
    if candidates.is_empty() {
        return Vec::new();
    }
    let (secrets, others): (Vec<_>, Vec<_>) = release.objects.iter().partition(|object| object.is("", "Secret"));
    let contents = secrets.iter().flat_map(|secret| contents(secret)).collect_vec();
    let is_secret = |candidate: &&str| {
        contents.iter().any(|content| content.contains(candidate))
            && !others.iter().any(|object| object.body().any_text(&|text| text.contains(candidate)))
    };
    candidates.into_iter().filter(is_secret).map(str::to_owned).collect()
}

fn contents(secret: &Object) -> Vec<String> {
    let written = ["data", "stringData"].into_iter().flat_map(|field| secret.body()[field].all_texts());
    let decoded = |text: &str| base64::prelude::BASE64_STANDARD.decode(text).ok().map(|bytes| text::decode(&bytes));
    written.flat_map(|text| [Some(text.to_owned()), decoded(text)]).flatten().collect()
}

/// A render that failed has no Secret to look into, so here the key decides.
pub fn mask_complaint(complaint: &str, values: &Values) -> String {
    let leaves = values.leaves().into_iter().filter(|(path, _)| path.looks_secret());
    let texts = leaves.flat_map(|(_, value)| Value::all_texts(value)).filter(|text| text.len() >= SHORTEST);
    // A default such as `password: CHART_NAME` would blot out every path and key in the complaint.
    let chart = FAILED_CHART.captures(complaint).and_then(|found| found.get(1)).map(|name| name.as_str());
    mask(complaint, texts.filter(|text| Some(*text) != chart))
}

impl Survey {
    /// Masks what [`supplied`] found. An explored value comes from the templates, so it is no secret.
    pub fn mask(&self, flag: &str) -> String {
        let declared = self.runs.iter().filter(|run| !run.variant.provenance.is_explored());
        mask(flag, declared.flat_map(|run| &run.outcome).flat_map(|outcome| &outcome.secrets).map(String::as_str))
    }
}

fn mask<'a>(text: &str, secrets: impl Iterator<Item = &'a str>) -> String {
    // `--set` writes a comma as `\,`.
    let spellings = secrets.unique().flat_map(|secret| [secret.replace(',', r"\,"), secret.to_owned()]);
    let longest_first = spellings.sorted_by_key(|secret| Reverse(secret.len()));
    longest_first.fold(text.to_owned(), |text, secret| text.replace(&secret, "REDACTED"))
}
