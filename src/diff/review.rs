//! From the inputs on the command line to one comparison for each.

use std::path::PathBuf;

use itertools::Itertools;
use rayon::prelude::*;

use super::differ::Differ;
use super::options::DiffOptions;
use super::plan::{Plan, Planned, Planner};
use super::{Comparison, Upheld, base_source, unpack};
use crate::error::{Failure, Result};
use crate::input::footprint::is_unread;
use crate::input::revision::{Commit, Snapshot, snapshot};
use crate::input::{Input, Jobs, Options, skipped};

/// One input's comparison, with what a reviewer should know of its two sides.
pub struct Review<'a> {
    pub comparison: Comparison<'a>,
    pub upheld: Option<Upheld<'a>>,
    /// The edits to the config.
    pub config_changes: Vec<String>,
    pub notes: Vec<String>,
    /// See [`Snapshot::disguise`].
    pub disguise: Option<(String, String)>,
}

pub struct Reviews<T> {
    /// Each with its input's label.
    pub parts: Vec<(String, Result<T>)>,
    /// The labels of the charts that the change does not touch.
    pub skipped: Vec<String>,
    /// On what the paths hold and the diff does not read.
    pub notes: Vec<String>,
    /// The same, for what the change touches.
    pub unchecked: Vec<String>,
}

/// Gives each changed input's review to `report`. One input that fails does not stop the others.
pub fn review_each<T: Send>(
    paths: &[PathBuf],
    diff: &DiffOptions,
    options: &Options,
    report: impl Fn(&Review) -> T + Sync,
) -> Result<Reviews<T>> {
    let head_jobs = Jobs::new(options)?;
    base_source::check(diff, &head_jobs)?;
    let (folder, _) = snapshot::existing_part(&paths[0]);
    let find = |reference| Commit::find(&folder, reference, !diff.no_merge_base);
    let commit = diff.base.reference.as_deref().map(find).transpose()?;
    let mut snapshot = commit.map(Snapshot::new).transpose()?;
    let mut base_options = snapshot.as_mut().map_or(Ok(options.clone()), |it| unpack::options(options, it))?;
    base_options.version = diff.base.version.clone().or(base_options.version);
    if !diff.base.values.is_empty() {
        base_options.values = diff.base.values.clone();
    }
    // The change may repair a file that git holds. One that the user names for the base must be whole.
    let (base_jobs, broken_base) = match head_jobs.at_base(&base_options) {
        Err(failure) if diff.base.values.is_empty() => (head_jobs.with_options(&base_options), Some(failure)),
        jobs => (jobs?, None),
    };
    let planner = Planner { head_jobs: &head_jobs, base_jobs: &base_jobs, options: diff };
    let Plan { pairs, skipped, repositories } = match &mut snapshot {
        Some(snapshot) => planner.against_commit(paths, snapshot)?,
        None => planner.against_files(paths, options.version.as_deref())?,
    };
    let inputs = pairs.iter().filter_map(|it| it.pair.head.clone()).chain(skipped.iter().cloned()).collect_vec();
    let mut unread = skipped::unread(paths, &inputs);
    let unchecked = unread.take_changed(|path| {
        snapshot.as_ref().is_some_and(|it| it.is_in_git(path) && it.is_unchanged(path, is_unread) != Ok(true))
    });

    let differ = Differ {
        head_jobs: &head_jobs,
        base_jobs: &base_jobs,
        broken_base,
        snapshot: snapshot.as_ref(),
        repositories,
        options: diff,
    };
    let review = |planned: Planned| {
        let label = planned.pair.label();
        let done = Failure::catching(|| differ.review(planned, &report)).transpose()?;
        let (result, evidence) = done.map_or_else(|failure| (Err(failure), None), |(it, used)| (Ok(it), used));
        Some(((label, result), evidence))
    };
    let (mut parts, uses): (Vec<_>, Vec<_>) = pairs.into_par_iter().with_max_len(1).filter_map(review).unzip();
    let uses = uses.into_iter().flatten().collect_vec();
    let unused = head_jobs.unused_evidence(&uses, skipped.is_empty() && uses.len() == parts.len());
    head_jobs.finish();
    let skipped = skipped.iter().filter(|input| !input.is_library()).map(Input::label).collect_vec();
    let Some(label) = parts.iter().map(|(label, _)| label).chain(&skipped).next().cloned() else {
        return Err(Failure::new("there are only library charts here", "pass a chart that renders objects"));
    };
    parts.extend(unused.into_iter().map(|failure| (label.clone(), Err(failure))));
    Ok(Reviews { parts, skipped, notes: unread.notes(), unchecked })
}
