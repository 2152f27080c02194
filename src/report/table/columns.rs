//! The rows of one section: the severity, what is wrong under which values, and at the right edge where.

use std::path::Path;

use itertools::Itertools;

use super::paint;
use crate::finding::Cause;
use crate::report::model::Entry;
use crate::report::rows::{Block, Row, Section};
use crate::report::{inert, layout};
use crate::text;

/// Before the words of a row: its number, the severity and a gap.
const LEFT: usize = 12;
const GAP: usize = 2;
/// With less room for the words than this, the folder moves up into the section's title.
const LEAST_ROOM: usize = 42;
/// More values than fill three lines bury the row.
const LONGEST_WHEN: usize = 200;

pub struct Columns<'a> {
    /// What all the paths start with, where the rows leave that out.
    pub folder: String,
    /// The findings whose details follow, in the order of their numbers.
    explained: &'a [&'a Entry],
    /// The characters from the start of the words to the end of the place.
    room: usize,
    width: u16,
}

fn length(words: &str) -> usize {
    words.chars().count()
}

fn place(row: &Row) -> String {
    text::one_line(&row.entry.location.to_string())
}

impl<'a> Columns<'a> {
    pub fn of(blocks: &[Block], explained: &'a [&'a Entry], width: u16) -> Self {
        let rows = blocks.iter().flat_map(|block| &block.rows).collect_vec();
        let (places, most) =
            (rows.iter().copied().map(place).collect_vec(), usize::from(width).saturating_sub(LEFT).max(1));
        let is_tight = places.iter().any(|place| LEAST_ROOM + GAP + length(place) > most);
        let folder = if is_tight { common_folder(&places) } else { String::new() };
        let needed = rows
            .iter()
            .zip(&places)
            .map(|(row, place)| length(&parts(row).join("; ")) + GAP + length(&place[folder.len()..]));
        Self { room: needed.max().unwrap_or(most).min(most), folder, explained, width }
    }

    pub fn draw(&self, block: &Block) -> String {
        let mut out = layout::wrap(&format!("{}{}", block.subject, block.effect), "", "    ", self.width);
        for row in &block.rows {
            for (index, line) in self.lines(row).iter().enumerate() {
                let left = if index == 0 { self.standing(row, block.section) } else { " ".repeat(LEFT) };
                out += &inert(&format!("{left}{line}\n"));
            }
        }
        if block.folded > 0 {
            out += &format!("{:LEFT$}and {}, which --verbose lists\n", "", text::count(block.folded, "milder finding"));
        }
        out
    }

    /// The values get a line of their own where that costs none.
    fn lines(&self, row: &Row) -> Vec<String> {
        let (parts, place) = (parts(row), place(row).split_off(self.folder.len()));
        let apart = self.with_place(parts.iter().flat_map(|part| layout::cell(part, self.room)).collect(), &place);
        let together = self.with_place(layout::cell(&parts.join("; "), self.room), &place);
        if apart.len() <= together.len() { apart } else { together }
    }

    /// Ends the first line that has room for it with the place.
    fn with_place(&self, mut lines: Vec<String>, place: &str) -> Vec<String> {
        let room = self.room;
        match lines.iter_mut().find(|line| length(line) + GAP + length(place) <= room) {
            Some(line) => *line += &format!("{place:>rest$}", rest = room - length(line)),
            None => lines.extend(layout::cell(place, room).iter().map(|part| format!("{part:>room$}"))),
        }
        lines
    }

    fn standing(&self, row: &Row, section: Section) -> String {
        let number = self.explained.iter().position(|entry| std::ptr::eq(*entry, row.entry));
        let number = number.map(|index| (index + 1).to_string()).filter(|number| number.len() <= 2).unwrap_or_default();
        let severity = format!("{:8}", row.severity);
        format!("{number:>2} {} ", if section == Section::Fixed { severity } else { paint(&severity, row.severity) })
    }
}

fn parts(row: &Row) -> Vec<String> {
    let Entry { when, removed_by, finding, .. } = row.entry;
    // The label of a change of values names them already.
    let is_told = matches!(finding.cause, Cause::Upgrade { is_new_version: false, .. });
    let when = if length(when) > LONGEST_WHEN { "many values are set, which --verbose lists" } else { when };
    let when = (when != "all" && !is_told).then(|| format!("when {when}"));
    let removal = removed_by.as_ref().map(|setting| format!("{setting} removes it"));
    [row.label.clone()].into_iter().chain(when).chain(removal).collect()
}

/// With its last slash.
fn common_folder(places: &[String]) -> String {
    let folders = places.first().into_iter().flat_map(|place| Path::new(place).ancestors().skip(1));
    let mut folders = folders.map(|folder| format!("{}/", folder.display()));
    folders.find(|folder| places.iter().all(|place| place.starts_with(folder))).unwrap_or_default()
}
