//! A least-privilege auditor for Helm charts. The command line is the public interface.

mod admission;
mod analysis;
mod audit;
mod boundary;
mod checks;
mod cli;
mod diff;
mod error;
mod finding;
#[cfg(fuzzing)]
pub mod fuzzing;
#[cfg(all(test, not(fuzzing)))]
mod fuzzing;
mod input;
mod limits;
mod manifest;
mod matrix;
mod needs;
mod rbac;
mod render;
mod report;
mod scratch;
mod suggest;
mod survey;
mod text;
mod triage;

/// Runs the command line of this process and gives its exit status.
pub fn run() -> std::process::ExitCode {
    cli::run()
}
