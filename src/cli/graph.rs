//! `graph`: a picture of who has what.

use crate::error::{Failure, Result};

#[derive(clap::Args)]
pub struct Args {}

pub fn run(_args: &Args) -> Result<u8> {
    Err(Failure::new("this command is not built yet", "use `audit`"))
}
