//! The rules that a chart's templates spell out and no variant rendered.

use std::cell::OnceCell;
use std::collections::{HashMap, HashSet};
use std::sync::{Arc, LazyLock};

use itertools::Itertools;
use regex::Regex;

use super::{Run, Survey, Target};
use crate::manifest::Location;
use crate::rbac::Permission;
use crate::render::Renderer;
use crate::text;

/// The first line of a rule, or of a document.
static BOUNDARY: LazyLock<Regex> =
    LazyLock::new(|| text::pattern(r"^---|^[ \t]*-[ \t{]*(apiGroups|resources|resourceNames|verbs|nonResourceURLs):"));

pub struct UnrenderedRules<'a> {
    renderer: Option<&'a Renderer>,
    survey: &'a Survey,
    /// Each with its words.
    rules: OnceCell<Vec<(Location, HashSet<String>)>>,
}

impl Survey {
    pub fn unrendered_rules(&self, renderer: &Renderer) -> Vec<Location> {
        let objects = self.runs.iter().filter_map(Run::analysis).flat_map(|analysis| &analysis.release.objects);
        let marks = objects.unique_by(|it| Arc::as_ptr(&it.document)).flat_map(|it| it.document.origin.marks());
        let lines: HashSet<_> = marks.map(|mark| mark.file.at(mark.line)).collect();
        renderer.literal_rules().iter().filter(|rule| !lines.contains(rule)).cloned().collect()
    }
}

impl<'a> UnrenderedRules<'a> {
    pub fn of(target: &'a Target, survey: &'a Survey) -> Self {
        Self { renderer: target.renderer(), survey, rules: OnceCell::new() }
    }

    /// The first whose text has the permission's resource and verb. Whom it is for is not known.
    pub fn naming(&self, permission: &Permission) -> Option<Location> {
        let rules = self.rules.get_or_init(|| self.renderer.map(|it| self.read(it)).unwrap_or_default());
        let has_verb = |words: &HashSet<String>| words.contains(&*permission.verb) || words.contains("*");
        let found = rules.iter().find(|(_, words)| words.contains(&*permission.resource) && has_verb(words));
        found.map(|(location, _)| location.clone())
    }

    fn read(&self, renderer: &Renderer) -> Vec<(Location, HashSet<String>)> {
        let chart = &renderer.chart;
        let templates = chart.units.iter().flat_map(|unit| chart.templates(unit)).collect_vec();
        let lines: HashMap<_, _> =
            templates.iter().map(|(path, text)| (chart.display(path), text.lines().collect_vec())).collect();
        let with_words = |rule: Location| Some((rule.clone(), words_around(lines.get(&*rule.file)?, rule.line)?));
        self.survey.unrendered_rules(renderer).into_iter().filter_map(with_words).collect()
    }
}

/// The words of the rule that has this line.
fn words_around(lines: &[&str], line: usize) -> Option<HashSet<String>> {
    let (before, after) = lines.split_at_checked(line)?;
    let start = before.iter().rposition(|line| BOUNDARY.is_match(line))?;
    let rule = before[start..].iter().chain(after.iter().take_while(|line| !BOUNDARY.is_match(line)));
    let words = rule.flat_map(|line| line.split(|c: char| !c.is_alphanumeric() && !"/*".contains(c)));
    Some(words.map(str::to_owned).collect())
}
