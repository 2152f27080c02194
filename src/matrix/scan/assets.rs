//! Files outside `templates/` that a template may pass to `tpl`, as is common for scripts.

use std::cell::OnceCell;

use globset::GlobBuilder;

use super::syntax::Template;
use super::term::Term;

const STEPS_TO_COMPILE_GLOB: usize = 200;

pub struct Assets<'a> {
    /// Each path and text.
    files: &'a [(String, String)],
    /// Most are never passed to `tpl`, and some are large.
    parsed: Vec<OnceCell<Template<'a>>>,
    /// The index of the first among all files of the scan.
    first: usize,
}

impl<'a> Assets<'a> {
    pub fn new(files: &'a [(String, String)], first: usize) -> Self {
        Self { files, parsed: files.iter().map(|_| OnceCell::new()).collect(), first }
    }

    pub fn template(&self, file: usize) -> &Template<'a> {
        self.parsed[file - self.first].get_or_init(|| Template::parse(&self.files[file - self.first].1))
    }

    /// What a search counts as, against the limit on steps.
    pub fn steps_to_search(&self) -> usize {
        STEPS_TO_COMPILE_GLOB + self.files.len()
    }

    /// `.Files.Get`, in the chart at `folder`.
    pub fn get(&self, folder: &str, path: &str) -> Term<'a> {
        self.within(folder).find(|(known, _)| *known == path).map_or(Term::Unknown, |(_, file)| file)
    }

    /// `.Files.Glob`. With no match it is unknown and not empty, since files with no action are not listed.
    pub fn glob(&self, folder: &str, pattern: &str) -> Term<'a> {
        let Ok(glob) = GlobBuilder::new(pattern).literal_separator(!pattern.contains("**")).build() else {
            return Term::Unknown;
        };
        let glob = glob.compile_matcher();
        let matches: Vec<_> = self.within(folder).filter(|(path, _)| glob.is_match(path)).collect();
        if matches.is_empty() { Term::Unknown } else { Term::dict(matches) }
    }

    fn within(&self, folder: &str) -> impl Iterator<Item = (&'a str, Term<'a>)> {
        let numbered = self.files.iter().zip(self.first..);
        numbered.filter_map(move |((path, _), file)| Some((path.strip_prefix(folder)?, Term::File(file))))
    }
}
