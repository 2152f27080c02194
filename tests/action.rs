//! The action's script, in the shallow checkout that each event gets.
#![cfg(unix)]

mod support;

use std::fs;
use std::path::Path;

use assert_cmd::Command;
use tempfile::TempDir;

use support::git::{Repository, checkout};
use support::grants::{CHART, READ_SECRETS, WORKLOAD, cluster_role};
use support::{helm, project_path};

const NO_COMMIT: &str = "0000000000000000000000000000000000000000";

struct Step {
    log: String,
    summary: String,
    outputs: String,
    _runner: TempDir,
}

/// On the branch `topic`, which adds a Secret read to `main`.
fn origin() -> Repository {
    let origin = Repository::with(&[("my app/Chart.yaml", CHART), ("my app/templates/app.yaml", WORKLOAD)]);
    origin.git(&["switch", "--create", "topic"]);
    origin.commit(&[("my app/templates/rbac.yaml", &cluster_role("app", &[READ_SECRETS]))]);
    origin
}

fn action(inputs: &[(&str, &str)]) -> Step {
    action_on(&origin(), inputs)
}

/// Runs the first two steps of action.yml. By default the event is a pull request.
fn action_on(origin: &Repository, inputs: &[(&str, &str)]) -> Step {
    let (workspace, action, runner) = (origin.shallow_clone(&[]), checkout(), TempDir::new().expect("a folder"));
    let [summary, outputs] = ["summary", "outputs"].map(|name| runner.path().join(name));
    Command::new(action.path().join("scripts/install-binary"))
        .env("HELM_RBAC_BIN", env!("CARGO_BIN_EXE_helm-rbac"))
        .assert()
        .success();
    let mut script = Command::new(action.path().join("scripts/run-action"));
    script.current_dir(workspace.path()).env("HELM_BIN", helm()).env("RUNNER_TEMP", runner.path());
    script.env("GITHUB_STEP_SUMMARY", &summary).env("GITHUB_OUTPUT", &outputs);
    script.envs([("GITHUB_SERVER_URL", "https://example.com"), ("GITHUB_REPOSITORY", "a/b"), ("GITHUB_SHA", "abc")]);
    script.envs([
        ("GITHUB_EVENT_NAME", "pull_request"),
        ("GITHUB_REF", "refs/heads/topic"),
        ("DEFAULT_BRANCH", "main"),
    ]);
    script.envs([("CHARTS", "\n my app\r\n"), ("BASE", "origin/main"), ("FAIL_ON", "high"), ("ARGS", "")]);
    let log =
        String::from_utf8_lossy(&script.envs(inputs.iter().copied()).assert().success().get_output().stdout).into();
    assert_eq!(workspace.git(&["status", "--short"]), "");
    let [summary, outputs] = [summary, outputs].map(|file| fs::read_to_string(file).expect("the step writes it"));
    Step { log, summary, outputs, _runner: runner }
}

#[test]
fn the_action_fetches_the_base_and_publishes_every_report() {
    let step = action(&[]);
    let reports = Path::new(
        step.outputs.strip_prefix("exit-code=1\nquiet=false\nreports=").expect("a failing verdict").trim_end(),
    );
    assert_eq!(fs::read_to_string(reports.join("report.md")).unwrap(), step.summary);
    assert!(reports.join("report.sarif").is_file() && reports.join("report.json").is_file());
    assert!(step.summary.contains("1 new finding"), "{}", step.summary);
    assert!(step.summary.contains("(https://example.com/a/b/blob/abc/my%20app/templates/rbac.yaml#L5)"));
    assert!(step.log.starts_with("::stop-commands::"));
    assert!(step.log.lines().last().unwrap().starts_with("::error file=my app/templates/rbac.yaml,line=5,"));
}

#[test]
fn the_action_audits_without_a_base_and_expands_nothing() {
    let step = action(&[
        ("BASE", ""),
        ("FAIL_ON", "never"),
        ("ARGS", "-n apps --set-string 'note=$(touch made) `touch made`'"),
    ]);
    assert!(step.outputs.starts_with("exit-code=0\n") && step.summary.contains("`apps/app`"), "{}", step.log);
}

#[test]
fn the_action_replaces_its_comment_when_it_cannot_audit() {
    let step = action(&[("CHARTS", "nowhere")]);
    assert!(step.outputs.starts_with("exit-code=2\n") && step.summary.contains("could not audit"));
    assert!(step.log.contains("there is no chart at nowhere"));
}

#[test]
fn no_input_of_the_action_is_written_into_a_script() {
    let action: serde_json::Value = serde_yaml::from_slice(&fs::read(project_path("action.yml")).unwrap()).unwrap();
    let steps = action["runs"]["steps"].as_array().unwrap();
    let scripts: Vec<_> = steps.iter().filter_map(|step| step["run"].as_str()).collect();
    assert!(!scripts.is_empty() && scripts.iter().all(|script| !script.contains("${{")));
    let pinned = regex::Regex::new("@[0-9a-f]{40}$").unwrap();
    assert!(steps.iter().filter_map(|step| step["uses"].as_str()).all(|uses| pinned.is_match(uses)));
}

#[test]
fn a_base_may_be_a_branch_by_any_name_or_a_tag() {
    let origin = origin();
    origin.git(&["tag", "v1", "main"]);
    for base in ["main", "refs/heads/main", "v1", "HEAD~1"] {
        assert!(action_on(&origin, &[("BASE", base)]).summary.contains("1 new finding"), "{base}");
    }
    assert!(action_on(&origin, &[("BASE", "nowhere")]).outputs.starts_with("exit-code=2\n"));
}

#[test]
fn old_findings_fail_neither_a_push_nor_a_merge_queue_and_are_nothing_to_post() {
    let origin = origin();
    let before = origin.git(&["rev-parse", "HEAD"]);
    origin.commit(&[("README.md", "text")]);
    for event in ["push", "merge_group", "pull_request"] {
        let step = action_on(&origin, &[("GITHUB_EVENT_NAME", event), ("BASE", before.trim())]);
        assert!(step.outputs.starts_with("exit-code=0\nquiet=true\n"), "{event}: {}", step.log);
    }
    let step = action_on(&origin, &[("GITHUB_EVENT_NAME", "push"), ("BASE", before.trim()), ("SARIF", "true")]);
    let reports = Path::new(step.outputs.rsplit_once("reports=").unwrap().1.trim());
    assert!(fs::read_to_string(reports.join("report.sarif")).unwrap().contains(r#""baselineState": "unchanged""#));
}

#[test]
fn a_push_with_no_commit_before_it_is_compared_with_the_default_branch_or_audited() {
    for before in [NO_COMMIT, &NO_COMMIT.replace('0', "1")] {
        let push = [("GITHUB_EVENT_NAME", "push"), ("BASE", before)];
        assert!(action(&push).summary.contains("1 new finding"));
        let step = action(&[push[0], push[1], ("DEFAULT_BRANCH", "topic")]);
        assert!(step.outputs.starts_with("exit-code=1\n") && !step.summary.contains("new finding"), "{}", step.log);
    }
}

#[test]
fn an_input_refuses_new_suppressions() {
    let origin = origin();
    origin.commit(&[(".helm-rbac.yaml", "version: 1\nsuppress: [{rule: secret-read, reason: mine}]")]);
    for (input, outputs) in [("false", "exit-code=0\nquiet=false\n"), ("true", "exit-code=1\n")] {
        assert!(action_on(&origin, &[("NO_NEW_SUPPRESSIONS", input)]).outputs.starts_with(outputs));
    }
}

#[test]
fn a_push_to_the_branch_that_is_named_as_the_base_is_compared_with_the_commit_before() {
    let origin = origin();
    let before = origin.git(&["rev-parse", "HEAD~"]);
    let step = action_on(&origin, &[("GITHUB_EVENT_NAME", "push"), ("BASE", "topic"), ("BEFORE", before.trim())]);
    assert!(step.summary.contains("1 new finding"), "{}", step.log);
}

#[test]
fn a_forced_push_that_drops_a_fix_fails() {
    let origin = origin();
    origin.commit(&[("my app/templates/rbac.yaml", "")]);
    let before = origin.git(&["rev-parse", "HEAD"]);
    origin.git(&["branch", "fixed"]);
    origin.git(&["reset", "--hard", "HEAD~"]);
    let push = [("GITHUB_EVENT_NAME", "push"), ("BASE", before.trim()), ("DEFAULT_BRANCH", "topic")];
    let step = action_on(&origin, &push);
    assert!(step.summary.contains("1 new finding"), "{}", step.log);
}
