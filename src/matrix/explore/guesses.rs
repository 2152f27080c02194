//! What in a row is our own guess, so that the chart is not blamed for it.

use itertools::Itertools;
use serde_json::Value;

use super::model::Model;
use super::row::Row;
use super::shapes::FILLER;
use crate::manifest::{Catalog, Json};
use crate::matrix::scan::{FACTS, Knob, Reach, Test};
use crate::matrix::{ClusterGuess, Guesses};

/// Whether an entry of `.Capabilities.APIVersions` comes with Kubernetes, so that its version decides.
pub fn is_built_in(api: &str) -> bool {
    let group = api.split('/').next().unwrap_or_default();
    group == "v1" || Catalog::is_built_in_group(group)
}

impl Model<'_> {
    pub fn guesses(&self, row: &Row) -> Guesses {
        let words = row.iter().flat_map(|(knob, state)| self.guessed_words(knob, state));
        Guesses {
            words: words.unique().map(str::to_owned).collect(),
            entries: self.has_placeholder(row),
            cluster: row.iter().filter_map(|(knob, state)| self.cluster_guess(row, knob, state)).max(),
        }
    }

    fn guessed_words<'a>(&self, knob: &Knob, state: &'a Value) -> Vec<&'a str> {
        let Some(path) = knob.path().filter(|_| !self.axes.is_made_up(knob, state)) else { return Vec::new() };
        let hints = self.axes.hints();
        let tests = self.axes.by_knob.get(knob).map_or(&[][..], |axis| &axis.tests);
        let is_named = |word: &str| {
            let by_template = |test: &Test| matches!(test, Test::Equals(it) | Test::Has(it) if it == word);
            tests.iter().any(by_template)
                || [true, false].iter().any(|of_items| hints.listed(path, *of_items).contains(&word.into()))
        };
        if hints.samples(path).contains(state) || *state == self.start.namespace {
            return Vec::new();
        }
        let is_valid = |word: &str| FACTS.placeholders.values().any(|entry| entry.any_text(&|text| text == word));
        let guessed = |word: &'a str| match word {
            _ if word.contains(FILLER) => Some(FILLER),
            _ => (!word.is_empty() && !is_named(word) && !is_valid(word)).then_some(word),
        };
        let is_key = state.get(FILLER).map(|_| FILLER);
        state.all_texts().into_iter().filter_map(guessed).chain(is_key).collect()
    }

    fn cluster_guess(&self, row: &Row, knob: &Knob, state: &Value) -> Option<ClusterGuess> {
        let is_outdated = Test::Version(format!("<1.{}.0", FACTS.oldest_plausible_minor));
        // A chart leaves out an account or a role where it finds one that is there already.
        let loses_grants = |&index: &usize| {
            let site = self.site(index);
            site.reach == Reach::Grants && !self.is_live(site, row) && self.turns_on_knob(site, row, knob)
        };
        match knob {
            Knob::Api(api) if is_built_in(api) && *state == false => Some(ClusterGuess::LacksApi),
            Knob::Api(api) if is_built_in(api) => Some(ClusterGuess::Outdated),
            Knob::KubeVersion if is_outdated.passes(state) => Some(ClusterGuess::Outdated),
            Knob::LookupsFound if self.sites_of(knob).iter().any(loses_grants) => Some(ClusterGuess::HasObjects),
            _ => None,
        }
    }
}
