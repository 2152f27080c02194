//! Copies out of the base commit all that its audit reads beside the input itself.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use itertools::Itertools;

use crate::error::Result;
use crate::input::dependencies::{Declared, Dependency, with_local_charts};
use crate::input::revision::snapshot::{Snapshot, join, parent};
use crate::input::{Config, Input, Jobs, Options};
use crate::text;

/// The options for the base. A file that git holds is the commit's, and one that the change adds is left out.
pub fn options(options: &Options, snapshot: &mut Snapshot) -> Result<Options> {
    let mut at_base = |path: PathBuf| match snapshot.as_written(&path).filter(|_| snapshot.is_in_git(&path)) {
        Some(inside) => snapshot.extract_input(&inside),
        None => Ok(Some(path)),
    };
    let config = options.config.clone().map(&mut at_base).transpose()?.flatten();
    let baseline = options.baseline.clone().map(&mut at_base).transpose()?.flatten();
    let values = options.values_files().into_iter().map(&mut at_base).flatten_ok().try_collect()?;
    let with = options.with.iter().cloned().map(&mut at_base).flatten_ok().try_collect()?;
    let (mut app_role, mut set_file) = (Vec::new(), Vec::new());
    for (account, file) in &options.app_role {
        app_role.extend(at_base(file.clone())?.map(|file| (account.clone(), file)));
    }
    for (key, file) in options.set_files() {
        set_file.extend(at_base(file)?.map(|file| format!("{key}={}", file.display())));
    }
    Ok(Options { config, baseline, values, with, app_role, set_file, ..options.clone() })
}

/// Copies the `file://` dependencies of a chart that is copied already.
pub fn dependencies(chart: &Path, snapshot: &mut Snapshot) -> Result<()> {
    let mut outcome = Ok(());
    with_local_charts(chart, |folder| {
        if let Some(path) = snapshot.original_of(folder).filter(|_| folder != chart && outcome.is_ok()) {
            outcome = snapshot.extract(&path).map(drop);
        }
    });
    outcome
}

/// The config of `base`, or for an input that is new the one that `head` would have had.
pub fn config(jobs: &Jobs, base: Option<&Input>, head: Option<&Input>, snapshot: &mut Snapshot) -> Result<Config> {
    let original = |input: &Input| snapshot.original_of(&input.paths()[0]);
    let path = base.and_then(original).or_else(|| snapshot.inside(&head?.paths()[0])).unwrap_or_default();
    let mut nearest_folder = None;
    for above in std::iter::successors(Some(&*path), |path| (!path.is_empty()).then(|| parent(path))) {
        for name in Config::FILE_NAMES {
            snapshot.extract(&join(above, name).unwrap_or_default())?;
        }
        nearest_folder = nearest_folder.or(Some(snapshot.copy_of(above)).filter(|folder| folder.is_dir()));
    }
    let config = jobs.config(base.unwrap_or(&Input::Manifests(Vec::from_iter(nearest_folder))))?;
    let Some(folder) = snapshot.original_of(&config.folder) else { return Ok(config) };
    for path in config.named_files().into_iter().filter_map(|file| join(&folder, file)) {
        // A file that git does not hold is taken as it is now.
        if snapshot.extract(&path)?.is_none() {
            snapshot.borrow(&snapshot.commit.root.join(&path), &path)?;
        }
    }
    Ok(config)
}

/// Where the base has, or would have, each file that the head's config names. One that git ignores is as it is now.
pub fn named_files(head: &Config, snapshot: &mut Snapshot) -> Result<HashMap<String, PathBuf>> {
    let mut copies = HashMap::new();
    for path in head.named_files().into_iter().map(|file| head.folder.join(file)) {
        let copy = match snapshot.as_written(&path) {
            Some(inside) if !snapshot.commit.is_foreign(&inside)? => {
                snapshot.extract(&inside)?;
                snapshot.copy_of(&inside)
            }
            _ => path.clone(),
        };
        copies.insert(text::display_path(&path), copy);
    }
    Ok(copies)
}

/// The dependencies of every chart in the commit.
pub fn all_dependencies(snapshot: &mut Snapshot) -> Result<Vec<Dependency>> {
    let is_listing =
        |file: &&String| ["Chart.yaml", "requirements.yaml"].iter().any(|it| Path::new(file).ends_with(it));
    let mut found = Vec::new();
    for file in snapshot.commit.files.keys().filter(is_listing).cloned().collect_vec() {
        snapshot.extract(&file)?;
        found.extend(Declared::of(&snapshot.copy_of(parent(&file))).dependencies);
    }
    Ok(found)
}
