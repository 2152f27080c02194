//! Each change of severity is recorded, and a value's name can only lower a 403.

use crate::support::findings;
use crate::support::rbac::{grant, pod};
use crate::{APP, adjustments, audit, items, under};

#[test]
fn a_needed_grant_records_why_it_is_lowered() {
    let (_, report) = audit(&(pod(APP, "kubectl get secrets -A") + &grant(APP, None, &["list secrets"])), "");
    assert_eq!(adjustments(findings(&report, "secret-read")[0]), ["needed: critical to medium"]);
}

#[test]
fn a_value_named_for_rbac_hides_no_excess() {
    let rbac = under("not .Values.createClusterRoles", &grant(APP, None, &["* *.*"]));
    let (status, report) = audit(&(pod(APP, "") + &rbac), "createClusterRoles: true");
    assert_eq!((status, adjustments(findings(&report, "cluster-admin")[0])), (1, vec![]));
}

#[test]
fn defaults_that_leave_all_rbac_to_the_user_pass_and_say_what_to_supply() {
    let manifests = pod(APP, "kubectl get pods") + &under(".Values.rbac.create", &grant(APP, None, &["list pods"]));
    let (status, report) = audit(&manifests, "rbac: {create: false}");
    assert_eq!(
        (status, adjustments(findings(&report, "missing-permission")[0])),
        (0, vec!["user-managed: high to info".into()])
    );
    let note = "The value rbac.create leaves it to you to let default/app list pods in default.";
    assert!(items(&report["notes"]).contains(&note.into()), "{report}");
}

#[test]
fn defaults_that_leave_out_only_a_part_are_not_excused() {
    let some =
        grant(APP, None, &["list pods"]) + &under(".Values.rbac.createNodeRole", &grant(APP, None, &["list nodes"]));
    let (status, report) = audit(&(pod(APP, "kubectl get pods,nodes") + &some), "rbac: {createNodeRole: false}");
    assert_eq!((status, adjustments(findings(&report, "missing-permission")[0])), (1, vec![]));
}

#[test]
fn a_value_is_judged_by_what_it_removes() {
    let (account, workload) =
        pod(APP, "").rsplit_once("---\n").map(|(a, b)| (a.to_owned(), format!("---\n{b}"))).expect("two objects");
    let status = |key: &str| {
        audit(&(under(&format!(".Values.{key}.create"), &account) + &workload), &format!("{key}: {{create: true}}")).0
    };
    assert_eq!(status("serviceAccountKeeper"), 0);
    let feature = under(".Values.metrics.enabled", &account) + &workload;
    assert_eq!(audit(&feature, "metrics: {enabled: true}").0, 1);
}

#[test]
fn a_fault_that_costs_only_a_pod_security_policy_passes() {
    let status = |rule| audit(&(pod(APP, "") + &grant("default/ap", Some("default"), &[rule])), "").0;
    assert_eq!([status("use podsecuritypolicies.policy"), status("get configmaps")], [0, 1]);
}

#[test]
fn a_subject_without_a_name_explains_the_missing_permission() {
    let nameless = grant(APP, None, &["list pods"]).replace("name: app\n", "name: null\n");
    let (_, report) = audit(&(pod(APP, "kubectl get pods") + &nameless), "");
    assert_eq!(adjustments(findings(&report, "missing-permission")[0]), ["fault-comes-first: high to info"]);
}
