//! Follows a program from `main`, with sets of abstract values in place of real ones.
//!
//! A function is followed once for each distinct list of arguments, which is what sees through wrappers and generics.
//! Fields and package variables are one store for the whole program, so passes repeat until the store stops growing.
//! Each pass builds a graph of what runs under which flag or command, and the last one is kept.

mod calls;
mod conditions;
mod expressions;
mod foreign;
mod literals;
mod memory;
mod methods;
mod requests;
mod settings;
mod statements;
mod targets;
mod type_tests;
mod types;
mod unset_fields;
mod value;

use std::collections::{HashMap, HashSet};

use itertools::Itertools;
use semver::Version;

use super::behaviour::{Behaviour, DefinedKind, Guard, Node, START, Setting, Unresolved};
use super::library::{Fact, LIBRARY, Use};
use super::program::{FileId, FunctionId, Program, TypeId};
use super::syntax::Slot;
use crate::limits;
use crate::manifest::Location;
use calls::{Caller, Context};
use memory::Memory;
use value::Values;

/// `versions` holds the requirements of the module with the `main` package.
pub fn follow<'a>(program: &'a Program<'a>, versions: &'a HashMap<String, Version>) -> Behaviour {
    let (memory, pass, frame) = Default::default();
    let mut machine =
        Machine { program, versions, memory, pass, frame, facts: HashMap::new(), kind_packages: HashMap::new() };
    for _ in 1..limits::GO_PASSES {
        machine.run(false);
        if !machine.memory.take_staleness() {
            break;
        }
    }
    machine.run(true);
    machine.finish()
}

struct Machine<'a> {
    program: &'a Program<'a>,
    versions: &'a HashMap<String, Version>,
    memory: Memory<'a>,
    pass: Pass<'a>,
    frame: Frame<'a>,
    facts: HashMap<(Use, &'a str, &'a str), Vec<&'static Fact>>,
    kind_packages: HashMap<&'a str, bool>,
}

#[derive(Default)]
struct Pass<'a> {
    /// Only the last pass records requests, and trusts that a field which nothing has set is never set.
    is_last: bool,
    behaviour: Behaviour,
    contexts: HashMap<(FunctionId, Vec<Values<'a>>), usize>,
    evaluated: Vec<Context<'a>>,
    context_counts: HashMap<FunctionId, usize>,
    /// Contexts that lay too deep to follow at once.
    postponed: Vec<(usize, FunctionId, Vec<Values<'a>>)>,
    callers: Vec<Caller<'a>>,
    landmarks: HashMap<Landmark, Node>,
    /// The calls whose kind is known in some context, and those where it is not in a context without real arguments.
    resolved: HashSet<Location>,
    doubtful: Vec<(Location, Unresolved, Node)>,
    declared_settings: HashSet<usize>,
    depth: usize,
    steps: usize,
    is_spent: bool,
}

/// A node that is reached when a file has code that runs, when a value of a type is made, or when a function is named.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Landmark {
    File(FileId),
    Package(usize),
    Type(TypeId),
    Function(FunctionId),
}

#[derive(Default)]
struct Frame<'a> {
    function: FunctionId,
    file: FileId,
    here: Node,
    /// Of the last assignment, call or literal.
    line: usize,
    locals: Vec<Values<'a>>,
    /// What the locals held before each assignment, to be joined back in where branches meet.
    overwritten: Vec<(Slot, Values<'a>)>,
    /// Of the innermost function or closure.
    result_slots: Vec<Slot>,
    results: Vec<Values<'a>>,
    /// The function is only mentioned here, so its arguments are not known yet.
    is_speculative: bool,
}

impl<'a> Machine<'a> {
    fn run(&mut self, is_last: bool) {
        self.pass = Pass { is_last, ..Pass::default() };
        self.frame = Frame { here: self.node(), ..Frame::default() };
        for &root in &self.program.roots {
            self.invoke(root, Vec::new(), Vec::new(), 0);
        }
        while let Some((context, function, locals)) = self.pass.postponed.pop() {
            self.enter(context, function, locals);
        }
    }

    fn finish(mut self) -> Behaviour {
        let kinds = self.defined_kinds();
        self.record_markers();
        for file in self.program.files.iter().map(|file| file.syntax) {
            if let Some(line) = file.unread {
                self.unresolved_at(Location { file: file.path.clone(), line }, Unresolved::Syntax, START);
            }
        }
        self.note_frameworks();
        for (location, what, node) in std::mem::take(&mut self.pass.doubtful) {
            if !self.pass.resolved.contains(&location) {
                self.unresolved_at(location, what, node);
            }
        }
        let setting = |(&(source, name), default): (&(_, &str), &Option<&str>)| {
            (Setting { source, name: name.to_owned() }, default.map(str::to_owned))
        };
        let settings = self.memory.settings.iter().map(setting).collect();
        let commands = self.memory.commands.into_values().collect();
        let mut behaviour = Behaviour { settings, commands, kinds, ..self.pass.behaviour };
        behaviour.prune();
        behaviour
    }

    /// A framework from another module finds its own client, so its import is all that shows.
    fn note_frameworks(&mut self) {
        let imports =
            self.program.files.iter().flat_map(|file| file.syntax.imports.iter().map(|it| (&file.syntax.path, it)));
        let is_unread = |path: &str| LIBRARY.conventions.frameworks.matches(path) && !self.program.has_package(path);
        let unread =
            imports.unique_by(|(_, import)| &import.path).filter(|(_, import)| is_unread(&import.path)).collect_vec();
        for (file, import) in unread {
            let location = Location { file: file.clone(), line: import.line };
            self.unresolved_at(location, Unresolved::Library(import.path.to_string()), START);
        }
    }

    fn defined_kinds(&mut self) -> Vec<DefinedKind> {
        let mut kinds = Vec::new();
        for declared in self.program.types.iter().filter(|declared| declared.is_api_object()) {
            let Some(group) = self.group_of_package(declared.file) else { continue };
            kinds.push(DefinedKind {
                package: self.program.package_of(declared.file).import_path.to_owned(),
                group: group.to_owned(),
                kind: declared.syntax.name.to_string(),
                plural: declared.syntax.markers.plural.as_deref().map(str::to_owned),
                is_cluster_scoped: declared.syntax.markers.is_cluster_scoped,
            });
        }
        kinds
    }

    fn location(&self, line: usize) -> Location {
        Location { file: self.program.files[self.frame.file].syntax.path.clone(), line }
    }

    fn unresolved_at(&mut self, location: Location, what: Unresolved, node: Node) {
        if self.pass.is_last {
            self.pass.behaviour.unresolved.entry((location, what)).or_default().insert(node);
        }
    }

    fn node(&mut self) -> Node {
        self.pass.behaviour.edges.push(Vec::new());
        self.pass.behaviour.edges.len() - 1
    }

    fn link(&mut self, from: Node, to: Node, guard: Option<Guard>) {
        if self.pass.is_last {
            self.pass.behaviour.edges[from].push((to, guard));
        }
    }

    /// A node that is reached from here if the guard holds.
    fn guarded(&mut self, guard: Guard) -> Node {
        let node = self.node();
        self.link(self.frame.here, node, Some(guard));
        node
    }

    /// Does `work` as if at `node`.
    fn at<T>(&mut self, node: Node, work: impl FnOnce(&mut Self) -> T) -> T {
        let outer = std::mem::replace(&mut self.frame.here, node);
        let result = work(self);
        self.frame.here = outer;
        result
    }

    fn landmark(&mut self, landmark: Landmark) -> Node {
        self.pass.landmarks.get(&landmark).copied().unwrap_or_else(|| {
            let node = self.node();
            self.pass.landmarks.insert(landmark, node);
            node
        })
    }

    fn reach(&mut self, landmark: Landmark) {
        let node = self.landmark(landmark);
        self.link(self.frame.here, node, None);
    }
}
