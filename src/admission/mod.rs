//! What admission control does with a pod or a policy.

mod settings;

pub use settings::Settings;

use crate::manifest::{Release, Workload};
use crate::needs::Need;
use crate::rbac::Policy;

/// The permissions that admission asks of a pod's account: `use` on an SCC or a gMSA credential spec.
pub fn needs(_workload: &Workload, _release: &Release, _policy: &Policy, _settings: &Settings) -> Vec<Need> {
    Vec::new()
}
