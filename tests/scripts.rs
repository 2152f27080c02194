//! Scripts in charts, from the template to the finding.

mod support;

use serde_json::{Value, json};
use support::{audit_json, chart, findings};

const JOB: &str = r#"apiVersion: v1
kind: ServiceAccount
metadata: {name: cleanup}
---
apiVersion: batch/v1
kind: Job
metadata: {name: cleanup}
spec:
  template:
    spec:
      serviceAccountName: cleanup
      restartPolicy: Never
      containers:
        - name: main
          image: bitnami/kubectl:1.34
          command: [sh, /scripts/run.sh]
          env: [{name: PURGE, value: {{ .Values.purge | quote }}}]
          volumeMounts: [{name: scripts, mountPath: /scripts}]
      volumes: [{name: scripts, {{ .Values.volume | default "configMap: {name: scripts}" }}}]
"#;

const CONFIG_MAP: &str = r#"apiVersion: v1
kind: ConfigMap
metadata: {name: scripts}
data:
  run.sh: |
    {{- .Files.Get "files/run.sh" | nindent 4 }}
"#;

fn audit(script: &str, args: &[&str]) -> (i32, Value) {
    let secret = CONFIG_MAP.replace("ConfigMap", "Secret").replace("\ndata:", "\nstringData:");
    let chart = chart(&[
        ("values.yaml", "purge: false\n"),
        ("templates/job.yaml", JOB),
        (
            "templates/scripts.yaml",
            if args.iter().any(|arg| arg.contains("secretName")) { &secret } else { CONFIG_MAP },
        ),
        ("files/run.sh", script),
    ]);
    audit_json(chart.path(), &[&["-n", "apps", "--matrix", "none"], args].concat())
}

#[test]
fn a_value_decides_whether_a_command_counts() {
    let script = "#!/bin/sh\nif [ \"$PURGE\" = true ]; then\n  kubectl delete jobs --all\nfi\n";
    let (status, report) = audit(script, &[]);
    assert_eq!((status, &report["accounts"][0]["needs"]), (0, &json!("complete")), "{report:#}");

    for script in [script.to_owned(), script.replace('\n', "\r\n")] {
        let (status, report) = audit(&script, &["--set", "purge=true"]);
        let [finding] = findings(&report, "missing-permission")[..] else { panic!("{report:#}") };
        let verbs: Vec<_> = finding["permissions"].as_array().unwrap().iter().map(|p| p["verb"].clone()).collect();
        assert_eq!((status, verbs), (1, vec![json!("delete"), json!("list")]));
        assert!(finding["location"]["file"].as_str().unwrap().ends_with("files/run.sh"), "{finding:#}");
        assert_eq!(finding["location"]["line"], 3);
    }
}

#[test]
fn an_unknown_namespace_is_a_gap_and_no_alarm() {
    let (status, report) = audit("kubectl version\nkubectl get pods -n \"$(cat /config/target)\"\n", &[]);
    assert_eq!(status, 0, "{report:#}");
    assert_ne!(report["accounts"][0]["needs"], "complete");
    assert!(report.to_string().contains("the namespace of `kubectl get` is only known at run time"), "{report:#}");
}

#[test]
fn a_script_in_a_secret_is_audited_but_not_quoted() {
    let script = "hunter2 --login\nkubectl get secret hunter2\nkubectl hunter2\n";
    let (status, report) = audit(script, &["--set-string", "volume=secret: {secretName: scripts}"]);
    assert_eq!((status, findings(&report, "missing-permission").len()), (1, 1), "{report:#}");
    assert!(!report.to_string().contains("hunter2"), "{report:#}");
}

#[test]
fn no_value_on_a_command_line_reaches_the_report() {
    let script = r#"PASSWORD=hunter2
kubectl create secret generic db --from-literal=password=$PASSWORD --from-literal root=hunter2
kubectl patch secret db -p '{"stringData": {"password": "hunter2"}}'
kubectl set env deploy/db PASSWORD=hunter2
kubectl exec db -- login hunter2
kubectl --token hunter2 get pods
echo '{"apiVersion": "v1", "kind": "Secret", "metadata": {"name": "a"}, "stringData": {"a": "hunter2"}}' | kubectl apply -f -
curl -u admin:hunter2 "https://admin:hunter2@kubernetes.default.svc/api/v1/pods?key=hunter2"
helm upgrade other chart --set password=hunter2
TOKEN=hunter2 migrate -phunter2
echo "unterminated hunter2
"#;
    let (_, report) = audit(script, &[]);
    assert!(report.to_string().contains("pods/exec"), "{report:#}");
    assert!(!report.to_string().contains("hunter2"), "{report:#}");
}

#[test]
fn the_config_can_say_that_an_understood_account_needs_more() {
    let folder = chart(&[("config.yaml", "version: 1\naccounts: {cleanup: {complete: false}}")]);
    let config = folder.path().join("config.yaml");
    let needs = |args: &[&str]| audit("kubectl get pods\n", args).1["accounts"][0]["needs"].clone();
    assert_eq!(needs(&[]), "complete");
    assert_eq!(needs(&["--config", &config.to_string_lossy()]), "partial");
}

/// A chart with two CRDs, and a hook in an unknown image whose role names only one of them.
fn audit_crd_hook(args: &str) -> Value {
    let crd = |plural: &str| {
        format!(
            "apiVersion: apiextensions.k8s.io/v1\nkind: CustomResourceDefinition\nmetadata: {{name: {plural}.acme.io}}"
        )
    };
    let hook = format!(
        "apiVersion: v1\nkind: ServiceAccount\nmetadata: {{name: crds}}\n---\n\
         apiVersion: batch/v1\nkind: Job\nmetadata: {{name: crds}}\nspec: {{template: {{spec: \
         {{serviceAccountName: crds, containers: [{{name: main, image: acme/driver-crds, args: {args}}}]}}}}}}\n"
    );
    let rule = "get,patch customresourcedefinitions.apiextensions.k8s.io plants.acme.io";
    let role = support::rbac::grant("apps/crds", None, &[rule]);
    let chart = chart(&[
        ("crds/plants.yaml", &crd("plants")),
        ("crds/hoses.yaml", &crd("hoses")),
        ("templates/hook.yaml", &hook),
        ("templates/role.yaml", &role),
    ]);
    audit_json(chart.path(), &["-n", "apps", "--matrix", "none"]).1
}

#[test]
fn an_unknown_image_with_the_arguments_of_kubectl_applies_the_charts_crds() {
    for args in
        ["[apply, -f, crds/]", "[apply, --server-side, --filename=/crds.yaml]", "[label, crd, hoses.acme.io, a=b]"]
    {
        let report = audit_crd_hook(args);
        let lacked = findings(&report, "missing-permission")[0]["permissions"].as_array().expect("a list");
        assert!(lacked.iter().all(|permission| permission["name"] == "hoses.acme.io"), "{args}: {lacked:?}");
        assert_eq!(report["accounts"][0]["needs"], "partial");
    }
}

#[test]
fn an_unknown_image_with_other_arguments_stays_unknown() {
    for args in
        ["[apply, -f, config.yaml]", "[apply, --plan, -f, crds/]", "[delete, snapshots]", "[run, nodes]", "[create]"]
    {
        assert_eq!(audit_crd_hook(args)["accounts"][0]["needs"], "unknown", "{args}");
    }
}
