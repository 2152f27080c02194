//! Rules on Pod Security, SCCs, Windows pods and policy inputs.

pub mod gmsa;
pub mod host_process;
pub mod mutate_only;
mod pod_review;
pub mod pod_security;
pub mod policy_input;
pub mod policy_writers;
pub mod scc_denied;
pub mod scc_excess;
pub mod user_namespace;
pub mod windows;

pub use pod_review::PodReview;
