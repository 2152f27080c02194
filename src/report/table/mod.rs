//! The report for a terminal: what will break, then what is too broad, account by account.
//!
//! It always has colour; the output stream strips that where it does not belong.

mod columns;

use anstyle::{AnsiColor, Style as Ink};
use itertools::Itertools;

use super::gains::Line;
use super::layout::{continued, wrap};
use super::model::{AccountChange, Changes, Entry, Report};
use super::rows::{self, Block, Section};
use super::{Style, inert};
use crate::analysis::Completeness;
use crate::finding::Severity;
use crate::text;
use columns::Columns;

const INDENT: &str = "   ";
/// Longer lines of prose are hard to read, however wide the terminal.
const PROSE_WIDTH: u16 = 110;
/// The findings that are explained without `--verbose`.
const MOST_EXPLAINED: usize = 4;

pub fn write(report: &Report, style: &Style) -> String {
    let (width, mut blocks) = (style.width.min(PROSE_WIDTH), rows::blocks(report.listed(style), style.is_verbose()));
    if !style.is_verbose() {
        blocks.iter_mut().for_each(|block| block.fold(style.fail_on));
    }
    let explained = explained(report, &blocks, style);
    let mut sections = Vec::new();
    if let Some(changes) = report.changes.as_ref().filter(|changes| !changes.config.is_empty()) {
        let lines = changes.config.iter().map(|line| wrap(line, "  - ", "    ", width)).join("");
        sections
            .push(format!("{}\n{lines}", paint("This change edits what the audit checks or hides:", Severity::High)));
    }
    for blocks in blocks.chunk_by(|a, b| a.section == b.section) {
        let columns = Columns::of(blocks, &explained, style.width);
        let within = if columns.folder.is_empty() { String::new() } else { format!(", in {}", columns.folder) };
        let title = wrap(&(title(blocks, report.changes.is_some()) + &within), "", "    ", style.width);
        sections.push(format!(
            "{}\n{}",
            bold(title.trim_end()),
            blocks.iter().map(|block| columns.draw(block)).join("")
        ));
    }
    sections.extend(explained.iter().enumerate().map(|(index, entry)| details(index + 1, entry, width)));
    sections.extend(report.changes.iter().map(|changes| gains_and_losses(changes, width)));
    let notes = report.changes.iter().flat_map(|changes| changes.notes.clone());
    let notes = notes.chain(blind_spots(report, style)).chain(report.remarks(style));
    sections.push(notes.unique().map(|note| wrap(&note, "note: ", "      ", width)).join(""));
    sections.push(format!("{}\n", bold(wrap(&report.verdict(style), "", "", width).trim_end())));
    sections.iter().filter(|section| !section.is_empty()).join("\n").replace("##[", "##\\[")
}

/// The gravest row is the first.
fn title(blocks: &[Block], is_diff: bool) -> String {
    let title = match blocks[0].section {
        Section::Breaks if blocks[0].rows[0].severity < Severity::High => "May break",
        Section::Breaks => "Will break",
        Section::Audit => "About the audit",
        Section::Excess => "Too broad",
        Section::Fixed => return "Fixed".to_owned(),
    };
    if is_diff { format!("{title} (new)") } else { title.to_owned() }
}

/// The findings whose details follow the table.
fn explained<'a>(report: &'a Report, blocks: &[Block<'a>], style: &'a Style) -> Vec<&'a Entry> {
    let in_rows = blocks.iter().flat_map(|block| &block.rows).map(|row| row.entry);
    if style.is_verbose() {
        let all = in_rows.chain(report.listed(style)).unique_by(|entry| std::ptr::from_ref(*entry));
        return all.filter(|entry| entry.counts()).collect();
    }
    in_rows.filter(|entry| style.fails(entry) && Section::of(entry) != Section::Excess).take(MOST_EXPLAINED).collect()
}

fn bold(words: &str) -> String {
    let ink = Ink::new().bold();
    format!("{ink}{words}{ink:#}")
}

fn paint(words: &str, severity: Severity) -> String {
    let colour = match severity {
        Severity::Critical | Severity::High => AnsiColor::Red,
        Severity::Medium => AnsiColor::Yellow,
        Severity::Low | Severity::Info => AnsiColor::Cyan,
    };
    let ink = colour.on_default().bold();
    format!("{ink}{words}{ink:#}")
}

fn details(number: usize, entry: &Entry, width: u16) -> String {
    let paragraph = |words: &str| wrap(words, INDENT, INDENT, width);
    let mut out = format!("{}\n", paint(&format!("{number}. {}: {}", entry.severity, entry.rule), entry.severity));
    let places = if entry.rule.breaks() { std::slice::from_ref(&entry.location) } else { &entry.locations };
    out.extend(places.iter().map(|place| {
        inert(&format!(
            "{INDENT}{}
",
            text::one_line(&place.to_string())
        ))
    }));
    out += &paragraph(&entry.message);
    if let Some(command) = &entry.reproduce {
        out += &paragraph("See it with:");
        out += &continued(command, width);
    }
    out += &paragraph(&format!("Fix: {}", entry.fix.advice));
    out + &inert(&textwrap::indent(&text::printable(&entry.fix.yaml), "     "))
}

fn gains_and_losses(changes: &Changes, width: u16) -> String {
    let signed = |line: &Line| wrap(&line.words(), if line.is_gain { "   + " } else { "   - " }, "     ", width);
    let of_account = |AccountChange { account, when, lines, .. }: &AccountChange| {
        let heading = if when == "all" { account.clone() } else { format!("{account}, when {when}") };
        wrap(&heading, "", "    ", width) + &lines.iter().map(signed).join("")
    };
    let widenings = changes.widenings.iter().map(|line| wrap(line, "+ ", "  ", width));
    let all = changes.accounts.iter().map(of_account).chain(widenings).join("");
    if all.is_empty() { all } else { format!("{}\n{all}", bold("Gains and losses")) }
}

/// The accounts that may lack something which we cannot see.
fn blind_spots(report: &Report, style: &Style) -> Option<String> {
    let most = if style.is_verbose() { usize::MAX - 1 } else { 1 };
    let clause = |needs: Completeness| {
        let names = report.accounts.iter().filter(|entry| entry.needs == needs).map(|entry| &entry.account).unique();
        Some(text::short_list(names, most))
            .filter(|names| !names.is_empty())
            .map(|names| format!("{} for {names}", needs.name()))
    };
    let clauses = [Completeness::Partial, Completeness::Unknown].into_iter().filter_map(clause).join(", and ");
    (!clauses.is_empty() && report.changes.is_none())
        .then(|| format!("Needs are {clauses}, so a 403 may go unseen; see `helm-rbac needs`."))
}
