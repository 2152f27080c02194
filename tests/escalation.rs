//! Escalation paths: each kind of step, the choice of target, and the look-alikes that lead nowhere.

mod support;

use itertools::Itertools;
use serde_json::json;
use support::rbac::{audit, binding, grant, pod, text};
use support::{audit_json, findings, project_path};

const APP: &str = "apps/app";
const CLUSTER: Option<&str> = None;
const HOME: Option<&str> = Some("apps");
const OPS: Option<&str> = Some("ops");

/// The paths of `apps/app`, each as its severity and message.
fn paths(manifests: &str, args: &[&str]) -> Vec<String> {
    let report = audit(manifests, args);
    let own = findings(&report, "escalation-path").into_iter().filter(|it| it["account"] == APP);
    own.map(|it| format!("{}: {}", text(it, "severity"), text(it, "message"))).collect()
}

/// `ops/root`, which is cluster-admin, with a pod and a token Secret.
fn root() -> String {
    let metadata = json!({"name": "root-token", "namespace": "ops", "annotations": {"kubernetes.io/service-account.name": "root"}});
    let secret = json!({"apiVersion": "v1", "kind": "Secret", "type": "kubernetes.io/service-account-token", "metadata": metadata});
    pod("ops/root", "") + &binding("ops/root", CLUSTER, "ClusterRole", "cluster-admin") + &format!("---\n{secret}\n")
}

fn reaches_admin(scope: Option<&str>, rules: &[&str]) -> bool {
    match &paths(&(root() + &grant(APP, scope, rules)), &["--pod-security", "baseline"])[..] {
        [] => false,
        [path] => path.starts_with("high: Whoever has apps/app can become cluster-admin."),
        several => panic!("{several:?}"),
    }
}

#[test]
fn a_route_is_told_step_by_step() {
    assert_eq!(
        paths(&grant(APP, Some("kube-system"), &["create daemonsets.apps"]), &[]),
        [
            "high: Whoever has apps/app can become cluster-admin. It can create DaemonSets in kube-system, which may run \
          as any account there. As kube-system/clusterrole-aggregation-controller, it can escalate ClusterRoles \
          cluster-wide, which lets it write any permission into a role that it holds."
        ]
    );
}

#[test]
fn each_kind_of_step_leads_on() {
    let certificates = [
        "create certificatesigningrequests.certificates.k8s.io",
        "update certificatesigningrequests/approval.certificates.k8s.io",
        "approve signers.certificates.k8s.io kubernetes.io/kube-apiserver-client",
    ];
    let rows: [(_, &[&str]); 16] = [
        (OPS, &["create jobs.batch"]),
        (OPS, &["patch deployments.apps only-this"]),
        (OPS, &["create pods/exec"]),
        (OPS, &["create pods/exec root"]),
        (OPS, &["patch pods"]),
        (OPS, &["create serviceaccounts/token root"]),
        (OPS, &["impersonate serviceaccounts"]),
        (OPS, &["get secrets root-token"]),
        (OPS, &["bind clusterroles.rbac", "create rolebindings.rbac"]),
        (OPS, &["escalate,update roles.rbac"]),
        (CLUSTER, &["bind clusterroles.rbac", "create clusterrolebindings.rbac"]),
        (CLUSTER, &["escalate,patch clusterroles.rbac"]),
        (CLUSTER, &["impersonate users"]),
        (CLUSTER, &["get nodes/proxy"]),
        (CLUSTER, &["create mutatingwebhookconfigurations.admissionregistration.k8s.io"]),
        (CLUSTER, &certificates),
    ];
    assert_eq!(rows.iter().filter(|(scope, rules)| !reaches_admin(*scope, rules)).collect_vec(), Vec::<&(_, _)>::new());
}

#[test]
fn a_step_that_is_pinned_elsewhere_or_incomplete_leads_nowhere() {
    let rows: [(_, &[&str]); 11] = [
        (HOME, &["create pods", "create pods/exec", "create,get secrets"]),
        (OPS, &["create pods only-this"]),
        (OPS, &["patch jobs.batch"]),
        (OPS, &["create pods/exec other"]),
        (OPS, &["create serviceaccounts/token other"]),
        (OPS, &["create secrets", "get secrets other"]),
        (OPS, &["get nodes/proxy", "impersonate users"]),
        (CLUSTER, &["escalate clusterroles.rbac"]),
        (CLUSTER, &["escalate,update clusterroles.rbac not-held"]),
        (CLUSTER, &["bind clusterroles.rbac view", "create clusterrolebindings.rbac"]),
        (CLUSTER, &["impersonate groups"]),
    ];
    assert_eq!(rows.iter().filter(|(scope, rules)| reaches_admin(*scope, rules)).collect_vec(), Vec::<&(_, _)>::new());
}

#[test]
fn a_shell_in_a_pod_without_a_token_gives_nothing() {
    let tokenless = root()
        .replace("  serviceAccountName: root", "  automountServiceAccountToken: false\n  serviceAccountName: root");
    assert_eq!(paths(&(tokenless + &grant(APP, OPS, &["create pods/exec"])), &[]), [""; 0]);
}

#[test]
fn cluster_admin_itself_has_no_path() {
    assert_eq!(
        paths(&(binding(APP, CLUSTER, "ClusterRole", "cluster-admin") + &grant(APP, OPS, &["create pods"])), &[]),
        [""; 0]
    );
}

#[test]
fn the_way_to_a_node_depends_on_pod_security() {
    let severities =
        |args| paths(&grant(APP, HOME, &["create pods"]), args).iter().map(|it| it[..3].to_owned()).collect_vec();
    assert_eq!(severities(&[]), ["low"]);
    assert_eq!(severities(&["--pod-security", "privileged"]), ["med"]);
    assert_eq!(severities(&["--pod-security", "baseline"]), [""; 0]);

    let agent =
        pod("apps/agent", "").replace("image: acme/app", "image: acme/app\n    securityContext: {privileged: true}");
    let found = paths(&(agent + &grant(APP, HOME, &["create pods/exec"])), &[]);
    assert!(matches!(&found[..], [path] if path.ends_with("Pod apps/agent is privileged.")), "{found:?}");
}

#[test]
fn an_account_is_stronger_only_by_what_the_intruder_lacks() {
    let beside = grant(APP, HOME, &["create pods"]) + &grant("apps/reader", CLUSTER, &["list secrets"]);
    let found = paths(&beside, &["--pod-security", "restricted"]);
    let told = "medium: Whoever has apps/app can act as apps/reader, which can read Secrets (cluster-wide).";
    assert!(matches!(&found[..], [path] if path.starts_with(told)), "{found:?}");
    assert_eq!(paths(&(beside + &grant(APP, CLUSTER, &["get secrets"])), &["--pod-security", "restricted"]), [""; 0]);
}

#[test]
fn a_needed_first_step_does_not_fail_the_audit() {
    let chart = project_path("charts-under-test/edge-agent-repaired");
    let (status, report) =
        audit_json(chart, &["--config", "matrices/edge-agent-repaired.yaml", "--matrix", "declared"]);
    let found = findings(&report, "escalation-path");
    let to_admin = found.iter().filter(|it| text(it, "message").contains("cluster-admin")).exactly_one().unwrap();
    assert_eq!((status, text(to_admin, "severity"), text(to_admin, "when")), (0, "medium", "gpu≠off, upgrades=auto"));
}

#[test]
fn a_long_chain_is_followed_and_told_in_short() {
    let link =
        |at: usize| grant(&format!("n{at}/app"), Some(&format!("n{}", at + 1)), &["create serviceaccounts/token"]);
    let chain = (0..300).map(link).join("") + &binding("n300/app", CLUSTER, "ClusterRole", "cluster-admin");
    let report = audit(&chain, &[]);
    let found = findings(&report, "escalation-path");
    assert_eq!(found.iter().map(|it| text(it, "account")).unique().count(), 300);
    assert!(found.len() == 300 && found.iter().all(|it| text(it, "message").len() < 1_200));
}
