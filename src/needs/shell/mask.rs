//! Hides from the grammar what it is known to misread, keeping every byte in its place.
//!
//! The grammar then only finds the structure, and the words are read from the real text.

use std::collections::HashMap;
use std::ops::Range;
use std::sync::LazyLock;

use regex::Regex;

/// Plain parameters, which can split a word in two; and a lone `-` before a redirection, which gets lost.
static MISREAD: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r#"(\$)[A-Za-z_]|(\$\{[^{}'"`$\\\n]+\})|\s(-)[ \t]+(?:<|\d>)"#).expect("valid pattern")
});
static OPENER: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r#"<<<|<<(-?)[ \t]*('[^'\n]+'|"[^"\n]+"|\\?[\w.@-]+)"#).expect("valid pattern"));

/// Here-documents that never end, each of which costs a search of the whole script.
const MOST_UNENDED: usize = 20;

pub struct HereDocument {
    pub body: Range<usize>,
    /// The delimiter is quoted, so nothing is expanded.
    pub is_literal: bool,
    pub strips_tabs: bool,
}

/// The masked text, and each here-document by the place of its `<<`, which now reads as a plain `<`.
pub fn mask(text: &str) -> (Vec<u8>, HashMap<usize, HereDocument>) {
    let mut masked = text.as_bytes().to_vec();
    for found in MISREAD.captures_iter(text) {
        found.iter().skip(1).flatten().for_each(|part| masked[part.range()].fill(b'x'));
    }
    let mut documents = HashMap::new();
    let (mut start, mut unended) = (0, 0);
    while start < text.len() && unended < MOST_UNENDED {
        let line = logical_line(&text[start..]);
        let mut next = start + line.len();
        for found in OPENER.captures_iter(line).take(MOST_UNENDED) {
            let (opener, Some(word)) = (found.get_match(), found.get(2)) else { continue };
            let (delimiter, strips_tabs) = (word.as_str().trim_matches(['\'', '"', '\\']), !found[1].is_empty());
            if is_text(&line[..opener.start()]) {
                continue;
            }
            let Some(closer) = find_closer(text, next, delimiter, strips_tabs) else {
                unended += 1;
                continue;
            };
            masked[start + opener.start() + 1..start + opener.end()].fill(b'x');
            masked[next..closer.end].iter_mut().filter(|byte| **byte != b'\n').for_each(|byte| *byte = b' ');
            let is_literal = delimiter.len() < word.len();
            documents
                .insert(start + opener.start(), HereDocument { body: next..closer.start, is_literal, strips_tabs });
            next = closer.end + usize::from(text[closer.end..].starts_with('\n'));
        }
        start = next;
    }
    (masked, documents)
}

/// The first line with its continuations and its line break.
fn logical_line(text: &str) -> &str {
    let end = text.match_indices('\n').find(|(at, _)| !text[..*at].ends_with('\\'));
    end.map_or(text, |(at, _)| &text[..=at])
}

/// Whether what follows this start of a line is in a comment, in quotes or in arithmetic.
fn is_text(before: &str) -> bool {
    let command = before.rsplit("$(").next().unwrap_or(before);
    let open_quote = command.chars().fold(None, |open, c| match (open, c) {
        (None, '\'' | '"') => Some(c),
        (Some(quote), _) if quote == c => None,
        _ => open,
    });
    let is_in_arithmetic = before.matches("((").count() > before.matches("))").count();
    before.trim_start().starts_with('#') || is_in_arithmetic || (open_quote.is_some() && !command.contains(')'))
}

/// The line that ends a here-document, up to the end of its delimiter.
fn find_closer(text: &str, mut start: usize, delimiter: &str, strips_tabs: bool) -> Option<Range<usize>> {
    for line in text[start..].split_inclusive('\n') {
        let rest = if strips_tabs { line.trim_start_matches('\t') } else { line }.strip_prefix(delimiter);
        if let Some(rest) = rest.filter(|rest| rest.starts_with(['\n', ')'])) {
            return Some(start..start + line.len() - rest.len());
        }
        start += line.len();
    }
    None
}
