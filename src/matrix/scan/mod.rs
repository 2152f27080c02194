//! Reads a chart's templates without rendering them: which lines matter, and under which values they render.
//!
//! The result only steers the search. Every finding comes from a real render, so a wrong guess costs time or
//! coverage and never gives a false one.

mod assets;
mod condition;
mod functions;
mod sites;
mod syntax;
mod term;
mod walk;

use std::collections::HashSet;

use itertools::Itertools;

pub use condition::{Atom, Condition, Knob, Test};
pub use sites::{FACTS, Reach, Site, Slot};

use crate::render::{Chart, Unit, ValuePath, Values};
use crate::{limits, text};
use assets::Assets;
use sites::{Reader, Sites};
use syntax::Template;
use term::Term;
use walk::Walker;

#[derive(Debug)]
pub struct Scan {
    /// The templates and then the assets, as reports show them.
    pub files: Vec<String>,
    pub found: Sites,
    /// The values that any condition reads, whether or not it guards a line that matters.
    pub tested: HashSet<ValuePath>,
    /// False if the templates were too involved to follow to the end.
    pub is_whole: bool,
}

impl Scan {
    pub fn of(chart: &Chart, base: &Values, release: &str, namespace: &str) -> Self {
        let sources =
            chart.units.iter().flat_map(|unit| chart.templates(unit).into_iter().map(move |file| (unit, file)));
        let sources = sources.collect_vec();
        let templates = sources.iter().map(|(_, (_, text))| Template::parse(text)).collect_vec();
        let asset_files = chart.files_with_actions();
        let assets = Assets::new(&asset_files, sources.len());
        // A parent's definition replaces its subchart's.
        let mut walker = Walker::new(templates.iter().enumerate().rev(), &assets, base);
        let (mut found, mut terms_read) = (Sites::default(), 0);
        for unit in &chart.units {
            let files = sources.iter().enumerate().filter(|(_, (owner, _))| std::ptr::eq(*owner, unit));
            walker.folder = &unit.folder;
            let context = context(unit, release, namespace);
            let is_off = |path| Condition::of_value(path, Test::Equals(false.into()));
            let is_on = Condition::any(unit.conditions.iter().map(is_off)).negated();
            for (file, (_, (path, _))) in files.filter(|(_, (_, (path, _)))| is_rendered(path)) {
                let mut of_notes = Sites::default();
                let mut reader =
                    Reader::new(if path.ends_with("NOTES.txt") { &mut of_notes } else { &mut found }, file);
                for (guard, term) in walker.run(file, &templates[file].body, &context) {
                    terms_read += term.size();
                    if terms_read < limits::TEMPLATE_STEPS {
                        reader.read(&term, &is_on.and(&guard), 0, (file, 1));
                    }
                }
                found.failures.extend(of_notes.failures);
            }
        }
        let files = sources.iter().map(|(_, file)| file).chain(&asset_files);
        let files = files.map(|(path, _)| text::display_path(chart.display(path).as_ref())).collect();
        Self { files, found, is_whole: !walker.ran_out() && terms_read < limits::TEMPLATE_STEPS, tested: walker.tested }
    }
}

fn is_rendered(path: &str) -> bool {
    !path.rsplit('/').next().unwrap_or_default().starts_with('_')
}

/// What `.` is at the top of a unit's templates.
fn context<'a>(unit: &Unit, release: &str, namespace: &str) -> Term<'a> {
    let literal = |text: &str| Term::Literal(text.into());
    let unknown = |keys: &[&'static str]| keys.iter().map(|key| (*key, Term::Unknown)).collect_vec();
    let of_release = [("Name", literal(release)), ("Namespace", literal(namespace))];
    let of_release = of_release.into_iter().chain(unknown(&["IsInstall", "IsUpgrade", "Revision", "Service"]));
    let known = [("Values", Term::Value(unit.scope.clone())), ("Release", Term::dict(of_release))];
    let apis = [("APIVersions", Term::ApiVersions)].into_iter().chain(unknown(&["KubeVersion", "HelmVersion"]));
    let rest = unknown(&["Chart", "Files", "Template", "Subcharts"]);
    Term::dict(known.into_iter().chain([("Capabilities", Term::dict(apis))]).chain(rest))
}
