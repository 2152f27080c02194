//! The error that stops an audit: what went wrong, and what to do about it.

use std::fmt;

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

    pub fn limit(what: impl fmt::Display) -> Self {
        Self::new(what.to_string(), "this is far beyond any real chart; docs/limits.md lists the limits")
    }
}

impl fmt::Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)
    }
}

impl std::error::Error for Failure {}

pub type Result<T, E = Failure> = std::result::Result<T, E>;
