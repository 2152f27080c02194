//! Group Managed Service Accounts: the credential specs that a pod names, and the webhook that checks them.

use serde_json::Value;

use crate::admission::cluster::{namespace_metadata, of_kind};
use crate::admission::pod::{Part, Pod};
use crate::admission::policies::{AdmissionRequest, Scope};
use crate::manifest::{Json, Object, Release};
use crate::needs::Need;
use crate::rbac::Permission;

pub const GROUP: &str = "windows.k8s.io";
pub const RESOURCE: &str = "gmsacredentialspecs";
pub const NAME: &str = "/securityContext/windowsOptions/gmsaCredentialSpecName";
pub const INLINE: &str = "/securityContext/windowsOptions/gmsaCredentialSpec";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Webhook {
    Checks,
    SkipsNamespace,
    NotInEvidence,
}

/// What the gMSA webhook does in a namespace.
pub fn webhook(release: &Release, namespace: &str) -> Webhook {
    let configurations = of_kind(release, "admissionregistration.k8s.io", "ValidatingWebhookConfiguration");
    let mut webhooks = configurations.flat_map(|configuration| configuration.body().items("/webhooks"));
    let is_for_gmsa = |webhook: &&Value| webhook.text("/name").is_some_and(|name| name.contains("gmsa"));
    let request = AdmissionRequest::any_pod().within(release, namespace);
    let labels = namespace_metadata(release, namespace, "labels").unwrap_or_default();
    match webhooks
        .find(is_for_gmsa)
        .map(|webhook| Scope::NamespaceLabels(&webhook["namespaceSelector"]).holds(&request))
    {
        Some(Some(false)) => Webhook::SkipsNamespace,
        Some(_) => Webhook::Checks,
        None if labels["windows.k8s.io/disabled"] == "true" || labels["gmsa-webhook"] == "disabled" => {
            Webhook::SkipsNamespace
        }
        None => Webhook::NotInEvidence,
    }
}

/// The webhook reads the pod and its `containers`, and no others.
pub fn is_read(part: &Part) -> bool {
    part.container.is_none() || part.pointer.starts_with("/spec/containers/")
}

/// The credential specs in the input.
pub fn specs(release: &Release) -> impl Iterator<Item = &Object> {
    of_kind(release, GROUP, "GMSACredentialSpec").map(|spec| &**spec)
}

/// Whether a part's inline spec differs from the one that it names, which must be in the input for us to tell.
pub fn contradicts_named_spec(release: &Release, part: &Part) -> bool {
    let inline = part.body.text(INLINE).and_then(|text| serde_json::from_str::<Value>(text).ok());
    let named = specs(release).find(|spec| part.body.text(NAME) == Some(&spec.id.name));
    named.is_some_and(|spec| spec.body().get("credspec") != inline.as_ref())
}

/// `use` of each spec. The request is made in the pod's namespace, so a Role can grant it.
pub(in crate::admission) fn needs(release: &Release, pod: &Pod) -> Vec<Need> {
    let namespace = pod.workload.namespace();
    let need = |part: Part| {
        let permission =
            Permission::new("use", GROUP, RESOURCE).within(Some(namespace)).named(Some(part.body.text(NAME)?));
        let location = pod.locate(&format!("{}{NAME}", part.pointer));
        let need = Need::new(permission, "gMSA admission", "for the credential spec that the pod names", location);
        Some(if is_read(&part) && webhook(release, namespace) != Webhook::SkipsNamespace {
            need
        } else {
            need.tolerated()
        })
    };
    pod.parts().filter_map(need).collect()
}
