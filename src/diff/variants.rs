//! The variants of both sides as one list, so that a run has the same index on each.

use std::collections::{HashMap, HashSet};

use itertools::Itertools;

use super::Hidden;
use super::comparison::named;
use super::values_files::EarlierValues;
use crate::audit::{Audit, Job};
use crate::error::Result;
use crate::finding::Severity;
use crate::matrix::{Provenance, Variant};
use crate::render::{Overlay, Renderer, ValuePath, Values, ValuesFile};
use crate::survey::Survey;

pub struct Shared {
    /// The head's, and then those that only the base has.
    pub variants: Vec<Variant>,
    head_count: usize,
    /// The base's own variants, by their index here.
    pub of_base: HashSet<usize>,
    /// The variants that set a value, or read a file, which the base does not know.
    with_new_values: HashSet<usize>,
    /// The variants that set a value which the head no longer knows.
    with_dropped_values: HashSet<usize>,
    /// From a declared variant of the head to the base's of the same name, where their values differ.
    namesakes: HashMap<usize, usize>,
    /// Whether the base and the head render each variant. Empty unless there are both.
    renders: Vec<(bool, bool)>,
}

/// An overlay without the paths of its files, which differ between two folders.
fn essence(overlay: &Overlay) -> Overlay {
    let unnamed =
        |file: &ValuesFile| ValuesFile { label: String::new(), content: "".into(), values: file.values.clone() };
    Overlay { files: overlay.files.iter().map(unnamed).collect(), ..overlay.clone() }
}

fn paths_set_by(overlay: &Overlay) -> impl Iterator<Item = ValuePath> {
    let in_files = overlay.files.iter().flat_map(|file| ValuePath::leaves(&file.values)).map(|(path, _)| path);
    in_files.chain(overlay.sets.keys().cloned())
}

/// Those of `paths` that the change brings in: the base has no default for them, while the head has one or no template
/// of the base names their key.
fn new_values(mut paths: HashSet<ValuePath>, base: &Renderer, head: &Renderer) -> HashSet<ValuePath> {
    let (before, after) = (base.values(&Overlay::default()), head.values(&Overlay::default()));
    let templates =
        std::cell::LazyCell::new(|| base.chart.units.iter().flat_map(|unit| base.chart.templates(unit)).collect_vec());
    let is_named =
        |path: &ValuePath| templates.iter().any(|(_, text)| path.0.iter().rev().take(2).all(|key| text.contains(key)));
    let has_key = |values: &Values, path: &ValuePath| values.keys(&path.parent()).iter().any(|key| *key == path.last());
    paths.retain(|path| !has_key(&before, path) && (has_key(&after, path) || !is_named(path)));
    paths
}

impl Shared {
    pub fn new(base: Option<&Survey>, head: Option<&Survey>) -> Self {
        let of = |survey: Option<&Survey>| {
            survey.iter().flat_map(|survey| &survey.runs).map(|run| run.variant.clone()).collect_vec()
        };
        let mut variants = of(head);
        let head_count = variants.len();
        let by_values: HashMap<_, _> = (0..head_count).rev().map(|at| (essence(&variants[at].overlay), at)).collect();
        let by_name: HashMap<_, _> = (0..head_count).map(|at| (variants[at].name.clone(), at)).collect();
        let (mut of_base, mut namesakes) = (HashSet::new(), HashMap::new());
        for mut variant in of(base) {
            let namesake = by_name.get(&variant.name).copied();
            let values = essence(&variant.overlay);
            let twin =
                namesake.filter(|at| essence(&variants[*at].overlay) == values).or(by_values.get(&values).copied());
            of_base.insert(twin.unwrap_or(variants.len()));
            if twin.is_none() {
                if let Some(at) = namesake {
                    namesakes.extend((!variant.provenance.is_explored()).then_some((at, variants.len())));
                    variant.name += " (base)";
                }
                variants.push(variant);
            }
        }
        let (with_new_values, with_dropped_values) = Default::default();
        Self { variants, head_count, of_base, with_new_values, with_dropped_values, namesakes, renders: Vec::new() }
    }

    /// A side's survey, with a run for each variant of the list.
    pub fn render(&self, job: &Job, own: Survey) -> Result<Survey> {
        Self::render_all(&self.variants, job, own)
    }

    fn render_all(variants: &[Variant], job: &Job, own: Survey) -> Result<Survey> {
        // The side has its own overlays rendered already, under its own paths.
        let known: HashMap<_, _> =
            own.runs.iter().map(|run| (essence(&run.variant.overlay), &run.variant.overlay)).collect();
        let local = |variant: &Variant| Variant {
            overlay: known.get(&essence(&variant.overlay)).map_or(&variant.overlay, |own| own).clone(),
            ..variant.clone()
        };
        Ok(Survey::new(job.render(variants.iter().map(local).collect())?, own.notes, own.errors, job.secrets()))
    }

    /// The same for the base. Where it refuses a value that only the head knows, it is rendered without that value.
    pub fn render_base(&mut self, job: &Job, own: Survey, head: Option<&Job>, files: &EarlierValues) -> Result<Survey> {
        let mut variants = self.variants.clone();
        for (_, variant) in variants.iter_mut().enumerate().filter(|(at, _)| !self.of_base.contains(at)) {
            variant.overlay = files.of(&variant.overlay);
        }
        let mut survey = Self::render_all(&variants, job, own)?;
        let Some((before, after)) = job.target.renderer().zip(head.and_then(|head| head.target.renderer())) else {
            return Ok(survey);
        };
        let set_in = |at: &usize| paths_set_by(&self.variants[*at].overlay);
        let dropped = new_values(self.of_base.iter().flat_map(set_in).collect(), after, before);
        let sets_dropped = |at: &usize| set_in(at).any(|path| dropped.contains(&path));
        self.with_dropped_values = self.of_base.iter().copied().filter(sets_dropped).collect();
        let of_head = (0..self.head_count).filter(|at| !self.of_base.contains(at)).collect_vec();
        let new_values = new_values(of_head.iter().flat_map(set_in).collect(), before, after);
        let sets_one = |at: &usize| {
            let overlay = &self.variants[*at].overlay;
            files.adds_a_file_to(overlay) || paths_set_by(overlay).any(|path| new_values.contains(&path))
        };
        self.with_new_values = of_head.into_iter().filter(sets_one).collect();
        let refused = self.with_new_values.iter().copied().filter(|at| survey.runs[*at].outcome.is_err()).collect_vec();
        let without_them = |at: &usize| {
            let mut variant = variants[*at].clone();
            variant.overlay.sets.retain(|path, _| !new_values.contains(path));
            variant
        };
        for (at, run) in refused.iter().zip(job.render(refused.iter().map(without_them).collect())?) {
            survey.runs[*at].outcome = run.outcome;
        }
        Ok(survey)
    }

    /// If so, no running release has these values.
    pub fn sets_new_value(&self, run: usize) -> bool {
        self.with_new_values.contains(&run)
    }

    pub fn sets_dropped_value(&self, run: usize) -> bool {
        self.with_dropped_values.contains(&run)
    }

    pub fn pair_up(&mut self, base: &Survey, head: &Survey) {
        let renders = |at: usize| (base.runs[at].outcome.is_ok(), head.runs[at].outcome.is_ok());
        self.renders = (0..self.variants.len()).map(renders).collect();
    }

    /// The run of the base to hold a run of the head against: the declared variant of the same name, else the same values.
    /// If the base renders neither, it is the variant that has most of these values and no others.
    pub fn counterpart(&self, run: usize) -> Option<usize> {
        let renders = |at: &usize| self.renders.get(*at).is_some_and(|(at_base, _)| *at_base);
        let overlay = |at: usize| &self.variants[at].overlay;
        let nearest = || {
            let within =
                (0..self.variants.len()).filter(|at| renders(at) && overlay(*at).without(overlay(run)).size() == 0);
            within.max_by_key(|at| overlay(*at).size()).or_else(|| (0..self.variants.len()).find(renders))
        };
        self.namesakes.get(&run).copied().into_iter().chain([run]).find(renders).or_else(nearest)
    }

    /// Whether the base refuses an explored variant. Its counterpart then lacks other values too, and with them grants
    /// that the base does have.
    pub fn is_unmatched(&self, run: usize) -> bool {
        !self.is_declared(run) && self.renders.get(run).is_some_and(|(at_base, _)| !at_base)
    }

    /// Whether the head renders one of these runs of the base, or its namesake.
    pub fn reaches_head(&self, runs: &[usize]) -> bool {
        let renders = |at: &usize| self.renders.get(*at).is_some_and(|(_, at_head)| *at_head);
        runs.iter().any(renders) || self.namesakes.iter().any(|(head, base)| runs.contains(base) && renders(head))
    }

    pub fn is_declared(&self, run: usize) -> bool {
        self.variants.get(run).is_some_and(|variant| !variant.provenance.is_explored())
    }

    /// The runs that the head renders with names that are real.
    pub fn real<'a>(&'a self, survey: &'a Survey) -> impl Iterator<Item = usize> {
        let is_real =
            |at: &usize| self.variants[*at].provenance != Provenance::Probe && survey.runs[*at].outcome.is_ok();
        (0..self.variants.len()).filter(is_real)
    }

    fn only_at_base(&self) -> impl Iterator<Item = usize> {
        self.head_count..self.variants.len()
    }

    pub fn no_longer_rendering(&self, base: &Survey, head: &Survey) -> Option<String> {
        let is_lost =
            |at: &usize| self.is_declared(*at) && base.runs[*at].outcome.is_ok() && head.runs[*at].outcome.is_err();
        let lost = self.only_at_base().filter(is_lost).map(|at| &self.variants[at].name).collect_vec();
        (!lost.is_empty()).then(|| format!("The chart no longer renders with the base's values for {}.", named(lost)))
    }

    /// What a narrower matrix takes out of sight. This diff still renders the old variants; later ones will not.
    pub fn dropped(&self, head: &Audit, has_new_config: bool) -> Vec<Hidden> {
        let is_renamed = |at: &usize| self.namesakes.values().contains(at);
        let gone = self.only_at_base().filter(|at| self.is_declared(*at) && !is_renamed(at));
        let names = gone.map(|at| self.variants[at].name.clone()).collect_vec();
        let mut hidden = Vec::from_iter((!names.is_empty()).then_some(Hidden::LostVariants(names)));
        for merged in
            head.findings.iter().filter(|merged| merged.suppressed().is_none() && merged.severity() > Severity::Info)
        {
            // Exploring differs between any two charts, so that alone is nobody's doing.
            let is_deliberate = has_new_config || merged.runs.iter().any(|at| self.is_declared(*at));
            if is_deliberate && merged.occurrences().all(|it| it.run >= self.head_count) {
                hidden.push(Hidden::OnlyInLostVariants(merged.lead().clone()));
            }
        }
        hidden
    }
}
