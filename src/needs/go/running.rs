//! Which parts of a binary run with one container's arguments and environment.

use std::cmp::Reverse;
use std::collections::{BinaryHeap, HashMap};

use itertools::Itertools;

use super::behaviour::{Behaviour, Command, Guard, Node, START, Setting};
use super::library::SettingSource;
use crate::needs::Word;
use crate::needs::call::Env;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Reach {
    Runs,
    /// It would run with another value of this setting, which the container leaves at its default.
    Dormant(usize),
    /// The container turns it off with this setting.
    Off(usize),
    Never,
}

pub struct Invocation<'a> {
    pub behaviour: &'a Behaviour,
    pub arguments: Vec<Word>,
    pub env: &'a Env,
    /// A variable that `env` lacks may still be set.
    pub env_is_open: bool,
}

enum SettingValue<'a> {
    Given(&'a str),
    Default(&'a str),
    Unknown,
}

impl Invocation<'_> {
    fn positionals(&self) -> impl Iterator<Item = &Word> {
        self.arguments.iter().filter(|word| !word.raw().starts_with('-'))
    }

    /// The word that names a subcommand which does some work.
    fn last_command_word(&self) -> Option<&str> {
        let is_command = |word: &&str| self.behaviour.commands.iter().any(|it| it.runs && it.is_called(word));
        // A later word could be the value of a flag.
        let leading = self.arguments.iter().map(Word::raw).take_while(|word| !word.starts_with('-'));
        leading.filter(is_command).last().or_else(|| self.positionals().map(Word::raw).filter(is_command).last())
    }

    /// The word among the arguments that names a parent of this command.
    fn parent_word(&self, command: &Command) -> Option<&str> {
        let is_parent = |word: &&str| command.parents.iter().any(|at| self.behaviour.commands[*at].is_called(word));
        self.positionals().map(Word::raw).find(is_parent)
    }

    /// The commands that the arguments select. Namesakes such as `webhook start` and `controller start` go by parent.
    fn selected(&self) -> Vec<usize> {
        let (commands, word) = (&self.behaviour.commands, self.last_command_word());
        let is_named = |at: &usize| word.map_or(!commands[*at].is_child(), |word| commands[*at].is_called(word));
        (0..commands.len()).filter(is_named).max_set_by_key(|at| self.parent_word(&commands[*at]).is_some())
    }

    /// The subcommand, as the arguments spell it.
    pub fn subcommand(&self) -> Option<String> {
        let word = self.last_command_word()?;
        let parent = self.parent_word(&self.behaviour.commands[*self.selected().first()?]);
        Some(parent.into_iter().chain([word]).dedup().join(" "))
    }

    /// Whether the binary does its work in subcommands, and we cannot tell which one this is.
    pub fn lacks_subcommand(&self) -> bool {
        let (children, roots): (Vec<_>, Vec<_>) =
            self.behaviour.commands.iter().filter(|it| it.runs).partition(|it| it.is_child());
        let starts_with_word = self.arguments.first().is_some_and(|first| !first.raw().starts_with('-'));
        self.last_command_word().is_none() && !children.is_empty() && (roots.is_empty() || starts_with_word)
    }

    /// The reach of each node.
    pub fn reach(&self) -> Vec<Reach> {
        let edges = &self.behaviour.edges;
        let mut reach = vec![Reach::Never; edges.len()];
        let selected = self.selected();
        let mut waiting: HashMap<Node, Vec<(Node, Reach)>> = HashMap::new();
        // The best labels are taken first, so a node keeps the first that it gets.
        let mut pending = BinaryHeap::from([Reverse((Reach::Runs, START))]);
        while let Some(Reverse((label, node))) = pending.pop() {
            if reach[node] != Reach::Never {
                continue;
            }
            reach[node] = label;
            let mut next = waiting.remove(&node).unwrap_or_default();
            for (to, guard) in &edges[node] {
                match guard {
                    Some(Guard::Reached(other)) if reach[*other] == Reach::Never => {
                        waiting.entry(*other).or_default().push((*to, label));
                    }
                    _ => next.push((*to, guard.as_ref().map_or(Reach::Runs, |guard| self.passes(guard, &selected)))),
                }
            }
            let reached = next.into_iter().filter(|(_, own)| *own != Reach::Never);
            pending.extend(reached.map(|(to, own)| Reverse((label.max(own), to))));
        }
        reach
    }

    fn passes(&self, guard: &Guard, selected: &[usize]) -> Reach {
        let certainly = |holds: bool| if holds { Reach::Runs } else { Reach::Never };
        match guard {
            Guard::Reached(_) => Reach::Runs,
            Guard::Command(index) => certainly(selected.contains(index)),
            Guard::Setting { setting: index, value: wanted, holds } => {
                let (setting, default) = &self.behaviour.settings[*index];
                let fits = |value: &str| wanted.as_ref().map_or(is_true(value), |wanted| wanted == value) == *holds;
                match self.value(setting, default.as_deref(), wanted.as_deref()) {
                    // An argument that is no flag selects another program, as a subcommand does.
                    SettingValue::Given(value) if setting.source == SettingSource::Argument => certainly(fits(value)),
                    // The program may trim the value or change its case first.
                    SettingValue::Given(value)
                        if wanted.as_ref().is_some_and(|it| it != value && it.eq_ignore_ascii_case(value.trim())) =>
                    {
                        Reach::Runs
                    }
                    SettingValue::Given(value) if !fits(value) => Reach::Off(*index),
                    SettingValue::Default(value) if !fits(value) => Reach::Dormant(*index),
                    _ => Reach::Runs,
                }
            }
        }
    }

    /// `wanted` is the text that the program compares the setting with, if it is not a boolean.
    fn value<'s>(&'s self, setting: &Setting, default: Option<&'s str>, wanted: Option<&'s str>) -> SettingValue<'s> {
        let given = |word: &'s Word| word.known().map_or(SettingValue::Unknown, SettingValue::Given);
        let is_open = self.arguments.iter().any(|word| word.raw().starts_with(Word::UNKNOWN));
        match setting.source {
            SettingSource::Variable => match self.env.get(&setting.name) {
                Some(word) => given(word),
                // The kubelet sets some variables itself.
                None if self.env_is_open || setting.name.starts_with("KUBERNETES_") => SettingValue::Unknown,
                None => SettingValue::Default(""),
            },
            SettingSource::Argument => match wanted.filter(|wanted| !wanted.is_empty() && !is_open) {
                Some(wanted) if self.arguments.iter().any(|word| word.raw() == wanted) => SettingValue::Given(wanted),
                Some(_) => SettingValue::Given(""),
                None => SettingValue::Unknown,
            },
            SettingSource::Flag => match self.flag(&setting.name, wanted.is_some()) {
                Some(value) if !value.contains(Word::UNKNOWN) => SettingValue::Given(value),
                None if !is_open => default.map_or(SettingValue::Unknown, SettingValue::Default),
                _ => SettingValue::Unknown,
            },
        }
    }

    /// The last value that the arguments give a flag. A boolean flag never takes the next argument.
    fn flag(&self, name: &str, takes_value: bool) -> Option<&str> {
        self.arguments.iter().enumerate().rev().find_map(|(at, word)| {
            let rest = word.raw().strip_prefix('-')?.trim_start_matches('-').strip_prefix(name)?;
            match rest {
                "" if takes_value => self.arguments.get(at + 1).map(Word::raw),
                "" => Some("true"),
                _ => rest.strip_prefix('='),
            }
        })
    }
}

/// As Go's `strconv.ParseBool` reads it.
fn is_true(value: &str) -> bool {
    matches!(&*value.trim().to_lowercase(), "1" | "t" | "true")
}
