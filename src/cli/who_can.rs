//! `who-can`: who may do something, and through which binding.

use std::path::PathBuf;

use itertools::Itertools;

use super::output::{self, Listing};
use crate::error::{Failure, Result};
use crate::input::{Jobs, Options};
use crate::report::{
    self,
    listing::who_can::{Query, paragraph},
};
use crate::survey::Survey;
use crate::text;

/// Any word can be a verb, but one that is nearly one of these is a slip.
const VERBS: [&str; 11] = [
    "get",
    "list",
    "watch",
    "create",
    "update",
    "patch",
    "delete",
    "deletecollection",
    "bind",
    "escalate",
    "impersonate",
];

#[derive(clap::Args)]
pub struct Args {
    /// Such as get, create or escalate
    verb: String,
    /// As kubectl takes it, such as secrets, deploy, daemonsets.apps or pods/exec; or a URL path
    resource: String,
    /// As for `audit`
    #[arg(required = true, value_name = "INPUT")]
    inputs: Vec<PathBuf>,
    /// Only in this namespace [default: in any]
    #[arg(long = "in", value_name = "NAMESPACE")]
    within: Option<String>,
    /// Only on the object of this name [default: on any]
    #[arg(long)]
    name: Option<String>,
    /// List Kubernetes' own bindings too
    #[arg(long)]
    built_in: bool,
    #[arg(long, default_value = "table")]
    format: Listing,
    #[command(flatten)]
    options: Options,
}

pub fn run(args: &Args) -> Result<u8> {
    if let Some(near) = text::nearest(&args.verb, VERBS).filter(|near| *near != args.verb) {
        return Err(Failure::new(format!("`{}` is not a verb", args.verb), format!("did you mean `{near}`?")));
    }
    let query = Query {
        verb: &args.verb,
        resource: &args.resource,
        within: args.within.as_deref(),
        name: args.name.as_deref(),
        built_in: args.built_in,
    };
    let answer = |survey: Survey| Ok((query.rows(&survey)?, survey.errors));
    let (listed, failures) = output::split(Jobs::new(&args.options)?.each(&args.inputs, |job| answer(job.survey()?))?);
    let rows = listed.iter().flat_map(|(_, rows)| rows).collect_vec();
    output::print(&match args.format {
        Listing::Json => report::json(&serde_json::json!({"schemaVersion": 1, "grants": rows})),
        Listing::Table if rows.is_empty() && failures.is_empty() => "No binding in the input allows that.\n".to_owned(),
        Listing::Table => rows.iter().map(|row| paragraph(row, output::width())).join("\n"),
    })?;
    Ok(output::complain(&failures))
}
