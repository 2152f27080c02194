//! The variants of one input, each rendered, analysed and checked.

mod aliases;
mod screen;
mod secrets;
mod target;
mod unrendered;

use std::sync::{Arc, OnceLock};

use itertools::Itertools;

pub use screen::Screen;
pub use secrets::Secrets;
pub use target::{Evaluation, Source, Target};

pub use unrendered::UnrenderedRules;

use crate::analysis::ReleaseAnalysis;
use crate::error::Failure;
use crate::manifest::Json;
use crate::matrix::{Provenance, Variant};
use crate::rbac::Account;
use aliases::Aliases;

#[derive(Clone)]
pub struct Run {
    pub variant: Variant,
    /// The error is Helm's complaint.
    pub outcome: Result<Arc<Evaluation>, String>,
}

impl Run {
    pub fn analysis(&self) -> Option<&ReleaseAnalysis> {
        self.outcome.as_ref().ok().map(|evaluation| &evaluation.analysis)
    }

    pub fn is_probe(&self) -> bool {
        self.variant.provenance == Provenance::Probe
    }

    /// Whether exploration made this name up, so that it stands for any name that a user might give.
    pub fn is_made_up(&self, name: &str) -> bool {
        self.is_probe() && self.variant.overlay.sets.values().any(|value| value.all_texts().contains(&name))
    }
}

#[derive(Default)]
pub struct Survey {
    pub runs: Vec<Run>,
    pub notes: Vec<String>,
    pub errors: Vec<Failure>,
    /// Worked out on first use, so `runs` must be whole by then.
    aliases: OnceLock<Aliases>,
    secrets: Secrets,
}

impl Survey {
    pub fn new(runs: Vec<Run>, notes: Vec<String>, errors: Vec<Failure>, secrets: Secrets) -> Self {
        Self { runs, notes, errors, secrets, aliases: OnceLock::new() }
    }

    /// The variants that rendered, by index. Probes come last, so that things are told in real names where they can be.
    pub fn rendered(&self) -> impl Iterator<Item = (usize, &ReleaseAnalysis)> {
        let runs = self.runs.iter().enumerate().sorted_by_key(|(_, run)| run.is_probe());
        runs.filter_map(|(index, run)| Some((index, run.analysis()?)))
    }

    /// The variants in which the chart runs as it is meant to: with real names, and with its own RBAC.
    pub fn real(&self) -> impl Iterator<Item = (&Variant, &ReleaseAnalysis)> {
        self.real_runs().map(|(index, analysis)| (&self.runs[index].variant, analysis))
    }

    /// The same, each by its index.
    pub fn real_runs(&self) -> impl Iterator<Item = (usize, &ReleaseAnalysis)> {
        self.rendered().filter(|(index, _)| !self.runs[*index].is_probe())
    }

    /// The accounts of earlier variants that this one stands for under other values, or else the account itself.
    /// The first is its usual name.
    pub fn names_of<'a>(&'a self, run: usize, account: &'a Account) -> &'a [Account] {
        self.aliases.get_or_init(|| Aliases::of(self)).get(run, account).unwrap_or(std::slice::from_ref(account))
    }

    /// The name under which a report lists an account: its own, unless only exploration gives it that name.
    pub fn listed_name<'a>(&'a self, run: usize, account: &'a Account) -> &'a Account {
        if self.runs[run].variant.provenance.is_explored() { &self.names_of(run, account)[0] } else { account }
    }
}
