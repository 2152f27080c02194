//! `--matrix auto`: finding the values that break a chart, and telling them briefly.

#[path = "../support/mod.rs"]
mod support;

mod fairness;
mod gates;
mod guesses;

use serde_json::{Value, json};
use support::{audit_json, chart, findings, helm_rbac, json_report, write_files};
use tempfile::TempDir;

/// A Job that may list pods and runs `script`, with `more` files beside it.
fn job_chart(values: &str, script: &str, more: &[(&str, &str)]) -> TempDir {
    let job = format!(
        "apiVersion: batch/v1\nkind: Job\nmetadata: {{name: job}}\nspec:\n  template:\n    spec:\n      \
         serviceAccountName: job\n      containers:\n        - name: job\n          image: bitnami/kubectl\n          \
         command:\n            - sh\n            - -c\n            - |\n              kubectl get pods\n{}\n",
        script.lines().map(|line| format!("              {line}\n")).collect::<String>()
    );
    let folder = chart(&[("values.yaml", values), ("templates/job.yaml", &job), ("templates/rbac.yaml", RBAC)]);
    write_files(folder.path(), more);
    folder
}

const RBAC: &str = "apiVersion: v1
kind: ServiceAccount
metadata:
  name: job
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: job
rules:
  - apiGroups: ['']
    resources: [pods]
    verbs: [list]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: job
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: job}
subjects:
  - kind: ServiceAccount
    name: job
";

/// The values of each finding of a rule, without their flags.
fn triggers(report: &Value, rule: &str) -> Vec<String> {
    let words = |finding: &Value| {
        let args = finding["trigger"].as_array().cloned().unwrap_or_default();
        args.iter().skip(1).step_by(2).filter_map(Value::as_str).collect::<Vec<_>>().join(" ")
    };
    findings(report, rule).into_iter().map(words).collect()
}

fn trigger_under(values: &str, opening: &str, more: &[(&str, &str)]) -> Vec<String> {
    let folder = job_chart(values, &format!("{opening}\nkubectl get nodes\n{{{{ end }}}}"), more);
    triggers(&audit_json(folder.path(), &[]).1, "missing-permission")
}

#[test]
fn follows_each_way_to_test_a_value() {
    let helper = [("templates/_h.tpl", r#"{{- define "on" -}}{{- if .it.on }}true{{ end -}}{{- end }}"#)];
    let cases = [
        ("a: {on_: false}", "{{ with.Values.a }}{{ $x := . }}{{ end }}{{ if .Values.a.on_ }}", "a.on_=true"),
        ("a: {}", "{{ $a := .Values.a | default dict }}{{ if $a.enabled }}", "a.enabled=true"),
        ("{}", r#"{{ if dig "a" "b" false .Values.AsMap }}"#, "a.b=true"),
        ("a: {'on': false}", r#"{{ if eq (include "on" (dict "it" .Values.a)) "true" }}"#, "a.on=true"),
        ("mode: local", r#"{{ if eq (index .Values "mode") "global" }}"#, "mode=global"),
        ("# One of near, far.\nmode: near", r#"{{ if ne .Values.mode "near" }}"#, "mode=far"),
        ("kinds: []", r#"{{ if has "node" .Values.kinds }}"#, r#"kinds=["node"]"#),
        ("# Either near or a far one.\nmode: near", r#"{{ if ne .Values.mode "near" }}"#, "mode=far"),
        ("kinds: []", r#"{{ if and (ne (len .Values.kinds) 0) (has "node" .Values.kinds) }}"#, r#"kinds=["node"]"#),
        ("count: 0", "{{ if .Values.count }}", "count=1"),
        ("a: {}", "{{ if .Values.a.wide }}", "a.wide=true"),
        ("wide: null", r#"{{ if and (kindIs "bool" .Values.wide) .Values.wide }}"#, "wide=true"),
        ("pick: a", r#"{{ if get (dict "a" false "b" true) .Values.pick }}"#, "pick=b"),
        (
            "dataNamespace: ''",
            "{{ if and .Values.dataNamespace (ne .Values.dataNamespace .Release.Namespace) }}",
            "dataNamespace=other",
        ),
        ("replicas: 1", "{{ if gt (int .Values.replicas) 1 }}", "replicas=2"),
        ("{}", r#"{{ if .Capabilities.APIVersions.Has "example.io/v1" }}"#, "example.io/v1"),
        ("p: {enabled: false, c: false}", "{{ if and .Values.p.enabled .Values.p.c }}", "p.c=true p.enabled=true"),
    ];
    for (values, opening, expected) in cases {
        assert_eq!(trigger_under(values, opening, &helper), [expected], "{opening}");
    }
}

#[test]
fn finds_objects_that_are_not_written_as_block_yaml() {
    let pod = "{apiVersion: v1, kind: Pod, metadata: {name: p}, spec: {serviceAccountName: absent}}";
    let in_namespace = "apiVersion: v1\nkind: Pod\nmetadata: {name: p, namespace: {{ .Values.namespace }} }\n\
        spec: {serviceAccountName: job}";
    let when_on = |object: &str| format!("{{{{ if .Values.extra }}}}\n---\n{object}\n{{{{ end }}}}");
    let cases = [
        (when_on(pod), "extra=true"),
        (when_on(r#"{{ .Files.Get "pod.yaml" }}"#), "extra=true"),
        (when_on(r#"{{ tpl (.Files.Get "pod.yaml") . }}"#), "extra=true"),
        (
            when_on(
                r#"{{ dict "apiVersion" "v1" "kind" "Pod" "metadata" (dict "name" "p")
                   "spec" (dict "serviceAccountName" "absent") | toYaml }}"#,
            ),
            "extra=true",
        ),
        (in_namespace.to_owned(), "namespace=other"),
    ];
    for (template, expected) in cases {
        let files = [("templates/pod.yaml", template.as_str()), ("pod.yaml", pod)];
        let folder = job_chart("{extra: false, namespace: default}", "", &files);
        assert_eq!(triggers(&audit_json(folder.path(), &[]).1, "missing-account"), [expected], "{template}");
    }
}

#[test]
fn turns_on_a_workload_that_waits_for_some_text() {
    let pod = "{{ if .Values.bucket }}\napiVersion: v1\nkind: Pod\nmetadata: {name: p}\nspec: {serviceAccountName: absent}\n{{ end }}";
    let folder = job_chart("bucket: ''", "", &[("templates/pod.yaml", pod)]);
    assert_eq!(triggers(&audit_json(folder.path(), &[]).1, "missing-account"), ["bucket=example"]);
}

#[test]
fn pairs_an_optional_namespace_with_the_pods_that_it_would_refuse() {
    let namespace = "{{ if .Values.own }}\napiVersion: v1\nkind: Namespace\nmetadata:\n  name: default\n  \
        labels: {pod-security.kubernetes.io/enforce: baseline}\n{{ end }}";
    let pod = "{{ if .Values.agent }}\napiVersion: v1\nkind: ServiceAccount\nmetadata: {name: agent}\n---\n\
        apiVersion: v1\nkind: Pod\nmetadata: {name: p}\nspec: {hostPID: true, containers: [{name: c, image: a}]}\n{{ end }}";
    let files = [("templates/namespace.yaml", namespace), ("templates/pod.yaml", pod)];
    let folder = job_chart("{own: false, agent: false}", "", &files);
    assert_eq!(triggers(&audit_json(folder.path(), &[]).1, "pod-security"), ["agent=true own=true"]);
}

#[test]
fn follows_a_script_file_through_tpl() {
    let script = "{{ if eq .Values.mode `wide` }}\nkubectl get nodes\n{{ end }}";
    let ways = [
        r#"{{ tpl (.Files.Get "files/run.sh") . | nindent 14 }}"#,
        r#"{{ range $path, $_ := .Files.Glob "files/**.sh" }}{{ tpl ($.Files.Get $path) $ | nindent 14 }}{{ end }}"#,
        r#"{{ index (tpl (.Files.Glob "files/*").AsConfig . | fromYaml) "run.sh" | nindent 14 }}"#,
    ];
    for way in ways {
        let folder = job_chart("mode: narrow", way, &[("files/run.sh", script)]);
        assert_eq!(triggers(&audit_json(folder.path(), &[]).1, "missing-permission"), ["mode=wide"], "{way}");
    }
}

#[test]
fn turns_on_a_subchart_by_its_condition() {
    let metadata = "apiVersion: v2\nname: top\nversion: 1.0.0\n\
        dependencies: [{name: sub, version: 1.0.0, alias: extra, condition: extra.enabled}]";
    let pod = "{{ if .Values.probe }}\napiVersion: v1\nkind: Pod\nmetadata: {name: p}\nspec:\n  \
        serviceAccountName: extra-absent\n  containers: [{name: c, image: busybox}]\n{{ end }}";
    let files = [
        ("Chart.yaml", metadata),
        ("charts/sub/Chart.yaml", "apiVersion: v2\nname: sub\nversion: 1.0.0"),
        ("charts/sub/values.yaml", "probe: false"),
        ("charts/sub/templates/pod.yaml", pod),
    ];
    let (_, report) = audit_json(job_chart("extra: {enabled: false}", "", &files).path(), &[]);
    assert_eq!(triggers(&report, "missing-account"), ["extra.enabled=true extra.probe=true"]);
}

#[test]
fn supplies_what_the_schema_demands_and_skips_what_cannot_render() {
    let schema = json!({"properties": {"gpu": {
        "properties": {"vendor": {"enum": ["", "amd"]}},
        "if": {"properties": {"enabled": {"const": true}}},
        "then": {"properties": {"vendor": {"minLength": 1}}},
    }, "broken": {"const": false}}});
    let script = "{{ if .Values.gpu.enabled }}\nkubectl get nodes\n{{ end }}\n{{ if .Values.broken }}\ndate\n{{ end }}";
    let values = "gpu: {enabled: false, vendor: ''}\nbroken: false";
    let folder = job_chart(values, script, &[("values.schema.json", &schema.to_string())]);
    let (status, report) = audit_json(folder.path(), &[]);
    assert_eq!(status, 1, "{report:#}");
    assert_eq!(triggers(&report, "missing-permission"), ["gpu.enabled=true gpu.vendor=amd"]);
    assert!(report["notes"].to_string().contains("Skipped"), "{report:#}");
}

fn many_switches() -> TempDir {
    let values: String = (0..20).map(|n| format!("s{n:02}: false\n")).collect();
    let harmless: String =
        (0..20).map(|n| format!("{{{{ if .Values.s{n:02} }}}}\necho {n}\n{{{{ end }}}}\n")).collect();
    // No one condition names both switches.
    let pair = "{{ if .Values.s03 }}\nKIND=nodes\n{{ else }}\nKIND=pods\n{{ end }}\n\
        {{ if .Values.s17 }}\nkubectl get $KIND\n{{ end }}";
    job_chart(&values, &format!("{harmless}{pair}"), &[])
}

#[test]
fn shrinks_a_fault_of_two_switches_to_a_command_that_shows_it() {
    let folder = many_switches();
    let (_, report) = audit_json(folder.path(), &[]);
    assert_eq!(triggers(&report, "missing-permission"), ["s03=true s17=true"]);
    let command = findings(&report, "missing-permission")[0]["reproduce"].as_str().expect("a command");
    let (status, again) = json_report(helm_rbac().args(&shlex::split(command).expect("shell words")[1..]));
    assert_eq!((status, findings(&again, "missing-permission").len()), (1, 1));
}

#[test]
fn gives_the_same_bytes_on_any_number_of_cores() {
    let folder = many_switches();
    let on =
        |cores| json_report(helm_rbac().env("RAYON_NUM_THREADS", cores).arg("audit").arg(folder.path())).1.to_string();
    assert_eq!(on("1"), on("5"));
}

#[test]
fn keeps_to_the_budget_and_says_so() {
    let (_, report) = audit_json(many_switches().path(), &["--max-renders", "2"]);
    assert_eq!(report["variants"].as_array().map(Vec::len), Some(3));
    assert!(report["notes"].to_string().contains("budget of 2 renders"), "{report:#}");
}

#[test]
fn leaves_alone_what_the_user_sets_pins_or_excludes() {
    let folder = job_chart("a: {b: false}", "{{ if .Values.a.b }}\nkubectl get nodes\n{{ end }}", &[]);
    assert_eq!(audit_json(folder.path(), &[]).0, 1);
    assert_eq!(audit_json(folder.path(), &["--set", "a.b=false"]).0, 0);
    for explore in ["{pin: {a.b: false}}", "{exclude: [a]}", "{exclude: ['*.b']}"] {
        write_files(folder.path(), &[(".helm-rbac.yaml", &format!("version: 1\nexplore: {explore}"))]);
        assert_eq!(audit_json(folder.path(), &[]).0, 0, "{explore}");
    }
}

#[test]
fn finds_an_account_that_ignores_its_name_or_namespace() {
    let account = "metadata:\n  name: job\n---";
    let renamed =
        RBAC.replacen(account, "metadata:\n  name: {{ .Values.serviceAccount.name | default \"job\" }}\n---", 1);
    let folder = job_chart("serviceAccount: {create: true, name: ''}", "", &[("templates/rbac.yaml", &renamed)]);
    assert_eq!(triggers(&audit_json(folder.path(), &[]).1, "missing-account"), ["serviceAccount.name=custom"]);

    let moved =
        "metadata:\n  name: job\n  namespace: {{ .Values.namespaceOverride | default .Release.Namespace }}\n---";
    let folder = job_chart("namespaceOverride: ''", "", &[("templates/rbac.yaml", &RBAC.replacen(account, moved, 1))]);
    assert_eq!(triggers(&audit_json(folder.path(), &[]).1, "missing-account"), ["namespaceOverride=other"]);
}

#[test]
fn a_fault_of_one_value_is_not_told_again_under_a_made_up_name() {
    let place = "metadata:\n  namespace: {{ .Values.namespaceOverride | default .Release.Namespace }}\n";
    let name = "{{ .Values.serviceAccount.name | default `job` }}";
    let subject = format!("    name: {name}\n    namespace: {{{{ .Release.Namespace }}}}");
    let rbac = RBAC.replacen("  name: job", &format!("  name: {name}"), 1).replace("    name: job", &subject);
    let optional = rbac.split("---").last().unwrap_or_default().replace("\n  name: job", "\n  name: more");
    let pod = format!(
        "apiVersion: v1\nkind: Pod\nmetadata:\n  name: p\nspec:\n  serviceAccountName: {name}\n  \
         containers: [{{name: c, image: bitnami/kubectl, command: [kubectl, get, pods]}}]"
    );
    let all = format!("{pod}\n---\n{rbac}\n{{{{ if .Values.more }}}}\n---{optional}\n{{{{ end }}}}");
    let values = "{namespaceOverride: '', more: false, serviceAccount: {name: ''}}";
    let folder = chart(&[("values.yaml", values), ("templates/all.yaml", &all.replace("metadata:\n", place))]);
    assert_eq!(triggers(&audit_json(folder.path(), &[]).1, "missing-permission"), ["namespaceOverride=other"]);
}

#[test]
fn a_name_that_is_required_or_measured_stays_a_name() {
    for (values, name) in [
        ("own: true\nname: ~", r#"{{ if .Values.own }}job{{ else }}{{ required "name it" .Values.name }}{{ end }}"#),
        (
            "name: job",
            "{{ if gt (len .Values.name) 50 }}{{ .Values.name | trunc 50 }}{{ else }}{{ .Values.name }}{{ end }}",
        ),
    ] {
        let rule = format!(
            "    verbs: [list]\n  - apiGroups: ['']\n    resources: [pods]\n    verbs: [get]\n    resourceNames:\n      - {name}"
        );
        let folder = job_chart(values, "", &[("templates/rbac.yaml", &RBAC.replace("    verbs: [list]", &rule))]);
        let (status, report) = audit_json(folder.path(), &[]);
        assert_eq!(status, 0, "{report:#}");
        assert!(report["variants"].to_string().contains("name=custom"), "{report:#}");
    }
}

#[test]
fn a_list_of_rules_is_not_taken_for_a_switch() {
    let rules =
        "    verbs: [list]\n{{ with and .Values.rbac .Values.rbac.rules }}\n{{ toYaml . | indent 2 }}\n{{ end }}";
    let folder = job_chart("rbac: {a: b}", "", &[("templates/rbac.yaml", &RBAC.replace("    verbs: [list]", rules))]);
    let (_, report) = audit_json(folder.path(), &[]);
    assert!(!report["variants"].to_string().contains("rules=true"), "{report:#}");
}

#[test]
fn says_that_excess_is_opt_in_and_which_rules_never_rendered() {
    let rules = "    verbs: [list]\n{{- if .Values.all }}\n  - apiGroups: ['*']\n    resources: ['*']\n    verbs: ['*']\n\
        {{- end }}\n{{- if semverCompare \"<1.0\" .Capabilities.KubeVersion.Version }}\n  - apiGroups: ['']\n    \
        resources: [nodes]\n    verbs: [get]\n{{- end }}";
    let rbac = RBAC.replace("    verbs: [list]", rules);
    let files = [("templates/rbac.yaml", &*rbac), ("templates/never.yaml", "{{ if false }}kind: Pod{{ end }}")];
    let (_, report) = audit_json(job_chart("all: false", "", &files).path(), &[]);
    let message = findings(&report, "wildcard-grant")[0]["message"].to_string();
    assert!(message.contains("opt-in") && message.contains("all=true"), "{message}");
    let coverage = &report["coverage"][0];
    assert!(coverage["unrenderedTemplates"].to_string().ends_with(r#"templates/never.yaml"]"#), "{coverage}");
    assert_eq!(
        (coverage["unrenderedRules"][0]["line"].as_u64(), &coverage["unrenderedRules"][1]),
        (Some(22), &Value::Null)
    );
}

#[test]
fn explores_a_chart_whose_defaults_do_not_render_but_does_not_pass_it() {
    let script = "echo {{ required \"set a site\" .Values.site }}\n{{ if .Values.wide }}\nkubectl get nodes\n{{ end }}";
    let (status, report) = audit_json(job_chart("site: ''\nwide: false", script, &[]).path(), &[]);
    assert_eq!((status, triggers(&report, "missing-permission")), (2, vec!["site=example wide=true".to_owned()]));
}

#[test]
fn init_freezes_the_variants_that_exploration_found() {
    let script = "echo {{ required \"set a site\" .Values.site }}\n{{ if .Values.wide }}\nkubectl get nodes\n{{ end }}";
    let folder = job_chart("site: ''\nwide: false", script, &[("ci/main-values.yaml", "site: x")]);
    // A shell makes the file, empty, before the command runs.
    write_files(folder.path(), &[(".helm-rbac.yaml", "")]);
    let printed =
        helm_rbac().arg("init").arg(folder.path()).args(["-n", "apps"]).assert().success().get_output().stdout.clone();
    let config = String::from_utf8(printed).expect("text");
    assert!(config.contains("# ") && config.contains("wide: true"), "{config}");
    write_files(folder.path(), &[(".helm-rbac.yaml", &config)]);
    let (status, report) = audit_json(folder.path(), &["--matrix", "declared"]);
    assert_eq!(status, 1, "{report:#}");
    let missing = findings(&report, "missing-permission");
    assert_eq!((missing.len(), &missing[0]["account"]), (1, &json!("apps/job")));
}

#[test]
fn the_command_for_an_installers_finding_shows_it_again() {
    let extra = "{{ if .Values.extra }}\napiVersion: v1\nkind: Namespace\nmetadata: {name: extra}\n{{ end }}";
    let folder = job_chart("extra: false", "", &[("templates/extra.yaml", extra)]);
    let is_about_it = |finding: &&Value| finding["permissions"].to_string().contains("namespaces");
    let (_, report) = audit_json(folder.path(), &["--installer", "ci/deployer", "--helm-flags", "--atomic"]);
    let found = findings(&report, "missing-permission").into_iter().find(is_about_it).expect("a finding");
    let command = shlex::split(found["reproduce"].as_str().expect("a command")).expect("shell words");
    assert!(findings(&json_report(helm_rbac().args(&command[1..])).1, "missing-permission").iter().any(is_about_it));
}

#[test]
fn finds_a_subject_that_was_pasted_from_a_render() {
    let named = |subject: &str| {
        let rbac = RBAC.replacen("  name: job", "  name: {{ .Release.Name }}-job", 1);
        let pod = "apiVersion: v1\nkind: Pod\nmetadata: {name: p}\nspec:\n  serviceAccountName: {{ .Release.Name }}-job\n  \
            containers: [{name: c, image: bitnami/kubectl, command: [kubectl, get, pods]}]\n---\n";
        chart(&[("templates/all.yaml", &(pod.to_owned() + &rbac.replace("    name: job", subject)))])
    };
    let pasted = named("    name: release-name-job");
    let (status, report) = audit_json(pasted.path(), &[]);
    assert_eq!((status, triggers(&report, "missing-permission")), (1, vec!["renamed".to_owned()]), "{report:#}");
    let command = findings(&report, "missing-permission")[0]["reproduce"].as_str().expect("a command");
    assert_eq!(json_report(helm_rbac().args(&shlex::split(command).expect("shell words")[1..])).0, 1);
    assert_eq!(audit_json(named("    name: {{ .Release.Name }}-job # as release-name-job").path(), &[]).0, 0);
    assert_eq!(audit_json(named("    name: prod-job").path(), &["--release", "prod"]).0, 0);
}

#[test]
fn what_the_schema_demands_costs_no_failed_render() {
    let schema = json!({"properties": {
        "registry": {"if": {"properties": {"create": {"const": true}}}, "then": {"required": ["server"]}},
        "digest": {"pattern": "^(sha256:[a-f0-9]{64})?$"},
    }});
    let script = "{{ if .Values.registry.create }}\nkubectl get nodes\n{{ end }}";
    let pinned = "{{ if .Values.digest }}\napiVersion: v1\nkind: ServiceAccount\nmetadata: {name: pinned}\n{{ end }}";
    let files = [("values.schema.json", &*schema.to_string()), ("templates/pinned.yaml", pinned)];
    let (_, report) = audit_json(job_chart("registry: {create: false}\ndigest: ''", script, &files).path(), &[]);
    assert_eq!(triggers(&report, "missing-permission"), ["registry.create=true registry.server=example"]);
    assert!(!report["notes"].to_string().contains("Skipped"), "{report:#}");
    assert_eq!(report["coverage"][0]["unrenderedTemplates"], json!([]));
}
