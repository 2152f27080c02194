//! `init`: the variants that exploration finds, as a config to keep.

use std::path::PathBuf;

use super::output;
use crate::error::{Failure, Result};
use crate::input::{Jobs, Options};
use crate::report::frozen_matrix;

#[derive(clap::Args)]
pub struct Args {
    /// A chart folder or .tgz
    chart: PathBuf,
    /// Write the config to this new file, where the default is to print it
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    #[command(flatten)]
    options: Options,
}

pub fn run(args: &Args) -> Result<u8> {
    if let Some(path) = args.output.as_ref().filter(|path| path.exists()) {
        return Err(Failure::new(format!("{} exists already", path.display()), "name another file, or leave out -o"));
    }
    let mut jobs = Jobs::new(&args.options)?;
    jobs.ignores_empty_config = true;
    let config = jobs.one(&args.chart, |job| {
        let no_chart =
            || Failure::new(format!("{} is not a chart", job.target.label), "pass a chart's folder or package");
        let renderer = job.target.renderer().ok_or_else(no_chart)?;
        let audit = job.audit()?;
        match audit.survey.errors.first() {
            Some(failure) if audit.survey.real().next().is_none() => Err(failure.clone()),
            _ => Ok(frozen_matrix::config(job, renderer, &audit)),
        }
    })?;
    args.output.as_ref().map_or_else(|| output::print(&config), |path| output::write_whole(path, &config)).map(|()| 0)
}
