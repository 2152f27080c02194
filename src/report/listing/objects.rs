//! What a chart renders, by namespace and variant.

use std::collections::BTreeMap;

use itertools::Itertools;
use serde::Serialize;

use crate::audit::Job;
use crate::manifest::{Known, Location, Object, ObjectRef};
use crate::report::layout;
use crate::survey::Survey;

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Row {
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

pub fn rows(job: &Job, survey: &Survey) -> Vec<Row> {
    let mut seen: BTreeMap<_, (&Object, Vec<usize>)> = BTreeMap::new();
    for (index, analysis) in survey.real_runs() {
        for object in &analysis.release.objects {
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

pub fn tables(rows: &[&Row], width: u16) -> String {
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
        layout::wrap(&format!("{}: {scope}", group[0].input), "", "", width)
            + &layout::grid(["Kind", "Name", "Variants"], group.iter().map(line), width)
    };
    rows.chunk_by(|a, b| (&a.input, &a.id.namespace) == (&b.input, &b.id.namespace)).map(table).join("\n")
}
