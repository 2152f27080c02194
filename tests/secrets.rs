//! No output repeats a value of the user's, unless the chart or the release shows it anyway.

#![expect(clippy::unwrap_used, reason = "a helper that fails should fail its test")]

mod support;

use std::path::Path;

use support::{audit_json, chart, findings, helm_rbac, helm3, helm4, write_files};
use tempfile::TempDir;

const CANARY: &str = "zq7c4nary";
const APP: &str = r#"apiVersion: v1
kind: ServiceAccount
metadata: {name: {{ .Values.name | default "app" | quote }}}
{{- if and .Values.admin (eq .Values.mode "wide") }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: admin}
roleRef: {kind: ClusterRole, name: cluster-admin}
subjects: [{kind: ServiceAccount, name: {{ .Values.name | default "app" | quote }}, namespace: default}]
{{- end }}
"#;
const VALUES: &str = "admin: false\nmode: wide\n";

fn printed(folder: &TempDir, helm: &Path, args: &[&str]) -> (i32, String) {
    let output = helm_rbac().current_dir(folder).env("HELM_BIN", helm).args(args).output().unwrap();
    (output.status.code().unwrap(), String::from_utf8([output.stdout, output.stderr].concat()).unwrap())
}

fn leaks(printed: &str) -> bool {
    // Go's YAML parser cuts a value after seven characters.
    printed.to_lowercase().contains(&CANARY[..6]) || printed.contains("enE3YzRu")
}

#[test]
fn a_value_under_any_key_stays_out_of_flags_and_configs() {
    let config = "version: 1\nbase: {set: {a: zq7c4nary-a}}\nexplore: {pin: {b: zq7c4nary-b}}\n\
                  matrix: {variants: {one: , two: {values: {c: [{d: zq7c4nary-c}]}}}}";
    let folder = chart(&[("templates/app.yaml", APP), ("values.yaml", VALUES), (".helm-rbac.yaml", config)]);
    write_files(folder.path(), &[("base/Chart.yaml", "apiVersion: v2\nname: chart\nversion: 0.0.1")]);
    write_files(folder.path(), &[("base/templates/a.yaml", APP.split("{{- if").next().unwrap())]);
    let flags = [
        r"--set=db.conn=zq7c4nary\=x\,y,list={zq7c4nary-1,b},env[0].value=zq7c4nary-2,pin=7715304",
        "--set-string=short=q7",
        r#"--set-json=deep={"a":[{"b":"zq7c4nary-3"}]}"#,
    ];
    let commands: [&[&str]; 5] = [
        &["audit", ".", "--format", "json"],
        &["diff", ".", "--base-chart", "base", "--format", "json"],
        &["init", "."],
        &["graph", "."],
        &["suggest", ".", "--installer", "ci/deployer"],
    ];
    for command in commands {
        let (status, printed) = printed(&folder, &helm3(), &[command, &flags].concat());
        let shows_others = printed.contains("7715304") || printed.contains("=q7");
        assert!(status < 2 && !leaks(&printed) && !shows_others, "{command:?} gave {status}: {printed}");
    }
}

#[test]
fn a_value_that_the_chart_or_the_release_shows_is_repeated() {
    let folder = chart(&[("templates/app.yaml", APP), ("values.yaml", "admin: false\nmode: narrow\n")]);
    let (_, report) = audit_json(folder.path(), &["--set", "mode=wide,name=keeper,replicas=2,other=text,token=app"]);
    let command = findings(&report, "cluster-admin")[0]["reproduce"].as_str().unwrap();
    let flags =
        "mode=wide --set name=keeper --set replicas=2 --set other=REDACTED --set token=REDACTED --set admin=true";
    assert!(command.ends_with(flags), "{command}");
}

#[test]
fn a_complaint_of_helm_repeats_no_value_in_any_spelling() {
    let secret = "apiVersion: v1\nkind: Secret\nmetadata: {name: a}\nstringData:\n  a: {{ .Values.conn }}\n";
    let schema = r#"{"properties": {"conn": {"pattern": "^sk_"}}}"#;
    let cases = [
        ("values.schema.json", schema, "--set=conn=zq7c4nary", "conn"),
        ("templates/a.yaml", secret, "--set=conn=*zq7c4nary", "unknown anchor"),
        ("templates/a.yaml", secret, "--set=conn=!!int zq7c4nary-and-more", "a.yaml"),
        ("templates/a.yaml", secret, "--set=conn=first,zq7c4nary", "has no value"),
        ("templates/a.yaml", secret, r#"--set-json=conn={"zq7c4nary"#, "--set-json"),
        ("templates/a.yaml", r#"{{ fail (printf "bad %q" .Values.conn) }}"#, r#"--set=conn=a"zq7c4nary"#, "bad"),
        ("templates/a.yaml", r#"{{ fail (print "bad " (upper .Values.conn)) }}"#, "--values=mine.yaml", "bad"),
        ("templates/a.yaml", r#"{{ fail (print "bad " (b64enc .Values.conn)) }}"#, "--set=conn=zq7c4nary", "bad"),
        ("templates/a.yaml", r#"{{ fail (print "bad " (trunc 7 .Values.conn)) }}"#, "--set-file=conn=mine.txt", "bad"),
    ];
    for (path, content, flag, cause) in cases {
        let mine = [("mine.yaml", "conn: 'db://me:zq7c4nary@host'"), ("mine.txt", CANARY)];
        let folder = chart(&[&[(path, content), ("templates/app.yaml", APP)], &mine[..]].concat());
        for helm in [helm3(), helm4()] {
            let (status, printed) = printed(&folder, &helm, &["audit", ".", "--matrix", "none", flag]);
            assert!(status == 2 && printed.contains(cause) && !leaks(&printed), "{flag}: {printed}");
        }
    }
}

#[test]
fn yaml_to_keep_holds_no_bidirectional_control() {
    let role = "apiVersion: rbac.authorization.k8s.io/v1\nkind: Role\nmetadata: {name: \"a\u{202e}b\"}\n\
                rules: [{apiGroups: [''], resources: [pods], verbs: [get], resourceNames: [\"c\u{2066}d\u{200f}\"]}]";
    let config = "version: 1\nmatrix: {variants: {\"x\u{202e}\": {set: {names: [\"c\u{2066}d\u{200f}\"]}}}}";
    let folder = chart(&[("templates/role.yaml", role), (".helm-rbac.yaml", config)]);
    for command in [&["init", "."][..], &["suggest", ".", "--installer", "ci/deployer"]] {
        let (status, printed) = printed(&folder, &helm3(), command);
        assert!(status == 0 && printed.is_ascii() && printed.contains(r"c\u2066d\u200f"), "{printed}");
    }
}

#[test]
fn a_word_that_the_shell_cuts_from_a_value_stays_out_of_gaps() {
    let pod = support::rbac::pod("default/app", "mysql -p{{ .Values.password }}; kubectl get {{ .Values.kind }}");
    let folder = chart(&[("templates/app.yaml", &pod)]);
    let values = ["--set=password=a;zq7c4nary", "--set=kind=zq7c4nary2"];
    let (status, printed) = printed(&folder, &helm3(), &[&["needs", "."], &values[..]].concat());
    assert!(status == 0 && printed.contains("`REDACTED` in the image") && !leaks(&printed), "{printed}");
}
