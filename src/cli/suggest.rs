//! `suggest`: least-privilege RBAC, as YAML.

use std::path::PathBuf;

use super::output;
use crate::audit::trials::Trials;
use crate::audit::{self, Job};
use crate::error::{Failure, Result};
use crate::input::{Installer, Jobs, Options};
use crate::rbac::Account;
use crate::report::{Report, hardening, suggestion};
use crate::suggest::{SuggestionRequest, harden};

#[derive(clap::Args)]
#[command(group(clap::ArgGroup::new("whom").required(true).args(["account", "installer", "harden"])))]
pub struct Args {
    /// A chart folder or .tgz, or rendered manifests
    #[arg(value_name = "CHART")]
    input: PathBuf,
    /// An account of the chart
    #[arg(long, value_name = "NS/NAME")]
    account: Option<Account>,
    /// Print the values that take the most excess away, in place of a role
    #[arg(long, conflicts_with = "escalate")]
    harden: bool,
    /// Where a role of the chart has a wildcard, grant `escalate` and `bind` instead of that wildcard
    #[arg(long)]
    escalate: bool,
    #[command(flatten)]
    installer: Installer,
    #[command(flatten)]
    options: Options,
}

fn suggest(args: &Args, job: &Job, account: &Account) -> Result<suggestion::Suggestion> {
    let survey = job.survey()?;
    // A role that leaves out a variant would pass for a whole one.
    survey.errors.first().cloned().map_or(Ok(()), Err)?;
    let accounts = Report::outline(job, &survey).accounts;
    let entry = accounts.iter().find(|entry| entry.account == *account);
    let entry = entry.ok_or_else(|| audit::no_such_account(account, accounts.iter().map(|entry| &entry.account)))?;
    let request = SuggestionRequest::new(&survey, account, args.account.is_none(), args.escalate);
    let required = request.required(job)?;
    Ok(suggestion::suggestion(&request, &required, entry, &args.installer.flags()))
}

fn harden(job: &Job) -> Result<String> {
    let survey = job.survey()?;
    survey.errors.first().cloned().map_or(Ok(()), Err)?;
    let trials = Trials::new(job, &survey).filter(|_| job.target.renderer().is_some() && job.explore.is_some());
    let help = "pass a chart's folder or package, and leave --matrix at `auto`";
    let trials = trials.ok_or_else(|| Failure::new("--harden has no values to explore here", help))?;
    Ok(hardening::values_file(&harden::harden(&trials)?, trials.analysis))
}

pub fn run(args: &Args) -> Result<u8> {
    if args.harden {
        return output::print(&Jobs::new(&args.options)?.one(&args.input, harden)?).map(|()| 0);
    }
    let account = args.account.as_ref().or(args.installer.account.as_ref());
    let account = account.ok_or_else(|| Failure::new("no account is named", "pass --account or --installer"))?;
    let mut jobs = Jobs::new(&args.options)?;
    args.installer.declare_in(&mut jobs, &args.input)?;
    let suggestion = jobs.one(&args.input, |job| suggest(args, job, account))?;
    output::print(&suggestion.yaml)?;
    suggestion.warnings.iter().for_each(|warning| output::remark(&format!("warning: {warning}")));
    Ok(0)
}
