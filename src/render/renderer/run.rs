//! One run of `helm template` on a copy of the chart.

use std::ffi::OsString;
use std::path::PathBuf;
use std::sync::PoisonError;
use std::sync::atomic::Ordering;

use itertools::Itertools;

use super::Renderer;
use crate::error::{Failure, Result};
use crate::render::helm::Verdict;
use crate::render::instrument::{Copy, in_own_words, with_served_apis};
use crate::render::overlay::set_flag;
use crate::render::recorder::Plan;
use crate::render::{Overlay, output};

/// Linux takes no argument above 128 KiB.
const APIS_PER_FLAG: usize = 200;

impl Renderer {
    pub(super) fn run(&self, mut copy: Copy, overlay: &Overlay) -> Result<Verdict> {
        copy.lookups = copy.lookups.or(overlay.lookups_found.then(Plan::always_present));
        copy.is_second_revision = overlay.is_upgrade;
        let mut args = self.args(overlay)?;
        args.push(self.archive_of(&copy)?.into());
        match self.helm.run(&args, &self.scratch)? {
            Ok(output) if !copy.keeps_crd_schemas && output::lacks_text(&output) => {
                self.run(Copy { keeps_crd_schemas: true, ..copy }, overlay)
            }
            verdict => Ok(verdict.map_err(|complaint| in_own_words(&complaint))),
        }
    }

    /// Helm's arguments, up to the chart.
    fn args(&self, overlay: &Overlay) -> Result<Vec<OsString>> {
        let options = &self.options;
        let mut args: Vec<OsString> = vec!["template".into(), "--include-crds".into()];
        let mut flag = |name: &str, value: &str| args.push(format!("{name}={value}").into());
        // Helm reads these flags' values as CSV.
        let quoted = |text: &str| format!("\"{}\"", text.replace('"', "\"\""));
        flag("--namespace", self.namespace(overlay));
        flag("--kube-version", self.kube_version(overlay));
        let apis = self.api_versions(overlay);
        for mut some in &apis.iter().chunks(APIS_PER_FLAG) {
            flag("--api-versions", &some.by_ref().map(|api| quoted(api)).join(","));
        }
        // The copy finds our part of the list by its length.
        flag("--api-versions", &(apis.len() + 1).to_string());
        // The variant's values go in as files, so that the user's files can override them.
        let sets = Overlay::nested(&overlay.sets).to_string();
        let contents = overlay.files.iter().map(|file| &*file.content).chain([&*sets]);
        for content in contents.chain(options.user.files.iter().map(|file| &*file.content)) {
            let name = format!("values/{}.yaml", self.files_written.fetch_add(1, Ordering::Relaxed));
            let path = self.scratch.write(&name, with_served_apis(content).as_bytes())?;
            flag("--values", &quoted(&path.display().to_string()));
        }
        options.user.flags.iter().for_each(|(name, assignments)| flag(name, assignments));
        args.extend(overlay.forced.iter().flat_map(|(path, value)| set_flag(path, value)).map(OsString::from));
        args.extend(overlay.is_upgrade.then(|| "--is-upgrade".into()));
        args.extend(["--".into(), self.release(overlay).into()]);
        Ok(args)
    }

    fn archive_of(&self, copy: &Copy) -> Result<PathBuf> {
        let mut copies = self.copies.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(archive) = copies.get(copy) {
            return Ok(archive.clone());
        }
        let packed = self.instrumented.pack(&self.chart, copy);
        let packed = packed.map_err(Failure::wrap("cannot copy the chart", "check that `helm package` takes it"))?;
        let archive = self.scratch.write(&format!("chart-{}.tgz", copies.len()), &packed)?;
        Ok(copies.entry(copy.clone()).or_insert(archive).clone())
    }
}
