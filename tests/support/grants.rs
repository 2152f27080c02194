//! Short ways to write a chart's RBAC.

pub const CHART: &str = "apiVersion: v2\nname: app\nversion: 0.1.0\n";
pub const READ_PODS: &str = "{apiGroups: [''], resources: [pods], verbs: [get, list]}";
/// A critical `secret-read` in a ClusterRole.
pub const READ_SECRETS: &str = "{apiGroups: [''], resources: [secrets], verbs: [get, list]}";

/// The account `app`, and a pod of an unknown image that runs as it.
pub const WORKLOAD: &str = "
apiVersion: v1
kind: ServiceAccount
metadata: {name: app}
---
apiVersion: v1
kind: Pod
metadata: {name: app}
spec: {serviceAccountName: app, containers: [{name: app, image: example.com/app}]}
";

/// A ClusterRole with these rules, bound to the account `app`.
pub fn cluster_role(name: &str, rules: &[&str]) -> String {
    format!(
        "---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {{name: {name}}}
rules: [{}]
{}",
        rules.join(", "),
        cluster_binding(name, name, "{kind: ServiceAccount, name: app, namespace: '{{ .Release.Namespace }}'}")
    )
}

pub fn cluster_binding(name: &str, role: &str, subject: &str) -> String {
    format!(
        "---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {{name: {name}}}
roleRef: {{apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: {role}}}
subjects: [{subject}]
"
    )
}

/// `text`, only if the value `extra` is on.
pub fn if_extra(text: &str) -> String {
    format!("{{{{- if .Values.extra }}}}\n{text}\n{{{{- end }}}}\n")
}
