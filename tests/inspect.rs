//! The commands that answer a question: `who-can`, `graph` and `rules`.

mod support;

use itertools::Itertools;
use serde_json::json;
use support::rbac::{binding, grant, pod, role, text};
use support::{helm_rbac, json_report};

const DEMO: [&str; 5] =
    ["charts-under-test/edge-agent", "--config", "matrices/edge-agent.yaml", "--matrix", "declared"];

fn stdout(command: &mut assert_cmd::Command) -> String {
    String::from_utf8(command.assert().success().get_output().stdout.clone()).expect("the output is text")
}

fn refusal(command: &mut assert_cmd::Command) -> String {
    String::from_utf8(command.assert().code(2).get_output().stderr.clone()).expect("the output is text")
}

#[test]
fn who_can_gives_the_chain_from_workload_to_rule() {
    let expected = "\
apps/demo-updater, in apps, for demo-agent only, when upgrades=auto
  used by CronJob apps/demo-updater
  -> RoleBinding apps/demo-updater
  -> Role apps/demo-updater
  -> the rule at charts-under-test/edge-agent/templates/updater-rbac.yaml:42
";
    assert_eq!(stdout(helm_rbac().args(["who-can", "patch", "deploy"]).args(DEMO)), expected);
}

#[test]
fn who_can_matches_as_the_authorizer_does() {
    let manifests = [
        grant("apps/all", None, &["* *.*"]),
        grant("apps/local", Some("apps"), &["get secrets,nodes", "create pods/exec"]),
        grant("apps/pinned", Some("data"), &["get secrets tls"]),
        binding("viewers", Some("apps"), "ClusterRole", "view"),
        role(
            "part",
            None,
            json!({"rbac.authorization.k8s.io/aggregate-to-view": "true"}),
            &["get widgets.example.com"],
        ),
    ];
    let who = |question: &str| {
        let (_, answer) =
            json_report(helm_rbac().arg("who-can").args(question.split(' ')).arg("-").write_stdin(manifests.concat()));
        answer["grants"].as_array().unwrap().iter().map(|it| text(it, "subject")).join(", ")
    };
    assert_eq!(who("get secrets"), "apps/all, apps/local, apps/pinned");
    assert_eq!(who("get secret --in data"), "apps/all, apps/pinned");
    assert_eq!(who("get secrets --name other"), "apps/all, apps/local");
    assert_eq!(who("get nodes"), "apps/all");
    assert_eq!(who("create pods/exec"), "apps/all, apps/local");
    assert_eq!(who("impersonate users"), "apps/all");
    assert_eq!(who("get widgets.example.com"), "apps/all, group viewers");
    assert_eq!(who("get /metrics"), "");
    assert!(who("get /metrics --built-in").contains("group system:masters"));
}

#[test]
fn who_can_refuses_a_slip_rather_than_answer_nobody() {
    assert!(refusal(helm_rbac().args(["who-can", "get", "secrest"]).args(DEMO)).contains("did you mean `secrets`?"));
    assert!(refusal(helm_rbac().args(["who-can", "craete", "pods"]).args(DEMO)).contains("did you mean `create`?"));
    assert!(refusal(helm_rbac().args(["who-can", "get", "secrets/tls"]).args(DEMO)).contains("--name"));
}

#[test]
fn the_graph_draws_needs_and_escalation_paths() {
    let drawn = stdout(helm_rbac().arg("graph").args(DEMO));
    assert!(drawn.contains("-.->|\"needs\"|") && drawn.contains("==>|\"escalates: "), "{drawn}");
}

#[test]
fn the_graph_of_one_account_leaves_out_the_others() {
    let drawn = stdout(helm_rbac().arg("graph").args(DEMO).args(["--account", "apps/demo-agent", "--format", "dot"]));
    assert!(
        drawn.starts_with("digraph") && drawn.matches(" -> ").count() == 1 && !drawn.contains("updater"),
        "{drawn}"
    );
    assert!(
        refusal(helm_rbac().arg("graph").args(DEMO).args(["--account", "apps/nobody"])).contains("apps/demo-agent")
    );
}

#[test]
fn a_name_stays_text_in_a_graph() {
    let manifests = pod("apps/app", "") + &grant("a\"]<i>`\nclick n0", Some("apps"), &["get pods"]);
    for (format, escaped) in [("mermaid", "a#34;#93;#60;i#62;#96;#92;nclick"), ("dot", r#"a"]&lt;i&gt;`\\nclick"#)] {
        let drawn = stdout(helm_rbac().args(["graph", "-", "--format", format]).write_stdin(manifests.as_str()));
        assert!(drawn.contains(escaped) && !drawn.contains("<i>"), "{drawn}");
    }
}

#[test]
fn every_rule_is_explained_as_on_the_rules_page() {
    let page = stdout(helm_rbac().args(["rules", "--format", "markdown"]));
    let ids = page.lines().filter_map(|line| line.strip_prefix("### ")).collect_vec();
    assert!(ids.contains(&"unused-grant") && ids.iter().all_unique(), "{ids:?}");
    for id in ids {
        assert!(
            page.contains(&format!("[{id}](#{id})"))
                && page.contains(&stdout(helm_rbac().args(["rules", id, "--format", "markdown"])))
        );
    }
    assert!(stdout(helm_rbac().args(["rules", "secret-read"])).contains("Fix: Pin the rule"));
    assert!(refusal(helm_rbac().args(["rules", "unused-grants"])).contains("did you mean `unused-grant`?"));
}
