//! Cuts a stream into JSON objects, one at a time, however an export has arranged them.
//!
//! They may be one to a line, behind a timestamp or a node's name, indented, in an array, or in the list of a batch.

use std::io::{self, BufRead};

use crate::limits;

/// The keys under which a batch lists its entries: CloudWatch's three, then Azure's, Google's and an EventList's.
const LIST_KEYS: [&str; 6] = ["events", "logEvents", "results", "records", "entries", "items"];

#[derive(Debug, PartialEq, Eq)]
pub enum Record<'a> {
    Object(&'a [u8]),
    /// An object that is cut off or too long, or a line with none.
    Malformed,
}

pub struct Records<R> {
    source: R,
    scanner: Scanner,
}

impl<R: BufRead> Records<R> {
    pub fn new(source: R) -> Self {
        Self { source, scanner: Scanner { line: 1, at_line_start: true, ..Scanner::default() } }
    }

    /// The next record, with the line on which it starts.
    pub fn read(&mut self) -> io::Result<Option<(usize, Record<'_>)>> {
        let found = loop {
            let chunk = self.source.fill_buf()?;
            if chunk.is_empty() {
                break self.scanner.end();
            }
            let (used, found) = self.scanner.scan(chunk);
            self.source.consume(used);
            if found.is_some() {
                break found;
            }
        };
        Ok(found.map(|found| match found {
            Found::Object => (self.scanner.first_line, Record::Object(&self.scanner.object)),
            Found::Malformed => (self.scanner.first_line, Record::Malformed),
        }))
    }
}

enum Found {
    Object,
    Malformed,
}

#[derive(Default)]
struct Scanner {
    object: Vec<u8>,
    /// The braces that are open. At 0 the scanner is between objects.
    depth: usize,
    in_string: bool,
    after_backslash: bool,
    line: usize,
    first_line: usize,
    at_line_start: bool,
    line_has_text: bool,
    line_has_object: bool,
    /// What follows the list of a batch, such as a page token, is not malformed.
    has_batches: bool,
}

impl Scanner {
    /// Reads until something is found, and returns how many bytes that took.
    fn scan(&mut self, chunk: &[u8]) -> (usize, Option<Found>) {
        for (index, &byte) in chunk.iter().enumerate() {
            // The inner lines of an indented object never start in the first column, so this one is cut off.
            if self.at_line_start && self.depth > 0 && !matches!(byte, b' ' | b'\t' | b'\r' | b'\n' | b'}') {
                return (index, Some(self.abandon()));
            }
            self.at_line_start = byte == b'\n';
            let found = match self.depth {
                _ if byte == b'\n' => self.end_line(),
                0 => self.between_objects(byte),
                _ => self.in_object(byte),
            };
            if found.is_some() {
                return (index + 1, found);
            }
        }
        (chunk.len(), None)
    }

    fn between_objects(&mut self, byte: u8) -> Option<Found> {
        if byte == b'{' {
            self.object.clear();
            self.object.push(byte);
            (self.depth, self.first_line, self.line_has_object) = (1, self.line, true);
        }
        self.line_has_text |= !byte.is_ascii_whitespace() && !b"[],".contains(&byte);
        None
    }

    fn in_object(&mut self, byte: u8) -> Option<Found> {
        if self.object.len() < limits::LOG_LINE_BYTES {
            self.object.push(byte);
        }
        match byte {
            _ if self.after_backslash => self.after_backslash = false,
            b'\\' if self.in_string => self.after_backslash = true,
            b'"' => self.in_string = !self.in_string,
            _ if self.in_string => {}
            b'{' => self.depth += 1,
            b'}' => self.depth -= 1,
            b'[' if self.depth == 1 && self.opens_list() => {
                (self.depth, self.has_batches) = (0, true);
                return None;
            }
            _ => {}
        }
        match self.depth {
            0 if self.object.len() < limits::LOG_LINE_BYTES => Some(Found::Object),
            0 => Some(Found::Malformed),
            _ => None,
        }
    }

    /// Whether the object so far ends in `"records": [`, or the like.
    fn opens_list(&self) -> bool {
        let mut backwards = self.object.iter().rev().take(64).filter(|byte| !byte.is_ascii_whitespace());
        let is_key_end = backwards.by_ref().take(3).eq(b"[:\"");
        let key = backwards.take_while(|byte| **byte != b'"');
        is_key_end && LIST_KEYS.iter().any(|known| key.clone().eq(known.as_bytes().iter().rev()))
    }

    fn end_line(&mut self) -> Option<Found> {
        let is_stray = self.line_has_text && !self.line_has_object && !self.has_batches;
        if is_stray {
            self.first_line = self.line;
        }
        let found = (is_stray || self.in_string).then(|| self.abandon());
        (self.line, self.line_has_text, self.line_has_object) = (self.line + 1, false, self.depth > 0);
        found
    }

    fn end(&mut self) -> Option<Found> {
        if self.depth > 0 { Some(self.abandon()) } else { self.end_line() }
    }

    fn abandon(&mut self) -> Found {
        (self.depth, self.in_string, self.after_backslash, self.line_has_object) = (0, false, false, false);
        self.line_has_text = false;
        Found::Malformed
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Each record as `LINE:TEXT`, with `!` for a malformed one. The tiny buffer splits every token.
    fn cut(text: &str) -> Vec<String> {
        let (mut records, mut all) = (Records::new(io::BufReader::with_capacity(3, text.as_bytes())), Vec::new());
        while let Some((line, record)) = records.read().unwrap() {
            all.push(match record {
                Record::Object(bytes) => format!("{line}:{}", String::from_utf8_lossy(bytes).replace([' ', '\r'], "")),
                Record::Malformed => format!("{line}:!"),
            });
        }
        all
    }

    #[test]
    fn objects_are_found_in_any_arrangement() {
        assert_eq!(cut("node-0 {\"a\":\"}\\\"\"}\n\n{}{}"), [r#"1:{"a":"}\""}"#, "3:{}", "3:{}"]);
        assert_eq!(cut("[\r\n {\r\n  \"a\": {}\r\n },\r\n{}\r\n]\r\n"), [r#"2:{"a":{}}"#, "5:{}"]);
        assert_eq!(cut("{\n \"events\" : [\n {\"a\":[]},\n{}\n ],\n \"next\": \"x\"\n}"), [r#"3:{"a":[]}"#, "4:{}"]);
        assert_eq!(cut(r#"{"a":{"items":[{}]},"myitems":[]}"#).len(), 1);
    }

    #[test]
    fn a_line_that_is_cut_off_does_not_take_the_next_one_along() {
        assert_eq!(cut("{\"a\": \"b\n{}\n{\"a\":\n{}\ntext\n{\"a"), ["1:!", "2:{}", "3:!", "4:{}", "5:!", "6:!"]);
    }

    #[test]
    fn an_object_past_the_limit_is_malformed() {
        let text = format!("{{\"a\":\"{}\"}}\n{{}}", "x".repeat(limits::LOG_LINE_BYTES));
        assert_eq!(cut(&text), ["1:!", "2:{}"]);
    }
}
