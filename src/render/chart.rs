//! A chart with its subcharts.

use std::path::Path;
use std::sync::Arc;

use itertools::Itertools;
use serde_json::Value;

use super::files::Files;
use super::{Supplement, ValuePath, Values, ValuesFile};
use crate::error::{Failure, Result};
use crate::manifest::{Json, yaml};
use crate::{limits, text};

/// The chart itself, or one use of a subchart.
#[derive(Debug, Default)]
pub struct Unit {
    /// Where its files are: `` or `charts/redis/`.
    pub folder: String,
    /// What Helm calls it: `shop/` or `shop/charts/ALIAS/`.
    pub helm_path: String,
    /// Where its values sit among the chart's.
    pub scope: ValuePath,
    /// The values that switch it, or a chart above it, on. Each comes as the places where it can be set, the first winning.
    pub conditions: Vec<Vec<ValuePath>>,
    pub is_library: bool,
}

impl Unit {
    /// Where one of its values can be set. A global can be set in each chart above it too.
    fn places_of(&self, path: &ValuePath) -> Vec<ValuePath> {
        let depth = self.scope.0.len();
        let highest = if path.0.first().is_some_and(|key| key == "global") { 0 } else { depth };
        (highest..=depth).map(|length| ValuePath(self.scope.0[..length].to_vec()).join(path)).collect()
    }

    pub(super) fn is_on(&self, values: &Values) -> bool {
        let deciding = |places: &Vec<ValuePath>| places.iter().find_map(|place| values.get(place).as_bool());
        self.conditions.iter().all(|places| deciding(places) != Some(false))
    }
}

#[derive(Debug)]
pub struct Chart {
    /// The folder or archive, as reports show it.
    pub label: String,
    pub name: String,
    pub is_library: bool,
    /// The constraint of Chart.yaml, or nothing.
    pub kube_version: String,
    pub units: Vec<Unit>,
    /// Each unit's values.yaml at its scope, with subcharts first, since parents override them.
    pub defaults: Vec<Arc<Value>>,
    /// Every value that may turn a subchart on or off.
    pub(super) switches: Vec<ValuePath>,
    pub(super) files: Files,
    allowance: yaml::Allowance,
}

impl Chart {
    pub fn is_at(path: &Path) -> bool {
        let name = path.to_string_lossy();
        path.join("Chart.yaml").is_file() || (path.is_file() && (name.ends_with(".tgz") || name.ends_with(".tar.gz")))
    }

    /// A YAML file of a package, or null.
    pub fn packed_file(package: &Path, path: &str) -> Value {
        let written = Files::load(package).ok().and_then(|files| files.text(path));
        written.and_then(|written| yaml::parse(&written).ok()).unwrap_or_default()
    }

    /// `label` names the chart in reports, where `source` may be a temporary copy.
    pub fn load(source: &Path, label: &str, supplement: &Supplement) -> Result<Self> {
        let mut files = Files::load(source)?;
        files.complete(supplement)?;
        let mut chart = Self {
            label: label.to_owned(),
            name: String::new(),
            is_library: false,
            kube_version: String::new(),
            units: vec![],
            defaults: vec![],
            switches: vec![ValuePath::parse("tags")],
            files,
            allowance: yaml::Allowance::default(),
        };
        let metadata = chart.read("Chart.yaml")?;
        let nameless =
            || Failure::new(format!("{label} has no Chart.yaml with a name"), "pass a chart's folder or package");
        chart.name = metadata.text("/name").ok_or_else(nameless)?.to_owned();
        chart.is_library = metadata.text("/type") == Some("library");
        chart.kube_version = metadata.text("/kubeVersion").unwrap_or_default().to_owned();
        let helm_path = format!("{}/", chart.name);
        chart.add_unit(Unit { helm_path, is_library: chart.is_library, ..Unit::default() })?;
        Ok(chart)
    }

    /// A file of the chart, as reports show it.
    pub fn display(&self, path: &str) -> String {
        if matches!(&*self.label, "" | ".") { path.to_owned() } else { format!("{}/{path}", self.label) }
    }

    /// A YAML file of the chart; null if there is none.
    pub fn read(&self, path: &str) -> Result<Value> {
        let value = ValuesFile::parse(&self.display(path), &self.files.text(path).unwrap_or_default())?;
        self.allowance.spend(&value).map_err(|error| Failure::limit(format!("{}: {error}", self.label)))?;
        Ok(value)
    }

    pub fn schema(&self, unit: &Unit) -> Option<Value> {
        serde_json::from_str(&self.files.text(&format!("{}values.schema.json", unit.folder))?).ok()
    }

    /// The unit that has the file which Helm calls so.
    pub(super) fn unit_of(&self, helm_path: &str) -> Option<&Unit> {
        let above = self.units.iter().filter(|unit| helm_path.starts_with(&unit.helm_path));
        above.max_by_key(|unit| unit.helm_path.len())
    }

    pub fn has_file(&self, path: &str) -> bool {
        self.files.by_path.contains_key(path)
    }

    pub fn values_file(&self, path: &str) -> Result<ValuesFile> {
        let absent =
            || Failure::new(format!("{} has no file {path}", self.label), "give its path from the chart's folder");
        ValuesFile::new(self.display(path), self.files.text(path).ok_or_else(absent)?)
    }

    pub fn values_text(&self, unit: &Unit) -> String {
        self.files.text(&format!("{}values.yaml", unit.folder)).unwrap_or_default()
    }

    /// The path and text of each of a unit's templates.
    pub fn templates(&self, unit: &Unit) -> Vec<(String, String)> {
        let folder = format!("{}templates/", unit.folder);
        self.files.under(&folder).filter_map(|path| Some((path.to_owned(), self.files.text(path)?))).collect()
    }

    /// The path and text of each file outside `templates/` that `tpl` would change.
    pub fn files_with_actions(&self) -> Vec<(String, String)> {
        let others = self.files.under("").filter(|path| !path.split('/').any(|part| part == "templates"));
        others
            .filter_map(|path| Some((path.to_owned(), self.files.text(path).filter(|text| text.contains("{{"))?)))
            .collect()
    }

    /// The path and content of each file outside `templates/`, which a template may read through `.Files`.
    pub fn other_files(&self) -> impl Iterator<Item = (&str, &[u8])> {
        let files = self.files.by_path.iter().map(|(path, content)| (path.as_str(), &content[..]));
        files.filter(|(path, _)| !path.split('/').any(|part| part == "templates"))
    }

    /// The files that chart-testing would install with, each with its short name.
    pub fn ci_values(&self) -> Result<Vec<(String, ValuesFile)>> {
        let read = |path: &str| {
            let name = path.strip_suffix("-values.yaml").or(path.strip_suffix("-values.yml"))?;
            (name.matches('/').count() == 1).then(|| Ok((name.to_owned(), self.values_file(path)?)))
        };
        self.files.under("ci/").filter_map(read).collect()
    }

    fn add_unit(&mut self, unit: Unit) -> Result<()> {
        if self.units.len() + unit.scope.0.len() > limits::SUBCHARTS || unit.scope.0.len() > limits::CHART_DEPTH {
            return Err(Failure::limit(format!("{} has too many subcharts, or nests them too deep", self.label)));
        }
        let subcharts = self.subcharts(&unit)?;
        let values = self.read(&format!("{}values.yaml", unit.folder))?;
        self.defaults.insert(0, Arc::new(unit.scope.nest(values)));
        self.units.push(unit);
        subcharts.into_iter().try_for_each(|subchart| self.add_unit(subchart))
    }

    fn subcharts(&mut self, parent: &Unit) -> Result<Vec<Unit>> {
        let home = format!("{}charts/", parent.folder);
        let is_child = |folder: &&str| {
            folder[home.len()..].matches('/').count() == 1 && !folder[home.len()..].starts_with(['_', '.'])
        };
        let folders = self
            .files
            .under(&home)
            .filter_map(|path| path.strip_suffix("Chart.yaml"))
            .filter(|f| f.ends_with('/'))
            .filter(is_child);
        let lists = [
            self.read(&format!("{}Chart.yaml", parent.folder))?,
            self.read(&format!("{}requirements.yaml", parent.folder))?,
        ];
        let declared = lists.iter().flat_map(|list| list.items("/dependencies")).collect_vec();
        let conditions = declared.iter().filter_map(|dependency| dependency.text("/condition"));
        let conditions = conditions.flat_map(|list| list.split(',')).map(|path| ValuePath::parse(path.trim()));
        self.switches.extend(conditions.flat_map(|path| parent.places_of(&path)));
        let mut missing = declared.iter().filter_map(|dependency| dependency.text("/name")).unique().collect_vec();
        let mut units = Vec::new();
        for folder in folders {
            let metadata = self.read(&format!("{folder}Chart.yaml"))?;
            let name = metadata.text("/name").unwrap_or_default();
            missing.retain(|wanted| *wanted != name);
            let uses = declared.iter().copied().filter(|dependency| dependency["name"] == name).collect_vec();
            for dependency in if uses.is_empty() { vec![&Value::Null] } else { uses } {
                let alias = dependency.text("/alias").unwrap_or(name);
                let condition = dependency.text("/condition").and_then(|list| list.split(',').next());
                let condition = condition.map(|path| parent.places_of(&ValuePath::parse(path.trim())));
                let tag = dependency.texts("/tags").next().map(|tag| vec![ValuePath::parse("tags").child(tag)]);
                units.push(Unit {
                    folder: folder.to_owned(),
                    helm_path: format!("{}charts/{alias}/", parent.helm_path),
                    scope: parent.scope.child(alias),
                    conditions: parent.conditions.iter().cloned().chain(condition.or(tag)).collect(),
                    is_library: metadata["type"] == "library",
                });
            }
        }
        if parent.folder.is_empty() && !missing.is_empty() {
            let label = if self.label.is_empty() { "." } else { &self.label };
            return Err(Failure::new(
                format!("{label} has dependencies that are not in its charts/ folder: {}", text::and_list(missing)),
                format!("pass --fetch, or run `helm dependency build {}` first", text::shell_word(label)),
            ));
        }
        Ok(units)
    }
}

impl ValuesFile {
    /// Helm merges the documents of a values file in order.
    pub(super) fn parse(label: &str, content: &str) -> Result<Value> {
        let (mut merged, allowance) = (Value::Null, yaml::Allowance::default());
        for (lines_before, part) in yaml::split(content) {
            let value = yaml::parse(part).and_then(|value| allowance.spend(&value).map(|()| value));
            let value = value.map_err(|error| error.after(lines_before).in_file(label, "fix the YAML"))?;
            super::values::merge(&mut merged, &value);
        }
        Ok(merged)
    }
}
