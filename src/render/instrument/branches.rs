//! Finds out which branches of the templates a render runs, in a copy whose output is not judged.
//!
//! Each branch notes its number in `.Release`. A helper may get any context, so each call hands it that map too.

use std::collections::{HashMap, HashSet};
use std::ops::Range;

use itertools::Itertools;

use super::TAG;
use super::outline::{Action, Edits, Outline, insert};
use crate::render::template::Token;

/// The branches that ran in one or more renders of a chart.
#[derive(Clone, Debug, Default)]
pub struct Executed(HashSet<usize>);

impl Executed {
    pub fn add(&mut self, other: &Self) {
        self.0.extend(&other.0);
    }

    /// The template that prints the notes. Helm must render it last.
    pub fn reporter() -> &'static str {
        "# {{ keys .Release | join \" \" }}\nreported: true\n"
    }

    pub fn read(reported: &str) -> Self {
        Self(reported.split_whitespace().filter_map(|key| key.strip_prefix(&*TAG)?.parse().ok()).collect())
    }
}

#[derive(Debug, Default)]
pub struct Branches {
    count: usize,
    /// By the path in the chart, and then by line: the branches that have text or an action there.
    by_line: HashMap<String, HashMap<usize, Vec<usize>>>,
    pub edits: HashMap<String, Edits>,
}

impl Branches {
    pub fn of(templates: &[(&str, Outline)]) -> Self {
        let helpers = templates.iter().flat_map(|(_, outline)| &outline.helpers).map(|helper| helper.name).collect();
        let mut branches = Self::default();
        for (path, outline) in templates {
            let mut edits = branches.add(path, outline);
            edits.extend(outline.actions.iter().flat_map(|action| pass_notes(action, outline, &helpers)));
            branches.edits.insert((*path).to_owned(), edits);
        }
        branches
    }

    /// Whether all that is on a line ran. None if nothing on it can run.
    pub fn has_run(&self, executed: &Executed, path: &str, line: usize) -> Option<bool> {
        Some(self.by_line.get(path)?.get(&line)?.iter().all(|branch| executed.0.contains(branch)))
    }

    /// A new branch, and the action that notes it, without its closing braces.
    fn open(&mut self) -> (usize, String) {
        self.count += 1;
        (self.count, format!(r#"{{{{${tag}noted := set ${tag} "{tag}{}" true"#, self.count, tag = *TAG))
    }

    fn add(&mut self, path: &str, outline: &Outline) -> Edits {
        let mut by_line: HashMap<usize, Vec<usize>> = HashMap::new();
        let mut place_in = |place: &Range<usize>, branch: Option<&usize>| {
            let lines = (outline.line(place.start)..).zip(outline.text[place.clone()].split('\n'));
            for ((line, _), branch) in lines.filter(|(_, text)| !text.trim().is_empty()).cartesian_product(branch) {
                by_line.entry(line).or_default().push(*branch);
            }
        };
        let (top, note) = self.open();
        let (mut edits, mut open) = (vec![insert(0, format!("{}{note}}}}}", find_notes()))], vec![top]);
        for (index, (literal, _)) in outline.literals.iter().enumerate() {
            place_in(literal, open.last());
            let Some(action) = outline.actions.get(index).filter(|action| !action.tokens.is_empty()) else { continue };
            let (keyword, written) = (action.keyword(), &outline.text[action.place.clone()]);
            if matches!(keyword, Some("else" | "end")) {
                open.pop();
            }
            let helper = action.helper.map(|helper| outline.helpers[helper].actions);
            if helper.is_some_and(|(first, last)| index == last && first < last) {
                let trim = if written.starts_with("{{-") { "- " } else { "" };
                edits.push(insert(action.place.start, format!("{{{{{trim}end}}}}")));
                continue;
            }
            if !matches!(keyword, Some("else" | "define")) {
                place_in(&action.place, open.last());
            }
            if keyword.is_some_and(|keyword| keyword != "end") {
                let (branch, note) = self.open();
                let opened = helper.filter(|(first, _)| index == *first);
                let entry = opened.map_or(String::new(), |(first, last)| enter_helper(&outline.actions[first..=last]));
                let trim = if written.ends_with("-}}") { " -" } else { "" };
                edits.push(insert(action.place.end, format!("{entry}{note}{trim}}}}}")));
                open.push(branch);
                if matches!(keyword, Some("else" | "define")) {
                    place_in(&action.place, open.last());
                }
            }
        }
        self.by_line.insert(path.to_owned(), by_line);
        edits
    }
}

/// Declares the variable that holds the notes: `.Release` if the context has it, else a map that nobody reads.
fn find_notes() -> String {
    r#"{{$TAG := dict "unread" true}}{{if kindIs "map" .}}{{if typeIs "map[string]interface {}" (index . "Release")}}{{$TAG = index . "Release"}}{{end}}{{end}}"#
        .replace("TAG", &TAG)
}

/// Takes the notes and the real context out of what [`pass_notes`] made. Only `range` can set `.` to any value.
fn enter_helper(actions: &[Action]) -> String {
    let unwrap = r#"{{$TAGdot := .}}{{if kindIs "map" .}}{{if index . "TAG"}}{{$TAG = index . "TAG"}}{{$TAGdot = index . "dot"}}{{end}}{{end}}"#;
    // Under `range`, reading a field of nil fails. An empty map stands in, unless the helper could tell the two apart.
    let tokens = || actions.iter().flat_map(|action| &action.tokens).map(|(token, _)| token);
    let is_field = |token: &Token| matches!(token, Token::Word(word) if word.trim_start_matches('$').starts_with('.') && *word != ".");
    let tests_for_nil = |window| matches!(window, (&Token::Text("invalid"), &Token::Word("." | "$")));
    let keeps_nil = !tokens().any(is_field) || tokens().tuple_windows().any(tests_for_nil);
    let stand_in = if keeps_nil { "" } else { r#"{{if kindIs "invalid" $TAGdot}}{{$TAGdot = dict}}{{end}}"# };
    let enter = "{{range list $TAGdot}}{{$ = .}}";
    find_notes() + &[unwrap, stand_in, enter].concat().replace("TAG", &TAG)
}

fn pass_notes(action: &Action, outline: &Outline, helpers: &HashSet<&str>) -> Edits {
    let mut edits = Edits::new();
    let wrap = format!(r#"dict "{tag}" ${tag} "dot""#, tag = *TAG);
    for (first, last) in action.calls(&["include", "template"]) {
        if !action.text_at(first + 1).is_some_and(|name| helpers.contains(name)) {
            continue;
        }
        let (function, name) = (&action.tokens[first].1, &action.tokens[first + 1].1);
        let written = &outline.text[function.start..name.end];
        if action.word_at(first) == Some("include") {
            edits.push((function.start..name.end, format!("{wrap} ")));
            edits.push(insert(action.tokens[last].1.end, format!(" | {written}")));
        } else if let Some((_, end)) = action.tokens[first + 2..].last() {
            edits.extend([(function.start..name.end, format!("{written} ({wrap} (")), insert(end.end, "))")]);
        } else {
            edits.push(insert(name.end, format!(" ({wrap} nil)")));
        }
    }
    edits
}
