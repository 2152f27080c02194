//! Fails a run whose evidence fits no account: a log, an `--app-role` or a config entry that checks nothing.

use std::cell::OnceCell;
use std::collections::BTreeSet;
use std::path::PathBuf;
use std::sync::Arc;

use itertools::Itertools;

use super::paths::charts_under;
use super::{Config, Input, Jobs, Options};
use crate::analysis::ExternalFacts;
use crate::audit::{self, Job};
use crate::error::Failure;
use crate::matrix::Mode;
use crate::needs::{Declaration, Log};
use crate::rbac::Account;
use crate::render::{Overlay, UserValues};
use crate::text;

/// The evidence that one input was given, and the accounts that it turned out to have.
pub struct EvidenceUse {
    input: Input,
    external: Arc<ExternalFacts>,
    config_label: String,
    config_folder: PathBuf,
    accounts: BTreeSet<Account>,
}

impl EvidenceUse {
    /// Call it once the job has done its work. None if nothing rendered, which is an error of its own.
    pub fn of(job: &Job, input: &Input, config: &Config) -> Option<Self> {
        Some(Self {
            input: input.clone(),
            external: job.target.external.clone(),
            config_label: config.label.clone(),
            config_folder: config.folder.clone(),
            accounts: job.target.accounts()?,
        })
    }

    /// Each piece, and whether it is the config's.
    fn pieces(&self) -> impl Iterator<Item = (Piece<'_>, bool)> {
        let declared = self.external.declarations.iter();
        let declared = declared.map(|it| (Piece::Declared(it), *it.location.file == *self.config_label));
        let sources = self.external.observations.iter().zip([false, true]);
        declared
            .chain(sources.flat_map(|(seen, in_config)| seen.logs.iter().map(move |it| (Piece::Log(it), in_config))))
    }
}

#[derive(Clone, Copy)]
enum Piece<'a> {
    Declared(&'a Declaration),
    Log(&'a Log),
}

impl Piece<'_> {
    fn name(self) -> String {
        match self {
            Self::Declared(declaration) => format!("{} {}", declaration.location, declaration.account),
            Self::Log(log) => log.label.clone(),
        }
    }

    fn fits(self, accounts: &BTreeSet<Account>) -> bool {
        match self {
            Self::Declared(declaration) => accounts.iter().any(|account| declaration.is_about(account)),
            Self::Log(log) => !log.accounts.is_disjoint(accounts),
        }
    }

    fn unused(self, accounts: Vec<&Account>) -> Failure {
        match self {
            Self::Declared(declaration) => {
                let failure = audit::no_such_account(&declaration.account, accounts);
                Failure { message: format!("{}: {failure}", declaration.location), ..failure }
            }
            Self::Log(log) if log.accounts.is_empty() => Failure::new(
                format!("{} holds no request of a ServiceAccount", log.label),
                "check that it is the right file, and leave out a log in which nothing is forbidden",
            ),
            Self::Log(log) => {
                let named = text::short_list(&log.accounts, 3);
                let message = format!("{} names none of these accounts, only {named}", log.label);
                Failure { message, ..audit::no_such_account("", accounts) }
            }
        }
    }
}

impl Jobs<'_> {
    /// An error for each piece of evidence that no input can use. Where `uses` lacks some of the inputs, what they
    /// share with the others passes.
    pub fn unused_evidence(&self, uses: &[EvidenceUse], has_every_input: bool) -> Vec<Failure> {
        let mut given = Vec::new();
        for (index, one) in uses.iter().enumerate() {
            let serves_only_these = OnceCell::new();
            for (piece, in_config) in one.pieces() {
                let is_shared_by_flag = !in_config || self.options.config.is_some();
                let is_decided = match is_shared_by_flag {
                    true => has_every_input,
                    false => *serves_only_these.get_or_init(|| holds_only(&one.config_folder, uses)),
                };
                given.extend(is_decided.then_some((index, piece)));
            }
        }
        let possible = uses.iter().map(|_| OnceCell::new()).collect_vec();
        let could_use = |(index, piece): &(usize, Piece)| {
            piece.fits(possible[*index].get_or_init(|| self.possible_accounts(&uses[*index].input)))
        };
        let by_piece = given.into_iter().into_group_map_by(|(_, piece)| piece.name());
        let unused = by_piece.into_iter().sorted_by(|a, b| a.0.cmp(&b.0)).map(|(_, takers)| takers).filter(|takers| {
            !takers.iter().any(|(index, piece)| piece.fits(&uses[*index].accounts)) && !takers.iter().any(could_use)
        });
        let failure = |takers: Vec<(usize, Piece)>| {
            takers[0].1.unused(takers.iter().flat_map(|(index, _)| &uses[*index].accounts).unique().collect())
        };
        unused.map(failure).collect()
    }

    /// The accounts that other values would give, where `--matrix` or the user's values have held exploration back.
    fn possible_accounts(&self, input: &Input) -> BTreeSet<Account> {
        let user = Overlay { files: self.user.files.clone(), sets: self.user.sets.clone(), ..Overlay::default() };
        if self.options.matrix == Mode::Auto && user.size() == 0 {
            return BTreeSet::new();
        }
        let options = Options { matrix: Mode::Auto, ..self.options.clone() };
        let mut jobs = self.with_options(&options);
        jobs.user = UserValues::default();
        let Ok(Some(mut job)) = jobs.config(input).and_then(|config| jobs.job(input, &config)) else {
            return BTreeSet::new();
        };
        job.declared.variants.iter_mut().for_each(|variant| variant.overlay = variant.overlay.with(&user));
        job.survey().ok().and(job.target.accounts()).unwrap_or_default()
    }
}

/// Whether every chart that a config in this folder serves is among the inputs.
fn holds_only(folder: &std::path::Path, uses: &[EvidenceUse]) -> bool {
    let audited = uses.iter().filter_map(|one| match &one.input {
        Input::Chart { path, .. } => path.canonicalize().ok(),
        Input::Manifests(_) => None,
    });
    let audited = audited.collect_vec();
    charts_under(&folder.join(".")).iter().all(|chart| chart.canonicalize().is_ok_and(|it| audited.contains(&it)))
}
