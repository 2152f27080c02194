//! Expands words: parameters, substitutions, splitting, braces and globs.

use itertools::Itertools;

use super::programs::PROGRAMS;
use super::state::{UNKNOWN, Value, known};
use super::syntax::{Parameter, Part, Parts, Piece};
use super::{Shell, pattern};
use crate::limits;
use crate::needs::call::File;

/// Expanded text, before it is split into arguments.
enum Chunk {
    Quoted(String),
    /// Unquoted text of the script itself.
    Bare(String),
    /// The result of an unquoted expansion.
    Loose(String),
    /// The border between two elements of `"$@"`.
    Break,
}

impl Shell<'_> {
    /// The arguments that words become.
    pub(super) fn arguments(&mut self, words: &[Parts]) -> Vec<String> {
        let mut arguments = Vec::new();
        for word in words {
            let separators = self.separators();
            // Each field, and whether it has bare text that may be a brace list or a glob.
            let mut fields = vec![(None::<String>, false)];
            for chunk in self.chunks(word) {
                let (pieces, is_quoted) = match &chunk {
                    Chunk::Quoted(text) => (vec![text.as_str()], true),
                    Chunk::Bare(text) => (vec![text.as_str()], false),
                    Chunk::Loose(text) => (text.split(|c| separators.contains(c)).collect(), false),
                    Chunk::Break => (vec!["", ""], false),
                };
                for (index, piece) in pieces.into_iter().enumerate() {
                    fields.extend((index > 0).then_some((None, false)));
                    if let Some((field, is_special)) = fields.last_mut().filter(|_| is_quoted || !piece.is_empty()) {
                        field.get_or_insert_default().push_str(piece);
                        *is_special |= matches!(chunk, Chunk::Bare(_)) && piece.contains(['*', '{']);
                    }
                }
            }
            for (field, is_special) in fields {
                match field {
                    Some(field) if is_special => {
                        arguments.extend(braces(&field).into_iter().flat_map(|f| self.glob(f)))
                    }
                    field => arguments.extend(field),
                }
            }
        }
        arguments
    }

    /// A word as one text, as in an assignment.
    pub(super) fn text(&mut self, word: &Parts) -> String {
        self.joined(word, str::to_owned)
    }

    /// A word as a pattern, in which quoted text is literal.
    pub(super) fn pattern(&mut self, word: &Parts) -> String {
        self.joined(word, pattern::escape)
    }

    pub(super) fn separators(&self) -> String {
        let set = self.state.variables.get("IFS").and_then(|value| known(value.first()?));
        set.unwrap_or(" \t\n").to_owned()
    }

    fn joined(&mut self, word: &Parts, quote: fn(&str) -> String) -> String {
        let text = |chunk| match chunk {
            Chunk::Quoted(text) => quote(&text),
            Chunk::Bare(text) | Chunk::Loose(text) => text,
            Chunk::Break => " ".to_owned(),
        };
        self.chunks(word).into_iter().map(text).collect()
    }

    fn chunks(&mut self, word: &Parts) -> Vec<Chunk> {
        let mut chunks = Vec::new();
        let mut size = 0;
        for Piece { part, quoted } in word {
            let elements = match part {
                Part::Text(text) if !quoted => {
                    chunks.push(Chunk::Bare(text.clone()));
                    continue;
                }
                Part::Text(text) => vec![text.clone()],
                Part::Parameter(parameter) => match self.substitute(parameter) {
                    Some(elements) => elements,
                    None => {
                        chunks.extend(self.chunks(&parameter.operand).into_iter().map(|chunk| match chunk {
                            Chunk::Bare(text) => Chunk::Loose(text),
                            other => other,
                        }));
                        chunks.extend(quoted.then(|| Chunk::Quoted(String::new())));
                        continue;
                    }
                },
                Part::Output(statement) => vec![self.output_of(statement).trim_end_matches('\n').to_owned()],
                Part::OutputFile(statement) => {
                    let file = File { text: self.output_of(statement).into(), is_secret: false };
                    let path = self.fresh_path();
                    self.state.files.write(&path, file);
                    vec![path]
                }
                Part::Arithmetic(inside, assigned) => {
                    self.text(inside);
                    assigned.iter().for_each(|name| self.state.set_text(name, UNKNOWN));
                    vec![UNKNOWN.to_owned()]
                }
                Part::Unknown => vec![UNKNOWN.to_owned()],
            };
            let bytes = elements.iter().map(|element| element.len() + 32).sum::<usize>();
            size += bytes;
            if !self.spend(bytes / 64) || size > limits::SCRIPT_BYTES {
                return vec![Chunk::Quoted(UNKNOWN.to_owned())];
            }
            for (index, element) in elements.into_iter().enumerate() {
                chunks.extend((index > 0).then_some(Chunk::Break));
                chunks.push(if *quoted { Chunk::Quoted(element) } else { Chunk::Loose(element) });
            }
        }
        chunks
    }

    /// A variable's elements. None if it is not set.
    pub(super) fn lookup(&self, name: &str) -> Option<Value> {
        let one = |text: &str| Some(Value::from([text.to_owned()]));
        let arguments = || self.state.variables.get("@").cloned().unwrap_or_default();
        match (name, name.parse::<usize>()) {
            ("@" | "*", _) => Some(arguments()),
            ("#", _) => one(&count(&arguments())),
            (_, Ok(position @ 1..)) => one(arguments().get(position - 1)?),
            ("PWD", _) => one(&self.state.files.working_dir),
            ("?" | "$" | "!" | "-", _) => one(UNKNOWN),
            _ => {
                self.state.variables.get(name).cloned().or_else(|| {
                    if self.state.is_open || PROGRAMS.is_set_at_run_time(name) { one(UNKNOWN) } else { None }
                })
            }
        }
    }

    /// What a parameter expands to. None if that is its operand, as in `${UNSET:-default}`.
    fn substitute(&mut self, parameter: &Parameter) -> Option<Vec<String>> {
        let Parameter { prefix, name, index, operator, operand } = parameter;
        let unknown = || Some(vec![UNKNOWN.to_owned()]);
        let is_list = matches!(index.as_deref().unwrap_or(name), "@" | "*");
        let mut value = self.lookup(name).map(|value| value.to_vec());
        if !is_list {
            let Ok(position) = index.as_deref().unwrap_or("0").parse::<usize>() else { return unknown() };
            let is_opaque = |all: &[String]| all == [UNKNOWN];
            value =
                value.and_then(|all| if is_opaque(&all) { Some(all) } else { Some(vec![all.get(position)?.clone()]) });
        }
        match (prefix, &value) {
            (None, _) => {}
            (Some('#'), Some(all)) if is_list => return Some(vec![count(all)]),
            (Some('!'), Some(target)) if !is_list && known(&target.concat()).is_some() => {
                value = self.lookup(&target.concat()).map(|value| value.to_vec());
            }
            _ => return unknown(),
        }
        let is_absent = value.as_ref().is_none_or(|value| operator.starts_with(':') && value.concat().is_empty());
        let may_be_absent = value.as_ref().is_some_and(|value| value == &[UNKNOWN]);
        let mut elements = match (operator.trim_start_matches(':'), value) {
            ("-", _) if is_absent => return None,
            ("=", _) if is_absent => {
                let text = self.text(operand);
                self.state.set_text(name, &text);
                vec![text]
            }
            ("+", _) if is_absent => vec![String::new()],
            ("+", _) if may_be_absent => return unknown(),
            ("+", _) => return None,
            (_, Some(value)) => value,
            // The image may set it. Only a test takes the chart's silence for "empty".
            (_, None) if self.is_testing || name.parse::<usize>().is_ok() => vec![String::new()],
            (_, None) => return unknown(),
        };
        match *operator {
            ":" if is_list => {
                let Ok(from) = self.text(operand).trim().parse::<usize>() else { return unknown() };
                elements.drain(..from.saturating_sub(usize::from(index.is_none())).min(elements.len()));
            }
            ":" | "^" | "," => return unknown(),
            "^^" => elements.iter_mut().for_each(|text| *text = text.to_uppercase()),
            ",," => elements.iter_mut().for_each(|text| *text = text.to_lowercase()),
            _ if operator.starts_with(['#', '%', '/']) => {
                let operand = self.pattern(operand);
                let split = operand.split_once('/').filter(|_| operator.starts_with('/'));
                let (pattern, replacement) = split.unwrap_or((&operand, ""));
                for text in &mut elements {
                    let is_affordable = self.spend(50 + text.len() * (1 + operand.len()) / 64);
                    let edited = is_affordable.then(|| pattern::edit(text, operator, pattern, replacement));
                    *text = edited.flatten().unwrap_or(UNKNOWN.to_owned());
                }
            }
            _ => {}
        }
        let is_joined = index.as_deref().unwrap_or(name) == "*";
        Some(if is_joined { vec![elements.join(&self.separators().chars().take(1).join(""))] } else { elements })
    }

    /// The known files that a word matches. Failing those, the files of the image that it may match.
    fn glob(&mut self, word: String) -> Vec<String> {
        let is_path = word.starts_with(['/', '.', '*']) || (word.contains('/') && !word.contains([':', '=', '{']));
        if !word.contains('*') || !is_path || !self.spend(self.state.files.by_path.len()) {
            return vec![word];
        }
        let pattern = self.state.files.absolute(&word);
        let fits = |path: &&String| {
            path.matches('/').count() == pattern.matches('/').count() && pattern::matches(&pattern, path)
        };
        let found = self.state.files.by_path.keys().filter(fits).cloned().collect_vec();
        if found.is_empty() { vec![word.replace('*', UNKNOWN)] } else { found }
    }
}

fn count(elements: &[String]) -> String {
    if elements.iter().all(|element| element != UNKNOWN) { elements.len().to_string() } else { UNKNOWN.to_owned() }
}

/// Expands the first `{a,b}` or `{1..3}` of a word. A range counts as one unknown item.
fn braces(word: &str) -> Vec<String> {
    let parts = word.split_once('{').and_then(|(before, rest)| Some((before, rest.split_once('}')?)));
    let Some((before, (inside, after))) = parts else { return vec![word.to_owned()] };
    let is_number = |text: &str| text.parse::<i64>().is_ok();
    if inside.split_once("..").is_some_and(|(from, to)| is_number(from) && is_number(to)) {
        vec![format!("{before}{UNKNOWN}{after}")]
    } else if inside.contains(',') && !inside.contains([':', '{']) && word.len() < 1024 {
        inside.split(',').map(|item| format!("{before}{item}{after}")).collect()
    } else {
        vec![word.to_owned()]
    }
}
