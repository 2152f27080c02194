//! The Helm plugin, the action's script and the completions, as a user installs and runs them.
#![cfg(unix)]

mod support;

use std::fs;
use std::path::Path;

use assert_cmd::Command;
use tempfile::TempDir;

use support::git::Repository;
use support::grants::{CHART, READ_SECRETS, WORKLOAD, cluster_role};
use support::{chart, findings, helm, helm_rbac, helm3, helm4, json_report, project_path};

const BINARY: &str = env!("CARGO_BIN_EXE_helm-rbac");

/// What the plugin and the action need of this project, so that installing writes nothing into it.
fn checkout() -> Repository {
    let repository = Repository::with(&[]);
    fs::create_dir(repository.path().join("scripts")).expect("a new folder");
    let scripts = ["lib.sh", "install-binary", "run-action", "find-helm"].map(|name| format!("scripts/{name}"));
    for file in scripts.iter().map(String::as_str).chain(["plugin.yaml", "Cargo.toml"]) {
        fs::copy(project_path(file), repository.path().join(file)).expect("the file can be copied");
    }
    repository.commit(&[]);
    repository
}

fn installs_and_audits(helm: &Path, source: &str, flags: &[&str]) {
    let home = TempDir::with_prefix("helm home").expect("a temporary folder");
    let helm = || {
        let mut command = Command::new(helm);
        command.env("HELM_RBAC_BIN", BINARY).env("KUBECONFIG", home.path().join("none")).env_remove("HELM_PLUGINS");
        command
            .envs(["HELM_CACHE_HOME", "HELM_CONFIG_HOME", "HELM_DATA_HOME"].map(|name| (name, home.path().join(name))));
        command
    };
    helm().args(["plugin", "install", source]).args(flags).assert().success();
    let chart = chart(&[("templates/all.yaml", &(WORKLOAD.to_owned() + &cluster_role("app", &[READ_SECRETS])))]);
    let (status, report) = json_report(helm().args(["rbac", "audit", "-n", "apps"]).arg(chart.path()));
    assert_eq!((status, &findings(&report, "secret-read")[0]["account"]), (1, &"apps/app".into()));
}

#[test]
fn the_plugin_installs_from_a_folder() {
    for helm in [helm3(), helm4()] {
        installs_and_audits(&helm, &checkout().path().to_string_lossy(), &[]);
    }
}

#[test]
fn the_plugin_installs_from_a_git_url() {
    let repository = checkout();
    installs_and_audits(&helm3(), &repository.url(), &[]);
    installs_and_audits(&helm4(), &repository.url(), &["--verify=false"]);
}

#[test]
fn the_plugin_has_the_crate_s_version() {
    let manifest = fs::read_to_string(project_path("plugin.yaml")).expect("plugin.yaml is there");
    assert!(manifest.contains(&format!("\nversion: {}\n", env!("CARGO_PKG_VERSION"))));
}

struct Step {
    log: String,
    summary: String,
    outputs: String,
    _runner: TempDir,
}

/// Runs the first two steps of action.yml in a pull request's shallow checkout. The change adds a Secret read.
fn action(inputs: &[(&str, &str)]) -> Step {
    let origin = Repository::with(&[("my app/Chart.yaml", CHART), ("my app/templates/app.yaml", WORKLOAD)]);
    origin.git(&["switch", "--create", "topic"]);
    origin.commit(&[("my app/templates/rbac.yaml", &cluster_role("app", &[READ_SECRETS]))]);
    let (workspace, action, runner) = (origin.shallow_clone(&[]), checkout(), TempDir::new().expect("a folder"));
    let [summary, outputs] = ["summary", "outputs"].map(|name| runner.path().join(name));
    Command::new(action.path().join("scripts/install-binary")).env("HELM_RBAC_BIN", BINARY).assert().success();
    let mut script = Command::new(action.path().join("scripts/run-action"));
    script.current_dir(workspace.path()).env("HELM_BIN", helm()).env("RUNNER_TEMP", runner.path());
    script.env("GITHUB_STEP_SUMMARY", &summary).env("GITHUB_OUTPUT", &outputs);
    script.envs([("GITHUB_SERVER_URL", "https://example.com"), ("GITHUB_REPOSITORY", "a/b"), ("GITHUB_SHA", "abc")]);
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
    let reports = Path::new(step.outputs.strip_prefix("exit-code=1\nreports=").expect("a failing verdict").trim_end());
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
fn bash_completes_a_flag_of_diff() {
    let script = helm_rbac().args(["completions", "bash"]).assert().success().get_output().stdout.clone();
    let ask = "\nCOMP_WORDS=(helm-rbac diff --base-); COMP_CWORD=2
        $(complete -p helm-rbac | sed 's/.*-F \\([^ ]*\\).*/\\1/') helm-rbac --base- diff; echo \"${COMPREPLY[@]}\"";
    Command::new("bash").write_stdin([&script, ask.as_bytes()].concat()).assert().success().stdout("--base-chart\n");
}
