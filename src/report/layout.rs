//! Text fitted to a terminal's width.

use comfy_table::{ContentArrangement, Table, presets};
use itertools::Itertools;
use textwrap::core::Word;

use super::inert;
use crate::text;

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

/// A command over several lines that can still be pasted. It breaks only before a flag, outside quotes.
pub fn continued(command: &str, width: u16) -> String {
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

/// The lines of a cell. They break at spaces, and within a name only if it is too long, and then between its parts.
pub fn cell(words: &str, room: usize) -> Vec<String> {
    let options = textwrap::Options::new(room).word_separator(textwrap::WordSeparator::AsciiSpace).break_words(false);
    let options =
        options.word_splitter(textwrap::WordSplitter::NoHyphenation).wrap_algorithm(textwrap::WrapAlgorithm::FirstFit);
    let lines = textwrap::fill(&text::one_line(words), options);
    lines.lines().flat_map(|line| wrap_names(line, room).lines().map(str::to_owned).collect_vec()).collect()
}
