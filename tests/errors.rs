//! What stops an audit: one clear message, a `help:` line, and status 2.

mod support;

use assert_cmd::Command;
use support::{audit_json, chart, findings, helm_rbac};

const ACCOUNT: &str = "apiVersion: v1\nkind: ServiceAccount\nmetadata: {name: idle}\n";

fn refuses(command: &mut Command, words: &[&str]) {
    let output = command.output().expect("helm-rbac starts");
    let complaint = String::from_utf8_lossy(&output.stderr);
    assert_eq!((output.status.code(), complaint.matches("help:").count()), (Some(2), 1), "{complaint}");
    let on_one_line = complaint.split_whitespace().collect::<Vec<_>>().join(" ");
    words.iter().for_each(|word| assert!(on_one_line.contains(word), "no {word:?} in {complaint}"));
}

fn refuses_chart(files: &[(&str, &str)], words: &[&str]) {
    refuses(helm_rbac().arg("audit").arg(chart(files).path()), words);
}

#[test]
fn no_helm() {
    let folder = chart(&[("templates/a.yaml", ACCOUNT)]);
    refuses(helm_rbac().env("HELM_BIN", "no-such-helm").arg("audit").arg(folder.path()), &["no-such-helm", "HELM_BIN"]);
}

#[test]
fn no_such_input() {
    refuses(helm_rbac().args(["audit", "no/such/chart"]), &["no/such/chart"]);
}

#[test]
fn unvendored_dependencies() {
    let metadata = "apiVersion: v2\nname: top\nversion: 1.0.0\ndependencies: [{name: redis, version: 1.0.0}]";
    refuses_chart(&[("Chart.yaml", metadata)], &["redis", "helm dependency build"]);
}

#[test]
fn a_long_complaint_of_helm_keeps_its_cause() {
    let values = format!("config: '{} {{{{ include \"step0\" . }}}}'", "padding ".repeat(400));
    let step = |n: usize| format!("{{{{ define \"step{n}\" }}}}{{{{ include \"step{}\" . }}}}{{{{ end }}}}\n", n + 1);
    let last = r#"{{ define "step30" }}{{ .Values.absent.port }}{{ end }}"#;
    let helpers = (0..30).map(step).collect::<String>() + last;
    let files =
        [("values.yaml", &*values), ("templates/_h.tpl", &helpers), ("templates/a.yaml", "{{ tpl .Values.config . }}")];
    refuses_chart(&files, &["templates/a.yaml:1", "nil pointer evaluating interface {}.port"]);
}

#[test]
fn a_default_password_that_is_the_charts_name_leaves_the_complaint_readable() {
    let files = [
        ("Chart.yaml", "apiVersion: v2\nname: warden\nversion: 1.0.0"),
        ("values.yaml", "password: warden\ntoken: hunter2"),
        ("templates/a.yaml", r#"{{ fail (print "set warden.key, not " .Values.token) }}"#),
    ];
    refuses_chart(&files, &["warden/templates/a.yaml", "set warden.key, not REDACTED"]);
}

#[test]
fn no_objects() {
    refuses_chart(&[("templates/a.yaml", "# nothing")], &["no Kubernetes objects"]);
}

#[test]
fn objects_that_only_exploration_turns_on_are_audited() {
    let template = "{{ if .Values.enabled }}\n{apiVersion: v1, kind: ServiceAccount, metadata: {name: a}}\n{{ end }}";
    let folder = chart(&[("templates/a.yaml", template), ("values.yaml", "enabled: false")]);
    let (status, report) = audit_json(folder.path(), &[]);
    assert_eq!((status, findings(&report, "unused-account").len()), (0, 1), "{report:#}");
    assert!(report["notes"].to_string().contains("render no objects"), "{report:#}");
    assert_eq!(audit_json(folder.path(), &["--matrix", "none"]).0, 2);
}

#[test]
fn a_config_typo_gets_its_line_and_the_nearest_key() {
    let cases = [
        ("version: 1\nmatrix:\n  axis: {}", [".helm-rbac.yaml:3", "`axes`"]),
        ("version: 1\nmatrix:\n  axes: {gpu: {a: }}\n  exclude: [{gpus: a}]", ["axis `gpus`", "`gpu`"]),
        ("version: 1\nseverity:\n  secret-reads: low", [".helm-rbac.yaml:3", "`secret-read`"]),
        ("version: 2", ["version 2", "upgrade helm-rbac"]),
        ("version: 1\nbase: {chartFiles: [ci/none.yaml]}", ["no file", "ci/none.yaml"]),
    ];
    for (config, words) in cases {
        refuses_chart(&[("templates/a.yaml", ACCOUNT), (".helm-rbac.yaml", config)], &words);
    }
}

const DEMANDING: &str = "# {{ required \"name a site\" .Values.site }}\n";

#[test]
fn a_declared_variant_that_fails_does_not_hide_the_others() {
    let config = "version: 1\nmatrix: {variants: {good: {set: {site: x}}, bad: }}";
    let files = [("templates/a.yaml", ACCOUNT), ("templates/b.yaml", DEMANDING), (".helm-rbac.yaml", config)];
    refuses_chart(&files, &["`bad`", "name a site"]);
    let (status, report) = audit_json(chart(&files).path(), &[]);
    assert_eq!((status, findings(&report, "unused-account").len()), (2, 1));
}

#[test]
fn defaults_that_do_not_render_are_a_note_if_a_ci_file_does() {
    let files = [("templates/a.yaml", ACCOUNT), ("templates/b.yaml", DEMANDING), ("ci/x-values.yaml", "site: x")];
    refuses_chart(&files[..2], &["`default`", "name a site"]);
    let (status, report) = audit_json(chart(&files).path(), &[]);
    assert!(status == 0 && report["notes"].to_string().contains("default values do not render"), "{report:#}");
}

#[test]
fn init_does_not_replace_a_file() {
    let folder = chart(&[("templates/a.yaml", ACCOUNT), ("kept.yaml", "kept")]);
    refuses(helm_rbac().arg("init").arg(folder.path()).arg("-o").arg(folder.path().join("kept.yaml")), &["exists"]);
}
