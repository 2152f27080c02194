//! `diff`: what a change does.

use std::path::PathBuf;

use super::output::ReportOptions;
use crate::diff::{self, DiffOptions};
use crate::error::Result;
use crate::input::Options;
use crate::report::Report;

#[derive(clap::Args)]
pub struct Args {
    /// A chart, a folder of charts or rendered manifests, as they are now
    #[arg(required = true, value_name = "INPUT")]
    inputs: Vec<PathBuf>,
    #[command(flatten)]
    diff: DiffOptions,
    #[command(flatten)]
    options: Options,
    #[command(flatten)]
    report: ReportOptions,
}

pub fn run(args: &Args) -> Result<u8> {
    let reviews = diff::review_each(&args.inputs, &args.diff, &args.options, Report::of_review)?;
    args.report.deliver(&Report::of_reviews(reviews))
}
