//! Roles and bindings as YAML to paste or apply.

use super::{Account, GROUP};
use crate::manifest::yaml::scalar;

/// A role with `rules`, which is YAML, bound to an account. With no namespace, both are cluster-wide.
pub fn role_and_binding(name: &str, namespace: Option<&str>, rules: &str, account: &Account) -> String {
    annotated_role_and_binding(name, namespace, &[], rules, account)
}

pub fn annotated_role_and_binding(
    name: &str,
    namespace: Option<&str>,
    annotations: &[(&str, String)],
    rules: &str,
    account: &Account,
) -> String {
    let kind = if namespace.is_some() { "Role" } else { "ClusterRole" };
    let name = scalar(name);
    let mut placed = namespace.map(|namespace| format!("  namespace: {}\n", scalar(namespace))).unwrap_or_default();
    placed += if annotations.is_empty() { "" } else { "  annotations:\n" };
    placed.extend(annotations.iter().map(|(key, value)| format!("    {}: {}\n", scalar(key), scalar(value))));
    let header = |kind: &str| format!("---\napiVersion: {GROUP}/v1\nkind: {kind}\nmetadata:\n  name: {name}\n{placed}");
    format!(
        "{}rules:\n{}{}roleRef:\n  apiGroup: {GROUP}\n  kind: {kind}\n  name: {name}\n\
         subjects:\n  - kind: ServiceAccount\n    name: {}\n    namespace: {}\n",
        header(kind),
        textwrap::indent(rules, "  "),
        header(&format!("{kind}Binding")),
        scalar(&account.name),
        scalar(&account.namespace),
    )
}
