//! The variants that a report rests on. Where a screen gave them, Helm must give the same.

use std::collections::HashSet;

use itertools::Itertools;

use super::Audit;
use crate::manifest::Location;
use crate::render::{Overlay, ValuePath};
use crate::survey::{Run, Target};

/// What a report says of some variant.
#[derive(Clone, PartialEq, Eq, Hash)]
enum Claim {
    /// By its index.
    Finding(usize),
    Rendered(Location),
    /// What this value does has been seen. Else a screen that mishandles it could hide a finding, with none to confirm.
    Tried(ValuePath),
}

impl Audit {
    /// Few variants that between them show each finding, render each line that counts as rendered, and set each value.
    /// `findings` has, for each finding, the runs of which any one will do.
    pub fn witnesses(&self, target: &Target, findings: impl IntoIterator<Item = Vec<usize>>) -> Vec<&Overlay> {
        let runs = &self.survey.runs;
        let mut claims: Vec<HashSet<Claim>> = runs.iter().map(coverage).collect();
        for (index, showing) in findings.into_iter().enumerate() {
            for run in showing {
                claims[run].insert(Claim::Finding(index));
            }
        }
        let mut open: HashSet<&Claim> = claims.iter().flatten().collect();
        for run in runs.iter().positions(|run| !target.is_screened(&run.variant.overlay)) {
            open.retain(|claim| !claims[run].contains(claim));
        }
        let mut chosen = Vec::new();
        while !open.is_empty() {
            let gain = |run: &usize| open.iter().filter(|claim| claims[*run].contains(claim)).count();
            let Some(best) = (0..runs.len()).max_by_key(gain) else { break };
            open.retain(|claim| !claims[best].contains(claim));
            chosen.push(&runs[best].variant.overlay);
        }
        chosen
    }
}

fn coverage(run: &Run) -> HashSet<Claim> {
    let tried = run.variant.overlay.sets.keys().filter(|_| run.outcome.is_ok()).cloned();
    lines_reached(run).map(Claim::Rendered).chain(tried.map(Claim::Tried)).collect()
}

fn lines_reached(run: &Run) -> impl Iterator<Item = Location> {
    let objects = run.analysis().into_iter().flat_map(|analysis| &analysis.release.objects);
    let origins = objects.map(|object| &object.document.origin);
    origins.flat_map(|origin| origin.marks().iter().map(|mark| mark.file.at(mark.line)).chain([origin.start()]))
}
