//! What the comments around a value in values.yaml offer: other choices, and an example.

use std::sync::LazyLock;

use itertools::Itertools;
use regex::Regex;
use serde_json::Value;

use crate::manifest::yaml;
use crate::text;

/// Lines of a comment at which an example is looked for.
const MOST_EXAMPLE_STARTS: usize = 12;

/// "a, b or c", "`a` | `b`", "[a/b]".
static ALTERNATIVES: LazyLock<Regex> = LazyLock::new(|| {
    text::pattern(r#"["'`]?[\w-]+["'`]?(?:\s*(?:,\s*(?:or|and)\s|[,|/]|\sor\s)\s*["'`]?[\w-]+["'`]?)+"#)
});
static WORD: LazyLock<Regex> = LazyLock::new(|| text::pattern(r"[\w-]+"));
static QUOTED: LazyLock<Regex> = LazyLock::new(|| text::pattern(r#"["'`]([\w-]+)["'`]"#));
/// "- a: what it does", with one choice on each line.
static BULLET: LazyLock<Regex> =
    LazyLock::new(|| text::pattern(r#"^\s*(?:[-*]\s+([\w-]+)\s*(?:[:(-]|$)|([\w-]+)(?::| -) )"#));

/// Comment lines without their `#`.
pub struct Comments<'a> {
    key: &'a str,
    above: Vec<&'a str>,
    beside: Option<&'a str>,
    below: Vec<&'a str>,
}

impl<'a> Comments<'a> {
    /// `line` counts from 1.
    pub fn around(lines: &'a [String], line: usize) -> Option<Self> {
        let (own, above) = lines.get(..line)?.split_last()?;
        let words = |line: &'a String| Some(line.trim_start().strip_prefix('#')?.trim_start_matches('#'));
        let mut above = above.iter().rev().map_while(words).collect_vec();
        above.reverse();
        Some(Self {
            key: own.trim_start().split(':').next()?,
            beside: own.split_once('#').map(|(_, words)| words),
            below: lines[line..].iter().map_while(words).collect(),
            above,
        })
    }

    /// The words that are offered beside a known one, as in "either cluster or namespace".
    pub fn choices(&self, known: &[Value]) -> Vec<Value> {
        let lines = self.above.iter().copied().chain(self.beside).collect_vec();
        let prose = lines.join(". ").replace(" or a ", " or ").replace(" or an ", " or ");
        let quoted = |text: &str| QUOTED.captures_iter(text).map(|found| found[1].to_owned()).collect_vec();
        // Beside a quoted word, one without quotes is prose.
        let in_sentence =
            ALTERNATIVES.find_iter(&prose).map(|list| list.as_str()).filter(|list| !QUOTED.is_match(list));
        let in_sentence = in_sentence.map(|list| WORD.find_iter(list).map(|word| word.as_str().to_owned()).collect());
        let bullets = lines.iter().filter_map(|line| BULLET.captures(line));
        let bullets = bullets.filter_map(|found| Some(found.get(1).or(found.get(2))?.as_str().to_owned())).collect();
        let is_known = |word: &String| known.iter().any(|known| known == word);
        let lists =
            in_sentence.chain([quoted(&prose), bullets]).filter(|words: &Vec<String>| words.iter().any(is_known));
        let is_choice = |word: &String| !matches!(&**word, "or" | "and" | "true" | "false") && word != self.key;
        lists.flatten().filter(is_choice).map(Value::from).collect()
    }

    /// A list or map that is commented out below the key, or above it with the key repeated.
    pub fn example(&self) -> Option<Value> {
        let under_key = |lines: &[&str]| {
            let at = lines.iter().position(|line| line.trim().strip_prefix(self.key) == Some(":"))?;
            Some(parse_block(&lines[at..])?[self.key].clone())
        };
        let mut starts =
            self.above.iter().positions(|line| line.trim_start().starts_with("- ")).take(MOST_EXAMPLE_STARTS);
        let found = under_key(&self.below).or_else(|| under_key(&self.above)).or_else(|| parse_block(&self.below));
        found.or_else(|| starts.find_map(|at| parse_block(&self.above[at..])))
    }
}

/// The YAML that starts on the first line, and goes on while lines are indented further or are items.
fn parse_block(lines: &[&str]) -> Option<Value> {
    let indent = |line: &str| line.len() - line.trim_start().len();
    let (first, rest) = lines.split_first()?;
    let is_inside = |line: &&&str| indent(line) > indent(first) || line.trim_start().starts_with("- ");
    let block = [first].into_iter().chain(rest.iter().take_while(is_inside)).join("\n");
    yaml::parse(&block).ok().filter(|value| value.is_array() || value.is_object())
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn read<T>(values: &str, ask: impl Fn(Comments) -> T) -> T {
        let lines = values.lines().map(str::to_owned).collect_vec();
        let own = lines.iter().position(|line| !line.starts_with('#')).expect("a key");
        ask(Comments::around(&lines, own + 1).expect("a line"))
    }

    #[test]
    fn takes_choices_from_lists_and_quotes_but_not_from_prose() {
        let choices = |values| read(values, |comments| comments.choices(&[json!("oil")]));
        assert_eq!(choices("# One of oil, gas or wax.\nfuel: oil"), ["oil", "gas", "wax"]);
        assert_eq!(choices("# `oil` is Liquid Paraffin, `gas` is not.\nfuel: oil"), ["oil", "gas"]);
        assert_eq!(choices("# Fuels:\n# - oil: cheap\n# - gas: bright\nfuel: oil"), ["oil", "gas"]);
        assert!(choices("# See `docs`, or ask.\nfuel: oil").is_empty());
    }

    #[test]
    fn finds_an_example_above_or_below_its_key() {
        for values in [
            "teams: []\n#  - name: a\n#    size: 2\n# Next key.",
            "# Such as:\n# teams:\n#   - name: a\n#     size: 2\nteams: []",
        ] {
            assert_eq!(
                read(values, |comments| comments.example()),
                Some(json!([{"name": "a", "size": 2}])),
                "{values}"
            );
        }
    }
}
