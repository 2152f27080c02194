//! Replaces what `helm template` gets wrong or cannot repeat: the served APIs, the revision, chance and the time.

use std::borrow::Cow;
use std::ops::Range;
use std::sync::LazyLock;

use itertools::Itertools;
use jiff::{SignedDuration, Timestamp};
use sha2::{Digest, Sha256};

use super::TAG;
use super::outline::{Action, Edits, Outline, edited, insert};
use crate::render::template::Token;

const RANDOM: [&str; 7] = ["randAlphaNum", "randAlpha", "randNumeric", "randAscii", "randBytes", "randInt", "uuidv4"];
const ORDERINGS: [&str; 6] = ["lt", "le", "gt", "ge", ".Before", ".After"];
/// 2026-01-01, for a time that only goes into a name or an annotation.
const FIXED_TIME: Timestamp = Timestamp::constant(1_767_225_600, 0);
/// Changes every field of a time.
const UNTIL_NEXT_REVISION: SignedDuration = SignedDuration::from_secs(400 * 86_400 + 3_661);

static START_OF_RUN: LazyLock<Timestamp> = LazyLock::new(Timestamp::now);

/// The helpers that the edits call. The next revision has other random text, and a later time.
pub fn helpers(is_next_revision: bool) -> String {
    let later = if is_next_revision { UNTIL_NEXT_REVISION } else { SignedDuration::ZERO };
    let time = |time: Timestamp| format!("{:.0}", time + later);
    include_str!("stand_ins.tpl")
        .replace("$SALT", &u8::from(is_next_revision).to_string())
        .replace("$FIXED_TIME", &time(FIXED_TIME))
        .replace("$REAL_TIME", &time(*START_OF_RUN))
}

/// Narrows `.Capabilities.APIVersions` to the end of the list, which is ours. Helm's own part cannot be turned off,
/// and holds betas that no cluster serves. Our last entry is the length of our part.
pub fn served_apis(outline: &Outline) -> Edits {
    let list = format!("${}apis", *TAG);
    let mut edits = Edits::new();
    for action in &outline.actions {
        for place in (0..action.tokens.len()).filter_map(|index| api_list(action, index)) {
            edits.push(insert(place.start, format!(" (slice ({list} := ")));
            edits.push(insert(place.end, format!(") (sub (len {list}) (last {list})) (sub (len {list}) 1))")));
        }
    }
    edits
}

/// The same for a file or for values, which a template may pass to `tpl`.
pub fn with_served_apis(text: &str) -> Cow<'_, str> {
    if !text.contains(".APIVersions") {
        return text.into();
    }
    edited(text, 0..text.len(), served_apis(&Outline::of(text)).iter()).into()
}

/// If this token reads Helm's list of APIs: the expression that gives the list.
fn api_list(action: &Action, index: usize) -> Option<Range<usize>> {
    let (token, place) = &action.tokens[index];
    let (Token::Word(fields) | Token::Fields(fields)) = token else { return None };
    let (owner, rest) = fields.rsplit_once(".APIVersions")?;
    if !matches!(rest, "" | ".Has") || (rest.is_empty() && owner.contains(".Values")) {
        return None;
    }
    let mut depth = 0;
    let opens_operand = |(token, _): &&(Token, _)| {
        depth += isize::from(*token == Token::Close) - isize::from(*token == Token::Open);
        depth == 0 && !matches!(token, Token::Fields(_))
    };
    let (_, first) = action.tokens[..=index].iter().rev().find(opens_operand)?;
    Some(first.start..place.end - rest.len())
}

/// Makes random text and the time the same in every render, so that a name made from them is no change.
pub fn chance_and_time(outline: &Outline) -> Edits {
    let mut words = outline.actions.iter().flat_map(|action| &action.tokens);
    let compares = words.any(|(token, _)| {
        matches!(token, Token::Word(word) | Token::Fields(word)
            if ORDERINGS.iter().any(|name| word == name || (name.starts_with('.') && word.ends_with(name))))
    });
    // What a template does before or after some date must be what it would do today.
    let clock = if compares { "real-time" } else { "fixed-time" };
    let mut edits = Edits::new();
    for action in &outline.actions {
        for (name, _) in action.calls(&["now"]) {
            let time = format!(r#" (include "helm-rbac.{clock}" 0 | toDate "2006-01-02T15:04:05Z07:00")"#);
            edits.push((action.tokens[name].1.clone(), time));
        }
        let calls = action.calls(&RANDOM);
        let seed = if calls.is_empty() { String::new() } else { seed(action) };
        for (name, last) in calls {
            let function = action.word_at(name).unwrap_or_default();
            let (arguments, call) = (format!(r#"list "{function}" "{seed}" $ ."#), r#" | include "helm-rbac.random""#);
            let place = action.tokens[name].1.clone();
            if function == "uuidv4" {
                edits.push((place, format!(" ({arguments} 32{call})")));
            } else {
                let to_number = if function == "randInt" { " | atoi" } else { "" };
                edits.extend([(place, arguments), insert(action.tokens[last].1.end, format!("{call}{to_number}"))]);
            }
        }
    }
    edits
}

/// Tells one action from others, wherever it moves and whatever its variables are called.
fn seed(action: &Action) -> String {
    let words = (0..action.tokens.len()).filter_map(|index| action.word_at(index).or(action.text_at(index)));
    let digest = Sha256::digest(words.filter(|word| !word.starts_with('$')).join(" "));
    digest.iter().take(8).map(|byte| format!("{byte:02x}")).collect()
}

/// `helm template` renders revision 1, even with `--is-upgrade`.
pub fn second_revision(outline: &Outline) -> Edits {
    let tokens = outline.actions.iter().flat_map(|action| &action.tokens);
    let reads = tokens.filter(|(token, _)| matches!(token, Token::Word(word) if word.ends_with(".Release.Revision")));
    reads.map(|(_, place)| (place.clone(), " 2".to_owned())).collect()
}
