//! The report for a terminal. It always has colour; the output stream strips that where it does not belong.

use anstyle::{AnsiColor, Style as Ink};
use comfy_table::{ContentArrangement, Table, presets};
use itertools::Itertools;
use textwrap::core::Word;

use super::model::{Change, Changes, Entry, Report};
use super::{Style, inert};
use crate::analysis::Completeness;
use crate::finding::Severity;
use crate::text;

const INDENT: &str = "   ";

/// A bordered table of plain text, wrapped to `width`.
pub fn grid<const N: usize>(header: [&str; N], rows: impl IntoIterator<Item = [String; N]>, width: u16) -> String {
    let draw = |rows: &[[String; N]]| {
        let mut table = Table::new();
        table.load_style(presets::UTF8_FULL_CONDENSED).set_content_arrangement(ContentArrangement::Dynamic);
        table.set_width(width).set_header(header).add_rows(rows).to_string().replace('┆', "│")
    };
    let mut rows = rows.into_iter().map(|row| row.map(|cell| text::printable(&cell))).collect_vec();
    // The table would cut a long name anywhere, so a first drawing gives the widths at which to cut it between its parts.
    let drawn = draw(&rows);
    let borders = drawn.lines().next().unwrap_or_default().split('┬');
    for (column, room) in borders.map(|border| border.matches('─').count().saturating_sub(2)).enumerate() {
        rows.iter_mut().filter_map(|row| row.get_mut(column)).for_each(|cell| *cell = wrap_names(cell, room));
    }
    draw(&rows) + "\n"
}

fn wrap_names(cell: &str, room: usize) -> String {
    let is_too_long = cell.split_whitespace().any(|word| word.chars().count() > room);
    let parts = textwrap::WordSeparator::Custom(|line| {
        Box::new(line.split_inclusive([' ', '.', '/', '=', '-']).map(Word::from))
    });
    let options = textwrap::Options::new(room).word_separator(parts).wrap_algorithm(textwrap::WrapAlgorithm::FirstFit);
    if is_too_long { textwrap::fill(&cell.replace(", ", ",\n"), options) } else { cell.to_owned() }
}

/// A paragraph that breaks only at spaces where it can, so that names stay whole.
pub fn wrap(words: &str, first: &str, rest: &str, width: u16) -> String {
    let options = textwrap::Options::new(width.into()).initial_indent(first).subsequent_indent(rest);
    let options = options
        .word_separator(textwrap::WordSeparator::AsciiSpace)
        .word_splitter(textwrap::WordSplitter::NoHyphenation);
    inert(&textwrap::fill(&text::one_line(words), options.wrap_algorithm(textwrap::WrapAlgorithm::FirstFit))) + "\n"
}

pub fn write(report: &Report, style: &Style) -> String {
    let entries = report.listed(style).collect_vec();
    let mut sections = Vec::new();
    if let Some(changes) = report.changes.as_ref().filter(|changes| !changes.config.is_empty()) {
        let lines = changes.config.iter().map(|line| wrap(line, "  - ", "    ", style.width)).join("");
        sections
            .push(format!("{}\n{lines}", paint("This change edits what the audit checks or hides:", Severity::High)));
    }
    if !entries.is_empty() {
        let row = |(index, entry): (usize, &&Entry)| {
            [(index + 1).to_string(), standing(entry), format!("{}\n{}", entry.rule, entry.about()), entry.when.clone()]
        };
        sections.push(grid(["#", "Severity", "Finding", "Variants"], entries.iter().enumerate().map(row), style.width));
    }
    sections.extend(entries.iter().enumerate().map(|(index, entry)| details(index + 1, entry, style)));
    sections.extend(report.changes.iter().map(|changes| gains_and_losses(changes, style)));
    let remarks = report.changes.iter().flat_map(|changes| changes.notes.clone()).chain(report.remarks(style));
    let remarks = remarks.map(|remark| wrap(&remark, "note: ", "      ", style.width)).join("");
    sections.push(if report.changes.is_none() { accounts(report, style) + &remarks } else { remarks });
    let bold = Ink::new().bold();
    sections.push(format!("{bold}{}{bold:#}\n", wrap(&report.verdict(style), "", "", style.width).trim_end()));
    sections.iter().filter(|section| !section.is_empty()).join("\n").replace("##[", "##\\[")
}

fn standing(entry: &Entry) -> String {
    match entry.change {
        Some(Change::Fixed) => "fixed".to_owned(),
        Some(Change::New) => format!("{}\n(new)", entry.severity),
        _ => entry.severity.to_string(),
    }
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

fn details(number: usize, entry: &Entry, style: &Style) -> String {
    let paragraph = |words: &str| wrap(words, INDENT, INDENT, style.width);
    if entry.change == Some(Change::Fixed) {
        return format!(
            "{}\n{}",
            paint(&format!("{number}. fixed: {}", entry.rule), Severity::Info),
            paragraph(&entry.message)
        );
    }
    let mut out = format!("{}\n", paint(&format!("{number}. {}: {}", entry.severity, entry.rule), entry.severity));
    out += &paragraph(&entry.location.to_string());
    out += &paragraph(&entry.message);
    if let Some(command) = &entry.reproduce {
        out += &paragraph("See it with:");
        out += &continued(command, style.width);
    }
    out += &paragraph(&format!("Fix: {}", entry.fix.advice));
    out + &inert(&textwrap::indent(&text::printable(&entry.fix.yaml), "     "))
}

/// A command over several lines that can still be pasted. It breaks only before a flag, outside quotes.
fn continued(command: &str, width: u16) -> String {
    let mut lines = vec![String::from("    ")];
    let mut quoted = false;
    let mut pieces: Vec<String> = Vec::new();
    for word in command.split(' ') {
        match pieces.last_mut().filter(|_| quoted || !word.starts_with('-')) {
            Some(piece) => *piece += &format!(" {word}"),
            None => pieces.push(word.to_owned()),
        }
        quoted ^= word.replace(r"'\''", "").matches('\'').count() % 2 == 1;
    }
    for piece in pieces {
        match lines.last_mut().filter(|line| line.trim().is_empty() || line.len() + piece.len() + 3 <= width.into()) {
            Some(line) => *line += &format!(" {piece}"),
            None => lines.push(format!("       {piece}")),
        }
    }
    lines.join(" \\\n") + "\n"
}

fn gains_and_losses(changes: &Changes, style: &Style) -> String {
    let row = |change: &super::AccountChange| [change.account.clone(), change.signed_lines(), change.when.clone()];
    let widenings = changes.widenings.iter().map(|line| wrap(line, "+ ", "  ", style.width)).join("");
    if changes.accounts.is_empty() {
        return widenings;
    }
    grid(["Account", "Gains and losses", "Variants"], changes.accounts.iter().map(row), style.width) + &widenings
}

fn accounts(report: &Report, style: &Style) -> String {
    let mut out = String::new();
    for needs in [Completeness::Complete, Completeness::Partial, Completeness::Unknown] {
        let names = report
            .accounts
            .iter()
            .filter(|entry| entry.needs == needs)
            .map(|entry| &entry.account)
            .unique()
            .collect_vec();
        if !names.is_empty() {
            let shown = if style.listed_from == Severity::Info { names.len() } else { 20 };
            out += &wrap(&text::short_list(names, shown), &format!("Needs {}: ", needs.name()), "  ", style.width);
        }
    }
    let help = report.accounts.iter().find_map(|entry| entry.help);
    let why = report.accounts.iter().any(|entry| !entry.gaps.is_empty()).then_some("`helm-rbac needs` says why.");
    let advice = why.into_iter().chain(help).join(" ");
    if advice.is_empty() { out } else { out + &wrap(&advice, "  ", "  ", style.width) }
}
