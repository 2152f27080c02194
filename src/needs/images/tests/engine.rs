//! Images, versions, flags, variables, files and limits, each through a small profile.

use super::*;

/// Rules that list pods in each namespace that a lookup gives.
fn pods_in(lookup: &str) -> String {
    format!("[{{let: {{ns: {lookup}}}, needs: [{{verbs: [list], resources: [pods], namespace: <ns>}}]}}]")
}

fn pods_by_file(lookup: &str) -> String {
    format!("[{{let: {{file: {{from: --config, read: file}}}}, rules: {}}}]", pods_in(lookup))
}

#[test]
fn an_image_matches_through_any_mirror() {
    for image in
        ["stakater/reloader", "m.example:5000/a/b/stakater/reloader:v1@sha256:0", "x/mirrored-stakater-reloader"]
    {
        assert!(pod(image).derived().is_some(), "{image}");
    }
    for image in ["reloader", "other/reloader", "stakater/reloader-ui", "traefik/whoami", "prometheus-operator"] {
        assert!(pod(image).derived().is_none(), "{image}");
    }
}

#[test]
fn another_program_in_the_image_is_not_the_profiled_one() {
    assert!(pod("prometheus").set("command", "[promtool]").derived().is_none());
    pod("kube-state-metrics")
        .set("command", "[sh, -c, 'N=a; exec /kube-state-metrics --resources=pods --namespaces=$N']")
        .is(&["list pods in a", "watch pods in a"]);
}

#[test]
fn the_tag_gives_the_version_or_else_the_newest() {
    let is_old =
        |tag: &str| !pod(&format!("app{tag}")).rules("[{versions: '<1.4.2', partial: old}]").lines().is_empty();
    for tag in [":1.4.1", ":v1.4.1-debian-12-r3", ":1.3", ":v0", ":nginx-1.4.0-hardened1", ":1.0.0@sha256:0"] {
        assert!(is_old(tag), "{tag}");
    }
    for tag in
        ["", ":latest", "@sha256:0", ":1.4", ":1", ":1.4.2-rc.1", ":1abc234", ":0.0.0", ":99999999999999999999999.1"]
    {
        assert!(!is_old(tag), "{tag}");
    }
}

#[test]
fn flags_take_every_usual_form() {
    for args in ["--ns=a", "--ns a", "-ns=a", "-ns a", "--ns=b --ns=a", "--v --ns a serve", "--NS=a"] {
        pod(&format!("app {args}")).rules(&pods_in("{from: --ns}")).is(&["list pods in a"]);
    }
    pod("app --ns=").rules(&pods_in("{from: --ns}")).is(&["list pods"]);
    pod("app").rules(&pods_in("{from: --ns, default: <pod.namespace>}")).is(&["list pods in apps"]);
    let all = pods_in("{from: --ns, repeated: true, split: ','}");
    pod("app '--ns=a, b,' --ns c").rules(&all).is(&["list pods in a", "list pods in b", "list pods in c"]);
}

#[test]
fn a_switch_is_on_off_or_unset() {
    let rules = "[{when: {--ha: true}, partial: 'on'}, {when: {--ha: false}, partial: 'off'}]";
    for args in ["--ha", "--ha=true", "--ha serve", "--ha --other", "--ha=false --ha"] {
        pod(&format!("app {args}")).rules(rules).is(&["!app: on"]);
    }
    for args in ["--ha=false", "--ha=0", "--no-ha"] {
        pod(&format!("app {args}")).rules(rules).is(&["!app: off"]);
    }
    pod("app --half").rules(rules).is(&[]);
}

#[test]
fn what_is_not_known_is_a_gap_and_never_a_guess() {
    let from_secret = "[{name: NS, valueFrom: {secretKeyRef: {name: s, key: k}}}]";
    let rules = pods_in("{from: [--ns, $NS]}");
    pod("app").env("NS", "a").rules(&rules).is(&["list pods in a"]);
    pod("app").set("env", from_secret).rules(&rules).is(&["!app: NS is only known at run time"]);
    pod("app --ns=$(NS)").set("env", from_secret).rules(&rules).is(&["!app: --ns is only known at run time"]);
    pod("app $(NS) --ns=a").set("env", from_secret).rules(&rules).has(&["!app: an argument is only known at run time"]);
    pod("app --ns=$OTHER").rules(&rules).lacks(&["pods"]);
    pod("app")
        .set("envFrom", "[{secretRef: {name: elsewhere}}]")
        .rules(&rules)
        .is(&["list pods", "!app: an envFrom source outside the release may change its settings"]);
    let choice = "[{firstOf: [{when: {$NS: [a]}}, {partial: fell through}]}]";
    pod("app").set("env", from_secret).rules(choice).is(&["!app: NS is only known at run time"]);
}

#[test]
fn config_files_are_read_by_their_extension() {
    let files = [
        ("/c/a.yaml", "# note\r\n---\r\nwatch:\r\n  - {Namespace: a}\r\n  - namespace: ${env:NS}\r\n"),
        ("/c/a.json", r#"{"watch": {"namespace": ["a", "${UNSET:-b}"]}}"#),
        ("/c/a.toml", "[[watch]]\nnamespace = 'a'\n[[watch]]\nnamespace = '%{NS}'"),
        ("/c/a.conf", "[WATCH]\n  # Namespace x\n  Namespace   a\n[watch]\nnamespace = ${NS}"),
    ];
    for (path, text) in files {
        let app = pod(&format!("app --config {path}")).env("NS", "b").file(path, text);
        app.rules(&pods_by_file("{from: file.watch.namespace}")).is(&["list pods in a", "list pods in b"]);
    }
}

#[test]
fn includes_are_followed_once() {
    pod("app --config=/c/a.conf")
        .file("/c/a.conf", "@INCLUDE gone.conf\n@INCLUDE *.conf")
        .file("/c/b.conf", "@include /c/a.conf\nns b")
        .rules(&pods_by_file("{from: file.ns}"))
        .is(&["list pods in b", "!app: its config file /c/gone.conf is not in the release"]);
}

#[test]
fn a_file_that_cannot_be_read_says_why_and_quotes_nothing() {
    let rules = pods_by_file("{from: file.ns}");
    let app = || pod("app --config=/c/a.yaml").rules(&rules);
    app().is(&["!app: its config file /c/a.yaml is not in the release"]);
    app().file("/c/a.yaml", "ns: [").is(&["!app: its config file /c/a.yaml is not valid YAML"]);
    app().file("/c/a.yaml", "ns: ${UNSET}").is(&["!app: a variable in its configuration is only known at run time"]);
    app()
        .set("volumeMounts", "[{name: secret, mountPath: /c}]")
        .beside("{apiVersion: v1, kind: Secret, metadata: {name: secret}, stringData: {a.yaml: 'ns: hunter2'}}")
        .is(&["!app: its config file /c/a.yaml is in a Secret, whose text is kept out of reports"]);
}

#[test]
fn requests_take_their_group_and_scope_from_the_catalogue() {
    let requests = "{verbs: [get], resources: [events, nodes, deployments/scale, <--extra>], namespace: a}, \
                    {verbs: [get], apiGroup: x.io, kinds: [Policy/status], urls: [/metrics], name: <unknown>}";
    pod("app --extra=widgets").rules(&format!("[{{needs: [{requests}]}}]")).is(&[
        "get events in a",
        "get nodes",
        "get deployments.apps/scale in a",
        "get /metrics",
        "get policies.x.io/status?",
        "!app: the API group of widgets is not known",
    ]);
}

#[test]
fn a_need_says_who_asks_and_why() {
    let needs = pod("external-dns --source=node").derived().unwrap().needs;
    assert_eq!((&*needs[0].asker, &*needs[0].purpose.to_string()), ("external-dns", "because the source node is on"));
}

#[test]
fn runaway_profiles_end_in_a_gap() {
    let stopped = ["!app: its settings take too many steps to follow"];
    pod("app").rules("[{use: app}, {use: app}]").is(&stopped);
    let many = (0..200).join(" ");
    pod(&format!("app {many}")).rules("[{each: {a: {from: args}, b: {from: args}, c: {from: args}}}]").is(&stopped);
    pod(&format!("app {many}")).rules("[{let: {a: {default: <args><args><args><args><args>}}}]").is(&stopped);
}

#[test]
fn patterns_match_whole_texts() {
    assert!(matches("a*b*c", "A-b-b-C") && matches("*", "") && matches("ab*b", "abb"));
    assert!(!matches("ab*b", "ab") && !matches("a*b*c", "a-c") && !matches("a", "ab"));
}

#[test]
fn a_profile_vouches_only_up_to_the_version_that_it_names() {
    let gaps = |tag: &str, bound: &str| {
        pod(&format!("app{tag}"))
            .profile(&format!("{{version: 1, name: app, images: [app], complete: true{bound}}}"))
            .lines()
    };
    for tag in [":v1.4.2", ":1.4.2-debian-12-r3", ":1.3", ":0"] {
        assert_eq!(gaps(tag, ", checkedUpTo: v1.4.2"), [""; 0], "{tag}");
    }
    for (tag, why) in [
        (":1.4.3", "is newer"),
        (":v2", "is newer"),
        (":1.4", "does not say"),
        (":latest", "does not say"),
        ("@sha256:0", "does not say"),
    ] {
        assert!(gaps(tag, ", checkedUpTo: 1.4.2")[0].contains(why), "{tag}");
        assert_eq!(gaps(tag, ""), [""; 0], "{tag}");
    }
    assert_eq!(gaps(":1.4.9", ", checkedUpTo: '1.4'"), [""; 0]);
}
