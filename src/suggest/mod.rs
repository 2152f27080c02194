//! Least-privilege roles for an account or an installer.

mod account;
mod required;

pub use account::{AccountInVariant, SuggestionRequest};
pub use required::{RequiredPermissions, Why};
