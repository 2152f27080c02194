//! Files as people save them, wherever they keep them, give the same verdict.

#![expect(clippy::unwrap_used, reason = "a helper that fails should fail its test")]

mod support;

use std::fs;
use std::path::Path;

use serde_json::{Value, json};
use support::{audit_json, chart, findings, helm_rbac, json_report, write_files};
use tempfile::TempDir;

const MANIFESTS: &str = r#"# The account may read one ConfigMap, and its pod lists Services.
apiVersion: v1
kind: ServiceAccount
metadata: {name: app}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {name: app}
rules:
  - {apiGroups: [""], resources: [configmaps], verbs: [get]}  # café
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: app}
roleRef: {kind: Role, name: app}
subjects: [{kind: ServiceAccount, name: app}]
---
apiVersion: v1
kind: Pod
metadata: {name: app}
spec:
  serviceAccountName: app
  containers:
    - name: main
      image: alpine/k8s
      command:
        - sh
        - -ec
        - |
          kubectl get configmap settings
          kubectl get \
            services
"#;
const LINE_OF_THE_CALL: u64 = 31;

/// The same text as editors and shells save it.
fn encodings(text: &str) -> [(&'static str, Vec<u8>); 6] {
    let windows = format!("\u{feff}{}", text.replace('\n', "\r\n"));
    [
        ("plain", text.into()),
        ("CRLF", text.replace('\n', "\r\n").into()),
        ("BOM", format!("\u{feff}{text}").into()),
        ("no final newline", text.trim_end().into()),
        ("UTF-16 LE", windows.encode_utf16().flat_map(u16::to_le_bytes).collect()),
        ("UTF-16 BE", windows.encode_utf16().flat_map(u16::to_be_bytes).collect()),
    ]
}

/// Each permission that is reported missing, as `VERB RESOURCE`, sorted.
fn missing(report: &Value) -> Vec<String> {
    let permissions = findings(report, "missing-permission").into_iter().flat_map(|f| f["permissions"].as_array());
    let words = |p: &Value| format!("{} {}", p["verb"].as_str().unwrap(), p["resource"].as_str().unwrap());
    let mut all: Vec<_> = permissions.flatten().map(words).collect();
    all.sort();
    all
}

fn objects() -> Vec<Value> {
    MANIFESTS.split("---\n").map(|document| serde_yaml::from_str(document).unwrap()).collect()
}

fn audit_in(folder: &Path, args: &[&str]) -> Value {
    json_report(helm_rbac().current_dir(folder).arg("audit").args(args)).1
}

#[test]
fn manifests_and_templates_read_the_same_in_any_encoding() {
    for (name, bytes) in encodings(MANIFESTS) {
        let folder = chart(&[("templates/all.yml", "")]);
        fs::write(folder.path().join("templates/all.yml"), &bytes).unwrap();
        let piped = json_report(helm_rbac().args(["audit", "-"]).write_stdin(bytes)).1;
        for report in [audit_in(folder.path(), &["."]), audit_in(folder.path(), &["templates"]), piped] {
            assert_eq!(missing(&report), ["list services"], "{name}");
            assert_eq!(findings(&report, "missing-permission")[0]["location"]["line"], LINE_OF_THE_CALL, "{name}");
        }
    }
}

#[test]
fn every_side_file_reads_the_same_in_any_encoding() {
    let user = "system:serviceaccount:default:app";
    let event = json!({"verb": "list", "user": {"username": user}, "objectRef": {"resource": "nodes"}});
    let files = [
        ("config.yaml", "---\n# Ours\nversion: 1\nimageFiles: [profile.yaml]\n".to_owned()),
        ("values.yaml", "operator: acme/operator\n".to_owned()),
        (
            "profile.yaml",
            "version: 1\nname: acme\nimages: [acme/operator]\nrules:\n  - needs: [{verbs: [list], resources: [pods]}]\n".to_owned(),
        ),
        (
            "role.yaml",
            "apiVersion: rbac.authorization.k8s.io/v1\nkind: Role\nmetadata: {name: a}\n\
             rules: [{apiGroups: [''], resources: [events], verbs: [list]}]\n"
                .to_owned(),
        ),
        ("audit.log", format!("{event}\n{event}\n")),
        ("pod.log", format!("User \"{user}\" cannot list resource \"namespaces\" in API group \"\" at the cluster scope\n")),
    ];
    let template = format!("{MANIFESTS}    - {{name: operator, image: {{{{ .Values.operator }}}}}}\n");
    let (folder, side) = (chart(&[("templates/all.yaml", &template)]), TempDir::new().unwrap());
    let flags = "--config config.yaml -f values.yaml --app-role app=role.yaml --audit-log audit.log --log pod.log";
    let args: Vec<_> = flags.split(' ').chain([folder.path().to_str().unwrap()]).collect();
    for (index, (encoding, _)) in encodings("").into_iter().enumerate() {
        for (name, text) in &files {
            fs::write(side.path().join(name), &encodings(text)[index].1).unwrap();
        }
        let expected = ["list events", "list namespaces", "list nodes", "list pods", "list services"];
        assert_eq!(missing(&audit_in(side.path(), &args)), expected, "{encoding}");
    }
}

#[test]
fn dumps_of_a_cluster_read_as_the_manifests_do() {
    let mut dumped = objects();
    for object in &mut dumped {
        object["metadata"]["annotations"] =
            json!({"kubectl.kubernetes.io/last-applied-configuration": object.to_string()});
        object["metadata"]["managedFields"] =
            json!([{"fieldsV1": {"f:rules": {}, "k:{\"name\":\"main\"}": {".": {}}}}]);
        object["metadata"]["creationTimestamp"] = json!("2025-01-01T00:00:00Z");
    }
    let list = json!({"apiVersion": "v1", "kind": "List", "items": dumped, "metadata": {"resourceVersion": ""}});
    let typed_list = |mut object: Value| {
        let map = object.as_object_mut().unwrap();
        let (kind, version) = (map.remove("kind").unwrap(), map.remove("apiVersion"));
        json!({"kind": format!("{}List", kind.as_str().unwrap()), "apiVersion": version, "items": [object]})
    };
    let forms = [
        serde_yaml::to_string(&list).unwrap(),
        format!("{list:#}"),
        format!("{list:#}").replace("  ", "\t"),
        objects().iter().map(|object| format!("{object:#}\n")).collect(),
        objects().into_iter().map(|object| format!("{}\n", typed_list(object))).collect(),
        MANIFESTS.replace("---\n", "...\n---\n---\n\u{feff}"),
    ];
    let verdict = |text: &str| {
        let report = json_report(helm_rbac().args(["audit", "-"]).write_stdin(text)).1;
        assert_eq!(missing(&report), ["list services"], "{text}");
        report["findings"].as_array().unwrap().iter().map(|finding| finding["rule"].clone()).collect::<Vec<_>>()
    };
    let expected = verdict(MANIFESTS);
    for form in forms {
        assert_eq!(verdict(&form), expected, "{form}");
    }
}

#[test]
fn a_folder_of_manifests_is_one_set_whatever_their_extensions() {
    let folder = TempDir::new().unwrap();
    let names = ["account.yaml", "rbac/role.yml", "rbac/deep/BINDING.YAML", "pod.json"];
    for (name, object) in names.into_iter().zip(objects()) {
        write_files(folder.path(), &[(name, &object.to_string())]);
    }
    write_files(
        folder.path(),
        &[("README.md", "{{"), (".github/ci.yml", "{{"), ("kustomization.yaml", "resources: []")],
    );
    assert_eq!(missing(&audit_json(folder.path(), &[]).1), ["list services"]);
}

#[test]
fn odd_paths_work_from_any_directory_and_the_chart_stays_untouched() {
    const NAME: &str = "my chärts, v2 (日本) #1";
    let top = TempDir::new().unwrap();
    let (home, scratch) = (top.path().join(NAME), top.path().join("tmp, ü"));
    let files = [
        ("Chart.yaml", "apiVersion: v2\nname: app\nversion: 0.1.0\n"),
        ("templates/à b.yaml", &format!("{{{{ if .Values.enabled }}}}\n{MANIFESTS}{{{{ end }}}}")),
        ("a, b.yaml", "enabled: true"),
        (".helm-rbac.yml", "version: 1\nbase: {valuesFiles: ['a, b.yaml']}"),
    ];
    write_files(&home, &files);
    fs::create_dir(&scratch).unwrap();
    let entries = || walkdir::WalkDir::new(&home).sort_by_file_name().into_iter().map(Result::unwrap);
    let state =
        || entries().map(|e| (e.path().to_owned(), e.metadata().unwrap().modified().unwrap())).collect::<Vec<_>>();
    let before = state();

    let relative = format!("../{NAME}/");
    let starts = [(top.path(), NAME), (&home, "."), (&home.join("templates"), ".."), (&scratch, &relative)];
    for (directory, input) in starts {
        let mut audit = helm_rbac();
        audit.current_dir(directory).env("TMPDIR", &scratch).args(["audit", input, "--matrix", "declared"]);
        let report = json_report(&mut audit).1;
        assert_eq!(missing(&report), ["list services"], "{input}");
        let file = findings(&report, "missing-permission")[0]["location"]["file"].as_str().unwrap();
        assert!(directory.join(file).is_file(), "{file} from {}", directory.display());
    }
    assert_eq!(state(), before);
}

#[test]
fn values_keep_their_commas_and_dots_however_they_are_given() {
    let template = r#"{{ if eq (index .Values.labels "app.io/zones") "a,b.c" }}{{ .Files.Get "all.yaml" }}{{ end }}"#;
    let values = r#"labels: {app.io/zones: "a,b.c"}"#;
    let config = r#"{version: 1, base: {set: {'labels.app\.io/zones': "a,b.c"}}}"#;
    let files =
        [("templates/a.yaml", template), ("all.yaml", MANIFESTS), ("mine.yaml", values), ("config.yaml", config)];
    let folder = chart(&files);
    let ways = [
        ["--set", r"labels.app\.io/zones=a\,b.c"],
        ["--set-json", r#"labels={"app.io/zones":"a,b.c"}"#],
        ["--values", "mine.yaml"],
        ["--values", "-"],
        ["--config", "config.yaml"],
    ];
    for way in ways {
        let mut audit = helm_rbac();
        audit.current_dir(folder.path()).args(["audit", ".", "--matrix", "none"]).args(way).write_stdin(values);
        assert_eq!(missing(&json_report(&mut audit).1), ["list services"], "{way:?}");
    }
}

#[test]
fn what_pasting_does_to_yaml_is_named_with_its_line() {
    let slips = [
        ("kind: Pod\nspec:\n\tcontainers: []\n", "<stdin>:3", "tab"),
        ("kind: Pod\nspec:\u{a0}{}\nmetadata: {}\n", "<stdin>:", "no-break space"),
        ("```yaml\nkind: Pod\n```\n", "<stdin>:1", "Markdown"),
    ];
    for (text, place, cause) in slips {
        let refusal = helm_rbac().args(["audit", "-"]).write_stdin(text).assert().code(2);
        let stderr = String::from_utf8_lossy(&refusal.get_output().stderr);
        assert!(stderr.contains(place) && stderr.split_once("help:").unwrap().1.contains(cause), "{stderr}");
    }
}

#[test]
fn a_folder_of_charts_is_one_report_in_which_a_broken_chart_hides_nothing() {
    let monorepo = TempDir::new().unwrap();
    let charts = [
        ("apps/faulty", "templates/all.yaml", MANIFESTS),
        ("apps/fails", "templates/all.yaml", r#"{{ fail "no licence" }}"#),
        ("bad-config", ".helm-rbac.yaml", "version: 1\nmatrx: {}"),
        ("bad-values", "values.yaml", "a: ["),
        ("too-deep", "values.yaml", &"[".repeat(10_000)),
        ("zones/faulty-too", "templates/all.yaml", MANIFESTS),
    ];
    for (folder, file, text) in charts {
        write_files(
            &monorepo.path().join(folder),
            &[("Chart.yaml", "apiVersion: v2\nname: a\nversion: 0.1.0"), (file, text)],
        );
    }
    let (status, report) = json_report(helm_rbac().current_dir(monorepo.path()).args(["audit", "."]));

    let files: Vec<_> = findings(&report, "missing-permission").iter().map(|f| &f["location"]["file"]).collect();
    assert_eq!(files, ["apps/faulty/templates/all.yaml", "zones/faulty-too/templates/all.yaml"]);
    let errors = report["errors"].as_array().unwrap();
    assert_eq!((status, errors.len()), (2, 4), "{errors:#?}");
    for (error, (folder, ..)) in errors.iter().zip(&charts[1..]) {
        assert!(error["message"].as_str().unwrap().starts_with(folder), "{error}");
    }
}
