//! Packs a copy of the chart for Helm. It is an archive, since Helm would apply `.helmignore` to a folder again.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::sync::LazyLock;

use flate2::Compression;
use flate2::write::GzEncoder;
use regex::Regex;

use super::outline::edited;
use super::{Executed, Instrumented, TAG, Template, screen, stand_ins};
use crate::render::recorder::Plan;
use crate::render::{Chart, crd_schemas, values_schema};
use crate::text::pattern;

/// Helm renders the top chart's alphabetically first template last.
pub static REPORTER: LazyLock<String> = LazyLock::new(|| format!("templates/ {}-helm-rbac.yaml", *TAG));

static VERSION: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?m)^version:.*$"));
/// What our edits add to the names and the source that Helm quotes.
static OUR_WORDS: LazyLock<Regex> = LazyLock::new(|| {
    let apis =
        r"\(slice \(\$TAGapis := (\S*)\) \(sub \(len \$TAGapis\) \(last \$TAGapis\)\) \(sub \(len \$TAGapis\) 1\)\)";
    pattern(&format!(r#"\(print ("[^"]*") \$TAG\)|{apis}|_TAG_|TAG"#).replace("TAG", &TAG))
});

/// One of the copies that Helm is pointed at.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Copy {
    /// How `lookup` is replaced, if it is.
    pub lookups: Option<Plan>,
    pub is_second_revision: bool,
    /// A later chart version, installed at a later time.
    pub is_next_version: bool,
    pub keeps_crd_schemas: bool,
    pub purpose: Purpose,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Purpose {
    /// Its objects are Helm's.
    #[default]
    Judge,
    /// As `Judge`, for many variants at once, and with no check of the values against their schema.
    Screen,
    /// Functions see its marks, so a document of it counts only where the judged one has the same text.
    FindLines,
    /// Reports the branches that run.
    TraceBranches,
}

/// Helm's complaint about a copy, as it would be about the chart.
pub fn in_own_words(complaint: &str) -> String {
    OUR_WORDS.replace_all(complaint, "$1$2").into_owned()
}

impl Instrumented {
    pub fn pack(&self, chart: &Chart, copy: &Copy) -> std::io::Result<Vec<u8>> {
        let mut archive = tar::Builder::new(GzEncoder::new(Vec::new(), Compression::none()));
        for (path, content) in self.files(chart, copy) {
            let mut header = tar::Header::new_gnu();
            header.set_size(content.len() as u64);
            archive.append_data(&mut header, format!("chart/{}", path.replace(".tgz/", ".unpacked/")), &*content)?;
        }
        archive.into_inner()?.finish()
    }

    fn files<'a>(&self, chart: &'a Chart, copy: &Copy) -> BTreeMap<String, Cow<'a, [u8]>> {
        let (mut files, is_screen) = (BTreeMap::new(), copy.purpose == Purpose::Screen);
        let place = |path: &str| if is_screen { screen::as_helper(path) } else { path.to_owned() };
        for (path, content) in chart.files.seen_by_helm() {
            let text = || chart.files.text(path).unwrap_or_default();
            let is_schema = |folder| chart.has_file(&format!("{folder}Chart.yaml"));
            let is_crd_file = || chart.units.iter().any(|unit| path.starts_with(&format!("{}crds/", unit.folder)));
            let content = match str::from_utf8(content).map(stand_ins::with_served_apis) {
                // A template that lists the names of the CRDs would parse all their schemas, for each variant.
                Ok(crds) if is_screen && !copy.keeps_crd_schemas && is_crd_file() => {
                    crd_schemas::without(&crds).into_owned().into_bytes().into()
                }
                _ if path.strip_suffix("values.schema.json").is_some_and(is_schema) => {
                    if is_screen {
                        continue;
                    }
                    values_schema::without_urls(&text()).to_string().into_bytes().into()
                }
                _ if path == "Chart.yaml" && copy.is_next_version => {
                    VERSION.replace(&text(), "version: 9999.0.0").as_bytes().to_vec().into()
                }
                Ok(Cow::Owned(changed)) => changed.into_bytes().into(),
                _ => content.into(),
            };
            files.insert(path.to_owned(), content);
        }
        self.templates.iter().for_each(|template| drop(files.remove(&template.path)));
        let mut add = |path: String, text: String| files.insert(path, text.into_bytes().into());
        for template in &self.templates {
            add(place(&template.path), self.text_of(template, copy));
            if !template.twins.is_empty() && matches!(copy.purpose, Purpose::Judge | Purpose::Screen) {
                // Twins sort among themselves as their templates do, so the same definition of a name wins.
                let (folder, name) = template.path.rsplit_once('/').unwrap_or_default();
                add(format!("{folder}/_{}_{name}", *TAG), template.twins(copy));
            }
        }
        let recorder = copy.lookups.as_ref().map(|plan| plan.helper(self)).unwrap_or_default();
        add(format!("templates/_{}-helm-rbac.tpl", *TAG), stand_ins::helpers(copy.is_next_version) + &recorder);
        let reporter = match &copy.lookups {
            _ if copy.purpose == Purpose::TraceBranches => Some(Executed::reporter().to_owned()),
            plan => plan.as_ref().and_then(|plan| plan.reporter(chart, self)),
        };
        if is_screen {
            let (path, text) = screen::driver(chart, self, reporter.is_some());
            add(path, text);
        }
        reporter.and_then(|text| add(place(&REPORTER), text));
        files
    }

    fn text_of(&self, template: &Template, copy: &Copy) -> String {
        let edits: Vec<_> = match copy.purpose {
            Purpose::Judge | Purpose::Screen if copy.keeps_crd_schemas => template.marks.iter().collect(),
            Purpose::Judge | Purpose::Screen => template.marks.iter().chain(&template.schemas).collect(),
            Purpose::FindLines => template.marks_everywhere.iter().collect(),
            Purpose::TraceBranches => self.branches().edits[&template.path].iter().collect(),
        };
        edited(&template.text, 0..template.text.len(), template.calls(copy).chain(edits))
    }
}

impl Template {
    /// The edits inside actions, innermost first.
    fn calls(&self, copy: &Copy) -> impl Iterator<Item = &(std::ops::Range<usize>, String)> {
        let revision = self.second_revision.iter().filter(|_| copy.is_second_revision);
        let lookups = self.lookups.iter().filter(|_| copy.lookups.is_some());
        let keys = self.without_key_generation.iter().filter(|_| copy.purpose == Purpose::Screen);
        self.stand_ins.iter().chain(revision).chain(lookups).chain(keys)
    }

    /// Each twin on the lines of its helper.
    fn twins(&self, copy: &Copy) -> String {
        let (mut out, mut line) = (String::new(), 1);
        for (place, first_line) in &self.twins {
            out += &"\n".repeat(first_line.saturating_sub(line));
            out += &edited(&self.text, place.clone(), self.calls(copy).chain(&self.twin_marks));
            line = first_line + self.text[place.clone()].matches('\n').count();
        }
        out
    }
}
