//! Decides which charts a change does not touch. Helm never starts for those.

use itertools::Itertools;

use crate::error::Result;
use crate::input::footprint::{Footprint, is_unread};
use crate::input::revision::snapshot::{Snapshot, has_same_content};
use crate::input::{Input, Jobs};

/// Manifests cost no render and may come from a pipe, so they are always compared.
fn footprint(jobs: &Jobs, input: &Input) -> Option<Footprint> {
    matches!(input, Input::Chart { .. }).then(|| jobs.footprint(input))
}

/// Whether all that the head reads is as it was at the commit.
pub fn since_commit(jobs: &Jobs, head: &Input, snapshot: &Snapshot) -> Result<bool> {
    let Some(Footprint { content, config_places, mut named, .. }) = footprint(jobs, head) else { return Ok(false) };
    // Both sides read the same copy of a file that git has never held.
    named.retain(|path| snapshot.is_in_git(path));
    for path in content.iter().chain(&config_places).chain(&named) {
        if !snapshot.is_unchanged(path, is_unread)? {
            return Ok(false);
        }
    }
    Ok(true)
}

/// Whether two inputs on disk read the same.
pub fn between(head: (&Jobs, &Input), base: (&Jobs, &Input)) -> bool {
    let paths = |(jobs, input): (&Jobs, &Input)| {
        let Footprint { content, named, .. } = footprint(jobs, input)?;
        Some(content.into_iter().chain(jobs.config_places(input).1).chain(named).collect_vec())
    };
    let Some((ours, theirs)) = paths(head).zip(paths(base)) else { return false };
    let can_be_read_again = |path: &std::path::PathBuf| path.is_file() || path.is_dir();
    let is_same = |(a, b)| a == b || ([a, b].into_iter().all(can_be_read_again) && has_same_content(a, b));
    ours.len() == theirs.len() && ours.iter().zip(&theirs).all(is_same)
}
