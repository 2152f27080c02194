//! A chart or config cannot make the tool run a program, open a URL, reach outside files or show a Secret's values.

#![cfg(unix)]
#![expect(clippy::unwrap_used, reason = "a helper that fails should fail its test")]

mod support;

use std::fs;
use std::io::ErrorKind;
use std::net::TcpListener;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};

use assert_cmd::Command;
use serde_json::json;
use support::archive::{Entry, tgz};
use support::{chart, helm_rbac, helm3, helm4, write_files};
use tempfile::TempDir;

const CANARY: &str = "c4nary";
const CHART: &str = "apiVersion: v2\nname: app\nversion: 0.1.0\n";
const ACCOUNT: &str = "{apiVersion: v1, kind: ServiceAccount, metadata: {name: app}}\n";
const NAMED_BY_FILE: &str = r#"{apiVersion: v1, kind: ServiceAccount, metadata: {name: {{ .Files.Get "name" }}}}"#;

/// The exit status, and all that was printed.
fn run(command: &mut Command) -> (i32, String) {
    let output = command.output().unwrap();
    (output.status.code().unwrap(), String::from_utf8([output.stdout, output.stderr].concat()).unwrap())
}

fn audit(input: &Path) -> Command {
    let mut command = helm_rbac();
    command.args(["audit", "--format", "json", "--matrix", "declared"]).arg(input);
    command
}

/// A chart in a repository, with the canary beside that repository and in its `.git`.
fn machine() -> (TempDir, PathBuf) {
    let folder = TempDir::new().unwrap();
    let files = [("private/token", CANARY), ("repo/.git/config", CANARY), ("repo/shared/name", "shared")];
    write_files(folder.path(), &files);
    let chart = folder.path().join("repo/app");
    write_files(&chart, &[("Chart.yaml", CHART), ("templates/account.yaml", NAMED_BY_FILE)]);
    (folder, chart)
}

#[track_caller]
fn assert_out_of_bounds(input: &Path) {
    let (status, printed) = run(&mut audit(input));
    assert!(status == 2 && printed.contains("leads outside the project") && !printed.contains(CANARY), "{printed}");
}

#[test]
fn a_symlink_cannot_leave_the_repository() {
    let links = [
        ("name", "../../private/token"),
        ("name", "../.git/config"),
        ("files", "../../private"),
        ("files", ".."),
        (".helm-rbac.yaml", "../../private/token"),
    ];
    for (link, target) in links {
        let (_machine, chart) = machine();
        symlink(target, chart.join(link)).unwrap();
        let (status, printed) = run(&mut audit(&chart));
        assert!(status == 2 && !printed.contains(CANARY), "{link} -> {target}: {printed}");
    }
    let (machine, _) = machine();
    symlink("../../private/token", machine.path().join("repo/shared/manifest.yaml")).unwrap();
    assert_out_of_bounds(&machine.path().join("repo/shared"));
}

#[test]
fn a_symlink_is_followed_within_the_repository_or_where_the_user_allows() {
    let (machine, chart) = machine();
    symlink("../shared/name", chart.join("name")).unwrap();
    assert!(run(&mut audit(&chart)).1.contains("default/shared"));

    fs::remove_dir_all(machine.path().join("repo/.git")).unwrap();
    assert_out_of_bounds(&chart);
    assert!(run(audit(&chart).env("HELM_RBAC_ALLOW_PATHS", machine.path())).1.contains("default/shared"));
    write_files(machine.path(), &[("repo/shared/Chart.yaml", CHART)]);
    assert!(run(&mut audit(&chart)).1.contains("default/shared"));
}

#[test]
fn a_config_cannot_name_a_file_outside_the_repository() {
    let (machine, chart) = machine();
    for path in [machine.path().join("private/token"), "../../private/token".into(), "../.git/config".into()] {
        let uses = [
            ("with", json!([path])),
            ("imageFiles", json!([path])),
            ("auditLogs", json!([path])),
            ("logs", json!([path])),
            ("base", json!({"valuesFiles": [path]})),
            ("matrix", json!({"variants": {"a": {"valuesFiles": [path]}}})),
            ("accounts", json!({"app": {"appRoles": [path]}})),
        ];
        for (key, value) in uses {
            write_files(&chart, &[(".helm-rbac.yaml", &json!({"version": 1, key: value}).to_string())]);
            assert_out_of_bounds(&chart);
        }
    }
}

#[test]
fn an_archive_cannot_write_or_read_outside_the_scratch_folder() {
    let (machine, _) = machine();
    let (archive, private) = (machine.path().join("app.tgz"), machine.path().join("private"));
    let (planted, token) = (private.join("planted"), private.join("token"));
    let cases = [
        (2, vec![("app/../../../private/planted", Entry::File(b"x"))]),
        (2, vec![(r"app\..\..\..\private\planted", Entry::File(b"x"))]),
        (2, vec![(planted.to_str().unwrap(), Entry::File(b"x"))]),
        (0, vec![("app/out", Entry::Symlink(private.to_str().unwrap())), ("app/out/planted", Entry::File(b"x"))]),
        (0, vec![("app/name", Entry::Symlink(token.to_str().unwrap()))]),
    ];
    for (expected, mut entries) in cases {
        entries.push(("app/Chart.yaml", Entry::File(CHART.as_bytes())));
        entries.push(("app/templates/account.yaml", Entry::File(NAMED_BY_FILE.as_bytes())));
        fs::write(&archive, tgz(&entries)).unwrap();
        let (status, printed) = run(audit(&archive).env("TMPDIR", machine.path()));
        assert!(status == expected && !printed.contains(CANARY) && !planted.exists(), "{printed}");
    }
}

#[test]
fn a_report_replaces_a_symlink_rather_than_write_through_it() {
    let (machine, chart) = machine();
    let (report, token) = (machine.path().join("repo/report.json"), machine.path().join("private/token"));
    symlink(&token, &report).unwrap();
    audit(&chart).arg(format!("--output=json={}", report.display())).assert().success();
    assert_eq!(fs::read_to_string(token).unwrap(), CANARY);
    assert!(fs::read_to_string(report).unwrap().contains("schemaVersion"));
}

#[test]
fn no_url_is_opened_and_no_cluster_contacted() {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    listener.set_nonblocking(true).unwrap();
    let url = format!("http://{}/schema.json", listener.local_addr().unwrap());
    let schema = json!({"$schema": url, "$id": url, "properties": {"a": {"$ref": url}}}).to_string();
    let kubeconfig = json!({"current-context": "a", "contexts": [{"name": "a", "context": {"cluster": "a"}}],
        "clusters": [{"name": "a", "cluster": {"server": url}}]});
    let folder = chart(&[
        ("Chart.yaml", &format!("{CHART}dependencies: [{{name: sub, version: 0.1.0, repository: '{url}'}}]")),
        ("values.yaml", "a: 1"),
        ("values.schema.json", &schema),
        ("templates/account.yaml", &format!(r#"{{{{ $_ := lookup "v1" "Secret" "" "" }}}}{ACCOUNT}"#)),
        ("kubeconfig", &kubeconfig.to_string()),
        ("charts/.keep", ""),
    ]);
    let subchart = CHART.replace("app", "sub");
    let packed = [
        ("sub/Chart.yaml", Entry::File(subchart.as_bytes())),
        ("sub/values.schema.json", Entry::File(schema.as_bytes())),
    ];
    fs::write(folder.path().join("charts/sub-0.1.0.tgz"), tgz(&packed)).unwrap();
    for helm in [helm3(), helm4()] {
        let mut command = audit(folder.path());
        command
            .env("HELM_BIN", helm)
            .env("KUBECONFIG", folder.path().join("kubeconfig"))
            .env("HELM_KUBEAPISERVER", &url);
        command.assert().success();
    }
    write_files(folder.path(), &[(".helm-rbac.yaml", &format!("version: 1\nbase: {{valuesFiles: ['{url}']}}"))]);
    audit(folder.path()).assert().code(2);
    assert_eq!(listener.accept().unwrap_err().kind(), ErrorKind::WouldBlock);
}

#[test]
fn config_text_never_becomes_a_helm_flag() {
    let (machine, chart) = machine();
    let (program, trace) = (machine.path().join("program"), machine.path().join("program.ran"));
    fs::write(&program, "#!/bin/sh\ntouch \"$0.ran\"\ncat\n").unwrap();
    fs::set_permissions(&program, std::os::unix::fs::PermissionsExt::from_mode(0o755)).unwrap();
    let flag = format!("--post-renderer={}", program.display());
    let uses = [
        ("release", json!(flag)),
        ("namespace", json!(flag)),
        ("kubeVersion", json!(flag)),
        ("base", json!({"apiVersions": [flag], "set": {&flag: flag}})),
        ("accounts", json!({"default/ci": {"helm": [{"command": format!("upgrade {flag}"), "version": 3}]}})),
    ];
    for (key, value) in uses {
        write_files(&chart, &[(".helm-rbac.yaml", &json!({"version": 1, key: value}).to_string())]);
        let (_, printed) = run(audit(&chart).env("HELM_BIN", helm3()));
        assert!(printed.contains(r#""rendered""#) && !trace.exists(), "{key}: {printed}");
    }
}

const SECRET_AND_JOB: &str = r#"
apiVersion: v1
kind: Secret
metadata: {name: private}
stringData:
  fromValues: {{ .Values.db.password }}-{{ .Values.extra.pin }}-{{ .Values.extra.code }}
  word: c4nary
  run.sh: |
    kubectl -n c4nary get secret c4nary
    kubectl get c4nary.example.com; kubectl c4nary; c4nary-tool
    curl https://kubernetes.default.svc/c4nary
    helm upgrade c4nary chart -n c4nary
  role.yaml: |
    {apiVersion: rbac.authorization.k8s.io/v1, kind: Role, metadata: {name: c4nary},
     rules: [{apiGroups: [c4nary], resources: [c4nary], verbs: [c4nary]}]}
---
apiVersion: v1
kind: Pod
metadata: {name: job}
spec:
  volumes: [{name: private, secret: {secretName: private}}]
  containers:
    - name: main
      image: alpine/k8s
      volumeMounts: [{name: private, mountPath: /private}]
      env: [{name: WORD, valueFrom: {secretKeyRef: {name: private, key: word}}}]
      command:
        - sh
        - -c
        - |
          kubectl get configmap "$WORD" $(WORD) "$(cat /private/word)"
          kubectl create secret generic copy --from-literal=password={{ .Values.db.password }}
          kubectl apply -f /private/role.yaml
          sh /private/run.sh
          . /private/run.sh
          eval "$(cat /private/run.sh)"
"#;

#[test]
fn secret_values_reach_no_output() {
    let config = "version: 1\nmatrix: {variants: {a: {set: {db.password: c4nary-a}}, b: {set: {extra.pin: c4nary-b}}}}";
    let values = "{db: {password: c4nary-default}, extra: {pin: c4nary-pin}}";
    let folder = chart(&[("templates/job.yaml", SECRET_AND_JOB), ("values.yaml", values), (".helm-rbac.yaml", config)]);
    let audits = ["table", "markdown", "json", "sarif", "github", "gitlab"].map(|f| vec!["audit", "-v", "--format", f]);
    let others = [
        vec!["needs", "--format", "json"],
        vec!["objects", "--format", "json"],
        vec!["graph"],
        vec!["suggest", "--account", "default/default"],
        vec!["audit", "--format", "json", "--set", "db.password=c4nary-typed,extra.code=c4nary-code"],
    ];
    for args in audits.into_iter().chain(others) {
        let (status, printed) = run(helm_rbac().args(&args).arg(folder.path()).args(["--matrix", "declared"]));
        let leaks: Vec<_> = printed.lines().filter(|line| line.contains(CANARY)).collect();
        assert!(status < 2 && leaks.is_empty(), "{args:?} gave {status}: {leaks:#?}");
    }
}

#[test]
fn secret_values_are_masked_in_helms_complaints() {
    let schema = r#"{"properties": {"password": {"type": "string", "pattern": "^[0-9]+$"}}}"#;
    let by_schema = chart(&[("values.schema.json", schema), ("templates/account.yaml", ACCOUNT)]);
    let by_template = chart(&[("templates/a.yaml", r#"{{ fail (print "weak password " .Values.password) }}"#)]);
    for folder in [by_schema, by_template] {
        let (status, printed) = run(audit(folder.path()).args(["--set", "password=c4nary-typed"]));
        assert!(status == 2 && printed.contains("password") && !printed.contains(CANARY), "{printed}");
    }
}
