//! The table of checks, for a terminal or as the rules page of the docs.

use itertools::Itertools;

use crate::checks::{self, Check, Family};
use crate::report::table;

const PAGE_WIDTH: u16 = 120;
const INTRODUCTION: &str = "A finding is rated `critical`, `high`, `medium`, `low` or `info`. By default `high` and \
    above fail the audit (`--fail-on`), and `low` and `info` are counted but not listed (`--verbose`). The config can \
    [suppress](suppressions.md) a finding or give a rule another severity. `helm-rbac rules ID` prints one section of \
    this page, and `helm-rbac rules --format markdown` all of it.";

fn family_name(family: Family) -> &'static str {
    match family {
        Family::Refusal => "403 risk",
        Family::Upgrade => "Upgrades",
        Family::Excess => "Excess",
        Family::Admission => "Admission",
        Family::Config => "Config",
    }
}

fn paragraphs(check: &Check, width: u16) -> String {
    let heading = format!("Reports that {}. Usually `{}`.", check.summary, check.severity);
    let all = [heading, check.explanation.to_owned(), format!("Fix: {}", check.remedy)];
    all.map(|words| table::wrap(&words, "", "", width)).join("\n")
}

pub fn section(check: &Check) -> String {
    format!("### {}\n\n{}", check.id, paragraphs(check, PAGE_WIDTH))
}

pub fn page() -> String {
    let checks = checks::all().sorted_by_key(|check| check.family).collect_vec();
    let row = |check: &&Check| {
        let (family, summary) = (family_name(check.family), check.summary.replace('|', "\\|"));
        format!("| [{0}](#{0}) | {family} | {1} | {summary} |\n", check.id, check.severity)
    };
    let family = |checks: &[&Check]| {
        format!("## {}\n\n{}", family_name(checks[0].family), checks.iter().copied().map(section).join("\n"))
    };
    format!(
        "# Rules\n\n{}\n| Rule | Family | Usual severity | Reports that |\n|---|---|---|---|\n{}\n{}",
        table::wrap(INTRODUCTION, "", "", PAGE_WIDTH),
        checks.iter().map(row).join(""),
        checks.chunk_by(|a, b| a.family == b.family).map(family).join("\n"),
    )
}

pub fn overview(width: u16) -> String {
    let row = |check: &Check| [check.id.to_owned(), check.severity.to_string(), check.summary.to_owned()];
    table::grid(["Rule", "Severity", "Reports that"], checks::all().map(row), width)
}

pub fn explanation(check: &Check, width: u16) -> String {
    format!("{} ({})\n\n{}", check.id, family_name(check.family), paragraphs(check, width))
}
