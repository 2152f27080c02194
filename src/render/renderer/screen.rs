//! Many variants from one Helm process. Starting Helm and parsing the chart are nine tenths of a render.
//!
//! Helm works out the values that the variants share, and a template of ours puts each one's settings on top. That is
//! not quite a render, so what is reported from it must be confirmed by one.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use indexmap::IndexMap;
use itertools::Itertools;
use rayon::prelude::*;
use serde_json::Value;

use super::{Rendered, Renderer};
use crate::render::instrument::screen::{BATCH, failed_variant, read_part};
use crate::render::instrument::{Copy, Purpose, REPORTER, TAG};
use crate::render::recorder::Plan;
use crate::render::{Overlay, ValuePath, output};

/// Fewer variants are as quick to render side by side.
const FEWEST: usize = 3;
/// So many variants take as long as Helm's start, so twice as many are quicker in two processes.
const WORTH_A_PROCESS: usize = 4;

/// A variant's place among those asked for, and the settings that are its own.
type Member = (usize, Value);

impl Renderer {
    /// What each overlay is expected to render. None where only a render can tell, as for each that fails.
    pub fn screen(&self, overlays: &[&Overlay]) -> Vec<Option<Rendered>> {
        let mut groups: IndexMap<Overlay, Vec<Member>> = IndexMap::new();
        let fixed = self.options.user.paths();
        for (index, overlay) in overlays.iter().enumerate().filter(|_| overlays.len() >= FEWEST) {
            if self.schema_complaint(overlay).is_none() {
                let (shared, own) = self.split(overlay, &fixed);
                groups.entry(shared).or_default().push((index, own));
            }
        }
        let batches = groups.iter().flat_map(|(shared, members)| {
            let batches = members.len().div_ceil(BATCH).max((members.len() / WORTH_A_PROCESS).min(2));
            members.chunks(members.len().div_ceil(batches)).map(move |batch| (shared, batch))
        });
        // The largest go first, so that no core ends up with two of them.
        let batches = batches.sorted_by_key(|(_, batch)| Reverse(batch.len())).par_bridge();
        let mut found: BTreeMap<_, _> =
            batches.flat_map_iter(|(shared, batch)| self.screen_batch(shared, batch.to_vec())).collect();
        (0..overlays.len()).map(|index| found.remove(&index)).collect()
    }

    /// The part of an overlay that Helm must apply itself, and the settings that are a plain merge.
    fn split(&self, overlay: &Overlay, fixed: &[ValuePath]) -> (Overlay, Value) {
        let below = self.values(&Overlay { sets: BTreeMap::new(), ..overlay.clone() });
        let is_plain = |(path, value): &(ValuePath, Value)| {
            let mut others = fixed.iter().chain(&self.chart.switches).chain(overlay.forced.keys());
            // A null deletes a default.
            let deletes = value.is_null() || ValuePath::leaves(value).iter().any(|(_, leaf)| leaf.is_null());
            !deletes && !below.hides_a_map_around(path) && !others.any(|other| other.overlaps(path))
        };
        let (own, sets) = overlay.sets.clone().into_iter().partition(is_plain);
        (Overlay { sets, ..overlay.clone() }, Overlay::nested(&own))
    }

    fn screen_batch(&self, shared: &Overlay, mut members: Vec<Member>) -> Vec<(usize, Rendered)> {
        let lookups = self.records_in_passing(shared).then(Plan::default);
        let copy = Copy { lookups, purpose: Purpose::Screen, ..Copy::default() };
        // Each failure costs a further try, so where most variants fail, plain renders are cheaper.
        let (mut failures, mut successes) = (0, 0);
        while members.len() >= FEWEST && failures <= successes + FEWEST {
            let mut overlay = shared.clone();
            overlay.sets.insert(ValuePath::parse(&TAG), members.iter().map(|(_, own)| own.clone()).collect());
            // A limit that a batch passes may hold for each of its variants.
            let Ok(verdict) = self.run(copy.clone(), &overlay) else { break };
            match verdict.map_err(|complaint| failed_variant(&complaint)) {
                Ok(output) => {
                    let rendered = self.read_batch(&output, members.len(), copy.lookups.is_some());
                    return members.iter().zip(rendered).filter_map(|((index, _), it)| Some((*index, it?))).collect();
                }
                Err(Some(failed)) if failed < members.len() => {
                    // Those not yet tried go first, so that the next failure comes early.
                    (failures, successes) = (failures + 1, successes + failed);
                    members.remove(failed);
                    members.rotate_left(failed);
                }
                Err(_) => break,
            }
        }
        Vec::new()
    }

    fn read_batch(&self, output: &str, count: usize, is_recording: bool) -> Vec<Option<Rendered>> {
        let empty = || Some(Rendered { documents: Vec::new(), lookups: self.lookups_in(None) });
        let mut all = std::iter::repeat_with(empty).take(count).collect_vec();
        for (source, part) in output::parts(output) {
            // What the driver did not print comes from a `crds/` folder, and is every variant's.
            let (variants, helm_path, text) =
                read_part(part).unwrap_or(((0..count).collect(), source, part.to_owned()));
            let is_report = is_recording && helm_path.ends_with(&*REPORTER);
            let is_readable = !is_report && !self.lacks_lines(helm_path, &text);
            let document = is_readable.then(|| self.documents.read(helm_path, &text, None, &self.instrumented));
            for slot in all.iter_mut().enumerate().filter(|(index, _)| variants.contains(index)).map(|(_, slot)| slot) {
                match (slot.as_mut(), &document) {
                    (Some(rendered), _) if is_report => rendered.lookups = self.lookups_in(Some(&text)),
                    (Some(rendered), Some(Ok(document))) => rendered.documents.push(document.clone()),
                    _ => *slot = None,
                }
            }
        }
        all
    }
}
