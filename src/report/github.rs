//! The report as GitHub Actions annotations.

use super::model::{Entry, Report};
use super::{Style, repository_path};
use crate::finding::Severity;
use crate::text;

fn data(raw: &str) -> String {
    text::printable(raw).replace('%', "%25").replace('\n', "%0A")
}

fn property(raw: &str) -> String {
    data(raw).replace(':', "%3A").replace(',', "%2C")
}

pub fn write(report: &Report, style: &Style) -> String {
    let annotation = |entry: &Entry| {
        let level = match entry.severity {
            _ if style.fails(entry) => "error",
            Severity::Low | Severity::Info => "notice",
            _ => "warning",
        };
        let (file, line) = (property(&repository_path(&entry.location.file)), entry.location.line);
        let title = property(&format!("{} ({})", entry.rule, entry.severity));
        let message = data(
            format!("{}\nVariants: {}\nFix: {}\n{}", entry.message, entry.when, entry.fix.advice, entry.fix.yaml)
                .trim_end(),
        );
        format!("::{level} file={file},line={line},title={title}::{message}\n")
    };
    let errors = report.errors.iter().map(|error| format!("::error title=helm-rbac::{}\n", data(&error.message)));
    let config = report.changes.iter().flat_map(|changes| &changes.config);
    let config = config.map(|line| format!("::warning title=helm-rbac config::{}\n", data(line)));
    errors.chain(config).chain(report.listed(style).filter(|entry| entry.counts()).map(annotation)).collect()
}
