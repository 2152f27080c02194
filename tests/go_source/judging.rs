//! How `audit` rates what the source needs and the chart does not grant.

use crate::support::findings;
use crate::{manifests, operator, program, rated, rule, run, text};

pub const DELETE_PODS: &str = "clients.CoreV1().Pods(ns).Delete(ctx, name, opts)";
pub const MISSING: &str = "missing-permission";

pub fn when(value: &str, rule: &str) -> String {
    format!("{{{{- if .Values.{value} }}}}\n{rule}{{{{- end }}}}")
}

fn missing(main: &str, template: &str, values: &str) -> Vec<String> {
    let (status, report) = run(&operator(main, template, values), "audit chart");
    assert_eq!(status, 0, "{report:#}");
    rated(&report, MISSING)
}

#[test]
fn a_call_that_no_variant_grants_is_a_warning_at_its_line() {
    let main = program("", DELETE_PODS);
    let (status, report) = run(&operator(&main, &manifests("", &rule("get", "pods")), ""), "audit chart");
    assert_eq!((status, rated(&report, MISSING)), (0, vec!["medium: delete pods".to_owned()]));
    let finding = findings(&report, MISSING)[0];
    assert_eq!(finding["location"], serde_json::json!({"file": "main.go", "line": main.lines().count() - 1}));
    assert_eq!(finding["adjustments"][0]["reason"], "read-from-source");
    assert!(missing(&main, &manifests("", &rule("delete", "pods")), "").is_empty());
}

#[test]
fn a_call_that_only_some_variants_grant_is_low() {
    let main = program("", &format!("{DELETE_PODS}\nclients.CoreV1().Pods(ns).Create(ctx, it, opts)"));
    let template = manifests("", &when("cleanup", &rule("delete", "pods")));
    for values in ["cleanup: true", "cleanup: false"] {
        assert_eq!(missing(&main, &template, values), ["low: delete pods", "medium: create pods"], "{values}");
    }
    let (_, report) = run(&operator(&main, &template, "cleanup: false"), "audit chart --matrix none");
    assert_eq!(rated(&report, MISSING), ["low: delete pods", "medium: create pods"], "the rule was never rendered");
}

#[test]
fn a_mode_that_grants_everything_excuses_nothing() {
    let template = manifests("", &when("admin", "- {apiGroups: ['*'], resources: ['*'], verbs: ['*']}\n"));
    let (_, report) = run(&operator(&program("", DELETE_PODS), &template, "admin: false"), "audit chart");
    assert_eq!(rated(&report, MISSING), ["medium: delete pods"]);
}

#[test]
fn a_flag_and_a_rule_that_go_together_are_no_finding() {
    let main = program("", &format!("if *flag.Bool(\"cleanup\", false, \"\") {{ {DELETE_PODS} }}"));
    let template = manifests("{{ if .Values.cleanup }}--cleanup{{ end }}", &when("cleanup", &rule("delete", "pods")));
    assert!(missing(&main, &template, "cleanup: false").is_empty());
    assert_eq!(missing(&main, &manifests("", ""), ""), ["medium: delete pods"]);
}

#[test]
fn a_marker_warns_only_of_a_resource_that_the_account_cannot_touch() {
    let main = program("// +kubebuilder:rbac:groups=\"\",resources=pods;services,verbs=get;delete\nfunc f() {}", "");
    let expected = ["low: delete pods", "medium: delete services, get services"];
    assert_eq!(missing(&main, &manifests("", &rule("get", "pods")), ""), expected);
}

#[test]
fn a_role_will_do_unless_the_call_spans_all_namespaces() {
    let template = manifests("", &rule("list", "pods"))
        .replace("ClusterRole", "Role")
        .replace("nonResourceURLs: [/version]", "apiGroups: [''], resources: [services]");
    let list = |namespace: &str| program("", &format!("clients.CoreV1().Pods({namespace}).List(ctx, opts)"));
    assert!(missing(&list("ns"), &template, "").is_empty());
    assert_eq!(missing(&list("metav1.NamespaceAll"), &template, ""), ["medium: list pods"]);
    let (cached, template) =
        (program("", "mgr.GetClient().List(ctx, &corev1.PodList{})"), template.replace("[list]", "[list, watch]"));
    assert_eq!(missing(&cached, &template, ""), ["medium: list pods, watch pods"]);
    assert!(missing(&cached.replace("ctrl.Options{}", "ctrl.Options{Cache: scoped(ns)}"), &template, "").is_empty());
}

#[test]
fn a_pod_without_a_token_is_only_a_warning() {
    let template = manifests("", &rule("delete", "pods"))
        .replace("      serviceAccountName", "      automountServiceAccountToken: false\n      serviceAccountName");
    let (status, report) = run(&operator(&program("", DELETE_PODS), &template, ""), "audit chart");
    assert_eq!((status, text(&findings(&report, "missing-token")[0]["severity"])), (0, "medium"));
}

#[test]
fn a_broken_binding_is_the_one_finding() {
    let template =
        manifests("", &rule("delete", "pods")).replace("ClusterRole, name: widget}", "ClusterRole, name: widgets}");
    let (status, report) = run(&operator(&program("", DELETE_PODS), &template, ""), "audit chart");
    assert_eq!((status, rated(&report, "dangling-binding").len(), rated(&report, MISSING).len()), (1, 1, 0));
}

#[test]
fn an_application_role_or_a_log_does_not_fail_a_restricted_mode() {
    let role = format!(
        "apiVersion: rbac.authorization.k8s.io/v1\nkind: ClusterRole\nmetadata: {{name: a}}\nrules:\n{}",
        rule("delete", "pods")
    );
    let log = r#"pods "a" is forbidden: User "system:serviceaccount:default:widget" cannot delete resource "pods" in API group "" in the namespace "default""#;
    for evidence in ["--app-role widget=role.yaml", "--log app.log"] {
        for (values, expected) in [("cleanup: true", "low: delete pods"), ("cleanup: false", "high: delete pods")] {
            let repository = operator("", &manifests("", &when("cleanup", &rule("delete", "pods"))), values);
            repository.write(&[("role.yaml", &role), ("app.log", log)]);
            let (_, report) = run(&repository, &format!("audit chart --no-source {evidence}"));
            assert_eq!(rated(&report, MISSING), [expected], "{evidence} with {values}");
            let fix = text(&findings(&report, MISSING)[0]["fix"]);
            assert_eq!(
                fix.contains("verbs:"),
                expected.starts_with("high"),
                "only a real fault is told to add the rule: {fix}"
            );
        }
    }
}

#[test]
fn all_that_a_mode_leaves_out_is_one_finding() {
    let main = program("", &format!("{DELETE_PODS}\nclients.CoreV1().Nodes().List(ctx, opts)"));
    let template = manifests("", &when("full", &(rule("delete", "pods") + &rule("list", "nodes"))));
    assert_eq!(missing(&main, &template, "full: true"), ["low: delete pods, list nodes"]);
}

#[test]
fn a_pod_keeps_its_other_variants_when_it_joins_another_account() {
    let template = manifests("", &when("full", &rule("delete", "pods"))).replace(
        "serviceAccountName: widget",
        "serviceAccountName: {{ if .Values.full }}widget{{ else }}cache{{ end }}",
    );
    let cache = crate::workload("cache", "image: redis:7");
    assert_eq!(missing(&program("", DELETE_PODS), &(template + &cache), "full: true"), ["low: delete pods"]);
}
