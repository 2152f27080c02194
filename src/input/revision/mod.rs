//! A chart as it was at a commit.

mod compare;
mod git;
mod objects;
pub mod snapshot;

pub use git::{Commit, is_committed};
pub use snapshot::Snapshot;
