//! The Helm plugin, the pre-commit hook and the completions, as a user installs and runs them.
#![cfg(unix)]

mod support;

use std::fs;
use std::path::Path;

use assert_cmd::Command;
use serde_json::json;
use tempfile::TempDir;

use support::git::{Repository, checkout};
use support::grants::{CHART, READ_SECRETS, WORKLOAD, cluster_role};
use support::{chart, findings, helm_rbac, helm3, helm4, json_report, project_path};

const BINARY: &str = env!("CARGO_BIN_EXE_helm-rbac");

/// A Helm with its own home and kubeconfig.
struct Plugin<'a> {
    program: &'a Path,
    home: TempDir,
}

impl<'a> Plugin<'a> {
    fn new(program: &'a Path) -> Self {
        Self { program, home: TempDir::with_prefix("helm home").expect("a temporary folder") }
    }

    fn helm(&self) -> Command {
        let (mut command, home) = (Command::new(self.program), self.home.path());
        command.env("HELM_RBAC_BIN", BINARY).env("KUBECONFIG", home.join("kubeconfig")).env_remove("HELM_PLUGINS");
        command.envs(["HELM_CACHE_HOME", "HELM_CONFIG_HOME", "HELM_DATA_HOME"].map(|name| (name, home.join(name))));
        command
    }
}

fn installs_and_audits(helm: &Path, source: &str, flags: &[&str]) {
    let plugin = Plugin::new(helm);
    plugin.helm().args(["plugin", "install", source]).args(flags).assert().success();
    let chart = chart(&[("templates/all.yaml", &(WORKLOAD.to_owned() + &cluster_role("app", &[READ_SECRETS])))]);
    let (status, report) = json_report(plugin.helm().args(["rbac", "audit", "-n", "apps"]).arg(chart.path()));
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

#[test]
fn the_config_s_namespace_yields_to_the_flag_and_not_to_the_kubeconfig() {
    let kubeconfig = "{current-context: a, contexts: [{name: a, context: {cluster: a, namespace: scratch}}],
        clusters: [{name: a, cluster: {server: 'https://cluster.invalid'}}]}";
    let rbac = WORKLOAD.to_owned() + &cluster_role("app", &[READ_SECRETS]);
    let chart = chart(&[("templates/all.yaml", &rbac), (".helm-rbac.yaml", "version: 1\nnamespace: prod")]);
    for helm in [helm3(), helm4()] {
        let (plugin, source) = (Plugin::new(&helm), checkout());
        fs::write(plugin.home.path().join("kubeconfig"), kubeconfig).expect("the file can be written");
        plugin.helm().args(["plugin", "install"]).arg(source.path()).assert().success();
        for (flags, account) in
            [(&[][..], "prod/app"), (&["-n", "apps"], "apps/app"), (&["-n", "default"], "default/app")]
        {
            let (_, report) =
                json_report(plugin.helm().args(["rbac", "audit", "--matrix=none"]).args(flags).arg(chart.path()));
            assert_eq!(findings(&report, "secret-read")[0]["account"], account);
            assert_eq!(report["notes"].to_string().contains("overrides prod"), !flags.is_empty());
        }
    }
}

#[test]
fn the_pre_commit_hook_audits_the_charts_that_read_the_changed_files() {
    let hooks: serde_json::Value =
        serde_yaml::from_slice(&fs::read(project_path(".pre-commit-hooks.yaml")).unwrap()).unwrap();
    let entry: Vec<_> = hooks[0]["entry"].as_str().unwrap().split(' ').skip(1).collect();
    let with_part = format!("{CHART}dependencies: [{{name: part, version: 1.0.0, repository: 'file://../../part'}}]");
    let repository = Repository::with(&[
        ("charts/plain/Chart.yaml", CHART),
        ("charts/plain/templates/app.yaml", WORKLOAD),
        ("charts/wide/Chart.yaml", &with_part),
        ("part/Chart.yaml", "apiVersion: v2\nname: part\nversion: 1.0.0"),
        ("part/templates/all.yaml", &(WORKLOAD.to_owned() + &cluster_role("app", &[READ_SECRETS]))),
        (".helm-rbac.yaml", "version: 1"),
        ("README.md", ""),
    ]);
    let hook = |file| {
        let mut hook = helm_rbac();
        hook.current_dir(repository.path()).args(&entry).args(["charts", "--matrix", "none", file]);
        hook
    };
    hook("README.md").env("HELM_BIN", "no-such-helm").assert().success().stdout("");
    for (file, status, charts) in
        [("charts/plain/Chart.yaml", 0, 1), ("part/templates/all.yaml", 1, 1), (".helm-rbac.yaml", 1, 2)]
    {
        let (code, report) = json_report(&mut hook(file));
        assert_eq!((code, report["variants"].as_array().map(Vec::len)), (status, Some(charts)), "{file}");
    }
    std::os::unix::fs::symlink(
        "../../../part/templates/all.yaml",
        repository.path().join("charts/plain/templates/link.yaml"),
    )
    .unwrap();
    hook("charts/plain/templates/link.yaml").assert().code(1);
    repository.commit(&[]);
    repository.git(&["rm", "charts/plain/templates/app.yaml"]);
    helm_rbac().current_dir(repository.path()).args(&entry).assert().code(1);
    assert!(hooks.as_array().unwrap().iter().all(|hook| hook["always_run"] == true && hook["types"] == json!([])));
}

#[test]
fn the_pre_commit_hook_passes_a_repository_without_charts() {
    let repository = Repository::with(&[("README.md", ""), ("ansible.yaml", "{{ broken")]);
    helm_rbac().current_dir(repository.path()).args(["audit", "--changed-files", "README.md"]).assert().success();
}

#[test]
fn bash_completes_a_flag_of_diff() {
    let script = helm_rbac().args(["completions", "bash"]).assert().success().get_output().stdout.clone();
    let ask = "\nCOMP_WORDS=(helm-rbac diff --base-c); COMP_CWORD=2
        $(complete -p helm-rbac | sed 's/.*-F \\([^ ]*\\).*/\\1/') helm-rbac --base-c diff; echo \"${COMPREPLY[@]}\"";
    Command::new("bash").write_stdin([&script, ask.as_bytes()].concat()).assert().success().stdout("--base-chart\n");
}
