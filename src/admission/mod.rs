//! What admission control does with a pod or a policy.

mod cluster;
mod pod;
pub mod pod_security;
pub mod policies;
pub mod scc;
mod settings;
pub mod user_namespace;
pub mod windows;

pub use cluster::Cluster;
pub use pod::{Fault, Pod};
pub use policies::allow_list_entries;
pub use settings::{Platform, Settings};

use crate::manifest::{Release, Workload};
use crate::needs::Need;
use crate::rbac::Policy;

/// The permissions that admission asks of a pod's account: `use` on an SCC or a gMSA credential spec.
pub fn needs(workload: &Workload, release: &Release, policy: &Policy, settings: &Settings) -> Vec<Need> {
    let (cluster, pod) = (Cluster::new(release, policy, settings), Pod::of(workload));
    [scc::needs(&cluster, &pod), windows::gmsa::needs(release, &pod)].concat()
}

/// Says so where SCCs apply but not in the release's namespace, since silence would read as a pass.
pub fn note(release: &Release, policy: &Policy, settings: &Settings) -> Option<String> {
    let namespace = &release.namespace;
    let is_skipped = Cluster::new(release, policy, settings).is_openshift()
        && scc::skips_namespace(release, namespace)
        && release.workloads().any(|workload| workload.namespace() == namespace);
    is_skipped.then(|| {
        format!(
            "OpenShift applies no SCC in namespace {namespace}, so pods there were not checked; pass another with -n."
        )
    })
}
