//! The repositories that the head of a diff may download from. A pull request must not choose where we connect.

use std::collections::BTreeSet;
use std::path::Path;

use super::Dependency;
use crate::error::{Failure, Result};
use crate::input::paths::label;
use crate::text;

#[derive(Default)]
pub struct Repositories(BTreeSet<String>);

impl Repositories {
    /// `allowed` is from the command line, where `*` stands for every repository.
    pub fn new(at_base: Vec<Dependency>, allowed: &[String]) -> Self {
        let used = at_base.into_iter().filter(|it| it.repository != "*").map(|it| it.repository);
        Self(used.chain(allowed.iter().map(|url| url.trim().trim_end_matches('/').to_owned())).collect())
    }

    pub(super) fn check(&self, chart: &Path, Dependency { name, repository, .. }: &Dependency) -> Result<()> {
        if self.0.contains(repository) || self.0.contains("*") {
            return Ok(());
        }
        Err(Failure::new(
            format!("{} takes {name} from {repository}, a repository that the base does not use", label(chart)),
            format!("if you trust it, pass --allow-repository {}", text::shell_word(repository)),
        ))
    }
}
