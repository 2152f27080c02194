//! The baseline as a file to read and to review.

use itertools::Itertools;

use super::wording;
use crate::finding::Severity;
use crate::manifest::yaml;
use crate::survey::Survey;
use crate::text;
use crate::triage::Merged;
use crate::triage::baseline::{Accepted, Baseline, BaselineFile, Entry, VERSION, phrase};

const HEADER: &str = "\
# What helm-rbac accepts of each account. Anything wider is a finding again.
# Say why under `reason`. `helm-rbac baseline` keeps the reasons, and rewrites the rest.
";

/// Text that needs no quotes stays without, so that the file reads as prose.
fn prose(words: &str) -> String {
    let is_plain =
        text::one_line(words) == words && yaml::parse(&format!("a: {words}")).is_ok_and(|read| read["a"] == words);
    if is_plain { words.to_owned() } else { yaml::scalar(words) }
}

pub fn file(file: &BaselineFile) -> String {
    let charts = file.charts.iter().map(|(name, baseline)| chart(name, baseline)).join("");
    format!("{HEADER}version: {VERSION}\ncharts:\n{charts}")
}

fn chart(name: &str, Baseline { release, namespace, accepted }: &Baseline) -> String {
    let [name, release, namespace] = [name, release, namespace].map(yaml::scalar);
    let none = if accepted.is_empty() { " {}" } else { "" };
    let mut out = format!("  {name}:\n    release: {release}\n    namespace: {namespace}\n    accepted:{none}\n");
    for (holder, entries) in accepted {
        out += &format!("      {}:\n", prose(&holder.0.to_string()));
        out.extend(entries.iter().map(|it| format!("        - {}\n", lines(it).join("\n          "))));
    }
    out
}

fn lines(Entry { what, is_opt_in, reason }: &Entry) -> Vec<String> {
    let phrases = |key, permissions| {
        Some(phrase::write(permissions).join("; "))
            .filter(|it| !it.is_empty())
            .map(|it| format!("{key}: {}", prose(&it)))
    };
    let lines = match what {
        Accepted::Reaches(goal) => {
            vec![Some(format!("reaches: {}", serde_json::json!(goal).as_str().unwrap_or_default()))]
        }
        Accepted::May(permissions, risk) => {
            vec![phrases("may", permissions), risk.as_ref().map(|id| format!("risk: {}", prose(id)))]
        }
        Accepted::Finding { rule, object, permissions, fields, severity } => vec![
            Some(format!("finding: {rule}{}", if rule.breaks() { "  # Ends in a 403." } else { "" })),
            Some(format!("severity: {severity}")),
            object.as_ref().map(|object| format!("object: {}", prose(object))),
            phrases("permissions", permissions),
            (!fields.is_empty())
                .then(|| format!("fields: [{}]", fields.iter().map(|field| yaml::scalar(field)).join(", "))),
        ],
    };
    let reason = if reason.is_empty() { "reason:".to_owned() } else { format!("reason: {}", prose(reason)) };
    lines.into_iter().flatten().chain(is_opt_in.then(|| "optIn: true".to_owned())).chain([reason]).collect()
}

/// A line for each finding that the baseline accepts although something breaks.
pub fn accepted_faults(findings: &[Merged], survey: &Survey) -> Vec<String> {
    let faults =
        findings.iter().filter(|it| it.key.rule.breaks() && it.severity() > Severity::Low && it.suppressed().is_none());
    let line = |merged: &Merged| {
        let wording = wording::of_merged(merged, survey, survey.runs[merged.lead().run].analysis()?);
        let headline = wording.headline;
        Some(format!(
            "the baseline accepts a 403 ({} {} at {}): {headline}",
            merged.severity(),
            merged.key.rule,
            merged.finding().location
        ))
    };
    faults.filter_map(line).collect()
}
