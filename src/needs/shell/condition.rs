//! Decides `test`, `[` and `[[` where the values are known.

use super::state::{Status, known};
use super::syntax::Parts;
use super::{Shell, pattern};

impl Shell<'_> {
    pub(super) fn test(&mut self, words: &[Parts], extended: bool) -> Status {
        let mut arguments: Vec<String> = Vec::new();
        let was_testing = std::mem::replace(&mut self.is_testing, true);
        for word in words {
            let is_pattern = extended && arguments.last().is_some_and(|last| matches!(&**last, "=" | "==" | "!="));
            arguments.push(if is_pattern { self.pattern(word) } else { self.text(word) });
        }
        self.is_testing = was_testing;
        self.spend(50 * arguments.len()).then(|| self.decide(&arguments, extended))?
    }

    pub(super) fn decide(&self, arguments: &[String], extended: bool) -> Status {
        let arguments: Vec<&str> = arguments.iter().map(String::as_str).collect();
        if arguments.iter().any(|argument| argument.starts_with('(')) {
            return None;
        }
        let alternatives = arguments.split(|argument| matches!(*argument, "||" | "-o")).map(|alternative| {
            let terms = alternative.split(|argument| matches!(*argument, "&&" | "-a"));
            all(terms.map(|term| self.term(term, extended)))
        });
        any(alternatives)
    }

    fn term(&self, term: &[&str], extended: bool) -> Status {
        match *term {
            [left, operator @ ("=" | "==" | "!="), right] => {
                let equal = if extended { pattern::decide(right, left)? } else { known(left)? == known(right)? };
                Some(equal == (operator != "!="))
            }
            ["!", ref rest @ ..] if rest.first() != Some(&"!") => self.term(rest, extended).map(|holds| !holds),
            [text] | ["-n", text] => Some(!known(text)?.is_empty()),
            ["-z", text] => Some(known(text)?.is_empty()),
            // The image may have a file that we do not know of, so only presence can be told.
            ["-e" | "-f" | "-r", path] => self.source_of(path).map(|_| true),
            [left, operator, right] => {
                let order = left.trim().parse::<i64>().ok()?.cmp(&right.trim().parse().ok()?);
                match operator {
                    "-eq" => Some(order.is_eq()),
                    "-ne" => Some(order.is_ne()),
                    "-lt" => Some(order.is_lt()),
                    "-le" => Some(order.is_le()),
                    "-gt" => Some(order.is_gt()),
                    "-ge" => Some(order.is_ge()),
                    _ => None,
                }
            }
            _ => None,
        }
    }
}

pub fn any(statuses: impl Iterator<Item = Status>) -> Status {
    all(statuses.map(|status| status.map(|holds| !holds))).map(|holds| !holds)
}

fn all(statuses: impl Iterator<Item = Status>) -> Status {
    let statuses: Vec<_> = statuses.collect();
    if statuses.contains(&Some(false)) { Some(false) } else { (!statuses.contains(&None)).then_some(true) }
}
