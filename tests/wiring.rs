//! Accounts, bindings and rules that do not connect, and the look-alikes that are no fault.

mod support;

use itertools::Itertools;
use serde_json::Value;
use support::{audit_json, chart, findings, project_path};

const RULES: [&str; 9] = [
    "dangling-binding",
    "duplicate-object",
    "ineffective-rule",
    "invalid-rbac",
    "missing-account",
    "missing-permission",
    "missing-token",
    "unbound-role",
    "unused-account",
];

/// A sound release around an opaque image. Each test breaks it by replacing some text.
const SOUND: &str = r#"apiVersion: v1
kind: ServiceAccount
metadata: {name: demo-app} # account
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {name: demo-reader} # role
rules:
  - {apiGroups: [""], resources: [pods], verbs: [get]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: demo-binding} # binding
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: demo-reader}
subjects:
  - {kind: ServiceAccount, name: demo-app, namespace: apps}
---
apiVersion: batch/v1
kind: Job
metadata: {name: demo-job} # job
spec:
  template:
    spec:
      serviceAccountName: demo-app
      containers: [{name: main, image: acme/app}]
"#;
const RULE: &str = r#"{apiGroups: [""], resources: [pods], verbs: [get]}"#;
const SUBJECT: &str = "{kind: ServiceAccount, name: demo-app, namespace: apps}";
const ROLE_REF: &str = "kind: Role, name: demo-reader}";
const RUNS_AS: &str = "serviceAccountName: demo-app";
const GETS_POD: (&str, &str) = ("image: acme/app", "image: kubectl, command: [kubectl, get, pod, a]");

fn audit(edits: &[(&str, &str)], extra: &str, values: &str) -> Value {
    let edit = |text: String, (old, new): &(&str, &str)| {
        assert!(text.contains(old), "{old}");
        text.replace(old, new)
    };
    let template = edits.iter().fold(SOUND.to_owned(), edit);
    let chart = chart(&[("templates/all.yaml", &template), ("templates/extra.yaml", extra), ("values.yaml", values)]);
    audit_json(chart.path(), &["--release", "demo", "-n", "apps", "--matrix", "none"]).1
}

/// Asserts the wiring findings, as "SEVERITY RULE, ...", and that one of them says `words`.
#[track_caller]
fn expect(report: &Value, verdict: &str, words: &str) {
    assert_eq!(report["errors"], serde_json::json!([]));
    let found = RULES.iter().flat_map(|rule| findings(report, rule)).collect_vec();
    let text = |finding: &Value, key: &str| finding[key].as_str().expect("a string").to_owned();
    let actual =
        found.iter().map(|finding| format!("{} {}", text(finding, "severity"), text(finding, "rule"))).join(", ");
    let said = found.iter().map(|finding| format!("{}\n{}", text(finding, "message"), text(finding, "fix"))).join("\n");
    assert_eq!(actual, verdict, "{said}");
    assert!(said.contains(words), "{said}");
}

#[track_caller]
fn check(edits: &[(&str, &str)], verdict: &str, words: &str) {
    expect(&audit(edits, "", ""), verdict, words);
}

/// The edit that makes the object marked `# name` a hook.
fn hook(name: &str, events: &str, weight: i32) -> (String, String) {
    let annotations = format!(r#"annotations: {{helm.sh/hook: "{events}", helm.sh/hook-weight: "{weight}"}}"#);
    (format!("}} # {name}"), format!(", {annotations}}}"))
}

#[track_caller]
fn check_hooks(hooks: &[(String, String)], verdict: &str, words: &str) {
    check(&hooks.iter().map(|(old, new)| (old.as_str(), new.as_str())).collect_vec(), verdict, words);
}

fn rule(group: &str, resource: &str, verbs: &str) -> String {
    format!(r#"{{apiGroups: ["{group}"], resources: ["{resource}"], verbs: [{verbs}]}}"#)
}

fn pinned(resource: &str, verbs: &str, name: &str) -> String {
    format!(r#"{{apiGroups: [""], resources: [{resource}], verbs: [{verbs}], resourceNames: ["{name}"]}}"#)
}

fn object(api_version: &str, kind: &str, name: &str, rest: &str) -> String {
    format!("---\napiVersion: {api_version}\nkind: {kind}\nmetadata: {{name: {name}}}\n{rest}\n")
}

#[test]
fn a_sound_release_is_quiet() {
    check(&[], "", "");
    check(&[GETS_POD], "", "");
}

#[test]
fn a_pod_that_names_the_wrong_account_is_one_finding() {
    let misnamed = (RUNS_AS, "serviceAccountName: demo-worker");
    check(&[misnamed], "high missing-account", "creates ServiceAccount apps/demo-app instead");
    check(&[misnamed, GETS_POD], "high missing-account, info missing-permission", "does not exist");
    check(&[("} # job", ", namespace: other}")], "high missing-account", "the same namespace");
}

#[test]
fn all_that_an_absent_account_lacks_is_one_finding() {
    let pod = "spec: {serviceAccountName: stranger, containers: [{name: a, image: kubectl,\n  \
        command: [sh, -c, 'kubectl get nodes; kubectl delete secret b']}]}";
    let report = audit(&[], &object("v1", "Pod", "extra", pod), "");
    expect(&report, "high missing-account, high missing-permission", "secrets");
}

#[test]
fn an_account_that_a_value_names_is_the_users_unless_the_chart_should_create_it() {
    let by_value = [(RUNS_AS, "serviceAccountName: {{ .Values.serviceAccount.name }}")];
    let verdict = "info missing-account, low unused-account";
    expect(&audit(&by_value, "", "serviceAccount: {name: mine}"), verdict, "the value serviceAccount.name");
    expect(&audit(&by_value, "", "serviceAccount: {name: mine, create: true}"), "high missing-account", "apps/mine");
}

#[test]
fn a_hook_has_only_the_accounts_and_grants_of_its_moment() {
    let job = || hook("job", "pre-install", 0);
    let early = |name| hook(name, "pre-install", -1);
    check_hooks(&[job()], "high missing-account", "only after the pre-install hook");
    check_hooks(&[hook("job", "post-delete", 0)], "high missing-account", "Helm has deleted");
    check_hooks(&[job(), hook("account", "pre-install", 1)], "high missing-account", "comes later");
    check_hooks(&[job(), early("account")], "high dangling-binding", "without the rules of Role apps/demo-reader");
    check_hooks(&[job(), early("account"), early("role"), early("binding")], "", "");
    check_hooks(&[hook("job", "pre-upgrade,post-install", 0)], "", "");
}

#[test]
fn a_pod_that_calls_the_api_needs_a_token() {
    let unmounted = ("} # account", "}\nautomountServiceAccountToken: false");
    check(&[GETS_POD, unmounted], "high missing-token", "no token is mounted");
    check(&[GETS_POD, unmounted, (RUNS_AS, &format!("{RUNS_AS}\n      automountServiceAccountToken: true"))], "", "");
    check(&[unmounted], "", "");
}

#[test]
fn an_absent_role_is_high_only_if_it_looks_like_the_charts_own() {
    for (role, words) in [
        ("kind: ClusterRole, name: demo-reader}", "Did you mean Role apps/demo-reader?"),
        ("kind: Role, name: demo-chart-reader}", "Did you mean Role apps/demo-reader?"),
    ] {
        check(&[(ROLE_REF, role)], "high dangling-binding", words);
    }
    for (role, severity, words) in [
        ("kind: Role, name: view}", "high", "Did you mean ClusterRole view?"),
        ("kind: ClusterRole, name: veiw}", "high", "Did you mean ClusterRole view?"),
        ("kind: Role, name: extension-apiserver-authentication-reader}", "high", "a RoleBinding in kube-system"),
        ("kind: ClusterRole, name: cluster-monitoring-view}", "low", "unless the cluster has"),
        ("kind: ClusterRole, name: 'system:image-puller'}", "info", "unless the cluster has"),
    ] {
        check(&[(ROLE_REF, role)], &format!("{severity} dangling-binding, low unbound-role"), words);
    }
}

#[test]
fn a_subject_is_high_only_if_it_is_meant_for_an_account_of_the_release() {
    for (subject, words) in [
        ("{kind: ServiceAccount, name: demo-app, namespace: default}", "Set the subject's namespace to apps"),
        ("{kind: ServiceAccount, name: demo-chart-app}", "Name the subject demo-app"),
        ("{kind: User, name: demo-app}", "Use `kind: ServiceAccount`"),
        ("{kind: Group, name: 'system:serviceaccount:apps'}", "system:serviceaccounts:NAMESPACE"),
    ] {
        check(&[(SUBJECT, subject)], "high dangling-binding", words);
    }
    for subject in ["{kind: User, name: 'system:serviceaccount:apps:demo-app'}", "{kind: Group, name: developers}"] {
        check(&[(SUBJECT, subject)], "", "");
    }
    let collector = object("opentelemetry.io/v1beta1", "OpenTelemetryCollector", "demo-node", "spec: {}");
    expect(&audit(&[(SUBJECT, "{kind: ServiceAccount, name: demo-node-collector}")], &collector, ""), "", "");
    let with_outsider = format!("{SUBJECT}\n  - {{kind: ServiceAccount, name: prometheus, namespace: monitoring}}");
    check(&[(SUBJECT, &with_outsider)], "low dangling-binding", "monitoring/prometheus");
}

#[test]
fn a_rule_that_matches_nothing_says_what_was_meant() {
    for (written, words) in [
        (rule("", "pod", "get"), "did you mean `pods`?"),
        (rule("", "ConfigMaps", "get"), "did you mean `configmaps`?"),
        (rule("", "deploy", "get"), "did you mean `deployments` of `apps`?"),
        (rule("rbac.authorization.k8s.io", "rolebidings", "get"), "did you mean `rolebindings`?"),
        (rule("monitoring.coreos.com", "servicemonitor", "get"), "did you mean `servicemonitors`?"),
        (rule("", "pods/logs", "get"), "did you mean `pods/log`?"),
        (rule("", "pods/*", "get"), "only `*` and `*/SUBRESOURCE` are wildcards"),
        (rule("", "jobs", "get"), "`jobs` is in `batch`"),
        (rule("core", "pods", "get"), "`pods` is in the core group"),
        (rule("apps/v1", "*", "get"), "did you mean `apps`?"),
        (rule("networking.k8.io", "ingresses", "get"), "is in `networking.k8s.io`"),
        (rule("extensions", "ingresses", "get"), "has moved from `extensions` to `networking.k8s.io`"),
        (rule("", "pods", "GET"), "did you mean `get`?"),
        (rule("", "pods", "get, udpate"), "did you mean `update`?"),
        (rule("", "pods", "read"), "did you mean `get`?"),
        (rule("", "nodes", "list"), "lists `nodes`, but a RoleBinding grants nothing at cluster scope"),
        (rule("", "namespaces", "list"), "kind: ClusterRoleBinding"),
        (pinned("configmaps", "get, create", "lock"), "`create` is pinned"),
        (pinned("configmaps", "get", "app-*"), "a literal name"),
    ] {
        check(&[(RULE, &written)], "high ineffective-rule", words);
    }
}

#[test]
fn rules_that_only_look_wrong_are_left_alone() {
    let also = |first: String, second: String| format!("{first}\n  - {second}");
    for written in [
        r#"{apiGroups: [extensions, apps, ""], resources: [deployments, pods], verbs: [get]}"#.to_owned(),
        also(rule("extensions", "ingresses", "get"), rule("networking.k8s.io", "ingresses", "get")),
        also(pinned("configmaps", "get, create", "lock"), rule("", "configmaps", "create")),
        rule("acme.example", "widget", "set, frobnicate"),
        rule("policy", "podsecuritypolicies", "use"),
        rule("security.openshift.io", "securitycontextconstraints", "use"),
        rule("", "namespaces", "get"),
        rule("", "namespaces/finalizers", "update"),
        rule("", "", "get"),
        rule("*", "*/scale", "get"),
        rule("route.openshift.io", "routers/metrics", "get"),
        "{apiGroups: [cert-manager.io], resources: [signers], verbs: [approve], resourceNames: [a.io/*]}".to_owned(),
        pinned("serviceaccounts/token", "create", "demo-app"),
        pinned("configmaps", "list, watch", "settings"),
    ] {
        check(&[(RULE, &written)], "", "");
    }
    check(&[(RULE, &also(rule("", "pod", "get"), RULE.into()))], "low ineffective-rule", "Another rule grants");
    check(&[(RULE, &also(rule("", "job", "get"), RULE.into())), GETS_POD], "low ineffective-rule", "`jobs`");
}

#[test]
fn what_a_shared_or_generated_role_lists_in_vain_does_not_fail() {
    let switched = "{{ if true }}\nkind: Role\n{{ else }}\nkind: ClusterRole\n{{ end }}\nmetadata";
    let other = "apiVersion: rbac.authorization.k8s.io/v1\nkind: ClusterRole\n\
        metadata: {name: demo-view, labels: {rbac.authorization.k8s.io/aggregate-to-view: 'true'}}\n---\napiVersion: v1";
    let edits = [("kind: Role\nmetadata", switched), ("apiVersion: v1", other), (RULE, &rule("", "nodes", "list"))];
    check(&edits, "medium ineffective-rule", "lists `nodes`");

    let cluster_wide = ("kind: Role", "kind: ClusterRole");
    let on_node = |verbs| pinned("nodes", verbs, "first");
    check(&[cluster_wide, (RULE, &on_node("create, delete, get, update"))], "medium ineffective-rule", "is pinned");
    check(&[cluster_wide, (RULE, &on_node("create, get"))], "high ineffective-rule", "is pinned");
}

#[test]
fn two_charts_that_collide_are_one_finding() {
    let metadata = "apiVersion: v2\nname: sub\nversion: 1.0.0";
    let files =
        [("templates/all.yaml", SOUND), ("charts/sub/Chart.yaml", metadata), ("charts/sub/templates/all.yaml", SOUND)];
    let (_, report) = audit_json(chart(&files).path(), &["-n", "apps", "--matrix", "none"]);
    expect(&report, "high duplicate-object", "collide on 3 more objects");
}

#[test]
fn a_pinned_name_drifts_only_from_an_object_that_nothing_else_explains() {
    let secret = object("v1", "Secret", "demo-chart-token", "");
    let pin = |name| pinned("secrets", "get", name);
    expect(&audit(&[(RULE, &pin("demo-token"))], &secret, ""), "high ineffective-rule", "mean `demo-chart-token`?");
    expect(&audit(&[(RULE, &pin("demo-chart-token"))], &secret, ""), "", "");
    expect(&audit(&[(RULE, &pin("demo-chart-tls"))], &secret, ""), "", "");
    let wants_other = ("image: acme/app", "image: acme/app, args: [--secret-name=demo-chart-token]");
    let report = audit(&[(RULE, &pin("demo-credentials")), wants_other], &secret, "");
    expect(&report, "high ineffective-rule", "no Secret is named `demo-credentials`");
    let is_told = ("image: acme/app", "image: acme/app, args: [--secret=demo-token]");
    expect(&audit(&[(RULE, &pin("demo-token")), is_told], &secret, ""), "", "");
}

#[test]
fn a_fault_that_explains_a_missing_permission_lends_it_the_fix() {
    let verdict = |rule| format!("info {rule}, high missing-permission");
    check(&[GETS_POD, ("[pods]", "[pod]")], &verdict("ineffective-rule"), "# Write `pods`.");
    check(
        &[GETS_POD, (ROLE_REF, "kind: ClusterRole, name: demo-reader}")],
        &verdict("dangling-binding"),
        "Set roleRef",
    );
    check(&[GETS_POD, (RUNS_AS, "")], "high missing-permission, info unused-account", "runs as `default`");

    let case = project_path("charts-under-test/cases/scripts/dangling-role-ref");
    let (_, report) = audit_json(case, &["--release", "demo", "-n", "apps", "--matrix", "none"]);
    expect(&report, &verdict("dangling-binding"), "Did you mean");
}

#[test]
fn commands_that_lack_the_same_permission_are_one_finding() {
    let script = r#"image: kubectl, command: [sh, -c, "kubectl get secret a\nkubectl describe secret a"]"#;
    check(&[("image: acme/app", script)], "high missing-permission", "cannot get secrets named a in apps");
}

#[test]
fn leader_election_creates_its_lease_unless_the_chart_ships_one() {
    let elects = ("image: acme/app", "image: acme/app, args: [--leader-elect]");
    let edits = [elects, (RULE, &rule("coordination.k8s.io", "leases", "get, update"))];
    check(&edits, "high missing-permission", "cannot create leases");
    expect(&audit(&edits, &object("coordination.k8s.io/v1", "Lease", "lock", ""), ""), "", "");
}

#[test]
fn what_the_server_rejects_or_widens_is_invalid() {
    check(&[("verbs: [get]", "verbs: [get], resourceName: [a]")], "high invalid-rbac", "grants more than it says");
    check(&[("verbs: [get]", "verb: [get]")], "high invalid-rbac", "Rename `verb` to `verbs`");
    check(&[("kind: RoleBinding", "kind: ClusterRoleBinding")], "high invalid-rbac", "is not ClusterRole");
    check(&[("verbs: [get]", "verbs: []"), GETS_POD], "high invalid-rbac, info missing-permission", "no `verbs`");
    check(&[(ROLE_REF, "kind: Role, name: demo-reader, namespace: apps}")], "medium invalid-rbac", "`namespace`");
}

#[test]
fn namesakes_collide_unless_one_is_a_hook() {
    let account = object("v1", "ServiceAccount", "demo-app", "");
    expect(&audit(&[], &account, ""), "high duplicate-object", "rendered twice");
    expect(
        &audit(&[], &object("v1", "ConfigMap", "a", "").repeat(2), ""),
        "medium duplicate-object",
        "ConfigMap apps/a",
    );
    let (old, new) = hook("account", "pre-install", 0);
    expect(&audit(&[(&old, &new)], &account, ""), "", "");
}

#[test]
fn idle_roles_and_accounts_are_low_unless_something_else_uses_them() {
    let role = |name| object("rbac.authorization.k8s.io/v1", "ClusterRole", name, &format!("rules: [{RULE}]"));
    let account = object("v1", "ServiceAccount", "spare", "");
    expect(&audit(&[], &(role("spare") + &account), ""), "low unbound-role, low unused-account", "apps/spare");
    expect(&audit(&[], &role("spare, labels: {rbac.authorization.k8s.io/aggregate-to-view: 'true'}"), ""), "", "");
    let prometheus = object("monitoring.coreos.com/v1", "Prometheus", "main", "spec: {serviceAccountName: spare}");
    expect(&audit(&[], &(account.clone() + &prometheus), ""), "", "");
    let flags = ("image: acme/app", "image: acme/app, args: [--worker-service-account, spare, --worker-role=spare]");
    expect(&audit(&[flags], &(role("spare") + &account), ""), "", "");
}

#[test]
fn a_token_that_the_charts_defaults_withhold_is_not_the_users_to_supply() {
    let by_value = ("} # account", "}\nautomountServiceAccountToken: {{ .Values.automountToken }}");
    let template = SOUND.replace(by_value.0, by_value.1).replace(GETS_POD.0, GETS_POD.1);
    for (default, verdict) in
        [("automountToken: false", "high missing-token"), ("automountToken: true", "info missing-token")]
    {
        let chart = chart(&[("templates/all.yaml", &template), ("values.yaml", default)]);
        expect(&audit_json(chart.path(), &["--release", "demo", "-n", "apps"]).1, verdict, "no token is mounted");
    }
}

#[test]
fn exploration_does_not_fail_a_chart_for_pointing_its_program_elsewhere() {
    let looks = "image: kubectl, command: [kubectl, get, pod, a, -n, {{ .Values.watchNamespace | default .Release.Namespace }}]";
    let template = SOUND.replace(GETS_POD.0, looks);
    let chart = chart(&[("templates/all.yaml", &template), ("values.yaml", "watchNamespace: ''")]);
    let audit = |extra: &[&str]| audit_json(chart.path(), &[&["--release", "demo", "-n", "apps"], extra].concat()).1;
    expect(&audit(&[]), "medium missing-permission", "meant to go with others");
    expect(&audit(&["--set", "watchNamespace=prod"]), "high missing-permission", "in prod");
}

#[test]
fn exploration_does_not_fail_a_hook_for_how_a_made_up_name_sorts() {
    let (job, account) = (hook("job", "post-install", 0), hook("account", "post-install", 0));
    let template = SOUND
        .replace(&job.0, &job.1)
        .replace(&account.0, &account.1)
        .replace("demo-job", "b-job")
        .replace("demo-app", "{{ .Values.serviceAccount.name | default `a` | quote }}");
    let values = "serviceAccount: {create: true, name: ''}";
    let chart = chart(&[("templates/all.yaml", &template), ("values.yaml", values)]);
    let audit = |extra: &[&str]| audit_json(chart.path(), &[&["--release", "demo", "-n", "apps"], extra].concat()).1;
    expect(&audit(&[]), "medium missing-account", "may sort the other way");
    expect(&audit(&["--set", "serviceAccount.name=z"]), "high missing-account", "comes later");
}
