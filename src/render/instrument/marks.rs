//! Marks keys such as `kind` and `verbs` with a YAML anchor that names their template line.
//!
//! No function may ever see a mark, or a checksum or a test on the text would differ from Helm's. So a template
//! prints marks only when Helm itself renders it, and not when another includes it. Helpers stay as they are. Each that
//! holds a marked key gets a marked twin, which is called only where its text goes straight to the output.

use std::collections::{HashMap, HashSet};
use std::sync::LazyLock;

use regex::Regex;

use super::TAG;
use super::outline::{Action, Edits, Outline, insert};
use crate::manifest::MARKED_KEYS;
use crate::render::crd_schemas;
use crate::render::template::Token;
use crate::text::pattern;

static MARKED: LazyLock<Regex> =
    LazyLock::new(|| pattern(&format!(r"(?m)^[ \t]*(?:- +)?({}):(?:\s|$)|[{{,] *(verbs): ", MARKED_KEYS.join("|"))));

/// A marked key in a template's own text.
pub struct Key {
    pub offset: usize,
    pub is_rule: bool,
    helper: Option<usize>,
}

impl Key {
    fn mark(&self, outline: &Outline, file: usize) -> String {
        format!("&{}-{file}-{} ", *TAG, outline.line(self.offset))
    }
}

pub fn keys(outline: &Outline) -> Vec<Key> {
    let mut keys = Vec::new();
    for (range, helper) in &outline.literals {
        for found in MARKED.captures_iter(&outline.text[range.clone()]) {
            // Text that follows an action does not start a line.
            let first = found.get(1).filter(|_| range.start == 0 || found.get_match().start() > 0);
            keys.extend(first.or(found.get(2)).map(|key| Key {
                offset: range.start + key.start(),
                is_rule: key.as_str() == "verbs",
                helper: *helper,
            }));
        }
    }
    let schemas = crd_schemas::places(outline.text);
    let next_schema = |key: &Key| schemas.get(schemas.partition_point(|schema| schema.end <= key.offset));
    keys.retain(|key| !next_schema(key).is_some_and(|schema| schema.contains(&key.offset)));
    keys
}

/// If the action only prints a helper, at most indented or trimmed: the index of the helper's name.
fn printed_helper(action: &Action) -> Option<usize> {
    let &(first, last) = action.calls(&["include", "template"]).first()?;
    let only_lays_out = |(token, _): &(Token, _)| match token {
        Token::Word(word) => {
            matches!(*word, "indent" | "nindent" | "trim") || word.starts_with(|c: char| c.is_ascii_digit() || c == '$')
        }
        other => matches!(other, Token::Open | Token::Close | Token::Pipe),
    };
    let mut around = action.tokens[..first].iter().chain(&action.tokens[last + 1..]);
    let is_printed = action.word_at(0) == Some("template") || around.all(only_lays_out);
    (is_printed && action.text_at(first + 1).is_some()).then_some(first + 1)
}

/// The names of the helpers that get a twin: those that are printed, and print a marked key.
pub fn helpers_to_twin<'a>(outlines: &[Outline<'a>], keys: &[Vec<Key>]) -> HashSet<&'a str> {
    let mut printers: HashMap<&str, Vec<&str>> = HashMap::new();
    let (mut pending, mut blocks) = (Vec::new(), HashSet::new());
    for (outline, keys) in outlines.iter().zip(keys) {
        let name = |helper: Option<usize>| helper.map(|index| outline.helpers[index].name);
        pending.extend(keys.iter().filter_map(|key| name(key.helper)));
        blocks.extend(outline.helpers.iter().filter(|helper| helper.is_block).map(|helper| helper.name));
        for action in &outline.actions {
            if let Some(printed) = printed_helper(action).and_then(|index| action.text_at(index)) {
                printers.entry(printed).or_default().extend(name(action.helper));
            }
        }
        // A twin of the helper around a block would define that block again.
        let inner = outline.helpers.iter().filter(|helper| helper.is_block);
        blocks.extend(inner.filter_map(|block| name(outline.literals[block.actions.0].1)));
    }
    let mut twinned = HashSet::new();
    while let Some(name) = pending.pop() {
        if let Some(callers) = printers.get(name).filter(|_| !blocks.contains(name) && twinned.insert(name)) {
            pending.extend(callers);
        }
    }
    twinned
}

/// Whether a rule may reach the output without its mark: its helper's text goes into a function or a variable.
pub fn may_lose_rules(outlines: &[Outline], keys: &[Vec<Key>], twinned: &HashSet<&str>) -> bool {
    let (mut captured, mut printers) = (HashSet::new(), HashMap::<&str, Vec<&str>>::new());
    let mut pending = Vec::new();
    for (outline, keys) in outlines.iter().zip(keys) {
        let name = |helper: Option<usize>| helper.map(|index| outline.helpers[index].name);
        pending.extend(keys.iter().filter(|key| key.is_rule).filter_map(|key| name(key.helper)));
        for action in &outline.actions {
            for (function, _) in action.calls(&["include", "template"]) {
                let Some(called) = action.text_at(function + 1) else { continue };
                printers.entry(called).or_default().extend(name(action.helper));
                captured.extend((printed_helper(action) != Some(function + 1)).then_some(called));
            }
        }
    }
    while let Some(name) = pending.pop() {
        if captured.contains(name) || !twinned.contains(name) {
            return true;
        }
        pending.extend(printers.remove(name).into_iter().flatten());
    }
    false
}

/// Every mark in its place, whoever sees it.
pub fn everywhere(outline: &Outline, keys: &[Key], file: usize) -> Edits {
    keys.iter().map(|key| insert(key.offset, key.mark(outline, file))).collect()
}

/// The edits to a template's top level, and those that turn its helpers into their twins.
pub fn edits(outline: &Outline, keys: &[Key], file: usize, twinned: &HashSet<&str>) -> (Edits, Edits) {
    let (tag, mut top, mut twins) = (&*TAG, Edits::new(), Edits::new());
    for key in keys {
        let mark = key.mark(outline, file);
        if key.helper.is_some() {
            twins.push(insert(key.offset, mark));
        } else {
            // Three braces in a row would not parse.
            let opening = if outline.text[..key.offset].ends_with('{') { " {{- " } else { "{{" };
            top.push(insert(key.offset, format!("{opening}if ${tag}}}}}{mark}{{{{end}}}}")));
        }
    }
    for action in &outline.actions {
        let named = if action.keyword() == Some("define") { Some(1) } else { printed_helper(action) };
        let Some(index) = named.filter(|index| action.text_at(*index).is_some_and(|name| twinned.contains(name)))
        else {
            continue;
        };
        let (function, name) = (&action.tokens[index - 1].1, &action.tokens[index].1);
        if action.helper.is_some() {
            twins.push(insert(name.end - 1, tag));
            continue;
        }
        // `template` takes only a literal name.
        let call = format!("include (print {} ${tag})", &outline.text[name.clone()]);
        let line_breaks = "\n".repeat(outline.line(name.start) - outline.line(function.start));
        if action.word_at(0) != Some("template") {
            top.push((function.start..name.end, call + &line_breaks));
        } else if let Some((_, last)) = action.tokens[index + 1..].last() {
            top.extend([(function.start..name.end, format!("{call} ({line_breaks}")), insert(last.end, ")")]);
        } else {
            top.push((function.start..name.end, format!("{call} nil{line_breaks}")));
        }
    }
    (top, twins)
}

/// Opens a template. It sets the variable that its marks test: the tag if Helm is rendering this very file, else "".
pub fn opening(path_in_unit: &str) -> String {
    let (tag, own) = (&*TAG, serde_json::json!(format!("/{path_in_unit}")));
    let name = r#"(toString (index . "Template" "Name"))"#;
    format!(
        r#"{{{{${tag} := ""}}}}{{{{if kindIs "map" .}}}}{{{{if kindIs "map" (index . "Template")}}}}{{{{if hasSuffix {own} {name}}}}}{{{{${tag} = "{tag}"}}}}{{{{end}}}}{{{{end}}}}{{{{end}}}}"#
    )
}
