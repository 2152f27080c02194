//! `graph`: a picture of who has what.

use std::path::PathBuf;

use super::output;
use crate::error::Result;
use crate::input::{Jobs, Options};
use crate::rbac::Account;
use crate::report::picture::{Picture, write};

#[derive(Clone, Copy, clap::ValueEnum)]
enum Format {
    Mermaid,
    Dot,
}

#[derive(clap::Args)]
pub struct Args {
    /// A chart folder or .tgz, or rendered manifests
    #[arg(value_name = "INPUT")]
    input: PathBuf,
    /// Only this account, with its workloads, roles and paths
    #[arg(long, value_name = "NS/NAME")]
    account: Option<Account>,
    #[arg(long, default_value = "mermaid")]
    format: Format,
    #[command(flatten)]
    options: Options,
}

pub fn run(args: &Args) -> Result<u8> {
    let (picture, errors) = Jobs::new(&args.options)?.one(&args.input, |job| {
        let audit = job.audit()?;
        let is_rendered = audit.survey.real().next().is_some();
        Ok((is_rendered.then(|| Picture::of(&audit, args.account.as_ref())).transpose()?, audit.survey.errors))
    })?;
    if let Some(picture) = picture {
        output::print(&match args.format {
            Format::Mermaid => write::mermaid(&picture),
            Format::Dot => write::dot(&picture),
        })?;
    }
    Ok(output::complain(&errors))
}
