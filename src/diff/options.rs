//! The flags of a diff: what the base is, and what the change may do.

use std::path::PathBuf;

#[derive(clap::Args)]
#[command(next_help_heading = "Comparison")]
pub struct DiffOptions {
    #[command(flatten)]
    pub(super) base: Base,
    /// Compare with the commit that --base names, even if HEAD does not come from it
    #[arg(long, requires = "base")]
    pub(super) no_merge_base: bool,
    /// The application's Go source at the base [default: from the base's commit, or else the head's]
    #[arg(long, value_name = "DIR", conflicts_with = "no_source")]
    pub(super) base_source: Option<PathBuf>,
    /// Render the charts that the change does not touch too, so that the report has their existing findings
    #[arg(long)]
    pub(super) all: bool,
    /// Count only the suppressions that the base has
    #[arg(long)]
    pub(super) no_new_suppressions: bool,
    /// Let --fetch use a repository that the base does not; '*' for any
    #[arg(long, value_name = "URL")]
    pub(super) allow_repository: Vec<String>,
}

#[derive(clap::Args)]
#[group(required = true)]
pub(super) struct Base {
    /// Compare with the commit at which HEAD left this branch, tag or commit
    #[arg(long = "base", id = "base", value_name = "GIT_REF", conflicts_with_all = ["base_chart", "base_version", "version"])]
    pub reference: Option<String>,
    /// Compare with another chart, folder of charts or rendered manifests
    #[arg(long = "base-chart", id = "base_chart", value_name = "INPUT")]
    pub chart: Option<PathBuf>,
    /// Compare with this version of the chart to download
    #[arg(long = "base-version", id = "base_version", value_name = "VERSION", requires = "fetch")]
    pub version: Option<String>,
    /// The base's values, in place of -f
    #[arg(long = "base-values", id = "base_values", value_name = "FILE")]
    pub values: Vec<PathBuf>,
}
