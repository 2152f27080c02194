//! What the user says of the cluster's admission control, by flag or under `admission` in the config.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::Deserialize;

use super::pod_security::{Standard, minor_version};
use super::scc;

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Platform {
    Kubernetes,
    Openshift,
}

#[derive(Clone, Debug, Default, clap::Args, Deserialize, JsonSchema)]
#[group(id = "admission")]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
#[schemars(rename = "Admission")]
pub struct Settings {
    /// On openshift, pods must fit an SCC and templates see its APIs [default: openshift where there is an SCC]
    #[arg(long, ignore_case = true)]
    pub platform: Option<Platform>,
    /// The Pod Security level of namespaces that have no label for it, such as restricted or baseline:v1.33
    #[arg(long, value_name = "LEVEL[:VERSION]")]
    #[schemars(with = "Option<String>")]
    pub pod_security: Option<Standard>,
    /// Labels, any one of which opts a namespace into user namespaces. The value `*` matches any.
    #[arg(skip)]
    pub user_namespace_labels: BTreeMap<String, String>,
    /// The minor version of the API server, if the user has named one.
    #[arg(skip)]
    #[serde(skip)]
    pub server_minor: Option<u32>,
}

impl Settings {
    /// These flags, with the config for what they leave open.
    pub fn or(&self, config: &Self, kube_version: Option<&str>) -> Self {
        Self {
            platform: self.platform.or(config.platform),
            pod_security: self.pod_security.or(config.pod_security),
            user_namespace_labels: config.user_namespace_labels.clone(),
            server_minor: kube_version.and_then(minor_version),
        }
    }

    /// The flags that give these settings, for a command to paste.
    pub fn flags(&self) -> Vec<String> {
        let platform = self.platform.map(|platform| ["--platform".to_owned(), format!("{platform:?}").to_lowercase()]);
        let standard = self.pod_security.map(|standard| ["--pod-security".to_owned(), standard.to_string()]);
        platform.into_iter().chain(standard).flatten().collect()
    }

    /// The API versions that Helm should be told the cluster has.
    pub fn api_versions(&self) -> Vec<String> {
        if self.platform == Some(Platform::Openshift) { scc::api_versions() } else { Vec::new() }
    }
}
