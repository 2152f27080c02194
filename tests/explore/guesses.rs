//! What exploration makes up does not fail a chart, and the same values do when a user passes them.

use serde_json::Value;

use crate::support::{audit_json, findings};
use crate::{RBAC, job_chart, triggers};

fn reasons(finding: &Value) -> Vec<&str> {
    finding["adjustments"].as_array().into_iter().flatten().filter_map(|it| it["reason"].as_str()).collect()
}

#[test]
fn a_word_from_a_comment_may_be_invalid() {
    let subject =
        "{{ if ne .Values.fuel `oil` }}\n  - {kind: ServiceAccount, name: 'lamp-{{ .Values.fuel }}'}\n{{ end }}";
    let rbac = format!("{RBAC}{subject}");
    let folder = job_chart("# Burns oil or Paraffin.\nfuel: oil", "", &[("templates/rbac.yaml", &rbac)]);
    let (status, report) = audit_json(folder.path(), &[]);
    assert_eq!((status, reasons(findings(&report, "invalid-rbac")[0])), (0, vec!["made-up-value"]));
    assert_eq!(audit_json(folder.path(), &["--set", "fuel=Paraffin"]).0, 1);
}

#[test]
fn a_list_of_roles_or_resources_is_not_faulted_for_its_placeholder() {
    let bindings = "{{ range .Values.roles }}\n---\napiVersion: rbac.authorization.k8s.io/v1\nkind: RoleBinding\n\
        metadata: {name: 'job-{{ . }}'}\nroleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: '{{ . }}'}\n\
        subjects: [{kind: ServiceAccount, name: job}]\n{{ end }}";
    let script = "{{ range .Values.roles }}\nkubectl get {{ . }}\n{{ end }}";
    let folder = job_chart("roles: []", script, &[("templates/more.yaml", bindings)]);
    let (status, report) = audit_json(folder.path(), &[]);
    assert_eq!((status, triggers(&report, "dangling-binding")), (0, vec![r#"roles=["example"]"#.to_owned()]));
}

#[test]
fn a_real_fault_behind_a_list_still_fails() {
    let bindings = "{{ range .Values.teams }}\n---\napiVersion: rbac.authorization.k8s.io/v1\nkind: RoleBinding\n\
        metadata: {name: 'job-{{ . }}'}\nroleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: jobb}\n\
        subjects: [{kind: ServiceAccount, name: job}]\n{{ end }}";
    let (_, report) = audit_json(job_chart("teams: []", "", &[("templates/more.yaml", bindings)]).path(), &[]);
    assert_eq!(findings(&report, "dangling-binding")[0]["severity"], "high");
}

#[test]
fn a_cluster_without_a_built_in_api_gives_no_failure() {
    let by_api = r#"[{{ if .Capabilities.APIVersions.Has "v1/Pod" }}pods{{ else }}services{{ end }}]"#;
    let folder = job_chart("{}", "", &[("templates/rbac.yaml", &RBAC.replace("[pods]", by_api))]);
    let (status, report) = audit_json(folder.path(), &[]);
    assert_eq!((status, findings(&report, "missing-permission").len()), (0, 0));
    assert_eq!(audit_json(folder.path(), &["--absent-api-versions", "v1/Pod"]).0, 1);
}

#[test]
fn a_403_on_a_very_old_cluster_is_low() {
    let by_age =
        r#"[{{ if semverCompare ">=1.20-0" .Capabilities.KubeVersion.Version }}pods{{ else }}services{{ end }}]"#;
    let folder = job_chart("{}", "", &[("templates/rbac.yaml", &RBAC.replace("[pods]", by_age))]);
    let (status, report) = audit_json(folder.path(), &[]);
    assert_eq!((status, reasons(findings(&report, "missing-permission")[0])), (0, vec!["made-up-cluster"]));
}

#[test]
fn a_mistyped_key_is_not_given_a_name() {
    let mistyped = RBAC.replace("    name: job", "    name: {{ .Values.keeper.name }}");
    let (_, report) = audit_json(job_chart("keeper: {}", "", &[("templates/rbac.yaml", &mistyped)]).path(), &[]);
    assert_eq!(report["variants"].as_array().map(Vec::len), Some(1), "{report:#}");
}
