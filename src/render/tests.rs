//! What an overlay can ask of a render, with real Helm.

use std::time::Duration;

use itertools::Itertools;

use super::*;
use crate::manifest::Json;
use crate::scratch::Scratch;

fn renderer(files: &[(&str, &str)]) -> Renderer {
    let folder = Scratch::new().unwrap();
    for (path, text) in [("Chart.yaml", "apiVersion: v2\nname: chart\nversion: 0.1.0")].iter().chain(files) {
        folder.write(path, text.as_bytes()).unwrap();
    }
    let chart = Chart::load(folder.path(), "", &Default::default()).unwrap();
    Renderer::new(Helm::from_environment(Duration::from_secs(60)), chart, RenderOptions::demo()).unwrap()
}

/// What `expression` prints under each overlay.
fn printed<const N: usize>(expression: &str, overlays: [Overlay; N]) -> [String; N] {
    let renderer = renderer(&[("templates/a.yaml", &format!("printed: |-\n  {expression}"))]);
    overlays.map(|overlay| {
        let rendered = renderer.render(&overlay).unwrap().unwrap();
        rendered.documents[0].value.text("/printed").unwrap().to_owned()
    })
}

#[test]
fn an_overlay_sets_the_revision_the_namespace_and_what_lookups_find() {
    let read = r#"{{ .Release.IsUpgrade }} {{ $.Release.Revision }} {{ .Release.Namespace }} {{ empty (lookup "v1" "Secret" "a" "b") }}"#;
    let other = Overlay { is_upgrade: true, lookups_found: true, namespace: Some("ops".into()), ..Overlay::default() };
    assert_eq!(printed(read, [Overlay::default(), other]), ["false 1 apps true", "true 2 ops false"]);
}

#[test]
fn templates_see_the_apis_of_the_version_less_the_absent() {
    let read = r#"{{ with .Capabilities }}{{ .APIVersions.Has "policy/v1beta1" }} {{ has "batch/v1/Job" ($.Capabilities).APIVersions }} {{ .KubeVersion.GitVersion }}{{ end }}"#;
    let old = Overlay { kube_version: Some("1.24.0".into()), ..Overlay::default() };
    let lacking = Overlay { absent_api_versions: ["batch/v1".into()].into(), ..Overlay::default() };
    let expected = ["false true v1.34.0", "true true v1.24.0", "false false v1.34.0"];
    assert_eq!(printed(read, [Overlay::default(), old, lacking]), expected);
}

#[test]
fn random_text_repeats_between_renders_but_not_between_calls() {
    let read = "{{ range until 2 }}{{ randAlphaNum 9 }} {{ end }}{{ 70 | randNumeric }} {{ uuidv4 }} {{ randInt 5 7 | add1 }} {{ now.Unix }}";
    let [first, second] = printed(read, [Overlay::default(), Overlay::default()]);
    assert_eq!(first, second);
    assert!(first.split(' ').all_unique());
    let shape = r"^\w{9} \w{9} \d{70} \w{8}-\w{4}-4\w{3}-\w{4}-\w{12} [67] \d+$";
    assert!(crate::text::pattern(shape).is_match(&first), "{first}");
}

#[test]
fn knows_which_lines_ran_even_in_a_helper_without_the_root_context() {
    let helpers = r#"{{- define "verbs" -}}
{{- range . -}}
{{- if eq . "get" -}}
get,
{{- else if eq . "list" -}}
list,
{{- end -}}
{{- end -}}
{{- end -}}
{{ define "unused" }}
text
{{ end }}"#;
    let template = r#"verbs: [{{ .Values.verbs | include "verbs" }}]
{{/* a comment */}}
mode: {{ if .Values.on }}a{{ else }}b{{ template "verbs" list }}{{ end }}"#;
    let renderer =
        renderer(&[("templates/_h.tpl", helpers), ("templates/a.yaml", template), ("values.yaml", "verbs: [get]")]);
    let missed = |executed: &Executed| {
        let lines = [("templates/_h.tpl", 12), ("templates/a.yaml", 3)].into_iter().flat_map(|(file, lines)| {
            (1..=lines).map(move |line| crate::manifest::Location { file: file.into(), line })
        });
        lines.filter(|at| renderer.has_run(executed, at) == Some(false)).map(|at| at.line).collect_vec()
    };
    let mut executed = renderer.executed(&Overlay::default()).unwrap().unwrap();
    assert_eq!(missed(&executed), [5, 6, 10, 11, 3]);

    let file = ValuesFile::new("more".into(), "{verbs: [list], 'on': true}".into()).unwrap();
    executed.add(&renderer.executed(&Overlay { files: vec![file], ..Overlay::default() }).unwrap().unwrap());
    assert_eq!(missed(&executed), [10, 11]);
}

#[test]
fn a_complaint_names_the_charts_own_file_line_and_helper() {
    let helpers = "{{ define \"other\" }}{{ end }}\n{{ define \"role\" }}\nkind: {{ .Values.no.such }}\n{{ end }}";
    let renderer = renderer(&[("templates/_h.tpl", helpers), ("templates/a.yaml", "{{ include \"role\" . }}")]);
    let complaint = renderer.render(&Overlay::default()).unwrap().err().unwrap();
    assert!(
        complaint.contains("chart/templates/_h.tpl:3:") && complaint.contains("<include \"role\" .>"),
        "{complaint}"
    );
    assert!(!complaint.contains(&*instrument::TAG), "{complaint}");
}

#[test]
fn a_rule_has_its_line_whether_its_helper_is_printed_or_passed_to_a_function() {
    let helpers = "{{ define \"rules\" }}\nrules:\n- verbs: [get]\n{{ end }}";
    for call in [r#"include "rules" . | nindent 0"#, r#"tpl (include "rules" .) ."#, r#"include (print "ru" "les") ."#]
    {
        let role = format!("apiVersion: rbac.authorization.k8s.io/v1\nkind: Role\n{{{{ {call} }}}}");
        let rendered =
            renderer(&[("templates/_h.tpl", helpers), ("templates/a.yaml", &role)]).render(&Overlay::default());
        let location = rendered.unwrap().unwrap().documents[0].locate("/rules/0/verbs");
        assert_eq!(location.map(|at| at.to_string()).as_deref(), Some("templates/_h.tpl:3"), "{call}");
    }
}

#[test]
fn a_screen_gives_what_renders_give_and_leaves_out_what_fails() {
    let account =
        "apiVersion: v1\nkind: ServiceAccount\nmetadata:\n  name: {{ .Chart.Name }}-{{ .Values.global.name }}";
    let config = r#"
{{- if eq .Values.mode "bad" }}{{ fail "no" }}{{ end }}
{{- $_ := set .Values.map "seen" (add1 .Values.map.seen) }}
---
kind: Job
metadata: {name: "{{ randAlphaNum 5 }}", annotations: {helm.sh/hook: {{ .Values.hook }}}}
---
kind: ConfigMap
data: {{ toJson .Values }}
sum: {{ include (print .Template.BasePath "/account.yaml") . | sha256sum }}
found: {{ lookup "v1" "Secret" "a" .Values.mode | len }}"#;
    let renderer = renderer(&[
        (
            "Chart.yaml",
            "{apiVersion: v2, name: chart, version: 0.1.0, dependencies: [{name: sub, version: 0.1.0, condition: sub.enabled}]}",
        ),
        ("values.yaml", "{mode: a, hook: test, map: {kept: 1, flag: true}, global: {name: x}, sub: {enabled: true}}"),
        ("values.schema.json", r#"{"properties": {"mode": {"maxLength": 3}}}"#),
        ("crds/a.yaml", "kind: CustomResourceDefinition"),
        ("templates/account.yaml", account),
        ("templates/config.yaml", config),
        ("templates/NOTES.txt", "kind: Notes"),
        ("charts/sub/Chart.yaml", "{apiVersion: v2, name: sub, version: 0.1.0}"),
        ("charts/sub/templates/account.yaml", account),
    ]);
    let settings = [
        "{mode: b}",
        "{mode: bad}",
        "{mode: long}",
        "{map: {flag: false, more: [1]}}",
        "{global: {name: z}}",
        "{hook: unknown}",
        "{map: {kept: null}}",
        "{sub: {enabled: false}}",
    ];
    let overlays = settings.map(|written| {
        let values = crate::manifest::yaml::parse(written).unwrap();
        let sets = ValuePath::leaves(&values).into_iter().map(|(path, value)| (path, value.clone())).collect();
        Overlay { sets, ..Overlay::default() }
    });
    let screened = renderer.screen(&overlays.each_ref());
    assert_eq!(screened.iter().positions(Option::is_some).collect_vec(), [0, 3, 4, 5]);

    let essence = |rendered: Rendered| {
        let documents = rendered.documents.iter().filter(|document| !document.value.is_null());
        (documents.map(|document| (document.value.clone(), document.locate("/kind"))).collect_vec(), rendered.lookups)
    };
    for (overlay, screened) in overlays.iter().zip(screened).filter_map(|(overlay, it)| Some((overlay, it?))) {
        assert_eq!(essence(screened), essence(renderer.render(overlay).unwrap().unwrap()));
    }
}
