//! The RBAC authorizer: who may do what, and through which binding.

mod account;
mod binding;
mod compact;
mod grant;
mod permission;
mod policy;
mod role;
mod rule;
mod size;
#[cfg(test)]
mod tests;
mod validate;
mod write;

pub use account::{Account, Sharers, Subject};
pub use binding::Binding;
pub use compact::{compact, describe, verb_rank};
pub use grant::{Grant, Grants};
pub use permission::Permission;
pub use policy::Policy;
pub use role::{Role, RoleRule};
pub use rule::Rule;
pub use validate::Defect;
pub use write::{annotated_role_and_binding, role_and_binding};

pub const GROUP: &str = "rbac.authorization.k8s.io";
