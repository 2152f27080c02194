//! Simulated upgrades: the findings and their wording. tests/cluster/helm checks the verdicts against real Helm.

mod support;

use serde_json::Value;
use tempfile::TempDir;

use support::grants::if_extra;
use support::{audit_json, chart, findings, helm_rbac, json_report};

const RECORDS_AND_OWN_OBJECTS: &str = "
  - {apiGroups: [''], resources: [secrets], verbs: [get, list, create, update, delete]}
  - {apiGroups: [''], resources: [serviceaccounts, pods], verbs: [get, patch]}
  - {apiGroups: [rbac.authorization.k8s.io], resources: [roles, rolebindings], verbs: [get, patch]}";
const ESCALATE: &str = "{apiGroups: [rbac.authorization.k8s.io], resources: [roles], verbs: [escalate, bind]}";
const SERVICE: &str = "---\napiVersion: v1\nkind: Service\nmetadata: {name: web}\n";

fn on_services(verbs: &str) -> String {
    format!("{{apiGroups: [''], resources: [services], verbs: [{verbs}]}}")
}

/// An account that runs `helm upgrade FLAGS` on its own release, with further rules.
fn updater(flags: &str, rules: &[&str]) -> String {
    let rules: String = rules.iter().map(|rule| format!("\n  - {rule}")).collect();
    format!(
        "apiVersion: v1
kind: ServiceAccount
metadata: {{name: updater}}
---
apiVersion: v1
kind: Pod
metadata: {{name: updater}}
spec:
  serviceAccountName: updater
  containers: [{{name: helm, image: 'alpine/helm:3.19.0', command: [sh, -c, 'helm upgrade demo repo/chart {flags}']}}]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {{name: updater}}
rules:{RECORDS_AND_OWN_OBJECTS}{rules}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {{name: updater}}
roleRef: {{apiGroup: rbac.authorization.k8s.io, kind: Role, name: updater}}
subjects: [{{kind: ServiceAccount, name: updater}}]
"
    )
}

fn chart_of(templates: &str) -> TempDir {
    chart(&[("templates/all.yaml", templates), ("values.yaml", "extra: false")])
}

fn diff(old: &str, new: &str) -> (i32, Value) {
    let (old, new) = (chart_of(old), chart_of(new));
    let mut diff = helm_rbac();
    json_report(diff.arg("diff").arg(new.path()).arg("--base-chart").arg(old.path()).args([
        "--release",
        "demo",
        "-n",
        "apps",
    ]))
}

/// "SEVERITY: MESSAGE" of each finding of a rule, with a sentence to a line.
fn told(report: &Value, rule: &str) -> String {
    let line =
        |finding: &&Value| ["severity", "message"].map(|key| finding[key].as_str().unwrap_or_default()).join(": ");
    findings(report, rule).iter().map(line).collect::<Vec<_>>().join("\n").replace(". ", ".\n")
}

#[test]
fn an_account_cannot_widen_its_own_role_without_escalate() {
    let wider = on_services("get");
    let (status, report) = diff(&updater("--atomic", &[]), &updater("--atomic", &[&wider]));
    assert_eq!(status, 1);
    insta::assert_snapshot!(told(&report, "upgrade-blocked"), @r"
    high: apps/updater cannot apply this change: it would have to grant the right to get services in apps, which it does not hold.
    `helm upgrade` fails at Role apps/updater.
    The rollback succeeds.
    An admin must apply it once.
    ");

    let (_, report) = diff(&updater("", &[ESCALATE]), &updater("", &[ESCALATE, &wider]));
    assert_eq!(
        (&*told(&report, "upgrade-blocked"), &report["changes"]["upgrades"][0]["verdict"]),
        ("", &"works".into())
    );
}

#[test]
fn a_new_kind_is_read_before_its_rule_arrives() {
    let new = updater("", &[ESCALATE, &on_services("get, create, patch")]) + SERVICE;
    insta::assert_snapshot!(told(&diff(&updater("", &[ESCALATE]), &new).1, "upgrade-blocked"), @r"
    high: apps/updater cannot apply this change: the running revision does not let it get services named web in apps.
    `helm upgrade` fails at Service apps/web.
    Nothing is written by then, so no rollback is needed.
    No admin is needed if the grant arrives first.
    ");
    assert_eq!(told(&diff(&updater("", &[ESCALATE, &on_services("get")]), &new).1, "upgrade-blocked"), "");
}

#[test]
fn a_rule_that_goes_too_early_stops_the_rollback_too() {
    let old = updater("--atomic", &[&on_services("get, patch")]) + SERVICE;
    let (_, report) = diff(&old, &(updater("--atomic", &[]) + SERVICE));
    insta::assert_snapshot!(told(&report, "upgrade-blocked"), @r"
    high: apps/updater cannot apply this change: once Helm has changed Role apps/updater, it cannot get services named web in apps.
    `helm upgrade` fails at Service apps/web.
    The rollback fails too, as the account cannot get, patch services in apps.
    An admin could apply it once, but the next upgrade would fail too.
    ");
}

#[test]
fn helm_3_cannot_roll_back_an_upgrade_that_drops_an_object() {
    let rule = on_services("get, patch, delete");
    let (_, report) =
        diff(&(updater("--atomic", &[&rule]) + SERVICE), &updater("--atomic", &[&rule, &on_services("list")]));
    assert!(told(&report, "upgrade-blocked").contains("Helm 3 cannot take back Service apps/web"), "{report:#}");
}

#[test]
fn a_rule_that_goes_with_its_object_leaves_the_object() {
    let old = updater("", &[&on_services("get, patch, delete")]);
    let (status, report) = diff(&(old.clone() + SERVICE), &updater("", &[]));
    assert_eq!(status, 0);
    insta::assert_snapshot!(told(&report, "upgrade-orphans"), @r"
    medium: apps/updater cannot apply this change cleanly: Helm exits 0 and leaves behind Service apps/web.
    Once it has changed Role apps/updater, the account cannot get, delete services named web in apps.
    ");

    let kept = SERVICE.replace("name: web", "name: web, annotations: {helm.sh/resource-policy: keep}");
    assert_eq!(told(&diff(&(old + &kept), &updater("", &[])).1, "upgrade-orphans"), "");
}

#[test]
fn nobody_can_change_the_role_of_a_binding() {
    let old = updater("", &[ESCALATE]);
    let new = old.replace("kind: Role, name: updater", "kind: ClusterRole, name: view");
    assert!(told(&diff(&old, &new).1, "upgrade-blocked").contains("refuses even from an admin"));
}

#[test]
fn an_account_that_fails_on_both_sides_has_one_finding() {
    let broken = updater("", &[]) + SERVICE;
    let (status, report) = diff(&broken, &format!("# a comment\n{broken}"));
    assert_eq!((status, &*told(&report, "upgrade-blocked")), (0, ""));
    assert_eq!(findings(&report, "missing-permission")[0]["change"], "existing");
    assert_eq!(report["changes"]["upgrades"][0]["verdict"], "fails");
}

#[test]
fn a_change_of_values_is_tried_both_ways() {
    let chart = chart_of(&(updater("", &[&on_services("get, patch")]) + &if_extra(SERVICE)));
    let (status, report) = audit_json(chart.path(), &["--release", "demo", "-n", "apps"]);
    assert_eq!(status, 0);
    insta::assert_snapshot!(told(&report, "upgrade-blocked"), @r"
    medium: apps/updater cannot switch to `extra=true`: the running revision does not let it create services in apps.
    `helm upgrade` fails at Service apps/web.
    The command asks for no rollback, so the release stays half applied.
    An admin must apply it once.
    ");
    insta::assert_snapshot!(told(&report, "upgrade-orphans"), @r"
    medium: apps/updater cannot switch back from `extra=true` cleanly: Helm exits 0 and leaves behind Service apps/web.
    The account cannot delete services named web in apps.
    ");
}

#[test]
fn a_new_value_that_is_off_by_default_blocks_no_running_release() {
    let old = updater("", &[&on_services("get, patch")]);
    let (before, after) = (chart(&[("templates/all.yaml", &old)]), chart_of(&(old + &if_extra(SERVICE))));
    let mut diff = helm_rbac();
    let (status, report) = json_report(
        diff.arg("diff").arg(after.path()).arg("--base-chart").arg(before.path()).args(["--release", "demo"]),
    );
    assert_eq!(status, 0);
    assert!(told(&report, "upgrade-blocked").starts_with("medium: default/updater cannot switch to"));
}

#[test]
fn the_demo_can_switch_vendor_but_not_turn_the_gpu_on_or_off() {
    let args = ["--config", "matrices/edge-agent-repaired.yaml", "--matrix", "declared"];
    let (status, report) = audit_json("charts-under-test/edge-agent-repaired", &args);
    let counts = ["upgrade-blocked", "upgrade-orphans"].map(|rule| findings(&report, rule).len());
    assert_eq!((status, counts), (0, [1, 1]));
    assert!(told(&report, "upgrade-blocked").contains("from `gpu=off` to `gpu=nvidia`"));
    assert!(told(&report, "upgrade-orphans").contains("from `gpu=nvidia` to `gpu=off`"));
}

#[test]
fn helm_4_is_a_warning_only_for_an_account_that_waits() {
    let pinned_secret = "
---
{apiVersion: v1, kind: Secret, metadata: {name: pull, namespace: other}}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {name: pull, namespace: other}
rules: [{apiGroups: ['', rbac.authorization.k8s.io], resources: [secrets, roles, rolebindings], resourceNames: [pull], verbs: [get, patch]}]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: pull, namespace: other}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: pull}
subjects: [{kind: ServiceAccount, name: updater, namespace: default}]";
    let warnings = |flags| {
        let chart = chart_of(&(updater(flags, &[]) + pinned_secret));
        findings(&audit_json(chart.path(), &["--release", "demo"]).1, "helm4-wait")
            .into_iter()
            .cloned()
            .collect::<Vec<_>>()
    };
    let fix = warnings("--wait")[0]["fix"].to_string();
    assert!(fix.contains("--wait=legacy") && fix.contains("every Secret in other"), "{fix}");
    assert!(warnings("").is_empty());
}
