//! What a change to the Go source, or to the grants that it uses, does to `diff`.

use crate::judging::{DELETE_PODS, MISSING, when};
use crate::support::git::Repository;
use crate::{GO_MOD, items, manifests, operator, program, rated, rule, run};

const DIFF: &str = "diff chart --base main";
const TEMPLATE: &str = "chart/templates/all.yaml";

fn outcome(repository: &Repository, arguments: &str) -> (i32, String) {
    let (status, report) = run(repository, arguments);
    assert_eq!(items(&report["errors"]).len(), 0, "{report:#}");
    (status, rated(&report, MISSING).join("; "))
}

fn fails() -> (i32, String) {
    (1, "high: delete pods".to_owned())
}

#[test]
fn a_new_call_without_a_grant_fails_though_only_go_changes() {
    let repository = operator(&program("", ""), &manifests("", ""), "");
    repository.write(&[("main.go", &program("", DELETE_PODS))]);
    assert_eq!(outcome(&repository, DIFF), fails());
    assert_eq!(outcome(&repository, "diff . --base main"), fails());
    assert_eq!(outcome(&repository, &format!("{DIFF} --source .")), fails());
    assert_eq!(outcome(&repository, &format!("{DIFF} --no-source")).0, 0);
    repository.write(&[(TEMPLATE, &manifests("", &rule("delete", "pods")))]);
    assert_eq!(outcome(&repository, &format!("{DIFF} --fail-on high")).1, "");
}

#[test]
fn a_call_in_a_file_that_git_does_not_hold_yet_is_new() {
    let repository = operator(&program("", ""), &manifests("", ""), "");
    let extra = program("", DELETE_PODS).replace("func main", "func init");
    repository.write(&[("extra.go", &extra)]);
    assert_eq!(outcome(&repository, DIFF), fails());
}

#[test]
fn an_old_call_stays_a_warning_when_it_moves() {
    let repository = operator(&program("", DELETE_PODS), &manifests("", ""), "");
    let moved = program(&format!("func clean(clients kubernetes.Interface) {{ {DELETE_PODS} }}"), "clean(clients)");
    repository.write(&[("main.go", &moved)]);
    assert_eq!(outcome(&repository, DIFF), (0, "medium: delete pods".to_owned()));
}

#[test]
fn a_removed_grant_fails_only_while_it_is_called() {
    let marker = "// +kubebuilder:rbac:groups=\"\",resources=pods,verbs=delete\nfunc f() {}";
    let repository = operator(&program(marker, DELETE_PODS), &manifests("", &rule("delete", "pods")), "");
    repository.write(&[(TEMPLATE, &manifests("", ""))]);
    assert_eq!(outcome(&repository, DIFF), fails());
    repository.write(&[("main.go", &program(marker, ""))]);
    assert_eq!(outcome(&repository, DIFF).0, 0);
}

#[test]
fn a_new_restricted_mode_passes_but_an_old_mode_may_not_lose_a_grant() {
    let (main, granted) = (program("", DELETE_PODS), rule("delete", "pods"));
    let repository = operator(&main, &manifests("", &granted), "");
    repository.write(&[(TEMPLATE, &manifests("", &when("full", &granted))), ("chart/values.yaml", "full: true")]);
    assert_eq!(outcome(&repository, DIFF), (0, "low: delete pods".to_owned()));

    let both = format!("{granted}{}", when("full", &rule("get", "services")));
    let repository = operator(&main, &manifests("", &both), "full: true");
    repository.write(&[(TEMPLATE, &manifests("", &when("full", &granted)))]);
    assert_eq!(outcome(&repository, DIFF), fails());
}

#[test]
fn one_suppression_accepts_a_call_behind_a_flag() {
    let repository = operator(&program("", ""), &manifests("", ""), "");
    let calls = format!("{DELETE_PODS}\nclients.CoreV1().Pods(ns).List(ctx, opts)");
    repository.write(&[("main.go", &program("", &format!("if *flag.Bool(\"clean\", false, \"\") {{ {calls} }}")))]);
    assert_eq!(outcome(&repository, DIFF).0, 1);
    let config =
        "version: 1\nsuppress:\n- {rule: missing-permission, permission: '* pods', reason: only with --clean}\n";
    repository.write(&[("chart/.helm-rbac.yaml", config)]);
    assert_eq!(outcome(&repository, DIFF), (0, String::new()));
}

#[test]
fn turning_on_a_flag_whose_call_is_not_granted_fails() {
    let main = program("", &format!("if *flag.Bool(\"clean\", false, \"\") {{ {DELETE_PODS} }}"));
    let repository = operator(&main, &manifests("", ""), "");
    repository.write(&[(TEMPLATE, &manifests("--clean", ""))]);
    assert_eq!(outcome(&repository, DIFF), fails());
}

#[test]
fn without_source_at_the_base_no_call_counts_as_new() {
    let repository = operator("", &manifests("", ""), "");
    repository.write(&[("main.go", &program("", DELETE_PODS))]);
    assert_eq!(outcome(&repository, DIFF), (0, "medium: delete pods".to_owned()));
}

#[test]
fn the_source_of_the_base_can_be_named() {
    let repository = operator(&program("", ""), &manifests("", ""), "");
    let (old, new) = (program("", ""), program("", DELETE_PODS));
    let elsewhere = Repository::with(&[
        ("old/go.mod", GO_MOD),
        ("old/main.go", &old),
        ("new/go.mod", GO_MOD),
        ("new/main.go", &new),
    ]);
    let source = format!("--source {}/new", elsewhere.path().display());
    let both = format!("{source} --base-source {}/old", elsewhere.path().display());
    for base in ["--base main", "--base-chart chart"] {
        assert_eq!(outcome(&repository, &format!("diff chart {base} {both}")), fails(), "{base}");
        assert_eq!(outcome(&repository, &format!("diff chart {base} {source}")).0, 0, "{base}");
    }
}

#[test]
fn a_chart_is_skipped_only_while_its_source_is_as_it_was() {
    let repository = operator(&program("", ""), &manifests("", ""), "");
    repository.commit(&[(".gitignore", "generated.go\n")]);
    let generated = program("", DELETE_PODS).replace("func main", "func init");
    repository.write(&[("README.md", "Words"), ("main_test.go", "package main"), ("generated.go", &generated)]);
    assert_eq!(items(&run(&repository, DIFF).1["variants"]).len(), 0);
    repository.write(&[("main.go", &program("", "println()"))]);
    assert_eq!(outcome(&repository, DIFF), (0, "medium: delete pods".to_owned()), "what git ignores is not new");
}

#[test]
fn a_base_source_without_a_program_is_an_error() {
    let repository = operator(&program("", ""), &manifests("", ""), "");
    let arguments = format!("{DIFF} --base-source chart");
    crate::helm_rbac().current_dir(repository.path()).args(arguments.split(' ')).assert().code(2);
}

#[test]
fn a_lost_verb_is_named_where_a_call_of_an_unknown_kind_may_need_it() {
    let main = program("", "mgr.GetClient().Delete(ctx, unknown.Object())");
    let both = rule("delete", "services") + &rule("patch", "services");
    let repository = operator(&main, &manifests("", &both), "");
    repository.write(&[(TEMPLATE, &manifests("", &rule("delete", "services")))]);
    assert_eq!(items(&run(&repository, DIFF).1["changes"]["notes"]).len(), 0);
    repository.write(&[(TEMPLATE, &manifests("", ""))]);
    let notes = run(&repository, DIFF).1["changes"]["notes"].to_string();
    assert!(notes.contains("may still need to delete services") && notes.contains("main.go:"), "{notes}");
}
