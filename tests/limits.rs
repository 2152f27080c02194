//! Past each limit of docs/limits.md comes a clear exit 2 within 2 GB, and no run leaves anything behind.

#![cfg(target_os = "linux")]
#![expect(clippy::unwrap_used, reason = "a helper that fails should fail its test")]

mod support;

use std::io::Write;
use std::path::Path;
use std::process::{Command, Output, Stdio};
use std::time::Duration;
use std::{fs, thread};

use serde_json::{Value, json};
use support::archive::{Entry, tgz};
use support::{chart, helm, write_files};
use tempfile::TempDir;

const ACCOUNT: &str = "{apiVersion: v1, kind: ServiceAccount, metadata: {name: app}}\n";
const RUNAWAY: &str = "{{ range until 100000 }}{{ range until 100000 }}{{ end }}{{ end }}";

/// `audit` in `folder` under a cap of 2 GB, with `scratch` as its only temporary folder.
fn capped_audit(folder: &Path, scratch: &TempDir, args: &[&str]) -> Command {
    let mut command = Command::new("sh");
    command.args(["-c", r#"ulimit -d 2097152 && exec "$@""#, "sh", env!("CARGO_BIN_EXE_helm-rbac"), "audit"]);
    command.args(args).current_dir(folder).env("TMPDIR", scratch.path()).env("HELM_BIN", helm());
    command
}

fn processes_using(scratch: &TempDir) -> usize {
    let command_lines =
        fs::read_dir("/proc").unwrap().flatten().flat_map(|entry| fs::read(entry.path().join("cmdline")));
    command_lines.filter(|line| String::from_utf8_lossy(line).contains(scratch.path().to_str().unwrap())).count()
}

fn names_in(folder: &Path) -> Vec<String> {
    let mut names: Vec<_> =
        fs::read_dir(folder).unwrap().map(|e| e.unwrap().file_name().display().to_string()).collect();
    names.sort();
    names
}

#[track_caller]
fn assert_nothing_left(scratch: &TempDir) {
    assert_eq!((processes_using(scratch), names_in(scratch.path())), (0, vec![]));
}

#[track_caller]
fn assert_refusal(output: &Output, reason: &str) {
    let stderr = String::from_utf8_lossy(&output.stderr);
    assert_eq!(output.status.code(), Some(2), "{stderr}");
    assert!(stderr.starts_with("error: ") && stderr.contains(reason) && stderr.contains("\nhelp: "), "{stderr}");
}

#[track_caller]
fn assert_refused(folder: &TempDir, args: &[&str], reason: &str) {
    let scratch = TempDir::new().unwrap();
    assert_refusal(&capped_audit(folder.path(), &scratch, args).output().unwrap(), reason);
    assert_nothing_left(&scratch);
}

#[track_caller]
fn assert_manifests_refused(manifests: &str, reason: &str) {
    assert_refused(&chart(&[("input.yaml", manifests)]), &["input.yaml"], reason);
}

fn words(prefix: &str, count: usize) -> Vec<String> {
    (0..count).map(|index| format!("{prefix}{index}")).collect()
}

fn role(rules: &[Value]) -> String {
    let rbac = "rbac.authorization.k8s.io/v1";
    format!("--- {}\n", json!({"apiVersion": rbac, "kind": "ClusterRole", "metadata": {"name": "r"}, "rules": rules}))
}

fn rule(side: usize) -> Value {
    json!({"apiGroups": words("g", side), "resources": words("r", side), "verbs": words("v", side)})
}

fn pod_running(script: &str) -> String {
    let container = json!({"name": "main", "image": "alpine/k8s", "command": ["sh", "-c", script]});
    let pod =
        json!({"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "p"}, "spec": {"containers": [container]}});
    format!("--- {pod}\n")
}

#[test]
fn endless_input_is_refused_wherever_a_file_is_named() {
    let folder = chart(&[("templates/account.yaml", ACCOUNT)]);
    assert_refused(&folder, &["/dev/zero"], "larger than 64 MiB");
    for flag in ["--values", "--config", "--with"] {
        assert_refused(&folder, &[".", flag, "/dev/zero"], "larger than 64 MiB");
    }
}

#[test]
fn a_huge_chart_is_refused() {
    assert_refused(&chart(&[("files/huge", &"x".repeat(9 << 20))]), &["."], "larger than 8 MiB");
    assert_refused(&chart(&[("templates/blank.yaml", &"\n".repeat(5_000_001))]), &["."], "5000000 lines");
}

#[test]
fn an_archive_bomb_is_refused() {
    let folder = TempDir::new().unwrap();
    // Gzip members may follow each other, so this is a gigabyte.
    fs::write(folder.path().join("bomb.tgz"), tgz(&[("a/b", Entry::File(&vec![0; 1 << 20]))]).repeat(1024)).unwrap();
    assert_refused(&folder, &["bomb.tgz"], "larger than 64 MiB");

    let nested = (0..20).fold(Vec::new(), |inner, _| tgz(&[("a/charts/a.tgz", Entry::File(&inner))]));
    fs::write(folder.path().join("nested.tgz"), nested).unwrap();
    assert_refused(&folder, &["nested.tgz"], "nesting limit");
}

#[test]
fn alias_bombs_are_refused_in_every_kind_of_file() {
    let level = |index: usize| format!("a{index}: &a{index} [{}]\n", format!("*a{},", index - 1).repeat(9));
    let deep = format!("a0: &a0 x\n{}", (1..12).map(level).collect::<String>());
    let wide = format!("a: &a {}\nb: [{}]", "x".repeat(100_000), "*a,".repeat(50_000));
    for bomb in [deep, wide] {
        assert_manifests_refused(&bomb, "aliases expanded");
        for file in ["values.yaml", ".helm-rbac.yaml", "ci/big-values.yaml", "crds/bomb.yaml"] {
            assert_refused(&chart(&[(file, &bomb)]), &["."], "aliases expanded");
        }
    }
}

#[test]
fn too_many_nodes_are_refused_in_one_document_or_over_many() {
    assert_manifests_refused(&format!("[{}]", "a,".repeat(2_100_000)), "more than 2000000 nodes");
    let modest = format!("a: &a [{}]\nb: [{}]\n---\n", "1,".repeat(300), "*a,".repeat(300));
    assert_manifests_refused(&modest.repeat(1_000), "more than 6000000 nodes");
}

#[test]
fn deep_nesting_is_refused() {
    assert_manifests_refused(&"- ".repeat(10_000), "nests too deep");
    assert_manifests_refused(&"[".repeat(1_000_000), "brackets are open");
    assert_manifests_refused(&r#"["]","#.repeat(200_000), "brackets are open");
    let template = format!("{{{{ {} }}}}", "(lookup ".repeat(100_000));
    assert_refused(&chart(&[("templates/deep.yaml", &template)]), &["."], "deep.yaml");
}

#[test]
fn a_huge_script_is_refused() {
    assert_manifests_refused(&pod_running(&"echo a\n".repeat(400_000)), "script is larger than 2 MiB");
}

#[test]
fn a_script_that_cannot_be_followed_to_its_end_is_never_complete() {
    let nested = format!("{}kubectl get pods{}", "echo $(".repeat(20_000), ")".repeat(20_000));
    let level = |index: usize| format!("f{index}() {{ f{0} a$1; f{0} b$1; }}\n", index + 1);
    let branching = format!("{}f40() {{ :; }}\nf0", (0..40).map(level).collect::<String>());
    for script in [nested, branching] {
        let folder = chart(&[("pod.yaml", &pod_running(&script))]);
        let output = capped_audit(folder.path(), &TempDir::new().unwrap(), &["pod.yaml", "--format=json"]).output();
        let report: Value = serde_json::from_slice(&output.unwrap().stdout).unwrap();
        assert!(["partial", "unknown"].contains(&report["accounts"][0]["needs"].as_str().unwrap()), "{report}");
    }
}

#[test]
fn a_huge_matrix_is_refused() {
    let config = |axes: usize, max_product: u64| {
        let axes: Value = words("axis", axes).into_iter().map(|axis| (axis, json!({"a": {}, "b": {}}))).collect();
        json!({"version": 1, "matrix": {"axes": axes, "maxProduct": max_product}}).to_string()
    };
    for config in [config(40, 1 << 50), config(300, 64)] {
        assert_refused(&chart(&[(".helm-rbac.yaml", &config)]), &["."], "5000 variants or 500 states");
    }
}

#[test]
fn a_policy_that_multiplies_out_is_refused() {
    assert_manifests_refused(&role(&[rule(500)]), "a rule multiplies out");
    assert_manifests_refused(&role(&vec![rule(50); 20]), "permissions in the roles");
    let self_upgrade = role(&vec![rule(50); 10]) + &pod_running("helm upgrade release-name chart");
    assert_manifests_refused(&self_upgrade, "permissions for Helm to grant");

    let to_everyone = "--- {apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRoleBinding, metadata: {name: b}, \
        roleRef: {kind: ClusterRole, name: r}, subjects: [{kind: Group, name: system:serviceaccounts}]}\n";
    let accounts: String = words("a", 100).iter().map(|name| format!("--- {}", ACCOUNT.replace("app", name))).collect();
    assert_manifests_refused(&(role(&[rule(50)]) + to_everyone + &accounts), "permissions among the accounts");
}

#[test]
fn a_render_is_bounded_in_time_output_and_memory() {
    let refused = |template: &str, timeout: &str, reason: &str| {
        assert_refused(&chart(&[("templates/a.yaml", template)]), &[".", "--render-timeout", timeout], reason);
    };
    refused(RUNAWAY, "1", "did not finish within 1 s");
    refused(r#"# {{ repeat 70000000 "x" }}{{ "\n" }}kind: Large"#, "600", "output is larger than 64 MiB");
    refused(r#"{{ repeat 4000000000 "x" }}"#, "600", "out of memory");
}

#[test]
fn a_signal_stops_helm_and_leaves_no_folder_or_report() {
    for signal in ["-INT", "-TERM", "-HUP"] {
        let (folder, scratch) = (chart(&[("templates/a.yaml", RUNAWAY)]), TempDir::new().unwrap());
        let args = [".", "--render-timeout", "600", "--output", "json=report.json"];
        let mut audit = capped_audit(folder.path(), &scratch, &args).stderr(Stdio::null()).spawn().unwrap();
        while processes_using(&scratch) == 0 {
            assert_eq!(audit.try_wait().unwrap(), None, "the audit ended before Helm started");
            thread::sleep(Duration::from_millis(20));
        }
        let kill = Command::new("sh").args(["-c", &format!("kill {signal} {}", audit.id())]).status();
        assert!(kill.unwrap().success());

        assert_eq!(audit.wait().unwrap().code(), Some(130));
        assert_nothing_left(&scratch);
        assert_eq!(names_in(folder.path()), ["Chart.yaml", "templates"]);
    }
}

#[test]
fn a_closed_pipe_is_quiet_and_keeps_the_exit_status() {
    let folder = TempDir::new().unwrap();
    let mut command = capped_audit(folder.path(), &folder, &["-"]);
    let mut audit = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    drop(audit.stdout.take());
    audit.stdin.take().unwrap().write_all(pod_running("kubectl get pods").as_bytes()).unwrap();

    let output = audit.wait_with_output().unwrap();
    assert_eq!((output.status.code(), String::from_utf8_lossy(&output.stderr)), (Some(1), "".into()));
}

#[test]
fn a_report_that_cannot_be_written_whole_leaves_the_old_one() {
    let folder = TempDir::new().unwrap();
    write_files(folder.path(), &[("pod.yaml", &pod_running("kubectl get pods")), ("report.sarif", "old")]);
    // A limit on the size of files stands in for a disk that fills up.
    let mut audit = Command::new("sh");
    audit.args(["-c", r#"trap '' XFSZ; ulimit -f 1 && exec "$@""#, "sh", env!("CARGO_BIN_EXE_helm-rbac")]);
    audit.args(["audit", "pod.yaml", "--output", "sarif=report.sarif"]).current_dir(folder.path());

    assert_refusal(&audit.output().unwrap(), "cannot write report.sarif");
    assert_eq!(fs::read_to_string(folder.path().join("report.sarif")).unwrap(), "old");
    assert_eq!(names_in(folder.path()), ["pod.yaml", "report.sarif"]);
}
