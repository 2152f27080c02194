//! What each account asks of the API server, and why.

use std::collections::BTreeMap;

use itertools::Itertools;
use serde::Serialize;

use crate::audit::Job;
use crate::manifest::Location;
use crate::needs::{Need, Refusal};
use crate::rbac::{self, Account, Permission};
use crate::report::{AccountEntry, Report, layout};
use crate::survey::Survey;

#[derive(Serialize)]
pub struct Listed {
    #[serde(flatten)]
    pub entry: AccountEntry,
    permissions: Vec<Row>,
}

#[derive(Serialize)]
struct Row {
    #[serde(flatten)]
    permission: Permission,
    /// What a 403 does.
    refusal: Refusal,
    /// In every variant that needs it.
    granted: bool,
    reason: String,
    guessed: bool,
    location: Location,
    when: String,
}

/// A need, whether every variant grants it, and the runs that have it.
type Tally<'a> = (&'a Need, bool, Vec<usize>);

pub fn listing(job: &Job, survey: &Survey) -> Vec<Listed> {
    let mut seen: BTreeMap<&Account, BTreeMap<_, Tally>> = BTreeMap::new();
    for (index, analysis) in survey.real_runs() {
        for identity in analysis.accounts.values() {
            for usage in &identity.usages {
                let unmet: std::collections::HashSet<&Need> =
                    identity.unmet(usage).into_iter().map(|(need, _)| need).collect();
                for need in &usage.needs {
                    let key = (&need.permission, need.refusal, &need.asker, &need.purpose);
                    let (_, granted, runs) = seen
                        .entry(survey.listed_name(index, &identity.account))
                        .or_default()
                        .entry(key)
                        .or_insert((need, true, Vec::new()));
                    *granted &= need.is_met(&identity.grants) && !unmet.contains(need);
                    runs.extend((runs.last() != Some(&index)).then_some(index));
                }
            }
        }
    }
    let row = |(need, granted, runs): Tally| Row {
        permission: need.permission.clone(),
        refusal: need.refusal,
        granted,
        reason: format!("{}, {}", need.asker, need.purpose),
        guessed: need.guessed,
        location: need.location.clone(),
        when: survey.describe(&runs, None),
    };
    let listed = |entry: AccountEntry| Listed {
        permissions: seen.remove(&entry.account).unwrap_or_default().into_values().map(row).collect(),
        entry,
    };
    Report::outline(job, survey).accounts.into_iter().map(listed).collect()
}

pub fn section(Listed { entry, permissions }: &Listed, width: u16) -> String {
    let mut out = layout::wrap(&format!("{}: needs are {}", entry.account, entry.needs.name()), "", "  ", width);
    let gaps = entry.gaps.iter().map(|gap| format!("{} ({})", gap.reason, gap.location));
    let idle =
        (entry.gaps.is_empty() && entry.help.is_some()).then(|| "no workload of the chart runs as it".to_owned());
    out.extend(
        gaps.chain(idle).chain(entry.help.map(str::to_owned)).map(|line| layout::wrap(&line, "  - ", "    ", width)),
    );
    let status = |row: &Row| match (row.granted, row.refusal) {
        (_, Refusal::Tolerated) => "optional",
        (true, _) => "granted",
        (false, _) => "MISSING",
    };
    let groups: BTreeMap<_, _> =
        permissions.iter().into_group_map_by(|row| (status(row), &row.reason, &row.when)).into_iter().collect();
    let line = |((status, reason, when), rows): (&(&str, &String, &String), &Vec<&Row>)| {
        let guess = if rows.iter().any(|row| row.guessed) { "\n(plural guessed)" } else { "" };
        let variants = if *when == "all" { String::new() } else { format!("\n(when {when})") };
        [
            rbac::describe(rows.iter().map(|row| &row.permission)).join("\n") + guess,
            format!("{reason}{variants}"),
            (*status).to_owned(),
        ]
    };
    if groups.is_empty() {
        out
    } else {
        out + &layout::grid(["Permissions", "Why", "Status"], groups.iter().map(line), width)
    }
}
