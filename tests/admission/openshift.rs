//! SecurityContextConstraints.

use crate::support::{audit_json, chart, helm_rbac, json_report};
use crate::{Report, WEB, audit, deployment, grant, namespace};

const DENIED: &str = "scc-denied";
const EXCESS: &str = "scc-excess";
const HOST_PATH: &str = "volumes: [{name: logs, hostPath: {path: /var/log}}]";
const NON_ROOT: &str = "securityContext: {runAsUser: 1001}";

fn on_openshift(documents: &[&str]) -> Report {
    audit(documents, &["--platform", "openshift"])
}

fn may_use(names: &str) -> String {
    grant(
        "",
        WEB,
        &format!(
            "apiGroups: [security.openshift.io], resources: [securitycontextconstraints], verbs: [use], resourceNames: [{names}]"
        ),
    )
}

fn own_scc(fields: &str) -> String {
    format!(
        "{{apiVersion: security.openshift.io/v1, kind: SecurityContextConstraints, metadata: {{name: own}},\n  \
         runAsUser: {{type: RunAsAny}}, seLinuxContext: {{type: MustRunAs}}, {fields}}}"
    )
}

#[test]
fn names_the_field_and_the_narrowest_scc_whose_printed_grant_admits_the_pod() {
    let cases = [
        (NON_ROOT, "", "`runAsUser: 1001`", "nonroot-v2"),
        ("securityContext: {fsGroup: 2000}", "", "`fsGroup: 2000`", "nonroot-v2"),
        ("", "securityContext: {runAsUser: 0}", "`runAsUser: 0`", "anyuid"),
        ("", "securityContext: {allowPrivilegeEscalation: true}", "`allowPrivilegeEscalation: true`", "restricted"),
        ("hostUsers: false", "securityContext: {runAsUser: 0}", "restricted-v", "nested-container"),
        ("hostNetwork: true", "ports: [{containerPort: 80}]", "host port 80", "hostnetwork-v2"),
        (HOST_PATH, "", "`hostPath`", "hostmount-anyuid"),
        ("hostPID: true", "", "`hostPID: true`", "hostaccess"),
        ("", "securityContext: {seLinuxOptions: {}}", "`seLinuxOptions`", "hostmount-anyuid-v2"),
        ("", "securityContext: {capabilities: {add: [NET_ADMIN]}}", "NET_ADMIN", "privileged"),
        ("securityContext: {sysctls: [{name: kernel.msgmax, value: '1'}]}", "", "kernel.msgmax", "privileged"),
        ("initContainers: [{name: init, securityContext: {privileged: true}}]", "", "(container init)", "privileged"),
    ];
    for (spec, container, field, narrowest) in cases {
        let pod = deployment("", spec, container);
        let report = on_openshift(&[&pod]);
        let fix = report.has(DENIED, "high", &[field, &format!("fits is {narrowest}.")]);
        on_openshift(&[&pod, fix]).lacks(DENIED).lacks(EXCESS).lacks("missing-permission");
    }
}

#[test]
fn any_seccomp_profile_keeps_a_pod_out_of_anyuid() {
    let pod = deployment("", "securityContext: {runAsUser: 0, seccompProfile: {type: RuntimeDefault}}", "");
    let report = on_openshift(&[&pod, &may_use("anyuid")]);
    assert!(report.has(DENIED, "high", &["fits is privileged"]).contains("Without `seccompProfile`, anyuid would do"));
}

#[test]
fn ids_are_judged_by_the_namespaces_range_where_it_is_known() {
    let allocated = namespace("annotations: {openshift.io/sa.scc.uid-range: 1000650000/10000}");
    let with = |ids: &str| deployment("", &format!("securityContext: {{{ids}}}"), "");
    on_openshift(&[&with("runAsUser: 1000660000")]).lacks(DENIED);
    on_openshift(&[&with("runAsUser: 1000659999, fsGroup: 1000650000"), &allocated]).lacks(DENIED);
    on_openshift(&[&with("runAsUser: 1000660000"), &allocated]).has(DENIED, "high", &["outside 1000650000-1000659999"]);
    on_openshift(&[&with("fsGroup: 1000650001"), &allocated]).has(DENIED, "high", &["`fsGroup: 1000650001`"]);
    on_openshift(&[&deployment("", NON_ROOT, "securityContext: {runAsUser: 1000650000}"), &allocated]).lacks(DENIED);
}

#[test]
fn restricted_v3_takes_a_user_namespace_and_v2_wins_unless_it_is_pinned() {
    on_openshift(&[&deployment("", "hostUsers: false", NON_ROOT)]).lacks(DENIED).lacks("user-namespace-conflict");
    on_openshift(&[&deployment("", "hostUsers: false", "")]).has(
        "user-namespace-conflict",
        "medium",
        &["restricted-v2"],
    );
    let pinned = |spec| deployment("annotations: {openshift.io/required-scc: restricted-v3}", spec, "");
    on_openshift(&[&pinned("hostUsers: false")]).lacks(DENIED).lacks("user-namespace-conflict");
    on_openshift(&[&pinned("")]).has(DENIED, "high", &["no `hostUsers: false`"]);
}

#[test]
fn a_required_scc_must_exist_and_be_usable() {
    let pinned = |name: &str| deployment(&format!("annotations: {{openshift.io/required-scc: {name}}}"), "", "");
    on_openshift(&[&pinned("anyuid")]).has(DENIED, "high", &["may not use"]);
    on_openshift(&[&pinned("anyuid"), &may_use("anyuid")]).lacks(DENIED).lacks(EXCESS);
    on_openshift(&[&pinned("anyiud")]).has(DENIED, "high", &["did you mean anyuid?"]);
    on_openshift(&[&pinned("site"), &may_use("site")]).has(DENIED, "info", &["SCC site may admit it"]);
}

#[test]
fn a_charts_own_scc_implies_openshift_and_admits_by_rbac_users_or_groups() {
    let (pod, host) = (deployment("", HOST_PATH, ""), "allowHostDirVolumePlugin: true");
    audit(&[&pod], &[]).lacks(DENIED);
    audit(&[&pod, &own_scc(host)], &[]).has(DENIED, "high", &[]);
    audit(&[&pod, &own_scc(host)], &["--platform", "kubernetes"]).lacks(DENIED);
    audit(&[&pod, &own_scc(host), &may_use("own")], &[]).lacks(DENIED).lacks(EXCESS);
    for access in ["users: ['system:serviceaccount:apps:web']", "groups: ['system:serviceaccounts:apps']"] {
        audit(&[&pod, &own_scc(&format!("{host}, {access}"))], &[]).lacks(DENIED);
    }
    audit(&[&pod, &own_scc("volumes: [hostPath, secret]"), &may_use("own")], &[]).has(
        DENIED,
        "high",
        &["SCC own refuses"],
    );
}

#[test]
fn exploring_one_subcharts_scc_fails_only_that_subcharts_pods() {
    let scc = format!("{{{{ if .Values.openshift }}}}\n{}\n{{{{ end }}}}", own_scc(""));
    let pod = deployment("", HOST_PATH, "");
    let denied = |pod_file: &str, args: &[&str]| {
        let folder = chart(&[
            ("charts/sub/Chart.yaml", "apiVersion: v2\nname: sub\nversion: 1.0.0"),
            ("charts/sub/values.yaml", "openshift: false"),
            ("charts/sub/templates/scc.yaml", &scc),
            (pod_file, &pod),
        ]);
        Report(audit_json(folder.path(), &[&["-n", "apps"], args].concat()).1)
    };
    denied("charts/sub/templates/pod.yaml", &[]).has(DENIED, "high", &[]);
    denied("templates/pod.yaml", &[]).has(DENIED, "medium", &["meant to go with others"]);
    denied("templates/pod.yaml", &["--set", "sub.openshift=true"]).has(DENIED, "high", &[]);
}

#[test]
fn windows_pods_and_run_level_namespaces_are_skipped() {
    let pod = deployment("", "hostNetwork: true", "");
    on_openshift(&[&deployment("", "hostNetwork: true, os: {name: windows}", "")]).lacks(DENIED);
    let skipped = on_openshift(&[&pod, &namespace("labels: {openshift.io/run-level: '0'}")]);
    assert!(skipped.lacks(DENIED).0["notes"].to_string().contains("applies no SCC in namespace apps"));
}

#[test]
fn excess_is_rated_by_what_no_pod_needs() {
    let excess = |spec, names| on_openshift(&[&deployment("", spec, ""), &may_use(names)]);
    excess(NON_ROOT, "privileged").has(EXCESS, "high", &["fit nonroot-v2", "privileged containers"]);
    excess(NON_ROOT, "").has(EXCESS, "high", &["SCC privileged and"]);
    excess(HOST_PATH, "privileged").has(EXCESS, "medium", &["fit hostmount-anyuid"]);
    excess(NON_ROOT, "anyuid").has(EXCESS, "medium", &["root"]);
    excess("", "anyuid").has(EXCESS, "low", &["may still rely on running as root"]);
    let other = deployment("", "securityContext: {runAsUser: 0}", "").replace("Deployment", "StatefulSet");
    on_openshift(&[&deployment("", NON_ROOT, ""), &other, &may_use("anyuid")]).lacks(EXCESS);
}

#[test]
fn a_needed_use_is_a_need_and_an_excess_one_is_one_finding() {
    let pod = deployment("", &format!("{NON_ROOT}, automountServiceAccountToken: false"), "");
    let mut needs = helm_rbac();
    needs
        .args(["needs", "-", "-n", "apps", "--platform", "openshift"])
        .write_stdin(format!("{pod}\n---\n{}", may_use("nonroot-v2")));
    let listed = json_report(&mut needs).1.to_string();
    assert!(listed.contains("securitycontextconstraints") && listed.contains("nonroot-v2"), "{listed}");
    on_openshift(&[&pod, &may_use("nonroot-v2")]).lacks("unused-grant");
    audit(&[&pod, &may_use("nonroot-v2")], &[]).lacks("unused-grant");
    on_openshift(&[&pod, &may_use("nonroot-v2, privileged")]).lacks("unused-grant").has(EXCESS, "high", &[]);
    let plain = deployment("", "automountServiceAccountToken: false", "");
    on_openshift(&[&plain, &may_use("privileged")]).lacks("unused-grant").has(EXCESS, "high", &["fit restricted-v2"]);
}
