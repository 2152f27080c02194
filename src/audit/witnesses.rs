//! The variants that a report rests on. Where a screen gave them, Helm must give the same.

use std::collections::{BTreeSet, HashSet};

use itertools::Itertools;

use super::Audit;
use crate::manifest::Location;
use crate::render::Overlay;
use crate::survey::Run;

impl Audit {
    /// The `quoted` runs, and enough others to reach each template and rule that counts as rendered.
    pub fn witnesses(&self, quoted: impl IntoIterator<Item = usize>) -> Vec<&Overlay> {
        let runs = &self.survey.runs;
        let mut chosen: BTreeSet<usize> = runs.iter().positions(|run| !run.variant.provenance.is_explored()).collect();
        chosen.extend(quoted);
        let reached = runs.iter().map(lines_reached).collect_vec();
        let mut open: HashSet<&Location> = reached.iter().flatten().collect();
        open.retain(|line| !chosen.iter().any(|run| reached[*run].contains(line)));
        while !open.is_empty() {
            let gain = |run: &usize| open.iter().filter(|line| reached[*run].contains(line)).count();
            let Some(best) = (0..runs.len()).max_by_key(gain) else { break };
            open.retain(|line| !reached[best].contains(line));
            chosen.insert(best);
        }
        chosen.into_iter().filter_map(|run| Some(&runs.get(run)?.variant.overlay)).collect()
    }
}

fn lines_reached(run: &Run) -> HashSet<Location> {
    let objects = run.analysis().into_iter().flat_map(|analysis| &analysis.release.objects);
    let origins = objects.map(|object| &object.document.origin);
    origins
        .flat_map(|origin| origin.marks().iter().map(|mark| mark.file.at(mark.line)).chain([origin.start()]))
        .collect()
}
