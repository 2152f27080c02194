//! A chart or a set of manifests, evaluated at most once per overlay.

use std::collections::{HashMap, HashSet};
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use indicatif::ProgressBar;
use itertools::Itertools;

use super::Screen;
use crate::analysis::{ExternalFacts, ReleaseAnalysis};
use crate::checks;
use crate::error::Result;
use crate::finding::Finding;
use crate::manifest::{Document, KubeVersion, Lookups, Release};
use crate::matrix::Deployments;
use crate::render::{Overlay, Renderer, Values};

pub enum Source {
    Chart(Box<Renderer>),
    Manifests { deployments: Deployments, release: String, namespace: String },
}

pub struct Evaluation {
    pub analysis: ReleaseAnalysis,
    pub findings: Vec<Arc<Finding>>,
}

/// The outer error stops the audit. The inner one is Helm's complaint about one overlay.
type Outcome = Result<Result<Arc<Evaluation>, String>>;

pub struct Target {
    pub label: String,
    pub source: Source,
    pub external: Arc<ExternalFacts>,
    pub progress: ProgressBar,
    pub screen: Screen,
    cluster: Vec<Arc<Document>>,
    outcomes: Mutex<HashMap<Overlay, Arc<OnceLock<Outcome>>>>,
    /// Overlays that are no variant's, and that a finding rests on.
    evidence: Mutex<HashSet<Overlay>>,
    /// After a limit has been passed, the variants still queued would only pass it again.
    fatal: OnceLock<crate::error::Failure>,
}

impl Drop for Target {
    /// Freeing the evaluations is a twentieth of a run, and the report need not wait for it.
    fn drop(&mut self) {
        let outcomes = std::mem::take(&mut self.outcomes);
        rayon::spawn(move || drop(outcomes));
    }
}

impl Target {
    pub fn new(
        label: String,
        source: Source,
        cluster: Vec<Arc<Document>>,
        external: ExternalFacts,
        progress: ProgressBar,
    ) -> Self {
        Self {
            label,
            source,
            cluster,
            external: Arc::new(external),
            progress,
            screen: Screen::default(),
            outcomes: Mutex::default(),
            evidence: Mutex::default(),
            fatal: OnceLock::new(),
        }
    }

    pub fn renderer(&self) -> Option<&Renderer> {
        match &self.source {
            Source::Chart(renderer) => Some(renderer),
            Source::Manifests { .. } => None,
        }
    }

    pub fn deployments(&self) -> Option<&Deployments> {
        if let Source::Manifests { deployments, .. } = &self.source { Some(deployments) } else { None }
    }

    /// The accounts of all that has been evaluated. None if nothing has rendered.
    pub fn accounts(&self) -> Option<std::collections::BTreeSet<crate::rbac::Account>> {
        let outcomes = self.outcomes.lock().unwrap_or_else(PoisonError::into_inner);
        let rendered: Vec<_> = outcomes.values().filter_map(|cell| cell.get()?.as_ref().ok()?.as_ref().ok()).collect();
        (!rendered.is_empty()).then(|| rendered.iter().flat_map(|it| it.analysis.accounts.keys().cloned()).collect())
    }

    /// Prepares the evaluation of these overlays, if the screen is in use.
    pub fn screen<'a>(&self, overlays: impl Iterator<Item = &'a Overlay>) {
        let Some(renderer) = self.renderer() else { return };
        let mut new: Vec<_> = overlays.map(|overlay| renderer.options.user.remainder_of(overlay)).collect();
        new.retain(|overlay| !self.outcomes.lock().unwrap_or_else(PoisonError::into_inner).contains_key(overlay));
        self.screen.add(renderer, new.into_iter().unique().collect());
    }

    pub fn is_screened(&self, overlay: &Overlay) -> bool {
        self.renderer().is_some_and(|renderer| self.screen.get(&renderer.options.user.remainder_of(overlay)).is_some())
    }

    /// Has [`Self::confirm`] cover this overlay too.
    pub fn rely_on(&self, overlay: &Overlay) {
        self.evidence.lock().unwrap_or_else(PoisonError::into_inner).insert(overlay.clone());
    }

    /// Whether real renders bear the screen out for these overlays. If not, all that it gave is forgotten.
    pub fn confirm(&self, overlays: Vec<&Overlay>) -> Result<bool> {
        let Some(renderer) = self.renderer() else { return Ok(true) };
        let evidence = std::mem::take(&mut *self.evidence.lock().unwrap_or_else(PoisonError::into_inner));
        let overlays = overlays.into_iter().chain(&evidence).map(|overlay| renderer.options.user.remainder_of(overlay));
        if self.screen.is_confirmed(renderer, overlays.unique().collect())? {
            return Ok(true);
        }
        self.forget_screen();
        Ok(false)
    }

    pub fn forget_screen(&self) {
        let mut outcomes = self.outcomes.lock().unwrap_or_else(PoisonError::into_inner);
        self.screen.stop().iter().for_each(|overlay| drop(outcomes.remove(overlay)));
    }

    pub fn evaluate(&self, overlay: &Overlay) -> Outcome {
        let overlay =
            &self.renderer().map_or_else(|| overlay.clone(), |renderer| renderer.options.user.remainder_of(overlay));
        let cell =
            self.outcomes.lock().unwrap_or_else(PoisonError::into_inner).entry(overlay.clone()).or_default().clone();
        let evaluate = || {
            self.fatal.get().cloned().map_or(Ok(()), Err)?;
            let analysis = self.analysis(overlay).inspect_err(|failure| drop(self.fatal.set(failure.clone())))?;
            Ok(analysis.map(|analysis| {
                Arc::new(Evaluation {
                    findings: checks::on_variant(&analysis).into_iter().map(Arc::new).collect(),
                    analysis,
                })
            }))
        };
        cell.get_or_init(evaluate).clone()
    }

    /// The release after an upgrade to the next chart version with the same values.
    pub fn next_revision(&self, overlay: &Overlay) -> Result<Option<ReleaseAnalysis>> {
        let Some(renderer) = self.renderer() else { return Ok(None) };
        let build = |documents: Vec<Arc<Document>>| {
            let release = self.release(renderer.release(overlay), renderer.namespace(overlay), &documents, overlay)?;
            ReleaseAnalysis::new(release, renderer.values(overlay), self.external.clone())
        };
        renderer.next_revision(overlay)?.map(build).transpose()
    }

    /// A chart is judged for the Kubernetes version that it is rendered for.
    fn release(&self, name: &str, namespace: &str, documents: &[Arc<Document>], overlay: &Overlay) -> Result<Release> {
        let rendered_for = self.renderer().and_then(|renderer| KubeVersion::parse(renderer.kube_version(overlay)));
        let given = self.external.admission.server_minor.map(|minor| KubeVersion { minor });
        let mut release = Release::new(name, namespace, documents, &self.cluster);
        let kept = self.kept_from_install(&release, overlay)?;
        if !kept.is_empty() {
            release = Release::new(name, namespace, documents, &[&self.cluster[..], &kept].concat());
        }
        release.catalog.version = rendered_for.or(given).unwrap_or_default();
        Ok(release)
    }

    /// What the chart leaves out once a `lookup` finds it, and has Helm keep. That stays in the cluster.
    fn kept_from_install(&self, release: &Release, overlay: &Overlay) -> Result<Vec<Arc<Document>>> {
        if !overlay.lookups_found || self.renderer().is_none() {
            return Ok(Vec::new());
        }
        let install = self.evaluate(&Overlay { lookups_found: false, ..overlay.clone() })?;
        let objects = install.iter().flat_map(|it| &it.analysis.release.objects);
        let kept = objects.filter(|object| object.is_kept() && release.get(&object.id).is_none());
        Ok(kept.map(|object| object.document.clone()).unique_by(Arc::as_ptr).collect())
    }

    fn analysis(&self, overlay: &Overlay) -> Result<Result<ReleaseAnalysis, String>> {
        let build = |name: &str, namespace: &str, documents: &[Arc<Document>], lookups: Lookups, values: Values| {
            let mut release = self.release(name, namespace, documents, overlay)?;
            release.lookups = lookups;
            ReleaseAnalysis::new(release, values, self.external.clone())
        };
        let renderer = match &self.source {
            Source::Chart(renderer) => renderer,
            Source::Manifests { deployments, release, namespace } => {
                let documents = &deployments.documents(overlay);
                let unresolved = documents.first().map(|document| document.origin.start()).into_iter().collect();
                return build(
                    release,
                    namespace,
                    documents,
                    Lookups { unresolved, ..Lookups::default() },
                    Values::default(),
                )
                .map(Ok);
            }
        };
        let rendered = match self.screen.get(overlay).map_or_else(|| renderer.render(overlay), |it| Ok(Ok(it)))? {
            Ok(rendered) => rendered,
            Err(complaint) => return Ok(Err(complaint)),
        };
        let (name, namespace) = (renderer.release(overlay), renderer.namespace(overlay));
        let with = |lookups| build(name, namespace, &rendered.documents, lookups, renderer.values(overlay));
        let mut analysis = with(rendered.lookups.clone().unwrap_or_default())?;
        if rendered.lookups.is_none() && analysis.runs_helm_on_itself() {
            analysis = with(renderer.lookups(overlay)?)?;
        }
        if analysis.has_installer()
            && let Some(next) = self.next_revision(overlay)?
        {
            analysis.allow_for_next_revision(next.revision());
        }
        Ok(Ok(analysis))
    }
}
