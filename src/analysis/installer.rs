//! The needs of a declared Helm command, such as a deploy pipeline's, over the life of a release.

use std::mem;

use super::{ReleaseAnalysis, Usage};
use crate::needs::Derived;
use crate::needs::helm::{self, HelmRun, Operation, Revision};

fn is_installer(usage: &Usage) -> bool {
    let changes_release = |run: &HelmRun| run.is_on_this_release && run.operation != Operation::Read;
    usage.workload.is_none() && usage.helm_runs.iter().any(changes_release)
}

impl ReleaseAnalysis {
    pub fn has_installer(&self) -> bool {
        self.accounts.values().flat_map(|identity| &identity.usages).any(is_installer)
    }

    /// Widens each installer's needs so that they hold for the release as an upgrade renders it, too.
    pub fn allow_for_next_revision(&mut self, next: Revision) {
        let current = Revision { release: &self.release, policy: &self.policy };
        let usages = self.accounts.values_mut().flat_map(|identity| &mut identity.usages);
        for usage in usages.filter(|usage| is_installer(usage)) {
            let mut derived = Derived { needs: mem::take(&mut usage.needs), gaps: mem::take(&mut usage.gaps) };
            helm::allow_for_next_revision(&mut derived.needs, &usage.helm_runs, current, next);
            *usage = Usage::new(None, derived, mem::take(&mut usage.helm_runs));
        }
    }
}
