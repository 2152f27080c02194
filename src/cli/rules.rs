//! `rules`: the rules, for a terminal or as the rules page of the docs.

use super::output;
use crate::error::{Failure, Result};
use crate::finding::RuleId;
use crate::report::listing::rules;

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
enum Format {
    Table,
    Markdown,
}

#[derive(clap::Args)]
pub struct Args {
    /// The rule to explain
    id: Option<String>,
    #[arg(long, default_value = "table")]
    format: Format,
}

pub fn run(args: &Args) -> Result<u8> {
    let find =
        |id: &String| id.parse::<RuleId>().map_err(|problem| Failure::new(problem, "`helm-rbac rules` lists them"));
    let width = output::width();
    output::print(&match (args.id.as_ref().map(find).transpose()?, args.format) {
        (None, Format::Markdown) => rules::page(),
        (Some(rule), Format::Markdown) => rules::section(rule),
        (None, Format::Table) => rules::overview(width),
        (Some(rule), Format::Table) => rules::explanation(rule, width),
    })?;
    Ok(0)
}
