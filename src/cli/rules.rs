//! `rules`: the rules, for a terminal or as the rules page of the docs.

use super::output;
use crate::checks;
use crate::error::{Failure, Result};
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
    let find = |id: &String| {
        checks::by_id(id).ok_or_else(|| Failure::new(checks::no_such_rule(id), "`helm-rbac rules` lists them"))
    };
    let width = output::width();
    output::print(&match (args.id.as_ref().map(find).transpose()?, args.format) {
        (None, Format::Markdown) => rules::page(),
        (Some(check), Format::Markdown) => rules::section(check),
        (None, Format::Table) => rules::overview(width),
        (Some(check), Format::Table) => rules::explanation(check, width),
    })?;
    Ok(0)
}
