//! Changed lines that no variant rendered.

use std::collections::BTreeSet;

use itertools::Itertools;

use super::Wording;
use crate::finding::Finding;
use crate::finding::detail::Unrendered;
use crate::matrix::explore::Doubt;
use crate::text;

const MOST_NAMED: usize = 6;

pub(super) fn of(detail: &Unrendered, finding: &Finding) -> Wording {
    let file = finding.location.file.rsplit('/').next().unwrap_or_default();
    let lines = format!("{} of {file}", line_ranges(&detail.lines));
    let lines = if detail.is_removed { format!("{lines} at the base") } else { lines };
    let verb = if detail.is_removed { "removes" } else { "edits" };
    let wording = match &detail.doubt {
        Doubt::NotRendered => Wording::new(
            format!("no variant renders {lines}"),
            format!("The change {verb} {lines}, which no variant renders, so its effect on permissions is unknown."),
        ),
        Doubt::Default(value) => Wording::new(
            format!("no variant renders the changed default of {value}"),
            format!("The default of `{value}` changes, and no variant renders {lines} with it."),
        ),
        Doubt::Data => Wording::new(
            format!("no variant renders the changed RBAC in {file}"),
            format!("The change {verb} a rule or binding in or below {lines}, and no variant renders it."),
        ),
        Doubt::OneOutcome => Wording::new(
            format!("the condition in {lines} goes only one way"),
            format!("The change {verb} a condition in {lines} that goes the same way in every variant."),
        ),
    };
    let reads = text::short_list(detail.reads.iter().map(|name| format!("`{name}`")), MOST_NAMED);
    wording.and_any((!reads.is_empty()).then(|| format!("It depends on {reads}.")))
}

/// "line 4", or "lines 4-6, 9".
fn line_ranges(lines: &BTreeSet<usize>) -> String {
    let joined = |a: (usize, usize), b: (usize, usize)| if a.1 + 1 == b.0 { Ok((a.0, b.1)) } else { Err((a, b)) };
    let ranges = lines.iter().map(|line| (*line, *line)).coalesce(joined);
    let words = ranges.map(|(first, last)| if first == last { first.to_string() } else { format!("{first}-{last}") });
    format!("{} {}", if lines.len() == 1 { "line" } else { "lines" }, text::short_list(words, 3))
}
