//! Finds and reads a chart's baseline.

use std::path::{Path, PathBuf};

use super::Options;
use super::paths::Input;
use crate::error::{Failure, Result};
use crate::manifest::yaml;
use crate::text;
use crate::triage::baseline::{Baseline, BaselineFile, VERSION};

pub const FILE_NAME: &str = ".helm-rbac-baseline.yaml";
const HELP: &str = "correct that line, or take the file back from git; docs/baseline.md describes the format";

pub fn read(path: &Path, label: &str) -> Result<BaselineFile> {
    let written = text::read_text(path)?;
    let in_file = |error: yaml::YamlError| error.in_file(label, HELP);
    match yaml::parse(&written).map_err(in_file)?["version"].as_u64() {
        Some(version) if version == u64::from(VERSION) => yaml::parse_typed(&written).map_err(in_file),
        Some(version) => {
            let line = yaml::lines(&written).get("/version").copied().unwrap_or(1);
            let message = format!("{label}:{line}: baseline version {version} is not one that this release reads");
            Err(Failure::new(message, "upgrade helm-rbac"))
        }
        None => Err(Failure::new(format!("{label}:1: the baseline has no `version: {VERSION}`"), HELP)),
    }
}

/// The key of a chart in the file. Plain manifests have no chart's name.
pub fn section(chart_name: &str) -> &str {
    if chart_name.is_empty() { "manifests" } else { chart_name }
}

/// The file in a chart's folder. A package and plain manifests have none.
pub fn default_path(chart: &Path) -> Option<PathBuf> {
    chart.join("Chart.yaml").is_file().then(|| chart.join(FILE_NAME))
}

pub(super) fn of(input: &Input, options: &Options, chart_name: &str) -> Result<Option<Baseline>> {
    if let Some(path) = &options.baseline {
        return Ok(read(path, &text::display_path(path))?.charts.remove(section(chart_name)));
    }
    let Input::Chart { path, label, .. } = input else { return Ok(None) };
    let Some(file) = default_path(path).filter(|file| file.exists()) else { return Ok(None) };
    crate::boundary::check(path, &file)?;
    let mut charts = read(&file, &text::display_path(&Path::new(label).join(FILE_NAME)))?.charts;
    // The chart's own file still holds after the chart is renamed.
    Ok(if charts.len() == 1 { charts.into_values().next() } else { charts.remove(chart_name) })
}
