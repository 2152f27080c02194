//! A template line by line: what each line says once comments and spacing are gone, and what its actions govern.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::RangeInclusive;

use itertools::Itertools;

use crate::matrix::scan::is_transparent;
use crate::render::template::{Piece, Token, pieces};

#[derive(Debug, Default)]
pub struct Outline<'a> {
    /// By line, for the lines that say anything.
    pub words: BTreeMap<usize, String>,
    /// The lines that have text outside of actions.
    pub literal: BTreeSet<usize>,
    pub actions: Vec<Action<'a>>,
    /// The line that opens the block which each `end` closes.
    pub openers: BTreeMap<usize, usize>,
    /// The name and lines of each `define`.
    pub helpers: Vec<(&'a str, RangeInclusive<usize>)>,
    /// The lines that start a YAML document.
    pub separators: Vec<usize>,
}

#[derive(Debug)]
pub struct Action<'a> {
    pub tokens: Vec<Token<'a>>,
    /// Its own line, and for a block the lines up to its `end`.
    pub lines: RangeInclusive<usize>,
}

impl<'a> Outline<'a> {
    pub fn of(source: &'a str) -> Self {
        let breaks = source.match_indices('\n').map(|(offset, _)| offset).collect_vec();
        let line_at = |offset: usize| breaks.partition_point(|&at| at < offset) + 1;
        let (mut outline, mut open, mut trims) = (Self::default(), Vec::new(), [false; 2]);
        let mut pieces = pieces(source).into_iter().peekable();
        while let Some(piece) = pieces.next() {
            match piece {
                Piece::Text(range) => {
                    trims[0] = source[range.end..].starts_with("{{-");
                    outline.add_text(line_at(range.start), &source[range], trims[0]);
                }
                Piece::Action(placed) => {
                    trims[1] =
                        matches!(pieces.peek(), Some(Piece::Text(next)) if source[..next.start].ends_with("-}}"));
                    let Some(line) = placed.first().map(|(_, place)| line_at(place.start)) else { continue };
                    let written = placed.iter().map(|(_, place)| &source[place.clone()]).join(" ");
                    let [before, after] = trims.map(|trims| if trims { "-" } else { "" });
                    outline.words.entry(line).or_default().push_str(&format!("{{{before} {written} {after}}}"));
                    outline.add_action(placed.into_iter().map(|(token, _)| token).collect(), line, &mut open);
                }
            }
        }
        outline.drop_comments();
        outline
    }

    fn add_text(&mut self, first: usize, text: &str, is_trimmed: bool) {
        for (line, part) in (first..).zip(if is_trimmed { text.trim_end() } else { text }.split('\n')) {
            self.words.entry(line).or_default().push_str(part);
            self.literal.extend((!part.trim().is_empty()).then_some(line));
        }
    }

    /// `open` has the actions of each block that has not ended: its opener, and each `else`.
    fn add_action(&mut self, tokens: Vec<Token<'a>>, line: usize, open: &mut Vec<Vec<usize>>) {
        let (index, action) = (self.actions.len(), Action { tokens, lines: line..=line });
        match action.keyword() {
            Some("end") => return open.pop().into_iter().for_each(|block| self.close(&block, line)),
            Some("else") => open.last_mut().into_iter().for_each(|block| block.push(index)),
            Some(_) => open.push(vec![index]),
            None => {}
        }
        self.actions.push(action);
    }

    fn close(&mut self, block: &[usize], line: usize) {
        for &index in block {
            self.actions[index].lines = *self.actions[index].lines.start()..=line;
        }
        let opener = &self.actions[block[0]];
        self.openers.insert(line, *opener.lines.start());
        // This keeps a new block's `end` from being taken for that of the block around it.
        self.words.entry(line).or_default().push_str(&format!("{:?}", opener.tokens));
        if let [Token::Word("define" | "block"), Token::Text(name), ..] = opener.tokens[..] {
            self.helpers.push((name, opener.lines.clone()));
        }
    }

    /// A `---` goes into the line after it, which is the one that it changes the meaning of.
    fn drop_comments(&mut self) {
        let mut carried = "";
        for (line, words) in std::mem::take(&mut self.words) {
            let is_comment = words.trim_start().starts_with('#') && !words.contains("{ ") && !words.contains("{- ");
            if words.trim_end() == "---" {
                self.separators.push(line);
                carried = "---";
            } else if !words.trim().is_empty() && !is_comment {
                self.words.insert(line, format!("{}{}", std::mem::take(&mut carried), words.trim_end()));
            }
        }
        self.literal.retain(|line| self.words.contains_key(line));
    }

    pub fn helper_at(&self, line: usize) -> Option<&(&'a str, RangeInclusive<usize>)> {
        self.helpers.iter().find(|(_, lines)| lines.contains(&line))
    }

    pub fn actions_in(&self, lines: &RangeInclusive<usize>) -> &[Action<'a>] {
        let before = |line: usize| self.actions.partition_point(|action| *action.lines.start() < line);
        &self.actions[before(*lines.start())..before(lines.end().saturating_add(1))]
    }
}

impl<'a> Action<'a> {
    pub fn keyword(&self) -> Option<&'a str> {
        match self.tokens.first()? {
            Token::Word(word @ ("if" | "with" | "range" | "define" | "block" | "else" | "end")) => Some(word),
            _ => None,
        }
    }

    pub fn words(&self) -> impl Iterator<Item = &'a str> {
        self.tokens.iter().filter_map(|token| match token {
            Token::Word(word) | Token::Fields(word) => Some(*word),
            _ => None,
        })
    }

    pub fn texts(&self) -> impl Iterator<Item = &'a str> {
        self.tokens.iter().filter_map(|token| if let Token::Text(text) = token { Some(*text) } else { None })
    }

    /// Whether it steers other lines, where another action prints.
    pub fn is_control(&self) -> bool {
        self.keyword().is_some() || self.tokens.iter().any(|token| matches!(token, Token::Declare | Token::Assign))
    }

    /// Whether it prints a helper's text as it is, so that the scan finds that text's own lines.
    pub fn only_prints_a_helper(&self) -> bool {
        let is_passed_on = |(a, b): (&Token, &Token)| match (a, b) {
            (Token::Pipe, Token::Word(function)) => is_transparent(function),
            _ => true,
        };
        matches!(self.tokens[..], [Token::Word("include" | "template"), Token::Text(_), ..])
            && self.words().filter(|word| matches!(*word, "include" | "template")).count() == 1
            && self.tokens.iter().tuple_windows().all(is_passed_on)
    }

    /// Whether it calls a helper by a name that it works out.
    pub fn has_computed_call(&self) -> bool {
        let is_computed = |pair| matches!(pair, (&Token::Word("include"), name) if !matches!(name, &Token::Text(_)));
        self.tokens.iter().tuple_windows().any(is_computed)
    }
}
