//! A values file is part of the change, so the base reads its own version of each.

use std::collections::HashMap;
use std::path::PathBuf;

use crate::audit::Job;
use crate::render::{Overlay, ValuesFile};
use crate::triage::{History, Occurrence};

/// The base's version of each of the head's values files that differs, by label. None for a file that the change adds.
#[derive(Default)]
pub struct EarlierValues(HashMap<String, Option<ValuesFile>>);

impl EarlierValues {
    /// `named` has the base's copy of each file that the head's config names, by label.
    pub fn new(base: &Job, head: &Job, named: &HashMap<String, PathBuf>) -> Self {
        let Some((before, after)) = base.target.renderer().zip(head.target.renderer()) else { return Self::default() };
        let earlier = |file: &ValuesFile| match named.get(&file.label) {
            Some(copy) => ValuesFile::read(copy).ok(),
            None => before.chart.values_file(file.label.strip_prefix(&after.chart.display(""))?).ok(),
        };
        // A file that has only moved is as it was.
        let is_changed = |file: &&ValuesFile| match earlier(file) {
            Some(earlier) => earlier.values != file.values,
            None => files_of(base).all(|own| own.values != file.values),
        };
        Self(files_of(head).filter(is_changed).map(|file| (file.label.clone(), earlier(file))).collect())
    }

    /// An overlay of the head, as the base reads it.
    pub fn of(&self, overlay: &Overlay) -> Overlay {
        let earlier = |file: &ValuesFile| self.0.get(&file.label).cloned().unwrap_or_else(|| Some(file.clone()));
        Overlay { files: overlay.files.iter().filter_map(earlier).collect(), ..overlay.clone() }
    }

    pub fn adds_a_file_to(&self, overlay: &Overlay) -> bool {
        overlay.files.iter().any(|file| self.0.get(&file.label) == Some(&None))
    }
}

fn files_of(job: &Job) -> impl Iterator<Item = &ValuesFile> {
    job.declared.variants.iter().flat_map(|variant| &variant.overlay.files)
}

/// A new values file may only combine what the base's declared variants turn on. Their findings are not new for that.
pub fn keep_known_findings(found: &mut [Occurrence], declared: &[&Occurrence]) {
    for now in found.iter_mut().filter(|it| it.is_new()) {
        let is_same = |earlier: &&Occurrence| {
            earlier.key == now.key
                && earlier.own_severity() >= now.own_severity()
                && earlier.finding.permissions.is_superset(&now.finding.permissions)
        };
        if declared.iter().any(is_same) {
            now.history = Some(History::Existing);
        }
    }
}
