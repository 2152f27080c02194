use itertools::Itertools;
use serde_json::{Value, json};

use super::{Trace, trace};
use crate::manifest::Release;
use crate::needs::{Container, Refusal};

/// A Pod with one container, to which `fields` are added, and a ConfigMap and Secret of `files` mounted in it.
pub fn release(fields: Value, files: Value) -> Release {
    let mounts = json!([{"name": "c", "mountPath": "/scripts"}, {"name": "s", "mountPath": "/secret"}]);
    let mut container = json!({"name": "main", "image": "example/tools", "volumeMounts": mounts});
    container.as_object_mut().unwrap().extend(fields.as_object().unwrap().clone());
    let volumes = json!([{"name": "c", "configMap": {"name": "c"}}, {"name": "s", "secret": {"secretName": "s"}}]);
    let objects = [
        json!({"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "p"},
               "spec": {"containers": [container], "volumes": volumes}}),
        json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "c"}, "data": files}),
        json!({"apiVersion": "v1", "kind": "Secret", "metadata": {"name": "s"}, "stringData": files}),
    ];
    Release::from_yaml(&objects.iter().join("\n---\n"))
}

pub fn script(text: &str) -> Value {
    let env = json!([{"name": "ON", "value": "true"}, {"name": "NS", "value": "edge"}]);
    json!({"command": ["/bin/bash", "-ec", text.replace("$$", "$$$$")], "env": env})
}

fn trace_of(release: &Release) -> crate::error::Result<Trace> {
    let workload = release.workloads().next().unwrap();
    trace(&Container::all_of(release, &workload).next().unwrap())
}

/// Each call as a line, then each gap.
fn lines(fields: Value, files: Value) -> Vec<String> {
    let trace = trace_of(&release(fields, files)).unwrap();
    let calls = trace.calls.iter().map(|call| {
        let input = call.stdin.iter().map(|text| format!("<{text}"));
        let args = call.args.iter().map(ToString::to_string);
        [call.program.clone().unwrap_or("ENTRYPOINT".into())].into_iter().chain(args).chain(input).join(" ")
    });
    calls.chain(trace.gaps.iter().map(|gap| format!("GAP {}", gap.reason))).collect()
}

#[track_caller]
fn check(cases: &[(&str, &[&str])]) {
    let results = cases.iter().map(|(text, wanted)| (text, wanted, lines(script(text), json!({}))));
    let mut wrong =
        results.filter(|(_, wanted, found)| found != *wanted).map(|(text, _, found)| format!("{text}\n=> {found:?}"));
    let wrong = wrong.join("\n\n");
    assert!(wrong.is_empty(), "{wrong}");
}

#[test]
fn text_is_not_a_call() {
    check(&[("# k a\necho 'k b' \"k c\"; cat <<EOF\nk d\nEOF\nsleep 1; command -v k; f() { k e; }", &[])]);
}

#[test]
fn expands_variables() {
    check(&[
        ("KC=\"k -n $NS\"; $KC get", &["k -n edge get"]),
        ("k ${X:-d} ${NS:-d} ${NS:+-n $NS} ${X:+no} \"${X:=a b}\" $X", &["k d edge -n edge a b a b"]),
        ("P=a/b/c.d; k ${P##*/} ${P%/*} ${P#*/} ${P%%/*} ${P//b/x} ${P^^}", &["k c.d a/b b/c.d a a/x/c.d A/B/C.D"]),
        ("A=(x 'y z'); A+=(w); for i in \"${A[@]}\"; do k \"$i\" ${#A[@]}; done", &["k x 3", "k y z 3", "k w 3"]),
        ("k $(cat /var/run/secrets/kubernetes.io/serviceaccount/namespace) `echo b` $(date)-x", &["k apps b …-x"]),
        ("k $(< /var/run/secrets/kubernetes.io/serviceaccount/namespace)", &["k apps"]),
        ("k \"$FROM_IMAGE\" a\\ b \\\n  {x,y}z -o jsonpath={.a}", &["k … a b xz yz -o jsonpath={.a}"]),
        ("export A=$NS/$NS-x; k $A", &["k edge/edge-x"]),
        ("IFS=, read -ra L <<< a,b; for i in ${L[*]}; do k $i; done", &["k a", "k b"]),
        ("A=1; B=2 sh -c 'k $A $B $1' name arg; (A=3); k $A", &["k … 2 arg", "k 1"]),
    ]);
}

#[test]
fn follows_functions_and_wrappers() {
    check(&[
        ("retry() { local n=$1; shift; until \"$@\"; do sleep $n; done; }; retry 3 k a", &["k a"]),
        ("f() { local NS=in; k $NS; }; f; k $NS", &["k in", "k edge"]),
        ("k() { command k -n $NS \"$@\"; }; k a", &["k -n edge a"]),
        ("env A=1 timeout -s KILL 5 nohup /bin/k a; eval \"k $NS\"; exec tini -- k b; k c", &["k a", "k edge", "k b"]),
        ("echo a b | xargs -r k; printf '%s\\n' c d | xargs -I{} k x/{}", &["k a b", "k x/c", "k x/d"]),
        ("trap 'k $NS' EXIT; NS=late; exit 1", &["k late"]),
        ("f() { k a; f; }; f", &["k a"]),
        ("$(date) a", &["GAP a command is only known at run time"]),
    ]);
}

#[test]
fn prunes_only_what_is_decided() {
    check(&[
        ("if [ \"$ON\" = true ]; then k a; elif k b; then k c; else k d; fi", &["k a"]),
        ("[[ $NS == ed* && -z $UNSET ]] || k a; [ -n \"$UNSET\" ] && k b; k c", &["k c"]),
        ("if [ $ON != true ]; then k a; else exit 0; fi; k b", &[]),
        ("case $NS in a|b) k a;; e*) k e;; *) k z;; esac", &["k e"]),
        ("if k a; then N=one; else N=two; fi; k $N", &["k a", "k …"]),
        ("N=one; if k a; then N=two; exit; fi; k $N", &["k a", "k one"]),
        ("N=one; f() { k a && { N=two; return; }; N=six; }; f; k $N", &["k a", "k …"]),
        ("A=--x; k a || A=\"$A --y\"; k $A", &["k a", "k --x -…"]),
        ("i=0; while true; do if [ $i -gt 3 ]; then k a; break; fi; i=$((i+1)); done; k b", &["k a", "k b"]),
        ("F=no; for p in $(date); do F=yes; done; [ $F = no ] && k a; [ $F = yes ] && k b", &["k a", "k b"]),
        ("for i in a b; do [ $i = a ] && continue; k $i; done", &["k b"]),
        ("set -- -n x; while [ $# -gt 0 ]; do case $1 in -n) N=$2; shift;; esac; shift; done; k $N", &["k x"]),
        ("while true; do sleep 1; done & k a", &["k a"]),
    ]);
}

#[test]
fn carries_text_to_standard_input() {
    check(&[
        ("cat <<EOF | k a && k b\n  n: $NS\n  d: $(echo x)\nEOF", &["k a <  n: edge\n  d: x\n", "k b"]),
        ("true && k a <<-'EOF' >/dev/null\n\t$NS\n\tEOF\nk b", &["k a <$NS\n", "k b"]),
        ("cat > /tmp/f <<EOF\na\nEOF\necho b >> /tmp/f; k < /tmp/f", &["k <a\nb\n"]),
        ("if k -f - <<EOF; then k y 2>&1; fi\n\\$a\nEOF", &["k -f - <$a\n", "k y"]),
        (
            "echo 'a <<EOF'; k a\nX=\"$(cat <<EOF\nit's $NS/$NS-x\nEOF\n)\"; k \"$X\" - 2>&1",
            &["k a", "k it's edge/edge-x -"],
        ),
        ("echo '${NS}' | envsubst | k >/dev/null a", &["k a <edge\n"]),
        ("printf 'a b\\nc d\\n' | while read -r x y; do k $y </dev/null; done", &["k b <", "k d <"]),
    ]);
}

#[test]
fn runs_mounted_scripts() {
    let files = json!({"run.sh": "#!/bin/sh\r\n. \"$(dirname \"$0\")/lib.sh\"\r\nf \"$1\"\r\n", "lib.sh": "f() { k $1; }",
                       "tool": "#!/usr/bin/env python3\nk()"});
    let run = |fields| lines(fields, files.clone());
    assert_eq!(run(json!({"command": ["/scripts/run.sh", "a"]})), ["k a"]);
    assert_eq!(run(json!({"command": ["bash", "-o", "pipefail", "./run.sh", "a"], "workingDir": "/scripts"})), ["k a"]);
    assert_eq!(run(script("cd /scripts && ./run.sh a; ./tool; sh /app/start.sh")), ["k a", "tool", "start.sh"]);
}

#[test]
fn knows_entrypoints_probes_and_hooks() {
    let run = |fields| lines(fields, json!({}));
    assert_eq!(run(json!({"args": ["--flag"]})), ["ENTRYPOINT --flag"]);
    assert_eq!(run(json!({"image": "mirror.example/bitnami/kubectl:1.30", "args": ["get"]})), ["kubectl get"]);
    assert_eq!(run(json!({"image": "busybox", "args": ["sleep", "1"]})), [""; 0]);
    let exec = |name| json!({"exec": {"command": ["k", name]}});
    let fields = json!({"args": ["sh", "-c", "k a"], "livenessProbe": exec("b"), "lifecycle": {"preStop": exec("c")}});
    assert_eq!(run(fields), ["k a", "k b", "k c"]);
}

#[test]
fn notes_what_a_failure_leads_to() {
    let text = "k a; k b || true; until k c 2>/dev/null; do :; done; k d || exit 1; X=$(k e 2>/dev/null)";
    let calls = trace_of(&release(script(text), json!({}))).unwrap().calls;
    let (silent, stalls) = (Some(Refusal::Silent), Some(Refusal::Stalls));
    assert_eq!(calls.iter().map(|call| call.on_failure).collect_vec(), [None, silent, stalls, None, silent]);
}

#[test]
fn keeps_the_text_of_a_secret_to_itself() {
    let files = json!({"env": "A=hunter2\nf() { echo hunter2; }\nhunter2 x"});
    let found = lines(script(". /secret/env; k $A $(f) $(cat /secret/env)"), files);
    assert_eq!(found, ["k … … …", "GAP a script in a Secret runs a program that is not followed"]);
}

#[test]
fn points_at_the_line_of_each_call() {
    let release = Release::from_yaml(
        "apiVersion: v1\nkind: Pod\nmetadata: {name: p}\nspec:\n  containers:\n  - env: [{name: A, value: a}]\n    \
         command:\n    - sh\n    - -c\n    - |\n      echo\n      k $(A)\n      eval 'k b'\n      sh -c '\n        k c\n      '\n      A=b\n      eval 'k b'\n",
    );
    assert_eq!(trace_of(&release).unwrap().calls.iter().map(|call| call.location.line).collect_vec(), [12, 13, 15, 18]);
}

#[test]
fn bounds_its_work() {
    let ten = "for i in 0 1 2 3 4 5 6 7 8 9; do ";
    let endless = [
        format!("{}:{}", ten.repeat(12), "; done".repeat(12)),
        format!("{}k{}", "( ".repeat(5000), " )".repeat(5000)),
        format!("k {}a{}", "${X:-".repeat(4000), "}".repeat(4000)),
        format!("{}k", "nohup ".repeat(5000)),
        "E='eval \"$E\"; eval \"$E\"'; eval \"$E\"".to_owned(),
        "if then fi ) (".to_owned(),
    ];
    for text in endless {
        assert!(lines(script(&text), json!({})).iter().any(|line| line.starts_with("GAP")), "{text:.40}");
    }
    assert_eq!(lines(script(&format!("A=x; {} k \"${{A:0:1}}\"", "A=$A$A; ".repeat(80))), json!({})), ["k …"]);
    assert_eq!(lines(script(&format!("{}k", "true && ".repeat(3000))), json!({})), ["k"]);
    assert!(trace_of(&release(script(&"#".repeat(crate::limits::SCRIPT_BYTES + 1)), json!({}))).is_err());
}
