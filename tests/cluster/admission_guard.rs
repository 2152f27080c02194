//! Guard policies do on a real API server what `policy-input-writable` says they do.

use std::thread::sleep;
use std::time::Duration;

use crate::support::cluster::Cluster;
use crate::support::{findings, helm_rbac, json_report};

const INPUT: &str = r#"
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata: {name: listed-names}
spec:
  paramKind: {apiVersion: v1, kind: ConfigMap}
  matchConstraints:
    resourceRules: [{apiGroups: [""], apiVersions: [v1], resources: [podtemplates], operations: [CREATE]}]
  validations: [{expression: "object.metadata.name in params.data.names.split(',')"}]
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata: {name: listed-names}
spec:
  policyName: listed-names
  validationActions: [Deny]
  paramRef: {name: names, namespace: NS, parameterNotFoundAction: Allow}
  matchResources: {namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: NS}}}
---
{apiVersion: v1, kind: ConfigMap, metadata: {name: names, namespace: NS}, data: {names: "a,b"}}
---
{apiVersion: v1, kind: ServiceAccount, metadata: {name: bot, namespace: NS}}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {name: bot, namespace: NS}
rules: [{apiGroups: [""], resources: [configmaps], verbs: [get, create, patch, delete, deletecollection]}]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: bot, namespace: NS}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: bot}
subjects: [{kind: ServiceAccount, name: bot, namespace: NS}]
"#;

/// The severity and the fix of the one finding.
fn writable(manifests: &str) -> (String, String) {
    let (_, report) = json_report(helm_rbac().args(["audit", "-"]).write_stdin(manifests));
    let [finding] = findings(&report, "policy-input-writable")[..] else { panic!("not one finding: {report:#}") };
    ["severity", "fix"].map(|field| finding[field].as_str().expect("a text").to_owned()).into()
}

/// What kubectl complains of, run as the bot.
fn attempt(cluster: &Cluster, namespace: &str, args: &[&str]) -> String {
    let mut command = cluster.kubectl_as(&format!("{namespace}/bot"));
    let output = command.args(["--namespace", namespace]).args(args).output().expect("kubectl starts");
    String::from_utf8_lossy(&output.stderr).into_owned()
}

/// The server loads roles and policies in the background.
fn eventually(holds: impl Fn() -> bool) -> bool {
    (0..100).inspect(|_| sleep(Duration::from_millis(200))).any(|_| holds())
}

#[test]
fn the_printed_guard_stops_every_write_of_the_list() {
    let Some(cluster) = Cluster::sealed() else { return };
    let namespace = cluster.namespace("guard");
    let input = INPUT.replace("NS", &namespace);
    let attempt = |args: &[&str]| attempt(&cluster, &namespace, args);
    let change = ["patch", "configmap", "names", "--dry-run=server", "--patch", r#"{"data": {"names": "c"}}"#];

    cluster.apply(&input);
    let (severity, guard) = writable(&input);
    assert_eq!(severity, "high");
    assert!(eventually(|| attempt(&change).is_empty()), "{}", attempt(&change));

    cluster.apply(&guard);
    assert_eq!(writable(&format!("{input}---\n{guard}")).0, "info");
    assert!(eventually(|| attempt(&change).contains("guard-names")), "the guard lets a change through");
    let collection = format!("/api/v1/namespaces/{namespace}/configmaps");
    let others: [&[&str]; 3] =
        [&["create", "configmap", "names"], &["delete", "configmap", "names"], &["delete", "--raw", &collection]];
    for write in others {
        assert!(attempt(write).contains("guard-names"), "the guard lets {write:?} through");
    }
    assert_eq!(attempt(&["create", "configmap", "other"]), "");
}

#[test]
fn a_guard_by_resource_names_misses_the_deletion_of_a_collection() {
    let Some(cluster) = Cluster::sealed() else { return };
    let namespace = cluster.namespace("guard");
    let guard = r#"
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata: {name: by-name}
spec:
  matchConstraints:
    namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: NS}}
    resourceRules: [{apiGroups: [""], apiVersions: [v1], resources: [configmaps], operations: ["*"], resourceNames: [names]}]
  validations: [{expression: "'system:masters' in request.userInfo.groups"}]
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata: {name: by-name}
spec: {policyName: by-name, validationActions: [Deny]}
"#;
    let input = format!("{INPUT}---{guard}").replace("NS", &namespace).replace("listed-names", "listed-names-too");
    cluster.apply(&input);
    let is_stopped =
        || attempt(&cluster, &namespace, &["delete", "configmap", "names", "--dry-run=server"]).contains("by-name");
    assert!(eventually(is_stopped), "the guard lets a deletion through");
    assert_eq!(writable(&input.replace(", deletecollection", "")).0, "info");

    assert_eq!(
        attempt(&cluster, &namespace, &["delete", "--raw", &format!("/api/v1/namespaces/{namespace}/configmaps")]),
        ""
    );
    assert!(attempt(&cluster, &namespace, &["get", "configmap", "names"]).contains("not found"));
    assert_eq!(writable(&input).0, "high");
}
