//! The admission rules, on the bundled charts and on small manifests.

#[path = "../support/mod.rs"]
mod support;

mod allow_lists;
mod charts;
mod openshift;
mod pod_security;
mod user_namespaces;
mod windows;

use serde_json::Value;

use support::{findings, helm_rbac, json_report};

/// A report on manifests in the namespace `apps`.
struct Report(Value);

fn audit(documents: &[&str], args: &[&str]) -> Report {
    let mut command = helm_rbac();
    command.args(["audit", "-", "-n", "apps"]).args(args).write_stdin(documents.join("\n---\n"));
    let (status, report) = json_report(&mut command);
    assert_ne!(status, 2, "{report:#}");
    Report(report)
}

impl Report {
    /// Asserts that a rule has one finding, of this severity, whose message has each of `parts`. Gives its fix.
    #[track_caller]
    fn has(&self, rule: &str, severity: &str, parts: &[&str]) -> &str {
        let [finding] = findings(&self.0, rule)[..] else { panic!("not one {rule}: {:#}", self.0["findings"]) };
        assert_eq!(finding["severity"], severity, "{finding:#}");
        let message = finding["message"].as_str().expect("a message");
        parts.iter().for_each(|part| assert!(message.contains(part), "no `{part}` in: {message}"));
        finding["fix"].as_str().expect("a fix")
    }

    #[track_caller]
    fn lacks(&self, rule: &str) -> &Self {
        assert!(findings(&self.0, rule).is_empty(), "{:#}", self.0["findings"]);
        self
    }
}

/// The Deployment `web`, run as the account `web`. Each argument is entries of a YAML flow map.
fn deployment(metadata: &str, spec: &str, container: &str) -> String {
    format!(
        "{{apiVersion: v1, kind: ServiceAccount, metadata: {{name: web}}}}\n---\n\
         {{apiVersion: apps/v1, kind: Deployment, metadata: {{name: web}}, spec: {{template: {{metadata: {{{metadata}}},\n  \
         spec: {{serviceAccountName: web, containers: [{{name: main, image: app, {container}}}], {spec}}}}}}}}}"
    )
}

fn namespace(metadata: &str) -> String {
    format!("{{apiVersion: v1, kind: Namespace, metadata: {{name: apps, {metadata}}}}}")
}

const WEB: &str = "{kind: ServiceAccount, name: web, namespace: apps}";

/// A ClusterRole with one rule, bound to a subject in `apps` or, with `Cluster` as the scope, everywhere.
fn grant(scope: &str, subject: &str, rule: &str) -> String {
    let api = "rbac.authorization.k8s.io";
    format!(
        "{{apiVersion: {api}/v1, kind: ClusterRole, metadata: {{name: granted}}, rules: [{{{rule}}}]}}\n---\n\
         {{apiVersion: {api}/v1, kind: {scope}RoleBinding, metadata: {{name: granted}}, subjects: [{subject}],\n  \
         roleRef: {{apiGroup: {api}, kind: ClusterRole, name: granted}}}}"
    )
}

/// A Kyverno ClusterPolicy. `spec` is entries of a YAML flow map.
fn policy(name: &str, spec: &str) -> String {
    format!("{{apiVersion: kyverno.io/v1, kind: ClusterPolicy, metadata: {{name: {name}}}, spec: {{{spec}}}}}")
}
