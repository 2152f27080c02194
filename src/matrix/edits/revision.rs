//! The text of one revision of a chart, and the lines in which it differs from another's.

use std::collections::{BTreeMap, HashSet};

use itertools::Itertools;
use similar::{Algorithm, DiffTag};

use super::outline::Outline;
use crate::render::Chart;

/// Matching lines takes quadratic time at worst, so longer files are compared in pieces of this many.
const MOST_LINES: usize = 10_000;

pub struct File {
    pub path: String,
    /// The same in both revisions, whatever the version in a packed subchart's name.
    pub key: String,
    pub text: String,
}

/// The templates and then the other files with actions, in the order in which the scan numbers them.
pub fn files(chart: &Chart) -> Vec<File> {
    let templates = chart.units.iter().flat_map(|unit| chart.templates(unit).into_iter().map(move |file| (unit, file)));
    let templates = templates.map(|(unit, (path, text))| File {
        key: format!("{}/{}", unit.scope, &path[unit.folder.len()..]),
        path,
        text,
    });
    let others = chart.files_with_actions().into_iter().map(|(path, text)| File { key: key(chart, &path), path, text });
    templates.chain(others).collect()
}

pub fn key(chart: &Chart, path: &str) -> String {
    let owner = chart.units.iter().filter(|unit| path.starts_with(&unit.folder)).max_by_key(|unit| unit.folder.len());
    owner.map_or(path.to_owned(), |unit| format!("{}/{}", unit.scope, &path[unit.folder.len()..]))
}

/// The other revision's file of the same name, or else the vanished one that has most of this one's lines.
pub fn counterpart(file: usize, ours: (&[File], &[Outline]), theirs: (&[File], &[Outline])) -> Option<usize> {
    let namesake = theirs.0.iter().position(|other| other.key == ours.0[file].key);
    namesake.or_else(|| {
        let own: HashSet<&String> = ours.1[file].words.values().collect();
        let scope = ours.0[file].key.split('/').next();
        let is_vanished =
            |other: &File| other.key.split('/').next() == scope && ours.0.iter().all(|it| it.key != other.key);
        let shared = |at: usize| theirs.1[at].words.values().unique().filter(|line| own.contains(line)).count();
        let best = theirs.0.iter().positions(is_vanished).map(|at| (shared(at), at)).max();
        best.filter(|(shared, _)| 2 * shared > own.len()).map(|(_, at)| at)
    })
}

/// The lines of `ours` that `theirs` lacks, each with the nearest line there, and the words of the lines only there.
pub fn changed_lines(ours: &Outline, theirs: &Outline) -> (BTreeMap<usize, usize>, String) {
    let (old_lines, old): (Vec<usize>, Vec<&String>) = theirs.words.iter().unzip();
    let (new_lines, new): (Vec<usize>, Vec<&String>) = ours.words.iter().unzip();
    let (mut changed, mut replaced) = (BTreeMap::new(), String::new());
    let steps = (0..old.len().max(new.len())).step_by(MOST_LINES).flat_map(|start| {
        let piece = |length: usize| start.min(length)..(start + MOST_LINES).min(length);
        similar::capture_diff(Algorithm::Patience, &old, piece(old.len()), &new, piece(new.len()))
    });
    for step in steps {
        let (tag, from, to) = step.as_tag_tuple();
        if tag != DiffTag::Equal {
            let nearest = old_lines.get(from.start).or(old_lines.last()).copied().unwrap_or(1);
            changed.extend(new_lines[to].iter().map(|line| (*line, nearest)));
            replaced.extend(old[from].iter().map(|words| words.as_str()));
        }
    }
    // An `end` that has moved changes what its block's condition governs.
    let ends = changed.iter().filter_map(|(line, nearest)| Some((*ours.openers.get(line)?, *nearest))).collect_vec();
    changed.retain(|line, _| ours.literal.contains(line) || !ours.actions_in(&(*line..=*line)).is_empty());
    for (opener, nearest) in ends {
        changed.entry(opener).or_insert(nearest);
    }
    (changed, replaced)
}
