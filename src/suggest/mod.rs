//! Least-privilege roles for an account or an installer, and values that take excess away.

mod account;
pub mod harden;
mod required;

pub use account::{AccountInVariant, SuggestionRequest};
pub use required::{RequiredPermissions, Why};
