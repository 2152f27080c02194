//! `audit`: what is missing, and what is excess.

use std::path::PathBuf;

use super::output::ReportOptions;
use crate::error::Result;
use crate::input::{Installer, Jobs, Options};
use crate::report::Report;

#[derive(clap::Args)]
pub struct Args {
    /// A chart folder or .tgz, a folder of charts, a chart to --fetch, or rendered manifests as a file, a folder or `-`
    #[arg(required_unless_present = "changed_files", value_name = "INPUT")]
    inputs: Vec<PathBuf>,
    /// Take the inputs that are files, and the deleted files, as a change, and audit only what reads them among the folders [default: .]
    #[arg(long)]
    changed_files: bool,
    #[command(flatten)]
    options: Options,
    #[command(flatten)]
    installer: Installer,
    #[command(flatten)]
    report: ReportOptions,
}

pub fn run(args: &Args) -> Result<u8> {
    let mut jobs = Jobs::new(&args.options)?;
    let inputs = if args.changed_files { jobs.touched_by(&args.inputs)? } else { args.inputs.clone() };
    let Some(first) = inputs.first() else { return Ok(0) };
    args.installer.declare_in(&mut jobs, first)?;
    args.report.deliver(&Report::of_all(jobs.each(&inputs, |job| Ok(Report::of(job, &job.audit()?)))?))
}
