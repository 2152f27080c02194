//! Text of which some parts are only known when the pod runs.

use std::fmt;

#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Word(String);

impl Word {
    /// Stands for each unknown part, so that ordinary string functions work on the rest.
    pub const UNKNOWN: char = '\u{e000}';

    pub fn unknown() -> Self {
        Self(Self::UNKNOWN.into())
    }

    /// The text, if all of it is known.
    pub fn known(&self) -> Option<&str> {
        (!self.0.contains(Self::UNKNOWN)).then_some(&self.0)
    }

    /// The text, with [`Self::UNKNOWN`] for each unknown part.
    pub fn raw(&self) -> &str {
        &self.0
    }
}

impl<T: Into<String>> From<T> for Word {
    fn from(text: T) -> Self {
        Self(text.into())
    }
}

impl fmt::Display for Word {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0.replace(Self::UNKNOWN, "…"))
    }
}
