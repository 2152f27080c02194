//! A chart as it was at a commit.

pub mod dependencies;
mod git;
pub mod snapshot;

pub use git::Commit;
pub use snapshot::Snapshot;
