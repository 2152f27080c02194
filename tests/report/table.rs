//! The terminal table.

use itertools::Itertools;

use crate::support::rbac::{grant, pod};
use crate::{chart_of, run};

const APP: &str = "apps/app";

fn table(manifests: &str, more: &[&str]) -> String {
    run(chart_of(manifests).path(), &[&["audit", ".", "-n", "apps"], more].concat()).1
}

fn rows(table: &str) -> Vec<String> {
    let is_row = |line: &&str| {
        ["critical ", "high ", "medium "].iter().any(|it| line.get(3..).is_some_and(|rest| rest.starts_with(it)))
    };
    table.lines().filter(is_row).map(|line| line.split_whitespace().join(" ")).collect()
}

#[test]
fn what_breaks_comes_first_and_alone_has_details() {
    let manifests = pod(APP, "kubectl get pods") + &grant(APP, None, &["list secrets"]);
    let printed = table(&manifests, &[]);
    let rows = rows(&printed);
    assert!(rows[0].starts_with("1 high cannot list pods in apps templates/all.yaml:"), "{printed}");
    assert!(rows[1].starts_with("critical list secrets cluster-wide templates/all.yaml:"), "{printed}");
    assert_eq!(printed.matches("Fix: ").count(), 1, "{printed}");
    assert_eq!(table(&manifests, &["--verbose"]).matches("Fix: ").count(), 3);
}

#[test]
fn a_path_heads_its_account_and_is_no_second_row() {
    let printed = table(&(pod(APP, "") + &grant(APP, None, &["create pods"])), &[]);
    assert!(printed.contains("apps/app can become cluster-admin\n"), "{printed}");
    assert_eq!(rows(&printed).len(), 1, "{printed}");
}

#[test]
fn a_failing_path_lends_its_severity_to_a_milder_first_step() {
    let admin = pod("apps/admin", "") + &grant("apps/admin", None, &["* *.*"]);
    let printed = table(&(pod(APP, "") + &grant(APP, Some("apps"), &["create pods"]) + &admin), &[]);
    assert!(rows(&printed).iter().any(|row| row.starts_with("high create pods in apps")), "{printed}");
}

#[test]
fn one_cause_across_many_workloads_is_one_row() {
    let deployment = |name| {
        format!(
            "---\napiVersion: apps/v1\nkind: Deployment\nmetadata: {{name: {name}}}\nspec:\n  template:\n    spec:\n      \
             containers: [{{name: c, image: acme/app, securityContext: {{runAsUser: 0}}}}]\n"
        )
    };
    let printed = table(&["a", "b", "c"].map(deployment).concat(), &["--platform", "openshift"]);
    assert_eq!(rows(&printed).len(), 1, "{printed}");
    assert!(printed.split_whitespace().join(" ").contains("2 more workloads"), "{printed}");
}

#[test]
fn no_line_is_wider_than_the_terminal() {
    let value = "aVeryLongValueName".repeat(5);
    let rbac = format!("{{{{ if .Values.{value} }}}}\n{}{{{{ end }}}}\n", grant(APP, None, &["list secrets"]));
    let chart = crate::support::chart(&[
        (&format!("templates/{}/rbac.yaml", "folder".repeat(9)), &(pod(APP, "") + &rbac)),
        ("values.yaml", &format!("{value}: false")),
    ]);
    let (status, printed, _) = run(chart.path(), &["audit", ".", "-n", "apps"]);
    assert_eq!((status, printed.lines().map(|line| line.chars().count()).max() <= Some(80)), (1, true), "{printed}");
}
