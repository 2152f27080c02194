//! The facts of data/kubectl.yaml, which explains each field.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use serde::Deserialize;

use crate::manifest::yaml;
use crate::needs::flags::{Flags, Grammar};
use crate::needs::{Refusal, Word};

pub static FACTS: LazyLock<Facts> = LazyLock::new(|| {
    // The file uses merge keys, which only the untyped reader resolves.
    let value = yaml::parse(include_str!("../../../data/kubectl.yaml")).expect("data/kubectl.yaml is YAML");
    serde_json::from_value(value).expect("valid data/kubectl.yaml")
});

#[derive(Deserialize)]
pub struct Facts {
    pub flags: Grammar,
    pub switches: Vec<String>,
    free: Vec<String>,
    pub lingering: Vec<String>,
    pub pruned: Vec<String>,
    commands: BTreeMap<String, Command>,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Command {
    pub purpose: String,
    aliases: Vec<String>,
    #[serde(rename = "type")]
    pub default_type: Option<String>,
    pub single: bool,
    pub trailing: usize,
    pub generates: Option<String>,
    switches: Vec<String>,
    pub unfollowed: Vec<String>,
    pub requests: Vec<KubectlRequest>,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct KubectlRequest {
    pub verb: String,
    pub resource: Option<String>,
    pub namespace: Option<String>,
    pub of: Option<String>,
    pub pinned: bool,
    refusal: Option<String>,
    pub purpose: Option<String>,
    pub when: Vec<String>,
}

impl KubectlRequest {
    pub fn refusal(&self) -> Refusal {
        match self.refusal.as_deref() {
            Some("tolerated") => Refusal::Tolerated,
            Some("silent") => Refusal::Silent,
            Some("stalls") => Refusal::Stalls,
            _ => Refusal::Fails,
        }
    }
}

/// A command line whose command we know.
pub struct Line {
    /// Such as "rollout status".
    pub name: &'static str,
    /// None if it needs nothing.
    pub command: Option<&'static Command>,
    /// The operands no longer hold the command's name.
    pub flags: Flags,
}

impl Line {
    pub fn parse(args: &[Word]) -> Option<Self> {
        let operands = FACTS.flags.parse(args, &[]).operands;
        // oc keeps some of kubectl's commands under `adm`.
        let skipped = usize::from(operands.first().is_some_and(|first| first == "adm"));
        let (words, (name, command)) =
            (1..=3).rev().find_map(|words| Some((words, find(&operands.get(skipped..skipped + words)?.join(" "))?)))?;
        let mut flags = FACTS.flags.parse(args, command.map_or(&[], |command| &command.switches));
        flags.operands.drain(..flags.operands.len().min(skipped + words));
        Some(Self { name, command, flags })
    }

    pub fn is_client_dry_run(&self) -> bool {
        matches!(self.flags.value("--dry-run"), Some("client" | "true"))
    }
}

fn find(spelling: &str) -> Option<(&'static str, Option<&'static Command>)> {
    let free = FACTS.free.iter().find(|name| *name == spelling).map(|name| (name.as_str(), None));
    free.or_else(|| {
        FACTS.commands.iter().find_map(|(name, command)| {
            let found = [name].into_iter().chain(&command.aliases).find(|name| *name == spelling)?;
            Some((found.as_str(), Some(command)))
        })
    })
}
