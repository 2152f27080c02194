//! `suggest`, and `audit --installer`. tests/cluster/installer tries the installer's role on a real API server.

mod support;

use itertools::Itertools;
use proptest::prelude::*;
use proptest::sample::{select, subsequence};
use serde::Deserialize;
use serde_json::Value;
use support::rbac::{grant, pod, text};
use support::{audit_json, chart, findings, helm_rbac, helm3, helm4, write_files};

const APP: &str = "apps/app";
const DEMO: [&str; 5] =
    ["charts-under-test/edge-agent", "--config", "matrices/edge-agent.yaml", "--matrix", "declared"];
const RELEASE: [&str; 6] = ["--release", "demo", "-n", "apps", "--matrix", "declared"];

/// Standard output and standard error of a run that succeeds.
fn run(command: &mut assert_cmd::Command) -> (String, String) {
    let output = command.assert().success().get_output().clone();
    (
        String::from_utf8(output.stdout).expect("the output is well formed"),
        String::from_utf8(output.stderr).expect("the output is well formed"),
    )
}

fn for_account(manifests: &str) -> (String, String) {
    run(helm_rbac().args(["suggest", "-", "--account", APP]).write_stdin(manifests))
}

fn for_deployer(input: &[&str], args: &[&str]) -> (String, String) {
    run(helm_rbac().env("HELM_BIN", helm3()).arg("suggest").args(input).args(["--installer", "ci/deployer"]).args(args))
}

/// Each rule as `NAMESPACE: VERBS RESOURCES NAMES`.
fn rules(yaml: &str) -> Vec<String> {
    let words = |list: &Value| list.as_array().into_iter().flatten().filter_map(Value::as_str).join(",");
    let of_role = |role: Value| {
        let namespace = role["metadata"]["namespace"].as_str().unwrap_or("cluster");
        let told = |it: &Value| {
            format!("{namespace}: {} {} {}", words(&it["verbs"]), words(&it["resources"]), words(&it["resourceNames"]))
        };
        role["rules"].as_array().into_iter().flatten().map(|rule| told(rule).trim_end().to_owned()).collect_vec()
    };
    serde_yaml::Deserializer::from_str(yaml)
        .map(|document| Value::deserialize(document).expect("the output is well formed"))
        .flat_map(of_role)
        .collect()
}

#[test]
fn an_account_gets_a_role_per_namespace_pinned_where_that_works() {
    let script = "kubectl get cm a; kubectl get cm b; kubectl create secret generic s -n data; kubectl get nodes";
    let (yaml, warnings) = for_account(&(pod(APP, script) + &grant(APP, None, &["* *.*"])));
    assert_eq!(rules(&yaml), ["cluster: list nodes", "apps: get configmaps a,b", "data: create secrets"]);
    assert!(yaml.contains("# kubectl get: ") && yaml.contains("# Remove from the chart: ClusterRole role-"), "{yaml}");
    assert_eq!(warnings, "");
}

#[test]
fn a_wider_need_takes_in_a_narrower_one() {
    let (yaml, _) = for_account(&pod(APP, "kubectl get pods; kubectl get pods -A"));
    assert_eq!(rules(&yaml), ["cluster: list pods"]);
}

#[test]
fn an_optional_request_is_kept_but_never_newly_granted() {
    // After a 404, kubectl looks whether the namespace exists.
    let account = pod(APP, "kubectl get pod web");
    assert_eq!(rules(&for_account(&account).0), ["apps: get pods web"]);
    let (yaml, _) = for_account(&(account + &grant(APP, None, &["get namespaces"])));
    assert!(
        rules(&yaml) == ["cluster: get namespaces apps", "apps: get pods web"] && yaml.contains("Optional."),
        "{yaml}"
    );
}

#[test]
fn needs_that_are_not_complete_bring_a_warning_and_no_advice_to_remove_anything() {
    let (yaml, warnings) =
        for_account(&(pod(APP, "kubectl get pods; /app/server") + &grant(APP, None, &["get nodes"])));
    assert!(warnings.starts_with("warning: the needs of apps/app are partial"), "{warnings}");
    assert!(yaml.contains("# Warning: ") && !yaml.contains("Remove"), "{yaml}");
}

#[test]
fn a_rule_says_under_which_values_it_is_needed() {
    let (yaml, _) = run(helm_rbac().arg("suggest").args(DEMO).args(["--account", "apps/demo-updater"]));
    assert!(rules(&yaml).contains(&"kube-system: get,patch daemonsets demo-gpu-plugin".to_owned()), "{yaml}");
    assert_eq!(yaml.matches("Only when gpu≠off").count(), 1, "{yaml}");
}

#[test]
fn options_choose_the_operations_the_version_and_the_flags() {
    let with = |args: &[&str]| rules(&for_deployer(&DEMO, args).0).join("\n");
    assert!(with(&[]).contains("list replicasets") && !with(&[]).contains("watch"));
    assert!(!with(&["--operations", "install"]).contains("delete services"));
    assert_eq!(with(&["--operations", "uninstall", "--helm-flags", ""]).matches("create").count(), 0);
    assert!(with(&["--helm-flags=--create-namespace"]).contains("cluster: create namespaces"));
    let (by_default, _) =
        run(helm_rbac().env("HELM_BIN", helm4()).arg("suggest").args(DEMO).args(["--installer", "ci/deployer"]));
    assert!(with(&["--helm-version", "4"]) == rules(&by_default).join("\n") && by_default.contains("watch"));
}

#[test]
fn a_forced_wildcard_is_announced_and_has_an_alternative() {
    let folder = chart(&[("templates/rbac.yaml", &grant(APP, Some("apps"), &["* widgets.example.com"]))]);
    let input = [&[folder.path().to_str().unwrap()], &RELEASE[..]].concat();
    let (yaml, warnings) = for_deployer(&input, &[]);
    assert!(
        rules(&yaml).contains(&"apps: * widgets".to_owned()) && warnings.contains("`escalate` and `bind`"),
        "{warnings}"
    );
    let (yaml, warnings) = for_deployer(&input, &["--escalate"]);
    assert!(!yaml.contains('*') && yaml.contains("escalate") && yaml.contains("bind") && warnings.is_empty(), "{yaml}");
}

#[test]
fn audit_lists_all_that_a_deployer_lacks() {
    let folder = tempfile::tempdir().unwrap();
    let lacking = |rbac: &str| {
        write_files(folder.path(), &[("rbac.yaml", rbac)]);
        let with = folder.path().join("rbac.yaml");
        let flags = ["--installer", "ci/deployer", "--helm-version", "3", "--with", with.to_str().unwrap()];
        let (_, report) = audit_json(DEMO[0], &[&DEMO[1..], &flags].concat());
        let own = findings(&report, "missing-permission").into_iter().filter(|it| it["account"] == "ci/deployer");
        let permissions = own.flat_map(|finding| finding["permissions"].as_array().unwrap());
        permissions.map(|it| text(it, "resource").to_owned()).sorted().dedup().collect_vec()
    };
    let (enough, _) = for_deployer(&DEMO, &[]);
    assert_eq!(lacking(&enough), [""; 0]);
    assert_eq!(
        lacking(&enough.replace("[daemonsets]", "[x]").replace("[replicasets]", "[x]")),
        ["daemonsets", "replicasets"]
    );
}

#[test]
fn bad_requests_exit_2_with_nothing_to_apply() {
    let deployer = |flags| vec!["--installer", "ci/deployer", "--helm-flags", flags];
    for (args, words) in [
        (vec![], "--account"),
        (vec!["--account", "apps/nobody"], "apps/demo-updater"),
        (vec!["--account", APP, "--installer", "ci/deployer"], "cannot be used with"),
        (vec!["--installer", "deployer"], "NAMESPACE/NAME"),
        (vec!["--installer", "ci/deployer", "--set", "replicaCount=many"], "does not render"),
        (deployer("--wiat"), "did you mean --wait?"),
        (deployer("upgrade --wait"), "flags alone"),
        (deployer("-n other"), "names a namespace"),
    ] {
        let output = helm_rbac().arg("suggest").args(DEMO).args(&args).assert().code(2).stdout("").get_output().clone();
        assert!(String::from_utf8_lossy(&output.stderr).contains(words), "{args:?}: {output:?}");
    }
}

fn command() -> impl Strategy<Value = String> {
    let actions = vec![
        "get configmap a",
        "get configmap b",
        "get configmaps",
        "get pods -A",
        "get namespace data",
        "get --raw /metrics",
        "create secret generic s",
        "delete secret s",
        "label node n x=y",
        "logs deploy/web",
        "exec web-0 -- true",
        "scale deploy web --replicas 1",
        "rollout status deploy/web",
        "wait job/j --for condition=complete",
        "create role r --verb get --resource pods",
        "create rolebinding b --clusterrole view --user u",
    ];
    (select(actions), select(vec!["", "-n data"]), select(vec!["", "", "|| true"]))
        .prop_map(|(action, namespace, rescue)| format!("kubectl {namespace} {action} {rescue}"))
}

/// An account whose script differs between two variants, and which may be a hook or upgrade its own release.
fn workload() -> impl Strategy<Value = String> {
    let script = || prop::collection::vec(command(), 1..5).prop_map(|commands| commands.join("; "));
    let upgrades = select(vec![
        "",
        "",
        "; helm upgrade demo .",
        "; helm upgrade demo . --atomic",
        "; helm upgrade demo . --force",
    ]);
    (script(), script(), upgrades, prop::bool::weighted(0.25)).prop_map(|(less, more, upgrade, is_hook)| {
        let hook = "  name: app\n  annotations: {helm.sh/hook: pre-install}\n";
        let pod = |script: String| {
            pod(APP, &(script + upgrade)).replace("  name: app\n", if is_hook { hook } else { "  name: app\n" })
        };
        format!("{{{{ if .Values.more }}}}\n{}{{{{ else }}}}\n{}{{{{ end }}}}\n", pod(more), pod(less))
    })
}

fn roles(account: &'static str) -> impl Strategy<Value = String> {
    let rules = vec!["* *.*", "get,list pods", "get configmaps a", "* deployments.apps", "create,delete secrets"];
    let role = (select(vec![None, Some("apps"), Some("data")]), subsequence(rules, 1..3));
    prop::collection::vec(role, 0..3)
        .prop_map(move |roles| roles.iter().map(|(scope, rules)| grant(account, *scope, rules)).join(""))
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 24, max_shrink_iters: 30, failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn a_suggestion_once_applied_leaves_nothing_missing_and_nothing_unused(
        workload in workload(), own in roles(APP), others in roles("apps/other"),
    ) {
        let config = "version: 1\nmatrix: {variants: {less: {}, more: {set: {more: true}}}}";
        let folder = chart(&[(".helm-rbac.yaml", config), ("templates/rest.yaml", &(workload + &others)), ("templates/own.yaml", &own)]);
        let (yaml, _) = run(helm_rbac().arg("suggest").arg(folder.path()).args(RELEASE).args(["--account", APP]));
        write_files(folder.path(), &[("templates/own.yaml", &yaml)]);
        let (_, report) = audit_json(folder.path(), &RELEASE);
        let account = report["accounts"].as_array().unwrap().iter().find(|it| it["account"] == APP).unwrap();
        prop_assert_eq!(text(account, "needs"), "complete", "{}", account);
        let faults = ["missing-permission", "unused-grant", "invalid-rbac"].map(|rule| findings(&report, rule)).concat();
        prop_assert!(faults.is_empty(), "{:?}\n{}", faults.iter().map(|it| text(it, "message")).collect_vec(), yaml);
    }
}

#[test]
fn an_installer_gets_what_the_server_checks_beyond_the_verb() {
    let objects = "
apiVersion: route.openshift.io/v1
kind: Route
metadata: {name: web}
spec: {host: 'v{{ .Release.Revision }}.example.com'}
---
apiVersion: build.openshift.io/v1
kind: BuildConfig
metadata: {name: image}
spec: {strategy: {customStrategy: {}}}
---
apiVersion: certificates.k8s.io/v1beta1
kind: ClusterTrustBundle
metadata: {name: 'example.com:ca:1'}
spec: {signerName: example.com/ca}";
    let chart = chart(&[("templates/all.yaml", objects)]);
    let all = rules(&for_deployer(&[chart.path().to_str().unwrap()], &["-n", "apps"]).0);
    for rule in [
        "apps: create,update routes/custom-host",
        "apps: create builds/custom image",
        "cluster: attest signers example.com/ca",
    ] {
        assert!(all.iter().any(|it| it == rule), "{rule} is not in {all:#?}");
    }
}

#[test]
fn helm_4_reads_what_it_uninstalls() {
    let chart = chart(&[("templates/a.yaml", "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: a}")]);
    for (major, verbs) in [("3", "delete"), ("4", "get,delete")] {
        let args = ["-n", "apps", "--operations", "uninstall", "--helm-flags", "", "--helm-version", major];
        let all = rules(&for_deployer(&[chart.path().to_str().unwrap()], &args).0);
        assert!(all.contains(&format!("apps: {verbs} configmaps a")), "{all:#?}");
    }
}

/// A name that changes with the revision, an object that only an upgrade has, and a binding that precedes its role.
const CHANGING: &str = r#"
apiVersion: v1
kind: ConfigMap
metadata: {name: "settings-{{ .Release.Revision }}"}
{{- if .Release.IsUpgrade }}
---
apiVersion: v1
kind: ServiceAccount
metadata: {name: upgraded}
{{- end }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: early, annotations: {helm.sh/hook: "pre-install,pre-upgrade"}}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: reader}
subjects: [{kind: Group, name: viewers}]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {name: reader}
rules: [{apiGroups: [""], resources: [pods], verbs: [list]}]
"#;

#[test]
fn audit_and_suggest_agree_on_later_revisions_and_early_bindings() {
    let folder = chart(&[("templates/all.yaml", CHANGING)]);
    let input = [folder.path().to_str().unwrap(), "-n", "apps", "--matrix", "none"];
    let lacking = |rbac: &str| {
        let with = tempfile::NamedTempFile::with_suffix(".yaml").unwrap();
        std::fs::write(&with, rbac).unwrap();
        let flags = ["--installer", "ci/deployer", "--helm-version", "3", "--with", with.path().to_str().unwrap()];
        let (_, report) = audit_json(input[0], &[&input[1..], &flags].concat());
        let found = findings(&report, "missing-permission");
        let permissions = found.iter().flat_map(|finding| finding["permissions"].as_array().unwrap());
        permissions.map(|it| format!("{} {}", text(it, "verb"), text(it, "resource"))).sorted().dedup().collect_vec()
    };
    let (enough, _) = for_deployer(&input, &[]);
    assert_eq!(lacking(&enough), [""; 0]);
    assert_eq!(lacking(&enough.replace(", bind]", "]")), ["bind roles"]);
    let without = |resource: &str| enough.replace(resource, "others");
    assert!(lacking(&without("serviceaccounts")).contains(&"create serviceaccounts".to_owned()));
    let for_first_revision = ["create configmaps", "get,patch,delete configmaps settings-1"];
    let pinned = without("configmaps") + &grant("ci/deployer", Some("apps"), &for_first_revision);
    assert_eq!(lacking(&pinned), ["delete configmaps", "get configmaps", "patch configmaps"]);
    // By the time of an upgrade, the role is there.
    assert!(!for_deployer(&input, &["--operations", "upgrade"]).0.contains("bind]"));
}
