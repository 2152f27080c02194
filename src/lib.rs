//! A least-privilege auditor for Helm charts. The command line is the public interface.

mod admission;
mod audit;
mod boundary;
mod checks;
mod cli;
mod error;
#[cfg(fuzzing)]
pub mod fuzzing;
#[cfg(all(test, not(fuzzing)))]
mod fuzzing;
mod graph;
mod limits;
mod manifest;
mod matrix;
mod needs;
mod rbac;
mod render;
mod report;
mod scratch;
mod text;

/// Runs the command line of this process and gives its exit status.
pub fn run() -> std::process::ExitCode {
    cli::run()
}
