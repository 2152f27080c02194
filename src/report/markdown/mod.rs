//! The report as a pull request comment.

mod escape;

use itertools::Itertools;

use super::model::{AccountChange, Change, Entry, Report};
use super::{Style, inert, url_path};
use crate::graph::Completeness;
use crate::text;
use escape::{block, code, prose};

/// Lets a later run find this comment and replace it.
const MARKER: &str = "<!-- helm-rbac -->";
/// GitHub refuses a comment past 65,536 characters.
const MAX_BYTES: usize = 59_000;
const PHRASES_PER_CELL: usize = 6;

/// Takes whole items while they fit, and counts the rest.
struct Room {
    bytes: usize,
    left_out: Vec<String>,
}

impl Room {
    /// `share` is the part of the remaining room that these items may take.
    fn fit<T>(&mut self, noun: &str, share: usize, items: Vec<T>, size: impl Fn(&T) -> usize) -> Vec<T> {
        let (mut allowance, total) = (self.bytes / share, items.len());
        let mut fits = |item: &T| {
            let bytes = size(item);
            let fits = bytes <= allowance;
            if fits {
                (allowance, self.bytes) = (allowance - bytes, self.bytes - bytes);
            }
            fits
        };
        let kept = items.into_iter().filter(|item| fits(item)).collect_vec();
        self.left_out.extend((kept.len() < total).then(|| text::count(total - kept.len(), noun)));
        kept
    }

    fn lines(&mut self, noun: &str, share: usize, lines: impl Iterator<Item = String>) -> String {
        self.fit(noun, share, lines.map(|line| inert(&line)).collect(), String::len).concat()
    }
}

pub fn write(report: &Report, style: &Style) -> String {
    let icon = ["✅", "❌", "⚠️"][usize::from(report.exit_status(style))];
    let is_unchanged =
        report.changes.as_ref().is_some_and(|changes| changes.accounts.is_empty()) && report.errors.is_empty();
    let unchanged = if is_unchanged { " No permission changes." } else { "" };
    let mut sections = vec![format!("{MARKER}\n{icon} **helm-rbac** · {}{unchanged}\n", report.verdict(style))];
    let mut room = Room { bytes: MAX_BYTES - 1_500, left_out: Vec::new() };
    let mut push =
        |heading: &str, body: String| sections.extend((!body.is_empty()).then(|| format!("{heading}{body}")));

    let errors =
        report.errors.iter().map(|error| block("text", &format!("error: {}\nhelp: {}", error.message, error.help)));
    push("", room.lines("error", 6, errors));
    let changes = report.changes.iter();
    let config = changes.clone().flat_map(|changes| &changes.config).map(|line| format!("> - {}\n", prose(line)));
    push(
        "> [!WARNING]\n> **This change edits what the audit checks or hides.**\n",
        room.lines("config change", 4, config),
    );

    let notes = changes.clone().flat_map(|changes| &changes.notes).map(|line| format!("- {}\n", prose(line)));
    push("", room.lines("note", 6, notes));

    let entries = report.listed(style).map(|entry| (inert(&row(entry, style)), inert(&details(entry)))).collect();
    let share = if report.changes.is_some() { 2 } else { 1 };
    let (rows, mut folded): (String, String) =
        room.fit("finding", share, entries, |(row, details)| row.len() + details.len()).into_iter().unzip();
    push("| | Finding | Account | What | Variants |\n|---|---|---|---|---|\n", rows);
    let accounts = changes.clone().flat_map(|changes| &changes.accounts).map(account_row);
    push("| Account | Gains | Loses | Variants |\n|---|---|---|---|\n", room.lines("account", 1, accounts));
    let widenings = changes.flat_map(|changes| &changes.widenings).map(|line| format!("- {}\n", prose(line)));
    push("", room.lines("widening", 2, widenings));

    if !is_unchanged || !folded.is_empty() {
        let remarks = report.remarks(style).into_iter().chain(blind_spots(report));
        folded += &room.lines("note", 1, remarks.map(|remark| format!("- {}\n", prose(&remark))));
    }
    push(
        "<details><summary>Details and fixes</summary>\n\n",
        if folded.is_empty() { folded } else { folded + "\n</details>\n" },
    );
    if !room.left_out.is_empty() {
        sections.push(format!(
            "Left out to fit one comment: {}. `--format json` has everything.\n",
            text::and_list(room.left_out)
        ));
    }
    sections.join("\n")
}

fn row(entry: &Entry, style: &Style) -> String {
    let standing = match entry.change {
        Some(Change::Fixed) => "✅&nbsp;fixed".to_owned(),
        Some(Change::New) => format!("new, **{}**", entry.severity),
        _ => format!("**{}**", entry.severity),
    };
    let place =
        code(&format!("{}:{}", entry.location.file.rsplit('/').next().unwrap_or_default(), entry.location.line));
    // A fixed finding's line is one of the base, which a link to the head would miss.
    let place = match style.link_base.as_ref().filter(|_| entry.change != Some(Change::Fixed)) {
        Some(base) => format!(
            "[{place}]({}/{}#L{})",
            base.trim_end_matches('/'),
            url_path(&entry.location.file),
            entry.location.line
        ),
        None => place,
    };
    let headline = entry.message.split_inclusive(". ").next().unwrap_or_default();
    format!(
        "| {standing} | {}<br>{place} | {} | {} | {} |\n",
        code(entry.rule),
        code(&entry.subject()),
        prose(headline),
        prose(&entry.when)
    )
}

fn details(entry: &Entry) -> String {
    if entry.change == Some(Change::Fixed) {
        return String::new();
    }
    let mut out = format!("**{}** at {}: {}\n\n", entry.rule, code(&entry.location.to_string()), prose(&entry.message));
    out.extend(entry.reproduce.iter().map(|command| block("sh", command) + "\n"));
    out += &format!("Fix: {}\n\n", prose(&entry.fix.advice));
    if entry.fix.yaml.is_empty() { out } else { out + &block("yaml", &entry.fix.yaml) + "\n" }
}

fn account_row(change: &AccountChange) -> String {
    let cell = |phrases: Vec<String>| {
        let more = phrases.len().checked_sub(PHRASES_PER_CELL + 1).map(|extra| format!("and {} more", extra + 1));
        phrases.iter().take(PHRASES_PER_CELL).map(|phrase| code(phrase)).chain(more).join("<br>")
    };
    let [gains, losses] = change.phrases().map(cell);
    format!("| {} | {gains} | {losses} | {} |\n", code(&change.account), prose(&change.when))
}

fn blind_spots(report: &Report) -> impl Iterator<Item = String> {
    [Completeness::Partial, Completeness::Unknown].into_iter().filter_map(|needs| {
        let names =
            report.accounts.iter().filter(|entry| entry.needs == needs).map(|entry| &entry.account).collect_vec();
        (!names.is_empty()).then(|| format!("Needs are {} for {}.", needs.name(), text::short_list(names, 10)))
    })
}
