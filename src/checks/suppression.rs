//! Suppressions that hide nothing.

use jiff::civil::Date;

use crate::finding::detail::Stale;
use crate::finding::{Cause, Finding, RuleId};
use crate::manifest::Location;

/// What came of one suppression in an audit.
pub struct SuppressionUse<'a> {
    pub location: &'a Location,
    /// The error is why an annotation cannot be read.
    pub reason: Result<&'a str, &'a str>,
    /// Its last day, if that has passed.
    pub expired_on: Option<Date>,
    /// It matches a finding, or may match one in a variant that did not render.
    pub may_match: bool,
}

pub fn stale(usage: &SuppressionUse) -> Option<Finding> {
    let (Ok(written) | Err(written)) = usage.reason;
    let detail = match (usage.reason.map(str::to_owned), usage.expired_on) {
        (Err(problem), _) => Stale::Malformed(problem.to_owned()),
        (Ok(reason), Some(last_day)) => Stale::Expired { reason, last_day },
        (Ok(_), None) if usage.may_match => return None,
        (Ok(reason), None) => Stale::Unmatched { reason },
    };
    Some(
        Finding::new(RuleId::StaleSuppression, usage.location.clone(), detail)
            .because(Cause::Written(written.to_owned())),
    )
}
