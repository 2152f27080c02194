//! Findings that exploration brings about, and that a chart is not to blame for.

use crate::support::{audit_json, chart, findings};
use crate::{RBAC, job_chart, triggers};

#[test]
fn a_pod_field_that_only_exploration_sets_amiss_does_not_fail() {
    let pod = "apiVersion: v1\nkind: Pod\nmetadata: {name: p}\nspec:\n  hostUsers: false\n  \
        hostNetwork: {{ .Values.hostNetwork }}\n  containers: [{name: c, image: busybox}]";
    let folder = chart(&[("values.yaml", "hostNetwork: false"), ("templates/pod.yaml", pod)]);
    let severity =
        |flags| findings(&audit_json(folder.path(), flags).1, "user-namespace-conflict")[0]["severity"].clone();
    assert_eq!([severity(&[]), severity(&["--set", "hostNetwork=true"])], ["medium", "high"]);
}

#[test]
fn rbac_left_to_the_user_is_not_a_fault() {
    let optional = format!("{}\n{{{{ end }}}}", RBAC.replacen("---", "{{ if .Values.rbac.create }}\n---", 1));
    let (status, report) =
        audit_json(job_chart("rbac: {create: true}", "", &[("templates/rbac.yaml", &optional)]).path(), &[]);
    assert_eq!((status, triggers(&report, "missing-permission")), (0, vec!["rbac.create=false".to_owned()]));
    assert_eq!(findings(&report, "missing-permission")[0]["severity"], "info");
}

#[test]
fn each_way_to_leave_an_account_to_the_user_is_excused_beside_a_real_fault() {
    let broken = "apiVersion: v1\nkind: Pod\nmetadata: {name: p}\nspec:\n  serviceAccountName: absent\n  \
        containers: [{name: c, image: busybox}]";
    for (values, condition) in [
        ("rbac: {create: true}", ".Values.rbac.create"),
        ("rbac: {disabled: false}", "not .Values.rbac.disabled"),
        ("rbac: {includeDefaultRules: true}", ".Values.rbac.includeDefaultRules"),
    ] {
        let optional = format!("{{{{ if {condition} }}}}\n{RBAC}{{{{ end }}}}");
        let folder = job_chart(values, "", &[("templates/rbac.yaml", &optional), ("templates/pod.yaml", broken)]);
        let (_, report) = audit_json(folder.path(), &[]);
        let failing = report["findings"].as_array().into_iter().flatten().filter(|it| it["severity"] == "high");
        assert_eq!(failing.map(|it| &it["account"]).collect::<Vec<_>>(), ["default/absent"], "{condition}");
    }
}

#[test]
fn a_value_that_may_belong_with_others_fails_only_when_it_is_passed() {
    let elsewhere = format!("{RBAC}    namespace: {{{{ .Values.operatorNamespace | default .Release.Namespace }}}}");
    let nodes = "    verbs: [list]\n{{ if not .Values.watchAllNamespaces }}\n  - {apiGroups: [''], resources: [nodes], \
        verbs: [list]}\n{{ end }}";
    for (values, rbac, rule, setting) in [
        ("operatorNamespace: ''", elsewhere, "dangling-binding", "operatorNamespace=other"),
        (
            "watchAllNamespaces: true",
            RBAC.replace("    verbs: [list]", nodes),
            "ineffective-rule",
            "watchAllNamespaces=false",
        ),
    ] {
        let pod = "apiVersion: v1\nkind: Pod\nmetadata: {name: p}\nspec:\n  serviceAccountName: job\n  \
            containers: [{name: c, image: acme/app}]";
        let folder = chart(&[("values.yaml", values), ("templates/rbac.yaml", &rbac), ("templates/pod.yaml", pod)]);
        let severity = |flags: &[&str]| findings(&audit_json(folder.path(), flags).1, rule)[0]["severity"].clone();
        assert_eq!([severity(&[]), severity(&["--set", setting])], ["medium", "high"], "{setting}");
    }
}
