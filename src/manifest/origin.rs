//! From a line of YAML back to the file and line that a maintainer edits.

use std::fmt;
use std::sync::Arc;

use serde::Serialize;

/// Keys whose template line is known exactly, because the renderer marks each literal one.
pub const MARKED_KEYS: [&str; 9] =
    ["kind", "verbs", "roleRef", "subjects", "serviceAccountName", "containers", "image", "command", "args"];

/// How far below a mark an unmarked line is looked for.
const SEARCH_LINES: usize = 2_000;

#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
pub struct Location {
    pub file: Arc<str>,
    pub line: usize,
}

impl fmt::Display for Location {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}", self.file, self.line)
    }
}

#[derive(Debug)]
pub struct SourceFile {
    pub path: Arc<str>,
    pub lines: Vec<String>,
    pub in_crds_folder: bool,
}

impl SourceFile {
    pub fn at(&self, line: usize) -> Location {
        Location { file: self.path.clone(), line }
    }
}

/// A rendered line whose template line is known.
#[derive(Clone, Debug)]
pub struct Mark {
    pub rendered_line: usize,
    pub file: Arc<SourceFile>,
    pub line: usize,
}

#[derive(Clone, Debug)]
pub enum Origin {
    /// A plain manifest, which starts after `lines_before` lines of its file.
    File { path: Arc<str>, lines_before: usize },
    /// Helm's output. `attachments` are the chart's files that a template may embed.
    Template { file: Arc<SourceFile>, marks: Vec<Mark>, attachments: Arc<[Arc<SourceFile>]> },
}

impl Origin {
    /// Where line `number` of the document, which reads `text`, was written. None if it came from values.
    pub fn locate(&self, number: usize, text: &str) -> Option<Location> {
        let (file, marks, attachments) = match self {
            Self::File { path, lines_before } => {
                return Some(Location { file: path.clone(), line: lines_before + number });
            }
            Self::Template { file, marks, attachments } => (file, marks, attachments),
        };
        let above = &marks[..marks.partition_point(|mark| mark.rendered_line <= number)];
        if let Some(mark) = above.last().filter(|mark| mark.rendered_line == number) {
            return Some(mark.file.at(mark.line));
        }
        let text = text.trim();
        let key = text.trim_start_matches("- ").split(':').next().unwrap_or_default();
        if !marks.is_empty() && MARKED_KEYS.contains(&key) {
            return None;
        }
        let below = |file: &SourceFile, line: usize| {
            let mut lines = file.lines.iter().enumerate().skip(line).take(SEARCH_LINES);
            lines.find(|(_, template)| could_render(template.trim(), text)).map(|(index, _)| file.at(index + 1))
        };
        let last_in_own_file = above.iter().rfind(|mark| Arc::ptr_eq(&mark.file, file));
        above
            .last()
            .and_then(|mark| below(&mark.file, mark.line))
            .or_else(|| below(file, last_in_own_file.map_or(0, |mark| mark.line)))
            .or_else(|| attachments.iter().filter(|_| text.contains(' ')).find_map(|file| below(file, 0)))
    }

    /// The top of the document, for when no better line is known.
    pub fn start(&self) -> Location {
        match self {
            Self::File { path, lines_before } => Location { file: path.clone(), line: lines_before + 1 },
            Self::Template { file, .. } => file.at(1),
        }
    }

    pub fn is_crds_folder(&self) -> bool {
        matches!(self, Self::Template { file, .. } if file.in_crds_folder)
    }

    /// The template lines that are known to have rendered.
    pub fn marks(&self) -> &[Mark] {
        match self {
            Self::File { .. } => &[],
            Self::Template { marks, .. } => marks,
        }
    }
}

/// Whether the literal parts of a template line occur in the rendered line, in order and from its start.
fn could_render(template: &str, rendered: &str) -> bool {
    let mut parts = template.split("{{");
    let head = parts.next().unwrap_or_default();
    if head.len() == template.len() {
        return template == rendered;
    }
    let Some(mut rest) = rendered.strip_prefix(head.trim_end()) else { return false };
    let mut literal = head.trim_matches([' ', '-']).len();
    for part in parts {
        let piece = part.split_once("}}").map_or("", |(_, piece)| piece.trim());
        let Some((_, after)) = rest.split_once(piece) else { return false };
        (rest, literal) = (after, literal + piece.len());
    }
    literal >= 4
}

#[cfg(test)]
mod tests {
    use super::could_render;

    #[test]
    fn matches_a_line_through_its_actions() {
        assert!(could_render("kubectl -n {{ .ns }} get pods", "kubectl -n apps get pods"));
        assert!(!could_render("kubectl -n {{ .ns }} get pods", "kubectl -n apps get nodes"));
        assert!(!could_render("{{- end }}", "kubectl get pods"));
    }
}
