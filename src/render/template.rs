//! Splits a Go template into text and actions, and each action into tokens.

use std::ops::Range;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Token<'a> {
    /// A keyword, function, number, variable or chain of fields, such as `$.Values.x`.
    Word(&'a str),
    /// Fields straight after a closing parenthesis, as in `(f x).a.b`.
    Fields(&'a str),
    /// Without its quotes, and with escapes left in.
    Text(&'a str),
    Open,
    Close,
    Pipe,
    Comma,
    Declare,
    Assign,
}

#[derive(Debug)]
pub enum Piece<'a> {
    Text(Range<usize>),
    /// Each token with its place in the template. A comment has none.
    Action(Vec<(Token<'a>, Range<usize>)>),
}

/// Never fails: Helm reports a malformed template better than we could.
pub fn pieces(source: &str) -> Vec<Piece<'_>> {
    let mut pieces = Vec::new();
    let mut at = 0;
    while let Some(open) = source[at..].find("{{").map(|offset| at + offset) {
        pieces.push(Piece::Text(at..open));
        let (tokens, end) = action(source, open + 2);
        pieces.push(Piece::Action(tokens));
        at = end;
    }
    pieces.push(Piece::Text(at..source.len()));
    pieces
}

/// The tokens from `at` to the closing braces, and where the text after them starts.
fn action(source: &str, mut at: usize) -> (Vec<(Token<'_>, Range<usize>)>, usize) {
    if source[at..].strip_prefix('-').is_some_and(|rest| rest.starts_with(char::is_whitespace)) {
        at += 1;
    }
    let mut tokens: Vec<(Token, Range<usize>)> = Vec::new();
    while let Some(first) = source[at..].chars().next() {
        let rest = &source[at..];
        let (token, length) = match first {
            _ if rest.starts_with("}}") => return (tokens, at + 2),
            _ if rest.starts_with("-}}") => return (tokens, at + 3),
            _ if rest.starts_with("/*") => (None, rest.find("*/").map_or(rest.len(), |end| end + 2)),
            _ if rest.starts_with(":=") => (Some(Token::Declare), 2),
            '(' => (Some(Token::Open), 1),
            ')' => (Some(Token::Close), 1),
            '|' => (Some(Token::Pipe), 1),
            ',' => (Some(Token::Comma), 1),
            '=' => (Some(Token::Assign), 1),
            '"' | '`' | '\'' => {
                let end = closing_quote(rest, first);
                (Some(Token::Text(&rest[1..end])), (end + 1).min(rest.len()))
            }
            _ if first.is_alphanumeric() || "$._-+".contains(first) => {
                // `with.Values.x` is a keyword and then fields.
                let takes_dots = !first.is_alphabetic();
                let continues = |c: char| c.is_alphanumeric() || c == '_' || (c == '.' && takes_dots);
                let word =
                    &rest[..rest.char_indices().skip(1).find(|(_, c)| !continues(*c)).map_or(rest.len(), |(i, _)| i)];
                let follows_close =
                    tokens.last().is_some_and(|(token, place)| *token == Token::Close && place.end == at);
                (Some(if follows_close && first == '.' { Token::Fields(word) } else { Token::Word(word) }), word.len())
            }
            _ => (None, first.len_utf8()),
        };
        tokens.extend(token.map(|token| (token, at..at + length)));
        at += length;
    }
    (tokens, at)
}

fn closing_quote(quoted: &str, quote: char) -> usize {
    let mut characters = quoted.char_indices().skip(1);
    while let Some((index, character)) = characters.next() {
        if character == quote {
            return index;
        }
        if character == '\\' && quote != '`' {
            characters.next();
        }
    }
    quoted.len()
}

#[cfg(test)]
mod tests {
    use super::Token::*;
    use super::*;

    #[test]
    fn braces_in_strings_and_comments_do_not_end_an_action() {
        let actions: Vec<Vec<Token>> = pieces(r#"a{{- /* }} lookup */ -}}b{{ with.Values.x | f "}}\"" (g).y -}}"#)
            .into_iter()
            .filter_map(|piece| match piece {
                Piece::Action(tokens) => Some(tokens.into_iter().map(|(token, _)| token).collect()),
                Piece::Text(_) => None,
            })
            .collect();
        let second = vec![
            Word("with"),
            Word(".Values.x"),
            Pipe,
            Word("f"),
            Text(r#"}}\""#),
            Open,
            Word("g"),
            Close,
            Fields(".y"),
        ];
        assert_eq!(actions, [vec![], second]);
    }
}
