//! What `helm dependency build` would change in a chart, applied in memory so that the chart's folder stays as it is.

use std::path::PathBuf;

use super::files::Files;
use crate::error::Result;

#[derive(Clone, Debug, Default)]
pub struct Supplement {
    /// Entries of `charts/` to leave out.
    pub outdated: Vec<String>,
    pub subcharts: Vec<Subchart>,
    /// Files to add or replace, by path within the chart.
    pub files: Vec<(String, String)>,
}

#[derive(Clone, Debug)]
pub struct Subchart {
    /// Its name in `charts/`, such as `redis-1.0.0.tgz`.
    pub entry: String,
    /// A folder or a package.
    pub source: PathBuf,
    pub supplement: Supplement,
}

impl Files {
    pub(super) fn complete(&mut self, supplement: &Supplement) -> Result<()> {
        for entry in &supplement.outdated {
            let folder = format!("charts/{entry}/");
            self.by_path.retain(|path, _| !path.starts_with(&folder));
        }
        for Subchart { entry, source, supplement } in &supplement.subcharts {
            let mut files = Self::load(source)?;
            files.complete(supplement)?;
            for (path, content) in files.seen_by_helm() {
                self.add(format!("charts/{entry}/{path}"), content.to_vec(), 0)?;
            }
        }
        supplement.files.iter().try_for_each(|(path, text)| self.add(path.clone(), text.clone().into_bytes(), 0))
    }
}
