//! Helm's output to documents, each traced to its template. Variants share the documents that they have in common.

use std::borrow::Cow;
use std::collections::HashMap;
use std::sync::{Arc, LazyLock, Mutex, MutexGuard, PoisonError};

use regex::Regex;

use super::crd_schemas;
use super::instrument::{Instrumented, TAG};
use crate::manifest::{Document, Mark, Origin, SourceFile, yaml};
use crate::text;

static MARK: LazyLock<Regex> = LazyLock::new(|| text::pattern(&format!(r"&{}-(\d+)-(\d+) ", *TAG)));
static MARKED_RULE: LazyLock<Regex> = LazyLock::new(|| text::pattern(&format!(r"&{}-\d+-\d+ verbs:", *TAG)));

#[derive(Debug, Default)]
pub struct Documents(Mutex<HashMap<(String, String), Arc<Document>>>, yaml::Allowance);

/// Each document of Helm's output, with the name that follows the last `# Source:`.
pub fn parts(output: &str) -> impl Iterator<Item = (&str, &str)> {
    yaml::split(output).into_iter().scan("", |source, (_, part)| {
        let named = part.trim_start().lines().next().and_then(|line| line.strip_prefix("# Source: "));
        *source = named.map_or(*source, str::trim_end);
        Some((*source, part))
    })
}

/// Whether text that only looked like a CRD's schema was left out of this output.
pub fn lacks_text(output: &str) -> bool {
    let was_cut = |part: &str| part.contains(crd_schemas::LEFT_OUT);
    was_cut(output)
        && parts(output).any(|(_, part)| was_cut(part) && !crd_schemas::is_plainly_a_crd(&MARK.replace_all(part, "")))
}

/// Whether this document has a rule whose line is not known.
pub fn has_unmarked_rule(part: &str) -> bool {
    part.contains("rbac.authorization.k8s.io/") && part.matches("verbs:").count() > MARKED_RULE.find_iter(part).count()
}

/// The same document in another output, if only their marks differ.
pub fn counterpart<'a>(part: &str, output: &'a str) -> Option<&'a str> {
    let bare = MARK.replace_all(part, "");
    parts(output).map(|(_, other)| other).find(|other| MARK.replace_all(other, "").trim_end() == bare.trim_end())
}

impl Documents {
    pub fn has(&self, helm_path: &str, part: &str) -> bool {
        self.cache().contains_key(&(helm_path.to_owned(), part.to_owned()))
    }

    fn cache(&self) -> MutexGuard<'_, HashMap<(String, String), Arc<Document>>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// `marked` is the same text as `part` with more marks, if there is such.
    pub fn read(
        &self,
        helm_path: &str,
        part: &str,
        marked: Option<&str>,
        chart: &Instrumented,
    ) -> Result<Arc<Document>, String> {
        // A file of `crds/` is the same in every render, so finding it costs less than cutting out its schemas.
        let is_fixed = chart.by_helm_path.get(helm_path).is_some_and(|file| file.in_crds_folder);
        let key = (helm_path.to_owned(), if is_fixed { part.to_owned() } else { without_schemas(part).into_owned() });
        if let Some(known) = self.cache().get(&key) {
            return Ok(known.clone());
        }
        let unlisted = || Arc::new(SourceFile { path: helm_path.into(), lines: Vec::new(), in_crds_folder: false });
        let file = chart.by_helm_path.get(helm_path).cloned().unwrap_or_else(unlisted);
        let text = if is_fixed { without_schemas(part) } else { Cow::from(&key.1) };
        let (stripped, marks) = strip_marks(marked.unwrap_or(&text), chart);
        let path = file.path.clone();
        let origin = Origin::Template { file, marks, attachments: chart.attachments.clone() };
        let document = Document::parse(stripped, origin, &self.1)
            .map_err(|error| format!("{path} renders YAML that cannot be read: {error}"))?;
        Ok(self.cache().entry(key).or_insert(Arc::new(document)).clone())
    }
}

fn without_schemas(part: &str) -> Cow<'_, str> {
    let is_crd =
        part.contains("kind: CustomResourceDefinition") && crd_schemas::is_plainly_a_crd(&MARK.replace_all(part, ""));
    if is_crd { crd_schemas::without(part) } else { part.into() }
}

fn strip_marks(marked: &str, chart: &Instrumented) -> (String, Vec<Mark>) {
    let (mut stripped, mut marks) = (String::with_capacity(marked.len()), Vec::new());
    let (mut at, mut rendered_line) = (0, 1);
    for found in MARK.captures_iter(marked) {
        let before = &marked[at..found.get_match().start()];
        rendered_line += before.matches('\n').count();
        stripped += before;
        at = found.get_match().end();
        let file = found[1].parse().ok().and_then(|index: usize| chart.sources.get(index));
        marks.extend(file.zip(found[2].parse().ok()).map(|(file, line)| Mark {
            rendered_line,
            file: file.clone(),
            line,
        }));
    }
    (stripped + &marked[at..], marks)
}
