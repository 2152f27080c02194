//! `objects`: what a chart renders, by namespace and variant.

use std::collections::BTreeMap;
use std::path::PathBuf;

use itertools::Itertools;
use serde::Serialize;

use super::jobs::Jobs;
use super::options::Options;
use super::output::{self, Listing};
use crate::audit::{Job, Survey};
use crate::error::Result;
use crate::manifest::{Known, Location, Object, ObjectRef};
use crate::report::{self, table};

#[derive(clap::Args)]
pub struct Args {
    /// As for `audit`
    #[arg(required = true, value_name = "INPUT")]
    inputs: Vec<PathBuf>,
    #[arg(long, default_value = "table")]
    format: Listing,
    #[command(flatten)]
    options: Options,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Row {
    #[serde(flatten)]
    id: ObjectRef,
    api_group: String,
    resource: String,
    /// The plural and scope are guessed, for want of a CRD.
    guessed: bool,
    hooks: Vec<String>,
    location: Location,
    variants: Vec<String>,
    when: String,
    input: String,
}

fn rows(job: &Job, survey: &Survey) -> Vec<Row> {
    let mut seen: BTreeMap<_, (&Object, Vec<usize>)> = BTreeMap::new();
    for (index, graph) in survey.real_runs() {
        for object in &graph.release.objects {
            seen.entry((&object.id.namespace, &object.id, &object.resource.group))
                .or_insert((object, Vec::new()))
                .1
                .push(index);
        }
    }
    let row = |(object, mut runs): (&Object, Vec<usize>)| {
        runs.dedup();
        Row {
            id: object.id.clone(),
            api_group: object.resource.group.clone(),
            resource: object.resource.plural.clone(),
            guessed: object.resource.known == Known::Guessed,
            hooks: object.hook.iter().flat_map(|hook| &hook.events).map(ToString::to_string).collect(),
            location: object.location(),
            variants: runs.iter().map(|&index| survey.runs[index].variant.name.clone()).collect(),
            when: survey.describe(&runs, None),
            input: job.target.label.clone(),
        }
    };
    seen.into_values().map(row).collect()
}

fn tables(rows: &[&Row]) -> String {
    let line = |row: &&Row| {
        let remarks = row
            .hooks
            .iter()
            .map(|event| format!("\n({event})"))
            .chain(row.guessed.then(|| format!("\n(guessed: {})", row.resource)));
        [row.id.kind.clone() + &remarks.collect::<String>(), row.id.name.clone(), row.when.clone()]
    };
    let table = |group: &[&Row]| {
        let scope =
            group[0].id.namespace.as_ref().map_or("cluster scope".to_owned(), |name| format!("namespace {name}"));
        table::wrap(&format!("{}: {scope}", group[0].input), "", "", output::width())
            + &table::grid(["Kind", "Name", "Variants"], group.iter().map(line), output::width())
    };
    rows.chunk_by(|a, b| (&a.input, &a.id.namespace) == (&b.input, &b.id.namespace)).map(table).join("\n")
}

pub fn run(args: &Args) -> Result<u8> {
    let results = Jobs::new(&args.options)?
        .each(&args.inputs, |job| job.survey().map(|survey| (rows(job, &survey), survey.errors)))?;
    let (listed, failures) = output::split(results);
    let rows = listed.iter().flat_map(|(_, rows)| rows).collect_vec();
    output::print(&match args.format {
        Listing::Table => tables(&rows),
        Listing::Json => report::json(&serde_json::json!({"schemaVersion": 1, "objects": rows})),
    })?;
    Ok(output::complain(&failures))
}
