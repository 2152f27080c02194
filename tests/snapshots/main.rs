//! The output for each rule and in each format, so that no change of it goes unseen.
//! `INSTA_UPDATE=always scripts/test snapshot` accepts a change.

#[path = "../support/mod.rs"]
mod support;

use std::collections::BTreeMap;

use serde_json::Value;

use support::{audit_json, helm_rbac, json_report};

const INPUTS: &str = "tests/snapshots/inputs";
const BUNDLED: [&str; 6] = [
    "admission-allow-list",
    "admission-openshift",
    "admission-pod-security",
    "admission-user-namespaces",
    "admission-windows",
    "edge-agent",
];
const RELEASE: [&str; 4] = ["--release", "demo", "-n", "apps"];

fn output(args: &[&str]) -> String {
    let output = helm_rbac().args(args).output().expect("helm-rbac starts");
    assert!(output.status.code() < Some(2), "{}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8_lossy(&output.stdout).into_owned()
}

fn pin(name: &str, content: &str) {
    insta::with_settings!({snapshot_path => "expected", prepend_module_to_snapshot => false, omit_expression => true}, {
        insta::assert_snapshot!(name, content);
    });
}

fn in_words(finding: &Value) -> String {
    let text = |pointer| finding.pointer(pointer).and_then(Value::as_str).unwrap_or("-");
    let place = format!("{}:{}", text("/location/file"), finding["location"]["line"]);
    let heading = format!("{} | {} | {place} | {}", text("/severity"), text("/account"), text("/when"));
    format!("{heading}\n{}\n{}\n", text("/message"), text("/fix").trim_end())
}

#[test]
fn snapshot_of_each_rule() {
    let own = ["wiring", "excess", "updater"].map(|name| audit_json(format!("{INPUTS}/{name}"), &RELEASE).1);
    let bundled = BUNDLED.map(|name| {
        let config = format!("matrices/{name}.yaml");
        audit_json(format!("charts-under-test/{name}"), &["--config", &config, "--matrix", "declared"]).1
    });
    let (head, base) = (format!("{INPUTS}/unverified"), format!("{INPUTS}/unverified-base"));
    let of_change = json_report(helm_rbac().args(["diff", &head, "--base-chart", &base])).1;
    let mut by_rule: BTreeMap<&str, Vec<String>> = BTreeMap::new();
    for finding in own
        .iter()
        .chain(&bundled)
        .chain([&of_change])
        .flat_map(|report| report["findings"].as_array().expect("findings"))
    {
        by_rule.entry(finding["rule"].as_str().expect("a rule")).or_default().push(in_words(finding));
    }
    let page = output(&["rules", "--format", "markdown"]);
    for rule in page.lines().filter_map(|line| line.strip_prefix("### ")) {
        let findings = by_rule.remove(rule).unwrap_or_else(|| panic!("no input here shows {rule}"));
        pin(&format!("rule-{rule}"), &findings.join("\n"));
    }
    assert!(by_rule.is_empty(), "{by_rule:?}");
}

#[test]
fn snapshot_of_each_format() {
    let (head, base) = (format!("{INPUTS}/excess"), format!("{INPUTS}/updater"));
    for format in ["table", "markdown", "json", "sarif", "github", "gitlab"] {
        for (name, command) in [("audit", &["audit", &head][..]), ("diff", &["diff", &base, "--base-chart", &head])] {
            let mut printed = output(&[command, &RELEASE, &["--format", format]].concat());
            if format == "sarif" {
                // The rules have their own page, and the version changes with each release.
                let log: Value = serde_json::from_str(&printed).expect("JSON");
                printed = format!("{:#}", log["runs"][0]["results"]);
            }
            pin(&format!("{name}-{format}"), &printed);
        }
    }
}
