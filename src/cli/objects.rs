//! `objects`: what a chart renders, by namespace and variant.

use std::path::PathBuf;

use itertools::Itertools;

use super::output::{self, Listing};
use crate::error::Result;
use crate::input::{Jobs, Options};
use crate::report::{
    self,
    listing::objects::{rows, tables},
};

#[derive(clap::Args)]
pub struct Args {
    /// As for `audit`
    #[arg(required = true, value_name = "INPUT")]
    inputs: Vec<PathBuf>,
    #[arg(long, default_value = "table")]
    format: Listing,
    #[command(flatten)]
    options: Options,
}

pub fn run(args: &Args) -> Result<u8> {
    let results = Jobs::new(&args.options)?
        .each(&args.inputs, |job| job.survey().map(|survey| (rows(job, &survey), survey.errors)))?;
    let (listed, failures) = output::split(results);
    let rows = listed.iter().flat_map(|(_, rows)| rows).collect_vec();
    output::print(&match args.format {
        Listing::Table => tables(&rows, output::width()),
        Listing::Json => report::json(&serde_json::json!({"schemaVersion": 1, "objects": rows})),
    })?;
    Ok(output::complain(&failures))
}
