//! The release's namespace, which a flag, Helm and the config can each name.

use super::{Config, Jobs};

impl Jobs<'_> {
    /// The namespace, and a note where Helm's has taken the place of the config's.
    pub(super) fn namespace(&self, config: &Config) -> (String, Option<String>) {
        if let Some(namespace) = &self.options.namespace {
            return (namespace.clone(), None);
        }
        // Helm keeps -n from a plugin and passes it on in this variable, which otherwise has the kubeconfig's namespace.
        let from_helm = std::env::var_os("HELM_PLUGIN_DIR").and(std::env::var("HELM_NAMESPACE").ok());
        match (from_helm.filter(|name| !name.is_empty()), config.spec.namespace.clone()) {
            (Some(given), Some(own)) if given != own && self.helm.context_namespace().is_some_and(|it| it != given) => {
                let note = format!("Helm passed the namespace {given}, which overrides {own} of {}.", config.label);
                (given, Some(note))
            }
            (from_helm, own) => (own.or(from_helm).unwrap_or("default".to_owned()), None),
        }
    }
}
