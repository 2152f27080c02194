//! A command line as Go's flag, pflag and kingpin packages read it.

use super::setting::Setting;
use crate::needs::Word;

/// Keys in a dotted flag or variable that are told apart.
pub(super) const KEY_DEPTH: usize = 16;

pub(super) struct Flags {
    given: Vec<(String, Setting)>,
    /// Some argument is only known at run time, and may be any flag.
    pub is_open: bool,
}

impl Flags {
    /// A flag without `=` takes the next word unless that is a flag too, for we do not know which flags are switches.
    pub fn parse(args: &[Word]) -> Self {
        let mut flags = Self { given: Vec::new(), is_open: false };
        let mut words = args.iter().map(Word::raw).peekable();
        while let Some(word) = words.next() {
            let Some(flag) = flag_text(word) else {
                flags.is_open |= word.starts_with(Word::UNKNOWN);
                continue;
            };
            let (name, value) = match (flag.split_once('='), flag.strip_prefix("no-")) {
                (Some(pair), _) => pair,
                (None, Some(negated)) => {
                    flags.given.push((negated.to_owned(), Setting::text("false")));
                    (flag, "true")
                }
                (None, None) => (flag, words.next_if(|next| flag_text(next).is_none()).unwrap_or("true")),
            };
            flags.is_open |= name.contains(Word::UNKNOWN);
            flags.given.push((name.to_owned(), Setting::of_word(value, &format!("--{}", Word::from(name)))));
        }
        flags
    }

    /// The value of each occurrence. Only one-letter flags differ by case.
    pub fn values(&self, name: &str) -> impl Iterator<Item = &Setting> {
        let is_it = move |given: &str| given == name || (name.len() > 1 && given.eq_ignore_ascii_case(name));
        self.given.iter().filter(move |(given, _)| is_it(given)).map(|(_, value)| value)
    }

    /// All flags as one document, in which each dot opens a map.
    pub fn tree(&self) -> Vec<Setting> {
        let pairs: Vec<_> = self.given.iter().map(|(name, value)| (name.as_str(), value)).collect();
        Setting::tree(&pairs, '.', KEY_DEPTH)
    }
}

/// What follows the dashes of a flag. A negative number is a value.
fn flag_text(word: &str) -> Option<&str> {
    word.strip_prefix("--").or(word.strip_prefix('-').filter(|rest| !rest.starts_with(|c: char| c.is_ascii_digit())))
}
