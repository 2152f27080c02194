//! The two tables of the comment. Each has one narrow and one wide column, so that it fits without scrolling sideways.

use itertools::Itertools;

use super::escape::{breakable, code, prose};
use crate::finding::Severity;
use crate::report::gains::Line;
use crate::report::model::{AccountChange, Change, Entry};
use crate::report::rows::{Block, Row as FindingRow};
use crate::report::{Style, inert, url_path};

const VISIBLE_ROWS: usize = 12;
pub const LINES_PER_CELL: usize = 8;
/// The most characters between two places where a line may break. The comment is 780 px wide, and a character of code 7.2.
const NARROW: usize = 24;
const WIDE: usize = 56;

pub const FINDING_HEADER: [&str; 2] = ["", "Finding"];
pub const ACCOUNT_HEADER: [&str; 2] = ["Account", "Gains and losses"];

pub type Row = [String; 2];

pub fn bytes(row: &Row) -> usize {
    row.iter().map(|cell| inert(cell).len() + " | ".len()).sum::<usize>() + "|\n".len()
}

/// Folds the rows that would not fit one screen.
pub fn table(header: [&str; 2], rows: &[Row]) -> String {
    let line = |[left, right]: [&str; 2]| format!("| {left} | {right} |\n");
    let whole = |rows: &[Row]| {
        line(header) + &line([":--"; 2]) + &rows.iter().map(|row| line(row.each_ref().map(String::as_str))).join("")
    };
    match rows.split_at_checked(VISIBLE_ROWS) {
        Some((visible, rest)) if rest.len() > 1 => {
            format!(
                "{}\n<details><summary>{} more</summary>\n\n{}\n</details>\n",
                whole(visible),
                rest.len(),
                whole(rest)
            )
        }
        _ if rows.is_empty() => String::new(),
        _ => whole(rows),
    }
}

/// `label`, linked to the finding's line where that is possible.
pub fn linked(label: &str, entry: &Entry, style: &Style) -> String {
    // A fixed finding's line is one of the base, which a link to the head would miss.
    let Some(base) = style.link_base.as_ref().filter(|_| entry.change != Some(Change::Fixed)) else {
        return code(label);
    };
    let (base, location) = (base.trim_end_matches('/'), &entry.location);
    format!("[{}]({base}/{}#L{})", code(label), url_path(&location.file), location.line)
}

/// Without what says nothing: Helm's placeholder for the release, and the long name of RBAC's own API group.
fn brief(words: &str) -> String {
    words
        .replace(&format!("s.{}", crate::rbac::GROUP), "s")
        .replace("default/release-name-", "")
        .replace("release-name-", "")
}

/// An account in Helm's placeholder for the namespace needs only its name, unless that is `default` too.
pub fn subject(name: &str) -> String {
    code(&brief(name.strip_prefix("default/").filter(|name| *name != "default").unwrap_or(name)))
}

fn when(values: &str) -> Option<String> {
    (values != "all").then(|| format!("when {}", prose(values)))
}

/// The first row of a block also says the worst that its subject can reach.
pub fn finding_rows<'a>(block: &Block<'a>, style: &Style) -> Vec<(&'a Entry, Row)> {
    let name = subject(&block.subject);
    let heading = format!("{name}{}<br>", block.effect.split(' ').map(prose).join(" "));
    let row = |(index, FindingRow { entry, severity, label }): (usize, &FindingRow<'a>)| {
        let place = [linked(entry.rule.id(), entry, style)].into_iter().chain(when(&entry.when)).join(" ");
        let removal = entry.removed_by.iter().map(|setting| format!("; {} removes it", code(setting))).join("");
        let heading = if index == 0 && !block.effect.is_empty() { heading.clone() } else { format!("{name}: ") };
        let cell = format!("{heading}{}<br>{place}{removal}", prose(&brief(label)));
        (*entry, [standing(entry, *severity, style), breakable(&cell, WIDE)])
    };
    block.rows.iter().enumerate().map(row).collect()
}

fn standing(entry: &Entry, severity: Severity, style: &Style) -> String {
    let fails = entry.counts() && style.fail_on.is_some_and(|threshold| severity >= threshold);
    let severity = if fails { format!("**{severity}**") } else { severity.to_string() };
    match entry.change {
        Some(Change::Fixed) => "✅&nbsp;fixed".to_owned(),
        Some(Change::New) => format!("new&nbsp;{severity}"),
        _ => severity,
    }
}

pub fn signed(line: &Line) -> String {
    let sign = match (line.is_gain, line.danger) {
        (true, Some(_)) => "⚠️&nbsp;**gains**",
        (true, None) => "gains",
        (false, _) => "loses",
    };
    format!("{sign} {}", prose(&brief(&line.words())))
}

pub fn account_row(change: &AccountChange) -> Row {
    let more = change
        .lines
        .len()
        .checked_sub(LINES_PER_CELL + 1)
        .map(|extra| format!("and {} more, in the details", extra + 1));
    let lines = change.lines.iter().take(LINES_PER_CELL).map(signed).chain(more);
    let cell = when(&change.when).map(|when| format!("{when}:")).into_iter().chain(lines).join("<br>");
    [breakable(&subject(&change.account), NARROW), breakable(&cell, WIDE)]
}
