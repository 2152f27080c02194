//! What can turn a grant on, beyond a switch: the cluster, the release, lists, maps and dependencies.

use serde_json::{Value, json};
use tempfile::TempDir;

use crate::support::{audit_json, findings, helm_rbac, json_report, write_files};
use crate::{job_chart, triggers};

const ADMIN: &str = "apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: admin
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: cluster-admin}
subjects: [{kind: ServiceAccount, name: job, namespace: '{{ $.Release.Namespace }}'}]";

/// A chart that binds cluster-admin inside the blocks that `opening` starts.
fn admin_under(values: &str, opening: &str) -> TempDir {
    let blocks = ["{{ if ", "{{ with ", "{{ range "].iter().map(|keyword| opening.matches(keyword).count()).sum();
    let template = format!("{opening}\n---\n{ADMIN}\n{}", "{{ end }}".repeat(blocks));
    job_chart(values, "", &[("templates/admin.yaml", &template)])
}

fn reproduces(finding: &Value) -> bool {
    let command = shlex::split(finding["reproduce"].as_str().expect("a command")).expect("shell words");
    let (_, report) = json_report(helm_rbac().args(&command[1..]));
    !findings(&report, finding["rule"].as_str().expect("a rule")).is_empty()
}

#[test]
fn varies_the_cluster_and_the_release_and_gives_a_command_that_does_the_same() {
    let cases = [
        ("{{ if .Release.IsUpgrade }}", ["--assume", "upgrade"]),
        ("{{ if not .Release.IsInstall }}", ["--assume", "upgrade"]),
        (r#"{{ if lookup "v1" "Namespace" "" "legacy" }}"#, ["--assume", "lookups-found"]),
        (r#"{{ if semverCompare "<1.30-0" .Capabilities.KubeVersion.Version }}"#, ["--kube-version", "1.29.0"]),
        ("{{ if ge (int .Capabilities.KubeVersion.Minor) 36 }}", ["--kube-version", "1.36.0"]),
        (r#"{{ if not (.Capabilities.APIVersions.Has "policy/v1") }}"#, ["--absent-api-versions", "policy/v1"]),
        (r#"{{ if eq .Release.Namespace "kube-system" }}"#, ["--namespace", "kube-system"]),
        (r#"{{ if ne .Release.Namespace "apps" }}"#, ["--namespace", "elsewhere"]),
    ];
    for (opening, expected) in cases {
        let folder = admin_under("{}", opening);
        let (status, report) = audit_json(folder.path(), &["-n", "apps", "--kube-version", "1.34.0"]);
        let found = findings(&report, "cluster-admin");
        assert_eq!((status, found.iter().map(|it| &it["trigger"]).collect()), (1, vec![&json!(expected)]), "{opening}");
        assert!(reproduces(found[0]), "{opening}");
    }
}

#[test]
fn init_keeps_what_a_variant_says_of_the_cluster() {
    let opening = r#"{{ if and .Release.IsUpgrade (lookup "v1" "Namespace" "" "a") (eq .Release.Namespace "ops") }}
        {{ if semverCompare "<1.30-0" .Capabilities.KubeVersion.Version }}
        {{ if not (.Capabilities.APIVersions.Has "policy/v1") }}"#;
    let folder = admin_under("{}", opening);
    let printed = helm_rbac().arg("init").arg(folder.path()).assert().success().get_output().stdout.clone();
    write_files(folder.path(), &[(".helm-rbac.yaml", &String::from_utf8(printed).expect("text"))]);
    let (_, report) = audit_json(folder.path(), &["--matrix", "declared"]);
    assert_eq!(findings(&report, "cluster-admin").len(), 1, "{report:#}");
}

#[test]
fn fills_lists_maps_and_text_as_the_template_reads_them() {
    let cases = [
        ("teams: []", "{{ range .Values.teams }}", r#"teams=["example"]"#),
        ("teams: {}", "{{ range $name, $_ := .Values.teams }}", r#"teams={"example":"example"}"#),
        ("teams: []", "{{ range .Values.teams }}{{ if .admin }}", r#"teams=[{"admin":true}]"#),
        ("teams: []", r#"{{ range .Values.teams }}{{ if eq .role "owner" }}"#, r#"teams=[{"role":"owner"}]"#),
        ("watchSingleNamespace: ''", "{{ if .Values.watchSingleNamespace }}", "watchSingleNamespace=default"),
    ];
    for (values, opening, expected) in cases {
        let (_, report) = audit_json(admin_under(values, opening).path(), &[]);
        assert_eq!(triggers(&report, "cluster-admin"), [expected], "{opening}");
    }
}

#[test]
fn builds_an_item_that_the_schema_accepts() {
    let item = json!({"type": "object", "required": ["size", "tier"],
        "properties": {"size": {"type": "integer"}, "tier": {"enum": ["gold"]}}});
    let schema = json!({"properties": {"teams": {"type": "array", "items": item}}}).to_string();
    let folder = admin_under("teams: []", "{{ range .Values.teams }}");
    write_files(folder.path(), &[("values.schema.json", &schema)]);
    let (_, report) = audit_json(folder.path(), &[]);
    assert_eq!(triggers(&report, "cluster-admin"), [r#"teams=[{"size":1,"tier":"gold"}]"#]);
}

#[test]
fn tries_every_value_of_a_long_choice() {
    let modes: Vec<String> = (0..40).map(|n| format!("m{n}")).collect();
    let schema = json!({"properties": {"mode": {"enum": modes}}}).to_string();
    let folder = admin_under("mode: m0", r#"{{ if eq .Values.mode "m39" }}"#);
    write_files(folder.path(), &[("values.schema.json", &schema)]);
    assert_eq!(triggers(&audit_json(folder.path(), &[]).1, "cluster-admin"), ["mode=m39"]);
}

#[test]
fn turns_on_a_subchart_by_any_of_its_conditions_and_tags() {
    for (switches, values, expected) in [
        ("condition: 'sub.enabled,global.sub.enabled'", "global: {sub: {enabled: false}}", "global.sub.enabled=true"),
        ("tags: [extras]", "tags: {extras: false}", "tags.extras=true"),
    ] {
        let metadata =
            format!("{{apiVersion: v2, name: top, version: 1.0.0, dependencies: [{{name: sub, {switches}}}]}}");
        let files = [
            ("Chart.yaml", metadata.as_str()),
            ("charts/sub/Chart.yaml", "apiVersion: v2\nname: sub\nversion: 1.0.0"),
            ("charts/sub/templates/admin.yaml", ADMIN),
        ];
        let (_, report) = audit_json(job_chart(values, "", &files).path(), &[]);
        assert_eq!(triggers(&report, "cluster-admin"), [expected], "{switches}");
    }
}

#[test]
fn a_name_in_a_helper_is_known_for_a_name() {
    let helper = "{{- define \"name\" -}}\n{{- if .Values.fullnameOverride }}\n{{- .Values.fullnameOverride }}\n\
        {{- else }}\n{{- .Release.Name }}\n{{- end }}\n{{- end }}";
    let account = "apiVersion: v1\nkind: ServiceAccount\nmetadata:\n  name: {{ include \"name\" . }}";
    let folder = job_chart("fullnameOverride: ''", "", &[("templates/_h.tpl", helper), ("templates/a.yaml", account)]);
    assert_eq!(audit_json(folder.path(), &[]).1["variants"][1]["name"], "fullnameOverride=custom");
}
