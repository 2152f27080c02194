//! Resolves a profile's references against one program's flags, environment and files.

use std::cell::Cell;
use std::rc::Rc;
use std::sync::LazyLock;

use itertools::Itertools;
use regex::Regex;

use super::config_file;
use super::flags::{Flags, KEY_DEPTH};
use super::profile::{Lookup, Read, Test};
use super::setting::{Setting, matches};
use crate::needs::{Call, Container};
use crate::{limits, text};

/// The names that are bound before any rule runs.
pub(super) const BUILT_IN: [&str; 3] = ["args", "pod", "unknown"];

static PLACEHOLDER: LazyLock<Regex> = LazyLock::new(|| Regex::new("<([^<> ]+)>").expect("valid pattern"));

/// The references in a template such as `<kind>s`.
pub(super) fn placeholders(template: &str) -> impl Iterator<Item = &str> {
    PLACEHOLDER.find_iter(template).map(|found| found.as_str().trim_matches(['<', '>']))
}

/// Whether a test holds; or why we cannot tell.
pub(super) type Verdict = Result<bool, Rc<str>>;

pub(super) struct Scope<'a> {
    pub call: &'a Call,
    pub container: &'a Container<'a>,
    pub flags: Flags,
    /// A later binding hides an earlier one of the same name.
    pub bound: Vec<(&'a str, Vec<Setting>)>,
    /// A variable was looked for and not found.
    pub missed_variable: Cell<bool>,
    steps: Cell<usize>,
}

impl<'a> Scope<'a> {
    pub fn new(call: &'a Call, container: &'a Container) -> Self {
        let owner = &container.workload.object.id;
        let pod = [("namespace", container.namespace()), ("kind", &owner.kind), ("owner", &owner.name)];
        let pod = pod.map(|(key, value)| (key.to_owned(), vec![Setting::text(value)]));
        let args = call.args.iter().map(|arg| Setting::of_word(arg.raw(), "an argument")).collect();
        let values = [args, vec![Setting::Map(Rc::new(pod.into()))], vec![Setting::Unknown]];
        let (flags, bound) = (Flags::parse(&call.args), BUILT_IN.into_iter().zip(values).collect());
        Self { call, container, flags, bound, missed_variable: Cell::new(false), steps: Cell::new(0) }
    }

    /// Counts work against the limit. False once that is used up.
    pub fn spend(&self, steps: usize) -> bool {
        self.steps.set(self.steps.get().saturating_add(steps));
        self.steps.get() <= limits::PROFILE_STEPS
    }

    fn within_limit(&self, values: impl IntoIterator<Item = Setting>) -> Vec<Setting> {
        let cost = |value: &Setting| 1 + value.as_text().map_or(0, str::len) / 64;
        values.into_iter().take_while(|value| self.spend(cost(value))).filter(|value| !value.is_empty()).collect()
    }

    /// The values of `--flag`, `$VARIABLE` or `name.key.key`. Empty text counts as no value.
    fn resolve(&self, reference: &str, repeated: bool) -> Vec<Setting> {
        self.spend(1);
        self.within_limit(if reference.starts_with('-') {
            match reference.trim_start_matches('-') {
                "*" => self.flags.tree(),
                name if repeated => self.flags.values(name).cloned().collect(),
                name => self.flags.values(name).last().cloned().into_iter().collect(),
            }
        } else if let Some(name) = reference.strip_prefix('$') {
            self.variable(name)
        } else {
            let mut keys = reference.split('.');
            let name = keys.next().unwrap_or_default();
            let root = self.bound.iter().rfind(|(bound, _)| *bound == name).map(|(_, values)| values.clone());
            keys.fold(root.unwrap_or_default(), |values, key| {
                let keys = self.fill(key);
                let below = values.iter().cartesian_product(&keys);
                self.within_limit(below.flat_map(|(value, key)| match key.as_text() {
                    Some(key) => value.children(key),
                    None => vec![key.clone()],
                }))
            })
        })
    }

    fn variable(&self, name: &str) -> Vec<Setting> {
        let prefix = name.strip_suffix('*');
        let found = self.call.env.iter().filter_map(|(variable, value)| {
            let rest = variable.strip_prefix(prefix.unwrap_or(name))?;
            (prefix.is_some() || rest.is_empty()).then(|| (rest, Setting::of_word(value.raw(), variable)))
        });
        let found = found.collect_vec();
        self.missed_variable.set(self.missed_variable.get() || found.is_empty());
        Setting::tree(&found.iter().map(|(rest, value)| (*rest, value)).collect_vec(), '_', KEY_DEPTH)
    }

    /// The template once for each value of its references, and so not at all if one has none.
    pub fn fill(&self, template: &str) -> Vec<Setting> {
        let mut filled = vec![Setting::text("")];
        let mut literals = PLACEHOLDER.split(template);
        let mut append = |values: Vec<Setting>| {
            let joined = filled.iter().cartesian_product(&values).map(|pair| match pair {
                (Setting::Text(left), Setting::Text(right)) => Setting::text(&format!("{left}{right}")),
                (Setting::Text(_), other) | (other, _) => other.clone(),
            });
            filled = self.within_limit(joined);
        };
        let references = placeholders(template).map(Some).chain([None]);
        for (reference, literal) in references.zip(&mut literals) {
            if !literal.is_empty() {
                append(vec![Setting::text(literal)]);
            }
            if let Some(reference) = reference {
                append(self.resolve(reference, false));
            }
        }
        filled.retain(|value| !value.is_empty());
        filled
    }

    /// A template as a clause of a message.
    pub fn say(&self, template: &str) -> String {
        let listed = |found: &regex::Captures| {
            let values = self.resolve(&found[1], false);
            text::short_list(values.iter().map(|value| value.as_text().unwrap_or("…")), 3)
        };
        PLACEHOLDER.replace_all(template, listed).into_owned()
    }

    pub fn look_up(&self, lookup: &Lookup) -> Vec<Setting> {
        let mut given = lookup.from.as_slice().iter().map(|reference| self.resolve(reference, lookup.repeated));
        let mut values = given.find(|values| !values.is_empty()).unwrap_or_default();
        if lookup.keys {
            values = self.within_limit(values.into_iter().flat_map(|value| match value {
                Setting::Map(entries) => entries.keys().map(|key| Setting::text(key)).collect(),
                other => vec![other],
            }));
        }
        if let Some(separator) = &lookup.split {
            values = self.each_text(values, |text| text.split(separator).map(str::trim).map(Setting::text).collect());
        }
        if let Some(capture) = &lookup.capture {
            let group = |text: &str| Some(Setting::text(capture.0.captures(text)?.get(1)?.as_str()));
            values = self.each_text(values, |text| group(text).into_iter().collect());
        }
        if values.is_empty() {
            values = lookup.default.as_slice().iter().flat_map(|template| self.fill(template)).collect();
        }
        match lookup.read {
            Some(read) => self.each_text(values, |text| self.read(read, text)),
            None => values,
        }
    }

    fn each_text(&self, values: Vec<Setting>, change: impl Fn(&str) -> Vec<Setting>) -> Vec<Setting> {
        self.within_limit(values.iter().flat_map(|value| value.as_text().map_or(vec![value.clone()], &change)))
    }

    fn read(&self, read: Read, text: &str) -> Vec<Setting> {
        let files = &self.call.files.by_path;
        self.spend(files.values().map(|file| 1 + file.text.len() / 256).sum());
        match read {
            Read::Inline => config_file::inline(text, self.call)
                .unwrap_or_else(|| vec![Setting::unreadable("its inline configuration is not valid YAML")]),
            Read::FileIfMounted if !config_file::is_mounted(text, self.call, self.container) => Vec::new(),
            Read::File | Read::FileIfMounted => config_file::read(text, self.call),
        }
    }

    /// Whether any value of `reference` passes.
    pub fn test(&self, reference: &str, test: &Test) -> Verdict {
        let patterns = match test {
            Test::OneOf(patterns) => patterns.iter().flat_map(|pattern| self.fill(pattern)).collect(),
            Test::Switch(_) => Vec::new(),
        };
        any(self.resolve(reference, false).iter().map(|value| match (value, test) {
            (Setting::Unreadable(reason), _) => Err(reason.clone()),
            (_, Test::Switch(on)) => Ok(*on != value.is_off()),
            (_, Test::OneOf(_)) => Ok(value.as_text().is_some_and(|text| {
                self.spend(patterns.len() / 8)
                    && patterns.iter().filter_map(Setting::as_text).any(|pattern| matches(pattern, text))
            })),
        }))
    }
}

/// True if one is, whatever the rest; else unknown if one is.
pub(super) fn any(verdicts: impl IntoIterator<Item = Verdict>) -> Verdict {
    let verdicts: Vec<_> = verdicts.into_iter().collect();
    if verdicts.contains(&Ok(true)) { Ok(true) } else { verdicts.into_iter().find(Result::is_err).unwrap_or(Ok(false)) }
}

/// False if one is, whatever the rest; else unknown if one is.
pub(super) fn all(verdicts: impl IntoIterator<Item = Verdict>) -> Verdict {
    not(any(verdicts.into_iter().map(not)))
}

pub(super) fn not(verdict: Verdict) -> Verdict {
    verdict.map(|holds| !holds)
}
