//! The variants of both sides as one list, so that a run has the same index on each.

use std::collections::{HashMap, HashSet};

use itertools::Itertools;

use super::comparison::{named, summary};
use crate::audit::{Audit, Job, Survey};
use crate::checks::Severity;
use crate::error::Result;
use crate::matrix::{Provenance, Variant};
use crate::render::{Overlay, ValuesFile};

pub struct Shared {
    /// The head's, and then those that only the base has.
    pub variants: Vec<Variant>,
    head_count: usize,
    /// The base's own variants, by their index here.
    pub of_base: HashSet<usize>,
    /// From a variant of the head to the base's of the same name, where their values differ.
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
                    namesakes.insert(at, variants.len());
                    variant.name += " (base)";
                }
                variants.push(variant);
            }
        }
        Self { variants, head_count, of_base, namesakes, renders: Vec::new() }
    }

    /// A side's survey, with a run for each variant of the list.
    pub fn render(&self, job: &Job, own: Survey) -> Result<Survey> {
        // The side has its own overlays rendered already, under its own paths.
        let known: HashMap<_, _> =
            own.runs.iter().map(|run| (essence(&run.variant.overlay), &run.variant.overlay)).collect();
        let local = |variant: &Variant| Variant {
            overlay: known.get(&essence(&variant.overlay)).map_or(&variant.overlay, |own| own).clone(),
            ..variant.clone()
        };
        Ok(Survey { runs: job.render(self.variants.iter().map(local).collect())?, ..own })
    }

    pub fn pair_up(&mut self, base: &Survey, head: &Survey) {
        let renders = |at: usize| (base.runs[at].outcome.is_ok(), head.runs[at].outcome.is_ok());
        self.renders = (0..self.variants.len()).map(renders).collect();
    }

    /// The runs of the base to hold a run of the head against: that with its values, then that with its name.
    pub fn counterparts(&self, run: usize) -> impl Iterator<Item = usize> {
        let candidates = [run].into_iter().chain(self.namesakes.get(&run).copied());
        candidates.filter(|at| self.renders.get(*at).is_some_and(|(at_base, _)| *at_base))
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
    pub fn dropped(&self, head: &Audit, has_new_config: bool) -> Vec<String> {
        let is_renamed = |at: &usize| self.namesakes.values().contains(at);
        let gone = self.only_at_base().filter(|at| self.is_declared(*at) && !is_renamed(at)).collect_vec();
        let names = gone.iter().map(|at| &self.variants[*at].name);
        let mut lines = Vec::from_iter((!gone.is_empty()).then(|| format!("The matrix loses {}.", named(names))));
        let reported = head.findings.iter().filter(|merged| merged.suppressed.is_none());
        for merged in reported.filter(|merged| merged.finding.severity > Severity::Info) {
            // Exploring differs between any two charts, so that alone is nobody's doing.
            let is_deliberate = has_new_config || merged.runs.iter().any(|at| self.is_declared(*at));
            if is_deliberate && merged.runs.iter().all(|at| *at >= self.head_count) {
                lines.push(format!("Only the base's variants show: {}.", summary(&merged.finding)));
            }
        }
        lines
    }
}
