//! The flags that describe an outside account, such as a deploy pipeline's, that runs Helm on the chart.

use std::path::Path;

use clap::ValueEnum;
use itertools::iproduct;

use super::jobs::Jobs;
use crate::error::{Failure, Result};
use crate::manifest::{Location, Release};
use crate::needs::Declaration;
use crate::needs::helm::{HelmRun, Operation};
use crate::rbac::Account;
use crate::text;

/// The flags that change what Helm asks for. A slip in one of these would silently give the wrong role.
const TELLING_FLAGS: [&str; 15] = [
    "--atomic",
    "--cleanup-on-fail",
    "--create-namespace",
    "--dry-run",
    "--force",
    "--force-replace",
    "--history-max",
    "--keep-history",
    "--logs",
    "--no-hooks",
    "--rollback-on-failure",
    "--server-side",
    "--skip-crds",
    "--wait",
    "--wait-for-jobs",
];

#[derive(clap::Args)]
#[group(id = "installing")]
#[command(next_help_heading = "Installer")]
pub struct Installer {
    /// An outside account that runs Helm on the chart, such as a deploy pipeline's
    #[arg(long = "installer", id = "installer", value_name = "NS/NAME")]
    pub account: Option<Account>,
    /// What the installer does
    #[arg(
        long,
        value_name = "LIST",
        value_delimiter = ',',
        default_value = "install,upgrade,rollback,uninstall",
        requires = "installer"
    )]
    operations: Vec<Operation>,
    /// The installer's Helm: 3 or 4 [default: the one in use]
    #[arg(long, value_name = "MAJOR", value_parser = clap::value_parser!(u8).range(3..=4), requires = "installer")]
    helm_version: Vec<u8>,
    /// The flags that it passes to Helm; '' for none. A role that can wait also serves a command that does not
    #[arg(long, value_name = "FLAGS", default_value = "--wait", allow_hyphen_values = true, requires = "installer")]
    helm_flags: Vec<String>,
}

impl Installer {
    /// Has every job derive the installer's needs. Those that no template causes are placed in the file `place`.
    pub fn declare_in(&self, jobs: &mut Jobs, place: &Path) -> Result<()> {
        let Some(account) = self.account.as_ref().map(Account::to_string) else { return Ok(()) };
        let versions =
            if self.helm_version.is_empty() { vec![jobs.helm.major_version()?] } else { self.helm_version.clone() };
        let flags = self.helm_flags.iter().map(|flags| words_of(flags)).collect::<Result<Vec<_>>>()?;
        let command = |(operation, flags, major): (&Operation, &Vec<String>, &u8)| {
            Some(([&[operation.to_possible_value()?.get_name().to_owned()], &flags[..]].concat(), *major))
        };
        let helm: Vec<_> = iproduct!(&self.operations, &flags, &versions).filter_map(command).collect();
        let file = Some(place.join("Chart.yaml")).filter(|file| file.is_file()).unwrap_or(place.to_owned());
        let location = Location { file: text::display_path(&file).into(), line: 1 };
        jobs.further_options = self.options(&account);
        jobs.declare = Some(Box::new(move || Declaration {
            account: account.clone(),
            location: location.clone(),
            helm: helm.clone(),
            ..Declaration::default()
        }));
        Ok(())
    }

    /// The flags as the user gave them, for a sentence.
    pub fn flags(&self) -> String {
        let shown =
            |flags: &String| Some(telling(flags)).filter(|shown| !shown.is_empty()).unwrap_or("no flags".to_owned());
        itertools::join(self.helm_flags.iter().map(shown), ", or with ")
    }

    /// These options, for a command that shows a finding again.
    fn options(&self, account: &str) -> Vec<String> {
        let operations =
            self.operations.iter().filter_map(|operation| Some(operation.to_possible_value()?.get_name().to_owned()));
        let versions = self.helm_version.iter().map(|major| format!("--helm-version={major}"));
        let flags = self.helm_flags.iter().map(|flags| format!("--helm-flags={}", telling(flags)));
        let named = [format!("--installer={account}"), format!("--operations={}", itertools::join(operations, ","))];
        named.into_iter().chain(versions).chain(flags).collect()
    }
}

/// Without the other flags, whose values may be passwords.
fn telling(flags: &str) -> String {
    let words = shlex::split(flags).unwrap_or_default();
    let is_telling = |word: &String| TELLING_FLAGS.contains(&name_of(word));
    let is_kept = |&at: &usize| is_telling(&words[at]) || (at > 0 && words[at - 1] == "--history-max");
    itertools::join((0..words.len()).filter(is_kept).map(|at| &words[at]), " ")
}

fn name_of(flag: &str) -> &str {
    flag.split('=').next().unwrap_or_default()
}

fn words_of(flags: &str) -> Result<Vec<String>> {
    let example = "write Helm's flags alone, as in --helm-flags '--atomic --create-namespace'";
    let words = shlex::split(flags).filter(|words| words.first().is_none_or(|first| first.starts_with('-')));
    let words = words.ok_or_else(|| Failure::new("--helm-flags is not a list of flags", example))?;
    for name in words.iter().map(|word| name_of(word)).filter(|name| name.starts_with('-')) {
        if let Some(near) = text::nearest(name, TELLING_FLAGS).filter(|near| *near != name && name.len() > 5) {
            return Err(Failure::new(format!("Helm has no flag {name}"), format!("did you mean {near}?")));
        }
    }
    let command = [&["install".to_owned()], &words[..]].concat();
    let run = HelmRun::declared(&command, 3, &Release::new("", "", &[], &[]), &Location::default());
    match run.and_then(|run| run.namespace).as_deref() {
        Some("") => Ok(words),
        _ => Err(Failure::new(
            "--helm-flags names a namespace, a cluster or an identity",
            "leave those flags out; -n and --installer say where and who",
        )),
    }
}
