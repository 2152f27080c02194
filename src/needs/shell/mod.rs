//! Which programs a container runs, found by evaluating its command and scripts.

mod builtins;
mod command;
mod condition;
mod expand;
mod flow;
mod guards;
mod mask;
mod memo;
mod parse;
mod pattern;
mod programs;
mod source;
mod state;
mod syntax;
#[cfg(test)]
pub mod tests;
mod utilities;
mod words;

use std::collections::{BTreeMap, HashMap};
use std::rc::Rc;
use std::sync::Arc;

use itertools::Itertools;

use super::call::{API_HOST, File};
use super::{Call, Container, Gap, Word};
use crate::error::{Failure, Result};
use crate::limits;
use crate::manifest::{Json, Location};
use command::file_name;
use flow::{Jump, Path};
pub use memo::trace_once;
use programs::PROGRAMS;
use source::Source;
use state::{State, Value};
use syntax::Statement;

const SIDE_COMMANDS: [&str; 5] =
    ["/lifecycle/postStart", "/startupProbe", "/readinessProbe", "/livenessProbe", "/lifecycle/preStop"];

#[derive(Debug, Default)]
pub struct Trace {
    /// Every program that may call the API. Builtins and plain utilities are left out.
    pub calls: Vec<Call>,
    pub gaps: Vec<Gap>,
}

/// Follows the container's command, then its lifecycle hooks and probes.
pub fn trace(container: &Container) -> Result<Trace> {
    let mut shell = Shell::new(container);
    shell.main_process();
    for field in SIDE_COMMANDS {
        let arguments = shell.load(&[&format!("{field}/exec/command")], field.contains("Probe"));
        shell.subshell(|shell| shell.execute(&arguments));
    }
    if let Some(location) = shell.oversized {
        let most = limits::SCRIPT_BYTES / limits::MIB;
        return Err(Failure::limit(format!("{location}: the script is larger than {most} MiB")));
    }
    // Loops and functions reach the same call many times.
    let key = |call: &Call| {
        let Call { program, args, env, stdin, location, on_failure, earlier, files, .. } = call.clone();
        (program, args, env, stdin, location, on_failure, earlier.last().cloned(), Arc::as_ptr(&files.by_path))
    };
    let calls = shell.trace.calls.into_iter().unique_by(key).collect();
    Ok(Trace { calls, gaps: shell.trace.gaps.into_iter().unique().collect() })
}

/// Evaluates scripts without running them. What only a run could tell is [`Word::UNKNOWN`].
struct Shell<'a> {
    container: &'a Container<'a>,
    trace: Trace,
    state: State,
    /// False once the current path has left by `exit`, `return`, `break` or `continue`.
    is_live: bool,
    /// The paths that have left so, until the construct that they leave takes them up.
    jumps: Vec<(Jump, Path)>,
    functions: HashMap<String, (Rc<Statement>, Rc<Source>)>,
    /// The functions that are under way.
    running: Vec<String>,
    /// For each of them, the values that its local variables hide.
    locals: Vec<Vec<(String, Option<Value>)>>,
    traps: Vec<(String, Rc<Source>, usize)>,
    /// See [`Call::earlier`].
    earlier: Vec<Arc<[Word]>>,
    /// How often `sleep` has run.
    sleeps: usize,
    /// A word is being expanded for `[` or `case`.
    is_testing: bool,
    /// The script looks at the status or output of the current command.
    is_examined: bool,
    is_secret: bool,
    source: Rc<Source>,
    row: usize,
    mounted: BTreeMap<String, Rc<Source>>,
    /// The container's arguments as the kubelet expands them, any of which may be a script.
    inline: Vec<(String, Rc<Source>)>,
    depth: usize,
    steps_left: Option<usize>,
    oversized: Option<Location>,
}

impl<'a> Shell<'a> {
    fn new(container: &'a Container) -> Self {
        let mut state = State { is_open: container.env_is_open, exports_all: true, ..State::default() };
        state.set_text("KUBERNETES_SERVICE_HOST", API_HOST);
        state.set_text("KUBERNETES_PORT_443_TCP_ADDR", API_HOST);
        for name in ["KUBERNETES_SERVICE_PORT", "KUBERNETES_SERVICE_PORT_HTTPS", "KUBERNETES_PORT_443_TCP_PORT"] {
            state.set_text(name, "443");
        }
        container.env.iter().for_each(|(name, value)| state.set_text(name, value.raw()));
        state.exports_all = false;
        container.spec.text("/workingDir").unwrap_or("/").clone_into(&mut state.files.working_dir);
        let mut mounted = BTreeMap::new();
        for (path, file) in container.files() {
            let text = Arc::<str>::from(file.text);
            state.files.write(&path, File { text: text.clone(), is_secret: file.object.id.kind == "Secret" });
            let source = Source::Field { object: file.object, pointer: file.pointer, text };
            mounted.insert(state.files.absolute(&path), Rc::new(source));
        }
        Self {
            container,
            trace: Trace::default(),
            state,
            is_live: true,
            jumps: Vec::new(),
            functions: HashMap::new(),
            running: Vec::new(),
            locals: Vec::new(),
            traps: Vec::new(),
            earlier: Vec::new(),
            sleeps: 0,
            is_testing: false,
            is_examined: false,
            is_secret: false,
            source: field_source(container, "/image", ""),
            row: 0,
            mounted,
            inline: Vec::new(),
            depth: 0,
            steps_left: Some(limits::SCRIPT_STEPS),
            oversized: None,
        }
    }

    fn main_process(&mut self) {
        let mut arguments = self.load(&["/command", "/args"], true);
        if self.container.spec.items("/command").is_empty() {
            // Most entrypoints that we do not know end in `exec "$@"`.
            let names_program = arguments.first().is_some_and(|first| {
                let is_known = [&PROGRAMS.shells, &PROGRAMS.clients].iter().any(|set| set.contains(file_name(first)));
                is_known || first == "helm" || (first.ends_with(".sh") && self.script_at(first).is_some())
            });
            match PROGRAMS.entrypoint(&self.container.image) {
                _ if names_program => {}
                Some("") => {}
                Some(program) => arguments.insert(0, program.to_owned()),
                None => {
                    self.source = field_source(self.container, "/image", "");
                    return self.record(None, &arguments);
                }
            }
        }
        self.subshell(|shell| shell.execute(&arguments));
    }

    /// The command line in some fields of the container, which becomes the current source.
    /// The kubelet expands `$(VAR)` in commands and probes, but not in lifecycle hooks.
    fn load(&mut self, fields: &[&str], expands: bool) -> Vec<String> {
        let container = self.container;
        self.inline.clear();
        for field in fields {
            for (index, (word, written)) in container.words(field).iter().zip(container.spec.items(field)).enumerate() {
                let written = written.as_str().unwrap_or(word.raw());
                let source = field_source(container, &format!("{field}/{index}"), written);
                self.inline.push((if expands { word.raw() } else { written }.to_owned(), source));
            }
        }
        if let Some(field) = fields.iter().find(|field| !container.spec.items(field).is_empty()) {
            (self.source, self.row) = (field_source(container, field, ""), 0);
        }
        self.inline.iter().map(|(argument, _)| argument.clone()).collect()
    }

    /// Counts work against the limit. False once that is used up.
    fn spend(&mut self, steps: usize) -> bool {
        let Some(left) = self.steps_left else { return false };
        if steps > left {
            self.gap("the script takes too many steps to follow to its end");
        }
        self.steps_left = left.checked_sub(steps);
        self.steps_left.is_some()
    }

    fn gap(&mut self, reason: &str) {
        if self.steps_left.is_some() && self.trace.gaps.last().is_none_or(|last| last.reason != reason) {
            self.trace.gaps.push(Gap::new(reason, self.location()));
        }
    }
}

fn field_source(container: &Container, field: &str, text: &str) -> Rc<Source> {
    let pointer = format!("{}{field}", container.pointer);
    Rc::new(Source::Field { object: container.workload.object.clone(), pointer, text: text.into() })
}
