//! A diff renders what the change touches, or says that it could not.

use serde_json::Value;

use crate::support::{findings, helm_rbac};
use crate::{RBAC, access, diff, diff_of, items, repository, text};

pub const VALUES: &str = "app/values.yaml";
pub const NODES: &str = "- {apiGroups: [''], resources: [nodes], verbs: [get]}";
/// No value that exploration makes up has this checksum.
const UNREACHABLE: &str = r#"eq (sha256sum .Values.code | trunc 8) "2c26b46b""#;

/// A ClusterRole that may get pods, and then has these lines.
fn role(rules: &str) -> String {
    format!(
        "apiVersion: rbac.authorization.k8s.io/v1\nkind: ClusterRole\nmetadata:\n  name: app\nrules:\n\
         - {{apiGroups: [''], resources: [pods], verbs: [get]}}\n{rules}\n"
    )
}

pub fn bound(rules: &str) -> String {
    role(rules)
        + "---\napiVersion: rbac.authorization.k8s.io/v1\nkind: ClusterRoleBinding\nmetadata: {name: app}\n\
           roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: app}\n\
           subjects: [{kind: ServiceAccount, name: app, namespace: default}]\n"
}

fn nodes_if(condition: &str) -> String {
    bound(&format!("{{{{- if {condition} }}}}\n{NODES}\n{{{{- end }}}}"))
}

fn when(report: &Value) -> Vec<&str> {
    items(&report["changes"]["accounts"]).iter().map(|row| text(&row["when"])).collect()
}

#[test]
fn a_new_rule_is_shown_with_the_values_that_reach_it_and_no_others() {
    let cases = [
        ("and .Values.a .Values.b (not .Values.c)", "a=true, b=true, c=false"),
        (".Release.IsUpgrade", "upgrade"),
        (r#"lookup "v1" "Namespace" "" "legacy""#, "lookups-found"),
        (r#"semverCompare "<1.14-0" .Capabilities.KubeVersion.Version"#, "Kubernetes 1.13.0"),
        (r#".Capabilities.APIVersions.Has "policy/v1beta1""#, "policy/v1beta1"),
        ("gt (len .Values.teams) 1", r#"teams=["example1","example2"]"#),
        (r#"hasPrefix "eu-" .Values.code"#, "code=eu-example"),
    ];
    for (condition, expected) in cases {
        let before = [(VALUES, "{a: false, b: false, c: true, teams: [], code: x}"), (RBAC, &bound(""))];
        let (_, report) = diff_of(&before, &[(RBAC, &nodes_if(condition))]);
        assert_eq!(access(&report), ["default/app +get nodes"], "{condition}");
        assert_eq!((when(&report), findings(&report, "unverified-change").len()), (vec![expected], 0));
    }
}

#[test]
fn a_value_gets_the_form_that_the_schema_or_a_template_demands() {
    const SCHEMA: &str = "app/values.schema.json";
    let check = r#"{{ if and .Values.a (not (regexMatch "^[0-9]+m$" .Values.a)) }}{{ fail "no" }}{{ end }}"#;
    let cases = [
        ("a: ''", (SCHEMA, r#"{"properties": {"a": {"type": "string", "pattern": "^([0-9]+s)?$"}}}"#), "a=1s"),
        ("a: ~", (SCHEMA, r#"{"properties": {"a": {"type": ["integer", "null"], "minimum": 1024}}}"#), "a=1024"),
        ("a: ''", ("app/templates/check.yaml", check), "a=1m"),
    ];
    for (values, demand, expected) in cases {
        let (_, report) = diff_of(&[(VALUES, values), demand, (RBAC, &bound(""))], &[(RBAC, &nodes_if(".Values.a"))]);
        assert_eq!(when(&report), [expected], "{demand:?}");
    }
}

#[test]
fn a_changed_condition_has_its_values_varied_together() {
    let values = "{scoped: false, provider: {enabled: false, watch: ''}, other: false}";
    let with = |condition: &str| {
        let gate = "{{- if and .Values.scoped .Values.provider.enabled }}";
        bound(&format!(
            "{{{{- $wide := {condition} }}}}\n{gate}\n{{{{- if $wide }}}}\n{NODES}\n{{{{- end }}}}\n{{{{- end }}}}"
        ))
    };
    let (_, report) =
        diff_of(&[(VALUES, values), (RBAC, &with("true"))], &[(RBAC, &with("not .Values.provider.watch"))]);
    assert_eq!(access(&report), ["default/app -get nodes"]);
    assert_eq!(when(&report), ["provider.enabled=true, provider.watch=example, scoped=true"]);
}

#[test]
fn a_changed_helper_or_default_is_rendered_under_its_gates() {
    const HELPERS: &str = "app/templates/_h.tpl";
    let rule = "- {apiGroups: [''], resources: [{{ include \"kind\" . }}], verbs: [{{ .Values.verb }}]}";
    let rbac = bound(&format!("{{{{- if and .Values.a .Values.b .Values.c }}}}\n{rule}\n{{{{- end }}}}"));
    let helper = |kind: &str| format!("{{{{- define \"kind\" }}}}{kind}{{{{ end }}}}");
    let values = |verb: &str| format!("{{a: false, b: false, c: false, verb: {verb}}}");
    let before = [(VALUES, &*values("get")), (HELPERS, &helper("nodes")), (RBAC, &rbac)];
    for (edit, gain) in [((HELPERS, &*helper("events")), "+get events"), ((VALUES, &values("list")), "+list nodes")] {
        let (_, report) = diff_of(&before, &[edit]);
        assert_eq!(access(&report), [format!("default/app {gain}"), "default/app -get nodes".to_owned()]);
        assert_eq!(when(&report), ["a=true, b=true, c=true"]);
    }
}

#[test]
fn a_line_that_cannot_be_reached_fails_until_a_variant_renders_it() {
    let repository = repository(&[(VALUES, "code: x"), (RBAC, &bound(""))]);
    repository.write(&[(RBAC, &nodes_if(UNREACHABLE))]);
    let (status, report) = diff(&repository, &["app"]);
    let found = findings(&report, "unverified-change");
    assert_eq!((status, found.len()), (1, 1), "{report:#}");
    assert_eq!((text(&found[0]["location"]["file"]), found[0]["location"]["line"].as_u64()), (RBAC, Some(7)));
    let mut as_markdown = helm_rbac();
    as_markdown.current_dir(repository.path()).args(["diff", "app", "--base", "main", "--format", "markdown"]);
    let comment = String::from_utf8(as_markdown.output().expect("helm-rbac starts").stdout).expect("text");
    assert!(comment.contains("ci/NAME-values.yaml") && !comment.contains("No permission changes"), "{comment}");

    repository.write(&[("app/ci/code-values.yaml", "code: foo")]);
    let (status, report) = diff(&repository, &["app"]);
    assert_eq!((status, access(&report)), (0, vec!["default/app +get nodes".to_owned()]), "{report:#}");
}

#[test]
fn a_removed_line_that_cannot_be_reached_fails_too() {
    let (status, report) = diff_of(&[(VALUES, "code: x"), (RBAC, &nodes_if(UNREACHABLE))], &[(RBAC, &bound(""))]);
    assert_eq!((status, text(&findings(&report, "unverified-change")[0]["location"]["file"])), (1, RBAC));
}

#[test]
fn a_change_that_is_out_of_the_declared_matrix_or_excluded_from_exploration_fails() {
    let repository = repository(&[(VALUES, "a: false"), (RBAC, &bound(""))]);
    repository.write(&[(RBAC, &nodes_if(".Values.a"))]);
    let unverified = |args: &[&str]| findings(&diff(&repository, args).1, "unverified-change").len();
    assert_eq!([unverified(&["app"]), unverified(&["app", "--matrix", "declared"])], [0, 1]);
    repository.write(&[("app/.helm-rbac.yaml", "version: 1\nexplore: {exclude: [a]}")]);
    assert_eq!(unverified(&["app"]), 1);
}

#[test]
fn comments_labels_and_lines_that_did_not_change_need_no_render() {
    let before = nodes_if(UNREACHABLE);
    let labelled = format!("  name: app\n  {{{{- if {UNREACHABLE} }}}}\n  labels:\n    a: b\n  {{{{- end }}}}\n");
    let after = before.replacen("  name: app\n", &labelled, 1).replace(NODES, &format!("# For topology.\n{NODES}"));
    let (status, report) = diff_of(&[(VALUES, "code: x"), (RBAC, &before)], &[(RBAC, &after)]);
    assert_eq!((status, access(&report).len()), (0, 0), "{report:#}");
}

#[test]
fn a_helper_that_tests_for_nil_does_not_hide_what_rendered() {
    let helper =
        r#"{{ define "count" }}{{ if not (kindIs "invalid" .) }}{{ fail "no count, please" }}{{ end }}{{ end }}"#;
    let with = |rules: &str| bound(&format!("{{{{- include \"count\" .Values.count }}}}\n{rules}"));
    let before = [(VALUES, "count: ~"), ("app/templates/_h.tpl", helper), (RBAC, &with(""))];
    let (status, report) =
        diff_of(&before, &[(RBAC, &with(&format!("{{{{- if sha1sum \"\" }}}}\n{NODES}\n{{{{- end }}}}")))]);
    assert_eq!((status, access(&report).len()), (0, 1), "{report:#}");
}

#[test]
fn a_role_that_nobody_is_bound_to_gains_and_loses_under_its_name() {
    let (_, report) = diff_of(&[(RBAC, &role(NODES))], &[(RBAC, &role(&NODES.replace("nodes", "events")))]);
    assert_eq!(access(&report), ["unbound ClusterRole app +get events", "unbound ClusterRole app -get nodes"]);
}

#[test]
fn a_gain_is_not_told_again_for_the_role_when_its_binding_is_off() {
    let optional = |rules: &str| bound(rules).replace("---", "{{- if .Values.bind }}\n---") + "{{- end }}";
    let (_, report) = diff_of(&[(VALUES, "bind: true"), (RBAC, &optional(""))], &[(RBAC, &optional(NODES))]);
    assert_eq!(access(&report), ["default/app +get nodes"]);
}

#[test]
fn a_feature_that_a_strict_schema_drops_is_a_loss() {
    const SCHEMA: &str = "app/values.schema.json";
    let schema = |properties: &str| format!(r#"{{"additionalProperties": false, "properties": {{{properties}}}}}"#);
    let before = [(VALUES, "a: false"), (SCHEMA, &schema(r#""a": {}"#)), (RBAC, &nodes_if(".Values.a"))];
    let (_, report) = diff_of(&before, &[(VALUES, "{}"), (SCHEMA, &schema("")), (RBAC, &bound(""))]);
    assert_eq!((access(&report), when(&report)), (vec!["default/app -get nodes".to_owned()], vec!["a=true"]));
}

#[test]
fn values_that_only_the_base_refuses_together_do_not_make_an_old_grant_new() {
    const CHECK: &str = "app/templates/check.yaml";
    let rbac = nodes_if("and .Values.a .Values.b").replace("nodes", "secrets");
    let refusal = r#"{{ if and .Values.a .Values.c }}{{ fail "no" }}{{ end }}"#;
    let account = "{{ if and .Values.a .Values.b .Values.c }}\napiVersion: v1\nkind: ServiceAccount\n\
        metadata: {name: c}\n{{ end }}";
    let before = [(VALUES, "{a: false, b: false, c: false}"), (RBAC, &rbac), (CHECK, refusal)];
    // The base shows the grant only through this file, which is no part of the explored variant.
    let before = [&before[..], &[("app/ci/on-values.yaml", "{a: true, b: true}")]].concat();
    let repository = repository(&before);
    repository.write(&[(CHECK, account)]);
    let (status, report) = diff(&repository, &["app", "--max-renders", "1"]);
    assert!(report["variants"].to_string().contains("a=true,b=true,c=true"), "{report:#}");
    assert_eq!((status, access(&report).len()), (0, 0), "{report:#}");
}
