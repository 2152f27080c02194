//! Decides which `main` package a container runs.

use std::collections::BTreeSet;

use itertools::Itertools;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use wildmatch::WildMatch;

use super::build_files::Main;
use super::library::LIBRARY;
use crate::manifest::Json;
use crate::needs::{Call, Container};

/// Says which `main` package some containers run.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub struct ProgramOverride {
    /// The container's name. `*` matches any text.
    pub container: Option<String>,
    /// The image's repository, or its last part. `*` matches any text.
    pub image: Option<String>,
    /// The name of the pod's ServiceAccount. `*` matches any text.
    pub account: Option<String>,
    /// The package's folder below the source, such as `cmd/manager` or `.`. `none` says that the source does not hold it.
    pub main: String,
    /// The subcommand, if the container's arguments do not show it.
    pub subcommand: Option<String>,
}

impl ProgramOverride {
    pub const NONE: &str = "none";

    pub(super) fn applies_to(&self, container: &Container) -> bool {
        let fits =
            |pattern: &Option<String>, text: &str| pattern.as_ref().is_none_or(|it| WildMatch::new(it).matches(text));
        fits(&self.container, container.spec.text("/name").unwrap_or_default())
            && fits(&self.account, container.workload.account_name())
            && (fits(&self.image, &container.image.repository) || fits(&self.image, container.image.name()))
    }
}

/// What decided a match.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum MatchedBy {
    Config,
    /// The container's command is the name of the binary.
    Command,
    Image,
    /// The image has the project's name, and the project's Dockerfile starts this package.
    Dockerfile,
    /// The source has no other program.
    OnlyProgram,
}

pub enum Match<'a> {
    One(&'a Main, MatchedBy),
    /// The image is the project's, but these fit equally well.
    Doubtful(Vec<&'a Main>),
    /// The container runs something else.
    None,
}

pub struct Matcher<'a> {
    pub mains: &'a [Main],
    /// The last part of each module's path.
    pub projects: Vec<&'a str>,
    /// The chart has no other image that could be the source's, and we have reason to think that it has one.
    pub is_sole_image: bool,
    /// Whether we know every other image of the chart.
    pub is_only_stranger: &'a dyn Fn() -> bool,
}

impl<'a> Matcher<'a> {
    pub fn find(&self, call: &Call, container: &Container) -> Match<'a> {
        let image = container.image.name().to_lowercase();
        let is_own = self.is_sole_image || self.is_own_image(&container.image.repository);
        let mut candidates: Vec<&Main> = self.mains.iter().collect();
        if let Some(program) = call.program.as_ref().map(|program| program.to_lowercase()) {
            let named: Vec<_> = self.mains.iter().filter(|main| main.binaries.contains(&program)).collect();
            match named[..] {
                [main] if is_own || !is_generic(&program) => return Match::One(main, MatchedBy::Command),
                // The repository's Dockerfile starts this very binary, and no other image can be the one it builds.
                [main] if !main.images.is_empty() && is_generic(&image) && (self.is_only_stranger)() => {
                    return Match::One(main, MatchedBy::Command);
                }
                [] if !is_generic(&program) && !self.is_own_name(&program) => return Match::None,
                [] => {}
                _ => candidates = named,
            }
        }
        if !is_own {
            return Match::None;
        }
        let words = self.own_words(&image);
        let container_words = self.own_words(container.spec.text("/name").unwrap_or_default());
        let is_called = |main: &Main, words: &BTreeSet<String>| {
            let mut names = main.binaries.iter().chain(main.images.iter().map(|image| &image.label));
            !words.is_empty() && names.any(|name| self.own_words(name) == *words)
        };
        // Such as `project` or `project-operator`, and not `project-ui`.
        let is_main_image = self.is_sole_image || words.iter().all(|word| is_generic(word));
        type Test<'a> = &'a dyn Fn(&Main) -> bool;
        let tests: [(MatchedBy, Test); 5] = [
            (MatchedBy::Image, &|main| is_called(main, &words)),
            (MatchedBy::Dockerfile, &|main| is_main_image && main.images.iter().any(|image| image.label.is_empty())),
            (MatchedBy::Image, &|main| main.binaries.contains(&image)),
            (MatchedBy::OnlyProgram, &|_| is_main_image && self.mains.len() == 1),
            (MatchedBy::Image, &|main| is_main_image && is_called(main, &container_words)),
        ];
        for (reason, fits) in tests {
            match candidates.iter().copied().filter(|main| fits(main)).collect_vec()[..] {
                [main] => return Match::One(main, reason),
                [] => {}
                ref several => candidates = several.to_vec(),
            }
        }
        if is_main_image && !candidates.is_empty() { Match::Doubtful(candidates) } else { Match::None }
    }

    /// Whether an image is named after the project or one of its binaries.
    pub fn is_own_image(&self, repository: &str) -> bool {
        let repository = repository.to_lowercase();
        let mut parts = repository.rsplit('/');
        let (name, folder) = (parts.next().unwrap_or_default(), parts.next().unwrap_or_default());
        let is_binary = self.mains.iter().any(|main| main.binaries.contains(name));
        // `metallb/speaker` is named after its project, but an organization holds the images of others too.
        let is_in_project = self.is_own_name(folder) && (is_binary || is_generic(name));
        self.is_own_name(name) || is_in_project || (is_binary && !is_generic(name))
    }

    /// Whether a name holds all the telling words of a project's name.
    pub fn is_own_name(&self, name: &str) -> bool {
        let name = words(name).collect_vec();
        self.projects.iter().any(|project| {
            let telling = words(project).filter(|word| !is_generic(word)).collect_vec();
            words(project).join("") == name.concat()
                || (!telling.is_empty() && telling.iter().all(|it| name.contains(it)))
        })
    }

    /// The words of a name that are not those of a project's name.
    fn own_words(&self, name: &str) -> BTreeSet<String> {
        let is_shared = |word: &String| self.projects.iter().any(|project| words(project).contains(word));
        words(name).filter(|word| !is_shared(word)).map(|word| word.trim_end_matches('s').to_owned()).collect()
    }
}

fn words(name: &str) -> impl Iterator<Item = String> {
    name.split(['-', '_', '.']).filter(|word| !word.is_empty()).map(str::to_lowercase)
}

fn is_generic(name: &str) -> bool {
    let generic = &LIBRARY.files.generic_words;
    words(name).all(|word| generic.iter().any(|it| it.trim_end_matches('s') == word.trim_end_matches('s')))
}
