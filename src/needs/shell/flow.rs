//! Control flow. A condition that can be decided prunes a path; otherwise both are followed and then joined.

use std::mem::{replace, take};
use std::rc::Rc;

use super::condition::any;
use super::state::{State, Status, UNKNOWN, known};
use super::syntax::{Parts, Redirect, Statement};
use super::{Shell, pattern};
use crate::limits;
use crate::needs::Refusal;

/// Rounds of one loop that are followed one by one, before what changes in it counts as unknown.
const EXACT_ROUNDS: usize = 200;
/// Enough further rounds for an unknown value to reach the variables that depend on it.
const WIDENING_ROUNDS: usize = 4;

#[derive(Clone, Copy, PartialEq)]
pub enum Jump {
    Continue,
    Break,
    Return,
    Exit,
}

/// One way through the script, as far as it has got.
pub struct Path {
    pub state: State,
    pub status: Status,
}

impl Shell<'_> {
    pub(super) fn run(&mut self, statement: &Statement) -> Status {
        if !self.is_live || !self.spend(1) {
            return None;
        }
        if self.depth >= limits::SCRIPT_DEPTH {
            self.gap("the script nests or recurses too deeply to follow");
            return None;
        }
        self.depth += 1;
        let status = self.step(statement);
        self.depth -= 1;
        status
    }

    fn step(&mut self, statement: &Statement) -> Status {
        match statement {
            Statement::Command(command) => self.command(command),
            Statement::Test { words, extended } => self.test(words, *extended),
            Statement::Sequence(statements) => {
                let mut status = Some(true);
                for next in statements {
                    status = self.run(next);
                }
                status
            }
            Statement::Chain(links) => self.chain(links),
            Statement::Pipeline(stages) => self.pipeline(stages),
            Statement::Not(inner) => self.run(inner).map(|succeeded| !succeeded),
            Statement::Subshell(inner) => self.subshell(|shell| shell.run(inner)),
            Statement::Redirected(inner, redirects) => self.redirected(inner, redirects),
            Statement::If(arms) => self.choose(arms, |shell, condition| shell.condition(condition)),
            Statement::Case(subject, arms) => {
                let was_testing = replace(&mut self.is_testing, true);
                let subject = self.text(subject);
                self.is_testing = was_testing;
                self.choose(arms, |shell, patterns| {
                    shell.spend(50 * patterns.len());
                    any(patterns.iter().map(|word| pattern::decide(&shell.pattern(word), &subject)))
                })
            }
            Statement::For { variable, items, body } => self.for_loop(variable, items, body),
            Statement::While { condition, body } => self.while_loop(condition, body),
            Statement::Function(name, body) => {
                self.functions.insert(name.clone(), (body.clone(), self.source.clone()));
                Some(true)
            }
            Statement::Arithmetic(word) => {
                self.text(word);
                None
            }
            Statement::Unreadable(row) => {
                self.row = *row;
                self.gap("part of the script could not be parsed");
                None
            }
        }
    }

    fn condition(&mut self, condition: &Statement) -> Status {
        let was_examined = replace(&mut self.is_examined, true);
        let status = self.run(condition);
        self.is_examined = was_examined;
        status
    }

    /// The current path, unless it has ended.
    fn here(&self, status: Status) -> Option<Path> {
        self.is_live.then(|| Path { state: self.state.clone(), status })
    }

    /// Goes on from where `paths` meet.
    fn resume(&mut self, paths: impl IntoIterator<Item = Path>) -> Status {
        let joined = paths.into_iter().reduce(|mut joined, path| {
            if self.spend(path.state.variables.len() / 4 + path.state.files.by_path.len() / 4) {
                joined.state.join(&path.state);
            }
            Path { status: joined.status.filter(|_| joined.status == path.status), ..joined }
        });
        self.is_live = joined.is_some();
        let Path { state, status } = joined?;
        self.state = state;
        status
    }

    pub(super) fn jump(&mut self, jump: Jump, status: Status) -> Status {
        self.jumps.extend(self.here(status).map(|path| (jump, path)));
        self.is_live = false;
        status
    }

    /// Runs `body`, then joins the paths that left it by one of `kinds`.
    pub(super) fn catching(&mut self, kinds: &[Jump], body: impl FnOnce(&mut Self) -> Status) -> Status {
        let mark = self.jumps.len();
        let status = body(self);
        let caught = self.jumps.extract_if(mark.., |(jump, _)| kinds.contains(jump)).map(|(_, path)| path);
        let caught: Vec<_> = caught.collect();
        self.resume(self.here(status).into_iter().chain(caught))
    }

    /// Runs `body` in a process of its own, of which only files and output last.
    pub(super) fn subshell(&mut self, body: impl FnOnce(&mut Self) -> Status) -> Status {
        let (mut outer, was_live) = (self.state.clone(), self.is_live);
        self.locals.push(Vec::new());
        let status = self.catching(&[Jump::Continue, Jump::Break, Jump::Return, Jump::Exit], body);
        self.locals.pop();
        outer.files.by_path = take(&mut self.state.files.by_path);
        outer.stdout = self.state.stdout.take();
        (self.state, self.is_live) = (outer, was_live);
        status
    }

    pub(super) fn output_of(&mut self, statement: &Statement) -> String {
        let (row, was_testing) = (self.row, take(&mut self.is_testing));
        let (_, output) = self.capturing(|shell| shell.subshell(|shell| shell.condition(statement)));
        (self.row, self.is_testing) = (row, was_testing);
        output
    }

    fn capturing(&mut self, body: impl FnOnce(&mut Self) -> Status) -> (Status, String) {
        let (outer, mark) = (self.state.stdout.replace(Rc::default()), self.jumps.len());
        let status = body(self);
        self.jumps[mark..].iter_mut().for_each(|(_, path)| path.state.stdout.clone_from(&outer));
        (status, Rc::unwrap_or_clone(replace(&mut self.state.stdout, outer).unwrap_or_default()))
    }

    /// Runs the body of the first arm whose test holds.
    fn choose<T>(&mut self, arms: &[(T, Statement)], test: impl Fn(&mut Self, &T) -> Status) -> Status {
        let start = self.checkpoint();
        let mut ends = Vec::new();
        for (condition, body) in arms {
            let holds = if self.is_live { test(self, condition) } else { break };
            let otherwise = self.here(Some(true)).filter(|_| holds != Some(true));
            if holds != Some(false) {
                let status = self.run(body);
                ends.extend(self.here(status));
            }
            self.resume(otherwise);
        }
        let status = self.resume(ends.into_iter().chain(self.here(Some(true))));
        self.end_branch(&start);
        status
    }

    fn chain(&mut self, links: &[(bool, Statement)]) -> Status {
        let start = self.checkpoint();
        // The paths on which the list so far has failed, and those on which it has succeeded.
        let mut paths = [Vec::new(), Vec::from_iter(self.here(Some(true)))];
        for (index, (on_success, link)) in links.iter().enumerate() {
            let calls_before = self.trace.calls.len();
            self.resume(take(&mut paths[usize::from(*on_success)]));
            let is_last = index + 1 == links.len();
            let status = if is_last { self.run(link) } else { self.condition(link) };
            if !on_success && self.is_live && status == Some(true) {
                self.mark_calls(start.calls..calls_before, Refusal::Silent);
            }
            for outcome in [false, true].into_iter().filter(|outcome| status != Some(!outcome)) {
                paths[usize::from(outcome)].extend(self.here(Some(outcome)));
            }
        }
        let status = self.resume(paths.into_iter().flatten());
        self.end_branch(&start);
        status
    }

    fn mark_calls(&mut self, calls: std::ops::Range<usize>, on_failure: Refusal) {
        self.trace.calls[calls].iter_mut().for_each(|call| call.on_failure = Some(on_failure));
    }

    fn pipeline(&mut self, stages: &[Statement]) -> Status {
        let (last, feeders) = stages.split_last()?;
        let outer = self.state.stdin.clone();
        for stage in feeders {
            let (_, output) = self.capturing(|shell| shell.subshell(|shell| shell.run(stage)));
            self.state.stdin = Some(output.into());
        }
        self.subshell(|shell| shell.run(last));
        self.state.stdin = outer;
        None
    }

    fn redirected(&mut self, inner: &Statement, redirects: &[Redirect]) -> Status {
        let (mut input, mut output, first_call) = (None, None, self.trace.calls.len());
        for redirect in redirects {
            match redirect {
                Redirect::Text(text) => input = Some(self.text(text)),
                Redirect::Read(path) => {
                    let path = self.text(path);
                    input = Some(self.read_file(&path));
                }
                Redirect::Write { path, appends } => output = Some((self.text(path), *appends)),
                Redirect::Mute => {}
            }
        }
        // `$(< file)` prints the file.
        if let (Statement::Command(command), Some(text)) = (inner, &input)
            && command.words.is_empty()
        {
            self.print(text);
        }
        let (outer, mark) = (input.map(|text| self.state.stdin.replace(text.into())), self.jumps.len());
        let status = match output {
            Some((path, appends)) => {
                let (status, text) = self.capturing(|shell| shell.run(inner));
                self.write_file(&path, &text, appends);
                status
            }
            None => self.run(inner),
        };
        if let Some(outer) = outer {
            self.jumps[mark..].iter_mut().for_each(|(_, path)| path.state.stdin.clone_from(&outer));
            self.state.stdin = outer;
        }
        if redirects.iter().any(|redirect| matches!(redirect, Redirect::Mute)) && self.is_examined {
            self.mark_calls(first_call..self.trace.calls.len(), Refusal::Silent);
        }
        status
    }

    fn for_loop(&mut self, variable: &str, items: &[Parts], body: &Statement) -> Status {
        let items = self.arguments(items);
        self.looping(|shell| {
            for item in &items {
                let next = |shell: &mut Self| {
                    shell.state.set_text(variable, item);
                    known(item).map(|_| true)
                };
                if known(item).is_some() {
                    next(shell);
                    shell.catching(&[Jump::Continue], |shell| shell.run(body));
                } else {
                    // It stands for any number of items.
                    shell.repeat(next, body);
                }
            }
            None
        })
    }

    fn while_loop(&mut self, condition: &Statement, body: &Statement) -> Status {
        let waits_for_success = match condition {
            Statement::Sequence(statements) => matches!(statements.last(), Some(Statement::Not(_))),
            other => matches!(other, Statement::Not(_)),
        };
        let test = |shell: &mut Self| {
            let first_call = shell.trace.calls.len();
            let status = shell.condition(condition);
            if waits_for_success {
                shell.mark_calls(first_call..shell.trace.calls.len(), Refusal::Stalls);
            }
            status
        };
        self.looping(|shell| shell.repeat(test, body))
    }

    fn looping(&mut self, rounds: impl FnOnce(&mut Self) -> Status) -> Status {
        let start = self.checkpoint();
        self.catching(&[Jump::Break], |shell| {
            let status = rounds(shell);
            shell.end_loop(&start);
            status
        })
    }

    /// Follows a loop until one more round would show nothing new.
    fn repeat(&mut self, test: impl Fn(&mut Self) -> Status, body: &Statement) -> Status {
        let (mut ends, mut widenings) = (Vec::new(), 0);
        for round in 0.. {
            let Some(start) = self.here(None) else { break };
            let (holds, jumps) = (test(self), self.jumps.len());
            ends.extend(self.here(None).filter(|_| holds != Some(true)));
            if holds == Some(false) {
                break;
            }
            self.catching(&[Jump::Continue], |shell| shell.run(body));
            if holds.is_none() || self.jumps.len() > jumps || round >= EXACT_ROUNDS {
                widenings += 1;
                self.state.join(&start.state);
            }
            if self.state == start.state || widenings > WIDENING_ROUNDS || !self.spend(self.state.variables.len()) {
                // Even `while true` ends, by a signal or `set -e`, but nothing after it then runs.
                ends.extend(self.here(None).filter(|_| self.state != start.state));
                break;
            }
        }
        self.resume(ends)
    }

    pub(super) fn print(&mut self, text: &str) {
        let size = self.state.stdout.as_ref().map(|stdout| stdout.len() + text.len());
        let fits = size.is_some_and(|size| self.spend(size / 256) && size <= limits::SCRIPT_BYTES);
        if let Some(stdout) = &mut self.state.stdout {
            Rc::make_mut(stdout).push_str(if fits { text } else { UNKNOWN });
        }
    }
}
