//! `audit` from end to end: the bundled charts, each kind of input, the declared matrix, and the table.

mod support;

use std::fs;
use std::path::Path;

use serde_json::{Value, json};
use support::{audit_json, chart, findings, helm, helm_rbac, helm3, helm4, json_report, project_path, write_files};

const DEMO: [&str; 5] =
    ["charts-under-test/edge-agent", "--config", "matrices/edge-agent.yaml", "--matrix", "declared"];
const ADMIN: &str = "apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: boss}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: cluster-admin}
subjects: [{kind: ServiceAccount, name: default, namespace: apps}]
";

fn missing(helm: &Path, case: &Path, fixed: bool) -> Vec<Value> {
    let flags = format!("--release demo -n apps --matrix none --set fixed={fixed}");
    let (_, report) = json_report(helm_rbac().env("HELM_BIN", helm).arg("audit").arg(case).args(flags.split(' ')));
    let failing = findings(&report, "missing-permission").into_iter().filter(|finding| finding["severity"] != "low");
    failing.flat_map(|finding| finding["permissions"].as_array().cloned().unwrap_or_default()).collect()
}

#[test]
fn each_helm_case_is_caught_and_its_repair_is_clean_under_both_helms() {
    let cases: Vec<_> =
        fs::read_dir(project_path("charts-under-test/cases/helm")).expect("the cases").flatten().collect();
    assert_eq!(cases.len(), 7);
    for (case, helm) in cases.iter().flat_map(|case| [(case.path(), helm3()), (case.path(), helm4())]) {
        let expected: Value =
            serde_json::from_slice(&fs::read(case.join("expect.json")).expect("a file")).expect("JSON");
        let found = missing(&helm, &case, false);
        for wanted in expected["missing"].as_array().expect("a list") {
            let is_it =
                |p: &Value| ["verb", "apiGroup", "resource", "namespace"].iter().all(|key| p[key] == wanted[key]);
            assert!(found.iter().any(is_it), "{case:?} lacks {wanted}: {found:?}");
        }
        assert_eq!(missing(&helm, &case, true), [] as [Value; 0], "{case:?}");
    }
}

#[test]
fn the_demo_names_the_template_line_and_the_variants_in_short() {
    let (status, report) = audit_json(DEMO[0], &DEMO[1..]);
    let [finding] = findings(&report, "missing-permission")[..] else { panic!("{report:#}") };
    assert_eq!((status, &finding["when"]), (1, &json!("gpu≠off, upgrades=auto")));
    let template =
        fs::read_to_string(project_path(finding["location"]["file"].as_str().expect("a path"))).expect("a file");
    let line = finding["location"]["line"].as_u64().expect("a line") as usize;
    assert_eq!(template.lines().nth(line - 1), Some("kind: DaemonSet"));
}

#[test]
fn the_table_fits_80_columns_and_has_no_colour_in_a_pipe() {
    let output = helm_rbac().env_remove("NO_COLOR").arg("audit").args(DEMO).arg("--verbose").output().expect("it runs");
    let table = String::from_utf8(output.stdout).expect("text");
    assert!(table.contains("missing-permission") && !table.contains('\x1b') && output.stderr.is_empty(), "{table}");
    assert_eq!(table.lines().find(|line| line.chars().count() > 80), None);
}

#[test]
fn the_threshold_decides_the_exit_status() {
    for (threshold, status) in [("critical", 0), ("high", 1), ("never", 0)] {
        helm_rbac().arg("audit").args(DEMO).args(["--fail-on", threshold]).assert().code(status);
    }
}

#[test]
fn a_package_a_subchart_and_standard_input_give_the_same_finding() {
    let folder = chart(&[
        ("charts/sub/Chart.yaml", "apiVersion: v2\nname: sub\nversion: 1.0.0"),
        ("charts/sub/templates/b.yaml", ADMIN),
    ]);
    let out = tempfile::tempdir().expect("a folder");
    assert_cmd::Command::new(helm()).arg("package").arg(folder.path()).arg("-d").arg(out.path()).assert().success();
    let reports = [
        audit_json(folder.path(), &[]),
        audit_json(out.path().join("chart-0.1.0.tgz"), &[]),
        audit_json(out.path(), &[]),
        json_report(helm_rbac().args(["audit", "-"]).write_stdin(ADMIN)),
    ];
    for (status, report) in &reports {
        assert_eq!((*status, &findings(report, "cluster-admin")[0]["account"]), (1, &json!("apps/default")));
    }
    let file = reports[0].1["findings"][0]["location"]["file"].to_string();
    assert!(file.ends_with("charts/sub/templates/b.yaml\""), "{file}");
}

#[test]
fn objects_come_by_namespace_with_plurals_from_crds_or_marked_as_guessed() {
    let crd = "apiVersion: apiextensions.k8s.io/v1\nkind: CustomResourceDefinition\nmetadata: {name: mice.x.io}\n\
        spec: {group: x.io, scope: Cluster, names: {kind: Mouse, plural: mice}}";
    let objects = "apiVersion: x.io/v1\nkind: Mouse\nmetadata: {name: m, namespace: ignored}\n---\n\
        apiVersion: y.io/v1\nkind: Proxy\nmetadata: {name: p, annotations: {helm.sh/hook: pre-install}}";
    let folder = chart(&[("crds/mice.yaml", crd), ("templates/o.yaml", objects)]);
    let (_, listing) = json_report(helm_rbac().arg("objects").arg(folder.path()).args(["-n", "apps"]));
    let row = |o: &Value| json!([o["namespace"], o["resource"], o["guessed"], o["hooks"]]);
    let rows: Vec<_> = listing["objects"].as_array().expect("objects").iter().map(row).collect();
    let expected = json!([
        [null, "customresourcedefinitions", false, []],
        [null, "mice", false, []],
        ["apps", "proxies", true, ["pre-install"]]
    ]);
    assert_eq!(json!(rows), expected);
}

fn variant_names(config: &str) -> (Vec<String>, Value) {
    let folder = chart(&[("templates/b.yaml", ADMIN), (".helm-rbac.yaml", config)]);
    let (_, report) = audit_json(folder.path(), &["--matrix", "declared"]);
    let variants = report["variants"].as_array().expect("variants").iter();
    (variants.filter_map(|variant| Some(variant["name"].as_str()?.to_owned())).collect(), report["notes"].clone())
}

#[test]
fn a_declared_matrix_is_its_product_less_exclusions_plus_single_variants() {
    let config = "version: 1\nmatrix:\n  axes: {a: {x: , z: }, b: {p: , q: }}\n  exclude: [{b: q}]\n  \
        include: [{a: z, b: q}]\n  variants: {odd: {set: {k: 1}}}";
    assert_eq!(variant_names(config).0, ["a=x,b=p", "a=z,b=p", "a=z,b=q", "odd"]);
}

#[test]
fn a_large_matrix_is_covered_pairwise_and_says_so() {
    let axes: String = (0..10).map(|n| format!("    a{n}: {{lo: , hi: }}\n")).collect();
    let (names, notes) = variant_names(&format!("version: 1\nmatrix:\n  axes:\n{axes}"));
    assert!(names.len() < 16 && notes.to_string().contains("1024 rows"), "{names:?} {notes}");
    assert!(names.iter().any(|name| name.contains("a2=hi") && name.contains("a9=lo")));
}

#[test]
fn the_users_values_win_over_a_variants() {
    let template = format!(
        "{{{{ if .Values.admin }}}}\n{ADMIN}{{{{ end }}}}\n---\napiVersion: v1\nkind: ConfigMap\nmetadata: {{name: c}}"
    );
    let folder = chart(&[
        ("templates/b.yaml", &template),
        ("ci/admin-values.yaml", "admin: true"),
        ("own.yaml", "admin: false"),
    ]);
    assert_eq!(audit_json(folder.path(), &["--matrix", "declared"]).0, 1);
    assert_eq!(audit_json(folder.path(), &["-f", &folder.path().join("own.yaml").to_string_lossy()]).0, 0);
}

/// What an account that upgrades a chart with this template must be able to look up, and how sure that is.
fn lookups(helm: &Path, template: &str) -> (Vec<String>, Value) {
    let config = "version: 1\naccounts: {ci/deployer: {helm: [{command: upgrade, version: 3}]}}";
    let folder = chart(&[(".helm-rbac.yaml", config)]);
    write_files(
        folder.path(),
        &[("templates/t.yaml", &format!("{template}\napiVersion: v1\nkind: ConfigMap\nmetadata: {{name: c}}"))],
    );
    let (_, report) = json_report(helm_rbac().env("HELM_BIN", helm).arg("audit").arg(folder.path()));
    let permissions =
        findings(&report, "missing-permission").into_iter().flat_map(|f| f["permissions"].as_array()).flatten();
    let told = permissions.map(|p| format!("{} {}", p["verb"], p["resource"]).replace('"', ""));
    let mut looked_up: Vec<_> = told.filter(|words| words.ends_with("nodes") || words.ends_with("services")).collect();
    looked_up.sort();
    (looked_up, report["accounts"][0]["needs"].clone())
}

#[test]
fn finds_a_lookup_behind_another_even_in_a_helper_without_context() {
    let nested = r#"{{ if lookup "v1" "Service" "x" "y" }}{{ $_ := lookup "v1" "Node" "" "" }}{{ end }}"#;
    let in_helper = format!(r#"{{{{ define "h" }}}}{nested}{{{{ end }}}}{{{{ include "h" "text" }}}}"#);
    for (helm, template) in [(helm3(), nested), (helm4(), nested), (helm3(), &in_helper), (helm4(), &in_helper)] {
        assert_eq!(
            lookups(&helm, template),
            (vec!["get services".into(), "list nodes".into()], json!("complete")),
            "{template}"
        );
    }
}

#[test]
fn a_lookup_whose_name_comes_from_the_cluster_makes_the_account_partial() {
    let template =
        r#"{{ with lookup "v1" "Service" "x" "y" }}{{ $_ := lookup "v1" "Node" "" .metadata.uid }}{{ end }}"#;
    assert_eq!(lookups(&helm(), template), (vec!["get services".into()], json!("partial")));
}

#[test]
fn a_template_that_breaks_on_a_found_object_keeps_the_lookups_seen() {
    let template =
        r#"{{ with lookup "v1" "Service" "x" "y" }}{{ $_ := lookup "v1" "Node" "" "" }}{{ .spec.a.b }}{{ end }}"#;
    assert_eq!(lookups(&helm(), template).0, ["get services", "list nodes"]);
}
