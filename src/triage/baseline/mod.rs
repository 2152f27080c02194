//! The findings that a chart had when it adopted the audit. They are matched by meaning, so that another release name, a
//! renamed role or a narrower grant still pass, and one more dangerous verb or a wider reach does not.

mod format;
mod matching;
pub mod phrase;
mod recording;

pub use format::{Accepted, Baseline, BaselineFile, Entry, VERSION};

use std::collections::BTreeSet;

use super::Occurrence;
use crate::finding::detail::Excess;
use crate::finding::{Cause, Detail, Family, RuleId, risks};
use crate::rbac::{Permission, Policy};
use crate::survey::Survey;

/// Stands for any namespace that a value names.
const FROM_VALUES: &str = "(values)";

/// Whether the run has the chart's own values, and nothing else.
fn has_defaults(survey: &Survey, run: usize) -> bool {
    survey.runs[run].variant.overlay.size() == 0 && survey.user_args().is_empty()
}

/// What accepting this occurrence would mean, in the names of the first variant. None for one about the audit itself.
fn claim(occurrence: &Occurrence, survey: &Survey) -> Option<Accepted> {
    let (finding, run) = (&occurrence.finding, &survey.runs[occurrence.run]);
    let (analysis, (_, first)) = (run.analysis()?, survey.rendered().next()?);
    let homes = finding.account().zip(occurrence.key.subject.account());
    let usual = |permission: &Permission| {
        let namespace = permission.namespace.as_deref().map(|name| match homes {
            Some((own, usual)) if own.namespace == name => &usual.namespace,
            _ if name == analysis.release.namespace => &first.release.namespace,
            _ if run.is_made_up(name) => FROM_VALUES,
            _ => name,
        });
        permission.clone().within(namespace)
    };
    let permissions: BTreeSet<_> = finding.permissions.iter().map(usual).collect();
    Some(match &finding.cause {
        _ if finding.rule.family() == Family::Config => return None,
        Cause::Route(goal) => Accepted::Reaches(*goal),
        Cause::Grant { risk, .. } if !permissions.is_empty() => {
            let is_spelt_out = matches!(&finding.detail, Detail::Excess(detail) if matches!(**detail, Excess::Risk(_)));
            Accepted::May(permissions, risks::combined(risk).filter(|_| is_spelt_out).map(|risk| risk.id.clone()))
        }
        _ => {
            // A role may be renamed, and a 403 may be met first on another object.
            let object = finding.object.as_ref().filter(|id| {
                let is_rbac = analysis.release.get(id).is_some_and(|object| Policy::is_rbac(object));
                let is_told_otherwise = !permissions.is_empty() || (is_rbac && !finding.fields.is_empty());
                finding.rule == RuleId::SccDenied || !(is_told_otherwise || finding.rule == RuleId::MissingAccount)
            });
            Accepted::Finding {
                rule: finding.rule,
                object: object.map(|id| format!("{} {}", id.kind, id.name)),
                fields: finding.fields.clone(),
                severity: occurrence.severity(),
                permissions,
            }
        }
    })
}
