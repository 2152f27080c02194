//! The report as SARIF 2.1.0, in the form that GitHub code scanning reads.

use itertools::Itertools;
use serde_json::{Value, json};

use super::model::{Change, Entry, Report};
use super::url_path;
use super::wording::rules;
use crate::finding::{RuleId, Severity};

const DESCRIPTION_CHARACTERS: usize = 1_024;

fn level(severity: Severity) -> &'static str {
    match severity {
        Severity::Critical | Severity::High => "error",
        Severity::Medium => "warning",
        Severity::Low | Severity::Info => "note",
    }
}

/// Within GitHub's band for the severity of the same name.
fn score(severity: Severity) -> &'static str {
    ["0.0", "2.0", "5.5", "8.0", "9.5"][severity as usize]
}

/// GitHub takes an alert's severity from its rule, so a rule has that of its worst result here.
fn rule(rule: RuleId, report: &Report) -> Value {
    let text = rules::text(rule);
    let severity = report
        .current()
        .filter(|entry| entry.rule == rule)
        .map(|entry| entry.severity)
        .max()
        .unwrap_or(rule.usual_severity());
    json!({
        "id": rule,
        "shortDescription": {"text": text.summary},
        "fullDescription": {"text": text.explanation.chars().take(DESCRIPTION_CHARACTERS).collect::<String>()},
        "help": {"text": format!("{}\n\n{}", text.explanation, text.remedy)},
        "defaultConfiguration": {"level": level(rule.usual_severity())},
        "properties": {"tags": ["security", "kubernetes"], "security-severity": score(severity)},
    })
}

fn result(entry: &Entry) -> Value {
    // Square brackets would make a link in a SARIF message.
    let text = format!("{} Variants: {}. Fix: {}", entry.message, entry.when, entry.fix.advice);
    let text = crate::text::one_line(&text).replace('\\', "\\\\").replace('[', "\\[").replace(']', "\\]");
    let mut result = json!({
        "ruleId": entry.rule,
        "ruleIndex": entry.rule as usize,
        "level": level(entry.severity),
        "message": {"text": text},
        "locations": [{"physicalLocation": {
            "artifactLocation": {"uri": url_path(&entry.location.file)},
            "region": {"startLine": entry.location.line.max(1)},
        }}],
        // GitHub's upload works out `primaryLocationLineHash` itself, and warns of any other value there.
        "partialFingerprints": {"helmRbac/v1": entry.fingerprint},
        "properties": {"severity": entry.severity, "fix": entry.fix.to_text()},
    });
    if let Some(change) = entry.change {
        result["baselineState"] = if change == Change::New { "new" } else { "unchanged" }.into();
    }
    result
}

pub fn log(report: &Report) -> Value {
    let notifications = report.errors.iter().map(|error| json!({"level": "error", "message": {"text": error.message}}));
    json!({
        "$schema": "https://json.schemastore.org/sarif-2.1.0.json",
        "version": "2.1.0",
        "runs": [{
            "tool": {"driver": {
                "name": env!("CARGO_PKG_NAME"),
                "semanticVersion": env!("CARGO_PKG_VERSION"),
                "rules": RuleId::ALL.iter().map(|id| rule(*id, report)).collect_vec(),
            }},
            "invocations": [{"executionSuccessful": report.errors.is_empty(), "toolExecutionNotifications": notifications.unique().collect_vec()}],
            "results": report.current().map(result).collect_vec(),
        }],
    })
}
