//! The error that stops an audit: what went wrong, and what to do about it.

use std::fmt;

pub const LIMIT_HELP: &str = "this is far beyond any real chart; docs/limits.md lists the limits";

#[derive(Clone, Debug, PartialEq, Eq, serde::Serialize)]
pub struct Failure {
    pub message: String,
    pub help: String,
}

impl Failure {
    pub fn new(message: impl Into<String>, help: impl Into<String>) -> Self {
        Self { message: message.into(), help: help.into() }
    }

    /// For `map_err`: puts `context` in front of a library's error.
    pub fn wrap<E: fmt::Display>(context: impl fmt::Display, help: &str) -> impl FnOnce(E) -> Self {
        move |error| Self::new(format!("{context}: {error}"), help)
    }

    /// Runs `work`, and turns a panic into a failure, so that a bug is neither a verdict nor the end of other inputs.
    pub fn catching<T>(work: impl FnOnce() -> Result<T>) -> Result<T> {
        let bug = |_| Err(Self::new("helm-rbac met a bug of its own", "please report it, with the message above"));
        std::panic::catch_unwind(std::panic::AssertUnwindSafe(work)).unwrap_or_else(bug)
    }

    /// Refuses more than `most` of what `plural` names.
    pub fn past(most: usize, count: usize, plural: &str) -> Result<()> {
        if count > most { Err(Self::limit(format!("there are more than {most} {plural}"))) } else { Ok(()) }
    }

    pub fn limit(what: impl fmt::Display) -> Self {
        Self::new(what.to_string(), LIMIT_HELP)
    }
}

impl fmt::Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)
    }
}

impl std::error::Error for Failure {}

pub type Result<T, E = Failure> = std::result::Result<T, E>;
