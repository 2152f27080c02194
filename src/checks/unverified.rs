//! Changed lines that no variant rendered.

use indexmap::IndexMap;

use crate::finding::detail::Unrendered;
use crate::finding::{Cause, Finding, RuleId};
use crate::matrix::explore::Unverified;

pub struct UnrenderedLines {
    /// The head has these and the base does not.
    pub added: Vec<Unverified>,
    pub removed: Vec<Unverified>,
}

/// The lines of one file that wait for the same values are one finding.
pub fn findings(lines: &UnrenderedLines) -> Vec<Finding> {
    let mut groups: IndexMap<_, Vec<&Unverified>> = IndexMap::new();
    for (lines, is_removed) in [(&lines.added, false), (&lines.removed, true)] {
        for line in lines {
            groups.entry((&line.location.file, &line.doubt, &line.reads, is_removed)).or_default().push(line);
        }
    }
    let mut found = Vec::new();
    for ((_, doubt, reads, is_removed), mut lines) in groups {
        lines.sort_by_key(|line| line.location.line);
        let place = lines[0].in_other.as_ref().filter(|_| is_removed).unwrap_or(&lines[0].location);
        let numbers = lines.iter().map(|line| line.location.line).collect();
        let detail = Unrendered { doubt: doubt.clone(), reads: reads.clone(), lines: numbers, is_removed };
        found.push(
            Finding::new(RuleId::UnverifiedChange, place.clone(), detail).because(Cause::Written(reads.join(" "))),
        );
    }
    found
}
