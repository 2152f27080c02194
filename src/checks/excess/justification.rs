//! Whether a dangerous grant is one that the account is known to need.

use itertools::Itertools;

use crate::analysis::ReleaseAnalysis;
use crate::needs::{Matching, Need, Refusal};
use crate::rbac::{Account, Permission};

/// Who needs the resources of `granted` at this very reach. For each resource, one of the verbs of `same_risk` is
/// enough, as the others give no more.
pub fn asker_of<'a>(
    analysis: &'a ReleaseAnalysis,
    account: &Account,
    granted: &[Permission],
    same_risk: &[Permission],
) -> Option<&'a str> {
    asker_among(analysis, account, granted, same_risk, |need| {
        need.source_strength().is_none() || is_proved_by_call(need)
    })
}

/// The same for a rule with a wildcard, which no call in the Go source excuses.
pub fn asker_of_wildcard<'a>(
    analysis: &'a ReleaseAnalysis,
    account: &Account,
    granted: &[Permission],
    same_risk: &[Permission],
) -> Option<&'a str> {
    asker_among(analysis, account, granted, same_risk, |need| need.source_strength().is_none())
}

/// A call shows that a resource is used, but not that every Secret must be readable, or any role be open to it.
fn is_proved_by_call(need: &Need) -> bool {
    let Permission { verb, resource, namespace, .. } = &need.permission;
    let reads_all_secrets = resource == "secrets" && namespace.is_none() && matches!(&**verb, "get" | "list" | "watch");
    need.has_call_site() && !reads_all_secrets && !matches!(&**verb, "escalate" | "bind")
}

fn asker_among<'a>(
    analysis: &'a ReleaseAnalysis,
    account: &Account,
    granted: &[Permission],
    same_risk: &[Permission],
    is_evidence: fn(&Need) -> bool,
) -> Option<&'a str> {
    let identity = analysis.accounts.get(account)?;
    let asker_of = |target: &Permission| {
        let is_same = |need: &&Need| {
            let wanted = &need.permission;
            // Writing one object is as dangerous as writing any; reading one is not.
            let is_read = matches!(&*target.verb, "get" | "list" | "watch" | "bind" | "impersonate")
                || target.resource.contains('/');
            let is_unnamed = wanted.name.is_none() && need.matching == Matching::SomeName;
            (&wanted.resource, &wanted.api_group, &wanted.namespace)
                == (&target.resource, &target.api_group, &target.namespace)
                && (wanted.name == target.name || is_unnamed || (target.name.is_none() && !is_read))
                && same_risk.iter().any(|other| other.verb == wanted.verb)
        };
        // A role that an account applies to itself would justify anything.
        let counts = |need: &&Need| match &need.object {
            Some(id) if need.matching == Matching::Holding => !analysis.is_private(id, account),
            Some(_) => need.refusal != Refusal::Tolerated,
            None => true,
        };
        identity.needs().filter(is_same).filter(|need| is_evidence(need)).find(counts).map(|need| &*need.asker)
    };
    let targets = granted.iter().unique_by(|permission| (&permission.resource, &permission.name));
    targets.map(asker_of).collect::<Option<Vec<_>>>()?.first().copied()
}
