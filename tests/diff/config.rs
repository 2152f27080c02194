//! A change cannot weaken its own audit, and cannot hide its own finding in silence.

use crate::support::git::Repository;
use crate::support::grants::{CHART, READ_PODS, READ_SECRETS, WORKLOAD, cluster_role, if_extra};
use crate::support::{findings, helm_rbac, json_report};
use crate::{RBAC, access, changes, diff, diff_of, repository, said};

const CONFIG: &str = "app/.helm-rbac.yaml";
const SUPPRESS: &str = "version: 1\nsuppress: [{rule: secret-read, reason: trust me}]";
const NEEDS_PODS: &str = "version: 1\naccounts: {app: {needs: [{resources: [pods], verbs: [get]}]}}";

fn wide() -> String {
    cluster_role("app", &[READ_SECRETS])
}

#[test]
fn a_new_suppression_heads_every_format_that_a_person_reads() {
    let repository = repository(&[]);
    repository.write(&[(RBAC, &wide()), (CONFIG, SUPPRESS)]);
    let (status, report) = diff(&repository, &["app"]);
    assert_eq!((status, changes(&report)), (0, vec![]));
    insta::assert_snapshot!(said(&report, "config"), @r#"
    A new finding is suppressed: critical `secret-read` of default/app at app/templates/rbac.yaml:5, because "trust me". Accepted: get, list secrets cluster-wide.
    New suppression: rule `secret-read`, because "trust me".
    "#);
    let accepted = &report["changes"]["accepted"][0];
    assert_eq!((&accepted["permissions"][0]["resource"], &accepted["reason"]), (&"secrets".into(), &"trust me".into()));
    for format in ["table", "markdown", "github"] {
        let mut diff = helm_rbac();
        diff.current_dir(repository.path()).args(["diff", "app", "--base", "main", "--format", format]);
        let output = String::from_utf8_lossy(&diff.assert().success().get_output().stdout).into_owned();
        assert!(output.lines().take(6).any(|line| line.contains("A new finding is suppressed")), "{output}");
        assert!(format == "github" || (output.contains("Passed with a warning") && !output.contains('✅')), "{output}");
    }
}

#[test]
fn an_old_suppression_is_mentioned_only_when_it_hides_more() {
    let before = [(RBAC, &*wide()), (CONFIG, SUPPRESS)];
    assert_eq!(said(&diff_of(&before, &[(RBAC, &format!("\n{}", wide()))]).1, "config"), "");
    let wider = wide().replace("get, list", "get, list, watch");
    assert!(said(&diff_of(&before, &[(RBAC, &wider)]).1, "config").starts_with("A new finding is suppressed"));
}

#[test]
fn a_new_annotation_is_shown() {
    let annotations = "annotations: {helm-rbac/suppress: '{rule: secret-read, reason: mine}'}";
    let annotated = wide().replacen("{name: app}", &format!("{{name: app, {annotations}}}"), 1);
    let (_, report) = diff_of(&[(RBAC, &wide())], &[(RBAC, &annotated)]);
    assert!(said(&report, "config").starts_with("Newly suppressed: critical `secret-read`"), "{report:#}");
    assert_eq!(changes(&report), [""; 0]);
}

#[test]
fn only_the_base_s_suppressions_count_where_new_ones_are_refused() {
    let annotated = |name: &str| {
        let annotations = "annotations: {helm-rbac/suppress: '{reason: mine}'}";
        cluster_role(name, &[READ_SECRETS]).replacen(
            &format!("{{name: {name}}}"),
            &format!("{{name: {name}, {annotations}}}"),
            1,
        )
    };
    let narrow = annotated("app").replace("secrets", "pods");
    let status = |before: &[(&str, &str)], edits: &[(&str, &str)]| {
        let repository = repository(before);
        repository.write(edits);
        [&["app"][..], &["app", "--no-new-suppressions"]].map(|args| diff(&repository, args).0)
    };
    assert_eq!(status(&[], &[(RBAC, &wide()), (CONFIG, SUPPRESS)]), [0, 1]);
    assert_eq!(status(&[(CONFIG, SUPPRESS)], &[(RBAC, &wide())]), [0, 0]);
    assert_eq!(status(&[(RBAC, &narrow)], &[(RBAC, &annotated("app"))]), [0, 0]);
    assert_eq!(status(&[(RBAC, &narrow)], &[(RBAC, &(narrow.clone() + &annotated("other")))]), [0, 1]);
}

#[test]
fn a_lowered_severity_is_shown_and_counts_once_it_is_merged() {
    let lowered = (CONFIG, "version: 1\nseverity: {secret-read: low}");
    let (status, report) = diff_of(&[], &[(RBAC, &wide()), lowered]);
    assert_eq!((status, findings(&report, "secret-read").len()), (1, 1));
    insta::assert_snapshot!(said(&report, "config"), @r"
    The base's config judges this change too. Its edits count once they are merged.
    Lowered to low: critical `secret-read` of default/app at app/templates/rbac.yaml:5.
    The severity of secret-read goes from its usual to low.
    ");
    assert_eq!(diff_of(&[lowered], &[(RBAC, &wide())]).0, 0);
    assert_eq!(diff_of(&[(RBAC, &wide())], &[lowered]).0, 0);
}

#[test]
fn no_edit_to_the_config_lowers_the_verdict() {
    let needs = "accounts: {app: {needs: [{resources: [secrets], verbs: [get, list], clusterWide: true}]}}";
    let unrenderable = wide() + "# {{ required \"a token\" .Values.token }}";
    for (template, edit) in [
        (if_extra(&wide()), "explore: {exclude: [extra]}"),
        (if_extra(&wide()), "explore: {pin: {extra: false}}"),
        (if_extra(&wide()), "explore: {maxRenders: 0}"),
        (wide(), needs),
        (unrenderable, "base: {set: {token: a}}\nseverity: {secret-read: low}"),
    ] {
        for config in [CONFIG, ".helm-rbac.yaml"] {
            let config = (config, &*format!("version: 1\n{edit}"));
            let (status, report) = diff_of(&[], &[(RBAC, &template), ("app/values.yaml", "extra: false"), config]);
            assert!(status == 1 && changes(&report).contains(&"new secret-read".to_owned()), "{edit}: {report:#}");
            assert_eq!(access(&report), ["default/app +get secrets", "default/app +list secrets"], "{edit}");
        }
    }
}

#[test]
fn a_new_chart_cannot_bring_its_own_verdict() {
    for (config, statuses) in [("version: 1\nseverity: {secret-read: low}", [1, 1]), (SUPPRESS, [0, 1])] {
        let repository = Repository::with(&[]);
        repository.write(&[
            ("app/Chart.yaml", CHART),
            ("app/templates/app.yaml", WORKLOAD),
            (RBAC, &wide()),
            (CONFIG, config),
        ]);
        assert_eq!([&["app"][..], &["app", "--no-new-suppressions"]].map(|args| diff(&repository, args).0), statuses);
    }
}

#[test]
fn a_generated_role_may_shrink_together_with_the_chart_s() {
    let role = |rule| cluster_role("app", &[rule]).replace("{{ .Release.Namespace }}", "default");
    let config = "version: 1\naccounts: {app: {appRoles: [../role.yaml]}}";
    let (status, report) = diff_of(
        &[(CONFIG, config), ("role.yaml", &role(READ_PODS)), (RBAC, &cluster_role("app", &[READ_PODS]))],
        &[(CONFIG, &format!("{config}\nexplore: {{maxRenders: 9}}")), ("role.yaml", &role("")), (RBAC, "")],
    );
    assert_eq!((status, changes(&report)), (0, vec![]));
}

#[test]
fn a_suppression_at_the_root_is_stale_only_if_no_chart_needs_it() {
    let repository = repository(&[
        (".helm-rbac.yaml", SUPPRESS),
        ("other/Chart.yaml", CHART),
        ("other/templates/app.yaml", WORKLOAD),
    ]);
    let stale = |input| {
        let (_, report) = json_report(helm_rbac().current_dir(repository.path()).args(["audit", input]));
        findings(&report, "stale-suppression").len()
    };
    assert_eq!([stale("app"), stale(".")], [0, 1]);
}

#[test]
fn a_variant_that_the_change_drops_still_counts() {
    let matrix = |variants| format!("version: 1\nmatrix: {{variants: {{{variants}}}}}");
    let repository = repository(&[
        (CONFIG, &matrix("plain: {}, extra: {valuesFiles: [../values/extra.yaml]}")),
        ("values/extra.yaml", "extra: true"),
    ]);
    repository.git(&["rm", "values/extra.yaml"]);
    repository.write(&[(RBAC, &if_extra(&wide())), (CONFIG, &matrix("plain: {}"))]);
    let (status, report) = diff(&repository, &["app", "--matrix", "declared"]);
    assert_eq!((status, changes(&report)), (1, vec!["new secret-read".to_owned()]));
    assert_eq!(report["variants"][1]["args"], serde_json::json!(["-f", "app/../values/extra.yaml"]));
    insta::assert_snapshot!(said(&report, "config"), @r"
    The matrix loses `extra`.
    Only the base's variants show: critical `secret-read` of default/app at app/templates/rbac.yaml:6.
    The config removes `matrix.variants.extra`.
    ");
}

#[test]
fn a_need_that_is_declared_is_new_and_one_that_is_dropped_is_not_fixed() {
    assert_eq!(changes(&diff_of(&[], &[(CONFIG, NEEDS_PODS)]).1), ["new missing-permission"]);
    let (_, report) = diff_of(&[(CONFIG, NEEDS_PODS)], &[(CONFIG, "version: 1")]);
    assert_eq!(changes(&report), [""; 0]);
    assert!(said(&report, "config").starts_with("The new config no longer finds: high `missing-permission`"));
}

#[test]
fn files_that_flags_name_are_read_at_the_base_too() {
    let role = |rule| {
        format!("apiVersion: rbac.authorization.k8s.io/v1\nkind: ClusterRole\nmetadata: {{name: own}}\nrules: [{rule}]")
    };
    let repository = repository(&[("role.yaml", &role("")), ("rbac.yaml", "version: 1")]);
    repository.write(&[("role.yaml", &role(READ_SECRETS)), ("rbac.yaml", "version: 1\nrelease: other")]);
    let (_, report) = diff(&repository, &["app", "--app-role", "app=role.yaml", "--config", "rbac.yaml"]);
    assert_eq!(changes(&report), ["new missing-permission"]);
    assert_eq!(said(&report, "config"), "The config adds `release`.");
}

#[test]
fn a_new_namespace_changes_no_permission_and_no_value_is_shown() {
    let config = "version: 1\nnamespace: apps\nbase: {set: {password: hunter2}}";
    let (status, report) = diff_of(&[(RBAC, &wide())], &[(CONFIG, config)]);
    assert_eq!((status, access(&report)), (0, vec![]));
    assert!(said(&report, "config").contains("adds `base`") && !report.to_string().contains("hunter2"));
}
