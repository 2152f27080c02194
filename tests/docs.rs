//! The docs say what the product does. `UPDATE_DOCS=1` rewrites what is generated.

mod support;

use std::fs;
use std::path::PathBuf;

use regex::{Captures, Regex};
use support::{assert_generated, helm_rbac, project_path};
use walkdir::WalkDir;

fn read(relative: &str) -> String {
    fs::read_to_string(project_path(relative)).expect("a file of the project")
}

fn pattern(source: &str) -> Regex {
    Regex::new(source).expect("a valid pattern")
}

fn output_of(arguments: &str) -> String {
    let output = helm_rbac().args(shlex::split(arguments).expect("shell words")).output().expect("helm-rbac starts");
    assert!(output.status.code() < Some(2), "{arguments}: {}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).expect("text")
}

fn files_in(folder: &str, extension: &str) -> Vec<PathBuf> {
    let paths = WalkDir::new(project_path(folder)).into_iter().flatten().map(|entry| entry.into_path());
    paths.filter(|path| path.extension().is_some_and(|found| found == extension)).collect()
}

#[test]
fn the_readme_shows_what_its_commands_print() {
    let readme = read("README.md");
    let in_console = pattern(r"(?s)(```console\n\$ helm-rbac ([^\n|]*) \| head -(\d+)\n).*?(```\n)");
    let rerun = |found: &Captures| {
        let (output, count) = (output_of(&found[2]), found[3].parse().expect("a number of lines"));
        format!("{}{}{}", &found[1], output.split_inclusive('\n').take(count).collect::<String>(), &found[4])
    };
    assert_generated("README.md", &in_console.replace_all(&readme, rerun));
    let demo = &in_console.captures(&readme).expect("the README shows the demo")[2];
    assert!(read("Makefile").contains(demo), "`make demo` does not run `{demo}`");
}

#[test]
fn the_page_of_rules_is_current() {
    assert_generated("docs/rules.md", &output_of("rules --format markdown"));
}

#[test]
fn the_example_config_is_read_without_complaint() {
    let example =
        pattern(r"(?s)```yaml\n(.*?)```").captures(&read("docs/config.md")).expect("an example")[1].to_owned();
    let chart = support::chart(&[
        (".helm-rbac.yaml", &example),
        ("ci/aks-values.yaml", "{}"),
        ("templates/a.yaml", "apiVersion: v1\nkind: ServiceAccount\nmetadata: {name: demo-agent}"),
    ]);
    let (_, report) = support::audit_json(chart.path(), &["--matrix", "declared"]);
    assert_eq!(report["variants"].as_array().map(Vec::len), Some(4));
    assert_eq!(support::findings(&report, "missing-permission").len(), 1, "{report:#}");
}

#[test]
fn every_link_between_pages_leads_to_a_file_and_a_heading() {
    let top = ["README.md", "ARCHITECTURE.md", "CONTRIBUTING.md", "CHANGELOG.md", "charts-under-test/README.md"]
        .map(project_path);
    let (link, in_code) = (pattern(r"\]\(([^):#]*)(?:#([\w-]+))?\)"), pattern(r"(?s)```.*?```"));
    let mut broken = Vec::new();
    for page in files_in("docs", "md").into_iter().chain(top) {
        let text = fs::read_to_string(&page).expect("a page");
        for found in link.captures_iter(&in_code.replace_all(&text, "")) {
            let target = if found[1].is_empty() { page.clone() } else { page.with_file_name(&found[1]) };
            let has_heading = |anchor: &str| {
                let slug =
                    |line: &str| line.to_lowercase().replace(|c: char| !c.is_alphanumeric() && !" -".contains(c), "");
                let lines = fs::read_to_string(&target).unwrap_or_default();
                lines.lines().any(|line| line.starts_with('#') && slug(line).trim().replace(' ', "-") == anchor)
            };
            if !target.exists() || found.get(2).is_some_and(|anchor| !has_heading(anchor.as_str())) {
                broken.push(format!("{}: {}", page.display(), &found[0]));
            }
        }
    }
    assert_eq!(broken, [] as [String; 0]);
}

#[test]
fn a_module_imports_only_from_the_rows_above_it() {
    let architecture = read("ARCHITECTURE.md");
    let rows: Vec<&str> = architecture.lines().filter_map(|line| line.strip_prefix("| `")?.split('|').next()).collect();
    let row_of = |module: &str| rows.iter().position(|row| row.split(['`', ',', ' ']).any(|name| name == module));
    let (import, mut seen) = (pattern(r"crate::(\w+)"), 0);
    for file in files_in("src", "rs") {
        let within = file.strip_prefix(project_path("src")).expect("a source file").with_extension("");
        let Some(own) = within.iter().next().and_then(|module| row_of(&module.to_string_lossy())) else { continue };
        for found in import.captures_iter(&fs::read_to_string(&file).expect("a source file")) {
            assert!(row_of(&found[1]).is_some_and(|row| row <= own), "{} imports {}", file.display(), &found[1]);
            seen += 1;
        }
    }
    assert!(seen > 100, "only {seen} imports were checked");
}
