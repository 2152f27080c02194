//! Shell patterns: `*`, `?` and `[a-z]`, with a backslash before a literal character.

use regex::Regex;

use crate::needs::Word;

pub fn escape(text: &str) -> String {
    text.chars().flat_map(|c| "*?[\\".contains(c).then_some('\\').into_iter().chain([c])).collect()
}

pub fn matches(pattern: &str, text: &str) -> bool {
    if pattern.contains(['?', '[', '\\']) {
        return compile("^", pattern, true, "$").is_some_and(|regex| regex.is_match(text));
    }
    crate::text::matches(pattern, text)
}

/// Whether the pattern matches, if that can be told.
pub fn decide(pattern: &str, text: &str) -> Option<bool> {
    if pattern == "*" {
        return Some(true);
    }
    let is_plain = !pattern.contains([Word::UNKNOWN, '(']) && !text.contains(Word::UNKNOWN);
    is_plain.then(|| matches(pattern, text))
}

/// `${text OPERATOR pattern / replacement}` for the operators that trim and replace.
pub fn edit(text: &str, operator: &str, pattern: &str, replacement: &str) -> Option<String> {
    if pattern.contains(Word::UNKNOWN) {
        return None;
    }
    let (before, greedy, after) = match operator {
        "#" => ("^()", false, ""),
        "##" | "/#" => ("^()", true, ""),
        "%" => ("^(.*)", true, "$"),
        "%%" | "/%" => ("^(.*?)", true, "$"),
        _ => ("()", true, ""),
    };
    let regex = compile(before, pattern, greedy, after)?;
    // An unknown part may hide a match, so only a match in the known text is of use.
    if text.contains(Word::UNKNOWN) && !regex.is_match(text) {
        return None;
    }
    let count = if operator == "//" && !pattern.is_empty() { 0 } else { 1 };
    Some(regex.replacen(text, count, format!("${{1}}{}", replacement.replace('$', "$$"))).into_owned())
}

fn compile(before: &str, pattern: &str, greedy: bool, after: &str) -> Option<Regex> {
    let mut regex = format!("(?s){before}");
    let mut rest = pattern;
    while let Some(c) = rest.chars().next() {
        rest = &rest[c.len_utf8()..];
        match (c, class_end(rest).filter(|_| c == '[')) {
            ('*', _) => regex.push_str(if greedy { ".*" } else { ".*?" }),
            ('?', _) => regex.push('.'),
            (_, Some(end)) => {
                let class = &rest[..end];
                regex += &class.strip_prefix('!').map_or(format!("[{class}]"), |class| format!("[^{class}]"));
                rest = &rest[end + 1..];
            }
            ('\\', _) => {
                let length = rest.chars().next().map_or(0, char::len_utf8);
                regex += &regex::escape(&rest[..length]);
                rest = &rest[length..];
            }
            _ => regex += &regex::escape(c.encode_utf8(&mut [0; 4])),
        }
    }
    Regex::new(&(regex + after)).ok()
}

/// The `]` that closes a bracket expression, past any `[:digit:]` inside it.
fn class_end(rest: &str) -> Option<usize> {
    let ends = rest.bytes().take(64).enumerate().filter(|(_, byte)| *byte == b']').map(|(at, _)| at);
    ends.into_iter().find(|&at| at > 0 && !(rest[..at].ends_with(':') && rest[..at].contains("[:")))
}
