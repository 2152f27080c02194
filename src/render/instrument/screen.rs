//! The templates that render many variants in one Helm process. The chart's own become helpers that these include.

use std::cmp::Reverse;
use std::sync::LazyLock;

use itertools::Itertools;
use regex::Regex;
use serde_json::json;

use super::outline::{Edits, Outline, insert};
use super::{Instrumented, REPORTER, TAG};
use crate::render::Chart;
use crate::text::pattern;

/// The most variants in one process.
pub const BATCH: usize = 32;

/// The template functions that make a key, or take one that another has made.
const MAKE_KEYS: [&str; 8] = [
    "genCA",
    "genCAWithKey",
    "genSelfSignedCert",
    "genSelfSignedCertWithKey",
    "genSignedCert",
    "genSignedCertWithKey",
    "buildCustomCert",
    "genPrivateKey",
];

static DRIVER_LINE: LazyLock<Regex> = LazyLock::new(|| pattern(r"helm-rbac-screen\.yaml:(\d+)"));

/// Spares a screen the making of keys, which can take longer than all the rest of a render. No check reads one.
pub fn without_key_generation(outline: &Outline) -> Edits {
    let mut edits = Edits::new();
    for action in &outline.actions {
        for (name, last) in action.calls(&MAKE_KEYS) {
            let part = if action.word_at(name) == Some("genPrivateKey") { "key\"" } else { "certificate\" | fromJson" };
            edits.push((action.tokens[name].1.clone(), "list".to_owned()));
            edits.push(insert(action.tokens[last].1.end, format!(" | include \"helm-rbac.{part}")));
        }
    }
    edits
}

/// The path under which Helm reads a template without rendering it. These sort as the templates do.
pub fn as_helper(path: &str) -> String {
    let (folder, name) = path.rsplit_once('/').unwrap_or_default();
    format!("{folder}/_{}-{name}", *TAG)
}

/// The one template that Helm renders. The values hold a list of each variant's settings, under the tag.
pub fn driver(chart: &Chart, instrumented: &Instrumented, has_reporter: bool) -> (String, String) {
    let own =
        instrumented.by_helm_path.iter().filter(|(_, source)| !source.in_crds_folder).map(|(name, _)| name.clone());
    let names = own.chain(has_reporter.then(|| format!("{}/{}", chart.name, *REPORTER))).collect_vec();
    let in_helms_order = names.iter().sorted_by_key(|name| Reverse((name.matches('/').count(), *name)));
    let rendered = in_helms_order.filter(|name| !name.rsplit('/').next().unwrap_or_default().starts_with('_'));
    let with_unit = rendered.filter_map(|name| Some((name, chart.unit_of(name).filter(|unit| !unit.is_library)?)));
    let templates = with_unit.map(|(name, unit)| json!({"name": name, "chart": unit.helm_path})).collect_vec();
    let charts = chart.units.iter().map(|unit| &unit.helm_path).collect_vec();
    let known = json!(json!({"templates": templates, "charts": charts}).to_string());
    let mut text = format!(
        r#"{{{{ $batch := .Values.{tag} }}}}{{{{ $_ := unset .Values "{tag}" }}}}{{{{ $job := set (set (fromJson {known}) "root" .) "texts" (dict) }}}}"#,
        tag = *TAG
    );
    text += r#"{{ include "helm-rbac.known" (list . (print .Chart.Name "/") $job.charts) }}"#;
    // One line each, so that the line of an error names the variant that failed.
    for index in 0..BATCH {
        let job = format!(r#"(set (set $job "index" "{index}") "sets" (index $batch {index}))"#);
        text += &format!(
            "\n{{{{ if gt (len $batch) {index} }}}}{{{{ include \"helm-rbac.variant\" {job} }}}}{{{{ end }}}}"
        );
    }
    text += "\n{{ include \"helm-rbac.print\" $job.texts }}\n";
    text += include_str!("screen.tpl");
    for name in &names {
        text +=
            &format!("{{{{ define {} }}}}{{{{ template {} . }}}}{{{{ end }}}}", json!(name), json!(as_helper(name)));
    }
    (format!("templates/{}-helm-rbac-screen.yaml", *TAG), text)
}

/// The variant of the batch that a complaint is about.
pub fn failed_variant(complaint: &str) -> Option<usize> {
    DRIVER_LINE.captures(complaint)?[1].parse::<usize>().ok()?.checked_sub(2)
}

/// A document that the driver printed: the variants that have it, its template, and its text.
pub fn read_part(part: &str) -> Option<(Vec<usize>, &str, String)> {
    let (heading, text) = part.split_once("\n# Variants: ")?.1.split_once('\n')?;
    let (variants, helm_path) = heading.split_once(' ')?;
    Some((variants.split(',').flat_map(str::parse).collect(), helm_path, format!("\n# Source: {helm_path}\n{text}")))
}
