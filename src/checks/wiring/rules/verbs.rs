//! Verbs that no request has.

use super::{FACTS, RuleMistake};
use crate::finding::detail::Mistake;
use crate::manifest::Catalog;
use crate::rbac::Rule;
use crate::text;

pub(super) fn mistakes(catalog: &Catalog, rule: &Rule) -> Vec<RuleMistake> {
    let mistake = |written: &String| {
        let meant = meant_verb(rule, written)?;
        // A version that we do not know may have a new verb, but none with a capital or a comma.
        if catalog.version.is_newer_than_catalog() && written.chars().all(|c| c.is_ascii_lowercase()) {
            return None;
        }
        let what = Mistake::Verb { written: written.clone(), meant };
        Some(RuleMistake::new(what, Rule { verbs: vec![meant.to_owned()], ..rule.clone() }))
    };
    rule.verbs.iter().filter_map(mistake).collect()
}

fn meant_verb(rule: &Rule, written: &str) -> Option<&'static str> {
    let known = || FACTS.request_verbs.iter().chain(&FACTS.special_verbs).map(String::as_str);
    if written == "*" || known().any(|verb| verb == written) {
        return None;
    }
    let lower = written.to_lowercase();
    // A program may ask the authorizer about verbs of its own, and those of a URL are HTTP's methods.
    let is_closed = rule.urls.is_empty() && rule.api_groups.iter().all(|group| Catalog::is_built_in_group(group));
    let mistaken = FACTS.mistaken_verbs.get(&lower).map(String::as_str).filter(|_| is_closed);
    let is_clear = |verb: &&str| is_closed || *verb == lower || lower.len() > 4;
    // `get, list` in a block list is one word.
    let first_word = lower.split([',', ' ']).next().filter(|first| *first != lower);
    mistaken.or(text::nearest(&lower, known()).filter(is_clear)).or(known().find(|verb| Some(*verb) == first_word))
}
