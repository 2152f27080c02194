//! Settles the key of each occurrence, so that the same finding has the same key in every variant.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::sync::Arc;

use super::Occurrence;
use crate::finding::{Cause, Finding, FindingKey, RequestKind, RuleId, Scope, Severity, Subject};
use crate::rbac::Permission;
use crate::survey::{Run, Survey};

/// Requests that an earlier variant is refused.
struct Refused {
    kinds: BTreeSet<RequestKind>,
    run: usize,
    severity: Severity,
}

/// `found` is in the order of [`Survey::rendered`].
pub fn assign(found: Vec<Occurrence>, survey: &Survey) -> Vec<Occurrence> {
    let (mut keyed, mut seen) = (Vec::new(), HashSet::new());
    let mut refused: HashMap<Subject, Vec<Refused>> = HashMap::new();
    for mut occurrence in found {
        if let Some(account) = occurrence.finding.account() {
            let under = |name| FindingKey { subject: Subject::from(name), ..occurrence.key.clone() };
            let names = survey.names_of(occurrence.run, account);
            occurrence.key = names.iter().map(under).find(|key| seen.contains(key)).unwrap_or_else(|| under(&names[0]));
        }
        let is_refusal = occurrence.key.rule == RuleId::MissingPermission && !seen.contains(&occurrence.key);
        let parts = match occurrence.key.cause {
            Cause::Requests(_) if is_refusal => {
                let (earlier, run) =
                    (refused.entry(occurrence.key.subject.clone()).or_default(), &survey.runs[occurrence.run]);
                split(occurrence, run, earlier)
            }
            _ => vec![occurrence],
        };
        seen.extend(parts.iter().map(|part| part.key.clone()));
        keyed.extend(parts);
    }
    keyed
}

/// Where other values lack a part of these permissions too, that part belongs to their finding. The rest is a new one.
fn split(whole: Occurrence, run: &Run, earlier: &mut Vec<Refused>) -> Vec<Occurrence> {
    let namespace = run.analysis().map_or("", |analysis| &analysis.release.namespace);
    let kind_of = |permission: &Permission| RequestKind::of(permission, whole.finding.account(), namespace);
    let part = |permissions: BTreeSet<Permission>, kinds| {
        let mut part = whole.clone();
        (part.finding, part.key.cause) =
            (Arc::new(Finding::clone(&whole.finding).about(permissions)), Cause::Requests(kinds));
        part
    };
    let (mut parts, mut rest) = (Vec::new(), whole.finding.permissions.clone());
    for other in earlier.iter().filter(|other| other.run != whole.run && other.severity >= whole.severity()) {
        let is_shared =
            |permission: &Permission| other.kinds.iter().any(|known| takes_in(known, &kind_of(permission), run));
        let shared: BTreeSet<_> = rest.iter().filter(|permission| is_shared(permission)).cloned().collect();
        rest.retain(|permission| !shared.contains(permission));
        parts.extend((!shared.is_empty()).then(|| part(shared, other.kinds.clone())));
    }
    if !rest.is_empty() {
        let kinds: BTreeSet<_> = rest.iter().map(kind_of).collect();
        earlier.push(Refused { kinds: kinds.clone(), run: whole.run, severity: whole.severity() });
        parts.push(part(rest, kinds));
    }
    parts
}

fn takes_in(known: &RequestKind, kind: &RequestKind, run: &Run) -> bool {
    let is_anywhere = matches!(&kind.scope, Scope::Namespace(name) if run.is_made_up(name));
    (&known.verb, &known.resource) == (&kind.verb, &kind.resource) && (known.scope.covers(&kind.scope) || is_anywhere)
}
