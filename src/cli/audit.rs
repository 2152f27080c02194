//! `audit`: what is missing, and what is excess.

use std::path::PathBuf;

use super::output::ReportOptions;
use crate::error::Result;
use crate::input::{Installer, Jobs, Options};
use crate::report::Report;

#[derive(clap::Args)]
pub struct Args {
    /// A chart folder or .tgz, a folder of charts, or rendered manifests as a file, a folder or `-`
    #[arg(required = true, value_name = "INPUT")]
    inputs: Vec<PathBuf>,
    #[command(flatten)]
    options: Options,
    #[command(flatten)]
    installer: Installer,
    #[command(flatten)]
    report: ReportOptions,
}

pub fn run(args: &Args) -> Result<u8> {
    let mut jobs = Jobs::new(&args.options)?;
    args.installer.declare_in(&mut jobs, &args.inputs[0])?;
    args.report.deliver(jobs.each(&args.inputs, |job| Ok(Report::of(job, &job.audit()?)))?)
}
