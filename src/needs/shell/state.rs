//! What is known at one point of a script, and what stays known where two paths meet.

use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use itertools::Itertools;

use crate::needs::Word;
use crate::needs::call::{File, Files};

pub const UNKNOWN: &str = "\u{e000}";

/// Success or failure; None if that is only known at run time.
pub type Status = Option<bool>;

/// The elements of an array. A plain variable has one.
pub type Value = Rc<[String]>;

#[derive(Clone, Default, PartialEq)]
pub struct State {
    /// The positional parameters are the array `@`.
    pub variables: Rc<BTreeMap<Rc<str>, Value>>,
    pub exported: Rc<BTreeSet<String>>,
    /// `set -a`.
    pub exports_all: bool,
    /// Variables that we know nothing of may be set.
    pub is_open: bool,
    pub files: Files,
    pub stdin: Option<Rc<str>>,
    /// What has been printed, if anything will read it.
    pub stdout: Option<Rc<String>>,
}

impl State {
    pub fn set(&mut self, name: &str, value: Value) {
        if self.variables.get(name) != Some(&value) {
            Rc::make_mut(&mut self.variables).insert(name.into(), value);
        }
        if self.exports_all {
            self.export(name);
        }
    }

    pub fn set_text(&mut self, name: &str, text: &str) {
        self.set(name, [text.to_owned()].into());
    }

    pub fn restore(&mut self, name: &str, value: Option<Value>) {
        match value {
            Some(value) => self.set(name, value),
            None => drop(Rc::make_mut(&mut self.variables).remove(name)),
        }
    }

    pub fn export(&mut self, name: &str) {
        if !self.exported.contains(name) {
            Rc::make_mut(&mut self.exported).insert(name.to_owned());
        }
    }

    pub fn environment(&self) -> impl Iterator<Item = (&String, &String)> {
        self.exported.iter().filter_map(|name| Some((name, self.variables.get(name.as_str())?.first()?)))
    }

    /// Keeps only what also holds on another path.
    pub fn join(&mut self, other: &Self) {
        if self.variables != other.variables {
            let names = self.variables.keys().merge(other.variables.keys()).dedup();
            let value = |name| match (self.variables.get(name), other.variables.get(name)) {
                (Some(a), Some(b)) if a == b => a.clone(),
                (a, b) => join_values(a.map_or(&[], |a| a), b.map_or(&[], |b| b)),
            };
            self.variables = Rc::new(names.map(|name| (name.clone(), value(name))).collect());
        }
        other.exported.iter().for_each(|name| self.export(name));
        self.is_open |= other.is_open;
        self.files.working_dir = join_texts(&self.files.working_dir, &other.files.working_dir);
        if self.files.by_path != other.files.by_path {
            for (path, file) in other.files.by_path.iter() {
                let differs = self.files.by_path.get(path).is_some_and(|own| own != file);
                self.files.write(path, if differs { unknown_file() } else { file.clone() });
            }
        }
        if self.stdin != other.stdin {
            self.stdin = Some(UNKNOWN.into());
        }
        if let Some((own, theirs)) = self.stdout.as_mut().zip(other.stdout.as_ref()).filter(|(a, b)| a != b) {
            *own = Rc::new(join_texts(own, theirs));
        }
    }

    /// Forgets whatever has changed since `before`.
    pub fn forget_changes(&mut self, before: &Self) {
        for (name, value) in self.variables.clone().iter() {
            if before.variables.get(name) != Some(value) {
                self.set_text(name, UNKNOWN);
            }
        }
        for (path, file) in self.files.by_path.clone().iter() {
            if before.files.by_path.get(path) != Some(file) {
                self.files.write(path, File { is_secret: true, ..file.clone() });
            }
        }
        if self.stdout != before.stdout {
            self.stdout = Some(Rc::new(UNKNOWN.into()));
        }
    }
}

pub fn unknown_file() -> File {
    File { text: UNKNOWN.into(), is_secret: false }
}

pub fn known(text: &str) -> Option<&str> {
    (!text.contains(Word::UNKNOWN)).then_some(text)
}

fn join_values(a: &[String], b: &[String]) -> Value {
    let element = |pair: itertools::EitherOrBoth<&String>| {
        let (a, b) = pair.map_any(String::as_str, String::as_str).or(UNKNOWN, UNKNOWN);
        join_texts(a, b)
    };
    a.iter().zip_longest(b).map(element).collect()
}

/// The start that two texts share, then an unknown part. Joining again changes nothing, so loops settle.
fn join_texts(a: &str, b: &str) -> String {
    if a == b {
        return a.to_owned();
    }
    let shared = a.chars().zip(b.chars()).take_while(|(a, b)| a == b && *a != Word::UNKNOWN);
    let length = shared.map(|(c, _)| c.len_utf8()).sum();
    let ends_word = length > 0 && [a, b].iter().all(|text| text.len() == length || text[length..].starts_with(' '));
    // Optional flags must not be taken for a name.
    let adds_flags = [a, b].iter().any(|text| text[length..].trim_start().starts_with('-'));
    let starts_word = ends_word || length == 0 || a[..length].ends_with(' ');
    format!(
        "{}{}{}{UNKNOWN}",
        &a[..length],
        if ends_word { " " } else { "" },
        if starts_word && adds_flags { "-" } else { "" }
    )
}
