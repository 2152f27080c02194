//! Generated pods get the same verdict from us as from a real API server, by server-side dry run.

use std::collections::{BTreeMap, HashMap};

use fastrand::Rng;
use itertools::{Itertools, iproduct};
use serde_json::{Value, json};

use crate::support::cluster::Cluster;
use crate::support::{findings, helm_rbac, json_report};

const SEED: u64 = 7;
/// Policy versions around those at which a control changes.
const VERSIONS: [&str; 14] = [
    "v1.7", "v1.18", "v1.19", "v1.22", "v1.23", "v1.24", "v1.25", "v1.27", "v1.29", "v1.31", "v1.32", "v1.33", "v1.35",
    "latest",
];

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Verdict {
    Admitted,
    Forbidden,
    /// Validation comes before Pod Security.
    Invalid,
}

fn merge(into: &mut Value, edit: &Value) {
    match (into.is_object(), edit.as_object()) {
        (true, Some(map)) => map.iter().for_each(|(key, value)| merge(&mut into[key], value)),
        _ => *into = edit.clone(),
    }
}

/// A pod that meets Restricted, on Linux or on Windows, with up to three edits.
fn generate(random: &mut Rng, edits: &Value, name: &str, namespace: &str) -> Value {
    let is_windows = random.u8(..4) == 0;
    let hardened = json!({"allowPrivilegeEscalation": false, "capabilities": {"drop": ["ALL"]}});
    let context = if is_windows { json!({}) } else { hardened };
    let mut pod = json!({
        "apiVersion": "v1", "kind": "Pod", "metadata": {"name": name, "namespace": namespace},
        "spec": {
            "securityContext": {"runAsNonRoot": true},
            "containers": [{"name": "main", "image": "app", "securityContext": context}],
            "initContainers": [{"name": "side", "image": "app", "restartPolicy": "Always", "securityContext": context}],
        },
    });
    let base = match (is_windows, random.u8(..4)) {
        (true, 0) => json!({"os": {"name": "windows"}, "hostNetwork": true}),
        (true, _) => json!({"os": {"name": "windows"}}),
        (false, 0) => json!({"hostUsers": false, "securityContext": {"seccompProfile": {"type": "RuntimeDefault"}}}),
        (false, _) => json!({"securityContext": {"seccompProfile": {"type": "RuntimeDefault"}}}),
    };
    merge(&mut pod["spec"], &base);
    for _ in 0..random.usize(1..=3) {
        let kind = ["pod", "context", "container"][random.usize(..3)];
        let edit = random.choice(edits[kind].as_array().expect("a list of edits")).expect("an edit");
        let places = ["/spec/containers/0", "/spec/initContainers/0", "/spec"];
        let (place, edit) = match kind {
            "pod" => ("", edit.clone()),
            "context" => (places[random.usize(..3)], json!({"securityContext": edit})),
            _ => (places[random.usize(..2)], edit.clone()),
        };
        merge(pod.pointer_mut(place).expect("the pod has that part"), &edit);
    }
    let disk = json!({"name": "disk", "persistentVolumeClaim": {"claimName": "disk"}});
    pod["spec"]["volumes"] = pod["spec"]["volumes"].as_array().into_iter().flatten().cloned().chain([disk]).collect();
    pod
}

/// Pairs of edits that the server rejects for reasons which no rule of ours is about.
fn has_unrelated_defect(pod: &Value) -> bool {
    let (spec, text) = (&pod["spec"], pod.to_string());
    let shares_host = spec["hostNetwork"] == true || spec["hostIPC"] == true;
    let annotations = pod["metadata"]["annotations"].to_string();
    (shares_host && spec["securityContext"]["sysctls"][0].is_object())
        || (annotations.contains("apparmor") && text.contains("appArmorProfile"))
        || (annotations.contains("seccomp") && spec["containers"][0]["securityContext"]["seccompProfile"].is_object())
}

fn stream(objects: &[Value]) -> String {
    objects.iter().map(|object| format!("---\n{object}\n")).join("")
}

/// The verdict on each pod that is not admitted, with the server's words.
fn refusals(cluster: &Cluster, pods: &[Value]) -> HashMap<String, (Verdict, String)> {
    let mut command = cluster.kubectl();
    command.args(["create", "--dry-run=server", "--validate=false", "--output=name", "--filename=-"]);
    let output = command.write_stdin(stream(pods)).output().expect("kubectl starts");
    let refusal = regex::Regex::new(r#"(?:pods|Pod) "(p\d+)" is (invalid|forbidden: violates PodSecurity).*"#)
        .expect("a pattern");
    let errors = String::from_utf8_lossy(&output.stderr);
    let read = |found: regex::Captures| {
        let verdict = if &found[2] == "invalid" { Verdict::Invalid } else { Verdict::Forbidden };
        (found[1].to_owned(), (verdict, found[0].to_owned()))
    };
    let refused: HashMap<_, _> = refusal.captures_iter(&errors).map(read).collect();
    let admitted = String::from_utf8_lossy(&output.stdout).lines().count();
    assert_eq!(admitted + refused.len(), pods.len(), "some pod was refused for another reason: {errors}");
    refused
}

fn our_verdicts(objects: &[Value], server_version: &str) -> HashMap<String, Verdict> {
    let mut command = helm_rbac();
    command.args(["audit", "-", "--kube-version", server_version]).write_stdin(stream(objects));
    let (_, report) = json_report(&mut command);
    let rules = [
        ("pod-security", Verdict::Forbidden),
        ("windows-invalid-field", Verdict::Invalid),
        ("user-namespace-conflict", Verdict::Invalid),
    ];
    let of_rule = |(rule, verdict): (&str, Verdict)| {
        let refusing = findings(&report, rule).into_iter().filter(|finding| finding["severity"] == "high");
        refusing.map(move |finding| (finding["object"]["name"].as_str().expect("a name").to_owned(), verdict))
    };
    rules.into_iter().flat_map(of_rule).collect()
}

#[test]
fn generated_pods_get_the_servers_verdict() {
    let Some(cluster) = Cluster::sealed() else { return };
    let count = if std::env::var_os("HELM_RBAC_LONG").is_some() { 10_000 } else { 1_200 };
    let namespace = |(level, version): (&str, &str)| {
        let labels =
            json!({"pod-security.kubernetes.io/enforce": level, "pod-security.kubernetes.io/enforce-version": version});
        let name = format!("pss-{level}-{}", version.replace('.', "-"));
        json!({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": name, "labels": labels}})
    };
    let namespaces =
        iproduct!(["baseline", "restricted"], VERSIONS).chain([("privileged", "latest")]).map(namespace).collect_vec();
    let names = namespaces.iter().filter_map(|namespace| namespace["metadata"]["name"].as_str()).collect_vec();
    let account = |name| json!({"apiVersion": "v1", "kind": "ServiceAccount", "metadata": {"name": "default", "namespace": name}});
    cluster.apply(&(stream(&namespaces) + &stream(&names.iter().map(account).collect_vec())));

    let edits: Value = serde_yaml::from_str(include_str!("admission.yaml")).expect("the edits are YAML");
    let mut random = Rng::with_seed(SEED);
    let generated =
        (0..).map(|index: usize| generate(&mut random, &edits, &format!("p{index}"), names[index % names.len()]));
    let pods = generated.filter(|pod| !has_unrelated_defect(pod)).take(count).collect_vec();

    let version = cluster.kubectl().args(["get", "--raw", "/version"]).output().expect("kubectl starts");
    let version: Value = serde_json::from_slice(&version.stdout).expect("the version is JSON");
    let theirs = refusals(&cluster, &pods);
    let ours = our_verdicts(&[&namespaces[..], &pods].concat(), version["gitVersion"].as_str().expect("a version"));

    let (mut tally, mut disagreements) = (BTreeMap::new(), Vec::new());
    for pod in &pods {
        let name = pod["metadata"]["name"].as_str().expect("a name");
        let (verdict, words) = theirs.get(name).cloned().unwrap_or((Verdict::Admitted, String::new()));
        *tally.entry(verdict).or_insert(0) += 1;
        let own = ours.get(name).copied().unwrap_or(Verdict::Admitted);
        if own != verdict {
            disagreements.push(format!("we say {own:?}, the server {verdict:?} {words}\n  {pod}"));
        }
    }
    println!("{tally:?}");
    assert!(
        disagreements.is_empty(),
        "{} disagree:\n{}",
        disagreements.len(),
        disagreements.iter().take(10).join("\n")
    );
    assert!(tally.len() == 3 && tally.values().all(|seen| *seen > count / 10), "too one-sided: {tally:?}");
}
