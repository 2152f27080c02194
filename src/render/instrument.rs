//! A copy of the chart that renders the same objects, and says where each came from.
//!
//! A marked key gets a YAML anchor that names its template line. An anchor changes no value, even
//! through `fromYaml`, and the reader of the output strips it. No line moves, so Helm's messages stay right.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::ops::Range;
use std::sync::{Arc, LazyLock};

use regex::Regex;
use serde_json::{Value, json};

use super::Chart;
use super::template::{Piece, Token, pieces};
use crate::manifest::{Location, MARKED_KEYS, SourceFile};
use crate::text::{self, pattern};

pub const ANCHOR: &str = "helm-rbac-line";

static MARKED: LazyLock<Regex> =
    LazyLock::new(|| pattern(&format!(r"(?m)^[ \t]*(?:- +)?({}):(?:\s|$)|[{{,] *(verbs): ", MARKED_KEYS.join("|"))));
static CONTROL: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"\{\{-?\s*(if|else|end|range|with|define|block|\$|/\*)|\*/"));
static COPIES_ROOT: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"[dD]eepCopy\s+[.$][\s)}]|[\s(][.$]\s*\|\s*(must)?[dD]eepCopy"));
static BUILT_IN_DRAFT: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"^https?://json-schema\.org/(draft-0[467]/|draft/2019-09/|draft/2020-12/)?schema#?$"));
static DATA_KEY: LazyLock<Regex> = LazyLock::new(|| pattern(r#"\.data\.(\w+)|"([\w.-]+)""#));

/// One literal call of `lookup`.
#[derive(Debug)]
pub struct Site {
    pub location: Location,
    pub in_define: bool,
}

#[derive(Debug, Default)]
pub struct Instrumented {
    /// The templates and CRD files; an anchor holds an index into these.
    pub sources: Vec<Arc<SourceFile>>,
    /// By the name that follows `# Source:`.
    pub by_helm_path: BTreeMap<String, Arc<SourceFile>>,
    pub attachments: Arc<[Arc<SourceFile>]>,
    /// The line of each literal RBAC rule.
    pub rules: Vec<Location>,
    pub sites: Vec<Site>,
    /// Words that a template may use as a key of a looked-up Secret or ConfigMap.
    pub data_keys: BTreeSet<String>,
    pub branches_on_upgrade: bool,
    /// New contents by path, with lines marked.
    pub marked: HashMap<String, String>,
    /// The templates that call `lookup`, with those calls rewritten too.
    pub recording: HashMap<String, String>,
}

impl Instrumented {
    pub fn of(chart: &Chart) -> Self {
        let mut this = Self::default();
        let mut by_path: HashMap<String, Arc<SourceFile>> = HashMap::new();
        // A call recorded in a copy of the root context would be lost.
        let copies_root =
            chart.units.iter().flat_map(|unit| chart.templates(unit)).any(|(_, text)| COPIES_ROOT.is_match(&text));
        for unit in &chart.units {
            for folder in ["templates/", "crds/"] {
                for path in chart.files.under(&format!("{}{folder}", unit.folder)) {
                    let add = || this.add(chart, path, folder == "crds/", copies_root);
                    let source = by_path.entry(path.to_owned()).or_insert_with(add).clone();
                    this.by_helm_path.insert(format!("{}{}", unit.helm_path, &path[unit.folder.len()..]), source);
                }
            }
        }
        for path in chart.files.by_path.keys().filter(|path| path.ends_with("values.schema.json")) {
            // What we cannot read, we cannot clear of URLs, so Helm gets an empty schema instead.
            let mut schema = serde_json::from_str(&chart.files.text(path).unwrap_or_default()).unwrap_or(json!({}));
            drop_remote_references(&mut schema);
            this.marked.insert(path.clone(), schema.to_string());
        }
        let is_script = |path: &&String| path.ends_with("sh") && !by_path.contains_key(*path);
        let scripts = chart.files.by_path.keys().filter(is_script);
        this.attachments =
            scripts.map(|path| source_file(chart, path, &chart.files.text(path).unwrap_or_default(), false)).collect();
        this
    }

    fn add(&mut self, chart: &Chart, path: &str, in_crds_folder: bool, copies_root: bool) -> Arc<SourceFile> {
        let content = without_crd_schemas(&chart.files.text(path).unwrap_or_default());
        let source = source_file(chart, path, &content, in_crds_folder);
        if in_crds_folder {
            self.marked.insert(path.to_owned(), content);
            return source;
        }
        let breaks: Vec<usize> = content.match_indices('\n').map(|(offset, _)| offset).collect();
        let locate = |offset: usize| source.at(breaks.partition_point(|&at| at < offset) + 1);
        let (mut marks, mut rewrites, mut blocks) = (Vec::new(), Vec::new(), Vec::new());
        for piece in pieces(&content) {
            match piece {
                Piece::Text(range) => {
                    let starts_line = range.start == 0;
                    for found in MARKED
                        .captures_iter(&content[range.clone()])
                        .filter(|found| starts_line || found.get_match().start() > 0)
                    {
                        let Some(key) = found.get(1).or(found.get(2)) else { continue };
                        let (at, location) = (range.start + key.start(), locate(range.start + key.start()));
                        marks.push((at..at, format!("&{ANCHOR}-{}-{} ", self.sources.len(), location.line)));
                        self.rules.extend((key.as_str() == "verbs").then_some(location));
                    }
                }
                Piece::Action(tokens) => {
                    match tokens.first() {
                        Some((Token::Word(word @ ("if" | "with" | "range" | "define" | "block")), _)) => {
                            blocks.push(*word)
                        }
                        Some((Token::Word("end"), _)) => drop(blocks.pop()),
                        _ => {}
                    }
                    let in_define = blocks.first().is_some_and(|word| matches!(*word, "define" | "block"));
                    for (name, end) in lookup_calls(&tokens) {
                        let scopes = if in_define && copies_root { "0 0" } else { "$ ." };
                        rewrites.push((name.clone(), format!("list {} {scopes}", self.sites.len())));
                        rewrites.push((end..end, r#" | include "helm-rbac.lookup" | fromJson"#.to_owned()));
                        self.sites.push(Site { location: locate(name.start), in_define });
                    }
                }
            }
        }
        if !rewrites.is_empty() {
            let keys = DATA_KEY.captures_iter(&content).filter_map(|found| found.get(1).or(found.get(2)));
            self.data_keys.extend(keys.map(|key| key.as_str().to_owned()));
            self.recording.insert(path.to_owned(), edited(&content, [marks.clone(), rewrites].concat()));
        }
        self.branches_on_upgrade |= content.contains(".Release.IsUpgrade") || content.contains(".Release.IsInstall");
        self.marked.insert(path.to_owned(), edited(&content, marks));
        self.sources.push(source.clone());
        source
    }
}

fn source_file(chart: &Chart, path: &str, content: &str, in_crds_folder: bool) -> Arc<SourceFile> {
    let lines = content.lines().map(str::to_owned).collect();
    Arc::new(SourceFile { path: text::display_path(chart.display(path).as_ref()).into(), lines, in_crds_folder })
}

/// For each call of `lookup`: where its name is, and where its last argument ends.
fn lookup_calls(tokens: &[(Token, Range<usize>)]) -> Vec<(Range<usize>, usize)> {
    let mut calls: Vec<(Range<usize>, usize)> = Vec::new();
    // The calls that have not ended yet, each with its depth in parentheses.
    let (mut open, mut depth, mut end): (Vec<(usize, isize)>, _, _) = (Vec::new(), 0, 0);
    for (token, place) in tokens {
        let ends_calls = matches!(token, Token::Close | Token::Pipe);
        while let Some((call, _)) = open.pop_if(|(_, at)| ends_calls && *at == depth) {
            calls[call].1 = end;
        }
        depth += isize::from(*token == Token::Open) - isize::from(*token == Token::Close);
        if *token == Token::Word("lookup") {
            open.push((calls.len(), depth));
            calls.push((place.clone(), 0));
        }
        end = place.end;
    }
    open.into_iter().for_each(|(call, _)| calls[call].1 = end);
    calls
}

fn edited(content: &str, mut edits: Vec<(Range<usize>, String)>) -> String {
    edits.sort_by_key(|(range, _)| (range.start, range.end));
    let (mut out, mut at) = (String::with_capacity(content.len()), 0);
    for (range, replacement) in edits {
        out.extend([&content[at..range.start], &replacement]);
        at = range.end;
    }
    out + &content[at..]
}

/// Blanks each CRD's schema. Schemas are most of a chart's bytes, and no check reads them.
pub fn without_crd_schemas(content: &str) -> String {
    if !content.contains("CustomResourceDefinition") {
        return content.to_owned();
    }
    let indent = |line: &str| line.len() - line.trim_start_matches(' ').len();
    let lines: Vec<&str> = content.split_inclusive('\n').collect();
    let (mut out, mut next) = (String::new(), 0);
    while let Some(line) = lines.get(next) {
        out += line;
        next += 1;
        if line.trim() == "openAPIV3Schema:" {
            let length = lines[next..]
                .iter()
                .take_while(|inner| inner.trim().is_empty() || indent(inner) > indent(line))
                .count();
            let schema = &lines[next..next + length];
            let interrupted = lines.get(next + length).is_some_and(|after| after.trim_start().starts_with(['{', '#']));
            let is_templated = schema.iter().any(|inner| inner.contains("{{") && CONTROL.is_match(inner));
            if interrupted || is_templated {
                out.extend(schema.iter().copied())
            } else {
                out += &"\n".repeat(length)
            }
            next += length;
        }
    }
    out
}

/// Helm fetches the URLs that a values schema refers to, and a chart must not make us open one.
fn drop_remote_references(schema: &mut Value) {
    match schema {
        Value::Object(map) => {
            map.retain(|key, value| match (key.as_str(), value.as_str()) {
                ("$ref" | "$dynamicRef" | "$recursiveRef", Some(target)) => target.starts_with('#'),
                ("$schema", Some(draft)) => BUILT_IN_DRAFT.is_match(draft),
                _ => true,
            });
            map.values_mut().for_each(drop_remote_references);
        }
        Value::Array(items) => items.iter_mut().for_each(drop_remote_references),
        _ => {}
    }
}
