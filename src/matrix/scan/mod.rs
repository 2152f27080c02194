//! Reads a chart's templates without rendering them: which lines matter, and under which values they render.
//!
//! The result only steers the search. Every finding comes from a real render, so a wrong guess costs time or
//! coverage and never gives a false one.

mod assets;
mod comparisons;
mod condition;
mod dependencies;
mod facts;
mod functions;
mod knob;
mod sites;
mod syntax;
mod term;
mod walk;
mod watch;

use std::collections::HashSet;

use itertools::Itertools;

pub use condition::{Atom, Condition};
pub use facts::FACTS;
pub use functions::is_transparent;
pub use knob::{Knob, Test};
pub use sites::{Reach, Site, Slot};
pub use term::Spot;
pub use watch::Watch;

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
    /// Values that a loop takes names from, as it would from a map.
    pub keyed: HashSet<ValuePath>,
    pub watch: Watch,
    /// False if the templates were too involved to follow to the end.
    pub is_whole: bool,
}

impl Scan {
    pub fn of(chart: &Chart, base: &Values, release: &str, namespace: &str, watch: Watch) -> Self {
        let sources =
            chart.units.iter().flat_map(|unit| chart.templates(unit).into_iter().map(move |file| (unit, file)));
        let sources = sources.collect_vec();
        let templates = sources.iter().map(|(_, (_, text))| Template::parse(text)).collect_vec();
        let asset_files = chart.files_with_actions();
        let assets = Assets::new(&asset_files, sources.len());
        // A parent's definition replaces its subchart's.
        let mut walker = Walker::new(templates.iter().enumerate().rev(), &assets, base);
        walker.watch = watch;
        let (mut found, mut terms_read) = (Sites::default(), 0);
        for unit in &chart.units {
            let files = sources.iter().enumerate().filter(|(_, (owner, _))| std::ptr::eq(*owner, unit));
            walker.folder = &unit.folder;
            walker.root_fields.clear();
            let context = context(chart, unit, release, namespace);
            let is_on = dependencies::is_enabled(chart, unit);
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
        let is_whole = !walker.ran_out() && terms_read < limits::TEMPLATE_STEPS;
        Self { files, found, is_whole, tested: walker.tested, keyed: walker.keyed, watch: walker.watch }
    }
}

fn is_rendered(path: &str) -> bool {
    !path.rsplit('/').next().unwrap_or_default().starts_with('_')
}

/// What `.` is at the top of a unit's templates.
fn context<'a>(chart: &Chart, unit: &Unit, release: &str, namespace: &str) -> Term<'a> {
    let unknown = |keys: &[&'static str]| keys.iter().map(|key| (*key, Term::Unknown)).collect_vec();
    let is_upgrade = Condition::of(Knob::Upgrade, Test::Truthy);
    let of_release = [
        ("Name", Term::Literal(release.into())),
        ("Namespace", Term::Namespace(namespace.into())),
        ("IsInstall", Term::Boolean(is_upgrade.negated())),
        ("IsUpgrade", Term::Boolean(is_upgrade)),
    ];
    let version = [("Version", Term::KubeVersion), ("GitVersion", Term::KubeVersion), ("Minor", Term::KubeMinor)];
    let version = Term::dict(version.into_iter().chain([("Major", Term::Literal(1.into()))]));
    let cluster = [("APIVersions", Term::ApiVersions), ("KubeVersion", version), ("HelmVersion", Term::Unknown)];
    let metadata = chart.read(&format!("{}Chart.yaml", unit.folder)).unwrap_or_default();
    let of_chart = [("AppVersion", Term::Literal(metadata["appVersion"].clone()))];
    let others = unknown(&["Name", "Version", "Annotations", "Dependencies", "Description", "Home", "IsRoot", "Type"]);
    let known = [
        ("Values", Term::Value(unit.scope.clone())),
        ("Release", Term::dict(of_release.into_iter().chain(unknown(&["Revision", "Service"])))),
        ("Capabilities", Term::dict(cluster)),
        ("Chart", Term::dict(of_chart.into_iter().chain(others))),
    ];
    Term::dict(known.into_iter().chain(unknown(&["Files", "Template", "Subcharts"])))
}
