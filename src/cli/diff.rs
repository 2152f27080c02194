//! `diff`: what a change does.

use std::path::PathBuf;

use super::output::ReportOptions;
use crate::diff::{self, Base};
use crate::error::Result;
use crate::input::Options;
use crate::report::Report;

#[derive(clap::Args)]
pub struct Args {
    /// A chart folder or .tgz, or a folder of charts, as it is now
    #[arg(required = true, value_name = "CHART")]
    charts: Vec<PathBuf>,
    #[command(flatten)]
    base: Base,
    #[command(flatten)]
    options: Options,
    #[command(flatten)]
    report: ReportOptions,
}

pub fn run(args: &Args) -> Result<u8> {
    args.report.deliver(diff::review_each(&args.charts, &args.base, &args.options, Report::of_review)?)
}
