//! Reads the quotes and expansions inside words, where the grammar's tree is too irregular to rely on.

use std::ops::Range;
use std::sync::LazyLock;

use regex::Regex;

use super::parse::{Reader, parse};
use super::syntax::{Parameter, Part, Parts, Piece, Statement};
use crate::limits;

const OPERATORS: [&str; 21] = [
    ":-", ":=", ":+", ":?", "-", "=", "+", "?", "##", "#", "%%", "%", "//", "/#", "/%", "/", "^^", ",,", "^", ",", ":",
];

static NAME: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"^([A-Za-z_][A-Za-z0-9_]*|[0-9@*#?$!-])").expect("valid pattern"));
static BRACED_NAME: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"^([#!])?([A-Za-z0-9_]+|[@*#?$!-])(?:\[([^\]]{0,99})\])?").expect("valid pattern"));
static ASSIGNED: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"(\w+)\s*(?:[-+*/%]?=[^=]|\+\+|--)|(?:\+\+|--)(\w+)").expect("valid pattern"));

#[derive(Clone, Copy, PartialEq)]
pub enum Mode {
    Bare,
    DoubleQuoted,
    /// A here-document, in which quotes are text.
    Document,
    Literal,
}

impl Reader<'_> {
    pub fn words(&mut self, mut range: Range<usize>) -> Vec<Parts> {
        let mut words = Vec::new();
        while let Some(rest) = self.text.get(range.clone()).filter(|rest| !rest.is_empty()) {
            if rest.starts_with([' ', '\t', '\n']) || rest.starts_with("\\\n") {
                range.start += 1;
            } else {
                words.push(self.until(&mut range, Mode::Bare, &[' ', '\t', '\n']));
            }
        }
        words
    }

    pub fn word(&mut self, mut range: Range<usize>, mode: Mode) -> Parts {
        self.until(&mut range, mode, &[])
    }

    pub fn arithmetic(&mut self, range: Range<usize>) -> Parts {
        let names = ASSIGNED.captures_iter(self.rest(&range)).filter_map(|found| found.get(1).or(found.get(2)));
        let names = names.map(|name| name.as_str().to_owned()).collect();
        vec![Piece { part: Part::Arithmetic(self.word(range, Mode::Document), names), quoted: true }]
    }

    /// Reads up to the first of `stops` that is outside quotes and expansions, and leaves `range` there.
    fn until(&mut self, range: &mut Range<usize>, mode: Mode, stops: &[char]) -> Parts {
        let mut parts = Parts::new();
        if self.depth >= limits::SCRIPT_DEPTH {
            range.start = range.end;
            return vec![Piece { part: Part::Output(Statement::Unreadable(self.row)), quoted: true }];
        }
        self.depth += 1;
        let (text, quoted) = (self.text, mode != Mode::Bare);
        while let Some(rest) = text.get(range.clone()) {
            let Some(c) = rest.chars().next().filter(|c| !stops.contains(c)) else { break };
            let start = range.start;
            range.start += c.len_utf8();
            let next = rest[c.len_utf8()..].chars().next();
            match (c, next) {
                _ if mode == Mode::Literal => push_text(&mut parts, &rest[..c.len_utf8()], true),
                ('\\', Some('\n')) => range.start += 1,
                ('\\', Some(next)) if !quoted || "$`\\".contains(next) || (next == '"' && mode != Mode::Document) => {
                    range.start += next.len_utf8();
                    push_text(&mut parts, &text[start + 1..range.start], true);
                }
                ('\'', _) if !quoted => push_text(&mut parts, self.through(range, '\''), true),
                ('$', Some('\'')) if !quoted => {
                    range.start += 1;
                    push_text(&mut parts, &unescape(self.through(range, '\'')), true);
                }
                ('"', _) if mode != Mode::Document => {
                    let inside = self.until(range, Mode::DoubleQuoted, &['"']);
                    range.start += 1;
                    if inside.is_empty() {
                        push_text(&mut parts, "", true);
                    }
                    parts.extend(inside);
                }
                ('$' | '`' | '<' | '>', _) => match self.expansion(start, range, mode) {
                    Some(part) => parts.push(Piece { part, quoted }),
                    None => push_text(&mut parts, &rest[..1], quoted),
                },
                _ => push_text(&mut parts, &rest[..c.len_utf8()], quoted),
            }
        }
        self.depth -= 1;
        parts
    }

    /// The expansion that opens at `start`, whose first character `range` has passed.
    fn expansion(&mut self, start: usize, range: &mut Range<usize>, mode: Mode) -> Option<Part> {
        let rest = self.text.get(start..range.end)?;
        if rest.starts_with("$((") {
            let inside = self.parenthesised(range);
            return self.arithmetic(inside).pop().map(|piece| piece.part);
        }
        if let Some(&node) = self.substitutions.get(&start) {
            range.start = node.end_byte().max(range.start);
            let statement = self.block(node);
            return Some(if rest.starts_with(['<', '>']) {
                Part::OutputFile(statement)
            } else {
                Part::Output(statement)
            });
        }
        // The grammar misses some substitutions in here-documents and patterns.
        if rest.starts_with("$(") || rest.starts_with('`') {
            let inside =
                if rest.starts_with('`') { self.through(range, '`') } else { &self.text[self.parenthesised(range)] };
            let row = self.row + self.text[..start].matches('\n').count();
            return Some(Part::Output(parse(inside, row, self.depth)));
        }
        if rest.starts_with("${") {
            range.start += 1;
            return Some(self.braced(range, mode));
        }
        let name = NAME.find(rest.strip_prefix('$')?)?.as_str();
        range.start += name.len();
        Some(Part::Parameter(Parameter { name: name.to_owned(), ..Parameter::default() }))
    }

    fn braced(&mut self, range: &mut Range<usize>, mode: Mode) -> Part {
        let head = BRACED_NAME.captures(self.rest(range));
        let mut parameter = Parameter::default();
        if let Some(head) = &head {
            parameter.prefix = head.get(1).and_then(|prefix| prefix.as_str().chars().next());
            parameter.name = head[2].to_owned();
            parameter.index = head.get(3).map(|index| index.as_str().to_owned());
        }
        range.start += head.map_or(0, |head| head[0].len());
        parameter.operator =
            OPERATORS.into_iter().find(|operator| self.rest(range).starts_with(operator)).unwrap_or("");
        range.start += parameter.operator.len();
        let is_default = parameter.operator.ends_with(['-', '=', '+']);
        let mode = if is_default && mode != Mode::Bare { Mode::DoubleQuoted } else { Mode::Bare };
        parameter.operand = self.until(range, mode, &['}']);
        range.start += 1;
        let is_understood =
            !parameter.name.is_empty() && (!parameter.operator.is_empty() || parameter.operand.is_empty());
        if is_understood { Part::Parameter(parameter) } else { Part::Unknown }
    }

    /// What lies between the `(` at the start of `range` and its partner, which `range` then passes.
    fn parenthesised(&self, range: &mut Range<usize>) -> Range<usize> {
        let mut open = 0;
        let closes = |byte| {
            open += i32::from(byte == b'(') - i32::from(byte == b')');
            open == 0
        };
        let end = self.rest(range).bytes().position(closes).map_or(range.end, |at| range.start + at);
        std::mem::replace(&mut range.start, end + 1) + 1..end
    }
}

impl<'a> Reader<'a> {
    fn rest(&self, range: &Range<usize>) -> &'a str {
        self.text.get(range.clone()).unwrap_or_default()
    }

    /// The text before the next `end`, which `range` then passes.
    fn through(&self, range: &mut Range<usize>, end: char) -> &'a str {
        let inside = self.rest(range).split(end).next().unwrap_or_default();
        range.start += inside.len() + 1;
        inside
    }
}

fn push_text(parts: &mut Parts, more: &str, quoted: bool) {
    match parts.last_mut() {
        Some(Piece { part: Part::Text(text), quoted: was_quoted }) if *was_quoted == quoted => text.push_str(more),
        _ => parts.push(Piece { part: Part::Text(more.to_owned()), quoted }),
    }
}

/// The escapes of `$'...'`, `printf` and `echo -e` that shape a manifest or a list.
pub fn unescape(text: &str) -> String {
    let plain = text.split("\\\\").map(|part| part.replace("\\n", "\n").replace("\\t", "\t").replace("\\\"", "\""));
    plain.collect::<Vec<_>>().join("\\")
}
