//! Builds a placeholder for an empty value, from how the templates read it, the schema and the commented example.

use std::collections::BTreeMap;

use itertools::Itertools;
use serde_json::{Map, Value, json};

use super::Start;
use super::axes::LIST;
use super::hints::Hints;
use super::row::inside;
use crate::matrix::scan::{FACTS, Reach, Scan, Slot};
use crate::render::{ValuePath, Values};

/// For a value that the chart says nothing more about.
pub const FILLER: &str = "example";
const URL_FILLER: &str = "https://example.invalid";
/// A schema may refer to itself.
const MOST_KEYS_IN_PATH: usize = 12;

/// How the templates read one value.
#[derive(Default)]
struct Reads {
    slots: Vec<Slot>,
    is_printed: bool,
    is_printed_in_grants: bool,
    is_tested: bool,
    is_keyed: bool,
}

pub struct Shapes<'a> {
    pub hints: Hints,
    start: &'a Start<'a>,
    reads: BTreeMap<ValuePath, Reads>,
}

impl<'a> Shapes<'a> {
    pub fn of(scan: &Scan, start: &'a Start<'a>) -> Self {
        let mut reads: BTreeMap<ValuePath, Reads> = BTreeMap::new();
        let printed = scan.found.sites.iter().filter_map(|site| {
            let (knob, slot) = site.prints.as_ref()?;
            Some((knob.path()?, *slot, site.reach))
        });
        for (path, slot, reach) in printed.unique() {
            let reads = reads.entry(path.clone()).or_default();
            reads.slots.push(slot);
            reads.is_printed = true;
            reads.is_printed_in_grants |= reach == Reach::Grants;
        }
        scan.found.idle.iter().unique().for_each(|path| reads.entry(path.clone()).or_default().is_printed = true);
        scan.tested.iter().for_each(|path| reads.entry(path.clone()).or_default().is_tested = true);
        scan.keyed.iter().for_each(|path| reads.entry(path.clone()).or_default().is_keyed = true);
        Self { hints: Hints::of(&start.renderer.chart), start, reads }
    }

    pub fn slots(&self, path: &ValuePath) -> &[Slot] {
        self.reads.get(path).map_or(&[], |reads| &reads.slots)
    }

    fn is(&self, path: &ValuePath, test: impl Fn(&Reads) -> bool) -> bool {
        self.reads.get(path).is_some_and(test)
    }

    /// The keys that templates read under it.
    fn keys(&self, path: &ValuePath) -> Vec<&str> {
        let below = self.reads.range(path.clone()..).map_while(|(known, _)| known.0.strip_prefix(&path.0[..]));
        below.filter_map(|keys| Some(keys.first()?.as_str())).dedup().collect()
    }

    fn is_list(&self, path: &ValuePath) -> bool {
        let now = self.start.value(path);
        let is_undefined_list = || {
            self.keys(path).contains(&ValuePath::ITEM)
                || self.hints.is_typed(path, "array")
                || self.slots(path).iter().any(|slot| matches!(slot, Slot::Entries(_)))
                || (LIST.is_match(path.last()) && self.keys(path).is_empty() && !self.hints.is_typed(path, "string"))
        };
        now.is_array() || (now.is_null() && !self.is_map(path) && is_undefined_list())
    }

    fn is_map(&self, path: &ValuePath) -> bool {
        let now = self.start.value(path);
        let has_fields = || self.keys(path).iter().any(|key| *key != ValuePath::ITEM);
        let is_keyed = || self.is(path, |reads| reads.is_keyed) && !self.hints.is_typed(path, "array");
        now.is_object() || (now.is_null() && (has_fields() || is_keyed() || self.hints.is_typed(path, "object")))
    }

    pub fn is_collection(&self, path: &ValuePath) -> bool {
        self.is_list(path) || self.is_map(path)
    }

    pub fn is_list_of_text(&self, path: &ValuePath) -> bool {
        self.is_list(path) && !self.is_collection(&path.child(ValuePath::ITEM))
    }

    pub fn filler(&self, path: &ValuePath) -> Value {
        let usual = if self.hints.is_url(path) { URL_FILLER } else { FILLER };
        let mut all = [usual].into_iter().chain(FACTS.fillers.iter().map(String::as_str));
        all.find(|text| self.hints.fits(path, text)).unwrap_or(usual).into()
    }

    /// Something that is not empty, and that the templates and the schema are likely to accept.
    pub fn placeholder(&self, path: &ValuePath) -> Value {
        let outer = path.list().unwrap_or_else(|| path.clone());
        let example = self.hints.comments(&outer).find_map(|comments| comments.example()).unwrap_or_default();
        self.build(path, inside(&example, &path.0[outer.0.len()..]), None)
    }

    /// `entry_of` names the list of an RBAC object that the value goes into, where its parent is printed whole.
    fn build(&self, path: &ValuePath, example: &Value, entry_of: Option<&str>) -> Value {
        let slot = |is_whole: bool| {
            self.slots(path).iter().find_map(|slot| match slot {
                Slot::Entries(list) if is_whole => Some(*list),
                Slot::Entry(list) if !is_whole && (*list != "objects" || path.is_item()) => Some(*list),
                _ => None,
            })
        };
        let item = || self.build(&path.child(ValuePath::ITEM), inside(example, &[ValuePath::ITEM.into()]), slot(true));
        match slot(false).or(entry_of).map(|list| &FACTS.placeholders[list]) {
            _ if path.0.len() > MOST_KEYS_IN_PATH => FILLER.into(),
            _ if self.is_list(path) && (entry_of.is_none() || self.start.value(path).is_array()) => json!([item()]),
            _ if self.is_map(path) && self.keys(path) == [ValuePath::ITEM] => json!({FILLER: item()}),
            Some(entry) if entry.is_object() || !self.is_map(path) => entry.clone(),
            _ if self.is_map(path) => self.fields(path, example),
            _ => self.scalar(path, example),
        }
    }

    /// A field that a template tests is optional, so it is left to a change of its own.
    fn fields(&self, path: &ValuePath, example: &Value) -> Value {
        let is_needed = |key: &&str| {
            let field = path.child(key);
            let is_ranged_over = self.keys(&field).contains(&ValuePath::ITEM);
            *key != ValuePath::ITEM && (is_ranged_over || !self.is(&field, |reads| reads.is_tested))
        };
        let keys = self.keys(path).into_iter().filter(is_needed).chain(self.hints.required(path));
        let fields: Map<String, Value> =
            keys.map(|key| (key.to_owned(), self.build(&path.child(key), &example[key], None))).collect();
        match example {
            _ if !fields.is_empty() => fields.into(),
            Value::Object(_) if self.keys(path).is_empty() => example.clone(),
            _ if path.is_item() => json!({"name": FILLER}),
            _ => json!({FILLER: FILLER}),
        }
    }

    /// An example's text stays out of RBAC, where it could grant something or name a real role.
    fn scalar(&self, path: &ValuePath, example: &Value) -> Value {
        let stated = [Some(example), self.hints.stated(path)].into_iter().flatten().find(|it| Values::is_truthy(it));
        let stated = stated.filter(|_| !self.is(path, |reads| reads.is_printed_in_grants)).cloned();
        let is_only_tested = !path.is_item() && self.is(path, |reads| reads.is_tested && !reads.is_printed);
        let now = self.start.value(path);
        match self.hints.listed(path, false).into_iter().find(Values::is_truthy).or(stated) {
            Some(known) => known,
            None if self.slots(path).contains(&Slot::Kind) => "ClusterRole".into(),
            None if now.is_number() || ["integer", "number"].iter().any(|name| self.hints.is_typed(path, name)) => {
                self.hints.least_number(path).into()
            }
            None if now.is_string() || self.hints.is_typed(path, "string") => self.filler(path),
            None if is_only_tested || self.hints.is_typed(path, "boolean") => true.into(),
            None => self.filler(path),
        }
    }
}
