//! Bounds on YAML that the parser does not keep itself.

use std::sync::atomic::{AtomicUsize, Ordering};

use serde_json::Value;

use super::YamlError;
use crate::limits;

/// Text of this length takes the memory of about one node.
const BYTES_PER_NODE: usize = 100;
/// What a document takes beside its value.
const NODES_PER_DOCUMENT: usize = 8;

/// Counts the nodes of all documents that are kept together.
#[derive(Debug, Default)]
pub struct Allowance(AtomicUsize);

impl Allowance {
    pub fn spend(&self, document: &Value) -> Result<(), YamlError> {
        let cost = NODES_PER_DOCUMENT + nodes(document);
        if self.0.fetch_add(cost, Ordering::Relaxed) + cost > limits::INPUT_NODES {
            return Err(YamlError::limit(format!("the documents hold more than {} nodes", limits::INPUT_NODES)));
        }
        Ok(())
    }
}

fn nodes(value: &Value) -> usize {
    1 + match value {
        Value::String(text) => text.len() / BYTES_PER_NODE,
        Value::Array(items) => items.iter().map(nodes).sum(),
        Value::Object(map) => map.iter().map(|(key, item)| 1 + key.len() / BYTES_PER_NODE + nodes(item)).sum(),
        _ => 0,
    }
}

/// The parser holds every event of a document before we see the first, so this counts what can start a node.
pub fn check_length(document: &str) -> Result<(), YamlError> {
    let starts = |pair: &[u8]| match pair {
        [b':' | b'?', _] | [b',' | b'{', _] => 2,
        [b'[', _] => 1,
        [b'-', next] => usize::from(!next.is_ascii_graphic()),
        _ => 0,
    };
    if document.as_bytes().windows(2).map(starts).sum::<usize>() > 2 * limits::YAML_NODES {
        return Err(YamlError::limit(format!("the document holds more than {} nodes", limits::YAML_NODES)));
    }
    Ok(())
}

/// Where a scanner stands inside `[...]` or `{...}`.
#[derive(Clone, Copy)]
enum Place {
    BetweenTokens,
    Plain,
    Anchor,
    Tag,
    Comment,
    SingleQuoted,
    DoubleQuoted,
    Escape,
    AfterQuote,
}

use Place::*;

const PLACES: [Place; 9] = [BetweenTokens, Plain, Anchor, Tag, Comment, SingleQuoted, DoubleQuoted, Escape, AfterQuote];

/// The parser's time is quadratic in the brackets that are open, and it refuses deep nesting only at the end.
/// Any bracket may open a collection or be mere text, so this follows every reading and keeps the deepest.
pub fn check_brackets(document: &str) -> Result<(), YamlError> {
    if document.matches(['[', '{']).count() <= limits::YAML_OPEN_BRACKETS {
        return Ok(());
    }
    let (mut depths, mut previous) = ([0_usize; PLACES.len()], ' ');
    for character in document.chars() {
        let mut next = [0; PLACES.len()];
        next[BetweenTokens as usize] = usize::from(matches!(character, '[' | '{'));
        for (place, depth) in PLACES.into_iter().zip(depths).filter(|(_, depth)| *depth > 0) {
            let (place, change) = step(place, previous, character);
            next[place as usize] = next[place as usize].max(depth.saturating_add_signed(change));
        }
        if next[BetweenTokens as usize] > limits::YAML_OPEN_BRACKETS {
            let most = limits::YAML_OPEN_BRACKETS;
            return Err(YamlError::limit(format!("more than {most} brackets are open at once")));
        }
        (depths, previous) = (next, character);
    }
    Ok(())
}

/// The place after one more character, and the change in depth.
fn step(place: Place, previous: char, character: char) -> (Place, isize) {
    let is_break = |c| matches!(c, '\n' | '\r' | '\u{85}' | '\u{2028}' | '\u{2029}');
    let is_blank = |c| c == ' ' || c == '\t' || is_break(c);
    let next = match (place, character) {
        (SingleQuoted, '\'') | (DoubleQuoted, '"') => AfterQuote,
        (AfterQuote, c) if is_blank(c) => AfterQuote,
        // A syntax error, which ends this reading.
        (AfterQuote, c) if !",:]}#'\u{feff}".contains(c) => return (AfterQuote, isize::MIN),
        (DoubleQuoted, '\\') => Escape,
        (Escape, _) => DoubleQuoted,
        (Comment, c) if is_break(c) => BetweenTokens,
        (SingleQuoted | DoubleQuoted | Comment, _) => place,
        (Tag, '>') if previous != '!' => BetweenTokens,
        (_, '[' | '{') => return (if matches!(place, Tag) { Tag } else { BetweenTokens }, 1),
        (Tag, c) if !is_blank(c) => Tag,
        (_, ']' | '}') => return (BetweenTokens, -1),
        (_, ',') => BetweenTokens,
        (Plain, c) if previous == ':' && is_blank(c) => BetweenTokens,
        (Plain, '#') if is_blank(previous) => Comment,
        (Plain, _) => Plain,
        (Anchor, c) if c.is_ascii_alphanumeric() || c == '-' || c == '_' => Anchor,
        (_, '&' | '*') => Anchor,
        (_, '!') => Tag,
        (_, '#') => Comment,
        (_, '\'') => SingleQuoted,
        (_, '"') => DoubleQuoted,
        (_, c) if is_blank(c) || ":?\u{feff}".contains(c) => BetweenTokens,
        _ => Plain,
    };
    (next, 0)
}
