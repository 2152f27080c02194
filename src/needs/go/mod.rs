//! What a Go program asks of the API server, read from its source. Nothing is built, downloaded or run.
//!
//! `tree` finds the packages and `syntax` parses them. `flow` follows each binary once, into a `Behaviour`.
//! For each container, `matching` picks the binary, `running` applies its arguments, and `derive` makes the needs.

mod behaviour;
mod build_files;
mod derive;
mod evidence;
mod flow;
mod library;
mod matching;
mod program;
mod resources;
mod running;
mod syntax;
mod tree;

use std::collections::{BTreeMap, HashMap};
use std::fmt;
use std::path::Path;
use std::sync::{Arc, OnceLock};

use itertools::Itertools;
use serde::Serialize;

pub use evidence::{SourceUse, Strength};
pub use matching::{MatchedBy, ProgramOverride};
pub use resources::UNKNOWN_GROUP;
pub use tree::{is_source_file, source_files};

use super::helm::Revision;
use super::{Call, Container, Derived, Gap, Word};
use crate::error::{Failure, Result};
use crate::manifest::Json;
use crate::rbac::Account;
use crate::{limits, text};
use behaviour::Behaviour;
use build_files::{Main, project_name};
use matching::{Match, Matcher};
use running::Invocation;
use tree::Tree;

/// The program that a container was matched to.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct MatchedProgram {
    pub container: String,
    /// The folder of the `main` package, below the source's own.
    pub main: String,
    pub subcommand: Option<String>,
    pub matched_by: MatchedBy,
}

impl MatchedProgram {
    /// The package as `go build` takes it, and the subcommand.
    pub fn command(&self) -> String {
        [spelled(&self.main)].iter().chain(&self.subcommand).join(" ")
    }
}

impl fmt::Display for MatchedProgram {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "container {} runs the Go package {}", self.container, spelled(&self.main))?;
        self.subcommand.iter().try_for_each(|subcommand| write!(f, " with the subcommand `{subcommand}`"))?;
        f.write_str(match self.matched_by {
            MatchedBy::Config => ", as the config says",
            MatchedBy::Command => ", by its command",
            MatchedBy::Image => ", by its image",
            MatchedBy::Dockerfile => ", by the Dockerfile",
            MatchedBy::OnlyProgram => ", the source's only program",
        })
    }
}

/// A folder as `go build` takes it.
fn spelled(folder: &str) -> String {
    if matches!(folder, "" | ".") { "./".to_owned() } else { format!("./{folder}") }
}

/// A folder of Go modules. Each binary is read when a container first runs it.
#[derive(Debug)]
pub struct GoSource {
    tree: Tree,
    mains: Vec<Main>,
    behaviours: BTreeMap<String, OnceLock<Result<Behaviour>>>,
}

/// The source, as one chart uses it.
#[derive(Clone, Debug)]
pub struct ChartSource {
    pub source: Arc<GoSource>,
    pub overrides: Vec<ProgramOverride>,
    /// The user named this folder for the chart, so one of its images is built from it.
    pub is_named: bool,
    pub chart_name: String,
}

impl GoSource {
    /// `shown` is how reports name the folder.
    pub fn open(folder: &Path, shown: &Path) -> Result<Self> {
        let tree = Tree::open(folder, shown)?;
        let folders = tree.main_folders()?;
        Failure::past(limits::GO_MAINS, folders.len(), "main packages in the Go source")?;
        let mains = if folders.is_empty() { Vec::new() } else { build_files::mains(&tree, &folders)? };
        Ok(Self { tree, mains, behaviours: folders.into_iter().map(|folder| (folder, OnceLock::new())).collect() })
    }

    pub fn has_module(&self) -> bool {
        !self.tree.modules.is_empty()
    }

    pub fn has_program(&self) -> bool {
        !self.behaviours.is_empty()
    }

    /// Refuses an override whose package the source does not have.
    pub fn check(&self, wanted: &ProgramOverride) -> Result<()> {
        if wanted.main == ProgramOverride::NONE || self.behaviours.contains_key(&tree::join("", &wanted.main)) {
            return Ok(());
        }
        let known = text::short_list(self.behaviours.keys().map(|folder| spelled(folder)).collect_vec(), 8);
        Err(Failure::new(format!("the Go source has no main package in {:?}", wanted.main), format!("it has {known}")))
    }

    fn behaviour(&self, folder: &str) -> Option<Result<&Behaviour>> {
        Some(self.behaviours.get(folder)?.get_or_init(|| self.read(folder)).as_ref().map_err(Failure::clone))
    }

    /// Works on threads of its own: it needs deep stacks, and the callers' threads may all be waiting for it.
    fn read(&self, folder: &str) -> Result<Behaviour> {
        let pool = rayon::ThreadPoolBuilder::new()
            .num_threads(rayon::current_num_threads().min(limits::GO_THREADS))
            .stack_size(limits::GO_STACK_BYTES)
            .build();
        let pool = pool.map_err(Failure::wrap("cannot start a thread", "free some memory, or pass --no-source"))?;
        let follow = || {
            let packages = self.tree.packages_from(folder)?;
            let no_versions = HashMap::new();
            let versions = self.tree.module_of(folder).map_or(&no_versions, |module| &module.requirements);
            Ok(flow::follow(&program::Program::link(&packages), versions))
        };
        std::thread::scope(|scope| scope.spawn(|| pool.install(follow)).join())
            .unwrap_or_else(|panic| std::panic::resume_unwind(panic))
    }
}

impl ChartSource {
    /// The needs of a program that the source holds. `is_only_stranger` says whether we know every other image.
    pub fn needs(
        &self,
        call: &Call,
        container: &Container,
        revision: Revision,
        is_only_stranger: impl Fn() -> bool,
    ) -> Result<Option<Derived>> {
        let chosen =
            self.overrides.iter().find(|wanted| wanted.applies_to(container) && is_main_process(call, container));
        let (folder, matched_by) = match chosen.map(|wanted| tree::join("", &wanted.main)) {
            Some(folder) => (folder, MatchedBy::Config),
            None => match self.matcher(&is_only_stranger).find(call, container) {
                Match::One(main, reason) => (main.folder.clone(), reason),
                Match::Doubtful(mains) => {
                    let mains = text::short_list(mains.iter().map(|main| spelled(&main.folder)).collect_vec(), 3);
                    return Ok(Some(doubt(call, container, &format!("any of {mains}"))));
                }
                Match::None => return Ok(None),
            },
        };
        let Some(behaviour) = self.source.behaviour(&folder).transpose()? else { return Ok(None) };
        let mut arguments = self.arguments(call, &folder);
        arguments.splice(
            ..0,
            chosen.iter().flat_map(|it| &it.subcommand).flat_map(|it| it.split_whitespace()).map(Word::from),
        );
        let invocation = Invocation { behaviour, arguments, env: &call.env, env_is_open: container.env_is_open };
        if invocation.lacks_subcommand() {
            return Ok(Some(doubt(call, container, &format!("any subcommand of {}", spelled(&folder)))));
        }
        let program = MatchedProgram {
            container: container.spec.text("/name").unwrap_or_default().to_owned(),
            main: if folder.is_empty() { ".".to_owned() } else { folder },
            subcommand: invocation.subcommand(),
            matched_by,
        };
        let asker = format!("the Go program {}", program.command());
        let grants = &revision.policy.grants(&Account::of(container.workload));
        let (namespace, catalog) = (container.namespace(), &revision.release.catalog);
        let mut derived =
            derive::Run { behaviour, reach: invocation.reach(), asker, namespace, grants, catalog }.derive();
        derived.gaps.insert(0, Gap::of_program(program, call.location.clone()));
        Ok(Some(derived))
    }

    fn matcher<'a>(&'a self, is_only_stranger: &'a dyn Fn() -> bool) -> Matcher<'a> {
        let modules = self.source.mains.iter().filter_map(|main| self.source.tree.outermost_module_of(&main.folder));
        // A module inside a repository is often called `operator` or `backend`.
        let names = modules.flat_map(|it| {
            [
                project_name(&it.path),
                project_name(it.path.strip_suffix(&it.folder).unwrap_or(&it.path).trim_end_matches('/')),
            ]
        });
        let mut matcher = Matcher {
            mains: &self.source.mains,
            projects: names.unique().collect(),
            is_sole_image: false,
            is_only_stranger,
        };
        matcher.is_sole_image = (self.is_named || matcher.is_own_name(&self.chart_name)) && is_only_stranger();
        matcher
    }

    /// The container's arguments, behind those that its image supplies.
    fn arguments(&self, call: &Call, folder: &str) -> Vec<Word> {
        let images = self.source.mains.iter().filter(|main| main.folder == folder).flat_map(|main| &main.images);
        let image = images.min_by_key(|image| image.label.len()).filter(|_| call.program.is_none());
        let defaults = image.filter(|_| call.args.is_empty()).into_iter().flat_map(|image| &image.default_arguments);
        let supplied = image.into_iter().flat_map(|image| &image.fixed_arguments).chain(defaults);
        supplied.map(Word::from).chain(call.args.iter().cloned()).collect()
    }
}

/// Whether this is what the container is there for, and not a probe or a lifecycle hook.
fn is_main_process(call: &Call, container: &Container) -> bool {
    let words = [container.words("/command"), container.words("/args")].concat();
    call.program.as_ref().is_none_or(|program| words.iter().any(|word| word.raw().contains(program.as_str())))
}

fn doubt(call: &Call, container: &Container, choices: &str) -> Derived {
    let name = container.spec.text("/name").unwrap_or_default();
    let reason = format!("container {name} may run {choices}; say which under `source.programs` in the config");
    Derived { needs: Vec::new(), gaps: vec![Gap::opaque(reason, call.location.clone())] }
}
