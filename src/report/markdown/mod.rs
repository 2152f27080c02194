//! The report as a pull request comment.

mod escape;
mod tables;

use itertools::Itertools;

use super::model::{AccountChange, Change, Changes, Entry, Report};
use super::{Style, inert};
use crate::analysis::Completeness;
use crate::finding::RuleId;
use crate::text;
use escape::{block, code, prose};

/// Lets a later run find this comment and replace it.
const MARKER: &str = "<!-- helm-rbac -->";
/// GitHub refuses a comment past 65,536 characters.
const MAX_BYTES: usize = 59_000;
/// Kept back for the verdict, the headings and the count of what is left out.
const FRAME_BYTES: usize = 2_000;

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
    let none = Changes::default();
    let changes = report.changes.as_ref().unwrap_or(&none);
    let mut room = Room { bytes: MAX_BYTES - FRAME_BYTES, left_out: Vec::new() };
    let under = |heading: &str, body: String| if body.is_empty() { body } else { format!("{heading}{body}") };
    let bullet = |line: &String| format!("- {}\n", prose(line));

    let errors =
        report.errors.iter().map(|error| block("text", &format!("error: {}\nhelp: {}", error.message, error.help)));
    let errors = room.lines("error", 6, errors);
    let config = room.lines("config change", 4, changes.config.iter().map(|line| format!("> {}", bullet(line))));
    let notes = room.lines("note", 6, changes.notes.iter().map(bullet));
    let widenings = room.lines("widening", 6, changes.widenings.iter().map(bullet));

    // Every row comes before any details, since a row is what tells the reader to look further.
    let rows = report.listed(style).map(|entry| (entry, tables::finding_row(entry, style))).collect();
    let (entries, findings): (Vec<_>, Vec<_>) =
        room.fit("finding", 2, rows, |(_, row)| tables::bytes(row)).into_iter().unzip();
    let accounts = room.fit("account", 2, changes.accounts.iter().map(tables::account_row).collect(), tables::bytes);
    let explained = entries.into_iter().filter(|entry| entry.change != Some(Change::Fixed));
    let mut folded = room.lines("explanation", 1, explained.map(|entry| details(entry, style)));
    folded += &room.lines("permission list", 1, changes.accounts.iter().filter_map(whole_list));
    if !is_quiet(report) || !folded.is_empty() {
        folded += &room.lines(
            "note",
            1,
            report.remarks(style).into_iter().chain(blind_spots(report)).map(|line| bullet(&line)),
        );
    }

    let left_out = (!room.left_out.is_empty()).then(|| {
        format!("Left out to fit one comment: {}. `--format json` has everything.\n", text::and_list(room.left_out))
    });
    let sections = [
        verdict(report, style),
        errors,
        under("> [!WARNING]\n> **This change edits what the audit checks or hides.**\n", config),
        notes,
        tables::table(tables::FINDING_HEADER, &findings),
        tables::table(tables::ACCOUNT_HEADER, &accounts),
        widenings,
        if folded.is_empty() {
            folded
        } else {
            format!("<details><summary>Details and fixes</summary>\n\n{folded}\n</details>\n")
        },
        left_out.unwrap_or_default(),
    ];
    inert(&sections.iter().filter(|section| !section.is_empty()).join("\n"))
}

/// A diff that we could make in full, and that changes nobody's permissions.
fn is_quiet(report: &Report) -> bool {
    let is_verified = report.findings.iter().chain(&report.suppressed).all(|it| it.rule != RuleId::UnverifiedChange);
    let changes = report.changes.as_ref().filter(|_| report.errors.is_empty() && is_verified);
    changes
        .is_some_and(|changes| changes.accounts.is_empty() && changes.widenings.is_empty() && changes.notes.is_empty())
}

fn verdict(report: &Report, style: &Style) -> String {
    let hides = report.changes.as_ref().is_some_and(|changes| !changes.config.is_empty());
    let icon = match report.exit_status(style) {
        0 if !hides => "✅",
        1 => "❌",
        _ => "⚠️",
    };
    let unchanged = if is_quiet(report) { " No permission changes." } else { "" };
    format!("{MARKER}\n{icon} **helm-rbac** · {}{unchanged}\n", report.verdict(style))
}

fn details(entry: &Entry, style: &Style) -> String {
    let place = tables::linked(&entry.location.to_string(), entry, style);
    let mut out = format!("**{}** at {place}: {}\n\n", entry.rule, prose(&entry.message));
    out.extend(entry.reproduce.iter().map(|command| block("sh", command) + "\n"));
    out += &format!("Fix: {}\n\n", prose(&entry.fix.advice));
    if entry.fix.yaml.is_empty() { out } else { out + &block("yaml", &entry.fix.yaml) + "\n" }
}

/// All of an account's gains and losses, where its row has only the first.
fn whole_list(change: &AccountChange) -> Option<String> {
    let is_cut = change.phrases().iter().any(|phrases| phrases.len() > tables::PHRASES_PER_CELL);
    is_cut.then(|| format!("{}:\n\n{}\n", code(&change.account), block("diff", &change.signed_lines())))
}

fn blind_spots(report: &Report) -> impl Iterator<Item = String> {
    [Completeness::Partial, Completeness::Unknown].into_iter().filter_map(|needs| {
        let names =
            report.accounts.iter().filter(|entry| entry.needs == needs).map(|entry| &entry.account).collect_vec();
        (!names.is_empty()).then(|| format!("Needs are {} for {}.", needs.name(), text::short_list(names, 10)))
    })
}
