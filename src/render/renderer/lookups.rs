//! The `lookup` calls of a variant, from one render where that is enough.

use std::collections::BTreeSet;
use std::sync::atomic::Ordering;

use super::{Renderer, recording, reported};
use crate::error::Result;
use crate::manifest::{Location, Lookup, Lookups};
use crate::render::Overlay;
use crate::render::recorder::Plan;

/// Renders spent on following the lookups of one variant.
const LOOKUP_RENDERS: usize = 64;

impl Renderer {
    /// Whether the render that gives the objects can give the lookups too.
    pub(super) fn records_in_passing(&self, overlay: &Overlay) -> bool {
        let is_one_render = !self.instrumented.branches_on_upgrade && !overlay.lookups_found;
        !self.instrumented.sites.is_empty() && is_one_render && !self.recording_is_costly.load(Ordering::Relaxed)
    }

    /// The lookups of such a render, from what it reported. A chart without any needs no report.
    pub(super) fn lookups_in(&self, reported: Option<&str>) -> Option<Lookups> {
        let Some(reported) = reported else { return self.instrumented.sites.is_empty().then(Lookups::default) };
        let (calls, unresolved) = Plan::default().calls(reported, &self.instrumented);
        Some(lookups(calls.clone(), calls, unresolved))
    }

    /// The lookups of an overlay that renders.
    pub fn lookups(&self, overlay: &Overlay) -> Result<Lookups> {
        let Some((on_install, mut unresolved)) = self.record(overlay, false)? else {
            let unresolved = self.instrumented.sites.iter().map(|site| site.location.clone()).collect();
            return Ok(Lookups { unresolved, ..Lookups::default() });
        };
        let upgrading = if self.instrumented.branches_on_upgrade { self.record(overlay, true)? } else { None };
        let (on_upgrade, more) = upgrading.unwrap_or_else(|| (on_install.clone(), BTreeSet::new()));
        unresolved.extend(more);
        Ok(lookups(on_install, on_upgrade, unresolved))
    }

    fn record(&self, overlay: &Overlay, is_upgrade: bool) -> Result<Option<(BTreeSet<Lookup>, BTreeSet<Location>)>> {
        let (mut plan, mut first_output) = (Plan::default(), None);
        let overlay = &Overlay { is_upgrade, ..overlay.clone() };
        for _ in 0..LOOKUP_RENDERS {
            match self.run(recording(&plan), overlay)? {
                Ok(output) if plan.has_stopped_at_calls() && !plan.present_without_context => {
                    plan.present_without_context = true;
                    first_output = Some(output);
                }
                Ok(output) => {
                    first_output = first_output.or(Some(output));
                    break;
                }
                Err(complaint) if plan.learn_from(&complaint, &self.instrumented) => {}
                Err(_) => break,
            }
        }
        Ok(first_output.map(|output| plan.calls(reported(&output), &self.instrumented)))
    }
}

fn lookups(on_install: BTreeSet<Lookup>, on_upgrade: BTreeSet<Lookup>, unresolved: BTreeSet<Location>) -> Lookups {
    Lookups {
        on_install: on_install.into_iter().collect(),
        on_upgrade: on_upgrade.into_iter().collect(),
        unresolved: unresolved.into_iter().collect(),
    }
}
