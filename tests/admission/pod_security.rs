//! Where the level comes from, and what the server's own verdicts in tests/cluster cannot show.

use crate::support::helm_rbac;
use crate::{audit, deployment, namespace, policy};

const RULE: &str = "pod-security";
const RESTRICTED: &[&str] = &["--pod-security", "restricted"];
const HARDENED: &str =
    "allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}, seccompProfile: {type: RuntimeDefault}";

#[test]
fn a_label_comes_before_the_flag_and_with_neither_nothing_is_checked() {
    let pod = deployment("", "hostPID: true", "");
    let labelled = |label: &str| namespace(&format!("labels: {{pod-security.kubernetes.io/{label}}}"));
    audit(&[&pod], &[]).lacks(RULE);
    audit(&[&pod], &["--pod-security", "baseline:1.30"]).has(RULE, "high", &["baseline:v1.30", "`hostPID: true`"]);
    audit(&[&pod, &labelled("enforce: privileged")], RESTRICTED).lacks(RULE);
    audit(&[&pod, &labelled("enforce: baseline")], &[]).has(RULE, "high", &["Namespace apps enforces"]);
    audit(&[&pod, &labelled("warn: baseline")], &[]).has(RULE, "low", &["warns about"]);
}

#[test]
fn a_namespace_that_the_cluster_has_sets_the_level() {
    let cluster =
        crate::support::chart(&[("ns.yaml", &namespace("labels: {pod-security.kubernetes.io/enforce: baseline}"))]);
    let with = cluster.path().join("ns.yaml").display().to_string();
    audit(&[&deployment("", "hostPID: true", ""), &namespace("")], &["--with", &with]).has(RULE, "high", &[]);
}

#[test]
fn a_user_namespace_permits_root_from_policy_1_35() {
    let root = deployment("", "hostUsers: false", &format!("securityContext: {{runAsUser: 0, {HARDENED}}}"));
    audit(&[&root], &["--pod-security", "restricted:v1.35"]).lacks(RULE);
    let before = audit(&[&root], &["--pod-security", "restricted:v1.34"]);
    assert!(before.has(RULE, "high", &["`runAsUser: 0`"]).contains("only from policy v1.35"));
    audit(&[&root], &["--pod-security", "restricted", "--kube-version", "1.34.2"]).has(RULE, "high", &["v1.34"]);

    let unmasked = deployment("", "hostUsers: false", &format!("securityContext: {{procMount: Unmasked, {HARDENED}}}"));
    audit(&[&unmasked], &["--pod-security", "baseline:v1.35"]).lacks(RULE);
    audit(&[&unmasked], &["--pod-security", "restricted:v1.35"]).has(RULE, "high", &["procMount"]);
}

#[test]
fn a_windows_pod_is_never_advised_a_linux_field() {
    let report = audit(&[&deployment("", "nodeSelector: {kubernetes.io/os: windows}", "")], RESTRICTED);
    let fix = report.has(RULE, "high", &[]);
    assert!(fix.contains("os.name: windows") && fix.ends_with("securityContext:\n  runAsNonRoot: true\n"), "{fix}");
}

#[test]
fn what_an_scc_or_a_policy_fills_in_counts() {
    let bare = deployment("", "", "");
    audit(&[&bare], RESTRICTED).has(RULE, "high", &["no `runAsNonRoot: true`", "no `seccompProfile`"]);
    audit(&[&bare], &["--pod-security", "restricted", "--platform", "openshift"]).lacks(RULE);

    let patch = "{spec: {containers: [{(name): '*', securityContext: {+(runAsNonRoot): true}}]}}";
    let adds = policy(
        "adds",
        &format!(
            "rules: [{{name: add, match: {{resources: {{kinds: [Pod]}}}}, mutate: {{patchStrategicMerge: {patch}}}}}]"
        ),
    );
    let pod = |extra: &str| deployment("", "", &format!("securityContext: {{{HARDENED}, {extra}}}"));
    audit(&[&pod(""), &adds], RESTRICTED).lacks(RULE);
    audit(&[&pod("runAsNonRoot: false"), &adds], RESTRICTED).has(RULE, "high", &["`runAsNonRoot: false`"]);
}

#[test]
fn a_mistyped_level_or_version_is_an_error() {
    for (value, help) in
        [("strict", "write privileged, baseline or restricted"), ("baseline:new", "write v1.33 or latest")]
    {
        let output = helm_rbac().args(["audit", "-", "--pod-security", value]).assert().code(2).get_output().clone();
        assert!(String::from_utf8_lossy(&output.stderr).contains(help));
    }
}
