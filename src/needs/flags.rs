//! A command line as flags and operands, by the usual rules: `--a=b`, `--a b`, `-ab`, `-xa b`.

use std::collections::{BTreeMap, BTreeSet};

use serde::Deserialize;

use super::Word;

/// Which flags a program has.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Grammar {
    /// The long name of each short flag.
    short: BTreeMap<char, String>,
    /// The long flags that take a value.
    valued: BTreeSet<String>,
}

#[derive(Default)]
pub struct Flags {
    /// Up to any `--`.
    pub operands: Vec<String>,
    /// The name of some flag is only known at run time.
    pub has_unknown: bool,
    /// By long name. A flag with no value has `true`.
    given: Vec<(String, String)>,
}

impl Grammar {
    pub fn takes_value(&self, long_name: &str) -> bool {
        self.valued.contains(long_name)
    }

    /// `switches` take no value, whatever the grammar says.
    pub fn parse(&self, args: &[Word], switches: &[String]) -> Flags {
        let takes_value = |name: &String| self.valued.contains(name) && !switches.contains(name);
        let mut flags = Flags::default();
        let mut words = args.iter().map(Word::raw).take_while(|word| *word != "--");
        while let Some(word) = words.next() {
            let mut add = |name: String, attached: Option<&str>| {
                flags.has_unknown |= name.contains(Word::UNKNOWN);
                let value = attached.or_else(|| if takes_value(&name) { words.next() } else { Some("true") });
                flags.given.push((name, value.unwrap_or_default().to_owned()));
            };
            if word.starts_with("--") {
                let (name, value) = word.split_once('=').map_or((word, None), |(name, value)| (name, Some(value)));
                add(name.to_owned(), value);
            } else if word.starts_with('-') && word != "-" {
                for (at, letter) in word.char_indices().skip(1) {
                    let name = self.short.get(&letter).cloned().unwrap_or(format!("-{letter}"));
                    let rest = &word[at + letter.len_utf8()..];
                    let attached = rest.strip_prefix('=').or((takes_value(&name) && !rest.is_empty()).then_some(rest));
                    add(name, attached);
                    if attached.is_some() {
                        break;
                    }
                }
            } else {
                flags.operands.push(word.to_owned());
            }
        }
        flags
    }
}

impl Flags {
    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.given.iter().map(|(name, _)| name.as_str())
    }

    pub fn values(&self, name: &str) -> impl Iterator<Item = &str> {
        self.given.iter().filter(move |(given, _)| given == name).map(|(_, value)| value.as_str())
    }

    /// The items of a flag that may be repeated or hold a list.
    pub fn items(&self, name: &str) -> impl Iterator<Item = &str> {
        self.values(name).flat_map(|list| list.split(','))
    }

    /// The last value given, unless it is empty.
    pub fn value(&self, name: &str) -> Option<&str> {
        self.values(name).last().filter(|value| !value.is_empty())
    }

    pub fn has(&self, name: &str) -> bool {
        self.value(name).is_some_and(|value| value != "false")
    }
}
