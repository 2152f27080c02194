//! The report as a pull request comment.

mod escape;
mod tables;

use itertools::Itertools;

use super::model::{AccountChange, Changes, Entry, Report};
use super::{Style, inert, layout, rows};
use crate::analysis::Completeness;
use crate::finding::RuleId;
use crate::text;
use escape::{block, code, prose};
use tables::Row;

/// Lets a later run find this comment and replace it.
const MARKER: &str = "<!-- helm-rbac -->";
/// GitHub refuses a comment past 65,536 characters.
const MAX_BYTES: usize = 59_000;
/// Kept back for the verdict, the headings and the count of what is left out.
const FRAME_BYTES: usize = 2_000;
/// The headings of one chart's tables.
const SECTION_BYTES: usize = 300;
/// The characters of a code block that show without scrolling.
const BLOCK_WIDTH: u16 = 96;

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

    let wrapped =
        |kind: &str, words: &str| textwrap::fill(&format!("{kind}: {words}"), usize::from(BLOCK_WIDTH)) + "\n";
    let errors =
        report.errors.iter().map(|it| block("text", &(wrapped("error", &it.message) + &wrapped("help", &it.help))));
    let errors = room.lines("error", 6, errors);
    let config = room.lines("config change", 4, changes.config.iter().map(|line| format!("> {}", bullet(line))));
    let notes = room.lines("note", 6, changes.notes.iter().map(bullet));
    let widenings = room.lines("widening", 6, changes.widenings.iter().map(bullet));

    // Every row comes before any details, since a row is what tells the reader to look further.
    let blocks = rows::blocks(report.listed(style), style.is_verbose());
    let rows = blocks.iter().flat_map(|block| tables::finding_rows(block, style)).collect();
    let findings = room.fit("finding", 2, rows, |(_, row)| tables::bytes(row));
    let accounts = changes.accounts.iter().map(|change| (&change.input, tables::account_row(change))).collect();
    let accounts = room.fit("account", 2, accounts, |(_, row)| tables::bytes(row));
    let charts = by_chart(report, &findings, &accounts, &mut room);
    let explained = findings.iter().map(|(entry, _)| *entry).chain(report.listed(style));
    let explained = explained.filter(|entry| entry.counts()).unique_by(|entry| std::ptr::from_ref(*entry));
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
        charts,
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

/// The two tables of each chart that has something to say, under its name if there are several charts.
fn by_chart(report: &Report, findings: &[(&Entry, Row)], accounts: &[(&String, Row)], room: &mut Room) -> String {
    let skipped = report.changes.iter().flat_map(|changes| &changes.skipped);
    let is_many = !report.variants.iter().map(|variant| &variant.input).chain(skipped).all_equal();
    let inputs = findings.iter().map(|(entry, _)| &entry.input).chain(accounts.iter().map(|(input, _)| *input));
    let frame = |input: &&String| if is_many { input.len() + SECTION_BYTES } else { 0 };
    let section = |input: &String| {
        let findings = findings
            .iter()
            .filter(|(entry, _)| !is_many || entry.input == *input)
            .map(|(_, row)| row.clone())
            .collect_vec();
        let accounts =
            accounts.iter().filter(|(own, _)| !is_many || *own == input).map(|(_, row)| row.clone()).collect_vec();
        let heading = if is_many { format!("#### {}\n", code(input)) } else { String::new() };
        let parts = [
            heading,
            tables::table(tables::FINDING_HEADER, &findings),
            tables::table(tables::ACCOUNT_HEADER, &accounts),
        ];
        parts.iter().filter(|part| !part.is_empty()).join("\n")
    };
    room.fit("chart", 1, inputs.unique().take(if is_many { usize::MAX } else { 1 }).collect(), frame)
        .into_iter()
        .map(section)
        .join("\n")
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
    out.extend(
        entry
            .reproduce
            .iter()
            .map(|command| block("sh", &textwrap::dedent(&layout::continued(command, BLOCK_WIDTH))) + "\n"),
    );
    out += &format!("Fix: {}\n\n", prose(&entry.fix.advice));
    if entry.fix.yaml.is_empty() { out } else { out + &block("yaml", &entry.fix.yaml) + "\n" }
}

/// All of an account's gains and losses, where its row has only the first.
fn whole_list(change: &AccountChange) -> Option<String> {
    let list = || change.lines.iter().map(|line| format!("- {}\n", tables::signed(line))).join("");
    (change.lines.len() > tables::LINES_PER_CELL)
        .then(|| format!("{}:\n\n{}\n", tables::subject(&change.account), list()))
}

fn blind_spots(report: &Report) -> impl Iterator<Item = String> {
    [Completeness::Partial, Completeness::Unknown].into_iter().filter_map(|needs| {
        let names =
            report.accounts.iter().filter(|entry| entry.needs == needs).map(|entry| &entry.account).collect_vec();
        (!names.is_empty()).then(|| format!("Needs are {} for {}.", needs.name(), text::short_list(names, 10)))
    })
}
