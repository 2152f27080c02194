//! The pull request comment.

use crate::support::rbac::{grant, pod};
use crate::support::{chart, project_path};
use crate::{chart_of, run};

const APP: &str = "default/release-name-app";

fn comment(base: &str, head: &str, values: &str) -> String {
    let (base, head) = (chart_of(base), chart(&[("templates/all.yaml", head), ("values.yaml", values)]));
    run(head.path(), &["diff", ".", "--base-chart", &base.path().to_string_lossy(), "--format", "markdown"]).1
}

fn tables(comment: &str) -> String {
    itertools::join(comment.lines().filter(|line| line.starts_with('|')), "\n")
}

#[test]
fn only_dangerous_gains_are_marked_and_accounts_are_short() {
    let head = pod(APP, "") + &grant(APP, None, &["get pods", "list secrets"]);
    let tables = tables(&comment(&pod(APP, ""), &head, ""));
    let expected = "| `app` | ⚠️&nbsp;**gains** list secrets cluster-wide, which lets it read Secrets<br>gains get pods cluster-wide |";
    assert!(tables.contains(expected) && !tables.contains("release-name"), "{tables}");
}

#[test]
fn a_narrowed_wildcard_says_what_is_kept() {
    let [base, head] = ["* pods", "get,list pods"].map(|rule| pod(APP, "") + &grant(APP, None, &[rule]));
    let tables = tables(&comment(&base, &head, ""));
    assert!(tables.contains("loses `*` pods cluster-wide, but keeps get, list |"), "{tables}");
}

#[test]
fn no_cell_has_a_word_too_long_to_fit() {
    let (value, account) = ("aVeryLongValueName".repeat(4), format!("default/{}", "account".repeat(9)));
    let rbac = format!("{{{{ if .Values.{value} }}}}\n{}{{{{ end }}}}\n", grant(&account, None, &["list secrets"]));
    let tables = tables(&comment(&pod(&account, ""), &(pod(&account, "") + &rbac), &format!("{value}: false")));
    let longest = tables.split([' ', '<', '>', '`']).map(str::len).max();
    assert!(longest <= Some(56) && tables.replace("`<wbr>`", "").contains(&format!("{value}=true")), "{tables}");
}

#[test]
fn a_chart_compared_with_itself_does_not_both_pass_and_fail() {
    let chart = "charts-under-test/edge-agent";
    let (status, comment, _) =
        run(&project_path(""), &["diff", chart, "--base-chart", chart, "--all", "--format", "markdown"]);
    assert!(status == 0 && comment.contains("Passed") && !comment.contains("Self-upgrade fails"), "{comment}");
}
