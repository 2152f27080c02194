//! Takes explored variants from a screen, which renders many in one Helm process, and checks it against real renders.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use itertools::Itertools;
use rayon::prelude::*;

use crate::error::Result;
use crate::manifest::{Object, Release, Workload};
use crate::rbac;
use crate::render::{Overlay, Rendered, Renderer};

/// What the screen has given so far. None while it is not in use.
#[derive(Default)]
pub struct Screen(Mutex<Option<HashMap<Overlay, Rendered>>>);

impl Screen {
    fn results(&self) -> MutexGuard<'_, Option<HashMap<Overlay, Rendered>>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn start(&self) {
        self.results().get_or_insert_default();
    }

    /// Gives the overlays whose results no longer count.
    pub(super) fn stop(&self) -> Vec<Overlay> {
        self.results().take().unwrap_or_default().into_keys().collect()
    }

    pub(super) fn add(&self, renderer: &Renderer, overlays: Vec<Overlay>) {
        if self.results().is_none() {
            return;
        }
        let found = renderer.screen(&overlays.iter().collect_vec());
        let found = overlays.into_iter().zip(found).filter_map(|(overlay, rendered)| Some((overlay, rendered?)));
        self.results().get_or_insert_default().extend(found);
    }

    pub(super) fn get(&self, overlay: &Overlay) -> Option<Rendered> {
        self.results().as_ref()?.get(overlay).cloned()
    }

    /// Whether Helm, run on each of these alone, gives what the screen gave.
    pub(super) fn is_confirmed(&self, renderer: &Renderer, overlays: Vec<Overlay>) -> Result<bool> {
        let confirm = |overlay: Overlay| {
            let Some(screened) = self.get(&overlay) else { return Ok(true) };
            Ok(renderer.render(&overlay)?.is_ok_and(|real| agree(&screened, &real)))
        };
        let verdicts: Vec<Result<bool>> = overlays.into_par_iter().with_max_len(1).map(confirm).collect();
        verdicts.into_iter().fold_ok(true, |all, one| all && one)
    }
}

fn agree(screened: &Rendered, real: &Rendered) -> bool {
    let [ours, helms] = [screened, real].map(|it| Release::new("", "", &it.documents, &[]).objects);
    let has_same_lookups = screened.lookups.iter().zip(&real.lookups).all(|(a, b)| a == b);
    has_same_lookups && ours.len() == helms.len() && ours.iter().zip(&helms).all(|(a, b)| is_alike(a, b))
}

/// A generated certificate differs between any two renders, and with it a Secret, a webhook or a pod's checksum.
fn is_alike(a: &Arc<Object>, b: &Arc<Object>) -> bool {
    if a.id != b.id || a.body() == b.body() {
        return a.id == b.id;
    }
    match Workload::of(a).zip(Workload::of(b)) {
        Some((a, b)) => a.spec() == b.spec(),
        None => a.resource.group != rbac::GROUP && !a.is("", "ConfigMap") && !a.is("", "ServiceAccount"),
    }
}
