//! Dangerous grants.

pub mod grants;
mod justification;
pub mod unbound;

pub use justification::asker_of;
