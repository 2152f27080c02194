//! RBAC that a chart keeps in its defaults and files, or takes from its user.

use crate::aim::{NODES, VALUES, bound};
use crate::support::findings;
use crate::{RBAC, access, diff_of, text};

const EVENTS: &str = "{apiGroups: [''], resources: [events], verbs: [get]}";
const SECRETS: &str = "{apiGroups: [''], resources: [secrets], verbs: [get]}";

#[test]
fn an_entry_of_a_table_of_rules_is_reached_through_the_list_that_picks_it() {
    let rbac = bound("{{- range .Values.picks }}\n{{ toYaml (index $.Values.table .) }}\n{{- end }}");
    let values = |rule: &str| format!("{{picks: [a], table: {{a: [{EVENTS}], b: [{rule}]}}}}");
    let (_, report) = diff_of(&[(VALUES, &values(EVENTS)), (RBAC, &rbac)], &[(VALUES, &values(SECRETS))]);
    assert!(access(&report).contains(&"default/app +get secrets".to_owned()), "{report:#}");
}

#[test]
fn a_changed_rule_in_a_default_or_a_file_that_no_variant_renders_fails() {
    const FILE: &str = "app/files/b.yaml";
    let items = |rule: &str| format!("items: [{{in_use: true, rule: {EVENTS}}}, {{in_use: false, rule: {rule}}}]");
    let in_text =
        |rule: &str| format!("rules: |\n  {NODES}\n  {{{{- if .Values.more }}}}\n  - {rule}\n  {{{{- end }}}}");
    let in_file = |rule: &str| format!("- {rule}");
    type Edit<'a> = &'a dyn Fn(&str) -> String;
    let cases: [(&str, &str, Edit); 3] = [
        ("{{- range .Values.items }}{{ if .in_use }}\n- {{ toJson .rule }}{{ end }}{{ end }}", VALUES, &items),
        ("{{ tpl .Values.rules . }}", VALUES, &in_text),
        (r#"{{ .Files.Get (printf "files/%s.yaml" .Values.mode) }}"#, FILE, &in_file),
    ];
    for (rules, file, holding) in cases {
        let before =
            [(VALUES, "mode: a"), ("app/files/a.yaml", NODES), (RBAC, &bound(rules)), (file, &holding(EVENTS))];
        let (status, report) = diff_of(&before, &[(file, &holding(SECRETS))]);
        let found = findings(&report, "unverified-change");
        assert_eq!(
            (status, found.iter().map(|it| text(&it["location"]["file"])).collect()),
            (1, vec![file]),
            "{rules}"
        );
    }
}

#[test]
fn a_changed_rule_in_a_default_that_renders_is_only_a_gain() {
    let values = |rules: &str| format!("rules: |\n  {NODES}\n  {rules}");
    let named = "- {apiGroups: [''], resources: [events], verbs: [get], resourceNames: [{{ .Release.Name }}]}";
    let before = [(VALUES, &*values("")), (RBAC, &bound("{{ tpl .Values.rules . }}"))];
    let (status, report) = diff_of(&before, &[(VALUES, &values(named))]);
    assert_eq!((status, access(&report)), (0, vec!["default/app +get events".to_owned()]), "{report:#}");
}

#[test]
fn a_new_way_to_pass_objects_of_ones_own_does_not_fail() {
    let extra = "{{- range .Values.extraObjects }}\n---\n{{- if typeIs \"string\" . }}\n{{ tpl . $ }}\n{{- else }}\n\
        {{ tpl (toYaml .) $ }}\n{{- end }}\n{{- end }}";
    let (status, report) = diff_of(&[], &[(VALUES, "extraObjects: []"), ("app/templates/extra.yaml", extra)]);
    assert_eq!((status, access(&report).len()), (0, 0), "{report:#}");
}
