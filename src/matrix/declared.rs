//! The variants that a config or a chart's `ci/` folder declares.

use std::path::{Path, PathBuf};

use indexmap::IndexMap;
use itertools::Itertools;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Map, Value};

use super::pairwise::Pairs;
use super::{Provenance, Variant};
use crate::error::{Failure, Result};
use crate::render::{Chart, Overlay, ValuePath, ValuesFile};
use crate::{boundary, limits, text};

const DEFAULT_MAX_PRODUCT: usize = 64;

/// Values to put on top of the chart's defaults.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub struct OverlaySpec {
    /// Values files inside the chart, such as `ci/aks-values.yaml`.
    chart_files: Vec<String>,
    /// Values files, relative to the config.
    values_files: Vec<String>,
    /// Nested, as in values.yaml.
    values: Map<String, Value>,
    /// By dotted path, as for `--set`.
    set: Map<String, Value>,
    /// Added to `.Capabilities.APIVersions`.
    api_versions: Vec<String>,
    /// Taken out of `.Capabilities.APIVersions`.
    absent_api_versions: Vec<String>,
    /// The Kubernetes version, in place of the audit's.
    kube_version: Option<String>,
    /// The release's name, in place of the audit's.
    release: Option<String>,
    /// The release namespace, in place of the audit's.
    namespace: Option<String>,
    /// Renders an upgrade of the release, and not its install.
    upgrade: bool,
    /// Lets every `lookup` find a stand-in object.
    lookups_found: bool,
}

/// A state by axis name.
type Selection = IndexMap<String, String>;

#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub struct MatrixSpec {
    /// Each axis with its named states. The matrix is their product.
    axes: IndexMap<String, IndexMap<String, Option<OverlaySpec>>>,
    /// Leaves out each row that has all of these states.
    exclude: Vec<Selection>,
    /// Rows to render in any case. An axis that is not named takes its first state.
    include: Vec<Selection>,
    /// Single variants beside the rows.
    variants: IndexMap<String, Option<OverlaySpec>>,
    /// A product with more rows than this is covered pairwise. The default is 64.
    max_product: Option<usize>,
}

impl OverlaySpec {
    /// Replaces the values with those of another reading of the same text.
    pub fn take_values_from(&mut self, same: &Value) {
        let map = |key: &str| same[key].as_object().cloned().unwrap_or_default();
        (self.values, self.set) = (map("values"), map("set"));
    }

    pub fn load(&self, chart: &Chart, folder: &Path) -> Result<Overlay> {
        let values = Value::Object(self.values.clone());
        let nested = ValuePath::leaves(&values).into_iter().map(|(path, value)| (path, value.clone()));
        let read = |path: PathBuf| boundary::check(folder, &path).and_then(|()| ValuesFile::read(&path));
        let in_chart = self.chart_files.iter().map(|file| chart.values_file(file));
        Ok(Overlay {
            files: in_chart.chain(self.values_files.iter().map(|file| read(folder.join(file)))).try_collect()?,
            sets: nested.chain(self.set.iter().map(|(path, value)| (ValuePath::parse(path), value.clone()))).collect(),
            api_versions: self.api_versions.iter().cloned().collect(),
            absent_api_versions: self.absent_api_versions.iter().cloned().collect(),
            kube_version: self.kube_version.clone(),
            release: self.release.clone(),
            namespace: self.namespace.clone(),
            is_upgrade: self.upgrade,
            lookups_found: self.lookups_found,
            ..Overlay::default()
        })
    }
}

#[derive(Clone, Debug, Default)]
pub struct Declared {
    /// The config's values under every variant.
    pub base: Overlay,
    pub variants: Vec<Variant>,
    pub notes: Vec<String>,
}

impl Declared {
    pub fn single(base: &Overlay) -> Self {
        let variants = vec![Variant::new("default", base.clone(), Provenance::Declared)];
        Self { base: base.clone(), variants, notes: Vec::new() }
    }

    pub fn from_ci_folder(chart: &Chart, base: &Overlay) -> Result<Self> {
        let mut declared = Self::single(base);
        for (name, file) in chart.ci_values()? {
            declared.variants[0].provenance = Provenance::Defaults;
            let overlay = base.with(&Overlay { files: vec![file], ..Overlay::default() });
            declared.variants.push(Variant::new(name, overlay, Provenance::Declared));
        }
        Ok(declared)
    }
}

impl MatrixSpec {
    /// As [`OverlaySpec::take_values_from`], for each state and variant.
    pub fn take_values_from(&mut self, same: &Value) {
        let axes = self.axes.iter_mut().map(|(axis, states)| (states, &same["axes"][axis]));
        for (overlays, same) in axes.chain([(&mut self.variants, &same["variants"])]) {
            for (name, overlay) in overlays {
                overlay.iter_mut().for_each(|overlay| overlay.take_values_from(&same[name]));
            }
        }
    }

    pub fn is_empty(&self) -> bool {
        self.axes.is_empty() && self.variants.is_empty()
    }

    /// `label` names the config in errors, and `folder` is where its values files are.
    pub fn expand(&self, chart: &Chart, base: &Overlay, label: &str, folder: &Path) -> Result<Declared> {
        let load =
            |spec: &Option<OverlaySpec>| spec.as_ref().map_or(Ok(Overlay::default()), |spec| spec.load(chart, folder));
        let overlays: Vec<Vec<Overlay>> =
            self.axes.values().map(|states| states.values().map(load).collect()).try_collect()?;
        let mut declared = Declared { base: base.clone(), ..Declared::default() };
        for row in self.rows(label, &mut declared.notes)? {
            let named = self
                .axes
                .iter()
                .zip(&row)
                .filter_map(|((axis, states), &at)| Some((axis.clone(), states.get_index(at)?.0.clone())));
            let axes = named.collect_vec();
            let overlay = overlays.iter().zip(&row).fold(base.clone(), |below, (states, &at)| below.with(&states[at]));
            let name = axes.iter().map(|(axis, state)| format!("{axis}={state}")).join(",");
            declared.variants.push(Variant { axes, ..Variant::new(name, overlay, Provenance::Declared) });
        }
        for (name, spec) in &self.variants {
            declared.variants.push(Variant::new(name, base.with(&load(spec)?), Provenance::Declared));
        }
        match declared.variants.len() {
            0 => Err(Failure::new(format!("{label}: the matrix has no variant left"), "remove an entry of `exclude`")),
            count if count > limits::VARIANTS => Err(too_large(label)),
            _ => Ok(declared),
        }
    }

    fn rows(&self, label: &str, notes: &mut Vec<String>) -> Result<Vec<Vec<usize>>> {
        if let Some((axis, _)) = self.axes.iter().find(|(_, states)| states.is_empty()) {
            return Err(Failure::new(
                format!("{label}: the axis `{axis}` has no state"),
                "give it states, or remove it",
            ));
        }
        let resolve =
            |selections: &[Selection]| selections.iter().map(|s| self.resolve(s, label)).collect::<Result<Vec<_>>>();
        let (excluded, included) = (resolve(&self.exclude)?, resolve(&self.include)?);
        let allowed = |row: &[Option<usize>]| {
            !excluded.iter().any(|states| states.iter().zip(row).all(|(s, r)| s.is_none() || s == r))
        };
        let sizes = self.axes.values().map(IndexMap::len).collect_vec();
        let product = sizes.iter().copied().fold(1, usize::saturating_mul);
        let is_whole = product <= self.max_product.unwrap_or(DEFAULT_MAX_PRODUCT) || sizes.len() < 3;
        if if is_whole { product > limits::VARIANTS } else { sizes.iter().sum::<usize>() > limits::MATRIX_STATES } {
            return Err(too_large(label));
        }
        let mut rows: Vec<Vec<usize>> = Vec::new();
        if is_whole {
            let all = sizes.iter().map(|&size| 0..size).multi_cartesian_product();
            rows.extend(all.filter(|row| !row.is_empty() && allowed(&row.iter().copied().map(Some).collect_vec())));
        } else {
            let mut pairs = Pairs::new(sizes);
            while let Some(row) = pairs.next_row(&allowed) {
                pairs.cover(&row);
                rows.push(row);
                if rows.len() > limits::VARIANTS {
                    return Err(too_large(label));
                }
            }
            let whole = if product == usize::MAX { "too many".to_owned() } else { product.to_string() };
            notes.push(format!(
                "The matrix has {whole} rows, so {} cover it pairwise; matrix.maxProduct sets the limit.",
                rows.len()
            ));
        }
        rows.extend(included.iter().map(|states| states.iter().map(|state| state.unwrap_or(0)).collect()));
        Ok(rows.into_iter().filter(|row| !row.is_empty()).unique().collect())
    }

    /// The index of the chosen state of each axis.
    fn resolve(&self, selection: &Selection, label: &str) -> Result<Vec<Option<usize>>> {
        let unknown = |what: String, typed: &str, known: Vec<&str>| {
            let listed = format!("use one of: {}", known.join(", "));
            Failure::new(
                format!("{label}: the matrix has no {what}"),
                text::nearest(typed, known).map_or(listed, |near| format!("did you mean `{near}`?")),
            )
        };
        let mut row = vec![None; self.axes.len()];
        for (axis, state) in selection {
            let (index, _, states) = (self.axes.get_full(axis)).ok_or_else(|| {
                unknown(format!("axis `{axis}`"), axis, self.axes.keys().map(String::as_str).collect())
            })?;
            let known = || states.keys().map(String::as_str).collect();
            row[index] = Some(
                states
                    .get_index_of(state)
                    .ok_or_else(|| unknown(format!("state `{state}` on `{axis}`"), state, known()))?,
            );
        }
        Ok(row)
    }
}

fn too_large(label: &str) -> Failure {
    Failure::limit(format!(
        "{label}: the matrix has more than {} variants or {} states",
        limits::VARIANTS,
        limits::MATRIX_STATES
    ))
}
