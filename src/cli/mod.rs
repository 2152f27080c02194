//! The command line: one file per subcommand, and what they share.

mod audit;
mod baseline;
mod diff;
mod graph;
mod init;
mod needs;
mod objects;
mod output;
mod rules;
mod suggest;
mod who_can;

use std::process::ExitCode;

use clap::{CommandFactory, Parser, Subcommand};

use crate::error::{Failure, Result};

/// Finds missing and over-broad RBAC in Helm charts, across a values matrix.
///
/// Exit status: 0 nothing at the threshold, 1 findings at it, 2 could not audit.
#[derive(Parser)]
#[command(name = "helm-rbac", version, max_term_width = 100)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Report what is missing and what is excess
    Audit(audit::Args),
    /// Report what a change does: gains and losses, new findings, and whether the release can upgrade itself
    Diff(diff::Args),
    /// Accept today's findings, so that only further ones fail
    Baseline(baseline::Args),
    /// Print least-privilege RBAC for an account or an installer, or values that take excess away
    Suggest(suggest::Args),
    /// List the rendered objects by namespace and variant
    Objects(objects::Args),
    /// List each account's needs, with their reasons
    Needs(needs::Args),
    /// List who may do something, and through which binding
    WhoCan(who_can::Args),
    /// Draw workloads, accounts, roles and needs
    Graph(graph::Args),
    /// List the rules, or explain one
    Rules(rules::Args),
    /// Print the matrix that exploration finds, as a config to keep
    Init(init::Args),
    /// Print the JSON Schema of the config file
    Schema,
    /// Print a completion script for a shell
    Completions { shell: clap_complete::Shell },
}

pub fn run() -> ExitCode {
    let command = Cli::parse().command;
    crate::scratch::clean_up_on_interrupt();
    ExitCode::from(Failure::catching(|| dispatch(command)).unwrap_or_else(|failure| output::complain(&[failure])))
}

fn dispatch(command: Command) -> Result<u8> {
    match command {
        Command::Audit(args) => audit::run(&args),
        Command::Diff(args) => diff::run(&args),
        Command::Baseline(args) => baseline::run(&args),
        Command::Suggest(args) => suggest::run(&args),
        Command::Objects(args) => objects::run(&args),
        Command::Needs(args) => needs::run(&args),
        Command::WhoCan(args) => who_can::run(&args),
        Command::Graph(args) => graph::run(&args),
        Command::Rules(args) => rules::run(&args),
        Command::Init(args) => init::run(&args),
        Command::Schema => {
            output::print(&crate::report::json(&schemars::schema_for!(crate::input::config::Spec))).map(|()| 0)
        }
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Cli::command(), "helm-rbac", &mut script);
            // clap_complete's bash script spells a hyphen in the program's name in two ways, and so completes no flag.
            output::print(&String::from_utf8_lossy(&script).replace("helm__subcmd__rbac", "helm__rbac")).map(|()| 0)
        }
    }
}
