//! The lines that one line can change: those of its block, and those that use its variable or its helper.
//!
//! This goes by the templates' text alone, so it holds where the scan cannot follow a value.

use std::collections::{BTreeSet, HashMap};
use std::ops::RangeInclusive;

use itertools::Itertools;

use super::outline::{Action, Outline};
use crate::render::template::Token;

/// A file, and the first and last of some lines.
pub type Span = (usize, usize, usize);

type Placed<'a> = (usize, &'a Action<'a>);

pub struct Influence<'a> {
    outlines: &'a [Outline<'a>],
    /// The actions that have each text, which may be a helper's name.
    by_text: HashMap<&'a str, Vec<Placed<'a>>>,
    /// What a change to each helper's output reaches, beyond the places where it is only printed.
    of_helpers: HashMap<&'a str, BTreeSet<Span>>,
}

impl<'a> Influence<'a> {
    pub fn new(outlines: &'a [Outline<'a>]) -> Self {
        let texts = all_actions(outlines).flat_map(|placed| placed.1.texts().map(move |text| (text, placed)));
        Self { outlines, by_text: texts.into_group_map(), of_helpers: HashMap::new() }
    }

    pub fn is_named(&self, helper: &str) -> bool {
        self.by_text.get(helper).into_iter().flatten().any(|(_, action)| action.keyword() != Some("define"))
    }

    pub fn of_line(&mut self, file: usize, line: usize) -> BTreeSet<Span> {
        let outline = &self.outlines[file];
        let mut spans = self.spread(outline.actions_in(&(line..=line)).iter().map(|action| (file, action)).collect());
        spans.insert((file, line, line));
        if let Some((helper, _)) = outline.helper_at(line) {
            if !self.of_helpers.contains_key(helper) {
                self.of_helpers.insert(helper, self.spread(self.users_of_result(helper)));
            }
            spans.extend(&self.of_helpers[helper]);
        }
        spans
    }

    fn spread(&self, mut open: Vec<Placed<'a>>) -> BTreeSet<Span> {
        let (mut spans, mut seen, mut helpers) = (BTreeSet::new(), BTreeSet::new(), BTreeSet::new());
        let origins = open.len();
        while let Some((file, action)) = open.pop() {
            if !seen.insert(std::ptr::from_ref(action)) {
                continue;
            }
            let outline = &self.outlines[file];
            spans.insert((file, *action.lines.start(), *action.lines.end()));
            let helper = outline.helper_at(*action.lines.start());
            let scope = *action.lines.start()..=helper.map_or(usize::MAX, |(_, lines)| *lines.end());
            for inner in outline.actions_in(&action.lines) {
                open.extend(self.readers(file, inner, &scope, std::ptr::eq(inner, action)));
            }
            if let Some((helper, _)) = helper.filter(|(name, _)| seen.len() > origins && helpers.insert(*name)) {
                open.extend(self.users_of_result(helper));
            }
        }
        spans
    }

    /// The actions that read what one writes. A variable that is declared inside a block ends with that block.
    fn readers(&self, file: usize, writer: &Action, scope: &RangeInclusive<usize>, declares: bool) -> Vec<Placed<'a>> {
        let mut found = Vec::new();
        let mut of_variable = |variable: &str| {
            let variable = variable.split('.').next();
            let reads = |action: &&Action| action.words().any(|word| word.split('.').next() == variable);
            found.extend(self.outlines[file].actions_in(scope).iter().filter(reads).map(|action| (file, action)));
        };
        let mut fields = Vec::new();
        for window in writer.tokens.windows(2) {
            match window {
                [Token::Word("$_"), _] | [_, Token::Word("$" | ".")] => {}
                [Token::Word(variable), Token::Assign] => of_variable(variable),
                [Token::Word(variable), Token::Declare] if declares && writer.keyword().is_none() => {
                    of_variable(variable)
                }
                [Token::Word("set" | "unset" | "merge" | "mergeOverwrite"), Token::Word(map)]
                    if map.starts_with('$') =>
                {
                    of_variable(map);
                }
                _ => {}
            }
        }
        // A key that is set on the context or on a value is seen by every template.
        for window in writer.tokens.windows(3) {
            if let [Token::Word("set" | "unset"), Token::Word(map), Token::Text(key)] = window {
                fields.extend((*map == "$" || map.contains('.')).then_some(*key));
            }
        }
        if !fields.is_empty() {
            let reads = |action: &Action| {
                action.words().flat_map(|word| word.split('.').skip(1)).any(|key| fields.contains(&key))
            };
            found.extend(all_actions(self.outlines).filter(|(_, action)| reads(action)));
        }
        found
    }

    /// The actions that compute with a helper's text, or with that of a helper which prints it.
    fn users_of_result(&self, helper: &'a str) -> Vec<Placed<'a>> {
        let (mut users, mut printers, mut next) = (Vec::new(), vec![helper], 0);
        while let Some(printer) = printers.get(next) {
            for &(file, action) in self.by_text.get(printer).into_iter().flatten() {
                match self.outlines[file].helper_at(*action.lines.start()) {
                    _ if action.keyword() == Some("define") => {}
                    _ if !action.only_prints_a_helper() => users.push((file, action)),
                    Some((outer, _)) if !printers.contains(outer) => printers.push(outer),
                    _ => {}
                }
            }
            next += 1;
        }
        users
    }
}

pub fn all_actions<'a>(outlines: &'a [Outline<'a>]) -> impl Iterator<Item = Placed<'a>> {
    outlines.iter().enumerate().flat_map(|(file, outline)| outline.actions.iter().map(move |action| (file, action)))
}
