//! Which `main` package a container runs, and where the source is looked for.

use serde_json::Value;

use crate::support::{helm_rbac, write_files};
use crate::{GO_MOD, items, listing, manifests, operator, program, required, run, text, workload};

fn lister(resource: &str) -> String {
    program("", &format!("clients.CoreV1().{resource}().List(ctx, opts)"))
}

/// The folder that each account was matched to, or else how much is known of it.
fn matches(accounts: &[Value]) -> Vec<&str> {
    accounts.iter().map(|it| it["programs"][0]["main"].as_str().unwrap_or(text(&it["needs"]))).collect()
}

fn two_binaries(files: &[(&str, &str)], containers: &[&str]) -> Vec<Value> {
    let all: String = containers.iter().zip('a'..).map(|(it, name)| workload(&name.to_string(), it)).collect();
    let (nodes, namespaces) = (lister("Nodes"), lister("Namespaces"));
    listing(
        &[&[("cmd/scaler/main.go", &*nodes), ("cmd/hook/main.go", &namespaces), ("all.yaml", &all)], files].concat(),
    )
}

#[test]
fn the_command_or_the_image_names_the_binary() {
    let accounts = two_binaries(
        &[],
        &["image: a.io/widget-operator, command: [/bin/scaler]", "image: a.io/widget-hook:1", "image: redis:7"],
    );
    assert_eq!(matches(&accounts), ["cmd/scaler", "cmd/hook", "unknown"]);
    assert_eq!(accounts.iter().map(required).collect::<Vec<_>>(), ["list nodes", "list namespaces", ""]);
    assert_eq!(accounts[0]["programs"][0]["matchedBy"], "command");
}

#[test]
fn build_files_say_what_an_image_starts() {
    let dockerfile =
        "FROM golang\nRUN go build -o /out/manager \\\n ./cmd/hook\nFROM scratch\nENTRYPOINT [\"/manager\"]\n";
    assert_eq!(matches(&two_binaries(&[("Dockerfile", dockerfile)], &["image: a.io/widget-operator"])), ["cmd/hook"]);
    let makefile = "build:\n\t$(GO) build -o bin/widgetd cmd/scaler/main.go\n";
    let container = "image: a.io/widget-operator, command: [widgetd]";
    assert_eq!(matches(&two_binaries(&[("Makefile", makefile)], &[container])), ["cmd/scaler"]);
}

#[test]
fn a_module_for_each_binary_does_not_rename_the_project() {
    let modules = [
        ("cmd/scaler/go.mod", "module example.com/widget-operator/scaler-binary\n"),
        ("cmd/hook/go.mod", "module example.com/widget-operator/hook-binary\n"),
    ];
    let accounts = two_binaries(&modules, &["image: a.io/widget-operator-scaler", "image: a.io/widget-operator-hook"]);
    assert_eq!(matches(&accounts), ["cmd/scaler", "cmd/hook"]);
}

#[test]
fn a_doubtful_account_stays_unknown_until_the_config_says() {
    let repository = operator(&lister("Nodes"), &manifests("", ""), "");
    repository.git(&["rm", "main.go"]);
    repository.write(&[("cmd/a/main.go", &lister("Nodes")), ("cmd/b/main.go", &lister("Namespaces"))]);
    let (_, report) = run(&repository, "needs chart");
    assert_eq!(matches(items(&report["accounts"])), ["unknown"]);
    assert!(text(&report["accounts"][0]["gaps"][0]["reason"]).contains("any of ./cmd/a and ./cmd/b"), "{report}");

    let config = |main: &str| format!("version: 1\nsource:\n  programs: [{{container: widget, main: {main}}}]\n");
    repository.write(&[("chart/.helm-rbac.yaml", &config("cmd/b"))]);
    assert_eq!(required(&run(&repository, "needs chart").1["accounts"][0]), "list namespaces");
    repository.write(&[("chart/.helm-rbac.yaml", &config("cmd/c"))]);
    let refused = helm_rbac().current_dir(repository.path()).args(["needs", "chart"]).assert().code(2);
    assert!(String::from_utf8_lossy(&refused.get_output().stderr).contains("it has ./cmd/a and ./cmd/b"));
}

#[test]
fn the_charts_repository_is_the_source_unless_that_is_turned_off() {
    let repository = operator(&lister("Nodes"), &manifests("", ""), "");
    let (_, report) = run(&repository, "needs chart");
    assert_eq!((text(&report["accounts"][0]["needs"]), &*required(&report["accounts"][0])), ("partial", "list nodes"));
    assert_eq!(run(&repository, "needs chart --no-source").1["accounts"][0]["needs"], "unknown");
}

#[test]
fn a_tool_in_a_repository_of_charts_is_not_what_they_install() {
    let repository = operator(&lister("Nodes"), &workload("cache", "image: redis:7"), "");
    repository.write(&[("chart/Chart.yaml", "apiVersion: v2\nname: redis\nversion: 0.1.0\n")]);
    assert_eq!(matches(items(&run(&repository, "needs chart").1["accounts"])), ["unknown"]);
}

#[test]
fn a_named_source_without_a_program_is_an_error() {
    let folder = tempfile::tempdir().expect("a temporary folder");
    write_files(
        folder.path(),
        &[("all.yaml", &workload("a", "image: a")), ("library/go.mod", GO_MOD), ("empty/a", "")],
    );
    for (source, complaint) in [("absent", "is not a folder"), ("empty", "no go.mod"), ("library", "no main package")] {
        let refused = helm_rbac().current_dir(folder.path()).args(["audit", "all.yaml", "--source", source]).assert();
        assert!(String::from_utf8_lossy(&refused.code(2).get_output().stderr).contains(complaint), "{source}");
    }
}

#[test]
fn the_last_of_several_targets_is_not_taken_for_the_projects_image() {
    let dockerfile = "FROM scratch AS scaler\nENTRYPOINT [\"/scaler\"]\nFROM scratch AS hook\nENTRYPOINT [\"/hook\"]\n";
    assert_eq!(matches(&two_binaries(&[("Dockerfile", dockerfile)], &["image: a.io/widget-operator"])), ["unknown"]);
}
