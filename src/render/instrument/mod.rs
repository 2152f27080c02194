//! The copy of a chart that Helm renders. It gives the objects that the chart gives on a real cluster, and says
//! where each came from.

mod branches;
mod marks;
mod outline;
pub mod screen;
mod stand_ins;
mod write;

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::hash::{BuildHasher, RandomState};
use std::ops::Range;
use std::sync::{Arc, LazyLock, OnceLock};

use itertools::Itertools;
use regex::Regex;

pub use branches::Executed;
pub use stand_ins::with_served_apis;
pub use write::{Copy, Purpose, REPORTER, in_own_words};

use super::template::Token;
use super::{Chart, crd_schemas};
use crate::manifest::{Location, SourceFile};
use crate::text::{self, pattern};
use branches::Branches;
use outline::{Action, Edits, Outline, insert};

/// In the name of each mark, file and variable that we add. It is random, so that no chart holds it.
pub static TAG: LazyLock<String> = LazyLock::new(|| format!("hr{:010x}x", RandomState::new().hash_one(()) >> 24));

static COPIES_ROOT: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"[dD]eepCopy\s+[.$][\s)}]|[\s(][.$]\s*\|\s*(must)?[dD]eepCopy"));
static DATA_KEY: LazyLock<Regex> = LazyLock::new(|| pattern(r#"\.data\.(\w+)|"([\w.-]+)""#));

/// One literal call of `lookup`.
#[derive(Debug)]
pub struct Site {
    pub location: Location,
    pub in_define: bool,
}

/// A template, and the edits from which each copy takes those that it needs.
#[derive(Debug, Default)]
struct Template {
    path: String,
    text: String,
    stand_ins: Edits,
    second_revision: Edits,
    without_key_generation: Edits,
    lookups: Edits,
    marks: Edits,
    marks_everywhere: Edits,
    schemas: Edits,
    twin_marks: Edits,
    /// The helpers that get a marked twin, each with its first line.
    twins: Vec<(Range<usize>, usize)>,
}

#[derive(Debug, Default)]
pub struct Instrumented {
    /// The templates; a mark holds an index into these.
    pub sources: Vec<Arc<SourceFile>>,
    /// The templates and CRD files, by the name that follows `# Source:`.
    pub by_helm_path: BTreeMap<String, Arc<SourceFile>>,
    pub attachments: Arc<[Arc<SourceFile>]>,
    /// The line of each literal RBAC rule.
    pub rules: Vec<Location>,
    pub sites: Vec<Site>,
    /// Words that a template may use as a key of a looked-up Secret or ConfigMap.
    pub data_keys: BTreeSet<String>,
    pub branches_on_upgrade: bool,
    /// Some rules can be marked only in a copy of [`Purpose::FindLines`].
    pub may_lose_rules: bool,
    templates: Vec<Template>,
    branches: OnceLock<Branches>,
}

impl Instrumented {
    pub fn of(chart: &Chart) -> Self {
        let files = chart
            .units
            .iter()
            .flat_map(|unit| chart.templates(unit).into_iter().map(|(path, text)| (path, unit.folder.len(), text)));
        let files = files.unique_by(|(path, ..)| path.clone()).collect_vec();
        let outlines = files.iter().map(|(.., text)| Outline::of(text)).collect_vec();
        let keys = outlines.iter().map(marks::keys).collect_vec();
        let twinned = marks::helpers_to_twin(&outlines, &keys);
        // A call recorded in a copy of the root context would be lost.
        let copies_root = files.iter().any(|(.., text)| COPIES_ROOT.is_match(text));
        let mut this = Self { may_lose_rules: marks::may_lose_rules(&outlines, &keys, &twinned), ..Self::default() };
        for ((path, folder_length, text), (outline, keys)) in files.iter().zip(outlines.iter().zip(&keys)) {
            let source = source_file(chart, path, text, false);
            let rules = keys.iter().filter(|key| key.is_rule);
            this.rules.extend(rules.map(|key| source.at(outline.line(key.offset))));
            this.branches_on_upgrade |= ["IsUpgrade", "IsInstall", ".Revision"].iter().any(|word| text.contains(word));
            let lookups = this.add_lookups(outline, &source, copies_root);
            let template = Template::of(outline, keys, this.sources.len(), &path[*folder_length..], &twinned);
            this.templates.push(Template { path: path.clone(), lookups, ..template });
            this.sources.push(source);
        }
        this.name_as_helm_does(chart);
        let is_script = |path: &&str| path.ends_with("sh") && !files.iter().any(|(template, ..)| template == path);
        let scripts = chart.files.under("").filter(is_script);
        this.attachments =
            scripts.map(|path| source_file(chart, path, &chart.files.text(path).unwrap_or_default(), false)).collect();
        this
    }

    /// Whether all that is on a line ran. None if the line is not a template's, or nothing on it can run.
    pub fn has_run(&self, executed: &Executed, location: &Location) -> Option<bool> {
        let index = self.sources.iter().position(|source| source.path == location.file)?;
        self.branches().has_run(executed, &self.templates[index].path, location.line)
    }

    fn branches(&self) -> &Branches {
        let outlines = self.templates.iter().map(|template| (&*template.path, Outline::of(&template.text)));
        self.branches.get_or_init(|| Branches::of(&outlines.collect_vec()))
    }

    fn name_as_helm_does(&mut self, chart: &Chart) {
        let paths = self.templates.iter().map(|template| template.path.as_str());
        let mut by_path: HashMap<&str, Arc<SourceFile>> = paths.zip(self.sources.iter().cloned()).collect();
        for (unit, folder) in chart.units.iter().cartesian_product(["templates/", "crds/"]) {
            let prefix = format!("{}{folder}", unit.folder);
            for path in chart.files.under(&prefix) {
                let read = || source_file(chart, path, &chart.files.text(path).unwrap_or_default(), true);
                let source = by_path.entry(path).or_insert_with(read).clone();
                self.by_helm_path.insert(format!("{}{}", unit.helm_path, &path[unit.folder.len()..]), source);
            }
        }
    }

    /// The edits that hand each `lookup` to the recorder.
    fn add_lookups(&mut self, outline: &Outline, source: &SourceFile, copies_root: bool) -> Edits {
        let mut edits = Edits::new();
        for action in &outline.actions {
            for (name, last) in action.calls(&["lookup"]) {
                let (name, in_define) = (action.tokens[name].1.clone(), action.helper.is_some());
                let scopes = if in_define && copies_root { "0 0" } else { "$ ." };
                edits.push((name.clone(), format!("list {} {scopes} ", self.sites.len())));
                edits.push(insert(action.tokens[last].1.end, r#" | include "helm-rbac.lookup" | fromJson"#));
                self.sites.push(Site { location: source.at(outline.line(name.start)), in_define });
            }
        }
        if !edits.is_empty() {
            let keys = DATA_KEY.captures_iter(outline.text).filter_map(|found| found.get(1).or(found.get(2)));
            self.data_keys.extend(keys.map(|key| key.as_str().to_owned()));
        }
        edits
    }
}

impl Template {
    fn of(outline: &Outline, keys: &[marks::Key], file: usize, path_in_unit: &str, twinned: &HashSet<&str>) -> Self {
        let (mut marks, twin_marks) = marks::edits(outline, keys, file, twinned);
        let schemas = schema_edits(outline);
        if !marks.is_empty() || !schemas.is_empty() {
            marks.insert(0, insert(0, marks::opening(path_in_unit)));
        }
        let twins = outline.helpers.iter().filter(|helper| twinned.contains(helper.name));
        let twins =
            twins.map(|helper| outline.place_of(helper)).map(|place| (place.clone(), outline.line(place.start)));
        Self {
            text: outline.text.to_owned(),
            stand_ins: [stand_ins::served_apis(outline), stand_ins::chance_and_time(outline)].concat(),
            second_revision: stand_ins::second_revision(outline),
            without_key_generation: screen::without_key_generation(outline),
            twins: twins.collect(),
            marks_everywhere: marks::everywhere(outline, keys, file),
            marks,
            schemas,
            twin_marks,
            ..Self::default()
        }
    }
}

/// Spares Helm the work of printing and parsing each CRD schema that is plain text. An `include` still gets it whole.
fn schema_edits(outline: &Outline) -> Edits {
    let is_plain = |action: &Action| {
        matches!(action.tokens[..], [(Token::Text(text), _)] if !text.contains(['\n', '\\']))
            && !outline.text[action.place.clone()].starts_with("{{-")
            && !outline.text[action.place.clone()].ends_with("-}}")
    };
    let mut edits = Edits::new();
    for place in crd_schemas::places(outline.text) {
        let first = outline.actions.partition_point(|action| action.place.end <= place.start);
        let mut inside = outline.actions[first..].iter().take_while(|action| action.place.start < place.end);
        let is_literal = inside.all(|action| is_plain(action) && place.contains(&(action.place.end - 1)));
        let is_top_level = outline.literals[first].1.is_none();
        if is_top_level && is_literal && !crd_schemas::has_odd_line_breaks(&outline.text[place.clone()]) {
            edits.push(insert(place.start, format!("{{{{if ${}}}}}{}{{{{else}}}}", *TAG, crd_schemas::LEFT_OUT)));
            edits.push(insert(place.end, "{{end}}"));
        }
    }
    edits
}

fn source_file(chart: &Chart, path: &str, content: &str, in_crds_folder: bool) -> Arc<SourceFile> {
    let mut lines = Vec::new();
    let mut done = 0;
    // No finding points into a schema, and its lines would take most of our memory.
    for schema in crd_schemas::places(content) {
        lines.extend(content[done..schema.start].split('\n').map(|line| line.trim_end_matches('\r').to_owned()));
        lines.resize(lines.len() + content[schema.clone()].matches('\n').count() - 1, String::new());
        done = schema.end;
    }
    lines.extend(content[done..].lines().map(str::to_owned));
    Arc::new(SourceFile { path: text::display_path(chart.display(path).as_ref()).into(), lines, in_crds_folder })
}
