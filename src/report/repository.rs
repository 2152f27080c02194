//! One report for all the inputs of a run.

use super::model::{Change, Report};
use crate::diff::Reviews;
use crate::error::Result;

impl Report {
    /// Each part has its input's label.
    pub fn of_all(parts: Vec<(String, Result<Self>)>) -> Self {
        let or_error =
            |part: Result<Self>| part.unwrap_or_else(|failure| Self { errors: vec![failure], ..Self::default() });
        Self::join(parts.into_iter().map(|(label, part)| (label, or_error(part))).collect())
    }

    pub fn of_reviews(Reviews { parts, skipped, notes, unchecked }: Reviews<Self>) -> Self {
        let mut report = Self::of_all(parts);
        report.notes.extend(notes);
        report.changes.get_or_insert_default().notes.extend(unchecked);
        let quiet = !report.has_news();
        let changes = report.changes.get_or_insert_default();
        (changes.skipped, changes.quiet) = (skipped, quiet);
        report
    }

    /// Whether a diff has anything to tell a reviewer.
    pub(super) fn has_news(&self) -> bool {
        let has_lines = self.changes.as_ref().is_some_and(|it| {
            !it.accounts.is_empty() || [&it.config, &it.widenings, &it.notes].iter().any(|lines| !lines.is_empty())
        });
        has_lines || !self.errors.is_empty() || self.findings.iter().any(|it| it.change != Some(Change::Existing))
    }
}
