//! What the findings say under each `--kube-version`.

mod support;

use serde_json::Value;
use support::rbac::{audit, grant, pod, text};
use support::{audit_json, chart, findings};

const APP: &str = "apps/app";

fn holding(rule: &str) -> String {
    pod(APP, "") + &grant(APP, None, &[rule])
}

fn severities<'a>(report: &'a Value, rule: &str) -> Vec<&'a str> {
    findings(report, rule).into_iter().map(|finding| text(finding, "severity")).collect()
}

fn is_ineffective(rule: &str, version: &str) -> bool {
    !findings(&audit(&holding(rule), &["--kube-version", version]), "ineffective-rule").is_empty()
}

#[test]
fn get_alone_opens_a_shell_until_1_34() {
    let shell = |verb: &str, version: &str| {
        let report = audit(&holding(&format!("{verb} pods/exec")), &["--kube-version", version]);
        severities(&report, "risky-grant") == ["critical"]
    };
    assert!(shell("get", "1.30.0") && shell("get", "v1.34.2-eks-1234") && shell("create", "1.36.0"));
    assert!(!shell("get", "1.35.0") && !shell("get", "1.36.0"));
}

#[test]
fn a_chart_is_judged_for_the_version_that_it_is_rendered_for() {
    let metadata = "apiVersion: v2\nname: chart\nversion: 0.1.0\nkubeVersion: '>=1.35.0-0'\n";
    let folder = chart(&[("Chart.yaml", metadata), ("templates/all.yaml", &holding("get pods/exec"))]);
    let (status, report) = audit_json(folder.path(), &["-n", "apps", "--matrix", "none"]);
    assert_eq!((status, severities(&report, "risky-grant")), (0, vec![]));
}

#[test]
fn a_resource_counts_in_its_old_group_for_as_long_as_that_is_served() {
    assert!(!is_ineffective("list ingresses.extensions", "1.21.0"));
    assert!(is_ineffective("list ingresses.extensions", "1.22.0"));
}

#[test]
fn the_old_rbac_version_is_rejected_from_1_22() {
    let old = holding("list pods").replace("rbac.authorization.k8s.io/v1\n", "rbac.authorization.k8s.io/v1beta1\n");
    let rejected = |version| findings(&audit(&old, &["--kube-version", version]), "invalid-rbac").len();
    assert_eq!([rejected("1.21.0"), rejected("1.22.0")], [0, 2]);
}

#[test]
fn the_newest_resources_and_verbs_are_no_misspellings() {
    for rule in [
        "list podgroups,workloads.scheduling.k8s.io",
        "update devicetaintrules/status.resource.k8s.io",
        "associated-node:update resourceclaims/driver.resource.k8s.io",
        "impersonate:serviceaccount serviceaccounts.authentication.k8s.io",
        "request-serviceaccounts-token-audience my-registry",
    ] {
        assert!(!is_ineffective(rule, "1.30.0") && !is_ineffective(rule, "1.36.0"), "{rule}");
    }
}

#[test]
fn past_the_catalogue_nothing_unknown_is_a_typo() {
    for unknown in ["list podgroupz.scheduling.k8s.io", "list gangs.scheduling.k8s.io", "get pods/logs", "lint pods"] {
        assert!(is_ineffective(unknown, "1.36.0") && !is_ineffective(unknown, "1.37.0"), "{unknown}");
    }
    for wrong in ["list pod", "list ConfigMaps", "GET pods", "list jobs"] {
        assert!(is_ineffective(wrong, "1.37.0"), "{wrong}");
    }
    let notes = |version| audit(&holding("list pods"), &["--kube-version", version])["notes"].to_string();
    assert!(notes("1.37.0").contains("catalogue ends at Kubernetes 1.36") && !notes("1.36.0").contains("catalogue"));
}
