//! Which findings get a row, and under which heading.

use std::cmp::Reverse;

use indexmap::IndexMap;
use itertools::Itertools;

use crate::finding::{Cause, Family, RuleId, Severity};
use crate::report::model::{Change, Entry};
use crate::report::wording::permissions;
use crate::text;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Section {
    Breaks,
    Audit,
    Excess,
    Fixed,
}

impl Section {
    pub fn of(entry: &Entry) -> Self {
        match entry.rule {
            _ if entry.change == Some(Change::Fixed) => Self::Fixed,
            rule if rule.breaks() => Self::Breaks,
            rule if rule.family() == Family::Config => Self::Audit,
            _ => Self::Excess,
        }
    }
}

pub struct Row<'a> {
    pub entry: &'a Entry,
    pub severity: Severity,
    pub label: String,
}

/// The rows of one subject.
pub struct Block<'a> {
    pub section: Section,
    pub subject: String,
    /// The worst that it can reach, as it continues the subject.
    pub effect: String,
    pub rows: Vec<Row<'a>>,
    /// The number of rows that are left out.
    pub folded: usize,
}

impl Block<'_> {
    /// Beside grants that fail the audit, two or more milder ones are only counted.
    pub fn fold(&mut self, fail_on: Option<Severity>) {
        let failing = self.rows.iter().filter(|row| fail_on.is_some_and(|threshold| row.severity >= threshold)).count();
        if self.section == Section::Excess && failing > 0 && self.rows.len() > failing + 1 {
            self.folded = self.rows.drain(failing..).count();
        }
    }
}

fn row(entry: &Entry) -> Row<'_> {
    Row { entry, severity: entry.severity, label: entry.label.clone() }
}

/// Unless `is_verbose`, one cause across many workloads is one row.
pub fn blocks<'a>(entries: impl Iterator<Item = &'a Entry>, is_verbose: bool) -> Vec<Block<'a>> {
    let order = |entry: &&Entry| {
        (Section::of(entry), Reverse(entry.severity), entry.rule.family(), entry.trigger.as_ref().map(Vec::len))
    };
    let entries = entries.sorted_by_key(order).collect_vec();
    let rows = if is_verbose { entries.into_iter().map(row).collect() } else { across_workloads(&entries) };
    let mut by_subject: IndexMap<_, Vec<Row>> = IndexMap::new();
    for row in rows {
        let entry = row.entry;
        by_subject.entry((Section::of(entry), &entry.input, entry.subject.as_deref())).or_default().push(row);
    }
    let block = |((section, input, subject), rows): ((Section, &String, Option<&str>), Vec<Row<'a>>)| {
        let subject = subject.unwrap_or(input).to_owned();
        if section == Section::Excess {
            of_excess(subject, rows)
        } else {
            Block { section, subject, effect: String::new(), rows, folded: 0 }
        }
    };
    by_subject.into_iter().map(block).collect()
}

/// Admission refuses every pod that has the same setting, so those findings share the first one's row.
fn across_workloads<'a>(entries: &[&'a Entry]) -> Vec<Row<'a>> {
    let cause = |entry: &'a Entry| {
        matches!(entry.rule, RuleId::SccDenied | RuleId::PodSecurity).then_some((
            &entry.input,
            entry.rule,
            entry.severity,
            entry.change,
        ))
    };
    let mut by_cause = entries.iter().copied().filter_map(|entry| Some((cause(entry)?, entry))).into_group_map();
    let of_entry = |entry: &&'a Entry| {
        let Some(cause) = cause(entry) else { return Some(row(entry)) };
        let more = by_cause.remove(&cause)?.len() - 1;
        let others = if more > 0 { format!(", as for {}", text::count(more, "more workload")) } else { String::new() };
        Some(Row { label: format!("{}{others}", entry.label), ..row(entry) })
    };
    entries.iter().filter_map(of_entry).collect()
}

/// The heading says the worst that the subject can reach. A path then needs no row beside that of its first step.
fn of_excess(subject: String, rows: Vec<Row>) -> Block {
    let (paths, mut rows): (Vec<_>, Vec<_>) =
        rows.into_iter().partition(|row| row.entry.rule == RuleId::EscalationPath);
    let everything =
        rows.iter().find(|row| row.entry.rule == RuleId::ClusterAdmin && row.severity == Severity::Critical);
    let worst_path = paths.iter().min_by_key(|path| match path.entry.finding.cause {
        Cause::Route(goal) => (Reverse(path.severity), Some(goal)),
        _ => (Reverse(path.severity), None),
    });
    let worst_path = worst_path.filter(|path| {
        path.severity >= Severity::High || rows.first().is_none_or(|row| row.severity < Severity::Critical)
    });
    let worst = everything.or(worst_path).or(rows.iter().find(|row| row.entry.effect.is_some())).map(|row| row.entry);
    let effect = match worst.and_then(|entry| Some((entry.effect.as_ref()?, entry))) {
        Some((effect, entry)) if entry.when == "all" => format!(" {effect}"),
        Some((effect, _)) => format!(", under some values, {effect}"),
        None => String::new(),
    };
    for path in paths {
        let step = &path.entry.finding;
        let is_first_step = |row: &&mut Row| {
            row.entry.locations.contains(&step.location)
                && row.entry.permissions.iter().any(|it| it.has_wildcard() || step.permissions.contains(it))
        };
        match rows.iter_mut().find(is_first_step) {
            Some(row) => row.severity = row.severity.max(path.severity),
            None => rows.push(Row { label: permissions::pooled(&step.permissions), ..path }),
        }
    }
    rows.sort_by_key(|row| Reverse(row.severity));
    Block { section: Section::Excess, subject, effect, rows, folded: 0 }
}
