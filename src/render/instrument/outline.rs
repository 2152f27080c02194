//! One template as a list of actions and text, and the edits that turn it into the copy that Helm renders.

use std::ops::Range;

use crate::render::template::{Piece, Token, pieces};

/// Replacements by byte range. None adds or removes a line, so Helm's messages name the right one.
pub type Edits = Vec<(Range<usize>, String)>;

pub fn insert(at: usize, text: impl Into<String>) -> (Range<usize>, String) {
    (at..at, text.into())
}

/// The part of `text` in `within`, with the edits that fall there. Those at one place keep their order.
pub fn edited<'a>(text: &str, within: Range<usize>, edits: impl Iterator<Item = &'a (Range<usize>, String)>) -> String {
    let mut edits: Vec<_> = edits.filter(|(at, _)| within.start <= at.start && at.end <= within.end).collect();
    edits.sort_by_key(|(range, _)| (range.start, range.end));
    let (mut out, mut done) = (String::with_capacity(within.len()), within.start);
    for (range, replacement) in edits {
        // Only a template that Helm will refuse has edits that overlap.
        if range.start >= done {
            out.extend([&text[done..range.start], replacement]);
            done = range.end;
        }
    }
    out + &text[done..within.end]
}

#[derive(Debug)]
pub struct Action<'a> {
    /// With its braces.
    pub place: Range<usize>,
    pub tokens: Vec<(Token<'a>, Range<usize>)>,
    /// An index into [`Outline::helpers`]. A helper's own `define` and `end` belong to it.
    pub helper: Option<usize>,
}

/// A `define` or a `block`.
#[derive(Debug)]
pub struct Helper<'a> {
    pub name: &'a str,
    pub is_block: bool,
    /// Its first and last action.
    pub actions: (usize, usize),
}

#[derive(Debug)]
pub struct Outline<'a> {
    pub text: &'a str,
    pub actions: Vec<Action<'a>>,
    /// The text before each action and after the last, each with the helper that it is in.
    pub literals: Vec<(Range<usize>, Option<usize>)>,
    pub helpers: Vec<Helper<'a>>,
    breaks: Vec<usize>,
}

impl<'a> Outline<'a> {
    pub fn of(text: &'a str) -> Self {
        let breaks = text.match_indices('\n').map(|(offset, _)| offset).collect();
        let mut outline = Self { text, actions: Vec::new(), literals: Vec::new(), helpers: Vec::new(), breaks };
        // For each open block, the helper that its body is in.
        let mut blocks: Vec<Option<usize>> = Vec::new();
        for piece in pieces(text) {
            let current = blocks.last().copied().flatten();
            match piece {
                Piece::Text(range) => {
                    outline.actions.last_mut().into_iter().for_each(|action| action.place.end = range.start);
                    outline.literals.push((range, current));
                }
                Piece::Action(tokens) => {
                    let start = outline.literals.last().map_or(0, |(range, _)| range.end);
                    let mut action = Action { place: start..start, tokens, helper: current };
                    let index = outline.actions.len();
                    match action.keyword() {
                        Some(keyword @ ("define" | "block")) => {
                            let name = action.text_at(1).unwrap_or_default();
                            action.helper = Some(outline.helpers.len());
                            outline.helpers.push(Helper {
                                name,
                                is_block: keyword == "block",
                                actions: (index, index),
                            });
                            blocks.push(action.helper);
                        }
                        Some("if" | "with" | "range") => blocks.push(current),
                        Some("end") => drop(blocks.pop()),
                        _ => {}
                    }
                    current.into_iter().for_each(|helper| outline.helpers[helper].actions.1 = index);
                    outline.actions.push(action);
                }
            }
        }
        outline
    }

    /// Counted from 1.
    pub fn line(&self, offset: usize) -> usize {
        self.breaks.partition_point(|&at| at < offset) + 1
    }

    pub fn place_of(&self, helper: &Helper) -> Range<usize> {
        self.actions[helper.actions.0].place.start..self.actions[helper.actions.1].place.end
    }
}

impl<'a> Action<'a> {
    pub fn keyword(&self) -> Option<&'a str> {
        self.word_at(0).filter(|word| matches!(*word, "if" | "else" | "with" | "range" | "define" | "block" | "end"))
    }

    pub fn word_at(&self, index: usize) -> Option<&'a str> {
        if let (Token::Word(word), _) = self.tokens.get(index)? { Some(word) } else { None }
    }

    pub fn text_at(&self, index: usize) -> Option<&'a str> {
        if let (Token::Text(text), _) = self.tokens.get(index)? { Some(text) } else { None }
    }

    /// Each call of one of `functions`: the index of its name, and that of its last token.
    pub fn calls(&self, functions: &[&str]) -> Vec<(usize, usize)> {
        let mut calls: Vec<(usize, usize)> = Vec::new();
        // The calls that have not ended yet, each with its depth in parentheses.
        let (mut open, mut depth): (Vec<(usize, isize)>, isize) = (Vec::new(), 0);
        for (index, (token, _)) in self.tokens.iter().enumerate() {
            let ends_calls = matches!(token, Token::Close | Token::Pipe);
            while let Some((call, _)) = open.pop_if(|(_, at)| ends_calls && *at == depth) {
                calls[call].1 = index - 1;
            }
            depth += isize::from(*token == Token::Open) - isize::from(*token == Token::Close);
            if matches!(token, Token::Word(word) if functions.contains(word)) {
                open.push((calls.len(), depth));
                calls.push((index, self.tokens.len() - 1));
            }
        }
        calls
    }
}
