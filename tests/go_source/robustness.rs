//! Source that is broken, generated or hostile ends in a gap, never in a crash.

use itertools::Itertools;

use crate::{items, listing, manifests, needs_of, program, required, text};

const LIST: &str = "clients.CoreV1().Nodes().List(ctx, opts)";

/// The needs, and whether a gap says that some of the source was not read.
fn beside(other: &str) -> (String, bool) {
    let accounts = listing(&[("main.go", &program("", LIST)), ("other.go", other), ("all.yaml", &manifests("", ""))]);
    let is_unread = items(&accounts[0]["gaps"]).iter().any(|gap| text(&gap["reason"]).contains("could not be read"));
    (required(&accounts[0]), is_unread)
}

#[test]
fn what_cannot_be_read_is_a_gap_and_the_rest_counts() {
    let deep = |open: &str, close: &str| {
        format!("package main\nfunc init() {{ _ = {}1{} }}", open.repeat(50_000), close.repeat(50_000))
    };
    let broken = [
        "package main\nfunc broken( {{{ if".to_owned(),
        format!("package main\n{}", "func ( [ { \"\n".repeat(20_000)),
        deep("(", ")"),
        deep("f(", ")"),
        deep("func() { ", " }"),
        format!("package main\nvar data = \"{}\"", "x".repeat(5 << 20)),
    ];
    for other in broken {
        assert_eq!(beside(&other), ("list nodes".to_owned(), true), "{}", &other[..30]);
    }
}

#[test]
fn cycles_and_long_chains_end() {
    let cycles = "package main\ntype A B\ntype B A\ntype T map[string]T\ntype S struct{ *S }\ntype I interface{ I }\n\
                  var x, y = y, x\nfunc f[P any](p P) { f([]P{p}); f(S{}) }\n\
                  func init() { var a A; var t T; var i I; f(a); f(t); S{}.m(); i.m(); _ = x }";
    assert_eq!(beside(cycles), ("list nodes".to_owned(), false));
    let chain =
        (0..5_000).map(|n| format!("func f{n}(c kubernetes.Interface) {{ f{0}(c); f{0}(c) }}", n + 1)).join("\n");
    let last = LIST.replace("clients", "c");
    let main = program(&format!("{chain}\nfunc f5000(c kubernetes.Interface) {{ {last} }}"), "f0(clients)");
    assert_eq!(needs_of(&main, ""), "list nodes");
}

#[test]
fn files_as_editors_save_them_read_the_same() {
    let main = program("", LIST);
    for saved in [main.replace('\n', "\r\n"), format!("\u{feff}{main}"), main.trim_end().to_owned()] {
        assert_eq!(needs_of(&saved, ""), "list nodes");
    }
}

#[test]
fn tests_and_files_for_other_systems_are_left_out() {
    let other = "package main\nimport \"k8s.io/client-go/kubernetes\"\n\
                 func init() { kubernetes.New(nil).CoreV1().Pods(ns).List(nil, opts) }";
    let (main, all) = (program("", LIST), manifests("", ""));
    let ignored = format!("//go:build ignore\n\n{other}");
    let files =
        [("main.go", &*main), ("all.yaml", &all), ("a_test.go", other), ("a_windows.go", other), ("b.go", &ignored)];
    assert_eq!(required(&listing(&files)[0]), "list nodes");
    assert_eq!(beside(other).0, "list nodes, list pods");
}

#[test]
fn seeded_edits_of_real_code_never_crash() {
    let original = include_str!("../../charts-under-test/labeler/main.go").replace("func main", "func init");
    let generics = "type S[T any] struct{ f func(T) T; *S[T] }\nfunc (s S[T]) m(a ...T) (r T) { return s.f(a[0]) }\n\
                    func init() { switch x := any(S[int]{}).(type) { case S[int]: x.m(); default: for range x {} } }";
    let source = original + generics;
    let words = source.split_inclusive([' ', '\n', '(', ')', '.', '{', '[']).collect_vec();
    let mut random = fastrand::Rng::with_seed(13);
    let mut files = vec![("all.yaml".to_owned(), manifests("", ""))];
    let mut imports = String::new();
    for number in 0..300 {
        let mut edited = words.clone();
        for _ in 0..random.usize(1..6) {
            edited[random.usize(..words.len())] = if random.bool() { "" } else { words[random.usize(..words.len())] };
        }
        files.push((format!("p{number}/p.go"), edited.concat().replace("package main", "package p")));
        imports += &format!("import _ \"example.com/widget-operator/p{number}\"\n");
    }
    files.push(("main.go".to_owned(), program(&imports, LIST)));
    let accounts = listing(&files.iter().map(|(path, text)| (&**path, &**text)).collect_vec());
    assert!(required(&accounts[0]).contains("patch persistentvolumeclaims"));
}
