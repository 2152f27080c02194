//! `baseline`: accepts today's findings.

use std::path::{Path, PathBuf};

use itertools::Itertools;

use super::output;
use crate::audit::Job;
use crate::error::{Failure, Result};
use crate::input::{Jobs, Options, baseline};
use crate::triage::baseline::{Baseline, BaselineFile};
use crate::{report, text};

#[derive(clap::Args)]
pub struct Args {
    /// As for `audit`
    #[arg(required = true, value_name = "INPUT")]
    inputs: Vec<PathBuf>,
    #[command(flatten)]
    options: Options,
}

struct Recorded {
    file: PathBuf,
    section: String,
    baseline: Baseline,
    faults: Vec<String>,
}

/// `named` is the file that `--baseline` names, with what it holds so far.
fn record(job: &Job, named: Option<&(&PathBuf, BaselineFile)>) -> Result<Recorded> {
    let label = &job.target.label;
    let file = named.map(|(path, _)| (*path).clone()).or_else(|| baseline::default_path(Path::new(label)));
    let no_folder =
        || Failure::new(format!("{label} has no folder to keep a baseline in"), "name the file with --baseline");
    let (file, section) = (file.ok_or_else(no_folder)?, baseline::section(&job.target.external.chart_name).to_owned());
    let old = named.map_or(job.triage.baseline.as_ref(), |(_, stored)| stored.charts.get(&section));
    let (baseline, audit) = job.baseline(old)?;
    Ok(Recorded { file, section, baseline, faults: report::baseline::accepted_faults(&audit.findings, &audit.survey) })
}

pub fn run(args: &Args) -> Result<u8> {
    let stored = |path: &Path| {
        if path.exists() { baseline::read(path, &text::display_path(path)) } else { Ok(BaselineFile::default()) }
    };
    let named = args.options.baseline.as_ref().map(|path| Ok((path, stored(path)?))).transpose()?;
    let options =
        Options { baseline: args.options.baseline.clone().filter(|path| path.exists()), ..args.options.clone() };
    let results = Jobs::new(&options)?.each(&args.inputs, |job| record(job, named.as_ref()))?;
    let (recorded, failures): (Vec<_>, Vec<_>) = results.into_iter().map(|(_, result)| result).partition_result();
    if !failures.is_empty() {
        return Ok(output::complain(&failures));
    }
    if let Some((_, name)) = recorded.iter().map(|it| (&it.file, &it.section)).duplicates().next() {
        return Err(Failure::new(format!("two inputs are named `{name}`"), "give each its own baseline"));
    }
    for (path, charts) in &recorded.into_iter().chunk_by(|it| it.file.clone()) {
        let (mut file, mut entries) = (named.as_ref().map(|(_, stored)| stored.clone()).unwrap_or_default(), 0);
        for Recorded { section, baseline, faults, .. } in charts {
            faults.iter().for_each(|fault| output::remark(&format!("warning: {fault}")));
            entries += baseline.accepted.values().flatten().count();
            file.charts.insert(section, baseline);
        }
        output::write_whole(&path, &report::baseline::file(&file))?;
        let path = text::one_line(&text::display_path(&path));
        output::print(&report::inert(&format!("Wrote {path}, which accepts {}.\n", text::count(entries, "item"))))?;
    }
    Ok(0)
}
