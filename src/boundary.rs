//! How far a chart's symlinks and a config's paths may reach. Both can arrive with a pull request.

use std::path::{Path, PathBuf};

use crate::error::{Failure, Result};
use crate::{scratch, text};

const ALLOWED: &str = "HELM_RBAC_ALLOW_PATHS";

/// Refuses a `path`, named by something in `folder`, that leads out of that folder's repository or into `.git`.
/// Without a repository it may lead into `folder`, or into another chart.
pub fn check(folder: &Path, path: &Path) -> Result<()> {
    // Whoever reads a path that leads nowhere says so.
    let (Ok(folder), Ok(target)) = (Path::new(".").join(folder).canonicalize(), path.canonicalize()) else {
        return Ok(());
    };
    let roots = match folder.ancestors().find(|above| above.join(".git").exists() || scratch::is_folder(above)) {
        Some(repository) => vec![repository],
        None => target.ancestors().filter(|above| above.join("Chart.yaml").is_file()).chain([&*folder]).collect(),
    };
    let allowed = allowed_folders();
    let mut below = roots.into_iter().chain(allowed.iter().map(PathBuf::as_path)).flat_map(|r| target.strip_prefix(r));
    if below.any(|below| below.iter().all(|part| !part.eq_ignore_ascii_case(".git"))) {
        return Ok(());
    }
    Err(Failure::new(
        format!("{} leads outside the project's files", text::display_path(path)),
        format!("copy what it leads to into the project, or if you trust it, name that folder in {ALLOWED}"),
    ))
}

fn allowed_folders() -> Vec<PathBuf> {
    let listed = std::env::var_os(ALLOWED).unwrap_or_default();
    std::env::split_paths(&listed).flat_map(std::fs::canonicalize).collect()
}
