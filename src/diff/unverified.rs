//! The changed lines of both sides that no variant rendered.

use std::collections::HashSet;
use std::sync::Arc;

use itertools::Itertools;

use crate::audit::Job;
use crate::checks;
use crate::error::Result;
use crate::finding::Finding;
use crate::matrix::edits::Edits;
use crate::matrix::explore::{self, Doubt, Unverified};
use crate::survey::Survey;

/// One side, with what it has and the other lacks.
pub type Edited<'a> = (&'a Job, &'a Survey, &'a Edits);

/// Each finding comes with the first run of the head that rendered.
pub fn findings(head: Edited, base: Option<Edited>) -> Result<Vec<(usize, Finding)>> {
    let Some((run, _)) = head.1.rendered().next() else { return Ok(Vec::new()) };
    let (added, removed) = rayon::join(|| lines(head), || base.map_or(Ok(Vec::new()), lines));
    let (added, mut removed) = (added?, removed?);
    // A line that was edited is on both sides.
    let files: HashSet<_> = added.iter().map(|line| &line.location.file).collect();
    removed.retain(|line| line.in_other.as_ref().is_none_or(|now| !files.contains(&now.file)));
    if added.iter().any(|line| line.doubt == Doubt::Data) {
        removed.retain(|line| line.doubt != Doubt::Data);
    }
    let found = checks::on_edits(&checks::unverified::UnrenderedLines { added, removed });
    Ok(found.into_iter().map(|finding| (run, finding)).collect())
}

fn lines((job, survey, edits): Edited) -> Result<Vec<Unverified>> {
    let Some(renderer) = job.target.renderer() else { return Ok(Vec::new()) };
    let overlays = survey.rendered().map(|(run, _)| survey.runs[run].variant.overlay.clone());
    let objects = survey.rendered().flat_map(|(_, analysis)| &analysis.release.objects);
    let objects = objects.unique_by(|object| Arc::as_ptr(&object.document)).collect_vec();
    let in_data = explore::unverified_data(renderer, edits, &objects);
    Ok([explore::unverified(renderer, edits, overlays.collect())?, in_data].concat())
}
