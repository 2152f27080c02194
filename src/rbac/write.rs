//! Roles and bindings as YAML to paste or apply.

use super::{Account, GROUP};
use crate::manifest::yaml::scalar;

/// A role with `rules`, which is YAML, bound to an account. With no namespace, both are cluster-wide.
pub fn role_and_binding(name: &str, namespace: Option<&str>, rules: &str, account: &Account) -> String {
    let kind = if namespace.is_some() { "Role" } else { "ClusterRole" };
    let name = scalar(name);
    let placed = namespace.map(|namespace| format!("  namespace: {}\n", scalar(namespace))).unwrap_or_default();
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
