//! Advice that can be followed.

use crate::support::findings;
use crate::support::rbac::{audit, binding, grant, pod, text};

const APP: &str = "apps/app";

fn fix(namespace: Option<&str>, rule: &str) -> String {
    let report = audit(&grant(APP, namespace, &[rule]), &[]);
    let found = ["secret-read", "risky-grant", "escalate-or-bind"].iter().flat_map(|rule| findings(&report, rule));
    found.map(|finding| text(finding, "fix").to_lowercase()).next().expect("a finding")
}

#[test]
fn a_pin_is_advised_only_where_it_would_work() {
    let hooks = "validatingwebhookconfigurations.admissionregistration.k8s.io";
    for rule in ["get secrets", &format!("patch {hooks}"), "create serviceaccounts/token"] {
        assert!(fix(None, rule).contains("pin "), "{rule}");
    }
    for rule in ["get secrets tls", "get,list,watch secrets", &format!("patch {hooks} mine"), "create pods"] {
        assert!(!fix(None, rule).contains("pin "), "{rule}");
    }
}

#[test]
fn a_role_is_advised_only_for_what_a_role_can_grant() {
    assert!(fix(None, "list secrets").contains("with a role"));
    assert!(!fix(Some("data"), "list secrets").contains("with a role"));
    assert!(!fix(None, "patch apiservices.apiregistration.k8s.io").contains("with a role"));
}

#[test]
fn leases_get_their_own_fix() {
    for rule in ["get,create,update leases.coordination.k8s.io", "* leases.coordination.k8s.io"] {
        let report = audit(&grant(APP, None, &[rule]), &[]);
        assert!(
            text(&report["findings"][0], "fix").contains("leases to a Role in the account's own namespace"),
            "{report}"
        );
    }
}

#[test]
fn a_rejected_hook_names_the_operation_that_it_fails() {
    let invalid = binding(APP, None, "Role", "reader");
    for (hook, operation) in
        [("pre-delete", "the uninstall"), ("pre-install,post-upgrade", "the install and every upgrade")]
    {
        let hooked = invalid.replace("metadata:\n", &format!("metadata:\n  annotations: {{helm.sh/hook: '{hook}'}}\n"));
        let report = audit(&hooked, &[]);
        assert!(
            text(findings(&report, "invalid-rbac")[0], "message").contains(&format!("fails {operation}:")),
            "{report}"
        );
    }
}

#[test]
fn a_missing_rule_goes_into_the_role_that_the_account_has() {
    let manifests =
        pod(APP, "kubectl get nodes") + &grant(APP, None, &["get pods"]) + &grant(APP, Some("apps"), &["list nodes"]);
    let report = audit(&manifests, &[]);
    let fix = text(findings(&report, "missing-permission")[0], "fix");
    let line = manifests.lines().position(|line| line == "rules:").expect("a role") + 1;
    assert!(fix.contains("Add to the rules of ClusterRole") && fix.contains(&format!(":{line})")), "{fix}");
    assert!(!fix.contains("kind: "), "{fix}");
}
