//! Nothing that the user passes is skipped in silence: it is read, named in a note, or an error.

#![expect(clippy::unwrap_used, reason = "a helper that fails should fail its test")]

mod support;

use serde_json::{Value, json};
use support::{findings, helm_rbac, json_report, write_files};
use tempfile::TempDir;

const CHART: &str = "apiVersion: v2\nname: app\nversion: 0.1.0\n";
const ROLE: &str = "{apiVersion: rbac.authorization.k8s.io/v1, kind: Role, metadata: {name: own}, rules: []}";
const ADMIN: &str = r#"{"apiVersion": "rbac.authorization.k8s.io/v1", "kind": "ClusterRoleBinding",
  "metadata": {"name": "admin"}, "roleRef": {"kind": "ClusterRole", "name": "cluster-admin"},
  "subjects": [{"kind": "ServiceAccount", "name": "app", "namespace": "default"}]}"#;
const HELM_RELEASE: &str = "{apiVersion: helm.toolkit.fluxcd.io/v2, kind: HelmRelease, metadata: {name: app}}";

fn account(name: &str) -> String {
    format!("apiVersion: v1\nkind: ServiceAccount\nmetadata:\n  name: {name}\n")
}

fn event(account: &str) -> String {
    let user = json!({"username": format!("system:serviceaccount:{account}")});
    json!({"kind": "Event", "verb": "get", "user": user, "requestURI": "/version"}).to_string()
}

/// The charts `charts/a` and `charts/b`, each with an account of its name, and further files.
fn repository(files: &[(&str, &str)]) -> TempDir {
    let folder = TempDir::new().unwrap();
    for name in ["a", "b"] {
        let files = [("Chart.yaml", CHART), ("templates/account.yaml", &account(name))];
        write_files(&folder.path().join("charts").join(name), &files);
    }
    write_files(folder.path(), &[("role.yaml", ROLE)]);
    write_files(folder.path(), files);
    folder
}

fn run(folder: &TempDir, command: &str) -> (i32, Value) {
    json_report(helm_rbac().current_dir(folder).args(command.split(' ')))
}

#[track_caller]
fn assert_error(folder: &TempDir, command: &str, words: &str) {
    let (status, report) = run(folder, command);
    assert!(status == 2 && report["errors"].to_string().contains(words), "{command} gave {status}: {report:#}");
}

#[test]
fn evidence_that_fits_no_account_is_an_error() {
    let config = "version: 1\naccounts:\n  gone: {complete: true}";
    let (ours, theirs) = (event("default:a"), event("prod:a"));
    let files = [("ours.log", &*ours), ("theirs.log", &theirs), ("charts/b/.helm-rbac.yaml", config)];
    let folder = repository(&files);
    assert_eq!(run(&folder, "audit charts/a --audit-log ours.log --app-role a=role.yaml").0, 0);
    assert_error(&folder, "audit charts/a --audit-log ours.log --audit-log theirs.log", "theirs.log names none");
    assert_error(&folder, "audit charts/a --log role.yaml", "role.yaml holds no request");
    assert_error(&folder, "audit charts/a --app-role typo=role.yaml --matrix none", "the account `typo`");
    assert_error(&folder, "audit charts", ".helm-rbac.yaml:3: no variant has the account `gone`");
    assert_error(&folder, "diff charts/b --base-chart charts/a", "the account `gone`");
    assert_error(&folder, "diff charts/a --base-chart charts/b --app-role b=role.yaml", "the account `b`");
    assert_eq!(run(&folder, "diff charts/a --base-chart charts/b --app-role a=role.yaml").0, 0);
}

#[test]
fn evidence_that_one_of_several_charts_uses_passes() {
    let folder = repository(&[("b.log", &event("default:b"))]);
    assert_eq!(run(&folder, "audit charts --audit-log b.log --app-role a=role.yaml").0, 0);
    assert_error(&folder, "audit charts --app-role c=role.yaml", "the account `c`");
}

#[test]
fn an_entry_for_an_account_that_other_values_produce_passes() {
    let optional = format!("{{{{ if .Values.extra }}}}\n{}{{{{ end }}}}", account("extra"));
    let folder = repository(&[
        ("charts/a/templates/extra.yaml", &optional),
        ("charts/a/values.yaml", "extra: false"),
        ("charts/a/.helm-rbac.yaml", "version: 1\naccounts: {extra: {complete: true}}"),
    ]);
    for flags in ["--matrix auto", "--matrix none", "--set extra=false"] {
        assert_eq!(run(&folder, &format!("audit charts/a {flags}")).0, 0, "{flags}");
    }
}

#[test]
fn what_a_folder_holds_is_read_or_named() {
    let folder = repository(&[
        ("service/.helm/Chart.yaml", CHART),
        ("service/.helm/templates/admin.yaml", ADMIN),
        (".cache/old/Chart.yaml", CHART),
        ("charts/a/examples/inner/Chart.yaml", CHART),
        ("charts/a/charts/sub/Chart.yaml", CHART),
        ("manifests/admin.json", ADMIN),
        (".github/workflows/ci.yaml", "on: push"),
    ]);
    let (status, report) = run(&folder, "audit .");
    assert_eq!((status, findings(&report, "cluster-admin").len()), (1, 1), "{report:#}");
    let notes = report["notes"].to_string();
    assert!(notes.contains("these charts: .cache/old and charts/a/examples/inner."), "{notes}");
    assert!(notes.contains("the manifests in: manifests and role.yaml."), "{notes}");
    assert_eq!(run(&folder, "audit charts/b").1["notes"], json!([]));
    assert!(run(&folder, "audit charts/a").1["notes"].to_string().contains("examples/inner"));
    assert!(run(&folder, "diff charts --base-chart charts").1.to_string().contains("examples/inner"));
}

#[test]
fn a_folder_of_manifests_reads_arrays_and_names_hidden_files() {
    let files = [("m/a.json", &*format!("[{ADMIN}]")), ("m/b.yaml", &account("app")), ("m/.c.yaml", ROLE)];
    let (status, report) = run(&repository(&files), "audit m");
    assert_eq!((status, findings(&report, "cluster-admin").len()), (1, 1), "{report:#}");
    assert!(report["notes"].to_string().contains("the manifests in: m/.c.yaml."), "{report:#}");
}

#[test]
fn manifests_that_only_point_at_a_chart_say_how_to_render_it() {
    let application = "{apiVersion: argoproj.io/v1alpha1, kind: Application, metadata: {name: app}}";
    let values = "{apiVersion: v1, kind: ConfigMap, metadata: {name: values}}";
    let folder =
        repository(&[("flux/release.yaml", HELM_RELEASE), ("flux/v.yaml", values), ("argo.yaml", application)]);
    assert_error(&folder, "audit flux", "spec.values");
    assert_error(&folder, "audit argo.yaml", "argocd app manifests");
    let (status, report) = run(&folder, "audit flux role.yaml");
    assert!(status == 0 && report["notes"].to_string().contains("HelmRelease at flux/release.yaml:1"), "{report:#}");
}
