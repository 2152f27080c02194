//! Reads a template's output as YAML, just far enough to tell which lines matter to an audit.

use std::collections::HashSet;
use std::ops::RangeInclusive;
use std::sync::LazyLock;

use regex::Regex;
use serde::Deserialize;

use super::condition::Condition;
use super::facts::FACTS;
use super::knob::Knob;
use super::term::{Spot, Term};
use crate::render::ValuePath;
use crate::text;

static KEY: LazyLock<Regex> = LazyLock::new(|| text::pattern(r#"^( *)(- +)?["']?([\w./-]+)["']?:(?:\s+|$)["']?(\w*)"#));
/// A brace, or a key between braces.
static FLOW: LazyLock<Regex> = LazyLock::new(|| text::pattern(r#"[{}]|([\w./-]+)["']?:\s+["']?(\w*)"#));
/// Keys between braces count as indented beyond any real column, by their depth.
const FLOW_COLUMN: usize = usize::MAX / 2;

/// What a line can change, from least to most.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Reach {
    /// How a pod is confined.
    Pod,
    /// Whether or where an object exists, which matters to whoever installs it.
    Object,
    /// What a container runs.
    Program,
    /// What admission asks of pods.
    Admission,
    /// Whether or where a workload exists.
    Workload,
    Grants,
}

/// What a printed value is to the object.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Slot {
    Name,
    Namespace,
    Kind,
    /// One entry of a list that has a placeholder, such as `rules`.
    Entry(&'static str),
    /// All the entries of such a list.
    Entries(&'static str),
    Other,
}

/// Lines that matter, and when they render.
#[derive(Debug)]
pub struct Site {
    pub guard: Condition,
    pub reach: Reach,
    /// The file that yields the object.
    pub template: usize,
    /// The file that holds the lines, which may be a helper's.
    pub file: usize,
    pub lines: RangeInclusive<usize>,
    /// The actions that lead from the template to the lines.
    pub via: Vec<Spot>,
    pub prints: Option<(Knob, Slot)>,
    /// Whether it is in the data of a ConfigMap or Secret.
    pub is_data: bool,
    /// Whether it says which account a binding or a pod means.
    pub names_account: bool,
}

#[derive(Debug, Default)]
pub struct Sites {
    pub sites: Vec<Site>,
    /// When each `fail` or `required` ends the render.
    pub failures: Vec<(Condition, Spot)>,
    /// Values that are printed where they do not matter, with all that is under them.
    pub idle: Vec<ValuePath>,
    /// The lines of text that were read, whether or not they matter.
    pub seen: HashSet<Spot>,
    /// The namespaces that RBAC objects spell out.
    pub literal_namespaces: HashSet<String>,
}

pub struct Reader<'a, 'b> {
    found: &'b mut Sites,
    template: usize,
    /// The reach of the current object's existence.
    object: Reach,
    /// The keys that the current line stands under, with their indentation.
    keys: Vec<(usize, &'a str)>,
    open_braces: usize,
    via: Vec<Spot>,
    /// The template's text between the last line break and the current action.
    before: &'a str,
    /// Whether a line that does not matter has come since the last site, which then cannot grow over it.
    is_interrupted: bool,
}

impl<'a, 'b> Reader<'a, 'b> {
    pub fn new(found: &'b mut Sites, template: usize) -> Self {
        Self {
            found,
            template,
            object: Reach::Object,
            keys: Vec::new(),
            open_braces: 0,
            via: Vec::new(),
            before: "",
            is_interrupted: false,
        }
    }

    pub fn read(&mut self, term: &Term<'a>, guard: &Condition, indent: usize, spot: Spot) {
        match term {
            _ if *guard == Condition::Fixed(false) => {}
            Term::Source(text, spot) => self.source(text, guard, indent, *spot),
            Term::Printed(inner, more, spot) => {
                self.via.push(*spot);
                self.read(inner, guard, indent + more, *spot);
                self.via.pop();
            }
            Term::Parts(parts) => {
                parts.members.iter().for_each(|(when, inner)| self.read(inner, &guard.and(when), indent, spot));
            }
            Term::List(group) | Term::Derived(group) | Term::Merged(group) => {
                group.members.iter().for_each(|inner| self.read(inner, guard, indent, spot));
            }
            Term::Value(path) if self.keys.is_empty() => {
                self.add_objects(guard, spot, Some((Knob::Value(path.clone()), Slot::Entry("objects"))));
            }
            Term::Value(path) if self.reach().is_none() => self.found.idle.push(path.clone()),
            Term::Value(path) => self.add(guard, spot, Some((Knob::Value(path.clone()), self.slot(path, indent)))),
            Term::Boolean(condition) => self.add(&guard.and(condition), spot, None),
            Term::Failure => self.found.failures.push((guard.clone(), spot)),
            Term::Unknown | Term::File(_) | Term::Dict(_) if self.keys.is_empty() => {
                self.add_objects(guard, spot, None)
            }
            _ => self.add(guard, spot, None),
        }
    }

    /// Whole objects from a value, a file or a dict, which could be of any kind.
    fn add_objects(&mut self, guard: &Condition, spot: Spot, prints: Option<(Knob, Slot)>) {
        self.enter(0, "kind", "");
        self.add(guard, spot, prints);
        self.keys.clear();
    }

    fn source(&mut self, text: &'a str, guard: &Condition, indent: usize, (file, first): Spot) {
        // The line breaks between a helper's actions are trimmed, so its output goes on the caller's line.
        if text.trim().is_empty() && !self.via.is_empty() {
            return;
        }
        for (offset, line) in text.split('\n').enumerate() {
            self.before = if offset > 0 || !line.trim().is_empty() { line } else { self.before };
            if line.starts_with("---") && indent == 0 {
                self.keys.clear();
                self.open_braces = 0;
            }
            if line.trim().is_empty() || line.trim_start().starts_with('#') || line.starts_with("---") {
                continue;
            }
            self.found.seen.insert((file, first + offset));
            if let Some(found) = KEY.captures(line) {
                let [spaces, dash, key, value] = [1, 2, 3, 4].map(|n| found.get(n).map_or("", |part| part.as_str()));
                // A key that follows an action, as in `{{ if .x }}a: b{{ end }}`, is nested in some way.
                let column = if offset > 0 || first == 1 { indent + spaces.len() + dash.len() } else { usize::MAX };
                self.enter(column, key, value);
                self.open_braces = 0;
            }
            self.add(guard, (file, first + offset), None);
            self.flow(line, guard, (file, first + offset));
        }
    }

    /// Follows the keys of `{a: b}` maps.
    fn flow(&mut self, line: &'a str, guard: &Condition, spot: Spot) {
        if self.open_braces == 0 && !line.contains('{') {
            return;
        }
        for found in FLOW.captures_iter(line) {
            match [0, 1, 2].map(|n| found.get(n).map_or("", |part| part.as_str())) {
                ["{", ..] => self.open_braces += 1,
                _ if self.open_braces == 0 => {}
                ["}", ..] => {
                    self.open_braces -= 1;
                    let innermost = FLOW_COLUMN + self.open_braces;
                    self.keys.retain(|(column, _)| *column <= innermost);
                }
                [_, key, value] => {
                    self.enter(FLOW_COLUMN + self.open_braces, key, value);
                    self.add(guard, spot, None);
                }
            }
        }
    }

    fn enter(&mut self, column: usize, key: &'a str, value: &str) {
        self.keys.retain(|(outer, _)| *outer < column);
        let is = |list: &[String], word: &str| list.iter().any(|known| known == word);
        let is_top = self.keys.iter().all(|(_, outer)| *outer == "items");
        self.object = match key {
            "kind" if is_top && is(&FACTS.grant_kinds, value) => Reach::Grants,
            // A templated kind is most often a choice between the kinds of workload or of role.
            "kind" if is_top && (is(&FACTS.workload_kinds, value) || value.is_empty()) => Reach::Workload,
            "kind" if is_top && is(&FACTS.admission_kinds, value) => Reach::Admission,
            "kind" if is_top => Reach::Object,
            _ if is_top && is(&FACTS.grant_sections, key) => Reach::Grants,
            _ => self.object,
        };
        if key == "namespace" && self.object == Reach::Grants {
            self.found.literal_namespaces.insert(value.to_owned());
        }
        self.keys.push((column, key));
    }

    fn path(&self) -> Vec<&'a str> {
        self.keys.iter().map(|(_, key)| *key).skip_while(|key| *key == "items").collect()
    }

    fn reach(&self) -> Option<Reach> {
        let path = self.path();
        match (&path[..], self.object) {
            (["kind"] | ["metadata", "namespace"], object) => return Some(object),
            (["metadata", "name"], Reach::Grants) => return Some(Reach::Grants),
            (["metadata", "labels", label], Reach::Grants) if label.contains(&FACTS.aggregation_label) => {
                return Some(Reach::Grants);
            }
            ([section, ..], Reach::Grants) if FACTS.grant_sections.iter().any(|s| s == section) => {
                return Some(Reach::Grants);
            }
            (["data" | "stringData", ..], _) => return Some(Reach::Program),
            (["spec", ..], Reach::Object) => return None,
            _ => {}
        }
        let of_key = |key: &&str| {
            let listed = FACTS.keys.iter().find(|(_, keys)| keys.iter().any(|known| known == key));
            listed.map(|(reach, _)| Some(*reach)).or(FACTS.idle_keys.iter().any(|idle| idle == key).then_some(None))
        };
        path.iter().rev().find_map(of_key).flatten()
    }

    fn slot(&self, value: &ValuePath, indent: usize) -> Slot {
        // A value on a line of its own, or after a dash, belongs to the last key that is indented no further.
        let before = self.before.trim();
        let column = match before {
            "" if indent > 0 => indent,
            "" | "-" => self.before.len() - self.before.trim_start().len(),
            _ => usize::MAX,
        };
        let key = self.keys.iter().rfind(|(at, _)| *at <= column).map_or("", |(_, key)| *key);
        if let Some((list, _)) = FACTS.placeholders.get_key_value(key).filter(|_| self.object == Reach::Grants) {
            let is_one = value.is_item() || before.ends_with(['-', '[', ',', '"', '\'']);
            return if is_one { Slot::Entry(list) } else { Slot::Entries(list) };
        }
        match key {
            "namespace" => Slot::Namespace,
            "kind" => Slot::Kind,
            key if self.reach() == Some(Reach::Grants) && FACTS.name_keys.iter().any(|name| name == key) => Slot::Name,
            _ => Slot::Other,
        }
    }

    fn add(&mut self, guard: &Condition, (file, line): Spot, prints: Option<(Knob, Slot)>) {
        let reach = self.reach();
        let follows_on = !std::mem::replace(&mut self.is_interrupted, reach.is_none());
        let Some(reach) = reach else { return };
        let template = self.template;
        let names_account = self.keys.iter().any(|(_, key)| matches!(*key, "subjects" | "serviceAccountName"));
        let via = self.via.strip_suffix(&[(file, line)]).unwrap_or(&self.via);
        let is_data = self.keys.first().is_some_and(|(_, key)| matches!(*key, "data" | "stringData"));
        let is_same = |last: &&mut Site| {
            (last.reach, last.template, last.file, &last.prints, last.names_account)
                == (reach, template, file, &prints, names_account)
                && follows_on
                && *last.lines.end() <= line
                && last.guard == *guard
                && last.via == via
        };
        match self.found.sites.last_mut().filter(is_same) {
            Some(last) => last.lines = *last.lines.start()..=line,
            None => self.found.sites.push(Site {
                guard: guard.clone(),
                reach,
                template,
                file,
                lines: line..=line,
                via: via.to_vec(),
                prints,
                is_data,
                names_account,
            }),
        }
    }
}
