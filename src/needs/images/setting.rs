//! One value of a flag, variable or config key. A list is several of them.

use std::rc::Rc;

use indexmap::IndexMap;

use crate::needs::Word;

#[derive(Clone, Debug)]
pub(super) enum Setting {
    Text(Rc<str>),
    Map(Rc<Entries>),
    /// We cannot tell what it is, for this reason.
    Unreadable(Rc<str>),
    /// The program picks it at run time, so any one name or namespace may be the right one.
    Unknown,
}

pub(super) type Entries = IndexMap<String, Vec<Setting>>;

impl Setting {
    pub fn text(text: &str) -> Self {
        Self::Text(text.into())
    }

    pub fn unreadable(reason: impl AsRef<str>) -> Self {
        Self::Unreadable(reason.as_ref().into())
    }

    /// The value that the container gives to `what`.
    pub fn of_word(word: &str, what: &str) -> Self {
        if word.contains(Word::UNKNOWN) {
            Self::unreadable(format!("{what} is only known at run time"))
        } else {
            Self::text(word)
        }
    }

    pub fn as_text(&self) -> Option<&str> {
        if let Self::Text(text) = self { Some(text) } else { None }
    }

    pub fn is_empty(&self) -> bool {
        self.as_text() == Some("")
    }

    pub fn is_off(&self) -> bool {
        let off = ["false", "f", "0", "no", "off"];
        self.as_text().is_some_and(|text| off.iter().any(|word| text.eq_ignore_ascii_case(word)))
    }

    /// The values under each key that matches `pattern`.
    pub fn children(&self, pattern: &str) -> Vec<Self> {
        match self {
            Self::Map(entries) => {
                let found = entries.iter().filter(|(key, _)| matches(pattern, key));
                found.flat_map(|(_, values)| values.iter().cloned()).collect()
            }
            Self::Unreadable(_) => vec![self.clone()],
            Self::Text(_) | Self::Unknown => Vec::new(),
        }
    }

    /// Folds pairs such as `a.b=c` into maps. A key with children is on unless it is itself turned off.
    pub fn tree(pairs: &[(&str, &Self)], separator: char, depth: usize) -> Vec<Self> {
        let mut own = Vec::new();
        let mut below: IndexMap<String, Vec<(&str, &Self)>> = IndexMap::new();
        for &(path, value) in pairs {
            if path.is_empty() || depth == 0 {
                own.push(value.clone());
            } else {
                let (key, rest) = path.split_once(separator).unwrap_or((path, ""));
                below.entry(key.to_lowercase()).or_default().push((rest, value));
            }
        }
        if let Some(off) = own.last().filter(|last| last.is_off()) {
            return vec![off.clone()];
        }
        if below.is_empty() {
            return own;
        }
        let entries = below.into_iter().map(|(key, pairs)| (key, Self::tree(&pairs, separator, depth - 1)));
        vec![Self::Map(Rc::new(entries.collect()))]
    }
}

/// Compares without regard to case; `*` in the pattern stands for any text.
pub(super) fn matches(pattern: &str, text: &str) -> bool {
    crate::text::matches(&pattern.to_ascii_lowercase(), &text.to_ascii_lowercase())
}
