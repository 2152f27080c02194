//! Leaves out the schemas of CRDs. They are most of a chart's bytes, and no check reads them.

use std::borrow::Cow;
use std::ops::Range;

const KEY: &str = "openAPIV3Schema:";
/// Stands where a schema was.
pub const LEFT_OUT: &str = " {description: left out by helm-rbac}";
/// How the unindented lines of a CRD start.
const TOP_LEVEL: [&str; 6] =
    ["apiVersion: apiextensions.k8s.io/", "kind: CustomResourceDefinition", "metadata:", "spec:", "status:", "#"];

/// Each schema, from the end of its key to the end of its last line.
pub fn places(text: &str) -> Vec<Range<usize>> {
    let mut places: Vec<Range<usize>> = Vec::new();
    if !text.contains("kind: CustomResourceDefinition") {
        return places;
    }
    let indent = |line: &str| line.bytes().take_while(|byte| *byte == b' ').count();
    let mut at = 0;
    while let Some(key) = text[at..].find(KEY).map(|offset| at + offset) {
        let before = &text[text[..key].trim_end_matches(' ').len()..key];
        at = key + KEY.len();
        let start = at;
        let mut lines = text[at..].split('\n');
        let rest = lines.next().unwrap_or_default();
        if !text[..key - before.len()].ends_with('\n') || !rest.trim().is_empty() {
            continue;
        }
        let mut end = at + rest.len();
        for line in lines {
            end += 1 + line.len();
            let text = &line[indent(line)..];
            if matches!(text, "" | "\r") {
                continue;
            }
            if line.len() - text.len() > before.len() {
                at = end;
                continue;
            }
            // After an action or a comment, the schema may go on.
            if text.starts_with(['{', '#', '\t']) {
                at = start;
            }
            break;
        }
        if at > start {
            places.push(start..at);
        } else {
            at = end.min(text.len());
        }
    }
    places
}

/// Whether YAML finds line breaks in this text where we find none.
pub fn has_odd_line_breaks(text: &str) -> bool {
    text.contains("\u{85}")
        || text.contains("\u{2028}")
        || text.contains("\u{2029}")
        || text.match_indices('\r').any(|(at, _)| !matches!(text.as_bytes().get(at + 1), None | Some(b'\n')))
}

/// Whether the document is a CRD and nothing else, whatever its indented lines hold.
pub fn is_plainly_a_crd(document: &str) -> bool {
    let mut lines = document.lines().filter(|line| !line.is_empty() && !line.starts_with('#')).peekable();
    let is_top_level = |line: &str| TOP_LEVEL.iter().any(|start| line.starts_with(start));
    lines.peek().is_some_and(|first| is_top_level(first))
        && lines.all(|line| line.starts_with(' ') || is_top_level(line))
        && !has_odd_line_breaks(document)
}

/// A CRD without its schemas.
pub fn without(document: &str) -> Cow<'_, str> {
    let places = places(document);
    if places.is_empty() {
        return document.into();
    }
    let (mut out, mut done) = (String::new(), 0);
    for place in places {
        out.extend([&document[done..place.start], LEFT_OUT]);
        done = place.end;
    }
    (out + &document[done..]).into()
}
