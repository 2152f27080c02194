//! The two tables of the comment, kept narrow and short enough for one screen.

use itertools::Itertools;

use super::escape::{code, prose};
use crate::report::model::{AccountChange, Change, Entry};
use crate::report::{Style, inert, url_path};

const VISIBLE_ROWS: usize = 12;
pub const PHRASES_PER_CELL: usize = 6;

pub const FINDING_HEADER: [&str; 4] = ["", "Rule", "Finding", "Variants"];
pub const ACCOUNT_HEADER: [&str; 4] = ["Account", "Gains", "Loses", "Variants"];

pub type Row = [String; 4];

pub fn bytes(row: &Row) -> usize {
    row.iter().map(|cell| inert(cell).len() + " | ".len()).sum::<usize>() + "|\n".len()
}

/// Leaves out a column that says nothing, and folds the rows that would not fit.
pub fn table(header: [&str; 4], rows: &[Row]) -> String {
    let says_something = |column: &usize| rows.iter().any(|row| !["", "all"].contains(&row[*column].as_str()));
    let columns = (0..header.len()).filter(says_something).collect_vec();
    let line = |cells: [&str; 4]| format!("| {} |\n", columns.iter().map(|column| cells[*column]).join(" | "));
    let whole = |rows: &[Row]| {
        line(header) + &line([":--"; 4]) + &rows.iter().map(|row| line(row.each_ref().map(String::as_str))).join("")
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

/// No other API group has roles or bindings that a reader would think of, and this one's name fills a line.
fn brief(words: &str) -> String {
    words.replace(&format!("s.{}", crate::rbac::GROUP), "s")
}

pub fn finding_row(entry: &Entry, style: &Style) -> Row {
    let standing = match entry.change {
        Some(Change::Fixed) => "✅&nbsp;fixed".to_owned(),
        Some(Change::New) => format!("new&nbsp;**{}**", entry.severity),
        _ => format!("**{}**", entry.severity),
    };
    let headline = &entry.headline;
    let unnamed = entry.account.as_ref().map(ToString::to_string).filter(|account| !headline.contains(account));
    let account = unnamed.map(|account| format!("{}: ", code(&account))).unwrap_or_default();
    [standing, linked(entry.rule.id(), entry, style), account + &prose(&brief(headline)), prose(&entry.when)]
}

pub fn account_row(change: &AccountChange) -> Row {
    let cell = |phrases: Vec<String>| {
        let more = phrases
            .len()
            .checked_sub(PHRASES_PER_CELL + 1)
            .map(|extra| format!("and {} more, in the details", extra + 1));
        phrases.iter().take(PHRASES_PER_CELL).map(|phrase| prose(&brief(phrase))).chain(more).join("<br>")
    };
    let [gains, losses] = change.phrases().map(cell);
    [code(&change.account), gains, losses, prose(&change.when)]
}
