//! Small helpers for reading text and for wording messages.

use std::fmt::Display;
use std::io::Read;
use std::path::Path;

use itertools::Itertools;

use crate::error::{Failure, Result};
use crate::limits;

pub fn decode(bytes: &[u8]) -> String {
    encoding_rs::UTF_8.decode(bytes).0.into_owned()
}

/// Reads all of `source`, or refuses it once it passes the input limit.
pub fn read_bytes(source: impl Read, name: impl Display) -> Result<Vec<u8>> {
    read_into(Vec::new(), source, name)
}

fn read_into(mut bytes: Vec<u8>, source: impl Read, name: impl Display) -> Result<Vec<u8>> {
    source.take(limits::INPUT_BYTES as u64 + 1).read_to_end(&mut bytes).map_err(unreadable(&name))?;
    if bytes.len() > limits::INPUT_BYTES {
        return Err(Failure::limit(format!("{name} is larger than {} MiB", limits::INPUT_BYTES / limits::MIB)));
    }
    Ok(bytes)
}

pub fn read_file(path: &Path) -> Result<Vec<u8>> {
    let file = std::fs::File::open(path).map_err(unreadable(path.display()))?;
    // A buffer that must grow takes a read for each doubling, and a diff reads every file of every chart.
    let size = file.metadata().map_or(0, |about| about.len().min(limits::INPUT_BYTES as u64));
    read_into(Vec::with_capacity(size as usize), file, path.display())
}

pub fn read_text(path: &Path) -> Result<String> {
    Ok(decode(&read_file(path)?))
}

pub fn read_stdin() -> Result<String> {
    Ok(decode(&read_bytes(std::io::stdin(), "standard input")?))
}

/// For `map_err`, on a file that cannot be opened or read.
pub fn unreadable<E: Display>(name: impl Display) -> impl FnOnce(E) -> Failure {
    Failure::wrap(format!("cannot read {name}"), "check the path, and that the file is whole and readable")
}

/// A path as reports show it: relative to the working directory where it lies inside, with forward slashes.
pub fn display_path(path: &Path) -> String {
    // A downloaded chart is shown by its URL.
    if let Some(url) = path.to_str().filter(|written| written.contains("://")) {
        return url.to_owned();
    }
    let inside = std::env::current_dir().ok().and_then(|here| path.strip_prefix(here).ok()).unwrap_or(path);
    let tidy: std::path::PathBuf = inside.components().filter(|part| *part != std::path::Component::CurDir).collect();
    tidy.to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/")
}

/// Whether a terminal, an editor or a CI log would act on this character, or turn the text around it.
pub fn is_control(c: char) -> bool {
    c.is_control()
        || matches!(c, '\u{61c}' | '\u{200e}' | '\u{200f}' | '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

/// Escapes what a terminal or a CI log would act on, keeping line breaks.
pub fn printable(text: &str) -> String {
    let mut out = String::with_capacity(text.len());
    for c in text.chars() {
        if c != '\n' && is_control(c) {
            out.extend(c.escape_default());
        } else {
            out.push(c);
        }
    }
    out
}

/// As [`printable`], on one line.
pub fn one_line(text: &str) -> String {
    printable(text).replace('\n', "\\n")
}

/// One word of a shell command, quoted if it needs to be.
pub fn shell_word(word: &str) -> String {
    let is_plain = !word.is_empty() && word.chars().all(|c| c.is_ascii_alphanumeric() || "-_./=:@".contains(c));
    if is_plain { word.to_owned() } else { format!("'{}'", one_line(word).replace('\'', r"'\''")) }
}

/// Compiles a regular expression that is written in the source.
pub fn pattern(source: &str) -> regex::Regex {
    regex::Regex::new(source).expect("a pattern in the source is valid")
}

/// Whether the text fits a pattern in which `*` stands for any text.
pub fn matches(pattern: &str, text: &str) -> bool {
    let Some((head, rest)) = pattern.split_once('*') else { return pattern == text };
    let (middle, tail) = rest.rsplit_once('*').unwrap_or(("", rest));
    let inner = text.strip_prefix(head).and_then(|text| text.strip_suffix(tail));
    inner.and_then(|inner| middle.split('*').try_fold(inner, |text, part| Some(text.split_once(part)?.1))).is_some()
}

/// "a", "a and b", "a, b and c".
pub fn and_list(items: impl IntoIterator<Item = impl Display>) -> String {
    let mut items = items.into_iter().map(|item| item.to_string()).collect_vec();
    match items.pop() {
        Some(last) if !items.is_empty() => format!("{} and {last}", items.join(", ")),
        last => last.unwrap_or_default(),
    }
}

/// As [`and_list`], ending in "and 4 more" past `most` items.
pub fn short_list(items: impl IntoIterator<Item = impl Display>, most: usize) -> String {
    let mut items = items.into_iter().map(|item| item.to_string()).collect_vec();
    if items.len() > most + 1 {
        let rest = items.drain(most..).count();
        items.push(format!("{rest} more"));
    }
    and_list(items)
}

/// "1 variant", "2 variants".
pub fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

/// The candidate that `word` is most likely a slip for.
pub fn nearest<'a>(word: &str, candidates: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let word = word.to_lowercase();
    let tolerance = (word.len() / 4).clamp(1, 3);
    candidates
        .into_iter()
        .filter(|candidate| candidate.len().abs_diff(word.len()) <= tolerance)
        .map(|candidate| (strsim::osa_distance(&word, &candidate.to_lowercase()), candidate))
        .filter(|(distance, _)| *distance <= tolerance)
        .min()
        .map(|(_, candidate)| candidate)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn escapes_terminal_controls() {
        assert_eq!(one_line("a\x1b[2J\r\n\u{202e}é"), "a\\u{1b}[2J\\r\\n\\u{202e}é");
    }

    #[test]
    fn lists_read_as_prose() {
        assert_eq!(and_list(["a"]), "a");
        assert_eq!(short_list(["a", "b", "c"], 2), "a, b and c");
        assert_eq!(short_list(["a", "b", "c", "d"], 2), "a, b and 2 more");
    }

    #[test]
    fn suggests_only_near_words() {
        assert_eq!(nearest("rolebidings", ["roles", "rolebindings"]), Some("rolebindings"));
        assert_eq!(nearest("widgets", ["roles", "rolebindings"]), None);
    }
}
