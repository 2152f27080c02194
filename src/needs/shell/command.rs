//! Runs one simple command: a function, a wrapper, a shell, a script or a program.

use std::mem::{replace, take};
use std::rc::Rc;
use std::sync::Arc;

use super::Shell;
use super::flow::Jump;
use super::parse::parse_once;
use super::programs::{PROGRAMS, Wrapper};
use super::source::Source;
use super::state::{Status, UNKNOWN, Value, known};
use super::syntax::{Assigned, Assignment, Command, Part};
use crate::limits;
use crate::needs::{Call, Gap, Word, kubectl};

impl Shell<'_> {
    pub(super) fn command(&mut self, command: &Command) -> Status {
        self.row = command.row;
        let arguments = self.arguments(&command.words);
        if command.declares {
            return self.declare(&arguments, &command.assignments);
        }
        if arguments.is_empty() {
            command.assignments.iter().for_each(|assignment| self.assign(assignment));
            return None;
        }
        let names = command.assignments.iter().map(|assignment| &assignment.name);
        let before: Vec<_> = names.map(|name| (name, self.state.variables.get(name.as_str()).cloned())).collect();
        let exported = self.state.exported.clone();
        for assignment in &command.assignments {
            self.assign(assignment);
            self.state.export(&assignment.name);
        }
        let status = self.call_function(&arguments).unwrap_or_else(|| self.execute(&arguments));
        if !before.is_empty() {
            before.into_iter().for_each(|(name, value)| self.state.restore(name, value));
            self.state.exported = exported;
        }
        status
    }

    fn assign(&mut self, Assignment { name, appends, value }: &Assignment) {
        let mut elements =
            self.state.variables.get(name.as_str()).filter(|_| *appends).map_or(Vec::new(), |old| old.to_vec());
        match value {
            Assigned::Scalar(word) => {
                // `ARGS="$ARGS --flag"` starts from nothing.
                let extends_itself = matches!(word.first().map(|piece| &piece.part),
                    Some(Part::Parameter(first)) if first.name == *name && first.operator.is_empty());
                if extends_itself && self.lookup(name).is_none() {
                    self.state.set_text(name, "");
                }
                elements = vec![elements.concat() + &self.text(word)];
            }
            Assigned::Array(words) => elements.extend(self.arguments(words)),
            Assigned::Element(word) => {
                self.text(word);
                elements = vec![UNKNOWN.to_owned()];
            }
        }
        let is_keyed = matches!(value, Assigned::Array(_)) && elements.iter().any(|item| item.starts_with('['));
        if is_keyed || !self.spend(elements.iter().map(|element| element.len() + 32).sum::<usize>() / 64) {
            elements = vec![UNKNOWN.to_owned()];
        }
        self.state.set(name, elements.into());
    }

    fn declare(&mut self, arguments: &[String], assignments: &[Assignment]) -> Status {
        let (keyword, rest) = arguments.split_first()?;
        let (flags, operands): (Vec<_>, Vec<_>) = rest.iter().partition(|argument| argument.starts_with('-'));
        let has = |flag| flags.iter().any(|flags| flags.contains(flag));
        let is_local = !matches!(keyword.as_str(), "export" | "readonly") && !has('g');
        let operands = operands.iter().map(|word| word.split_once('=').map_or((&***word, None), |(n, v)| (n, Some(v))));
        let names = operands.clone().map(|(name, _)| name).chain(assignments.iter().map(|a| a.name.as_str()));
        for name in names {
            self.state.is_open |= known(name).is_none();
            if let Some(frame) = self.locals.last_mut().filter(|_| is_local) {
                frame.push((name.to_owned(), self.state.variables.get(name).cloned()));
            }
            if keyword == "export" || has('x') {
                self.state.export(name);
            }
        }
        for (name, value) in operands.filter(|_| !has('f')) {
            match value {
                Some(value) => self.state.set_text(name, value),
                None if is_local => self.state.set(name, Value::default()),
                None => {}
            }
        }
        for assignment in assignments {
            self.assign(assignment);
            if has('n') || has('i') {
                self.state.set_text(&assignment.name, UNKNOWN);
            }
        }
        Some(true)
    }

    fn call_function(&mut self, arguments: &[String]) -> Option<Status> {
        let (name, arguments) = arguments.split_first()?;
        let (body, source) = self.functions.get(name)?.clone();
        // The first call has shown what a function that calls itself to retry can do.
        if self.running.iter().filter(|running| *running == name).count() > 1 {
            return Some(None);
        }
        self.running.push(name.clone());
        self.locals.push(vec![("@".to_owned(), self.lookup("@"))]);
        self.state.set("@", arguments.into());
        let status = self.within(source, |shell| shell.catching(&[Jump::Return], |shell| shell.run(&body)));
        for (name, value) in self.locals.pop().into_iter().flatten().rev() {
            self.state.restore(&name, value);
        }
        self.running.pop();
        Some(status)
    }

    /// Runs anything but a function.
    pub(super) fn execute(&mut self, arguments: &[String]) -> Status {
        let (path, rest) = arguments.split_first()?;
        if self.depth >= limits::SCRIPT_DEPTH || !self.spend(arguments.len()) {
            self.gap("the script nests or recurses too deeply to follow");
            return None;
        }
        self.depth += 1;
        let status = self.dispatch(path, rest);
        self.depth -= 1;
        status
    }

    fn dispatch(&mut self, path: &str, arguments: &[String]) -> Status {
        let program = file_name(path);
        self.sleeps += usize::from(program == "sleep");
        if let Some((text, source)) = self.script_at(path).filter(|(text, _)| is_shell_script(text)) {
            return self.child_shell(&text, source, path, arguments);
        }
        if let Some(status) = self.builtin(program, arguments).or_else(|| self.utility(program, arguments)) {
            return status;
        }
        if let Some(wrapper) = PROGRAMS.wrappers.get(program) {
            return self.wrapped(program, wrapper, arguments);
        }
        if PROGRAMS.shells.contains(program) {
            return self.interpreter(program, arguments);
        }
        self.record(Some(program), arguments);
        None
    }

    fn wrapped(&mut self, program: &str, wrapper: &Wrapper, mut rest: &[String]) -> Status {
        while let Some(flag) = rest.first().filter(|flag| flag.starts_with('-')) {
            rest = rest.get(1 + usize::from(wrapper.valued.contains(flag))..)?;
        }
        rest = rest.get(wrapper.operands..)?;
        if rest.is_empty() {
            return None;
        }
        let status = self.subshell(|shell| {
            while let Some((name, value)) = rest.first().and_then(|word| word.split_once('=')) {
                shell.state.set_text(name, value);
                shell.state.export(name);
                rest = &rest[1..];
            }
            match rest {
                [line] if program == "watch" => shell.evaluate(line),
                [flag, line] if flag == "-c" => shell.evaluate(line),
                _ if program == "time" => shell.call_function(rest).unwrap_or_else(|| shell.execute(rest)),
                _ => shell.execute(rest),
            }
        });
        if program == "exec" { self.jump(Jump::Exit, status) } else { status }
    }

    /// `sh [OPTIONS] [-c SCRIPT NAME | FILE] ARGUMENTS...`
    fn interpreter(&mut self, program: &str, mut rest: &[String]) -> Status {
        let mut letters = String::new();
        while let Some(flag) = rest.first().filter(|flag| flag.starts_with(['-', '+']) && !flag.contains(['\n', ' '])) {
            let short = if flag.starts_with("--") { "" } else { flag };
            letters += short;
            rest = rest.get(1 + usize::from(short.ends_with(['o', 'O']))..)?;
        }
        match rest {
            [text, rest @ ..] if letters.contains('c') => {
                let (name, arguments) = rest.split_first().map_or((program, rest), |(name, rest)| (name, rest));
                self.child_shell(text, self.source_of_text(text), name, arguments)
            }
            [path, arguments @ ..] if !letters.contains('s') => {
                let Some((text, source)) = self.script_at(path) else {
                    self.record(Some(file_name(path)), arguments);
                    return None;
                };
                self.child_shell(&text, source, path, arguments)
            }
            arguments => {
                let text = self.state.stdin.take()?;
                self.child_shell(&text, self.source_of_text(&text), program, arguments)
            }
        }
    }

    fn child_shell(&mut self, text: &str, source: Rc<Source>, name: &str, arguments: &[String]) -> Status {
        let functions = self.functions.clone();
        self.spend(functions.len() + self.state.variables.len());
        let status = self.subshell(|shell| {
            let exported = shell.state.exported.clone();
            Rc::make_mut(&mut shell.state.variables).retain(|name, _| exported.contains(&**name));
            shell.state.exports_all = false;
            shell.state.set_text("0", name);
            shell.state.set_text("BASH_SOURCE", name);
            shell.state.set("@", arguments.into());
            let outer_traps = take(&mut shell.traps);
            let status = shell.catching(&[Jump::Exit], |shell| shell.script(text, source));
            for (action, source, row) in replace(&mut shell.traps, outer_traps) {
                shell.is_live = true;
                shell.subshell(|shell| {
                    shell.within(source, |shell| {
                        shell.row = row;
                        shell.evaluate(&action)
                    })
                });
            }
            status
        });
        self.functions = functions;
        status
    }

    /// Runs text in the current shell, as `eval` does.
    pub(super) fn evaluate(&mut self, text: &str) -> Status {
        self.script(text, self.source_of_text(text))
    }

    pub(super) fn script(&mut self, text: &str, source: Rc<Source>) -> Status {
        if text.len() > limits::SCRIPT_BYTES {
            self.oversized = Some(self.location());
            return None;
        }
        if !self.spend(20 + text.len() / 8) {
            return None;
        }
        let script = parse_once(text, self.depth);
        self.within(source, |shell| shell.run(&script))
    }

    /// Notes a program that may call the API.
    pub(super) fn record(&mut self, program: Option<&str>, arguments: &[String]) {
        let is_client = program.is_some_and(|program| PROGRAMS.clients.contains(program));
        let is_kubectl = matches!(program, Some("kubectl" | "oc"));
        let args: Vec<Word> = arguments.iter().map(Word::from).collect();
        let output = is_kubectl.then(|| kubectl::output(&args, self.state.stdin.as_deref(), self.container.release));
        self.print(&output.flatten().unwrap_or(UNKNOWN.to_owned()));
        let environment_size = self.state.environment().map(|(_, value)| value.len() + 64).sum::<usize>();
        if !self
            .spend(100 + self.earlier.len() + (environment_size + self.state.stdin.as_deref().map_or(0, str::len)) / 64)
        {
            return;
        }
        let location = self.location();
        if program.is_some_and(|program| known(program).is_none()) {
            return self.trace.gaps.push(Gap::opaque("a command is only known at run time", location));
        }
        if self.is_secret && !is_client {
            return self
                .trace
                .gaps
                .push(Gap::opaque("a script in a Secret runs a program that is not followed", location));
        }
        let earlier = self.earlier.clone();
        if is_kubectl && kubectl::bears_on_later_calls(&args, self.is_examined) {
            self.earlier.push(if self.is_secret { kubectl::unknown_login() } else { args.as_slice().into() });
        } else if arguments.iter().any(|word| PROGRAMS.kubeconfig_writers.contains(word)) {
            self.earlier.push(kubectl::unknown_login());
        }
        self.trace.calls.push(Call {
            program: program.map(str::to_owned),
            args,
            env: Arc::new(self.state.environment().map(|(name, value)| (name.clone(), value.into())).collect()),
            stdin: self.state.stdin.as_deref().map(Word::from),
            location,
            files: self.state.files.clone(),
            on_failure: None,
            earlier,
            is_secret: self.is_secret,
        });
    }
}

pub fn file_name(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or(path)
}

/// Whether a file that is run by its path goes to a shell.
fn is_shell_script(text: &str) -> bool {
    let shebang = text.lines().next().and_then(|line| line.strip_prefix("#!"));
    text != UNKNOWN
        && shebang.is_none_or(|line| line.split_whitespace().any(|word| PROGRAMS.shells.contains(file_name(word))))
}
