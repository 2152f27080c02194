//! What the audits found, as one report in any format.

pub mod baseline;
mod build;
mod changes;
mod entry;
pub mod frozen_matrix;
mod gains;
mod github;
mod gitlab;
pub mod hardening;
mod layout;
pub mod listing;
pub mod markdown;
mod model;
pub mod picture;
mod repository;
mod rows;
mod sarif;
pub mod suggestion;
mod table;
mod verdict;
pub mod wording;

pub use model::{AccountEntry, Entry, Report};

use crate::finding::Severity;

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum Format {
    Table,
    Markdown,
    Json,
    Sarif,
    /// Workflow commands that GitHub Actions shows as annotations
    Github,
    /// A GitLab Code Quality report
    Gitlab,
}

/// How a report is shown. None of this changes what was found.
#[derive(Clone, Debug)]
pub struct Style {
    /// None never fails.
    pub fail_on: Option<Severity>,
    /// Findings below this are counted and not listed, where a person reads them.
    pub listed_from: Severity,
    pub width: u16,
    /// Put before a repository-relative path to link to it.
    pub link_base: Option<String>,
}

impl Style {
    pub fn fails(&self, entry: &Entry) -> bool {
        entry.counts() && self.fail_on.is_some_and(|threshold| entry.severity >= threshold)
    }

    fn is_verbose(&self) -> bool {
        self.listed_from == Severity::Info
    }

    fn lists(&self, entry: &Entry) -> bool {
        entry.severity >= self.listed_from || self.fails(entry)
    }
}

impl Format {
    pub fn write(self, report: &Report, style: &Style) -> String {
        match self {
            Self::Table => table::write(report, style),
            Self::Markdown => markdown::write(report, style),
            Self::Json => json(report),
            Self::Sarif => json(&sarif::log(report)),
            Self::Github => github::write(report, style),
            Self::Gitlab => json(&gitlab::issues(report)),
        }
    }
}

/// GitHub's runner acts on `##[` anywhere in a line of a log.
pub fn json(value: &impl serde::Serialize) -> String {
    serde_json::to_string_pretty(value).expect("reports have only string keys").replace("##[", "##\\u005b") + "\n"
}

/// Text that a CI runner, reading it in a log, cannot take for a command.
pub fn inert(text: &str) -> String {
    let line =
        |line: &str| if line.trim_start().starts_with("::") { line.replacen("::", "\\::", 1) } else { line.to_owned() };
    text.split_inclusive('\n').map(line).collect::<String>().replace("##[", "##\\[")
}

/// A path as code hosts want it: from the root of the repository that holds it.
fn repository_path(file: &str) -> String {
    let absolute = std::path::absolute(file).unwrap_or_else(|_| file.into());
    // The file may lie inside an archive, or exist only at the base of a diff.
    let resolved = absolute
        .ancestors()
        .find_map(|above| Some(above.canonicalize().ok()?.join(absolute.strip_prefix(above).ok()?)));
    let inside = resolved
        .as_deref()
        .and_then(|path| path.strip_prefix(path.ancestors().find(|above| above.join(".git").exists())?).ok());
    inside.map_or(file.to_owned(), crate::text::display_path)
}

/// A repository path within a URL.
fn url_path(file: &str) -> String {
    const KEPT: &percent_encoding::AsciiSet =
        &percent_encoding::NON_ALPHANUMERIC.remove(b'/').remove(b'.').remove(b'-').remove(b'_');
    percent_encoding::utf8_percent_encode(&repository_path(file), KEPT).to_string()
}
