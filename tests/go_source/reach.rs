//! Which calls run: from `main`, and under the container's subcommand, flags and environment.

use crate::{needs_of, program};

const PODS: &str = "func pods(c kubernetes.Interface) { c.CoreV1().Pods(ns).List(nil, opts) }";
const NODES: &str = "func nodes(c kubernetes.Interface) { c.CoreV1().Nodes().List(nil, opts) }";

fn reached(declarations: &str, body: &str, args: &str) -> String {
    needs_of(&program(&format!("{PODS}\n{NODES}\n{declarations}"), body), args)
}

#[test]
fn code_that_main_does_not_reach_needs_nothing() {
    assert_eq!(reached("", "go func() { pods(clients) }()", ""), "list pods");
    assert_eq!(reached("const debug = false", "if debug { nodes(clients) }", ""), "");
    let reconcilers = "type Used struct{ c kubernetes.Interface }\nfunc (r *Used) Reconcile() { pods(r.c) }\n\
                       type Idle struct{ c kubernetes.Interface }\nfunc (r *Idle) Reconcile() { nodes(r.c) }";
    assert_eq!(reached(reconcilers, "ctrl.NewControllerManagedBy(mgr).Complete(&Used{clients})", ""), "list pods");
}

#[test]
fn a_flag_decides_whether_its_call_runs() {
    let body = r#"on := flag.Bool("nodes", false, "")
        if *on { nodes(clients) }"#;
    for (args, expected) in [("", "list nodes?"), ("--nodes", "list nodes"), ("-nodes=false", "")] {
        assert_eq!(reached("", body, args), expected, "{args}");
    }
    let body = r#"flag.StringVar(&mode, "mode", mode, "")
        if mode == "nodes" { nodes(clients) } else { pods(clients) }"#;
    for (args, expected) in [("", "list nodes?, list pods"), ("--mode, nodes", "list nodes")] {
        assert_eq!(reached(r#"var mode = "pods""#, body, args), expected, "{args}");
    }
    assert_eq!(reached("", r#"if len(os.Getenv("NODES")) > 0 { nodes(clients) }"#, ""), "list nodes?");
}

#[test]
fn a_metrics_server_that_is_off_checks_no_callers() {
    let body = r#"flag.String("metrics-bind-address", ":8443", "")
        use(filters.WithAuthenticationAndAuthorization)"#;
    assert!(reached("", body, "").contains("create tokenreviews"));
    assert_eq!(reached("", body, "--metrics-bind-address=0"), "");
}

#[test]
fn each_subcommand_has_its_own_needs() {
    let body = r#"root, a, b := &cobra.Command{Use: "widget"}, &cobra.Command{Use: "agent"}, &cobra.Command{Use: "hook"}
        a.AddCommand(&cobra.Command{Use: "start", Run: func() { nodes(clients) }})
        b.AddCommand(&cobra.Command{Use: "start", Run: func() { pods(clients) }})
        root.AddCommand(a, b)"#;
    assert_eq!(reached("", body, "agent, start"), "list nodes");
    assert_eq!(reached("", body, "hook, start, --verbose"), "list pods");
    let body = r#"switch os.Args[1] { case "agent": nodes(clients); case "hook": pods(clients) }"#;
    assert_eq!(reached("", body, "hook"), "list pods");
}

#[test]
fn an_option_that_only_another_binary_sets_is_off() {
    let shared = "type Hooks struct{ OnNode func() }\ntype Config struct{ Hooks\n Pods bool }\n\
                  type Worker struct{ pods bool }\n\
                  func start(c kubernetes.Interface, cfg *Config) {\n if cfg.OnNode != nil { nodes(c) }\n\
                  w := &Worker{pods: cfg.Pods}\n if w.pods { pods(c) } }";
    assert_eq!(reached(shared, "start(clients, &Config{})", ""), "");
    let body = "start(clients, &Config{Pods: true, Hooks: Hooks{OnNode: func() {}}})";
    assert_eq!(reached(shared, body, ""), "list nodes, list pods");
    assert_eq!(reached(shared, "cfg := &Config{}\nflag.Decode(cfg)\nstart(clients, cfg)", ""), "list nodes, list pods");
}

#[test]
fn a_function_in_a_field_runs_only_where_it_is_named() {
    let table = "type Lister struct{ list func(kubernetes.Interface) }\n\
                 func use(c kubernetes.Interface, l Lister) { l.list(c) }";
    let body = r#"use(clients, Lister{pods})
        if *flag.Bool("nodes", false, "") { use(clients, Lister{nodes}) }"#;
    assert_eq!(reached(table, body, "--nodes=false"), "list pods");
}

#[test]
fn a_setting_that_the_program_changes_decides_nothing() {
    let body = "mode := *flag.String(\"mode\", \"\", \"\")\nif found() { mode = detect() }\nif mode == \"on\" { nodes(clients) }";
    assert_eq!(reached("", body, "--mode=off"), "list nodes");
    let body = r#"if strings.ToLower(*flag.String("mode", "", "")) == "on" { nodes(clients) }"#;
    assert_eq!(reached(r#"import "strings""#, body, "--mode=ON"), "list nodes");
}
