//! Entries that a change adds to the allow lists of admission policies.

use std::collections::{BTreeMap, BTreeSet};

use itertools::Itertools;

use super::comparison::named;
use super::variants::Shared;
use crate::admission::allow_list_entries;
use crate::survey::Survey;
use crate::text;

/// One line for each key of a list that gains entries.
pub fn lines(base: &Survey, head: &Survey, shared: &Shared) -> Vec<String> {
    let entries = |survey: &Survey, run: usize| Some(allow_list_entries(&survey.runs[run].analysis()?.release));
    let added_in = |run: usize| {
        let now = entries(head, run).filter(|now| !now.is_empty())?;
        Some((run, &now - &entries(base, shared.counterpart(run)?)?))
    };
    let mut by_key: BTreeMap<_, (BTreeSet<String>, BTreeSet<usize>)> = BTreeMap::new();
    for (run, added) in shared.real(head).filter_map(added_in) {
        for added in added {
            let (entries, runs) = by_key.entry((added.list, added.key)).or_default();
            entries.insert(format!("`{}`", added.entry));
            runs.insert(run);
        }
    }
    let line = |((list, key), (entries, runs)): (_, (_, BTreeSet<usize>))| {
        let variants = runs.iter().map(|run| &head.runs[*run].variant.name).collect_vec();
        let when =
            if runs.len() < shared.real(head).count() { format!(", in {}", named(variants)) } else { String::new() };
        format!("An allow list widens: {list} gains {} under `{key}`{when}.", text::short_list(entries, 20))
    };
    by_key.into_iter().map(line).collect()
}
