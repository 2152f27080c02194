//! What is one finding, and what is several.

use itertools::Itertools;

use crate::support::rbac::{grant, pod, text};
use crate::support::{audit_json, findings};
use crate::{APP, audit, chart, items, ratings, under};

#[test]
fn one_risk_through_three_rules_is_one_finding_with_three_places() {
    let rules = ["get secrets", "list secrets", "watch secrets,pods"].map(|rule| grant(APP, None, &[rule]));
    let (_, report) = audit(&rules.concat(), "");
    let [finding] = findings(&report, "secret-read")[..] else { panic!("{report}") };
    assert_eq!((items(&finding["locations"]).len(), items(&finding["permissions"]).len()), (3, 3));
    assert_eq!(finding["locations"][0], finding["location"]);
}

#[test]
fn one_rule_with_three_risks_hides_none() {
    let (_, report) = audit(&grant(APP, None, &["get,create secrets,pods,pods/exec"]), "");
    let excess = ["secret-read", "risky-grant"].iter().flat_map(|rule| findings(&report, rule));
    let resources = excess.flat_map(|it| items(&it["permissions"])).map(|it| text(it, "resource")).unique().sorted();
    assert_eq!(resources.collect_vec(), ["pods", "pods/exec", "secrets"]);
}

#[test]
fn a_wider_reach_under_other_values_is_a_finding_of_its_own() {
    let either = format!(
        "{{{{ if .Values.wide }}}}\n{}{{{{ else }}}}\n{}{{{{ end }}}}\n",
        grant(APP, None, &["get secrets"]),
        grant(APP, Some("default"), &["get secrets"])
    );
    let (status, report) = audit(&either, "wide: false");
    assert_eq!(
        (status, ratings(findings(&report, "secret-read"))),
        (1, vec!["critical secret-read".into(), "medium secret-read".into()])
    );
}

#[test]
fn a_grant_of_the_defaults_is_not_opt_in_where_other_values_stop_needing_it() {
    let script = "{{ if .Values.read }}kubectl get secrets -A{{ else }}true{{ end }}";
    let (_, report) = audit(&(pod(APP, script) + &grant(APP, None, &["list secrets"])), "read: true");
    let [finding] = findings(&report, "secret-read")[..] else { panic!("{report}") };
    assert_eq!(
        (text(finding, "severity"), text(finding, "when"), finding["trigger"].is_null()),
        ("critical", "all", true)
    );
    assert!(text(finding, "message").contains("but not under `read=false`"), "{finding}");
}

#[test]
fn a_finding_names_only_what_each_of_its_variants_lacks() {
    let script = "kubectl get pods{{ if .Values.more }},nodes{{ end }}";
    let (_, report) = audit(&(pod(APP, script) + &grant(APP, None, &["get services"])), "more: false");
    let lacks = |it: &&serde_json::Value| {
        format!(
            "{} when {}",
            items(&it["permissions"]).iter().map(|it| text(it, "resource")).join(" "),
            text(it, "when")
        )
    };
    let found = findings(&report, "missing-permission").iter().map(lacks).sorted().collect_vec();
    assert_eq!(found, ["nodes when more=true", "pods when all"]);
}

#[test]
fn an_account_that_values_rename_is_one_account() {
    let named = (pod("default/NAME", "") + &grant("default/NAME", None, &["get secrets"]))
        .replace("NAME", "{{ .Values.kind }}-app");
    let modes = under(r#"eq .Values.kind "aws""#, &grant(APP, None, &["get pods"]))
        + &under(r#"eq .Values.kind "gce""#, &grant(APP, None, &["get nodes"]));
    let (_, report) = audit(&(named + &modes), "kind: none");
    assert!(items(&report["variants"]).len() >= 3, "{report}");
    assert_eq!((items(&report["accounts"]).len(), findings(&report, "secret-read").len()), (1, 1), "{report}");
}

#[test]
fn a_fingerprint_outlasts_another_release_role_line_and_verb() {
    let fingerprint = |before: &str, rule: &str, args: &[&str]| {
        let rbac = grant("HOME/RELEASE-app", None, &[rule])
            .replace("HOME", "{{ .Release.Namespace }}")
            .replace("RELEASE", "{{ .Release.Name }}");
        let (_, report) = audit_json(chart(&format!("{before}{rbac}"), "").path(), args);
        findings(&report, "secret-read")[0]["fingerprint"].clone()
    };
    let usual = fingerprint("", "get secrets", &[]);
    assert_eq!(usual, fingerprint("# moved\n\n", "get,list secrets", &["--release", "other", "-n", "apps"]));
    assert_ne!(usual, fingerprint("", "get secrets tls", &[]));
}
