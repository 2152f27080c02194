//! The rules, for a terminal or as the rules page of the docs.

use itertools::Itertools;

use crate::finding::{Family, RuleId};
use crate::report::layout;
use crate::report::wording::rules::text;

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

fn paragraphs(rule: RuleId, width: u16) -> String {
    let text = text(rule);
    let heading = format!("Reports that {}. Usually `{}`.", text.summary, rule.usual_severity());
    let all = [heading, text.explanation.clone(), format!("Fix: {}", text.remedy)];
    all.map(|words| layout::wrap(&words, "", "", width)).join("\n")
}

pub fn section(rule: RuleId) -> String {
    format!("### {rule}\n\n{}", paragraphs(rule, PAGE_WIDTH))
}

pub fn page() -> String {
    let rules = RuleId::ALL.iter().copied().sorted_by_key(|rule| rule.family()).collect_vec();
    let row = |rule: &RuleId| {
        let (family, summary) = (family_name(rule.family()), text(*rule).summary.replace('|', "\\|"));
        format!("| [{rule}](#{rule}) | {family} | {} | {summary} |\n", rule.usual_severity())
    };
    let family = |rules: &[RuleId]| {
        format!("## {}\n\n{}", family_name(rules[0].family()), rules.iter().copied().map(section).join("\n"))
    };
    format!(
        "# Rules\n\n{}\n| Rule | Family | Usual severity | Reports that |\n|---|---|---|---|\n{}\n{}",
        layout::wrap(INTRODUCTION, "", "", PAGE_WIDTH),
        rules.iter().map(row).join(""),
        rules.chunk_by(|a, b| a.family() == b.family()).map(family).join("\n"),
    )
}

pub fn overview(width: u16) -> String {
    let row = |rule: &RuleId| [rule.to_string(), rule.usual_severity().to_string(), text(*rule).summary.clone()];
    layout::grid(["Rule", "Severity", "Reports that"], RuleId::ALL.iter().map(row), width)
}

pub fn explanation(rule: RuleId, width: u16) -> String {
    format!("{rule} ({})\n\n{}", family_name(rule.family()), paragraphs(rule, width))
}
