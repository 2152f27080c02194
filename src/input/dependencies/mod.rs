//! Builds a chart's dependencies as `helm dependency build` would, without writing into the chart.

mod borrow;
mod declared;
mod repositories;

use std::path::Path;

pub use borrow::{Gaps, Lender};
pub use declared::{Declared, Dependency, Vendored, read, with_local_charts};
pub use repositories::Repositories;

use super::fetch::Downloads;
use super::{Input, revision};
use crate::error::{Failure, Result};
use crate::render::{Subchart, Supplement};
use crate::{boundary, limits, text};

#[derive(Clone, Copy)]
pub enum Side<'a> {
    /// The one revision of an audit.
    Only,
    /// It may download only from these repositories.
    Head(&'a Repositories),
    /// A base that git holds borrows from the head what git lacks.
    Base(Option<Lender<'a>>),
}

pub struct Builder<'a> {
    /// Present under `--fetch`.
    downloads: Option<&'a Downloads>,
    side: Side<'a>,
    gaps: Gaps,
    charts_read: usize,
}

impl<'a> Builder<'a> {
    pub fn build(input: &Input, downloads: Option<&'a Downloads>, side: Side<'a>) -> Result<(Supplement, Gaps)> {
        let mut builder = Self { downloads, side, gaps: Gaps::default(), charts_read: 0 };
        let lender = if let Side::Base(lender) = side { lender } else { None };
        let supplement = match input {
            Input::Chart { path, .. } if path.is_dir() => builder.complete(path, lender, 0)?,
            _ => Supplement::default(),
        };
        Ok((supplement, builder.gaps))
    }

    fn complete(&mut self, chart: &Path, lender: Option<Lender>, depth: usize) -> Result<Supplement> {
        self.charts_read += 1;
        if depth > limits::CHART_DEPTH || self.charts_read > limits::SUBCHARTS {
            let help = "check that no chart depends on itself";
            return Err(Failure::new("the chart's file:// dependencies are too many, or nest too deep", help));
        }
        let Declared { dependencies, has_stale_lock } = Declared::of(chart);
        let can_build = |it: &Dependency| it.folder(chart).is_some() || (it.is_remote() && self.downloads.is_some());
        let mut supplement = Supplement::default();
        // The head of a diff is checked for old builds even so.
        let is_head = matches!(self.side, Side::Head(_));
        if depth == 0 && lender.is_none() && !is_head && !dependencies.iter().any(can_build) {
            return Ok(supplement);
        }
        let (vendored, mut missing) = (Vendored::all_in(chart), Vec::new());
        for dependency in &dependencies {
            let copies: Vec<_> = vendored.iter().filter(|it| it.name == dependency.name).collect();
            if self.keeps(chart, dependency, &copies)? {
                continue;
            }
            if has_stale_lock && dependency.is_remote() && self.downloads.is_some() && !self.is_base() {
                let [listing, lock] = declared::file_names(chart);
                let message = format!("{} is out of sync with {listing}", text::display_path(&chart.join(lock)));
                return Err(Failure::new(message, update_advice(chart)));
            }
            let Some(subchart) = self.obtain(chart, dependency, lender, depth)? else {
                missing.extend(copies.is_empty().then_some(dependency));
                continue;
            };
            // Another alias may want the version that this one does not.
            let is_wanted = |copy: &Vendored| {
                dependencies.iter().any(|it| it.is_remote() && it.name == copy.name && it.allows(&copy.version))
            };
            supplement.outdated.extend(copies.iter().filter(|copy| !is_wanted(copy)).map(|copy| copy.entry()));
            supplement.subcharts.push(subchart);
        }
        match (lender, missing.first()) {
            (Some(lender), _) => lender.lend(chart, &missing, &vendored, &mut supplement, &mut self.gaps)?,
            // Helm reports only the top chart's, and would render this one without its subchart.
            (None, Some(dependency)) if depth > 0 => return Err(not_built(chart, dependency)),
            (None, _) => {}
        }
        Ok(supplement)
    }

    fn is_base(&self) -> bool {
        matches!(self.side, Side::Base(_))
    }

    /// Whether the copies in `charts/` are the dependency. A package that git does not hold may be an old build.
    fn keeps(&self, chart: &Path, dependency: &Dependency, copies: &[&Vendored]) -> Result<bool> {
        if copies.is_empty() || copies.iter().any(|copy| copy.path.is_dir()) {
            return Ok(!copies.is_empty());
        }
        let committed = || copies.iter().find(|copy| revision::is_committed(&copy.path));
        let is_plain_audit = self.downloads.is_none() && matches!(self.side, Side::Only);
        if !dependency.is_remote() {
            let is_out_of_reach = dependency.folder(chart).is_none_or(|it| boundary::check(chart, &it).is_err());
            return Ok(committed().is_some() || (is_plain_audit && is_out_of_reach));
        } else if is_plain_audit || copies.iter().any(|copy| dependency.allows(&copy.version)) {
            return Ok(true);
        }
        let outdated = |copy: &Vendored, state: &str| {
            let Dependency { name, version, .. } = dependency;
            format!("{} is {state}, but the chart asks for {name} {version}", text::display_path(&copy.path))
        };
        match (committed(), self.downloads) {
            (Some(copy), Some(_)) if !self.is_base() => {
                Err(Failure::new(outdated(copy, "committed"), update_advice(chart)))
            }
            // Both sides would render the old package, and the bump would pass unread.
            (None, None) if !self.is_base() => {
                Err(Failure::new(outdated(copies[0], "an old build"), build_advice(chart)))
            }
            (copy, downloads) => Ok(copy.is_some() || downloads.is_none()),
        }
    }

    /// None where that would take a download which is not allowed, or the dependency names no source.
    fn obtain(
        &mut self,
        chart: &Path,
        dependency: &Dependency,
        lender: Option<Lender>,
        depth: usize,
    ) -> Result<Option<Subchart>> {
        let source = match (dependency.folder(chart), self.downloads) {
            (Some(folder), _) => boundary::check(chart, &folder).map(|()| folder)?,
            (None, Some(downloads)) if dependency.is_remote() && !lender.is_some_and(|it| it.has_built(dependency)) => {
                if let Side::Head(allowed) = self.side {
                    allowed.check(chart, dependency)?;
                }
                downloads.dependency(dependency)?
            }
            (None, _) => return Ok(None),
        };
        let Some(found) = Vendored::at(source) else { return Ok(None) };
        let supplement = if found.path.is_dir() {
            let at_head = lender.and_then(|lender| dependency.folder(lender.head?));
            self.complete(&found.path, lender.map(|lender| Lender { head: at_head.as_deref(), ..lender }), depth + 1)?
        } else {
            Supplement::default()
        };
        Ok(Some(Subchart { entry: found.package_name(), source: found.path, supplement }))
    }
}

fn update_advice(chart: &Path) -> String {
    format!("run `helm dependency update {}`, and commit the result", text::shell_word(&super::paths::label(chart)))
}

fn build_advice(chart: &Path) -> String {
    format!("pass --fetch, or run `helm dependency build {}` first", text::shell_word(&super::paths::label(chart)))
}

fn not_built(chart: &Path, dependency: &Dependency) -> Failure {
    let label = super::paths::label(chart);
    let message = format!("{label} has a dependency that is not in its charts/ folder: {}", dependency.name);
    Failure::new(message, build_advice(chart))
}
