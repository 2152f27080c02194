//! What the source says of the grants that the chart makes.

use serde_json::Value;

use crate::support::{findings, helm_rbac};
use crate::{manifests, operator, program, rated, rule, run, text};

const CREATE_PODS: &str = "clients.CoreV1().Pods(ns).Create(ctx, it, opts)";

fn audit(body: &str, rules: &str) -> Value {
    run(&operator(&program("", body), &manifests("", rules), ""), "audit chart").1
}

/// The severity and message of the one finding of a rule.
fn only(report: &Value, rule: &str) -> (String, String) {
    let [finding] = findings(report, rule)[..] else { panic!("not one {rule}: {report:#}") };
    (text(&finding["severity"]).to_owned(), text(&finding["message"]).to_owned())
}

#[test]
fn a_risky_grant_with_a_call_behind_it_is_lowered() {
    let rules = rule("create", "pods");
    let (called, idle) = (audit(CREATE_PODS, &rules), audit("", &rules));
    assert_eq!(findings(&called, "risky-grant")[0]["adjustments"][0]["reason"], "needed");
    assert!(only(&called, "risky-grant").1.contains("main.go:"));
    assert_eq!(findings(&idle, "risky-grant")[0]["adjustments"], serde_json::json!([]));
    assert!(only(&idle, "risky-grant").1.contains("No call was found"));
}

#[test]
fn a_call_does_not_prove_the_reach_of_a_wildcard_or_of_reading_all_secrets() {
    let cases = [
        (CREATE_PODS, rule("'*'", "pods"), "wildcard-grant"),
        ("clients.CoreV1().Secrets(ns).List(ctx, opts)", rule("list", "secrets"), "secret-read"),
    ];
    for (body, rules, id) in cases {
        let (called, idle) = (only(&audit(body, &rules), id), only(&audit("", &rules), id));
        assert_eq!(called.0, idle.0, "{id}");
        assert!(called.1.contains("main.go:"), "{}", called.1);
    }
}

#[test]
fn a_marker_excuses_no_grant() {
    let main = program("// +kubebuilder:rbac:groups=\"\",resources=pods,verbs=create\nfunc f() {}", "");
    let (_, report) = run(&operator(&main, &manifests("", &rule("create", "pods")), ""), "audit chart");
    assert_eq!(only(&report, "risky-grant").0, only(&audit("", &rule("create", "pods")), "risky-grant").0);
}

#[test]
fn a_resource_that_nothing_calls_is_unused_only_if_every_call_is_resolved() {
    let rules = rule("get, create", "pods, pods/status, services");
    assert_eq!(rated(&audit(CREATE_PODS, &rules), "unused-grant"), ["low: create services, get services"]);
    for unresolved in
        ["mgr.GetClient().Create(ctx, decode())", "clients.RbacV1().RoleBindings(ns).Create(ctx, it, opts)"]
    {
        assert!(
            rated(&audit(&format!("{CREATE_PODS}\n{unresolved}"), &rules), "unused-grant").is_empty(),
            "{unresolved}"
        );
    }
}

#[test]
fn needs_and_suggest_show_the_call_sites() {
    let marker = "// +kubebuilder:rbac:groups=\"\",resources=services,verbs=delete\nfunc f() {}";
    let main = program(marker, CREATE_PODS);
    let repository = operator(&main, &manifests("", ""), "");
    let printed = |arguments: &str| {
        let output = helm_rbac().current_dir(repository.path()).args(arguments.split(' ')).output().expect("it starts");
        String::from_utf8_lossy(&output.stdout).into_owned()
    };
    let site = format!("main.go:{}", main.lines().count() - 1);
    assert!(printed("needs chart").contains(&site));

    assert!(printed("audit chart").contains("default/widget runs ./"));
    let suggestion = printed("suggest chart --account default/widget");
    assert!(suggestion.contains(&site) && !suggestion.contains("services"), "{suggestion}");
}

#[test]
fn a_variant_that_turns_the_call_off_does_not_undo_the_explanation() {
    let main = program("", &format!("if *flag.Bool(\"pods\", true, \"\") {{ {CREATE_PODS} }}"));
    let template = manifests("--pods={{ .Values.pods }}", &rule("create", "pods"));
    let (_, report) = run(&operator(&main, &template, "pods: false"), "audit chart");
    assert_eq!(findings(&report, "risky-grant")[0]["adjustments"][0]["reason"], "needed");
}

#[test]
fn a_server_side_apply_explains_a_grant_of_create() {
    for (patch, is_explained) in [("client.Apply", true), ("client.Merge", false)] {
        let report = audit(&format!("mgr.GetClient().Patch(ctx, &corev1.Pod{{}}, {patch})"), &rule("create", "pods"));
        assert_eq!(only(&report, "risky-grant").1.contains("main.go:"), is_explained, "{patch}");
        assert_eq!(rated(&report, "missing-permission"), ["medium: patch pods"]);
    }
}
