//! What Dockerfiles, Makefiles and the configs of GoReleaser and ko say of each `main` package.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use itertools::Itertools;
use regex::Regex;
use serde_json::Value;

use super::library::LIBRARY;
use super::tree::{Tree, join, split};
use crate::error::Result;
use crate::manifest::{Json, yaml};

static BUILD: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"(?i)(?:go|\$[({]\w*go\w*[)}]|ko)[ \t]+(?:build|install)\b([^&;|\n]*)").expect("valid pattern")
});

/// A `main` package, with the names under which it is shipped.
#[derive(Debug, Default)]
pub struct Main {
    pub folder: String,
    /// What its binary may be called.
    pub binaries: BTreeSet<String>,
    pub images: Vec<BuiltImage>,
}

/// A Dockerfile whose image starts one `main` package.
#[derive(Debug, Default)]
pub struct BuiltImage {
    /// The `webhook` of `Dockerfile.webhook` or `webhook/Dockerfile`. Empty for the project's main image.
    pub label: String,
    /// What follows the program in `ENTRYPOINT`.
    pub fixed_arguments: Vec<String>,
    /// What `CMD` adds, unless the container has arguments.
    pub default_arguments: Vec<String>,
}

/// The packages in `folders`. Tools, tests and examples are among them only if an image starts them.
pub fn mains(tree: &Tree, folders: &[String]) -> Result<Vec<Main>> {
    let own_name =
        |folder: &String| Main { folder: folder.clone(), binaries: default_binaries(tree, folder), images: Vec::new() };
    let mut builds = Builds { tree, mains: folders.iter().map(own_name).collect() };
    let mut dockerfiles = Vec::new();
    for path in tree.build_files.iter().filter(|path| !is_test_file(path)) {
        let text = tree.read(path)?.replace("\r\n", "\n").replace("\\\n", " ");
        if path.ends_with(".yaml") || path.ends_with(".yml") {
            builds.read_config(path, &text);
        } else {
            let built = builds.read_commands(path, &text);
            dockerfiles.extend(label(path).map(|label| (label, text, built)));
        }
    }
    dockerfiles.into_iter().for_each(|(label, text, built)| builds.read_image(label, &text, &built));
    builds.mains.retain(|main| !main.images.is_empty() || !LIBRARY.files.is_side_folder(&main.folder));
    Ok(builds.mains)
}

fn is_test_file(path: &str) -> bool {
    path.split('/').any(|part| matches!(part, "test" | "tests" | "e2e" | "example" | "examples"))
}

/// The last part of a module's path, without a major version.
pub fn project_name(module: &str) -> &str {
    let is_version = |part: &&str| part.strip_prefix('v').is_some_and(|number| number.parse::<u8>().is_ok());
    module.rsplit('/').find(|part| !is_version(part)).unwrap_or(module)
}

/// As `go build` names it, and as its folder is called. A bare `cmd` takes the name of what is around it.
fn default_binaries(tree: &Tree, folder: &str) -> BTreeSet<String> {
    let paths = [&tree.import_path(folder).unwrap_or_default(), folder];
    let names = paths.into_iter().map(|path| project_name(path.strip_suffix("/cmd").unwrap_or(path)).to_lowercase());
    names.filter(|name| !matches!(name.as_str(), "" | "cmd")).collect()
}

/// None if this is no Dockerfile.
fn label(path: &str) -> Option<String> {
    let (folder, name) = split(path);
    let name = name.to_lowercase();
    let (before, after) = name.split_once("dockerfile").or(name.split_once("containerfile"))?;
    let own = format!("{before}{after}").trim_matches(['.', '-', '_']).to_owned();
    let folder = Some(split(folder).1).filter(|name| !matches!(*name, "build" | "docker" | "package" | "deploy"));
    Some(if own.is_empty() { folder.unwrap_or_default().to_lowercase() } else { own })
}

/// The file name in a path, up to the first variable: `bin/manager-${ARCH}` gives `manager`.
fn binary_name(path: &str) -> String {
    let name = split(path.trim_matches(['"', '\''])).1;
    name.split(['$', '{', '*']).next().unwrap_or_default().trim_end_matches(['-', '_', '.']).to_lowercase()
}

/// What follows one `FROM` of a Dockerfile.
#[derive(Default)]
struct Stage {
    name: Option<String>,
    entrypoint: Vec<String>,
    command: Vec<String>,
    copies: Vec<Vec<String>>,
}

impl Stage {
    fn starts_something(&self) -> bool {
        !self.entrypoint.is_empty() || !self.command.is_empty()
    }
}

fn stages(dockerfile: &str) -> Vec<Stage> {
    let mut stages: Vec<Stage> = Vec::new();
    for (instruction, rest) in dockerfile.lines().filter_map(|line| line.trim().split_once([' ', '\t'])) {
        let words = || serde_json::from_str(rest).ok().or_else(|| shlex::split(rest)).unwrap_or_default();
        match (instruction.to_uppercase().as_str(), stages.last_mut()) {
            ("FROM", _) => {
                let name = rest.to_lowercase().split_once(" as ").map(|(_, name)| name.trim().to_owned());
                stages.push(Stage { name, ..Stage::default() });
            }
            ("ENTRYPOINT", Some(stage)) => stage.entrypoint = words(),
            ("CMD", Some(stage)) => stage.command = words(),
            ("COPY" | "ADD", Some(stage)) => stage.copies.push(words()),
            _ => {}
        }
    }
    stages
}

struct Builds<'a> {
    tree: &'a Tree,
    mains: Vec<Main>,
}

impl Builds<'_> {
    /// The package that an argument of `go build` names, in a file that lies in `from`.
    fn named(&self, from: &str, argument: &str) -> Option<usize> {
        let argument = argument.trim_matches(['"', '\'']);
        let path = if argument.ends_with(".go") || argument.ends_with(['*']) {
            split(argument).0
        } else {
            argument.trim_end_matches("/...")
        };
        // A variable in front stands for the repository or its module.
        let path = if path.starts_with('$') { path.split_once('/')?.1 } else { path };
        let folders = [self.tree.folder_of(path).map(str::to_owned), Some(join(from, path)), Some(join("", path))];
        folders.into_iter().flatten().find_map(|folder| self.mains.iter().position(|main| main.folder == folder))
    }

    /// Notes the output of each build command, and returns the packages that are built.
    fn read_commands(&mut self, path: &str, text: &str) -> Vec<usize> {
        let mut built = Vec::new();
        let lines = text.lines().filter(|line| !line.trim_start().starts_with('#'));
        for command in lines.flat_map(|line| BUILD.captures_iter(line)) {
            let mut words =
                shlex::split(&command[1]).unwrap_or_else(|| command[1].split_whitespace().map(str::to_owned).collect());
            let output = words
                .iter()
                .position(|word| word == "-o")
                .filter(|at| at + 1 < words.len())
                .map(|at| words.remove(at + 1));
            let output = output.or_else(|| words.iter().find_map(|word| word.strip_prefix("-o=").map(str::to_owned)));
            let is_path =
                |word: &&String| !word.starts_with('-') && !word.contains([' ', '=']) && word.contains(['/', '.']);
            let from = split(path).0;
            let main = match words.iter().rfind(is_path) {
                Some(argument) => self.named(from, argument),
                None if words.last().is_some_and(|last| last.starts_with('$')) => None,
                None => self.named(from, "."),
            };
            if let Some(main) = main {
                self.mains[main].binaries.extend(output.as_deref().map(binary_name).filter(|name| !name.is_empty()));
                built.push(main);
            }
        }
        built
    }

    fn read_config(&mut self, path: &str, text: &str) {
        let config: Value = yaml::parse_typed(text).unwrap_or_default();
        for build in config.items("/builds") {
            let folder = join(build.text("/dir").unwrap_or_default(), build.text("/main").unwrap_or_default());
            if let Some(main) = self.named(split(path).0, &folder) {
                let names = ["/binary", "/id"].into_iter().filter_map(|field| build.text(field)).map(binary_name);
                self.mains[main].binaries.extend(names.filter(|name| !name.is_empty()));
            }
        }
    }

    /// Where stages start different programs, `--target` picks one, so each goes by its stage's name.
    fn read_image(&mut self, label: String, text: &str, built: &[usize]) {
        let stages = stages(text);
        let starting = stages.iter().enumerate().filter(|(at, it)| at + 1 == stages.len() || it.starts_something());
        let images = starting.filter_map(|(_, stage)| Some((stage, self.read_stage(stage, built)?))).collect_vec();
        let is_choice = !images.iter().map(|(_, (main, _))| main).all_equal();
        for (stage, (main, image)) in images.into_iter().rev() {
            let label = stage.name.clone().filter(|_| is_choice).unwrap_or_else(|| label.clone());
            self.mains[main].images.push(BuiltImage { label, ..image });
        }
    }

    fn read_stage(&mut self, stage: &Stage, built: &[usize]) -> Option<(usize, BuiltImage)> {
        let Stage { entrypoint, command, copies, .. } = stage;
        for copy in copies {
            if let [.., from, to] = copy.as_slice()
                && let Some(main) = self.by_binary(&binary_name(from), built)
            {
                let is_folder = to.ends_with(['/', '.']) || to.ends_with("/bin");
                self.mains[main].binaries.extend((!is_folder).then(|| binary_name(to)));
            }
        }
        // An init process or a script may come first.
        let all = [entrypoint.as_slice(), command].concat();
        let started =
            all.iter().enumerate().find_map(|(at, word)| Some((at, self.by_binary(&binary_name(word), built)?)));
        let sole = built.first().filter(|first| built.iter().all(|other| other == *first)).map(|main| (0, *main));
        let (at, main) = started.or(sole)?;
        let fixed_arguments = entrypoint.iter().skip(at + 1).cloned().collect();
        let default_arguments = all.iter().skip(entrypoint.len().max(at + 1)).cloned().collect();
        Some((main, BuiltImage { label: String::new(), fixed_arguments, default_arguments }))
    }

    /// The package with this binary. Those that the same file builds come first.
    fn by_binary(&self, name: &str, built: &[usize]) -> Option<usize> {
        let has_it = |main: &usize| self.mains[*main].binaries.contains(name);
        let mut others = (0..self.mains.len()).filter(has_it);
        built.iter().copied().find(has_it).or_else(|| others.next().filter(|_| others.next().is_none()))
    }
}
