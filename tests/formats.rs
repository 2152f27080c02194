//! The comment, SARIF, GitHub annotations, GitLab Code Quality, and the config's schema.

mod support;

use pulldown_cmark::{Event, Options, Parser, Tag, TagEnd};
use serde_json::{Value, json};

use support::git::Repository;
use support::grants::{CHART, READ_SECRETS, WORKLOAD, cluster_binding, cluster_role};
use support::helm_rbac;

const RBAC: &str = "charts/my app/templates/a,b.yaml";

fn repository(rbac: &str) -> Repository {
    let repository =
        Repository::with(&[("charts/my app/Chart.yaml", CHART), ("charts/my app/templates/app.yaml", WORKLOAD)]);
    repository.write(&[(RBAC, rbac)]);
    repository
}

/// Runs below the repository's root, where a path from the root is not the one that was typed.
fn report(repository: &Repository, command: &[&str], format: &str) -> String {
    let mut run = helm_rbac();
    run.current_dir(repository.path().join("charts")).args(command).args(["my app", "--format", format]);
    String::from_utf8_lossy(&run.assert().code(1).get_output().stdout).into_owned()
}

fn parsed(repository: &Repository, command: &[&str], format: &str) -> Value {
    serde_json::from_str(&report(repository, command, format)).expect("the report is JSON")
}

const AUDIT: &[&str] = &["audit"];
const DIFF: &[&str] = &["diff", "--base", "main"];

fn admin_group(index: usize, name: &str) -> String {
    cluster_binding(&format!("b{index}"), "cluster-admin", &json!({"kind": "Group", "name": name}).to_string())
}

#[test]
fn the_comment_has_a_verdict_two_tables_and_links() {
    let command = [DIFF, &["--link-base", "https://example.com/blob/abc/"]].concat();
    let comment = report(&repository(&cluster_role("app", &[READ_SECRETS])), &command, "markdown");
    let (visible, folded) = comment.split_once("<details>").expect("details are folded");
    assert!(
        visible.starts_with("<!-- helm-rbac -->\n❌ **helm-rbac** · Failed: 1 new finding (1 critical)"),
        "{visible}"
    );
    assert!(visible.contains("[`secret-read`](https://example.com/blob/abc/charts/my%20app/templates/a%2Cb.yaml#L5)"));
    assert!(visible.contains("| `app` | ⚠️&nbsp;**gains** get, list secrets cluster-wide"), "{visible}");
    assert!(folded.contains("Fix: ") && !visible.contains("Fix: "));
}

const HOSTILE: [&str; 12] = [
    "<img src=x onerror=y>",
    "</details><h1>big</h1>",
    "@octocat and @org/team",
    "[click](https://evil.example) www.evil.example",
    "a | b \\| c \\\\| d",
    "`<b>`` <i> ``` `",
    "x\n\n# heading\n::error::forged\n",
    "x\r::warning::forged ##[error]forged",
    "fixes #1 and GH-2",
    "**bold** _slanted_ ~~gone~~ $x$",
    "<!-- helm-rbac -->",
    "![x](y) &lt;b&gt; \u{1b}[2J",
];

#[test]
fn text_from_a_chart_stays_text() {
    let repository =
        repository(&HOSTILE.iter().enumerate().map(|(index, name)| admin_group(index, name)).collect::<String>());
    let suppressions = HOSTILE.map(|reason| json!({"rule": "unused-account", "reason": reason}));
    repository
        .write(&[("charts/my app/.helm-rbac.yaml", &json!({"version": 1, "suppress": suppressions}).to_string())]);
    let comment = report(&repository, DIFF, "markdown");
    assert!(comment.contains("@octocat") && comment.contains("onerror"));

    let ours =
        regex::Regex::new(r"^(<!-- helm-rbac -->|<w?br>|<details><summary>[\w ]+</summary>|</details>)\s*$").unwrap();
    let acts = regex::Regex::new(r"(?i)@|#\d|gh-\d|evil|<|\$|\x1b").unwrap();
    let (mut in_block, mut markers, mut depth) = (false, 0, 0);
    for event in Parser::new_ext(&comment, Options::ENABLE_TABLES | Options::ENABLE_STRIKETHROUGH) {
        match event {
            Event::Start(Tag::CodeBlock(_)) => in_block = true,
            Event::End(TagEnd::CodeBlock) => in_block = false,
            Event::Html(html) | Event::InlineHtml(html) => {
                assert!(ours.is_match(&html), "{html}");
                markers += usize::from(html.starts_with("<!--"));
                depth += i32::from(html.starts_with("<details")) - i32::from(html.starts_with("</details"));
            }
            Event::Text(text) => assert!(in_block || !acts.is_match(&text), "{text}"),
            Event::Start(tag @ (Tag::Link { .. } | Tag::Image { .. } | Tag::Heading { .. })) => panic!("{tag:?}"),
            Event::Start(tag @ (Tag::Emphasis | Tag::Strikethrough)) => panic!("{tag:?}"),
            _ => {}
        }
    }
    assert_eq!((markers, depth), (1, 0));

    for format in ["table", "markdown", "json", "sarif", "gitlab"] {
        let output = report(&repository, DIFF, format);
        let is_command = |line: &str| line.trim_start().starts_with("::") || line.contains("##[");
        assert!(!output.split(['\n', '\r']).any(is_command) && !output.contains('\x1b'), "{format}: {output}");
    }
    let annotations = report(&repository, DIFF, "github");
    let is_ours = |line: &str| {
        ["::error file=", "::warning file=", "::warning title="].iter().any(|start| line.starts_with(start))
    };
    assert!(annotations.split_terminator(['\n', '\r']).all(is_ours), "{annotations}");
}

#[test]
fn a_huge_comment_is_cut_and_counts_what_it_leaves_out() {
    let groups = (0..400).map(|index| admin_group(index, &format!("{}-{index}", "é".repeat(60))));
    let comment = report(&repository(&groups.collect::<String>()), DIFF, "markdown");
    assert!((30_000..60_000).contains(&comment.len()), "{} bytes", comment.len());
    let shown = comment.matches("new&nbsp;**critical**").count();
    assert!(comment.contains(&format!("Left out to fit one comment: {} findings, ", 400 - shown)), "{comment}");
    assert_eq!(comment.matches("<details>").count(), comment.matches("</details>").count());
}

#[test]
fn sarif_has_what_code_scanning_reads() {
    let repository = repository(&cluster_role("app", &[READ_SECRETS]));
    let log = parsed(&repository, DIFF, "sarif");
    let (run, result) = (&log["runs"][0], &log["runs"][0]["results"][0]);
    assert_eq!([&log["version"], &result["level"], &result["baselineState"]], ["2.1.0", "error", "new"]);
    assert_eq!(
        result["locations"][0]["physicalLocation"],
        json!({"artifactLocation": {"uri": "charts/my%20app/templates/a%2Cb.yaml"}, "region": {"startLine": 5}})
    );
    let rules = run["tool"]["driver"]["rules"].as_array().unwrap();
    assert_eq!(rules[result["ruleIndex"].as_u64().unwrap() as usize]["id"], "secret-read");
    for rule in rules {
        let lengths =
            ["shortDescription", "fullDescription"].map(|key| rule[key]["text"].as_str().unwrap().chars().count());
        assert!(lengths.iter().all(|length| (1..=1024).contains(length)) && rule["help"]["text"].is_string(), "{rule}");
        assert!(rule["properties"]["security-severity"].as_str().unwrap().parse::<f32>().is_ok());
    }
}

#[test]
fn a_fingerprint_outlasts_a_move_of_its_line_and_tells_findings_apart() {
    let fingerprints = |rbac: &str| {
        let issues = parsed(&repository(rbac), AUDIT, "gitlab");
        issues.as_array().unwrap().iter().map(|issue| issue["fingerprint"].to_string()).collect::<Vec<_>>()
    };
    let rbac = admin_group(1, "one") + &admin_group(2, "two");
    let before = fingerprints(&rbac);
    assert_ne!(before[0], before[1]);
    assert_eq!(fingerprints(&format!("\n\n\n{rbac}")), before);
}

#[test]
fn gitlab_and_github_get_the_path_from_the_root() {
    let repository = repository(&cluster_role("app", &[READ_SECRETS]));
    let issue = &parsed(&repository, AUDIT, "gitlab")[0];
    assert_eq!([&issue["check_name"], &issue["severity"]], ["secret-read", "blocker"]);
    assert_eq!(issue["location"], json!({"path": RBAC, "lines": {"begin": 5}}));

    let annotations = report(&repository, AUDIT, "github");
    let start = "::error file=charts/my app/templates/a%2Cb.yaml,line=5,title=secret-read (critical)::default/app ";
    assert!(annotations.starts_with(start) && annotations.contains("%0AFix: "), "{annotations}");
    assert_eq!(annotations.lines().count(), 1);
}

#[test]
fn a_fixed_finding_is_in_no_list_of_open_ones() {
    let repository = repository(&cluster_role("app", &[READ_SECRETS]));
    repository.commit(&[]);
    repository.write(&[(RBAC, &admin_group(1, "one"))]);
    assert!(report(&repository, DIFF, "markdown").contains("fixed | `app`: get, list secrets"));
    assert!(!report(&repository, DIFF, "github").contains("secret-read"));
    assert!(!report(&repository, DIFF, "gitlab").contains("secret-read"));
    assert!(!parsed(&repository, DIFF, "sarif")["runs"][0]["results"].to_string().contains("secret-read"));
}

#[test]
fn the_committed_schema_is_that_of_the_types() {
    let generated = helm_rbac().arg("schema").assert().success().get_output().stdout.clone();
    support::assert_generated("docs/config.schema.json", &String::from_utf8_lossy(&generated));
}
