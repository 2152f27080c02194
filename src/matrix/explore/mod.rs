//! Finds the variants that nobody declared.

/// Values that exploration must leave alone.
#[derive(Clone, Debug, Default, serde::Deserialize, schemars::JsonSchema)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub struct ExploreSpec {
    /// Values, by dotted path, that every explored variant has.
    pub pin: serde_json::Map<String, serde_json::Value>,
    /// Dotted paths that are never changed, with all that is under them. `*` stands for one key.
    pub exclude: Vec<String>,
    /// The default of `--max-renders`.
    pub max_renders: Option<usize>,
}
