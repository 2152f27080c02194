//! `needs`: what each account asks of the API server, and why.

use std::path::PathBuf;

use itertools::Itertools;

use super::output::{self, Listing};
use crate::error::Result;
use crate::input::{Jobs, Options};
use crate::rbac::Account;
use crate::report::{
    self,
    listing::needs::{listing, section},
};

#[derive(clap::Args)]
pub struct Args {
    /// As for `audit`
    #[arg(required = true, value_name = "INPUT")]
    inputs: Vec<PathBuf>,
    /// Only this account
    #[arg(long, value_name = "NS/NAME")]
    account: Option<Account>,
    #[arg(long, default_value = "table")]
    format: Listing,
    #[command(flatten)]
    options: Options,
}

pub fn run(args: &Args) -> Result<u8> {
    let results = Jobs::new(&args.options)?
        .each(&args.inputs, |job| job.survey().map(|survey| (listing(job, &survey), survey.errors)))?;
    let (listed, mut failures) = output::split(results);
    let all = listed.iter().flat_map(|(_, accounts)| accounts);
    let accounts = all
        .clone()
        .filter(|listed| args.account.as_ref().is_none_or(|wanted| *wanted == listed.entry.account))
        .collect_vec();
    if let Some(wanted) = args.account.as_ref().filter(|_| accounts.is_empty()) {
        failures.push(crate::audit::no_such_account(wanted, all.map(|listed| &listed.entry.account)));
    }
    output::print(&match args.format {
        Listing::Table => accounts.iter().map(|listed| section(listed, output::width())).join("\n"),
        Listing::Json => report::json(&serde_json::json!({"schemaVersion": 1, "accounts": accounts})),
    })?;
    Ok(output::complain(&failures))
}
