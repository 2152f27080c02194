//! The report for GitLab Code Quality.

use serde_json::{Value, json};

use super::model::{Entry, Report};
use super::repository_path;

pub fn issues(report: &Report) -> Value {
    let issue = |entry: &Entry| {
        let severity = ["info", "minor", "major", "critical", "blocker"][entry.severity as usize];
        json!({
            "description": crate::text::one_line(&format!("{} Variants: {}.", entry.message, entry.when)),
            "check_name": entry.rule,
            "fingerprint": entry.fingerprint,
            "severity": severity,
            "location": {"path": repository_path(&entry.location.file), "lines": {"begin": entry.location.line}},
        })
    };
    report.current().map(issue).collect()
}
