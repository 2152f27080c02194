//! A least-privilege auditor for Helm charts. The command line is the public interface.

mod admission;
mod error;
mod limits;
mod manifest;
mod needs;
mod rbac;
mod render;
mod scratch;
mod text;

/// Runs the command line of this process and gives its exit status.
pub fn run() -> std::process::ExitCode {
    std::process::ExitCode::from(2)
}
