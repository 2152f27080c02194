//! What counts as a change.

use crate::support::grants::{READ_PODS, READ_SECRETS, WORKLOAD, cluster_binding, cluster_role, if_extra};
use crate::support::{chart, helm_rbac, json_report};
use crate::{RBAC, access, changes, diff_of, items, said};

#[test]
fn a_new_finding_fails_and_a_fixed_one_does_not() {
    let (mild, wide) = (cluster_role("app", &[READ_PODS]), cluster_role("app", &[READ_PODS, READ_SECRETS]));
    let (status, report) = diff_of(&[(RBAC, &mild)], &[(RBAC, &wide)]);
    assert_eq!((status, changes(&report)), (1, vec!["new secret-read".to_owned()]));
    assert_eq!(access(&report), ["default/app +get secrets", "default/app +list secrets"]);

    let (status, report) = diff_of(&[(RBAC, &wide)], &[(RBAC, &mild)]);
    assert_eq!((status, changes(&report)), (0, vec!["fixed secret-read".to_owned()]));
    assert_eq!(access(&report), ["default/app -get secrets", "default/app -list secrets"]);
    assert_eq!(report["findings"][0]["location"]["file"], RBAC);
}

#[test]
fn renaming_moving_splitting_and_reordering_change_nothing() {
    let split = ["list", "get"].map(|verb| READ_SECRETS.replace("get, list", verb));
    let (status, report) = diff_of(
        &[(RBAC, &cluster_role("app", &[READ_PODS, READ_SECRETS]))],
        &[
            (RBAC, &format!("\n\n\n{}", cluster_role("first", &[&split[0]]))),
            ("app/templates/more.yaml", &cluster_role("second", &[&split[1], READ_PODS])),
        ],
    );
    assert_eq!((status, access(&report)), (0, vec![]));
    assert!(!changes(&report).is_empty());
    assert!(items(&report["findings"]).iter().all(|finding| finding["change"] == "existing"), "{report:#}");
}

#[test]
fn a_finding_that_gains_a_verb_is_new() {
    let narrow = READ_SECRETS.replace("get, list", "get");
    let (status, report) =
        diff_of(&[(RBAC, &cluster_role("app", &[&narrow]))], &[(RBAC, &cluster_role("app", &[READ_SECRETS]))]);
    assert_eq!((status, changes(&report)), (1, vec!["new secret-read".to_owned()]));
}

#[test]
fn spelling_out_part_of_a_wildcard_is_not_new() {
    let everything = cluster_role("app", &["{apiGroups: ['*'], resources: ['*'], verbs: ['*']}"]);
    let (status, report) = diff_of(&[(RBAC, &everything)], &[(RBAC, &cluster_role("app", &[READ_SECRETS]))]);
    assert_eq!(changes(&report), ["fixed cluster-admin", "existing secret-read"]);
    assert_eq!((status, access(&report)), (0, vec!["default/app -* *".to_owned()]));
}

#[test]
fn a_finding_that_spreads_to_the_defaults_is_new() {
    let wide = cluster_role("app", &[READ_SECRETS]);
    let (status, report) =
        diff_of(&[(RBAC, &if_extra(&wide)), ("app/ci/extra-values.yaml", "extra: true")], &[(RBAC, &wide)]);
    assert_eq!((status, changes(&report)), (1, vec!["new secret-read".to_owned()]));
    assert_eq!(report["changes"]["accounts"][0]["when"], "default");
}

#[test]
fn a_second_group_with_the_same_grant_is_new() {
    let to = |group: &str| cluster_binding(group, "cluster-admin", &format!("{{kind: Group, name: {group}}}"));
    let (status, report) = diff_of(&[(RBAC, &to("team1"))], &[(RBAC, &(to("team1") + &to("team2")))]);
    assert_eq!(changes(&report), ["new cluster-admin", "existing cluster-admin"]);
    assert_eq!((status, &*access(&report)[0]), (1, "group team2 +* *"));
}

#[test]
fn roles_that_we_cannot_see_and_roles_that_gather_rules_are_gains() {
    let subject = "{kind: ServiceAccount, name: app, namespace: default}";
    let gathered = format!(
        "---\napiVersion: rbac.authorization.k8s.io/v1\nkind: ClusterRole\nrules: [{READ_SECRETS}]\n\
         metadata: {{name: part, labels: {{rbac.authorization.k8s.io/aggregate-to-view: 'true'}}}}\n"
    );
    let (_, report) =
        diff_of(&[], &[(RBAC, &(cluster_binding("b", "system:monitoring-operator", subject) + &gathered))]);
    assert_eq!(
        report["changes"]["accounts"][0]["gainedRoles"][0],
        "ClusterRole system:monitoring-operator cluster-wide"
    );
    assert_eq!(access(&report), ["get", "list"].map(|verb| format!("holders of ClusterRole view +{verb} secrets")));
}

#[test]
fn a_binding_that_changes_its_role_gets_a_note() {
    let before = cluster_role("app", &[READ_PODS]);
    let after = before
        .replace("{name: app}\nrules", "{name: pods}\nrules")
        .replace("ClusterRole, name: app", "ClusterRole, name: pods");
    let (status, report) = diff_of(&[(RBAC, &before)], &[(RBAC, &after)]);
    assert_eq!((status, access(&report)), (0, vec![]));
    assert!(said(&report, "notes").contains("The `roleRef` of ClusterRoleBinding app changes"), "{report:#}");
}

#[test]
fn two_folders_share_their_variants() {
    let of = |rule| {
        let rbac = if_extra(&cluster_role("app", &[rule]));
        chart(&[
            ("templates/app.yaml", WORKLOAD),
            ("templates/rbac.yaml", &rbac),
            ("ci/extra-values.yaml", "extra: true"),
        ])
    };
    let (base, head) = (of(READ_PODS), of(READ_SECRETS));
    let mut diff = helm_rbac();
    diff.arg("diff").arg(head.path()).arg("--base-chart").arg(base.path()).args(["--matrix", "declared"]);
    let (status, report) = json_report(&mut diff);
    assert_eq!((status, items(&report["variants"]).len()), (1, 2));
    assert_eq!(report["findings"][0]["variants"], serde_json::json!(["ci/extra"]));
    assert_eq!(said(&report, "config"), "");
}

#[test]
fn exploring_either_side_finds_the_change() {
    let behind_a_value =
        [(RBAC, &*if_extra(&cluster_role("app", &[READ_SECRETS]))), ("app/values.yaml", "extra: false")];
    let without = [(RBAC, ""), ("app/values.yaml", "")];
    assert_eq!(changes(&diff_of(&without, &behind_a_value).1), ["new secret-read"]);
    assert_eq!(changes(&diff_of(&behind_a_value, &without).1), ["fixed secret-read"]);
}

#[test]
fn renaming_the_value_that_gates_a_grant_is_not_new_but_a_second_gate_is() {
    let gated = if_extra(&cluster_role("app", &[READ_SECRETS]));
    let before = [(RBAC, &*gated), ("app/values.yaml", "extra: false")];
    let after = |condition, values| {
        diff_of(&before, &[(RBAC, &gated.replace(".Values.extra", condition)), ("app/values.yaml", values)])
    };
    let (status, report) = after(".Values.wide", "wide: false");
    assert_eq!((status, changes(&report)), (0, vec!["existing secret-read".to_owned()]));
    assert_eq!(after(".Values.wide", "wide: true").0, 1);
    assert_eq!(after("or .Values.wide .Values.extra", "{wide: false, extra: false}").0, 1);
}

#[test]
fn a_narrowed_wildcard_names_what_the_account_keeps_through_its_group() {
    let by_group = cluster_role("all", &[READ_PODS]).replace(
        "kind: ServiceAccount, name: app, namespace: '{{ .Release.Namespace }}'",
        "kind: Group, name: 'system:serviceaccounts'",
    );
    let wide = by_group.clone() + &cluster_role("app", &[&READ_PODS.replace("get, list", "'*'")]);
    let [before, after] = [wide, by_group].map(|rbac| chart(&[("templates/all.yaml", &(WORKLOAD.to_owned() + &rbac))]));
    let output = helm_rbac()
        .arg("diff")
        .arg(after.path())
        .arg("--base-chart")
        .arg(before.path())
        .args(["--format", "markdown"])
        .output()
        .unwrap();
    let comment = String::from_utf8_lossy(&output.stdout);
    assert!(comment.contains("but keeps get, list"), "{comment}");
}
