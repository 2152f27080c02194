//! Untrusted text in GitHub's Markdown. Whatever could be markup, a link or a mention goes into a code span.

use std::sync::LazyLock;

use itertools::Itertools;
use regex::Regex;

use crate::text;

/// A longer word is a name, and goes into a code span so that it can be made to break.
const LONGEST_WORD: usize = 40;

static PLAIN_WORD: LazyLock<Regex> = LazyLock::new(|| text::pattern(r#"^[("]?[\p{L}\p{N}]+(['-][\p{L}\p{N}]+)*$"#));
/// Plain words that GitHub links: an issue, or a commit.
static REFERENCE: LazyLock<Regex> = LazyLock::new(|| text::pattern(r"(?i)\bgh-\d|\b[0-9a-f]{7,40}\b"));

/// One code span that is safe in a table's cell too.
pub fn code(raw: &str) -> String {
    let content = text::one_line(raw).replace('`', "'").replace("\\|", "\\ |").replace('|', "\\|");
    if content.trim().is_empty() { String::new() } else { format!("`{content}`") }
}

/// Sentences on one line. Their own code spans stay code.
pub fn prose(sentences: &str) -> String {
    let word = |word: &str| {
        let body = word.trim_end_matches(['.', ',', ';', ':', ')', '"', '?']);
        let is_plain = PLAIN_WORD.is_match(body) && !REFERENCE.is_match(body) && body.len() <= LONGEST_WORD;
        let (opening, inner) = body.split_at(body.len() - body.trim_start_matches(['(', '"']).len());
        if is_plain || inner.is_empty() {
            word.to_owned()
        } else {
            format!("{opening}{}{}", code(inner), &word[body.len()..])
        }
    };
    let flat = text::one_line(&sentences.split_whitespace().join(" "));
    let mut parts = flat
        .split('`')
        .enumerate()
        .map(|(index, part)| if index % 2 == 1 { code(part) } else { part.split(' ').map(word).join(" ") });
    // Two spans that touch would read as one longer fence.
    parts.join("").replace("``", "")
}

/// Lets each long code span of this Markdown break between the parts of a name. A table would else grow to fit it.
pub fn breakable(markdown: &str, most: usize) -> String {
    let options = textwrap::Options::new(most).wrap_algorithm(textwrap::WrapAlgorithm::FirstFit);
    let options = options.word_separator(textwrap::WordSeparator::Custom(|span| {
        Box::new(span.split_inclusive(['.', '/', '=', '-', ',']).map(textwrap::core::Word::from))
    }));
    let span = |span: &str| {
        let is_long = span.split(' ').any(|word| word.chars().count() > most);
        // A break must not part a pipe from the backslash that keeps it in its cell.
        let parts = textwrap::wrap(&span.replace("\\|", "¦"), &options)
            .iter()
            .map(|part| part.replace('¦', "\\|"))
            .collect_vec();
        if is_long { parts.join("`<wbr>`") } else { span.to_owned() }
    };
    markdown
        .split('`')
        .enumerate()
        .map(|(index, part)| if index % 2 == 1 { span(part) } else { part.to_owned() })
        .join("`")
}

/// A fenced block whose fence is longer than any run of backticks inside.
pub fn block(language: &str, content: &str) -> String {
    let longest = content.split(|c| c != '`').map(str::len).max().unwrap_or(0);
    let fence = "`".repeat(longest.max(2) + 1);
    format!("{fence}{language}\n{}\n{fence}\n", text::printable(content.trim_end()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn markup_and_mentions_become_code() {
        assert_eq!(prose("Role (a|b) pings @team, see #1."), "Role (`a\\|b`) pings `@team`, see `#1`.");
        assert_eq!(prose("<img src=x>\n[a](https://e.io) www.e.io"), "`<img` `src=x>` `[a](https://e.io`) `www.e.io`");
    }

    #[test]
    fn a_long_span_breaks_between_its_parts_and_stays_code() {
        assert_eq!(breakable("if `aaa.bbb.ccc=1` or `a.b`", 8), "if `aaa.bbb.`<wbr>`ccc=1` or `a.b`");
        assert_eq!(breakable(&code("aa|<b>"), 3), "`aa\\|`<wbr>`<b>`");
    }

    #[test]
    fn stray_backticks_cannot_open_a_way_out() {
        assert_eq!(prose("a`<b>`<i>``@x"), "a`<b><i>@x`");
        assert_eq!(block("yaml", "a: ```"), "````yaml\na: ```\n````\n");
    }
}
