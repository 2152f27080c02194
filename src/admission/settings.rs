//! What the user says of the cluster's admission control, by flag or under `admission` in the config.

#[derive(Clone, Debug, Default, clap::Args, serde::Deserialize, schemars::JsonSchema)]
#[group(id = "admission")]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub struct Settings {}

impl Settings {
    /// These settings, with `fallback` for what they leave open.
    pub fn or(&self, _fallback: &Self) -> Self {
        Self {}
    }

    /// The flags that give these settings, for a command to paste.
    pub fn flags(&self) -> Vec<String> {
        Vec::new()
    }

    /// The API versions that Helm should be told the cluster has.
    pub fn api_versions(&self) -> Vec<String> {
        Vec::new()
    }
}
