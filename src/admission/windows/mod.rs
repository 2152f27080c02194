//! Windows pods: how to tell one, where it lands, what the API server rejects in it, and as whom it runs.

pub mod gmsa;
mod placement;
mod validation;

use std::collections::BTreeMap;
use std::sync::LazyLock;

use serde::Deserialize;

pub use placement::Placement;
pub use validation::{administrator_as_non_root, rejected};

use super::{Fault, Pod};
use crate::manifest::{Json, Release, yaml};

pub const HOST_PROCESS: &str = "/securityContext/windowsOptions/hostProcess";
pub const USER_NAME: &str = "/securityContext/windowsOptions/runAsUserName";

#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
struct Facts {
    linux_only: LinuxOnly,
    image_marks: Vec<String>,
    builds: BTreeMap<String, String>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
struct LinuxOnly {
    spec: Vec<String>,
    pod_security_context: Vec<String>,
    container_security_context: Vec<String>,
}

static FACTS: LazyLock<Facts> = LazyLock::new(|| {
    yaml::parse_typed(include_str!("../../../data/admission/windows.yaml")).expect("the facts are valid")
});

/// The field which shows that a pod runs on nothing but Windows.
pub fn proof(pod: &Pod) -> Option<Fault> {
    let is_windows_image = |image: &serde_json::Value| {
        image.as_str().is_some_and(|image| FACTS.image_marks.iter().any(|mark| image.contains(mark)))
    };
    (pod.spec().if_is("/os/name", "windows"))
        .or_else(|| pod.parts().find_map(|part| part.if_is(HOST_PROCESS, true)))
        .or_else(|| pod.containers().find_map(|container| container.if_set("/image", is_windows_image)))
}

/// A field which suggests Windows, and which Linux would ignore.
pub fn hint(pod: &Pod) -> Option<Fault> {
    let options =
        pod.parts().find_map(|part| [gmsa::NAME, USER_NAME].iter().find_map(|field| part.if_set(field, |_| true)));
    // A DaemonSet that tolerates Windows means to run everywhere.
    let toleration = || {
        let index = pod.spec().body.items("/tolerations").iter().position(|toleration| {
            toleration.text("/value").is_some_and(|value| value.eq_ignore_ascii_case("windows"))
        })?;
        let fault = pod.spec().fault(&format!("/tolerations/{index}"), "a toleration for Windows nodes");
        (pod.workload.object.id.kind != "DaemonSet").then_some(fault)
    };
    options.or_else(toleration)
}

/// Whether advice for this pod must leave out Linux-only fields.
pub fn is_windows(release: &Release, pod: &Pod) -> bool {
    proof(pod).is_some() || Placement::of(release, pod).on_windows.is_some()
}
