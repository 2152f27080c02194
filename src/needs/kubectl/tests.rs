//! How command lines are read. tests/cluster/kubectl.rs holds each command's requests against a real API server.

use itertools::Itertools;
use serde_json::{Value, json};

use crate::needs::shell::tests::{release, script};
use crate::needs::{Container, Matching, Refusal, http, shell};

/// The needs that are not tolerated, then the gaps.
fn summary(text: &str, files: Value) -> String {
    let release = release(script(text), files);
    let workload = release.workloads().next().unwrap();
    let container = Container::all_of(&release, &workload).next().unwrap();
    let mut lines = Vec::new();
    for call in shell::trace(&container).unwrap().calls {
        let is_kubectl = matches!(call.program.as_deref(), Some("kubectl" | "oc"));
        let derived = if is_kubectl { super::needs(&call, &container) } else { http::needs(&call, &container) };
        for need in derived.needs.iter().filter(|need| need.refusal != Refusal::Tolerated) {
            let name = if need.matching == Matching::SomeName { " (some name)" } else { "" };
            let refusal = if need.refusal == Refusal::Fails { String::new() } else { format!(" ({:?})", need.refusal) };
            lines.push(format!("{}{name}{refusal}{}", need.permission, if need.guessed { " (guessed)" } else { "" }));
        }
        lines.extend(derived.gaps.iter().map(|gap| format!("GAP {}", gap.reason)));
    }
    lines.join("; ")
}

#[track_caller]
pub fn check(cases: &[(impl AsRef<str>, &str)]) {
    let results = cases.iter().map(|(text, wanted)| (text.as_ref(), wanted, summary(text.as_ref(), json!({}))));
    let wrong = results
        .filter(|(_, wanted, found)| found != *wanted)
        .map(|(text, _, found)| format!("{text}\n=> {found}"))
        .join("\n\n");
    assert!(wrong.is_empty(), "{wrong}");
}

#[test]
fn finds_the_targets() {
    check(&[
        ("kubectl -nx get DEPLOYMENTS.v1.apps a -n y -oyaml", r#"get deployments.apps "a" in y"#),
        ("kubectl get ev,no -A -n x", "list events; list nodes"),
        ("kubectl get cm/a sc.storage/b", r#"get configmaps "a" in apps; get storageclasses.storage.k8s.io "b""#),
        ("kubectl get po --field-selector metadata.name=a", r#"list pods "a" in apps"#),
        ("kubectl logs -f a main", r#"get pods "a" in apps; get pods/log "a" in apps"#),
        ("kubectl exec -it a -- ls -n x", r#"create pods/exec "a" in apps; get pods "a" in apps"#),
        ("kubectl cp f x/a:/tmp", r#"create pods/exec "a" in x; get pods "a" in x"#),
        ("kubectl label no a b/c=d e-", r#"get nodes "a"; patch nodes "a""#),
        ("oc adm taint nodes a b:NoSchedule", r#"get nodes "a"; patch nodes "a""#),
        ("kubectl get clusterwidgets.example.com", "list clusterwidgets.example.com (guessed)"),
        ("kubectl version; kubectl get --help; kubectl create cm a --dry-run=client", ""),
    ]);
}

#[test]
fn follows_one_command_into_the_next() {
    let apply = r#"create secrets in x; get secrets "a" in x; patch secrets "a" in x"#;
    check(&[
        (
            "kubectl create secret tls a -n x --dry-run=client -o yaml | kubectl label -f - --local a=b -o yaml | kubectl apply -f -",
            apply,
        ),
        (
            "kubectl apply -f - <<EOF\napiVersion: v1\nkind: Secret\nmetadata: {name: a, namespace: x}\ndata:\n  a: |\n    b\n$(date)\nEOF",
            apply,
        ),
        (
            "kubectl get jobs -o name | grep old | xargs kubectl delete",
            "list jobs.batch in apps; delete jobs.batch in apps (some name); \
             GAP the object name of `kubectl delete` is only known at run time",
        ),
        ("kubectl config set-context --current --namespace=x; kubectl get po", "list pods in x"),
        ("POD_NAMESPACE=x kubectl get po", "list pods in x"),
    ]);
}

#[test]
fn guesses_nothing() {
    let namespace = "GAP the namespace of `kubectl get` is only known at run time";
    check(&[
        ("kubectl get po -n $(date)", namespace),
        ("kubectl get no -n $(date)", "list nodes"),
        (
            "F=; date && F='-n x'; kubectl get po $F",
            &format!("GAP some arguments of `kubectl get` are only known at run time; {namespace}"),
        ),
        ("kubectl get $(date)", "GAP the resource of `kubectl get` is only known at run time"),
        ("kubectl $(date) po", "GAP the command of `kubectl` is only known at run time"),
        (
            "kubectl apply -f https://example.com/a.yaml",
            "GAP the manifest of `kubectl apply` is only known at run time",
        ),
        ("date | kubectl apply -f -", "GAP the manifest of `kubectl apply` is only known at run time"),
        ("kubectl get widgets", "GAP no CRD in sight says what `widgets` is to `kubectl get`; supply it with --with"),
        ("kubectl proxy", "GAP what `kubectl proxy` asks for is not known"),
    ]);
}

#[test]
fn tells_the_account_from_other_identities() {
    let other = "GAP `kubectl get` is pointed at another cluster or identity";
    let own = "export KUBECONFIG=/tmp/k; kubectl config set-cluster c --server=https://$KUBERNETES_SERVICE_HOST; \
               kubectl config set-credentials u --token=$(cat /var/run/secrets/kubernetes.io/serviceaccount/token); kubectl get no";
    check(&[
        ("KUBECONFIG=/etc/k kubectl get no", other),
        ("kubectl get no --context edge", other),
        ("kubectl get no --token $(date)", other),
        ("aws eks update-kubeconfig; kubectl get no", other),
        (own, "list nodes"),
        (&own.replace("$KUBERNETES_SERVICE_HOST", "edge"), other),
        ("kubectl get no --as system:serviceaccount:x:a", r#"impersonate serviceaccounts "a" in x"#),
    ]);
}

#[test]
fn weighs_what_the_script_does_with_a_refusal() {
    check(&[
        ("kubectl get no || true", "list nodes (Silent)"),
        ("if kubectl auth can-i list nodes; then kubectl get no; fi; kubectl get ns", "list namespaces"),
        ("kubectl auth can-i list nodes || exit 1; kubectl get no", "list nodes"),
        ("kubectl auth can-i get nodes && kubectl delete no a", r#"delete nodes "a""#),
    ]);
}

#[test]
fn can_i_makes_a_command_optional_only_where_its_answer_can_skip_it() {
    let (ask, get) = ("kubectl auth can-i list nodes", "kubectl get no");
    check(&[
        (format!("until {ask}; do sleep 1; done; {get}"), "list nodes"),
        (format!("for i in 1 2 3; do if {ask}; then break; fi; sleep 2; done; {get}"), "list nodes"),
        (format!("while true; do if {ask}; then {get}; exit 0; fi; sleep 2; done"), "list nodes"),
        (format!("w() {{ while [ \"$({ask})\" != yes ]; do sleep 1; done; }}; w; {get}"), "list nodes"),
        (format!("if {ask}; then echo ok; else echo warning; fi; {get}"), "list nodes"),
        (format!("{ask} || true; {get}"), "list nodes"),
        (format!("while true; do if {ask}; then {get}; fi; sleep 60; done"), ""),
        (format!("{ask} || exit 0; {get}"), ""),
        (format!("if {ask}; then ok=1; fi; if [ -n \"$ok\" ]; then {get}; fi"), ""),
        (format!("may() {{ {ask} && true; }}; if may; then {get}; fi"), ""),
    ]);
}

#[test]
fn a_manifest_needs_what_the_server_checks_beyond_the_verb() {
    let route = "{apiVersion: route.openshift.io/v1, kind: Route, metadata: {name: a}, spec: {host: a.example}}";
    let wanted = "create routes.route.openshift.io in apps; create routes.route.openshift.io/custom-host in apps";
    check(&[(format!("echo '{route}' | kubectl create -f -"), wanted)]);
}

#[test]
fn reads_mounted_manifests_but_shows_nothing_of_a_secret() {
    let files = json!({"a.yaml": "apiVersion: v1\nkind: Node\nmetadata: {name: hunter2}", "run": "kubectl get hunter2; kubectl get po -n hunter2"});
    assert_eq!(summary("kubectl delete -f /scripts", files.clone()), r#"delete nodes "hunter2""#);
    let hidden = summary("kubectl delete -f /secret; sh /secret/run", files);
    assert!(hidden.starts_with("delete nodes (some name); GAP") && !hidden.contains("hunter2"), "{hidden}");
}
